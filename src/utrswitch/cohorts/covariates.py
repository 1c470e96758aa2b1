"""What a mapper should take out of the phenotypes. Tables have a row a sample and a column a covariate."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from utrswitch.design.columns import Columns
from utrswitch.results.reader import Results

BIASES = ("three_prime_bias", "background", "dna_per_kb", "end_fade", "gc_bias", "duplication")


def sheet_covariates(columns: Columns, names: Sequence[str], samples: list[str]) -> pd.DataFrame:
    """A measurement is one column. Labels get a column of 0 and 1 for each level but the first."""
    parts = [pd.DataFrame(index=samples)]
    for column in dict.fromkeys(columns.find(name, "--covariates") for name in names):
        if columns.is_slope(column, samples):
            parts.append(pd.DataFrame({column: columns.sheet.numbers(column, samples)}, index=samples))
        else:
            parts.append(_indicators(pd.Series(columns.sheet.labels(column, samples), samples), column))
    return pd.concat(parts, axis=1)


def library_covariates(runs: Sequence[Results], samples: list[str]) -> pd.DataFrame:
    """The run that each sample was in, and the biases that were measured in all of them."""
    run_of = pd.Series({sample.name: number for number, run in enumerate(runs, 1) for sample in run.plan.samples})
    quality = pd.concat([pd.DataFrame({"sample": []}, dtype=str), *(run.table("qc", "samples.tsv") for run in runs)])
    biases = quality.set_index("sample").reindex(index=samples, columns=BIASES).astype(float).dropna(axis=1)
    return pd.concat([_indicators(run_of[samples], "run"), biases], axis=1)


def independent(covariates: pd.DataFrame) -> pd.DataFrame:
    """Without the columns that are constant or that earlier ones determine, on which a mapper would stop."""
    basis, kept = np.full((len(covariates), 1), len(covariates) ** -0.5), []
    for number, values in enumerate(covariates.to_numpy(float).T):
        left = values - basis @ (basis.T @ values)
        if np.linalg.norm(left) > 1e-6 * np.linalg.norm(values):
            basis = np.column_stack([basis, left / np.linalg.norm(left)])
            kept.append(number)
    return covariates.iloc[:, kept]


def _indicators(labels: pd.Series, name: str) -> pd.DataFrame:
    return pd.get_dummies(labels, prefix=name, drop_first=True, dtype=float)
