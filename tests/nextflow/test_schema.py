"""Holds the pipeline to the package's options. None of this needs Nextflow."""

import json
import re
import runpy
from dataclasses import fields

import jsonschema
import pytest
from nextflow.pipeline import ROOT

from utrswitch import __version__
from utrswitch.commands.main import load_command
from utrswitch.settings.base import flag
from utrswitch.settings.run import RunSettings

SCHEMA = json.loads((ROOT / "nextflow_schema.json").read_text())
PARAMETERS = {name: about for group in SCHEMA["$defs"].values() for name, about in group["properties"].items()}
OPTIONS = {setting.name for setting in fields(RunSettings)}
SCRIPTS = sorted((ROOT / "bin").glob("*.py"))


def test_the_schema_and_the_defaults_are_current():
    for path, content in runpy.run_path(str(ROOT / "assets" / "write_schema.py"))["generated_files"]().items():
        assert path.read_text() == content, "The options have changed: run `make schema`."


def test_the_schema_accepts_its_own_defaults():
    defaults = {name: about["default"] for name, about in PARAMETERS.items() if "default" in about}
    jsonschema.validate(defaults | {"outdir": "results"}, SCHEMA)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"outdir": "results", "alpha": 2}, SCHEMA)


def test_every_option_of_run_reaches_a_step():
    used = {name for name, about in PARAMETERS.items() if set(about.get("steps", ())) - {"check_inputs"}}
    assert OPTIONS - used == {"phenotypes", "skip_report", "threads"}  # the workflow itself acts on these


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_each_script_has_a_process_that_gives_it_all_its_options(script):
    module = (ROOT / "modules" / f"{script.stem}.nf").read_text()
    assert f"{script.name} " in module
    if script.stem in ("simulate_data", "list_moves"):
        return
    command = load_command(re.search(r'step="(\w+)"', script.read_text())[1])
    taken = OPTIONS & {parameter.name for parameter in command.params}
    if script.stem == "mbeta":  # its design comes from the plan
        taken -= {name for name in taken if "plan_run" in PARAMETERS[name]["steps"]} - {"method", "counts"}
    passed = {name for name in OPTIONS if script.stem in PARAMETERS[name]["steps"]}
    assert passed | {name for name in taken if f"{flag(name)} " in module} == taken
    if passed:
        assert "${options}" in module
        assert f"'{script.stem}')" in (ROOT / "main.nf").read_text() + (ROOT / "modules/helpers/options.nf").read_text()


@pytest.mark.parametrize("name", ["nextflow.config", "environment.yml", "containers/Dockerfile", "docs/nextflow.md"])
def test_files_name_this_release(name):
    named = re.findall(r"(?:utrswitch[:-]|version = ')(\d+\.\d+\.\d+)", (ROOT / name).read_text())
    assert set(named) == {__version__}
