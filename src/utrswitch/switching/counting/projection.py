"""Projects libraries onto blocks of the genome: the one way by which reads reach a test."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from utrswitch.coverage.ends import MAX_POSITION
from utrswitch.coverage.library import Library, Reads
from utrswitch.stats.jit import kernel
from utrswitch.switching.counting.geometry import Piece

Layer = tuple[np.ndarray, np.ndarray, np.ndarray, int]  # starts, ends, reads a base, and a shift toward the 3' end
LayersOf = Callable[[Reads, str], list[Layer]]

_MOST_KEPT = 15_000_000  # bytes of per-sample files, which take about ten times as many in memory


@dataclass(frozen=True)
class _Remembering(Library):
    _chromosomes: dict[str, Reads] = field(default_factory=dict)

    def read(self, chrom: str, start: int = 0, end: int = MAX_POSITION) -> Reads:
        if chrom not in self._chromosomes:
            self._chromosomes[chrom] = super().read(chrom)
        return self._chromosomes[chrom]


def kept_in_memory(libraries: Sequence[Library]) -> list[Library]:
    """Libraries are projected several times. Where they are small, each chromosome is decoded only once."""
    if sum(library.path.stat().st_size for library in libraries) > _MOST_KEPT:
        return list(libraries)
    return [_Remembering(**vars(library)) for library in libraries]


def fragments(shift: int = 0) -> LayersOf:
    """Fragment 3' ends. Single reads in the transcript's sense stop short of theirs, and are moved on by `shift`."""

    def layers(reads: Reads, strand: str) -> list[Layer]:
        if reads.library.is_track:
            return [(*reads.runs(strand), 0)]
        if shift == 0:
            return [_points(*reads.fragment_ends(strand)[:2])]
        position, count, exact = reads.fragment_ends(strand)
        return [_points(position[exact], count[exact]), _points(position[~exact], count[~exact], shift)]

    return layers


def exact_minus_short(reads: Reads, strand: str) -> list[Layer]:
    position, count, exact = reads.fragment_ends(strand)
    return [_points(position, np.where(exact, count, -count))]


def cleavages(reads: Reads, strand: str) -> list[Layer]:
    return [_points(*reads.cleavage_ends(strand))]


def tails(reads: Reads, strand: str) -> list[Layer]:
    return [] if reads.library.is_track else [_points(*reads.tail_ends(strand))]


def _points(position: np.ndarray, count: np.ndarray, shift: int = 0) -> Layer:
    return position, position + 1, count, shift


class ColumnGrid:
    """Columns to count reads into. Lay out every strip first, then project."""

    def __init__(self) -> None:
        self.columns = 0
        self._strips: dict[str, dict[str, list[tuple[int, ...]]]] = defaultdict(lambda: defaultdict(list))

    def add(self, chrom: str, strand: str, pieces: Iterable[Piece], width: int, bins: int, least: int = 0) -> int:
        """Add a strip of `bins` columns, `width` bases each from offset 0, and return its first column.

        Reads count from offset `least` on, after any shift.
        """
        self._strips[chrom][strand] += [(*piece, width, bins, self.columns, max(least, 0)) for piece in pieces]
        self.columns += bins
        return self.columns - bins

    @cached_property
    def _tables(self) -> dict[str, dict[str, np.ndarray]]:
        return {
            chrom: tables
            for chrom, strands in self._strips.items()
            if (tables := {strand: np.array(rows, np.int64) for strand, rows in strands.items() if rows})
        }

    def exposure(self) -> np.ndarray:
        """Bases in each column."""
        out = np.zeros(self.columns, np.float32)
        for tables in self._tables.values():
            for table in tables.values():
                _scatter(np.array([-(2**62)]), np.array([2**62]), np.ones(1), 0, False, table, out)
        return out

    def project(self, library: Library, sources: Sequence[LayersOf], outs: Sequence[np.ndarray]) -> None:
        """Add what each source takes from the library to its float32 output, with one read of the file."""
        for chrom, tables in self._tables.items():
            edges = [table[:, :2] if strand == "+" else -table[:, :2] for strand, table in tables.items()]
            reads = library.read(chrom, max(int(min(map(np.min, edges))), 0), int(max(map(np.max, edges))))
            for strand, table in tables.items():
                for source, out in zip(sources, outs, strict=True):
                    for starts, ends, values, shift in source(reads, strand):
                        _scatter(starts, ends, values.astype(float), shift, strand == "-", table, out)

    def counts(self, library: Library, source: LayersOf) -> np.ndarray:
        out = np.zeros(self.columns, np.float32)
        self.project(library, [source], [out])
        return out

    def pooled(self, libraries: Sequence[Library], sources: Sequence[LayersOf], workers: int) -> np.ndarray:
        """The sum over libraries, added in their order and a few at a time."""
        total = np.zeros(self.columns)
        with ThreadPoolExecutor(workers) as pool:
            for first in range(0, len(libraries), workers):
                for counts in pool.map(self.counts, libraries[first : first + workers], sources[first:]):
                    total += counts
        return total


@kernel
def _scatter(
    starts: np.ndarray,
    ends: np.ndarray,
    values: np.ndarray,
    shift: int,
    minus: bool,
    table: np.ndarray,
    out: np.ndarray,
) -> None:
    for row in range(len(table)):
        start, end, origin = table[row, 0], table[row, 1], table[row, 2] - table[row, 0] + shift
        width, size, column = table[row, 3], table[row, 3] * table[row, 4], table[row, 5]
        start, end = max(start, table[row, 6] - origin), min(end, size - origin)
        low, high = (-end, -start) if minus else (start, end)
        run = np.searchsorted(ends, low + 1)
        while run < len(starts) and starts[run] < high:
            first, last = max(starts[run], low), min(ends[run], high)
            first, last = (origin - last, origin - first) if minus else (origin + first, origin + last)
            while first < last:
                place = first // width
                reach = min(last, (place + 1) * width)
                out[column + place] += values[run] * (reach - first)
                first = reach
            run += 1
