"""Enriched gene sets, and the overlap of contrasts."""

import numpy as np
import pandas as pd

from utrswitch.plots.points import minus_log10
from utrswitch.plots.spec import Axis, Bars, Plot, clipped, named_rows
from utrswitch.results.palette import CALL_COLOURS, GREY, INK, SKY, SLATE

MAX_BARS = 12
_PARTS = {"only_first": ("first only", GREY), "common": ("both", INK), "only_second": ("second only", SKY)}


def enrichment_plot(passed: pd.DataFrame) -> Plot:
    """The best rows of an enrichment table."""
    best = passed.nsmallest(MAX_BARS, "p_value").reset_index(drop=True)
    layers = [
        Bars(own.index.to_numpy(), minus_log10(own["q_value"]), CALL_COLOURS.get(name, SLATE), name, horizontal=True)
        for name, own in best.groupby("list")
    ]
    rows = named_rows([clipped(name.replace("_", " "), 40) for name in best["gene_set"]])
    return Plot("Enriched gene sets", Axis("Evidence (-log10 q)"), rows, layers, height=24 * max(3, len(best)))


def overlap_plot(overlap: pd.DataFrame, title: str) -> Plot:
    """For each pair of contrasts, the genes called in the first alone, in both, and in the second alone."""
    counts = overlap[list(_PARTS)]
    starts = counts.cumsum(axis=1) - counts
    layers = [
        Bars(np.arange(len(counts)), counts[part], colour, name, 0.6, starts[part], horizontal=True)
        for part, (name, colour) in _PARTS.items()
    ]
    pairs = overlap[["first", "second"]].to_numpy()
    rows = named_rows([f"first: {clipped(first, 22)}\nsecond: {clipped(second, 22)}" for first, second in pairs])
    return Plot(title[0].upper() + title[1:], Axis("Genes"), rows, layers, height=40 * max(2, len(pairs)))
