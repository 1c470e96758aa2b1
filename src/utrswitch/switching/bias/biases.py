"""What each library does to every gene alike."""

from dataclasses import dataclass

import numpy as np

from utrswitch.switching.counting.layout import BIN

KNOTS = np.array([0, 0.5, 1, 1.5, 2.25, 3.5, 8])  # kb from an isoform's 3' end; past the last, decay goes no further
_SHORTEST_FADE = 60  # bases


@dataclass(frozen=True)
class Biases:
    """The first axis of each array is the library."""

    dispersion: np.ndarray  # reads that are worth one independent count
    slopes: np.ndarray  # rise in log density a kb toward the 3' end, between knots, relative to the mean library
    mean_slope: float
    slope_error: float
    gc: np.ndarray  # coefficients of `gc_terms`
    fade: np.ndarray  # bases' worth of reads that every isoform lacks at its end; negative for a surplus
    last_fall: float  # a track falls once for each end of a fragment; the later fall is so many bases before the site
    smear: float  # bases by which shifted single reads, and doubt about the fade or differences in it, blur a site
    background: np.ndarray  # density of DNA, and the unspliced share of a gene's level

    @property
    def lag(self) -> int:
        """Bins by which a site lies past the middle of its fall in density."""
        return max(round(float(self.fade.mean()) / BIN), 0)

    @property
    def fading(self) -> int:
        """Bins at a region's end over which pooled density fades."""
        return 2 + 2 * self.lag

    @property
    def blur(self) -> np.ndarray:
        """The chance that a site is each number of bins off where the reads put it."""
        last = min(max(self.last_fall, 0) / BIN, self.lag)
        sd, early = np.hypot(0.5 + last / 3, self.smear / BIN), self.lag - last
        offsets = np.arange(-int(3 * sd + early), int(3 * sd + early) + 1)
        weights = 0.7 * np.exp(-(((offsets + early) / sd) ** 2) / 2) + 0.3 * np.exp(
            -(((offsets - early) / sd) ** 2) / 2
        )
        return weights / weights.sum()

    @property
    def dropped(self) -> int:
        """Bins at a region's end in which the libraries fade too differently to be compared."""
        spread = np.ptp(np.quantile(self.fade, [0.1, 0.9]))
        return 2 + round(float(min(2 * np.abs(self.fade).max(), 3 * spread) + max(self.fade.min(), 0) / 2) / BIN)

    def decay(self, distance: np.ndarray) -> np.ndarray:
        """The mean library's density at a distance in kb from an isoform's end."""
        return np.exp(-self.mean_slope * distance.clip(0, KNOTS[-1]))

    def profiles(self, bins: int, own_fade: bool = True) -> np.ndarray:
        """Reads of one isoform within each number of bins of its end: a row a library, then the mean library's."""
        distance = (np.arange(bins) + 0.5) * BIN
        slopes = np.vstack([self.slopes, np.zeros(len(KNOTS) - 1)])
        fade = np.append(self.fade if own_fade else np.full(len(self.fade), self.fade.mean()), self.fade.mean())
        density = np.exp(slopes @ decay_terms(distance / 1000).T) * self.decay(distance / 1000)
        reach = (2 * np.abs(fade[:, None])).clip(_SHORTEST_FADE)
        density *= 1 - 2 * fade[:, None] / reach * (1 - distance / reach).clip(0)
        return np.column_stack([np.zeros(len(fade)), np.cumsum(density, axis=1)])


def decay_terms(distance: np.ndarray) -> np.ndarray:
    return -(distance[..., None] - KNOTS[:-1]).clip(0, np.diff(KNOTS))


def gc_terms(gc: np.ndarray) -> np.ndarray:
    return np.stack([gc - 0.45, (gc - 0.45) ** 2], axis=-1)
