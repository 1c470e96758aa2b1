"""The rows of all contrasts as one table, which both the list of genes and the gene view are drawn from."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from utrswitch.results.reader import SET_ASIDE, SWITCHES, Results

MOST_ROWS = 80_000  # tested ones; an untested row is mostly empty, and counts for less
UNTESTED_COST = 0.25
MEASURED = "measured"  # the status of a region with a usage in a run that compares nothing
TESTED = ("tested", MEASURED)
FOR_FIGURES = ["start", "end", "last_exon_start"]  # columns that only place a region's figure
_NAMES = ["gene_name", "gene_id", "region_id", "contrast", "event", "status", "call", "chrom", "strand", "end_basis"]
_NUMBERS = [
    *("site", "site_low", "site_high", "end_used", "usage_reference", "usage_target"),
    *("delta_usage", "delta_usage_low", "delta_usage_high", "p_value", "q_value", "reads_reference", "reads_target"),
]


class GeneRows(NamedTuple):
    rows: pd.DataFrame  # calls first, then surest first
    left_out: int
    cost: float  # in tested rows


@lru_cache(maxsize=1)
def gene_rows(run: Results) -> GeneRows:
    tables = [_wanted(table).assign(contrast=name) for name, table in run.switch_tables.items()] or [_measured(run)]
    rows = pd.concat(tables, ignore_index=True).reindex(columns=[*_NAMES, *_NUMBERS, *FOR_FIGURES])
    rows = ranked(rows.astype(dict.fromkeys([*_NUMBERS, *FOR_FIGURES], float)))
    costs = np.where(rows["status"].isin(TESTED), 1, UNTESTED_COST)
    # Each gene keeps its best row. Next come the calls, and then the other rows of the surest genes.
    gene_rank = pd.factorize(rows["gene_id"])[0]
    need = np.select([~rows["gene_id"].duplicated(), rows["call"].isin(SWITCHES)], [0, 1], 2)
    order = np.lexsort([np.where(need == 2, gene_rank, 0), need])
    kept = np.sort(order[(np.cumsum(costs[order]) <= MOST_ROWS) | (need[order] == 0)])
    return GeneRows(rows.iloc[kept].reset_index(drop=True), len(rows) - len(kept), float(costs[kept].sum()))


def ranked(switches: pd.DataFrame) -> pd.DataFrame:
    keys = switches.assign(uncalled=~switches["call"].isin(SWITCHES), size=-switches["delta_usage"].abs())
    return switches.loc[keys.sort_values(["uncalled", "p_value", "size"], kind="stable").index]


def _wanted(switches: pd.DataFrame) -> pd.DataFrame:
    """A row that was set aside is kept only if its gene has no other."""
    aside = switches["status"].isin(SET_ASIDE)
    return switches[~(aside & switches["gene_id"].isin(switches["gene_id"][~aside].unique()))]


def _measured(run: Results) -> pd.DataFrame:
    """The clearest sites first, and of those the most varied. Shallow regions vary most, and show nothing."""
    usage = run.usage_overview
    if usage is None or usage.empty:
        return pd.DataFrame(columns=_NAMES)
    spread = pd.DataFrame(run.sample_values(usage)).var(axis=1, ddof=0)
    rows = usage.iloc[:, : -len(run.plan.samples)].assign(steady=-spread)
    rows = rows.assign(unsure=~(rows.get("site_probability", pd.Series(1, rows.index)) >= 0.9))
    status = np.where(rows["site"].notna(), MEASURED, "too_few_reads")
    rows = rows.assign(contrast="", event=rows.get("event", "tandem"), status=status, call="none")
    return rows.sort_values(["unsure", "steady"], kind="stable")
