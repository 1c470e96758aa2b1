"""Changes in expression, from the mBeta t-test."""

import numpy as np
import pandas as pd

from utrswitch.design.plan import Contrast
from utrswitch.plots.groups import sample_groups
from utrswitch.plots.points import call_points
from utrswitch.plots.samples import MAX_NAMED
from utrswitch.plots.spec import (
    Axis,
    Bars,
    ColourScale,
    HeatMap,
    Layer,
    Limits,
    Line,
    Plot,
    clipped,
    named_columns,
    padded,
)
from utrswitch.results.palette import CALL_COLOURS, GREY
from utrswitch.results.reader import COUNTS, Results, gene_columns, tested_rows

CALLS = ("up", "down")
HEAT_MAP_ROWS = 40
_T_TICKS = (-10_000, -1000, -100, -10, -3, 0, 3, 10, 100, 1000, 10_000)


def mbeta_plots(run: Results, contrast: Contrast, most_points: int) -> list[Plot]:
    """The MA plot, and the plain t statistic against mBeta's t*."""
    tested = tested_rows(run.mbeta(contrast.id)).sort_values("p_value")
    genes = gene_columns(tested)
    cloud = pd.DataFrame({"call": tested["call"], "name": genes["gene_name"]})
    if run.switch_tables:
        cloud["region"] = genes["gene_id"]
    depth = np.log2(1 + (tested["mean_reference"] + tested["mean_target"]) / 2)
    ma = cloud.assign(x=depth, y=tested["log2_fold_change"])
    ma_limits = padded(ma["x"]), padded(ma["y"])
    statistics = cloud.assign(x=_squeezed(tested["t"]), y=_squeezed(tested["t_star"]))
    t_limits = padded(statistics["x"]), padded(statistics["y"])
    return [
        Plot(
            "MA plot",
            Axis("Mean count (log2)", ma_limits[0]),
            Axis("Fold change (log2)", ma_limits[1]),
            [Line(ma_limits[0], [0, 0], GREY), *call_points(ma, ma_limits, most_points)],
            contrast=contrast.id,
        ),
        Plot(
            "t against t*",
            _t_axis("t", t_limits[0]),
            _t_axis("t*", t_limits[1]),
            [Line(t_limits[0], t_limits[0], GREY), *call_points(statistics, t_limits, most_points)],
            contrast=contrast.id,
        ),
    ]


def _t_axis(title: str, limits: Limits) -> Axis:
    ticks = {float(_squeezed(tick)): f"{tick:,}" for tick in _T_TICKS}
    return Axis(title, limits, ticks={place: text for place, text in ticks.items() if limits[0] <= place <= limits[1]})


def _squeezed(t: pd.Series | float) -> pd.Series:
    """Even near zero, and logarithmic far from it."""
    return np.arcsinh(t / 4)


def expression_heat_map(run: Results, contrast: Contrast, counts: pd.DataFrame) -> Plot:
    """The surest of mBeta's calls, sample by sample."""
    tested = tested_rows(run.mbeta(contrast.id))
    called = tested[tested["call"].isin(CALLS)]
    best = called.assign(size=-called["t_star"].abs()).nsmallest(HEAT_MAP_ROWS, ["p_value", "size"])
    rows = best.sort_values("log2_fold_change")
    keys = counts["gene_id" if run.facts("mbeta").get("mbeta_level") == "gene" else "feature_id"]
    own = keys.isin(rows["feature_id"])
    sums = pd.DataFrame(run.sample_values(COUNTS)[own]).groupby(keys[own].to_numpy()).sum().loc[rows["feature_id"]]
    groups = sample_groups(run.plan, contrast)
    names, samples = pd.Index([sample.name for sample in run.plan.samples]), list(groups.of_sample)
    values = np.log2(sums.to_numpy()[:, names.get_indexer(samples)] + 1)
    values -= values.mean(axis=1, keepdims=True)

    reach = max(1.0, float(np.quantile(np.abs(values), 0.95)))
    genes, scale = gene_columns(rows), ColourScale("log2 to row mean", reach, CALL_COLOURS["down"], CALL_COLOURS["up"])
    layers: list[Layer] = [HeatMap(values, scale, genes["gene_id"].tolist() if run.switch_tables else ())]
    for group, colour in groups.colours.items():
        places = [place for place, own_group in enumerate(groups.of_sample.values()) if own_group == group]
        layers.append(Bars(places, [0.7] * len(places), colour, group, 1, [-1.45] * len(places)))
    pairs = zip(rows["feature_id"], genes["gene_name"], strict=True)
    labels = [clipped(name if name == gene else f"{gene} ({name})", 24) for name, gene in pairs]
    columns = named_columns([clipped(name, 18) for name in samples])
    columns = columns if len(samples) <= MAX_NAMED else Axis("Samples", columns.limits, ticks={})
    down = Axis("", (len(rows) - 0.5, -1.5), ticks=dict(enumerate(labels)))
    return Plot("Surest changes in expression", columns, down, layers, (), 15 * max(8, len(rows)), contrast.id)
