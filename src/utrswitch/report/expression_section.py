"""Changes in expression, from the mBeta t-test."""

from collections.abc import Iterator

import pandas as pd
from markupsafe import Markup

from utrswitch.errors import counted
from utrswitch.plots.mbeta import CALLS, HEAT_MAP_ROWS, plot_heat_map, plot_mbeta
from utrswitch.report.html import code, figure, formatted, p_text, paragraph, table
from utrswitch.report.switch_sections import MAX_DRAWN_CONTRASTS, contrast_heading
from utrswitch.results.reader import COUNTS, Results, gene_columns, tested_rows

MAX_MBETA_ROWS = 4000


def expression(run: Results) -> Iterator[Markup]:
    tables = {contrast.id: run.mbeta(contrast.id) for contrast in run.plan.contrasts}
    tested = {
        name: rows for name, all_rows in tables.items() if all_rows is not None and len(rows := tested_rows(all_rows))
    }
    if tested:
        yield paragraph(
            "The mBeta t-test asks whether each row of the count table, such as a poly(A) site, goes up or down.",
            "A site rises and falls with its gene, so a call here is not a 3'UTR switch. A switch is a change in the",
            "site's share of its gene.",
        )
    for place, (name, rows) in enumerate(tested.items()):
        yield from contrast_heading(run, name)
        called, contrast = rows["call"].isin(CALLS), run.contrast(name)
        if place < MAX_DRAWN_CONTRASTS // 2:
            caption = (
                f"Left: points above zero are higher in {contrast.target} than in {contrast.reference}. Right: t* is t "
                "scaled up where the groups lie apart and replicates agree, and down where they do not."
            )
            yield figure(plot_mbeta(run, name), f"mBeta in {name}", caption)
            if called.any() and run.table(COUNTS) is not None:
                caption = f"The surest {counted(min(called.sum(), HEAT_MAP_ROWS), 'call')}, in normalised counts."
                yield figure(plot_heat_map(run, name), f"Heat map of {name}", caption)
        best = rows.nsmallest(MAX_MBETA_ROWS // len(tested), "p_value")
        yield table(_mbeta_cells(run, name, best), searchable=True)
        extent = f"These are the surest {len(best):,} of {len(rows):,} tested rows." if len(best) < len(rows) else ""
        yield paragraph(extent, "The whole table is", code(f"{name}/mbeta.tsv") + ".", css="note")


def _mbeta_cells(run: Results, name: str, rows: pd.DataFrame) -> pd.DataFrame:
    contrast = run.contrast(name)
    cells = {
        "Gene": gene_columns(rows)["gene_name"],
        "ID": rows["feature_id"],
        "Call": rows["call"].replace("none", "no call"),
        f"Mean in {contrast.reference}": formatted(rows["mean_reference"], "{:,.1f}"),
        f"Mean in {contrast.target}": formatted(rows["mean_target"], "{:,.1f}"),
        "Fold change (log2)": formatted(rows["log2_fold_change"], "{:+.2f}"),
        "q": p_text(rows["q_value"]),
    }
    if (shares := run.table(name, "site_shares.tsv")) is not None and run.facts("mbeta").get("mbeta_level") != "gene":
        change = rows["feature_id"].map(shares[shares["sites_in_gene"] > 1].set_index("feature_id")["delta_share"])
        cells["Change in share of gene"] = formatted(100 * change, "{:+z.0f}")
    return pd.DataFrame(cells)
