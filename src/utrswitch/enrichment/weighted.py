"""Enrichment of gene sets when some genes are easier to call than others.

Sets are given as one array of gene indices, `members`, cut into sets at `bounds`.
"""

import numpy as np
from scipy.special import xlog1py, xlogy

from utrswitch.stats.jit import kernel
from utrswitch.stats.over_representation import log_choose


def weighted_tail(
    overlap: np.ndarray, members: np.ndarray, bounds: np.ndarray, chances: np.ndarray, called: int
) -> np.ndarray:
    """P(at least `overlap` calls in a set, given `called` in all) when each gene has its own chance.

    The count inside the set has its exact distribution. The count outside is binomial at the mean chance there,
    which can only overstate its spread. With equal chances this is the hypergeometric test.
    """
    p_values = np.ones(len(overlap))
    all_chances = chances.sum()
    for index in np.flatnonzero((overlap > 0) & (np.diff(bounds) < len(chances))):
        own = chances[members[bounds[index] : bounds[index + 1]]]
        others = len(chances) - len(own)
        mean = np.clip((all_chances - own.sum()) / others, 1e-12, 1 - 1e-12)
        inside = np.arange(max(0, called - others), min(len(own), called) + 1)
        outside = called - inside
        with np.errstate(divide="ignore"):
            joint = np.log(_count_distribution(own, inside[-1])[inside])
        joint += log_choose(others, outside) + xlogy(outside, mean) + xlog1py(others - outside, -mean)
        terms = np.exp(joint - joint.max())
        p_values[index] = terms[inside >= overlap[index]].sum() / terms.sum()
    return np.clip(p_values, np.finfo(float).tiny, 1)


@kernel
def _count_distribution(chances: np.ndarray, most: int) -> np.ndarray:
    """P(0), ..., P(most) successes among independent trials with these chances."""
    mass = np.zeros(most + 1)
    mass[0] = 1.0
    for trial in range(len(chances)):
        chance = chances[trial]
        for count in range(min(trial + 1, most), 0, -1):
            value = mass[count] * (1 - chance) + mass[count - 1] * chance
            mass[count] = value if value > 1e-300 else 0.0  # subnormal numbers are slow
        mass[0] *= 1 - chance
    return mass
