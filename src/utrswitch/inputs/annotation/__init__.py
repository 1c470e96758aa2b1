"""Gene models from GTF, GFF3, BED, genePred and refFlat files."""
