"""What BED-like tables of sites and features have in common."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from utrswitch.errors import InputError, listed
from utrswitch.files.bed_lines import REMARK
from utrswitch.files.separators import ragged_separator, split_line
from utrswitch.files.typed_text import typed_lines
from utrswitch.files.user_tables import HEAD_LINES, UserTable, parse_table

_WHOLE_NUMBER = r"[0-9]{1,15}(?:\.0+)?"
# R writes 1e+05 only where that is exact. A spreadsheet's 1.23E+08 is rounded, and stays refused.
R_NUMBER = r"[1-9](?:\.[0-9]{1,4})?e\+(?:0[5-9]|1[0-4])"


def read_intervals(path: Path) -> UserTable:
    """As any user's table, but commas in colours and blocks must not pass for what separates the columns."""
    lines = typed_lines(path)
    head = list(islice(lines, HEAD_LINES))
    lines = chain(head, lines)
    if (separator := ragged_separator(head, positions=True)) != "\t":
        lines = ("\t".join(split_line(line, separator)) + "\n" for line in lines)
    table = parse_table(path, lines, header=False)
    from_r = bool(head) and (head[0][:1] == '"' or table.cells.iloc[1:, :1].isin(("0", "1")).any(axis=None))
    return replace(table, cells=without_row_names(table.cells)) if from_r else table


def without_row_names(cells: pd.DataFrame) -> pd.DataFrame:
    """R writes each row's name first, and in the header either nothing or an empty cell. Row 0 is the header."""
    if len(cells) < 2 or cells.shape[1] < 2 or not cells.iloc[1:, 0].is_unique:
        return cells
    header, body = cells.iloc[0].tolist(), cells.iloc[1:]
    is_short = all(header[:-1]) and not header[-1] and (body.iloc[:, -1] != "").all()
    is_short = is_short and (len(header) > 2 or body.iloc[:, 0].str.isdecimal().all())  # or else notes beside a list
    if not (is_short or (not header[0] and all(header[1:]))):
        return cells
    top = pd.DataFrame(
        [header[:-1] if header[0] else header[1:]], cells.index[:1], cells.columns[1:], body.dtypes.iloc[0]
    )
    return pd.concat([top, body.iloc[:, 1:]])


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
    wrong = text[~text.str.fullmatch(f"{_WHOLE_NUMBER}|{R_NUMBER}")]
    if len(wrong):
        raise table.error(wrong.index[0], f"the position {listed(wrong[:1])} is not a plain whole number.")
    return np.asarray(text.astype("float64[pyarrow]"), np.float64).astype(np.int64)


def spelt_out(line: str) -> str:
    """The line with R's 1e+05 as 100000."""
    return re.sub(rf"(?<![\w.]){R_NUMBER}\b", lambda found: f"{float(found[0]):.0f}", line) if "e+" in line else line


def check_strands(table: UserTable, strands: pd.Series, allowed: tuple[str, ...]) -> None:
    wrong = strands[~strands.isin(allowed)]
    if len(wrong):
        raise table.error(wrong.index[0], f"the strand is {listed(wrong[:1])}. It must be + or -.")


def bed_spans(table: UserTable, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    start, end = whole_numbers(table, rows.iloc[:, 1]), whole_numbers(table, rows.iloc[:, 2])
    if (end < start).any():
        raise table.error(rows.index[np.argmax(end < start)], "the end comes before the start. Mend the line.")
    return start, end


def bed12_blocks(cells: Sequence[str]) -> list[tuple[int, int]]:
    """The blocks of one row. ValueError says why its last columns are not those of BED12."""
    origin, sizes, starts = integer(cells[1]), integers(cells[10], cells[9]), integers(cells[11], cells[9])
    blocks = [(origin + start, origin + start + size) for start, size in zip(starts, sizes, strict=True)]
    if max(end for _, end in blocks) != integer(cells[2]):
        raise ValueError("the last block does not end where the transcript ends")
    return blocks


def integer(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise ValueError(f"{text[:20]!r} is not a whole number") from None


def integers(text: str, count: str) -> list[int]:
    values = list(map(integer, text.rstrip(",").split(",")))
    if len(values) != integer(count):
        raise ValueError(f"{len(values)} exons are listed where {count} are announced")
    return values
