"""The calibrated test on real libraries: splits with no true difference, and the same with losses planted in them.

    python benchmarks/real_data.py --data ../shared/data

A loss keeps a quarter of the reads in the distal half of 20 regions of 600 nt or more:
those whose poorer half is deepest.
"""

import argparse
import logging
import random
import tempfile
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pyBigWig
import pysam

from utrswitch.coverage.checks.library_set import load_libraries
from utrswitch.design.plan_file import read_plan
from utrswitch.reference.regions_file import read_regions
from utrswitch.results.reader import Results
from utrswitch.settings.run import RunSettings
from utrswitch.steps.changepoint import changepoint
from utrswitch.steps.coverage import extract_coverage
from utrswitch.steps.mdfdr import mdfdr
from utrswitch.steps.plan import plan_run
from utrswitch.steps.regions import make_regions
from utrswitch.switching.counting.geometry import Piece, neighbours, span, without
from utrswitch.switching.counting.projection import ColumnGrid, fragments

PLANTED, KEPT, SHORTEST = 20, 0.25, 600
SETTINGS = RunSettings(annotation=Path("unused"), reference="a", threads=1)


def compare(work, first, second):
    """Test two groups of samples, whose per-sample files are in work/coverage."""
    rows = [
        (name, group, f"coverage/{name}.parquet") for group, names in (("a", first), ("b", second)) for name in names
    ]
    pd.DataFrame(rows, columns=["sample", "condition", "coverage"]).to_csv(work / "samples.csv", index=False)
    results = work / "results"
    plan_run(work / "samples.csv", results / "plan.json", SETTINGS)
    changepoint(results / "plan.json", results, SETTINGS, regions=work / "regions.tsv", coverage=work / "coverage")
    mdfdr([results / "b_vs_a" / "tests.parquet"], results, SETTINGS)
    return Results(results).switches(), Results(results).table("qc", "samples.tsv")


