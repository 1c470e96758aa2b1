"""Every sample's usage at each label-blind site. Sample columns are numbered, since a sample may have any name."""

import numpy as np
import pandas as pd

from utrswitch.switching.test.batch import TandemRegions, Untested
from utrswitch.switching.test.findings import FEWEST_READS_FOR_USAGE, REGION_NAMES, blind_shares

SITE_COLUMNS = [*REGION_NAMES[1:], "event", "site", "site_probability"]
STORED_COLUMNS = [*SITE_COLUMNS, "rank", "yardstick"]  # rank 0 is a region's likeliest site


def blind_usage(batch: TandemRegions | Untested) -> pd.DataFrame:
    """A row for every region, and one more for each further site."""
    names, tables = batch.rows[[*REGION_NAMES, "event"]], []
    for rank, (choice, yardsticks) in enumerate([] if isinstance(batch, Untested) else batch.blind_sites):
        sites = {column: choice.columns[column].to_numpy(float) for column in ("site", "site_probability")}
        rows = names.iloc[choice.region].assign(**sites, rank=rank, yardstick=pd.array(yardsticks, "str"))
        tables.append(with_usage(rows, blind_shares(choice), choice.distal + choice.proximal))
    rest = names.drop(tables[0].index) if tables else names
    nothing = np.zeros((len(rest), batch.reads.shape[1]))
    tables.append(with_usage(rest.assign(site=np.nan, site_probability=np.nan, rank=0, yardstick=""), nothing, nothing))
    return pd.concat([table for table in tables if len(table)] or tables[-1:])


def with_usage(rows: pd.DataFrame, usage: np.ndarray, reads: np.ndarray) -> pd.DataFrame:
    values = np.where(reads >= FEWEST_READS_FOR_USAGE, usage.clip(0, 1), np.nan)
    return pd.concat([rows, pd.DataFrame(values, rows.index).rename(columns=str)], axis=1)


def usage_parts(table: pd.DataFrame, scale: str) -> dict[str, pd.DataFrame]:
    """A shard's rows of usage.tsv, further_usage.tsv and usage_sites.parquet."""
    shown, first = table.drop(columns=["rank", "yardstick"]), table["rank"] == 0
    return {"usage": shown[first], "further_usage": shown[~first], "sites": table[STORED_COLUMNS].assign(scale=scale)}
