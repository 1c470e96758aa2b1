"""The Galaxy tools pass the linter, and their forms and commands agree with our own commands."""

import json
import re
import runpy
import subprocess
import tomllib
from dataclasses import fields
from inspect import get_annotations
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from utrswitch import __version__
from utrswitch.commands.main import load_command
from utrswitch.settings.base import flag
from utrswitch.settings.coverage import LibrarySettings
from utrswitch.settings.design import DesignSettings

ROOT = Path(__file__).parents[2]
GALAXY = ROOT / "galaxy"
STEPS = sorted(path.stem.removeprefix("utrswitch_") for path in GALAXY.glob("utrswitch_*.xml"))
DESIGN = {flag(setting.name) for setting in fields(DesignSettings)} - {"--counts", "--method"}
CHECKS = set(map(flag, get_annotations(LibrarySettings)))  # plan has made them

# Options that a tool neither offers nor sets. Any other option of a command must reach its tool.
LEFT_OUT = {
    "run": {"--skip-report", "--apaeval-samples"},
    "plan": {"--base-dir", "--skip-file-check", "--method", "--cells"},  # later steps hold the method to the design
    "cells": {"--base-dir", "--skip-file-check"},
    "changepoint": {"--stage", "--shard", "--work", *CHECKS},
    "sites": CHECKS,
    "mbeta": {"--input", *DESIGN},  # the design is the plan's
    "enrich": {"--outdir"},
    "report": {"--outdir", "--apaeval-samples"},
}
EXPAND = """
import json, sys
from galaxy.tool_util.loader import load_tool
from galaxy.util import xml_to_string
print(json.dumps([xml_to_string(load_tool(path).getroot()) for path in sys.argv[1:]]))
"""


@pytest.fixture(scope="module")
def tools(planemo):
    paths = [GALAXY / f"utrswitch_{step}.xml" for step in STEPS]
    expanded = subprocess.run([planemo / "python", "-I", "-c", EXPAND, *paths], capture_output=True, check=True)
    return dict(zip(STEPS, map(ElementTree.fromstring, json.loads(expanded.stdout)), strict=True))


def options_of(tool):
    """The options of every command that the tool runs."""
    commands = map(load_command, re.findall(r"utrswitch (\w+) --quiet", tool.findtext("command")))
    return {option.opts[0]: option for command in commands for option in command.params if option.expose_value}


def test_the_forms_and_workflows_are_current():
    for path, content in runpy.run_path(str(ROOT / "assets" / "write_galaxy.py"))["generated_files"]().items():
        assert path.read_text() == content, "The options have changed: run `make schema`."


def test_lint_gives_no_warning(planemo, tmp_path):
    command = [planemo / "planemo", "--directory", tmp_path, "lint", "--fail_level", "warn", "."]
    linted = subprocess.run(command, cwd=GALAXY, capture_output=True, text=True)
    assert linted.returncode == 0, linted.stdout + linted.stderr
    assert linted.stdout.count("Linting tool") == len(STEPS)


@pytest.mark.parametrize("step", STEPS)
def test_a_tool_has_the_options_of_its_commands(tools, step):
    tool = tools[step]
    flags = {param.get("truevalue") for param in tool.findall("inputs//param[@type='boolean']")}
    passed = set(re.findall(r"--[a-z][a-z-]*", tool.findtext("command"))) - {"--quiet"}
    assert passed | flags == set(options_of(tool)) - LEFT_OUT.get(step, set())


@pytest.mark.parametrize("path", sorted(GALAXY.glob("workflows/*")), ids=lambda path: path.name)
def test_a_workflow_states_every_field(tools, path):
    """Galaxy does not start one that leaves a field out."""
    for step in yaml.safe_load(path.read_text())["steps"].values():
        form = tools[step["tool_id"].removeprefix("utrswitch_")].find("inputs")
        names = {field.get("name") or field.get("argument")[2:].replace("-", "_") for field in form}
        assert {*step.get("state", ()), *(name.partition("|")[0] for name in step["in"])} == names


def test_the_tools_require_this_version(tools):
    image = re.search(r"'(localhost/utrswitch:[^']+)'", (ROOT / "nextflow.config").read_text())[1]
    for tool in tools.values():
        assert tool.get("version").startswith(f"{__version__}+galaxy")
        assert tool.find("requirements/requirement").get("version") == __version__
        assert tool.findtext("requirements/container") == image


def test_the_conda_recipe_has_the_packages_version_and_dependencies():
    recipe = yaml.safe_load((GALAXY / "conda/utrswitch/meta.yaml").read_text())
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    on_pypi = {"matplotlib-base": "matplotlib", "jupyter_client": "jupyter-client", "python-deflate": "deflate"}
    needed = {on_pypi.get(name, name) + version for name, version in map(str.split, recipe["requirements"]["run"])}
    floors = {requirement.partition(";")[0] for requirement in project["dependencies"] if ">=" in requirement}
    assert needed == {"python" + project["requires-python"], *floors}
    assert recipe["package"]["version"] == __version__
