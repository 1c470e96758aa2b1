"""`tests.parquet`, which holds a contrast's tests unrounded, and the columns of the tables made from it."""

from pathlib import Path

import pandas as pd

from utrswitch.files.parquet_tables import read_parquet, write_parquet
from utrswitch.files.writing import check_names

FORMAT_VERSION = 1

COUNT_COLUMNS = ("distal_target", "proximal_target", "distal_reference", "proximal_reference")  # for Fisher's test
SWITCH_COLUMNS = [
    *("region_id", "gene_id", "gene_name", "chrom", "start", "end", "strand", "event", "status"),
    *("reads_reference", "reads_target", "site", "site_low", "site_high"),
    *("usage_reference", "usage_target", "delta_usage", "odds_ratio", "p_value", "q_value", "call"),
    *("end_used", "site_signal", "known_site", "weight", "delta_usage_low", "delta_usage_high", "end_basis"),
    "last_exon_start",
]


def write_tests(tests: pd.DataFrame, path: Path, contrast: str, method: str) -> None:
    write_parquet(tests, path, FORMAT_VERSION, contrast=contrast, method=method)


def read_tests(path: Path) -> tuple[pd.DataFrame, str, str]:
    """Return the tests, their contrast and their method."""
    tests, (contrast, method) = read_parquet(path, FORMAT_VERSION, "tests.parquet", "contrast", "method")
    check_names(path, [contrast])
    return tests, contrast, method
