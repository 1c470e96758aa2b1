"""Weighted least squares for many rows that share one design."""

from dataclasses import dataclass

import numpy as np

from utrswitch.stats.jit import kernel


@dataclass(frozen=True)
class Design:
    """A mean for each stratum, plus columns. Strata are absorbed, so a hundred donors cost no more than none."""

    strata: np.ndarray  # a code from 0 for each library
    columns: np.ndarray  # libraries by columns; the tested ones come last, and the reported one last of all
    tested: int
    counted: np.ndarray | None = None  # False for a library that is a copy of another, and so gets no weight

    @classmethod
    def of_groups(cls, groups: np.ndarray) -> "Design":
        return cls(np.unique(groups, return_inverse=True)[1], np.empty((len(groups), 0)), 0)

    @property
    def df(self) -> int:
        strata = self.strata if self.counted is None else self.strata[self.counted]
        return max(len(strata) - len(np.unique(strata)) - self.columns.shape[1], 0)


@dataclass(frozen=True)
class Fit:
    contrast: np.ndarray  # rows by tested directions by libraries; zero where a direction cannot be estimated
    residual: np.ndarray  # rows by libraries, as are the next two
    freedom: np.ndarray  # 1 - leverage; 0 for a library with no data
    weight: np.ndarray
    untested_information: np.ndarray  # by row: the log determinant of that of the means and the untested columns

    @property
    def log_determinant(self) -> np.ndarray:
        """What the variances add to -2 log likelihood, once the means and untested columns are integrated out."""
        return self.untested_information - np.log(np.where(self.weight > 0, self.weight, 1)).sum(1)

    def apply(self, values: np.ndarray) -> np.ndarray:
        """The uncorrelated tested effects of per-library values, as rows by directions."""
        return np.einsum("rts,rs->rt", self.contrast, values)

    def variance_of(self, variances: np.ndarray) -> np.ndarray:
        return np.einsum("rts,rts,rs->rt", self.contrast, self.contrast, variances)


def weighted_fit(values: np.ndarray, variance: np.ndarray, design: Design) -> Fit:
    """Fit each row. A library of infinite variance drops out of that row."""
    weight = np.ascontiguousarray((1 if design.counted is None else design.counted) / variance)
    columns = np.ascontiguousarray(design.columns.T, dtype=float)
    strata = design.strata.astype(np.int64)
    values = np.array(values, float, order="C")
    contrast, residual, freedom, information = _gram_schmidt(values, weight, strata, columns, design.tested)
    return Fit(contrast, residual, freedom, weight, information)


@kernel
def _gram_schmidt(
    values: np.ndarray, weight: np.ndarray, strata: np.ndarray, columns: np.ndarray, tested: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    rows, libraries = values.shape
    width = len(columns)
    contrast, information = np.zeros((rows, tested, libraries)), np.zeros(rows)
    groups = strata.max() + 1
    residual, freedom = np.zeros((rows, libraries)), np.zeros((rows, libraries))
    basis, norm = np.empty((width + 1, libraries)), np.empty(width + 1)  # the values ride along as a last column
    mass, total = np.empty(groups), np.empty(groups)
    for row in range(rows):
        w = weight[row]
        mass[:] = 1e-300
        for i in range(libraries):
            mass[strata[i]] += w[i]
        for j in range(width + 1):
            column, size = basis[j], 0.0
            total[:] = 0.0
            for i in range(libraries):
                column[i] = columns[j, i] if j < width else values[row, i]
                total[strata[i]] += w[i] * column[i]
                size += w[i] * column[i] ** 2
            for i in range(libraries):
                column[i] -= total[strata[i]] / mass[strata[i]]
            for k in range(j):
                along = 0.0
                for i in range(libraries):
                    along += w[i] * column[i] * basis[k, i]
                for i in range(libraries):
                    column[i] -= basis[k, i] * along / norm[k]
            left = 0.0
            for i in range(libraries):
                left += w[i] * column[i] ** 2
            norm[j] = left if left > 1e-12 * size else np.inf  # a column that others explain counts for nothing
            if j < width - tested and norm[j] < np.inf:
                information[row] += np.log(norm[j])
        for group in range(groups):
            if mass[group] > 1e-299:
                information[row] += np.log(mass[group])
        for i in range(libraries):
            if w[i] > 0:
                leverage = w[i] / mass[strata[i]]
                for j in range(width):
                    leverage += w[i] * basis[j, i] ** 2 / norm[j]
                freedom[row, i] = 1 - leverage if leverage < 1 - 1e-9 else 0.0
                residual[row, i] = basis[width, i]
                for j in range(tested):
                    contrast[row, j, i] = w[i] * basis[width - tested + j, i] / norm[width - tested + j]
    return contrast, residual, freedom, information


def nonnegative_fit(features: np.ndarray, target: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Weighted least squares with no negative coefficient, for a few features."""
    weighted = features.T * weight
    gram, moment = weighted @ features, weighted @ target
    coefficients = np.zeros(len(moment))
    active = np.diag(gram) > 0
    while active.any():
        scale = np.sqrt(np.diag(gram)[active])
        scaled = gram[np.ix_(active, active)] / np.outer(scale, scale) + 1e-9 * np.eye(len(scale))
        solution = np.linalg.solve(scaled, moment[active] / scale)
        if solution.min() >= 0:
            coefficients[active] = solution / scale
            break
        active[np.flatnonzero(active)[solution.argmin()]] = False
    return coefficients
