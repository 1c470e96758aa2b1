"""The change-point p-value of a region too deep for the exact sum. Its cost does not grow with the reads.

The p-value is a sum over cuts: the chance of reaching the statistic there, times the chance that no earlier cut has.
The first factor is exact wherever counts are few enough to matter. The second comes from the Gaussian limit, in which
the signed root of twice the ratio is an Ornstein-Uhlenbeck process, followed on a grid near the boundary.
Against the exact sum, the error was within 3% for p below 0.1, and within 7% above it.
"""

import math

import numpy as np

from utrswitch.stats.jit import kernel
from utrswitch.switching.published.hypergeometric import log_choose, log_likelihood_ratio, log_upper_tail

OVERSHOOT = 0.5826  # the mean overshoot of a Gaussian walk, in steps
LAYER = 10  # log units inside the boundary beyond which an earlier crossing is negligible
CELL = 0.1  # log units in a cell of the grid


@kernel
def approximate_p(before: np.ndarray, targets: int, reads: int, limit: float) -> float:
    """`before` holds the number of reads before each cut, and `limit` is the observed log likelihood ratio."""
    bound = max(math.sqrt(2 * limit), 0.1)
    depth = min(bound, LAYER / bound)
    inside = math.ceil(depth * max(bound, 3.0) / CELL)
    width = depth / inside
    outside = math.ceil((math.sqrt(bound**2 + 2 * LAYER) - bound) / width)
    # Cell i lies at bound - (i - outside + 0.5) * width, and holds the chance of no earlier crossing, given that value.
    clear, updated = np.ones(outside + inside), np.empty(outside + inside)
    scaled_p, last_time, last_used, longest = 0.0, -np.inf, -np.inf, 0.0
    for n in before:
        time = math.log(n / (reads - n))
        last_time, longest = time, max(longest, time - last_time)
        spread = math.sqrt(-math.expm1(last_used - time))
        if spread < width:  # too fine for the grid: taken together with the next cuts
            continue
        if n > before[0]:
            _step_back(clear, updated, outside, bound, width, spread, depth == bound)
            clear, updated = updated, clear
        first = weight = 0.0
        for cell in range(outside):
            density = math.exp((bound**2 - (bound + (outside - cell - 0.5) * width) ** 2) / 2)
            first, weight = first + density * clear[cell], weight + density
        skipped = OVERSHOOT * bound * (spread - math.sqrt(-math.expm1(-longest)))
        room = max(0.0, 1 - scaled_p * math.exp(-limit))
        scaled_p += _scaled_tails(n, targets, reads, limit) * first / weight * (1 + skipped * room)
        last_used, longest = time, 0.0
    return min(1.0, math.exp(math.log(scaled_p) - limit))


@kernel
def _step_back(
    clear: np.ndarray, updated: np.ndarray, outside: int, bound: float, width: float, spread: float, mirrored: bool
) -> None:
    """Average the last cut's chances over where the process was then. `mirrored` means that the grid reaches 0."""
    inside, correlation, cells = len(clear) - outside, math.sqrt(1 - spread**2), spread / width
    for cell in range(len(clear)):
        centre = (bound - correlation * (bound - (cell - outside + 0.5) * width)) / width - 0.5
        low = max(0, math.ceil(centre - 6 * cells))
        high = min(inside * (1 + mirrored), math.ceil(centre + 6 * cells))
        chance = 0.0 if mirrored else math.erfc((inside - 0.5 - centre) / cells / math.sqrt(2)) / 2
        density = math.exp(-(((low - centre) / cells) ** 2) / 2) / (cells * math.sqrt(2 * math.pi))
        ratio, bend = math.exp((centre - low - 0.5) / cells**2), math.exp(-1 / cells**2)
        for earlier in range(low, high):
            chance += density * clear[outside + min(earlier, 2 * inside - 1 - earlier)]
            density, ratio = density * ratio, ratio * bend
        updated[cell] = min(chance, 1.0)


@kernel
def _scaled_tails(n: int, targets: int, reads: int, limit: float) -> float:
    """exp(limit) times the chance that the ratio reaches `limit` at the cut after `n` reads."""
    if n * (1 - n / reads) * (targets / reads) * (1 - targets / reads) > 1000 * (limit + 10):
        if limit < 500:
            return math.erfc(math.sqrt(limit)) * math.exp(limit)
        return (1 - 0.5 / limit) / math.sqrt(math.pi * limit)
    tails = 0.0
    for group in (targets, reads - targets):
        low, high = math.ceil(n * (group / reads)), min(n, group) + 1
        while low < high:
            s = (low + high) // 2
            low, high = (low, s) if log_likelihood_ratio(s, n, group, reads) >= limit else (s + 1, high)
        if low <= min(n, group):
            tails += math.exp(log_upper_tail(low, n, group, reads, 1.0) - log_choose(reads, group) + limit)
    return tails
