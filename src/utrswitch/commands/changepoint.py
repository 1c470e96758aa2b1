"""`utrswitch changepoint`."""

from pathlib import Path

import click

from utrswitch.commands.console import warn
from utrswitch.commands.options import path_option, settings_options
from utrswitch.errors import UsageError
from utrswitch.settings.switching import ChangepointSettings


@click.command("changepoint")
@path_option("--plan", help="plan.json, from `utrswitch plan`.")
@path_option("--regions", required=False, help="regions.tsv, from `utrswitch regions`. Optional with --counts.")
@path_option("--coverage", required=False, help="Folder of per-sample files, from `utrswitch coverage`.")
@path_option("--libraries", required=False, help="libraries.json. Without it, the libraries are inspected here.")
@path_option("--counts", required=False, help="A count table of poly(A) sites, or sites.tsv from `utrswitch sites`.")
@path_option("--outdir", help="Folder for usage.tsv, qc/ and each contrast's tables.")
@click.option(
    "--stage",
    type=click.Choice(["fit", "test", "gather"]),
    help="Run one stage only, to spread a cohort over machines: fit, then test for each shard, then gather.",
)
@click.option("--shard", type=int, default=0, show_default=True, help="With --stage test: the shard, from 0.")
@path_option("--work", required=False, help="With --stage: the folder of model.json and the shards' files.")
@settings_options(ChangepointSettings)
def command(
    plan: Path,
    regions: Path | None,
    coverage: Path | None,
    libraries: Path | None,
    counts: Path | None,
    outdir: Path,
    stage: str | None,
    shard: int,
    work: Path | None,
    settings: ChangepointSettings,
) -> None:
    """Test every region for a change in 3' end usage, and estimate its site.

    Each contrast gets a tests.parquet, from which `utrswitch mdfdr` makes the calls.

    \b
    utrswitch changepoint --plan plan.json --regions regions.tsv --coverage coverage --outdir results
    utrswitch changepoint --plan plan.json --counts sites.tsv --outdir results
    """
    if bool(stage) != bool(work):
        raise UsageError("--stage and --work go together: give both, or neither to run all stages.")
    from utrswitch.design.plan_file import read_plan
    from utrswitch.results.run_file import refuse_finished_run
    from utrswitch.steps import changepoint as step

    refuse_finished_run(outdir)
    inputs = step.Inputs(plan, settings, regions, coverage, libraries, counts)
    if work is None:
        notes = step.changepoint(
            plan, outdir, settings, regions=regions, coverage=coverage, libraries=libraries, counts=counts
        )
        warn(notes.warnings)
    elif stage == "fit":
        warn(step.fit_stage(inputs, work, outdir).warnings)
    elif stage == "test":
        step.shard_stage(inputs, work, shard)
    else:
        step.gather_stage(read_plan(plan), settings.method, work, outdir)
