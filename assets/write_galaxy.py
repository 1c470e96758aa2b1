"""Writes galaxy/macros_options.xml, and each workflow's defaults, from the package's options. Run it as `make schema`.

A tool expands `TOOL_form` among its inputs. In its command, `@COMMAND_OPTIONS@` links the datasets and sets `$options`.
"""

import re
from collections import defaultdict
from dataclasses import Field, fields
from inspect import get_annotations
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Comment, Element, SubElement, indent, tostring

import yaml

from utrswitch import __version__
from utrswitch.settings.base import flag, is_list, own_first, value_type
from utrswitch.settings.cells import CellSettings
from utrswitch.settings.cohorts import PhenotypeSettings
from utrswitch.settings.coverage import CoverageSettings, LibrarySettings
from utrswitch.settings.design import DesignSettings
from utrswitch.settings.gather import GatherSettings
from utrswitch.settings.mbeta import MbetaSettings
from utrswitch.settings.report import EnrichSettings, ExportSettings, ReportSettings
from utrswitch.settings.run import RunSettings
from utrswitch.settings.sites import SiteSettings
from utrswitch.settings.switching import CallSettings, ChangepointSettings

GALAXY = Path(__file__).resolve().parents[1] / "galaxy"

# Each tool's commands, with their options.
TOOLS = {
    "run": {"run": RunSettings},
    "coverage": {"coverage": CoverageSettings},
    "plan": {"libraries": LibrarySettings, "gather": GatherSettings},
    "cells": {"libraries": LibrarySettings, "cells": CellSettings},
    "sites": {"sites": SiteSettings},
    "mbeta": {"mbeta": MbetaSettings},
    "changepoint": {"changepoint": ChangepointSettings},
    "mdfdr": {"mdfdr": CallSettings},
    "enrich": {"enrich": EnrichSettings},
    "phenotypes": {"phenotypes": PhenotypeSettings},
    "report": {"export": ExportSettings, "report": ReportSettings},
}
# Section, title, and the groups whose own options it shows. Saved workflows name these, so the names must stay.
SECTIONS = {
    "references": (
        "Genome and other references",
        "GenomeSettings AtlasSettings AliasSettings FixedSiteSettings LibrarySettings",
    ),
    "single_cells": ("Single cells", "CellSettings"),
    "cohort": ("Phenotypes for mapping QTLs", "PhenotypeSettings ColumnSettings"),
    "sets": ("Gene-set enrichment", "EnrichSettings"),
    "lost": ("What the switches lose or gain", "MotifSettings"),
    "calling": ("Which changes to call", "CallSettings"),
    "testing": ("What to test", "ChangepointSettings HiddenFactorSettings"),
    "reading": ("Which reads count", "CoverageSettings"),
    "site_options": ("Finding poly(A) sites (3'-end reads)", "SiteSettings SiteReachSettings"),
    "gathering": ("Transcript counts", "GatherSettings"),
    "mbeta_options": ("The mBeta test of expression (counts and 3'-end reads)", "MbetaSettings SeedSettings"),
    "report_options": ("Report", "ReportSettings"),
}
OPEN = {
    "sites": "references",
    "cells": "single_cells",
    "phenotypes": "cohort",
    "changepoint": "testing",
    "mdfdr": "calling",
    "enrich": "sets",
    "report": "report_options",
}
# The tools set these themselves, or ask for them beside the samples.
NOT_OFFERED = {"threads", "skip_report", "pdf_report", "apaeval_samples", "annotation"}
BESIDE_SAMPLES = ("counts", "assay", "reference", "blocking")
# The fields of a workflow's steps that are no settings, and are kept as they are written there.
BY_HAND = ("samples", "source", "skip_unsupported", "minus", "annotation")
FORMATS = {
    "cells": "tabular,tsv,csv,txt,xlsx,h5ad",
    "fasta": "fasta,fasta.gz",
    "polya_sites": "bed,tabular,gtf,txt",
    "contrasts": "tabular,tsv,csv,txt,xlsx,yaml",
    "mirnas": "fasta,fasta.gz,tabular,txt",
    "motifs": "fasta,tabular,tsv,csv,txt",
    "features": "bed",
}
TABLES = "tabular,tsv,csv,txt,xlsx"
CHOICES = {
    "auto": "Find it from the data",
    "rnaseq": "RNA-seq",
    "3prime": "3'-end or long reads (QuantSeq, PAS-seq, Nanopore)",
    "mbeta": "mBeta",
    "tandem": "Tandem: two poly(A) sites in one last exon",
    "last_exon": "Alternative last exons",
    "intronic": "A poly(A) site in an intron",
}

