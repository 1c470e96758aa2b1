"""Clouds of points, marked by their call."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from utrswitch.plots.spec import Limits, Points
from utrswitch.results.palette import CALL_COLOURS

MARKERS = {"none": "o", "shortened": "v", "lengthened": "^", "down": "v", "up": "^"}
_MOST_IN_A_LAYER, _MOST_IN_ALL = 2500, 12_000  # a browser is slow with many more, and the page large


def points_allowed(plots: int) -> int:
    return int(np.clip(_MOST_IN_ALL // plots, 200, _MOST_IN_A_LAYER))


def minus_log10(p_values: pd.Series) -> pd.Series:
    return -np.log10(p_values.astype(float).clip(lower=1e-300))


def call_points(
    cloud: pd.DataFrame, limits: tuple[Limits, Limits], most: int | None = None, words: Mapping[str, str] | None = None
) -> list[Points]:
    """A layer for each call. `cloud` has x, y, call, name and region, surest first."""
    layers, words = [], {"none": "no call", **(words or {})}
    for call, marker in MARKERS.items():
        if len(own := cloud[cloud["call"] == call]):
            name, colour = f"{words.get(call, call)} ({len(own):,})", CALL_COLOURS[call]
            own = thinned(own.dropna(subset=["x", "y"]), limits, most)
            regions = own["region"].tolist() if "region" in own else []
            size = float(np.clip(14 - 2.6 * np.log10(len(own) + 1), 5, 10)) * (0.7 if call == "none" else 1)
            layers.append(Points(own["x"], own["y"], colour, name, marker, size, own["name"].tolist(), regions))
    return layers


def thinned(cloud: pd.DataFrame, limits: tuple[Limits, Limits], most: int | None) -> pd.DataFrame:
    """Of points that would lie on one another, only the first."""
    low, high = np.transpose(limits)
    cells = 250.0
    while most and len(cloud) > most:
        spots = ((cloud[["x", "y"]] - low) / (high - low) * cells).round()
        cloud, cells = cloud[~spots.duplicated()], cells / 1.3
    return cloud
