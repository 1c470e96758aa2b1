"""The calibrated test on real libraries: splits with no true difference, and the same with losses planted in them.

    python benchmarks/real_data.py --data ../shared/data

A loss moves three quarters of a region's longer transcripts to a known poly(A) site (PolyA_DB), so that reads fall
along the libraries' own ramp before it. It is planted in the 20 regions whose poorer part is deepest, among those with
a known site 300 nt or more from both ends.
"""

import argparse
import logging
import random
import tempfile
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pyBigWig
import pysam
from real_sites import carried_over, known_lengths, length_to

from utrswitch.reference.regions_file import read_regions
from utrswitch.results.reader import Results
from utrswitch.settings.run import RunSettings
from utrswitch.steps.changepoint import changepoint
from utrswitch.steps.changepoint_inputs import Inputs
from utrswitch.steps.coverage import extract_coverage
from utrswitch.steps.mdfdr import mdfdr
from utrswitch.steps.plan import plan_run
from utrswitch.steps.regions import make_regions
from utrswitch.switching.counting.geometry import Piece, neighbours, span, without
from utrswitch.switching.counting.layout import BIN
from utrswitch.switching.counting.projection import ColumnGrid, fragments

PLANTED, KEPT, SHORTEST_PART, OVERHANG = 20, 0.25, 300, 300
SETTINGS = RunSettings(annotation=Path("unused"), reference="a", threads=1)
MAQC_CREDIBLE = ["SCCPDH", "BRP44", "FBXO44", "C1orf21", "MRPS14", "RPL22", "PSMB2", "RER1", "CACYBP", "AK4", "TMEM50A"]


