"""Read ends on one strand of one chromosome.

Positions here are "along the transcript": genomic on the plus strand and negated on the minus strand. Downstream is
then always upward, and no algorithm needs to know the strand.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from utrswitch.coverage.library import Library, Reads
from utrswitch.stats.jit import kernel

SIGN = {"+": 1, "-": -1}
FAR = 1 << 60  # beyond any chromosome


@dataclass(frozen=True)
class EndCounts:
    position: np.ndarray  # ascending and distinct
    reads: np.ndarray

    def between(self, first: ArrayLike, last: ArrayLike) -> np.ndarray:
        """The reads from `first` to `last`, both included."""
        return (
            self._cumulative[np.searchsorted(self.position, last, "right")]
            - self._cumulative[np.searchsorted(self.position, first)]
        )

    def around(self, centre: np.ndarray, radius: int) -> np.ndarray:
        return self.between(centre - radius, centre + radius)

    @cached_property
    def _cumulative(self) -> np.ndarray:
        return np.concatenate([[0], np.cumsum(self.reads)])


NO_READS = EndCounts(np.empty(0, np.int64), np.empty(0, np.int64))


@dataclass(frozen=True)
class PooledEnds:
    """All samples together."""

    ends: EndCounts
    tails: EndCounts  # those of the ends at which a poly(A) tail was clipped


def cleavage_ends(reads: Reads, strand: str) -> EndCounts:
    return _along(*reads.cleavage_ends(strand), strand)


def pool(libraries: Sequence[Library], chrom: str) -> dict[str, PooledEnds]:
    """Add up the libraries on each strand, holding one of them at a time."""
    pooled = dict.fromkeys(SIGN, PooledEnds(NO_READS, NO_READS))
    for library in libraries:
        reads = library.read(chrom)
        for strand, so_far in pooled.items():
            ends, tails = cleavage_ends(reads, strand), _along(*reads.tail_ends(strand), strand)
            pooled[strand] = PooledEnds(summed(so_far.ends, ends), summed(so_far.tails, tails))
    return pooled


def summed(one: EndCounts, other: EndCounts) -> EndCounts:
    return EndCounts(*_merge(one.position, one.reads, other.position, other.reads))


def nearest(sorted_positions: np.ndarray, position: np.ndarray) -> np.ndarray:
    """The closest of `sorted_positions` to each position; far away if there are none."""
    padded = np.concatenate([[-FAR], sorted_positions, [FAR]]).astype(np.int64)
    after = np.searchsorted(padded, position)
    return np.where(padded[after] - position <= position - padded[after - 1], padded[after], padded[after - 1])


def _along(position: np.ndarray, reads: np.ndarray, strand: str) -> EndCounts:
    return EndCounts(position, reads) if strand == "+" else EndCounts(-position[::-1], reads[::-1].copy())


@kernel
def _merge(
    left: np.ndarray, left_reads: np.ndarray, right: np.ndarray, right_reads: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    position, reads = np.empty(len(left) + len(right), np.int64), np.empty(len(left) + len(right), np.int64)
    i = j = size = 0
    while i < len(left) or j < len(right):
        here, there = left[i] if i < len(left) else FAR, right[j] if j < len(right) else FAR
        position[size] = min(here, there)
        reads[size] = (left_reads[i] if here <= there else 0) + (right_reads[j] if there <= here else 0)
        i, j, size = i + (here <= there), j + (there <= here), size + 1
    return position[:size], reads[:size]
