"""Reads pooled over all libraries, from which whatever must be blind to the labels is worked out."""

from dataclasses import dataclass

import numpy as np

from utrswitch.stats.staircase import log_density
from utrswitch.switching.biases import Biases
from utrswitch.switching.layout import BIN
from utrswitch.switching.panel import Panel


@dataclass(frozen=True)
class Profile:
    """An entry for each column of a panel."""

    reads: np.ndarray  # scaled to independent counts
    logs: np.ndarray  # of density, with the mean decay taken out
    precision: np.ndarray


def pooled_profile(panel: Panel, biases: Biases) -> Profile:
    reads = np.zeros(len(panel.exposure))
    for counts, dispersion in zip(panel.counts, biases.dispersion, strict=True):
        reads += counts[: len(reads)] / dispersion
    logs, precision = log_density(reads, panel.exposure, panel.bounds(panel.bins))
    distance = (panel.extent[panel.owner] - panel.place * BIN) / 1000
    return Profile(reads, logs - np.log(biases.decay(distance)), precision)
