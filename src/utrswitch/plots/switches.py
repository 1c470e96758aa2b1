"""A contrast at a glance."""

import pandas as pd
from matplotlib.ticker import MaxNLocator, PercentFormatter

from utrswitch.plots.gene_view import region_usage
from utrswitch.plots.groups import numbers, sample_groups, side_names
from utrswitch.plots.points import LABELLED, call_legend, label_points, minus_log10, scatter_calls
from utrswitch.plots.style import Chart, clipped, panels, styled
from utrswitch.results.palette import GREY, INK, SLATE
from utrswitch.results.reader import SWITCHES, Results, tested_rows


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
    shift = results.shift(chosen.id)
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
