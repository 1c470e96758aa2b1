"""How much log odds vary beyond counting noise, learnt across regions for one design.

A library's variance at a split is its counting variance plus an extra part. The extra part has a technical term and
a biological term, each with a multiplier for the library, and is scaled by a factor for the region. That factor is
unknown, and has a heavy-tailed prior that the region's own replicates update.
"""

from dataclasses import dataclass, replace

import numpy as np

from utrswitch.stats.linear import OUTLIER_CAP, Design, Fit, nonnegative_fit, weighted_fit
from utrswitch.stats.moderation import Scatter
from utrswitch.switching.test import factor_prior
from utrswitch.switching.test.splits import Splits
from utrswitch.switching.test.systematic import fit_systematic, systematic_variance

# Per unit of counting variance, roughness, distance and mixing. The priors are a little above what real libraries
# show, and weigh as much as PRIOR_ROWS rows, so they decide only in runs with a handful of genes.
PRIOR_TERMS = np.array([0.1, 0.02, 0.01, 0.08])
LEAST_TERMS = np.array([0.0, 2e-4, 1e-4, 1e-3])
PRIOR_ROWS = 5
_LEAST_ERROR = 0.02  # of an effect in log odds; no number of samples shows a smaller one to be real
_NOISY_POWER = 1.06  # large swings in usage have longer tails in the log odds than their variance says
_LIBRARY_CAP = 40.0  # as OUTLIER_CAP, in judging a library

# With no replicates, the prior terms are tried in these proportions: technical, then biological.
_BALANCES = ((0.05, 1.0), (0.3, 1.0), (1.0, 0.5), (1.0, 0.1))


@dataclass(frozen=True)
class Variation:
    terms: np.ndarray
    technical: np.ndarray  # a multiplier for each library
    biological: np.ndarray
    factors: np.ndarray  # values that a region's factor can take
    prior: np.ndarray  # and their probabilities
    systematic: np.ndarray  # terms of the error that replicates do not show
    least_error: float = 0.0

    def parts(self, splits: Splits) -> tuple[np.ndarray, np.ndarray]:
        """The technical and biological variance, before the libraries' multipliers."""
        counting, roughness, distance, mixing = self.terms
        shared = roughness * splits.roughness + distance * splits.distance
        return counting * finite(splits.log_odds[1]) + shared[:, None], (mixing * splits.mixing)[:, None]

    def extra(self, splits: Splits) -> np.ndarray:
        technical, biological = self.parts(splits)
        return technical * self.technical + biological * self.biological

    def extra_between_sides(self, splits: Splits, fit: Fit) -> np.ndarray:
        """As `extra`, but at the usage midway between the sides. Pooled usage leans toward the larger side."""
        technical, biological = self.parts(splits)
        pull = np.abs(fit.contrast[:, -1]) + 1e-300
        midway = splits.usage * (pull * np.exp(splits.log_odds[0].clip(-3, 1))).sum(1) / pull.sum(1)
        change = (1 - midway.clip(max=0.9)) ** 2 - (1 - splits.usage) ** 2
        stretch = (1 + change / splits.mixing.clip(1e-9)).clip(0.7, 3)
        return technical * self.technical + biological * stretch[:, None] * self.biological**_NOISY_POWER

    def fit(self, splits: Splits, design: Design) -> Fit:
        values, counting = splits.log_odds
        return weighted_fit(values, counting + self.extra(splits), design)


def finite(variance: np.ndarray) -> np.ndarray:
    """Libraries with no reads have no weight, so any finite variance serves for them."""
    return np.where(np.isfinite(variance), variance, 0)


def learn_variation(
    splits: Splits, design: Design, systematic: np.ndarray | None = None, libraries_like: Variation | None = None
) -> Variation:
    """With `libraries_like`, the libraries' multipliers are taken from there, where more regions stood behind them."""
    variation = replace(_learn_components(splits, design, libraries_like), least_error=_LEAST_ERROR)
    return _with_prior(variation if systematic is None else replace(variation, systematic=systematic), splits, design)


def common_extra(splits: Splits, design: Design) -> np.ndarray:
    """The variance beyond counting noise, if all libraries are alike."""
    alike = np.ones(len(design.strata))
    like = Variation(PRIOR_TERMS, alike, alike, np.ones(1), np.ones(1), np.zeros(3))
    return _learn_components(splits, design, like).extra(splits)


def _learn_components(splits: Splits, design: Design, like: Variation | None = None) -> Variation:
    multipliers = (like.technical, like.biological) if like else np.ones((2, len(design.strata)))
    variation = Variation(PRIOR_TERMS, multipliers[0], multipliers[1], np.ones(1), np.ones(1), np.zeros(3))
    if design.df == 0:
        return variation
    for round_ in range(6):
        fit = variation.fit(splits, design)
        variation = replace(variation, terms=_terms(variation, splits, fit))
        if round_ and not like:
            variation = _with_multipliers(variation, splits, variation.fit(splits, design))
    return variation


