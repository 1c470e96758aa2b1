"""The calibrated test: a moderated test at every split, combined into one p-value a region."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from utrswitch.stats.linear import Design, Fit
from utrswitch.stats.moderation import SMALLEST_P, moderated_p_values
from utrswitch.switching.test.splits import Splits
from utrswitch.switching.test.variation import Variation, finite, residual_summary


@dataclass(frozen=True)
class SplitTests:
    """One entry a split. `p_value` is NaN where the libraries that have reads cannot estimate the effect."""

    p_value: np.ndarray
    effect: np.ndarray  # log odds ratio, target over reference
    guarded_effect: np.ndarray  # the effect nearest 0 that the rival offsets allow
    variances: np.ndarray  # of the effect, a column each: from counting, between samples, and systematic
    variation: Variation
    posterior: np.ndarray  # splits by the variation's factors
    fit: Fit

    @property
    def margin(self) -> np.ndarray:
        """Half the width of the effect's 95% interval."""
        margin = 2 * np.sqrt(self.variances.sum(1))
        for _ in range(6):
            tail = moderated_p_values(
                margin[:, None] ** 2,
                self.variances[:, None],
                self.variation.factors,
                self.posterior,
                self.variation.systematic.spreads,
            )
            margin *= special.ndtri(0.025) / special.ndtri(tail / 2)
        return margin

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
    systematic = variation.systematic.variance(splits, fit)
    between = fit.variance_of(variation.extra_between_sides(splits, fit))
    variances = np.stack([fit.variance_of(finite(counting)), between, systematic], axis=2)
    directions = slice(-1, None) if reported_only else slice(None)
    posterior = residual_summary(fit, extra).posterior(variation.factors, variation.prior)
    p_value = moderated_p_values(
        guarded[:, directions] ** 2,
        variances[:, directions],
        variation.factors,
        posterior,
        variation.systematic.spreads,
    )
    return SplitTests(p_value, effect[:, -1], guarded[:, -1], variances[:, -1], variation, posterior, fit)


def with_checks(tests: SplitTests, checked: np.ndarray, checks: SplitTests) -> np.ndarray:
    """Raise each p-value to what its weakest check allows. `checked` is the row of `tests` that each check is for.

    A check is one-sided. The largest p-value of a test and its checks is valid whichever of them is null.
    """
    agrees = np.sign(checks.effect) == np.sign(tests.effect[checked])
    allowed = np.nan_to_num(np.where(agrees, checks.p_value / 2, 1 - checks.p_value / 2), nan=1)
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
