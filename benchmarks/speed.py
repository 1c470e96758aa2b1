"""Time and memory of a whole run, against `bedtools genomecov` on the same BAMs, and how they grow with the input."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pysam
from timing import UTRSWITCH, in_turn, print_table, simulated, timed, timed_genomecov, timed_run

from utrswitch.switching.published.exact import exact_test

METHODS = ("calibrated", "published")
HEADER = ["Wall s", "CPU s", "Peak MB"]


def cells(cost):
    return [f"{cost.wall:.2f}", f"{cost.cpu:.2f}", f"{cost.megabytes:.0f}"]


def best_run(folder, args, *options):
    arguments = folder / "samples.csv", folder / "genes.gtf", args.workdir / "speed_results", *options
    return min(timed_run(*arguments) for _ in range(args.repeats))


def start_up(args):
    folder = simulated(args.workdir / "two_genes", "--genes", 2)
    rows = [["`utrswitch --help`", *cells(min(timed(UTRSWITCH, "--help") for _ in range(5)))]]
    rows += [[f"Two genes, {method}", *cells(best_run(folder, args, "--method", method))] for method in METHODS]
    print_table(["Start-up", *HEADER], rows)


def whole_run(args):
    folder = simulated(args.workdir / "main", "--genes", args.genes)
    bams = sorted(folder.glob("samples/*.bam"))
    records = sum(pysam.AlignmentFile(bam).mapped for bam in bams)
    peer = in_turn(*(timed_genomecov(bam, args.workdir / "coverage.bedgraph") for bam in bams))
    costs = {"`bedtools genomecov -bga -split`": peer}
    costs |= {f"`utrswitch run --method {method}`": best_run(folder, args, "--method", method) for method in METHODS}
    rows = [[name, *cells(cost), f"{peer.wall / cost.wall:.1f}"] for name, cost in costs.items()]
    print_table([f"3 v 3, {args.genes:,} genes, {records / 1e6:.1f} million records", *HEADER, "Times as fast"], rows)


def exact_p_values(_):
    rng = np.random.default_rng(1)
    spread = rng.lognormal(0, 1.2, 12_000)
    cases = {"12,000 regions": spread * 18.6e6 / spread.sum(), "One deep region": [2e6], "One deeper": [1e8]}
    exact_test(np.array([1, 0]), np.array([1, 1]))
    rows = []
    for name, depths in cases.items():
        totals = [rng.poisson(depth / 1500, 1500) for depth in depths]
        targets = [rng.binomial(total, 0.5) for total in totals]
        began = time.process_time()
        list(map(exact_test, targets, totals))
        rows.append([name, f"{np.sum(totals) / 1e6:.1f}", f"{time.process_time() - began:.3f}"])
    print_table(["Exact p-values, one core", "Million reads", "CPU s"], rows)


def growth(args):
    genes = max(1, args.genes // 10)
    inputs = {
        f"3 v 3, {genes} genes": simulated(args.workdir / "base", "--genes", genes),
        "Ten times the reads": simulated(args.workdir / "deep", "--genes", genes, "--depth", 5800),
        "Ten times the genes": simulated(args.workdir / "main", "--genes", args.genes),
        "Ten times the samples": simulated(args.workdir / "wide", "--genes", genes, "--replicates", 30),
    }
    costs = {name: best_run(folder, args) for name, folder in inputs.items()}
    base = next(iter(costs.values()))
    rows = [[name, *cells(cost), f"{cost.wall / base.wall:.1f}"] for name, cost in costs.items()]
    print_table(["Growth", *HEADER, "Times as long"], rows)


def main():
    parts = {"start": start_up, "run": whole_run, "exact": exact_p_values, "growth": growth}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workdir", type=Path, help="keeps the simulated data for the next time")
    parser.add_argument("--genes", type=int, default=2000)
    parser.add_argument("--repeats", type=int, default=2, help="the quickest counts, so compiling does not")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        args.workdir = args.workdir or Path(scratch)
        for name in args.parts:
            parts[name](args)


if __name__ == "__main__":
    main()
