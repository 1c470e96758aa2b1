import errno
import json
import shutil
import signal
import subprocess
import sys

import pytest

import utrswitch
from utrswitch.results.folder import ResultsFolder
from utrswitch.steps import export, report

CONTRAST = "treated_vs_control"


def contents(folder, pattern="*"):
    files = (path for path in folder.rglob(pattern) if path.is_file() and ".utrswitch" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def reused(folder):
    return json.loads((folder / "run.json").read_text())["reused_samples"]


@pytest.fixture
def project(experiment, tmp_path):
    return shutil.copytree(experiment, tmp_path / "my project")


@pytest.fixture
def out(project):
    return project / "results"


@pytest.fixture
def arguments(project, out):
    return ["run", "--input", project / "samples.csv", "--gtf", project / "genes.gtf", "--outdir", out]


@pytest.fixture
def run(command, arguments):
    return lambda *options: command(*arguments, "--skip-report", *options)


def test_calls_agree_with_the_truth_and_the_summary(run, project, out):
    code, messages = run()
    switches = utrswitch.Results(out).switches().set_index("gene_id").query("call != 'none'")
    truth = utrswitch.Results(out).table("..", "truth.tsv").set_index("gene_id")
    assert code == 0
    assert len(switches) >= 4
    assert (truth.loc[switches.index, "direction"] == switches["call"]).all()
    assert f"Called {(switches['call'] == 'shortened').sum()} 3'UTR" in messages
    assert "\r" not in messages


def test_tables_depend_on_neither_threads_nor_row_order(run, project, out):
    run("--threads", 1)
    header, *rows = (project / "samples.csv").read_text().splitlines()
    (project / "samples.csv").write_text("\n".join([header, *reversed(rows)]))
    assert run("--threads", 5, "--outdir", project / "again")[0] == 0
    assert contents(project / "again", "*.tsv") == contents(out, "*.tsv")


def test_samples_are_read_again_only_if_files_or_options_changed(run, project, out):
    run()
    (project / "samples/treated_1.bam").touch()
    run("--alpha", 0.1)
    assert reused(out) == ["control_1", "control_2", "treated_2"]
    run("--drop-duplicates")
    assert reused(out) == []


def test_a_rerun_removes_its_old_results_and_keeps_everything_else(run, project, out):
    run("--fasta", project / "genome.fa", "--gene-sets", project / "sets.gmt")
    (out / CONTRAST / "my notes.txt").write_text("mine")
    (out / "usage.tsv").write_text("edited")
    shutil.copytree(out, project / "copy", copy_function=shutil.copy)  # a copy has new times
    assert run("--reference", "treated", "--outdir", project / "copy")[0] == 0
    run("--reference", "treated", "--outdir", project / "fresh")
    after, fresh = contents(project / "copy"), contents(project / "fresh")
    extra = {name: after[name] for name in after.keys() - fresh.keys()}
    assert extra == {f"{CONTRAST}/my notes.txt": b"mine", "set_aside/1/usage.tsv": b"edited"}
    assert all(after[name] == fresh[name] for name in fresh if name != "run.json")


def test_every_result_is_known_by_name_in_case_a_step_wrote_it_alone(run, project, out):
    run("--fasta", project / "genome.fa", "--gene-sets", project / "sets.gmt", "--polya-sites", project / "atlas.bed")
    unknown = contents(out).keys() - ResultsFolder(out, [])._result_names([CONTRAST])
    assert all(name.startswith("coverage/") for name in unknown)


@pytest.mark.parametrize("name", ["usage.tsv", "coverage/control_1.parquet", "qc"])
def test_someone_elses_file_is_never_replaced(run, out, name):
    (out / name).parent.mkdir(parents=True)
    (out / name).write_text("mine")
    code, messages = run()
    assert (code, contents(out)) == (1, {name: b"mine"})
    assert repr(name) in messages


def test_inputs_may_come_from_the_same_folder(run, project, out):
    run()
    before = contents(out)
    rows = [f"{name},{name[:-2]},results/coverage/{name}.parquet" for name in ("control_1", "treated_1", "treated_2")]
    (project / "samples.csv").write_text("\n".join(["sample,condition,coverage", *rows]))
    assert run()[0] == 0
    assert contents(out / "coverage") == {name[9:]: before[name] for name in before if name.startswith("coverage/")}
    swapped = [rows[0], rows[1].replace("1.parquet", "2.parquet"), rows[2].replace("2.parquet", "1.parquet")]
    (project / "samples.csv").write_text("\n".join(["sample,condition,coverage", *swapped]))
    assert run()[0] == 1
    assert (out / "coverage/treated_1.parquet").read_bytes() == before["coverage/treated_1.parquet"]


@pytest.mark.parametrize("damage", ["missing", "cut", "cut on a block boundary", "a folder", "empty"])
def test_a_bad_bam_gives_one_line_and_no_table(run, project, out, damage):
    bam = project / "samples/treated_2.bam"
    content = bam.read_bytes()
    bam.unlink()
    if damage == "a folder":
        bam.mkdir()
    elif damage != "missing":
        first_block = int.from_bytes(content[16:18], "little") + 1
        bam.write_bytes(content[: {"cut": len(content) // 2, "empty": 0}.get(damage, first_block)])
    code, messages = run("--quiet")
    assert (code, messages.count("\n"), contents(out)) == (1, 1, {})
    assert "treated_2.bam" in messages


@pytest.mark.parametrize(
    ("failure", "expected"), [(OSError(errno.ENOSPC, ""), (1, "No space left")), (KeyboardInterrupt(), (130, "Interr"))]
)
def test_a_late_failure_leaves_the_earlier_results(run, out, monkeypatch, failure, expected):
    def fail(*_):
        raise failure

    run()
    before = contents(out)
    monkeypatch.setattr(export, "export", fail)
    code, messages = run("--reference", "treated", "--drop-duplicates")
    assert code == expected[0] and expected[1] in messages
    assert contents(out) == before


def test_a_killed_run_leaves_no_table_and_resumes(run, arguments, out):
    script = (
        "import os, sys, utrswitch.steps.libraries as step, utrswitch.commands.main as cli;"
        "step.inspect_libraries = lambda *_: os.kill(os.getpid(), 9); cli.main(sys.argv[1:])"
    )
    assert subprocess.run([sys.executable, "-c", script, *arguments]).returncode == -signal.SIGKILL
    assert contents(out) == {}
    assert run()[0] == 0
    assert len(reused(out)) == 4


def test_the_tables_survive_a_failed_report(command, arguments, out, monkeypatch):
    monkeypatch.setattr(report, "report", lambda *_: 1 / 0)
    code, messages = command(*arguments)
    assert code == 1 and "are complete, but the report failed: division by zero" in messages
    assert {"run.json", f"{CONTRAST}/switches.tsv"} <= contents(out).keys()


def test_the_summary_says_where_regions_were_lost(run):
    code, messages = run("--min-reads", 10**7)
    assert code == 0
    assert "none of 25 regions could be tested. Lost: 25 with too few reads" in messages and "--min-reads" in messages


def test_one_condition_gives_usage_alone(run, project, out):
    sheet = project / "samples.csv"
    sheet.write_text(sheet.read_text().replace(",treated,", ",control,"))
    code, messages = run()
    assert code == 0 and "nothing is compared" in messages
    assert {"usage.tsv", "qc/samples.tsv"} <= contents(out).keys() and not contents(out, "switches.tsv")


def test_called_sites_can_be_tested_again_in_place(tmp_path):
    sheet = utrswitch.simulate_data(tmp_path / "data", genes=25, replicates=[1], protocol="3prime_reverse")
    out = tmp_path / "results"
    first = utrswitch.run(sheet, out, gtf=tmp_path / "data/genes.gtf", assay="3prime", skip_report=True)
    assert set(first.mbeta()["status"]) == {"too_few_replicates"}
    assert "tested" in set(first.switches()["status"])
    sites = (out / "sites.tsv").read_bytes()
    second = utrswitch.run(sheet, out, counts=out / "sites.tsv", skip_report=True)
    assert (out / "sites.tsv").read_bytes() == sites and not (out / "coverage").exists()
    assert "tested" in set(second.switches()["status"])


def test_sites_without_an_annotation_ask_for_one(command, tmp_path):
    sheet = utrswitch.simulate_data(tmp_path / "data", genes=10, protocol="3prime_reverse", replicates=2)
    code, messages = command(
        "run", "--input", sheet, "--assay", "3prime", "--outdir", tmp_path / "out", "--skip-report"
    )
    assert code == 0 and "Switching was not tested" in messages and "give --annotation" in messages
    assert "Tested 0 of 0" not in messages and "--events" not in messages
