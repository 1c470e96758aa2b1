"""`utrswitch report`"""

import logging
from pathlib import Path

import click

from utrswitch.commands.options import results_options, settings_options
from utrswitch.settings.report import ReportSettings


@click.command("report", short_help="Write the report: one page that opens offline.")
@results_options
@settings_options(ReportSettings)
def command(results: Path, outdir: Path | None, settings: ReportSettings) -> None:
    """Write the report: one page that opens offline.

    Writes report.html, the notebook that made it (report.ipynb), and a notebook for drawing chosen genes
    (explore.ipynb). The notebooks rerun from inside the results folder, wherever it is copied.
    """
    from utrswitch.steps.report import report

    logging.getLogger(__name__).info("Wrote %s", report(results, outdir or results, settings))
