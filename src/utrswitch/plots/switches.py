"""A contrast at a glance."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from utrswitch.model.palette import CALL_COLOURS, GREY, INK, SLATE
from utrswitch.outputs.results import SWITCHES, Results
from utrswitch.plots.gene_view import region_usage
from utrswitch.plots.groups import numbers, sample_groups, side_names
from utrswitch.plots.style import Chart, clipped, legend, panels, styled

MARKERS = {"none": "o", "shortened": "v", "lengthened": "^", "down": "v", "up": "^"}
LABELLED = 6


@styled
def plot_switches(results: Results, contrast: str | None = None) -> Chart:
    """The volcano plot, and each region's usage in the target against the reference."""
    chosen, tested = results.contrast(contrast), tested_rows(results.switches(contrast))
    chart, (volcano, usage) = panels(2, 4.1)
    change, surprise = 100 * tested["delta_usage"], minus_log10(tested["p_value"])
    scatter_calls(volcano, change, surprise, tested["call"])
    reach = 1.25 * max(10, change.abs().max())
    volcano.set(xlim=(-reach, reach), ylim=(0, 1.12 * max(2, surprise.max())), title="Size and certainty")
    volcano.set(xlabel="Change in long isoform (percentage points)", ylabel="Evidence (-log10 p)")
    volcano.axvline(0, color=GREY, linewidth=0.6, zorder=0)
    best = tested[tested["call"].isin(SWITCHES)].nsmallest(3 * LABELLED, "p_value").index
    label_points(volcano, change[best], surprise[best], tested.loc[best, "gene_name"])

    scatter_calls(usage, tested["usage_reference"], tested["usage_target"], tested["call"])
    usage.axline((0, 0), slope=1, color=SLATE, linewidth=0.6)
    reference, target = (clipped(name, 40) for name in side_names(chosen))
    usage.set(
        xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), title="Share of the long isoform", xlabel=reference, ylabel=target
    )
    for axis in usage.xaxis, usage.yaxis:
        axis.set_major_formatter(PercentFormatter(1))
    call_legend(chart, tested["call"], SWITCHES)
    return chart


@styled
def plot_checks(results: Results, contrast: str | None = None) -> Chart:
    """The histogram of p-values, and that of changes in usage with the global shift."""
    chosen, tested = results.contrast(contrast), tested_rows(results.switches(contrast))
    chart, (p_values, changes) = panels(2, 2.8)
    p_values.hist(tested["p_value"], 20, range=(0, 1), color=GREY, edgecolor="white", linewidth=0.5)
    p_values.axhline(len(tested) / 20, color=INK, linewidth=0.8, linestyle="--")
    p_values.set(title="p-values", xlabel="p-value", ylabel="Regions", xlim=(0, 1))
    change = 100 * tested["delta_usage"].dropna()
    reach = max(10, change.abs().max())
    changes.hist(change, 41, range=(-reach, reach), color=GREY, edgecolor="white", linewidth=0.3)
    changes.axvline(0, color=SLATE, linewidth=0.6)
    shift = global_shift(results, chosen.id)
    if "shift" in shift:
        changes.axvline(100 * shift["shift"], color=INK, linewidth=1.4)
    if "shift_low" in shift:
        changes.axvspan(100 * shift["shift_low"], 100 * shift["shift_high"], color=INK, alpha=0.15, linewidth=0)
    changes.set(title="Global shift", xlabel="Change in long isoform (percentage points)", ylabel="Regions")
    for axes in p_values, changes:
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    return chart


