"""Single cells: how the types differ in 3'UTR length."""

from collections.abc import Iterator

from utrswitch.plots.cells import embedding_plots, switches_by_type, type_lengths_plot
from utrswitch.report.content import Block, Figure, said
from utrswitch.report.section import section
from utrswitch.results.reader import Results


@section("Cell types")
def cell_types(run: Results) -> Iterator[Block]:
    if (cells := run.table("cells", "scores.tsv")) is None or cells["score"].isna().all():
        return
    facts = run.facts("cells")
    yield said(
        "A cell's score says how far toward the last poly(A) site its molecules end, over genes with several sites.",
        "It is 0 in the average cell, and above 0 in a cell with longer 3'UTRs.",
        f"{cells['score'].count():,} of {len(cells):,} cells have enough molecules for one.",
    )
    if plot := type_lengths_plot(cells):
        caption = "The bar is the mean over donors, and a point is the mean of one donor's cells of that type."
        yield Figure("3'UTR length of each type", [plot], caption, columns=1)
    if plot := switches_by_type(run, facts.get("type_contrasts") or {}):
        caption = (
            "The surest calls of each type against all other cells. Orange ends earlier in that type, and blue later. "
            "A dot marks a call, and a gap a gene that could not be tested there."
        )
        yield Figure("Top switches by type", [plot], caption, columns=1)
    if plots := embedding_plots(cells, facts.get("embedding")):
        caption = "Cells that lie close together are drawn as one point, with their mean score."
        yield Figure("3'UTR length of cells", plots, caption, columns=1 if len(plots) == 1 else 2)
