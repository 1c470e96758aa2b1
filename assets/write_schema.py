"""Writes nextflow_schema.json and conf/params.config from the package's options. Run it as `make schema`.

The pipeline reads the schema to learn each option's type, and which scripts in bin/ take it.
"""

import json
import re
from dataclasses import Field, fields
from pathlib import Path
from typing import Any

from utrswitch.settings.base import is_list, own_first, value_type
from utrswitch.settings.cells import CellSettings
from utrswitch.settings.cohorts import PhenotypeSettings
from utrswitch.settings.coverage import CoverageSettings, LibrarySettings
from utrswitch.settings.design import DesignSettings
from utrswitch.settings.gather import GatherSettings
from utrswitch.settings.mbeta import MbetaSettings
from utrswitch.settings.motifs import MotifSettings
from utrswitch.settings.report import EnrichSettings, ExportSettings, ReportSettings
from utrswitch.settings.run import RunSettings
from utrswitch.settings.sites import SiteSettings
from utrswitch.settings.switching import CallSettings, ChangepointSettings

ROOT = Path(__file__).resolve().parents[1]

STEPS = {
    "plan_run": DesignSettings,
    "check_inputs": RunSettings,
    "extract_coverage": CoverageSettings,
    "inspect_libraries": LibrarySettings,
    "call_sites": SiteSettings,
    "sum_cells": CellSettings,
    "gather_counts": GatherSettings,
    "mbeta": MbetaSettings,
    "changepoint": ChangepointSettings,
    "mdfdr": CallSettings,
    "enrich": EnrichSettings,
    "compare_contrasts": EnrichSettings,
    "find_motifs": MotifSettings,
    "write_phenotypes": PhenotypeSettings,
    "export_tracks": ExportSettings,
    "report": ReportSettings,
}

# An option is shown under the first title whose groups have it. The rest are shown with the inputs.
TITLES = {
    "Design": (DesignSettings,),
    "Reading samples": (CoverageSettings, LibrarySettings),
    "Switches": (CallSettings, ChangepointSettings),
    "Sites and mBeta": (SiteSettings, GatherSettings, MbetaSettings),
    "Single cells": (CellSettings,),
    "Phenotypes": (PhenotypeSettings,),
    "Interpretation and report": (EnrichSettings, MotifSettings, ExportSettings, ReportSettings),
}
WITH_INPUTS = ("counts", "cells", "sites_from", "assay", "fasta", "polya_sites", "threads")
# The files that are read from a folder, and so staged. The first must be there.
HELD = {"sites_from": ["usage_sites.parquet", "sites.tsv"]}
TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", Path: "string"}


def _text(description: str, **details: Any) -> dict[str, Any]:
    return {"type": "string", "description": description, **details}


def _switch(description: str) -> dict[str, Any]:
    return {"type": "boolean", "description": description, "default": False}


INPUTS = {
    "input": _text("Sample sheet: sample, condition, and bam, coverage or quant.", format="file-path", exists=True),
    "outdir": _text("Folder for the results. Those of an earlier run are replaced.", format="directory-path"),
}
PIPELINE = {
    "container": _text("Image to run tasks in: a name, or the absolute path of a .sif file."),
    "queue": _text("Slurm partition, or AWS Batch job queue."),
    "region": _text("Region of AWS Batch or Google Batch."),
    "project": _text("Google Cloud project."),
    "max_test_tasks": {
        "type": "integer",
        "description": "Most tasks to share the change-point test among. Results do not depend on it.",
        "default": 32,
        "minimum": 1,
    },
    "publish_dir_mode": _text("How results reach --outdir.", default="copy", enum=["copy", "link", "symlink"]),
    "test_data": _text(
        "Without --input, simulate a small input of this kind.", enum=["rnaseq", "3prime", "counts", "cells"]
    ),
    "ignore_params": _text("Parameters that are not ours but may be set, separated by commas."),
    "help": _switch("Show this help."),
    "version": _switch("Show the version."),
}


def _names(group: type) -> set[str]:
    return {setting.name for setting in fields(group)}


def _described(setting: Field[Any]) -> dict[str, Any]:
    option, kind, many = setting.metadata["option"], value_type(setting), is_list(setting)
    text = re.sub(r"--[a-z-]+", lambda flag: "--" + flag[0][2:].replace("-", "_"), option.help)
    text = re.sub(r"Repeat it, or separate( several)?", "Separate several", text)
    steps = [step for step, group in STEPS.items() if setting.name in _names(group)]
    steps += ["gather_counts"] if setting.name in ("counts", "annotation") else []
    if setting.name == "threads":  # a task is given the CPUs that it was granted
        text, steps = "Most CPUs for one task. Results do not depend on it. Default: 4.", ["check_inputs"]
    details = {
        "type": "string" if many else TYPES[kind],
        "description": text + (f" From {', '.join(option.choices)}." if many and option.choices else ""),
        "default": ",".join(map(str, setting.default)) or None if many else setting.default,
        "enum": None if many else list(option.choices) or None,
        "minimum": None if many else option.minimum,
        "maximum": None if many else option.maximum,
        "format": "directory-path" if option.folder else "file-path" if kind is Path else None,
        "holds": HELD[setting.name] if option.folder else None,
        "list": many or None,
        "aliases": list(option.aliases) or None,
        "steps": steps,
    }
    return {key: value for key, value in details.items() if value is not None}


def _groups() -> dict[str, dict[str, Any]]:
    groups = {"Inputs and outputs": dict(INPUTS), **{title: {} for title in TITLES}, "Pipeline": PIPELINE}
    for setting in own_first(RunSettings):
        titles = (title for title, owners in TITLES.items() if any(setting.name in _names(one) for one in owners))
        title = None if setting.name in WITH_INPUTS else next(titles, None)
        groups[title or "Inputs and outputs"][setting.name] = _described(setting)
    return groups


def _schema() -> str:
    definitions = {
        title.lower().replace(" ", "_"): {"title": title, "type": "object", "properties": properties}
        for title, properties in _groups().items()
    }
    definitions["inputs_and_outputs"]["required"] = ["outdir"]
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "utrswitch parameters",
        "description": "Written by assets/write_schema.py.",
        "type": "object",
        "$defs": definitions,
        "allOf": [{"$ref": f"#/$defs/{name}"} for name in definitions],
    }
    return json.dumps(schema, indent=2) + "\n"


def _config() -> str:
    sections = [
        f"    // {title}\n" + "".join(f"    {name} = {json.dumps(one.get('default'))}\n" for name, one in group.items())
        for title, group in _groups().items()
    ]
    return "// Written by assets/write_schema.py.\nparams {\n" + "\n".join(sections) + "}\n"


def generated_files() -> dict[Path, str]:
    return {ROOT / "nextflow_schema.json": _schema(), ROOT / "conf" / "params.config": _config()}


if __name__ == "__main__":
    for path, content in generated_files().items():
        path.write_text(content, encoding="utf-8")
