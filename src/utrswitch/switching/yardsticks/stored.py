"""`usage_sites.parquet`: a run's sites, each with the yardstick, as JSON, by which its usage was measured."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from utrswitch.errors import InputError
from utrswitch.files.parquet_tables import read_parquet, write_parquet

FORMAT_VERSION = 1
NAME = "usage_sites.parquet"


@dataclass(frozen=True)
class StoredSites:
    path: Path
    rows: pd.DataFrame
    scale: str  # as JSON, the mean library that RNA-seq usage is relative to; empty for counted sites

    def of_kind(self, is_rnaseq: bool) -> "StoredSites":
        if bool(self.scale) != is_rnaseq:
            theirs, ours = ("counted sites", "RNA-seq")[:: 1 if is_rnaseq else -1]
            raise InputError(f"{self.path}: that run is of {theirs}, and this one of {ours}. Leave out --sites-from.")
        return self

    def shard(self, shard: int, shards: int) -> pd.DataFrame:
        return self.rows.iloc[np.array_split(np.arange(len(self.rows)), shards)[shard]].reset_index(drop=True)


def write_sites(sites: pd.DataFrame, folder: Path) -> None:
    write_parquet(sites.drop(columns="scale"), folder / NAME, FORMAT_VERSION, scale="".join(sites["scale"][:1]))


def read_sites(folder: Path) -> StoredSites:
    path = folder / NAME
    if not path.is_file():
        raise InputError(
            f"--sites-from: {folder} has no {NAME}. Give the --outdir of a run; repeat the run if 0.1.0 made it."
        )
    rows, (scale,) = read_parquet(path, FORMAT_VERSION, NAME, "scale")
    return StoredSites(path, rows, scale)