def _excess(fit: Fit, cap: float) -> np.ndarray:
    """Squared standardised residuals, less the 1 that they would average if the variances were right."""
    standardised = fit.weight * fit.residual**2 / fit.freedom.clip(1e-9)
    return np.where(fit.freedom > 0, standardised.clip(max=cap) - 1, 0)


def _terms(variation: Variation, splits: Splits, fit: Fit) -> np.ndarray:
    """One scoring step, on each row's residual sum of squares."""
    df = fit.freedom.sum(1)
    share = fit.weight * fit.freedom / df.clip(1e-9)[:, None]
    technical = share @ variation.technical
    features = np.column_stack(
        [
            (share * finite(splits.log_odds[1])) @ variation.technical,
            technical * splits.roughness,
            technical * splits.distance,
            share @ variation.biological * splits.mixing,
        ]
    )
    excess = (_excess(fit, OUTLIER_CAP) * fit.freedom).sum(1) / df.clip(1e-9)
    terms = nonnegative_fit(features, features @ variation.terms + excess, df / (1 + df / 8))
    rows = len(np.unique(splits.region[df > 0]))
    return np.maximum((rows * terms + PRIOR_ROWS * PRIOR_TERMS) / (rows + PRIOR_ROWS), LEAST_TERMS)


def _with_multipliers(variation: Variation, splits: Splits, fit: Fit) -> Variation:
    """One scoring step for each library. A library may be noisier than the median one, never quieter."""
    excess = _excess(fit, _LIBRARY_CAP)
    features = np.stack([part * fit.weight for part in variation.parts(splits)])
    current = np.stack([variation.technical, variation.biological], axis=1)
    information = np.einsum("ars,brs,rs->sab", features, features, fit.freedom**2) / 4
    score = np.einsum("ars,rs->sa", features, excess * fit.freedom) / 4
    pull = 1 / current**2  # toward 1, so that a few regions cannot single a library out
    step = np.linalg.solve(information + pull[:, :, None] * np.eye(2), (score - pull * (current - 1))[:, :, None])
    multipliers = (current + 0.7 * step[:, :, 0]).clip(current / 3, current * 4)
    typical = np.quantile(multipliers, 0.5, axis=0, method="lower")
    technical, biological = (multipliers / typical).clip(1).T
    terms = variation.terms * typical[[0, 0, 0, 1]]
    return replace(variation, terms=terms, technical=technical, biological=biological)


def learn_systematic(controls: Splits, design: Design) -> np.ndarray:
    if len(controls.region) == 0:
        return np.zeros(3)
    variation = _learn_components(controls, design)
    if design.df == 0:
        variation = replace(variation, terms=LEAST_TERMS)
    fit = variation.fit(controls, design)
    return fit_systematic(controls, fit, fit.variance_of(finite(1 / fit.weight.clip(1e-300))))


def _with_prior(variation: Variation, splits: Splits, design: Design) -> Variation:
    log_factors = factor_prior.log_factor_grid(design.df)
    rows_a_region = max(len(splits.region) / max(len(np.unique(splits.region)), 1), 1)

    def unreplicated(trial: Variation) -> tuple[np.ndarray, float, Variation]:
        (values, counting), fit = splits.log_odds, trial.fit(splits, design)
        fixed = fit.variance_of(finite(counting)) + systematic_variance(trial.systematic, splits, fit) + 1e-12
        variance = fixed[:, -1:] + fit.variance_of(trial.extra(splits))[:, -1:] * np.exp(log_factors)
        effect = fit.apply(values)[:, -1]
        return *factor_prior.from_effects(effect, variance, splits.mixing, log_factors, rows_a_region), trial

    if design.df or not design.tested:
        summary = residual_summary(variation.fit(splits, design), variation.extra(splits))
        prior = factor_prior.from_residuals(summary, log_factors, rows_a_region)
    else:
        trials = (replace(variation, terms=PRIOR_TERMS * np.repeat(balance, (3, 1))) for balance in _BALANCES)
        prior, _, variation = max(map(unreplicated, trials), key=lambda found: found[1])
    return replace(variation, factors=np.exp(log_factors[prior > 1e-14]), prior=prior[prior > 1e-14])


def residual_summary(fit: Fit, extra: np.ndarray) -> Scatter:
    """In two groups: the libraries whose share of `extra` is high, which say most about the factor, and the rest."""
    share = fit.weight * extra
    high = share > (share * fit.freedom).sum(1, keepdims=True) / fit.freedom.sum(1, keepdims=True).clip(1e-9)
    df, squares, shares = (
        np.column_stack([upper := (values * high).sum(1), values.sum(1) - upper])
        for values in (fit.freedom, fit.weight * fit.residual**2, share * fit.freedom)
    )
    return Scatter(df, squares, (shares / df.clip(1e-9)).clip(0, 1))
