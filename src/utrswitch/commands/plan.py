"""`utrswitch plan`."""

import logging
from pathlib import Path

import click

from utrswitch.commands.options import path_option, settings_options
from utrswitch.settings.design import PlanSettings


@click.command("plan")
@path_option("--input", "sheet", required=False, help="Sample sheet: sample, condition, and bam, coverage or quant.")
@path_option("--output", help="The plan to write, as JSON.")
@settings_options(PlanSettings)
def command(sheet: Path | None, output: Path, settings: PlanSettings) -> None:
    """Check a sample sheet and a design.

    Resolves the contrasts, refuses any that cannot be estimated, gives each sample a safe file name and sets the
    number of shards. Later steps read the plan, never the sheet. Paths such as s3:// and gs:// are not opened.

    \b
    utrswitch plan --input samples.csv --reference control --blocking donor --output plan.json
    """
    from utrswitch.steps.plan import plan_run

    plan = plan_run(sheet, output, settings)
    contrasts = ", ".join(contrast.id for contrast in plan.contrasts) or "none"
    logging.getLogger(__name__).info("Samples: %d. Contrasts: %s.", len(plan.samples), contrasts)
