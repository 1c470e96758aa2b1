"""What a run found, in words. The command and the report both say this."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from utrswitch.design.plan import Contrast
from utrswitch.errors import counted, listed
from utrswitch.results.isoforms import SPLICED_EVENTS
from utrswitch.results.reader import SET_ASIDE, SWITCHES, Results
from utrswitch.results.wording import KINDS, KindWords, status_words

FEW_TESTED = 0.1  # of the regions; most genes of an annotation are silent in any one tissue
TOP_GENES = 3
MIN_FOR_SHIFT = 20  # tested regions; the mean of fewer says nothing about the transcriptome

_ASSAYS = {"rnaseq": "RNA-seq", "3prime": "3'-end reads", "counts": "a count table"}


@dataclass(frozen=True)
class Summary:
    """Whole sentences throughout."""

    overview: list[str]
    contrasts: dict[str, list[str]]
    warnings: list[str]


def summarise(results: Path) -> Summary:
    run = Results(results)
    plan = run.plan
    warnings = [*plan.warnings, *(warning for notes in run.notes.values() for warning in notes.warnings)]
    for name, table in run.switch_tables.items() if _has_genes(run) else ():
        warnings += _few_tested(name, _wanted(table))
    contrasts = {contrast.id: _contrast(run, contrast) for contrast in plan.contrasts}
    return Summary(_overview(run), contrasts, list(dict.fromkeys(warnings)))


def _has_genes(run: Results) -> bool:
    """Sites that are called without an annotation belong to no gene, and leave the tables of switches empty."""
    annotated = (run.folder / "regions.tsv").is_file()
    return run.plan.assay != "3prime" or annotated or any(map(len, run.switch_tables.values()))


def _unit(run: Results) -> str:
    return "sum" if run.facts("cells") else "sample"


def _overview(run: Results) -> list[str]:
    samples = counted(len(run.plan.samples), _unit(run))
    if cells := run.facts("cells"):
        sentences = [f"Analysed {cells['cells']:,} cells of {counted(cells['donors'], 'donor')}, in {samples}."]
    else:
        sentences = [f"Analysed {samples} from {_ASSAYS[run.plan.assay]}."]
    has_usage = (run.folder / "usage.tsv").is_file() and _has_genes(run)
    if not run.plan.contrasts:
        written = " usage.tsv has each sample's distal usage." if has_usage else ""
        sentences.append(f"They have one condition, so nothing is compared.{written}")
    if run.plan.assay != "rnaseq" and not has_usage and not any(map(len, run.switch_tables.values())):
        sentences.append(
            "Switching was not tested, because the rows are not placed in genes. "
            + (
                "For that, a count table needs the columns gene_id, chrom, strand and position."
                if run.plan.assay == "counts"
                else "For that, give --annotation."
            )
        )
    return sentences


def _contrast(run: Results, contrast: Contrast) -> list[str]:
    sentences = [_design(contrast, _unit(run))]
    if (switches := run.switch_tables.get(contrast.id)) is not None and _has_genes(run):
        sentences += _switches(switches, contrast, run.facts("mdfdr"))
        if ((switches["status"] == "tested") & ~switches["event"].isin(SPLICED_EVENTS)).sum() >= MIN_FOR_SHIFT:
            sentences += _shift(run.shift(contrast.id))
    mbeta = run.facts("mbeta").get("contrasts", {}).get(contrast.id, {})
    if mbeta.get("status") == "tested":
        sentences.append(
            f"In expression (mBeta), {mbeta['up']:,} of {counted(mbeta['tested'], 'tested feature')} "
            f"went up and {mbeta['down']:,} down."
        )
    return sentences


def _design(contrast: Contrast, unit: str) -> str:
    total, adjusted = (
        len(contrast.samples),
        f", adjusted for {', '.join(contrast.blocking)}" if contrast.blocking else "",
    )
    if contrast.kind == "numeric":
        return f"Tested a trend with {contrast.variable} over {total} {unit}s{adjusted}."
    if contrast.kind == "all_levels":
        return (
            f"Tested all {len(set(contrast.levels))} levels of {contrast.variable} over {total} {unit}s{adjusted}. "
            f"Directions are those of {contrast.target} against {contrast.reference}."
        )
    if contrast.kind == "interaction":
        column, reference, target = contrast.interaction
        return (
            f"Tested whether the change from {contrast.reference} to {contrast.target} differs between {column} "
            f"{target} and {reference}, over {total} {unit}s{adjusted}."
        )
    return (
        f"Compared {contrast.target} ({counted(contrast.side.count(1), unit)}) "
        f"with {contrast.reference} ({contrast.side.count(-1):,}){adjusted}."
    )


def _wanted(table: pd.DataFrame) -> pd.DataFrame:
    return table[~table["status"].isin(SET_ASIDE)]


def _switches(table: pd.DataFrame, contrast: Contrast, calls: dict[str, Any]) -> list[str]:
    alpha, direction = calls.get("alpha"), calls.get("direction", "both")
    table = _wanted(table)
    tested = table[table["status"] == "tested"]
    kinds = [event for event in KINDS if (tested["event"] == event).any()]
    lost = f" ({_losses(table)})" if len(tested) < len(table) else ""
    sentences = [f"Tested {len(tested):,} of {counted(len(table), 'region')}{lost}."]
    if not kinds:
        return sentences
    if len(kinds) > 1:
        counts = ", ".join(f"{(tested['event'] == event).sum():,} {event.replace('_', ' ')}" for event in kinds)
        apart = ", each with its own false discovery rate" if calls.get("fdr_by_kind") else ""  # 0.1.0 had one for all
        sentences.append(f"Tests by kind{apart}: {counts}.")
    level = f" at a false discovery rate of {100 * alpha:g}%" if alpha else ""
    if direction != "both":
        sentences.append(f"Only {direction} was looked for.")
    called = table[table["call"].isin(SWITCHES)]
    if called.empty:
        return [*sentences, f"No switch was called{level}.", f"The smallest q-value is {table['q_value'].min():.3g}."]
    where = {
        "numeric": f"as {contrast.variable} rises",
        "interaction": f"in the change within {''.join(contrast.interaction[2:])}, relative to the other",
    }.get(contrast.kind, f"in {contrast.target}")
    for event in kinds:
        if len(own := called[called["event"] == event]):
            sentences += _calls_of_kind(own, KINDS[event], direction, f"{where}{level and ',' + level}")
    return sentences + _capped(called)


def _calls_of_kind(called: pd.DataFrame, kind: KindWords, direction: str, setting: str) -> list[str]:
    shortened = int((called["call"] == "shortened").sum())
    found = f"{counted(shortened, kind.noun)} {kind.shortened} and {len(called) - shortened:,} {kind.lengthened}"
    if direction != "both" or (kind.noun == "gene" and called["call"].nunique() == 1):
        found = f"{counted(len(called), kind.noun)} {kind.call(called['call'].iloc[0])}"
    top = called.sort_values(["p_value", "region_id"]).drop_duplicates("gene_id").head(TOP_GENES)
    surest = ", ".join(f"{name} ({kind.call(call)})" for name, call in zip(top["gene_name"], top["call"], strict=True))
    return [f"Called {found} {setting}.", f"Surest: {surest}."]


def _capped(called: pd.DataFrame) -> list[str]:
    basis = called.reindex(columns=["end_basis"])["end_basis"]  # older results lack it
    genes = called.loc[basis == "max_extension", "gene_name"].unique().tolist()
    if not genes:
        return []
    return [f"In {listed(genes)}, coverage goes on past end_used, where --max-extension stopped the search."]


def _shift(facts: dict[str, float]) -> list[str]:
    shift, low, high = (facts.get(name) for name in ("shift", "shift_low", "shift_high"))
    if shift is None or low is None or high is None:
        return []
    return [
        f"Over all regions, the long isoform's share changed by {100 * shift:+z.1f} percentage points "
        f"(95% interval {100 * low:+z.1f} to {100 * high:+z.1f})."
    ]


def _lost(table: pd.DataFrame) -> list[tuple[str, int]]:
    counts = table.loc[table["status"] != "tested", "status"].value_counts()
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))


def _losses(table: pd.DataFrame) -> str:
    return ", ".join(f"{count:,} {status_words(status).phrase}" for status, count in _lost(table))


def _few_tested(name: str, table: pd.DataFrame) -> list[str]:
    tested = int((table["status"] == "tested").sum())
    if table.empty:
        return [
            f"In {name}, there was no region to test. "
            "What to do: check --events, and that the sites lie in the annotation's genes."
        ]
    if tested >= FEW_TESTED * len(table):
        return []
    lost = _lost(table)
    advice = [status_words(status).advice for status, count in lost if 4 * count >= lost[0][1]]
    head = f"In {name}, {f'only {tested:,}' if tested else 'none'} of {counted(len(table), 'region')} could be tested"
    return [" ".join([f"{head}. Lost: {_losses(table)}.", *["What to do:"] * any(advice), *filter(None, advice)])]
