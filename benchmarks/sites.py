"""Accuracy and cost of poly(A)-site calling: python benchmarks/sites.py [--data FOLDER] [--workdir FOLDER]."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pysam
from timing import UTRSWITCH, timed

from utrswitch.files.notes import read_notes
from utrswitch.files.result_tables import read_table
from utrswitch.settings.coverage import CoverageSettings
from utrswitch.settings.design import DesignSettings
from utrswitch.settings.simulation import SimulationSettings
from utrswitch.settings.sites import SiteSettings
from utrswitch.steps.coverage import extract_coverage
from utrswitch.steps.plan import plan_run
from utrswitch.steps.regions import make_regions
from utrswitch.steps.simulate import simulate
from utrswitch.steps.sites import call_sites

TOLERANCE = 10
EDGE_TOLERANCE = 50  # without tails, nothing in the reads marks the site to the base
MIN_READS = 20
MITO_ENDS = (1601, 3229, 4262, 5511, 8294, 9207, 9990, 10404, 12137, 14747, 15887)
REVERSE, FORWARD = {"protocol": "3prime_reverse"}, {"protocol": "3prime_forward"}
SCENARIOS = {
    "Reverse reads": (REVERSE, {}, TOLERANCE),
    "Reverse reads, published method": (REVERSE, {"method": "published"}, TOLERANCE),
    "Reverse reads, no genome": (REVERSE, {"fasta": None}, TOLERANCE),
    "Reverse reads, 5% strays": (REVERSE | {"strays": 0.05}, {}, TOLERANCE),
    "Forward reads, 30% reach the tail": (FORWARD, {}, TOLERANCE),
    "Forward reads, 5% reach the tail": (FORWARD | {"tails": 0.05}, {}, TOLERANCE),
    "Forward reads, none reach the tail": (FORWARD | {"tails": 0}, {}, EDGE_TOLERANCE),
}


def header(*columns):
    return f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|"


def prepare(sheet, annotation, folder):
    """Everything before site calling. Returns the arguments of `call_sites` up to the settings."""
    plan = plan_run(sheet, folder / "plan.json", DesignSettings(assay="3prime"))
    for sample in plan.samples:
        output = folder / "coverage" / f"{sample.file_name}.parquet"
        extract_coverage([Path(file) for file in sample.files], output, CoverageSettings(threads=1))
    if annotation:
        make_regions(annotation, folder / "regions.tsv")
    return folder / "plan.json", folder / "coverage", annotation and folder / "regions.tsv", folder


def distances(sites, others):
    """From each site to the nearest of the others on its strand."""
    sites, others = (table[["chrom", "strand", "position"]].sort_values("position") for table in (sites, others))
    others = others.assign(other=others["position"])
    joined = pd.merge_asof(sites, others, on="position", by=["chrom", "strand"], direction="nearest")
    return (joined["position"] - joined["other"]).abs().fillna(np.inf)


def simulated(workdir, genes):
    print(header("Reads", "Within, nt", "True sites", "Called", "Precision", "Recall", "Decoys called"))
    for number, (name, (reads, options, tolerance)) in enumerate(SCENARIOS.items()):
        folder = workdir / f"simulated{number}"
        simulate(folder, SimulationSettings(genes=genes, format="coverage", seed=11, threads=1, **reads))
        paths = prepare(folder / "samples.csv", folder / "genes.gtf", folder / "results")
        call_sites(*paths, SiteSettings(**{"fasta": folder / "genome.fa", "threads": 1} | options))
        called, planted = read_table(folder / "results/sites.tsv"), read_table(folder / "true_sites.tsv")
        true, decoys = planted[~planted["is_decoy"]], planted[planted["is_decoy"]]
        precision, recall = (distances(*pair).le(tolerance).mean() for pair in ((called, true), (true, called)))
        print(
            f"| {name} | {tolerance} | {len(true)} | {len(called)} | {precision:.3f} | {recall:.3f} | "
            f"{distances(decoys, called).le(40).sum()} of {len(decoys)} |"
        )


def well_read_ends(bam, sense):
    """Counted with pysam, from the orientation that the protocol is known to have."""
    with pysam.AlignmentFile(bam) as reads:
        ends = np.array([read.reference_end for read in reads if not read.is_unmapped and read.is_reverse != sense])
    return [end for end in MITO_ENDS if (abs(ends - end) <= TOLERANCE).sum() >= MIN_READS]


def mitochondria(workdir, data):
    print(header("Protocol", "Reads are", "Found as", "Ends with 20 reads", "Found within 10 nt", "Sites"))
    source = data / "mito_3seq"
    for row in pd.read_csv(source / "samples.csv").itertuples():
        folder = workdir / row.sample
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "samples.csv").write_text(f"sample,condition,bam\n{row.sample},only,{source.resolve() / row.bam}\n")
        plan, coverage, regions, _ = prepare(folder / "samples.csv", source / "chrM_genes.bed", folder)
        call_sites(plan, coverage, regions, folder, SiteSettings(fasta=source / "chrM.fa"))
        sites = read_table(folder / "sites.tsv").query("strand == '+'")
        ends = well_read_ends(source / row.bam, row.read_orientation == "sense")
        found = sum((abs(sites["position"] - end) <= TOLERANCE).any() for end in ends)
        orientation = read_notes(folder)["sites"].facts["samples"][row.sample]["orientation"]
        print(f"| {row.sample} | {row.read_orientation} | {orientation} | {len(ends)} | {found} | {len(sites)} |")


def cost(workdir, genes):
    print(header("Reads", "Records", "Counting, CPU s", "Site calling, CPU s", "Ratio", "As commands, CPU s"))
    for name, reads in (("Reverse", REVERSE), ("Forward", FORWARD)):
        folder, results = workdir / f"cost_{name}", workdir / f"cost_{name}" / "results"
        simulate(folder, SimulationSettings(genes=5 * genes, depth=300, seed=11, **reads))
        paths = prepare(folder / "samples.csv", folder / "genes.gtf", results)
        bams = sorted(folder.glob("samples/*.bam"))
        start = time.process_time()
        for bam in bams:
            extract_coverage([bam], folder / "again" / f"{bam.stem}.parquet", CoverageSettings(threads=1))
        counted = time.process_time()
        notes = call_sites(*paths, SiteSettings(fasta=folder / "genome.fa", threads=1))
        counting, calling = counted - start, time.process_time() - counted
        counting_commands = sum(
            timed(UTRSWITCH, "coverage", "--bam", bam, "--output", folder / "commands" / f"{bam.stem}.parquet").cpu
            for bam in bams
        )
        options = zip(("--plan", "--coverage", "--regions", "--outdir"), paths, strict=True)
        calling_command = timed(UTRSWITCH, "sites", "--fasta", folder / "genome.fa", *sum(options, ())).cpu
        records = sum(sample["reads"] for sample in notes.facts["samples"].values())
        print(
            f"| {name} | {records:,} | {counting:.2f} | {calling:.2f} | {calling / counting:.2f} | "
            f"{counting_commands:.1f} and {calling_command:.1f} |"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workdir", type=Path)
    parser.add_argument("--data", type=Path, help="folder that holds mito_3seq")
    parser.add_argument("--genes", type=int, default=1000)
    parser.add_argument("--skip-cost", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        workdir = arguments.workdir or Path(scratch)
        simulated(workdir, arguments.genes)
        if arguments.data:
            mitochondria(workdir, arguments.data)
        if not arguments.skip_cost:
            cost(workdir, arguments.genes)


if __name__ == "__main__":
    main()
