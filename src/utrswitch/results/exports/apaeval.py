"""The four output formats of the APAeval benchmark, named PARTICIPANT.CHALLENGE.OUTCODE."""

from pathlib import Path

import numpy as np
import pandas as pd

from utrswitch.files.result_tables import write_table
from utrswitch.files.writing import write_lines
from utrswitch.results.exports.tracks import bed_name, joined
from utrswitch.results.reader import COUNTS, Results, gene_columns

_PLACE = ["chrom", "position", "strand"]


def write_differential_usage(run: Results, folder: Path) -> None:
    """Format 03: each tested gene and its p-value."""
    for contrast in run.switch_tables:
        genes = run.table(contrast, "genes.tsv")
        if genes is not None:
            table = genes[["gene_id", "p_value"]].dropna()
            write_table(table, folder / f"utrswitch.{contrast}.03.tsv", header=False)


def write_sample_sites(run: Results, folder: Path) -> None:
    """Formats 01 (sites), 04 (their shares) and, from counts of 3' ends, 02 (counts per million)."""
    counts = run.table(COUNTS)
    if counts is not None and set(_PLACE) <= set(counts.columns):
        sites, shares, per_million = _counted_sites(counts, run.sample_values(COUNTS))
    elif (usage := run.table("usage.tsv")) is not None and run.regions:
        (sites, shares), per_million = _estimated_sites(run, usage), None
    else:
        return
    position = sites["position"].astype(int)
    front = joined(sites["chrom"], position - 1, position, bed_name(sites["name"]))
    plain = joined(front, ".", sites["strand"])
    for column, sample in enumerate(run.plan.samples):
        share, stem = shares[:, column], f"utrswitch.{sample.file_name}"
        write_lines(plain[share > 0].tolist(), folder / f"{stem}.01.bed")
        for code, values in ("02", per_million), ("04", shares):
            if values is not None:
                score = pd.Series(values[:, column].round(6), index=sites.index)
                write_lines(
                    joined(front, score, sites["strand"])[~np.isnan(share)].tolist(), folder / f"{stem}.{code}.bed"
                )


def _counted_sites(table: pd.DataFrame, counts: np.ndarray) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    sites = table[_PLACE].assign(name=table["feature_id"], gene=gene_columns(table)["gene_id"])
    placed = (sites["position"].notna() & sites["strand"].isin(["+", "-"])).to_numpy()
    merged = pd.DataFrame(counts[placed]).groupby([sites.loc[placed, name].to_numpy() for name in _PLACE]).sum()
    sites = sites[placed].drop_duplicates(_PLACE).sort_values(_PLACE, ignore_index=True)
    shares = merged / merged.groupby(sites["gene"].to_numpy()).transform("sum")
    return sites, shares.to_numpy(), (merged * 1e6 / merged.sum()).to_numpy()


def _estimated_sites(run: Results, usage: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """Two sites a last exon: the one chosen blind to the labels, and the region's end."""
    tandem = usage["region_id"].isin([name for name, region in run.regions.items() if region.event == "tandem"])
    ends = {name: region.end if region.strand == "+" else region.start + 1 for name, region in run.regions.items()}
    for switches in run.switch_tables.values():
        used = switches.dropna(subset="end_used")
        ends.update(zip(used["region_id"].tolist(), used["end_used"].tolist(), strict=True))
    distal, usage = run.sample_values(usage[tandem]), usage[tandem]
    both = [
        usage[["chrom", "strand"]].assign(position=position, name=usage["region_id"] + f"|{kind}")
        for kind, position in (("proximal", usage["site"]), ("distal", usage["region_id"].map(ends)))
    ]
    sites = pd.concat(both, ignore_index=True)
    clash = (sites["position"].isna() | sites.duplicated(_PLACE)).to_numpy().reshape(2, -1).any(axis=0)
    sites = sites[np.tile(~clash, 2)].sort_values(_PLACE)  # a site is listed once, and a region's shares sum to 1
    return sites, np.concatenate([1 - distal, distal])[sites.index]
