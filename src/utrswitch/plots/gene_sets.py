"""Enriched gene sets, and the overlap of contrasts."""

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from utrswitch.plots.points import minus_log10
from utrswitch.plots.style import Chart, clipped, legend, panels, styled
from utrswitch.results.palette import CALL_COLOURS, GREY, INK, SKY, SLATE
from utrswitch.results.reader import SWITCHES

MAX_BARS = 12


@styled
def plot_enrichment(enrichment: pd.DataFrame, alpha: float = 0.05) -> Chart:
    """The best of the sets that pass the FDR, from an enrichment table."""
    best = enrichment[enrichment["q_value"] <= alpha].nsmallest(MAX_BARS, "p_value")
    chart, (axes,) = panels(1, 1.1 + 0.27 * len(best))
    colours = {name: CALL_COLOURS.get(name, SLATE) for name in best["list"]}
    bars = axes.barh(range(len(best)), minus_log10(best["q_value"]), 0.7, color=best["list"].map(colours).tolist())
    counts = [f"{row.overlap} of {row.size} {row.list}" for row in best.itertuples()]
    axes.bar_label(bars, counts, padding=4, size=8)
    axes.set_yticks(range(len(best)), [clipped(name, 52) for name in best["gene_set"]])
    axes.set(ylim=(len(best) - 0.4, -0.6), xlabel="Evidence (-log10 q)")
    axes.margins(x=0.35)
    return chart


@styled
def plot_overlap(overlap: pd.DataFrame) -> Chart:
    """For each pair of contrasts, the genes called in the first alone, in both, and in the second alone."""
    pairs = overlap[["first", "second"]].drop_duplicates()[:MAX_BARS]
    chart, grid = panels(2, 1.3 + 0.5 * len(pairs), sharey=True, sharex=True)
    parts = {"only_first": ("first only", GREY), "common": ("both", INK), "only_second": ("second only", SKY)}
    longest = max(1, overlap[list(parts)].sum(axis=1).max())
    for axes, call in zip(grid, SWITCHES, strict=True):
        rows, before = pairs.merge(overlap[overlap["call"] == call]), np.zeros(len(pairs))
        for name, (_, colour) in parts.items():
            bars = axes.barh(range(len(rows)), rows[name], 0.6, before, color=colour)
            counts = [f"{count:,}" if count > longest / 14 else "" for count in rows[name]]
            axes.bar_label(bars, counts, label_type="center", size=8, color="white" if colour == INK else INK)
            before = before + rows[name].to_numpy()
        axes.set(title=call.capitalize(), xlabel="Genes", xlim=(0, 1.03 * longest), ylim=(len(pairs) - 0.5, -0.5))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    grid[0].set_yticks(
        range(len(pairs)), [f"first: {clipped(a, 30)}\nsecond: {clipped(b, 30)}" for a, b in pairs.to_numpy()]
    )
    colours = dict(parts.values())
    legend(chart, colours, dict.fromkeys(colours, "s"))
    return chart
