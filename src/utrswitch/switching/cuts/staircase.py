"""Steps in the pooled read density of a region, told from its bumps and blind to the labels.

Log density is a level that drifts, plus a bump that fades, plus noise that fades faster (both first-order
autoregressions). A site lowers the level along the libraries' ramp. One Kalman smoother pass (de Jong and Penzer 1998)
gives what a filter matched to that ramp needs at every position. Position x is the edge between bins x - 1 and x.
Regions lie end to end in flat arrays, and `bounds` has the first and last edge of each.
"""

from math import exp, log, sqrt

import numpy as np

from utrswitch.stats.jit import kernel
from utrswitch.switching.constants import (
    BIN,
    DIM,
    DRIFT,
    FEW_READS,
    LONGEST_FRAGMENT,
    NEAREST_STEP,
    PASSING,
    PASSING_SPREAD,
    SITES_A_REGION,
    USUAL_BUMPS,
)

SHARP = np.empty(0)  # the ramp of a step that falls at once
MAX_STEPS = 4
_SHORE = LONGEST_FRAGMENT // BIN  # bins each side of a hole
_REACH = NEAREST_STEP  # bins each side that give a first guess of the density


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
            if bases > 0 and _density(running, x - 1, x + 2) >= around / DIM - 0.5 / bases:
                mean = (count + FEW_READS) / (1 + FEW_READS / (_density(running, x - _REACH, x + _REACH + 1) * bases))
                logs[first + x] = log(mean / bases) + (count - mean) / mean
                precision[first + x] = mean
    return logs, precision


# The rows that `_filter` gives, each with an entry a bin.
_PULL, _INVERSE, _LOADING, _LEVEL_GAIN, _BUMP_GAIN, _NOISE_GAIN = range(6)


@kernel
def _filter(
    logs: np.ndarray, precision: np.ndarray, others: np.ndarray, bumps: np.ndarray, ramp: np.ndarray
) -> tuple[np.ndarray, float]:
    """The Kalman filter over one region, and its log likelihood. The level is free to move along the others' ramps."""
    size = len(logs)
    own, bump, fade, memory = bumps[0], bumps[1], exp(-1 / bumps[2]), bumps[3]
    counting = (1 - memory) / (1 + memory)  # so that sums over many bins vary as Poisson counts do
    moves = np.zeros(size + 1)
    for site in others:
        above = 0.0
        for back in range(min(len(ramp), site) + 1):
            height = ramp[back] if back < len(ramp) else 1.0
            moves[min(site - back, size)] += height - above
            above = height
    rows = np.zeros((6, size))
    level = height = noise = likelihood = 0.0
    p11, p12, p13, p22, p23, p33 = 100.0, 0.0, 0.0, bump, 0.0, 1.0
    for x in range(size):
        p11 += moves[x]
        if precision[x] > 0:
            loading = sqrt(own + counting / precision[x])
            c1, c2, c3 = p11 + p12 + loading * p13, p12 + p22 + loading * p23, p13 + p23 + loading * p33
            inverse = 1 / (c1 + c2 + loading * c3)
            surprise = logs[x] - level - height - loading * noise
            g1, g2, g3 = c1 * inverse, c2 * inverse, c3 * inverse
            rows[_PULL, x], rows[_INVERSE, x], rows[_LOADING, x] = surprise * inverse, inverse, loading
            rows[_LEVEL_GAIN, x], rows[_BUMP_GAIN, x], rows[_NOISE_GAIN, x] = g1, g2 * fade, g3 * memory
            likelihood += (log(inverse) - surprise**2 * inverse) / 2
            level, height, noise = level + g1 * surprise, height + g2 * surprise, noise + g3 * surprise
            p11, p12, p13 = p11 - g1 * c1, p12 - g1 * c2, p13 - g1 * c3
            p22, p23, p33 = p22 - g2 * c2, p23 - g2 * c3, p33 - g3 * c3
        height, noise = height * fade, noise * memory
        p11, p12, p13, p23 = p11 + DRIFT, p12 * fade, p13 * memory, p23 * fade * memory
        p22, p33 = p22 * fade**2 + bump * (1 - fade**2), p33 * memory**2 + 1 - memory**2
    return rows, likelihood


