"""What the annotation tells about an end that the data alone leave open."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from utrswitch.reference.region import Region

PAST_END = 5000  # how far past its annotated end a gene's RNA may stop
AROUND_START = 200


class GeneMap:
    def __init__(self, regions: Sequence[Region] = ()) -> None:
        self._regions = regions

    @cached_property
    def _by_strand(self) -> dict[tuple[str, str], list[Region]]:
        grouped = defaultdict(list)
        for region in self._regions:
            grouped[region.chrom, region.strand].append(region)
        return dict(grouped)

    def has_three_prime_end(self, chrom: str, strand: str, position: np.ndarray) -> np.ndarray:
        """Whether a read's end is in a gene on `strand`, and not where RNAs of the other strand mostly begin."""
        own, other = (self._by_strand.get((chrom, side), ()) for side in (strand, "-" if strand == "+" else "+"))
        beginnings = [block for region in other for block in (*region.exons, _around_start(region))]
        return _within(list(map(_reach, own)), position) & ~_within(beginnings, position)

    def is_donor(self, chrom: str, strand: str, position: np.ndarray, slack: int) -> np.ndarray:
        """Whether a base is the last before an intron, or up to `slack` past it."""
        donors = []
        for region in self._by_strand.get((chrom, strand), ()):
            donors += [end - 1 if strand == "+" else start for start, end in region.exons]
            if region.exons and (region.exons[-1][1] == region.start or region.exons[0][0] == region.end):
                donors.pop(-1 if strand == "+" else -len(region.exons))  # the region runs on from this exon
        before, after = (0, slack) if strand == "+" else (slack, 0)
        return _within([(donor - before, donor + after + 1) for donor in donors], position)


def gene_span(region: Region) -> tuple[int, int]:
    blocks = [*region.exons, (region.start, region.end)]
    return min(blocks)[0], max(blocks)[1]


def _reach(region: Region) -> tuple[int, int]:
    start, end = gene_span(region)
    return (start, end + PAST_END) if region.strand == "+" else (start - PAST_END, end)


def _around_start(region: Region) -> tuple[int, int]:
    first = gene_span(region)[region.strand == "-"]
    return first - AROUND_START, first + AROUND_START


def _within(blocks: Sequence[tuple[int, int]], position: np.ndarray) -> np.ndarray:
    starts, ends = np.sort(np.array(blocks, np.int64).reshape(-1, 2).T)
    return starts.searchsorted(position, "right") > ends.searchsorted(position, "right")
