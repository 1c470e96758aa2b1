"""Splits at which no tandem site can lie, which show the error that tracks a design."""

import numpy as np

from utrswitch.switching.bias.biases import Biases, decay_terms, gc_terms
from utrswitch.switching.bias.fit import body_distances
from utrswitch.switching.counting.layout import BODY_WINDOW, BODY_WINDOWS
from utrswitch.switching.counting.parts import SplitParts
from utrswitch.switching.counting.region_counts import RegionCounts
from utrswitch.switching.test.splits import Splits


def control_splits(binned: RegionCounts, biases: Biases) -> Splits:
    """Splits of gene bodies at several scales, corrected as regions are."""
    reads, exposure, distance = binned.at(binned.body), binned.exposure[binned.body], body_distances(binned)
    first, last = (exposure > 0).argmax(1), np.full(len(binned), BODY_WINDOWS)
    spans = [(first, (first + last) // 2, last), (last - 2, last - 1, last), (first, first + 1, last - 2)]
    start, cut, end = (np.concatenate(edges).clip(0, BODY_WINDOWS) for edges in zip(*spans, strict=True))
    parts = SplitParts(np.tile(np.arange(len(binned)), len(spans)), start, cut, end, end)
    pooled = reads.sum(2)
    relative = np.exp(decay_terms(distance) @ biases.slopes.T + gc_terms(binned.gc[binned.body]) @ biases.gc.T)
    distal, proximal = (part / biases.dispersion for part in parts.sums(reads))
    usable = np.minimum(distal.mean(1), proximal.mean(1)) >= 5
    usable &= np.minimum(*parts.sums(exposure)) >= BODY_WINDOW / 2
    parts = SplitParts(*(edge[usable] for edge in (parts.region, start, cut, end, end)))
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
