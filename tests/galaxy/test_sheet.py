"""`utrswitch sheet`, which turns Galaxy's named datasets into a sample sheet."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from utrswitch.commands.main import main
from utrswitch.design.plan_file import read_plan, write_plan
from utrswitch.errors import InputError
from utrswitch.settings.design import DesignSettings
from utrswitch.steps.plan import make_plan


def make_sheet(folder, groups, *options, sheet=None):
    """Each file holds its condition and name, so that a test can tell which one a sample got."""
    listing = []
    for number, (condition, names) in enumerate(groups):
        files = [{"name": name, "path": str(folder / f"{number}.{i}"), "suffix": "bam"} for i, name in enumerate(names)]
        for file in files:
            Path(file["path"]).write_text(f"{condition}/{file['name']}")
        listing.append({"condition": condition, "files": files})
    (folder / "files.json").write_text(json.dumps(listing))
    if sheet:
        (folder / "typed").write_text(sheet)
        options = (*options, "--input", folder / "typed")
    paths = ["--files", folder / "files.json", "--links", folder / "reads", "--output", folder / "samples"]
    return main(["sheet", *map(str, [*paths, *options])])


def samples_of(folder, **design):
    plan = make_plan(folder / "samples", DesignSettings(**design))
    for sample in plan.samples:
        assert [Path(file).name for file in sample.files] == [f"{sample.file_name}.bam"]
    return {Path(sample.files[0]).read_text(): sample for sample in plan.samples}


NAMES = st.text("aA1 '\"$();,/\\`<é._-", min_size=1, max_size=8).map(lambda name: f"s{name}".strip())


@given(st.lists(NAMES, min_size=2, max_size=4, unique=True))
def test_any_names_keep_their_files_and_conditions(names):
    with tempfile.TemporaryDirectory() as scratch:
        assert make_sheet(Path(scratch), [("control", names[:1]), ("it's", names[1:])]) == 0
        found = {file: (sample.condition, sample.name) for file, sample in samples_of(Path(scratch)).items()}
    wanted = [("control", names[0]), *(("it's", name) for name in names[1:])]
    assert found == {f"{condition}/{name}": (condition, name) for condition, name in wanted}


@pytest.mark.parametrize(("pairs", "partner"), [("name", "KO/a.BAM"), ("order", "KO/b")])
def test_pairs(tmp_path, pairs, partner):
    groups = [("WT", ["a.bam", "b"]), ("KO", ["b", "a.BAM"])]
    assert make_sheet(tmp_path, groups, "--pairs", pairs, "--strandedness", "reverse") == 0
    samples = samples_of(tmp_path, blocking="pair")
    assert {sample.name for sample in samples.values()} == {"WT a", "WT b", "KO a", "KO b"}
    assert {sample.strandedness for sample in samples.values()} == {"reverse"}
    assert samples["WT/a.bam"].covariates == samples[partner].covariates != samples["WT/b"].covariates


@pytest.mark.parametrize(
    "sheet",
    [
        "sample,condition\n001,WT\nb.bam,KO\n",
        "My samples\n\nSample;Condition;Genome BAM\nb.bam;KO;elsewhere.bam\n001;WT;files.json\n",
        "sample condition coverage\n001 WT typed\nb KO typed\n",
    ],
)
def test_a_sheet_gets_the_files_of_its_names_and_no_others(tmp_path, capsys, sheet):
    assert make_sheet(tmp_path, [("", ["b.bam", "spare", "001.bam"])], sheet=sheet) == 0
    assert {file: sample.condition for file, sample in samples_of(tmp_path).items()} == {
        "/001.bam": "WT",
        "/b.bam": "KO",
    }
    assert "left out: 'spare'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("groups", "options", "sheet", "message"),
    [
        ([("WT", ["a", "a.bam"]), ("KO", ["b"])], [], None, "Two files of 'WT' are named 'a'"),
        ([("WT", ["a"]), ("WT ", ["b"])], [], None, "Two conditions are named 'WT'"),
        ([("x", ["y z", "r"]), ("x y", ["z", "r"])], [], None, "Two samples are named 'x y z'"),
        ([("WT", ["a", "b"]), ("KO", ["c"])], ["--pairs", "order"], None, "'WT' has 2, 'KO' has 1"),
        ([("WT", ["a"]), ("KO", ["b"])], ["--pairs", "name"], None, "No file has the name"),
        ([("", ["a"])], [], "sample,condition\na,WT\nb,KO\n", "line 3: no file is named 'b'"),
        ([("", ["a.bam", "a.cram"])], [], "sample,condition\na,WT\n", "both fit 'a'"),
        ([("", ["a", "a"])], [], "sample,condition\na,WT\n", "Two files are named 'a'"),
        ([("", ["a"])], ["--pairs", "name"], "sample,condition\na,WT\n", "do not go with --input"),
    ],
)
def test_an_unclear_match_is_refused(tmp_path, capsys, groups, options, sheet, message):
    assert make_sheet(tmp_path, groups, *options, sheet=sheet) != 0
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (tmp_path / "samples").exists()


@pytest.mark.parametrize("name", ["KO_vs_WT", "ko1"])
def test_an_uploaded_plan_cannot_name_another_folder(tmp_path, name):
    assert make_sheet(tmp_path, [("WT", ["wt1"]), ("KO", ["ko1"])]) == 0
    write_plan(make_plan(tmp_path / "samples", DesignSettings()), plan := tmp_path / "plan.json")
    assert read_plan(plan).contrasts
    plan.write_text(plan.read_text().replace(f'"{name}"', '"../away"'))
    with pytest.raises(InputError, match="leads out"):
        read_plan(plan)
