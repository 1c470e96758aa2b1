"""A contrast at a glance."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from utrswitch.design.plan import Contrast
from utrswitch.plots.groups import numbers, sample_groups, side_names
from utrswitch.plots.labels import place_labels
from utrswitch.plots.points import call_points, minus_log10
from utrswitch.plots.spec import Axis, Bars, Layer, Line, Plot, Points, clipped, named_columns, padded
from utrswitch.results.palette import GREY, INK, SLATE
from utrswitch.results.reader import SWITCHES, Results, tested_rows

if TYPE_CHECKING:
    from utrswitch.plots.style import Chart

LABELLED = 6
CHANGE = "Change in long isoform (percentage points)"
_SHARES = (-0.03, 1.03)
_ANY_KIND = {"shortened": "ends earlier", "lengthened": "ends later"}


def plot_switches(results: Results, contrast: str | None = None) -> "Chart":
    """The volcano plot, and each region's usage in the target against the reference."""
    from utrswitch.plots.draw import draw

    return draw(switch_plots(results, results.contrast(contrast)))


def switch_plots(run: Results, contrast: Contrast, most_points: int | None = None) -> list[Plot]:
    tested = tested_rows(run.switches(contrast.id)).sort_values("p_value", ignore_index=True)
    cloud = pd.DataFrame({"call": tested["call"], "name": tested["gene_name"], "region": tested["region_id"]})
    volcano = cloud.assign(x=100 * tested["delta_usage"], y=minus_log10(tested["p_value"]))
    usage = cloud.assign(x=tested["usage_reference"], y=tested["usage_target"])
    words = {} if set(tested["event"][tested["call"].isin(SWITCHES)]) <= {"tandem"} else _ANY_KIND
    return [_volcano(volcano, contrast, most_points, words), _usage_against_usage(usage, contrast, most_points, words)]


def _volcano(cloud: pd.DataFrame, contrast: Contrast, most_points: int | None, words: dict[str, str]) -> Plot:
    reach, top = 1.3 * max(10, cloud["x"].abs().max()), 1.14 * max(2, cloud["y"].max())
    limits = (-reach, reach), (-0.02 * top, top)
    best = cloud[cloud["call"].isin(SWITCHES)].drop_duplicates("name")[: 3 * LABELLED]
    return Plot(
        "Size and certainty",
        Axis(CHANGE, limits[0]),
        Axis("Evidence (-log10 p)", limits[1]),
        [Line([0, 0], limits[1], GREY), *call_points(cloud, limits, most_points, words)],
        place_labels(cloud["x"], cloud["y"], best["name"].items(), limits, LABELLED),
        contrast=contrast.id,
    )


def _usage_against_usage(
    cloud: pd.DataFrame, contrast: Contrast, most_points: int | None, words: dict[str, str]
) -> Plot:
    x, y = (Axis(clipped(name, 40), _SHARES, percent=True) for name in side_names(contrast))
    layers: list[Layer] = [Line([0, 1], [0, 1], GREY), *call_points(cloud, (_SHARES, _SHARES), most_points, words)]
    return Plot("Share of the long isoform", x, y, layers, contrast=contrast.id)


def p_value_histogram(tested: pd.DataFrame, kind: str) -> Plot:
    bars = _histogram(tested["p_value"], np.linspace(0, 1, 21))
    even = Line([0, 1], [len(tested) / 20] * 2, INK, dashed=True)
    return Plot(f"{kind} p-values".strip(), Axis("p-value", (0, 1)), Axis("Regions"), [bars, even], height=170)


def shift_histogram(tested: pd.DataFrame, shift: Mapping[str, float]) -> Plot:
    change = 100 * tested["delta_usage"].dropna()
    reach = max([10, *change.abs()])
    bars = _histogram(change, np.linspace(-reach, reach, 42))
    top = 1.05 * max(1, *bars.lengths)
    layers: list[Layer] = [bars]
    if "shift_low" in shift:
        low, high = 100 * shift["shift_low"], 100 * shift["shift_high"]
        layers.append(Bars([(low + high) / 2], [top], INK, thickness=high - low, opacity=0.15))
    if "shift" in shift:
        layers.append(Line([100 * shift["shift"]] * 2, [0, top], INK, width=1.8))
    return Plot("Global shift", Axis(CHANGE, (-reach, reach)), Axis("Regions", (0, top)), layers, height=170)


def _histogram(values: pd.Series, edges: np.ndarray) -> Bars:
    counts = np.histogram(values.dropna(), edges)[0]
    return Bars((edges[1:] + edges[:-1]) / 2, counts, GREY, thickness=0.92 * (edges[1] - edges[0]))


def trend_plots(run: Results, genes: Mapping[str, str], contrast: Contrast | None) -> list[Plot]:
    """Each sample's usage against time, dose or level, for regions given with their genes' names.

    With no contrast, all samples are drawn by condition, at the site chosen blind to the labels.
    """
    levels = {sample.name: sample.condition for sample in run.plan.samples}
    levels = dict(zip(contrast.samples, contrast.levels, strict=True)) if contrast else levels
    groups, values = sample_groups(run.plan, contrast), numbers(list(levels.values()))
    places = [list(groups.colours).index(groups.of_sample[name]) for name in levels]
    x = pd.Series(places if values is None else values, list(levels))
    title = clipped(contrast.variable, 24) if contrast else ""
    across = named_columns([clipped(group, 16) for group in groups.colours], title)
    across = across if values is None else Axis(title, padded(values, 0.1))
    plots = []
    for region, usage in run.usage_matrix(list(genes), contrast).dropna(how="all").iterrows():
        layers: list[Layer] = []
        if x.duplicated().mean() >= 0.5:  # levels have replicates
            means = usage.groupby(x).mean().dropna()
            parts = (means.iloc[:2], means.iloc[2:]) if contrast and contrast.interaction else (means,)
            layers += [Line(part.index.to_numpy(), part, SLATE) for part in parts]
        for group, colour in groups.colours.items():
            own = groups.samples(group)
            layers.append(Points(x[own], usage[own], colour, size=7, names=own))
        plots.append(Plot(clipped(genes[region], 18), across, Axis("Long isoform", _SHARES, True), layers, height=130))
    return plots
