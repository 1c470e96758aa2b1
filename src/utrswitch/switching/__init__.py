"""The change-point engine: from libraries and regions to one test a region."""
