"""How well a table of calls matches the truth of a simulation."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from utrswitch.files.result_tables import read_table
from utrswitch.simulate.truth import LISTS

NEAR = 50  # a site this close to the truth counts as found
UNCHANGED = 1e-4


@dataclass(frozen=True)
class Score:
    """The last five describe the true calls, and are NaN without any."""

    switching: int  # genes that truly switch
    calls: int
    true_calls: int  # genes
    false_calls: int  # includes the wrong-way calls
    wrong_way: int
    false_share: float
    site_error: float  # median, in nt
    site_near: float  # share within NEAR nt
    interval_cover: float
    interval_width: float  # median
    delta_error: float  # median


def read_truth(path: Path) -> pd.DataFrame:
    return read_table(path, text=LISTS)


def score_files(switches: Path, truth: Path) -> Score:
    return score(read_table(switches), read_truth(truth))


def score(switches: pd.DataFrame, truth: pd.DataFrame) -> Score:
    calls = judge_calls(switches, truth)
    true = calls[calls["verdict"] == "true"]
    return Score(
        switching=int((truth["direction"] != "none").sum()),
        calls=len(calls),
        true_calls=true["gene_id"].nunique(),
        false_calls=len(calls) - len(true),
        wrong_way=int((calls["verdict"] == "wrong_way").sum()),
        false_share=(len(calls) - len(true)) / max(1, len(calls)),
        site_error=true["site_error"].median(),
        site_near=(true["site_error"] <= NEAR).where(true["site_error"].notna()).astype(float).mean(),
        interval_cover=true["covered"].mean(),
        interval_width=(true["site_high"] - true["site_low"]).median(),
        delta_error=true["delta_error"].median(),
    )


def judge_calls(switches: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    """The calls, each with its verdict (true, wrong_way or false), its gene's kind, and its errors.

    Only `gene_id` and `call` are needed. A tandem call is false in a gene whose switch lies upstream of its last
    exon, and the reverse. A call is measured against the nearest site at which usage truly changes.
    """
    numbers = ["site", "site_low", "site_high", "delta_usage"]
    calls = switches[switches["call"].isin(["shortened", "lengthened"])].reset_index(drop=True)
    calls = calls.assign(**{name: calls[name].astype(float) if name in calls else np.nan for name in numbers})
    genes = truth.set_index("gene_id").reindex(calls["gene_id"]).reset_index()
    event = calls.get("event", "unclassified")
    fits = (event == "unclassified") | ((event == "tandem") == (genes["event"] == "tandem"))
    switching = fits & genes["direction"].isin(["shortened", "lengthened"])
    verdict = np.where(switching, np.where(calls["call"] == genes["direction"], "true", "wrong_way"), "false")
    nearest = np.full((len(calls), 2), np.nan)
    for row in np.flatnonzero(switching):
        nearest[row] = _nearest_change(genes.iloc[row], calls["site"][row])
    site, delta = nearest.T
    covered = (calls["site_low"] <= site) & (site <= calls["site_high"])
    return calls.assign(
        verdict=verdict,
        kind=genes["kind"],
        true_site=site,
        site_error=abs(calls["site"] - site),
        covered=covered.astype(float).where(calls["site_low"].notna()),
        delta_error=abs(calls["delta_usage"] - delta),
    )


def _nearest_change(gene: pd.Series, called: float) -> tuple[float, float]:
    if np.isnan(called):
        return gene["site"], gene["delta_usage"]
    sites, reference, target = (np.array(gene[name].split(";"), float) for name in LISTS)
    nearest = np.argmin(np.where(abs(target - reference) > UNCHANGED, abs(sites - called), np.inf))
    return sites[nearest], target[nearest] - reference[nearest]
