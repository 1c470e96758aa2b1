"""`bin/record_run.py`, which only the pipeline needs."""

from pathlib import Path

import click

from utrswitch.commands.options import path_option


@click.command("record")
@path_option("--request", help="The pipeline's list of options and input files, as JSON.")
@click.option("--started", type=int, required=True, help="When the pipeline started, in seconds since 1970.")
@path_option("--results", help="Results folder to summarise.")
@path_option("--outdir", help="Folder for run.json.")
def command(request: Path, started: int, results: Path, outdir: Path) -> None:
    """Record the versions, options and inputs of a pipeline run, and say what it found."""
    from utrswitch.steps.pipeline import record_run

    record_run(request, started, results, outdir)
