import gc
import os
import re
import runpy
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

import utrswitch
from utrswitch.commands.main import COMMANDS, load_command, main
from utrswitch.settings.report import EnrichSettings
from utrswitch.settings.run import RunSettings
from utrswitch.settings.simulation import SimulationSettings

ROOT = Path(__file__).parents[2]


def test_help_imports_nothing_heavy():
    script = "import sys; from utrswitch.commands.main import main; main(['--help']); print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert set(COMMANDS) <= set(printed)
    assert not {"numpy", "pandas", "numba", "pyarrow", "pysam", "matplotlib"} & set(printed)


@pytest.mark.parametrize("script", sorted(ROOT.glob("bin/*.py")), ids=lambda path: path.name)
def test_a_script_has_the_options_of_its_subcommand(script, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [str(script), "--help"])
    monkeypatch.setattr(gc, "set_threshold", lambda _: None)
    with pytest.raises(SystemExit, match="0"):
        runpy.run_path(str(script), run_name="__main__")
    step = re.search('step="(.*)"', script.read_text())[1]
    shown = capsys.readouterr().out
    assert os.access(script, os.X_OK)
    assert all(option.opts[0] in shown and option.help for option in load_command(step).params)


def test_no_two_areas_declare_one_option():
    declared = [name for group in RunSettings.__mro__ for name in vars(group).get("__annotations__", ())]
    assert sorted(declared) == sorted(setting.name for setting in fields(RunSettings))


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("rnu", 2, "No such command"),
        ("run --outdir o --assay 3prime", 2, "--input"),
        ("run --input s --outdir o", 2, "Give --annotation"),
        ("run --input s --outdir o --gtf g --alpha 5", 2, "--alpha cannot be 5"),
        ("run --input s --outdir o --gtf g --min-odds-ratio inf", 2, "--min-odds-ratio cannot be"),
        ("run --input s --outdir o --gtf gone", 1, "gone: No such file"),
        ("run --input s --gtf g --outdir=", 2, "'--outdir': it is empty"),
        ("run --input s --gtf g --outdir o --blocking donor batch", 2, "Join a list with commas"),
        ("plan --input s --output s", 2, "also an input"),
        ("plan --input s --counts c --output .", 1, "Is a directory"),
        ("plan --input s --counts c --output s/plan.json", 1, "s: "),
    ],
)
def test_a_failure_is_one_line_and_an_exit_code(command, tmp_path, monkeypatch, arguments, code, message):
    monkeypatch.chdir(tmp_path)
    Path("s").write_text("sample,condition\na,WT\nb,KO\n")
    found, messages = command(*arguments.split())
    assert (found, messages.count("\n")) == (code, 1)
    assert message in messages
    assert list(tmp_path.iterdir()) == [tmp_path / "s"]


def test_debug_adds_the_traceback(command):
    assert "Traceback" in command("plan", "--debug", "--input", "gone", "--output", "plan.json")[1]


def test_a_comma_splits_paths_unless_it_is_in_a_name(tmp_path):
    (tmp_path / "a,b.gmt").touch()
    settings = EnrichSettings(gene_sets=(tmp_path / "a,b.gmt", Path("c.gmt,d.gmt")))
    assert settings.gene_sets == (tmp_path / "a,b.gmt", Path("c.gmt"), Path("d.gmt"))


def test_a_tilde_is_the_home_folder_where_no_shell_expands_it(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    settings = EnrichSettings(gene_sets="~lock.gmt,~/b.gmt")
    assert settings.gene_sets == (Path("~lock.gmt"), tmp_path / "b.gmt")
    with pytest.raises(utrswitch.InputError, match=f"^{tmp_path}/results: "):
        utrswitch.Results("~/results")


def test_a_list_of_numbers_may_be_one_number_or_have_commas(monkeypatch):
    assert SimulationSettings(insert=140, decay=0) == SimulationSettings(insert=(140.0,), decay=(0.0,))
    given = []
    monkeypatch.setattr("utrswitch.steps.simulate.simulate", lambda outdir, settings: given.append(settings))
    assert main(["simulate", "--outdir", "unused", "--insert", "140,300", "--replicates", "2,5"]) == 0
    assert given == [SimulationSettings(insert=(140, 300), replicates=(2, 5))]
    assert main(["simulate", "--outdir", "unused", "--replicates", "2.5"]) == 2


def test_the_api_names_a_misspelt_option():
    with pytest.raises(utrswitch.UsageError, match="Did you mean min_reads"):
        utrswitch.run("s", "o", annotation="g", min_read=3)


def test_the_examples_in_the_python_manual_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL):
        exec(example, names)
    assert 0 < (names["strict"]["call"] != "none").sum() <= (names["switches"]["call"] != "none").sum()
