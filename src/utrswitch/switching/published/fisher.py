"""Fisher's exact test of an odds ratio against any bound, by the noncentral hypergeometric distribution."""

import math

import numpy as np

from utrswitch.stats.jit import kernel
from utrswitch.switching.published.hypergeometric import log_choose, log_upper_tail

SMALLEST_P = 1e-307
SMOOTH = 20  # from this standard deviation on, every few terms give the same sum as all of them
REACH = 20  # half standard deviations summed on each side of the mode


def fisher_greater(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray, odds_ratio: float = 1.0) -> np.ndarray:
    """One-sided p-values for the tables [[a, b], [c, d]] of whole counts, that ad / bc is above `odds_ratio`."""
    cells = np.array(np.broadcast_arrays(a, b, c, d), np.int64)
    if (cells < 0).any() or not 0 < odds_ratio < math.inf:
        raise ValueError("counts cannot be negative, and the odds ratio must be positive and finite")
    return _p_values(cells.reshape(4, -1), float(odds_ratio)).reshape(cells.shape[1:])


@kernel
def _p_values(cells: np.ndarray, odds_ratio: float) -> np.ndarray:
    p_values = np.ones(cells.shape[1])
    for table in range(len(p_values)):
        s, b, c, d = cells[:, table]
        if s == 0 or d == 0:
            continue
        n, targets, reads = s + b, s + c, s + b + c + d
        mode = _mode(n, targets, reads, odds_ratio)
        log_total = _log_total(mode, n, targets, reads, odds_ratio)
        if s > mode:
            p = math.exp(log_upper_tail(s, n, targets, reads, odds_ratio) - log_total)
        else:
            p = 1 - math.exp(_log_lower_tail(s - 1, n, targets, reads, odds_ratio) - log_total)
        p_values[table] = min(1.0, max(p, SMALLEST_P))
    return p_values


@kernel
def _log_lower_tail(s: int, n: int, targets: int, reads: int, odds_ratio: float) -> float:
    return log_upper_tail(n - s, n, reads - targets, reads, 1 / odds_ratio) + n * math.log(odds_ratio)


@kernel
def _mode(n: int, targets: int, reads: int, odds_ratio: float) -> int:
    low, high = max(0, n + targets - reads), min(n, targets)
    while low < high:
        s = (low + high) // 2
        if odds_ratio * (n - s) * (targets - s) > (s + 1.0) * (reads - n - targets + s + 1):
            low = s + 1
        else:
            high = s
    return low


@kernel
def _log_total(mode: int, n: int, targets: int, reads: int, odds_ratio: float) -> float:
    spread = 1 / math.sqrt(1 / mode + 1 / (n - mode) + 1 / (targets - mode) + 1 / (reads - n - targets + mode))
    if spread < SMOOTH:
        upper = log_upper_tail(mode, n, targets, reads, odds_ratio)
        if mode == max(0, n + targets - reads):
            return upper
        return np.logaddexp(upper, _log_lower_tail(mode - 1, n, targets, reads, odds_ratio))
    stride, total = int(spread / 2), 0.0
    peak = log_choose(n, mode) + log_choose(reads - n, targets - mode)
    for s in range(mode - REACH * stride, mode + REACH * stride + 1, stride):
        total += math.exp(
            log_choose(n, s) + log_choose(reads - n, targets - s) - peak + (s - mode) * math.log(odds_ratio)
        )
    return peak + mode * math.log(odds_ratio) + math.log(total * stride)
