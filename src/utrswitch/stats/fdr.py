"""False discovery rates."""

import numpy as np


def benjamini_hochberg(p_values: np.ndarray) -> np.ndarray:
    """Return q-values. NaN marks an untested row: it stays NaN and does not count as a test."""
    p_values = np.asarray(p_values, dtype=float)
    tested = np.flatnonzero(~np.isnan(p_values))
    order = tested[np.argsort(p_values[tested])[::-1]]
    q_values = np.full(len(p_values), np.nan)
    q_values[order] = np.minimum.accumulate(p_values[order] * len(order) / np.arange(len(order), 0, -1))
    return q_values


def null_share(p_values: np.ndarray) -> float:
    """Storey's estimate, from the p-values above 0.05. Benjamini-Hochberg may be run at alpha over this.

    So low a threshold keeps the FDR under dependence (Blanchard and Roquain 2009).
    """
    tested = int(np.count_nonzero(~np.isnan(p_values)))
    return float(min((int(np.count_nonzero(p_values > 0.05)) + 1) / 0.95 / max(tested, 1), 1))
