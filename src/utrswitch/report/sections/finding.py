"""The result in sentences, what to be wary of, and the words that a reader needs."""

from collections.abc import Iterator

import pandas as pd

from utrswitch.report.content import (
    COUNT,
    SIDE_BY_SIDE,
    Block,
    Bullets,
    Column,
    Heading,
    Table,
    Text,
    per_contrast,
    said,
)
from utrswitch.report.section import section
from utrswitch.report.sections.cautions import all_cautions
from utrswitch.results.reader import SWITCHES, Results, tested_rows
from utrswitch.results.summary import summarise
from utrswitch.results.wording import KINDS

_LEADS = ("Called", "No switch", "In expression")  # how the summary's sentence of results begins
_TERMS = (
    "Long isoform. Many genes make mRNAs that end at an earlier or a later poly(A) site. The long isoform is the one "
    "that reaches past the earlier site. A gene is shortened if that isoform's share (its distal usage) falls, and "
    "lengthened if it rises. How much the gene is expressed plays no part in this.",
    "Region. The stretch of a gene in which one switch is looked for, most often a last exon. A gene may have several.",
    "False discovery rate. The share of the calls that is expected to be wrong. A region's q is the lowest such rate "
    "at which it would pass.",
    "No call is not no change. It means only that the evidence fell short, as it does with few reads or samples that "
    "disagree. The interval of the change shows what the data still allow.",
)


@section("Finding")
def finding(run: Results) -> Iterator[Block]:
    summary = summarise(run.folder)
    if len(run.switch_tables) > SIDE_BY_SIDE:
        yield from _all_contrasts(run)
    yield from per_contrast(run, {name: _sentences(words) for name, words in summary.contrasts.items()})
    yield Text(" ".join(summary.overview), "plain" if summary.contrasts else "lead")
    if cautions := list(all_cautions(run, summary.warnings)):
        yield Heading("Before you rely on this", 4)
        yield from cautions
    if run.switch_tables:
        kinds = tested_kinds(run)
        meanings = [f"{KINDS[kind].label}. {KINDS[kind].meaning}" for kind in kinds if kinds != ["tandem"]]
        yield Heading("The words used here", 4)
        yield Bullets([*_TERMS, *meanings], terms=True)


def tested_kinds(run: Results) -> list[str]:
    tested = {kind for table in run.switch_tables.values() for kind in tested_rows(table)["event"].unique()}
    return [kind for kind in KINDS if kind in tested]


def _sentences(sentences: list[str]) -> Iterator[Block]:
    """A headline for each kind of switch, with its surest genes, and then the rest."""
    leads = next(
        filter(None, ([one for one in sentences if one.startswith(start)] for start in _LEADS)), sentences[-1:]
    )
    rest = []
    for words in sentences:
        if words in leads or words.startswith("Surest"):
            yield Text(words, "lead" if words in leads else "plain")
        else:
            rest.append(words)
    yield said(*rest)


def _heading(kind: str, call: str) -> str:
    words = f"{KINDS[kind].noun}s {KINDS[kind].call(call)}"
    return words[0].upper() + words[1:]


def _all_contrasts(run: Results) -> Iterator[Block]:
    kinds, rows = tested_kinds(run), []
    for name, table in run.switch_tables.items():
        counts = table.groupby(["event", "call"]).size()
        calls = {f"{kind}_{call}": counts.get((kind, call), 0) for kind in kinds for call in SWITCHES}
        rows.append({"contrast": name, "regions_tested": len(tested_rows(table)), **calls})
    with_calls = sum(table["call"].isin(SWITCHES).any() for table in run.switch_tables.values())
    yield Text(f"Switches were called in {with_calls:,} of {len(rows):,} contrasts.", "lead")
    columns = [Column("contrast", "Contrast"), Column("regions_tested", "Regions tested", COUNT)]
    for kind in kinds:
        columns += [Column(f"{kind}_{call}", _heading(kind, call), COUNT) for call in SWITCHES]
    yield Table(pd.DataFrame(rows), columns, "contrasts", ["contrast"], "Contrasts", in_words=True)
