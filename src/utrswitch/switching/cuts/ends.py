"""Settles the ends that the annotation does not vouch for.

Without strands, coverage that goes on past a fall at the annotated end may be an antisense transcript. It is
followed only where the annotation seems to stop short, with no fall. How often there is a fall is learnt across genes.
A neighbour's reads may also lie before the end, and the region then stops where they begin.
"""

import numpy as np

from utrswitch.switching.bias.biases import Biases
from utrswitch.switching.constants import (
    BIN,
    END_SLACK,
    HIDDEN_FALL,
    LEAST_ISOFORM_SHARE,
    LONGEST_FRAGMENT,
    OUTLYING,
    PRIOR_ROWS,
    SELDOM,
    SHORTEST_PART,
    SURE_INTRUDER,
)
from utrswitch.switching.counting.region_counts import RegionCounts
from utrswitch.switching.cuts.profile import Profile
from utrswitch.switching.cuts.staircase import fall_evidence, find_steps

_SLACK, _STRETCH = END_SLACK // BIN, LONGEST_FRAGMENT // BIN


def learn_fall_share(binned: RegionCounts, profile: Profile, biases: Biases, bumps: np.ndarray) -> tuple[float, bool]:
    """Of the regions whose coverage runs past the annotated end, the share in which it falls there.

    Also whether the reads, and not only the prior, show that to be common.
    """
    beyond = np.flatnonzero(binned.extent > binned.annotated).tolist()
    evidence = np.array([_fall_at_annotated_end(binned, profile, biases, bumps, region) for region in beyond])
    share = HIDDEN_FALL  # with few regions it stays there, so coverage is followed only where a fall is ruled out
    for _ in range(30):
        falls = (share * evidence / (share * evidence + 1 - share)).sum()
        share = (falls + HIDDEN_FALL * PRIOR_ROWS) / (len(beyond) + PRIOR_ROWS)
    return float(share), bool(falls > max(SELDOM * len(beyond), 1))


def settle_ends(
    binned: RegionCounts, profile: Profile, biases: Biases, bumps: np.ndarray, fall_share: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each region's length in bases, and whether the reads past it may be another transcript's that overlaps it."""
    end, may_intrude = binned.extent.copy(), np.ones(len(binned), bool)
    for region in np.flatnonzero(~binned.annotated_end | binned.runs_on).tolist():
        extent, annotated = binned.extent[region], binned.annotated[region]
        if extent <= annotated:
            end[region] = min(extent + biases.lag * BIN, annotated)
        else:
            odds = _fall_at_annotated_end(binned, profile, biases, bumps, region) * fall_share / (1 - fall_share)
            fell = odds / (1 + odds) > HIDDEN_FALL
            # Coverage that reaches a neighbour may be the neighbour's all the way, whether or not it falls.
            may_intrude[region] = fell or binned.runs_on[region]
            stays = binned.runs_on[region] or (fell and binned.unstranded)
            end[region] = annotated if stays else extent + biases.lag * BIN
    end = np.minimum(end, (binned.bins - 1) * BIN).clip(0)
    intruder, edges = may_intrude & _has_flank(binned, end), flank_edges(binned, end)
    flank = binned.sums(binned.counts, edges)[:, 0] / biases.dispersion / binned.sums(binned.exposure, edges).clip(1)
    for region in np.flatnonzero(intruder).tolist():
        own = slice(binned.first[region], binned.first[region] + end[region] // BIN)
        start = _intruder_start(binned.counts[:, own].T / biases.dispersion, binned.exposure[own], flank[region])
        if start is not None:
            end[region], intruder[region] = max(start - biases.fading, 0) * BIN, False
    return end, intruder


def flank_edges(binned: RegionCounts, end: np.ndarray) -> np.ndarray:
    stop = np.clip(
        binned.extent - END_SLACK, end + END_SLACK + LONGEST_FRAGMENT, end + END_SLACK + 4 * LONGEST_FRAGMENT
    )
    return np.column_stack([end + END_SLACK, stop]) // BIN


def _intruder_start(counts: np.ndarray, exposure: np.ndarray, flank: np.ndarray) -> int | None:
    """The first bin from which the libraries' shares of the reads could lean toward their shares of the flank."""
    if len(counts) <= 2 * _SLACK:
        return None
    before = np.cumsum(counts, axis=0)[_SLACK:-1]
    after, bases = counts.sum(0) - before, exposure.sum() - np.cumsum(exposure)[_SLACK:-1]
    overall, own, theirs = (
        (part + 0.5) / (part + 0.5).sum(-1, keepdims=True) for part in (counts.sum(0), before, flank * LONGEST_FRAGMENT)
    )
    foreign = (flank.sum() * bases / (after.sum(1) + 1)).clip(max=0.95)[:, None]
    support = (before * np.log(own / overall) + after * np.log((own + foreign * (theirs - own)) / overall)).sum(1)
    # No stretch that a foreign transcript covers can be much emptier than the flank.
    reads, width = (np.convolve(values, np.ones(_STRETCH))[_STRETCH - 1 :] for values in (counts.sum(1), exposure))
    emptier = reads + 2 * np.sqrt(reads + 1) < flank.sum() * width / 2
    support[np.logical_or.accumulate(emptier[::-1])[::-1][_SLACK:-1]] = -SURE_INTRUDER
    support /= 1 + max(support.max(), 0) / SURE_INTRUDER  # in deep regions, more than counting noise is at work
    chance = np.exp(support - support.max())
    if support.max() + np.log(chance.mean()) < 1:
        return None
    return _SLACK + int(np.searchsorted(np.cumsum(chance), LEAST_ISOFORM_SHARE * chance.sum()))


def _expressed(binned: RegionCounts, region: int) -> slice:
    return slice(binned.first[region], binned.first[region] + max(binned.extent[region] // BIN - 2, 1))


def _fall_at_annotated_end(
    binned: RegionCounts, profile: Profile, biases: Biases, bumps: np.ndarray, region: int
) -> float:
    own, end = _expressed(binned, region), binned.annotated[region] // BIN
    logs, precision = profile.logs[own], profile.precision[own]
    elsewhere = (np.abs(np.arange(len(logs)) - end) > 3) / len(logs)
    steps = find_steps(logs, precision, elsewhere, np.array([[0, len(logs)]]), bumps, biases.falling)[1][0]
    steps[np.abs(steps - end) <= SHORTEST_PART] = -1
    evidence = fall_evidence(logs, precision, steps, bumps, biases.falling)[max(end - 2, 0) : end + 3]
    return HIDDEN_FALL + (1 - HIDDEN_FALL) * float(evidence.mean()) if len(evidence) else 1.0


def _has_flank(binned: RegionCounts, end: np.ndarray) -> np.ndarray:
    """Whether reads lie past the end, and begin right at it. A neighbour that stops short leaves a gap."""
    first, last = flank_edges(binned, end).T
    edges = np.column_stack([end // BIN + _SLACK // 2, first + _SLACK // 2, last])
    expected = binned.intron_density[0].sum(1, keepdims=True) * binned.sums(binned.exposure, edges).cumsum(1)
    return (binned.sums(binned.counts, edges).sum(2).cumsum(1) > 1.5 * expected + OUTLYING * np.sqrt(expected + 1)).all(
        1
    )
