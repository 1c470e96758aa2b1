"""Matplotlib figures, usable from any notebook."""
