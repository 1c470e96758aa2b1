"""What each library does to every gene alike."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from utrswitch.switching.constants import BIN, SELDOM, UNLIKE

KNOTS = np.array([0, 0.5, 1, 1.5, 2.25, 3.5, 8])  # kb from an isoform's 3' end; past the last, decay goes no further


@dataclass(frozen=True)
class Biases:
    """The first axis of each array is the library."""

    dispersion: np.ndarray  # reads that are worth one independent count
    slopes: np.ndarray  # rise in log density a kb toward the 3' end, between knots, relative to the mean library
    mean_slopes: np.ndarray  # the mean library's own, with no axis of libraries
    slope_error: float
    gc: np.ndarray  # coefficients of `gc_terms`
    ramp: np.ndarray  # of pooled reads, as `ramps` has it
    ramps: np.ndarray
    smear: float  # bases by which doubt about the ramp, and differences in it, blur a site
    read_bins: float  # bins that one read covers; 1 unless the libraries are tracks
    background: np.ndarray  # density of DNA, and the unspliced share of a gene's level

    @property
    def mean_slope(self) -> float:
        """Over the last 2 kb or so."""
        return float(self.mean_slopes[:4].mean())

    @property
    def fade(self) -> np.ndarray:
        """Bases' worth of reads that every isoform lacks at its end; negative for a surplus."""
        return (1 - self.ramps).sum(1) * BIN

    @cached_property
    def lag(self) -> int:
        """Bins by which a site lies past the middle of its fall in density."""
        return round((1.5 - 2 * self.ramp).clip(0, 1).sum())

    @cached_property
    def falling(self) -> np.ndarray:
        """The ramp without its flat top."""
        return self.ramp[self.ramp < 0.95]

    @property
    def fading(self) -> int:
        """Bins at a region's end over which pooled density fades."""
        return 2 + 2 * self.lag

    @property
    def blur(self) -> np.ndarray:
        """The chance that a site is each number of bins off where the reads put it."""
        sd = np.hypot(0.5, self.smear / BIN)
        weights = np.exp(-((np.arange(-int(3 * sd), int(3 * sd) + 1) / sd) ** 2) / 2)
        return weights / weights.sum()

    @cached_property
    def dropped(self) -> int:
        """Bins at a region's end in which the libraries fade too differently to be compared."""
        unlike = np.ptp(np.quantile(np.log(self.ramps), [SELDOM, 1 - SELDOM], axis=0), axis=0) > UNLIKE
        return 2 + max(int(np.flatnonzero(unlike).max(initial=-1)) + 1, self.lag // 2)

    def against(self, ramp: np.ndarray, mean_slopes: np.ndarray) -> "Biases":
        """The same libraries, relative to the mean library of another run."""
        return replace(self, slopes=self.slopes + self.mean_slopes - mean_slopes, mean_slopes=mean_slopes, ramp=ramp)

    def height(self, bins: np.ndarray) -> np.ndarray:
        """The pooled ramp in the bin that lies so many before an end; 0 past it."""
        return np.r_[0, self.ramp, 1][bins.clip(0, len(self.ramp) + 1)]

    def decay(self, distance: np.ndarray) -> np.ndarray:
        """The mean library's density at a distance in kb from an isoform's end."""
        return np.exp(np.interp(distance, KNOTS, decay_terms(KNOTS) @ self.mean_slopes))

    def profiles(self, bins: int, own_fade: bool = True) -> np.ndarray:
        """Reads of one isoform within each number of bins of its end: a row a library, then the mean library's."""
        distance = (np.arange(bins) + 0.5) * BIN
        slopes = np.vstack([self.slopes, np.zeros(len(KNOTS) - 1)])
        density = np.exp(slopes @ decay_terms(distance / 1000).T) * self.decay(distance / 1000)
        ramps = np.vstack([self.ramps, self.ramp]) if own_fade else self.ramp
        density[:, : len(self.ramp)] *= ramps[..., :bins]
        return np.column_stack([np.zeros(len(slopes)), np.cumsum(density, axis=1)])


def decay_terms(distance: np.ndarray) -> np.ndarray:
    return -(distance[..., None] - KNOTS[:-1]).clip(0, np.diff(KNOTS))


def gc_terms(gc: np.ndarray) -> np.ndarray:
    return np.stack([gc - 0.45, (gc - 0.45) ** 2], axis=-1)
