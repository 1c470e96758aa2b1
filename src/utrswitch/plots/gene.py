"""One gene, as in a genome browser: a lane for each sample, and the gene model beneath."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from utrswitch.plots.gene_model import draw_model, feature_names, mark_site
from utrswitch.plots.gene_view import BINS, GeneView, gene_view
from utrswitch.plots.groups import side_names
from utrswitch.plots.spec import clipped
from utrswitch.plots.style import WIDTH, Chart, styled
from utrswitch.results.palette import GREY, INK, SLATE
from utrswitch.results.reader import SWITCHES, Results
from utrswitch.results.wording import KINDS, status_words

MAX_LANES = 16  # past this, a lane holds a whole group
PEAK = 0.86  # of a lane's height
_TOP, _BOTTOM, _MODEL_ROW = 0.85, 0.55, 0.23  # inches
_HEADINGS = {"density": "Read density", "ends": "3' ends of reads", "shares": "Each site's share of the gene"}

Lane = tuple[str, str, list[str]]  # label, colour, samples


@styled
def plot_gene(results: Results, gene: str, contrast: str | None = None) -> Chart:
    """Draw a gene, given by symbol, ID or region ID: in this contrast, or in the one where it changes most surely."""
    view = gene_view(results, gene, contrast)
    lanes, features = _lanes(view), feature_names(view)
    lane_height = 0.42 if len(view.groups.of_sample) <= MAX_LANES else 0.8
    reads_height, model_height = max(1.0, lane_height * len(lanes)), _MODEL_ROW * len(features) + 0.1
    height = _TOP + reads_height + model_height + _BOTTOM
    chart = Chart(figsize=(WIDTH, height), label=view.row["gene_name"])

    def place(left: float, width: float, bottom: float, tall: float) -> Axes:
        return chart.add_axes((left, bottom / height, width, tall / height))

    width = 0.65 if view.usage else 0.8
    reads, model = place(0.17, width, _BOTTOM + model_height, reads_height), place(0.17, width, _BOTTOM, model_height)
    _draw_reads(reads, view, lanes)
    draw_model(model, view, features)
    for axes in reads, model:
        axes.set_xlim((view.left, view.right) if view.row["strand"] == "+" else (view.right, view.left))
        mark_site(axes, view.row)
    if view.usage:
        _draw_usage(place(0.855, 0.12, _BOTTOM + model_height, reads_height), view, lanes)
    chart.text(0.015, 1 - 0.27 / height, clipped(view.row["gene_name"], 60), size=13, weight="bold")
    verdict = _verdict(view)
    chart.text(0.015, 1 - 0.49 / height, verdict, size=min(9.5, 1180 / len(verdict)))
    return chart


def _lanes(view: GeneView) -> list[Lane]:
    groups = view.groups
    if len(groups.of_sample) <= MAX_LANES:
        return [(name, groups.colours[group], [name]) for name, group in groups.of_sample.items()]
    return [(group, colour, groups.samples(group)) for group, colour in groups.colours.items()]


def _verdict(view: GeneView) -> str:
    row, contrast = view.row, view.contrast
    if contrast is None:
        return "No comparison was made for this gene."
    if row["status"] != "tested":
        return f"Not tested in {clipped(contrast.id, 50)}: {status_words(row['status']).phrase.removeprefix('with ')}."
    words = _call_words(row["event"], row["call"])
    if contrast.kind == "interaction":
        return f"{words} in the interaction {clipped(contrast.id, 60)} (q = {row['q_value']:.2g})"
    reference, target = (clipped(name, 26) for name in side_names(contrast))
    words += f" in {target}"
    if None not in (row["usage_reference"], row["usage_target"]):
        words += f": long isoform {row['usage_target']:.0%}, against {row['usage_reference']:.0%} in {reference}"
    interval = ""
    if "delta_usage_low" in row:
        low, high = 100 * row["delta_usage_low"], 100 * row["delta_usage_high"]
        interval = f"95% interval {low:+z.0f} to {high:+z.0f} points, "
    return f"{words} ({interval}q = {row['q_value']:.2g})"


def _call_words(event: str, call: str) -> str:
    if call not in SWITCHES:
        return "No call"
    words = f"{'intronic site ' * (event == 'intronic')}{KINDS[event].call(call)}"
    return words[0].upper() + words[1:]


def _draw_reads(axes: Axes, view: GeneView, lanes: list[Lane]) -> None:
    beside = axes.get_yaxis_transform()
    for depth, (label, colour, samples) in enumerate(lanes):
        floor = len(lanes) - 1 - depth
        profiles = [_shaped(view, view.profiles[name]) for name in samples if name in view.profiles]
        mean = np.mean(profiles, axis=0)
        if view.kind == "density":
            axes.fill_between(view.positions, floor, floor + PEAK * mean, color=colour, linewidth=0, alpha=0.7)
            for profile in profiles if len(profiles) > 1 else ():
                axes.plot(view.positions, floor + PEAK * profile, color=INK, linewidth=0.3, alpha=0.3)
            for side in _sides(view):
                ends = view.positions[side[[0, -1]]]
                axes.plot(ends, [floor + PEAK * mean[side].mean()] * 2, color=INK, linewidth=0.8)
        else:
            width, seen = 6 if view.kind == "shares" else 1.6, mean > 0
            axes.vlines(view.positions[seen], floor, floor + PEAK * mean[seen], colour, linewidth=width, zorder=3)
        axes.axhline(floor, color=colour, linewidth=0.6, clip_on=False)
        axes.text(-0.012, floor + 0.56, clipped(label, 20), transform=beside, ha="right", size=8.5)
        note = _lane_note(view, samples, len(profiles))
        axes.text(-0.012, floor + 0.43, note, transform=beside, ha="right", va="top", size=7, color=SLATE)
    if not len(view.positions):
        axes.text(
            0.5, 0.5, "Reads cannot be drawn without the folder coverage/.", transform=axes.transAxes, ha="center"
        )
    axes.set_ylim(0, len(lanes))
    axes.set_title(_HEADINGS[view.kind], size=8.5, weight="normal", color=SLATE, pad=3)
    axes.set_axis_off()


def _sides(view: GeneView) -> list[np.ndarray]:
    """The bins before the site, and those past it, where both lie in one exon."""
    row = view.row
    if row["site"] is None or row.get("event", "tandem") != "tandem":
        return []
    first, last = view.span
    spans = sorted((first, row["site"])), sorted((row["site"], row["end_used"] or last))
    return [
        bins for low, high in spans if len(bins := np.flatnonzero((low < view.positions) & (view.positions < high)))
    ]


def _lane_note(view: GeneView, samples: list[str], drawn: int) -> str:
    if len(view.groups.of_sample) > MAX_LANES:
        return f"{drawn} of {len(samples)} samples" if drawn < len(samples) else f"{drawn} samples"
    group = view.groups.of_sample[samples[0]]
    if view.contrast and group.replace(".", "").isdigit():
        group = f"{view.contrast.variable} {group}"
    total = view.totals.get(samples[0])
    return (
        clipped(group, 26)
        if total is None
        else f"{clipped(group, min(13, 21 - len(view.unit)))}, {total:,.0f} {view.unit}"
    )


def _shaped(view: GeneView, values: np.ndarray) -> np.ndarray:
    """From 0 to 1. Density is smoothed over as many bins as hold about 25 reads, alike in every sample."""
    if view.kind == "density":
        typical = np.median([profile.sum() for profile in view.profiles.values()])
        window = np.hanning(2 * int(np.clip(25 * BINS / (typical + 1), 7, 20)) + 1)
        exons = [exon for region in view.gene_regions for exon in (*region.exons, (region.start, region.end))]
        ends = [end for exon in exons for end in exon if view.left < end < view.right]
        pieces = np.split(values, np.unique(np.searchsorted(view.positions, ends)))  # nothing leaks out of an exon
        values = np.concatenate([_smoothed(piece, window) for piece in pieces if len(piece)])
    scale = values.sum() if view.kind == "shares" else values.max()
    return values / scale if scale > 0 else values


def _smoothed(values: np.ndarray, window: np.ndarray) -> np.ndarray:
    middle = slice(len(window) // 2, len(window) // 2 + len(values))
    return np.convolve(values, window)[middle] / np.convolve(np.ones(len(values)), window)[middle]


def _draw_usage(axes: Axes, view: GeneView, lanes: list[Lane]) -> None:
    for depth, (_, colour, samples) in enumerate(lanes):
        values = [view.usage[name] for name in samples if name in view.usage]
        middle = len(lanes) - depth - 0.55
        axes.axhline(middle, color=GREY, linewidth=0.5, zorder=0)
        heights = middle + (np.linspace(-0.3, 0.3, len(values)) if len(values) > 1 else np.zeros(len(values)))
        axes.scatter(values, heights, 34 if len(values) < 2 else 9, colour, linewidths=0, clip_on=False)
    axes.set(xlim=(0, 1), ylim=(0, len(lanes)), xticks=[0, 0.5, 1], yticks=[])
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.spines["left"].set_visible(False)
    axes.set_title("Long isoform", size=8.5, weight="normal", color=SLATE, pad=3)
