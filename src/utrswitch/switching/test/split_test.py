"""The calibrated test: a moderated test at every split, combined into one p-value a region."""

from dataclasses import dataclass
from math import erfc, exp, log, pi, sqrt

import numpy as np
from scipy import special

from utrswitch.stats.jit import kernel
from utrswitch.stats.linear import Design, Fit
from utrswitch.switching.test.splits import Splits
from utrswitch.switching.test.systematic import systematic_variance
from utrswitch.switching.test.variation import Variation, finite, residual_summary

SMALLEST_P = 1e-300
# Systematic error is larger in some regions than in others: in this share of them, by this factor in variance.
_BAD_SHARE, _BAD_FACTOR = 0.06, 4.0


@dataclass(frozen=True)
class SplitTests:
    """One entry a split. `p_value` is NaN where the libraries that have reads cannot estimate the effect."""

    p_value: np.ndarray
    effect: np.ndarray  # log odds ratio, target over reference
    guarded_effect: np.ndarray  # the effect nearest 0 that the rival offsets allow
    counting: np.ndarray  # the variance of the effect from counting noise alone
    fit: Fit

    @property
    def standard_error(self) -> np.ndarray:
        """The one with which a normal test would give the same p-value."""
        return np.abs(self.guarded_effect).clip(1e-9) / -special.ndtri(self.p_value / 2).clip(max=-1e-9)


def assess_splits(splits: Splits, design: Design, variation: Variation, reported_only: bool = False) -> SplitTests:
    """Test all of the design's tested columns together, or only the one whose sign is reported."""
    values, counting = splits.log_odds
    fit, extra = variation.fit(splits, design), variation.extra(splits)
    effect = fit.apply(values)
    lowest, highest = effect.copy(), effect.copy()
    for rival in splits.rivals:
        change = -fit.apply(rival / splits.sensitivity)
        lowest += change.clip(max=0)
        highest += change.clip(min=0)
    guarded = np.clip(0, lowest, highest)
    systematic = systematic_variance(variation.systematic, splits, fit) + variation.least_error**2
    for doubt in splits.doubts:
        systematic += fit.apply(doubt / splits.sensitivity) ** 2
    between = fit.variance_of(variation.extra_between_sides(splits, fit))
    variances = np.stack([fit.variance_of(finite(counting)), between, systematic], axis=2)
    directions = slice(-1, None) if reported_only else slice(None)
    shown, variances = (np.ascontiguousarray(values[:, directions]) for values in (guarded, variances))
    p_value = _moderated(shown, variances, *residual_summary(fit, extra), variation.factors, np.log(variation.prior))
    return SplitTests(p_value.clip(SMALLEST_P, 1), effect[:, -1], guarded[:, -1], variances[:, -1, 0], fit)


def with_checks(tests: SplitTests, checked: np.ndarray, checks: SplitTests) -> np.ndarray:
    """Raise each p-value to what its weakest check allows. `checked` is the row of `tests` that each check is for.

    A check is one-sided and needs less than the test: 0.05 allows 0.003, about where calls end, and 0.01 allows 0.0001.
    """
    agrees = np.sign(checks.effect) == np.sign(tests.effect[checked])
    allowed = np.where(agrees & ~np.isnan(checks.p_value), 1.2 * (checks.p_value / 2) ** 2, 1)
    p_value = tests.p_value.copy()
    np.maximum.at(p_value, checked, allowed)
    return p_value


def cauchy_score(p_value: np.ndarray) -> np.ndarray:
    """A weighted mean of these is Cauchy in the tail, however the tests correlate (Liu and Xie 2020)."""
    return 1 / np.tan(np.pi * p_value.clip(max=0.9))


def combine(region: np.ndarray, weight: np.ndarray, p_value: np.ndarray, regions: int) -> np.ndarray:
    """One p-value for the splits of each region; NaN where it has none."""
    score, total = (np.bincount(region, values, regions) for values in (weight * cauchy_score(p_value), weight))
    return np.where(total > 0, (np.arctan2(total, score) / np.pi).clip(SMALLEST_P), np.nan)


@kernel
def _chi_square_tail(statistic: float, df: int) -> float:
    half = statistic / 2
    if df % 2:
        tail, term, order = erfc(sqrt(half)), 2 * sqrt(half / pi), 1.5
    else:
        tail, term, order = 0.0, 1.0, 1.0
    if df > 1:
        term *= exp(-half)
        for _ in range(df // 2):
            tail += term
            term *= half / order
            order += 1
    return tail


@kernel
def _moderated(
    effect: np.ndarray,
    variances: np.ndarray,
    residual_df: np.ndarray,
    squares: np.ndarray,
    extra_share: np.ndarray,
    factors: np.ndarray,
    log_prior: np.ndarray,
) -> np.ndarray:
    """Average each row's tail probability over the posterior of its variance factor.

    `variances` is rows by directions by (counting, extra, systematic).
    """
    rows, directions = effect.shape
    p_value = np.full(rows, np.nan)
    posterior = np.empty(len(factors))
    for row in range(rows):
        parts = variances[row]
        if parts[-1, 0] == 0:
            continue
        peak = -np.inf
        for k in range(len(factors)):
            posterior[k] = log_prior[k]
            for part in range(2):
                scale = 1 + extra_share[row, part] * (factors[k] - 1)
                posterior[k] -= (residual_df[row, part] * log(scale) + squares[row, part] / scale) / 2
            peak = max(peak, posterior[k])
        tail = total = 0.0
        for k in range(len(factors) - 1, -1, -1):  # from the widest, which decide the far tail
            chance = exp(posterior[k] - peak)
            total += chance
            if chance < 1e-4 * tail:
                continue
            usual = bad = 0.0
            estimable = 0
            for j in range(directions):
                if parts[j, 0] > 0:
                    variance = parts[j, 0] + factors[k] * parts[j, 1]
                    usual += effect[row, j] ** 2 / (variance + parts[j, 2])
                    bad += effect[row, j] ** 2 / (variance + _BAD_FACTOR * parts[j, 2])
                    estimable += 1
            tail += chance * (1 - _BAD_SHARE) * _chi_square_tail(usual, estimable)
            tail += chance * _BAD_SHARE * _chi_square_tail(bad, estimable)
        p_value[row] = tail / total
    return p_value
