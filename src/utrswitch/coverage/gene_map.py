"""What the annotation tells about an end that the data alone leave open."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from utrswitch.reference.region import Region

PAST_END = 5000  # how far past its annotated end a gene's RNA may stop
AROUND_START = 200


class GeneMap:
    def __init__(self, regions: Sequence[Region] = ()) -> None:
        self._regions = regions
        self._end_zones, self._donors = cache(self._find_end_zones), cache(self._find_donors)  # libraries share them

    @cached_property
    def _by_strand(self) -> dict[tuple[str, str], list[Region]]:
        grouped = defaultdict(list)
        for region in self._regions:
            grouped[region.chrom, region.strand].append(region)
        return dict(grouped)

    def has_three_prime_end(self, chrom: str, strand: str, position: np.ndarray) -> np.ndarray:
        """Whether a read's end is in a gene on `strand`, and not where RNAs of the other strand mostly begin."""
        reaches, beginnings = self._end_zones(chrom, strand)
        return _within(reaches, position) & ~_within(beginnings, position)

    def is_donor(self, chrom: str, strand: str, position: np.ndarray, slack: int) -> np.ndarray:
        """Whether a base is the last before an intron, or up to `slack` past it."""
        first = self._donors(chrom, strand) - slack * (strand == "-")
        return _within(np.stack([first, first + slack + 1]), position)

    def _find_end_zones(self, chrom: str, strand: str) -> tuple[np.ndarray, np.ndarray]:
        own, other = (self._by_strand.get((chrom, side), ()) for side in (strand, "-" if strand == "+" else "+"))
        beginnings = [block for region in other for block in (*region.exons, _around_start(region))]
        return _edges(list(map(_reach, own))), _edges(beginnings)

    def _find_donors(self, chrom: str, strand: str) -> np.ndarray:
        donors = [
            end - 1 if strand == "+" else start
            for region in self._by_strand.get((chrom, strand), ())
            for start, end in region.exons
            if end != region.start and start != region.end  # or the region runs on from this exon
        ]
        return np.unique(np.array(donors, np.int64))


def gene_span(region: Region) -> tuple[int, int]:
    if not region.exons:
        return region.start, region.end
    return min(region.start, region.exons[0][0]), max(region.end, region.exons[-1][1])


def _reach(region: Region) -> tuple[int, int]:
    start, end = gene_span(region)
    return (start, end + PAST_END) if region.strand == "+" else (start - PAST_END, end)


def _around_start(region: Region) -> tuple[int, int]:
    first = gene_span(region)[region.strand == "-"]
    return first - AROUND_START, first + AROUND_START


def _edges(blocks: Sequence[tuple[int, int]]) -> np.ndarray:
    """The starts in order, and the ends in order."""
    return np.sort(np.array(blocks, np.int64).reshape(-1, 2).T)


def _within(edges: np.ndarray, position: np.ndarray) -> np.ndarray:
    covering: np.ndarray = edges[0].searchsorted(position, "right") - edges[1].searchsorted(position, "right")
    return covering > 0
