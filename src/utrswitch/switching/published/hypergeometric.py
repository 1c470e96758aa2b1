"""Two-by-two tables with fixed margins: `s` target reads among the first `n`, and `targets` among all `reads`."""

import math

import numpy as np

from utrswitch.stats.jit import kernel

# Most counts are small, and a look-up is several times quicker than a logarithm.
_TABLED = 1 << 13
_X_LOG_X = np.arange(_TABLED) * np.log(np.arange(_TABLED).clip(1))
_LOG_FACTORIAL = np.array([math.lgamma(n + 1) for n in range(_TABLED)])


@kernel
def x_log_x(x: int) -> float:
    return _X_LOG_X[x] if x < _TABLED else x * math.log(x)


@kernel
def _log_factorial(n: int) -> float:
    return _LOG_FACTORIAL[n] if n < _TABLED else math.lgamma(n + 1)


@kernel
def log_choose(n: int, k: int) -> float:
    return _log_factorial(n) - _log_factorial(k) - _log_factorial(n - k)


@kernel
def log_likelihood_ratio(s: int, n: int, targets: int, reads: int) -> float:
    """Of one share before the cut and another after it, against one share throughout."""
    before = x_log_x(s) + x_log_x(n - s) - x_log_x(n)
    after = x_log_x(targets - s) + x_log_x(reads - n - targets + s) - x_log_x(reads - n)
    return before + after - (x_log_x(targets) + x_log_x(reads - targets) - x_log_x(reads))


@kernel
def log_upper_tail(s: int, n: int, targets: int, reads: int, odds_ratio: float) -> float:
    """Log of the sum from `s` upward of C(n, s) C(reads - n, targets - s) odds_ratio^s. `s` is at or past the mode."""
    term = total = 1.0
    for step in range(s, min(n, targets)):
        term *= odds_ratio * (n - step) * (targets - step) / ((step + 1.0) * (reads - n - targets + step + 1))
        total += term
        if term < 1e-14 * total:
            break
    return log_choose(n, s) + log_choose(reads - n, targets - s) + s * math.log(odds_ratio) + math.log(total)
