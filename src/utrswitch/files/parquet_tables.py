"""Tables that later steps read back unrounded, with their format's version and a few facts."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from utrswitch.errors import InputError
from utrswitch.files.writing import check_version, replacing

_KEY = b"utrswitch"


def write_parquet(table: pd.DataFrame, path: Path, format_version: int, **facts: str) -> None:
    about = json.dumps({"format_version": format_version, **facts})
    arrow = pa.Table.from_pandas(table, preserve_index=False)
    # pandas 2 gives either type of string, by a column's history, and the file's bytes must not depend on that.
    fields = [field.with_type(pa.large_string()) if field.type == pa.string() else field for field in arrow.schema]
    with replacing(path) as scratch:
        pq.write_table(arrow.cast(pa.schema(fields)).replace_schema_metadata({_KEY: about}), scratch)


def read_parquet(path: Path, format_version: int, name: str, *facts: str) -> tuple[pd.DataFrame, list[Any]]:
    """The table, and those facts. `name` is what the file was called when it was written."""
    with path.open("rb") as file:
        try:
            table = pq.ParquetFile(file).read()
            about = json.loads(table.schema.metadata[_KEY])
            found, *values = (about[key] for key in ("format_version", *facts))
        except (ValueError, OSError, KeyError, TypeError):
            raise InputError(f"{path}: this is not a whole {name}. Give the file that `changepoint` wrote.") from None
    check_version(path, found, format_version)
    return table.to_pandas(), values
