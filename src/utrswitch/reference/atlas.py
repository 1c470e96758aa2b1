"""Known poly(A) sites: BED, PolyASite, PolyA_DB and GENCODE's polyA files."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from utrswitch.errors import InputError
from utrswitch.files.intervals import bed_spans, check_strands, data_rows, read_intervals, whole_numbers
from utrswitch.files.user_tables import UserTable, name_key
from utrswitch.reference.contigs import require_contigs

_CHROM = ("chromosome", "chrom", "chr", "seqnames")
_POSITIONS = ("position", "pos", "site", "first", "last")
_NOT_SITES = ("polyA_signal", "pseudo_polyA")  # in GENCODE's files


def read_atlas(path: Path, chroms: Iterable[str], aliases: Path | None = None) -> dict[tuple[str, str], np.ndarray]:
    """Return the sorted last bases before each cleavage, by strand and by the names in `chroms`."""
    table = read_intervals(path)
    sites = _named_columns(table)
    if sites is None:
        rows = data_rows(table)
        is_gff = rows.shape[1] >= 8 and rows.iloc[0, 6] in ("+", "-", ".", "?") and not rows.iloc[0, 2].isdecimal()
        sites = _gff(table, rows) if is_gff else _bed(table, rows)
    if sites.empty:
        raise InputError(f"{path}: the file holds no poly(A) site. In GENCODE's files they are called polyA_site.")
    check_strands(table, sites["strand"], ("+", "-"))
    names = require_contigs(chroms, sites["chrom"].unique(), aliases, path)
    groups = {key: np.unique(group.to_numpy(np.int64)) for key, group in sites.groupby(["chrom", "strand"])["site"]}
    return {
        (chrom, strand): groups[name, strand]
        for chrom, name in names.items()
        for strand in "+-"
        if (name, strand) in groups
    }


def _sites(chrom: pd.Series, strand: pd.Series, site: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"chrom": chrom, "strand": strand, "site": site})


def _named_columns(table: UserTable) -> pd.DataFrame | None:
    """PolyA_DB, and any table whose header names a chromosome, a strand and 1-based positions."""
    for line, row in table.cells.head(20).iterrows():
        column = {name_key(name): label for label, name in row.items()}
        chrom = next((column[name] for name in _CHROM if name in column), None)
        positions = [column[name] for name in _POSITIONS if name in column]
        if chrom and positions and "strand" in column:
            rows = table.cells[table.cells.index > line]
            return pd.concat(
                _sites(rows[chrom], rows[column["strand"]], whole_numbers(table, rows[position]) - 1)
                for position in (positions[:1] if "first" not in column else positions)
            )
    return None


def _gff(table: UserTable, rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows[rows.iloc[:, 2].str.lower().isin(["polya_site", "so:0000553"])]
    start, end = whole_numbers(table, rows.iloc[:, 3]) - 1, whole_numbers(table, rows.iloc[:, 4])
    return _sites(rows.iloc[:, 0], rows.iloc[:, 6], np.where(rows.iloc[:, 6] == "+", start, end - 1))


def _bed(table: UserTable, rows: pd.DataFrame) -> pd.DataFrame:
    if rows.shape[1] < 6:
        raise InputError(f"{table.path}: a BED file of poly(A) sites needs six columns, with the strand in the sixth.")
    rows = rows[~rows.iloc[:, 3].isin(_NOT_SITES)]
    chrom, name, strand = rows.iloc[:, 0], rows.iloc[:, 3], rows.iloc[:, 5]
    start, end = bed_spans(table, rows)
    # An interval stands for its 3' end. GENCODE's two bases lie on either side of the cut.
    at_start = ((strand == "-") ^ (name == "polyA_site")).to_numpy(bool) & (start < end)
    site = np.where(at_start, start, end - 1)
    # PolyASite gives a cluster, with its main site in the name: 4:132345015:+ or chr6:+:8688664:AI.
    pattern = r"^[^:]+:(?:[-+]:)?([0-9]{1,15}):.*$"
    main = name.where(name.str.match(pattern), "0").str.replace(pattern, r"\1", regex=True)
    named = whole_numbers(table, main) - 1
    return _sites(chrom, strand, np.where((start <= named) & (named < end), named, site))
