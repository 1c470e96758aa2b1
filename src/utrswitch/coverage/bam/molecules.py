"""From reads with UMIs and cell barcodes to molecules, each kept with its cell."""

import threading
from collections.abc import Iterator
from concurrent.futures import Executor
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from utrswitch.coverage.bam.fields import mix, u8
from utrswitch.coverage.ends import (
    CELL_BITS,
    CONTIG_SHIFT,
    HAS_UMI,
    MINUS_RNA,
    MOLECULE,
    OPEN,
    PLUS_RNA,
    POSITION_SHIFT,
    REVERSE,
    RIGHT,
    TAIL,
    Batch,
    Rows,
    tally,
    tally_cells,
)
from utrswitch.coverage.sorter import GRAIN, Sorter
from utrswitch.stats.jit import bare_kernel

# Columns of `labels`, which has a row for each read with a UMI or a barcode. Offsets are 0 if absent.
UMI, BARCODE, BARCODE_LIMIT, IN_NAME, FIRST_KEY, END_KEY = range(6)
LABEL_COLUMNS = 6
NAME_BINS = 256

_HASH_BITS = 63 - CELL_BITS  # a molecule's key is its cell and this much of a hash; without a cell it is negative
# The reads of a cell's molecule lie in one window, or in two that adjoin. A short UMI recurs, so its window is small.
_LONG_UMI, _SHORT_UMI = 8, 6
_WIDE_BITS, _NARROW_BITS = 20, 11
_WIDEST_MOLECULE = 100_000 << POSITION_SHIFT  # across the border of two windows


class TooManyBarcodes(Exception):
    pass


class Molecules:
    """Takes reads from any thread. Barcodes are numbered as they come, and put in order at the end."""

    def __init__(self, by_hash: BinaryIO, by_place: BinaryIO) -> None:
        self._by_hash = Sorter(by_hash, np.maximum, np.int64)
        self._by_place = Sorter(by_place, None, np.int32)
        self._lock = threading.Lock()
        self.barcodes = 0
        self._slots, self._hashes = np.empty(0, np.int32), np.empty(0, np.int64)
        self._text, self._text_starts = np.empty(0, np.uint8), np.zeros(1, np.int64)

    def add(self, data: np.ndarray, labels: np.ndarray, keys: np.ndarray, named: np.ndarray) -> None:
        """`named` is a histogram of the UMIs in read names, which is added to."""
        cells = self._numbers(data, labels) if labels[:, BARCODE].any() else np.full(len(labels), -1, np.int32)
        hashed, plain = np.empty((2, len(keys)), np.int64), np.empty((2, len(keys)), np.int64)
        with_umi, without = _molecule_rows(data, labels, cells, keys, named, hashed, plain)
        self._by_hash.add_unsorted(*hashed[:, :with_umi])
        self._by_place.add_unsorted(plain[0, :without], plain[1, :without].astype(np.int32))

    def tables(self, ends: Sorter, pool: Executor, ahead: int) -> Iterator[tuple[str, Iterator[Rows]]]:
        """The tables of cells, if there are any. Once they are used up, `ends` has the molecules of all cells too."""

        def place(batch: Batch) -> None:
            molecules, keys = _across_windows(*batch)
            cells = molecules >> _HASH_BITS
            in_cell = (cells >= 0) & (keys & TAIL == 0)
            ends.add(tally(keys))
            self._by_place.add_unsorted(keys[in_cell] & ~MOLECULE, cells[in_cell].astype(np.int32))

        for _ in self._by_hash.mapped(place, pool, ahead):
            pass
        self._by_hash.clear()
        if self.barcodes:
            import pyarrow.compute as pc  # slow to import

            buffers = [None, pa.py_buffer(self._text_starts), pa.py_buffer(self._text)]
            text = pa.Array.from_buffers(pa.large_string(), self.barcodes, buffers)
            order = pc.sort_indices(text)
            rank = np.argsort(np.from_dlpack(order))
            yield "barcodes", iter([(text.take(order),)])
            yield "cells", self._by_place.mapped(lambda batch: tally_cells(batch[0], rank[batch[1]]), pool, ahead)

    def _numbers(self, data: np.ndarray, labels: np.ndarray) -> np.ndarray:
        hashes, sizes, cells = np.empty(len(labels), np.int64), *np.empty((2, len(labels)), np.int32)
        _hash_barcodes(data, labels, hashes, sizes)
        with self._lock:
            placed, most = self.barcodes, self.barcodes + len(labels)
            if 2 * most > len(self._slots):
                self._slots, placed = np.full(2 << most.bit_length(), -1, np.int32), 0
            self._hashes, self._text_starts = _at_least(self._hashes, most), _at_least(self._text_starts, most + 1)
            self._text = _at_least(self._text, self._text_starts[self.barcodes] + sizes.sum())
            known = self._slots, self._hashes, self._text_starts, self._text
            self.barcodes = _number_barcodes(data, labels, hashes, sizes, *known, placed, self.barcodes, cells)
            if self.barcodes > 1 << CELL_BITS:
                raise TooManyBarcodes
        return cells


