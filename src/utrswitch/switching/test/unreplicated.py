"""Variation with no replicates, where the effects themselves are the only evidence and some of them are real.

The null is that two libraries differ in a region as they do in most regions. Effects are fitted as a mixture of
that, of shortenings and of lengthenings. The null's width is learnt, and the shape of its tail is fixed.
"""

import numpy as np

from utrswitch.switching.constants import PRIOR_ROWS, SWITCH_SIZE, UNREPLICATED_SPREAD, UNREPLICATED_TERMS

_STEPS = np.arange(-3, 5.1, 0.5)  # standard deviations of the log of a region's factor
_ROUNDS = 40


def null_factors() -> tuple[np.ndarray, np.ndarray]:
    """The values that a region's factor can take, and their chances."""
    chances = np.exp(-(_STEPS**2) / 2)
    return np.exp(UNREPLICATED_SPREAD * _STEPS), chances / chances.sum()


def null_terms(
    effect: np.ndarray, known: np.ndarray, features: np.ndarray, mixing: np.ndarray, rows_a_region: float
) -> np.ndarray:
    """An effect's null variance is `known`, plus its factor times `features @ terms`.

    Where nothing switches, the mixture takes the null's own tail for switches. So it must beat the null alone, by AIC.
    """
    (alone, plain), (mixed, better) = (
        _fitted(effect, known, features, mixing, rows_a_region, switching) for switching in (0.0, 0.1)
    )
    return mixed if better - plain > 3 else alone


def _fitted(
    effect: np.ndarray,
    known: np.ndarray,
    features: np.ndarray,
    mixing: np.ndarray,
    rows_a_region: float,
    switching: float,
) -> tuple[np.ndarray, float]:
    """The terms and their log posterior, by EM. `switching` is the first guess at each kind of switch's share."""
    factors, chances = null_factors()
    prior = np.array(UNREPLICATED_TERMS) / (factors @ chances)
    # Small switches can be told from noise only by their excess in one direction, so they are fitted in that one.
    lean = np.sign(np.sum(effect / np.sqrt(known + features @ prior + effect**2))) / 2
    sizes = np.outer([-1, 1, lean], SWITCH_SIZE * np.sqrt(mixing))
    terms, shares = prior, np.array([1 - 3 * switching, *[switching] * 3])
    for _ in range(_ROUNDS):
        extra = features @ terms
        variance, wider = known[:, None] + extra[:, None] * factors, known + extra + (sizes / 3) ** 2
        squared = effect[:, None] ** 2 / variance
        still = shares[0] * chances * np.exp(-squared / 2) / np.sqrt(variance)
        moved = shares[1:, None] * np.exp(-((effect - sizes) ** 2) / (2 * wider)) / np.sqrt(wider) + 1e-300
        total = (still.sum(1) + moved.sum(0)) * rows_a_region
        still, moved = still / total[:, None], moved / total
        shares = np.append(still.sum() + PRIOR_ROWS, moved.sum(1) + bool(switching))
        shares /= shares.sum()
        leverage = still * factors / variance
        seen, due = ((leverage * values).sum(1) @ features * terms for values in (squared, 1))
        terms = (terms * seen + PRIOR_ROWS * prior) / (due + PRIOR_ROWS)
    implausible = PRIOR_ROWS / 2 * (np.log(terms / prior) + prior / terms).sum()
    return terms, float(np.log(total).sum() / rows_a_region - implausible)
