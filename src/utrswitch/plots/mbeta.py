"""Changes in expression, from the mBeta t-test."""

import numpy as np
import pandas as pd
from matplotlib.ticker import FixedLocator

from utrswitch.plots.groups import sample_groups
from utrswitch.plots.points import call_legend, scatter_calls
from utrswitch.plots.samples import MAX_NAMED
from utrswitch.plots.style import Chart, clipped, legend, panels, styled
from utrswitch.results.palette import SLATE
from utrswitch.results.reader import COUNTS, Results, gene_columns, tested_rows

CALLS = ("up", "down")
HEAT_MAP_ROWS = 40
_T_TICKS = (-10_000, -1000, -100, -10, -5, 0, 5, 10, 100, 1000, 10_000)


@styled
def plot_mbeta(results: Results, contrast: str | None = None) -> Chart:
    """The MA plot, and the plain t statistic against mBeta's t*."""
    tested = tested_rows(results.mbeta(contrast))
    chart, (ma, statistics) = panels(2, 4.0)
    depth = np.log2(1 + (tested["mean_reference"] + tested["mean_target"]) / 2)
    scatter_calls(ma, depth, tested["log2_fold_change"], tested["call"])
    ma.axhline(0, color=SLATE, linewidth=0.6)
    ma.set(title="MA plot", xlabel="Mean count (log2)", ylabel="Fold change (log2)")
    scatter_calls(statistics, tested["t"], tested["t_star"], tested["call"])
    for set_scale, axis in (statistics.set_xscale, statistics.xaxis), (statistics.set_yscale, statistics.yaxis):
        set_scale("symlog", linthresh=10, linscale=2)
        axis.set_major_locator(FixedLocator(_T_TICKS))
        axis.set_major_formatter("{x:g}")
    line = np.linspace(tested["t"].min(), tested["t"].max(), 200)
    statistics.plot(line, line, color=SLATE, linewidth=0.6)
    statistics.set(title="t against t*", xlabel="t", ylabel="t*")
    call_legend(chart, tested["call"], CALLS)
    return chart


@styled
def plot_heat_map(results: Results, contrast: str | None = None) -> Chart:
    """The surest of mBeta's calls, sample by sample."""
    tested, counts = tested_rows(results.mbeta(contrast)), results.table(COUNTS)
    if counts is None:
        raise ValueError(f"The heat map is drawn from {COUNTS}, which this run did not write.")
    called = tested[tested["call"].isin(CALLS)]
    best = called.assign(size=-called["t_star"].abs()).nsmallest(HEAT_MAP_ROWS, ["p_value", "size"])
    rows = best.sort_values("log2_fold_change")
    key = "gene_id" if results.facts("mbeta").get("mbeta_level") == "gene" else "feature_id"
    sums = pd.DataFrame(results.sample_values(COUNTS)).groupby(counts[key]).sum().loc[rows["feature_id"]]
    groups = sample_groups(results.plan, results.contrast(contrast))
    names, samples = pd.Index([sample.name for sample in results.plan.samples]), list(groups.of_sample)
    values = np.log2(sums.to_numpy()[:, names.get_indexer(samples)] + 1)
    values -= values.mean(axis=1, keepdims=True)

    chart, (axes,) = panels(1, 1.9 + 0.135 * max(6, len(rows)))
    reach = max(1.0, float(np.quantile(np.abs(values), 0.95)))
    image = axes.imshow(values, "RdBu_r", vmin=-reach, vmax=reach, aspect="auto", interpolation="nearest")
    colours = [groups.colours[group] for group in groups.of_sample.values()]
    axes.bar(range(len(samples)), 0.7, 1, -1.45, color=colours, linewidth=0)
    features, genes = rows["feature_id"], gene_columns(rows)["gene_name"]
    labels = [name if name == gene else f"{gene} ({name})" for name, gene in zip(features, genes, strict=True)]
    axes.set_yticks(range(len(rows)), [clipped(label, 36) for label in labels], size=7.5)
    named = [clipped(name, 18) for name in samples] if len(samples) <= MAX_NAMED else []
    axes.set_xticks(range(len(named)), named, rotation=90 if len(named) > 6 else 0, size=7.5)
    axes.set(xlim=(-0.5, len(samples) - 0.5), ylim=(len(rows) - 0.5, -1.5))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    chart.colorbar(image, shrink=min(1, 18 / len(rows)), extend="both", label="log2 to row mean")
    legend(chart, groups.colours, dict.fromkeys(groups.colours, "s"))
    return chart
