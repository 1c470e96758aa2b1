"""Gene sets in GMT format: a line a set, holding its name, a description and then its genes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from utrswitch.errors import InputError
from utrswitch.files.text import read_lines
from utrswitch.files.user_tables import ragged_separator, split_line

MAX_CHARACTERS = 200_000_000
MAX_SETS = 1_000_000
_WEIGHT = re.compile(r",\d+\.\d+$")  # Enrichr writes some genes as TP53,1.0
_HEADING = re.compile(r"genes|members|gene[ _]?(1|symbols?|ids?)?", re.IGNORECASE)
_DESCRIPTION = re.compile(r"desc(r.*|\.)?", re.IGNORECASE)
_FORMAT = "A GMT file has a line for each set: its name, a description and its genes, separated by tabs."


@dataclass(frozen=True)
class GeneSet:
    name: str
    description: str
    genes: tuple[str, ...]
    source: str  # the name of its file


def read_gene_sets(paths: Sequence[Path]) -> list[GeneSet]:
    """Every set of every file. One that is repeated with the same name and genes counts once."""
    sets: dict[tuple[str, frozenset[str]], GeneSet] = {}
    for path in paths:
        for gene_set in _read_gmt(path):
            sets.setdefault((gene_set.name, frozenset(gene_set.genes)), gene_set)
    return list(sets.values())


def _read_gmt(path: Path) -> list[GeneSet]:
    lines = [(number, line) for number, line in _lines(path) if line.strip() and not line.startswith("#")]
    separator = ragged_separator([line for _, line in lines])
    rows = [(number, split_line(line, separator)) for number, line in lines]
    rows = [(number, cells) for number, cells in rows if any(cells)]
    margin = min((next(index for index, cell in enumerate(cells) if cell) for _, cells in rows), default=0)
    sets: list[GeneSet] = []
    for number, cells in rows:
        name, description, *members = [*cells[margin:], ""]
        genes = _genes(members)
        if genes and not name:
            raise InputError(f"{path}, line {number}: the set has no name. {_FORMAT}")
        # A line with no genes is a title or an empty set.
        if genes and (sets or not _is_header(path, number, cells[margin:])):
            sets.append(GeneSet(name, description, genes, path.name))
    if not sets:
        raise InputError(f"{path}: no gene set found. {_FORMAT}")
    return sets


def _is_header(path: Path, number: int, cells: list[str]) -> bool:
    """GMT has none, but people add one. Columns go by their place, so one that shows another order is refused."""
    descriptions = [place for place, cell in enumerate(cells) if _DESCRIPTION.fullmatch(cell)]
    genes = [place for place, cell in enumerate(cells) if _HEADING.fullmatch(cell)]
    if not (descriptions and genes):
        return False
    if descriptions != [1] or min(genes) < 2:
        raise InputError(f"{path}, line {number}: the header shows that the columns are in another order. {_FORMAT}")
    return True


def _genes(cells: list[str]) -> tuple[str, ...]:
    genes = [_WEIGHT.sub("", cell) if "," in cell else cell for cell in cells if cell]
    if len(genes) == 1:  # people also type all of a set into one cell
        genes = re.findall(r"[^\s,;]+", genes[0])
    return tuple(dict.fromkeys(genes))


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    characters = 0
    for number, line in enumerate(read_lines(path), 1):
        characters += len(line)
        if characters > MAX_CHARACTERS or number > MAX_SETS:
            limit = f"{MAX_SETS:,} sets or {MAX_CHARACTERS:,} characters"
            raise InputError(f"{path}: it has more than the limit of {limit}. Is it the right file?")
        yield number, line.rstrip("\n")
