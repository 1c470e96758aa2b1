"""`bin/list_moves.py`, which only the pipeline needs."""

from pathlib import Path

import click

from utrswitch.commands.options import path_option


@click.command("moves")
@path_option("--results", help="The new results.")
@path_option("--earlier", help="The folder that they go to, as it is now.")
@path_option("--inputs", help="JSON list of the files in that folder that the run has read.")
@click.option("--adding", is_flag=True, help="The folder holds the rest of this run's results.")
@path_option("--output", help="JSON file to write.")
def command(results: Path, earlier: Path, inputs: Path, adding: bool, output: Path) -> None:
    """List the moves that publish a run's results, by the rules of `utrswitch run`."""
    from utrswitch.steps.pipeline import list_moves

    list_moves(results, earlier, inputs, adding, output)
