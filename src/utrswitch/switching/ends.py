"""Settles the ends that the annotation does not vouch for.

Coverage that runs past an annotated end has one of three causes: the annotation stops short, and nothing happens
there; it marks a true site, and density falls; or another transcript runs into the region, so that density rises
where that one ends and falls where ours does. How common each is, is learnt across genes.
"""

from dataclasses import dataclass

import numpy as np

from utrswitch.stats.staircase import MAX_STEPS, STEP_MEAN, STEP_SD, fall_evidence
from utrswitch.switching.background import intron_density
from utrswitch.switching.biases import Biases
from utrswitch.switching.layout import BIN, FLANK, FLANK_GAP
from utrswitch.switching.panel import Panel
from utrswitch.switching.profile import Profile

_USUAL_CAUSES = np.array([4.0, 4.0, 2.0])  # in the order above, as if seen in so many regions
_MOST_DOUBT = 0.1  # coverage is followed only if it is less likely than this to be another transcript's
_RISE_ODDS = 30
_FIRST_RISE = 15  # bins
_NEAR_END = 40  # bins
_NO_STEPS = np.full(MAX_STEPS, -1)


@dataclass(frozen=True)
class Clues:
    causes: np.ndarray  # the likelihood of each cause; all 1 where expression stops before the annotated end
    rise: int | None  # bins before a clear rise, if there is one


def learn_causes(panel: Panel, profile: Profile, biases: Biases, bumps: np.ndarray) -> np.ndarray:
    beyond = np.flatnonzero(panel.extent > panel.annotated)
    likelihood = np.array([_clues(panel, profile, biases, bumps, region).causes for region in beyond]).reshape(-1, 3)
    shares = _USUAL_CAUSES / _USUAL_CAUSES.sum()
    for _ in range(30):
        posterior = likelihood * shares
        seen = (posterior / posterior.sum(1, keepdims=True)).sum(0) + _USUAL_CAUSES
        shares = seen / seen.sum()
    return shares


def settle_ends(
    panel: Panel, profile: Profile, biases: Biases, bumps: np.ndarray, causes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each region's length in bases, and whether the reads past it may be another transcript's that overlaps it."""
    end, may_intrude = panel.extent.copy(), np.ones(len(panel), bool)
    for region in np.flatnonzero(~panel.annotated_end | panel.runs_on):
        extent, annotated = panel.extent[region], panel.annotated[region]
        clues = _clues(panel, profile, biases, bumps, region)
        foreign = clues.causes[2] * causes[2] / (clues.causes @ causes) > _MOST_DOUBT
        if clues.rise is not None and (foreign or extent <= annotated or clues.rise * BIN > annotated):
            end[region], may_intrude[region] = min((clues.rise - biases.fading) * BIN, annotated), False
        elif extent <= annotated:
            end[region] = min(extent + biases.lag * BIN, annotated)
        else:
            end[region] = annotated if foreign or panel.runs_on[region] else extent + biases.lag * BIN
            may_intrude[region] = foreign
    end = np.minimum(end, (panel.bins - 1) * BIN).clip(0)
    return end, may_intrude & _has_flank(panel, end)


def flank_edges(end: np.ndarray) -> np.ndarray:
    return (end[:, None] + np.array([FLANK_GAP, FLANK_GAP + FLANK])) // BIN


def _clues(panel: Panel, profile: Profile, biases: Biases, bumps: np.ndarray, region: int) -> Clues:
    own = slice(panel.first[region], panel.first[region] + max(panel.extent[region] // BIN - 2, 1))
    logs, precision, reads, bases = profile.logs[own], profile.precision[own], profile.reads[own], panel.exposure[own]
    end = panel.annotated[region] // BIN - biases.lag
    free = np.where(np.arange(MAX_STEPS) == 0, end, -1)
    rises = fall_evidence(-logs, precision, free, bumps, STEP_MEAN, STEP_SD)
    rises[:_FIRST_RISE] = 0
    rise = int(np.searchsorted(np.cumsum(rises), 0.02 * rises.sum())) if rises.mean() > _RISE_ODDS else None
    if not _FIRST_RISE < end < len(logs) - 5:
        return Clues(np.ones(3), rise)
    fall = fall_evidence(logs, precision, _NO_STEPS, bumps, STEP_MEAN, STEP_SD)[end - 3 : end + 4].mean()
    before, after = slice(max(end - _NEAR_END, 0), end), slice(end, end + 2 * _NEAR_END)
    share = reads[after].sum() / (bases[after].sum() + 1) / (reads[before].sum() + 1) * (bases[before].sum() + 1)
    # A foreign transcript that makes up this share of the density before the end gives a rise of this size.
    size = np.log1p(-min(share, 0.75))
    matching = fall_evidence(-logs, precision, free, bumps, size, 0.05 - 0.5 * size)[_FIRST_RISE:end].mean()
    return Clues(np.array([1, min(fall, 1e100), (0.3 + 0.7 * min(fall, 1e100)) * min(matching, 1e100)]), rise)


def _has_flank(panel: Panel, end: np.ndarray) -> np.ndarray:
    edges = flank_edges(end)
    background = intron_density(panel.at(panel.introns), panel.exposure[panel.introns])[0].sum(1)
    expected = background * panel.sums(panel.exposure, edges)[:, 0]
    return panel.sums(panel.counts, edges)[:, 0].sum(1) > 1.5 * expected + 3 * np.sqrt(expected + 1)
