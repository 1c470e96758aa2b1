"""Sites from reads that end where the RNA was cleaved."""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc, pdtrc

from utrswitch.coverage.ends import group_starts
from utrswitch.sites.ends import EndCounts, PooledEnds, summed
from utrswitch.stats.jit import kernel

MIN_TAILS = 2  # one clipped run of A can be a sequencing error
MIN_TAIL_SHARE = 0.1  # of a cluster's reads, for its tails to place it
CORE_RADIUS = 3  # most reads of a true site end this close to it
FLANK_WINDOWS = 8
SCATTER_LEVEL = 1e-4


class Candidates(NamedTuple):
    """Possible sites in ascending order, with the first and last position whose reads they can take."""

    position: np.ndarray
    first: np.ndarray
    last: np.ndarray

    def take(self, chosen: np.ndarray) -> "Candidates":
        return Candidates(*(column[chosen] for column in self))


def grow_clusters(ends: EndCounts, radius: int) -> Candidates:
    """The strongest free position takes all free positions within `radius`, until none is left."""
    # Among equals the one with more reads beside it goes first, or a sparse cluster would be grown from its edge.
    order = np.lexsort((ends.around(ends.position, radius), ends.reads))[::-1].copy()
    seed = _claim(ends.position, order, radius)
    starts = group_starts(seed)
    return Candidates(ends.position[seed[starts]], *_bounds(ends.position, starts))


def chain_clusters(ends: EndCounts, radius: int) -> Candidates:
    """Tan et al. 2015: reads within `radius` of one another form a chain, and the site is their median."""
    starts = np.flatnonzero(np.diff(ends.position, prepend=ends.position[:1] - radius - 1) > radius)
    first, last = _bounds(ends.position, starts)
    cumulative = np.cumsum(ends.reads)
    middle = cumulative[starts] - ends.reads[starts] + (ends.between(first, last) + 1) // 2
    return Candidates(ends.position[np.searchsorted(cumulative, middle)], first, last)


def exact_sites(pooled: PooledEnds, radius: int) -> Candidates:
    """Grown clusters, each placed at its commonest clipped tail if it has enough of them."""
    ends, tails = pooled.ends, pooled.tails
    sites = grow_clusters(summed(ends, tails), radius)  # so a read with a tail counts twice
    cluster = np.searchsorted(sites.first, tails.position, "right") - 1
    order = np.lexsort((-tails.reads, cluster))
    best = order[group_starts(cluster[order])]
    tailed = sites.take(cluster[best])
    enough = np.maximum(MIN_TAILS, MIN_TAIL_SHARE * ends.between(tailed.first, tailed.last))
    best = best[tails.between(tailed.first, tailed.last) >= enough]
    sites.position[cluster[best]] = tails.position[best]
    return sites


def above_scatter(sites: Candidates, pooled: PooledEnds, radius: int) -> np.ndarray:
    """Whether a cluster is taller than the stray ends on either side of it, or sharper than chance would make it."""
    width, ends = 2 * max(radius, CORE_RADIUS) + 1, pooled.ends
    steps = width * np.arange(1, FLANK_WINDOWS + 1)[:, None]
    upstream, downstream = (ends.around(sites.position + side * steps, width // 2) for side in (-1, 1))
    # Medians, so that other sites nearby do not count as scatter.
    scatter = np.maximum(np.median(upstream, axis=0), np.median(downstream, axis=0))
    as_tall = pdtrc(ends.between(sites.first, sites.last) - 1, scatter)
    core, nearby = ends.around(sites.position, CORE_RADIUS), ends.around(sites.position, width + width // 2)
    as_sharp = bdtrc(core - 1, nearby, (2 * CORE_RADIUS + 1) / (3 * width))
    return np.fmin(as_tall, as_sharp) < SCATTER_LEVEL


def _bounds(position: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return position[starts], position[np.roll(starts, -1) - 1]


@kernel
def _claim(position: np.ndarray, order: np.ndarray, radius: int) -> np.ndarray:
    """For each position, the index of the seed that takes it."""
    owner = np.empty(len(position), np.int64)
    owner[:] = -1
    for seed in order:
        if owner[seed] >= 0:
            continue
        owner[seed] = seed
        for step in (-1, 1):
            at = seed + step
            while 0 <= at < len(position) and owner[at] < 0 and abs(position[at] - position[seed]) <= radius:
                owner[at] = seed
                at += step
    return owner
