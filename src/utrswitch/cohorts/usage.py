"""The usage of every site in every sample of one run, or of several that were measured at the same sites."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from utrswitch.errors import InputError, listed
from utrswitch.results.reader import Results

TABLES = ("usage.tsv", "further_usage.tsv")
SITE_COLUMNS = ["region_id", "gene_id", "gene_name", "chrom", "strand", "site", "site_probability"]


@dataclass(frozen=True)
class CohortUsage:
    sites: pd.DataFrame  # SITE_COLUMNS and `event`, with the index `phenotype_id`
    samples: list[str]  # in order of name
    values: np.ndarray  # sites by samples; NaN where a sample has too few reads


def read_usage(runs: Sequence[Results]) -> CohortUsage:
    samples = [sample.name for run in runs for sample in run.plan.samples]
    if repeated := [name for name, count in Counter(samples).items() if count > 1]:
        raise InputError(f"{runs[-1].folder}: another of the runs has {listed(repeated)} too. Give each sample once.")
    sites, values = zip(*map(_measured, runs), strict=True)
    for run, own in zip(runs, sites, strict=True):
        if not own.index.equals(sites[0].index):
            raise InputError(
                f"{run.folder}: its sites are not those of {runs[0].folder}. Run it with --sites-from that folder."
            )
    return CohortUsage(sites[0], sorted(samples), np.hstack(values)[:, np.argsort(samples)])


def _measured(run: Results) -> tuple[pd.DataFrame, np.ndarray]:
    tables = [table for name in TABLES if (table := run.table(name)) is not None]
    if not tables:
        raise InputError(f"{run.folder}: this run has no usage.tsv, as its rows are not sites of genes.")
    sites = pd.concat([table.iloc[:, : -len(run.plan.samples)] for table in tables], ignore_index=True)
    sites = sites.reindex(columns=[*SITE_COLUMNS, "event"]).fillna({"event": "tandem"}).dropna(subset="site")
    sites = sites.astype({"site": int})
    ids = (sites["region_id"] + ":" + sites["site"].astype(str)).str.replace(r"\s", "_", regex=True)
    ids = ids.drop_duplicates().sort_values()
    values = np.vstack([run.sample_values(table) for table in tables])
    return sites.loc[ids.index].set_axis(pd.Index(ids, name="phenotype_id")), values[ids.index]