@dataclass(frozen=True)
class Loss:
    region_id: str
    strand: str
    site: int  # 0-based, as is the end
    end: int
    ramp: np.ndarray

    def kept(self, positions):
        """The share of reads that stay, by the position of their 3'-most base."""
        sign = 1 if self.strand == "+" else -1
        before = sign * (self.site - positions)
        height = np.r_[0, self.ramp, 1][(before // BIN + 1).clip(0, len(self.ramp) + 1)]
        return np.where(sign * (positions - self.end) > OVERHANG, 1, KEPT + (1 - KEPT) * height)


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
    return Results(results).switches()


def plan_losses(work, switches, known):
    """From the comparison that was run last. `known` has each region's known sites, as lengths."""
    inputs = Inputs(work / "results" / "plan.json", SETTINGS, work / "regions.tsv", work / "coverage")
    ramp = inputs.source.learn()[0].biases.ramp
    ends = switches.query("status == 'tested' and event == 'tandem'").set_index("region_id")["end_used"]
    losses, grid = [], ColumnGrid()
    for region, lengths in zip(inputs.regions, known, strict=True):
        if lengths is None or region.region_id not in ends.index:
            continue
        end = int(ends[region.region_id])
        start, size = span(region)[0], length_to(region, end)
        site = int(lengths[np.abs(lengths - size / 2).argmin()])
        if SHORTEST_PART <= site <= size - SHORTEST_PART:
            for first, last in ((start, start + site), (start + site, start + size)):
                pieces = without([Piece(first, last, 0)], neighbours(region, True))
                grid.add(region.chrom, region.strand, pieces, last - first, 1)
            place = end - 1 + (site - size) * (1 if region.strand == "+" else -1)
            losses.append(Loss(region.region_id, region.strand, place, end - 1, ramp))
    reads = grid.pooled(inputs.libraries, [fragments()] * len(inputs.libraries), 1).reshape(-1, 2).min(1)
    return [losses[index] for index in np.argsort(-reads, kind="stable")[:PLANTED]]


def thin_bam(source, target, losses):
    with pysam.AlignmentFile(source) as reads:
        header, records = reads.header, list(reads)
    ends = {"+": np.array([r.reference_end - 1 for r in records]), "-": np.array([r.reference_start for r in records])}
    rng, kept = random.Random(1), np.prod([loss.kept(ends[loss.strand]) for loss in losses], axis=0)
    with pysam.AlignmentFile(target, "wb", header=header) as thinned:
        for record, chance in zip(records, kept, strict=True):
            if rng.random() < chance:
                thinned.write(record)


def thin_track(source, target, losses):
    with pyBigWig.open(str(source)) as track:
        chrom = next(name for name in track.chroms() if name.removeprefix("chr") == "21")
        runs = pd.DataFrame(track.intervals(chrom), columns=["start", "end", "value"])
    runs["value"] *= np.prod([loss.kept(runs["start"].to_numpy()) for loss in losses], axis=0)
    runs.insert(0, "chrom", chrom)
    runs.to_csv(target, sep="\t", header=False, index=False)


def read(work, name, file):
    extract_coverage([file], work / "coverage" / f"{name}.parquet", SETTINGS)


def calls(switches):
    return int((switches["call"] != "none").sum())


def row(title, nulls, planted=(), losses=()):
    names = [loss.region_id for loss in losses]
    hits = [int((table["region_id"].isin(names) & (table["call"] == "shortened")).sum()) for table in planted]
    others = sum(map(calls, planted)) - sum(hits)
    found = [f"{np.mean(hits):.1f} ({min(hits)})", f"{others / max(others + sum(hits), 1):.1%}"] if hits else ["", ""]
    return [title, len(nulls), sum(map(calls, nulls)), *found]


def cerebellum(data, work):
    folder = data / "cerebellum_null"
    make_regions(folder / "mm9_chr19_knownGene.gtf.gz", work / "regions.tsv")
    atlas = pd.read_csv(data / "pas_atlas/polyadb3_mm9_chr19_first_last.tsv", sep="\t")
    atlas = atlas.melt("Strand", ["First", "Last"], value_name="position").rename(columns={"Strand": "strand"})
    for name in ("rep1", "rep2"):
        read(work, name, folder / f"cb_input_{name}.bam")
    null, planted = compare(work, ["rep1"], ["rep2"]), []
    losses = plan_losses(work, null, known_lengths(read_regions(work / "regions.tsv"), atlas))
    for plain, thinned in (("rep1", "rep2"), ("rep2", "rep1")):
        thin_bam(folder / f"cb_input_{thinned}.bam", work / "thinned.bam", losses)
        read(work, f"{thinned}_thinned", work / "thinned.bam")
        planted.append(compare(work, [plain], [f"{thinned}_thinned"]))
    yield row("Cerebellum, 1 v 1", [null], planted, losses)


def brainspan(data, work):
    folder = data / "brainspan_chr21"
    make_regions(folder / "refseq_hg19_chr21.gtf", work / "regions.tsv")
    make_regions(data / "annotation/ensembl_GRCh38_chr21.gff3.gz", work / "grch38.tsv")
    atlas = pd.read_csv(data / "pas_atlas/polyadb32_GRCh38_chr21.saf", sep="\t")
    atlas = pd.DataFrame({"strand": atlas["Strand"], "position": atlas["GeneID"].str.split(";").str[4].astype(int)})
    grch38 = read_regions(work / "grch38.tsv")
    known = carried_over(read_regions(work / "regions.tsv"), grch38, known_lengths(grch38, atlas))
    for tissue, sheet in (("amygdala", "samples.csv"), ("auditory cortex", "samples_A1C.csv")):
        for age, samples in pd.read_csv(folder / sheet).groupby("condition"):
            names = list(samples["sample"])
            for name, file in zip(names, samples["coverage"], strict=True):
                read(work, name, folder / file)
            splits = [([names[0], *two], [n for n in names[1:] if n not in two]) for two in combinations(names[1:], 2)]
            nulls = [compare(work, *split) for split in splits]
            losses = plan_losses(work, nulls[-1], known)
            for name, file in zip(names[1:], samples["coverage"][1:], strict=True):
                thin_track(folder / file, work / "thinned.bedgraph", losses)
                read(work, f"{name}_thinned", work / "thinned.bedgraph")
            planted = [compare(work, first, [f"{name}_thinned" for name in second]) for first, second in splits]
            yield row(f"BrainSpan {age} {tissue}, 3 v 3", nulls, planted, losses)


def zebrafish(data, work):
    folder = data / "zebrafish_chr1"
    make_regions(folder / "Danio_rerio.GRCz10.91.chr1.gtf.gz", work / "regions.tsv")
    pairs = [(f"{condition}.1", f"{condition}.2") for condition in ("WT", "KD1", "KD2")]
    for name in np.ravel(pairs):
        read(work, name, folder / f"{name}.bam")
    yield row("Zebrafish replicates, 1 v 1", [compare(work, [first], [second]) for first, second in pairs])


def maqc(data, work):
    folder = data / "maqc_brain_uhr"
    make_regions(folder / "refseq_hg19.gtf", work / "regions.tsv")
    groups = [[f"{tissue}_auto", f"{tissue}_phiX"] for tissue in ("UHR", "Brain")]
    for name in np.ravel(groups):
        read(work, name, folder / f"{name}.bedgraph.gz")
    called = compare(work, *groups).query("call != 'none'")["gene_name"]
    credible = called.isin(MAQC_CREDIBLE)
    yield [f"MAQC, 1 v 1: {len(MAQC_CREDIBLE)} credible switches", 1, "", credible.sum(), " ".join(called[~credible])]


STUDIES = {"cerebellum": cerebellum, "brainspan": brainspan, "zebrafish": zebrafish, "maqc": maqc}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path(__file__).resolve().parents[2] / "shared" / "data")
    parser.add_argument("--sets", default=",".join(STUDIES))
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    print(
        f"| Libraries | Splits | Calls in all, nothing planted | Found of {PLANTED} planted: mean (least) "
        "| Other calls with those |\n" + "| --- " * 5 + "|"
    )
    for name in args.sets.split(","):
        with tempfile.TemporaryDirectory() as work:
            for cells in STUDIES[name](args.data, Path(work)):
                print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    main()
