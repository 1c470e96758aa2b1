"""A methods paragraph with this run's settings, its references, and what else can look like a switch."""

from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path, PurePath
from typing import Any

import pandas as pd
from markupsafe import Markup

from utrswitch import __version__
from utrswitch.design.plan import Contrast
from utrswitch.errors import counted
from utrswitch.report.html import bullets, paragraph, table, tag
from utrswitch.results.reader import Results
from utrswitch.results.run_file import read_run
from utrswitch.settings.base import value_type
from utrswitch.settings.run import RunSettings

MAX_CONTRASTS_NAMED = 6
REFERENCES = {
    "Wang et al. 2014": "Wang W, Wei Z, Li H (2014). A change-point model for identifying 3'UTR switching by "
    "next-generation RNA sequencing. Bioinformatics.",
    "Tan et al. 2015": "Tan YD, Chandler AM, Chaudhury A, Neilson JR (2015). A powerful statistical approach for "
    "large-scale differential transcription analysis. PLoS ONE. doi:10.1371/journal.pone.0123658",
}
_DATA = {"rnaseq": "RNA-seq libraries", "3prime": "3'-end libraries", "counts": "samples of a count table"}
_LOOKALIKES = (
    "Transcripts made only of 3'UTR sequence. If one changes in expression, the reads past its start change too, "
    "just as if the long isoform had (Wang et al. 2014).",
    "A change in stability. Sequencing sees the RNA that is present, so faster decay of the long isoform looks "
    "the same as more cleavage at the earlier site.",
    "A change in the mixture of cells, where cell types differ in 3'UTR length.",
    "An overlapping gene or a splice inside the 3'UTR that the annotation lacks, above all in unstranded libraries.",
    "RNA quality, unspliced RNA or library batches that differ between conditions. Any correction for them is "
    "partial: see Samples.",
)
_PRIMING = (
    "Internal priming. An oligo(dT) primer can bind a run of A inside a transcript, which then looks like a site."
)


def methods(run: Results) -> Iterator[Markup]:
    record = read_run(run.folder) or {}
    text = " ".join(_sentences(run, record))
    yield paragraph("To adapt for a paper:", css="note")
    yield tag("blockquote", text)
    yield bullets((reference for name, reference in REFERENCES.items() if name in text), "note")
    if run.switch_tables:
        yield tag("h3", "What else can look like a switch")
        yield bullets([*_LOOKALIKES, *([_PRIMING] if run.plan.assay != "rnaseq" else [])])
        yield paragraph("Confirm the switches that matter by another method, such as 3' RACE or isoform-specific qPCR.")
    rows = [("run", *item) for item in sorted(_flattened(_without_folders(record.get("settings", {}))))]
    rows += [(step, *item) for step, notes in run.notes.items() for item in _flattened(notes.facts)]
    if rows:
        yield tag("h3", "Settings and counts of each step")
        yield table(pd.DataFrame(rows[:2000], columns=["Step", "Name", "Value"]), searchable=True)


def _sentences(run: Results, record: dict[str, Any]) -> Iterator[str]:
    settings, test, calls = record.get("settings", {}), run.facts("changepoint"), run.facts("mdfdr")
    yield (
        f"Data from {len(run.plan.samples)} {_DATA[run.plan.assay]} were analysed with "
        f"utrswitch {record.get('version', __version__)}."
    )
    if run.regions:
        source = f" in {PurePath(settings['annotation']).name}" if settings.get("annotation") else ""
        yield f"3'UTR regions were taken from the last exons of the genes{source}."
    if sites := run.facts("sites"):
        priming = "after removing likely" if sites["priming_checked"] else "with no check for"
        yield f"Read ends were clustered into {counted(sites['sites'], 'poly(A) site')}, {priming} internal priming."
    if contrasts := run.plan.contrasts:
        more = len(contrasts) - MAX_CONTRASTS_NAMED
        questions = [
            *map(_question, contrasts[:MAX_CONTRASTS_NAMED]),
            *([f"{more} more contrasts"] if more > 0 else []),
        ]
        yield f"We tested {'; '.join(questions)}."
    elif len(run.sample_values(run.usage_overview)):
        yield "The share of the long isoform was estimated in each sample, at one site for each region."
    if any(map(len, run.switch_tables.values())) and test and calls:
        yield from _switch_sentences(run, test, calls)
    if any(one.get("tested") for one in run.facts("mbeta").get("contrasts", {}).values()):
        yield _mbeta_sentence(run.facts("mbeta"))
    facts = run.facts("enrich")
    enriched = (run.table(name, f"{kind}.tsv") for name, kinds in facts.get("contrasts", {}).items() for kind in kinds)
    if any(rows is not None and len(rows) for rows in enriched):
        how = (
            "a test that allows for each gene's chance of being called, as fitted from its read depth and 3'UTR length"
        )
        yield (
            f"Gene sets ({', '.join(facts['files'])}) were tested for over-representation among the called genes, "
            f"against all tested genes, by {how if facts['test'] == 'corrected' else 'the hypergeometric test'}, "
            "with Benjamini-Hochberg correction."
        )


