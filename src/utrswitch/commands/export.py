"""`utrswitch export`"""

from pathlib import Path

import click

from utrswitch.commands.options import results_options, settings_options
from utrswitch.settings.report import ExportSettings


@click.command("export", short_help="Write the results for IGV, UCSC, APAeval and MultiQC.")
@results_options
@settings_options(ExportSettings)
def command(results: Path, outdir: Path | None, settings: ExportSettings) -> None:
    """Write the results for IGV, UCSC, APAeval and MultiQC.

    Writes each contrast's called sites and its lost or gained segments as BED, and with --fasta the segments'
    sequence. With --polya-sites, the known sites near each gene are kept for plots.
    """
    from utrswitch.steps.export import export

    export(results, outdir or results, settings)
