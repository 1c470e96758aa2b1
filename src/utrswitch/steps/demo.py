"""A whole run on a small simulated experiment."""

from pathlib import Path

from utrswitch.results.summary import Summary
from utrswitch.settings.run import DemoSettings, RunSettings
from utrswitch.settings.simulation import SimulationSettings
from utrswitch.steps.run import run
from utrswitch.steps.simulate import simulate


def demo(outdir: Path, settings: DemoSettings) -> Summary:
    """Simulate into outdir/data, where truth.tsv has the right answers, and write the results into `outdir`."""
    data = outdir / "data"
    simulate(data, SimulationSettings(genes=300, depth=1200, switching=0.3, shortening=0.75, threads=settings.threads))
    options = RunSettings(
        annotation=data / "genes.gtf",
        fasta=data / "genome.fa",
        polya_sites=data / "atlas.bed",
        gene_sets=(data / "sets.gmt",),
        threads=settings.threads,
        skip_report=settings.skip_report,
    )
    return run(data / "samples.csv", outdir, options)
