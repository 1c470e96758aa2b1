"""What BED-like tables of sites and features have in common."""

import numpy as np
import pandas as pd

from utrswitch.errors import InputError, listed
from utrswitch.inputs.tables import UserTable

_WHOLE_NUMBER = r"[0-9]{1,15}"
_REMARK = r"#|(?:track|browser)\b"


def data_rows(table: UserTable) -> pd.DataFrame:
    """The rows from the first that has a position. Titles, headers and track lines come before it."""
    cells = table.cells
    has_position = sum(cells[column].str.match("[0-9]").to_numpy(int) for column in cells.columns[1:5]) > 0
    wide = cells.shape[1] > 2 and (cells.iloc[:, 2] != "").to_numpy(bool)
    found = np.flatnonzero(has_position & wide & ~cells.iloc[:, 0].str.match(_REMARK).to_numpy(bool))
    if not len(found):
        raise InputError(f"{table.path}: no row has a chromosome, a start and an end. Give a BED file.")
    rows = cells.iloc[found[0] :]
    return rows[~rows.iloc[:, 0].str.match(_REMARK)]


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
