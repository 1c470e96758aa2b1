"""The one reader of tables that people type, or save from a spreadsheet."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, product
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from utrswitch.errors import InputError, listed
from utrswitch.files.result_tables import unguard
from utrswitch.files.separators import find_header, loose_key
from utrswitch.files.typed_text import MAX_BYTES, typed_lines

MAX_ROWS = 10_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 1_000_000_000
HEAD_LINES = 100  # the header must lie among these

_ROW_BYTES = 2_000  # a file may average this much for each row that it may have
_BATCH_CELLS, _BATCH_ROWS = 1_000_000, 100
_HEAD_CHARACTERS = 500_000  # a few lines of a wide table say enough
_BETWEEN = "\x1f"  # joins the cells of a row on their way to Arrow
_EMPTY_ROW = re.compile(r"[\s\x1f]*")
_REMARK = re.compile(r"\s*(#[^\x1f]*|```\w*)[\s\x1f]*")


def name_key(name: str) -> str:
    """What is left of a column's name without letter case, a leading # and the kind of gap between words."""
    return re.sub(r"[\s_]+", "_", name.lstrip("#").strip().casefold())


@dataclass(frozen=True)
class UserTable:
    path: Path
    separator: str
    cells: pd.DataFrame  # trimmed text, "" where empty, never missing; the index holds line numbers

    @cached_property
    def _by_key(self) -> dict[Callable[[str], str], dict[str, list[str]]]:
        columns: dict[Callable[[str], str], dict[str, list[str]]] = {name_key: {}, loose_key: {}}
        for key, column in product(columns, self.cells.columns):
            columns[key].setdefault(key(column), []).append(column)
        return columns

    def find(self, *names: str) -> str | None:
        """The column with the first of these names that the table has, whatever its letter case and punctuation."""
        for name in names:
            if name in self.cells.columns:
                return name
            for key in name_key, loose_key:
                found = self._by_key[key].get(key(name), [])
                if len(found) > 1:
                    raise InputError(f"{self.path}: the columns {listed(found)} could each be {name!r}. Keep one.")
                if found:
                    return found[0]
        return None

    def require(self, *names: str) -> str:
        column = self.find(*names)
        if column is None:
            raise InputError(f"{self.path}: there is no column {names[0]!r}, only {listed(self.cells.columns)}.")
        return column

    def error(self, line: object, message: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {message}")

    def numbers(self, column: str) -> np.ndarray:
        """The column as finite floats. A decimal comma is read; a mark that may group thousands is refused."""
        if self.separator == ";":
            self._refuse_grouped([column], ".")
        return self._numbers(column)

    def counts(self, columns: Sequence[str]) -> np.ndarray:
        """Rows by columns of numbers. The columns were saved alike, so one true fraction speaks for them all."""
        self._refuse_grouped(columns, ".")
        return np.column_stack([self._numbers(column) for column in columns])

    def _numbers(self, column: str) -> np.ndarray:
        original = text = self.cells[column]
        try:
            values = _floats(text)
        except pa.ArrowInvalid:
            self._refuse_grouped([column], ",")
            text = text.str.replace(r"^([-+]?\d+),(\d+([eE][-+]?\d+)?)$", r"\1.\2", regex=True)
            if original.str.contains(".", regex=False).any():
                text = original  # both marks in one column: the commas are not decimal ones
            values = pd.to_numeric(text.astype(object), errors="coerce").to_numpy(float)
        if not np.isfinite(values).all():
            line = original.index[np.argmin(np.isfinite(values))]
            raise self.error(
                line, f"{listed([original[line]])} in column {column!r} is not a plain number like 1234.5."
            )
        return values

    def _refuse_grouped(self, columns: Sequence[str], mark: str) -> None:
        """A value such as 0.125, 12.5 or 1234 shows that a point does not group thousands."""
        grouped, example = rf"-?[1-9]\d{{0,2}}(?:\{mark}\d{{3}})+", None
        for column in columns:
            text = pa.array(self.cells[column])
            marked = pc.match_substring(text, mark)
            if pc.any(marked).as_py():
                if not pc.all(pc.match_substring_regex(text.filter(marked), f"^{grouped}$")).as_py():
                    return
                example = example or (self.cells.index[pc.index(marked, True).as_py()], column)
        if not example or (mark == "." and any(self.cells[name].str.fullmatch(r"\d{4,}").any() for name in columns)):
            return
        raise self.error(
            example[0],
            f"in {listed([self.cells.at[example]])} (column {example[1]!r}), {mark!r} could mark thousands or "
            "decimals. Save the table with no marks between thousands, and with plain numbers like 1234.5.",
        )


def _floats(text: pd.Series) -> np.ndarray:
    return np.asarray(pc.cast(pa.array(text), pa.float64()))


def read_user_table(
    path: Path, expect: Collection[str] = (), *, header: bool = True, max_rows: int = MAX_ROWS
) -> UserTable:
    """Read a workbook, or text whose columns are separated by tabs, commas, semicolons or spaces.

    The header is the line that holds most of the column names in `expect`, or else the first that is as wide as the
    table. Lines above it, empty rows and remarks (`# ...` alone on a line) are left out. A column with values but no
    name is called `column N`. With `header=False` all columns are so named, and rows may differ in length.
    """
    return parse_table(
        path, typed_lines(path, min(MAX_BYTES, max_rows * _ROW_BYTES), expect), expect, header=header, max_rows=max_rows
    )


def table_of(frame: pd.DataFrame, source: Path) -> UserTable:
    """The frame's columns as if read from a file, with the header on line 1. Its index is left out."""
    text = frame.astype("string[pyarrow]").fillna("").apply(lambda column: column.str.strip())
    text.columns = pd.Index([str(name).strip() for name in frame.columns], dtype=object)
    return UserTable(source, "\t", text.set_axis(range(2, len(text) + 2)))


def parse_table(
    path: Path, lines: Iterator[str], expect: Collection[str] = (), *, header: bool = True, max_rows: int = MAX_ROWS
) -> UserTable:
    head = _head(lines)
    separator, start = find_header(head, expect)
    start = start if header else int(bool(head) and head[0].startswith("sep="))
    rows = _rows(path, chain(head[start:], lines), separator, start)
    names = [unguard(name.strip()) for name in next(rows, (0, ""))[1].split(_BETWEEN)] if header else []
    if names == [""]:
        raise InputError(f"{path}: the file is empty. It needs a line of column names, then rows.")
    numbers, records = _collect(path, rows, max_rows, len(names))
    width = max(map(_filled, chain([_BETWEEN.join(names)], records)))
    _check_size(path, len(records), width, max_rows)
    if header and width == len(names) + 1 and all(_filled(record) == width for record in records):
        names.insert(0, "")  # R leaves out the name of its column of row names
    table = UserTable(path, separator, _frame(records, width).set_axis(numbers))
    _name_columns(table, names, header)
    return table


def _head(lines: Iterator[str]) -> list[str]:
    head, size = [], 0
    for line in lines:
        head.append(line)
        size += len(line)
        if len(head) == HEAD_LINES or (size > _HEAD_CHARACTERS and len(head) > 2):
            break
    return head


def _rows(path: Path, lines: Iterable[str], separator: str, skipped: int) -> Iterator[tuple[int, str]]:
    """Yield the line number and the joined cells of each row that holds data."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = skipped + 1
    try:
        for cells in reader:
            record = _BETWEEN.join(cells)
            if "\n" in record:
                if any(separator in cell for cell in cells if "\n" in cell):
                    raise InputError(f"{path}, line {line}: a quotation mark is not closed on this line. Close it.")
                record = record.replace("\n", " ")
            if not (_EMPTY_ROW.fullmatch(record) or _REMARK.fullmatch(record)):
                yield line, record if record.isascii() else unicodedata.normalize("NFC", record)
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: this is not a row of a table ({error}). Check its quotes.") from None


def _collect(path: Path, rows: Iterator[tuple[int, str]], max_rows: int, width: int) -> tuple[list[int], list[str]]:
    numbers: list[int] = []
    records: list[str] = []
    _check_size(path, 0, width, max_rows)
    for line, record in islice(rows, min(max_rows, MAX_CELLS // max(width, 1)) + 1):
        numbers.append(line)
        records.append(record.rstrip(_BETWEEN + " "))  # a spreadsheet may save thousands of empty columns
    return numbers, records


def _check_size(path: Path, rows: int, columns: int, max_rows: int) -> None:
    limits = (rows, max_rows, "rows"), (columns, MAX_COLUMNS, "columns"), (rows * columns, MAX_CELLS, "cells")
    for size, limit, unit in limits:
        if size > limit:
            raise InputError(f"{path}: the table has more than the limit of {limit:,} {unit}. Is it the right file?")


def _filled(record: str) -> int:
    return record.rstrip(_BETWEEN + " ").count(_BETWEEN) + 1


def _frame(records: list[str], width: int) -> pd.DataFrame:
    """Split the records, which are used up, into columns of trimmed text.

    Arrow's CSV reader would reserve the size of the whole table for each column.
    """
    columns: list[list[pa.Array]] = [[] for _ in range(width)]
    step = max(_BATCH_CELLS // width, _BATCH_ROWS)
    while records:
        rows = [record + _BETWEEN * (width - 1 - record.count(_BETWEEN)) for record in records[:step]]
        del records[:step]
        cells = pc.utf8_trim_whitespace(pc.split_pattern(pa.array(rows, pa.large_string()), _BETWEEN).flatten())
        if pc.any(pc.starts_with(cells, "'")).as_py():  # a table of ours may come back as input
            cells = pa.array(map(unguard, cells.to_pylist()), pa.large_string())
        by_column = cells.take(np.arange(len(cells)).reshape(-1, width).T.ravel())
        for index, column in enumerate(columns):
            column.append(by_column.slice(index * len(rows), len(rows)))
    arrays = (pd.arrays.ArrowStringArray(pa.chunked_array(column, pa.large_string())) for column in columns)
    return pd.DataFrame({str(index): array for index, array in enumerate(arrays)})


def _name_columns(table: UserTable, names: list[str], header: bool) -> None:
    """Give the columns their names, and drop those with neither name nor values."""
    cells, kept = table.cells, []
    for index, column in enumerate(list(cells.columns)):
        name = names[index] if index < len(names) else ""
        if header and not name:
            used = cells.index[cells[column] != ""]
            if used.empty:
                del cells[column]
                continue
            if index >= len(names):
                raise table.error(
                    used[0], f"this row has more cells than the {len(names)} of the header. Is a separator astray?"
                )
        kept.append(name or f"column {index + 1}")
    if repeated := [name for name, count in Counter(kept).items() if count > 1]:
        raise InputError(f"{table.path}: the header has {listed(repeated)} more than once. Rename or remove one.")
    cells.columns = pd.Index(kept, dtype=object)
