"""What one gene's pooled reads show of its splicing, and the windows that stand for its isoforms."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from utrswitch.reference.blocks import clip, merge, total_length
from utrswitch.reference.region import Blocks, Region
from utrswitch.switching.constants import (
    EVENT_WINDOW,
    LEAST_FALL,
    LEAST_ISOFORM_SHARE,
    MINOR_SHARE,
    SHORTEST_WINDOW,
    SITE_CHANCE,
    SITE_DOUBT,
)
from utrswitch.switching.counting.geometry import Piece, on_axis, span, without
from utrswitch.switching.counting.layout import BIN, START_UP
from utrswitch.switching.events.anatomy import Anatomy, Stretch
from utrswitch.switching.events.candidate import Window
from utrswitch.switching.events.falls import PooledCoverage
from utrswitch.switching.events.splice_sites import Splice, total_flow


@dataclass(frozen=True)
class Pooling:
    """What all genes' discovery shares."""

    regions: Sequence[Region]
    extent: np.ndarray  # every region's expressed length
    end_basis: np.ndarray
    coverage: PooledCoverage
    bumps: np.ndarray
    dispersion: float  # by which its reads were divided
    lag: int  # a site lies so many bases past its fall
    margin: int  # libraries fade differently over so many bases before it
    overhang: int  # how far into an intron a read is counted if it is not aligned across the junction
    unstranded: bool


class GeneReads:
    def __init__(self, gene: Anatomy, pooling: Pooling) -> None:
        self.gene, self.pooling, self.main = gene, pooling, pooling.regions[gene.main]
        self.last = gene.last_exons[0]
        self.end = span(self.main)[0] + int(pooling.extent[gene.main])
        self.least = LEAST_ISOFORM_SHARE * self.density(self.last)

    def density(self, opening: Stretch) -> float:
        """In reads as counted, as flows are."""
        bins = min(opening.end - opening.start, 2 * SHORTEST_WINDOW) // BIN
        return self.pooling.coverage.density(opening, bins) * self.pooling.dispersion

    @property
    def has_junctions(self) -> bool:
        """In a track, a sheer fall may be a poly(A) site too."""
        return self.gene.splices.paired_up

    def tolerated(self, floor: Window | None) -> float:
        """Without junctions, a short floor may only be a stretch of a retained intron to which reads do not map."""
        return (floor is not None and (self.has_junctions or 2 * window_bases(floor) >= EVENT_WINDOW)) / LEAST_FALL

    def would_show(self, flow: float) -> bool:
        return flow >= self.gene.splices.least_flow

    def spliced_on(self, start: int, end: int, density: float) -> float:
        """The share of a stretch's transcripts that are spliced out of it."""
        donors = self.gene.splices.donors(start + 1, end + SITE_DOUBT)
        return total_flow(one for one in donors if one.partner > end) / max(density, 1e-9)

    def strays(self, splices: list[Splice], ends: Blocks, density: float) -> float:
        """The flow at splice sites that no known exon has, nor any of `ends`. Minor ones are left out."""
        exons = (*self.gene.known, *ends)
        major = (one for one in splices if one.flow >= MINOR_SHARE * density)
        return total_flow(one for one in major if not any(first <= one.site <= last for first, last in exons))

    def is_plain(self, start: int, end: int, ends: Blocks, density: float) -> bool:
        """Whether the transcripts that reach `end` are those that pass `start`, less those that stop in `ends`."""
        splices = self.gene.splices
        if not self.would_show(density):
            return False
        # A first exon has a donor and no acceptor. An inner exon has both.
        entries = splices.acceptors(start, end)
        gained = self.strays(splices.donors(start, end), ends, density) - self.strays(entries, ends, density)
        counted = [first for first, last in self.gene.exons if last > start and last - first > 2 * SHORTEST_WINDOW]
        skipping = total_flow(one for one in entries if any(one.partner < first < one.site for first in counted))
        return abs(gained) + skipping * (len(ends) < 2) < MINOR_SHARE * density

    def window(self, blocks: Blocks, distance: float, floor: Window | None = None) -> Window:
        return Window(tuple(without([Piece(*block, 0) for block in blocks], self.gene.masks)), distance / 1000, floor)

    def opening_length(self, opening: Stretch, end: int) -> int:
        """Bases of a last exon before any likely tandem site, so that a switch at one does not move the count."""
        bins = (opening.end - opening.start) // BIN
        chance = self.pooling.coverage.chance[opening.column : opening.column + bins]
        clear = int(np.searchsorted(np.cumsum(chance), SITE_CHANCE))
        length = min(clear * BIN - SITE_DOUBT * (clear < bins), end - opening.start - self.pooling.margin)
        return min(max(length, SHORTEST_WINDOW), opening.end - opening.start)

    def remaining(self, position: int) -> int:
        """Bases of the main transcript from a position to its end."""
        return total_length(clip(self.gene.exons, position, self.end)) + self.end - span(self.main)[0]

    def downstream(self, position: int) -> Window:
        """What only the longer isoform has: the exons after a position, then the last exon's opening."""
        opening = (self.last.start, self.last.start + self.opening_length(self.last, self.end))
        blocks = _first_bases([*clip(self.gene.exons, position, self.end), opening], EVENT_WINDOW)
        return self.window(blocks, self.remaining(position) - total_length(blocks) / 2)

    def upstream(self, position: int, distance: float) -> Window:
        """The exons before a position, which is `distance` bases from the end of the average isoform."""
        exons = merge([*self.gene.exons, (span(self.main)[0], self.last.start)])
        before = on_axis(clip(exons, exons[0][0], position), "-")
        total = total_length(before)
        length = min(EVENT_WINDOW, max(total - START_UP, total // 2))
        return self.window(on_axis(_first_bases(before, length), "-"), distance + length / 2)


def window_bases(window: Window) -> int:
    return sum(piece.end - piece.start for piece in window.pieces)


def _first_bases(blocks: Sequence[tuple[int, int]], length: int) -> Blocks:
    taken = []
    for start, end in blocks:
        if length > 0:
            taken.append((start, min(end, start + length)))
        length -= end - start
    return tuple(taken)
