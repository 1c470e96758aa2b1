"""How each library's density falls toward a transcript's end, learnt at the annotated ends where expression stops.

A ramp has a value for each of the last RAMP bins, nearest the end first, as a share of the density further upstream.
"""

from collections.abc import Sequence

import numpy as np
from scipy import special

from utrswitch.coverage.library import Library
from utrswitch.switching.constants import (
    BIN,
    END_SLACK,
    LONGEST_FRAGMENT,
    MARGIN,
    OUTLYING,
    PRIOR_ROWS,
    SELDOM,
    USUAL_FRAGMENT,
    WINDOW_VARIANCE,
)
from utrswitch.switching.counting.log_odds import log_odds
from utrswitch.switching.counting.region_counts import RegionCounts

RAMP = LONGEST_FRAGMENT // BIN
_PLATEAU = END_SLACK // BIN  # bins before the ramp, which set its height
_TOP = RAMP // 4  # bins whose mean is taken as 1, since the very last of a fit that never falls runs high
_ZONES = np.rint(np.linspace(0, 1, 9) ** 1.5 * RAMP).astype(int)  # in which libraries are compared; finer near the end


def learn_ramps(
    binned: RegionCounts, libraries: Sequence[Library], dispersion: np.ndarray, slopes: np.ndarray, mean_slope: float
) -> tuple[np.ndarray, np.ndarray, float]:
    """The ramp of pooled reads, each library's own, and the bases by which a site stays unsure given those."""
    counts, exposure = _last_bins(binned)
    counts /= dispersion
    distance = (np.arange(RAMP + _PLATEAU) + 0.5) * BIN
    seen, ends = _pooled_ramp(counts.sum(2), exposure * np.exp(-mean_slope * distance / 1000))
    usual = np.mean([_usual_ramp(library, distance[:RAMP]) for library in libraries], axis=0)
    guessed = PRIOR_ROWS / (PRIOR_ROWS + ends)
    pooled = (guessed * usual + (1 - guessed) * seen).clip(1e-3)
    # What a few ends show may be their own switches.
    ramps = pooled * _relative_ramps(counts, slopes, pooled) ** (1 - guessed)
    # A guessed ramp may be wrong, genes differ in theirs, and libraries that fade differently part off the site.
    # Single reads that were moved on to their fragments' ends spread to both sides of a site.
    fade = (1 - pooled).sum()
    shifted = (
        SELDOM
        * USUAL_FRAGMENT
        / BIN
        * np.mean([not (lib.paired or lib.is_track) and lib.strandedness == "unstranded" for lib in libraries])
    )
    smear = BIN * np.linalg.norm([guessed * (MARGIN / BIN + fade), fade / 5, ramps.sum(1).std(), shifted])
    return pooled, ramps, float(smear)


