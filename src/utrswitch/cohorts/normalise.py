"""From usage with gaps to complete, normally distributed phenotypes. Matrices are sites by samples."""

import numpy as np
from scipy import special, stats

_SHUFFLES = 10
_MOST_GENES = 3000  # to find the factors in; more change nothing that a mapper would notice


def normal_scores(values: np.ndarray) -> np.ndarray:
    """Each row's ranks as quantiles of the normal distribution. Ties share their mean rank, and gaps stay."""
    present = ~np.isnan(values)
    ranks = stats.rankdata(np.where(present, values, np.inf), axis=1)
    return np.where(present, special.ndtri(ranks / (present.sum(axis=1, keepdims=True) + 1)), np.nan)


def fitted(values: np.ndarray, covariates: np.ndarray) -> np.ndarray:
    """What a mean and the covariates, which have a row each, explain of each row."""
    basis = np.linalg.qr(np.vstack([np.ones(values.shape[1]), covariates]).T)[0]
    return values @ basis @ basis.T


def imputed(scores: np.ndarray, covariates: np.ndarray, rounds: int = 10) -> np.ndarray:
    """A gap gets what the covariates predict, so that once a mapper has taken them out it speaks for no genotype."""
    gaps, filled = np.isnan(scores), np.nan_to_num(scores)
    for _ in range(rounds):
        filled = np.where(gaps, fitted(filled, covariates), scores)
    return filled


def hidden_factors(scores: np.ndarray, known: np.ndarray, count: int | None) -> np.ndarray:
    """Principal components of what the known covariates leave, a row each. Give one row of `scores` a gene.

    Without a `count`, they are those that are larger than in any copy with each row shuffled (Buja and Eyuboglu 1992).
    """
    complete = imputed(scores[:: 1 + len(scores) // _MOST_GENES], known)
    left = complete - fitted(complete, known)
    shares, components = _components(left)
    if count is None:
        rng = np.random.default_rng(0)
        shuffled = (rng.permuted(np.sort(left), axis=1) for _ in range(_SHUFFLES))
        by_chance = np.max([_components(copy - fitted(copy, known))[0] for copy in shuffled], axis=0)
        count = int(np.argmin(np.append(shares > by_chance, False)))
    chosen = components[: min(count, np.count_nonzero(shares > 1e-9))]
    return chosen * np.sign((chosen**3).sum(axis=1, keepdims=True) + 1e-12) * np.sqrt(scores.shape[1])


def _components(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each component's share of the variance, largest first, and the components."""
    variances, vectors = np.linalg.eigh(rows.T @ rows)
    return variances[::-1] / max(variances.sum(), 1e-300), vectors.T[::-1]
