"""Reads pooled over all libraries, from which whatever must be blind to the labels is worked out."""

from dataclasses import dataclass

import numpy as np

from utrswitch.stats.linear import nonnegative_fit
from utrswitch.switching.bias.biases import Biases
from utrswitch.switching.bias.fit import shared_noise, window_pairs
from utrswitch.switching.constants import BIN, DIM, FEW_READS, OUTLYING, PRIOR_ROWS, USUAL_BUMPS
from utrswitch.switching.counting.region_counts import RegionCounts
from utrswitch.switching.cuts.staircase import log_density


@dataclass(frozen=True)
class Profile:
    """An entry for each column of a binned."""

    reads: np.ndarray  # scaled to independent counts
    logs: np.ndarray  # of density, with the mean decay taken out
    precision: np.ndarray

    def before_ends(self, binned: RegionCounts, biases: Biases, end: np.ndarray) -> "Profile":
        """With the ramp of each region's last isoform taken out. `end` is in bins."""
        height = biases.height(end[binned.owner] - binned.place)
        kept = (height > 1 / DIM) & (binned.place < end[binned.owner] - 1)
        return Profile(self.reads, self.logs - np.log(np.where(kept, height, 1)), self.precision * kept)


def pooled_profile(binned: RegionCounts, biases: Biases, clumping: float) -> Profile:
    reads = np.zeros(len(binned.exposure))
    for counts, dispersion in zip(binned.counts, biases.dispersion, strict=True):
        reads += counts[: len(reads)] / (dispersion * clumping)
    # The emptiness past the end must not hide a hole just before it.
    logs, precision = log_density(reads, binned.exposure, binned.bounds(binned.extent // BIN + biases.lag))
    distance = (binned.extent[binned.owner] - binned.place * BIN) / 1000
    return Profile(reads, logs - np.log(biases.decay(distance)), precision)


def learn_clumping(binned: RegionCounts, biases: Biases) -> float:
    """Pooled reads that are worth one independent count, beyond what comparing the libraries has shown.

    A lone library, or copies of one, cannot be compared. The scatter between neighbouring windows tells all the same:
    counting noise is the part of it that shrinks with depth.
    """
    pairs = window_pairs(binned) @ (1 / biases.dispersion)
    pairs = pairs[pairs.sum(1) > 0]
    reads = pairs.sum(1)
    squares, seen = np.diff(pairs)[:, 0] ** 2 / reads, shared_noise(biases.read_bins)
    clumping, bumpiness = 1.0, USUAL_BUMPS[0]
    for _ in range(8):
        used = reads > FEW_READS * clumping
        expected = seen * clumping + bumpiness * reads[used]
        # Made-up windows of plain counting noise keep a handful of real ones from deciding.
        features = np.column_stack([np.full(len(expected) + 1, seen), np.append(reads[used], 0)])
        values, weight = (
            np.append(squares[used].clip(max=OUTLYING**2 * expected), seen),
            np.append(expected**-2, PRIOR_ROWS / clumping**2),
        )
        clumping, bumpiness = nonnegative_fit(features, values, weight)
        clumping = max(clumping, 1)
    return float(clumping)
