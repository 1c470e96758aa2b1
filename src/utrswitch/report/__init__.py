"""The report. The names here are public, since the notebooks in a results folder call them."""

from utrswitch.report.sections import (
    chosen_genes,
    comparison,
    enrichment,
    expression,
    finding,
    gene_table,
    methods,
    motifs,
    samples,
    switches,
    top_genes,
)

__all__ = [
    "chosen_genes",
    "comparison",
    "enrichment",
    "expression",
    "finding",
    "gene_table",
    "methods",
    "motifs",
    "samples",
    "switches",
    "top_genes",
]
