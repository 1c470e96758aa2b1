"""What the libraries' biases alone would do to the log odds at a split, and how unsure that is."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from utrswitch.stats.jit import kernel
from utrswitch.stats.splits import Splits
from utrswitch.stats.sums import part_sums
from utrswitch.switching.background import expected_background
from utrswitch.switching.biases import Biases, body_distances, decay_terms, gc_terms
from utrswitch.switching.ends import flank_edges
from utrswitch.switching.layout import BIN, BODY_WINDOW, BODY_WINDOWS
from utrswitch.switching.panel import Panel
from utrswitch.switching.shapes import Shapes

# The standard error of each correction, as a share of it.
_DECAY_DOUBT, _MIX_DOUBT, _FADE_DOUBT, GC_DOUBT, BACKGROUND_DOUBT = 0.15, 0.7, 0.4, 0.2, 0.3
_SHARE_DOUBT = 0.8
MOST_USAGE = 0.8
_PILE = 50
_BUMP_LENGTH = 200  # bases over which local artefacts act alike


@dataclass(frozen=True)
class Parts:
    """Splits of regions that are cut into segments. [cut, stop) is distal, and the rest of [start, end) proximal."""

    region: np.ndarray
    start: np.ndarray
    cut: np.ndarray
    stop: np.ndarray
    end: np.ndarray

    def sums(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Distal and proximal sums of an array of regions by segments, and perhaps by libraries."""
        distal, proximal = part_sums(np.ascontiguousarray(np.atleast_3d(values), float), self.region, self._edges)
        return (distal, proximal) if values.ndim == 3 else (distal[:, 0], proximal[:, 0])

    @cached_property
    def _edges(self) -> np.ndarray:
        return np.column_stack([self.start, self.cut, self.stop, self.end])

    def log_odds(self, values: np.ndarray) -> np.ndarray:
        distal, proximal = self.sums(values)
        return np.log((distal + 1e-9) / (proximal + 1e-9))

    def geometry(self, pooled: np.ndarray, exposure: np.ndarray, centre: np.ndarray) -> dict[str, Any]:
        reads, bases, moment = self.sums(pooled + 1e-9), self.sums(exposure), self.sums((pooled + 1e-9) * centre)
        # Reads that pile up in one place span fewer bases, and a local artefact moves them all.
        crowding = self.sums(pooled * (pooled - 1).clip(0) / exposure.clip(_PILE))
        bases = tuple(np.minimum(bases[part], reads[part] ** 2 / (crowding[part] + 1e-30)) for part in (0, 1))
        return {
            "roughness": _BUMP_LENGTH / (bases[0] + _BUMP_LENGTH) + _BUMP_LENGTH / (bases[1] + _BUMP_LENGTH),
            "distance": np.abs(moment[0] / reads[0] - moment[1] / reads[1]),
        }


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


def region_splits(
    panel: Panel, shapes: Shapes, biases: Biases, edges: np.ndarray, parts: Parts, weight: np.ndarray
) -> tuple[Splits, np.ndarray]:
    """Under no switch every library has the pooled mix of isoforms, seen through its own biases.

    Also returns the reads that this would give, as regions by segments by libraries.
    """
    segments = cut_up(panel, shapes, biases, edges)
    signal, exposure = segments.signal[:, :, None], segments.exposure[:, :, None]
    decayed, stepped, unfaded = _relative_densities(segments, shapes, biases, edges)
    gc = np.exp(gc_terms(panel.sums(panel.gc * panel.exposure, edges) / segments.exposure.clip(1)) @ biases.gc.T)
    # In the one mix bumps pass for isoforms, and in the other small isoforms are lost. The truth lies between.
    shown = signal * np.sqrt(decayed * stepped) * gc

    def with_background(density: np.ndarray) -> np.ndarray:
        noise, total = density[:, None] * exposure, segments.reads.sum(1, keepdims=True) + 0.1
        own = np.maximum(total - noise.sum(1, keepdims=True), 0.1 * total)
        return shown * own / shown.sum(1, keepdims=True).clip(1e-9) + noise

    expected = with_background(segments.background)
    plain, clean, offset = parts.log_odds(signal), parts.log_odds(shown), parts.log_odds(expected)
    decay, decay_and_fade = parts.log_odds(signal * unfaded), parts.log_odds(signal * decayed)
    distal, proximal = parts.sums(segments.reads)
    usage, usage_error, mixing = _usage(segments, parts, shapes)
    # An isoform that ends at the cut escapes the decay over the rest, and bumps make its share unsure.
    beyond = (shapes.end[parts.region] - edges[parts.region, parts.cut] * BIN) / 1000
    escaped = usage_error[:, None] * (decay_terms(beyond) @ biases.slopes.T)
    splits = Splits(
        region=parts.region,
        number=np.arange(len(weight)),
        weight=weight,
        distal=distal / biases.dispersion,
        proximal=proximal / biases.dispersion,
        offset=offset - plain,
        sensitivity=sensitivity(parts, expected, segments.background[:, None] * exposure),
        usage=usage,
        mixing=mixing,
        doubts=(
            _DECAY_DOUBT * (decay - plain),
            _MIX_DOUBT * (decay_and_fade - parts.log_odds(signal * stepped)),
            _SHARE_DOUBT * escaped,
            _FADE_DOUBT * (decay_and_fade - decay),
            GC_DOUBT * (parts.log_odds(signal * gc) - plain),
            BACKGROUND_DOUBT * (offset - clean),
        ),
        rivals=(
            parts.log_odds(with_background(segments.own_background)) - offset,
            _intrusion(segments, parts, proximal, distal),
        ),
        **parts.geometry(segments.reads.sum(2), segments.exposure, segments.centre),
    )
    return splits, expected


