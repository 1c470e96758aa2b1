"""What a results folder says about each sample, gathered for the report and for MultiQC."""

import numpy as np
import pandas as pd

from utrswitch.results.reader import COUNTS, Results

_FATES = {
    "records_kept": "kept",
    "unmapped": "unmapped",
    "secondary": "secondary",
    "supplementary": "supplementary",
    "failed": "failed quality checks",
    "multimapped": "mapped to several places",
    "duplicates_dropped": "duplicate",
    "mates_unused": "unused mate",
}
_HEADINGS = {
    "condition": "Condition",
    "flags": "Flags",
    "cells": "Cells",
    "fragments": "Fragments",
    "kept": "Reads kept (%)",
    "strandedness": "Strandedness",
    "three_prime_bias": "3' bias (per kb)",
    "background": "Background",
    "noise": "Noise",
    "detected": "Rows with reads",
    "mean_usage": "Mean long share",
}


def quality(run: Results) -> pd.DataFrame:
    """qc/samples.tsv, with a row for every sample of the plan, in its order."""
    names = pd.Index([sample.name for sample in run.plan.samples], name="sample")
    table = run.table("qc", "samples.tsv")
    table = pd.DataFrame(index=names) if table is None else table.set_index("sample").reindex(names)
    return table.assign(condition=[sample.condition for sample in run.plan.samples])


def sample_table(run: Results) -> pd.DataFrame:
    """The measures that a reader wants first, under plain headings. One that no sample has is left out."""
    table = quality(run)
    if {"records", "records_kept"} <= set(table.columns):
        table["kept"] = 100 * table["records_kept"] / table["records"]
    if "flags" in table and table["flags"].notna().any():
        table["flags"] = table["flags"].str.replace("_", " ").str.replace(";", ", ")
    if run.plan.assay == "counts" and len(counts := run.sample_values(COUNTS)):
        table["detected"] = (counts > 0).sum(axis=0)
    if run.plan.assay == "cells":
        table["cells"] = [int(sample.covariates["cells"]) for sample in run.plan.samples]
    usage = run.utr_usage
    if len(complete := usage[~np.isnan(usage).any(axis=1)]):
        table["mean_usage"] = complete.mean(axis=0)
    table = table[[name for name in _HEADINGS if name in table]].rename(columns=_HEADINGS)
    return table.join(hidden_factors(run)).dropna(axis=1, how="all")


def hidden_factors(run: Results) -> pd.DataFrame:
    """Each sample's score on whatever libraries share that the sheet does not name, such as a batch."""
    scores = quality(run).filter(regex=r"^hidden_factor_\d+$").dropna(axis=1, how="all")
    return scores.rename(columns=lambda name: name.replace("_", " ").capitalize())


def read_fates(run: Results) -> pd.DataFrame:
    """Alignment records kept, and dropped by reason. Empty for tracks and count tables."""
    table = quality(run)
    if "records_kept" not in table:
        return pd.DataFrame()
    fates = table.filter(list(_FATES)).rename(columns=_FATES)
    fates = fates[fates["kept"].notna()].fillna(0).astype(int)
    return fates.loc[:, fates.any()]
