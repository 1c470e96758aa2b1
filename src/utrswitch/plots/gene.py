"""One gene, as in a genome browser: a lane for each sample, and the gene model beneath."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from utrswitch.model.palette import CALL_COLOURS, GREY, INK, SLATE
from utrswitch.model.regions import Blocks
from utrswitch.outputs.results import SWITCHES, Results
from utrswitch.plots.gene_view import BINS, GeneView, gene_view
from utrswitch.plots.style import WIDTH, Chart, clipped, styled

MAX_LANES = 16  # past this, a lane holds a whole group
PEAK = 0.86  # of a lane's height
_TOP, _BOTTOM, _MODEL_ROW = 0.85, 0.55, 0.23  # inches
_HEADINGS = {"density": "Read density", "ends": "3' ends of reads", "shares": "Each site's share of the gene"}

Lane = tuple[str, str, list[str]]  # label, colour, samples


@styled
def plot_gene(results: Results, gene: str, contrast: str | None = None) -> Chart:
    """Draw a gene, given by symbol, ID or region ID: in this contrast, or in the one where it changes most surely."""
    view = gene_view(results, gene, contrast)
    lanes, features = _lanes(view), _feature_names(view)
    lane_height = 0.4 if len(view.groups.of_sample) <= MAX_LANES else 0.8
    reads_height, model_height = max(1.0, lane_height * len(lanes)), _MODEL_ROW * len(features) + 0.1
    height = _TOP + reads_height + model_height + _BOTTOM
    chart = Chart(figsize=(WIDTH, height), label=view.row["gene_name"])

    def place(left: float, width: float, bottom: float, tall: float) -> Axes:
        return chart.add_axes((left, bottom / height, width, tall / height))

    width = 0.65 if view.usage else 0.8
    reads, model = place(0.17, width, _BOTTOM + model_height, reads_height), place(0.17, width, _BOTTOM, model_height)
    _draw_reads(reads, view, lanes)
    _draw_model(model, view, features)
    for axes in reads, model:
        axes.set_xlim((view.left, view.right) if view.row["strand"] == "+" else (view.right, view.left))
        _mark_site(axes, view.row)
    if view.usage:
        _draw_usage(place(0.855, 0.12, _BOTTOM + model_height, reads_height), view, lanes)
    chart.text(0.015, 1 - 0.27 / height, clipped(view.row["gene_name"], 60), size=13, weight="bold")
    chart.text(0.015, 1 - 0.49 / height, _verdict(view), size=9.5)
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
        return f"Not tested in {clipped(contrast.id, 50)}: {row['status'].replace('_', ' ')}."
    where = clipped(contrast.target if contrast.kind == "two_groups" else contrast.id, 26)
    words = f"{row['call'].capitalize()} in {where}" if row["call"] in SWITCHES else f"No call in {where}"
    if None not in (row["usage_reference"], row["usage_target"]):
        words += f": long isoform {row['usage_target']:.0%}, against {row['usage_reference']:.0%}"
        words += f" in {clipped(contrast.reference, 26)}" if contrast.kind == "two_groups" else ""
    return f"{words} (q = {row['q_value']:.2g})"


def _draw_reads(axes: Axes, view: GeneView, lanes: list[Lane]) -> None:
    beside = axes.get_yaxis_transform()
    for depth, (label, colour, samples) in enumerate(lanes):
        floor = len(lanes) - 1 - depth
        profiles = [_shaped(view, view.profiles[name]) for name in samples if name in view.profiles]
        mean = np.mean(profiles, axis=0)
        if view.kind == "density":
            axes.fill_between(view.positions, floor, floor + PEAK * mean, color=colour, linewidth=0)
            for profile in profiles if len(profiles) > 1 else ():
                axes.plot(view.positions, floor + PEAK * profile, color=INK, linewidth=0.3, alpha=0.3)
        else:
            width, seen = 6 if view.kind == "shares" else 1.6, mean > 0
            axes.vlines(view.positions[seen], floor, floor + PEAK * mean[seen], colour, linewidth=width, zorder=3)
        axes.axhline(floor, color=colour, linewidth=0.6, clip_on=False)
        axes.text(-0.012, floor + 0.5, clipped(label, 20), transform=beside, ha="right", size=8.5)
        note = _lane_note(view, samples, len(profiles))
        axes.text(-0.012, floor + 0.44, note, transform=beside, ha="right", va="top", size=7, color=SLATE)
    if not len(view.positions):
        axes.text(
            0.5, 0.5, "Reads cannot be drawn without the folder coverage/.", transform=axes.transAxes, ha="center"
        )
    axes.set_ylim(0, len(lanes))
    axes.set_title(_HEADINGS[view.kind], size=8.5, weight="normal", color=SLATE, pad=3)
    axes.set_axis_off()


def _lane_note(view: GeneView, samples: list[str], drawn: int) -> str:
    if len(view.groups.of_sample) > MAX_LANES:
        return f"{drawn} of {len(samples)} samples" if drawn < len(samples) else f"{drawn} samples"
    group = view.groups.of_sample[samples[0]]
    total = view.totals.get(samples[0])
    return clipped(group, 26) if total is None else f"{clipped(group, 13)}, {total:,.0f} reads"


def _shaped(view: GeneView, values: np.ndarray) -> np.ndarray:
    """From 0 to 1. Density is smoothed over as many bins as hold about 25 reads, alike in every sample."""
    if view.kind == "density":
        typical = np.median([profile.sum() for profile in view.profiles.values()])
        window = np.hanning(2 * int(np.clip(25 * BINS / (typical + 1), 3, 20)) + 1)
        values = np.convolve(values, window, "same") / np.convolve(np.ones(len(values)), window, "same")
    scale = values.sum() if view.kind == "shares" else values.max()
    return values / scale if scale > 0 else values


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


def _neighbours(view: GeneView) -> Blocks:
    blocks = (*view.region.sense_neighbours, *view.region.antisense_neighbours) if view.region else ()
    return tuple((start, end) for start, end in blocks if end >= view.left and start < view.right)


def _feature_names(view: GeneView) -> list[str]:
    shown = {
        "Gene model": view.region is not None,
        "Isoforms": view.row["site"] is not None,
        "Known poly(A) sites": view.known_sites is not None,
        "Other genes": bool(_neighbours(view)),
    }
    return [name for name, present in shown.items() if present]


def _draw_model(axes: Axes, view: GeneView, features: list[str]) -> None:
    level = {name: -float(depth) for depth, name in enumerate(features)}
    row, region, plus = view.row, view.region, view.row["strand"] == "+"

    def bars(blocks: Blocks, name: str, thickness: float, colour: str) -> None:
        spans = [(start + 0.5, end - start) for start, end in blocks if end > start]
        axes.broken_barh(spans, (level[name] - thickness / 2, thickness), color=colour, linewidth=0)

    if region:
        exons = (*region.exons, (region.start, region.end))
        bars(((min(exons)[0], max(exons)[1]),), "Gene model", 0.06, INK)
        bars(exons, "Gene model", 0.28, INK)
        if (stop := region.stop_codon) is not None:
            coding = tuple((start, min(end, stop + 1)) if plus else (max(start, stop), end) for start, end in exons)
            bars(coding, "Gene model", 0.62, INK)
        axes.vlines(np.array(region.annotated_ends) + 1, -0.32, 0.32, INK, linewidth=1)
    if "Isoforms" in level:
        _draw_isoforms(axes, view, level["Isoforms"])
    if view.known_sites is not None:
        axes.plot(view.known_sites, np.full(len(view.known_sites), level["Known poly(A) sites"]), "^", c=INK, ms=5)
    if "Other genes" in level:
        bars(_neighbours(view), "Other genes", 0.28, GREY)
    axes.set(ylim=(0.35 - len(features), 0.75), yticks=list(level.values()), yticklabels=list(level))
    axes.tick_params(axis="y", length=0, pad=5)
    axes.spines["left"].set_visible(False)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    strand = "plus" if plus else "minus"
    axes.set_xlabel(f"{clipped(row['chrom'], 30)}, {strand} strand, drawn 5' to 3'", size=8.5, color=SLATE)


def _draw_isoforms(axes: Axes, view: GeneView, level: float) -> None:
    """The part that all isoforms share, then the part that only the long one has."""
    row, plus = view.row, view.row["strand"] == "+"
    first, last = (view.left, view.right) if plus else (view.right, view.left)
    if view.region:
        first, last = (view.region.start, view.region.end) if plus else (view.region.end, view.region.start)
    colour = CALL_COLOURS[row["call"]] if row["call"] in SWITCHES else SLATE
    fate = {"shortened": "lost", "lengthened": "gained"}.get(row["call"], "long only")
    parts = (
        (first, row["site"], "#DDE1E5", INK, "shared"),
        (row["site"], row["end_used"] or last, colour, "white", fate),
    )
    for start, end, fill, ink, word in parts:
        axes.barh(level, end - start, 0.66, start, color=fill, linewidth=0)
        if abs(end - start) > (view.right - view.left) / 6:
            words = word if word == "shared" else f"{word}, {abs(end - start):,.0f} nt"
            axes.text((start + end) / 2, level, words, color=ink, size=7.5, ha="center", va="center_baseline")


def _mark_site(axes: Axes, row: dict[str, Any]) -> None:
    if row["site"] is None:
        return
    colour = CALL_COLOURS[row["call"]] if row["call"] in SWITCHES else SLATE
    if None not in (row["site_low"], row["site_high"]):
        axes.axvspan(row["site_low"], row["site_high"], color=colour, alpha=0.2, linewidth=0, zorder=2)
    axes.axvline(row["site"], color=colour, linewidth=1, linestyle=(0, (4, 2)), zorder=2)
