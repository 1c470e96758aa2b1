"""Two groups of libraries, perhaps in blocks, and the fit of overdispersed counts to them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

TINY = 1e-9


@dataclass(frozen=True)
class TwoGroups:
    factors: np.ndarray  # relative library sizes, with a mean of 1
    target: np.ndarray  # True in the target, False in the reference
    blocks: np.ndarray | None = None  # codes of one blocking factor
    covariates: np.ndarray | None = None  # libraries by further columns to adjust for

    @cached_property
    def _members(self) -> np.ndarray:
        codes = np.zeros(len(self.target)) if self.blocks is None else self.blocks
        return np.asarray(np.unique(codes)[:, None] == codes, dtype=float)

    @cached_property
    def _columns(self) -> np.ndarray:
        """The blocks, the covariates and last the target, as the columns of a model."""
        covariates = [] if self.covariates is None else list(self.covariates.T)
        return np.array([*self._members, *covariates, self.target], dtype=float).T

    @cached_property
    def _slopes(self) -> np.ndarray:
        """The columns past the blocks, made orthogonal so that they can be fitted one at a time."""
        slopes = np.linalg.qr(self._columns)[0].T[len(self._members) :]
        return np.asarray(slopes / np.abs(slopes).max(axis=1, keepdims=True))

    @property
    def is_adjusted(self) -> bool:
        return self._columns.shape[1] > 2

    @property
    def residual_df(self) -> int:
        return int(self._columns.shape[0] - self._columns.shape[1])

    def scaled(self, counts: np.ndarray) -> np.ndarray:
        return np.asarray(counts / self.factors[:, None])

    def level(self, counts: np.ndarray) -> np.ndarray:
        """Each feature's count in a library of average size, blind to the groups."""
        return np.asarray(counts.sum(axis=0) / self.factors.sum())

    def null_means(self, counts: np.ndarray, dispersion: np.ndarray) -> np.ndarray:
        return self._fit(counts, dispersion, self._members, self._slopes[:-1])

    def full_means(self, counts: np.ndarray, dispersion: np.ndarray) -> np.ndarray:
        if self.is_adjusted:
            return self._fit(counts, dispersion, self._members, self._slopes)
        return self._fit(counts, dispersion, np.array([~self.target, self.target], dtype=float), self._slopes[:0])

    def _fit(self, counts: np.ndarray, dispersion: np.ndarray, members: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """Negative binomial means, a term at a time. A group's mean has Baggerly's weights, at a known spread."""
        means = np.outer(self.factors, self.level(counts) + TINY)
        for _ in range(10 if len(slopes) else 3):
            weights = 1 / (1 + dispersion * means)
            ratio = (members @ (weights * counts) + TINY) / (members @ (weights * means) + TINY)
            means *= ratio[members.argmax(axis=0)]
            for slope in slopes:
                weights = 1 / (1 + dispersion * means)
                information = weights**2 * means * (1 + dispersion * np.maximum(counts, means))  # never overshoots
                step = slope @ (weights * (counts - means)) / (slope**2 @ information + TINY)
                means *= np.exp(np.outer(slope, np.clip(step, -1, 1)))
        return means

    def freedom(self, weights: np.ndarray) -> np.ndarray:
        """Each library's part of the residual degrees of freedom, when libraries have these weights."""
        basis = np.linalg.qr(self._columns * np.sqrt(weights)[:, None])[0]
        return np.asarray(np.maximum(1 - (basis**2).sum(axis=1), 0))

    def log_fold_change(self, counts: np.ndarray, dispersion: np.ndarray) -> np.ndarray:
        """The target's coefficient. Half a count is added to a library of average size, so that it stays finite."""
        means = self.full_means(counts + 0.5 * self.factors[:, None], dispersion)
        return np.asarray(self._slopes[-1] @ np.log(self.scaled(means)) / (self._slopes[-1] @ self.target))


def deviance(counts: np.ndarray, means: np.ndarray, dispersion: np.ndarray) -> np.ndarray:
    """Twice the negative binomial log-likelihood that each mean loses to a perfect fit. Counts may be fractions."""
    relative = (1 + dispersion * counts) / (1 + dispersion * means)
    terms = counts * np.log((counts + TINY) / (means + TINY)) - (counts + 1 / dispersion) * np.log(relative)
    return np.asarray(np.maximum(2 * terms, 0))


def pearson(counts: np.ndarray, means: np.ndarray, dispersion: np.ndarray) -> np.ndarray:
    """Each count's squared residual over its variance."""
    return np.asarray((counts - means) ** 2 / ((means + TINY) * (1 + dispersion * means)))
