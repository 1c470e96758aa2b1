"""Holds each library against the annotation, the design and the others."""
