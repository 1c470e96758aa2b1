"""Splits at which no tandem site can lie, which show the error that tracks a design."""

import numpy as np

from utrswitch.switching.bias.biases import Biases, decay_terms, gc_terms
from utrswitch.switching.bias.fit import body_distances
from utrswitch.switching.constants import DECAY_SPREAD, PRIOR_TERMS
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
    offset = parts.log_odds(pooled[:, :, None] * relative) - parts.log_odds(pooled)[:, None]
    return Splits(
        region=parts.region,
        number=np.arange(len(parts.region)),
        weight=np.ones(len(parts.region)),
        distal=distal[usable],
        proximal=proximal[usable],
        offset=offset,
        sensitivity=np.ones(distal[usable].shape),
        usage=np.zeros(len(parts.region)),
        mixing=np.zeros(len(parts.region)),
        curve=offset,
        **parts.geometry(pooled, exposure, distance),
    )


def decay_surprise(binned: RegionCounts, biases: Biases) -> np.ndarray:
    """For each region, how far its own gene's body departs from the libraries' decay, against the typical gene.

    A gene's decay is the libraries' times one plus a departure. This is the root of the departure's expected square,
    over its prior one: about 1 where the body says nothing, less where it agrees, and more where it does not.
    """
    reads = binned.at(binned.body) / biases.dispersion
    decay = decay_terms(body_distances(binned)) @ biases.slopes.T
    fitted = np.exp(decay + gc_terms(binned.gc[binned.body]) @ biases.gc.T)
    for axis in (2, 1, 2, 1):
        fitted *= reads.sum(axis, keepdims=True) / fitted.sum(axis, keepdims=True).clip(1e-12)
    weight = fitted / (1 + PRIOR_TERMS[1] * fitted)
    for axis in (2, 1, 2, 1):
        decay -= (weight * decay).sum(axis, keepdims=True) / weight.sum(axis, keepdims=True).clip(1e-12)
    score = (weight * decay * (reads / fitted.clip(1e-12) - 1)).sum((1, 2))
    left = 1 / (1 + DECAY_SPREAD**2 * (weight * decay**2).sum((1, 2)))
    return np.asarray(np.sqrt(left + (DECAY_SPREAD * score * left) ** 2))
