"""CPU time and peak memory of each of the pipeline's tasks, as a cohort grows. Per-sample files are simulated."""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

from timing import UTRSWITCH, in_turn, print_table, simulated, timed, timed_run


def stages(data, results, design, threads):
    """Run the commands that the pipeline's tasks run, and yield each stage's name and cost."""
    shutil.rmtree(results, ignore_errors=True)
    results.mkdir()
    (results / "coverage").symlink_to(data / "samples")

    def step(*words):
        return timed(UTRSWITCH, *words, cwd=results)

    yield "plan", step("plan", "--input", data / "samples.csv", *design, "--output", "plan.json")
    step("regions", "--annotation", data / "genes.gtf", "--output", "regions.tsv")
    inputs = "--plan", "plan.json", "--regions", "regions.tsv", "--coverage", "coverage", "--threads", threads
    yield "libraries", step("libraries", *inputs, "--outdir", ".")
    stage = "changepoint", *inputs, "--libraries", "libraries.json", "--work", "stages", "--outdir", ".", "--stage"
    yield "fit", step(*stage, "fit")
    shards = range(json.loads((results / "plan.json").read_text())["shards"])
    yield "test, all shards", in_turn(*(step(*stage, "test", "--shard", shard) for shard in shards))
    yield "gather", step(*stage, "gather")
    yield "mdfdr", step("mdfdr", "--tests", "treated_vs_control/tests.parquet", "--outdir", ".")
    yield "export", step("export", "--results", ".")
    yield "report", step("report", "--results", ".")


def cohort(samples, paired, args):
    options = "--format", "coverage", "--genes", args.genes, "--depth", args.depth, "--replicates", samples // 2
    name = f"cohort_{samples}{'_paired' if paired else ''}"
    data = simulated(args.workdir / name, *options, *(("--donor-effect", 0.5) if paired else ()))
    design = ("--blocking", "donor") if paired else ()
    costs = dict(stages(data, args.workdir / f"{name}_results", design, args.threads))
    costs["All tasks"] = in_turn(*costs.values())
    if args.with_run:
        inputs = data / "samples.csv", data / "genes.gtf", args.workdir / f"{name}_run"
        costs["`utrswitch run --skip-report`"] = timed_run(*inputs, *design, "--threads", args.threads)
    return costs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workdir", type=Path, default=Path(tempfile.gettempdir(), "utrswitch-benchmarks"))
    parser.add_argument("--samples", type=int, nargs="*", default=[20], help="cohorts of two plain groups")
    parser.add_argument("--pairs", type=int, nargs="*", default=[100], help="cohorts that are blocked by donor")
    parser.add_argument("--genes", type=int, default=1000)
    parser.add_argument("--depth", type=int, default=300, help="fragments a gene in each sample")
    parser.add_argument("--threads", type=int, default=4, help="as the pipeline asks for")
    parser.add_argument("--with-run", action="store_true", help="also time `utrswitch run`")
    args = parser.parse_args()
    args.workdir = args.workdir.resolve()

    cohorts = sorted([*((samples, False) for samples in args.samples), *((2 * pairs, True) for pairs in args.pairs)])
    costs = [cohort(samples, paired, args) for samples, paired in cohorts]
    titles = [f"{samples // 2:,} pairs" if paired else f"{samples:,} samples" for samples, paired in cohorts]
    rows = [
        [stage, *(f"{one[stage].cpu:.1f} s, {one[stage].megabytes:,.0f} MB" for one in costs)] for stage in costs[0]
    ]
    each = (one["All tasks"].cpu / samples for one, (samples, _) in zip(costs, cohorts, strict=True))
    rows.append(["All tasks, for each sample", *(f"{seconds:.2f} s" for seconds in each)])
    print_table([f"CPU time and peak memory, {args.genes:,} genes", *titles], rows)


if __name__ == "__main__":
    main()
