"""Where the reads of a track end, for 3'-end data that come without alignments."""

import numpy as np

from utrswitch.coverage.tracks.form import TrackForm
from utrswitch.stats.jit import bare_kernel

STACK = 4


def ends_of_runs(
    start: np.ndarray, end: np.ndarray, depth: np.ndarray, strand: str, form: TrackForm
) -> tuple[np.ndarray, np.ndarray]:
    """The last base of each bin in which reads end, in ascending order, and how many do. `depth` is in reads."""
    width, depth = form.bin_width, np.rint(depth).astype(np.int64)
    start, end, depth = start[depth > 0], end[depth > 0], depth[depth > 0]
    if form.holds_ends:
        run, place = _numbered(-((start - end) // width))
        first = start[run] + place * width
        return np.minimum(first + width, end[run]) - 1 if strand == "+" else first, depth[run]
    if strand == "+":  # so that ascending positions lead from the 3' end to the 5' end
        start, end, depth = 1 - end[::-1], 1 - start[::-1], depth[::-1].copy()
    length = max(round(form.longest_read / width), 1) * width
    room = 2 * len(start) + 1
    while (found := _reads_under(start, end, depth, length, reads := np.empty((room, 4), np.int64))) < 0:
        room *= 4
    position, _, count, is_inferred = reads[:found][reads[:found, 2] > 0].T
    # Many reads are inferred at once where a stack of trimmed reads runs out. They opened anywhere along it.
    position, count = over_bins(position, count, "+", np.where(is_inferred & (count >= STACK), length * 3 // 4, 1))
    return (-position[::-1], count[::-1]) if strand == "+" else (position, count)


def over_bins(
    position: np.ndarray, count: np.ndarray, strand: str, width: int | np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Share ends evenly among the `width` bases up to each position, or the borders of bins would pass for sites."""
    if np.all(width == 1):
        return position, count
    pieces = np.minimum(count, width)
    row, piece = _numbered(pieces)
    widths = np.broadcast_to(width, len(position))[row]
    position = position[row] + (2 * piece + 1) * widths // (2 * pieces[row]) - (widths - 1) * (strand == "+")
    order = np.argsort(position, kind="stable")
    return position[order], ((count[row] + piece) // pieces[row])[order]


def _numbered(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For items in groups of these sizes: the group of each, and its place in it."""
    group = np.repeat(np.arange(len(sizes)), sizes)
    return group, np.arange(len(group)) - (np.cumsum(sizes) - sizes)[group]


@bare_kernel
def _reads_under(start: np.ndarray, end: np.ndarray, depth: np.ndarray, length: int, reads: np.ndarray) -> int:
    """Explain the coverage by as few reads as can be, none over `length`. Returns how many rows it filled, or -1.

    Reads open where coverage rises, and the oldest close where it falls. In a deep pile some open just where others
    close, which leaves no step: those are inferred when reads outlive `length`, and stand if they last half of it.
    A row of `reads` is a position, the reads still open, the reads that count, and whether they were inferred.
    """
    filled = oldest = active = level = 0
    for step in range(2 * len(start)):
        run = step >> 1
        here, until, wanted = start[run], end[run], depth[run]
        if step & 1:
            here, until, wanted = end[run], end[run] + 1, 0
            if run + 1 < len(start) and start[run + 1] == here:
                continue
        rise, level = wanted - level, wanted
        while here < until:
            while oldest < filled and (active > level or reads[oldest, 0] + length <= here):
                age, closed = here - reads[oldest, 0], reads[oldest, 1]
                if age < length:
                    closed = min(closed, active - level)
                reads[oldest, 1] -= closed
                reads[oldest, 2] -= closed * reads[oldest, 3] * (2 * age < length)
                active -= closed
                oldest += reads[oldest, 1] == 0
            for is_inferred in range(2):
                opened = level - active if is_inferred else rise
                if opened > 0:
                    if filled == len(reads):
                        return -1
                    reads[filled, 0], reads[filled, 1], reads[filled, 2] = here, opened, opened
                    reads[filled, 3] = is_inferred
                    filled, active = filled + 1, active + opened
            here, rise = reads[oldest, 0] + length if oldest < filled else until, 0
    return filled