@styled
def plot_trends(results: Results, region_ids: list[str], contrast: str | None = None) -> Chart:
    """Each sample's usage against time, dose or level: a panel for each region.

    With no contrast, all samples are drawn by condition, at the site chosen blind to the labels.
    """
    chosen = results.contrast(contrast) if contrast else None
    table = results.switches(contrast) if results.switch_tables else results.usage_overview
    names = {} if table is None else table.set_index("region_id")["gene_name"]
    levels = {sample.name: sample.condition for sample in results.plan.samples}
    levels = dict(zip(chosen.samples, chosen.levels, strict=True)) if chosen else levels
    groups, columns = sample_groups(results.plan, chosen), min(4, len(region_ids))
    rows = -(-len(region_ids) // columns)
    chart, grid = panels(columns, 0.8 + 1.9 * rows, rows, sharey=True)
    values = numbers(list(levels.values()))
    places = [list(groups.colours).index(groups.of_sample[name]) for name in levels]
    x = pd.Series(places if values is None else values, list(levels))
    for axes, region_id in zip(grid, region_ids, strict=False):
        usage = pd.Series(region_usage(results, region_id, chosen), dtype=float)
        colours = [groups.colours[groups.of_sample[name]] for name in usage.index]
        axes.scatter(x[usage.index], usage, 18, colours, linewidths=0, zorder=3)
        if x.duplicated().mean() >= 0.5:  # levels have replicates
            means = usage.groupby(x[usage.index]).mean()
            for line in (means.iloc[:2], means.iloc[2:]) if chosen and chosen.interaction else (means,):
                axes.plot(line, color=SLATE, linewidth=1)
        axes.set(title=clipped(names[region_id], 18), ylim=(-0.03, 1.03))
        axes.margins(x=0.1)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        if values is None:
            labels = [clipped(group, 16) for group in groups.colours]
            axes.set_xticks(range(len(labels)), labels, rotation=40, ha="right", rotation_mode="anchor")
    for axes in grid[len(region_ids) :]:
        axes.set_axis_off()
    chart.supxlabel(clipped(chosen.variable, 60) if chosen else "condition", size=9.5)
    chart.supylabel("Long isoform", size=9.5)
    return chart


def global_shift(results: Results, contrast: str) -> dict[str, float]:
    """Whichever of shift, shift_low and shift_high the run could estimate."""
    facts = results.facts("changepoint").get("contrasts", {}).get(contrast) or {}
    return {name: value for name, value in facts.items() if value is not None}


def tested_rows(table: pd.DataFrame | None) -> pd.DataFrame:
    if table is None:
        raise ValueError("This run did not write the table that the figure is drawn from.")
    return table[table["status"] == "tested"]


def minus_log10(p_values: pd.Series) -> pd.Series:
    return -np.log10(p_values.astype(float).clip(lower=1e-300))


def scatter_calls(axes: Axes, x: pd.Series, y: pd.Series, calls: pd.Series) -> None:
    size = float(np.clip(9 - 1.5 * np.log10(len(x) + 1), 2.6, 7.5))
    for call, marker in MARKERS.items():
        if (own := calls == call).any():
            scale, alpha = (0.8, 0.7) if call == "none" else (1, 0.9)
            look: dict[str, Any] = {
                "color": CALL_COLOURS[call],
                "markersize": size * scale,
                "alpha": alpha,
                "markeredgewidth": 0,
            }
            axes.plot(x[own].to_numpy(), y[own].to_numpy(), marker, rasterized=bool(own.sum() > 2000), **look)


def call_legend(chart: Chart, calls: pd.Series, words: tuple[str, ...]) -> None:
    labels = {f"{call.replace('none', 'no call')} ({(calls == call).sum():,})": call for call in (*words, "none")}
    legend(chart, *({label: look[call] for label, call in labels.items()} for look in (CALL_COLOURS, MARKERS)))


def label_points(axes: Axes, x: pd.Series, y: pd.Series, names: pd.Series, most: int = LABELLED) -> None:
    """Name points in the order given, passing over any whose name would cover another."""
    to_share = axes.transData + axes.transAxes.inverted()
    boxes: list[tuple[float, float, float]] = []
    for point, name in zip(zip(x, y, strict=True), names, strict=True):
        text = clipped(name, 16)
        (across, up), half = to_share.transform(point), 0.011 * len(text)
        middle = float(np.clip(across, half, 1 - half))
        if len(boxes) < most and all(abs(middle - a) > half + h or abs(up - u) > 0.06 for a, u, h in boxes):
            boxes.append((middle, up, half))
            label = axes.text(middle, up + 0.025, text, transform=axes.transAxes, ha="center", size=8, in_layout=False)
            label.set_bbox({"facecolor": "white", "alpha": 0.6, "linewidth": 0, "pad": 0.5})
