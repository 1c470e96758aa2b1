"""A methods paragraph with its references, what else can look like a switch, and all settings."""

from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path, PurePath
from typing import Any

import pandas as pd

from utrswitch.report.content import Block, Bullets, Column, Heading, Table, Text, note, said
from utrswitch.report.section import section
from utrswitch.report.sections.methods_text import REFERENCES, methods_paragraph
from utrswitch.results.reader import Results
from utrswitch.results.run_file import read_run
from utrswitch.settings.base import value_type
from utrswitch.settings.run import RunSettings

MOST_FACTS = 2000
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


@section("Methods")
def methods(run: Results) -> Iterator[Block]:
    record = read_run(run.folder) or {}
    settings = _without_folders(record.get("settings", {}))
    text = methods_paragraph(run, settings, record.get("version"))
    yield note("To adapt for a paper:")
    yield Text(text, "quote")
    yield Bullets([reference for name, reference in REFERENCES.items() if name in text])
    if run.switch_tables:
        yield Heading("What else can look like a switch")
        yield Bullets([*_LOOKALIKES, *([_PRIMING] if run.plan.assay != "rnaseq" else [])])
        yield said("Confirm the switches that matter by another method, such as 3' RACE or isoform-specific qPCR.")
    rows = [("run", *item) for item in sorted(_flattened(settings))]
    rows += [(step, *item) for step, notes in run.notes.items() for item in _flattened(notes.facts)]
    if rows:
        keys = ["step", "name", "value"]
        columns = [Column(key, key.capitalize()) for key in keys]
        yield Heading("Settings and counts of each step")
        yield Table(pd.DataFrame(rows[:MOST_FACTS], columns=keys), columns, "settings", keys, "Words", in_words=True)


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
