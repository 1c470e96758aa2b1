"""Quality of the samples."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from utrswitch.errors import listed
from utrswitch.plots import samples as plots
from utrswitch.plots.groups import sample_groups
from utrswitch.report.content import (
    COUNT,
    HUNDREDTHS,
    PERCENT,
    TENTHS,
    Block,
    Column,
    Figure,
    Heading,
    Table,
    note,
    said,
)
from utrswitch.report.section import section
from utrswitch.report.sections.cautions import flagged_samples
from utrswitch.results.reader import Results
from utrswitch.results.sample_qc import hidden_factors, quality, read_fates, sample_table

FEWEST_REGIONS = 30  # from fewer, no sample can be judged
MOST_FACTORS_DRAWN = 4
_MEASURES = {
    "three_prime_bias": "3' bias is how fast coverage rises towards the 3' end (log scale), as in degraded RNA.",
    "background": "Background is read density in introns over that in exons.",
    "noise": "Noise is variance against the typical library.",
    "dna_per_kb": "DNA is background that does not follow expression.",
    "end_fade": "End fade is how many bases' worth of reads are missing at transcript ends.",
    "gc_bias": "GC bias is the slope of log coverage on GC share.",
    "duplication": "Duplication is how many reads are worth one independent count.",
}
_FORMATS = {
    "Cells": COUNT,
    "Fragments": COUNT,
    "Rows with reads": COUNT,
    "Reads kept (%)": TENTHS,
    "Mean long share": PERCENT,
}


@section("Samples")
def samples(run: Results) -> Iterator[Block]:
    if (cells := run.table("cells", "scores.tsv")) is not None:
        yield from _libraries_of_cells(run, cells)
        return
    many = (~np.isnan(run.utr_usage)).any(axis=1).sum() >= FEWEST_REGIONS
    yield from flagged_samples(run).values() or _none_flagged(run, judged=many and len(run.plan.samples) > 2)
    yield _table(run)
    measures = plots.library_measures(run)
    more = "More is in qc/samples.tsv." * (run.table("qc", "samples.tsv") is not None)
    yield note(*(_MEASURES[name] for name in measures[:3]), more)
    if overall := [*plots.component_plots(run), *([plots.usage_spread_plot(run)] if many else [])]:
        caption = (
            "Principal components are worked out blind to the labels. Similar samples lie close together, and one that "
            "sits among another condition may be mislabelled."
        ) * bool(plots.sample_components(run))
        caption += " A sample whose line of usage lies above the others has shorter 3'UTRs overall." * bool(many)
        yield Figure("Samples compared", overall, caption.strip())
    yield from _hidden_factors(run)
    if measures:
        caption = "A point for each library. A measure that differs between conditions can imitate a switch."
        caption = " ".join([caption, *(_MEASURES[name] for name in measures[3:])])
        yield Figure("Library measures", plots.measure_plots(run), caption, columns=4)
    fates = read_fates(run)
    if fates.shape[1] > 1:
        yield Figure("Reads kept and dropped", [plots.read_fates_plot(run)], columns=1)
    elif not fates.empty:
        yield said("No alignment record was dropped.")


def _libraries_of_cells(run: Results, cells: pd.DataFrame) -> Iterator[Block]:
    """Sums of cells overlap one another, so plots that compare them would mislead."""
    rows = cells.groupby("sample").agg(
        cells=("barcode", "size"), types=("cell_type", "nunique"), molecules=("molecules", "median")
    )
    rows = rows.join(pd.DataFrame(run.facts("cells").get("samples", {})).T).reset_index()
    columns = [
        Column("sample", "Sample"),
        Column("listed", "Cells listed", COUNT),
        Column("matched", "Barcodes found", COUNT),
        Column("share_in_cells", "Molecules in those cells", PERCENT),
        Column("types", "Types", COUNT),
        Column("molecules", "Median molecules a cell", COUNT),
    ]
    yield Table(rows, [one for one in columns if one.key in rows], "libraries", ["sample"], "Samples", in_words=True)
    yield Heading("Sums of cells")
    yield said("The test compares sums of molecules, each over one donor's cells of one group.")
    yield from flagged_samples(run).values()
    yield _table(run)
    yield note(_MEASURES["noise"])


def _none_flagged(run: Results, judged: bool) -> Iterator[Block]:
    if "flags" in quality(run) and judged:
        yield said("No sample was flagged as an outlier or as a likely swap of labels.")
    elif "flags" in quality(run):
        yield said("There are too few samples or covered regions to tell whether one is an outlier.")


def _table(run: Results) -> Table:
    rows = sample_table(run).loc[list(sample_groups(run.plan).of_sample)].rename_axis("Sample").reset_index()
    if "Flags" in rows:
        rows = rows.sort_values("Flags", kind="stable")
    rows = rows.drop(columns=hidden_factors(run).columns[MOST_FACTORS_DRAWN:])
    numbers = rows.select_dtypes("number")
    columns = [Column(name, name, _FORMATS.get(name, HUNDREDTHS) if name in numbers else None) for name in rows]
    return Table(rows, columns, "samples", ["Sample", "Condition"], "Samples", in_words=True)


def _hidden_factors(run: Results) -> Iterator[Block]:
    if hidden_factors(run).empty:
        return
    facts = [*run.facts("changepoint").get("contrasts", {}).values()]
    found = {factor["column"]: factor for one in facts for factor in (one or {}).get("hidden_factors", ())}
    together = [
        f"In {column.replace('_', ' ')}, {listed(factor['samples'])} go together."
        for column, factor in sorted(found.items())[:MOST_FACTORS_DRAWN]
    ]
    caption = (
        "A hidden factor is a pattern over many genes that some libraries share and the sample sheet does not name, "
        "such as a batch. It was learnt from the data, and the test allows for it."
    )
    yield Figure("Hidden factors", plots.hidden_factor_plots(run)[:MOST_FACTORS_DRAWN], " ".join([caption, *together]))
