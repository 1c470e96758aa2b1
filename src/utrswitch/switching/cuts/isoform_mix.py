"""The pooled mix of a region's isoforms, as each library's decay and fade would show it."""

import numpy as np

from utrswitch.stats.jit import kernel
from utrswitch.switching.bias.biases import Biases
from utrswitch.switching.constants import BIN
from utrswitch.switching.cuts.outlines import RegionOutlines
from utrswitch.switching.cuts.segments import SegmentCounts


def relative_densities(
    segments: SegmentCounts, outlines: RegionOutlines, biases: Biases, edges: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each library's density over the mean library's, with every isoform decaying and fading from its own end.

    The first takes every fall in pooled density for an isoform, the second only the likely steps, and the third is
    the first without the libraries' own fades.
    """
    ends = np.where(edges[:, 1:] < edges[:, -1:], edges[:, 1:] + biases.lag, outlines.end[:, None] // BIN)
    further = biases.decay((outlines.end[:, None] - ends * BIN) / 1000)
    passed = (
        (outlines.steps[:, None] >= 0) & (outlines.steps[:, None] * BIN < 1000 * segments.centre[:, :, None])
    ).sum(2)
    every = _falls(segments.level, segments.exposure, np.broadcast_to(np.arange(ends.shape[1]), ends.shape).copy())
    likely = _falls(segments.level, segments.exposure, passed)
    own, common = (biases.profiles(int(ends.max(initial=0)) + 1, own_fade) for own_fade in (True, False))
    decayed, stepped, unfaded = (
        _mix(edges, ends, amounts * further, np.ascontiguousarray(profiles.T))
        for amounts, profiles in ((every, own), (likely, own), (every, common))
    )
    return decayed, stepped, unfaded


@kernel
def _falls(level: np.ndarray, exposure: np.ndarray, block: np.ndarray) -> np.ndarray:
    """The fall after each segment, in the closest staircase that never rises and is flat within each block."""
    regions, size = level.shape
    falls = np.zeros((regions, size))
    mass, width, last = np.empty(size), np.empty(size), np.empty(size, np.int64)
    for region in range(regions):
        top = -1
        for k in range(size):
            if top < 0 or (block[region, k] != block[region, k - 1] and exposure[region, k] > 0):
                top += 1
                mass[top], width[top] = 0.0, 1e-9
            mass[top] += level[region, k] * exposure[region, k]
            width[top] += exposure[region, k]
            last[top] = k
            closed = k == size - 1 or block[region, k + 1] != block[region, k]
            while closed and top > 0 and mass[top] / width[top] >= mass[top - 1] / width[top - 1]:
                top -= 1
                mass[top], width[top], last[top] = mass[top] + mass[top + 1], width[top] + width[top + 1], k
        for j in range(top + 1):
            falls[region, last[j]] = mass[j] / width[j] - (mass[j + 1] / width[j + 1] if j < top else 0.0)
    return falls


@kernel
def _mix(edges: np.ndarray, ends: np.ndarray, amounts: np.ndarray, profiles: np.ndarray) -> np.ndarray:
    regions, size = ends.shape
    libraries = profiles.shape[1] - 1
    relative, total = np.ones((regions, size, libraries)), np.empty(libraries + 1)
    for region in range(regions):
        for k in range(size):
            total[:] = 0.0
            for isoform in range(size):
                far = ends[region, isoform] - edges[region, k]
                if amounts[region, isoform] > 0 and far > 0:
                    near = max(ends[region, isoform] - edges[region, k + 1], 0)
                    for i in range(libraries + 1):
                        total[i] += amounts[region, isoform] * (profiles[far, i] - profiles[near, i])
            if total[libraries] > 0:
                for i in range(libraries):
                    relative[region, k, i] = total[i] / total[libraries]
    return relative
