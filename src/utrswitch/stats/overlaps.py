"""Which points lie in which intervals."""

import numpy as np


def points_inside(low: np.ndarray, high: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every pair of a half-open interval and a point in it, as their indices."""
    order = np.argsort(points)
    first, last = np.searchsorted(points[order], [low, high])
    counts = np.maximum(last - first, 0)
    interval = np.repeat(np.arange(len(low)), counts)
    return interval, order[np.arange(len(interval)) + (first - np.cumsum(counts) + counts)[interval]]
