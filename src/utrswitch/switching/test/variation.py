"""How much log odds vary beyond counting noise, learnt across regions for one design.

A library's variance at a split is its counting variance plus an extra part. The extra part has a technical term and
a biological term, each with a multiplier for the library, and is scaled by a factor for the region. That factor is
unknown, and has a prior, learnt across regions, that the region's own replicates update.
"""

from dataclasses import dataclass, replace

import numpy as np

from utrswitch.stats.linear import Design, Fit, nonnegative_fit, weighted_fit
from utrswitch.stats.moderation import Scatter, fit_priors
from utrswitch.switching.constants import FACTOR_SPREAD, MOST_USAGE, OUTLIER_CAP, PRIOR_ROWS, PRIOR_TERMS, TAIL_DF
from utrswitch.switching.test.splits import Splits
from utrswitch.switching.test.systematic import SystematicError, fit_systematic
from utrswitch.switching.test.unreplicated import null_factors, null_terms

TERMS = ("counting", "roughness", "distance", "mixing")


@dataclass(frozen=True)
class Variation:
    terms: np.ndarray
    technical: np.ndarray  # a multiplier for each library
    biological: np.ndarray
    factors: np.ndarray  # values that a region's factor can take
    prior: np.ndarray  # and their probabilities
    systematic: SystematicError

    @classmethod
    def assumed(cls, libraries: int) -> "Variation":
        alike, one = np.ones(libraries), np.ones(1)
        return cls(np.array(PRIOR_TERMS), alike, alike, one, one, SystematicError())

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
        ratios = np.exp(splits.log_odds[0].clip(max=1))  # of each library's usage to the pooled one
        midway = np.minimum(splits.usage * (pull * ratios).sum(1) / pull.sum(1), MOST_USAGE)
        stretch = ((1 - midway) / (1 - splits.usage))[:, None] ** 2
        # A noisy library's own swing moves the midpoint, so it gains nothing by that.
        return technical * self.technical + biological * (stretch + (self.biological - 1) * stretch.clip(1))

    def features(self, splits: Splits, weight: np.ndarray) -> np.ndarray:
        """Rows by TERMS: what a unit of each adds to a weighted sum of the libraries' variances."""
        technical = weight @ self.technical
        counting = (weight * finite(splits.log_odds[1])) @ self.technical
        biological = weight @ self.biological * splits.mixing
        return np.column_stack([counting, technical * splits.roughness, technical * splits.distance, biological])

    def fit(self, splits: Splits, design: Design) -> Fit:
        values, counting = splits.log_odds
        return weighted_fit(values, counting + self.extra(splits), design)


def finite(variance: np.ndarray) -> np.ndarray:
    """Libraries with no reads have no weight, so any finite variance serves for them."""
    return np.where(np.isfinite(variance), variance, 0)


def learn_variation(
    splits: Splits, design: Design, systematic: SystematicError | None = None, libraries_like: Variation | None = None
) -> Variation:
    """With `libraries_like`, the libraries' multipliers are taken from there, where more regions stood behind them."""
    variation = _learn_components(splits, design, libraries_like)
    variation = variation if systematic is None else replace(variation, systematic=systematic)
    fit, rows_a_region = variation.fit(splits, design), max(len(splits.region) / max(_regions(splits), 1), 1)
    if design.df == 0 and design.tested:
        effect, squares = fit.apply(splits.log_odds[0])[:, -1], fit.contrast[:, -1] ** 2
        known = fit.variance_of(finite(splits.log_odds[1])) + variation.systematic.variance(splits, fit)
        seen, features = squares.any(1), variation.features(splits, squares)
        terms = null_terms(effect[seen], known[seen, -1], features[seen], splits.mixing[seen], rows_a_region)
        factors, prior = null_factors()
        return replace(variation, terms=terms, factors=factors, prior=prior)
    logs = np.arange(-4, 9, min(0.4, 1.6 / np.sqrt(max(design.df, 1))))  # finer where replicates pin a factor down
    likelihood = residual_summary(fit, variation.extra(splits)).likelihood(np.exp(logs))
    cautious = (1 + (logs / FACTOR_SPREAD) ** 2 / TAIL_DF) ** (-(TAIL_DF + 1) / 2)
    prior = fit_priors([likelihood], cautious[None], PRIOR_ROWS * rows_a_region)[0]
    return replace(variation, factors=np.exp(logs), prior=prior)


