"""A MultiQC section, as custom content: files named *_mqc.json, which it finds unaided."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from utrswitch.files.writing import write_lines
from utrswitch.results.exports.tracks import one_word
from utrswitch.results.isoforms import SPLICED_EVENTS
from utrswitch.results.palette import CALL_COLOURS, GREY, SLATE
from utrswitch.results.reader import SET_ASIDE, SWITCHES, Results
from utrswitch.results.sample_qc import read_fates, sample_table
from utrswitch.results.wording import KINDS

_PARENT = {
    "parent_id": "utrswitch",
    "parent_name": "utrswitch",
    "parent_description": "Finds the genes that change their 3'UTR length between conditions.",
}


def write_multiqc(run: Results, folder: Path) -> None:
    for name, title, description, plot_type, table, extra in _sections(run):
        if table.empty:
            continue
        table = table.set_axis(one_word(table.index.to_series()))  # MultiQC writes names into its page as they are
        rows = json.loads(table.to_json(orient="index"))
        section = {
            "id": f"utrswitch_{name}",
            **_PARENT,
            "section_name": title,
            "description": description,
            "plot_type": plot_type,
            "pconfig": {"id": f"utrswitch_{name}_plot", "title": f"utrswitch: {title}"},
            **extra,
            "data": {
                key: {name: value for name, value in row.items() if value is not None} for key, row in rows.items()
            },
        }
        write_lines([json.dumps(section, indent=1)], folder / f"utrswitch_{name}_mqc.json")


def _sections(run: Results) -> Iterator[tuple[str, str, str, str, pd.DataFrame, dict[str, Any]]]:
    for event, kind in KINDS.items():
        outcomes = {
            contrast: table["call"]
            .where(table["status"] == "tested", "untested")[
                ~table["status"].isin(SET_ASIDE) & (table["event"] == event)
            ]
            .value_counts()
            for contrast, table in run.switch_tables.items()
        }
        categories = {call: {"name": kind.call(call).capitalize(), "color": CALL_COLOURS[call]} for call in SWITCHES}
        categories |= {"none": {"name": "No call", "color": SLATE}, "untested": {"name": "Not tested", "color": GREY}}
        calls = pd.DataFrame(outcomes).reindex(list(categories)).fillna(0).astype(int).T
        if calls.any(axis=None):
            name = f"{event}_calls" if event in SPLICED_EVENTS else "calls"
            about = f"{kind.meaning} Calls are for the target of each contrast."
            yield name, f"{kind.label} switches", about, "bargraph", calls, {"categories": categories}

    # MultiQC makes an HTML id of each heading, which may not start with a digit.
    samples = sample_table(run).rename(columns=lambda heading: heading.replace("3'", "Three-prime"))
    for name in samples.select_dtypes(exclude="number"):
        samples[name] = samples[name].astype("string").str.replace(r"[<>]", "_", regex=True)
    formats = {name: {"format": "{:,.2f}"} for name in samples.select_dtypes("float")}
    yield "samples", "Samples", "Quality of each library.", "table", samples, {"headers": formats}
    yield "reads", "Reads", "Alignment records kept, and dropped by reason.", "bargraph", read_fates(run), {}
