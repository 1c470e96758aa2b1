"""Readers of microRNAs, motifs and BED features."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from utrswitch.errors import InputError, UsageError, listed
from utrswitch.files.intervals import bed12_blocks, bed_spans, check_strands, data_rows, read_intervals
from utrswitch.files.separators import loose_key
from utrswitch.files.typed_text import typed_lines
from utrswitch.files.user_tables import read_user_table
from utrswitch.motifs.targets import IUPAC, FeatureSet, Motif
from utrswitch.reference.genome import reverse_complement

MAX_MIRNAS = 1_000_000
MAX_MOTIFS = 20_000  # and as many names in a BED file
MAX_MOTIF_LENGTH = 100
MATURE_LENGTHS = range(15, 36)

_SPECIES_PREFIX = re.compile(r"([a-z0-9]{3,7})-(?:mir|let|lin|lsy|bantam)", re.IGNORECASE)
_MOTIF_COLUMNS = ("motif", "sequence", "pattern", "consensus")


class Entry(NamedTuple):
    line: int
    name: str
    sequence: str
    species: tuple[str, ...] = ()  # its names for the species, the best known first


def read_seeds(path: Path, species: str | None) -> list[Motif]:
    """One motif for each seed, under the names of all microRNAs or families that have it."""
    entries = _of_species(path, _mature_seeds(path) if _is_fasta(path) else _family_seeds(path), species)
    names: dict[str, set[str]] = defaultdict(set)
    for entry in entries:
        if not re.fullmatch("[ACGT]{7}", entry.sequence):
            raise InputError(
                f"{path}, line {entry.line}: the seed {listed([entry.sequence])} is not 7 of A, C, G and U."
            )
        names[reverse_complement(entry.sequence.encode()).decode()].add(entry.name)
    if not names:
        raise InputError(f"{path}: the file holds no microRNA.")
    return [Motif("seed", ";".join(sorted(names[match])), match) for match in sorted(names)]


def read_motifs(path: Path) -> list[Motif]:
    entries = list(_fasta(path, MAX_MOTIFS)) if _is_fasta(path) else _motif_rows(path)
    for line, _, sequence, _ in entries:
        if not _is_motif(sequence):
            raise InputError(
                f"{path}, line {line}: {listed([sequence])} is not a motif. Write 3 to {MAX_MOTIF_LENGTH} of the "
                f"letters {''.join(IUPAC)}U."
            )
    if not entries:
        raise InputError(
            f"{path}: the file holds no motif. Write a name and a motif, such as ARE UAUUUAU, on each row."
        )
    return list(dict.fromkeys(Motif("motif", entry.name or entry.sequence, entry.sequence) for entry in entries))


def read_features(path: Path) -> list[FeatureSet]:
    """One set for each name. A file whose features have no names, or mostly their own, is one set."""
    table = read_intervals(path)
    rows = data_rows(table)
    row, (start, end) = np.arange(len(rows)), bed_spans(table, rows)
    with suppress(ValueError, IndexError, OverflowError):  # unless the file is BED12, each row is one block
        blocks = [(at, *one) for at, cells in enumerate(rows.itertuples(False, None)) for one in bed12_blocks(cells)]
        row, start, end = np.array(blocks, np.int64).T
    strands = rows.iloc[:, 5].replace("", ".") if rows.shape[1] > 5 else pd.Series(".", rows.index)
    check_strands(table, strands, ("+", "-", "."))
    names = rows.iloc[:, 3].replace({"": path.name, ".": path.name}) if rows.shape[1] > 3 else None
    if names is None or 2 * names.nunique() > len(rows) > 20 or names.nunique() > MAX_MOTIFS:
        names = pd.Series(path.name, rows.index)
    columns = rows.iloc[:, 0].to_numpy(object)[row], start, end, strands.to_numpy(object)[row]
    names = names.iloc[row].reset_index(drop=True)
    groups = names.groupby(names).indices
    return [FeatureSet(str(name), *(column[groups[name]] for column in columns)) for name in sorted(groups)]


def _as_dna(sequence: str) -> str:
    return "".join(sequence.split()).upper().replace("U", "T")


def _is_motif(sequence: str) -> bool:
    return 3 <= len(sequence) <= MAX_MOTIF_LENGTH and set(sequence) <= IUPAC.keys()


def _is_fasta(path: Path) -> bool:
    return any(line.startswith(">") for line in islice(typed_lines(path), 20))


def _fasta(path: Path, most: int) -> Iterator[Entry]:
    entry, count = None, 0
    for number, line in enumerate(typed_lines(path), 1):
        if line.startswith(">"):
            if entry:
                yield entry
            entry, count = Entry(number, "".join(line[1:].split()[:1]), ""), count + 1
            if count > most:
                raise InputError(f"{path}: more than the limit of {most:,} sequences. Is it the right file?")
        elif entry and not line.startswith(("#", ";")):
            entry = entry._replace(sequence=entry.sequence + _as_dna(line))
            if len(entry.sequence) > MAX_MOTIF_LENGTH:
                break  # too long for any caller, which says so
    if entry:
        yield entry


def _mature_seeds(path: Path) -> list[Entry]:
    seeds = []
    for line, name, sequence, _ in _fasta(path, MAX_MIRNAS):
        if len(sequence) not in MATURE_LENGTHS:
            raise InputError(
                f"{path}, line {line}: {listed([name])} is not 15 to 35 nt long, so it is no mature microRNA. "
                "From miRBase take mature.fa, not hairpin.fa."
            )
        seeds.append(Entry(line, name or sequence, sequence[1:8], _prefix(name)))
    return seeds


def _family_seeds(path: Path) -> list[Entry]:
    table = read_user_table(path, ("miR family", "Seed+m8", "Species ID"), max_rows=MAX_MIRNAS)
    if not table.find("Seed+m8"):
        raise InputError(f"{path}: this is neither FASTA nor TargetScan's family table, which has a column Seed+m8.")
    blank = [""] * len(table.cells)
    names, seeds = table.cells[table.require("miR family")], table.cells[table.require("Seed+m8")]
    taxa, members = (
        table.cells[column] if (column := table.find(name)) else blank for name in ("Species ID", "MiRBase ID")
    )
    return [
        Entry(line, name, _as_dna(seed), (*filter(None, taxon.split(";")), *_prefix(member)))
        for line, name, seed, taxon, member in zip(table.cells.index, names, seeds, taxa, members, strict=True)
    ]


def _prefix(name: str) -> tuple[str, ...]:
    match = _SPECIES_PREFIX.match(name)
    return (match[1].lower(),) if match else ()


def _of_species(path: Path, entries: list[Entry], species: str | None) -> list[Entry]:
    """Other species' seeds would add hits that mean nothing, so a mixed file needs a choice."""
    present = sorted({entry.species[0] for entry in entries if entry.species})
    if not species:
        if len(present) > 1:
            raise UsageError(
                f"{path} has microRNAs of several species ({listed(present)}). Choose with --mirna-species."
            )
        return entries
    wanted = {name.strip() for name in species.lower().split(",")}
    chosen = [entry for entry in entries if not entry.species or wanted.intersection(entry.species)]
    if present and not any(entry.species for entry in chosen):
        raise UsageError(f"{path} has no microRNA of the species {species!r}, only of {listed(present)}.")
    return chosen


def _motif_rows(path: Path) -> list[Entry]:
    """Rows of a motif alone, or of a name and a motif. A header may put the two anywhere."""
    cells = read_user_table(path, header=False, max_rows=MAX_MOTIFS).cells
    rows = [(line, row) for line, *row in cells.itertuples() if not row[0].startswith("#") or _header(row)]
    for index, (_, row) in enumerate(rows[:20]):
        if columns := _header(row):
            name, motif = columns
            return [Entry(line, row[name], _as_dna(row[motif])) for line, row in rows[index + 1 :]]
    pairs = [(line, [cell for cell in row if cell][:2]) for line, row in rows]
    return [Entry(line, pair[0], _as_dna(pair[-1])) for line, pair in pairs]


def _header(row: list[str]) -> tuple[int, int] | None:
    """The columns of the name and of the motif, if this row is a header."""
    keys = [loose_key(cell) for cell in row]
    motif = max((index for index, key in enumerate(keys) if key in _MOTIF_COLUMNS), default=None)
    if motif is None or any(_is_motif(_as_dna(cell)) for cell in row[1:]):
        return None
    others = [index for index, key in enumerate(keys) if key and index != motif]
    return keys.index("name") if "name" in keys else next(iter(others), motif), motif
