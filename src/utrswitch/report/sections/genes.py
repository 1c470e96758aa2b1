"""Any one gene's evidence, and the table of all genes."""

from collections.abc import Iterator, Sequence

import pandas as pd

from utrswitch.errors import InputError, counted
from utrswitch.plots.gene_view import gene_view, lane_kind
from utrswitch.plots.groups import side_names
from utrswitch.report.content import (
    COUNT,
    P_VALUE,
    PERCENT,
    POINTS,
    Block,
    Caution,
    Column,
    GeneBrowser,
    GeneFigure,
    LimitFilter,
    MenuFilter,
    Table,
    note,
    said,
)
from utrswitch.report.genes.rows import FOR_FIGURES, MEASURED, TESTED, gene_rows
from utrswitch.report.section import section
from utrswitch.results.reader import SWITCHES, Results
from utrswitch.results.wording import KINDS, status_words

_LANES = {
    "density": "Each lane is a density of reads. It steps down at a poly(A) site, and the deeper the step, the more "
    "transcripts end there.",
    "ends": "Each lane shows where reads end. A spike is a poly(A) site.",
    "shares": "Each bar is a counted poly(A) site.",
}
_CALLS = {
    "Called": SWITCHES,
    "Shortened (ends earlier)": ["shortened"],
    "Lengthened (ends later)": ["lengthened"],
    "Tested": [*SWITCHES, "none"],
    "Tested, no call": ["none"],
    "Not tested": ["untested"],
}


@section("Gene by gene")
def top_genes(run: Results, most: int = 8) -> Iterator[Block]:
    rows = gene_rows(run).rows
    if rows.empty:
        return
    yield _how_to_read(run)
    called, drawable = rows[rows["call"].isin(SWITCHES)], rows[rows["status"].isin(TESTED)]
    if not run.switch_tables:
        yield note("With no comparison to rank them, the first regions have the clearest sites and most varied usage.")
    elif called.empty and len(drawable):
        yield note("Nothing was called. The strongest candidate is drawn only to show the data.")
    # The contrasts take turns, so that a strong one does not hide the others.
    called = called.drop_duplicates(["contrast", "gene_id"])
    called = called.iloc[called.groupby("contrast").cumcount().argsort(kind="stable")].drop_duplicates("gene_id")
    top = (called if len(called) else drawable[: 1 if run.switch_tables else 3])[:most]
    yield GeneBrowser(run, [GeneFigure(run, row.region_id, row.contrast or None) for row in top.itertuples()])


def _how_to_read(run: Results) -> Block:
    return said(
        _LANES[lane_kind(run)],
        "The dashed line is where the short isoform ends, and the band is the 95% interval of that position.",
        "The gene model is thick where it codes, with a tick at each annotated end." if run.regions else "",
    )


@section("All genes")
def gene_table(run: Results) -> Iterator[Block]:
    rows, left_out, _ = gene_rows(run)
    if rows.empty:
        return
    rows = _worded(rows)
    filters: list[MenuFilter | LimitFilter] = []
    if run.switch_tables:
        filters += [MenuFilter("call", "Call", _CALLS)]
        filters += [MenuFilter(key, key.capitalize()) for key in ("kind", "contrast") if rows[key].nunique() > 1]
        filters += [LimitFilter("q_value", "q at most", "at_most")]
        filters += [LimitFilter("delta_usage", "Change at least", "size_at_least", 100)]
    yield Table(rows, _columns(run, rows), "switches", ["gene_name", "gene_id", "region_id"], filters=filters)
    if run.switch_tables:
        yield note(
            "Long is the share of transcripts that reach past the site, and change is in percentage points.",
            "q is for any change in the region. A call also needs a sure direction and size.",
        )
    if left_out:
        yield note(
            f"To keep this page small enough to mail, {counted(left_out, 'row')} of the least sure genes are left out.",
            "Each gene keeps its best row, and each contrast's switches.tsv has them all.",
        )


def _worded(rows: pd.DataFrame) -> pd.DataFrame:
    """With the result in the words of its kind."""
    cases = rows[["event", "status", "call"]].drop_duplicates()
    cases["result"] = [_result(*case) for case in cases.to_numpy()]
    cases["kind"] = [KINDS[event].label for event in cases["event"]]
    rows = rows.drop(columns=FOR_FIGURES).merge(cases, how="left")
    return rows.assign(call=rows["call"].where(rows["status"] == "tested", "untested"))


def _result(event: str, status: str, call: str) -> str:
    if status == "tested":
        return KINDS[event].call(call) if call in SWITCHES else "no call"
    return status if status == MEASURED else f"not tested: {status_words(status).phrase.removeprefix('with ')}"


def _columns(run: Results, rows: pd.DataFrame) -> list[Column]:
    sides = [set(names) for names in zip(*(side_names(run.contrast(name)) for name in run.switch_tables), strict=True)]
    reference, target = (
        next(iter(names)) if len(names) == 1 else word
        for names, word in zip(sides or [set(), set()], ("reference", "target"), strict=True)
    )
    columns = [
        Column("gene_name", "Gene", opens_gene=True),
        *(Column(key, key.capitalize()) for key in ("contrast", "kind") if rows[key].nunique() > 1),
        Column("result", "Result"),
        Column("usage_reference", f"Long in {reference}", PERCENT),
        Column("usage_target", f"Long in {target}", PERCENT),
        Column("delta_usage", "Change", POINTS),
        Column("delta_usage_low", "95% interval", POINTS, upper="delta_usage_high"),
        Column("q_value", "q", P_VALUE),
        Column("chrom", "Chr."),
        Column("site", "Site", COUNT),
    ]
    return [column for column in columns if rows[column.key].notna().any()]


@section("Genes")
def chosen_genes(run: Results, genes: Sequence[str] | str, contrast: str | None = None) -> Iterator[Block]:
    """Each gene's figure, and its rows in every contrast. With no genes, the top three."""
    if not genes:
        yield from top_genes(run, 3).blocks
        return
    yield _how_to_read(run)
    rows = gene_rows(run).rows
    for gene in genes.replace(",", " ").split() if isinstance(genes, str) else map(str, genes):
        try:
            gene_id = gene_view(run, gene, contrast).row["gene_id"]
        except InputError as error:  # one mistyped name should not hide the others
            yield Caution([str(error)])
            continue
        yield GeneFigure(run, gene, contrast)
        if len(own := rows[rows["gene_id"] == gene_id]):
            yield Table(worded := _worded(own), _columns(run, worded))
