"""The layout of mbeta.tsv, site_shares.tsv and normalised_counts.tsv."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from utrswitch.mbeta.analysis import MbetaResult
from utrswitch.stats.fdr import benjamini_hochberg

TEST_COLUMNS = ("log2_fold_change", "t", "df", "psi", "zeta", "rho", "omega", "t_star", "p_value", "q_value")


def untested_table(features: pd.DataFrame, scaled: np.ndarray, side: np.ndarray, status: str) -> pd.DataFrame:
    """`scaled` is libraries by features, and `side` is -1 for the reference's libraries and 1 for the target's."""
    table = features[["feature_id"]].assign(
        status=status,
        mean_reference=scaled[side < 0].mean(axis=0),
        mean_target=scaled[side > 0].mean(axis=0),
        **dict.fromkeys(TEST_COLUMNS, np.nan),
        call="none",
    )
    return table.join(features.filter(["gene_id", "gene_name"]))


def with_tests(table: pd.DataFrame, result: MbetaResult, alpha: float) -> pd.DataFrame:
    q_values = benjamini_hochberg(result.p_values)
    statistics = result.statistics
    return table.assign(
        status=np.where(result.tested, "tested", "too_few_reads"),
        log2_fold_change=result.log_fold_change / np.log(2),
        t=statistics.t,
        df=statistics.df,
        psi=statistics.psi,
        zeta=statistics.zeta,
        rho=statistics.rho,
        omega=result.omega,
        t_star=result.t_star,
        p_value=result.p_values,
        q_value=q_values,
        call=np.where(q_values <= alpha, np.where(result.log_fold_change > 0, "up", "down"), "none"),
    )


def shares_table(features: pd.DataFrame, scaled: np.ndarray, side: np.ndarray) -> pd.DataFrame:
    """Each site's share of its gene beside the change in the whole gene, which tells a switch from expression."""
    means = pd.DataFrame({"reference": scaled[side < 0].mean(axis=0), "target": scaled[side > 0].mean(axis=0)})
    in_gene = features["gene_id"].notna()
    means = means[in_gene]
    genes = means.groupby(features["gene_id"][in_gene])
    totals = genes.transform("sum")
    shares = means / totals
    return _described(features[in_gene]).assign(
        sites_in_gene=genes["target"].transform("size"),
        share_reference=shares["reference"],
        share_target=shares["target"],
        delta_share=shares["target"] - shares["reference"],
        site_log2_fold_change=_log2_ratio(means),
        gene_log2_fold_change=_log2_ratio(totals),
    )


def counts_table(features: pd.DataFrame, scaled: np.ndarray, samples: Sequence[str]) -> pd.DataFrame:
    names = ["counts:" + sample if sample in features else sample for sample in samples]
    return _described(features).join(pd.DataFrame(scaled.T, columns=names))


def _log2_ratio(means: pd.DataFrame) -> pd.Series:
    return np.log2((means["target"] + 0.5) / (means["reference"] + 0.5))


def _described(features: pd.DataFrame) -> pd.DataFrame:
    return features.assign(position=features["position"] + 1) if "position" in features else features
