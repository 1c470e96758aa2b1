"""Gathers each region's view, within a size that can still be mailed, and says what had to give way."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from utrswitch.design.plan import Contrast
from utrswitch.errors import counted
from utrswitch.plots.gene_view import lane_kind, reads_unit
from utrswitch.plots.groups import sample_groups, side_names
from utrswitch.report.content import GeneBrowser, Text, note
from utrswitch.report.genes.lanes import FIRST_CHARACTER, STEPS, Lane, lane_sizes, plan_lanes, read_lanes, site_lanes
from utrswitch.report.genes.rows import TESTED, gene_rows
from utrswitch.report.genes.windows import Annotator, windows
from utrswitch.report.page.packing import packed_json
from utrswitch.results.palette import CALL_COLOURS, GREY, INK, SLATE
from utrswitch.results.reader import Results
from utrswitch.results.wording import KINDS, status_words

PAGE_BYTES = 24_000_000  # what mail lets through
MOST_BINS, FEWEST_BINS = 200, 56
_VIEWS_A_CHUNK = 200  # the page unpacks only the chunk that it needs
# About what each thing takes in the page, in bytes.
_ROW_BYTES, _WINDOW_BYTES, _LANE_BYTES, _HEIGHT_BYTES, _USAGE_BYTES = 62, 55, 7, 0.72, 1.7
_SITES_A_GENE = 4
_LIBRARY_BYTES, _EXPRESSION_BYTES, _CONTRAST_BYTES, _MOST_FOR_CONTRASTS = 2_800_000, 2_500_000, 250_000, 4_000_000


class BrowserData(NamedTuple):
    overview: dict[str, Any]  # the samples, contrasts and lanes of the run
    chunks: list[str]  # packed views by region
    limits: list[Text]


def browser_data(browser: GeneBrowser) -> BrowserData:
    run, table = browser.run, gene_rows(browser.run)
    lanes, rows = plan_lanes(run), table.rows
    tested = rows["status"].isin(TESTED)
    rows = rows[tested | (rows["reads_reference"] + rows["reads_target"] > 0)]
    wanted = rows["region_id"][tested].nunique()
    room = PAGE_BYTES - _other_bytes(run) - _ROW_BYTES * table.cost
    bins, shown = _what_fits(run, rows, wanted, len(lanes), room)
    rows = rows[rows["region_id"].isin(shown)]
    views = _views(run, rows, lanes, bins)
    names, first_rows = (
        list(views),
        table.rows.reset_index().drop_duplicates("region_id").set_index("region_id")["index"],
    )
    groups = [names[start : start + _VIEWS_A_CHUNK] for start in range(0, len(names), _VIEWS_A_CHUNK)]
    chunks = [packed_json({name: views[name] for name in group}) for group in groups]
    fitting = int(np.searchsorted(np.cumsum(list(map(len, chunks))), room, "right"))  # in case the estimate was low
    # Views follow the order of the rows, so a region's first row says which chunk has it.
    index = _index(browser, lanes) | {"chunkStarts": [int(first_rows[group[0]]) for group in groups[:fitting]]}
    return BrowserData(index, chunks[:fitting], _limits(run, lanes, wanted, min(len(shown), fitting * _VIEWS_A_CHUNK)))


def _other_bytes(run: Results) -> int:
    """What the rest of the page may take."""
    plots = min(_MOST_FOR_CONTRASTS, _CONTRAST_BYTES * len(run.plan.contrasts))
    return _LIBRARY_BYTES + plots + _EXPRESSION_BYTES * ("mbeta" in run.notes)


def _what_fits(run: Results, rows: pd.DataFrame, wanted: int, lanes: int, room: float) -> tuple[int, pd.Index]:
    """The number of bins, and the regions to draw. Detail gives way first, then genes' further regions, and
    then the least sure genes.
    """
    samples = {contrast.id: len(contrast.samples) for contrast in run.plan.contrasts} | {"": len(run.plan.samples)}
    usages = rows["contrast"].map(samples).groupby(rows["region_id"], sort=False).sum()
    firsts = rows[rows["status"].isin(TESTED)].drop_duplicates("gene_id")["region_id"]
    usages = usages.iloc[np.argsort(~usages.index.isin(firsts), kind="stable")]
    fixed = _WINDOW_BYTES + _LANE_BYTES * lanes + _USAGE_BYTES * usages.to_numpy(float)
    bins = _SITES_A_GENE
    if run.libraries:
        affordable = (room - fixed[:wanted].sum()) / (_HEIGHT_BYTES * lanes * max(1, wanted))
        bins = int(np.clip(affordable, FEWEST_BINS, MOST_BINS))
    return bins, usages.index[np.cumsum(fixed + _HEIGHT_BYTES * lanes * bins) <= room]


def _views(run: Results, rows: pd.DataFrame, lanes: list[Lane], bins: int) -> dict[str, dict[str, Any]]:
    sites = {} if run.plan.assay == "rnaseq" else {gene: run.gene_sites(gene)[0] for gene in rows["gene_id"].unique()}
    shown, annotator = windows(run, rows, sites), Annotator(run, rows)
    reads = read_lanes(run, shown, lanes, bins) if run.libraries else site_lanes(run, shown, lanes)
    usage = _usage(run, rows)
    return {
        window.region_id: annotator.describe(window) | own | {"usage": usage.get(window.region_id, {})}
        for window, own in zip(shown, reads, strict=True)
    }


def _usage(run: Results, rows: pd.DataFrame) -> dict[str, dict[int, list[int]]]:
    """By region and the place of a contrast: the percentage in each of its samples, or -1."""
    usage: dict[str, dict[int, list[int]]] = defaultdict(dict)
    for place, contrast in enumerate(_contrasts(run)):
        own = rows["region_id"][rows["contrast"] == (contrast.id if contrast else "")]
        matrix = run.usage_matrix(own.tolist(), contrast).dropna(how="all")
        percentages = (100 * matrix).round().fillna(-1).to_numpy(np.int64).tolist()
        for name, values in zip(matrix.index.tolist(), percentages, strict=True):
            usage[name][place] = values
    return usage


def _contrasts(run: Results) -> list[Contrast | None]:
    return [run.contrast(name) for name in run.switch_tables] or [None]


def _index(browser: GeneBrowser, lanes: list[Lane]) -> dict[str, Any]:
    run, rows = browser.run, gene_rows(browser.run).rows
    samples = [sample.name for sample in run.plan.samples]
    places = {name: place for place, name in enumerate(samples)}
    return {
        "samples": samples,
        "contrasts": [_described(run, contrast, places) for contrast in _contrasts(run)],
        "lanes": [lane._asdict() | {"size": size} for lane, size in zip(lanes, lane_sizes(run, lanes), strict=True)],
        "laneKind": lane_kind(run),
        "unit": reads_unit(run),
        "code": {"steps": STEPS, "first": FIRST_CHARACTER},
        "hasKnownSites": run.table("known_sites.tsv") is not None,
        "top": [{"region": figure.gene, "contrast": figure.contrast} for figure in browser.top],
        "kinds": {name: words._asdict() for name, words in KINDS.items()},
        "reasons": {status: status_words(status).why for status in rows["status"].unique()},
        "colours": CALL_COLOURS | {"ink": INK, "slate": SLATE, "grey": GREY},
    }


def _described(run: Results, contrast: Contrast | None, places: dict[str, int]) -> dict[str, Any]:
    groups = sample_groups(run.plan, contrast)
    return {
        "id": contrast.id if contrast else "",
        "kind": contrast.kind if contrast else None,
        "variable": contrast.variable if contrast else "",
        "sides": side_names(contrast) if contrast else None,
        "samples": [places[name] for name in (contrast.samples if contrast else places)],
        "groups": [
            {"name": group, "colour": colour, "samples": [places[name] for name in groups.samples(group)]}
            for group, colour in groups.colours.items()
        ],
    }


def _limits(run: Results, lanes: list[Lane], wanted: int, shown: int) -> list[Text]:
    limits = []
    if shown < wanted:
        limits.append(
            f"To keep this page small enough to mail, it draws {shown:,} of {counted(wanted, 'region')}. "
            "Each gene's best region comes first. The others show their numbers alone."
        )
    if len(lanes) < len(run.plan.samples):
        read = sum(len(lane.read) for lane in lanes)
        which = f" {read} evenly chosen ones" if read < len(run.plan.samples) else " them"
        limits.append(f"With {len(run.plan.samples):,} samples, lanes pool{which} by group. Usage is shown for all.")
    return [note(*limits)] if limits else []
