"""The Galaxy tools pass the linter, and their forms and commands agree with our own commands."""

import json
import re
import subprocess
import tomllib
from dataclasses import fields
from functools import reduce
from pathlib import Path
from xml.etree import ElementTree

import click
import pytest
import yaml

from utrswitch import __version__
from utrswitch.commands.main import load_command
from utrswitch.settings.base import flag
from utrswitch.settings.design import DesignSettings
from utrswitch.settings.run import RunSettings

ROOT = Path(__file__).parents[2]
GALAXY = ROOT / "galaxy"
STEPS = ("run", "plan", "regions", "coverage", "changepoint", "mdfdr", "sites", "mbeta", "enrich", "report")
DETAILS = {flag(setting.name): setting.metadata["option"] for setting in fields(RunSettings)}
DESIGN = {flag(setting.name) for setting in fields(DesignSettings)} - {"--counts", "--method"}

# Options that a tool neither offers nor sets. Any other option of a command must reach its tool.
LEFT_OUT = {
    "run": {"--skip-report", "--apaeval-samples"},
    "plan": {"--base-dir", "--skip-file-check", "--method"},  # changepoint and mbeta hold the method to the design
    "changepoint": {"--stage", "--shard", "--work", "--skip-assembly-check"},  # plan has made that check
    "sites": {"--skip-assembly-check"},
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
    assert set(paths) == set(GALAXY.glob("utrswitch_*.xml"))
    expanded = subprocess.run([planemo / "python", "-I", "-c", EXPAND, *paths], capture_output=True, check=True)
    return dict(zip(STEPS, map(ElementTree.fromstring, json.loads(expanded.stdout)), strict=True))


def options_of(tool):
    """The options of every command that the tool runs."""
    commands = map(load_command, re.findall(r"utrswitch (\w+) --quiet", tool.findtext("command")))
    return {option.opts[0]: option for command in commands for option in command.params if option.expose_value}


def form_of(element, path="$"):
    """Each field that stands for an option, with its variable in the command's template."""
    for child in element:
        if child.tag != "param":
            yield from form_of(child, path if child.tag == "when" else f"{path}{child.get('name')}.")
        elif child.get("argument"):
            yield child, path + child.get("argument")[2:].replace("-", "_")


def default_of(param):
    if param.get("type") == "select":
        chosen = {option.get("value") for option in param.findall("option[@selected='true']")}
        return chosen if param.get("multiple") else chosen.pop()
    if param.get("type") == "boolean":
        return param.get("checked") == "true"
    value = param.get("value")
    return {"integer": int, "float": float, "text": str}[param.get("type")](value) if value else None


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


@pytest.mark.parametrize("step", STEPS)
def test_every_field_reaches_the_command_under_its_own_option(tools, step):
    command = tools[step].findtext("command")
    for param, variable in form_of(tools[step].find("inputs")):
        name, used = param.get("argument"), re.escape(variable) + r"\b"
        if param.get("type") == "boolean":
            assert (param.get("truevalue"), param.get("falsevalue")) == (name, "")
        elif param.get("type") == "text":
            used = rf"{name} \${{quote\(str\({used}|\('{name}', {used}\)"
        elif param.get("type") != "data":  # datasets may go through a link
            used = f"{name} {used}"
        assert re.search(used, command), name


@pytest.mark.parametrize("step", STEPS)
def test_a_form_has_the_defaults_choices_and_limits_of_its_commands(tools, step):
    options = options_of(tools[step])
    for param, variable in form_of(tools[step].find("inputs")):
        name, kind = param.get("argument"), param.get("type")
        option = options[name]
        assert (kind == "data") == isinstance(option.type, click.Path), name
        if kind == "data" or variable == "$samples.control.reference":  # there it also names the group
            continue
        default = option.to_info_dict()["default"]
        assert default_of(param) == ((set(default) or None) if option.multiple else default), name
        choices = DETAILS[name].choices if name in DETAILS else getattr(option.type, "choices", ())
        assert [choice.get("value") for choice in param.findall("option")] == list(choices), name
        if kind in ("integer", "float"):
            limits = [param.get(end) and float(param.get(end)) for end in ("min", "max")]
            assert (kind, *limits) == (option.type.name, DETAILS[name].minimum, DETAILS[name].maximum), name


@pytest.mark.parametrize("path", sorted(GALAXY.glob("workflows/*")), ids=lambda path: path.name)
def test_a_workflow_states_every_option_at_its_default(tools, path):
    """Galaxy asks the user to review a workflow that leaves an option out."""
    chosen = {"assay": "3prime", "skip_unsupported": True} if path.name.startswith("three_prime") else {}
    for step in yaml.safe_load(path.read_text())["steps"].values():
        inputs = (tool := tools[step["tool_id"].removeprefix("utrswitch_")]).find("inputs")
        assert step["tool_version"] == tool.get("version")
        unused = {param for when in inputs.findall(".//when")[1:] for param in when.iter("param")}
        for param, variable in form_of(inputs):
            keys = variable[1:].split(".")
            if param not in unused and param.get("type") != "data" and "|".join(keys) not in step["in"]:
                value = reduce(dict.__getitem__, keys, step["state"])
                assert (set(value) if param.get("multiple") else value) == chosen.get(keys[-1], default_of(param)), keys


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
    assert needed == {"python" + project["requires-python"], *project["dependencies"]}
    assert recipe["package"]["version"] == __version__
