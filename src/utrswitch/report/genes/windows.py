"""The stretch of genome that each region's figure shows, and the gene model inside it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pandas as pd

from utrswitch.plots.gene_view import window_of
from utrswitch.reference.blocks import clip, merge, total_length
from utrswitch.reference.region import Blocks, Region
from utrswitch.results.isoforms import long_isoforms
from utrswitch.results.reader import KNOWN_SITES, Results

MOST_MODELS = 4
_LONGEST_TO_SCALE = 8000  # nt; in a longer window introns are drawn short, or they would hide the exons
_AROUND_SITE = 400
_INTRONS_SHARE = 0.3  # of the rest's width


@dataclass(frozen=True, slots=True)
class GeneWindow:
    region_id: str
    gene_id: str
    chrom: str
    strand: str
    span: tuple[int, int]  # of what was tested, without margins
    knots: Sequence[int]  # ascending positions, from the left edge to the right
    shares: Sequence[float]  # how far across the figure each knot lies; between them the scale is even

    def edges(self, bins: int) -> np.ndarray:
        return np.interp(np.arange(bins + 1) / bins, self.shares, self.knots)


def regions_by_gene(run: Results) -> dict[tuple[str, str], list[Region]]:
    grouped = defaultdict(list)
    for region in run.regions.values():
        grouped[region.gene_id, region.chrom].append(region)
    return grouped


def windows(run: Results, rows: pd.DataFrame, sites: Mapping[str, np.ndarray]) -> list[GeneWindow]:
    """One for each region, in the order of `rows`, wide enough for every contrast. `sites` are counted ones."""
    columns = ["region_id", "gene_id", "chrom", "strand", "event", "start", "end"]
    columns += ["site", "site_low", "site_high", "end_used", "last_exon_start"]
    cells = rows[columns].astype(object).where(rows[columns].notna(), None).to_numpy().tolist()
    by_region: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for values in cells:
        by_region[values[0]].append(dict(zip(columns, values, strict=True)))
    models, found = regions_by_gene(run), []
    for name, own in by_region.items():
        row, counted = own[0], sites.get(own[0]["gene_id"], ())
        if not (extents := [one for each in own if (one := window_of(each, run.regions.get(name), counted))]):
            continue
        left, right = min(one.left for one in extents), max(one.right for one in extents)
        span = min(one.low for one in extents), max(one.high for one in extents)
        scale: tuple[Sequence[int], Sequence[float]] = (left, right), (0, 1)
        gene = models.get((row["gene_id"], row["chrom"]))
        if gene and row["event"] != "tandem" and right - left > _LONGEST_TO_SCALE:
            points = [
                *(each[key] for each in own for key in ("site", "end_used", "last_exon_start") if each[key]),
                *counted,
            ]
            scale = _with_short_introns(gene, points, span)
        found.append(GeneWindow(name, row["gene_id"], row["chrom"], row["strand"], span, *scale))
    return found


def _with_short_introns(
    gene: Sequence[Region], points: Iterable[float], span: tuple[int, int]
) -> tuple[list[int], list[float]]:
    left, right = max(0, span[0] - _AROUND_SITE), span[1] + _AROUND_SITE
    exons = chain.from_iterable((*region.exons, (region.start, region.end)) for region in gene)
    around = ((int(point) - _AROUND_SITE, int(point) + _AROUND_SITE) for point in points)
    wide = clip(merge([*exons, *around]), left, right)
    knots = sorted({left, right, *chain.from_iterable(wide)})
    gap, whole = _INTRONS_SHARE * total_length(wide) / (len(wide) + 1) + 1, set(wide)
    widths = np.cumsum([0, *(b - a if (a, b) in whole else min(b - a, gap) for a, b in pairwise(knots))])
    return knots, (widths / widths[-1]).round(4).tolist()


class Annotator:
    """Describes what lies in a window. Positions are counted from its left edge, which keeps them short."""

    def __init__(self, run: Results, rows: pd.DataFrame) -> None:
        self._genes = regions_by_gene(run)
        self._isoforms: dict[str, Blocks] = {}
        for name, best in rows.drop_duplicates("region_id").groupby("contrast"):
            if name in run.switch_tables:
                switches = run.switch_tables[name]
                self._isoforms |= long_isoforms(
                    switches[switches["region_id"].isin(best["region_id"])], switches, run.regions
                )
        known = run.table(KNOWN_SITES)
        by_strand = () if known is None else known.groupby(["chrom", "strand"])["position"]
        self._known = {key: np.sort(positions.to_numpy(np.int64)) for key, positions in by_strand}

    def describe(self, window: GeneWindow) -> dict[str, Any]:
        left, right = window.knots[0], window.knots[-1]

        def inside(blocks: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
            return [(max(a, left) - left, min(b, right) - left) for a, b in blocks if a < right and b > left]

        gene = [
            one for one in self._genes.get((window.gene_id, window.chrom), ()) if one.start < right and one.end > left
        ]
        gene.sort(key=lambda one: one.region_id != window.region_id)
        models = [
            {
                "exons": inside((*one.exons, (one.start, one.end))),
                "whole": inside([_extent(one)]),
                "stop": None if one.stop_codon is None else one.stop_codon - left,
                "ends": [end + 1 - left for end in one.annotated_ends if left <= end < right],
            }
            for one in gene[:MOST_MODELS]
        ]
        neighbours = {block for one in gene for block in inside((*one.sense_neighbours, *one.antisense_neighbours))}
        known = self._known.get((window.chrom, window.strand))
        return {
            "left": left,
            "knots": [knot - left for knot in window.knots],
            "shares": window.shares,
            "span": [end - left for end in window.span],
            "models": models,
            "neighbours": sorted(neighbours),
            "isoform": inside(self._isoforms.get(window.region_id, ())),
            "known": [] if known is None else (known[slice(*known.searchsorted([left, right]))] - left).tolist(),
        }


def _extent(region: Region) -> tuple[int, int]:
    exons = (*region.exons, (region.start, region.end))
    return min(exons)[0], max(exons)[1]
