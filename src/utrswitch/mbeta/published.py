"""The statistics of Tan et al. (2015), on the beta t-test of Baggerly et al. (2003)."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from utrswitch.stats.fdr import benjamini_hochberg

MAX_ITERATIONS = 50
WEIGHT_TOLERANCE = 1e-5
OMEGA_FDR = 0.05
OMEGA_QUANTILE = 0.85


class BetaStatistics(NamedTuple):
    t: np.ndarray
    df: np.ndarray
    psi: np.ndarray
    zeta: np.ndarray
    log_ratio: np.ndarray  # of the two proportions that t compares, kept finite by half a count

    @property
    def rho(self) -> np.ndarray:
        return np.sqrt(self.psi * self.zeta)


def beta_statistics(counts: np.ndarray, scaled: np.ndarray, sizes: np.ndarray, target: np.ndarray) -> BetaStatistics:
    """t is target minus reference. psi and zeta compare the `scaled` counts, which are at one library size."""
    sides = ~target, target
    (mean_a, variance_a), (mean_b, variance_b) = (proportion(counts[side], sizes[side]) for side in sides)
    total_a, total_b = (max(sizes[side].sum() - 1, 1) for side in sides)
    variance = variance_a + variance_b
    df = variance**2 / (variance_a**2 / total_a + variance_b**2 / total_b)
    a, b = (scaled[side] for side in sides)
    log_ratio = np.log((mean_b * sizes.mean() + 0.5) / (mean_a * sizes.mean() + 0.5))
    return BetaStatistics((mean_b - mean_a) / np.sqrt(variance), df, polar_ratio(a, b), log_odds(a, b), log_ratio)


def proportion(counts: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's weighted share of one group's libraries, and its variance, with the paper's floor."""
    size = sizes[:, None]
    shares = counts / size
    weights = np.broadcast_to(size / sizes.sum(), shares.shape)
    mean, variance = np.empty((2, counts.shape[1]))
    moving = np.arange(counts.shape[1])
    for _ in range(MAX_ITERATIONS):
        mean[moving], variance[moving], updated = _reweigh(shares, weights, size)
        unsettled = np.abs(updated - weights).max(axis=0) > WEIGHT_TOLERANCE
        moving, shares, weights = moving[unsettled], shares[:, unsettled], updated[:, unsettled]
        if not len(moving):
            break
    # The paper's floor turns down past one half, and is negative for a feature that dominates the libraries.
    floor = np.minimum((1 + counts.sum(axis=0)) / sizes.mean(), 0.5)
    return mean, np.maximum(variance, floor * (1 - floor) / sizes.mean())


def _reweigh(shares: np.ndarray, weights: np.ndarray, size: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean and variance under these weights, and the weights of the beta distribution that they imply."""
    squares = weights**2
    concentration = squares.sum(axis=0)
    mean = (weights * shares).sum(axis=0)
    variance = (squares * (shares - mean) ** 2).sum(axis=0) / np.maximum(1 - concentration, 1e-12)
    binomial = mean * (1 - mean)
    excess = variance - binomial * (squares / size).sum(axis=0)
    room = np.maximum(binomial * concentration - variance, 1e-300)
    # 1 / (alpha + beta), which is 0 with no extra variance and unbounded when the weights become equal.
    spread = np.minimum(np.maximum(excess, 0), 1e6 * room) / room
    updated = size / (1 + size * spread)
    return mean, variance, updated / updated.sum(axis=0)


def polar_ratio(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """psi, which is above 1 where the two groups' counts do not overlap."""
    return np.maximum(a.min(axis=0) / (b.max(axis=0) + 1), b.min(axis=0) / (a.max(axis=0) + 1))


def log_odds(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """zeta, which compares the variance of all counts with that within the groups."""
    mean_a, mean_b = a.mean(axis=0), b.mean(axis=0)
    middle = (mean_a + mean_b) / 2
    overall = (((a - middle) ** 2).sum(axis=0) + ((b - middle) ** 2).sum(axis=0)) / (len(a) + len(b) - 1)
    within = mean_a * a.var(axis=0, ddof=1) + mean_b * b.var(axis=0, ddof=1)
    return np.log1p((1 + middle * overall) / (1 + within))


def t_p_values(t: np.ndarray, df: np.ndarray) -> np.ndarray:
    return 2 * stdtr(df, -np.abs(t))


def omega(null: BetaStatistics, tables: np.ndarray) -> float:
    """The mean over null `tables` of the rho that excludes 85% of the plain test's false discoveries; 1 with none."""
    p_values = np.ones(len(tables))
    candidates = np.abs(null.t) > 1.95  # no smaller t reaches 0.05, and the t distribution is slow
    p_values[candidates] = t_p_values(null.t[candidates], null.df[candidates])
    cuts = np.flatnonzero(np.diff(tables)) + 1
    thresholds = []
    for table_p, table_rho in zip(np.split(p_values, cuts), np.split(null.rho, cuts), strict=True):
        false = table_rho[benjamini_hochberg(table_p) <= OMEGA_FDR]
        if len(false):
            thresholds.append(np.quantile(false, OMEGA_QUANTILE if len(false) > 5 else 0, method="inverted_cdf"))
    return float(np.mean(thresholds)) if any(thresholds) else 1.0
