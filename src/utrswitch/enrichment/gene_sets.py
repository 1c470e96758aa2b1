"""Gene sets: a line for each set, as in GMT, or a row for each gene of each set, as msigdbr gives."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

from utrswitch.errors import InputError
from utrswitch.files.separators import find_header, loose_key, ragged_separator, split_line
from utrswitch.files.typed_text import typed_lines
from utrswitch.files.user_tables import HEAD_LINES, UserTable, parse_table
from utrswitch.reference.dated_names import dates_among, dates_warning

log = logging.getLogger(__name__)

MAX_CHARACTERS = 200_000_000
MAX_SETS = 1_000_000
_WEIGHT = re.compile(r",\d+\.\d+$")  # Enrichr writes some genes as TP53,1.0
_HEADING = re.compile(r"genes|members|gene[ _]?(1|symbols?|ids?)?", re.IGNORECASE)
_DESCRIPTION = re.compile(r"desc(r.*|\.)?", re.IGNORECASE)
_SET_COLUMNS = (
    *("gs_name", "gene_set", "gene_set_name", "set", "set_name", "term", "term_id", "term_name", "pathway"),
    *("pathway_name", "pathway_id", "go_term_accession", "go_id", "go", "gs_id", "ont", "source", "name"),
)
_DESCRIPTION_COLUMNS = ("gs_description", "description", "go_term_name")
_GENE_COLUMNS = (  # of each kind of name, the first that the table has is read
    (
        "gene_symbol",
        "symbol",
        "gene_name",
        "hgnc_symbol",
        "mgi_symbol",
        "external_gene_name",
        "gene",
        "genes",
        "target",
    ),
    ("ensembl_gene", "ensembl_gene_id", "ensembl_id", "ensembl", "gene_stable_id", "gene_id"),
    ("ncbi_gene", "entrez_gene", "entrez_id", "entrez", "entrezgene_id", "ncbi_gene_id"),
)
_FORMAT = "A GMT file has a line for each set: its name, a description and its genes, separated by tabs."


@dataclass(frozen=True)
class GeneSet:
    name: str
    description: str
    genes: tuple[str, ...]
    source: str  # the name of its file
    other_names: tuple[tuple[str, ...], ...] = ()  # the genes again by each other kind of name, such as Entrez IDs


def read_gene_sets(paths: Sequence[Path]) -> list[GeneSet]:
    """Every set of every file. One that is repeated with the same name and genes counts once."""
    sets: dict[tuple[str, frozenset[str]], GeneSet] = {}
    for path in paths:
        found = _read(path)
        if dates := dates_among(chain.from_iterable(gene_set.genes for gene_set in found)):
            log.warning("%s", dates_warning(path, dates, "They were left out of their sets."))
            found = [replace(one, genes=tuple(gene for gene in one.genes if gene not in dates)) for one in found]
        for gene_set in found:
            sets.setdefault((gene_set.name, frozenset(gene_set.genes)), gene_set)
    return list(sets.values())


def _read(path: Path) -> list[GeneSet]:
    expected = (*_SET_COLUMNS, *chain.from_iterable(_GENE_COLUMNS))
    lines = typed_lines(path, expect=expected)
    head = list(islice(lines, HEAD_LINES))
    separator, start = find_header(head, expected)
    header, *rows = [split_line(line, separator) for line in head[start:]] or [[]]
    keys = set(map(loose_key, header))
    named = all(keys & set(map(loose_key, names)) for names in (_SET_COLUMNS, chain.from_iterable(_GENE_COLUMNS)))
    # People add a header to a GMT file too, but its rows run on past it, or its columns are numbered.
    widths = {len(row) - len(header) for row in rows if row}
    if named and ((widths <= {1} and len(header) != 3) or max(widths, default=0) <= 0 or _has_row_numbers(rows)):
        return _read_long(parse_table(path, chain(head, lines), expected))
    return _read_gmt(path, chain(head, lines))


def _has_row_numbers(rows: list[list[str]]) -> bool:
    return len({len(row) for row in rows if row}) == 1 and all(row[0].isdecimal() for row in rows if row)


def _read_long(table: UserTable) -> list[GeneSet]:
    name, about = table.require(*_SET_COLUMNS), table.find(*_DESCRIPTION_COLUMNS)
    columns = [column for names in _GENE_COLUMNS if (column := table.find(*names))]
    cells = table.cells
    if (nameless := cells.index[(cells[name] == "") & (cells[columns[0]] != "")]).size and "go" not in loose_key(name):
        raise table.error(nameless[0], f"this gene has no set in column {name!r}. Name the set in every row.")
    members = [cells[column].to_numpy(object) for column in columns]
    sets = []
    for set_name, rows in cells.groupby(name, sort=False).indices.items():
        genes, *others = (_listed(names[rows]) for names in members)
        if set_name not in ("", "NA") and (genes or any(others)):
            description = cells[about].iloc[rows[0]] if about else ""
            sets.append(GeneSet(set_name, description, genes, table.path.name, tuple(others)))
    if not sets:
        raise InputError(f"{table.path}: no gene set found. Give a row for each gene of each set.")
    return sets


def _read_gmt(path: Path, text: Iterable[str]) -> list[GeneSet]:
    lines = [(number, line) for number, line in _lines(path, text) if line.strip() and not line.startswith("#")]
    separator = ragged_separator([line for _, line in lines])
    rows = [(number, split_line(line, separator)) for number, line in lines]
    rows = [(number, cells) for number, cells in rows if any(cells)]
    margin = min((next(index for index, cell in enumerate(cells) if cell) for _, cells in rows), default=0)
    if pairs := _from_pairs(path, [cells[margin:] for _, cells in rows]):
        return pairs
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


def _from_pairs(path: Path, rows: list[list[str]]) -> list[GeneSet]:
    """A row for each gene, with no header that we know. Read as GMT, each row would be a set of one gene."""
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
    pairs = [cells for cells in rows if len(cells) == width]
    if len(pairs) < 0.9 * len(rows) or 2 * len({cells[0] for cells in pairs}) > len(pairs) or width < 2:
        return []
    if width > 3:
        raise InputError(f"{path}: it seems to have a row for each gene. Head two columns gene_set and gene.")
    members: dict[str, list[list[str]]] = {}
    for cells in pairs:
        members.setdefault(cells[0], []).append(cells)
    # Of two columns after the set's, the description is the one that stays the same.
    at = max(range(1, width), key=lambda at: (len({(cells[0], cells[at]) for cells in pairs}), at))
    return [
        GeneSet(name, own[0][width - at] if width == 3 else "", _listed(cells[at] for cells in own), path.name)
        for name, own in members.items()
    ]


def _listed(cells: Iterable[str]) -> tuple[str, ...]:
    """The genes of cells that may each hold several."""
    return tuple(gene for gene in _genes([" ".join(cells)]) if gene != "NA")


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


def _lines(path: Path, text: Iterable[str]) -> Iterator[tuple[int, str]]:
    characters = 0
    for number, line in enumerate(text, 1):
        characters += len(line)
        if characters > MAX_CHARACTERS or number > MAX_SETS:
            limit = f"{MAX_SETS:,} sets or {MAX_CHARACTERS:,} characters"
            raise InputError(f"{path}: it has more than the limit of {limit}. Is it the right file?")
        yield number, line.rstrip("\n")
