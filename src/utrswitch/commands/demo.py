"""`utrswitch demo`."""

from pathlib import Path

import click

from utrswitch.commands.options import path_option, settings_options
from utrswitch.settings.run import DemoSettings


@click.command("demo")
@path_option("--outdir", required=False, default="demo", show_default=True, help="Folder for the data and results.")
@settings_options(DemoSettings)
def command(outdir: Path, settings: DemoSettings) -> None:
    """Simulate a small experiment and analyse it.

    Needs no download. The samples, their sheet and the truth go into OUTDIR/data, as a pattern for your own run.
    The results and report.html go into OUTDIR.
    """
    from utrswitch.steps.demo import demo

    demo(outdir, settings)
