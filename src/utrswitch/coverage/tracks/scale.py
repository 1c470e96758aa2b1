"""Estimates what one read adds to a track, from the track alone. Multiplying the track changes only the height."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

SHORTEST_READ, LONGEST_READ = 15, 600
USUAL_READ = 100.0  # for a track with too few steps to tell
MIN_STEPS = 50
SPAN = 1 << 22  # bases searched for the read length, with long gaps closed up


def one_read(places: np.ndarray, values: np.ndarray) -> tuple[float, float]:
    """The height and length of a read. The track has each of `values` from its place on, and `places` ascend."""
    steps = np.diff(values.astype(float), prepend=0)
    real = np.abs(steps) > 1e-6 * values  # not a mere difference in rounding
    height = _smallest_common(steps[real])
    length = _read_length(places[real], steps[real] / np.maximum(values, values - steps)[real])
    gaps = np.diff(places)[values[:-1] > 0]
    if len(gaps) >= MIN_STEPS and (bin_width := np.quantile(gaps, 0.05, method="lower")) > 1:
        # Averaging over bins cuts a read's step into pieces, but a lone read still shows its full height.
        firsts = np.flatnonzero(np.concatenate([[True], values[:-1] == 0]))
        widths = places[np.append(firsts[1:], len(places)) - 1] - places[firsts]
        peaks = np.maximum.reduceat(values, firsts)[(widths > 0) & (widths <= length + bin_width)]
        if len(peaks) >= MIN_STEPS:
            height = max(height, _smallest_common(peaks.astype(float)))
    return height, length


def _smallest_common(steps: np.ndarray) -> float:
    """The commonest small step, since coverage mostly moves by one read at a time. `steps` has no zeros."""
    sizes = np.sort(np.abs(steps))

    def between(low: float | np.ndarray, high: float | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.searchsorted(sizes, low), np.searchsorted(sizes, high)

    # The odd factors keep the bounds away from whole multiples, where rounding would decide.
    candidates = sizes[:: max(len(sizes) // 500, 1)]
    first, last = between(candidates / 1.0713, candidates * 1.0713)
    mode = candidates[np.argmax(last - first >= 0.5 * (last - first).max())]
    return float(sizes[slice(*between(0.6131 * mode, 1.5731 * mode))].mean())  # undoes rounding to few decimals


def _read_length(places: np.ndarray, steps: np.ndarray) -> float:
    """A read is a step up and then a step down, so opposite steps are most often one read's length apart.

    `steps` are shares of the depth, or the borders of deep exons would drown the reads.
    """
    if len(steps) < MIN_STEPS:
        return USUAL_READ
    packed = np.concatenate([[0], np.cumsum(np.minimum(np.diff(places), LONGEST_READ + 1))])
    packed = packed[packed < SPAN - LONGEST_READ]
    signal = np.zeros(1 << int(packed[-1] + LONGEST_READ).bit_length())
    signal[packed] = steps[: len(packed)]
    opposed = -np.fft.irfft(np.abs(np.fft.rfft(signal)) ** 2)[SHORTEST_READ : LONGEST_READ + 1]
    # One lag stands out for reads of one length, two for a binned track, and a spread for whole fragments.
    peaks = opposed - np.median(sliding_window_view(np.pad(opposed, 10, "reflect"), 21), axis=1)
    sharp = peaks.max() > 10 * np.median(np.abs(peaks)) + 1e-9
    opposed = peaks if sharp else np.convolve(opposed, np.hanning(101), "same")
    if opposed.max() < 1e-6:
        return USUAL_READ
    likely = np.flatnonzero(opposed > 0.4 * opposed.max())
    return float(round(SHORTEST_READ + np.average(likely, weights=opposed[likely] ** 2)))
