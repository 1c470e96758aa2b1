"""`tests.parquet`, which holds a contrast's tests unrounded, and the columns of the tables made from it."""

import json
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from utrswitch.errors import InputError
from utrswitch.files.writing import check_names, check_version, replacing

FORMAT_VERSION = 1
_KEY = b"utrswitch"

COUNT_COLUMNS = ("distal_target", "proximal_target", "distal_reference", "proximal_reference")  # for Fisher's test
SWITCH_COLUMNS = [
    *("region_id", "gene_id", "gene_name", "chrom", "start", "end", "strand", "event", "status"),
    *("reads_reference", "reads_target", "site", "site_low", "site_high"),
    *("usage_reference", "usage_target", "delta_usage", "odds_ratio", "p_value", "q_value", "call"),
    *("end_used", "site_signal", "known_site", "weight", "delta_usage_low", "delta_usage_high", "end_basis"),
    "last_exon_start",
]


def write_tests(tests: pd.DataFrame, path: Path, contrast: str, method: str) -> None:
    about = {"format_version": FORMAT_VERSION, "contrast": contrast, "method": method}
    table = pa.Table.from_pandas(tests, preserve_index=False).replace_schema_metadata({_KEY: json.dumps(about)})
    with replacing(path) as scratch:
        pq.write_table(table, scratch)


def read_tests(path: Path) -> tuple[pd.DataFrame, str, str]:
    """Return the tests, their contrast and their method."""
    with path.open("rb") as file:
        try:
            table = pq.ParquetFile(file).read()
            about = json.loads(table.schema.metadata[_KEY])
            contrast, method = about["contrast"], about["method"]
        except (ValueError, OSError, KeyError, TypeError):
            raise InputError(
                f"{path}: this is not a whole tests.parquet. Give the file that `changepoint` wrote."
            ) from None
    check_version(path, about["format_version"], FORMAT_VERSION)
    check_names(path, [contrast])
    return table.to_pandas(), contrast, method
