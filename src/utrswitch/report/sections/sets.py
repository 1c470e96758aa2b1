"""What the called genes have in common: gene sets and motifs."""

from collections.abc import Iterator

import pandas as pd

from utrswitch.errors import counted
from utrswitch.plots.gene_sets import enrichment_plot
from utrswitch.report.content import COUNT, P_VALUE, TENTHS, Block, Column, Figure, Heading, Table, per_contrast, said
from utrswitch.report.section import section
from utrswitch.results.reader import Results
from utrswitch.results.wording import KINDS

MOST_SETS = 200
_HEADINGS = {"mbeta_enrichment": "Genes that change in expression"}
_HEADINGS |= {f"{kind}_enrichment": f"{words.label} switches" for kind, words in KINDS.items()}
_SET_COLUMNS = (
    Column("gene_set", "Gene set"),
    Column("list", "Among"),
    Column("overlap", "Called", COUNT),
    Column("expected", "Expected", TENTHS),
    Column("size", "Tested", COUNT),
    Column("q_value", "q", P_VALUE),
    Column("genes", "Genes", longest=24),
)
_MOTIF_COLUMNS = (
    *(Column(key, key.capitalize()) for key in ("name", "kind", "effect", "sequence")),
    Column("hits", "Hits", COUNT),
    Column("expected_hits", "Expected", TENTHS),
    Column("q_value", "q", P_VALUE),
)


@section("Gene sets")
def enrichment(run: Results) -> Iterator[Block]:
    if not (facts := run.facts("enrich")):
        return
    yield said(
        "The genes called in each direction were compared with all the genes that were tested.",
        "Deep and long 3'UTRs are easier to call, so the expected number allows for each gene's depth and length."
        if facts["test"] == "corrected"
        else "Deep and long 3'UTRs are easier to call and this test does not allow for that, so a set of "
        "well-expressed genes can appear here by that alone.",
    )
    yield from per_contrast(run, {name: _enriched(run, name, facts) for name in facts["contrasts"]})


def _enriched(run: Results, contrast: str, facts: dict) -> Iterator[Block]:
    for table, found in facts["contrasts"][contrast].items():
        if (rows := run.table(contrast, f"{table}.tsv")) is None:
            continue
        if table in _HEADINGS:
            yield Heading(_HEADINGS[table], 4)
        if kind := KINDS.get(table.removesuffix("_enrichment")):
            rows = rows.assign(list=rows["list"].map(kind.call))
        matched = f"{found['in_a_set']:,} of {counted(found['tested'], 'tested gene')} matched a gene set."
        yield said(matched, sets_verdict(rows, facts["alpha"]))
        if len(passed := rows[rows["q_value"] <= facts["alpha"]]) > 1:
            yield Figure(f"Enriched gene sets in {contrast}", [enrichment_plot(passed)], columns=1)
        yield from sets_table(rows, facts["alpha"], f"{contrast}_{table}")


def sets_verdict(rows: pd.DataFrame, alpha: float) -> str:
    if rows.empty:
        return "No set was tested, as no gene was called or none matched."
    passed = rows.loc[rows["q_value"] <= alpha, "gene_set"].nunique()
    level = f"enriched at a false discovery rate of {100 * alpha:g}%."
    return f"{counted(passed, 'set')} {'is' if passed == 1 else 'are'} {level}" if passed else f"No set is {level}"


def sets_table(rows: pd.DataFrame, alpha: float, name: str) -> Iterator[Block]:
    """Only sets that pass are shown, since readers take any listed set for a finding."""
    if len(passed := rows.loc[rows["q_value"] <= alpha, [column.key for column in _SET_COLUMNS]]):
        shown = passed[:MOST_SETS].assign(genes=passed["genes"].str.replace(",", ", "))
        yield Table(shown, _SET_COLUMNS, name, ["gene_set", "genes"], "Sets or genes", in_words=True)
        yield from _cut(len(passed))


def _cut(rows: int) -> Iterator[Block]:
    if rows > MOST_SETS:
        yield said(f"These are the surest {MOST_SETS} of {rows:,} rows.")


@section("Lost and gained motifs")
def motifs(run: Results) -> Iterator[Block]:
    yield from per_contrast(run, {name: _motifs(run, name) for name in run.switch_tables})


def _motifs(run: Results, contrast: str) -> Iterator[Block]:
    if (rows := run.table(contrast, "motif_enrichment.tsv")) is None:
        return
    alpha = run.facts("mdfdr").get("alpha", 0.05)
    passed = rows[rows["q_value"] <= alpha]
    yield said(
        f"Of {counted(rows['p_value'].count(), 'test')} of microRNA seeds, motifs and features in lost or gained "
        f"segments, {len(passed):,} showed over-representation at a false discovery rate of {100 * alpha:g}%.",
        f"Every match is in {contrast}/motifs.tsv.",
    )
    if len(passed):
        yield Table(passed[:MOST_SETS], _MOTIF_COLUMNS, f"{contrast}_motifs", ["name"], "Motifs", in_words=True)
        yield from _cut(len(passed))
