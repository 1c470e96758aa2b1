"""Each region's end, its likely sites and the cuts to test, from pooled reads and blind to the labels."""

from dataclasses import dataclass

import numpy as np

from utrswitch.stats.jit import kernel
from utrswitch.switching.bias.biases import Biases
from utrswitch.switching.counting.layout import BIN
from utrswitch.switching.counting.region_counts import RegionCounts
from utrswitch.switching.counting.sequence import KINDS_OF_MARK
from utrswitch.switching.counting.survey import spread
from utrswitch.switching.cuts.body_evidence import Pair, body_worth, learn_body_gap, level_variance
from utrswitch.switching.cuts.ends import learn_fall_share, settle_ends
from utrswitch.switching.cuts.profile import Profile, pooled_profile
from utrswitch.switching.cuts.staircase import find_steps, learn_bumps

CUTS = 20
SHORTEST_PART = 4  # bins
_USUAL_PART = 15  # bins; sites nearer than this to either end are rare
SITES_A_REGION = 0.6
_IN_CODING_SEQUENCE = 0.1
_ANYWHERE = 0.08  # the share of the test that is spent evenly, in case the site shows no step
# A switch needs a site. Where the chance of any site is below the first figure, the test is weighted down.
_PLAUSIBLE, _LEAST_WEIGHT = 0.7, 0.1
_FEWEST_READS = 5  # pooled, on each side of a cut
_BUMP_BINS, _TRUST_BINS = 25_000, 200_000
_TRUST_ROUNDS, _TRUST_STRIDE = 8, 1.8  # plain steps would converge slowly
_TRUST_SITES = 3  # as if so many of each kind had been seen, as often as expected


@dataclass(frozen=True)
class Texture:
    """What pooled coverage is like in this data set."""

    bumps: np.ndarray  # as `staircase` has them
    fall_share: float  # as `ends` has it
    body_gap: np.ndarray  # the mean and the unexplained variance of log density in a gene's body over its region's
    trust: np.ndarray  # for each kind of mark, how much more often it is a site than the binned's landmarks say


@dataclass(frozen=True)
class RegionOutlines:
    """Positions are edges between bins, counted from the region's start."""

    profile: Profile
    end: np.ndarray  # bases
    tested: np.ndarray  # bins
    level: np.ndarray  # bins before the fade at the end sets in
    intruder: np.ndarray  # whether reads past the end may be a neighbour's that run into the region
    prior: np.ndarray  # by column: the chance of a site before any read is seen, landmarks included
    at_site: np.ndarray  # by column: their part in that
    landmarks: np.ndarray  # the same, moved to where the fall in density would be
    chance: np.ndarray  # by column: the chance of a site, given the pooled reads
    steps: np.ndarray  # regions by MAX_STEPS; -1 for none
    cuts: np.ndarray  # regions by CUTS, ascending, filled up with `tested`
    weights: np.ndarray  # of the cuts; 0 for filling. They add up to less than 1 where a site is unlikely
    bumps: np.ndarray
    body: tuple[np.ndarray, np.ndarray]  # the reads and bases that the gene body is worth, as a part before any site

    def usage(self, region: np.ndarray, reads: Pair, bases: Pair) -> tuple[np.ndarray, np.ndarray]:
        """From distal and proximal reads with decay taken out: the ratio of densities, and the variance of its log."""
        near_reads, near_bases = reads[1] + self.body[0][region], bases[1] + self.body[1][region]
        variance = level_variance(self.bumps, reads[0], bases[0]) + level_variance(self.bumps, near_reads, near_bases)
        return (reads[0] + 0.5) * near_bases / ((near_reads + 0.5) * bases[0].clip(BIN)), variance


