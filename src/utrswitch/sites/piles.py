"""Sites from reads that run toward the tail and mostly stop short of it, as in QuantSeq FWD and 10x.

Such reads end in a pile upstream of the site. `reach` is how far upstream nearly all of a pile lies.
"""

import numpy as np

from utrswitch.sites.clusters import CORE_RADIUS, MIN_TAILS, Candidates, grow_clusters
from utrswitch.sites.ends import FAR, EndCounts, PooledEnds
from utrswitch.stats.jit import kernel

TAILS_OF_PILE = 0.005  # of the reads within reach
TAILS_OF_TAILS = 0.03  # of the tails within reach
SPIKE_HEIGHT = 4  # times the density just upstream
SPIKE_OF_PILE = 0.03
INNER_SPIKE_OF_PILE = 0.06
MIN_SPIKE, MIN_INNER_SPIKE = 5, 10
VALLEY_DEPTH = 0.5  # of the lower peak
VALLEY_ROOTS = 2.0  # a fall in the square root of a count; about 3 standard errors
EDGE_LEVEL = 0.04  # a pile ends where its density falls below this share of its peak
FRINGE = 0.05  # an unmarked pile with less than this share of the reads around it is the fringe of another
OVERHANG = 0.15  # share of a pile that may lie past its last marked site before it needs one more
EDGE_DOUBT = (60, 200)  # how far upstream and downstream of a pile's edge the cleavage may lie


def pile_sites(pooled: PooledEnds, radius: int, reach: int, is_trimmed: bool) -> tuple[Candidates, np.ndarray]:
    """One site for each pile, or for each mark of a cleavage in it. Also returns which are placed to the base.

    Clipped tails are such a mark, and so is the spike that reads leave if their tails were trimmed off. A pile with
    neither is placed at its downstream edge.
    """
    ends = pooled.ends
    tailed = _tail_marks(pooled, radius, reach)
    spikes = _spike_marks(ends, radius, reach, is_trimmed)
    apart = 2 * radius if is_trimmed else reach // 2
    marks = np.union1d(tailed, spikes[_marks_between(tailed, spikes - apart, spikes + apart) == 0])
    first, peak, edge = _piles(ends, reach)
    last_mark = np.concatenate([[-FAR], marks])[np.searchsorted(marks, edge, "right")]
    overhang = ends.between(np.maximum(last_mark + radius + 1, first), np.maximum(edge, last_mark + radius))
    explained = _marks_between(marks, edge, np.maximum(peak + reach, edge + radius)) > 0
    reads = ends.between(first, edge)
    is_fringe = reads < FRINGE * ends.between(first - reach // 2, edge + 3 * reach // 2)
    edge = edge[~explained & ~is_fringe & (overhang >= OVERHANG * reads)]
    edge = edge[np.diff(edge, append=FAR) > reach // 2]  # too close to be two piles
    position = np.union1d(marks, edge)
    return Candidates(position, position - reach, position + radius), np.isin(position, marks if is_trimmed else tailed)


def _marks_between(marks: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    return np.searchsorted(marks, last, "right") - np.searchsorted(marks, first)


def _tail_marks(pooled: PooledEnds, radius: int, reach: int) -> np.ndarray:
    sites = grow_clusters(pooled.tails, radius)
    tails = pooled.tails.between(sites.first, sites.last)
    return sites.position[
        (tails >= MIN_TAILS)
        & (tails >= TAILS_OF_PILE * pooled.ends.between(sites.position - reach, sites.position + radius))
        & (tails >= TAILS_OF_TAILS * pooled.tails.around(sites.position, reach))
    ]


def _spike_marks(ends: EndCounts, radius: int, reach: int, is_trimmed: bool) -> np.ndarray:
    """Narrow stacks of ends. PCR makes them too, so one inside a pile counts only in data with trimmed tails."""
    strong = ends.around(ends.position, CORE_RADIUS) >= MIN_SPIKE
    position = grow_clusters(EndCounts(ends.position[strong], ends.reads[strong]), radius).position
    spike, width = ends.around(position, CORE_RADIUS), 2 * CORE_RADIUS + 1
    before = ends.between(position - CORE_RADIUS - 5 * width, position - CORE_RADIUS - 1) / 5
    after = ends.between(position + 11, position + 10 + reach // 2)
    pile = ends.between(position - reach, position)
    is_last = (after <= spike / 2) & (spike >= SPIKE_OF_PILE * pile)
    just_after = ends.between(position + CORE_RADIUS + 1, position + CORE_RADIUS + 5 * width) / 5
    is_inner = (
        is_trimmed
        & (spike >= SPIKE_HEIGHT * just_after)
        & (spike >= np.maximum(MIN_INNER_SPIKE, INNER_SPIKE_OF_PILE * pile))
    )
    return position[(spike >= SPIKE_HEIGHT * before) & (is_last | is_inner)]


def _piles(ends: EndCounts, reach: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cut the ends at gaps and deep valleys. Returns each pile's first position, peak and downstream edge."""
    half_width = max(reach // 6, 5)
    height = ends.around(ends.position, half_width)
    starts = np.flatnonzero(_pile_starts(ends.position, height, reach // 2))
    peak, edge = _peaks_and_edges(ends.position, ends.reads, height, starts, EDGE_LEVEL / (2 * half_width + 1))
    return ends.position[starts], peak, edge


@kernel
def _pile_starts(position: np.ndarray, height: np.ndarray, gap: int) -> np.ndarray:
    is_start = np.empty(len(position), np.bool_)
    peak, valley = 0, 0
    for at in range(len(position)):
        is_start[at] = at == 0 or position[at] - position[at - 1] > gap
        lower, floor = min(height[peak], height[at]), height[valley]
        if is_start[at]:
            peak = valley = at
        elif floor < VALLEY_DEPTH * lower and np.sqrt(lower) - np.sqrt(floor) > VALLEY_ROOTS:
            is_start[valley] = True
            peak = valley = at
        elif height[at] > height[peak]:
            peak = valley = at
        elif height[at] < floor:
            valley = at
    return is_start


@kernel
def _peaks_and_edges(
    position: np.ndarray, reads: np.ndarray, height: np.ndarray, starts: np.ndarray, level: float
) -> tuple[np.ndarray, np.ndarray]:
    """The edge is where the reads past the peak most exceed a low, even density, so strays do not move it."""
    peaks, edges = np.empty(len(starts), np.int64), np.empty(len(starts), np.int64)
    for pile in range(len(starts)):
        stop = starts[pile + 1] if pile + 1 < len(starts) else len(position)
        peak = starts[pile]
        for at in range(starts[pile], stop):
            if height[at] >= height[peak]:
                peak = at
        peaks[pile] = edges[pile] = position[peak]
        total, best = 0, 0.0
        for at in range(peak + 1, stop):
            total += reads[at]
            excess = total - level * height[peak] * (position[at] - position[peak])
            if excess > best:
                best, edges[pile] = excess, position[at]
    return peaks, edges
