"""Splice junctions, and the reads that run over their edges into the intron."""

from collections.abc import Iterator

import numpy as np

from utrswitch.coverage.ends import MOLECULE, POSITION_SHIFT, REVERSE, RIGHT, TAIL, Batches, Rows, pack
from utrswitch.stats.jit import bare_kernel

ANCHOR = 8  # aligned bases that a read needs on both sides of a junction, or of an intron's edge
LONGEST_REACH = 300  # a longer read that ends in an intron may have come by another exon
HELD_ROWS = 1 << 20


class JunctionCounts:
    """Rows of three: the key of an intron's first base with the REVERSE bit, the intron's length, and a count."""

    def __init__(self) -> None:
        self._parts = [np.empty((0, 3), np.int64)]
        self._fresh = 0

    def __bool__(self) -> bool:
        return any(map(len, self._parts))

    def add(self, rows: np.ndarray) -> None:
        self._parts.append(rows)
        self._fresh += len(rows)
        if self._fresh > max(HELD_ROWS, len(self._parts[0])):
            self._parts, self._fresh = [self.summed()], 0

    def summed(self) -> np.ndarray:
        """In order of place, length and strand."""
        rows = np.concatenate(self._parts)
        rows = rows[np.lexsort([rows[:, 1] << POSITION_SHIFT | rows[:, 0] & REVERSE, rows[:, 0] >> POSITION_SHIFT])]
        starts = np.flatnonzero(np.diff(rows[:, :2], axis=0, prepend=-1).any(axis=1))
        return np.column_stack([rows[starts, :2], np.add.reduceat(rows[:, 2], starts)])


class JunctionTable:
    """The junctions of a sample, with the evidence of retention that its ends give as they stream by.

    A read that ends inside an intron, within its own length of an edge, has run over that edge. So the ends that are
    stored anyway tell of retention, in any order of records, and before any junction is known.
    """

    def __init__(self, counts: JunctionCounts, read_length: float) -> None:
        key, length, count = counts.summed().T
        is_new = (np.diff(key >> POSITION_SHIFT, prepend=-1) != 0) | (np.diff(length, prepend=-1) != 0)
        self._first, self._length = key[is_new] & ~REVERSE, length[is_new]
        self._spliced = np.zeros((len(self._first), 2), np.int64)
        self._spliced[np.cumsum(is_new) - 1, key // REVERSE & 1] = count

        reach = np.minimum(self._length, int(min(read_length, LONGEST_REACH)) - ANCHOR)
        low = np.concatenate([self._first + pack(0, ANCHOR - 1), self._first + pack(0, self._length - reach)])
        high = np.concatenate([self._first + pack(0, reach), self._first + pack(0, self._length - ANCHOR + 1)])
        self._order = np.argsort(low)
        self._low, self._high = low[self._order], high[self._order]
        self._side = np.where(self._order < len(self._first), RIGHT, 0)
        self._across = np.zeros((len(low), 2), np.int64)

    def watching(self, ends: Batches) -> Batches:
        for keys, counts in ends:
            near = slice(*self._low.searchsorted([keys[0] - pack(0, LONGEST_REACH), keys[-1] + 1]))
            first, last = keys.searchsorted(self._low[near]), keys.searchsorted(self._high[near])
            if (last > first).any():
                _add_ends(keys, counts, first, last, self._side[near], self._across[near])
            yield keys, counts

    def rows(self) -> Iterator[Rows]:
        """Key, length, fragments spliced, and reads across the start and the end. All ends must have been watched."""
        across = np.empty_like(self._across)
        across[self._order] = self._across
        at_start, at_end = np.split(across, 2)
        junction, reverse = seen = np.nonzero(self._spliced | at_start | at_end)
        keys = self._first[junction] | REVERSE * reverse
        yield keys, self._length[junction], self._spliced[seen], at_start[seen], at_end[seen]


@bare_kernel
def _add_ends(
    keys: np.ndarray, counts: np.ndarray, first: np.ndarray, last: np.ndarray, side: np.ndarray, sums: np.ndarray
) -> None:
    for edge in range(len(first)):
        for row in range(first[edge], last[edge]):
            sums[edge, keys[row] >> 1 & 1] += counts[row] * (keys[row] & (RIGHT | TAIL | MOLECULE) == side[edge])
