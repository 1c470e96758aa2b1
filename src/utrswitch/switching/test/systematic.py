"""Error that tracks a design and that replicates do not show, measured at splits where no switch can be."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import special

from utrswitch.stats.linear import Fit, nonnegative_fit
from utrswitch.switching.constants import LEAST_ERROR, OUTLIER_CAP, PRIOR_ROWS, SWITCH_SIZE, TAIL_DF
from utrswitch.switching.test.splits import Splits

SYSTEMATIC_TERMS = ("local", "regional", "slope", "correction")
# Degrees of freedom that are tried. A heavier tail among controls is splicing, which says nothing of artefacts.
_TAILS = 2 + (TAIL_DF - 2) * 2.0 ** np.arange(3)
_QUANTILES = np.array([0, 0.003, 0.03, 0.3, 1])  # at which a tail is cut into parts
_CHANGES = SWITCH_SIZE / np.array([8, 4, 2])  # standard deviations of real changes in a gene's body
_ROUNDS = 20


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
    features[:, :, SYSTEMATIC_TERMS.index("slope")] = 0  # that term is the error of the libraries' fitted slopes
    overlap, errors = len(df) / len(np.unique(controls.region)), []
    for direction, usable in enumerate((expected > 0).T):
        own = usable, direction
        errors.append(_fitted(features[own], squared[own], expected[own], scatter[usable], df[usable], overlap))
    return SystematicError(np.max([error.terms for error in errors], axis=0), min(error.tail for error in errors))


def _fitted(
    features: np.ndarray, squared: np.ndarray, variance: np.ndarray, scatter: np.ndarray, df: np.ndarray, overlap: float
) -> SystematicError:
    """An artefact moves every gene a little. Splicing and promoters move some genes far, and EM sets those aside."""
    # Replicates leave a control's own variance unsure, which gives it a tail that is no systematic error.
    sure = df + 2 * TAIL_DF
    moderated = variance * (df * scatter + 2 * TAIL_DF) / sure

    def density(added: np.ndarray) -> np.ndarray:
        total = moderated + added
        return np.asarray((1 + squared / total / sure) ** (-(sure + 1) / 2) / np.sqrt(total) + 1e-300)

    def densities(error: SystematicError, shares: np.ndarray) -> np.ndarray:
        """Of the controls that only the error moves, then of those with each size of change."""
        size, (multiples, chances) = features @ error.terms, error.spreads.T
        changed = density(np.maximum(_CHANGES[:, None] ** 2, OUTLIER_CAP * size))
        return np.asarray(shares[:, None] * np.vstack([chances @ density(np.outer(multiples, size)), changed]))

    error, shares = SystematicError(), np.array([0.7, 0.1, 0.1, 0.1])
    for _ in range(_ROUNDS):
        chances = densities(error, shares)
        chances /= chances.sum(0)
        still, shares = chances[0], chances.sum(1) + 1e-9
        shares[0] = max(shares[0] + PRIOR_ROWS, shares[1:].sum())  # half or more are taken not to change
        shares /= shares.sum()
        total = variance + features @ error.terms
        excess = np.minimum(squared, OUTLIER_CAP * total) - np.minimum(variance * scatter, OUTLIER_CAP * total)
        error = SystematicError(nonnegative_fit(features, excess, still / total**2))
    evidence = [np.log(sum(densities(SystematicError(error.terms, tail), shares))).sum() / overlap for tail in _TAILS]
    tail = special.softmax(evidence - np.arange(len(_TAILS)) ** 2) @ _TAILS
    signal = still @ (features @ error.terms / total) ** 2 / (2 * overlap)  # a squared z-score; noise gives about 1
    return SystematicError(error.terms * signal / (signal + 1), float(tail))
