"""Finds the events worth testing, in pooled reads and blind to the labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from utrswitch.reference.blocks import clip
from utrswitch.reference.region import Blocks, Region
from utrswitch.stats.jit import kernel
from utrswitch.switching.counting.geometry import Piece, axis_position, on_axis, span, without
from utrswitch.switching.counting.layout import BIN, FLANK, FLANK_GAP, START_UP, bins_in
from utrswitch.switching.cuts.outlines import SITES_A_REGION, choose_cuts, site_prior
from utrswitch.switching.cuts.staircase import find_steps, log_density
from utrswitch.switching.events.anatomy import INTRON_BIN, Anatomy, Stretch
from utrswitch.switching.events.candidate import Candidate, Comparison, Cut, Window

_SHORTEST_OPENING = 15  # bins
_SITE_IN_OPENING = 0.3  # an opening ends where the chance of a site so far reaches this
_SITE_IN_EXON, _SITE_AFTER_STOP = 0.03, 0.3  # prior chances
_WORTH_A_TEST = 0.15  # the chance of a site in an upstream exon
_LEAST_CUT_WEIGHT = 0.04
_NEAR_EXONS = 1000  # bases of exon, on each side of an event, that it is compared with
_END_DOUBT = 50
# An intronic site needs this many pooled reads before it, this many times the density after it, and at least this
# share of the gene's. Coverage must also start at the donor, which an exon inside the intron does not.
_FEWEST_READS, _LEAST_FALL, _LEAST_SHARE, _FROM_DONOR = 15, 3.0, 0.03, 0.3
_SHORTEST_PART = 6  # intron bins


@dataclass(frozen=True)
class PooledCoverage:
    """By column of the grid."""

    reads: np.ndarray
    exposure: np.ndarray
    chance: np.ndarray  # of a site, in last exons' openings and in long exons
    prior: np.ndarray

    def density(self, stretch: Stretch, bins: int) -> float:
        own = slice(stretch.column, stretch.column + bins)
        return float(self.reads[own].sum() / max(self.exposure[own].sum(), 1))


def pool(
    reads: np.ndarray, exposure: np.ndarray, genes: Sequence[Anatomy], regions: Sequence[Region], bumps: np.ndarray
) -> PooledCoverage:
    stretches = [(stretch, SITES_A_REGION) for gene in genes for stretch in gene.last_exons]
    for gene in genes:
        stop = _stop_codon(regions[gene.main])
        stretches += [(exon, _SITE_AFTER_STOP if exon.end > stop else _SITE_IN_EXON) for exon in gene.long_exons]
    bounds = np.array([(s.column, s.column + (s.end - s.start) // BIN) for s, _ in stretches], int).reshape(-1, 2)
    sizes = np.diff(bounds)[:, 0]
    owner = np.repeat(np.arange(len(sizes)), sizes)
    place = np.arange(len(owner)) - (np.cumsum(sizes) - sizes)[owner]
    prior = np.zeros(len(reads))
    prior[bounds[owner, 0] + place] = site_prior(owner, place, sizes) * np.array([odds for _, odds in stretches])[owner]
    return PooledCoverage(
        reads, exposure, find_steps(*log_density(reads, exposure, bounds), prior, bounds, bumps)[0], prior
    )


def _stop_codon(region: Region) -> float:
    return np.inf if region.stop_codon is None else axis_position(region.stop_codon, region.strand)


class GeneEvents:
    """The candidates of one gene. `extent` has every region's expressed length.

    A site lies `lag` bases past its fall, and libraries fade differently over the last `margin` before it.
    """

    def __init__(
        self,
        gene: Anatomy,
        regions: Sequence[Region],
        extent: np.ndarray,
        pooled: PooledCoverage,
        lag: int,
        margin: int,
    ) -> None:
        self.gene, self.regions, self.extent, self.pooled, self.lag = gene, regions, extent, pooled, lag
        self.main, self.margin = regions[gene.main], margin
        self._last = next(stretch for stretch in gene.last_exons if stretch.number == gene.main)
        self._end = self._last.start + int(extent[gene.main])

    def candidates(self, events: Sequence[str]) -> Iterator[Candidate]:
        if "last_exon" in events and len(self.gene.last_exons) > 1:
            yield self._between_last_exons()
        for exon in self.gene.long_exons:
            event = "last_exon" if exon.end > _stop_codon(self.main) else "intronic"
            if event in events and (cuts := self._cuts_in_exon(exon)):
                yield self._candidate(f"exon{exon.number + 1}", event, exon.start, cuts)
        for intron in self.gene.introns:
            if cut := self._cut_in_intron(intron):
                annotated = self.gene.composite.get(intron.start)
                yield self._candidate(f"intron{intron.number + 1}", "intronic", intron.start, (cut,), annotated)

    def _candidate(
        self, name: str, event: str, start: int, cuts: tuple[Cut, ...], annotated: int | None = None
    ) -> Candidate:
        if annotated is not None:
            return Candidate(
                self.main, annotated, self.regions[annotated].region_id, event, start, self._end, cuts, annotated
            )
        return Candidate(
            self.main, self.gene.main + 0.5, f"{self.main.region_id}:{name}", event, start, self._end, cuts
        )

    def _window(self, blocks: Blocks, distance: float, floor: Window | None = None) -> Window:
        return Window(tuple(without([Piece(*block, 0) for block in blocks], self.gene.masks)), distance / 1000, floor)

    def _opening_length(self, stretch: Stretch) -> int:
        """Bases of a last exon before any likely tandem site, so that a switch at one does not move the count."""
        bins = (stretch.end - stretch.start) // BIN
        clear = np.searchsorted(np.cumsum(self.pooled.chance[stretch.column : stretch.column + bins]), _SITE_IN_OPENING)
        before_fade = (self.extent[stretch.number] - self.margin) // BIN
        return int(min(max(min(clear - 3, before_fade), _SHORTEST_OPENING), bins)) * BIN

    def _between_last_exons(self) -> Candidate:
        last_exons, windows, ends = self.gene.last_exons, [], []
        for stretch in last_exons:
            length, extent, region = (
                self._opening_length(stretch),
                int(self.extent[stretch.number]),
                self.regions[stretch.number],
            )
            end = stretch.start + extent
            flank = ((end + FLANK_GAP, min(end + FLANK_GAP + 2 * FLANK, span(region)[1] + region.room)),)
            inner = stretch is not last_exons[-1] and flank[0][1] - flank[0][0] >= FLANK / 2
            floor = self._window(flank, 0) if inner else None
            windows.append(self._window(((stretch.start, stretch.start + length),), extent - length / 2, floor))
            ends.append(end - 1)
        cuts = tuple(
            Cut(
                end,
                end - _END_DOUBT,
                end + _END_DOUBT,
                1 / (len(ends) - 1),
                Comparison(tuple(windows[:k]), tuple(windows[k:])),
            )
            for k, end in enumerate(ends[:-1], 1)
        )
        name = f"{self.main.region_id}:last_exon"
        return Candidate(self.main, self.gene.main + 0.5, name, "last_exon", last_exons[0].start, ends[-1] + 1, cuts)

    def _remaining(self, position: int) -> int:
        """Bases of the main transcript from a position to its end."""
        return (
            sum(end - start for start, end in clip(self.gene.exons, position, self._end)) + self._end - self._last.start
        )

    def _downstream(self, position: int) -> Window:
        """What only the longer isoform has: the exons after a position, then the last exon's opening."""
        opening = (self._last.start, self._last.start + self._opening_length(self._last))
        blocks = _first_bases([*clip(self.gene.exons, position, self._end), opening], _NEAR_EXONS + FLANK)
        return self._window(blocks, self._remaining(position) - sum(end - start for start, end in blocks) / 2)

    def _upstream(self, position: int, distance: float) -> Window:
        """The exons before a position, which is `distance` bases from the end of the average isoform."""
        before = on_axis(clip(self.gene.exons, self.gene.exons[0][0], position), "-")
        total = sum(end - start for start, end in before)
        length = min(_NEAR_EXONS // 2, max(total - START_UP, total // 2))
        return self._window(on_axis(_first_bases(before, length), "-"), distance + length / 2)

    def _cuts_in_exon(self, exon: Stretch) -> tuple[Cut, ...]:
        pooled, bins = self.pooled, (exon.end - exon.start) // BIN
        if pooled.chance[exon.column : exon.column + bins].sum() < _WORTH_A_TEST:
            return ()
        bounds = np.array([[exon.column, exon.column + bins]])
        (places,), (weights,) = choose_cuts(pooled.chance, pooled.prior, pooled.reads, pooled.exposure, bounds)
        cuts = []
        for place, weight in zip(places.tolist(), weights.tolist(), strict=True):
            if weight >= _LEAST_CUT_WEIGHT:
                edge = exon.start + place * BIN
                near, far = pooled.density(exon, place), pooled.density(exon, bins) * bins
                usage = min((far - near * place) / (bins - place) / max(near, 1e-9), 1)
                before = self._window(((exon.start, edge),), usage * self._remaining(edge) + place * BIN / 2)
                after = self._window(((edge, exon.end),), self._remaining((edge + exon.end) // 2))
                site, main = edge - 1 + self.lag, Comparison((before,), (self._downstream(edge),), nested=True)
                check = Comparison((before,), (after,), nested=True)  # a change at the exon's edge is splicing
                cuts.append(Cut(site, site - _END_DOUBT, site + _END_DOUBT, weight, main, (check,)))
        return tuple(cuts)

    def _cut_in_intron(self, intron: Stretch) -> Cut | None:
        own = slice(intron.column, intron.column + (intron.end - intron.start) // INTRON_BIN)
        bins, low, high, density = _fall_in_intron(self.pooled.reads[own], self.pooled.exposure[own])
        if bins == 0:
            return None
        level = self.pooled.density(self._last, min(bins_in(self._last.end - self._last.start), _SHORTEST_OPENING))
        if density < _LEAST_SHARE * level:
            return None
        donor, edge = intron.start, intron.start + bins * INTRON_BIN
        floor = self._window(((min(edge + FLANK_GAP, (edge + intron.end) // 2), intron.end),), 0)
        counted = max(edge + self.lag - self.margin, (donor + edge) // 2)
        short = self._window(((donor, counted),), edge + self.lag - (donor + counted) / 2, floor)
        usage = level / (level + density)
        upstream = self._upstream(donor, usage * self._remaining(donor) + (1 - usage) * (edge - donor))
        downstream = self._downstream(donor)
        # A new promoter downstream leaves the first check still, and a new splice donor the second.
        checks = Comparison((short,), (upstream,)), Comparison((upstream,), (downstream,), nested=True)
        site, first, last = (donor + place * INTRON_BIN - 1 + self.lag for place in (bins, low - 1, high + 1))
        return Cut(site, first - self.lag, last, 1.0, Comparison((short,), (downstream,)), checks)


def _first_bases(blocks: Sequence[tuple[int, int]], length: int) -> Blocks:
    taken = []
    for start, end in blocks:
        if length > 0:
            taken.append((start, min(end, start + length)))
        length -= end - start
    return tuple(taken)


@kernel
def _fall_in_intron(reads: np.ndarray, exposure: np.ndarray) -> tuple[int, int, int, float]:
    """Bins before the best fall (0 for none), the range of plausible ones, and the density before it."""
    total, bases = reads.sum(), exposure.sum()
    if total < _FEWEST_READS:
        return 0, 0, 0, 0.0
    support, best = np.full(len(reads), -np.inf), 0
    before = width = 0.0
    for x in range(len(reads) - _SHORTEST_PART + 1):
        after, rest = total - before + 0.5, bases - width
        if min(width, rest) >= _SHORTEST_PART * INTRON_BIN and before / width > _LEAST_FALL * after / rest:
            support[x] = before * np.log(before / width) + after * np.log(after / rest)
            best = x if support[x] > support[best] else best
        before, width = before + reads[x], width + exposure[x]
    before, width = reads[:best].sum(), exposure[:best].sum()
    if before < _FEWEST_READS or support[best] - total * np.log(total / bases) < _FEWEST_READS / 2:
        return 0, 0, 0, 0.0
    expected = before / width * exposure[:3].sum()
    if expected == 0 or reads[:3].sum() + np.sqrt(_FROM_DONOR * expected) < _FROM_DONOR * expected:
        return 0, 0, 0, 0.0
    low = high = best
    for x in range(len(reads)):
        if support[x] > support[best] - 3.7 * (1 + 0.1 * before / best):  # deep coverage is bumpier than Poisson
            low, high = min(low, x), max(high, x)
    return best, low, high, before / width
