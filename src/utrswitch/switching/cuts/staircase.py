"""Steps in the pooled read density of a region, told from its bumps and blind to the labels.

Log density is a level that drifts, plus a bump that fades (first-order autoregression), plus counting noise. One
Kalman smoother pass scores a jump in the level at every position (de Jong and Penzer 1998). Position x is the edge
between bins x - 1 and x. Regions lie end to end in flat arrays, and `bounds` has the first and last edge of each.
"""

from math import erfc, exp, log, sqrt

import numpy as np

from utrswitch.stats.jit import kernel

# Variance of a bin's own noise, variance of the bumps, their length in bins, and drift of the level in a bin.
USUAL_BUMPS = np.array([0.05, 0.15, 10.0, 5e-4])
MAX_STEPS = 4
STEP_MEAN, STEP_SD = -0.65, 0.45  # of the change in log density at a site
NEAREST_STEP = 10  # bins; closer sites cannot be told apart
LATER_STEP_ODDS = 0.5  # each further site is this much less likely than the one before
_HOLE, _SHORE = 0.2, 50  # a hole has less than this share of the density over so many bins each side
_REACH = 8  # bins each side that give a first guess of the density


@kernel
def _density(running: np.ndarray, start: int, stop: int) -> float:
    start, stop = max(start, 0), min(stop, len(running) - 1)
    return (running[stop, 0] - running[start, 0] + 0.5) / (running[stop, 1] - running[start, 1] + 1e-9)