Setting = Field[Any]


def _names(group: type) -> set[str]:
    return {setting.name for setting in fields(group)}


DESIGN = [setting for setting in own_first(DesignSettings) if setting.name not in ("method", "cells", *BESIDE_SAMPLES)]


def _offered(tool: str, group: type) -> list[Setting]:
    hidden = NOT_OFFERED | (
        _names(DesignSettings) - {"method", "cells"} if issubclass(group, DesignSettings) else set()
    )
    if tool in ("sites", "changepoint"):  # plan has checked the libraries
        hidden |= get_annotations(LibrarySettings).keys()
    return [setting for setting in own_first(group) if setting.name not in hidden]


def _section(tool: str, group: type, setting: Setting) -> str:
    """Empty for the top of the form."""
    owner = next(base.__name__ for base in group.__mro__ if setting.name in get_annotations(base))
    owner = {"cells": "CellSettings", "phenotypes": "PhenotypeSettings"}.get(setting.name, owner)
    if tool == "run" and owner in ("MethodSettings", "LibrarySettings"):
        return "testing"
    return next((name for name, (_, owners) in SECTIONS.items() if owner in owners.split()), "")


def _wording(setting: Setting) -> dict[str, str]:
    """The first sentence of the help is the label, unless it already explains a choice."""
    option = setting.metadata["option"]
    text = re.sub(r" Repeat it, or separate[^.]*\.", "", option.help).replace("Default:", "If empty:")
    if option.choices:
        text = re.sub(r",? separated by commas| If empty:.*", "", text)
    if text.split()[0] in option.choices:
        return {"label": setting.name.replace("_", " ").capitalize(), "help": text}
    label, _, rest = f"{text} ".partition(". ")
    return {"label": label} | ({"help": rest.strip()} if rest else {})


def _param(setting: Setting, required: bool = False) -> Element:
    option, kind, default = setting.metadata["option"], value_type(setting), setting.default
    about: dict[str, Any] = {
        "type": "text",
        "value": ",".join(map(str, default)) if is_list(setting) else default or "",
    }
    if kind is Path:
        formats = "zip" if option.folder else FORMATS.get(setting.name, TABLES)
        about = {"type": "data", "format": formats, "multiple": is_list(setting) or None, "optional": not required}
    elif kind is bool:
        about = {"type": "boolean", "truevalue": flag(setting.name), "falsevalue": "", "checked": default}
    elif option.choices:
        optional = not default if is_list(setting) or not default else None
        about = {"type": "select", "multiple": is_list(setting) or None, "optional": optional}
    elif kind in (int, float) and not is_list(setting):
        about = {"type": "integer" if kind is int else "float", "value": default}
        about |= {"min": option.minimum, "max": option.maximum, "optional": default is None or None}
    text = {key: str(value).lower() if isinstance(value, bool) else str(value) for key, value in about.items()}
    given = {key: text[key] for key in about if about[key] is not None}
    param = Element("param", {"argument": flag(setting.name), **given, **_wording(setting)})
    for choice in option.choices:
        chosen = {"selected": "true"} if choice in (default if is_list(setting) else [default]) else {}
        label = CHOICES.get(choice, choice.replace("_", " ").capitalize())
        SubElement(param, "option", value=choice, **chosen).text = label
    if about["type"] == "text":
        SubElement(param, "expand", macro="any_text")
    return param


