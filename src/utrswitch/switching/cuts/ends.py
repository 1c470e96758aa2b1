"""Settles the ends that the annotation does not vouch for.

A transcript's density can only fall, so a sharp rise is another transcript, and the region stops before it. Without
strands, coverage that goes on past a fall at the annotated end may be an antisense transcript too. It is followed only
where the annotation seems to stop short, with no fall. How often there is a fall is learnt across genes.
"""

import numpy as np

from utrswitch.switching.bias.biases import Biases
from utrswitch.switching.counting.layout import BIN, FLANK, FLANK_GAP
from utrswitch.switching.counting.region_counts import RegionCounts
from utrswitch.switching.cuts.profile import Profile
from utrswitch.switching.cuts.staircase import MAX_STEPS, SHARP, fall_evidence, find_steps

_USUAL_FALLS, _USUAL_REGIONS = 2, 10  # as if so many falls had been seen in so many regions
_NO_FALL = 0.35  # the share of foreign transcripts that are strong enough to hide the fall
_MOST_DOUBT = 0.25  # coverage is followed only if a fall is less likely than this
_RISE_ODDS = 30
_INTRUDER_SUPPORT, _SURE_INTRUDER = 1.0, 100  # log likelihood ratios
_FIRST_RISE, _SAME_FALL, _SAME_LEVEL = 15, 6, 40  # bins
_NO_STEPS = np.full(MAX_STEPS, -1)


def learn_fall_share(binned: RegionCounts, profile: Profile, biases: Biases, bumps: np.ndarray) -> float:
    """Of the regions whose coverage runs past the annotated end, the share in which it falls there."""
    beyond = np.flatnonzero(binned.extent > binned.annotated).tolist()
    evidence = np.array([_fall_at_annotated_end(binned, profile, biases, bumps, region) for region in beyond])
    share = _USUAL_FALLS / _USUAL_REGIONS
    for _ in range(30):
        share = ((share * evidence / (share * evidence + 1 - share)).sum() + _USUAL_FALLS) / (
            len(beyond) + _USUAL_REGIONS
        )
    return float(share)


def settle_ends(
    binned: RegionCounts, profile: Profile, biases: Biases, bumps: np.ndarray, fall_share: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each region's length in bases, and whether the reads past it may be another transcript's that overlaps it."""
    end, may_intrude = binned.extent.copy(), np.ones(len(binned), bool)
    for region in np.flatnonzero(~binned.annotated_end | binned.runs_on).tolist():
        extent, annotated = binned.extent[region], binned.annotated[region]
        rise = _rise(binned, profile, bumps, region)
        if rise is not None:
            end[region], may_intrude[region] = min((rise - biases.fading) * BIN, annotated), rise * BIN > annotated
        elif extent <= annotated:
            end[region] = min(extent + biases.lag * BIN, annotated)
        else:
            odds = _fall_at_annotated_end(binned, profile, biases, bumps, region) * fall_share / (1 - fall_share)
            fell = odds / (1 + odds) > _MOST_DOUBT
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
    stop = np.clip(binned.extent - FLANK_GAP, end + FLANK_GAP + FLANK, end + FLANK_GAP + 4 * FLANK)
    return np.column_stack([end + FLANK_GAP, stop]) // BIN


def _intruder_start(counts: np.ndarray, exposure: np.ndarray, flank: np.ndarray) -> int | None:
    """The first bin from which the libraries' shares of the reads could lean toward their shares of the flank."""
    if len(counts) <= 2 * _FIRST_RISE:
        return None
    before = np.cumsum(counts, axis=0)[_FIRST_RISE:-1]
    after, bases = counts.sum(0) - before, exposure.sum() - np.cumsum(exposure)[_FIRST_RISE:-1]
    overall, own, theirs = (
        (part + 0.5) / (part + 0.5).sum(-1, keepdims=True) for part in (counts.sum(0), before, flank * FLANK)
    )
    foreign = (flank.sum() * bases / (after.sum(1) + 1)).clip(max=0.95)[:, None]
    support = (before * np.log(own / overall) + after * np.log((own + foreign * (theirs - own)) / overall)).sum(1)
    # No stretch that a foreign transcript covers can be much emptier than the flank.
    reads, width = (
        np.convolve(values, np.ones(_SAME_LEVEL))[_SAME_LEVEL - 1 :] for values in (counts.sum(1), exposure)
    )
    emptier = reads + 2 * np.sqrt(reads + 1) < flank.sum() * width / 2
    support[np.logical_or.accumulate(emptier[::-1])[::-1][_FIRST_RISE:-1]] = -_SURE_INTRUDER
    support /= 1 + max(support.max(), 0) / _SURE_INTRUDER  # in deep regions, more than counting noise is at work
    chance = np.exp(support - support.max())
    if support.max() + np.log(chance.mean()) < _INTRUDER_SUPPORT:
        return None
    return _FIRST_RISE + int(np.searchsorted(np.cumsum(chance), 0.03 * chance.sum()))


def _expressed(binned: RegionCounts, region: int) -> slice:
    return slice(binned.first[region], binned.first[region] + max(binned.extent[region] // BIN - 2, 1))


def _rise(binned: RegionCounts, profile: Profile, bumps: np.ndarray, region: int) -> int | None:
    """The first position at which a clear rise could lie."""
    own = _expressed(binned, region)
    evidence = fall_evidence(-profile.logs[own], profile.precision[own], _NO_STEPS, bumps, SHARP)
    evidence[:_FIRST_RISE] = 0
    if evidence.mean() <= _RISE_ODDS:
        return None
    rise = int(np.searchsorted(np.cumsum(evidence), 0.02 * evidence.sum()))
    # With strands, another transcript is rare here. Coverage that only regains its opening level has crossed a dip.
    reads, bases = profile.reads[own], binned.exposure[own]
    opening, after = (
        reads[part].sum() / max(bases[part].sum(), 1) for part in (slice(min(rise, _SAME_LEVEL)), slice(rise, None))
    )
    return rise if binned.unstranded or after > opening else None


def _fall_at_annotated_end(
    binned: RegionCounts, profile: Profile, biases: Biases, bumps: np.ndarray, region: int
) -> float:
    own, end = _expressed(binned, region), binned.annotated[region] // BIN
    logs, precision = profile.logs[own], profile.precision[own]
    elsewhere = (np.abs(np.arange(len(logs)) - end) > 3) / len(logs)
    steps = find_steps(logs, precision, elsewhere, np.array([[0, len(logs)]]), bumps, biases.falling)[1][0]
    steps[np.abs(steps - end) <= _SAME_FALL] = -1
    evidence = fall_evidence(logs, precision, steps, bumps, biases.falling)[max(end - 2, 0) : end + 3]
    return _NO_FALL + (1 - _NO_FALL) * float(evidence.mean()) if len(evidence) else 1.0


def _has_flank(binned: RegionCounts, end: np.ndarray) -> np.ndarray:
    """Whether reads lie past the end, and begin right at it. A neighbour that stops short leaves a gap."""
    first, last = flank_edges(binned, end).T
    edges = np.column_stack([end // BIN + _SAME_FALL, first + _SAME_FALL, last])
    expected = binned.intron_density[0].sum(1, keepdims=True) * binned.sums(binned.exposure, edges).cumsum(1)
    return (binned.sums(binned.counts, edges).sum(2).cumsum(1) > 1.5 * expected + 3 * np.sqrt(expected + 1)).all(1)
