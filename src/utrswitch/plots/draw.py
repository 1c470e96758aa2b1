"""Draws plots with matplotlib, for the PDF and for notebooks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator, PercentFormatter

from utrswitch.plots.spec import Axis, Bars, ColourScale, HeatMap, Layer, Line, Plot, Points, clipped
from utrswitch.plots.style import WIDTH, Chart, styled
from utrswitch.results.palette import SLATE

_PIXELS_AN_INCH, _POINTS_A_PIXEL = 96, 0.75
_LETTERS_ACROSS = 100
_MOST_VECTOR_POINTS = 2000


@styled
def draw(plots: Sequence[Plot], columns: int = 2) -> Chart:
    columns = min(columns, len(plots))
    rows = -(-len(plots) // columns)
    height = max(plot.height / _PIXELS_AN_INCH + _room_for_names(plot.x, columns) for plot in plots) + 0.9
    chart = Chart(figsize=(WIDTH, rows * height + 0.3), layout="constrained")
    for place, plot in enumerate(plots, 1):
        _draw_plot(chart, chart.add_subplot(rows, columns, place), plot, columns)
    entries = {
        name: handle for axes in chart.axes for handle, name in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if entries:
        across = max(1, _LETTERS_ACROSS // (max(map(len, entries)) + 6))
        chart.legend(entries.values(), entries, loc="outside lower center", ncols=across)
    return chart


def _draw_plot(chart: Chart, axes: Axes, plot: Plot, columns: int) -> None:
    for depth, layer in enumerate(plot.layers):
        _draw_layer(chart, axes, layer, 1 + depth / len(plot.layers))
    for label in plot.labels:
        leader = {"arrowstyle": "-", "color": SLATE, "linewidth": 0.5, "shrinkA": 0, "shrinkB": 3}
        look: dict[str, Any] = {"ha": "center", "va": "center", "size": 8, "in_layout": False, "arrowprops": leader}
        axes.annotate(label.text, label.point, label.middle, **look)
    axes.set(title=plot.title, xlabel=plot.x.title, ylabel=plot.y.title)
    for drawn, set_limits, axis in (axes.xaxis, axes.set_xlim, plot.x), (axes.yaxis, axes.set_ylim, plot.y):
        if axis.ticks is not None:
            drawn.set_ticks(list(axis.ticks), list(axis.ticks.values()))
        else:
            drawn.set_major_locator(MaxNLocator(4 if columns > 2 else 6, steps=[1, 2, 5, 10]))
        if axis.percent:
            drawn.set_major_formatter(PercentFormatter(1, 0))
        if axis.limits:
            set_limits(axis.limits)
    if _room_for_names(plot.x, columns):
        axes.tick_params(axis="x", labelrotation=90)


def _room_for_names(axis: Axis, columns: int) -> float:
    """Inches for the names under an axis, if they must stand upright."""
    lengths = [len(name) for name in (axis.ticks or {}).values()]
    crowded = lengths and (max(lengths) + 1) * len(lengths) > 0.8 * _LETTERS_ACROSS / columns
    return 0.07 * max(lengths) if crowded else 0


def _draw_layer(chart: Chart, axes: Axes, layer: Layer, zorder: float) -> None:
    if isinstance(layer, HeatMap):
        image = axes.imshow(layer.values, aspect="auto", interpolation="nearest", **_colour_options(layer.scale))
        chart.colorbar(image, shrink=min(1, 15 / len(layer.values)), label=layer.scale.title)
        return
    # The space keeps a leading _ from hiding a name.
    look: dict[str, Any] = {"label": " " + clipped(layer.name, 30) if layer.name else None, "zorder": zorder}
    if isinstance(layer, Line):
        style = "--" if layer.dashed else "-"
        axes.plot(np.array(layer.x), np.array(layer.y), style, c=layer.colour, lw=layer.width * _POINTS_A_PIXEL, **look)
    elif isinstance(layer, Bars):
        bars = axes.barh if layer.horizontal else axes.bar
        starts = 0 if layer.starts is None else np.array(layer.starts)
        bars(layer.places, layer.lengths, layer.thickness, starts, color=layer.colour, alpha=layer.opacity, **look)
    else:
        _draw_points(chart, axes, layer, look)


def _draw_points(chart: Chart, axes: Axes, points: Points, look: dict[str, Any]) -> None:
    look |= {"s": (points.size * _POINTS_A_PIXEL) ** 2, "rasterized": len(points.x) > _MOST_VECTOR_POINTS}
    if points.shades:
        values, scale = points.shades
        drawn = axes.scatter(points.x, points.y, c=values, linewidths=0, **_colour_options(scale), **look)
        chart.colorbar(drawn, label=scale.title)
    elif points.marker == "ring":
        axes.scatter(points.x, points.y, facecolors="none", edgecolors=points.colour, linewidths=1.3, **look)
    else:
        axes.scatter(points.x, points.y, color=points.colour, marker=points.marker, linewidths=0, **look)


def _colour_options(scale: ColourScale) -> dict[str, Any]:
    return {"cmap": LinearSegmentedColormap.from_list("", scale.colours), "vmin": -scale.limit, "vmax": scale.limit}
