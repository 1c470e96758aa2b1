"""A region's counts, summed between given edges."""

from dataclasses import dataclass

import numpy as np

from utrswitch.switching.background import expected_background
from utrswitch.switching.biases import Biases
from utrswitch.switching.ends import flank_edges
from utrswitch.switching.layout import BIN
from utrswitch.switching.panel import Panel
from utrswitch.switching.shapes import Shapes


@dataclass(frozen=True)
class Segments:
    """Regions by segments, then by libraries where there is a third axis. Reads are as counted."""

    reads: np.ndarray
    exposure: np.ndarray
    centre: np.ndarray  # kb from the region's start
    signal: np.ndarray  # pooled reads that are not background
    level: np.ndarray  # their density, with the mean decay taken out
    background: np.ndarray  # regions by libraries, as are the next two
    own_background: np.ndarray
    flank: np.ndarray


def cut_up(panel: Panel, shapes: Shapes, biases: Biases, edges: np.ndarray) -> Segments:
    reads, exposure = panel.sums(panel.counts, edges), panel.sums(panel.exposure, edges)
    background, own = expected_background(*panel.intron_density, panel.opening_level, biases.background)
    pooled = reads.sum(2)
    signal = np.maximum(pooled - background.sum(1, keepdims=True) * exposure, 0.05 * pooled)
    centre = (edges[:, 1:] + edges[:, :-1]) * BIN / 2000
    level = signal / exposure.clip(1) / biases.decay(shapes.end[:, None] / 1000 - centre)
    beyond = flank_edges(panel, shapes.end)
    flank = panel.sums(panel.counts, beyond)[:, 0] / panel.sums(panel.exposure, beyond).clip(1)
    flank = (flank - background).clip(0) * shapes.intruder[:, None]
    return Segments(reads, exposure, centre, signal, level, background, own, flank)
