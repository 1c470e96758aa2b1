"""Each library's use of the isoforms that reach past a site."""

import numpy as np

from utrswitch.switching.bias.biases import Biases
from utrswitch.switching.constants import BIN, NEAREST_STEP, SHORTEST_PART
from utrswitch.switching.counting.region_counts import RegionCounts
from utrswitch.switching.cuts.outlines import RegionOutlines
from utrswitch.switching.cuts.segments import cut_up
from utrswitch.switching.test.splits import Splits


def pooled_usage(
    binned: RegionCounts, outlines: RegionOutlines, biases: Biases, cut: np.ndarray, stop: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Density just past each region's cut over that before any site, and the standard error of its log.

    It is NaN where no base before the cut, or none after it, is counted.
    """
    opens = np.minimum(binned.opens, cut)
    steps, apart = outlines.steps, 2 * NEAREST_STEP
    earlier = (steps >= opens[:, None] + SHORTEST_PART) & (steps < cut[:, None] - apart)
    before = np.where(earlier, steps, cut[:, None]).min(1)
    after = np.where(steps > cut[:, None] + apart, steps, stop[:, None]).min(1).clip(cut, stop)
    # The ramps are left out, as far as the parts can spare them.
    spared, last = np.minimum(biases.lag, (after - cut) // 3), after == outlines.tested
    edges = [opens, before - np.minimum(biases.lag, (before - opens) // 2), cut + spared, after - ~last * spared]
    segments = cut_up(binned, outlines, biases, np.column_stack(edges))
    reads, bases = segments.level * segments.exposure, segments.exposure
    ratio, variance = outlines.usage(np.arange(len(cut)), (reads[:, 2], reads[:, 0]), (bases[:, 2], bases[:, 0]))
    return np.where(np.minimum(bases[:, 0], bases[:, 2]) >= BIN, ratio, np.nan), np.sqrt(variance)


def typical_odds(splits: Splits, biases: Biases) -> np.ndarray:
    """Distal over proximal reads in the run's mean library."""
    weight = splits.proximal * biases.dispersion + 1
    return ((_own_odds(splits) * weight).sum(1) / weight.sum(1)).clip(1e-9)


def library_usage(splits: Splits, odds: np.ndarray, level: np.ndarray) -> np.ndarray:
    """A library whose corrected odds are `odds` has the usage `level`, and the others have theirs in proportion."""
    usage = (1 + (_own_odds(splits) / odds[:, None] - 1) / splits.sensitivity) * level[:, None]
    return np.where(splits.distal + splits.proximal > 0, usage, np.nan)


def _own_odds(splits: Splits) -> np.ndarray:
    return splits.distal / (splits.proximal + 1) * np.exp(-splits.offset)
