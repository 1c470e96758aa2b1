"""What varies along the genome: sequence, GC and the bumps of coverage.

Each is one table that repeats every PERIOD bases, so memory and time do not grow with the genome.
"""

from dataclasses import dataclass

import numpy as np

from utrswitch.settings.simulation import SimulationSettings
from utrswitch.simulate.streams import array_stream

PERIOD = 1 << 20
MEAN_GC = 0.45
CELL = 16  # smooth factors are held constant over this many bases
HALF_WINDOW = 500
# Of log density in real reads, from benchmarks/real_shapes.py: the variance of 10 bases' own noise, that of the bumps,
# and the bases over which a bump fades.
REAL_BUMPS = 0.08, 0.63, 48


@dataclass(frozen=True)
class Landscape:
    bases: np.ndarray  # ASCII
    is_gc: np.ndarray
    bumps: np.ndarray  # a weight for each base, with mean 1
    ripple: np.ndarray  # a value for each cell; means of adjacent half windows differ with standard deviation 1


def make_landscape(settings: SimulationSettings) -> Landscape:
    rng = array_stream(settings.seed, "landscape")
    gc_share = MEAN_GC + 0.06 * _smooth_noise(rng, 256) + 0.05 * _smooth_noise(rng, 1024)
    is_gc = rng.random(PERIOD, np.float32) < gc_share.repeat(CELL)
    bases = np.frombuffer(b"ATGC", np.uint8)[2 * is_gc.view(np.uint8) + rng.integers(0, 2, PERIOD, np.uint8)]
    waves = (0.35 * _smooth_noise(rng, 64) + 0.2 * _smooth_noise(rng, 256)).astype(np.float32)
    bumps = np.exp(settings.bumps * (waves.repeat(CELL) + 0.6 * rng.standard_normal(PERIOD, np.float32)))
    if settings.texture == "real":
        bumps = np.exp(settings.bumps * _real_bumps(array_stream(settings.seed, "real bumps")))
    ripple = _smooth_noise(rng, 256)
    half = HALF_WINDOW // CELL
    means = ripple[: len(ripple) // half * half].reshape(-1, half).mean(axis=1)
    return Landscape(bases, is_gc.view(np.uint8), bumps / bumps.mean(), ripple / np.diff(means).std())


def _real_bumps(rng: np.random.Generator) -> np.ndarray:
    own, variance, length = REAL_BUMPS
    fading = np.fft.rfft(np.exp(-np.arange(PERIOD) / length))
    waves = np.fft.irfft(np.fft.rfft(rng.standard_normal(PERIOD)) * fading)
    noise = np.sqrt(np.log1p(10 * own)) * rng.standard_normal(PERIOD)
    return (waves * np.sqrt(variance) / waves.std() + noise).astype(np.float32)


def _smooth_noise(rng: np.random.Generator, scale: int) -> np.ndarray:
    """A value for each cell, with standard deviation 1, that changes over about `scale` bases."""
    knots = rng.standard_normal(PERIOD // scale)
    noise = np.interp(np.arange(0, PERIOD, CELL) / scale, np.arange(len(knots) + 1), np.append(knots, knots[0]))
    return noise / noise.std()
