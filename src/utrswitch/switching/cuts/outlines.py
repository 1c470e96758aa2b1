"""Each region's end, its likely sites and the cuts to test, from pooled reads and blind to the labels."""

from dataclasses import dataclass

import numpy as np

from utrswitch.stats.jit import kernel
from utrswitch.switching.bias.biases import Biases
from utrswitch.switching.constants import (
    BIN,
    CUTS,
    FEW_READS,
    NEAREST_STEP,
    PRIOR_ROWS,
    SELDOM,
    SHORTEST_PART,
    SITES_A_REGION,
)
from utrswitch.switching.counting.region_counts import RegionCounts
from utrswitch.switching.counting.sequence import KINDS_OF_MARK
from utrswitch.switching.counting.survey import spread
from utrswitch.switching.cuts.body_evidence import Pair, body_worth, learn_body_gap, level_variance
from utrswitch.switching.cuts.ends import learn_fall_share, settle_ends
from utrswitch.switching.cuts.profile import Profile, learn_clumping, pooled_profile
from utrswitch.switching.cuts.staircase import MAX_STEPS, find_steps, learn_bumps, step_odds

_USUAL_ROOM = 1000 // BIN  # of 3'UTR, that has SITES_A_REGION. A long one has half as many again, and a short one few
_BUMP_BINS, _TRUST_BINS = 25_000, 200_000  # that are learnt from


@dataclass(frozen=True)
class Texture:
    """What pooled coverage is like in this data set."""

    clumping: float  # as `profile` has it
    bumps: np.ndarray  # as `staircase` has them
    fall_share: float  # as `ends` has it
    falls_are_common: bool
    body_gap: np.ndarray  # the mean and the unexplained variance of log density in a gene's body over its region's
    trust: np.ndarray  # for each kind of mark, how much more often it is a site than the binned's landmarks say


@dataclass(frozen=True)
class RegionOutlines:
    """Positions are edges between bins, counted from the region's start. A cut lies `Biases.lag` before its site."""

    profile: Profile
    end: np.ndarray  # bases
    tested: np.ndarray  # bins
    exposure: np.ndarray  # by column: bases, times the height of the last isoform's ramp
    intruder: np.ndarray  # whether reads past the end may be a neighbour's that run into the region
    prior: np.ndarray  # by column: the chance of a site before any read is seen, landmarks included
    at_site: np.ndarray  # by column: their part in that
    landmarks: np.ndarray  # the same, blurred as the reads' view of a site is
    chance: np.ndarray  # by column: the chance of a site, given the pooled reads
    steps: np.ndarray  # the cuts of the likely sites, as regions by MAX_STEPS; -1 for none
    cuts: np.ndarray  # regions by CUTS, ascending, filled up with `tested`
    weights: np.ndarray  # of the cuts; 0 for filling. They add up to less than 1 where a site is unlikely
    clumping: float
    bumps: np.ndarray
    body: tuple[np.ndarray, np.ndarray]  # the reads and bases that the gene body is worth, as a part before any site
    mix: np.ndarray | None = None  # regions by segments: shares of another run's signal, to stand in for this one's

    def usage(self, region: np.ndarray, reads: Pair, bases: Pair) -> tuple[np.ndarray, np.ndarray]:
        """From distal and proximal reads with decay taken out: the ratio of densities, and the variance of its log."""
        near_reads, near_bases = reads[1] + self.body[0][region], bases[1] + self.body[1][region]
        variance = level_variance(self.bumps, reads[0], bases[0]) + level_variance(self.bumps, near_reads, near_bases)
        return (reads[0] + 0.5) * near_bases / ((near_reads + 0.5) * bases[0].clip(BIN)), variance


def learn_texture(binned: RegionCounts, biases: Biases) -> Texture:
    clumping = learn_clumping(binned, biases)
    profile = pooled_profile(binned, biases, clumping)
    bins = np.minimum(binned.extent, binned.annotated) // BIN
    depth = binned.sums(profile.reads, np.column_stack([0 * bins, bins]))[:, 0] / bins.clip(1)
    deep = np.flatnonzero((bins >= 30) & (depth >= np.median(depth))) if len(binned) else bins
    flat, prior, bounds = (
        profile.before_ends(binned, biases, bins),
        _prior(binned, biases, bins),
        binned.bounds(bins)[deep],
    )
    some = _some(bounds, round(_BUMP_BINS * biases.read_bins**0.5))
    bumps = learn_bumps(flat.logs, flat.precision, prior, some, biases.falling, biases.read_bins)
    return Texture(
        clumping,
        bumps,
        *learn_fall_share(binned, profile, biases, bumps),
        learn_body_gap(binned, profile, biases, bumps),
        _learn_trust(binned, flat, biases, prior, _some(bounds, _TRUST_BINS), bumps),
    )


def _some(bounds: np.ndarray, bins: int) -> np.ndarray:
    """An even spread of the regions, with about so many bins in all."""
    return bounds[spread(len(bounds), int(bins * len(bounds) / max(np.diff(bounds).sum(), 1)) + 1)]


