"""Sorts and combines more keyed values than fit in memory."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from typing import BinaryIO, TypeVar

import numpy as np

from utrswitch.model.ends import Batch, group_starts

HELD_ROWS = 1 << 22  # kept in memory before they go to the scratch file
MERGED_ROWS = 1 << 18  # about the size of a batch on the way out
MARK_EVERY = 1 << 10

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_ahead(
    pool: Executor, function: Callable[[Item], Result], items: Iterable[Item], ahead: int
) -> Iterator[Result]:
    """Like `pool.map`, but with only so many items in hand at once."""
    pending: deque[Future[Result]] = deque()
    for item in items:
        pending.append(pool.submit(function, item))
        if len(pending) >= ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


@dataclass(frozen=True)
class _Spilled:
    """A sorted run in the scratch file: its keys, and then its values."""

    offset: int
    rows: int
    marks: np.ndarray  # every MARK_EVERY-th key


class Sorter:
    """Takes sorted batches in any order, from any thread. Values with one key are combined by `combine`."""

    def __init__(self, scratch: BinaryIO, combine: np.ufunc, dtype: type) -> None:
        self._scratch, self._combine, self._dtype = scratch, combine, np.dtype(dtype)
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
            full, self._held, self._held_rows = self._held, [], 0
        with self._spilling:
            self._spill(*self._merged(full))

    def add_unsorted(self, keys: np.ndarray, values: np.ndarray) -> None:
        self.add(self._merged([(keys, values)]))

    def batches(self, pool: Executor, ahead: int) -> Iterator[Batch]:
        """Everything that was added, in ascending order of key."""
        marks = [keys[::MARK_EVERY] for keys, _ in self._held] + [run.marks for run in self._spilled]
        if marks:
            bounds = np.unique(np.sort(np.concatenate(marks))[:: max(MERGED_ROWS // MARK_EVERY, 1)])
            lasts = np.append(bounds[1:] - 1, np.iinfo(np.int64).max)
            yield from map_ahead(pool, self._between, zip(bounds, lasts, strict=True), ahead)

    def _between(self, bounds: tuple[int, int]) -> Batch:
        first, last = bounds
        pieces = []
        for keys, values in [*(self._load(run, first, last) for run in self._spilled), *self._held]:
            if len(keys) and keys[0] <= last and keys[-1] >= first:
                rows = slice(keys.searchsorted(first), keys.searchsorted(last, "right"))
                pieces.append((keys[rows], values[rows]))
        return self._merged(pieces)

    def _merged(self, pieces: list[Batch]) -> Batch:
        keys, values = map(np.concatenate, zip(*pieces, strict=True))
        order = np.argsort(keys, kind="stable")  # this sort merges the runs that it finds
        keys, values = keys[order], values[order]
        starts = group_starts(keys)
        if len(starts) == len(keys):
            return keys, values
        combined = values[starts]
        repeats = np.flatnonzero(keys[1:] == keys[:-1])
        self._combine.at(combined, repeats - np.arange(len(repeats)), values[repeats + 1])
        return keys[starts], combined

    def _spill(self, keys: np.ndarray, values: np.ndarray) -> None:
        self._spilled.append(_Spilled(self._scratch.tell(), len(keys), keys[::MARK_EVERY].copy()))
        self._scratch.write(keys.data)
        self._scratch.write(values.data)
        self._scratch.flush()

    def _load(self, run: _Spilled, first: int, last: int) -> Batch:
        """The rows of a run from `first` to `last`, and a few on either side."""
        low = max(int(run.marks.searchsorted(first)) - 1, 0) * MARK_EVERY
        rows = min(int(run.marks.searchsorted(last, "right")) * MARK_EVERY, run.rows) - low
        file, size = self._scratch.fileno(), self._dtype.itemsize
        keys = os.pread(file, 8 * rows, run.offset + 8 * low)
        values = os.pread(file, size * rows, run.offset + 8 * run.rows + size * low)
        return np.frombuffer(keys, np.int64), np.frombuffer(values, self._dtype)
