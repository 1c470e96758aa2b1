"""Each library's log odds of a distal read, free of the bias that low counts give a plain logarithm."""

from functools import cache
from math import exp, log

import numpy as np

from utrswitch.stats.jit import kernel
from utrswitch.switching.constants import PSEUDO_COUNT

_TABLE_SIZE = 256
_TABLE_MIDDLE = 4.0  # the table is even in mean / (mean + this)


def log_odds(distal: np.ndarray, proximal: np.ndarray, offset: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each library's departure from its row's common log odds plus `offset`, and its counting variance.

    All arrays are rows by libraries. Where the libraries share their odds, a departure has mean 0 at any depth, so
    a gene that only changes its expression shows no effect. A library with no reads has infinite variance.
    """
    distal, proximal, offset = (np.ascontiguousarray(array, dtype=float) for array in (distal, proximal, offset))
    return _log_odds(distal, proximal, offset, _poisson_table())


@cache
def _poisson_table() -> np.ndarray:
    """For Poisson counts of each mean: the bias of their shifted log, its slope in the log mean, and its variance."""
    share = np.arange(_TABLE_SIZE).clip(1e-3) / _TABLE_SIZE
    mean = (_TABLE_MIDDLE * share / (1 - share))[:, None]
    count = np.arange(1400.0)
    chance = np.exp(count * np.log(mean) - mean - np.cumsum(np.log(count.clip(1))))
    logged = np.log((count + PSEUDO_COUNT) / (mean + PSEUDO_COUNT))
    bias = (chance * logged).sum(1)
    slope = (chance * logged * (count - mean)).sum(1)
    inefficiency = ((chance * logged**2).sum(1) - bias**2) * mean[:, 0] / slope**2
    mean = mean[:, 0]
    return np.vstack([np.column_stack([bias, slope * (mean + PSEUDO_COUNT) / mean, inefficiency]), [0, 1, 1]])


@kernel
def _log_ratio(count: float, mean: float, reads: float, table: np.ndarray) -> tuple[float, float]:
    place = min(_TABLE_SIZE * mean / (mean + _TABLE_MIDDLE), _TABLE_SIZE - 1e-9)
    row = int(place)
    above = place - row
    bias = table[row, 0] + above * (table[row + 1, 0] - table[row, 0])
    bias *= 1 - mean / reads  # given the reads in all, a count varies that much less than Poisson
    slope = (table[row, 1] + above * (table[row + 1, 1] - table[row, 1])) * mean / (mean + PSEUDO_COUNT)
    if mean < 0.1:  # the bias vanishes with the mean, faster than the table can follow
        return (count - mean) / mean, 1 / mean
    return (log((count + PSEUDO_COUNT) / (mean + PSEUDO_COUNT)) - bias) / slope, table[row, 2] / mean


@kernel
def _log_odds(
    distal: np.ndarray, proximal: np.ndarray, offset: np.ndarray, table: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    rows, libraries = distal.shape
    departure, variance = np.zeros((rows, libraries)), np.full((rows, libraries), np.inf)
    factor = np.empty(libraries)
    for row in range(rows):
        for library in range(libraries):
            factor[library] = exp(offset[row, library])
        odds = 1.0
        for _ in range(3):  # Mantel-Haenszel steps toward the common odds
            above = below = 1e-3
            for library in range(libraries):
                weight = 1 / (1 + odds * factor[library])
                above += weight * distal[row, library]
                below += weight * proximal[row, library] * factor[library]
            odds = above / below
        for library in range(libraries):
            reads = distal[row, library] + proximal[row, library]
            if reads > 0:
                expected = reads / (1 + odds * factor[library])
                far, far_variance = _log_ratio(distal[row, library], expected * odds * factor[library], reads, table)
                near, near_variance = _log_ratio(proximal[row, library], expected, reads, table)
                departure[row, library] = far - near
                variance[row, library] = far_variance + near_variance
    return departure, variance
