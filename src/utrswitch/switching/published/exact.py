"""The change-point statistic of Wang, Wei and Li (2014), and its p-value under permutation of the reads' labels.

A random permutation is a run of independent labels, given their sum. So the distribution of the running count of
target reads is carried from cut to cut by binomial convolution. At each cut, the counts that reach the observed
statistic are taken out, weighted by the chance that the other reads complete the sum. The p-value is then a sum of
positive terms, and keeps its digits however small it is.
"""

import math

import numpy as np

from utrswitch.stats.jit import kernel
from utrswitch.switching.published.crossing import approximate_p
from utrswitch.switching.published.fisher import SMALLEST_P
from utrswitch.switching.published.hypergeometric import log_choose, log_likelihood_ratio, x_log_x

MOST_WORK = 3e8  # multiplications; about a twentieth of a second
NEGLIGIBLE = 30  # paths this many log units less likely than the p-value are left out
SCALE = 2.0**900  # keeps probabilities near 1e-300 clear of underflow


@kernel
def exact_test(target: np.ndarray, total: np.ndarray) -> tuple[float, int, float]:
    """Return the largest log likelihood ratio, the last occupied position before its cut, and the p-value.

    The arrays hold whole counts for each position, 5' to 3'. Of tied cuts the first wins. With nothing to test the
    statistic is 0 and the p-value 1. P-values below SMALLEST_P are given as that. A region that needs more than
    MOST_WORK, which takes some 50,000 to 300,000 reads, gets `approximate_p`.
    """
    targets, reads = int(target.sum()), int(total.sum())
    before, ratios, positions = np.empty(len(total), np.int64), np.empty(len(total)), np.empty(len(total), np.int64)
    s = n = cuts = 0
    for position in range(len(total)):
        if not 0 <= target[position] <= total[position]:
            raise ValueError("target counts must lie between 0 and the total")
        s, n = s + int(target[position]), n + int(total[position])
        if total[position] > 0 and n < reads:
            before[cuts], ratios[cuts], positions[cuts] = n, log_likelihood_ratio(s, n, targets, reads), position
            cuts += 1
    if cuts == 0:
        return 0.0, 0, 1.0
    statistic = ratios[:cuts].max()
    limit = statistic - 4e-15 * x_log_x(reads)  # rounding must not split ties
    best = 0
    while ratios[best] < limit:
        best += 1
    if limit <= 0:
        return 0.0, positions[0], 1.0
    before, targets = before[:cuts], min(targets, reads - targets)
    if limit > math.log(2 * cuts * math.sqrt(reads)) - math.log(SMALLEST_P):  # Chernoff's bound at every cut
        p = 0.0
    elif _work(before, targets, reads, limit) > MOST_WORK:
        p = approximate_p(before, targets, reads, limit)
    else:
        p = crossing_probability(before, targets, reads, limit)
    return statistic, positions[best], min(1.0, max(p, SMALLEST_P))


@kernel
def _work(before: np.ndarray, targets: int, reads: int, limit: float) -> float:
    variance, depth = targets / reads * (1 - targets / reads), limit + NEGLIGIBLE + math.log(reads)
    work, previous = 0.0, 0
    for n in before:
        band = min(math.sqrt(8 * limit * variance * previous * (1 - previous / reads)), previous, reads - previous)
        work += (band + 20) * min(
            n - previous + 1, math.sqrt(8 * depth * variance * (n - previous)) + depth / 4, targets
        )
        previous = n
    return work


@kernel
def crossing_probability(before: np.ndarray, targets: int, reads: int, limit: float) -> float:
    """The exact chance that some cut has a ratio of `limit` or more. `before` holds the reads before each cut."""
    share = targets / reads
    odds, log_odds, log_miss = share / (1 - share), math.log(share / (1 - share)), math.log1p(-share)
    log_all = log_choose(reads, targets) + targets * log_odds + reads * log_miss
    faint = max(math.exp(-limit - NEGLIGIBLE) / reads, 1e-320)
    alive, after = np.full(256, SCALE), np.empty(256)  # alive[i] is for the count origin + i
    origin = low = high = previous = 0
    weights, first, last_step = np.empty(0), 0, 0
    store = np.empty(256)
    p = 0.0
    for n in before:
        step, previous = n - previous, n
        if step != last_step:
            first, width = _binomial_span(step, odds, log_miss, faint)
            if width > len(store):
                store = np.empty(2 * width)
            weights, last_step = store[:width], step
            _fill_binomial(weights, first, step, odds, log_miss)
        size = high - low + len(weights)
        if size > len(after):
            after = np.empty(2 * size)
        _convolve(alive, low - origin, high - low + 1, weights, after)
        alive, after, origin = after, alive, low + first
        rest = reads - n
        low, high = max(origin, targets - rest), min(origin + size - 1, targets)
        for side in (1, -1):
            s = low if side == 1 else high
            while low <= high and (s - n * share) * side < 0 and log_likelihood_ratio(s, n, targets, reads) >= limit:
                log_rest = log_choose(rest, targets - s) + (targets - s) * log_odds + rest * log_miss
                p += alive[s - origin] * math.exp(log_rest - log_all)
                s += side
                low, high = (s, high) if side == 1 else (low, s)
        if low > high:
            break
    return p / SCALE


@kernel
def _binomial_span(trials: int, odds: float, log_miss: float, faint: float) -> tuple[int, int]:
    """The first count of successes whose chance is above `faint`, and how many such counts there are."""
    if trials * min(math.log(odds) + log_miss, log_miss) > math.log(faint):
        return 0, trials + 1
    low = high = int((trials + 1) * odds / (1 + odds))
    chance = 1.0
    while low > 0 and chance > faint:
        chance *= low / ((trials - low + 1) * odds)
        low -= 1
    chance = 1.0
    while high < trials and chance > faint:
        chance *= (trials - high) * odds / (high + 1)
        high += 1
    return low, high - low + 1


@kernel
def _fill_binomial(weights: np.ndarray, first: int, trials: int, odds: float, log_miss: float) -> None:
    """Outward from the mode, since the first chance may be too small to hold its digits."""
    mode = int((trials + 1) * odds / (1 + odds))
    weights[mode - first] = math.exp(log_choose(trials, mode) + mode * math.log(odds) + trials * log_miss)
    for count in range(mode, first, -1):
        weights[count - first - 1] = weights[count - first] * count / ((trials - count + 1) * odds)
    for count in range(mode, first + len(weights) - 1):
        weights[count - first + 1] = weights[count - first] * (trials - count) * odds / (count + 1)


@kernel
def _convolve(source: np.ndarray, start: int, size: int, weights: np.ndarray, result: np.ndarray) -> None:
    """Unsigned indices spare numba its check for negative ones, which lets the loops use vector instructions."""
    for index in range(size + len(weights) - 1):
        result[np.uint64(index)] = 0.0
    for shift in range(len(weights)):
        weight = weights[shift]
        for index in range(size):
            result[np.uint64(index + shift)] += weight * source[np.uint64(start + index)]
