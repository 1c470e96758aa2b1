"""Library sizes that follow the bulk of the features, not the few that dominate or the many that change."""

import numpy as np

MOST_FEATURES = 4000  # the most abundant say all there is to say
TYPICAL_DISPERSION = 0.05
CLIP = 2.0  # standard deviations
MODE_WIDTH = 1.5  # standard errors
FEWEST_FOR_MODE = 200  # among fewer features, a mode is mostly chance


def library_factors(counts: np.ndarray, *, robust: bool) -> np.ndarray:
    """Relative library sizes, from the robust fit or from totals. An empty library is left as it is."""
    factors, totals = np.ones(len(counts)), counts.sum(axis=1)
    if (filled := totals >= 1).any():
        factors[filled] = size_factors(counts[filled]) if robust else totals[filled] / totals[filled].mean()
    return factors


def size_factors(counts: np.ndarray) -> np.ndarray:
    """Relative depths with a mean of 1, from a library-by-feature fit with clipped residuals. No library is empty."""
    totals = counts.sum(axis=1)
    counts = _abundant(counts, totals)
    factors = totals / totals.mean()
    levels = counts.mean(axis=0)
    for _ in range(200):
        expected = np.outer(factors, levels)
        inflation = 1 + TYPICAL_DISPERSION * expected
        reach = CLIP * np.sqrt((expected + 1) * inflation)
        clipped, expected = np.clip(counts, expected - reach, expected + reach) / inflation, expected / inflation
        step = clipped.sum(axis=1) / expected.sum(axis=1)
        levels = levels * clipped.sum(axis=0) / (step @ expected)
        factors = factors * step
        if np.ptp(np.log(step)) < 1e-4:
            break
    return np.asarray(factors / factors.mean())


def centred_on_unchanged(counts: np.ndarray, factors: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Rescale one group so that the commonest fold change is 1, which holds even if all changes go one way."""
    counts = _abundant(counts, factors)
    counts = counts[:, counts[target].any(axis=0) & counts[~target].any(axis=0)]
    if counts.shape[1] < FEWEST_FOR_MODE:
        return factors
    (log_a, variance_a), (log_b, variance_b) = (_log_mean(counts[side], factors[side]) for side in (~target, target))
    change, variance = log_b - log_a, variance_a + variance_b
    centre = float(np.median(change))
    for _ in range(50):
        weights = np.exp(-((change - centre) ** 2) / (2 * MODE_WIDTH**2 * variance)) / variance
        centre += weights @ (change - centre) / (weights.sum() + 1e-12)
    factors = factors * np.exp(centre * target)
    return np.asarray(factors / factors.mean())


def _log_mean(counts: np.ndarray, factors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log of each feature's level in one group, and its variance at the group's median dispersion."""
    level = counts.sum(axis=0) / factors.sum()
    expected = np.outer(factors, level)
    excess = ((counts - expected) ** 2).sum(axis=0) * len(counts) / (len(counts) - 1) - expected.sum(axis=0)
    dispersion = max(float(np.median(excess / (expected**2).sum(axis=0))), 0.002)
    variance = 1 / counts.sum(axis=0) + dispersion * (factors**2).sum() / factors.sum() ** 2
    return np.log(level) + np.minimum(variance, 1) / 2, variance  # the log of a noisy mean falls short


def _abundant(counts: np.ndarray, depths: np.ndarray) -> np.ndarray:
    """The features of highest mean, and each library's own highest, so that every library has some count."""
    abundance = (counts / depths[:, None]).sum(axis=0)
    chosen = np.union1d(np.argsort(abundance, kind="stable")[-MOST_FEATURES:], counts.argmax(axis=1))
    return counts[:, chosen[abundance[chosen] > 0]]
