"""The report. The names here are public, since the notebooks in a results folder call them."""

from utrswitch.report.section import Section
from utrswitch.report.sections.cells import cell_types
from utrswitch.report.sections.comparison import comparison
from utrswitch.report.sections.expression import expression
from utrswitch.report.sections.finding import finding
from utrswitch.report.sections.genes import chosen_genes, gene_table, top_genes
from utrswitch.report.sections.methods import methods
from utrswitch.report.sections.overview import checks, switches
from utrswitch.report.sections.samples import samples
from utrswitch.report.sections.sets import enrichment, motifs
from utrswitch.results.reader import Results

__all__ = [
    "all_sections",
    "cell_types",
    "checks",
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


def all_sections(run: Results, report_genes: int = 8) -> list[Section]:
    """In the order of report.ipynb."""
    later = gene_table, enrichment, motifs, comparison, expression, samples, checks, methods
    return [finding(run), cell_types(run), switches(run), top_genes(run, report_genes), *(one(run) for one in later)]
