"""What the libraries' biases alone would do to the log odds at a split, and how unsure that is."""

import numpy as np

from utrswitch.switching.bias.biases import Biases, decay_terms, gc_terms
from utrswitch.switching.constants import CORRECTION_DOUBT, MOST_USAGE
from utrswitch.switching.counting.background import with_background
from utrswitch.switching.counting.layout import BIN
from utrswitch.switching.counting.parts import SplitParts
from utrswitch.switching.counting.region_counts import RegionCounts
from utrswitch.switching.cuts.isoform_mix import relative_densities
from utrswitch.switching.cuts.outlines import RegionOutlines
from utrswitch.switching.cuts.segments import SegmentCounts, cut_up
from utrswitch.switching.test.controls import decay_surprise
from utrswitch.switching.test.splits import Splits


def region_splits(
    binned: RegionCounts,
    outlines: RegionOutlines,
    biases: Biases,
    edges: np.ndarray,
    parts: SplitParts,
    weight: np.ndarray,
) -> tuple[Splits, np.ndarray]:
    """Under no switch every library has the pooled mix of isoforms, seen through its own biases.

    Also returns the reads that this would give, as regions by segments by libraries.
    """
    segments = cut_up(binned, outlines, biases, edges)
    signal, exposure = segments.signal[:, :, None], segments.exposure[:, :, None]
    decayed, stepped, unfaded = relative_densities(segments, outlines, biases, edges)
    gc = np.exp(gc_terms(binned.sums(binned.gc * binned.exposure, edges) / segments.exposure.clip(1)) @ biases.gc.T)
    # In the one mix bumps pass for isoforms, and in the other small isoforms are lost. The truth lies between.
    shown = signal * np.sqrt(decayed * stepped) * gc

    background = segments.background[:, None] * exposure
    expected = with_background(shown, background, segments.reads)
    plain, clean, offset = parts.log_odds(signal), parts.log_odds(shown), parts.log_odds(expected)
    decay, decay_and_fade = parts.log_odds(signal * unfaded), parts.log_odds(signal * decayed)
    distal, proximal = parts.sums(segments.reads)
    usage, usage_error, mixing = _usage(segments, parts, outlines)
    # An isoform that ends at the cut escapes the decay over the rest, and bumps make its share unsure.
    beyond = (outlines.end[parts.region] - edges[parts.region, parts.cut] * BIN) / 1000
    escaped = usage_error[:, None] * (decay_terms(beyond) @ biases.slopes.T)
    splits = Splits(
        region=parts.region,
        number=np.arange(len(weight)),
        weight=weight,
        distal=distal / biases.dispersion,
        proximal=proximal / biases.dispersion,
        offset=offset - plain,
        sensitivity=parts.sensitivity(expected, background),
        usage=usage,
        mixing=mixing,
        curve=(decay - plain) * decay_surprise(binned, biases)[parts.region, None]
        + parts.log_odds(signal * gc)
        - plain,
        doubts=(
            escaped,
            CORRECTION_DOUBT * (decay_and_fade - parts.log_odds(signal * stepped)),
            CORRECTION_DOUBT * (decay_and_fade - decay),
            CORRECTION_DOUBT * (offset - clean),
        ),
        rivals=(_intrusion(segments, parts, proximal, distal),),
        **parts.geometry(segments.reads.sum(2), segments.exposure, segments.centre),
    )
    return splits, expected


def _usage(
    segments: SegmentCounts, parts: SplitParts, outlines: RegionOutlines
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pooled share u of transcripts in the distal part, its standard error, and the mixing of `Splits`.

    When each isoform's abundance varies by itself, the log odds move with the difference between the isoform's
    shares of the two parts' reads. For one cut that comes to (1 - u) of the change in the logit of u.
    """

    def past(start: np.ndarray, stop: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        opening = SplitParts(parts.region, parts.start, parts.cut, parts.cut, parts.cut)
        part = SplitParts(parts.region, start, start, stop, stop)
        reads, bases = (
            (part.sums(v)[0], opening.sums(v)[1]) for v in (segments.level * segments.exposure, segments.exposure)
        )
        return *outlines.usage(parts.region, reads, bases), *bases

    (usage, variance, _, first), (longest, _, last, _) = past(parts.cut, parts.stop), past(parts.stop, parts.end)
    usage = usage.clip(1e-3, MOST_USAGE)
    error, longest = usage * np.sqrt(variance.clip(max=0.2)), np.minimum(longest, MOST_USAGE * usage) * (last > 0)

    def mixing(middle: np.ndarray) -> np.ndarray:
        distal = np.array([0 * middle, middle - longest, longest]) / middle
        proximal = np.array([(1 - middle) * first, (middle - longest) * first, longest * (first + last)])
        return ((distal - proximal / proximal.sum(0).clip(1e-9)) ** 2).sum(0) / 2

    # A middle part may have no site before it, and then it varies more against the rest.
    return usage, error, np.maximum(mixing(usage), mixing(np.ones(len(usage)))) + error**2


def _intrusion(segments: SegmentCounts, parts: SplitParts, proximal: np.ndarray, distal: np.ndarray) -> np.ndarray:
    """The offset if the reads past the region's end covered all of the distal part too."""
    foreign = segments.flank[parts.region] * parts.sums(segments.exposure)[0][:, None]
    own = np.maximum(distal.sum(1) - foreign.sum(1), 0.05 * distal.sum(1) + 1e-9) / (proximal + 0.5).sum(1)
    return np.log1p(foreign / (own[:, None] * (proximal + 0.5)))
