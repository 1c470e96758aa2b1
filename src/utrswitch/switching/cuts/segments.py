"""A region's counts, summed between given edges."""

from dataclasses import dataclass

import numpy as np

from utrswitch.switching.bias.biases import Biases
from utrswitch.switching.constants import BIN, LEAST_ISOFORM_SHARE
from utrswitch.switching.counting.background import expected_background
from utrswitch.switching.counting.region_counts import RegionCounts
from utrswitch.switching.cuts.ends import flank_edges
from utrswitch.switching.cuts.outlines import RegionOutlines


@dataclass(frozen=True)
class SegmentCounts:
    """Regions by segments, then by libraries where there is a third axis. Reads are as counted."""

    reads: np.ndarray
    exposure: np.ndarray
    centre: np.ndarray  # kb from the region's start
    signal: np.ndarray  # pooled reads that are not background
    level: np.ndarray  # their density, with the mean decay and the last isoform's ramp taken out
    background: np.ndarray  # regions by libraries, as is the next
    flank: np.ndarray


def cut_up(binned: RegionCounts, outlines: RegionOutlines, biases: Biases, edges: np.ndarray) -> SegmentCounts:
    reads, exposure = binned.sums(binned.counts, edges), binned.sums(binned.exposure, edges)
    background = expected_background(*binned.intron_density, binned.opening_level, biases.background)
    pooled = reads.sum(2)
    signal = np.maximum(pooled - background.sum(1, keepdims=True) * exposure, LEAST_ISOFORM_SHARE * pooled)
    if outlines.mix is not None:
        signal = outlines.mix * signal.sum(1, keepdims=True)
    centre = (edges[:, 1:] + edges[:, :-1]) * BIN / 2000
    level = signal / binned.sums(outlines.exposure, edges).clip(1) / biases.decay(outlines.end[:, None] / 1000 - centre)
    beyond = flank_edges(binned, outlines.end)
    flank = binned.sums(binned.counts, beyond)[:, 0] / binned.sums(binned.exposure, beyond).clip(1)
    flank = (flank - background).clip(0) * outlines.intruder[:, None]
    return SegmentCounts(reads, exposure, centre, signal, level, background, flank)
