"""The lower part of a gene's figure: exons, isoforms, known sites and neighbours."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from utrswitch.plots.gene_view import GeneView
from utrswitch.plots.spec import clipped
from utrswitch.reference.blocks import total_length
from utrswitch.reference.region import Blocks, Region
from utrswitch.results.palette import CALL_COLOURS, GREY, INK, SLATE
from utrswitch.results.reader import FATES, SWITCHES

MAX_MODELS = 4


def feature_names(view: GeneView) -> list[str]:
    """The label of each row. Each of the gene's last exons in view has its own."""
    shown = {
        "Isoforms": view.row["site"] is not None,
        "Known poly(A) sites": view.known_sites is not None,
        "Other genes": bool(_neighbours(view)),
    }
    models = ["Gene model" if depth == 0 else "" for depth, _ in enumerate(view.gene_regions[:MAX_MODELS])]
    return [*models, *(name for name, present in shown.items() if present)]


def draw_model(axes: Axes, view: GeneView, features: list[str]) -> None:
    level = {name: -depth for depth, name in enumerate(features)}
    for depth, region in enumerate(view.gene_regions[:MAX_MODELS]):
        _draw_transcript(axes, region, -depth)
    if "Isoforms" in level:
        _draw_isoforms(axes, view, level["Isoforms"])
    if view.known_sites is not None:
        axes.plot(view.known_sites, np.full(len(view.known_sites), level["Known poly(A) sites"]), "^", c=INK, ms=5)
    if "Other genes" in level:
        _bars(axes, _neighbours(view), level["Other genes"], 0.28, GREY)
    axes.set(ylim=(0.35 - len(features), 0.75), yticks=-np.arange(len(features)), yticklabels=features)
    axes.tick_params(axis="y", length=0, pad=5)
    axes.spines["left"].set_visible(False)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    strand = "plus" if view.row["strand"] == "+" else "minus"
    chrom = clipped(view.row["chrom"], 30)
    chrom = f"Chromosome {chrom}" if len(chrom) <= 2 else chrom
    axes.set_xlabel(f"{chrom}, {strand} strand, drawn 5' to 3'", size=8.5, color=SLATE)


def mark_site(axes: Axes, row: dict[str, Any]) -> None:
    if row["site"] is None:
        return
    if None not in (row["site_low"], row["site_high"]):
        axes.axvspan(row["site_low"], row["site_high"], color=_call_colour(row), alpha=0.2, linewidth=0, zorder=2)
    axes.axvline(row["site"], color=INK, linewidth=1, linestyle=(0, (4, 2)), zorder=2)


def _draw_transcript(axes: Axes, region: Region, level: int) -> None:
    exons, plus = (*region.exons, (region.start, region.end)), region.strand == "+"
    _bars(axes, ((min(exons)[0], max(exons)[1]),), level, 0.06, INK)
    _bars(axes, exons, level, 0.28, INK)
    if (stop := region.stop_codon) is not None:
        coding = tuple((start, min(end, stop + 1)) if plus else (max(start, stop), end) for start, end in exons)
        _bars(axes, coding, level, 0.62, INK)
    axes.vlines(np.array(region.annotated_ends) + 1, level - 0.32, level + 0.32, INK, linewidth=1)


def _draw_isoforms(axes: Axes, view: GeneView, level: int) -> None:
    """The part before the site, then the part that only the long isoform has."""
    row = view.row
    first, last = view.span
    parts = [(first, row["site"], "#DDE1E5", INK, "up to the site")]
    fate, last = FATES.get(row["call"], "long only"), row["end_used"] or last
    if exons := view.spliced_segment:
        _bars(
            axes,
            ((min(int(row["site"]), exons[0][0]), max(int(row["site"]), exons[-1][1])),),
            level,
            0.06,
            _call_colour(row),
        )
        _bars(axes, exons, level, 0.66, _call_colour(row))
        widest = max(exons, key=lambda exon: exon[1] - exon[0])
        parts.append((*widest, _call_colour(row), "white", f"{fate}, {total_length(exons):,} nt"))
    else:
        if row.get("event", "tandem") == "tandem":  # otherwise the stretch may hold introns
            fate += f", {abs(last - row['site']):,.0f} nt"
        parts.append((row["site"], last, _call_colour(row), "white", fate))
    for start, end, fill, ink, words in parts:
        axes.barh(level, end - start, 0.66, start, color=fill, linewidth=0)
        if abs(end - start) > (view.right - view.left) / 6:
            axes.text((start + end) / 2, level, words, color=ink, size=7.5, ha="center", va="center_baseline")


def _bars(axes: Axes, blocks: Blocks, level: int, thickness: float, colour: str) -> None:
    spans = [(start + 0.5, end - start) for start, end in blocks if end > start]
    axes.broken_barh(spans, (level - thickness / 2, thickness), color=colour, linewidth=0)


def _neighbours(view: GeneView) -> Blocks:
    blocks = {
        block for region in view.gene_regions for block in (*region.sense_neighbours, *region.antisense_neighbours)
    }
    return tuple(sorted((start, end) for start, end in blocks if end >= view.left and start < view.right))


def _call_colour(row: dict[str, Any]) -> str:
    return CALL_COLOURS[row["call"]] if row["call"] in SWITCHES else SLATE
