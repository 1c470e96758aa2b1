"""Annotation, regions, genome, known sites and chromosome names."""
