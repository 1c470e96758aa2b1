"""Gene lists, their background, and the gene sets that they are tested against."""
