"""Readers of GTF, GFF3, BED and genePred."""