def learn_texture(binned: RegionCounts, biases: Biases) -> Texture:
    profile = pooled_profile(binned, biases)
    bins = (np.minimum(binned.extent, binned.annotated) // BIN - biases.fading).clip(0)
    depth = binned.sums(profile.reads, np.column_stack([0 * bins, bins]))[:, 0] / bins.clip(1)
    deep = np.flatnonzero((bins >= 30) & (depth >= np.median(depth))) if len(binned) else bins
    prior, bounds = _prior(binned, bins), binned.bounds(bins)[deep]
    bumps = learn_bumps(profile.logs, profile.precision, prior, _some(bounds, _BUMP_BINS))
    return Texture(
        bumps,
        learn_fall_share(binned, profile, biases, bumps),
        learn_body_gap(binned, profile, biases, bumps),
        _learn_trust(binned, profile, prior, _some(bounds, _TRUST_BINS), bumps, biases.lag),
    )


def _some(bounds: np.ndarray, bins: int) -> np.ndarray:
    """An even spread of the regions, with about so many bins in all."""
    return bounds[spread(len(bounds), int(bins * len(bounds) / max(np.diff(bounds).sum(), 1)) + 1)]


def _learn_trust(
    binned: RegionCounts, profile: Profile, prior: np.ndarray, bounds: np.ndarray, bumps: np.ndarray, lag: int
) -> np.ndarray:
    """Atlases differ in how many of their sites are in use, and species in their signals. Steps in the reads tell."""
    trust = np.ones(KINDS_OF_MARK)
    for _ in range(_TRUST_ROUNDS if binned.marks.any() else 0):
        landmarks = binned.landmarks * trust[binned.marks]
        moved = _moved_upstream(landmarks, lag)
        chance, _ = find_steps(profile.logs, profile.precision, prior * moved, bounds, bumps)
        before, _ = find_steps(profile.logs, 0 * profile.precision, prior * moved, bounds, bumps)
        seen, expected = (
            np.bincount(binned.marks, landmarks * _moved_upstream(sites[::-1] / moved[::-1], lag)[::-1], KINDS_OF_MARK)
            for sites in (chance, before)
        )
        trust *= ((seen + _TRUST_SITES) / (expected + _TRUST_SITES * trust)) ** _TRUST_STRIDE
    return trust


def find_outlines(binned: RegionCounts, biases: Biases, texture: Texture) -> RegionOutlines:
    profile = pooled_profile(binned, biases)
    end, intruder = settle_ends(binned, profile, biases, texture.bumps, texture.fall_share)
    tested = (end // BIN - biases.dropped).clip(0)
    level = np.minimum(tested, (end // BIN - biases.fading).clip(0))
    at_site = binned.landmarks * texture.trust[binned.marks]
    landmarks = _moved_upstream(at_site, biases.lag)
    prior = _prior(binned, level) * landmarks
    chance, steps = find_steps(profile.logs, profile.precision, prior, binned.bounds(level), texture.bumps)
    cuts, weights = choose_cuts(chance, prior, profile.reads, binned.exposure, binned.bounds(tested))
    sites = np.bincount(binned.owner, chance, len(binned))
    weights *= (sites / _PLAUSIBLE).clip(_LEAST_WEIGHT, 1)[:, None]
    body = body_worth(binned, profile, biases, texture.bumps, texture.body_gap, end)
    return RegionOutlines(
        profile,
        end,
        tested,
        level,
        intruder,
        prior,
        at_site,
        landmarks,
        chance,
        steps,
        cuts,
        weights,
        texture.bumps,
        body,
    )


def site_prior(owner: np.ndarray, place: np.ndarray, bins: np.ndarray, weight: np.ndarray | float = 1.0) -> np.ndarray:
    """Where a site would lie in stretches of so many bins, for columns at a `place` in their `owner`."""
    nearer = np.minimum(place, bins[owner] - place)
    prior = weight * np.where(nearer >= SHORTEST_PART, (nearer / _USUAL_PART).clip(0, 1) ** 2, 0)
    return prior / np.bincount(owner, prior, len(bins)).clip(20)[owner]


def _prior(binned: RegionCounts, bins: np.ndarray) -> np.ndarray:
    coding = np.where(binned.place * BIN < binned.coding[binned.owner], _IN_CODING_SEQUENCE, 1)
    return SITES_A_REGION * site_prior(binned.owner, binned.place, bins, coding)


def _moved_upstream(values: np.ndarray, lag: int) -> np.ndarray:
    reach = 1 + lag // 2
    shifts = np.arange(-reach, reach + 1)
    weights = reach + 1 - np.abs(shifts)
    return (
        sum(weight * np.roll(values, shift - lag) for shift, weight in zip(shifts, weights, strict=True))
        / weights.sum()
    )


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
            enough = min(passed, all_reads - passed) >= _FEWEST_READS
            if prior[x] > 0 and enough and min(bases, all_bases - bases) >= SHORTEST_PART * BIN:
                here = int(CUTS * (passed / all_reads + bases / all_bases) / 2)
                if here != cell:
                    cell, slot, best = here, slot + 1, -1.0
                if chance[x] > best:
                    best, cuts[region, slot] = chance[x], x - first
                weights[region, slot] += chance[x]
                total += chance[x]
            passed, bases = passed + reads[x], bases + exposure[x]
        for used in range(slot + 1):
            weights[region, used] = (1 - _ANYWHERE) * weights[region, used] / (total + 1e-300) + _ANYWHERE / (slot + 1)
    return cuts, weights
