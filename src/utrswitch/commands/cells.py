"""`utrswitch cells`."""

from pathlib import Path

import click

from utrswitch.commands.console import warn
from utrswitch.commands.options import path_option, settings_options
from utrswitch.settings.cells import CellSettings


@click.command("cells")
@path_option("--plan", help="plan.json, from `utrswitch plan` with --cells, or with an .h5ad as --counts.")
@path_option("--coverage", required=False, help="Folder of per-sample files, from `utrswitch coverage`.")
@path_option("--regions", required=False, help="regions.tsv, which gives sites their genes.")
@path_option("--libraries", required=False, help="libraries.json. Without it, the libraries are inspected here.")
@path_option("--outdir", help="Folder for cells.h5ad, cells/, sites.tsv and the new plan.json.")
@settings_options(CellSettings)
def command(
    plan: Path,
    coverage: Path | None,
    regions: Path | None,
    libraries: Path | None,
    outdir: Path,
    settings: CellSettings,
) -> None:
    """Count single cells at poly(A) sites, and sum them by donor and label.

    It takes the place of `utrswitch sites`. The sums are the samples of the plan.json that it writes: give that plan to
    the later steps, with sites.tsv as --counts.

    \b
    utrswitch cells --plan plan.json --cells cells.csv --coverage coverage --regions regions.tsv --outdir results
    utrswitch cells --plan plan.json --counts cells.h5ad --outdir results
    """
    from utrswitch.steps.cells import sum_cells

    warn(sum_cells(plan, outdir, settings, regions=regions, coverage=coverage, libraries=libraries).warnings)
