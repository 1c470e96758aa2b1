"""One sample's per-sample file, seen in the annotation's chromosome names and with its strandedness settled."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from utrswitch.coverage.ends import (
    HAS_UMI,
    MAX_POSITION,
    MINUS_RNA,
    MOLECULE,
    OPEN,
    PLUS_RNA,
    REVERSE,
    RIGHT,
    TAIL,
    group_starts,
)
from utrswitch.coverage.gene_map import GeneMap
from utrswitch.coverage.sample_file import read_barcodes, read_groups, read_range
from utrswitch.coverage.tracks.form import TrackForm
from utrswitch.coverage.tracks.read_ends import ends_of_runs, over_bins

LONG_READ = 400  # a read this long runs through to the RNA's end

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
    form: TrackForm = TrackForm()  # noqa: RUF009
    genes: GeneMap = field(default_factory=GeneMap, compare=False, repr=False)
    reader: object = field(default_factory=object, compare=False, repr=False)  # see `read_range`

    @property
    def is_track(self) -> bool:
        return self.read_area is not None

    @property
    def has_long_reads(self) -> bool:
        return self.read_length >= LONG_READ and not self.is_track

    def chromosomes_with_reads(self) -> list[str]:
        """Assemblies list thousands of contigs that no read is on."""
        tables = [None, "minus"] if self.form.by_strand else [None]
        groups = (rows["contig"] for table in tables for rows in read_groups(self.path, table=table))
        used = {number for contigs in groups for number in contigs[group_starts(contigs)].tolist()}
        return [chrom for chrom, contig in self.contigs.items() if contig.number in used]

    def has_contig(self, chrom: str) -> bool:
        return chrom in self.contigs

    def read(self, chrom: str, start: int = 0, end: int = MAX_POSITION) -> "Reads":
        """Decode a range once. A chromosome that the library lacks has no reads."""
        rows = self._rows(chrom, start, end)
        minus_rows = self._rows(chrom, start, end, "minus") if self.form.by_strand else rows
        return Reads(self, chrom, rows, minus_rows, start, min(end, MAX_POSITION))

    def junctions(self, chrom: str, strand: str) -> Junctions:
        """Those of a whole chromosome that may be of transcripts on `strand`. No fragment ends are decoded."""
        if not (self.has_junctions and chrom in self.contigs):
            return Junctions(*np.empty((5, 0), np.int64))
        rows = self._rows(chrom, 0, MAX_POSITION, "junctions")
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
        return CellReads(self, chrom, self._rows(chrom, start, end, "cells") if self.has_cells else _NO_ROWS)

    def strand_bits(self, strand: str) -> tuple[int, int]:
        """Which bits of a row's kind tell the transcript's strand, and what they are for `strand`."""
        if self.strandedness == "unstranded":
            return 0, 0
        return REVERSE, REVERSE if (strand == "+") == (self.strandedness == "reverse") else 0

    def three_prime_rows(
        self, chrom: str, rows: Mapping[str, np.ndarray], strand: str, mask: int, wanted: int
    ) -> np.ndarray:
        """Which rows are 3' ends on `strand`, and have the `wanted` bits under `mask`."""
        strand_mask, strand_wanted = self.strand_bits(strand)
        wanted |= strand_wanted | (RIGHT if strand == "+" else 0)
        chosen = np.flatnonzero(rows["kind"] & (mask | strand_mask | RIGHT) == wanted)
        if strand_mask or not self.has_long_reads:
            return chosen
        # Long cDNA is read in either direction. A read that does not show its RNA's strand is given its gene's.
        shown = rows["kind"][chosen] & (PLUS_RNA | MINUS_RNA)
        by_gene = (shown == 0) & self.genes.has_three_prime_end(chrom, strand, rows["position"][chosen])
        return chosen[by_gene | (shown == (PLUS_RNA if strand == "+" else MINUS_RNA))]

    def _rows(self, chrom: str, start: int, end: int, table: str | None = None) -> Mapping[str, np.ndarray]:
        if chrom not in self.contigs:
            return _NO_ROWS
        return read_range(self.path, self.contigs[chrom].number, start, end, table, self.reader)


@dataclass(frozen=True)
class CellReads:
    """The molecules of one range, by cell."""

    library: Library
    chrom: str
    rows: Mapping[str, np.ndarray]

    def ends(self, strand: str) -> CellEnds:
        """What `Reads.cleavage_ends` gives for reads with a barcode, with the cell of each."""
        chosen = self.library.three_prime_rows(self.chrom, self.rows, strand, 0, 0)
        return CellEnds(*(self.rows[name][chosen].astype(np.int64) for name in CellEnds._fields))


@dataclass(frozen=True)
class Reads:
    """The rows of one range. `strand` is always the transcript's; positions and counts are int64."""

    library: Library
    chrom: str
    rows: Mapping[str, np.ndarray]
    minus_rows: Mapping[str, np.ndarray]  # the same as `rows`, unless these are tracks by strand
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
        if self.library.is_track:
            return self._track_ends(strand)
        position, _, count = self._select(strand, TAIL | self._collapsed, 0)
        return _summed(position, count)

    def tail_ends(self, strand: str) -> tuple[np.ndarray, np.ndarray]:
        """Reads with a clipped poly(A) tail, at the last aligned base, with UMIs collapsed."""
        if self.library.is_track:
            return np.empty(0, np.int64), np.empty(0, np.int64)
        position, _, count = self._select(strand, TAIL | self._collapsed, TAIL)
        return _summed(position, count)

    def runs(self, strand: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A track's covered stretches, cut to the range: start, end, and estimated reads that begin at each base."""
        assert self.library.read_area is not None, "only a track has runs"
        rows = self.minus_rows if (strand == "-") != (self.library.strandedness == "reverse") else self.rows
        edges = np.append(rows["position"].astype(np.int64), self.end).clip(self.start, self.end)
        covered = np.flatnonzero((rows["value"] > 0) & (edges[1:] > edges[:-1]))
        return edges[covered], edges[covered + 1], rows["value"][covered].astype(float) / self.library.read_area

    def _track_ends(self, strand: str) -> tuple[np.ndarray, np.ndarray]:
        (start, end, density), form, length = self.runs(strand), self.library.form, self.library.read_length
        position, count = ends_of_runs(start, end, density * length, strand, form)
        if not form.holds_ends:  # coverage also stops where reads are spliced
            is_end = ~self.library.genes.is_donor(self.chrom, strand, position, form.bin_width - 1)
            position, count = position[is_end], count[is_end]
        return _summed(*over_bins(position, count, strand, form.bin_width))

    @property
    def _collapsed(self) -> int:
        return HAS_UMI if self.library.umis else 0

    def _select(self, strand: str, mask: int, wanted: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        chosen = self.library.three_prime_rows(self.chrom, self.rows, strand, mask, wanted)
        return self.rows["position"][chosen].astype(np.int64), self.rows["kind"][chosen], self.rows["count"][chosen]


def _summed(key: np.ndarray, count: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    starts = group_starts(key)
    if len(starts) == len(key):
        return key, count
    totals = np.concatenate([[0], np.cumsum(count)])
    return key[starts], np.diff(totals[starts], append=totals[-1])
