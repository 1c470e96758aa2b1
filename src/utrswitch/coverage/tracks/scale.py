"""Estimates what one read adds to a track, from the track alone. Multiplying the track changes only the height."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from utrswitch.coverage.tracks.form import TrackForm

SHORTEST_READ, LONGEST_READ = 15, 600
USUAL_READ = 100.0  # for a track with too few steps to tell
MIN_STEPS = 50
SPAN = 1 << 22  # bases searched for the read length, with long gaps closed up
GAPS_AT_ONCE = 20  # so many share a divisor only in a binned track
LOWEST_VALUES = 12
LOWEST_RUNS = 30
MIN_LONE = 20  # reads that touch no other


class OneRead(NamedTuple):
    height: float
    length: float
    form: TrackForm


def one_read(places: np.ndarray, values: np.ndarray) -> OneRead:
    """The track has each of `values` from its place on, and `places` ascend."""
    values = values.astype(float)
    steps = np.diff(values, prepend=0)
    real = np.abs(steps) > 1e-6 * values  # not a mere difference in rounding
    places, values, steps = places[real], values[real], steps[real]
    width, unit = _bin_width(places), _unit(values[values > 0])
    height = _smallest_common(steps) if width == 1 else _binned_height(values, width, unit)
    firsts = np.flatnonzero(np.concatenate([[True], values[:-1] == 0]))
    islands, peaks = (
        places[np.append(firsts[1:], len(places)) - 1] - places[firsts],
        np.maximum.reduceat(values, firsts),
    )
    lone = islands[np.abs(peaks / height - 1) < 0.3131]
    if np.mean((lone if len(lone) >= MIN_LONE else islands) <= max(width, SHORTEST_READ - 1)) > 0.7:
        height = unit or _commonest_small(np.sort(values[values > 0]))
        return OneRead(height, width, TrackForm(holds_ends=True, bin_width=width))
    depth = np.maximum(values, values - steps)
    if width == 1:
        length = _read_length(places, steps / depth)
    else:
        length = _binned_length(places, steps / height, depth / height, width)
        if len(lone) >= MIN_LONE:  # mates can hide the peak; lone reads are cut by introns, or touch their mates
            typical = float(lone[lone <= np.quantile(lone, 0.35, method="higher") + width].mean().round())
            length = typical if length > 1.37 * typical else length
    if len(lone) >= MIN_LONE:
        longest = np.quantile(lone, 0.8, method="lower")
    else:  # a stack of reads is as wide as they are, and a pile is wider
        areas = np.add.reduceat(values * np.diff(places, append=places[-1]), firsts)
        longest = np.quantile(areas / np.maximum(peaks, height), 0.5, weights=areas, method="inverted_cdf")
    return OneRead(height, length, TrackForm(bin_width=width, longest_read=round(max(float(longest), length))))


def _bin_width(places: np.ndarray) -> int:
    gaps = np.diff(places)
    if len(gaps) < GAPS_AT_ONCE:
        return 1
    divisors = np.gcd.reduce(gaps[: len(gaps) - len(gaps) % GAPS_AT_ONCE].reshape(-1, GAPS_AT_ONCE)[:1000], axis=1)
    return int(np.quantile(divisors, 0.6, method="higher"))


def _commonest_small(sizes: np.ndarray) -> float:
    """`sizes` ascend. The odd factor keeps the bounds away from whole multiples, where rounding would decide."""
    candidates = sizes[:: max(len(sizes) // 500, 1)]
    alike = np.searchsorted(sizes, candidates * 1.0713) - np.searchsorted(sizes, candidates / 1.0713)
    return float(candidates[np.argmax(alike >= 0.5 * alike.max())])


def _smallest_common(steps: np.ndarray) -> float:
    """The commonest small step, since coverage mostly moves by one read at a time. `steps` has no zeros."""
    sizes = np.sort(np.abs(steps))
    mode = _commonest_small(sizes)
    return float(sizes[(sizes >= 0.6131 * mode) & (sizes < 1.5731 * mode)].mean())  # undoes rounding to few decimals


def _unit(values: np.ndarray) -> float | None:
    """The number of which the low values are whole multiples, if there is one. Lone reads may have been left out."""
    values = np.sort(values)
    distinct = values[np.diff(values, prepend=0) > 1e-4 * values][:LOWEST_VALUES]
    gaps = np.diff(distinct, prepend=0)
    unit = float(gaps[gaps < 1.5731 * np.quantile(gaps, 0.25, method="lower")].mean())
    for last in distinct[min(2, len(distinct) - 1)], distinct[-1]:  # refined on the way, as values are often rounded
        low = values[: values.searchsorted(last * 1.0001)] / unit
        whole = np.maximum(np.rint(low), 1)
        unit *= float((low * whole).sum() / (whole * whole).sum())
    return unit if np.mean(np.abs(low - whole) < 0.2531) > 0.9 else None


def _binned_height(values: np.ndarray, width: int, unit: float | None) -> float:
    """A bin may count the reads that overlap it, as in deepTools, and then the unit is a read. Or it may hold their
    mean depth, and then the lowest values are mere ends of reads, which show their full height in the next bin.
    """
    covered = values[values > 0]
    lowest = np.flatnonzero((values > 0) & (values <= 1.0001 * np.sort(covered)[:LOWEST_RUNS][-1]))
    padded = np.pad(values, 1)
    beside = float(np.quantile(np.max([padded[lowest + at] for at in range(3)], axis=0), 0.25, method="lower"))
    if unit is None:
        return beside
    are_reads = beside < max(min(6.5, 0.71 * width) * unit, 2.13 * covered.min())
    return unit if are_reads else min(beside, width * unit)


def _opposed(places: np.ndarray, steps: np.ndarray, longest: int) -> np.ndarray:
    """How strongly steps are opposed by those at each distance up to `longest`."""
    packed = np.concatenate([[0], np.cumsum(np.minimum(np.diff(places), longest + 1))])
    packed = packed[packed < SPAN - longest]
    signal = np.zeros(1 << int(packed[-1] + longest).bit_length())
    signal[packed] = steps[: len(packed)]
    return -np.fft.irfft(np.abs(np.fft.rfft(signal)) ** 2)[: longest + 1]


def _binned_length(places: np.ndarray, steps: np.ndarray, depth: np.ndarray, width: int) -> float:
    """Steps and depths are in reads. Only steps that chance could make are used, or exons would pass for reads."""
    if len(steps) < MIN_STEPS:
        return max(USUAL_READ, width)
    spread = steps / np.sqrt(depth)
    by_chance = (np.abs(spread) < 2.13) & (depth <= max(10.3, np.quantile(depth, 0.25)))
    opposed = _opposed((places - places[0]) // width, spread * by_chance, LONGEST_READ // width + 1)
    opposed[0] = 0
    if opposed.max() < 1e-6:
        return max(USUAL_READ, width)
    peak = np.argmax((opposed > 0.4 * opposed.max()) & (opposed >= np.append(opposed[1:], 0)))
    near = np.arange(len(opposed))[peak - 1 : peak + 2]
    return float(round(width * np.average(near, weights=opposed[near].clip(0))))


def _read_length(places: np.ndarray, steps: np.ndarray) -> float:
    """A read is a step up and then a step down, so opposite steps are most often one read's length apart.

    `steps` are shares of the depth, or the borders of deep exons would drown the reads.
    """
    if len(steps) < MIN_STEPS:
        return USUAL_READ
    opposed = _opposed(places, steps, LONGEST_READ)[SHORTEST_READ:]
    # One lag stands out for reads of one length, and a spread for whole fragments.
    peaks = opposed - np.median(sliding_window_view(np.pad(opposed, 10, "reflect"), 21), axis=1)
    sharp = peaks.max() > 10 * np.median(np.abs(peaks)) + 1e-9
    opposed = peaks if sharp else np.convolve(opposed, np.hanning(101), "same")
    if opposed.max() < 1e-6:
        return USUAL_READ
    likely = np.flatnonzero(opposed > 0.4 * opposed.max())
    return float(round(SHORTEST_READ + np.average(likely, weights=opposed[likely] ** 2)))
