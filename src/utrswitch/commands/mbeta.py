"""`utrswitch mbeta`."""

from dataclasses import fields
from pathlib import Path

import click

from utrswitch.commands.console import warn
from utrswitch.commands.options import path_option, settings_options
from utrswitch.errors import UsageError
from utrswitch.settings.base import flag
from utrswitch.settings.design import DesignSettings
from utrswitch.settings.mbeta import MbetaCommandSettings


@click.command("mbeta")
@path_option("--input", "sheet", required=False, help="Sample sheet: sample, condition and any blocking columns.")
@path_option("--plan", required=False, help="plan.json from `utrswitch plan`, in place of --input and the design.")
@path_option("--outdir", help="Folder for CONTRAST/mbeta.tsv, CONTRAST/site_shares.tsv and normalised_counts.tsv.")
@click.option(
    "--skip-unsupported",
    is_flag=True,
    help="Where a contrast cannot be tested, as with one replicate a side, put the reason in its table and go on.",
)
@settings_options(MbetaCommandSettings)
def command(
    sheet: Path | None, plan: Path | None, outdir: Path, skip_unsupported: bool, settings: MbetaCommandSettings
) -> None:
    """Test each row of a count table with the mBeta t-test.

    Asks whether a site or gene changes its share of the library between two groups with replicates, so a plain change
    in expression counts. For changes in 3'UTR length, use `utrswitch run --counts`, which runs this test too.

    The table has an ID column first and a column a sample. With a gene_id column, each site's share of its gene is
    reported as well. Fold changes and calls are the target's, against the reference.

    \b
    utrswitch mbeta --input samples.csv --counts sites.tsv --reference control --outdir results
    utrswitch mbeta --plan plan.json --counts sites.tsv --mbeta-level gene --outdir by_gene
    """
    if settings.counts is None:
        raise UsageError("Give the count table with --counts.")
    if sheet and plan:
        raise UsageError("Give either --input or --plan, not both.")
    if plan:
        _refuse_design_options(settings)
    from utrswitch.steps.mbeta import mbeta
    from utrswitch.steps.plan import make_plan

    made = make_plan(sheet, settings) if sheet else None
    source = made or plan
    if source is None:
        raise UsageError("Give a sample sheet with --input, or a plan with --plan.")
    notes = mbeta(source, settings.counts, outdir, settings, skip_unsupported=skip_unsupported)
    warn([*(made.warnings if made else ()), *notes.warnings])


def _refuse_design_options(settings: DesignSettings) -> None:
    for setting in fields(DesignSettings):
        if setting.name not in ("counts", "method", "assay") and getattr(settings, setting.name) != setting.default:
            raise UsageError(
                f"{flag(setting.name)} does not go with --plan. Give it to `utrswitch plan`, or use --input."
            )