def distal_halves(work, switches):
    """Of the regions whose poorer half is deepest: 0-based blocks from the middle to past the end."""
    tested = switches[(switches["status"] == "tested") & (switches["event"] == "tandem")]
    tested = tested[tested["end"] - tested["start"] >= SHORTEST].reset_index(drop=True)
    plan, regions = read_plan(work / "results" / "plan.json"), read_regions(work / "regions.tsv")
    libraries, _ = load_libraries(plan, regions, work / "coverage", None, SETTINGS)
    by_id, canvas = {region.region_id: region for region in regions}, ColumnGrid()
    for region in map(by_id.get, tested["region_id"]):
        pieces = without([Piece(*span(region), 0)], neighbours(region, True))
        canvas.add(region.chrom, region.strand, pieces, (region.end - region.start) // 2, 2)
    reads = canvas.pooled(libraries, [fragments()] * len(libraries), 1).reshape(-1, 2).min(1)
    deepest = tested.iloc[np.argsort(-reads)[:PLANTED]]
    plus, end, middle = deepest["strand"] == "+", deepest["end_used"], (deepest["start"] + deepest["end"]) // 2
    low, high = middle.where(plus, end - 300), (end + 300).where(plus, middle)
    return deepest[["region_id", "chrom", "strand"]].assign(low=low.astype(int), high=high.astype(int))


def thin_bam(source, target, halves):
    rng, blocks = random.Random(1), list(halves[["strand", "low", "high"]].itertuples(index=False))
    with pysam.AlignmentFile(source) as reads, pysam.AlignmentFile(target, "wb", template=reads) as kept:
        for read in reads:
            ends = {"+": read.reference_end - 1, "-": read.reference_start}
            if not any(low <= ends[strand] < high for strand, low, high in blocks) or rng.random() < KEPT:
                kept.write(read)


def thin_track(source, target, halves):
    with pyBigWig.open(str(source)) as track:
        chrom = next(name for name in track.chroms() if name.removeprefix("chr") == "21")
        runs = pd.DataFrame(track.intervals(chrom), columns=["start", "end", "value"])
    for half in halves.itertuples():
        runs.loc[runs["start"].between(half.low, half.high), "value"] *= KEPT
    runs.insert(0, "chrom", chrom)
    runs.to_csv(target, sep="\t", header=False, index=False)


def read(work, name, file):
    extract_coverage([file], work / "coverage" / f"{name}.parquet", SETTINGS)


def calls(switches):
    return int((switches["call"] != "none").sum())


def found(switches, halves):
    return int((switches["region_id"].isin(halves["region_id"]) & (switches["call"] == "shortened")).sum())


def cerebellum(folder, work):
    make_regions(folder / "mm9_chr19_knownGene.gtf.gz", work / "regions.tsv")
    for name in ("rep1", "rep2"):
        read(work, name, folder / f"cb_input_{name}.bam")
    null, _ = compare(work, ["rep1"], ["rep2"])
    halves, hits, others = distal_halves(work, null), [], []
    for plain, thinned in (("rep1", "rep2"), ("rep2", "rep1")):
        thin_bam(folder / f"cb_input_{thinned}.bam", work / "thinned.bam", halves)
        read(work, "thinned", work / "thinned.bam")
        switches, _ = compare(work, [plain], ["thinned"])
        hits.append(found(switches, halves))
        others.append(calls(switches) - hits[-1])
    yield "Cerebellum, 1 v 1", 1, calls(null), hits, others, []


def brainspan(folder, work):
    make_regions(folder / "refseq_hg19_chr21.gtf", work / "regions.tsv")
    for tissue, sheet in (("amygdala", "samples.csv"), ("auditory cortex", "samples_A1C.csv")):
        for age, samples in pd.read_csv(folder / sheet).groupby("condition"):
            names = list(samples["sample"])
            for name, file in zip(names, samples["coverage"], strict=True):
                read(work, name, folder / file)
            splits = [([names[0], *two], [n for n in names[1:] if n not in two]) for two in combinations(names[1:], 2)]
            nulls = [compare(work, *split) for split in splits]
            halves = distal_halves(work, nulls[0][0])
            for name, file in zip(names[1:], samples["coverage"][1:], strict=True):
                thin_track(folder / file, work / "thinned.bedgraph", halves)
                read(work, f"{name}_thinned", work / "thinned.bedgraph")
            planted = [compare(work, first, [f"{name}_thinned" for name in second])[0] for first, second in splits]
            hits = [found(switches, halves) for switches in planted]
            others = [calls(switches) - hit for switches, hit in zip(planted, hits, strict=True)]
            named = pd.concat(
                qc["sample"][qc["flags"].astype(str).str.contains("outlier", na=False)] for _, qc in nulls
            )
            outliers = [f"{name} ({times})" for name, times in named.value_counts().items()]
            yield (
                f"BrainSpan {age} {tissue}, 3 v 3",
                len(splits),
                sum(calls(s) for s, _ in nulls),
                hits,
                others,
                outliers,
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path(__file__).resolve().parents[2] / "shared" / "data")
    parser.add_argument("--sets", default="cerebellum_null,brainspan_chr21")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    print(
        f"| Libraries | Splits | Calls in all, nothing planted | Found of {PLANTED} planted: mean (least) "
        "| Other calls with those, mean | Named as outliers (splits) |\n" + "| --- " * 6 + "|"
    )
    for name in args.sets.split(","):
        with tempfile.TemporaryDirectory() as work:
            study = {"cerebellum_null": cerebellum, "brainspan_chr21": brainspan}[name]
            for title, splits, null, hits, others, outliers in study(args.data / name, Path(work)):
                cells = [
                    title,
                    splits,
                    null,
                    f"{np.mean(hits):.1f} ({min(hits)})",
                    f"{np.mean(others):.1f}",
                    ", ".join(outliers),
                ]
                print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    main()
