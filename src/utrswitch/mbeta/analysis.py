"""The mBeta t-test of one contrast, from counts to p-values."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal

import numpy as np

from utrswitch.mbeta import nulls, published
from utrswitch.mbeta.design import TwoGroups
from utrswitch.mbeta.dispersion import DispersionModel, fit_dispersions
from utrswitch.mbeta.hidden import hidden_factors, with_factors
from utrswitch.switching.hidden.factors import HiddenFactor

NULL_FEATURES = 100_000
MOST_TABLES = 1000
MOST_NULL_FEATURES = 10_000_000  # about a gigabyte
CHUNK_FEATURES = 4096  # fixed, so that random numbers do not depend on threads

Test = Literal["calibrated", "published", "baggerly", "bootstrap"]
Columns = tuple[np.ndarray, ...]


@dataclass(frozen=True)
class MbetaResult:
    """Arrays have a value for each feature. The fold change and p-value are NaN where it was not tested."""

    statistics: published.BetaStatistics
    omega: float
    null_tables: int
    library_noise: np.ndarray
    tested: np.ndarray
    log_fold_change: np.ndarray
    p_values: np.ndarray
    hidden: list[HiddenFactor]

    @property
    def t_star(self) -> np.ndarray:
        return self.statistics.t * self.statistics.rho / self.omega


@dataclass(frozen=True)
class MbetaTest:
    design: TwoGroups
    test: Test = "calibrated"
    rescale: bool = True  # whether the filter, psi and zeta see counts brought to one library size
    min_mean: float = 5
    null_tables: int | None = None
    most_hidden: int = 5
    seed: int = 1
    workers: int = 1

    def run(self, counts: np.ndarray) -> MbetaResult:
        """Test libraries by features. Each group has two libraries or more, and none is empty."""
        sizes = self.design.factors * counts.sum() / len(counts)
        statistics = published.BetaStatistics(*self._chunked(counts, lambda part, _: self._statistics(part, sizes)))
        tested = self.passes(counts)
        change, p_values = np.full((2, len(tested)), np.nan)
        if not tested.any():
            return MbetaResult(statistics, np.nan, 0, np.ones(len(counts)), tested, change, p_values, [])

        rows = np.flatnonzero(tested)
        rows = rows[np.lexsort((*counts[:, rows], self.design.level(counts)[rows]))]  # row order cannot matter
        kept = np.ascontiguousarray(counts[:, rows])
        hidden = hidden_factors(kept, self.design, self.most_hidden) if self.test == "calibrated" else []
        model = fit_dispersions(kept, with_factors(self.design, hidden))
        tables = self.null_tables or min(-(-NULL_FEATURES // len(rows)), MOST_TABLES)
        tables = min(tables, -(-MOST_NULL_FEATURES // len(rows)))
        templates = np.tile(np.arange(len(rows)), tables)
        passed, null_levels, null_p, *null = self._chunked(
            templates, lambda part, random: self._null_features(model, kept[:, part], sizes, random)
        )
        omega = published.omega(published.BetaStatistics(*null), np.flatnonzero(passed) // len(rows))

        change[rows] = statistics.log_ratio[rows]
        t, df, rho = statistics.t[rows], statistics.df[rows], statistics.rho[rows]
        levels = self.design.level(kept)
        if self.test == "calibrated":
            # Library sizes are fitted to these same features, which uses up one feature's worth of their variation.
            # The null features know the sizes, so they pay nothing.
            discount = 1 - 1 / len(rows)
            change[rows], model_p = self._chunked(
                kept, lambda part, _: (model.log_fold_change(part), model.p_values(part, discount))
            )
            p_values[rows] = nulls.calibrated_p_values(model_p, levels, null_p, null_levels)
        elif self.test == "bootstrap":
            resampled = self._chunked(templates, lambda part, random: self._resampled(kept[:, part], sizes, random))
            p_values[rows] = nulls.resampled_p_values(np.abs(t * rho), levels, *resampled)
        else:
            p_values[rows] = published.t_p_values(t if self.test == "baggerly" else t * rho / omega, df)
        return MbetaResult(statistics, omega, tables, model.library_noise, tested, change, p_values, hidden)

    def scaled(self, counts: np.ndarray) -> np.ndarray:
        return self.design.scaled(counts) if self.rescale else counts

    def passes(self, counts: np.ndarray) -> np.ndarray:
        mean = self.scaled(counts).mean(axis=0)
        return np.asarray((mean >= self.min_mean) & (mean > 0))

    def _statistics(self, counts: np.ndarray, sizes: np.ndarray) -> published.BetaStatistics:
        return published.beta_statistics(counts, self.scaled(counts), sizes, self.design.target)

    def _null_features(
        self, model: DispersionModel, templates: np.ndarray, sizes: np.ndarray, random: np.random.Generator
    ) -> Columns:
        counts = model.simulate(templates, random)
        passed = self.passes(counts)
        counts = np.ascontiguousarray(counts[:, passed])
        return passed, self.design.level(counts), model.p_values(counts), *self._statistics(counts, sizes)

    def _resampled(self, templates: np.ndarray, sizes: np.ndarray, random: np.random.Generator) -> Columns:
        statistics = self._statistics(nulls.resample(templates, self.design, random), sizes)
        return np.abs(statistics.t * statistics.rho), self.design.level(templates)

    def _chunked(
        self, values: np.ndarray, work: Callable[[np.ndarray, np.random.Generator], Columns]
    ) -> list[np.ndarray]:
        """Work on features in pieces that fit the processor's cache, and join each of the results."""

        def piece(start: int) -> Columns:
            return work(values[..., start : start + CHUNK_FEATURES], np.random.default_rng([self.seed, start]))

        with ThreadPoolExecutor(self.workers) as pool:
            pieces = list(pool.map(piece, range(0, values.shape[-1], CHUNK_FEATURES)))
        return [np.concatenate(column) for column in zip(*pieces, strict=True)]
