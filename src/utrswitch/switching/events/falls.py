"""Pooled coverage of a gene's stretches, and where it falls."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from utrswitch.reference.region import Region
from utrswitch.stats.jit import kernel
from utrswitch.switching.constants import (
    FEWEST_EVENT_READS,
    LEAST_FALL,
    LEAST_ISOFORM_SHARE,
    LEVEL_DOUBT,
    SHORTEST_WINDOW,
    SITE_CHANCE,
    SITE_DOUBT,
)
from utrswitch.switching.counting.geometry import axis_position
from utrswitch.switching.counting.layout import BIN
from utrswitch.switching.cuts.outlines import SITES_A_REGION, site_prior
from utrswitch.switching.cuts.staircase import find_steps, log_density
from utrswitch.switching.events.anatomy import Anatomy, Stretch

_PLAUSIBLE = 3.67  # log likelihood below the best, for a 95% interval (Worsley 1986); it reaches no p-value


class Fall(NamedTuple):
    """On the axis."""

    edge: int
    low: int
    high: int
    density: float  # before it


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

    def fall(self, stretch: Stretch, width: int, start_up: int = 0) -> Fall | None:
        """Where coverage ends that starts with the stretch, or within `start_up` bases where few fragments can end."""
        own = slice(stretch.column, stretch.column + (stretch.end - stretch.start) // width)
        opening = (SITE_DOUBT + 2 * max(start_up, 0)) // width + 1
        bins, low, high, density = _fall(self.reads[own], self.exposure[own], opening)
        edge, first, last = (stretch.start + place * width for place in (bins, low - 1, high + 1))
        return Fall(edge, first, last, density) if bins else None


def pool(
    reads: np.ndarray, exposure: np.ndarray, genes: Sequence[Anatomy], regions: Sequence[Region], bumps: np.ndarray
) -> PooledCoverage:
    stretches = [(stretch, SITES_A_REGION) for gene in genes for stretch in gene.last_exons + gene.new_exons]
    for gene in genes:
        stop = stop_codon(regions[gene.main])
        stretches += [(exon, SITE_CHANCE if exon.end > stop else LEAST_ISOFORM_SHARE) for exon in gene.long_exons]
    bounds = np.array([(s.column, s.column + (s.end - s.start) // BIN) for s, _ in stretches], int).reshape(-1, 2)
    sizes = np.diff(bounds)[:, 0]
    owner = np.repeat(np.arange(len(sizes)), sizes)
    place = np.arange(len(owner)) - (np.cumsum(sizes) - sizes)[owner]
    prior = np.zeros(len(reads))
    prior[bounds[owner, 0] + place] = site_prior(owner, place, sizes) * np.array([odds for _, odds in stretches])[owner]
    chance = find_steps(*log_density(reads, exposure, bounds), prior, bounds, bumps)[0]
    return PooledCoverage(reads, exposure, chance, prior)


def stop_codon(region: Region) -> float:
    return np.inf if region.stop_codon is None else axis_position(region.stop_codon, region.strand)


@kernel
def _fall(reads: np.ndarray, exposure: np.ndarray, opening: int) -> tuple[int, int, int, float]:
    """Bins before the best fall (0 for none), the range of plausible ones, and the density before it."""
    bins, total, bases = len(reads), reads.sum(), exposure.sum()
    if total < FEWEST_EVENT_READS:
        return 0, 0, 0, 0.0
    support, best = np.full(bins, -np.inf), 0
    before = passed = 0.0
    for x in range(bins):
        after, rest = total - before + 0.5, bases - passed
        if min(passed, rest) >= SHORTEST_WINDOW and before / passed > LEAST_FALL * after / rest:
            support[x] = before * np.log(before / passed) + after * np.log(after / rest)
            best = x if support[x] > support[best] else best
        before, passed = before + reads[x], passed + exposure[x]
    before, passed = reads[:best].sum(), exposure[:best].sum()
    if before < FEWEST_EVENT_READS or support[best] - total * np.log(total / bases) < FEWEST_EVENT_READS / 2:
        return 0, 0, 0, 0.0
    # Coverage must start at the splice site, which that of an exon further on does not.
    opening = min(opening, best)
    expected = before / passed * exposure[:opening].sum() / LEAST_FALL
    if expected == 0 or reads[:opening].sum() + np.sqrt(expected) < expected:
        return 0, 0, 0, 0.0
    low = high = best
    bumpiness = 1 + LEVEL_DOUBT**2 * before / passed * SITE_DOUBT  # deep coverage is bumpier than Poisson
    for x in range(bins):
        if support[x] > support[best] - _PLAUSIBLE * bumpiness:
            low, high = min(low, x), max(high, x)
    return best, low, high, before / passed
