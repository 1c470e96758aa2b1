"""Is a gene set over-represented among the called genes?"""

import numpy as np
from scipy.special import expit, gammaln

CALLS_PER_KNOT = 15
MAX_KNOTS = 5
SLOPE_PENALTY = 0.1  # only enough to keep slopes finite when a covariate separates the calls
BEND_PENALTY = 0.5


def hypergeometric_tail(overlap: np.ndarray, size: np.ndarray, called: int, total: int) -> np.ndarray:
    """P(at least `overlap` of a set of `size`) when `called` of `total` genes are drawn with equal chances."""
    p_values = np.ones(len(size))
    for index in np.flatnonzero(overlap > np.maximum(0, called + size - total)):
        inside = np.arange(overlap[index], min(size[index], called) + 1)
        ways = log_choose(size[index], inside) + log_choose(total - size[index], called - inside)
        p_values[index] = np.exp(ways - log_choose(total, called)).sum()
    return np.minimum(p_values, 1)


def call_chances(called: np.ndarray, covariates: np.ndarray) -> np.ndarray:
    """Each gene's chance of a call given its covariates (genes by columns), from a piecewise-linear logistic fit."""
    share = called.mean()
    if share in (0, 1):
        return np.full(len(called), share)
    basis, penalty = _hinge_basis(covariates, called)

    def loss(weights: np.ndarray) -> float:
        score = basis @ weights
        return float(np.logaddexp(0, score).sum() - score[called].sum() + penalty @ weights**2 / 2)

    weights = np.zeros(basis.shape[1])
    weights[0] = np.log(share / (1 - share))
    for _ in range(50):
        chance = expit(basis @ weights)
        curvature = (basis.T * (chance * (1 - chance))) @ basis + np.diag(penalty)
        step = np.linalg.solve(curvature, basis.T @ (called - chance) - penalty * weights)
        before = loss(weights)
        while loss(weights + step) > before + 1e-9:
            step /= 2
        weights += step
        if np.abs(step).max() < 1e-7:
            break
    return np.clip(expit(basis @ weights), 1e-9, 1 - 1e-9)


def _hinge_basis(covariates: np.ndarray, called: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An intercept, a slope for each covariate, and bends where there are calls enough to place them."""
    knots = min(MAX_KNOTS, int(min(called.sum(), (~called).sum())) // CALLS_PER_KNOT)
    columns, penalty = [np.ones(len(called))], [0.0]
    for values in covariates.T:
        if np.ptp(values) == 0:
            continue
        scaled = (values - values.mean()) / values.std()
        bends = np.unique(np.quantile(scaled[called], np.arange(1, knots + 1) / (knots + 1)))
        columns += [scaled, *(np.maximum(scaled - bend, 0) for bend in bends)]
        penalty += [SLOPE_PENALTY, *[BEND_PENALTY] * len(bends)]
    return np.column_stack(columns), np.array(penalty)


def log_choose(total: np.ndarray | int, chosen: np.ndarray | int) -> np.ndarray:
    return gammaln(total + 1) - gammaln(chosen + 1) - gammaln(total - chosen + 1)
