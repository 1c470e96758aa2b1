"""Known poly(A) sites: BED, SAF, PolyASite, PolyA_DB and GENCODE's polyA files."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from utrswitch.errors import InputError
from utrswitch.files.intervals import check_strands, data_rows, read_intervals, whole_numbers
from utrswitch.files.separators import loose_key
from utrswitch.files.user_tables import UserTable
from utrswitch.reference.contigs import require_contigs
from utrswitch.reference.site_places import (
    CHROM_COLUMNS,
    POSITION_COLUMNS,
    as_bed6,
    named_windows,
    places_in,
    sites_in_windows,
)

_IDS = ("pas_id", "site_id", "feature_id", "name", "gene_id", "id")
_HEADINGS = frozenset(map(loose_key, (*CHROM_COLUMNS, *_IDS)))
_NOT_SITES = ("polyA_signal", "pseudo_polyA")  # in GENCODE's files


def read_atlas(path: Path, chroms: Iterable[str], aliases: Path | None = None) -> dict[tuple[str, str], np.ndarray]:
    """Return the sorted last bases before each cleavage, by strand and by the names in `chroms`."""
    table = read_intervals(path)
    headed = (_by_name(_under(table, line)) for line, *row in table.cells.head(20).itertuples() if _is_header(row))
    sites = next((found for found in headed if found is not None), None)
    if sites is None:
        sites = _by_place(table)
    if sites.empty:
        raise InputError(f"{path}: the file holds no poly(A) site. In GENCODE's files they are called polyA_site.")
    check_strands(table, sites["strand"], ("+", "-"))
    names = require_contigs(chroms, sites["chrom"].unique(), aliases, path)
    groups = {key: np.unique(group.to_numpy(np.int64)) for key, group in sites.groupby(["chrom", "strand"])["position"]}
    return {
        (chrom, strand): groups[name, strand]
        for chrom, name in names.items()
        for strand in "+-"
        if (name, strand) in groups
    }


def _sites(chrom: pd.Series, strand: pd.Series, position: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"chrom": chrom, "strand": strand, "position": position})


def _is_header(row: list[str]) -> bool:
    return not _HEADINGS.isdisjoint(map(loose_key, row)) and not any(cell.isdecimal() for cell in row)


def _under(table: UserTable, line: int) -> UserTable:
    cells = table.cells[table.cells.index > line].set_axis(table.cells.loc[line].tolist(), axis=1)
    return replace(table, cells=cells.loc[:, ~cells.columns.duplicated()])


def _by_name(table: UserTable) -> pd.DataFrame | None:
    """PolyA_DB, SAF, and any table whose header names the columns."""
    rows, chrom, strand, name = table.cells, table.find(*CHROM_COLUMNS), table.find("strand"), table.find(*_IDS)
    if not (chrom and strand):
        return places_in(rows[name]) if name else None
    positions = [table.find(*POSITION_COLUMNS) or table.find("site", "first"), table.find("last")]
    if positions := [column for column in positions if column and rows[column].str.match("[0-9]+(?:$|[^0-9:])").any()]:
        return pd.concat(_sites(rows[chrom], rows[strand], whole_numbers(table, rows[one]) - 1) for one in positions)
    if windows := named_windows(table):
        return _of_windows(_sites(rows[chrom], rows[strand], windows[0]), rows[name or chrom], *windows)
    return places_in(rows[name]) if name else None


def _by_place(table: UserTable) -> pd.DataFrame:
    if len(table.cells) and (listed := places_in(table.cells.iloc[:, 0])) is not None and table.cells.shape[1] < 5:
        return listed
    rows = data_rows(table)
    if rows.shape[1] >= 8 and rows.iloc[0, 6] in ("+", "-", ".", "?") and not rows.iloc[0, 2][:1].isdecimal():
        return _gff(table, rows)
    bed = as_bed6(table, "poly(A) sites")
    return _of_windows(bed[["chrom", "strand"]], bed["name"], bed["start"].to_numpy(), bed["end"].to_numpy())


def _gff(table: UserTable, rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows[rows.iloc[:, 2].str.lower().isin(["polya_site", "so:0000553"])]
    start, end = whole_numbers(table, rows.iloc[:, 3]) - 1, whole_numbers(table, rows.iloc[:, 4])
    return _sites(rows.iloc[:, 0], rows.iloc[:, 6], np.where(rows.iloc[:, 6] == "+", start, end - 1))


def _of_windows(sites: pd.DataFrame, names: pd.Series, start: np.ndarray, end: np.ndarray) -> pd.DataFrame:
    # GENCODE's two bases lie on either side of the cut, so the site is the one at the 5' end.
    strand = sites["strand"].mask(names == "polyA_site", sites["strand"].replace({"+": "-", "-": "+"}))
    return sites.assign(position=sites_in_windows(names, strand, start, end))[~names.isin(_NOT_SITES)]
