"""The variation between libraries that the test learnt, as edgeR's dispersion plot shows its own."""

import numpy as np
import pandas as pd

from utrswitch.design.plan import Contrast
from utrswitch.plots.points import thinned
from utrswitch.plots.spec import Axis, Layer, Limits, Line, Plot, Points, padded
from utrswitch.results.palette import BLUE, GREY, INK, VERMILION
from utrswitch.results.reader import UTR_EVENTS, Results, tested_rows

_CLOUDS = {"variance_observed": ("seen in replicates", GREY), "variance_used": ("used by the test", BLUE)}
_CURVES = {"variance_trend": ("fit", VERMILION, False), "variance_counting": ("counting alone", INK, True)}
_STEPS = 14


def variance_plot(run: Results, contrast: Contrast, most_points: int) -> Plot | None:
    """None if the run saved no fit."""
    path = run.folder / contrast.id / "tests.parquet"
    if not path.is_file() or "variance_used" not in (rows := pd.read_parquet(path)):
        return None
    rows = tested_rows(rows[rows["event"].isin(UTR_EVENTS) & (rows["variance_used"] > 0)]).sort_values("p_value")
    if rows.empty:
        return None
    depth = np.log10((rows["reads_reference"] + rows["reads_target"]).astype(float).clip(lower=1))
    variances = rows[[*_CLOUDS, *_CURVES]].astype(float)
    floor = variances[list(_CURVES)].where(variances > 0).min().min() / 4  # replicates can agree exactly, by chance
    spreads = np.log10(variances.clip(lower=floor)) / 2
    limits = padded(depth), padded(spreads.to_numpy().ravel())
    layers: list[Layer] = []
    for key, (name, colour) in _CLOUDS.items():
        cloud = thinned(rows.assign(x=depth, y=spreads[key]).dropna(subset="y"), limits, most_points)
        if len(cloud):
            names, regions = cloud["gene_name"].tolist(), cloud["region_id"].tolist()
            layers.append(Points(cloud["x"], cloud["y"], colour, name, size=4, names=names, regions=regions))
    steps = pd.qcut(depth, max(1, min(_STEPS, len(rows) // 8)), labels=False, duplicates="drop")
    medians = spreads.assign(depth=depth).groupby(steps).median()
    layers += [
        Line(medians["depth"], medians[key], colour, name, 2, dash) for key, (name, colour, dash) in _CURVES.items()
    ]
    x, y = _log_axis("Reads in the region", limits[0]), _log_axis("Standard deviation of the log odds", limits[1])
    return Plot("Variation between libraries", x, y, layers, contrast=contrast.id)


def _log_axis(title: str, limits: Limits) -> Axis:
    leading = (1, 3) if limits[1] - limits[0] < 4 else (1,)
    values = [first * 10.0**power for power in range(-6, 10) for first in leading]
    inside = [value for value in values if limits[0] <= np.log10(value) <= limits[1]]
    return Axis(title, limits, ticks={float(np.log10(value)): f"{value:,.10g}" for value in inside})
