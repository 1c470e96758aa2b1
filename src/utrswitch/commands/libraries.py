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
@path_option("--outdir", help="Folder to write libraries.json and the settled plan.json in.")
@settings_options(LibrarySettings)
def command(plan: Path, regions: Path | None, coverage: Path, outdir: Path, settings: LibrarySettings) -> None:
    """Find the assay and each library's strandedness, and check the samples.

    Stops if chromosome names do not match, if the annotation is for another assembly, if the reads contradict the
    assay or the sheet's strandedness, or if a contrast compares one type of library with another. Give later steps the
    plan.json that this writes: it has the assay, and allows for a mix of library types. Without --regions, the
    orientation of 3'-end reads is found from their poly(A) tails.
    """
    from utrswitch.steps.libraries import inspect_libraries

    warn(inspect_libraries(plan, regions, coverage, outdir, settings).warnings)
