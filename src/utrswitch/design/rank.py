"""Rank of a design that has a mean for each stratum."""

import numpy as np

_TOLERANCE = 1e-8


def independent_columns(columns: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Mark the columns (samples by columns) that the strata and the columns to their left do not explain."""
    sizes = np.bincount(strata)
    basis = np.zeros_like(columns, dtype=float)
    independent = np.zeros(columns.shape[1], dtype=bool)
    for index, column in enumerate(columns.T):
        residual = column - (np.bincount(strata, column) / sizes)[strata]
        for _ in range(2):  # the second pass removes the rounding error of the first
            residual -= basis[:, :index] @ (basis[:, :index].T @ residual)
        length = np.linalg.norm(residual)
        if length > _TOLERANCE * np.linalg.norm(column):
            basis[:, index], independent[index] = residual / length, True
    return independent
