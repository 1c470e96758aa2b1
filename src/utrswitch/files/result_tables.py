"""Result tables: tab-separated, NA for missing, and safe to open in a spreadsheet."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from io import BytesIO
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd

from utrswitch.errors import InputError
from utrswitch.files.writing import replacing

# Names are opaque: 001 is not a number and NA is not missing.
NAME_COLUMNS = frozenset(
    {"region_id", "gene_id", "gene_name", "feature_id", "chrom", "sample", "condition", "gene_set"}
)

# A spreadsheet runs a cell that starts like a formula, so such text gets a leading apostrophe. A lone sign is a strand.
_FORMULA = re.compile(r"'*\s*(?:[=@]|(?!-[0-9.]+\Z)[-+].)", re.DOTALL)
_NEEDS_QUOTES = re.compile(r'[\t\n\r"]')
_NEEDS_CARE = re.compile(r"""[\t\n\r"]|\0(?:['\s=@]|[-+][^\0])""")
_CELLS_AT_ONCE = 1_000_000


def write_table(table: pd.DataFrame, path: Path, digits: int = 6, header: bool = True) -> None:
    """Fractions get `digits` significant digits. A column of whole numbers, such as positions, keeps them all."""
    write_pieces([table], path, digits, header)


def write_pieces(pieces: Iterable[pd.DataFrame], path: Path, digits: int = 6, header: bool = True) -> None:
    """Write one table from one or more runs of its rows, so that the whole need never be in memory."""
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        for index, piece in enumerate(pieces):
            if header and index == 0:
                file.write("\t".join(_cell(str(name)) for name in piece.columns) + "\n")
            step = max(1, _CELLS_AT_ONCE // max(1, piece.shape[1]))
            for start in range(0, len(piece), step):
                file.write(_lines(piece.iloc[start : start + step].infer_objects(), digits))


def _lines(table: pd.DataFrame, digits: int) -> str:
    """Neighbouring columns of numbers are formatted together, with one call a row."""
    parts: list[list[str]] = []
    start = 0
    for numeric, run in groupby(dtype.kind in "iuf" for dtype in table.dtypes):
        block = table.iloc[:, start : (start := start + len(list(run)))]
        parts += [_numbers(block, digits)] if numeric else [_texts(column) for _, column in block.items()]
    return "\n".join(map("\t".join, zip(*parts, strict=True))) + "\n"


def _numbers(block: pd.DataFrame, digits: int) -> list[str]:
    values = block.to_numpy(float, na_value=np.nan) + 0.0  # adding 0 turns -0 into 0
    whole = (((values == np.round(values)) & (np.abs(values) < 2**53)) | np.isnan(values)).all(axis=0)
    row_format = "\t".join(np.where(whole, "%.16g", f"%.{digits}g"))
    return [(row_format % tuple(row)).replace("nan", "NA") for row in values.tolist()]


def _texts(column: pd.Series) -> list[str]:
    texts = list(map(str, column.astype(object).where(column.notna(), "NA").tolist()))
    return list(map(_cell, texts)) if _NEEDS_CARE.search("\0" + "\0".join(texts)) else texts


def _cell(text: str) -> str:
    text = "'" + text if _FORMULA.match(text) else text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def read_table(
    path: Path, text: Collection[str] = (), choose: Callable[[Iterator[bytes]], Iterable[bytes]] | None = None
) -> pd.DataFrame:
    """Read back what `write_table` wrote. Name columns, and those in `text`, are kept exactly as written.

    `choose` picks among the lines after the header, so that a large table need never be in memory.
    """
    source: Path | BytesIO = path
    if choose:
        with path.open("rb") as lines:
            source = BytesIO(b"".join([lines.readline(), *choose(lines)]))
    try:
        header = pd.read_csv(path, sep="\t", nrows=0).columns
        names = [column for column in header if column in NAME_COLUMNS or column in text]
        missing = {column: ["NA"] for column in header if column not in names}
        table = pd.read_csv(
            source,
            sep="\t",
            dtype=dict.fromkeys(names, str),
            keep_default_na=False,
            na_values=missing,
            low_memory=False,
        )
    except ValueError as error:
        raise InputError(f"{path}: this is not a table that utrswitch wrote ({str(error).strip()}).") from None
    for column in table.columns:
        if pd.api.types.is_string_dtype(table[column].dtype) and table[column].astype(str).str.startswith("'").any():
            table[column] = table[column].map(unguard, na_action="ignore")
    return table.rename(columns=unguard)


def read_rows_of(path: Path, name: str, text: Collection[str] = ()) -> pd.DataFrame:
    """The rows whose first cell is this name."""
    start = f"{_cell(name)}\t".encode()
    return read_table(path, text, lambda lines: (line for line in lines if line.startswith(start)))


def unguard(text: str) -> str:
    """Undo the apostrophe that keeps a name from running as a formula."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
