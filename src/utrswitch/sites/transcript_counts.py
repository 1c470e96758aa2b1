"""Counts by transcript: the files of Salmon, kallisto, RSEM and their kin, and tables merged from them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from utrswitch.errors import InputError, listed
from utrswitch.files.separators import find_header, loose_key, split_line
from utrswitch.files.typed_text import typed_lines
from utrswitch.files.user_tables import HEAD_LINES, UserTable, read_user_table
from utrswitch.reference.gene_index import without_version
from utrswitch.reference.transcripts import Transcript
from utrswitch.sites.count_table import checked_counts
from utrswitch.sites.features import TRANSCRIPT_COLUMNS, refuse

_IDS = (*TRANSCRIPT_COLUMNS, "target_id", "name", "tname", "transcript_name", "feature_id")
_COUNTS = ("num_reads", "est_counts", "expected_count", "est_count", "count", "counts")
_EFFECTIVE = ("effective_length", "eff_length")
_PREFIX = re.compile(r"^(?:transcript:|rna-)")  # of Ensembl's and RefSeq's GFF3


@dataclass(frozen=True)
class Quantification:
    names: pd.Series
    reads: np.ndarray
    effective_length: np.ndarray | None  # None for long reads, each of which is a molecule


def is_quantification(path: Path) -> bool:
    """Or else it may be a BED file. Every quantifier names its columns."""
    head, names = list(islice(typed_lines(path), HEAD_LINES)), (*_COUNTS, "tpm")
    separator, start = find_header(head, names)
    keys = {loose_key(cell) for line in head[start : start + 1] for cell in split_line(line, separator)}
    return "strand" not in keys and not keys.isdisjoint(map(loose_key, names))


def read_quantification(path: Path) -> Quantification:
    table = read_user_table(path, (*_IDS, *_COUNTS, *_EFFECTIVE))
    if "transcript_id(s)" in table.cells:
        raise InputError(f"{path}: these are counts by gene. Give RSEM's isoforms.results.")
    names, length = table.require(*_IDS), table.find(*_EFFECTIVE)
    is_sum = table.cells[names].str.fullmatch("total|__.*", case=False)  # a spreadsheet's; IsoQuant's unassigned reads
    table = replace(table, cells=table.cells[~is_sum])
    refuse(table, names, table.cells[names].duplicated(), "is listed twice. Give each sample its own file.")
    reads = _numbers(table, table.require(*_COUNTS))
    lengths = _numbers(table, length) if length else None
    is_corrected = lengths is not None and (
        len(lengths) < 2 or np.ptp(lengths) > 0
    )  # Salmon's --ont writes 100 for all
    return Quantification(table.cells[names], reads, lengths if is_corrected else None)


def _numbers(table: UserTable, column: str) -> np.ndarray:
    """Salmon writes three decimals, so a small file of its own can look as if points marked thousands."""
    is_salmons = table.separator == "\t" and column in ("NumReads", "EffectiveLength")
    return checked_counts(
        table, [column], exact=is_salmons and table.cells[column].str.contains(".", regex=False).all()
    )[:, 0]


class TranscriptIndex:
    """Finds the annotation's transcripts under the names that quantifiers give them."""

    def __init__(self, transcripts: Sequence[Transcript]) -> None:
        self._numbers: dict[str, int] = {}
        order = sorted(range(len(transcripts)), key=lambda at: (transcripts[at].chrom, transcripts[at].exons))
        for spelling in str, _bare:  # one that is annotated at several loci goes to the first
            for number in order:
                self._numbers.setdefault(spelling(transcripts[number].name), number)
        self._last: tuple[pd.Series, np.ndarray] | None = None

    def find(self, names: pd.Series) -> np.ndarray:
        """Each name's number in the annotation, or -1. Samples mostly list the same names, so the last are kept."""
        if self._last is None or not names.equals(self._last[0]):
            self._last = names, np.array(list(map(self._find, names.tolist())), np.int64)
        return self._last[1]

    def _find(self, name: str) -> int:
        if name in self._numbers:
            return self._numbers[name]
        # GENCODE's FASTA has TRANSCRIPT|GENE|..., bedtools TRANSCRIPT::PLACE or TRANSCRIPT(+), FLAIR TRANSCRIPT_GENE.
        first = re.split(r"\||::|\([-+]\)| ", name)[0]
        spellings = (spelling(part) for part in (first, first.rpartition("_")[0]) for spelling in (str, _bare))
        return next((self._numbers[one] for one in spellings if one in self._numbers), -1)


def _bare(name: str) -> str:
    return without_version(_PREFIX.sub("", name))


def unknown_names(path: Path, names: Iterable[str], transcripts: Sequence[Transcript]) -> InputError:
    return InputError(
        f"{path}: most of its reads are of names ({listed(names, 2)}) that are not among the annotation's transcripts "
        f"({listed((one.name for one in transcripts[:2]), 2)}). Give counts by transcript, not by gene, and the "
        "annotation that they were made with."
    )
