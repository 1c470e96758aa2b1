"""The genes that could have been called, and what made each easy or hard to call."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from utrswitch.results.isoforms import SPLICED_EVENTS
from utrswitch.results.reader import SWITCHES, gene_columns, tested_rows


@dataclass(frozen=True)
class Background:
    genes: np.ndarray  # the tested genes, as ascending row numbers among all genes
    lists: dict[str, np.ndarray]  # for each list, which of the tested genes are in it
    covariates: np.ndarray | None  # tested genes by columns; None if nothing is known about them


def switch_backgrounds(switches: pd.DataFrame, genes: pd.DataFrame) -> dict[str, Background]:
    """By kind, since each has its own tested genes and its own FDR. Tandem and unclassified switches go under ""."""
    tested = tested_rows(switches)
    kind = tested["event"].where(tested["event"].isin(SPLICED_EVENTS), "")
    kinds = ["", *(event for event in SPLICED_EVENTS if (kind == event).any())]
    return {name: switch_background(tested[kind == name], genes) for name in kinds}


def switch_background(switches: pd.DataFrame, genes: pd.DataFrame) -> Background:
    """A gene's covariates are its depth, its tested length and its number of tested regions."""
    tested = tested_rows(switches)
    first = tested["start"].where(tested["strand"] == "+", tested["end"])
    reference, target = tested["reads_reference"], tested["reads_target"]
    measures = [1 / (1 / (reference + 1) + 1 / (target + 1)), (tested["end_used"] - first).abs()]
    return _by_gene(tested, genes, SWITCHES, measures)


def expression_background(mbeta: pd.DataFrame, genes: pd.DataFrame) -> Background:
    """A gene's covariates are its depth and its number of tested sites."""
    tested = tested_rows(mbeta)
    return _by_gene(tested, genes, ("up", "down"), [tested["mean_reference"] + tested["mean_target"]])


def _by_gene(
    tested: pd.DataFrame, genes: pd.DataFrame, calls: tuple[str, ...], measures: list[pd.Series]
) -> Background:
    rows = pd.Index(genes["gene_id"]).get_indexer(gene_columns(tested)["gene_id"])
    numbers, gene = np.unique(rows, return_inverse=True)

    def total(values: pd.Series) -> np.ndarray:
        return np.bincount(gene, np.nan_to_num(values.to_numpy(dtype=float)), len(numbers))

    covariates = np.log1p(np.column_stack([*map(total, measures), np.bincount(gene)]))
    return Background(numbers, {call: total(tested["call"] == call) > 0 for call in calls}, covariates)
