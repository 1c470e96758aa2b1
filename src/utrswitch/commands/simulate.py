"""`utrswitch simulate`."""

from pathlib import Path

import click

from utrswitch.commands.options import path_option, settings_options
from utrswitch.settings.simulation import SimulationSettings


@click.command("simulate")
@path_option("--outdir", help="Folder for the samples, their sheet, the reference files and the truth.")
@settings_options(SimulationSettings)
def command(outdir: Path, settings: SimulationSettings) -> None:
    """Make data in which the switches are known.

    Writes the samples with samples.csv, genes.gtf, genome.fa, atlas.bed and sets.gmt, ready for `utrswitch run`.
    truth.tsv has each gene's direction, sites and usage. The reference condition is control and the target is treated.

    \b
    utrswitch simulate --outdir sim --genes 500 --scenario degraded
    utrswitch run --input sim/samples.csv --annotation sim/genes.gtf --outdir results
    """
    from utrswitch.steps.simulate import simulate

    simulate(outdir, settings)
