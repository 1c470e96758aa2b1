"""How much replicates vary, learnt across features, and the moderated test that follows from it.

A count of mean m has variance m + phi m^2, which is the beta-binomial's for a small share of a library. Features of
like abundance share a distribution of phi that has no set shape, so a table with erratic features gets a heavy tail.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from utrswitch.mbeta.design import TwoGroups, deviance, pearson
from utrswitch.stats.moderation import Scatter, fit_priors, moderated_p_values

MOST_FEATURES = 20_000
STRATUM_FEATURES = 600
MOST_STRATA = 16
LOWEST_RATIO = 0.03  # of a dispersion to the working one
HIGHEST = 50.0
SMOOTHING = 4.0  # strata
# What is assumed before the data speak, and so nearly all that a handful of features has to go on.
PRIOR_MEDIAN, PRIOR_LOG_SD, PRIOR_FEATURES = 0.08, 1.6, 4.0


class Residuals(NamedTuple):
    """What the replicates say of each feature's dispersion."""

    deviance: np.ndarray
    total: np.ndarray  # about chi-squared, times the feature's variance relative to the working one
    guarded: np.ndarray  # the same, or more where the smaller group's replicates disagree much more than the rest
    df: np.ndarray
    counting: np.ndarray  # the part of the working variance that is counting noise

    def scatter(self, squares: np.ndarray) -> Scatter:
        return Scatter(self.df[:, None], squares[:, None], 1 - self.counting[:, None])


