"""`bin/check_inputs.py`, which only the pipeline needs."""

from pathlib import Path

import click

from utrswitch.commands.options import path_option, settings_options
from utrswitch.settings.run import RunSettings


@click.command("check")
@path_option("--plan", help="plan.json, from `utrswitch plan`.")
@path_option("--regions", required=False, help="regions.tsv, from `utrswitch regions`.")
@path_option("--output", help="JSON file to write, which says whether motifs are to be looked for.")
@settings_options(RunSettings)
def command(plan: Path, regions: Path | None, output: Path, settings: RunSettings) -> None:
    """Check the options of a run and read its reference files, so that a fault shows before any sample is read."""
    from utrswitch.steps.pipeline import check_inputs

    check_inputs(plan, regions, output, settings)
