"""Count tables with known truth, after the scenarios of the mBeta paper."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


@dataclass(frozen=True, kw_only=True)
class CountScenario:
    """The defaults resemble the paper's 3'-end libraries of Jurkat cells."""

    features: int = 18_000
    replicates: tuple[int, int] = (3, 3)  # reference, target
    changed: float = 0.1  # the paper's P
    effect: float = 100  # the paper's A: up to this many counts are added to one group's mean
    upward: float = 0.5  # the share of changes in which that group is the target
    noisy: float = 0.0  # the paper's Q: the share of features in which one library is off
    noise_fold: float = 4  # by a factor drawn evenly on a log scale, from one over this to this
    dispersion: float = 0.06  # the median for abundant features; it is twice that at a mean of 10
    dispersion_spread: float = 0.7  # scale of the log dispersion
    dispersion_df: float = np.inf  # of its t distribution: a small value gives heavy tails
    lognormal: bool = False  # replicates vary as a log-normal, not as a gamma
    depths: tuple[float, ...] = ()  # of each library; by default 0.8 to 1.25
    library_noise: tuple[float, ...] = ()  # log standard deviation added to each library
    pair_effect: float = 0.0  # log standard deviation shared by the nth library of each group
    batched: float = 0.0  # the share of features moved by a batch: a third of the reference, two thirds of the target


class SimulatedCounts(NamedTuple):
    counts: np.ndarray  # features by samples, the reference's first
    target: np.ndarray
    direction: np.ndarray  # 1 where the target is truly higher, -1 lower, 0 unchanged


def simulate_counts(scenario: CountScenario, seed: int) -> SimulatedCounts:
    random = np.random.default_rng(seed)
    size = scenario.features
    target = np.repeat([False, True], scenario.replicates)
    base = 4 + random.lognormal(np.log(22), 1.5, size)
    direction = (random.random(size) < scenario.changed) * np.where(random.random(size) < scenario.upward, 1, -1)
    added = scenario.effect * (1 - random.random(size))
    means = base[:, None] + added[:, None] * (direction[:, None] == np.where(target, 1, -1))

    means *= _replicate_variation(scenario, base, len(target), random)
    noisy = np.flatnonzero(random.random(size) < scenario.noisy)
    means[noisy, random.integers(len(target), size=len(noisy))] *= scenario.noise_fold ** random.uniform(
        -1, 1, len(noisy)
    )
    pairs = np.concatenate([np.arange(count) for count in scenario.replicates])
    means *= random.lognormal(0, scenario.pair_effect, (size, pairs.max() + 1))[:, pairs]
    if scenario.library_noise:
        spread = np.array(scenario.library_noise)
        means *= random.lognormal(-(spread**2) / 2, spread, means.shape)
    if scenario.batched:
        in_batch = pairs < np.repeat(np.rint(np.multiply(scenario.replicates, (1, 2)) / 3), scenario.replicates)
        moved = (random.random(size) < scenario.batched) * random.choice([-1, 1], size) * random.uniform(0.7, 1.7, size)
        means *= np.exp(np.outer(moved, in_batch))
    depths = scenario.depths or 1.25 ** random.uniform(-1, 1, len(target))
    return SimulatedCounts(random.poisson(means * depths), target, direction)


def _replicate_variation(
    scenario: CountScenario, base: np.ndarray, libraries: int, random: np.random.Generator
) -> np.ndarray:
    """Factors with a mean of 1, and a variance that is each feature's dispersion."""
    heavy = np.isfinite(scenario.dispersion_df)
    deviates = random.standard_t(scenario.dispersion_df, len(base)) if heavy else random.normal(size=len(base))
    logs = np.log(scenario.dispersion * (1 + 10 / base)) + scenario.dispersion_spread * deviates
    dispersion = np.exp(np.clip(logs, -12, 2))[:, None]
    if scenario.lognormal:
        variance = np.log1p(dispersion)
        return random.lognormal(-variance / 2, np.sqrt(variance), (len(base), libraries))
    return random.gamma(1 / dispersion, dispersion, (len(base), libraries))
