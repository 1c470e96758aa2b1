"""The nine columns that GTF and GFF3 share, checked and typed with Arrow's string kernels."""

import re
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from utrswitch.errors import InputError
from utrswitch.files.bed_lines import REMARK
from utrswitch.files.intervals import R_NUMBER
from utrswitch.reference.annotation.lines import MAX_POSITION, LineBlock


class FeatureKind(IntEnum):
    EXON = 0
    CDS = 1  # or a stop codon
    UTR = 2  # at either end
    UTR5 = 3
    UTR3 = 4
    TRANSCRIPT = 5
    GENE = 6
    PROTEIN = 7
    OTHER = 8


# GFF3 may give a type by its accession in the Sequence Ontology.
_KINDS = {
    FeatureKind.EXON: r"(pseudogenic_|noncoding_)?exon|so:0000147",
    FeatureKind.CDS: r"cds|stop_codon|so:0000316|so:0000319",
    FeatureKind.UTR: r"utr|so:0000203",
    FeatureKind.UTR5: r"(five_prime|5'?)[-_]?utr|so:0000204",
    FeatureKind.UTR3: r"(three_prime|3'?)[-_]?utr|so:0000205",
    FeatureKind.TRANSCRIPT: r".*(rna|transcript|transcript_variant|gene_segment)|so:0000234|so:0000673",
    FeatureKind.GENE: r".*gene|so:0000704",
    FeatureKind.PROTEIN: r"protein|polypeptide",
}


@dataclass(frozen=True)
class Features:
    """The lines of one block that belong to gene models."""

    chrom: pa.StringArray
    source: pa.StringArray
    type: pa.StringArray
    kind: np.ndarray
    start: np.ndarray
    end: np.ndarray
    strand: pa.StringArray
    attributes: pa.StringArray
    other_types: frozenset[str]


def read_features(path: Path, block: LineBlock) -> Features:
    cells = pc.split_pattern(block.lines, "\t", max_splits=8)
    offsets, values = cells.offsets.to_numpy(), cells.values
    comment = flags(pc.starts_with(block.lines, "#"))
    whole = np.diff(offsets) == 9
    _refuse_short_lines(path, block, np.flatnonzero(~whole & ~comment))
    rows = np.flatnonzero(whole & ~comment)
    types = _cells(values, offsets[rows] + 2).dictionary_encode()
    names = types.dictionary.to_pylist()
    kind = np.array([_kind(name) for name in names], np.int8)[types.indices.to_numpy()]
    rows, kind = rows[kind != FeatureKind.OTHER], kind[kind != FeatureKind.OTHER]
    line, first = block.first + rows, offsets[rows]
    start, end = (_positions(path, line, _cells(values, first + column)) for column in (3, 4))
    if (wrong := (start < 1) | (end < start) | (end > MAX_POSITION)).any():
        raise InputError(
            f"{path}, line {line[wrong][0]}: a feature cannot run from {start[wrong][0]} to {end[wrong][0]}. "
            f"Positions go from 1 to {MAX_POSITION:,}, and the lower comes first."
        )
    chrom, source, type_, strand = (_cells(values, first + column) for column in (0, 1, 2, 6))
    others = frozenset(name for name in names if name and _kind(name) == FeatureKind.OTHER)
    return Features(chrom, source, type_, kind, start - 1, end, strand, values.take(first + 8), others)


def flags(array: pa.BooleanArray) -> np.ndarray:
    return np.asarray(array.to_numpy(zero_copy_only=False))


def _cells(values: pa.StringArray, indices: np.ndarray) -> pa.StringArray:
    return pc.ascii_trim_whitespace(values.take(indices))


def _kind(name: str) -> FeatureKind:
    return next((kind for kind, pattern in _KINDS.items() if re.fullmatch(pattern, name.lower())), FeatureKind.OTHER)


def _refuse_short_lines(path: Path, block: LineBlock, rows: np.ndarray) -> None:
    for row, line in zip(rows, block.lines.take(rows).to_pylist(), strict=True):
        if line.strip() and not REMARK.match(line.lstrip()):
            columns = line.count("\t") + 1
            raise InputError(
                f"{path}, line {block.first + row}: GTF and GFF3 have 9 columns between tabs, and this line has "
                f"{columns}. Is the file cut short?"
            )


def _positions(path: Path, line: np.ndarray, text: pa.StringArray) -> np.ndarray:
    try:
        return np.asarray(pc.cast(text, pa.int64()))
    except pa.ArrowInvalid:
        whole = flags(pc.match_substring_regex(text, rf"^(?:\d{{1,15}}|{R_NUMBER})$"))
        if whole.all():
            return np.asarray(pc.cast(text, pa.float64())).astype(np.int64)
        row = int(np.argmin(whole))
        found = text[row].as_py()[:20]
        raise InputError(f"{path}, line {line[row]}: the position {found!r} is not a whole number.") from None
