"""Each region's end, its likely sites and the cuts to test, from pooled reads and blind to the labels."""

from dataclasses import dataclass

import numpy as np

from utrswitch.stats.jit import kernel
from utrswitch.stats.staircase import MAX_STEPS, fall_evidence, find_steps, learn_bumps, log_density
from utrswitch.switching.background import intron_density
from utrswitch.switching.biases import Biases
from utrswitch.switching.layout import BIN, FLANK, FLANK_GAP
from utrswitch.switching.panel import Panel
from utrswitch.switching.survey import spread

CUTS = 20
SHORTEST_PART = 4  # bins
_USUAL_PART = 15  # bins; sites nearer than this to either end are rare
_SITES_A_REGION = 0.6
_IN_CODING_SEQUENCE = 0.1
_ANYWHERE = 0.08  # the share of the test that is spent evenly, in case the site shows no step
_FEWEST_READS = 5  # pooled, on each side of a cut
_RISE_ODDS, _FALL_ODDS = 30, 3
_BUMP_BINS = 25_000


@dataclass(frozen=True)
class Profile:
    """Pooled reads, an entry for each column of a panel."""

    reads: np.ndarray
    logs: np.ndarray
    precision: np.ndarray


@dataclass(frozen=True)
class Shapes:
    """Positions are edges between bins, counted from the region's start."""

    profile: Profile
    end: np.ndarray  # bases
    tested: np.ndarray  # bins
    level: np.ndarray  # bins before the fade at the end sets in
    intruder: np.ndarray  # whether reads past the end may be a neighbour's that run into the region
    prior: np.ndarray  # by column: the chance of a site before any read is seen, landmarks included
    landmarks: np.ndarray  # by column: their part in that, moved to where the fall in density would be
    chance: np.ndarray  # by column: the chance of a site, given the pooled reads
    steps: np.ndarray  # regions by MAX_STEPS; -1 for none
    cuts: np.ndarray  # regions by CUTS, ascending, filled up with `tested`
    weights: np.ndarray  # of the cuts; 0 for filling


def pooled_profile(panel: Panel, biases: Biases) -> Profile:
    reads = np.zeros(len(panel.exposure))
    for counts, dispersion in zip(panel.counts, biases.dispersion, strict=True):
        reads += counts / dispersion
    logs, precision = log_density(reads, panel.exposure, panel.bounds(panel.bins))
    return Profile(
        reads, logs - np.log(biases.decay((panel.extent[panel.owner] - panel.place * BIN) / 1000)), precision
    )


def fit_bumps(panel: Panel, biases: Biases) -> np.ndarray:
    profile = pooled_profile(panel, biases)
    bins = (np.minimum(panel.extent, panel.annotated) // BIN - biases.fading).clip(0)
    depth = panel.sums(profile.reads, np.column_stack([0 * bins, bins]))[:, 0] / bins.clip(1)
    chosen = np.flatnonzero((bins >= 30) & (depth >= np.median(depth))) if len(panel) else bins
    chosen = chosen[spread(len(chosen), int(_BUMP_BINS * len(chosen) / max(bins[chosen].sum(), 1)) + 1)]
    return learn_bumps(profile.logs, profile.precision, _prior(panel, bins), panel.bounds(bins)[chosen])


def find_shapes(panel: Panel, biases: Biases, bumps: np.ndarray) -> Shapes:
    profile = pooled_profile(panel, biases)
    end, may_intrude = _ends(panel, profile, biases, bumps)
    tested = (end // BIN - biases.dropped).clip(0)
    level = np.minimum(tested, (end // BIN - biases.fading).clip(0))
    landmarks = _moved_upstream(panel.landmarks, biases.lag)
    prior = _prior(panel, level) * landmarks
    chance, steps = find_steps(profile.logs, profile.precision, prior, panel.bounds(level), bumps)
    cuts, weights = _choose_cuts(chance, prior, profile.reads, panel.exposure, panel.bounds(tested))
    intruder = may_intrude & _has_flank(panel, end)
    return Shapes(profile, end, tested, level, intruder, prior, landmarks, chance, steps, cuts, weights)


def flank_edges(end: np.ndarray) -> np.ndarray:
    return (end[:, None] + np.array([FLANK_GAP, FLANK_GAP + FLANK])) // BIN


def _prior(panel: Panel, bins: np.ndarray) -> np.ndarray:
    nearer = np.minimum(panel.place, bins[panel.owner] - panel.place)
    prior = np.where(nearer >= SHORTEST_PART, (nearer / _USUAL_PART).clip(0, 1) ** 2, 0)
    prior *= np.where(panel.place * BIN < panel.coding[panel.owner], _IN_CODING_SEQUENCE, 1)
    return _SITES_A_REGION * prior / np.bincount(panel.owner, prior, len(panel)).clip(20)[panel.owner]


def _moved_upstream(values: np.ndarray, lag: int) -> np.ndarray:
    reach = 1 + lag // 2
    shifts = np.arange(-reach, reach + 1)
    weights = reach + 1 - np.abs(shifts)
    return (
        sum(weight * np.roll(values, shift - lag) for shift, weight in zip(shifts, weights, strict=True))
        / weights.sum()
    )


def _ends(panel: Panel, profile: Profile, biases: Biases, bumps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Settle the ends that the annotation does not vouch for. Also say where reads past the end may be foreign.

    A transcript's density can only fall, so a sharp rise is another transcript. Without strands, so may be any
    coverage that goes on after a fall at the annotated end.
    """
    end, may_intrude = panel.extent.copy(), np.ones(len(panel), bool)
    none = np.full(MAX_STEPS, -1)
    for region in np.flatnonzero(~panel.annotated_end | panel.runs_on):
        extent, annotated = panel.extent[region], panel.annotated[region]
        own = slice(panel.first[region], panel.first[region] + max(extent // BIN - 2, 1))
        logs, precision = profile.logs[own], profile.precision[own]
        rise = fall_evidence(-logs, precision, none, bumps)
        rise[:_USUAL_PART] = 0
        if rise.mean() > _RISE_ODDS:
            end[region] = min((rise.argmax() - biases.fading) * BIN, annotated)
            may_intrude[region] = False
        elif extent > annotated:
            falls = fall_evidence(logs, precision, none, bumps)[max(annotated // BIN - biases.lag - 5, 0) :][:10]
            fell = len(falls) == 0 or falls.mean() > _FALL_ODDS
            may_intrude[region] = fell
            stays = panel.runs_on[region] or (fell and panel.unstranded)
            end[region] = annotated if stays else extent + biases.lag * BIN
        elif extent < annotated:
            end[region] = min(extent + biases.lag * BIN, annotated)
    return np.minimum(end, (panel.bins - 1) * BIN).clip(0), may_intrude


def _has_flank(panel: Panel, end: np.ndarray) -> np.ndarray:
    edges = flank_edges(end)
    background = intron_density(panel.at(panel.introns), panel.exposure[panel.introns])[0].sum(1)
    expected = background * panel.sums(panel.exposure, edges)[:, 0]
    return panel.sums(panel.counts, edges)[:, 0].sum(1) > 1.5 * expected + 3 * np.sqrt(expected + 1)


@kernel
def _choose_cuts(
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
