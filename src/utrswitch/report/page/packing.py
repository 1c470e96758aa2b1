"""Data for the page's script: JSON, gzipped, as base64. In that form no name can be taken for markup."""

import base64
import json
import math
from typing import Any

import deflate
import numpy as np
import pandas as pd

DIGITS = 4  # significant, of numbers that are not whole
_LEVEL = 5


def packed(text: str) -> str:
    return base64.b64encode(deflate.gzip_compress(text.encode(), _LEVEL)).decode()


def packed_json(content: object) -> str:
    return packed(json.dumps(content, ensure_ascii=False, allow_nan=False, separators=(",", ":")))


def number_list(values: Any) -> list[float | None]:
    """Short to write, with None for what is missing."""
    array = pd.Series(values).to_numpy(float, na_value=np.nan)
    known = np.isfinite(array)
    numbers = np.full(len(array), None)
    if (array[known] == np.round(array[known])).all():
        numbers[known] = array[known].astype(np.int64).tolist()
    else:
        numbers[known] = list(map(rounded, array[known].tolist()))
    return numbers.tolist()


def rounded(value: float) -> float:
    return math.floor(value + 0.5) if abs(value) >= 10**DIGITS else float(f"{value:.{DIGITS}g}")


def table_columns(rows: pd.DataFrame) -> dict[str, Any]:
    """A list for each column of numbers. Text is given as its distinct values, and a code for each row."""
    columns: dict[str, Any] = {}
    for key, column in rows.items():
        if pd.api.types.is_numeric_dtype(column):
            columns[key] = number_list(column)
        else:
            codes, values = pd.factorize(column)
            # Steps from one code to the next are nearly all 1 in a column of names, and pack to nothing.
            columns[key] = {"values": list(map(str, values.tolist())), "steps": np.diff(codes, prepend=0).tolist()}
    return columns
