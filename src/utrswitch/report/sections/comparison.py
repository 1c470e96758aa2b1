"""The calls that contrasts share."""

from collections.abc import Iterator

import pandas as pd

from utrswitch.plots.gene_sets import MAX_BARS, overlap_plot
from utrswitch.report.content import COUNT, Block, Column, Figure, Heading, MenuFilter, Table, said
from utrswitch.report.section import section
from utrswitch.report.sections.sets import sets_table, sets_verdict
from utrswitch.results.reader import SWITCHES, Results
from utrswitch.results.wording import KINDS

MOST_SHARED = 20_000
_OVERLAP_COLUMNS = (
    *(Column(key, key.capitalize()) for key in ("first", "second", "call")),
    Column("tested_in_both", "Tested in both", COUNT),
    Column("common", "Called in both", COUNT),
    Column("only_first", "Only first", COUNT),
    Column("only_second", "Only second", COUNT),
    Column("opposite", "Opposite in second", COUNT),
)


@section("Contrasts compared")
def comparison(run: Results) -> Iterator[Block]:
    if (overlap := run.table("comparison", "overlap.tsv")) is None:
        return
    yield said(
        "A gene called in one contrast alone may have just missed the threshold in the other, and contrasts with the",
        "same reference share its noise. To show that two responses differ, contrast them directly.",
    )
    yield Heading("Genes called in more than one contrast")
    yield from _shared_genes(run)
    yield Heading("Pair by pair")
    yield from _pairs(run, overlap)
    if (rows := run.table("comparison", "enrichment.tsv")) is not None:
        alpha = run.facts("compare")["alpha"]
        yield said("Gene sets were tested in each of these lists.", sets_verdict(rows, alpha))
        words = [_list_words(*row) for row in rows[["list", "first", "second"]].to_numpy()]
        yield from sets_table(rows.assign(list=words), alpha, "comparison_enrichment")


def _shared_genes(run: Results) -> Iterator[Block]:
    gene = ["gene_name", "gene_id", "event"]
    calls = pd.concat(
        table.loc[table["call"].isin(SWITCHES), [*gene, "call", "p_value"]].assign(contrast=name)
        for name, table in run.switch_tables.items()
    )
    counts = calls.groupby(gene).agg(contrasts=("contrast", "nunique"), p_value=("p_value", "min"))
    shared = counts[counts["contrasts"] > 1].sort_values(["contrasts", "p_value"], ascending=[False, True])
    if shared.empty:
        yield said("There are none.")
        return
    rows = shared[:MOST_SHARED].drop(columns="p_value")
    for call in SWITCHES:
        own = calls[calls["call"] == call].drop_duplicates([*gene, "contrast"])
        rows[f"{call}_in"] = (own["contrast"] + ", ").groupby([own[key] for key in gene]).sum().str[:-2]
    rows = rows.reset_index().assign(kind=lambda table: [KINDS[event].label for event in table["event"]])
    several, tandem = rows["kind"].nunique() > 1, set(rows["event"]) == {"tandem"}
    columns = [
        Column("gene_name", "Gene", opens_gene=True),
        *[Column("kind", "Kind")] * several,
        Column("contrasts", "Contrasts", COUNT),
        Column("shortened_in", "Shortened in" if tandem else "Ends earlier in", longest=120),
        Column("lengthened_in", "Lengthened in" if tandem else "Ends later in", longest=120),
    ]
    yield Table(rows, columns, "shared_genes", ["gene_name", "gene_id"], filters=[MenuFilter("kind", "Kind")] * several)
    if len(shared) > MOST_SHARED:
        yield said(f"These are the first {MOST_SHARED:,} of {len(shared):,}.")


def _pairs(run: Results, overlap: pd.DataFrame) -> Iterator[Block]:
    yield said("Each pair is compared over the genes that both contrasts tested.")
    if overlap[["common", "only_first", "only_second"]].to_numpy().any():
        most = overlap.sort_values("common", ascending=False, kind="stable")
        tandem = all((table["event"] == "tandem").any() for table in run.switch_tables.values())
        words = KINDS["tandem" if tandem else "unclassified"]
        plots = [
            overlap_plot(most[most["call"] == call][:MAX_BARS], f"{words.noun}s {words.call(call)}")
            for call in SWITCHES
        ]
        yield Figure(
            "Overlap of contrasts", plots, f"The {MAX_BARS} pairs that share most." * (len(overlap) > 2 * MAX_BARS)
        )
    others = [
        own.assign(call=f"{words.noun}s " + own["call"].map(words.call))
        for kind, words in KINDS.items()
        if (own := run.table("comparison", kind, "overlap.tsv")) is not None
    ]
    rows = pd.concat([overlap, *others])
    yield Table(rows, _OVERLAP_COLUMNS, "overlap", ["first", "second"], "Contrasts", True, [MenuFilter("call", "Call")])


def _list_words(name: str, first: str, second: str) -> str:
    call, part = name.split("_", 1)
    where = {"common": f"{first} and {second}", "only_first": f"{first}, not {second}"}
    return f"{call} in {where.get(part, f'{second}, not {first}')}"