def _across_windows(molecules: np.ndarray, outermost: np.ndarray) -> Batch:
    """Keep the outer of a molecule's two rows. The key of the later window is one higher."""
    first = np.flatnonzero(np.diff(molecules) == 1)
    first = first[molecules[first + 1] % GRAIN != 0]  # or else it would matter where batches part
    first = first[np.abs(outermost[first + 1] - outermost[first]) < _WIDEST_MOLECULE]
    if len(first):
        inner = first + (outermost[first] < 0)
        molecules, outermost = np.delete(molecules, inner), np.delete(outermost, inner)
    return molecules, np.abs(outermost)


def _at_least(array: np.ndarray, size: int) -> np.ndarray:
    return array if len(array) >= size else np.pad(array, (0, size * 3 // 2 - len(array)))


@bare_kernel
def _hash_barcodes(data: np.ndarray, labels: np.ndarray, hashes: np.ndarray, sizes: np.ndarray) -> None:
    for read in range(len(labels)):
        at = first = labels[read, BARCODE]
        limit, state = labels[read, BARCODE_LIMIT], 1
        while first and at < limit and u8(data, at):
            state = mix(state, u8(data, at))
            at += 1
        hashes[read], sizes[read] = state, at - first


@bare_kernel
def _number_barcodes(
    data: np.ndarray,
    labels: np.ndarray,
    hashes: np.ndarray,
    sizes: np.ndarray,
    slots: np.ndarray,
    known_hashes: np.ndarray,
    text_starts: np.ndarray,
    text: np.ndarray,
    placed: int,
    known: int,
    cells: np.ndarray,
) -> int:
    """Fill `cells` from a hash table, in whose `slots` only `placed` of the `known` barcodes are so far."""
    mask = len(slots) - 1
    for number in range(placed, known):
        slot = known_hashes[number] >> 32 & mask
        while slots[slot] >= 0:
            slot = slot + 1 & mask
        slots[slot] = number
    for read in range(len(labels)):
        slot = hashes[read] >> 32 & mask
        while slots[slot] >= 0 and known_hashes[slots[slot]] != hashes[read]:
            slot = slot + 1 & mask
        if sizes[read] and slots[slot] < 0:
            slots[slot], known_hashes[known] = known, hashes[read]
            for index in range(sizes[read]):
                text[text_starts[known] + index] = data[labels[read, BARCODE] + index] & 127  # tags are ASCII
            text_starts[known + 1] = text_starts[known] + sizes[read]
            known += 1
        cells[read] = slots[slot]
    return known


@bare_kernel
def _molecule_rows(
    data: np.ndarray,
    labels: np.ndarray,
    cells: np.ndarray,
    keys: np.ndarray,
    named: np.ndarray,
    hashed: np.ndarray,
    plain: np.ndarray,
) -> tuple[int, int]:
    """Fill `hashed` from the ends of reads with a UMI, `plain` from the others, and return how many each has.

    An item of `hashed` is a molecule's key and an end's, which is negated for a left end, so that the largest for a
    molecule is always the outermost. An item of `plain` is an end's key and its cell.
    """
    with_umi = without = 0
    for read in range(len(labels)):
        at, cell, molecule = labels[read, UMI], np.int64(cells[read]), 1
        while at and u8(data, at):
            molecule = mix(molecule, u8(data, at))
            at += 1
        if at and labels[read, IN_NAME]:
            named[molecule >> 40 & NAME_BINS - 1] += 1
        # Single-cell libraries are cut after PCR, so a molecule's reads differ in place. In bulk they do not.
        is_roaming = cell >= 0 and at - labels[read, UMI] >= _SHORT_UMI
        window_bits = POSITION_SHIFT + (_WIDE_BITS if at - labels[read, UMI] >= _LONG_UMI else _NARROW_BITS)
        anchor = keys[labels[read, FIRST_KEY]] >> POSITION_SHIFT
        for index in range(labels[read, FIRST_KEY], labels[read, END_KEY]):
            key = keys[index] & ~(OPEN | HAS_UMI)
            if at:
                place, window = (key >> CONTIG_SHIFT, key >> window_bits) if is_roaming else (anchor, 0)
                # Long cDNA is read in either direction, so copies of a molecule share only the RNA's strand.
                kind = key & (RIGHT | TAIL | (key & (PLUS_RNA | MINUS_RNA) or REVERSE))
                state = mix(molecule, place << 8 | kind)
                short = cell << _HASH_BITS | (state >> 64 - _HASH_BITS) + window & (1 << _HASH_BITS) - 1
                hashed[0, with_umi] = short if cell >= 0 else state | -1 << 63
                hashed[1, with_umi] = key | MOLECULE if key & RIGHT else -(key | MOLECULE)
                with_umi += 1
            elif not key & TAIL:
                plain[0, without], plain[1, without] = key, cell
                without += 1
    return with_umi, without
