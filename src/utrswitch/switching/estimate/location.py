"""Where in a region the change between two sides lies. Arrays are flat, as in `staircase`."""

from math import exp, log

import numpy as np

from utrswitch.stats.jit import kernel
from utrswitch.switching.constants import FEW_READS, NEAREST_STEP, SHORTEST_PART
from utrswitch.switching.cuts.staircase import SHARP

COVERAGE = 0.93  # whole bins add the rest of 95%


@kernel
def _term(observed: float, expected: float) -> float:
    return observed * log(observed / expected) if observed > 1e-9 and expected > 1e-12 else 0.0


def change_evidence(
    target: np.ndarray, total: np.ndarray, odds: np.ndarray, bounds: np.ndarray, ramp: np.ndarray = SHARP
) -> np.ndarray:
    """Log likelihood ratio at each position that the target's share of the reads changes there.

    `odds` is the course that biases alone would give the share. The ratio is damped where the share is bumpy.
    Along the `ramp` before a site, a bin counts in part as past it.
    """
    return _change_evidence(target, total, odds, bounds, (1 - ramp) / (1 + ramp))


@kernel
def _change_evidence(
    target: np.ndarray, total: np.ndarray, odds: np.ndarray, bounds: np.ndarray, past: np.ndarray
) -> np.ndarray:
    evidence, expected = np.zeros(len(total)), np.zeros(len(total))
    for region in range(len(bounds)):
        first, last = bounds[region, 0], bounds[region, 1]
        targets, reads = target[first:last].sum(), total[first:last].sum()
        if min(targets, reads - targets) <= 1e-9:
            continue
        scale = targets / (reads - targets)
        for _ in range(4):
            for x in range(first, last):
                expected[x] = total[x] * scale * odds[x] / (1 + scale * odds[x])
            fitted = expected[first:last].sum()
            scale *= targets / fitted * (reads - fitted) / (reads - targets)
        targets_before = reads_before = expected_before = 0.0
        best, before, after = first, 1.0, 1.0
        for x in range(first, last):
            s, n, e, shared = targets_before, reads_before, expected_before, 0.0
            for back in range(min(len(past), x - first)):
                y, part = x - 1 - back, past[back]
                s, n, e = s - part * target[y], n - part * total[y], e - part * expected[y]
                shared += part * (1 - part) * total[y]
            evidence[x] = (
                _term(s, e)
                + _term(n - s, n - e)
                + _term(targets - s, fitted - e)
                + _term(reads - n - targets + s, reads - n - fitted + e)
            )
            # Reads that are shared between the two parts vary less than the ratio takes them to.
            evidence[x] /= max(1 - shared * reads / max(n * (reads - n), 1e-9), 0.1)
            if evidence[x] > evidence[best]:
                best = x
                before = (s + 0.5) / (n - s + 0.5) * (n - e + 0.5) / (e + 0.5)
                after = (targets - s + 0.5) / (reads - n - targets + s + 0.5)
                after *= (reads - n - fitted + e + 0.5) / (fitted - e + 0.5)
            targets_before, reads_before = targets_before + target[x], reads_before + total[x]
            expected_before += expected[x]
        squares, windows = float(FEW_READS), float(FEW_READS)
        for start in range(first, last, NEAREST_STEP):
            miss = variance = 0.0
            for x in range(start, min(start + NEAREST_STEP, last)):
                part = 1.0 if x >= best else past[best - 1 - x] if best - x <= len(past) else 0.0
                chance = 1 - 1 / (1 + scale * odds[x] * (before + part * (after - before)))
                miss += target[x] - total[x] * chance
                variance += total[x] * chance * (1 - chance)
            if variance > 1:
                squares, windows = squares + miss**2 / variance, windows + 1
        for x in range(first, last):
            evidence[x] /= max(squares / windows, 1.0)
    return evidence


@kernel
def locate(log_chance: np.ndarray, landmarks: np.ndarray, bounds: np.ndarray, blur: np.ndarray) -> np.ndarray:
    """Each region's site and the edges of its interval, in bins from its first bound.

    The site lies where the reads put it, give or take `blur`. There `landmarks` weigh on it.
    """
    found = np.zeros((len(bounds), 3), np.int64)
    reach = len(blur) // 2
    for region in range(len(bounds)):
        first, last = bounds[region, 0], bounds[region, 1]
        size, peak = last - first, -np.inf
        for x in range(first, last):
            peak = max(peak, log_chance[x])
        if peak == -np.inf:
            continue
        chance, running = np.zeros(size), np.zeros(size + 1)
        for x in range(last - first):
            weight = exp(log_chance[first + x] - peak)
            for site in range(max(x - reach, 1), min(x + reach + 1, size)):
                chance[site] += weight * blur[site - x + reach] * landmarks[first + site]
        for x in range(size):
            running[x + 1] = running[x] + chance[x]
        site, most = 0, -1.0
        for x in range(size):
            near = running[min(x + SHORTEST_PART + 1, size)] - running[max(x - SHORTEST_PART, 0)] + 0.5 * chance[x]
            if near > most:
                site, most = x, near
        low, high, stop = 0, size - 1, site
        for start in range(site + 1):  # the shortest interval that holds the estimate
            while stop < size - 1 and running[stop + 1] - running[start] < COVERAGE * running[size]:
                stop += 1
            if running[stop + 1] - running[start] >= COVERAGE * running[size] and stop - start < high - low:
                low, high = start, stop
        found[region, 0], found[region, 1], found[region, 2] = site, low, high
    return found