def control_splits(panel: Panel, biases: Biases) -> Splits:
    """Splits of gene bodies at several scales, corrected as regions are. No tandem site can lie there."""
    reads, exposure, distance = panel.at(panel.body), panel.exposure[panel.body], body_distances(panel)
    first, last = (exposure > 0).argmax(1), np.full(len(panel), BODY_WINDOWS)
    spans = [(first, (first + last) // 2, last), (last - 2, last - 1, last), (first, first + 1, last - 2)]
    start, cut, end = (np.concatenate(edges).clip(0, BODY_WINDOWS) for edges in zip(*spans, strict=True))
    parts = Parts(np.tile(np.arange(len(panel)), len(spans)), start, cut, end, end)
    pooled = reads.sum(2)
    relative = np.exp(decay_terms(distance) @ biases.slopes.T + gc_terms(panel.gc[panel.body]) @ biases.gc.T)
    distal, proximal = (part / biases.dispersion for part in parts.sums(reads))
    usable = np.minimum(distal.mean(1), proximal.mean(1)) >= 5
    usable &= np.minimum(*parts.sums(exposure)) >= BODY_WINDOW / 2
    parts = Parts(*(edge[usable] for edge in (parts.region, start, cut, end, end)))
    return Splits(
        region=parts.region,
        number=np.arange(len(parts.region)),
        weight=np.ones(len(parts.region)),
        distal=distal[usable],
        proximal=proximal[usable],
        offset=parts.log_odds(pooled[:, :, None] * relative) - parts.log_odds(pooled)[:, None],
        sensitivity=np.ones(distal[usable].shape),
        usage=np.zeros(len(parts.region)),
        mixing=np.zeros(len(parts.region)),
        **parts.geometry(pooled, exposure, distance),
    )


def sensitivity(parts: Parts, expected: np.ndarray, background: np.ndarray) -> np.ndarray:
    (distal, proximal), (far, near) = parts.sums(expected + 1e-9), parts.sums(expected + 1e-9 - background)
    return (far * near / (far + near) * (1 / distal + 1 / proximal)).clip(0.02, 1)


def _usage(segments: Segments, parts: Parts, shapes: Shapes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pooled share u of transcripts in the distal part, its standard error, and the mixing of `Splits`.

    When each isoform's abundance varies by itself, the log odds move with the difference between the isoform's
    shares of the two parts' reads. For one cut that comes to (1 - u) of the change in the logit of u.
    """

    def past(start: np.ndarray, stop: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        opening = Parts(parts.region, parts.start, parts.cut, parts.cut, parts.cut)
        part = Parts(parts.region, start, start, stop, stop)
        reads, bases = (
            (part.sums(v)[0], opening.sums(v)[1]) for v in (segments.level * segments.exposure, segments.exposure)
        )
        return *shapes.usage(parts.region, reads, bases), *bases

    (usage, variance, _, first), (longest, _, last, _) = past(parts.cut, parts.stop), past(parts.stop, parts.end)
    usage = usage.clip(1e-3, MOST_USAGE)
    error, longest = usage * np.sqrt(variance.clip(max=0.2)), np.minimum(longest, MOST_USAGE * usage) * (last > 0)

    def mixing(middle: np.ndarray) -> np.ndarray:
        distal = np.array([0 * middle, middle - longest, longest]) / middle
        proximal = np.array([(1 - middle) * first, (middle - longest) * first, longest * (first + last)])
        return ((distal - proximal / proximal.sum(0).clip(1e-9)) ** 2).sum(0) / 2

    # A middle part may have no site before it, and then it varies more against the rest.
    return usage, error, np.maximum(mixing(usage), mixing(np.ones(len(usage)))) + error**2


def _intrusion(segments: Segments, parts: Parts, proximal: np.ndarray, distal: np.ndarray) -> np.ndarray:
    """The offset if the reads past the region's end covered all of the distal part too."""
    foreign = segments.flank[parts.region] * parts.sums(segments.exposure)[0][:, None]
    own = np.maximum(distal.sum(1) - foreign.sum(1), 0.05 * distal.sum(1) + 1e-9) / (proximal + 0.5).sum(1)
    return np.log1p(foreign / (own[:, None] * (proximal + 0.5)))


def _relative_densities(
    segments: Segments, shapes: Shapes, biases: Biases, edges: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each library's density over the mean library's, with every isoform decaying and fading from its own end.

    The first takes every fall in pooled density for an isoform, the second only the likely steps, and the third is
    the first without the libraries' own fades.
    """
    ends = np.where(edges[:, 1:] < edges[:, -1:], edges[:, 1:] + biases.lag, shapes.end[:, None] // BIN)
    further = biases.decay((shapes.end[:, None] - ends * BIN) / 1000)
    passed = ((shapes.steps[:, None] >= 0) & (shapes.steps[:, None] * BIN < 1000 * segments.centre[:, :, None])).sum(2)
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
