"""Find the genes that change their 3'UTR length between conditions."""

__version__ = "0.1.0"
