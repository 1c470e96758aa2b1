"""A step that is run by itself says what it found, and spoils nothing."""

import pandas as pd
import pytest

import utrswitch
from utrswitch.switching.test.tables import write_tests

STEPS = {
    "libraries": "--plan RUN/plan.json --regions RUN/regions.tsv --coverage RUN/coverage --force-assay",
    "sites": "--plan RUN/plan.json --regions RUN/regions.tsv --coverage RUN/coverage --force-assay",
    "changepoint": "--plan RUN/plan.json --regions RUN/regions.tsv --counts RUN/sites.tsv",
    "mbeta": "--plan RUN/plan.json --counts RUN/sites.tsv",
    "mdfdr": "--tests RUN/treated_vs_control/tests.parquet",
    "enrich": "--results RUN --gene-sets RUN/../other.gmt",
}


@pytest.fixture(scope="module")
def run(experiment, tmp_path_factory):
    """RNA-seq taken for 3'-end reads, which gives every step something to warn of."""
    folder = tmp_path_factory.mktemp("steps")
    (folder / "other.gmt").write_text("set\t\tUnknown1\tUnknown2\n")
    options = {"annotation": experiment / "genes.gtf", "assay": "3prime", "force_assay": True, "skip_report": True}
    return utrswitch.run(experiment / "samples.csv", folder / "results", **options).folder


def words(step, run):
    return [step, *(word.replace("RUN", str(run)) for word in STEPS[step].split())]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("step", ["libraries", "sites", "changepoint", "mbeta", "mdfdr"])
def test_a_finished_run_is_not_left_half_renewed(command, run, step):
    before = contents(run)
    code, message = command(*words(step, run), "--outdir", run)
    assert code == 1 and "holds a finished run" in message
    assert contents(run) == before


@pytest.mark.parametrize(
    ("step", "warning"),
    [
        ("libraries", "like those of RNA-seq"),
        ("sites", "Internal priming"),
        ("changepoint", "little can be learnt"),
        ("enrich", "none of its genes"),
    ],
)
def test_warnings_are_shown(command, run, tmp_path, step, warning):
    code, messages = command(*words(step, run), "--outdir", tmp_path, "--quiet")
    assert code == 0 and warning in messages


def test_mbeta_does_not_overwrite_its_own_input(command, run, tmp_path):
    (counts := tmp_path / "normalised_counts.tsv").write_bytes((run / "sites.tsv").read_bytes())
    assert command("mbeta", "--plan", run / "plan.json", "--counts", counts, "--outdir", tmp_path)[0] == 1
    assert contents(tmp_path) == {counts: (run / "sites.tsv").read_bytes()}


def test_a_contrasts_name_cannot_lead_out_of_the_folder(command, tmp_path):
    write_tests(pd.DataFrame({"p_value": [0.5]}), tmp_path / "tests.parquet", "../beside", "calibrated")
    code, message = command("mdfdr", "--tests", tmp_path / "tests.parquet", "--outdir", tmp_path / "out")
    assert code == 1 and "leads out of the results folder" in message


def test_calling_again_needs_a_test_of_switching(tmp_path):
    (tmp_path / "samples.csv").write_text("sample,condition\na,WT\nb,KO\n")
    (tmp_path / "counts.tsv").write_text("id\ta\tb\nx\t5\t9\n")
    results = utrswitch.run(
        tmp_path / "samples.csv", tmp_path / "run", counts=tmp_path / "counts.tsv", skip_report=True
    )
    with pytest.raises(utrswitch.InputError, match="nothing to call"):
        utrswitch.call_switches(results, tmp_path / "strict")
