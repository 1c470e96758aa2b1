"""`utrswitch libraries`."""

from pathlib import Path

import click

from utrswitch.commands.console import warn
from utrswitch.commands.options import path_option, settings_options
from utrswitch.settings.coverage import LibrarySettings


@click.command()
@path_option("--plan", help="plan.json, from `utrswitch plan`.")
@path_option("--regions", required=False, help="regions.tsv, from `utrswitch regions`.")
@path_option("--coverage", help="Folder of per-sample files, from `utrswitch coverage`.")
@path_option("--outdir", help="Folder to write libraries.json in.")
@settings_options(LibrarySettings)
def command(plan: Path, regions: Path | None, coverage: Path, outdir: Path, settings: LibrarySettings) -> None:
    """Find each library's strandedness, and check that the samples fit.

    Stops if chromosome names do not match, if the annotation is for another assembly, or if a contrast compares one
    type of library with another. Warns if the reads contradict the sheet's strandedness or the assay. Without
    --regions, the orientation of 3'-end reads is found from their poly(A) tails.
    """
    from utrswitch.steps.libraries import inspect_libraries

    warn(inspect_libraries(plan, regions, coverage, outdir, settings).warnings)
