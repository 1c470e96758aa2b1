"""How well a stretch of pooled coverage tells a level of expression. The gene body helps, since all isoforms have it.

The body only sharpens the scale of usage. It never enters a test, where a change in splicing would pass for a switch.
"""

import numpy as np

from utrswitch.switching.bias.biases import Biases
from utrswitch.switching.constants import BIN, BODY_WINDOW, BODY_WINDOWS, DRIFT, OUTLYING, PRIOR_ROWS, USUAL_BUMPS
from utrswitch.switching.counting.region_counts import RegionCounts
from utrswitch.switching.cuts.profile import Profile

Pair = tuple[np.ndarray, np.ndarray]  # distal, proximal

NEAR_WINDOWS = BODY_WINDOWS // 2  # of the body, nearest the region


def level_variance(bumps: np.ndarray, reads: np.ndarray, bases: np.ndarray) -> np.ndarray:
    """Of the log of the mean density over so many bases."""
    bump, length = bumps[1:3]
    return bump / (1 + bases / (2 * length * BIN)) + DRIFT * bases / (3 * BIN) + 1 / (reads + 1)


def learn_body_gap(binned: RegionCounts, profile: Profile, biases: Biases, bumps: np.ndarray) -> np.ndarray:
    gap, variance, bases = _gaps(binned, profile, biases, bumps)
    used = (bases > 0) & (variance < 0.4)
    if not used.any():
        return np.array([0, USUAL_BUMPS[1]])
    centre, trust = np.median(gap[used]), used.sum() / (used.sum() + PRIOR_ROWS)
    excess = max((1.48 * np.median(np.abs(gap[used] - centre))) ** 2 - np.median(variance[used]), 0)
    return np.array([trust * centre, trust * excess + (1 - trust) * USUAL_BUMPS[1]])


def body_worth(
    binned: RegionCounts, profile: Profile, biases: Biases, bumps: np.ndarray, usual: np.ndarray, end: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The reads and bases of a part of each region that would say as much. A body that disagrees says nothing."""
    gap, variance, bases = _gaps(binned, profile, biases, bumps)
    reads = _flattened_body(binned.at(binned.body[:, -NEAR_WINDOWS:]).sum(2), biases, end) * np.exp(-usual[0])
    share = ((gap - usual[0]) ** 2 < OUTLYING**2 * (variance + usual[1])) / (
        1 + usual[1] / level_variance(bumps, reads, bases)
    )
    return reads * share, bases * share


def _flattened_body(reads: np.ndarray, biases: Biases, end: np.ndarray) -> np.ndarray:
    return (reads / biases.decay((end[:, None] + (np.arange(NEAR_WINDOWS, 0, -1) - 0.5) * BODY_WINDOW) / 1000)).sum(1)


def _gaps(binned: RegionCounts, profile: Profile, biases: Biases, bumps: np.ndarray) -> tuple[np.ndarray, ...]:
    """Log density in the body over that at the region's start, its expected variance, and the body's bases."""
    columns, edges = binned.body[:, -NEAR_WINDOWS:], np.array([[0, BODY_WINDOW // BIN]])
    body, bases = _flattened_body(profile.reads[columns], biases, 0 * binned.extent), binned.exposure[columns].sum(1)
    opening, width = binned.sums(profile.reads, edges)[:, 0], binned.sums(binned.exposure, edges)[:, 0]
    gap = np.log((body + 0.5) / bases.clip(1)) - np.log((opening + 0.5) / width.clip(1))
    return gap, level_variance(bumps, body, bases) + level_variance(bumps, opening, width), bases * (width > 0)
