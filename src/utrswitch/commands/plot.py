"""`utrswitch plot`"""

from pathlib import Path

import click

from utrswitch.commands.options import path_option, settings_options
from utrswitch.settings.report import PlotSettings


@click.command("plot", short_help="Draw one gene from a results folder.")
@click.argument("gene")
@path_option("--results", help="Results folder of a run.", required=False, default="results", show_default=True)
@path_option("--output", "-o", help="File to write: .png, .svg or .pdf. Default: GENE.png.", required=False)
@settings_options(PlotSettings)
def command(gene: str, results: Path, output: Path | None, settings: PlotSettings) -> None:
    """Draw one gene: each sample's reads, the gene model, the site and its interval, and known poly(A) sites.

    GENE is a symbol, a gene ID or a region ID. Of a gene's regions, the one that changes most surely is drawn.

    \b
      utrswitch plot Wnk1 --results results --output Wnk1.pdf
    """
    from utrswitch.steps.plot import plot

    plot(gene, results, output, settings)
