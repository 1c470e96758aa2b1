"""`utrswitch run`."""

from pathlib import Path

import click

from utrswitch.commands.options import path_option, settings_options
from utrswitch.settings.run import RunSettings


@click.command("run")
@path_option(
    "--input",
    "sheet",
    required=False,
    help="Sample sheet: sample, condition, and bam or coverage. An .h5ad needs none.",
)
@path_option("--outdir", help="Folder for the results. Those of an earlier run are replaced.")
@settings_options(RunSettings)
def command(sheet: Path | None, outdir: Path, settings: RunSettings) -> None:
    """Run every step, from the samples to the report.

    \b
    RNA-seq or tracks:  utrswitch run --input samples.csv --annotation genes.gtf --outdir results
    3'-end reads:       the same, with --assay 3prime --fasta genome.fa
    Single cells:       the same, with --cells cells.csv --fasta genome.fa
    A count table:      utrswitch run --input samples.csv --counts sites.tsv --outdir results

    The calls are in results/TARGET_vs_REFERENCE/switches.tsv, and results/report.html explains them. After an
    interruption, or to try other options, run it again: samples that were read already are not read twice.
    """
    from utrswitch.steps.run import run

    run(sheet, outdir, settings)
