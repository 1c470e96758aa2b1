"""Error that tracks a design and that replicates do not show, measured at splits where no switch can be."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import special

from utrswitch.stats.linear import Fit, nonnegative_fit
from utrswitch.switching.constants import LEAST_ERROR, OUTLIER_CAP, TAIL_DF
from utrswitch.switching.test.splits import Splits

SYSTEMATIC_TERMS = ("local", "regional", "slope", "correction")
_TAILS = 2 + (TAIL_DF - 2) * 2.0 ** np.arange(-2, 3)  # degrees of freedom that are tried
_QUANTILES = np.array([0, 0.003, 0.03, 0.3, 1])  # at which a tail is cut into parts


@dataclass(frozen=True)
class SystematicError:
    """It follows a t distribution, whose variance is a sum of terms."""

    terms: np.ndarray = field(default_factory=lambda: np.zeros(len(SYSTEMATIC_TERMS)))
    tail: float = TAIL_DF

    @cached_property
    def spreads(self) -> np.ndarray:
        """The t as a mixture of normals: rows of a multiple of the variance, and its chance."""
        edges, chances = special.gammaincinv(self.tail / 2, _QUANTILES), np.diff(_QUANTILES)
        return np.column_stack([np.diff(special.gammainc(self.tail / 2 - 1, edges)) / chances, chances])

    def variance(self, splits: Splits, fit: Fit) -> np.ndarray:
        """Rows by tested directions: what the controls show, and what is known to be unsure in the offsets."""
        doubts = sum(fit.apply(doubt / splits.sensitivity) ** 2 for doubt in splits.doubts)
        return np.asarray(_features(splits, fit) @ self.terms + doubts + LEAST_ERROR**2)


def _features(splits: Splits, fit: Fit) -> np.ndarray:
    """Rows by directions by SYSTEMATIC_TERMS."""
    size = (fit.contrast**2).sum(2)
    shapes = splits.roughness, splits.distance / (1 + splits.distance), splits.distance**2
    correction = 0 * size if splits.curve is None else fit.apply(splits.curve / splits.sensitivity)
    return np.stack([*(shape[:, None] * size for shape in shapes), correction**2], axis=2)


def fit_systematic(controls: Splits, fit: Fit) -> SystematicError:
    """From how far the controls' effects exceed what their own replicates account for."""
    df = fit.freedom.sum(1)
    scatter = np.where(df > 0, (fit.weight * fit.residual**2).sum(1) / df.clip(1e-9), 1)
    expected = fit.variance_of(1 / fit.weight.clip(1e-300))
    squared, features = fit.apply(controls.log_odds[0]) ** 2, _features(controls, fit)
    overlap, by_direction = len(df) / len(np.unique(controls.region)), []
    for direction, usable in enumerate((expected > 0).T):
        own = (values[usable, direction] for values in (features, squared, expected))
        by_direction.append(_unexplained(*own, scatter[usable], overlap))
    terms = np.max(by_direction, axis=0)
    # Replicates leave a control's own variance unsure, which gives it a tail that is no systematic error.
    sure = (df + 2 * TAIL_DF)[usable, None]
    moderated = (expected[:, -1] * (df * scatter + 2 * TAIL_DF))[usable, None] / sure
    evidence = -(np.log2((_TAILS - 2) / (TAIL_DF - 2)) ** 2) / 2
    for index, tail in enumerate(_TAILS):
        multiples, chances = SystematicError(terms, tail).spreads.T
        variance = moderated + np.outer(features[usable, -1] @ terms, multiples)
        density = (1 + squared[usable, -1:] / variance / sure) ** (-(sure + 1) / 2) / np.sqrt(variance)
        evidence[index] += np.log(density @ chances + 1e-300).sum() / overlap
    return SystematicError(terms, float(special.softmax(evidence) @ _TAILS))


def _unexplained(
    features: np.ndarray, squared: np.ndarray, variance: np.ndarray, scatter: np.ndarray, overlap: float
) -> np.ndarray:
    """The terms, by the method of moments."""
    terms = np.zeros(features.shape[1])
    for _ in range(10):
        total = variance + features @ terms
        # An artefact moves every gene a little. Splicing and promoters move a few genes far, and those are left out.
        excess = squared - np.minimum(variance * scatter, OUTLIER_CAP * total)
        terms = nonnegative_fit(features, excess, (squared < OUTLIER_CAP * total) / total**2)
    signal = ((features @ terms / total) ** 2).sum() / (2 * overlap)  # a squared z-score; noise alone gives about 1
    return terms * signal / (signal + 1)
