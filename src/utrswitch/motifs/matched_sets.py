"""Do called segments hold a motif more often than uncalled ones that are like them?

Segments are sorted into bands by their chance of a call, and within a band by the hits that their length and
composition predict. Neighbours in that order form small matched sets, within which labels are exchangeable.
"""

from functools import lru_cache
from math import comb

import numpy as np

from utrswitch.stats.over_representation import call_chances

SET_SIZE = 10
MAX_BANDS = 10


class MatchedSets:
    def __init__(self, called: np.ndarray, covariates: np.ndarray) -> None:
        """`called` marks one or more of the segments, and `covariates` is segments by columns."""
        chances = call_chances(called, covariates)
        bands = int(np.clip(min(np.sqrt(len(called) / SET_SIZE), called.sum() / 5), 1, MAX_BANDS))
        self._called = called
        self._band = np.searchsorted(np.quantile(chances[called], np.arange(1, bands) / bands), chances)
        band_sizes = np.bincount(self._band)
        rank = np.concatenate([np.arange(size) for size in band_sizes])
        self._set = np.cumsum(rank % SET_SIZE == 0) - 1  # of each place in the sorted order
        self._size = np.bincount(self._set)

    def test(self, hits: np.ndarray, predicted: np.ndarray) -> tuple[float, float]:
        """Return the hits to expect in the called segments, from their sets, and the exact one-sided p-value.

        The statistic is the number of called segments with more hits than the mean of their set. For a rare motif
        that is any hit at all, and a segment full of repeats counts only once.
        """
        order = np.argsort(self._band + 1 / (2 + predicted), kind="stable")  # the most hits first
        hits, called = hits[order], self._called[order]
        mean = np.bincount(self._set, hits) / self._size
        rich = hits > mean[self._set]
        calls, riches = (np.bincount(self._set[marked], minlength=len(mean)) for marked in (called, rich))
        return float(calls @ mean), stratified_tail(int((rich & called).sum()), self._size, calls, riches)


def stratified_tail(observed: int, size: np.ndarray, drawn: np.ndarray, marked: np.ndarray) -> float:
    """P(at least `observed` marked items in all) when from each stratum `drawn` of `size` are taken at random."""
    base = int(size.max()) + 1
    low, high = np.minimum(drawn, marked), np.maximum(drawn, marked)
    kinds, counts = np.unique(((size * base + high) * base + low)[low > 0], return_counts=True)
    mass = np.ones(1)
    for kind, count in zip(kinds.tolist(), counts.tolist(), strict=True):
        mass = np.convolve(mass, _sum_of_draws(kind // base**2, kind // base % base, kind % base, count))
    return float(np.clip(mass[observed:].sum(), np.finfo(float).tiny, 1))


@lru_cache(maxsize=2**14)
def _sum_of_draws(size: int, drawn: int, marked: int, strata: int) -> np.ndarray:
    """The distribution of the sum of that many equal hypergeometric counts."""
    if strata > 1:
        half = strata // 2
        return np.convolve(_sum_of_draws(size, drawn, marked, half), _sum_of_draws(size, drawn, marked, strata - half))
    ways = [comb(drawn, inside) * comb(size - drawn, marked - inside) for inside in range(marked + 1)]
    return np.array(ways) / comb(size, marked)
