"""Error that tracks a design and that replicates do not show, measured at splits where no switch can be."""

import numpy as np

from utrswitch.stats.linear import OUTLIER_CAP, Fit, nonnegative_fit
from utrswitch.switching.test.splits import Splits

_FAR, _KEPT_VARIANCE = 9.0, 0.973  # a squared z-score, and the variance of a normal cut off there
_OVERLAP = 3  # controls of one gene


def systematic_variance(terms: np.ndarray, splits: Splits, fit: Fit) -> np.ndarray:
    """Rows by tested directions. The three terms are local, over about a kb, and from a slope."""
    return (_features(splits) @ terms)[:, None] * (fit.contrast**2).sum(2)


def _features(splits: Splits) -> np.ndarray:
    return np.column_stack([splits.roughness, splits.distance / (1 + splits.distance), splits.distance**2])


def fit_systematic(controls: Splits, fit: Fit, expected: np.ndarray) -> np.ndarray:
    """`expected` is the variance of the controls' effects that their replicates account for."""
    df = fit.freedom.sum(1)
    scatter = np.where(df > 0, (fit.weight * fit.residual**2).sum(1) / df.clip(1e-9), 1)
    effects, terms = fit.apply(controls.log_odds[0]), []
    for direction in range(effects.shape[1]):
        usable = expected[:, direction] > 0
        features = (_features(controls) * (fit.contrast[:, direction] ** 2).sum(1)[:, None])[usable]
        variance, squared = expected[usable, direction], effects[usable, direction] ** 2
        terms.append(_unexplained(features, squared, variance, scatter[usable]))
    return np.max(terms, axis=0)


def _unexplained(features: np.ndarray, squared: np.ndarray, variance: np.ndarray, scatter: np.ndarray) -> np.ndarray:
    terms = np.zeros(features.shape[1])
    for _ in range(10):
        total = variance + features @ terms
        # An artefact moves every gene a little. Splicing and promoters move a few genes far, and those are left out.
        usual = squared < _FAR * total
        excess = squared / _KEPT_VARIANCE - np.minimum(variance * scatter, OUTLIER_CAP * total)
        terms = nonnegative_fit(features, excess, usual / total**2)
    signal = ((features @ terms / total) ** 2).sum() / (2 * _OVERLAP)  # a squared z-score
    return terms * signal / (signal + 2)
