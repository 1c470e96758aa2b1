"""What BED-like tables of sites and features have in common."""

from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from utrswitch.errors import InputError, listed
from utrswitch.files.bed_lines import LOOSELY_SPACED, REMARK
from utrswitch.files.text import read_lines
from utrswitch.files.user_tables import HEAD_LINES, UserTable, parse_table

_WHOLE_NUMBER = r"[0-9]{1,15}"
_LIST = rf"(?:{_WHOLE_NUMBER},)*{_WHOLE_NUMBER},?"


def read_intervals(path: Path) -> UserTable:
    """As any user's table, but commas in colours and blocks must not pass for what separates the columns."""
    lines = read_lines(path)
    head = list(islice(lines, HEAD_LINES))
    lines = chain(head, lines)
    if any(map(LOOSELY_SPACED.match, head)):
        lines = ("\t".join(line.split()) + "\n" for line in lines)
    return parse_table(path, lines, header=False)


def data_rows(table: UserTable) -> pd.DataFrame:
    """The rows from the first that has a position. Titles, headers and track lines come before it."""
    cells = table.cells
    has_position = sum(cells[column].str.match("[0-9]").to_numpy(int) for column in cells.columns[1:5]) > 0
    wide = cells.shape[1] > 2 and (cells.iloc[:, 2] != "").to_numpy(bool)
    is_data = ~cells.iloc[:, 0].str.match(REMARK.pattern).to_numpy(bool)
    found = np.flatnonzero(has_position & wide & is_data)
    if not len(found):
        raise InputError(f"{table.path}: no row has a chromosome, a start and an end. Give a BED file.")
    return cells.iloc[found[0] :][is_data[found[0] :]]


def whole_numbers(table: UserTable, text: pd.Series) -> np.ndarray:
    wrong = text[~text.str.fullmatch(_WHOLE_NUMBER)]
    if len(wrong):
        raise table.error(wrong.index[0], f"the position {listed(wrong[:1])} is not a plain whole number.")
    return np.asarray(text.astype("int64[pyarrow]"), np.int64)


def check_strands(table: UserTable, strands: pd.Series, allowed: tuple[str, ...]) -> None:
    wrong = strands[~strands.isin(allowed)]
    if len(wrong):
        raise table.error(wrong.index[0], f"the strand is {listed(wrong[:1])}. It must be + or -.")


def bed_spans(table: UserTable, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    start, end = whole_numbers(table, rows.iloc[:, 1]), whole_numbers(table, rows.iloc[:, 2])
    if (end < start).any():
        raise table.error(rows.index[np.argmax(end < start)], "the end comes before the start. Mend the line.")
    return start, end


def bed_blocks(table: UserTable, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row, start and end of each block. Unless the file is BED12, each row is one."""
    start, end = bed_spans(table, rows)
    if rows.shape[1] >= 12 and all(rows.iloc[:, column].str.fullmatch(_LIST).all() for column in (10, 11)):
        sizes, offsets = (rows.iloc[:, column].str.rstrip(",").str.split(",").explode() for column in (10, 11))
        if sizes.index.equals(offsets.index):
            row = rows.index.get_indexer(sizes.index)
            first = start[row] + offsets.to_numpy(np.int64)
            last = first + sizes.to_numpy(np.int64)
            if (last[np.diff(row, append=-1) != 0] == end).all():  # or else these are other numbers
                return row, first, last
    return np.arange(len(rows)), start, end
