"""Lists of genes, as people type them or save them from a spreadsheet."""

import logging
from pathlib import Path

import pandas as pd

from utrswitch.errors import InputError, listed
from utrswitch.files.intervals import without_row_names
from utrswitch.files.separators import loose_key
from utrswitch.files.user_tables import HEAD_LINES, UserTable, read_user_table
from utrswitch.reference.dated_names import dates_among, dates_warning
from utrswitch.reference.gene_index import without_version

log = logging.getLogger(__name__)

MAX_GENES = 1_000_000
_IDS = (
    "gene_id",
    "ensembl_gene_id",
    "ensembl_id",
    "ensembl",
    "entrez_id",
    "entrez",
    "entrez_gene",
    "ncbi_gene",
    "ensembl_gene",
    "gene_stable_id",
)
_SYMBOLS = ("gene_name", "gene_symbol", "symbol", "hgnc_symbol", "mgi_symbol")
_EITHER = ("gene", "genes", "gene_list", "name", "id", "hits", "background", "x")  # R calls a bare vector x
_NUMBER = r"(?:[-+\d.,eE]*|NA|TRUE|FALSE)"
_ADVICE = "Give one gene on each line, or head the column of genes 'gene'."


def read_gene_list(path: Path) -> list[tuple[str, ...]]:
    """Each gene once, as its names: one, or its ID and its symbol where a table has both."""
    table = read_user_table(path, (*_IDS, *_SYMBOLS, *_EITHER), header=False, max_rows=MAX_GENES)
    unnamed = without_row_names(table.cells)
    cells = _under_header(unnamed)
    if cells is None and unnamed is not table.cells:
        cells = _row_names(table.cells.iloc[1:])
    if cells is None:
        cells = _without_header(table).to_frame()
    genes = [tuple(name for name in row if name not in ("", "NA", "#N/A")) for row in cells.to_numpy().tolist()]
    if genes and [name.casefold() for name in genes[-1]] in (["total"], ["grand total"]):
        genes.pop()  # a spreadsheet's row of sums
    if dates := dates_among(name for names in genes for name in names):
        log.warning("%s", dates_warning(path, dates, "They were left out."))
        genes = [tuple(name for name in names if name not in dates) for names in genes]
    return list({tuple(map(without_version, names)): names for names in genes if names}.values())


def _row_names(body: pd.DataFrame) -> pd.DataFrame | None:
    """The genes of a table from R whose columns are all numbers, such as DESeq2's."""
    is_text = [not body[name].str.fullmatch(_NUMBER).all() for name in body]
    return body.iloc[:, [is_text.index(True)]] if sum(is_text) == 1 else None


def _under_header(cells: pd.DataFrame) -> pd.DataFrame | None:
    for row, names in enumerate(cells.head(HEAD_LINES).to_numpy().tolist()):
        keys = [loose_key(name) for name in names]
        found = [
            [keys.index(key) for key in map(loose_key, kind) if key in keys][:1] for kind in (_IDS, _SYMBOLS, _EITHER)
        ]
        titles_above = row == 0 or cells.iloc[:row, 0].str.contains(r"[\s:]|^$").any() or len(keys) > 1
        if any(found) and titles_above:  # or else this is a gene called ID or X, part-way down a list
            body = cells.iloc[row + 1 :]
            if {"region_id", "status"} <= set(names):  # switches.tsv also lists genes that were never tested
                body = body[body.iloc[:, names.index("status")] == "tested"]
            return body.iloc[:, [column for columns in found for column in columns][:2]]
    return None


def _without_header(table: UserTable) -> pd.Series:
    cells = table.cells.loc[:, (table.cells != "").any()]
    if cells.empty:
        return pd.Series([], dtype=str)
    if len(cells) == 1:
        return cells.iloc[0]
    if cells.shape[1] > 1:  # row numbers or scores may stand beside the genes
        cells = cells.loc[:, [not cells[name].str.fullmatch(_NUMBER).all() for name in cells]]
    if cells.shape[1] != 1:
        raise InputError(f"{table.path}: it has several columns, and none is named as the genes. {_ADVICE}")
    genes = cells.iloc[:, 0]
    genes = genes.str.rstrip(",;")
    several = genes[genes.str.contains(r"[\s,;]")]
    if len(several):
        raise table.error(several.index[0], f"{listed(several[:1])} is not one gene. {_ADVICE}")
    return genes