@kernel
def _smooth(rows: np.ndarray, fade: float, memory: float) -> np.ndarray:
    """The score (3 rows) and information (6 rows) that the bins from each position on hold about the three states."""
    size = rows.shape[1]
    later = np.empty((9, size))
    r1 = r2 = r3 = n11 = n12 = n13 = n22 = n23 = n33 = 0.0
    for x in range(size - 1, -1, -1):
        g1, g2, g3, z = rows[_LEVEL_GAIN, x], rows[_BUMP_GAIN, x], rows[_NOISE_GAIN, x], rows[_LOADING, x]
        pull = rows[_PULL, x] - g1 * r1 - g2 * r2 - g3 * r3
        r1, r2, r3 = r1 + pull, fade * r2 + pull, memory * r3 + z * pull
        m1, m2, m3 = n11 * g1 + n12 * g2 + n13 * g3, n12 * g1 + n22 * g2 + n23 * g3, n13 * g1 + n23 * g2 + n33 * g3
        weight = rows[_INVERSE, x] + g1 * m1 + g2 * m2 + g3 * m3
        m2, m3 = fade * m2, memory * m3
        n11, n12, n13 = n11 - 2 * m1 + weight, fade * n12 - m1 - m2 + weight, memory * n13 - z * m1 - m3 + z * weight
        n22, n23 = fade**2 * n22 - 2 * m2 + weight, fade * memory * n23 - z * m2 - m3 + z * weight
        n33 = memory**2 * n33 - 2 * z * m3 + z * z * weight
        later[0, x], later[1, x], later[2, x], later[3, x], later[4, x] = r1, r2, r3, n11, n12
        later[5, x], later[6, x], later[7, x], later[8, x] = n13, n22, n23, n33
    return later


@kernel
def fall_evidence(
    logs: np.ndarray, precision: np.ndarray, others: np.ndarray, bumps: np.ndarray, ramp: np.ndarray
) -> np.ndarray:
    """Bayes factor at each position for a site there. Negate `logs` to look for a rise."""
    size, fade, memory = len(logs), exp(-1 / bumps[2]), bumps[3]
    rows = _filter(logs, precision, others, bumps, ramp)[0]
    later, evidence, sure = _smooth(rows, fade, memory), np.zeros(size), 1 / PASSING_SPREAD**2
    for passing, chance in PASSING:
        # The shape of such a site is run through the same filter, for all positions at once.
        level, height, noise = np.zeros(size), np.zeros(size), np.zeros(size)
        score, information = np.zeros(size), np.zeros(size)
        for back in range(min(len(ramp), size), 0, -1):
            shape = log(passing + (1 - passing) * ramp[back - 1])
            _follow(
                shape, fade, memory, rows, level[back:], height[back:], noise[back:], score[back:], information[back:]
            )
        for x in range(size):
            a, b, c = log(passing) - level[x], -height[x], -noise[x]
            score[x] += a * later[0, x] + b * later[1, x] + c * later[2, x]
            information[x] += a * a * later[3, x] + b * b * later[6, x] + c * c * later[8, x]
            information[x] += 2 * (a * b * later[4, x] + a * c * later[5, x] + b * c * later[7, x])
            pulled, held = sure + score[x], sure + information[x]
            exponent = (max(pulled, 0.0) ** 2 / held - sure) / 2
            evidence[x] += chance * exp(min(exponent, 500.0)) * sqrt(sure / held)
    return evidence


@kernel
def _follow(
    shape: float,
    fade: float,
    memory: float,
    rows: np.ndarray,
    level: np.ndarray,
    height: np.ndarray,
    noise: np.ndarray,
    score: np.ndarray,
    information: np.ndarray,
) -> None:
    for x in range(len(level)):
        surprise = shape - level[x] - height[x] - rows[_LOADING, x] * noise[x]
        score[x] += surprise * rows[_PULL, x]
        information[x] += surprise * surprise * rows[_INVERSE, x]
        level[x] += rows[_LEVEL_GAIN, x] * surprise
        height[x] = fade * height[x] + rows[_BUMP_GAIN, x] * surprise
        noise[x] = memory * noise[x] + rows[_NOISE_GAIN, x] * surprise