@kernel
def log_density(counts: np.ndarray, exposure: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A Gaussian stand-in for each bin's Poisson likelihood: its log density and the precision of that.

    A hole, far below the coverage on both sides, is where reads do not map. It has no precision.
    """
    logs, precision = np.zeros(len(counts)), np.zeros(len(counts))
    for region in range(len(bounds)):
        first, size = bounds[region, 0], bounds[region, 1] - bounds[region, 0]
        running = np.zeros((size + 1, 2))
        for x in range(size):
            running[x + 1, 0] = running[x, 0] + counts[first + x]
            running[x + 1, 1] = running[x, 1] + exposure[first + x]
        for x in range(size):
            count, bases = counts[first + x], exposure[first + x]
            around = min(_density(running, x - _SHORE, x), _density(running, x, x + _SHORE))
            if bases > 0 and _density(running, x - 1, x + 2) >= _HOLE * around - 0.5 / bases:
                mean = (count + 4) / (1 + 4 / (_density(running, x - _REACH, x + _REACH + 1) * bases))
                logs[first + x] = log(mean / bases) + (count - mean) / mean
                precision[first + x] = mean
    return logs, precision


@kernel
def _smooth(logs: np.ndarray, precision: np.ndarray, free: np.ndarray, bumps: np.ndarray) -> tuple[np.ndarray, float]:
    """The score and information of a jump at each position of one region, and its log likelihood.

    The level may already jump at the positions in `free`.
    """
    size = len(logs)
    own, bump, fade, drift = bumps[0], bumps[1], exp(-1 / bumps[2]), bumps[3]
    saved, scores = np.zeros((size, 4)), np.zeros((size, 2))
    level = height = likelihood = 0.0
    p11, p12, p22 = 100.0, 0.0, bump
    for x in range(size):
        for position in free:
            if position == x:
                p11 += 1.0
        if precision[x] > 0:
            inverse = 1 / (p11 + 2 * p12 + p22 + own + 1 / precision[x])
            surprise = logs[x] - level - height
            g1, g2 = (p11 + p12) * inverse, (p12 + p22) * inverse
            saved[x, 0], saved[x, 1], saved[x, 2], saved[x, 3] = surprise * inverse, inverse, g1, g2 * fade
            likelihood += (log(inverse) - surprise**2 * inverse) / 2
            level, height = level + g1 * surprise, height + g2 * surprise
            p11, p12, p22 = p11 - g1 * g1 / inverse, p12 - g1 * g2 / inverse, p22 - g2 * g2 / inverse
        height *= fade
        p11, p12, p22 = p11 + drift, p12 * fade, p22 * fade**2 + bump * (1 - fade**2)
    r1 = r2 = n11 = n12 = n22 = 0.0
    for x in range(size - 1, -1, -1):
        pull, inverse = saved[x, 0], saved[x, 1]
        a, b, c, d = 1 - saved[x, 2], -saved[x, 2], -saved[x, 3], fade - saved[x, 3]
        r1, r2 = pull + a * r1 + c * r2, pull + b * r1 + d * r2
        n11, n12, n22 = (
            inverse + a * a * n11 + 2 * a * c * n12 + c * c * n22,
            inverse + a * b * n11 + (a * d + b * c) * n12 + c * d * n22,
            inverse + b * b * n11 + 2 * b * d * n12 + d * d * n22,
        )
        scores[x, 0], scores[x, 1] = r1, max(n11, 0.0)
    return scores, likelihood


@kernel
def fall_evidence(logs: np.ndarray, precision: np.ndarray, free: np.ndarray, bumps: np.ndarray) -> np.ndarray:
    """Bayes factor at each position for a fall of the size that sites give. Negate `logs` to look for a rise."""
    scores, _ = _smooth(logs, precision, free, bumps)
    evidence = np.empty(len(logs))
    norm = erfc(STEP_MEAN / STEP_SD / sqrt(2)) * STEP_SD
    for x in range(len(logs)):
        spread = 1 / (scores[x, 1] + 1 / STEP_SD**2)
        pulled = scores[x, 0] + STEP_MEAN / STEP_SD**2
        exponent = (pulled**2 * spread - (STEP_MEAN / STEP_SD) ** 2) / 2
        evidence[x] = exp(min(exponent, 500.0)) * erfc(pulled * sqrt(spread / 2)) * sqrt(spread) / norm
    return evidence


@kernel
def _next_step(
    logs: np.ndarray, precision: np.ndarray, prior: np.ndarray, others: np.ndarray, bumps: np.ndarray, odds: np.ndarray
) -> tuple[int, float]:
    """Fill `odds` with the posterior odds of one more step at each position. Return the best one and their sum."""
    evidence = fall_evidence(logs, precision, others, bumps)
    best, total, discount = 0, 0.0, 1.0
    for other in others:
        discount *= LATER_STEP_ODDS if other >= 0 else 1.0
    for x in range(len(logs)):
        allowed = prior[x] > 0
        for other in others:
            allowed = allowed and (other < 0 or abs(x - other) >= NEAREST_STEP)
        odds[x] = discount * prior[x] * evidence[x] if allowed else 0.0
        total += odds[x]
        if odds[x] > odds[best]:
            best = x
    return best, total


@kernel
def step_odds(
    logs: np.ndarray, precision: np.ndarray, prior: np.ndarray, bounds: np.ndarray, steps: np.ndarray, bumps: np.ndarray
) -> np.ndarray:
    """The posterior odds of one more step at each position, beside each region's `steps`."""
    odds = np.zeros(len(logs))
    for region in range(len(bounds)):
        own = slice(bounds[region, 0], bounds[region, 1])
        _next_step(logs[own], precision[own], prior[own], steps[region], bumps, odds[own])
    return odds


@kernel
def find_steps(
    logs: np.ndarray, precision: np.ndarray, prior: np.ndarray, bounds: np.ndarray, bumps: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the chance of a site at each position, and each region's likely steps (-1 for none).

    `prior` is the chance of a site at each position before any read is seen.
    """
    chance = np.zeros(len(logs))
    steps = np.full((len(bounds), MAX_STEPS), -1)
    for region in range(len(bounds)):
        first, last = bounds[region, 0], bounds[region, 1]
        z, w, before, found = logs[first:last], precision[first:last], prior[first:last], steps[region]
        odds = np.empty(last - first)
        for slot in range(MAX_STEPS):
            best, total = _next_step(z, w, before, found, bumps, odds)
            if total <= 1:
                for x in range(last - first):
                    chance[first + x] += odds[x] / (1 + total)
                break
            found[slot] = best
        for slot in range(MAX_STEPS):  # place each step again, now that the others are known
            if found[slot] >= 0:
                found[slot] = -1
                found[slot], total = _next_step(z, w, before, found, bumps, odds)
                for x in range(last - first):
                    chance[first + x] += odds[x] / (1 + total)
    return chance, steps


@kernel
def _likelihood(
    logs: np.ndarray, precision: np.ndarray, bounds: np.ndarray, steps: np.ndarray, bumps: np.ndarray
) -> float:
    total = 0.0
    for region in range(len(bounds)):
        first, last = bounds[region, 0], bounds[region, 1]
        total += _smooth(logs[first:last], precision[first:last], steps[region], bumps)[1]
    return total


def learn_bumps(logs: np.ndarray, precision: np.ndarray, prior: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """The bumpiness that best fits these regions, by a search along each parameter in turn."""
    bumps = USUAL_BUMPS.copy()

    def support(candidate: np.ndarray) -> float:
        return _likelihood(logs, precision, bounds, steps, candidate) - (np.log(candidate / USUAL_BUMPS) ** 2).sum()

    for factor in (3.0, 2.0, 1.4, 1.15):
        steps = find_steps(logs, precision, prior, bounds, bumps)[1]
        best = support(bumps)
        for change in np.vstack([np.eye(4), -np.eye(4)]):
            while (trial := support(bumps * factor**change)) > best:
                bumps, best = bumps * factor**change, trial
    return bumps
