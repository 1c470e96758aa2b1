"""Changes in expression, from the mBeta t-test."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from utrswitch.design.plan import Contrast
from utrswitch.errors import counted
from utrswitch.plots.mbeta import CALLS, HEAT_MAP_ROWS, expression_heat_map, mbeta_plots
from utrswitch.plots.points import points_allowed
from utrswitch.report.content import (
    COUNT,
    P_VALUE,
    POINTS,
    TENTHS,
    Block,
    Column,
    Figure,
    LimitFilter,
    MenuFilter,
    NumberFormat,
    Table,
    note,
    per_contrast,
    said,
)
from utrswitch.report.section import section
from utrswitch.results.reader import COUNTS, Results, gene_columns, tested_rows

MOST_ROWS = 60_000  # over all contrasts
TOTAL = "all sites"
_MEANS = ["mean_reference", "mean_target"]
_CALLS = {"Called": CALLS, "Up": ["up"], "Down": ["down"]}


@section("Expression")
def expression(run: Results) -> Iterator[Block]:
    tested = [one for one in run.plan.contrasts if (rows := run.mbeta(one.id)) is not None and len(tested_rows(rows))]
    if tested:
        yield said(
            "The mBeta t-test asks whether each row of the count table, such as a poly(A) site, goes up or down.",
            "A site rises and falls with its gene, so a call here is not a 3'UTR switch. A switch is a change in the",
            "site's share of its gene.",
        )
    yield from per_contrast(run, {contrast.id: _changes(run, contrast, len(tested)) for contrast in tested})


def _changes(run: Results, contrast: Contrast, contrasts: int) -> Iterator[Block]:
    caption = (
        f"In the MA plot, points above zero are higher in {contrast.target} than in {contrast.reference}. t* is t "
        "scaled up where the groups lie apart and replicates agree, and down where they do not."
    )
    yield Figure(f"mBeta in {contrast.id}", mbeta_plots(run, contrast, points_allowed(2 * contrasts)), caption)
    rows = _rows(run, contrast)
    if (called := rows["call"].isin(CALLS).sum()) and (counts := run.table(COUNTS)) is not None:
        caption = f"The surest {counted(min(called, HEAT_MAP_ROWS), 'call')}, in normalised counts."
        yield Figure(f"Heat map of {contrast.id}", [expression_heat_map(run, contrast, counts)], caption, columns=1)
    shown = rows[rows["gene_id"].isin(rows["gene_id"][: MOST_ROWS // contrasts].unique())]
    together = "gene_id" if rows["gene_id"].duplicated().any() else None
    filters = MenuFilter("call", "Call", _CALLS), LimitFilter("q_value", "q at most", "at_most")
    names, columns = ["gene_name", "gene_id", "feature_id"], _columns(run, contrast, shown)
    yield Table(shown, columns, f"{contrast.id}_expression", names, filters=filters, together=together)
    genes = rows["gene_id"].nunique()
    yield note(
        "A gene's sites stand together, 5' to 3', under their total. A filter keeps a whole gene if one site passes."
        * bool(together),
        f"These are the surest {shown['gene_id'].nunique():,} of {genes:,} genes." * (len(shown) < len(rows)),
        f"The whole table is {contrast.id}/mbeta.tsv.",
    )


def _rows(run: Results, contrast: Contrast) -> pd.DataFrame:
    """Genes with a tested row, surest first. One with several sites begins with their total."""
    table = run.mbeta(contrast.id)
    assert table is not None
    rows = gene_columns(table).join(table[["feature_id", "call", *_MEANS, "log2_fold_change", "q_value"]])
    rows = rows.assign(call=rows["call"].where(table["status"] == "tested", "not tested").replace("none", "no call"))
    rows = rows.assign(best=table["p_value"].groupby(rows["gene_id"]).transform("min"), place=0.0).dropna(subset="best")
    shares = run.table(contrast.id, "site_shares.tsv")
    if shares is not None and run.facts("mbeta").get("mbeta_level") != "gene":
        shares = shares.assign(delta_share=shares["delta_share"].where(shares["sites_in_gene"] > 1))
        shares = shares.rename(columns={"q_value": "share_q_value"})
        own = shares.filter(
            ["feature_id", "chrom", "strand", "position", "delta_share", "share_q_value", "gene_log2_fold_change"]
        )
        rows = rows.merge(own, how="left")
        if "position" in rows:
            rows["place"] = rows["position"] * np.where(rows["strand"] == "-", -1, 1)
        rows = pd.concat([_totals(rows), rows.drop(columns="gene_log2_fold_change")])
    return rows.sort_values(["best", "gene_id", "place"], kind="stable").drop(columns=["best", "place"])


def _totals(rows: pd.DataFrame) -> pd.DataFrame:
    genes = rows[rows["gene_id"].duplicated(keep=False)].groupby("gene_id")
    firsts = genes[["gene_name", "best", "gene_log2_fold_change"]].first()
    totals = firsts.join(genes[_MEANS].sum()).rename(columns={"gene_log2_fold_change": "log2_fold_change"})
    return (
        totals.reset_index()
        .assign(feature_id=TOTAL, place=-np.inf)
        .reindex(columns=rows.columns.drop("gene_log2_fold_change"))
    )


def _columns(run: Results, contrast: Contrast, rows: pd.DataFrame) -> list[Column]:
    columns = [
        Column("gene_name", "Gene", opens_gene=bool(run.switch_tables)),
        Column("feature_id", "ID"),
        Column("position", "Position", COUNT),
        Column("call", "Call"),
        Column("mean_reference", f"Mean in {contrast.reference}", TENTHS),
        Column("mean_target", f"Mean in {contrast.target}", TENTHS),
        Column("log2_fold_change", "Fold change (log2)", NumberFormat(2, signed=True)),
        Column("q_value", "q", P_VALUE),
        Column("delta_share", "Change in share of gene", POINTS),
        Column("share_q_value", "q of that", P_VALUE),
    ]
    return [column for column in columns if column.key in rows and rows[column.key].notna().any()]
