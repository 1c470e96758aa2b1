"""Gathers what a figure of one gene shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from utrswitch.design.plan import Contrast
from utrswitch.errors import InputError, listed
from utrswitch.plots.groups import Groups, sample_groups
from utrswitch.reference.region import Blocks, Region
from utrswitch.results.isoforms import long_isoforms, past_site
from utrswitch.results.reader import COUNTS, KNOWN_SITES, SWITCHES, Results, gene_columns

if TYPE_CHECKING:
    from utrswitch.coverage.library import Reads

BINS = 480
MAX_READ_PER_GROUP = 12  # samples whose reads are drawn; usage is shown for all
_FIELDS = "region_id start end status call q_value site site_low site_high end_used usage_reference usage_target"
Item = TypeVar("Item")


class Extent(NamedTuple):
    low: int  # of what was tested
    high: int
    left: int  # with margins
    right: int


@dataclass(frozen=True)
class GeneView:
    """Positions are 1-based, as in the tables."""

    row: dict[str, Any]  # of switches.tsv, with None for what is missing
    contrast: Contrast | None
    gene_regions: list[Region]  # the gene's last exons in view
    span: tuple[int, int]  # the 5' and the 3' end of what was tested
    groups: Groups
    left: int
    right: int
    kind: str  # "density" on an even grid, or "ends" or "shares" at single positions
    positions: np.ndarray
    profiles: dict[str, np.ndarray]  # by sample, a value at each position
    totals: dict[str, float]  # in view
    unit: str  # of the totals
    usage: dict[str, float]
    known_sites: np.ndarray | None
    spliced_segment: Blocks  # the exons lost or gained, where introns lie past the site


def gene_view(run: Results, gene: str, contrast: str | None = None) -> GeneView:
    row, chosen = _best_row(run, gene, contrast)
    groups, region = sample_groups(run.plan, chosen), run.regions.get(row["region_id"])
    drawn = [name for group in groups.colours for name in evenly(groups.samples(group), MAX_READ_PER_GROUP)]
    sites, counts = run.gene_sites(row["gene_id"])
    if (extent := window_of(row, region, sites)) is None:
        raise InputError(f"{listed([row['gene_name']])} cannot be drawn, as these results give it no position.")
    low, high, left, right = extent
    span, kind = (low, high) if row["strand"] == "+" else (high, low), lane_kind(run)
    own = [one for one in run.regions.values() if one.gene_id == row["gene_id"] and one.chrom == row["chrom"]]
    own = sorted((one for one in own if one.start < right and one.end >= left), key=lambda one: one is not region)
    if run.libraries:
        edges = np.linspace(left - 1, right, BINS + 1)
        positions = (edges[1:] + edges[:-1] + 1) / 2
        reads = {name: run.libraries[name].read(row["chrom"], left - 1, right) for name in drawn}
        profiles = {name: binned(reads[name], row["strand"], edges, kind) for name in drawn}
    else:
        columns = dict(zip((sample.name for sample in run.plan.samples), counts.T, strict=True))
        positions, profiles = sites.astype(float), {name: columns[name] for name in drawn}
    totals = {name: profiles[name].sum() for name in drawn if len(positions)}
    usage = run.usage_matrix([row["region_id"]], chosen).iloc[0].dropna().to_dict()
    known = _known_sites(run, row, left, right)
    return GeneView(
        row,
        chosen,
        own,
        span,
        groups,
        left,
        right,
        kind,
        positions,
        profiles,
        totals,
        reads_unit(run),
        usage,
        known,
        _spliced_segment(run, row, chosen),
    )


def _spliced_segment(run: Results, row: dict[str, Any], contrast: Contrast | None) -> Blocks:
    if contrast is None:
        return ()
    switches = run.switch_tables[contrast.id]
    isoform = long_isoforms(switches[switches["region_id"] == row["region_id"]], switches, run.regions)
    return past_site(isoform[row["region_id"]], int(row["site"]), row["strand"]) if isoform else ()


def lane_kind(run: Results) -> str:
    if not run.libraries:
        return "shares"
    return "ends" if run.plan.assay == "3prime" else "density"


def reads_unit(run: Results) -> str:
    """What a lane's total counts."""
    if run.libraries:
        return "est. reads" if any(library.is_track for library in run.libraries.values()) else "reads"
    if run.library_factors is None:
        return "normalised"
    return "molecules" if run.plan.assay == "cells" else "reads"


