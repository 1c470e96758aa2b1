"""Several sites in one region: how many there are, where, and the share of the isoform that ends at each."""

import numpy as np

from utrswitch.switching.bias.biases import Biases
from utrswitch.switching.constants import BIN
from utrswitch.switching.counting.region_counts import RegionCounts
from utrswitch.switching.counting.sequence import Landmarks
from utrswitch.switching.cuts.outlines import RegionOutlines
from utrswitch.switching.cuts.segments import cut_up
from utrswitch.switching.cuts.staircase import MAX_STEPS, step_odds
from utrswitch.switching.estimate.location import change_evidence, locate
from utrswitch.switching.test.question import Question

Sides = tuple[np.ndarray, np.ndarray, np.ndarray]  # by column, as `change_evidence` takes them

# The odds that a further site needs. They invent one in up to 5% of simulated two-site genes. Signals are so common
# that a bump often has one near, so with those alone more is asked.
_ODDS_NEEDED, _WITH_SIGNALS_ALONE = 0.8, 4.0
_APART = 15  # bins between sites
_CHANGING = 0.4  # the chance that a further site also differs between the sides
_CHANGE_COST = 2.0  # in log likelihood, for the size of that difference being free


def further_sites(
    binned: RegionCounts,
    outlines: RegionOutlines,
    biases: Biases,
    landmarks: Landmarks,
    sides: Sides,
    first: np.ndarray,
) -> np.ndarray:
    """Add sites to the `first` while the odds favour one more: from a step, a change between sides, or landmarks.

    Returns regions by MAX_STEPS by (site, low, high), 5' to 3', with zeros filling the end.
    """
    sites = np.zeros((len(binned), MAX_STEPS, 3), int)
    sites[:, 0] = first
    growing, profile = first[:, 0] > 0, outlines.profile
    needed = _WITH_SIGNALS_ALONE if landmarks.genome and not landmarks.atlas else _ODDS_NEEDED
    for slot in range(1, MAX_STEPS):
        cuts = np.where(sites[:, :, 0] > 0, sites[:, :, 0] - biases.lag, -1)
        edges = np.sort(np.column_stack([cuts.clip(0), outlines.tested]), axis=1)[growing] + binned.first[growing, None]
        change = change_evidence(*sides, np.stack([edges[:, :-1], edges[:, 1:]], axis=2).reshape(-1, 2))
        change = np.roll(change, biases.lag)
        prior = outlines.prior * (1 - _CHANGING + _CHANGING * np.exp((change - _CHANGE_COST).clip(max=80)))
        for site in sites[:, :slot, 0].T:  # a blurred site is not found twice
            prior *= np.abs(binned.place - site[binned.owner]) >= _APART + 1.5 * (len(biases.blur) // 2 - 1)
        bounds = binned.bounds(outlines.end // BIN * growing)
        odds = step_odds(
            profile.logs,
            profile.precision,
            prior,
            bounds,
            np.where(cuts < 0, -1, sites[:, :, 0]),
            outlines.bumps,
            biases.falling,
        )
        growing = np.bincount(binned.owner, odds, len(binned)) > needed
        if not growing.any():
            break
        log_chance = np.where(odds > 0, np.log((odds / outlines.landmarks).clip(1e-300)), -np.inf)
        sites[growing, slot] = locate(log_chance, outlines.at_site, bounds[growing], biases.blur)
    order = np.argsort(np.where(sites[:, :, 0] > 0, sites[:, :, 0], np.inf), axis=1)
    return np.take_along_axis(sites, order[:, :, None], axis=1)


def isoform_shares(
    binned: RegionCounts,
    outlines: RegionOutlines,
    biases: Biases,
    question: Question,
    sites: np.ndarray,
    null_edges: np.ndarray,
    null_reads: np.ndarray,
) -> list[np.ndarray]:
    """For each side, regions by sites and then the region's end. `null_reads` are what no switch would give."""
    cuts = np.where(sites > 0, sites - biases.lag, outlines.tested[:, None])
    edges = np.column_stack([0 * outlines.tested, cuts, outlines.tested])
    segments = cut_up(binned, outlines, biases, edges)
    overlap = np.minimum(edges[:, 1:, None], null_edges[:, None, 1:])
    overlap = (overlap - np.maximum(edges[:, :-1, None], null_edges[:, None, :-1])).clip(0)
    expected = overlap / np.diff(null_edges)[:, None].clip(1) @ null_reads
    scale = (segments.reads.sum(2) / expected.sum(2).clip(1e-9))[:, :, None]
    ends = np.column_stack([sites * BIN, outlines.end])
    present = ends > 0
    shares = []
    for seen, null in zip(question.side_sums(segments.reads), question.side_sums(expected * scale), strict=True):
        level = np.minimum.accumulate(segments.level * (seen + 0.1) / (null + 0.1), axis=1)
        amounts = -np.diff(level, append=0)
        # The segment after the last site ends with the region, whose isoform has the last column.
        amounts[:, -1] = amounts[np.arange(len(sites)), (sites > 0).sum(1)]
        amounts *= present * biases.decay((outlines.end[:, None] - ends) / 1000)
        shares.append(amounts / amounts.sum(1, keepdims=True).clip(1e-300))
    return shares