def _last_bins(binned: RegionCounts) -> tuple[np.ndarray, np.ndarray]:
    """Counts as ends by bins by libraries, and bases as ends by bins."""
    end = np.rint(binned.extent / BIN).astype(int)
    reach = np.column_stack([end - RAMP // 2, end, end + RAMP // 2])
    density = binned.sums(binned.counts, reach).sum(2) / binned.sums(binned.exposure, reach).clip(1)
    stops = binned.annotated_end & (end > RAMP // 2) & (density[:, 1] < SELDOM * density[:, 0])
    place = np.minimum(end, binned.bins)[stops, None] - 1 - np.arange(RAMP + _PLATEAU)
    columns = binned.first[stops, None] + place.clip(0)
    exposure = binned.exposure[columns] * (place >= 0)
    return binned.at(columns) * (exposure > 0)[:, :, None], exposure


def _pooled_ramp(reads: np.ndarray, exposure: np.ndarray) -> tuple[np.ndarray, float]:
    """Fit a level for each end and a shape for all. Also returns the number of ends that this is worth.

    An annotated end may lie past the site that most transcripts use. The bases before it are then nearly empty, and
    would drag the ramp out, so such ends are weighted down.
    """
    depth = reads.sum(1) / (reads.sum(1) + RAMP)
    shape, weight = np.ones(reads.shape[1]), depth
    for _ in range(6):
        level = (reads.sum(1) / (exposure @ shape).clip(1e-9)).clip(1e-9)
        shape = _rising(weight / level @ reads, weight @ exposure)
        last = np.cumsum(shape) <= RAMP / 8
        expected = level * (exposure[:, last] @ shape[last])
        weight = depth * ((reads[:, last].sum(1) + 1) / (expected / 2 + 1)).clip(max=1) ** 2
    # Each bin is averaged with those a fifth of its distance away, since the fit has corners that the truth lacks.
    place = np.arange(RAMP) + 0.5
    near = np.exp(-(((place[:, None] - place) / (place[:, None] / 5)) ** 2))
    return near @ shape[:RAMP] / near.sum(1), float(weight.sum())


def _rising(reads: np.ndarray, bases: np.ndarray) -> np.ndarray:
    """The closest curve to reads over bases that never falls and ends in a plateau of 1."""
    reads, bases = (np.cumsum(np.r_[0, values[:RAMP], values[RAMP:].sum()] + 1e-9) for values in (reads, bases))
    first, last = np.triu_indices(RAMP + 1)
    means = np.full((RAMP + 1, RAMP + 1), np.inf)
    means[first, last] = (reads[last + 1] - reads[first]) / (bases[last + 1] - bases[first])
    least = np.minimum.accumulate(means[:, ::-1], axis=1)[:, ::-1]  # the max-min formula of isotonic regression
    curve = np.triu(least).max(0)
    return np.append(curve[:RAMP] / curve[RAMP - _TOP : RAMP].mean(), np.ones(_PLATEAU)).clip(max=1)


def _relative_ramps(counts: np.ndarray, slopes: np.ndarray, pooled: np.ndarray) -> np.ndarray:
    """Each library's ramp over the pooled one. Bumps are common to all libraries, so they cancel here.

    It reaches no further than it must, since switches at sites in that stretch would pass for part of it.
    """
    edges = _ZONES[: np.searchsorted(_ZONES, max(int((pooled < 1 - SELDOM).sum()), _PLATEAU)) + 1]
    zones = np.add.reduceat(counts[:, : edges[-1] + _PLATEAU], edges, axis=1)
    centres = (edges + np.append(edges[1:], edges[-1] + _PLATEAU)) / 2
    relative = np.zeros((len(edges), counts.shape[2]))
    for zone in range(len(edges) - 2, -1, -1):
        further = zones[:, zone + 1 :].sum((0, 2)) + 1e-9
        further /= further.sum()
        near, far = zones[:, zone], zones[:, zone + 1 :].sum(1)
        used = np.minimum(near.sum(1), far.sum(1)) > 0
        decay = slopes * (further @ centres[zone + 1 :] - centres[zone]) * BIN / 1000
        onward = np.log(further @ np.exp(relative[zone + 1 :]))
        step = relative[zone + 1] - onward
        relative[zone] = relative[zone + 1] + _shrunk_ratios(near[used], far[used], decay + step)
    ratios = np.exp([np.interp(np.arange(RAMP) + 0.5, centres, own) for own in relative.T])
    return ratios / np.average(ratios, axis=0, weights=counts.sum((0, 1)) + 1e-9)


def _shrunk_ratios(near: np.ndarray, far: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """Each library's log of near over far reads, beyond `offset`, shrunk by the share of their spread that is noise."""
    ratios, precision = np.zeros(len(offset)), np.ones(len(offset))
    for _ in range(4):
        values, counting = log_odds(near, far, np.broadcast_to(offset + ratios, near.shape))
        weight = 1 / (counting + 2 * WINDOW_VARIANCE)
        limit, precision = OUTLYING * np.sqrt(weight), weight.sum(0) + 1
        ratios += (weight * values).clip(-limit, limit).sum(0) / precision
    spread = max(float(np.mean(ratios**2 - 2 / precision)), 0)  # a few ends must not make a difference up
    return ratios * spread / (spread + 1 / precision)


def _usual_ramp(library: Library, distance: np.ndarray) -> np.ndarray:
    """A track falls over a read's length at each end of the last fragments; reads in sense stop short of the end."""
    fragment = library.fragment_length or USUAL_FRAGMENT
    short = special.ndtr(np.log((distance + library.read_length) / fragment) / 0.25)
    if library.is_track:
        return (distance / library.read_length).clip(max=1) * (1 + special.ndtr(np.log(distance / fragment) / 0.4)) / 2
    return short if library.strandedness == "forward" and not library.paired else np.ones(len(distance))
