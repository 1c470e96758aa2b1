"""Points marked by their call, and their labels."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from utrswitch.plots.style import Chart, clipped, legend
from utrswitch.results.palette import CALL_COLOURS

MARKERS = {"none": "o", "shortened": "v", "lengthened": "^", "down": "v", "up": "^"}
LABELLED = 6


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
