"""The prior of a region's variance factor, averaged over shapes and scales so that few regions leave it wide.

The log of the factor is normal in most regions. Some are far quieter, as a gene with one site is, and a few are wild.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from utrswitch.stats.moderation import Scatter

_LOG_SCALES = np.arange(-3.6, 3.6, 0.15)
_QUIET_FALL, _QUIET_SPREAD = 2.5, 0.8
_RULED_OUT = 12  # in log likelihood
_SWITCHING_SHARES = (0.04, 0.08, 0.15, 0.25, 0.4)
_SHORTENING_SHARES = (0.03, 0.5, 0.97)  # noise has no direction, so switches that do are told from it more surely
_SWITCHING_COST = 2.0  # in log likelihood: large effects are put down to noisy genes unless the data insist
_SWITCH_SIZES = ((1.0, 1.4, 1.8, 2.4), (1.8, 2.4, 3.0, 3.6))  # changes in the logit of usage: usual ones, or large ones
_SWITCH_VARIANCE = 0.1  # around each of those


@dataclass(frozen=True)
class Family:
    spreads: dict[float, float]  # each with its prior weight
    wild_shares: tuple[float, ...]
    quiet_shares: tuple[float, ...]
    log_scale: tuple[float, float]  # prior mean and standard deviation
    wild_spread: float

    def members(self, log_factors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Every candidate prior as a row, and the log of its own prior weight."""

        def bell(fall: float, spread: float) -> np.ndarray:
            heights = np.exp(-(((log_factors - _LOG_SCALES[:, None] + fall) / spread) ** 2) / 2) + 1e-300
            return heights / heights.sum(1, keepdims=True)

        wild, quiet = bell(0, self.wild_spread), bell(_QUIET_FALL, _QUIET_SPREAD)
        shapes = list(product(self.spreads, self.wild_shares, self.quiet_shares))
        priors = [(1 - w - q) * bell(0, spread) + w * wild + q * quiet for spread, w, q in shapes]
        of_scale = -(((_LOG_SCALES - self.log_scale[0]) / self.log_scale[1]) ** 2) / 2
        return np.concatenate(priors), np.concatenate([np.log(self.spreads[shape[0]]) + of_scale for shape in shapes])


REPLICATED = Family(
    dict.fromkeys((0.5, 0.7, 0.9, 1.1, 1.4, 1.8), 1.0), (0.002, 0.01, 0.04), (0.0, 0.15, 0.3), (0, 0.8), 2.0
)
UNREPLICATED = Family({0.3: 1, 0.5: 1, 0.7: 0.3, 0.9: 0.1, 1.1: 0.03}, (0.001,), (0.0, 0.2), (-0.7, 0.6), 4.0)


def log_factor_grid(df: int) -> np.ndarray:
    """Finer with more replicates, which pin a factor down more closely."""
    return np.arange(-5, 9, min(0.4, 1.6 / np.sqrt(max(df, 1))))


def from_residuals(scatter: Scatter, log_factors: np.ndarray, rows_a_region: float) -> np.ndarray:
    likelihood = scatter.likelihood(np.exp(log_factors))

    def fit(priors: np.ndarray, rows: slice) -> np.ndarray:
        return np.log(priors @ likelihood[rows].T + 1e-300).sum(1) / rows_a_region

    return _average(REPLICATED, log_factors, fit)[0]


def from_effects(
    effect: np.ndarray, variance: np.ndarray, mixing: np.ndarray, log_factors: np.ndarray, rows_a_region: float
) -> tuple[np.ndarray, float]:
    """With no replicates the effects are the only evidence, and some are real. Also returns the log evidence.

    `variance` is rows by factors.
    """

    def density(miss: np.ndarray, spread: np.ndarray) -> np.ndarray:
        return np.exp(-(miss[:, None] ** 2) / (2 * spread)) / np.sqrt(spread)

    wider = variance + _SWITCH_VARIANCE * mixing[:, None]
    unchanged, switched = density(effect, variance), []
    for sizes in _SWITCH_SIZES:
        down, up = (np.mean([density(effect - way * x * np.sqrt(mixing), wider) for x in sizes], 0) for way in (-1, 1))
        switched += [share * down + (1 - share) * up for share in _SHORTENING_SHARES]

    def fit(priors: np.ndarray, rows: slice) -> np.ndarray:
        still = priors @ unchanged[rows].T + 1e-300
        fits = [
            np.log(still + share * (moved - still)).sum(1) / rows_a_region
            for moved in (priors @ kind[rows].T for kind in switched)
            for share in _SWITCHING_SHARES
        ]
        some = np.logaddexp.reduce(fits) - np.log(len(fits)) - _SWITCHING_COST
        return np.logaddexp(np.log(still).sum(1) / rows_a_region, some)

    return _average(UNREPLICATED, log_factors, fit)


def _average(
    family: Family, log_factors: np.ndarray, fit: Callable[[np.ndarray, slice], np.ndarray]
) -> tuple[np.ndarray, float]:
    priors, support = family.members(log_factors)
    rough = support + fit(priors, slice(None, None, 9))  # a few rows rule out most members
    kept = rough > rough.max() - _RULED_OUT
    support = support[kept] + fit(priors[kept], slice(None))
    evidence = np.logaddexp.reduce(support)
    return np.exp(support - evidence) @ priors[kept], float(evidence)
