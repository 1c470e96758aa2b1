"""bedGraph and bigWig."""
