"""Sums over runs of columns, for many regions and libraries at once."""

import numpy as np

from utrswitch.stats.jit import kernel


def run_sums(values: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """Sum the last axis from each start to its stop. A leading axis of libraries comes out last."""
    rows = np.ascontiguousarray(np.atleast_2d(values))
    sums = _run_sums(rows, starts.ravel().astype(np.int64), stops.ravel().astype(np.int64))
    return sums.reshape(*starts.shape, *values.shape[:-1])


@kernel
def _run_sums(values: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    sums = np.empty((len(starts), len(values)))
    for row in range(len(values)):
        for run in range(len(starts)):
            total = 0.0
            for column in range(starts[run], stops[run]):
                total += values[row, column]
            sums[run, row] = total
    return sums


@kernel
def part_sums(values: np.ndarray, region: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From regions by segments by libraries: sums between each row's inner two `edges`, and the rest of its four."""
    libraries = values.shape[2]
    inner, outer = np.empty((len(region), libraries)), np.empty((len(region), libraries))
    running, summed = np.zeros((values.shape[1] + 1, libraries)), -1
    for row in range(len(region)):
        if region[row] != summed:
            summed = region[row]
            for segment in range(values.shape[1]):
                for i in range(libraries):
                    running[segment + 1, i] = running[segment, i] + values[summed, segment, i]
        start, cut, stop, end = edges[row, 0], edges[row, 1], edges[row, 2], edges[row, 3]
        for i in range(libraries):
            inner[row, i] = running[stop, i] - running[cut, i]
            outer[row, i] = (running[cut, i] - running[start, i]) + (running[end, i] - running[stop, i])
    return inner, outer
