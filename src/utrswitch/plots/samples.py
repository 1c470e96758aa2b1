"""Quality of the samples."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from utrswitch.plots.groups import Groups, sample_groups
from utrswitch.plots.points import label_points
from utrswitch.plots.style import Chart, clipped, legend, panels, styled
from utrswitch.results.palette import BLUE, GREEN, GREY, ORANGE, PURPLE, SKY, VERMILION, YELLOW
from utrswitch.results.reader import COUNTS, Results
from utrswitch.results.sample_qc import quality, read_fates

MAX_NAMED = 40  # samples whose names fit beside a figure
MAX_PCA_ROWS = 2000
# Each measure's title, its value without the artefact, and the least range to show.
MEASURES = {
    "three_prime_bias": ("3' bias (per kb)", 0, (-0.4, 0.4)),
    "background": ("Background", 0, (0, 0.1)),
    "noise": ("Noise", 1, (0, 2)),
    "dna_per_kb": ("DNA (per kb)", 0, (0, 10)),
    "end_fade": ("End fade (nt)", 0, (-50, 100)),
    "gc_bias": ("GC bias", 0, (-1.5, 1.5)),
    "duplication": ("Duplication", 1, (1, 2)),
}
_MEASURES_A_ROW = 4
_FATE_COLOURS = (GREY, VERMILION, BLUE, ORANGE, GREEN, PURPLE, SKY, YELLOW)


def principal_components(values: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Samples' scores on two components, and their shares of the variance, from rows by samples; None if too few."""
    values = values[np.isnan(values).mean(axis=1) <= 0.2]
    if min(values.shape) < 3:
        return None
    centred = np.nan_to_num(values - np.nanmean(values, axis=1, keepdims=True))
    centred = centred[np.argsort(centred.var(axis=1), kind="stable")[-MAX_PCA_ROWS:]]
    _, spread, directions = np.linalg.svd(centred, full_matrices=False)
    if spread[0] == 0:
        return None
    return directions[:2].T * spread[:2], spread[:2] ** 2 / (spread**2).sum()


def sample_components(results: Results) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    counts = results.sample_values(COUNTS)
    matrices = {"3'UTR usage": results.sample_values(results.usage_overview), "Expression": np.log2(counts + 10)}
    return {name: found for name, values in matrices.items() if (found := principal_components(values))}


@styled
def plot_pca(results: Results) -> Chart:
    """Samples on the first two principal components of usage and, given counts, of expression."""
    components, groups, table = sample_components(results), sample_groups(results.plan), quality(results)
    chart, grid = panels(len(components), 3.9)
    flagged = table["flags"].notna() if "flags" in table else pd.Series(False, table.index)
    for axes, (name, (scores, shares)) in zip(grid, components.items(), strict=True):
        x, y = (pd.Series(column, table.index) for column in scores.T)
        _scatter_groups(axes, x, y, groups)
        axes.scatter(x[flagged], y[flagged], 190, "none", edgecolors=VERMILION, linewidths=1.3)
        axes.set(title=name, xticks=[], yticks=[])
        axes.set(xlabel=f"Component 1 ({shares[0]:.0%} of variance)", ylabel=f"Component 2 ({shares[1]:.0%})")
        axes.margins(0.14)
        axes.autoscale_view()
        named = [*table.index[flagged], *(table.index[~flagged] if len(table) <= 16 else ())]
        label_points(axes, x[named], y[named], pd.Series(named), most=16)
    legend(chart, groups.colours, groups.markers)
    return chart


@styled
def plot_library_measures(results: Results) -> Chart:
    """The biases and noise of each library, by condition."""
    table, groups = quality(results), sample_groups(results.plan)
    measures = library_measures(results)
    rows = -(-len(measures) // _MEASURES_A_ROW)
    chart, grid = panels(-(-len(measures) // rows), rows * (0.9 + 0.4 * len(groups.colours)), rows, sharey=True)
    for unused in grid[len(measures) :]:
        unused.remove()
    heights = pd.Series(0.0, table.index)
    for depth, group in enumerate(groups.colours):
        samples = groups.samples(group)
        heights[samples] = -depth + np.linspace(0.3, -0.3, len(samples) + 2)[1:-1]
    for axes, name in zip(grid, measures, strict=False):
        title, neutral, usual = MEASURES[name]
        _scatter_groups(axes, table[name], heights, groups)
        axes.axvline(neutral, color=GREY, linewidth=0.8, zorder=0)
        axes.set(title=title, ylim=(0.4 - len(groups.colours), 0.6))
        axes.set_yticks(-np.arange(len(groups.colours)), [clipped(group, 22) for group in groups.colours])
        axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.update_datalim([(limit, 0) for limit in usual])  # so that a trifle looks like one
        axes.autoscale_view(scaley=False)
    return chart


def library_measures(results: Results) -> list[str]:
    table = quality(results)
    return [name for name in MEASURES if name in table and table[name].notna().any()]


@styled
def plot_read_fates(results: Results) -> Chart:
    """The share of each sample's alignment records that was kept, and dropped for each reason."""
    fates = read_fates(results)
    fates = fates.loc[[name for name in sample_groups(results.plan).of_sample if name in fates.index]]
    shares, named = fates.div(fates.sum(axis=1), axis=0).fillna(0), len(fates) <= MAX_NAMED
    chart, (axes,) = panels(1, 1.0 + 0.22 * len(fates) if named else 3.6)
    colours = dict(zip(shares.columns, _FATE_COLOURS, strict=False))
    before = np.zeros(len(shares))
    for reason, colour in colours.items():
        after = before + shares[reason].to_numpy()
        if named:
            axes.barh(np.arange(len(shares)), after - before, 0.75, before, color=colour)
        else:
            edges = np.arange(len(shares) + 1) - 0.5
            axes.stairs(after, edges, baseline=before, orientation="horizontal", fill=True, color=colour)
        before = after
    axes.set(
        xlim=(0, 1), ylim=(len(shares) - 0.5, -0.5), ylabel="" if named else f"{len(shares)} samples, by condition"
    )
    axes.set_yticks(range(len(shares) * named), [clipped(name, 28) for name in shares.index if named])
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    legend(chart, colours, dict.fromkeys(colours, "s"))
    return chart


@styled
def plot_usage_spread(results: Results) -> Chart:
    """The distribution of the long isoform's share over regions, a line for each sample."""
    usage, groups = results.sample_values(results.usage_overview), sample_groups(results.plan)
    chart, (axes,) = panels(1, 3.2)
    shares = np.linspace(0, 1, 201)
    for sample, values in zip(results.plan.samples, usage.T, strict=True):
        if len(known := np.sort(values[~np.isnan(values)])):
            colour = groups.colours[groups.of_sample[sample.name]]
            below = np.searchsorted(known, shares, "right") / len(known)
            axes.plot(shares, below, color=colour, linewidth=1.2 if usage.shape[1] <= MAX_NAMED else 0.4)
    axes.set(xlim=(0, 1), ylim=(0, 1.02), xlabel="Share of the long isoform", ylabel="Regions at or below it")
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_formatter(PercentFormatter(1))
    legend(chart, groups.colours)
    return chart


def _scatter_groups(axes: Axes, x: pd.Series, y: pd.Series, groups: Groups) -> None:
    """Points lie over any labels, which would otherwise hide a close neighbour."""
    size = 46 if len(x) <= MAX_NAMED else 14
    for group, colour in groups.colours.items():
        samples = groups.samples(group)
        axes.scatter(x[samples], y[samples], size, colour, marker=groups.markers[group], linewidths=0, zorder=4)