def _token(name: str, variables: list[tuple[Setting, str]]) -> Element:
    """What @SET_OPTIONS@ needs of each field: its option, what it holds, and its value."""
    rows = []
    for setting, variable in variables:
        option, kind = setting.metadata["option"], value_type(setting)
        holds = "analysis" if option.folder else "files" if kind is Path else "switch" if kind is bool else "value"
        holds = "choice" if option.choices else holds
        value = f"[${variable}]" if holds == "files" and not is_list(setting) else f"${variable}"
        rows.append(f"    ('{flag(setting.name)}', '{holds}', {value}),\n")
    token = Element("token", name=f"@{name.upper()}_OPTIONS@")
    token.text = f"\n#set $given = [\n{''.join(rows)}]\n@SET_OPTIONS@\n    "
    return token


def _form(tool: str) -> dict[str, list[Setting]]:
    sections: dict[str, dict[str, Setting]] = defaultdict(dict)
    for group in TOOLS[tool].values():
        for setting in _offered(tool, group):
            sections[_section(tool, group, setting)][setting.name] = setting
    order = dict.fromkeys(["", OPEN.get(tool, ""), *SECTIONS])
    return {name: list(sections[name].values()) for name in order if name in sections}


def _macros() -> str:
    macros = Element("macros")
    macros.append(Comment(" Written by assets/write_galaxy.py. "))
    for setting in fields(DesignSettings):
        if setting.name in BESIDE_SAMPLES[1:]:
            SubElement(macros, "xml", name=setting.name).append(_param(setting))
    SubElement(macros, "xml", name="design_form").extend(map(_param, DESIGN))
    beside = [(one, f"samples.{one.name}") for one in fields(DesignSettings) if one.name in BESIDE_SAMPLES[2:]]
    macros.append(_token("design", beside + [(setting, f"samples.design.{setting.name}") for setting in DESIGN]))
    tokens = {}
    for tool, commands in TOOLS.items():
        form = SubElement(macros, "xml", name=f"{tool}_form")
        for name, settings in _form(tool).items():
            expanded = {"expanded": "true"} if OPEN.get(tool) == name else {}
            parent = SubElement(form, "section", name=name, title=SECTIONS[name][0], **expanded) if name else form
            parent.extend([_param(one, required=(tool, one.name) == ("enrich", "gene_sets")) for one in settings])
        for command, group in commands.items():
            variables = [(one, f"{_section(tool, group, one)}.{one.name}".lstrip(".")) for one in _offered(tool, group)]
            tokens[command] = _token(command, variables)
    macros.extend(tokens.values())
    indent(macros, "    ")
    return tostring(macros, encoding="unicode").replace(" />", "/>") + "\n"


def _workflow(path: Path) -> str:
    """Galaxy asks the user to review a workflow that leaves an option out, so each step states them all."""
    workflow = yaml.safe_load(path.read_text())
    suffix = re.search(r'"@VERSION_SUFFIX@">(\d+)', (GALAXY / "macros.xml").read_text())[1]
    for step in workflow["steps"].values():
        step["tool_version"] = f"{__version__}+galaxy{suffix}"
        tool = step["tool_id"].removeprefix("utrswitch_")
        state = {name: value for name, value in step.pop("state", {}).items() if name in BY_HAND}
        for name, settings in _form(tool).items() if tool in TOOLS else ():
            defaults = {
                one.name: None if value_type(one) is Path else list(one.default) if is_list(one) else one.default
                for one in settings
                if f"{name}|{one.name}".lstrip("|") not in step["in"]
            }
            state |= {name: defaults} if name else defaults
        step |= {"state": state} if state else {}
    return yaml.safe_dump(workflow, sort_keys=False, width=116)


def generated_files() -> dict[Path, str]:
    workflows = {path: _workflow(path) for path in sorted(GALAXY.glob("workflows/*.yml"))}
    return {GALAXY / "macros_options.xml": _macros(), **workflows}


if __name__ == "__main__":
    for path, content in generated_files().items():
        path.write_text(content, encoding="utf-8")
