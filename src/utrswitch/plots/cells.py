"""Single cells: the length of 3'UTRs by type, and over an embedding."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from utrswitch.plots.labels import place_labels
from utrswitch.plots.spec import (
    Axis,
    Bars,
    ColourScale,
    HeatMap,
    Layer,
    Line,
    Plot,
    Points,
    clipped,
    named_columns,
    named_rows,
    padded,
)
from utrswitch.results.palette import CALL_COLOURS, GREY, INK
from utrswitch.results.reader import SWITCHES, Results, tested_rows

MOST_GENES, MOST_SLIDES = 48, 6
FEWEST_CELLS = 10  # for a donor's mean
_SPOTS_ACROSS = 80
_TRIFLE = 0.03  # scales reach at least this score, so that a smaller difference looks small
_SHORT, _LONG = (CALL_COLOURS[call] for call in SWITCHES)


def type_lengths_plot(cells: pd.DataFrame) -> Plot | None:
    donors = cells[cells["cell_type"] != "NA"].groupby(["cell_type", "donor"])["score"].agg(["mean", "count"])
    donors = donors[donors["count"] >= FEWEST_CELLS].reset_index()
    if donors.empty:
        return None
    means = donors.groupby("cell_type")["mean"].mean().sort_values(ascending=False)
    places = np.arange(len(means))
    layers: list[Layer] = [
        Bars(places[own], means[own], colour, horizontal=True, opacity=0.5)
        for own, colour in (((means < 0).to_numpy(), _SHORT), ((means >= 0).to_numpy(), _LONG))
    ]
    rows = means.index.get_indexer(donors["cell_type"])
    layers += [
        Line([0, 0], [-0.5, len(means)], GREY),
        Points(donors["mean"], rows, INK, size=5, names=donors["donor"].tolist()),
    ]
    across = Axis("Score of 3'UTR length", padded([-_TRIFLE, _TRIFLE, *donors["mean"]]))
    down = named_rows([clipped(name, 28) for name in means.index])
    return Plot("Overall 3'UTR length", across, down, layers, height=max(90, 17 * len(means)))


def switches_by_type(run: Results, contrasts: Mapping[str, str]) -> Plot | None:
    """Each type brings its surest genes in turn. Genes are ordered by the type that brought them."""
    tables = [
        tested_rows(run.switch_tables[name]).assign(column=place)
        for place, name in enumerate(contrasts.values())
        if name in run.switch_tables
    ]
    rows = pd.concat(tables, ignore_index=True).sort_values("p_value") if tables else pd.DataFrame({"call": []})
    if (called := rows[rows["call"].isin(SWITCHES)]).empty:
        return None
    called = called.drop_duplicates("gene_id")
    top = called.iloc[called.groupby("column").cumcount().argsort(kind="stable")][:MOST_GENES]
    top = top.sort_values(["column", "delta_usage"])
    rows = rows.assign(row=pd.Index(top["region_id"]).get_indexer(rows["region_id"])).query("row >= 0")
    values = np.full((len(top), len(contrasts)), np.nan)
    values[rows["row"], rows["column"]] = 100 * rows["delta_usage"]
    scale = ColourScale("Change in long isoform (points)", max(10, np.nanquantile(np.abs(values), 0.98)), _SHORT, _LONG)
    calls = rows[rows["call"].isin(SWITCHES)]
    return Plot(
        "Top switches by type",
        named_columns([clipped(name, 22) for name in contrasts]),
        named_rows([clipped(name, 18) for name in top["gene_name"]]),
        [HeatMap(values, scale, top["region_id"].tolist()), Points(calls["column"], calls["row"], INK, size=4)],
        height=15 * max(14, len(top)),
    )


def embedding_plots(cells: pd.DataFrame, name: str | None) -> list[Plot]:
    """One plot or, of spatial data, one for each of the first slides."""
    if "x" not in cells or (cells := cells.dropna(subset=["x", "y", "score"])).empty:
        return []
    if name != "spatial":
        return [_embedding(cells, "3'UTR length of cells", name or "Coordinate", named=True)]
    slides = list(cells.groupby("sample"))[:MOST_SLIDES]
    return [_embedding(own, clipped(sample, 40), "Position", named=False) for sample, own in slides]


def _embedding(cells: pd.DataFrame, title: str, axis: str, named: bool) -> Plot:
    limits = padded(cells["x"], 0.12), padded(cells["y"], 0.12)
    spot = [
        ((cells[key] - low) / (high - low) * _SPOTS_ACROSS).round()
        for key, (low, high) in zip("xy", limits, strict=True)
    ]
    by_spot = cells.groupby([part.to_numpy() for part in spot])
    spots = by_spot[["x", "y", "score"]].mean()
    scale = ColourScale("Score of 3'UTR length", max(_TRIFLE, spots["score"].abs().quantile(0.95)), _SHORT, _LONG)
    names = by_spot["cell_type"].first().tolist()
    layers = [Points(spots["x"], spots["y"], size=7 if named else 5, names=names, shades=(spots["score"], scale))]
    labels = []
    if named:
        types = cells[cells["cell_type"] != "NA"].groupby("cell_type")
        middles = types[["x", "y"]].median().loc[types.size().sort_values(ascending=False).index]
        points = pd.concat([middles, spots])
        labels = place_labels(points["x"], points["y"], enumerate(middles.index), limits, len(middles), (680, 500))
    x, y = (Axis(f"{axis} {number}", own, ticks={}) for number, own in enumerate(limits, 1))
    return Plot(title, x, y, layers, labels, height=520 if named else 340)