def common_extra(splits: Splits, design: Design) -> np.ndarray:
    """The variance beyond counting noise, if all libraries are alike."""
    return _learn_components(splits, design, Variation.assumed(len(design.strata))).extra(splits)


def learn_systematic(controls: Splits, design: Design) -> SystematicError:
    """With no replicates, all that the controls show beyond counting noise is systematic."""
    if len(controls.region) == 0:
        return SystematicError()
    variation = _learn_components(controls, design)
    variation = variation if design.df else replace(variation, terms=np.zeros(len(TERMS)))
    return fit_systematic(controls, variation.fit(controls, design))


def residual_summary(fit: Fit, extra: np.ndarray) -> Scatter:
    """In two groups: the libraries whose share of `extra` is high, which say most about the factor, and the rest."""
    share = fit.weight * extra
    high = share > (share * fit.freedom).sum(1, keepdims=True) / fit.freedom.sum(1, keepdims=True).clip(1e-9)
    df, squares, shares = (
        np.column_stack([upper := (values * high).sum(1), values.sum(1) - upper])
        for values in (fit.freedom, fit.weight * fit.residual**2, share * fit.freedom)
    )
    return Scatter(df, squares, (shares / df.clip(1e-9)).clip(0, 1))


def _regions(splits: Splits) -> int:
    return len(np.unique(splits.region))


def _learn_components(splits: Splits, design: Design, like: Variation | None = None) -> Variation:
    variation = Variation.assumed(len(design.strata))
    if like:
        variation = replace(variation, technical=like.technical, biological=like.biological)
    for round_ in range(6 if design.df else 0):
        variation = replace(variation, terms=_terms(variation, splits, variation.fit(splits, design)))
        if round_ and not like:
            variation = _with_multipliers(variation, splits, variation.fit(splits, design))
    return variation


def _excess(fit: Fit) -> np.ndarray:
    """Squared standardised residuals, less the 1 that they would average if the variances were right."""
    standardised = fit.weight * fit.residual**2 / fit.freedom.clip(1e-9)
    return np.where(fit.freedom > 0, standardised.clip(max=OUTLIER_CAP) - 1, 0)


def _terms(variation: Variation, splits: Splits, fit: Fit) -> np.ndarray:
    """One scoring step, on each row's residual sum of squares."""
    df = fit.freedom.sum(1)
    features = variation.features(splits, fit.weight * fit.freedom / df.clip(1e-9)[:, None])
    excess = (_excess(fit) * fit.freedom).sum(1) / df.clip(1e-9)
    terms = nonnegative_fit(features, features @ variation.terms + excess, df / (df + TAIL_DF))
    rows = len(np.unique(splits.region[df > 0]))
    return np.asarray((rows * terms + PRIOR_ROWS * np.array(PRIOR_TERMS)) / (rows + PRIOR_ROWS))


def _with_multipliers(variation: Variation, splits: Splits, fit: Fit) -> Variation:
    """One damped scoring step for each library. A library may be noisier than the median one, never quieter."""
    features = np.stack([part * fit.weight for part in variation.parts(splits)])
    current = np.stack([variation.technical, variation.biological], axis=1)
    information = np.einsum("ars,brs,rs->sab", features, features, fit.freedom**2) / 4
    score = np.einsum("ars,rs->sa", features, _excess(fit) * fit.freedom) / 4
    pull = 1 / current**2  # toward 1, so that a few regions cannot single a library out
    step = np.linalg.solve(information + pull[:, :, None] * np.eye(2), (score - pull * (current - 1))[:, :, None])
    multipliers = (current + 0.7 * step[:, :, 0]).clip(current / 3, current * 4)
    typical = np.quantile(multipliers, 0.5, axis=0, method="lower")
    technical, biological = (multipliers / typical).clip(1).T
    terms = variation.terms * typical[[0, 0, 0, 1]]
    return replace(variation, terms=terms, technical=technical, biological=biological)
