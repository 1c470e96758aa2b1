"""What the called genes have in common: gene sets, motifs, and calls in other contrasts."""

from collections.abc import Iterator

import pandas as pd
from markupsafe import Markup

from utrswitch.errors import counted
from utrswitch.plots.gene_sets import MAX_BARS, plot_enrichment, plot_overlap
from utrswitch.report.html import code, figure, formatted, p_text, paragraph, table, tag
from utrswitch.report.switch_sections import MAX_DRAWN_CONTRASTS, contrast_heading
from utrswitch.results.reader import Results

MAX_SETS = 100
MAX_GENES_NAMED = 6


def enrichment(run: Results) -> Iterator[Markup]:
    if not (facts := run.facts("enrich")):
        return
    yield paragraph(
        "Shortened and lengthened genes were each compared with all the genes that were tested.",
        "Deep and long 3'UTRs are easier to call, so the expected number allows for each gene's depth and length."
        if facts["test"] == "corrected"
        else "Deep and long 3'UTRs are easier to call and this test does not allow for that, so a set of "
        "well-expressed genes can appear here by that alone.",
    )
    for place, (name, counts) in enumerate(facts["contrasts"].items()):
        yield from contrast_heading(run, name)
        for kind, found in counts.items():
            if (rows := run.table(name, f"{kind}.tsv")) is None:
                continue
            if kind == "mbeta_enrichment":
                yield tag("h4", "Genes that change in expression")
            matched = f"{found['in_a_set']:,} of {counted(found['tested'], 'tested gene')} matched a gene set."
            yield paragraph(matched, _verdict(rows, facts["alpha"]))
            if (rows["q_value"] <= facts["alpha"]).sum() > 1 and place < MAX_DRAWN_CONTRASTS // 2:
                yield figure(plot_enrichment(rows, facts["alpha"]), f"Enriched gene sets in {name}")
            yield from _sets_table(rows, facts["alpha"])


def _verdict(rows: pd.DataFrame, alpha: float) -> str:
    if rows.empty:
        return "No set was tested, as no gene was called or none matched."
    passed = rows.loc[rows["q_value"] <= alpha, "gene_set"].nunique()
    level = f"enriched at a false discovery rate of {100 * alpha:g}%."
    return f"{counted(passed, 'set')} {'is' if passed == 1 else 'are'} {level}" if passed else f"No set is {level}"


def _sets_table(rows: pd.DataFrame, alpha: float) -> Iterator[Markup]:
    """Only sets that pass are shown, since readers take any listed set for a finding."""
    rows = rows[rows["q_value"] <= alpha][:MAX_SETS]
    if rows.empty:
        return
    cells = {
        "Gene set": rows["gene_set"].str.replace("_", " "),
        "Among": rows["list"],
        "Called": formatted(rows["overlap"], "{:,.0f}"),
        "Expected": formatted(rows["expected"], "{:.1f}"),
        "Tested": formatted(rows["size"], "{:,.0f}"),
        "q": p_text(rows["q_value"]),
        "Genes": rows["genes"].map(_some_genes),
    }
    yield table(
        pd.DataFrame(cells), searchable=len(rows) > 10, keywords=rows["gene_set"] + " " + rows["genes"].str[:2000]
    )


def _some_genes(text: str) -> str:
    genes = text.split(",")
    more = len(genes) - MAX_GENES_NAMED
    return ", ".join(genes[:MAX_GENES_NAMED]) + (f" and {more} more" if more > 0 else "")


def motifs(run: Results) -> Iterator[Markup]:
    alpha = run.facts("mdfdr").get("alpha", 0.05)
    for name in run.switch_tables:
        if (rows := run.table(name, "motif_enrichment.tsv")) is None:
            continue
        yield from contrast_heading(run, name)
        passed = rows[rows["q_value"] <= alpha]
        yield paragraph(
            f"Of {counted(rows['p_value'].count(), 'test')} of microRNA seeds, motifs and features in lost or gained "
            f"segments, {len(passed):,} showed over-representation at a false discovery rate of {100 * alpha:g}%.",
            "Every match is in",
            code(f"{name}/motifs.tsv") + ".",
        )
        if len(passed := passed[:MAX_SETS]):
            cells = passed[["name", "kind", "effect", "sequence"]].rename(columns=str.capitalize)
            cells["Hits"] = formatted(passed["hits"], "{:,.0f}")
            cells["Expected"] = formatted(passed["expected_hits"], "{:.1f}")
            yield table(cells.assign(q=p_text(passed["q_value"])), searchable=len(passed) > 10)


def comparison(run: Results) -> Iterator[Markup]:
    if (overlap := run.table("comparison", "overlap.tsv")) is None:
        return
    yield paragraph(
        "Each pair is compared over the genes that both contrasts tested. A gene called in one alone may have just",
        "missed the threshold in the other, and contrasts with the same reference share its noise: to show that two",
        "responses differ, contrast them directly. The gene lists are in",
        code("comparison/lists.tsv") + ".",
    )
    if overlap[["common", "only_first", "only_second"]].to_numpy().any():
        caption = f"The first {MAX_BARS} pairs." if len(overlap) > 2 * MAX_BARS else ""
        yield figure(plot_overlap(overlap), "Overlap of contrasts", caption)
    cells = overlap.rename(columns=lambda name: name.replace("_", " ").capitalize())
    yield table(cells.rename(columns={"Opposite": "Opposite in second"}), searchable=len(cells) > 12)
    if (rows := run.table("comparison", "enrichment.tsv")) is not None:
        alpha = run.facts("compare")["alpha"]
        yield paragraph("Gene sets were tested in each of these lists.", _verdict(rows, alpha))
        words = [_list_words(*row) for row in rows[["list", "first", "second"]].to_numpy()]
        yield from _sets_table(rows.assign(list=words), alpha)


def _list_words(name: str, first: str, second: str) -> str:
    call, part = name.split("_", 1)
    where = {"common": f"{first} and {second}", "only_first": f"{first}, not {second}"}
    return f"{call} in {where.get(part, f'{second}, not {first}')}"
