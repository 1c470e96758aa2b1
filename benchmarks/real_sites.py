"""How near the label-blind sites of real libraries lie to known poly(A) sites, with no atlas or genome given.

    python benchmarks/real_sites.py --data ../shared/data

Chance is the same figure for the sites moved 200 and 300 nt each way. A region is well covered if its first 300 nt
have a pooled depth of 10 and it is 630 to 10,000 nt long. PolyA_DB 3.2 is on GRCh38, so for BrainSpan its sites are
carried to hg19 within last exons that have the same gene and the same distance to the stop codon in both annotations.
The cerebellum's atlas has only each gene's first and last site, so it understates the share of real sites.
"""

import argparse
import logging
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import utrswitch
from utrswitch.coverage.checks.library_set import load_libraries
from utrswitch.design.plan_file import read_plan
from utrswitch.reference.regions_file import read_regions
from utrswitch.settings.run import RunSettings
from utrswitch.switching.counting.geometry import Piece, axis_position, span
from utrswitch.switching.counting.projection import ColumnGrid, fragments

SETS = {
    "GTEx lung": ("gtex_lung_chr21/samples.csv", "annotation/ensembl_GRCh38_chr21.gff3.gz"),
    "BrainSpan amygdala": ("brainspan_chr21/samples.csv", "brainspan_chr21/refseq_hg19_chr21.gtf"),
    "BrainSpan auditory cortex": ("brainspan_chr21/samples_A1C.csv", "brainspan_chr21/refseq_hg19_chr21.gtf"),
    "Cerebellum": ("cerebellum_null/samples.csv", "cerebellum_null/mm9_chr19_knownGene.gtf.gz"),
}
MOVES = np.array([-300, -200, 200, 300])
OPENING, DEEP, LENGTHS = 300, 10, (630, 10_000)


def length_to(region, position):
    """Of the isoform whose last base is at a 1-based position, from the region's start."""
    return axis_position(position - 1, region.strand) + 1 - span(region)[0]


def known_lengths(regions, atlas):
    return [length_to(r, atlas["position"][atlas["strand"] == r.strand].to_numpy()) for r in regions]


def carried_over(regions, theirs, their_lengths):
    def key(region):
        return region.gene_name, length_to(region, region.stop_codon)

    known = {key(r): lengths for r, lengths in zip(theirs, their_lengths, strict=True) if r.stop_codon is not None}
    return [None if region.stop_codon is None else known.get(key(region)) for region in regions]


def opening_depth(folder, regions):
    settings = RunSettings(annotation=Path("unused"), threads=1)
    libraries, _ = load_libraries(read_plan(folder / "plan.json"), regions, folder / "coverage", None, settings)
    grid = ColumnGrid()
    for region in regions:
        start = span(region)[0]
        grid.add(region.chrom, region.strand, [Piece(start, start + OPENING, 0)], OPENING, 1)
    return sum(grid.counts(library, fragments()) * library.read_length for library in libraries) / OPENING


def distances(folder, regions, known):
    """A row for each region with a site: how far that is from a known one, where it lies and when moved."""
    usage = pd.read_csv(folder / "usage.tsv", sep="\t", index_col="region_id").dropna(subset="site")
    usage = usage[usage["event"] == "tandem"] if "event" in usage else usage
    rows = []
    for region, lengths, depth in zip(regions, known, opening_depth(folder, regions), strict=True):
        if lengths is not None and region.region_id in usage.index:
            site, probability = usage.loc[region.region_id, ["site", "site_probability"]]
            off = np.abs(lengths[:, None] - length_to(region, int(site)) - np.append(0, MOVES)).min(0)
            rows.append((probability, depth >= DEEP and LENGTHS[0] <= region.end - region.start < LENGTHS[1], *off))
    return pd.DataFrame(rows, columns=["probability", "covered", "off", *MOVES])


def figures(rows):
    shares = [f"{(rows['off'] <= near).mean():.0%} ({(rows[MOVES] <= near).mean(axis=None):.0%})" for near in (50, 100)]
    return f"{len(rows)} | {rows['probability'].mean():.2f} | {' | '.join(shares)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path(__file__).resolve().parents[2] / "shared" / "data")
    data = parser.parse_args().data
    logging.disable(logging.WARNING)
    human = pd.read_csv(data / "pas_atlas/polyadb32_GRCh38_chr21.saf", sep="\t")
    human = pd.DataFrame({"strand": human["Strand"], "position": human["GeneID"].str.split(";").str[4].astype(int)})
    mouse = pd.read_csv(data / "pas_atlas/polyadb3_mm9_chr19_first_last.tsv", sep="\t")
    mouse = mouse.melt("Strand", ["First", "Last"], value_name="position").rename(columns={"Strand": "strand"})
    columns = "Sites | Mean site_probability | Within 50 nt (chance) | Within 100 nt (chance) |\n" + "| --- " * 5 + "|"
    print("| Surest quarter of | " + columns)
    found = {}
    for name, (sheet, annotation) in SETS.items():
        with tempfile.TemporaryDirectory() as work:
            folder, levels = Path(work) / "results", pd.read_csv(data / sheet)["condition"].unique()
            reference = {"reference": levels[0]} if len(levels) > 1 else {}
            utrswitch.run(data / sheet, folder, annotation=data / annotation, skip_report=True, threads=1, **reference)
            regions = read_regions(folder / "regions.tsv")
            if name == "GTEx lung":
                grch38 = regions, known_lengths(regions, human)
            known = (
                carried_over(regions, *grch38)
                if name.startswith("BrainSpan")
                else known_lengths(regions, mouse if name == "Cerebellum" else human)
            )
            rows = found[name] = distances(folder, regions, known)
        for title, part in (("well-covered regions", rows[rows["covered"]]), ("all regions", rows)):
            print(f"| {name}, {title} | {figures(part.nlargest(len(part) // 4, 'probability'))}", flush=True)
    print("\n| Human sites by site_probability | " + columns)
    rows = pd.concat(rows for name, rows in found.items() if name != "Cerebellum")
    for grade, part in rows.groupby(pd.cut(rows["probability"], [-1, 0.25, 0.5, 0.75, 1]), observed=True):
        print(f"| {max(grade.left, 0)} to {grade.right} | {figures(part)}")


if __name__ == "__main__":
    main()
