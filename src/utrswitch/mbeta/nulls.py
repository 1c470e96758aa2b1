"""P-values read off null features, within strata of abundance."""

import numpy as np

from utrswitch.mbeta.design import TwoGroups

STRATUM_DRAWS = 20_000
TAIL_DRAWS = 100  # fewer null features than this beyond a score are too few to count


def calibrated_p_values(
    p_values: np.ndarray, levels: np.ndarray, null_p: np.ndarray, null_levels: np.ndarray
) -> np.ndarray:
    """The share of null features with a p-value as small, interpolated on log scales.

    Past the last TAIL_DRAWS of them, the model's own tail takes over from where the nulls leave off.
    """
    result = p_values.copy()
    for chosen, null in _by_stratum(levels, null_levels):
        draws = null.sum()
        if draws < 4 * TAIL_DRAWS:
            continue
        shares = np.geomspace(TAIL_DRAWS / draws, 0.5, 6)
        knots, shares = np.log(np.append(np.quantile(null_p[null], shares), 1)), np.log(np.append(shares, 1))
        logs = np.log(p_values[chosen])
        result[chosen] = np.exp(np.interp(logs, knots, shares) + np.minimum(logs - knots[0], 0))
    return result


def resampled_p_values(
    scores: np.ndarray, levels: np.ndarray, null_scores: np.ndarray, null_levels: np.ndarray
) -> np.ndarray:
    """The share of null features with a score as large, counting the feature itself."""
    result = np.ones(len(scores))
    for chosen, null in _by_stratum(levels, null_levels):
        ranked = np.sort(null_scores[null])
        result[chosen] = (1 + len(ranked) - np.searchsorted(ranked, scores[chosen])) / (1 + len(ranked))
    return result


def _by_stratum(levels: np.ndarray, null_levels: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    wanted = int(np.clip(len(null_levels) // STRATUM_DRAWS, 1, 10))
    edges = np.sort(null_levels)[np.arange(1, wanted) * len(null_levels) // wanted]
    strata, null_strata = np.searchsorted(edges, levels), np.searchsorted(edges, null_levels)
    return [(strata == stratum, null_strata == stratum) for stratum in range(wanted)]


def resample(counts: np.ndarray, design: TwoGroups, random: np.random.Generator) -> np.ndarray:
    """Bootstrap null features: each keeps its mean and spread, and draws standardised residuals from all of them.

    Drawn from a feature's own few residuals, replicates would often tie, and t* would be huge.
    """
    roots = np.sqrt(design.scaled(counts))  # on this scale, a residual cannot take a count below zero
    for side in ~design.target, design.target:
        roots[side] -= roots[side].mean(axis=0)
    spread = np.sqrt((roots**2).sum(axis=0) / (len(counts) - 2))
    pool = roots / np.maximum(np.sqrt((roots**2).mean(axis=0)), 1e-9)
    drawn = np.sqrt(design.level(counts)) + spread * random.choice(pool.ravel(), counts.shape)
    return np.asarray(drawn**2 * design.factors[:, None])
