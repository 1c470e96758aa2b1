"""Poly(A) sites from the read ends of 3'-end sequencing."""
