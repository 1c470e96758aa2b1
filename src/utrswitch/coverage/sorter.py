"""Sorts and combines more keyed values than fit in memory."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import BinaryIO, Literal, TypeVar

import numpy as np

from utrswitch.coverage.ends import Batch
from utrswitch.threads import map_ahead

HELD_ROWS = 4_000_000  # kept in memory before they go to the scratch file
MERGED_ROWS = 1 << 18  # about the size of a batch on the way out
MARK_EVERY = 1 << 10
GRAIN = 1 << 16  # batches part only at multiples of this

Bounds = tuple[int, int]  # the first and the last key
Result = TypeVar("Result")


@dataclass(frozen=True)
class _Spilled:
    """A sorted run in the scratch file."""

    offset: int
    rows: int
    marks: np.ndarray  # every MARK_EVERY-th key


class Sorter:
    """Takes sorted batches in any order, from any thread. Values with one key are combined by `combine`, if any."""

    def __init__(self, scratch: BinaryIO, combine: np.ufunc | None, dtype: type) -> None:
        self._scratch, self._combine = scratch, combine
        self._row = np.dtype([("key", np.int64), ("value", dtype)])
        self._held: list[Batch] = []
        self._held_rows = 0
        self._spilled: list[_Spilled] = []
        self._lock, self._spilling = threading.Lock(), threading.Lock()

    def add(self, batch: Batch) -> None:
        if not len(batch[0]):
            return
        with self._lock:
            self._held.append(batch)
            self._held_rows += len(batch[0])
            if self._held_rows < HELD_ROWS:
                return
            self._spilling.acquire()  # under the lock, so that at most two loads are ever in memory
            full, self._held, self._held_rows = self._held, [], 0
        try:
            self._spill(full)
        finally:
            self._spilling.release()

    def add_unsorted(self, keys: np.ndarray, values: np.ndarray) -> None:
        self.add(in_order(keys, values, self._combine))

    def batches(self, pool: Executor, ahead: int) -> Iterator[Batch]:
        """Everything that was added, in ascending order of key. No key is in two batches."""
        return self.mapped(lambda batch: batch, pool, ahead)

    def mapped(self, function: Callable[[Batch], Result], pool: Executor, ahead: int) -> Iterator[Result]:
        """What `function` makes of each batch, on the pool's threads."""

        def merge(bounds: Bounds) -> Result:
            return function(self._merged([*(self._load(run, *bounds) for run in self._spilled), *self._held], *bounds))

        return map_ahead(pool, merge, _ranges(self._held, self._spilled), ahead)

    def clear(self) -> None:
        self._held, self._held_rows, self._spilled = [], 0, []
        self._scratch.truncate(self._scratch.seek(0))

    def _merged(self, batches: list[Batch], first: int, last: int) -> Batch:
        pieces = []
        for keys, values in batches:
            if len(keys) and keys[0] <= last and keys[-1] >= first:
                rows = slice(keys.searchsorted(first), keys.searchsorted(last, "right"))
                pieces.append((keys[rows], values[rows]))
        keys, values = map(np.concatenate, zip(*pieces, strict=True))
        return in_order(keys, values, self._combine, "stable")  # this sort merges the runs that it finds

    def _spill(self, batches: list[Batch]) -> None:
        offset, written, marks = self._scratch.tell(), 0, []
        for bounds in _ranges(batches, []):
            keys, values = self._merged(batches, *bounds)
            rows = np.empty(len(keys), self._row)
            rows["key"], rows["value"] = keys, values
            self._scratch.write(rows.data)
            marks.append(keys[-written % MARK_EVERY :: MARK_EVERY].copy())
            written += len(keys)
        self._scratch.flush()
        self._spilled.append(_Spilled(offset, written, np.concatenate(marks)))

    def _load(self, run: _Spilled, first: int, last: int) -> Batch:
        """The rows of a run from `first` to `last`, and a few on either side."""
        low = max(int(run.marks.searchsorted(first)) - 1, 0) * MARK_EVERY
        high = min(int(run.marks.searchsorted(last, "right")) * MARK_EVERY, run.rows)
        size = self._row.itemsize
        rows = np.frombuffer(os.pread(self._scratch.fileno(), size * (high - low), run.offset + size * low), self._row)
        return rows["key"], rows["value"]


def in_order(
    keys: np.ndarray, values: np.ndarray, combine: np.ufunc | None, kind: Literal["stable"] | None = None
) -> Batch:
    order = np.argsort(keys, kind=kind)
    keys, values = keys[order], values[order]
    if combine is None:
        return keys, values
    is_new = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=is_new[1:])
    combined, repeats = values[is_new], np.flatnonzero(~is_new)
    combine.at(combined, repeats - np.arange(1, len(repeats) + 1), values[repeats])
    return keys[is_new], combined


def _ranges(held: list[Batch], spilled: list[_Spilled]) -> list[Bounds]:
    """Cut the keys into ranges of about MERGED_ROWS rows. Each holds a key that is there."""
    marks = [keys[::MARK_EVERY] for keys, _ in held] + [run.marks for run in spilled]
    if not marks:
        return []
    firsts = sorted(set((np.sort(np.concatenate(marks))[:: MERGED_ROWS // MARK_EVERY] & -GRAIN).tolist()))
    return list(zip(firsts, [*(first - 1 for first in firsts[1:]), np.iinfo(np.int64).max], strict=True))