@kernel
def _next_step(
    logs: np.ndarray,
    precision: np.ndarray,
    prior: np.ndarray,
    others: np.ndarray,
    bumps: np.ndarray,
    ramp: np.ndarray,
    odds: np.ndarray,
) -> tuple[int, float]:
    """Fill `odds` with the posterior odds of one more step at each position. Return the best one and their sum."""
    evidence = fall_evidence(logs, precision, others, bumps, ramp)
    best, total, discount = 0, 0.0, 1.0
    for other in others:
        discount *= SITES_A_REGION if other >= 0 else 1.0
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
    logs: np.ndarray,
    precision: np.ndarray,
    prior: np.ndarray,
    bounds: np.ndarray,
    steps: np.ndarray,
    bumps: np.ndarray,
    ramp: np.ndarray,
) -> np.ndarray:
    """The posterior odds of one more step at each position, beside each region's `steps`."""
    odds = np.zeros(len(logs))
    for region in range(len(bounds)):
        own = slice(bounds[region, 0], bounds[region, 1])
        _next_step(logs[own], precision[own], prior[own], steps[region], bumps, ramp, odds[own])
    return odds


def find_steps(
    logs: np.ndarray,
    precision: np.ndarray,
    prior: np.ndarray,
    bounds: np.ndarray,
    bumps: np.ndarray,
    ramp: np.ndarray = SHARP,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the chance of a site at each position, and each region's likely sites (-1 for none).

    `prior` is the chance of a site at each position before any read is seen.
    """
    return _find_steps(logs, precision, prior, bounds, bumps, ramp)


@kernel
def _find_steps(
    logs: np.ndarray, precision: np.ndarray, prior: np.ndarray, bounds: np.ndarray, bumps: np.ndarray, ramp: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    chance = np.zeros(len(logs))
    steps = np.full((len(bounds), MAX_STEPS), -1)
    for region in range(len(bounds)):
        first, last = bounds[region, 0], bounds[region, 1]
        z, w, before, found = logs[first:last], precision[first:last], prior[first:last], steps[region]
        odds, count = np.empty(last - first), 0
        while count < MAX_STEPS:
            best, total = _next_step(z, w, before, found, bumps, ramp, odds)
            if total <= 1 or count == 0:
                for x in range(last - first):
                    chance[first + x] += odds[x] / (1 + total)
            if total <= 1:
                break
            if count == 1:  # what was added for the first holds only while it is alone
                chance[first:last] = 0.0
            found[count], count = best, count + 1
        for slot in range(count if count > 1 else 0):  # place each step again, now that the others are known
            found[slot] = -1
            found[slot], total = _next_step(z, w, before, found, bumps, ramp, odds)
            for x in range(last - first):
                chance[first + x] += odds[x] / (1 + total)
    return chance, steps


@kernel
def _likelihood(
    logs: np.ndarray, precision: np.ndarray, bounds: np.ndarray, steps: np.ndarray, bumps: np.ndarray, ramp: np.ndarray
) -> float:
    total = 0.0
    for region in range(len(bounds)):
        first, last = bounds[region, 0], bounds[region, 1]
        total += _filter(logs[first:last], precision[first:last], steps[region], bumps, ramp)[1]
    return total


def learn_bumps(
    logs: np.ndarray, precision: np.ndarray, prior: np.ndarray, bounds: np.ndarray, ramp: np.ndarray, read_bins: float
) -> np.ndarray:
    """The three figures of USUAL_BUMPS that best fit these regions, then the correlation of neighbouring bins' noise.

    In a track a read covers `read_bins` bins. Nearer bins tell only how smooth a track is, so the fit skips them.
    """
    bumps = np.append(USUAL_BUMPS, (read_bins - 1) / (read_bins + 1))
    apart = precision * (np.arange(len(logs)) % round(read_bins) == 0)

    def support(candidate: np.ndarray) -> float:
        doubt = (np.log(candidate[:3] / np.array(USUAL_BUMPS)) ** 2).sum()
        return _likelihood(logs, apart, bounds, steps, candidate, ramp) - doubt

    for factor in (3.0, 2.0, 1.4, 1.15):
        steps = find_steps(logs, precision, prior, bounds, bumps, ramp)[1]
        best = support(bumps)
        for change in np.vstack([np.eye(3, 4), -np.eye(3, 4)]):
            while (trial := support(bumps * factor**change)) > best:
                bumps, best = bumps * factor**change, trial
    return bumps
