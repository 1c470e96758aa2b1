"""Shares the false discovery rate out among a contrast's regions, once all of them are tested."""

import numpy as np

from utrswitch.stats.moderation import SMALLEST_P
from utrswitch.switching.test.split_test import cauchy_score

MOST_WEIGHT = 2.5
_TELLING = 1.5  # the z-score that a unit change in the logit of usage gets from counts that earn half the weight
_LEAST_POWER = 0.02
_FEW_REGIONS = 20  # with so many, weights are halfway to equal
_CLEAR = 1e-3  # a p-value that shows which kind of switch a region has
_USUAL_MIDDLE, _USUAL_SWITCHES, _MIDDLE_RANGE = 0.25, 10, (0.1, 0.85)


def power_weight(z_score: np.ndarray) -> np.ndarray:
    """Near 0 for a region with too few reads to show any switch, and near 1 for most others."""
    return _LEAST_POWER + (1 - _LEAST_POWER) * z_score**4 / (z_score**4 + _TELLING**4)


def region_p_values(p_cut: np.ndarray, p_middle: np.ndarray, promise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Join the tests of single cuts and of middle parts, and weight the result. Also returns the weights.

    `promise` must be blind to the labels. Weights average 1, so null p-values are, together, no smaller than uniform.
    """
    share = np.where(np.isnan(p_middle), 0, _middle_share(p_cut, p_middle))
    p_value = np.arctan2(1, (1 - share) * cauchy_score(p_cut) + np.nan_to_num(share * cauchy_score(p_middle))) / np.pi
    # Between 0.01 and 0.5 the combination runs a little small. This raises it by a fifth at most, and spares the tail.
    p_value *= 1 + 0.2 * (p_value / (p_value + 0.01)) * (1 - p_value)
    weight, tested = np.full(len(p_value), np.nan), ~np.isnan(p_value)
    weight[tested] = _weights(promise[tested])
    return (-np.expm1(np.log1p(-p_value) / weight)).clip(SMALLEST_P), weight


def _middle_share(p_cut: np.ndarray, p_middle: np.ndarray) -> float:
    """Of the clear switches, the share that a middle part shows best."""
    clear = np.minimum(p_cut, p_middle) < _CLEAR
    share = ((p_middle < p_cut)[clear].sum() + _USUAL_MIDDLE * _USUAL_SWITCHES) / (clear.sum() + _USUAL_SWITCHES)
    return float(np.clip(share, *_MIDDLE_RANGE))


def _weights(promise: np.ndarray) -> np.ndarray:
    if not len(promise):
        return promise
    weight = promise
    for _ in range(20):  # what the cap takes from some goes to the rest
        weight = (weight / weight.mean()).clip(max=MOST_WEIGHT)
    return 1 + (weight - 1) * len(promise) / (len(promise) + _FEW_REGIONS)
