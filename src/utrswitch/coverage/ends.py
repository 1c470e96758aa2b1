"""How one counted end is described. These numbers are stored in per-sample files, so they never change."""

from collections.abc import Iterable

import numpy as np

# A row's `kind` is a sum of these.
RIGHT = 1  # the highest coordinate of the fragment; otherwise the lowest
REVERSE = 2  # read 1 lies, or would lie, on the minus strand
OPEN = 4  # a single read stopped here, and its fragment may go on
TAIL = 8  # not an end to count, but a clipped poly(A) tail that begins after this base
HAS_UMI = 16  # the read has a UMI, so a MOLECULE row stands for it as well
MOLECULE = 32  # counts molecules, not reads
PLUS_RNA = 64  # a long read whose own tail or splicing shows that the RNA is on the plus strand
MINUS_RNA = 128

# Contig, position and kind pack into one int64 key that sorts in that order.
POSITION_SHIFT = 8
CONTIG_SHIFT = 40
MAX_POSITION = 2**31 - 1
MAX_CONTIGS = 2**22
CELL_BITS = 24

Batch = tuple[np.ndarray, np.ndarray]  # keys, ascending and distinct, and a value for each
Batches = Iterable[Batch]
Rows = tuple[np.ndarray, ...]  # keys, ascending, and any further columns


def pack(contig: np.ndarray | int, position: np.ndarray | int, kind: np.ndarray | int = 0) -> np.ndarray:
    return np.asarray(contig, np.int64) << CONTIG_SHIFT | np.asarray(position, np.int64) << POSITION_SHIFT | kind


def unpack(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return (keys >> CONTIG_SHIFT).astype(np.int32), (keys >> POSITION_SHIFT).astype(np.int32), keys.astype(np.uint8)


def group_starts(ordered: np.ndarray) -> np.ndarray:
    """Where each stretch of equal values begins."""
    is_start = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_start[1:])
    return np.flatnonzero(is_start)


def tally(keys: np.ndarray) -> Batch:
    """The distinct keys, and how often each occurs."""
    keys = np.sort(keys)
    starts = group_starts(keys)
    return keys[starts], np.diff(starts, append=len(keys))


def tally_cells(keys: np.ndarray, cells: np.ndarray) -> Rows:
    """The distinct pairs of key and cell in order, and how often each occurs. The keys ascend."""
    starts = group_starts(keys)
    pairs, counts = tally(np.repeat(np.arange(len(starts)) << CELL_BITS, np.diff(starts, append=len(keys))) | cells)
    return keys[starts[pairs >> CELL_BITS]], pairs & (1 << CELL_BITS) - 1, counts
