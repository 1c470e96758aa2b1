"""Finds the exons of other genes near a 3' end."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import accumulate

from utrswitch.reference.blocks import clip, merge
from utrswitch.reference.region import MAX_ROOM, Blocks
from utrswitch.reference.regions.genes import Gene


class Neighbourhood:
    """The exons of all genes on one strand. Coordinates grow from 5' to 3'."""

    def __init__(self, genes: Iterable[Gene]) -> None:
        genes = list(genes)
        self._exons = sorted([(exon, gene.id) for gene in genes for exon in gene.exons])
        self._starts = [exon[0] for exon, _ in self._exons]
        self._reach = list(accumulate([exon[1] for exon, _ in self._exons], max))
        self._kept = merge({exon for gene in genes for transcript in gene.kept for exon in transcript.exons})
        self._kept_ends = [end for _, end in self._kept]

    def exons(self, low: int, high: int, except_gene: str | None = None) -> Blocks:
        near = self._exons[bisect_right(self._reach, low) : bisect_left(self._starts, high)]
        others = [exon for exon, gene_id in near if gene_id != except_gene]
        return clip(merge(others), low, high) if others else ()

    def room(self, end: int) -> int:
        following = bisect_right(self._kept_ends, end)
        if following == len(self._kept):
            return MAX_ROOM
        return min(max(self._kept[following][0] - end, 0), MAX_ROOM)
