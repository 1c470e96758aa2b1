"""What libraries share that the design does not name. mBeta uses this too."""
