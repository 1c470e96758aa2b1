"""Quality of the samples."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from markupsafe import Markup

from utrswitch.errors import listed
from utrswitch.plots import samples as plots
from utrswitch.plots.groups import sample_groups
from utrswitch.report.html import code, figure, formatted, paragraph, table
from utrswitch.results.reader import Results
from utrswitch.results.sample_qc import quality, read_fates, sample_table
from utrswitch.switching.quality import FEW_REGIONS

_FLAGS = {
    "outlier": "Unlike the other samples",
    "likely_swap": "More like another condition than their own, so check the labels",
}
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
    "Fragments": "{:,.0f}",
    "Rows with reads": "{:,.0f}",
    "Reads kept (%)": "{:.1f}",
    "Mean long share": "{:.0%}",
}


def samples(run: Results) -> Iterator[Markup]:
    many = (~np.isnan(run.sample_values(run.usage_overview))).any(axis=1).sum() >= FEW_REGIONS
    yield from _flagged(quality(run), judged=many and len(run.plan.samples) > 2)
    cells = sample_table(run).loc[list(sample_groups(run.plan).of_sample)]
    if "Flags" in cells:
        cells = cells.sort_values("Flags", kind="stable")
    for name in cells.select_dtypes("number"):
        cells[name] = formatted(cells[name], _FORMATS.get(name, "{:z.2f}"))
    yield table(cells.rename_axis("Sample").reset_index(), searchable=len(cells) > 16)
    measures = plots.library_measures(run)
    more = ("More is in", code("qc/samples.tsv") + ".") if run.table("qc", "samples.tsv") is not None else ()
    yield paragraph(*(_MEASURES[name] for name in measures[:3]), *more, css="note")
    if plots.sample_components(run):
        caption = (
            "Principal components, worked out blind to the labels. Similar samples lie close together. One that sits "
            "among another condition may be mislabelled."
        ) + (" A ring marks a flagged sample." if "Flags" in cells else "")
        yield figure(plots.plot_pca(run), "Principal components", caption)
    if many:
        caption = "A line for each sample. One that lies above the others has shorter 3'UTRs overall."
        yield figure(plots.plot_usage_spread(run), "Usage in each sample", caption)
    if measures:
        caption = "A point for each library. A measure that differs between conditions can imitate a switch."
        caption = " ".join([caption, *(_MEASURES[name] for name in measures[3:])])
        yield figure(plots.plot_library_measures(run), "Library measures", caption)
    fates = read_fates(run)
    if fates.shape[1] > 1:
        yield figure(
            plots.plot_read_fates(run), "Reads kept and dropped", "Alignment records kept, and why others were not."
        )
    elif not fates.empty:
        yield paragraph("No alignment record was dropped.")


def _flagged(checks: pd.DataFrame, judged: bool) -> Iterator[Markup]:
    if "flags" not in checks:
        return
    flags = checks["flags"].dropna().astype(str).str.split(";").explode()
    for flag, names in flags.groupby(flags).groups.items():
        yield paragraph(f"{_FLAGS.get(flag, flag.replace('_', ' '))}: {listed(names)}.", css="warning")
    if flags.empty and not judged:
        yield paragraph("There are too few samples or covered regions to tell whether one is an outlier.")
    elif flags.empty:
        yield paragraph("No sample was flagged as an outlier or as a likely swap of labels.")
