"""`utrswitch phenotypes`"""

from pathlib import Path

import click

from utrswitch.commands.options import path_option, settings_options
from utrswitch.settings.cohorts import PhenotypeSettings


@click.command("phenotypes", short_help="Write usage as phenotypes for tensorQTL and QTLtools.")
@path_option("--results", multiple=True, help="Results folder of a run. Repeat it to join runs made with --sites-from.")
@path_option("--outdir", help="Folder for the phenotypes and covariates.")
@path_option("--input", "sheet", required=False, help="Sheet to take columns from. Default: that of the run.")
@settings_options(PhenotypeSettings)
def command(results: tuple[Path, ...], outdir: Path, sheet: Path | None, settings: PhenotypeSettings) -> None:
    """Write usage as phenotypes for tensorQTL and QTLtools.

    Each well-supported site of every kind of event is filtered, imputed and normalised. The covariates are the
    libraries' measured biases, hidden factors, and the columns of the sheet that --covariates names.
    """
    from utrswitch.steps.phenotypes import phenotypes

    phenotypes(results, outdir, settings, sheet)
