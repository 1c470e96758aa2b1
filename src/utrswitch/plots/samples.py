"""Quality of the samples."""

import numpy as np
import pandas as pd

from utrswitch.plots.groups import Groups, sample_groups
from utrswitch.plots.labels import place_labels
from utrswitch.plots.spec import Axis, Bars, Layer, Line, Plot, Points, clipped, named_rows, padded
from utrswitch.results.palette import BLUE, GREEN, GREY, ORANGE, PURPLE, SKY, VERMILION, YELLOW
from utrswitch.results.reader import COUNTS, Results
from utrswitch.results.sample_qc import hidden_factors, quality, read_fates

MAX_LABELLED = 16
MAX_LINES = 200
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
    matrices = {"3'UTR usage": results.utr_usage, "Expression": np.log2(counts + 10)}
    return {name: found for name, values in matrices.items() if (found := principal_components(values))}


def component_plots(run: Results) -> list[Plot]:
    """Samples on the first two principal components of usage and, given counts, of expression."""
    groups, table = sample_groups(run.plan), quality(run)
    flagged = table["flags"].notna().to_numpy() if "flags" in table else np.zeros(len(table), bool)
    named = [*np.flatnonzero(flagged), *(np.flatnonzero(~flagged) if len(table) <= MAX_LABELLED else ())]
    plots = []
    for name, (scores, shares) in sample_components(run).items():
        x, y = (pd.Series(column, table.index) for column in scores.T)
        limits = padded(x, 0.2), padded(y, 0.2)
        rings = [Points(x[flagged], y[flagged], VERMILION, "flagged", "ring", 18)] if flagged.any() else []
        plots.append(
            Plot(
                name,
                Axis(f"Component 1 ({shares[0]:.0%} of variance)", limits[0], ticks={}),
                Axis(f"Component 2 ({shares[1]:.0%})", limits[1], ticks={}),
                [*_group_points(x, y, groups, in_legend=True), *rings],
                place_labels(x, y, ((place, table.index[place]) for place in named), limits, MAX_LABELLED),
            )
        )
    return plots


def library_measures(run: Results) -> list[str]:
    table = quality(run)
    return [name for name in MEASURES if name in table and table[name].notna().any()]


def measure_plots(run: Results) -> list[Plot]:
    """The biases and noise of each library, by condition."""
    table, groups = quality(run), sample_groups(run.plan)
    return [_by_condition(table[name], groups, *MEASURES[name]) for name in library_measures(run)]


def hidden_factor_plots(run: Results) -> list[Plot]:
    groups = sample_groups(run.plan)
    return [_by_condition(scores, groups, name, 0, (0, 0), True) for name, scores in hidden_factors(run).items()]


def _by_condition(
    values: pd.Series, groups: Groups, title: str, neutral: float, usual: tuple[float, float], named: bool = False
) -> Plot:
    """The axis takes in the `usual` range, so that a trifle looks like one."""
    heights = pd.Series(0.0, values.index)
    for row, group in enumerate(groups.colours):
        samples = groups.samples(group)
        heights[samples] = row + np.linspace(-0.4, 0.4, len(samples) + 2)[1:-1]
    rows = named_rows([clipped(group, 18) for group in groups.colours])
    limits = padded([*values, *usual], 0.2 if named else 0.06), (len(groups.colours) - 0.5, -0.5)
    layers: list[Layer] = [Line([neutral] * 2, limits[1], GREY), *_group_points(values, heights, groups)]
    if not named or len(values) > MAX_LABELLED:
        return Plot(title, Axis("", limits[0]), rows, layers, height=30 * max(2, len(groups.colours)))
    labels = place_labels(values, heights, enumerate(values.index), limits, MAX_LABELLED)
    return Plot(title, Axis("Score", limits[0]), rows, layers, labels)


def read_fates_plot(run: Results) -> Plot:
    """The share of each sample's alignment records that was kept, and dropped for each reason."""
    fates = read_fates(run)
    fates = fates.loc[[name for name in sample_groups(run.plan).of_sample if name in fates.index]]
    shares, named = fates.div(fates.sum(axis=1), axis=0).fillna(0), len(fates) <= MAX_NAMED
    starts = shares.cumsum(axis=1) - shares
    layers = [
        Bars(np.arange(len(shares)), shares[fate], colour, fate, 0.75 if named else 1, starts[fate], horizontal=True)
        for fate, colour in zip(shares.columns, _FATE_COLOURS, strict=False)
    ]
    rows = named_rows([clipped(name, 24) for name in shares.index])
    rows = rows if named else Axis(f"{len(shares):,} samples, by condition", rows.limits, ticks={})
    height = 20 * max(3, len(shares)) if named else 280
    return Plot("Reads kept and dropped", Axis("Alignment records", (0, 1), True), rows, layers, height=height)


def usage_spread_plot(run: Results) -> Plot:
    """The distribution of the long isoform's share over regions, a line for each sample."""
    usage, groups = run.utr_usage, sample_groups(run.plan)
    columns = {
        sample.name: np.sort(values[~np.isnan(values)])
        for sample, values in zip(run.plan.samples, usage.T, strict=True)
    }
    shares, step = np.linspace(0, 1, 101), -(-len(columns) // MAX_LINES)
    layers = []
    for group, colour in groups.colours.items():
        known = [columns[name] for name in groups.samples(group)[::step] if len(columns[name])]
        below = [np.append(np.searchsorted(own, shares, "right") / len(own), np.nan) for own in known]
        if below:  # one line with gaps, so that the group is named once
            across = np.tile(np.append(shares, np.nan), len(below))
            layers.append(Line(across, np.concatenate(below), colour, group, 1.5 if len(columns) <= MAX_NAMED else 0.5))
    x, y = Axis("Share of the long isoform", (0, 1), True), Axis("Regions at or below it", (0, 1.02), True)
    return Plot("Usage in each sample", x, y, layers)


def _group_points(x: pd.Series, y: pd.Series, groups: Groups, in_legend: bool = False) -> list[Points]:
    size, layers = 9 if len(x) <= MAX_NAMED else 5, []
    for group, colour in groups.colours.items():
        own = groups.samples(group)
        layers.append(Points(x[own], y[own], colour, group if in_legend else "", groups.markers[group], size, own))
    return layers