def _learn_trust(
    binned: RegionCounts, profile: Profile, biases: Biases, prior: np.ndarray, bounds: np.ndarray, bumps: np.ndarray
) -> np.ndarray:
    """Atlases and annotations differ in how many of their sites are in use, and species in their signals.

    Each region's clearest step tells: it is found at each kind of mark as often as the prior expects.
    """
    trust = np.ones(KINDS_OF_MARK)
    if not (binned.marks.any() and len(bounds)):
        return trust
    none = np.full((len(bounds), MAX_STEPS), -1)
    odds = step_odds(profile.logs, profile.precision, prior, bounds, none, bumps, biases.falling)
    cell, size = binned.owner * KINDS_OF_MARK + binned.marks, len(binned) * KINDS_OF_MARK
    after, before = (
        np.bincount(cell, binned.landmarks * _blurred(values, biases), size).reshape(-1, KINDS_OF_MARK)[
            binned.owner[bounds[:, 0]]
        ]
        for values in (odds, prior)
    )
    for _ in range(30):
        seen, expected = ((values * trust).T @ (1 / (1 + values @ trust)) for values in (after, before))
        trust *= (seen + PRIOR_ROWS) / (expected + PRIOR_ROWS * trust)
    # The clearest step says how sites are shared among the kinds, but not how many a region has.
    return trust * before.sum() / (before @ trust).sum().clip(1e-300)


def find_outlines(binned: RegionCounts, biases: Biases, texture: Texture) -> RegionOutlines:
    whole = pooled_profile(binned, biases, texture.clumping)
    end, intruder = settle_ends(binned, whole, biases, texture.bumps, texture.fall_share)
    bins = end // BIN
    profile, tested = whole.before_ends(binned, biases, bins), (bins - biases.dropped).clip(0)
    at_site = binned.landmarks * texture.trust[binned.marks]
    landmarks = _blurred(at_site, biases)
    prior = _prior(binned, biases, bins) * landmarks
    chance, sites = find_steps(
        profile.logs, profile.precision, prior, binned.bounds(bins), texture.bumps, biases.falling
    )
    at_cut, before = np.roll([chance, prior], -biases.lag, axis=1)
    mapped = binned.exposure * (whole.precision > 0)  # a part needs bases outside the holes
    cuts, weights = choose_cuts(at_cut, before, profile.reads * texture.clumping, mapped, binned.bounds(tested))
    # A switch needs a site, so the test is weighted down where the reads speak against one.
    weights *= (np.bincount(binned.owner, chance, len(binned)) / SITES_A_REGION).clip(SELDOM, 1)[:, None]
    return RegionOutlines(
        profile,
        end,
        tested,
        binned.exposure * biases.height(bins[binned.owner] - binned.place),
        intruder,
        prior,
        at_site,
        landmarks,
        chance,
        np.where(sites >= 0, (sites - biases.lag).clip(0), -1),
        cuts,
        weights,
        texture.clumping,
        texture.bumps,
        body_worth(binned, whole, biases, texture.bumps, texture.body_gap, end),
    )


def site_prior(owner: np.ndarray, place: np.ndarray, bins: np.ndarray, weight: np.ndarray | float = 1.0) -> np.ndarray:
    """Where a site would lie in stretches of so many bins, for columns at a `place` in their `owner`."""
    nearer = np.minimum(place, bins[owner] - place)
    prior = weight * np.where(nearer >= SHORTEST_PART, (nearer / NEAREST_STEP).clip(0, 1) ** 2, 0)
    return prior / np.bincount(owner, prior, len(bins)).clip(20)[owner]


def _prior(binned: RegionCounts, biases: Biases, bins: np.ndarray) -> np.ndarray:
    """For regions of so many bins. A site's cut must leave a part to test on each side."""
    coding = np.where(binned.place * BIN < binned.coding[binned.owner], SELDOM, 1)
    blurred = int(biases.smear / BIN)  # in a shorter part, libraries differ by where their piles of reads fall
    opens = binned.opens + blurred
    stretch = bins - max(biases.dropped, biases.lag, blurred) - opens
    room = (stretch - (binned.coding // BIN - opens).clip(0)).clip(SHORTEST_PART)
    sites = SITES_A_REGION * 3 * room / (2 * room + _USUAL_ROOM)
    return sites[binned.owner] * site_prior(
        binned.owner, binned.place - biases.lag - opens[binned.owner], stretch, coding
    )


def _blurred(values: np.ndarray, biases: Biases) -> np.ndarray:
    return np.convolve(np.pad(values, len(biases.blur) // 2), biases.blur, "valid") if len(values) else values


@kernel
def choose_cuts(
    chance: np.ndarray, prior: np.ndarray, reads: np.ndarray, exposure: np.ndarray, bounds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Cut each region into cells of like reads and length. A cell's likeliest site stands for all of it."""
    cuts, weights = np.empty((len(bounds), CUTS), np.int64), np.zeros((len(bounds), CUTS))
    for region in range(len(bounds)):
        first, last = bounds[region, 0], bounds[region, 1]
        all_reads, all_bases = reads[first:last].sum(), exposure[first:last].sum()
        cuts[region] = last - first
        passed = bases = best = total = 0.0
        cell = slot = -1
        for x in range(first, last):
            enough = min(passed, all_reads - passed) >= FEW_READS
            if prior[x] > 0 and enough and min(bases, all_bases - bases) >= SHORTEST_PART * BIN:
                here = int(CUTS * (passed / all_reads + bases / all_bases) / 2)
                if here != cell:
                    cell, slot, best = here, slot + 1, -1.0
                if chance[x] > best:
                    best, cuts[region, slot] = chance[x], x - first
                weights[region, slot] += chance[x]
                total += chance[x]
            passed, bases = passed + reads[x], bases + exposure[x]
        for used in range(slot + 1):  # some of the test is spent evenly, in case the site shows no step
            weights[region, used] = (1 - SELDOM) * weights[region, used] / (total + 1e-300) + SELDOM / (slot + 1)
    return cuts, weights