def _best_row(run: Results, gene: str, contrast: str | None) -> tuple[dict[str, Any], Contrast | None]:
    """The gene's surest row in any contrast; failing that, whatever the folder knows of it."""
    ids = run.genes["gene_id"].iloc[run.gene_index.find(gene)]

    def own(table: pd.DataFrame) -> pd.DataFrame:
        named = table[table["region_id"] == gene] if "region_id" in table else table[:0]
        return named if len(named) else table[gene_columns(table)["gene_id"].isin(ids)]

    wanted = run.contrast(contrast).id if contrast else None
    tables = [own(table).assign(contrast=name) for name, table in run.switch_tables.items() if wanted in (None, name)]
    if tables and len(rows := pd.concat(tables)):
        rows = rows.assign(uncalled=~rows["call"].isin(SWITCHES))
        best = rows.sort_values(["uncalled", "p_value", "reads_reference"], ascending=[True, True, False]).iloc[0]
        return _complete(best), run.contrast(best["contrast"])
    regions = run.table("regions.tsv")
    if regions is None:
        usage = run.table("usage.tsv")  # of a count table, which is held whole anyway
    else:
        found = [rows for name in own(regions)["region_id"] if (rows := run.rows_of(name, "usage.tsv")) is not None]
        usage = pd.concat(found) if found else None
    for table in (usage, regions, run.table(COUNTS)):
        if table is not None and {"chrom", "strand"} <= set(table.columns) and len(rows := own(table)):
            return _complete(rows.assign(**gene_columns(rows)).iloc[0]), None
    if len(ids):
        raise InputError(f"{listed([gene])} cannot be drawn, as the count table gives no chromosome and position.")
    raise InputError(f"There is no gene or region {listed([gene])} in these results. {_suggestion(run, gene)}")


def _suggestion(run: Results, gene: str) -> str:
    names = {name.casefold(): name for name in run.genes["gene_name"].tolist()}
    close = [names[name] for name in get_close_matches(gene.casefold()[:100], names)]
    return f"Did you mean {listed(close)}?" if close else f"Genes there are named like {listed([*names.values()][:3])}."


def _complete(row: pd.Series) -> dict[str, Any]:
    return dict.fromkeys(_FIELDS.split()) | row.dropna().to_dict()


def window_of(row: dict[str, Any], region: Region | None, sites: Sequence[int] | np.ndarray) -> Extent | None:
    """From the region's start to the end that was tested: an annotated end may lie far past any read.

    `sites` are the gene's counted ones. None if nothing gives the row a position.
    """
    points = [row[name] for name in ("site", "site_low", "site_high", "end_used")]
    low, high = (region.start + 1, region.end) if region else (row["start"], row["end"])
    points += [low, high] if row["end_used"] is None else [low if row["strand"] == "+" else high]
    if row["site"] is None or (region is None and low is None):
        points += list(sites)
    if not (known := [int(point) for point in points if point is not None]):
        return None
    low, high = min(known), max(known)
    margin = max(60, (high - low) // 12)
    return Extent(low, high, max(1, low - margin), high + margin)


def evenly(items: list[Item], most: int) -> list[Item]:
    return [items[index] for index in np.linspace(0, len(items) - 1, min(len(items), most)).round().astype(int)]


def binned(reads: "Reads", strand: str, edges: np.ndarray, kind: str) -> np.ndarray:
    """The reads between neighbouring edges, along the last axis."""
    if reads.library.is_track and kind == "density":
        start, end, density = reads.runs(strand)
        so_far = np.cumsum(area := density * (end - start))
        corners = np.column_stack([start, end]).ravel(), np.column_stack([so_far - area, so_far]).ravel()
        return np.diff(np.interp(edges, *corners) if len(start) else 0 * edges).clip(0)
    position, count = (reads.cleavage_ends(strand) if kind == "ends" else reads.fragment_ends(strand))[:2]
    so_far = np.concatenate([[0], np.cumsum(count)])
    return np.diff(so_far[np.searchsorted(position, np.rint(edges).astype(np.int64))]).astype(float)


def _known_sites(run: Results, row: dict[str, Any], left: int, right: int) -> np.ndarray | None:
    table = run.table(KNOWN_SITES)
    if table is None:
        return None
    near = table[table["position"].between(left, right)]
    return near.loc[(near["chrom"] == row["chrom"]) & (near["strand"] == row["strand"]), "position"].to_numpy()
