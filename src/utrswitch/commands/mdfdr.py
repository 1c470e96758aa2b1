"""`utrswitch mdfdr`."""

import logging
from pathlib import Path

import click

from utrswitch.commands.options import path_option, settings_options
from utrswitch.settings.switching import CallSettings


@click.command("mdfdr")
@path_option(
    "--tests", multiple=True, help="A contrast's tests.parquet, from `utrswitch changepoint`. Repeat for more."
)
@path_option("--outdir", help="Folder for CONTRAST/switches.tsv and CONTRAST/genes.tsv.")
@settings_options(CallSettings)
def command(tests: tuple[Path, ...], outdir: Path, settings: CallSettings) -> None:
    """Call shortened and lengthened regions, with false and wrong-way calls held to --alpha.

    Regions that pass Benjamini-Hochberg get a one-sided test of their odds ratio. No read is counted again, so trying
    another level takes a second.

    \b
    utrswitch mdfdr --tests results/treated_vs_control/tests.parquet --alpha 0.01 --min-odds-ratio 2 --outdir strict
    """
    from utrswitch.steps.mdfdr import mdfdr

    mdfdr(tests, outdir, settings)
    logging.getLogger(__name__).info("The calls are in %s, in each contrast's switches.tsv.", outdir)
