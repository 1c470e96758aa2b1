"""Lists of genes, as people type them or save them from a spreadsheet."""

import logging
import re
from pathlib import Path

import pandas as pd

from utrswitch.errors import InputError, listed
from utrswitch.files.user_tables import HEAD_LINES, UserTable, name_key, read_user_table
from utrswitch.reference.gene_index import without_version

log = logging.getLogger(__name__)

MAX_GENES = 1_000_000
_IDS = ("gene_id", "geneid", "ensembl_gene_id", "ensembl_id", "ensembl", "entrez_id", "entrezid", "entrez")
_SYMBOLS = ("gene_name", "genename", "gene_symbol", "genesymbol", "symbol", "hgnc_symbol", "mgi_symbol")
_EITHER = ("gene", "genes", "gene_list", "name", "id", "hits", "background", "x")  # R calls a bare vector x
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DATE = re.compile(rf"\d+-{_MONTH}|{_MONTH}-\d+|\d+/\d+/\d+|\d{{4}}-\d\d-\d\d", re.IGNORECASE)
_ADVICE = "Give one gene on each line, or head the column of genes 'gene'."


def read_gene_list(path: Path) -> list[tuple[str, ...]]:
    """Each gene once, as its names: one, or its ID and its symbol where a table has both."""
    table = read_user_table(path, (*_IDS, *_SYMBOLS, *_EITHER), header=False, max_rows=MAX_GENES)
    cells = _under_header(table.cells)
    if cells is None:
        cells = _without_header(table).to_frame()
    genes = [tuple(name for name in row if name not in ("", "NA", "#N/A")) for row in cells.to_numpy().tolist()]
    if genes and [name.casefold() for name in genes[-1]] in (["total"], ["grand total"]):
        genes.pop()  # a spreadsheet's row of sums
    genes = list({tuple(map(without_version, names)): names for names in genes if names}.values())
    if dates := [name for names in genes for name in names if _DATE.fullmatch(name)]:
        log.warning("%s: a spreadsheet seems to have made dates of some genes (%s). Restore them.", path, listed(dates))
    return genes


def _under_header(cells: pd.DataFrame) -> pd.DataFrame | None:
    for row, names in enumerate(cells.head(HEAD_LINES).to_numpy().tolist()):
        keys = [name_key(name) for name in names]
        found = [[keys.index(key) for key in kind if key in keys][:1] for kind in (_IDS, _SYMBOLS, _EITHER)]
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
        cells = cells.loc[:, [not cells[name].str.fullmatch(r"(?:[-+\d.,eE]*|NA)").all() for name in cells]]
    if cells.shape[1] != 1:
        raise InputError(f"{table.path}: it has several columns, and none is named as the genes. {_ADVICE}")
    genes = cells.iloc[:, 0]
    genes = genes.str.rstrip(",;")
    several = genes[genes.str.contains(r"[\s,;]")]
    if len(several):
        raise table.error(several.index[0], f"{listed(several[:1])} is not one gene. {_ADVICE}")
    return genes
