"""What a genome, an atlas and tailed reads say about where a region is cleaved. None of them is required."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from utrswitch.reference.genome import Genome
from utrswitch.reference.region import Region
from utrswitch.reference.signals import FREQUENCIES, SIGNALS, base_codes, find_signals
from utrswitch.switching.constants import (
    AT_ANNOTATED_END,
    BIN,
    BODY_WINDOW,
    BODY_WINDOWS,
    INTRON_WINDOWS,
    LONGEST_FRAGMENT,
    SIGNAL_OFFSET,
    SIGNAL_SD,
    UNMARKED,
)
from utrswitch.switching.counting.geometry import Piece, axis_position, span, upstream_pieces

_SIGNAL_GRADES = (0.5, 5, 20)  # likelihood ratios
_GRADES = len(_SIGNAL_GRADES) + 1
KINDS_OF_MARK = 3 * _GRADES  # each grade of signal: alone, at a known site, and at an annotated end that is not one
_NEAR = 15  # a known site this close to an estimate is that site
_SIGNAL_BASES = base_codes("".join(SIGNALS).encode()).reshape(-1, 6)


@dataclass(frozen=True)
class Landmarks:
    genome: Genome | None = None
    atlas: dict[tuple[str, str], np.ndarray] | None = None

    def along(
        self, regions: Sequence[Region], first: np.ndarray, bins: np.ndarray, tailed: np.ndarray, fragment: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """By column of a binned: the GC share, the likelihood ratio of a site at its start, and its kind of mark.

        GC acts on the whole `fragment`, which lies upstream of the base that is counted.
        """
        gc, evidence, kind = np.zeros(len(tailed)), np.ones(len(tailed)), np.zeros(len(tailed), np.uint8)
        if self.genome or self.atlas:
            for region, column, size in zip(regions, first.tolist(), bins.tolist(), strict=True):
                own = slice(column, column + size)
                if self.genome:
                    body = column - INTRON_WINDOWS - BODY_WINDOWS
                    sequence = self._bases(region, 0, size * BIN)
                    gc[body : body + BODY_WINDOWS], gc[own] = _gc_shares(
                        self._upstream(region), sequence, max(round(fragment / BIN), 1)
                    )
                    evidence[own] = _signal_evidence(sequence)
                    kind[own] = np.searchsorted(_SIGNAL_GRADES, evidence[own])
                if self.atlas:
                    known = np.rint(self._known(region, 1, size * BIN) / BIN).astype(int)
                    hits = np.bincount(known, minlength=size)[:size]
                    evidence[own] = _with_atlas(evidence[own], hits)
                    kind[own][hits > 0] += _GRADES
        ends = _annotated_ends(regions, first, bins)
        ends = ends[kind[ends] < _GRADES]
        evidence[ends], kind[ends] = AT_ANNOTATED_END * evidence[ends] ** UNMARKED, kind[ends] + 2 * _GRADES
        reads = tailed + np.roll(tailed, 1)
        return gc, evidence * np.minimum(1 + reads**3, 200), kind

    def gc_share(self, region: Region, pieces: Sequence[Piece]) -> float:
        """Of the fragments that end in the pieces; 0 with no genome."""
        if not (self.genome and pieces):
            return 0.0
        bases = b"".join(self._fetch(region, start, end) for start, end, _ in pieces)
        return float(_GC_OF_CODE[base_codes(bases)].mean())

    def name_sites(self, regions: Sequence[Region], lengths: np.ndarray) -> tuple[np.ndarray, dict[str, pd.Series]]:
        """Move sites onto known ones close by, and give the columns that name them.

        A site is given as a length from its region's start, which is negative upstream.
        """
        if not (self.genome or self.atlas):
            return lengths, {}
        sites = pd.DataFrame(map(self._name_site, regions, lengths.tolist()), columns=range(3))
        return sites[0].to_numpy(int), {"site_signal": sites[1].astype("str"), "known_site": sites[2].astype(float)}

    def _name_site(self, region: Region, length: int) -> tuple[int, str | None, int | None]:
        known = self._known(region, length - _NEAR, length + _NEAR + 1)
        if len(known):
            length = int(known[np.abs(known - length).argmin()])
        kinds = find_signals(self._bases(region, length - 40, length - 5))[1] if self.genome else np.empty(0, int)
        position = axis_position(span(region)[0] + length - 1, region.strand) + 1
        return length, SIGNALS[min(kinds)] if len(kinds) else None, position if len(known) else None

    def _known(self, region: Region, least: int, below: int) -> np.ndarray:
        """Known sites, as the isoform's length from the region's start."""
        sites = (self.atlas or {}).get((region.chrom, region.strand), np.empty(0, int))
        if region.strand == "+":
            origin = region.start - 1
            return sites[slice(*np.searchsorted(sites, [origin + least, origin + below]))] - origin
        return (
            region.end - sites[slice(*np.searchsorted(sites, [region.end - below + 1, region.end - least + 1]))][::-1]
        )

    def _bases(self, region: Region, first: int, last: int) -> bytes:
        start = span(region)[0]
        return self._fetch(region, start + first, start + last)

    def _upstream(self, region: Region) -> bytes:
        size = BODY_WINDOW * BODY_WINDOWS + LONGEST_FRAGMENT
        parts = [self._fetch(region, start, end) for start, end, _ in upstream_pieces(region, size, 0)]
        return b"".join(parts).rjust(size, b"N")

    def _fetch(self, region: Region, start: int, end: int) -> bytes:
        assert self.genome
        start, end = (start, end) if region.strand == "+" else (-end, -start)
        return self.genome.fetch(region.chrom, start, end, region.strand)


def _annotated_ends(regions: Sequence[Region], first: np.ndarray, bins: np.ndarray) -> np.ndarray:
    """The columns at whose start a shorter transcript of the annotation ends."""
    columns = []
    for region, column, size in zip(regions, first.tolist(), bins.tolist(), strict=True):
        start, stop = span(region)
        for end in region.annotated_ends:
            length = axis_position(end, region.strand) + 1 - start
            if 0 < length < min(stop - start, size * BIN):
                columns.append(column + round(length / BIN))
    return np.unique(np.array(columns, int))


_GC_OF_CODE = np.array([0, 1, 1, 0, 0.45])


def _gc_shares(upstream: bytes, sequence: bytes, bins: int) -> tuple[np.ndarray, np.ndarray]:
    running = np.cumsum(_GC_OF_CODE[base_codes(upstream + sequence)])[BIN // 2 :: BIN]
    shares = (running[bins:] - running[:-bins])[LONGEST_FRAGMENT // BIN - bins :] / (bins * BIN)
    body = BODY_WINDOW * BODY_WINDOWS // BIN
    return shares[:body].reshape(BODY_WINDOWS, -1).mean(1), shares[body:]


def _signal_evidence(sequence: bytes) -> np.ndarray:
    composition = np.bincount(base_codes(sequence), minlength=5)[:4] + np.array([30, 20, 20, 30])
    by_chance = (composition / composition.sum())[_SIGNAL_BASES].prod(1)
    starts, kinds = find_signals(sequence)
    edges = np.rint((starts + SIGNAL_OFFSET) / BIN).astype(int)[:, None] + np.arange(-2, 3)
    miss = (edges * BIN - (starts + SIGNAL_OFFSET)[:, None]) / SIGNAL_SD
    ratio = (FREQUENCIES / by_chance)[kinds, None] * np.exp(-(miss**2) / 2) / (SIGNAL_SD * np.sqrt(2 * np.pi))
    bins = len(sequence) // BIN
    return UNMARKED + np.bincount(edges.ravel().clip(0), ratio.ravel(), bins)[:bins]


def _with_atlas(signals: np.ndarray, hits: np.ndarray) -> np.ndarray:
    """Most known sites have a signal, so at one of them a signal counts for much less."""
    return UNMARKED * signals + (1 - UNMARKED) * hits * len(signals) / max(hits.sum(), 2) * signals**UNMARKED
