"""Result tables: tab-separated, NA for missing, and safe to open in a spreadsheet."""

import re
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from utrswitch.errors import InputError
from utrswitch.outputs.files import replacing

# Names are opaque: 001 is not a number and NA is not missing.
NAME_COLUMNS = frozenset(
    {"region_id", "gene_id", "gene_name", "feature_id", "chrom", "sample", "condition", "gene_set"}
)

# A spreadsheet runs a cell that starts like a formula, so such text gets a leading apostrophe. A lone sign is a strand.
_FORMULA = r"'*(?:[=@]|[-+].)"


def write_table(table: pd.DataFrame, path: Path, digits: int = 6) -> None:
    table = table.rename(columns=_guard)
    for column in table.columns:
        if not pd.api.types.is_numeric_dtype(table[column]):
            text = table[column].astype("string")
            table[column] = text.mask(text.str.match(_FORMULA).fillna(False), "'" + text)
    with replacing(path) as scratch:
        table.to_csv(scratch, sep="\t", index=False, na_rep="NA", float_format=f"%.{digits}g", lineterminator="\n")


def read_table(path: Path, text: Collection[str] = ()) -> pd.DataFrame:
    """Read back what `write_table` wrote. Name columns, and those in `text`, are kept exactly as written."""
    try:
        header = pd.read_csv(path, sep="\t", nrows=0).columns
        names = [column for column in header if column in NAME_COLUMNS or column in text]
        missing = {column: ["NA"] for column in header if column not in names}
        table = pd.read_csv(
            path, sep="\t", dtype=dict.fromkeys(names, str), keep_default_na=False, na_values=missing, low_memory=False
        )
    except ValueError as error:
        raise InputError(f"{path}: this is not a table that utrswitch wrote ({str(error).strip()}).") from None
    for column in table.columns:
        if pd.api.types.is_string_dtype(table[column]):
            table[column] = table[column].str.replace(f"^'({_FORMULA})", r"\1", regex=True)
    return table.rename(columns=unguard)


def _guard(text: str) -> str:
    return "'" + text if re.match(_FORMULA, text) else text


def unguard(text: str) -> str:
    """Undo the apostrophe that keeps a name from running as a formula."""
    return text[1:] if re.match("'" + _FORMULA, text) else text
