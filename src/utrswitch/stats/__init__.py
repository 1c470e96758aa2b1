"""Statistics that several rooms share. Arrays in, arrays out."""
