"""Shares the false discovery rate out among a contrast's regions, once all of them are tested."""

import numpy as np

from utrswitch.stats.moderation import SMALLEST_P
from utrswitch.switching.constants import (
    FEW_REGIONS,
    MID_RANGE_EXCESS,
    MIDDLE_SHARES,
    MOST_WEIGHT,
    PRIOR_ROWS,
    RARE,
    TELLING,
)
from utrswitch.switching.test.split_test import cauchy_score


def power_weight(z_score: np.ndarray) -> np.ndarray:
    """Near 0 for a region with too few reads to show any switch, and near 1 for most others."""
    return (z_score**4 / (z_score**4 + TELLING**4)).clip(0.01)


def region_p_values(p_cut: np.ndarray, p_middle: np.ndarray, promise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Join the tests of single cuts and of middle parts, and weight the result. Also returns the weights.

    `promise` must be blind to the labels. Weights average 1, so null p-values are, together, no smaller than uniform.
    """
    share = np.where(np.isnan(p_middle), 0, _middle_share(p_cut, p_middle))
    p_value = np.arctan2(1, (1 - share) * cauchy_score(p_cut) + np.nan_to_num(share * cauchy_score(p_middle))) / np.pi
    # Between 0.01 and 0.5 the combination runs a little small. This raises it by a fifth at most, and spares the tail.
    p_value *= 1 + MID_RANGE_EXCESS * (p_value / (p_value + 0.01)) * (1 - p_value)
    weight, tested = np.full(len(p_value), np.nan), ~np.isnan(p_value)
    weight[tested] = _weights(promise[tested])
    return (-np.expm1(np.log1p(-p_value) / weight)).clip(SMALLEST_P), weight


def _middle_share(p_cut: np.ndarray, p_middle: np.ndarray) -> float:
    """Of the clear switches, the share that a middle part shows best."""
    clear, (least, usual, most) = np.minimum(p_cut, p_middle) < RARE / 5, MIDDLE_SHARES
    share = ((p_middle < p_cut)[clear].sum() + usual * PRIOR_ROWS) / (clear.sum() + PRIOR_ROWS)
    return float(np.clip(share, least, most))


def _weights(promise: np.ndarray) -> np.ndarray:
    if not len(promise):
        return promise
    weight = promise
    for _ in range(20):  # what the cap takes from some goes to the rest
        weight = (weight / weight.mean()).clip(max=MOST_WEIGHT)
    return 1 + (weight - 1) * len(promise) / (len(promise) + FEW_REGIONS)
