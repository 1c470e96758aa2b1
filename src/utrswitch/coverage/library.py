"""One sample's per-sample file, seen in the annotation's chromosome names and with its strandedness settled."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from utrswitch.coverage.ends import HAS_UMI, MAX_POSITION, MOLECULE, OPEN, REVERSE, RIGHT, TAIL, group_starts
from utrswitch.coverage.sample_file import read_barcodes, read_range

_NO_ROWS: dict[str, np.ndarray] = {
    "position": np.empty(0, np.int32),
    "kind": np.empty(0, np.uint8),
    "count": np.empty(0, np.int64),
    "cell": np.empty(0, np.int32),
    "value": np.empty(0, np.float32),
}


class Ends(NamedTuple):
    position: np.ndarray  # ascending; it may come twice, once exact and once not
    count: np.ndarray  # type: ignore[assignment]
    exact: np.ndarray  # False where a single read in the transcript's sense stopped, and its fragment may go on


class Junctions(NamedTuple):
    """Distinct introns, half-open, in order of start and end."""

    start: np.ndarray
    end: np.ndarray
    count: np.ndarray  # type: ignore[assignment]  # fragments
    across_start: np.ndarray  # reads that run over this edge into the intron; of pairs, only about half are seen
    across_end: np.ndarray


class CellEnds(NamedTuple):
    position: np.ndarray  # ascending; it comes at least once for each of its cells
    cell: np.ndarray  # indexes the library's barcodes
    count: np.ndarray  # type: ignore[assignment]


class Contig(NamedTuple):
    number: int  # in the per-sample file
    length: int | None


@dataclass(frozen=True)
class Library:
    """Holds no file open, and may be read from several threads."""

    name: str
    path: Path
    contigs: Mapping[str, Contig]  # by the annotation's name where it has one; the same names in every library
    strandedness: str  # "forward", "reverse" or "unstranded"
    paired: bool
    read_length: float
    fragment_length: float | None
    umis: bool
    read_area: float | None
    qc: dict[str, Any]
    has_junctions: bool = False  # not for tracks, unspliced reads or files of version 1
    has_cells: bool = False

    @property
    def is_track(self) -> bool:
        return self.read_area is not None

    def has_contig(self, chrom: str) -> bool:
        return chrom in self.contigs

    def read(self, chrom: str, start: int = 0, end: int = MAX_POSITION) -> "Reads":
        """Decode a range once. A chromosome that the library lacks has no reads."""
        rows = read_range(self.path, self.contigs[chrom].number, start, end) if chrom in self.contigs else _NO_ROWS
        return Reads(self, rows, start, min(end, MAX_POSITION))

    def junctions(self, chrom: str, strand: str) -> Junctions:
        """Those of a whole chromosome that may be of transcripts on `strand`. No fragment ends are decoded."""
        if not (self.has_junctions and chrom in self.contigs):
            return Junctions(*np.empty((5, 0), np.int64))
        rows = read_range(self.path, self.contigs[chrom].number, 0, MAX_POSITION, "junctions")
        mask, wanted = self.strand_bits(strand)
        chosen = np.flatnonzero(rows["kind"] & mask == wanted)
        key = rows["position"][chosen].astype(np.int64) << 32 | rows["length"][chosen]
        starts = group_starts(key)
        counts = [np.add.reduceat(rows[name][chosen], starts) for name in Junctions._fields[2:]]
        start, length = np.divmod(key[starts], 1 << 32)
        return Junctions(*(column[counts[0] > 0] for column in (start, start + length, *counts)))

    def barcodes(self) -> list[str]:
        """Every cell barcode with a counted read, as the alignments spell it, in order."""
        return read_barcodes(self.path) if self.has_cells else []

    def read_cells(self, chrom: str, start: int = 0, end: int = MAX_POSITION) -> "CellReads":
        if not (self.has_cells and chrom in self.contigs):
            return CellReads(self, _NO_ROWS)
        return CellReads(self, read_range(self.path, self.contigs[chrom].number, start, end, "cells"))

    def strand_bits(self, strand: str) -> tuple[int, int]:
        """Which bits of a row's kind tell the transcript's strand, and what they are for `strand`."""
        if self.strandedness == "unstranded":
            return 0, 0
        return REVERSE, REVERSE if (strand == "+") == (self.strandedness == "reverse") else 0

    def three_prime_rows(self, rows: Mapping[str, np.ndarray], strand: str, mask: int, wanted: int) -> np.ndarray:
        """Which rows are 3' ends on `strand`, and have the `wanted` bits under `mask`."""
        strand_mask, strand_wanted = self.strand_bits(strand)
        wanted |= strand_wanted | (RIGHT if strand == "+" else 0)
        return np.flatnonzero(rows["kind"] & (mask | strand_mask | RIGHT) == wanted)


@dataclass(frozen=True)
class CellReads:
    """The molecules of one range, by cell."""

    library: Library
    rows: Mapping[str, np.ndarray]

    def ends(self, strand: str) -> CellEnds:
        """What `Reads.cleavage_ends` gives for reads with a barcode, with the cell of each."""
        chosen = self.library.three_prime_rows(self.rows, strand, 0, 0)
        return CellEnds(*(self.rows[name][chosen].astype(np.int64) for name in CellEnds._fields))


@dataclass(frozen=True)
class Reads:
    """The rows of one range. `strand` is always the transcript's; positions and counts are int64."""

    library: Library
    rows: Mapping[str, np.ndarray]
    start: int
    end: int

    def fragment_ends(self, strand: str) -> Ends:
        """Each fragment once, at its 3'-most base."""
        position, kind, count = self._select(strand, TAIL | MOLECULE, 0)
        key = position * 2 + (kind & OPEN != 0)
        if (key[1:] < key[:-1]).any():  # only rows with UMIs break the order
            order = np.argsort(key, kind="stable")
            key, count = key[order], count[order]
        key, count = _summed(key, count)
        return Ends(key >> 1, count, key & 1 == 0)

    def cleavage_ends(self, strand: str) -> tuple[np.ndarray, np.ndarray]:
        """Each molecule once, at its 3'-most base. A fragment without a UMI is a molecule of its own."""
        position, _, count = self._select(strand, TAIL | self._collapsed, 0)
        return _summed(position, count)

    def tail_ends(self, strand: str) -> tuple[np.ndarray, np.ndarray]:
        """Reads with a clipped poly(A) tail, at the last aligned base, with UMIs collapsed."""
        position, _, count = self._select(strand, TAIL | self._collapsed, TAIL)
        return _summed(position, count)

    def runs(self, strand: str | None = None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A track's covered stretches, cut to the range: start, end, and estimated reads that begin at each base."""
        assert self.library.read_area is not None, "only a track has runs"
        edges = np.append(self.rows["position"].astype(np.int64), self.end).clip(self.start, self.end)
        covered = np.flatnonzero((self.rows["value"] > 0) & (edges[1:] > edges[:-1]))
        return edges[covered], edges[covered + 1], self.rows["value"][covered].astype(float) / self.library.read_area

    @property
    def _collapsed(self) -> int:
        return HAS_UMI if self.library.umis else 0

    def _select(self, strand: str, mask: int, wanted: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        chosen = self.library.three_prime_rows(self.rows, strand, mask, wanted)
        return self.rows["position"][chosen].astype(np.int64), self.rows["kind"][chosen], self.rows["count"][chosen]


def _summed(key: np.ndarray, count: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    starts = group_starts(key)
    if len(starts) == len(key):
        return key, count
    totals = np.concatenate([[0], np.cumsum(count)])
    return key[starts], np.diff(totals[starts], append=totals[-1])