@dataclass(frozen=True)
class DispersionModel:
    design: TwoGroups
    library_noise: np.ndarray  # multiplies phi in each library; at least 1
    edges: np.ndarray  # the levels that divide the strata of abundance
    working: np.ndarray  # a typical phi for each stratum, at which means are fitted
    grid: np.ndarray  # multiples of the working phi
    prior: np.ndarray  # grid by strata

    def strata(self, counts: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.edges, self.design.level(counts))

    def dispersion(self, strata: np.ndarray) -> np.ndarray:
        return np.outer(self.library_noise, self.working[strata])

    def log_fold_change(self, counts: np.ndarray) -> np.ndarray:
        return self.design.log_fold_change(counts, self.dispersion(self.strata(counts)))

    def p_values(self, counts: np.ndarray, discount: float = 1) -> np.ndarray:
        """The tail of `discount` times the likelihood ratio, averaged over the dispersions that replicates allow."""
        strata = self.strata(counts)
        dispersion = self.dispersion(strata)
        residuals = _residuals(counts, self.design, dispersion, self.library_noise)
        null = self.design.null_means(counts, dispersion)
        ratio = discount * np.maximum(deviance(counts, null, dispersion).sum(axis=0) - residuals.deviance, 0)
        posterior = residuals.scatter(residuals.guarded).posterior(self.grid, self.prior.T[strata])
        counting = _counting_part_of_contrast(null, dispersion, self.design.target)
        variances = np.column_stack([counting, 1 - counting, 0 * counting])
        return moderated_p_values(ratio[:, None], variances[:, None], self.grid, posterior)

    def simulate(self, counts: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Features with the abundance and block effects of `counts`, a fresh dispersion, and no change."""
        strata = self.strata(counts)
        means = self.design.null_means(counts, self.dispersion(strata))
        drawn = (random.random(len(strata)) > self.prior.cumsum(axis=0)[:-1, strata]).sum(axis=0)
        dispersion = np.outer(self.library_noise, np.minimum(self.grid[drawn] * self.working[strata], HIGHEST))
        variation = random.standard_gamma(1 / dispersion) * dispersion
        # A log-normal has the longer upper tail, and few replicates cannot tell the two apart: draw half from each.
        spread = np.minimum(dispersion[:, ::2], 3)  # the log variance that gives the same deviance
        variation[:, ::2] = np.exp(np.sqrt(spread) * random.standard_normal(spread.shape) - spread / 2)
        return random.poisson(np.minimum(variation * means, 1e18)).astype(float)


def fit_dispersions(counts: np.ndarray, design: TwoGroups) -> DispersionModel:
    """`counts` has its features in order of rising level."""
    counts = counts[:, :: -(-counts.shape[1] // MOST_FEATURES)]
    levels = design.level(counts)
    wanted = int(np.clip(len(levels) // STRATUM_FEATURES, 1, MOST_STRATA))
    edges = np.unique(levels[np.arange(1, wanted) * len(levels) // wanted])
    edges = edges[edges < levels.max()]
    strata = np.searchsorted(edges, levels)
    members = [strata == stratum for stratum in range(len(edges) + 1)]

    noise, working = np.ones(len(counts)), np.full(len(members), PRIOR_MEDIAN)
    for stage in range(3):
        if stage == 2:
            noise = _library_noise(counts[:, -2000:], design, working[strata[-2000:]])
        residuals = _residuals(counts, design, np.outer(noise, working[strata]), noise)
        working = working * [_typical_ratio(residuals, chosen) for chosen in members]
        working = np.clip(working, 0.003, 3)
    residuals = _residuals(counts, design, np.outer(noise, working[strata]), noise)

    step = min(0.35, np.sqrt(2 / max(residuals.df.max(), 1)))  # finer than any feature can resolve
    grid = np.exp(step * np.arange(round(np.log(LOWEST_RATIO) / step), np.log(HIGHEST / working.min()) / step))
    likelihood = residuals.scatter(residuals.total).likelihood(grid)
    prior = _fit_prior([likelihood[chosen] for chosen in members], np.outer(grid, working))
    return DispersionModel(design, noise, edges, working, grid, prior)


def _residuals(counts: np.ndarray, design: TwoGroups, dispersion: np.ndarray, noise: np.ndarray) -> Residuals:
    means = design.full_means(counts, dispersion)
    deviances, squares = deviance(counts, means, dispersion), pearson(counts, means, dispersion)
    freedom = design.freedom(1 / noise)[:, None] * (means > 1e-3)  # zeros agree with each other for nothing
    df = freedom.sum(axis=0)
    counting = (freedom / (1 + dispersion * means)).sum(axis=0) / np.maximum(df, 1e-9)

    def summed(weights: np.ndarray) -> np.ndarray:
        # The deviance makes too little of one high count, and Pearson's sum too little of one low count.
        return np.asarray(np.maximum(weights @ deviances, weights @ squares) * df / np.maximum(weights @ freedom, 1e-6))

    # Pooling lets a large group drown out one wild count in a small one. Welch's weights do not, but they are noisy,
    # so they count only where they give over twice the pooled variance.
    group_size = np.where(design.target, design.target.sum(), (~design.target).sum())
    total = summed(np.ones(len(counts)))
    guarded = np.maximum(total, summed(1 / (group_size * (group_size - 1))) / 2)
    return Residuals(deviances.sum(axis=0), total, guarded, df, counting)


def _counting_part_of_contrast(means: np.ndarray, dispersion: np.ndarray, target: np.ndarray) -> np.ndarray:
    counting = 1 / (1 + dispersion * means)
    weights = means * counting
    totals = [weights[side].sum(axis=0) + 1e-12 for side in (~target, target)]
    parts = [(weights * counting)[side].sum(axis=0) for side in (~target, target)]
    return np.asarray((parts[0] / totals[0] ** 2 + parts[1] / totals[1] ** 2) / (1 / totals[0] + 1 / totals[1]))


def _typical_ratio(residuals: Residuals, chosen: np.ndarray) -> float:
    """The factor by which the working dispersion of these features is off, with the wildest reined in."""
    variance = residuals.total[chosen] / np.maximum(residuals.df[chosen], 1)
    counting = residuals.counting[chosen].mean()
    typical = np.minimum(variance, np.quantile(variance, 0.9)).mean()
    return float(max((typical - counting) / max(1 - counting, 1e-9), 0.05))


def _library_noise(counts: np.ndarray, design: TwoGroups, working: np.ndarray) -> np.ndarray:
    """Scale each library's dispersion until it has its due part of the residuals. None counts above the median one."""
    noise, caution = np.ones(len(counts)), 10  # features' worth of belief that libraries are alike
    for _ in range(15):
        dispersion = np.outer(noise, working)
        means = design.full_means(counts, dispersion)
        freedom = design.freedom((means / (1 + dispersion * means)).mean(axis=1))
        squares = pearson(counts, means, dispersion)
        shares = (squares * freedom.sum() / (squares.sum(axis=0) + 1e-9)).sum(axis=1)
        noise *= (shares + caution / noise) / (shares.sum() * freedom / freedom.sum() + caution)
        noise = np.clip(noise / np.median(noise), 0.2, 100)
    return np.maximum(noise, 1)


def _fit_prior(likelihoods: list[np.ndarray], dispersions: np.ndarray) -> np.ndarray:
    """Fit each stratum's weights on the grid by EM, smoothed towards its neighbours and the cautious prior."""
    cautious = (1 + (np.log(dispersions / PRIOR_MEDIAN) / PRIOR_LOG_SD) ** 2 / 8) ** -4.5  # a t with 8 df
    order = np.arange(len(likelihoods))
    neighbours = np.exp(-(((order[:, None] - order) / SMOOTHING) ** 2) / 2)
    return fit_priors(likelihoods, cautious.T, PRIOR_FEATURES, neighbours).T