def _question(contrast: Contrast) -> str:
    target, reference = (
        f"{name} (n = {contrast.side.count(side)})" for name, side in ((contrast.target, 1), (contrast.reference, -1))
    )
    if contrast.kind == "two_groups":
        words = f"{target} against {reference}"
    elif contrast.kind == "interaction":
        words = (
            f"whether the change from {contrast.reference} to {contrast.target} depends on {contrast.interaction[0]}"
        )
    else:
        shape = "a trend with" if contrast.kind == "numeric" else "any difference between the levels of"
        words = f"for {shape} {contrast.variable} (n = {len(contrast.samples)})"
    return words + (f", adjusting for {' and '.join(contrast.blocking)}" if contrast.blocking else "")


def _switch_sentences(run: Results, test: dict[str, Any], calls: dict[str, Any]) -> Iterator[str]:
    published = test["method"] == "published"
    model = (
        "the change-point test of Wang et al. 2014, on reads pooled over replicates"
        if published
        else "a change-point test that builds on Wang et al. 2014 and allows for variation between libraries"
    )
    events = ", ".join(test["events"]).replace("_", "-") if run.regions else "between any sites of a gene"
    regions = f"Regions with at least {test['min_reads']} reads in each group"
    yield f"{regions} were tested for switching ({events}) by {model}."
    if not published and any(len(contrast.samples) == 2 for contrast in run.plan.contrasts):
        yield "With one library a side, that variation was estimated across genes."
    limits = [f"an odds ratio beyond {odds:g}-fold"] if (odds := calls.get("min_odds_ratio") or 1) > 1 else []
    limits += [f"a change in usage of at least {delta:g}"] if (delta := calls.get("min_delta_usage")) else []
    what = {"both": "Shortening and lengthening were"}.get(calls["direction"], f"Only {calls['direction']} was")
    requiring = f", requiring {' and '.join(limits)}" if limits else ""
    yield f"{what} called at a mixed directional false discovery rate of {100 * calls['alpha']:g}%{requiring}."


def _mbeta_sentence(facts: dict[str, Any]) -> str:
    test = {
        "calibrated": "a calibrated form of the mBeta t-test",
        "published": "the mBeta t-test",
        "bootstrap": "the mBeta t-test with bootstrap p-values",
        "baggerly": "the plain beta t-test",
    }[facts["test"]]
    return (
        f"Changes in the expression of each {facts['mbeta_level']} were tested by {test} (Tan et al. 2015), at a false "
        f"discovery rate of {100 * facts['alpha']:g}%."
    )


def _without_folders(settings: dict[str, Any]) -> dict[str, Any]:
    """A report is sent to other people, so of a path it shows only the file's name."""
    paths = {"base_dir", *(setting.name for setting in fields(RunSettings) if value_type(setting) is Path)}
    return settings | {
        name: [PurePath(path).name for path in ([value] if isinstance(value, str) else value or ())]
        for name, value in settings.items()
        if name in paths
    }


def _flattened(facts: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in facts.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name} / ")
        elif value not in (None, []):
            items = value if isinstance(value, list) else [value]
            words = [f"{item:.4g}" if isinstance(item, float) else str(item) for item in items]
            yield prefix + name, ", ".join(words)[:300]
