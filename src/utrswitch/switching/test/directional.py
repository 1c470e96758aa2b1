"""The directional multiple-testing procedure of Wang, Wei and Li (2014)."""

import numpy as np

from utrswitch.stats.fdr import benjamini_hochberg


def directional_calls(p_change: np.ndarray, p_direction: np.ndarray, alpha: float) -> np.ndarray:
    """Which rows are called, at a mixed directional FDR of `alpha`.

    Benjamini-Hochberg on `p_change` rejects R of m rows. Each of those is called if its one-sided `p_direction` is
    at most R alpha / m. NaN marks an untested row.
    """
    rejected = benjamini_hochberg(p_change) <= alpha
    tests = max(np.count_nonzero(~np.isnan(p_change)), 1)
    return rejected & (p_direction <= rejected.sum() * alpha / tests)
