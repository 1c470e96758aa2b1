"""Reads pooled over all libraries, from which whatever must be blind to the labels is worked out."""

from dataclasses import dataclass

import numpy as np

from utrswitch.switching.bias.biases import Biases
from utrswitch.switching.counting.layout import BIN
from utrswitch.switching.counting.region_counts import RegionCounts
from utrswitch.switching.cuts.staircase import log_density


@dataclass(frozen=True)
class Profile:
    """An entry for each column of a binned."""

    reads: np.ndarray  # scaled to independent counts
    logs: np.ndarray  # of density, with the mean decay taken out
    precision: np.ndarray


def pooled_profile(binned: RegionCounts, biases: Biases) -> Profile:
    reads = np.zeros(len(binned.exposure))
    for counts, dispersion in zip(binned.counts, biases.dispersion, strict=True):
        reads += counts[: len(reads)] / dispersion
    logs, precision = log_density(reads, binned.exposure, binned.bounds(binned.bins))
    distance = (binned.extent[binned.owner] - binned.place * BIN) / 1000
    return Profile(reads, logs - np.log(biases.decay(distance)), precision)
