"""P-values read off null features, within strata of abundance."""

import numpy as np

from utrswitch.stats.mbeta.design import Design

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
        # Where the nulls drift away from the model towards the tail, they are taken to go on drifting.
        slope = np.clip((shares[3] - shares[0]) / max(knots[3] - knots[0], 1e-9), 0.5, 1)
        result[chosen] = np.exp(np.interp(logs, knots, shares) + slope * np.minimum(logs - knots[0], 0))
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


def resample(counts: np.ndarray, design: Design, random: np.random.Generator) -> np.ndarray:
    """Bootstrap null features: each one's residuals about its group means, drawn again about its overall mean."""
    scaled = design.scaled(counts)
    residuals = np.empty_like(scaled)
    for side in ~design.target, design.target:
        mean = scaled[side].mean(axis=0)
        # Residuals fall short of errors by the degree of freedom that their mean took.
        residuals[side] = (scaled[side] - mean) / np.maximum(mean, 1e-9) * np.sqrt(side.sum() / (side.sum() - 1))
    drawn = np.take_along_axis(residuals, random.integers(len(counts), size=counts.shape), axis=0)
    return np.asarray(np.maximum(1 + drawn, 0) * np.outer(design.factors, design.level(counts)))
