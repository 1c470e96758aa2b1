"""A plot in the form that Plotly.js draws."""

from html import escape
from typing import Any

from utrswitch.plots.spec import Axis, Bars, ColourScale, HeatMap, Label, Layer, Plot, Points, clipped
from utrswitch.report.page.packing import number_list
from utrswitch.results.palette import INK, SLATE

_SYMBOLS = {
    "o": "circle",
    "s": "square",
    "^": "triangle-up",
    "v": "triangle-down",
    "<": "triangle-left",
    ">": "triangle-right",
    "D": "diamond",
    "P": "cross",
    "X": "x",
    "ring": "circle-open",
}
_TOP, _BOTTOM, _LEGEND_ROW, _LETTER = 30, 46, 22, 6.5  # pixels
_LETTERS_ACROSS = 96


def plotly_figure(plot: Plot, columns: int) -> dict[str, Any]:
    layout = {
        "title": {"text": f"<b>{_text(plot.title)}</b>", "font": {"size": 14}, "x": 0.01, "xanchor": "left"},
        "height": figure_height(plot, columns),
        "margin": {"t": _TOP, "r": 12, "b": _BOTTOM, "l": 20},
        "font": {"family": "Helvetica, Arial, sans-serif", "size": 12, "color": INK},
        "xaxis": _axis(plot.x)
        | {"nticks": 4 if columns > 2 else 7}
        | ({"tickangle": -90} if _upright_names(plot, columns) else {}),
        "yaxis": _axis(plot.y),
        "showlegend": bool(_legend_rows(plot, columns)),
        "legend": {
            "orientation": "h",
            "yref": "container",
            "y": 0,
            "yanchor": "bottom",
            "traceorder": "normal",
            "itemsizing": "constant",
        },
        "annotations": list(map(_annotation, plot.labels)),
        "barmode": "overlay",
        "hovermode": "closest",
        "dragmode": "zoom" if plot.contrast else False,
    }
    return {"data": [_trace(layer, plot) for layer in plot.layers], "layout": layout, "contrast": plot.contrast}


def figure_height(plot: Plot, columns: int) -> int:
    """Known beforehand, so that the page does not jump as plots are drawn."""
    return int(_TOP + plot.height + _BOTTOM + _upright_names(plot, columns) + _LEGEND_ROW * _legend_rows(plot, columns))


def _legend_rows(plot: Plot, columns: int) -> int:
    lengths = [min(30, len(layer.name)) + 7 for layer in plot.layers if not isinstance(layer, HeatMap) and layer.name]
    return -(-sum(lengths) * columns // _LETTERS_ACROSS)


def _upright_names(plot: Plot, columns: int) -> float:
    lengths = [len(name) for name in (plot.x.ticks or {}).values()]
    crowded = sum(lengths) + 2 * len(lengths) > _LETTERS_ACROSS / columns
    return _LETTER * max(lengths) if crowded else 0


def _text(words: str) -> str:
    """Plotly obeys some tags in any text, and takes what lies between dollars for a formula."""
    return escape(str(words), quote=False).replace("$", "&#36;").replace("\n", "<br>")


def _axis(axis: Axis) -> dict[str, Any]:
    look: dict[str, Any] = {"type": "linear", "showgrid": False, "zeroline": False, "showline": True}
    look |= {"title": {"text": _text(axis.title), "standoff": 6, "font": {"size": 12}}, "automargin": True}
    look |= {"linecolor": SLATE, "ticks": "outside", "ticklen": 3, "tickfont": {"size": 11}, "nticks": 7}
    if axis.limits:
        look["range"] = list(map(float, axis.limits))
    if axis.percent:
        look["tickformat"] = ".0%"
    if axis.ticks:
        look |= {"tickvals": list(map(float, axis.ticks)), "ticktext": list(map(_text, axis.ticks.values()))}
    elif axis.ticks is not None:
        look |= {"showticklabels": False, "ticks": ""}
    return look


def _annotation(label: Label) -> dict[str, Any]:
    places = dict(zip(("x", "y", "ax", "ay"), map(float, (*label.point, *label.middle)), strict=True))
    leader = {"axref": "x", "ayref": "y", "arrowhead": 0, "arrowwidth": 0.6, "arrowcolor": SLATE, "standoff": 4}
    return {"text": _text(label.text), "font": {"size": 11}, "borderpad": 0, **places, **leader}


def _trace(layer: Layer, plot: Plot) -> dict[str, Any]:
    if isinstance(layer, HeatMap):
        return _heat_map(layer)
    trace: dict[str, Any] = {"name": _text(clipped(layer.name, 30)), "showlegend": bool(layer.name)}
    if isinstance(layer, Bars):
        return trace | _bars(layer)
    trace |= {"type": "scatter", "x": number_list(layer.x), "y": number_list(layer.y), "hoverinfo": "skip"}
    if isinstance(layer, Points):
        return trace | _points(layer, plot)
    dash = "dash" if layer.dashed else "solid"
    return trace | {"mode": "lines", "line": {"color": layer.colour, "width": layer.width, "dash": dash}}


def _points(points: Points, plot: Plot) -> dict[str, Any]:
    marker: dict[str, Any] = {"color": points.colour, "size": points.size, "symbol": _SYMBOLS[points.marker]}
    if points.shades:
        values, scale = points.shades
        marker |= {"color": number_list(values), "cmin": -scale.limit, "cmax": scale.limit, **_colours(scale)}
    trace: dict[str, Any] = {"mode": "markers", "marker": marker}
    if len(points.names):
        measured = [name for name, axis in (("x", plot.x), ("y", plot.y)) if axis.ticks is None]
        trace |= {"text": list(map(_text, points.names)), "hoverinfo": "+".join([*measured, "text"])}
    return trace | {"meta": {"regions": list(points.regions)}}


def _bars(bars: Bars) -> dict[str, Any]:
    across, along = "yx" if bars.horizontal else "xy"
    return {
        "type": "bar",
        "orientation": "h" if bars.horizontal else "v",
        across: number_list(bars.places),
        along: number_list(bars.lengths),
        "base": 0 if bars.starts is None else number_list(bars.starts),
        "width": float(bars.thickness),
        "marker": {"color": bars.colour, "opacity": bars.opacity, "line": {"width": 0}},
        "hoverinfo": "skip",
    }


def _heat_map(heat_map: HeatMap) -> dict[str, Any]:
    limits = {"zmin": -heat_map.scale.limit, "zmax": heat_map.scale.limit}
    cells = {"z": list(map(number_list, heat_map.values)), "meta": {"regions": list(heat_map.regions)}}
    hover = {"hoverongaps": False, "hovertemplate": "%{y}<br>%{x}<br>%{z:.2f}<extra></extra>"}
    return {"type": "heatmap", **cells, **limits, **hover, **_colours(heat_map.scale)}


def _colours(scale: ColourScale) -> dict[str, Any]:
    title = {"text": _text(scale.title), "side": "right", "font": {"size": 11}}
    bar = {"title": title, "thickness": 10, "len": 200, "lenmode": "pixels", "outlinewidth": 0}
    return {"colorscale": list(zip((0, 0.5, 1), scale.colours, strict=True)), "colorbar": bar}
