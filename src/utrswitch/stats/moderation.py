"""Tests whose variance is partly unknown: a prior learnt across rows, updated by each row's own replicates.

A row's variance is `known + factor * scaled + spread * systematic`. Replicates show the factor. They say nothing of
the spread, which keeps its prior.
"""

from math import erfc, exp, pi, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from utrswitch.stats.jit import kernel

SMALLEST_P = 1e-300
_ROUNDS = 200
_NEGLIGIBLE = 1e-4  # a factor that adds less than this share to a p-value is skipped


class Scatter(NamedTuple):
    """What the replicates show. Each array is rows by groups of libraries whose `share` is alike."""

    df: np.ndarray
    squares: np.ndarray  # of standardised residuals, at a factor of 1
    share: np.ndarray  # the part of their variance that the factor scales

    def likelihood(self, factors: np.ndarray) -> np.ndarray:
        """Rows by factors, scaled so that each row's highest is 1."""
        logs = np.zeros((len(self.df), len(factors)))
        for df, squares, share in zip(self.df.T, self.squares.T, self.share.T, strict=True):
            scale = 1 + share[:, None] * (factors - 1)
            logs -= (df[:, None] * np.log(scale) + squares[:, None] / scale) / 2
        return np.exp((logs - logs.max(1, keepdims=True)).clip(-600))

    def posterior(self, factors: np.ndarray, prior: np.ndarray) -> np.ndarray:
        """`prior` is one for all rows, or one for each."""
        chances = self.likelihood(factors) * prior
        return chances / chances.sum(1, keepdims=True)


def fit_priors(
    likelihoods: list[np.ndarray], cautious: np.ndarray, worth: float, sharing: np.ndarray | None = None
) -> np.ndarray:
    """Strata by factors: each stratum's prior, of no set shape, by EM from its rows' `Scatter.likelihood`.

    The `cautious` priors count as `worth` rows. `sharing` is how much each stratum's rows count toward each other's.
    """
    priors = cautious = cautious / cautious.sum(1, keepdims=True)
    for _ in range(_ROUNDS):
        rows = priors * [(1 / (each @ prior)) @ each for each, prior in zip(likelihoods, priors, strict=True)]
        priors = (rows if sharing is None else sharing @ rows) + worth * cautious
        priors /= priors.sum(1, keepdims=True)
    return np.asarray(priors)


def moderated_p_values(
    squared: np.ndarray,
    variances: np.ndarray,
    factors: np.ndarray,
    posterior: np.ndarray,
    spreads: ArrayLike = ((1.0, 1.0),),
) -> np.ndarray:
    """The chi-square tail of each row's effects, averaged over its factor and over the (spread, chance) pairs.

    `squared` is rows by uncorrelated directions, and `variances` has a third axis: known, scaled and systematic.
    A direction with no variance cannot be estimated, and a row whose last one cannot gets NaN.
    """
    arrays = (np.ascontiguousarray(values, float) for values in (squared, variances, factors, posterior, spreads))
    return _average_tails(*arrays).clip(SMALLEST_P, 1)


@kernel
def _average_tails(
    squared: np.ndarray, variances: np.ndarray, factors: np.ndarray, posterior: np.ndarray, spreads: np.ndarray
) -> np.ndarray:
    p_value = np.full(len(squared), np.nan)
    for row in range(len(squared)):
        parts = variances[row]
        if parts[-1, 0] + parts[-1, 1] == 0:
            continue
        tail = 0.0
        for k in range(len(factors) - 1, -1, -1):  # from the widest, which decide the far tail
            if posterior[row, k] < _NEGLIGIBLE * tail:
                continue
            for s in range(len(spreads)):
                statistic, df = 0.0, 0
                for j in range(len(parts)):
                    variance = parts[j, 0] + factors[k] * parts[j, 1]
                    if variance > 0:
                        statistic += squared[row, j] / (variance + spreads[s, 0] * parts[j, 2])
                        df += 1
                half = statistic / 2
                chance, term, order = (erfc(sqrt(half)), 2 * sqrt(half / pi), 1.5) if df % 2 else (0.0, 1.0, 1.0)
                if df > 1:
                    term *= exp(-half)
                    for _ in range(df // 2):
                        chance += term
                        term *= half / order
                        order += 1
                tail += posterior[row, k] * spreads[s, 1] * chance
        p_value[row] = tail
    return p_value
