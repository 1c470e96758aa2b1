"""Runs real Nextflow. TEST_PROFILE, TEST_CONFIG and TEST_IMAGE say how tasks run: see .ci/nextflow.mk."""

import csv
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

ROOT = Path(__file__).resolve().parents[2]
OLDEST, NEWEST = "24.10.0", "25.04.0"
PROFILE = os.environ.get("TEST_PROFILE")

_HUNG = 1800 if PROFILE else 300  # seconds

# These hold times or paths.
_NOT_COMPARED = ("run.json", "report.html", "report.ipynb")


class Nextflow:
    def __init__(self, folder, version, strict=False):
        self.folder = folder
        strict = strict and not os.environ.get("TEST_CONFIG")  # with -c, 25.04.0's strict parser loses the profiles
        self.program = ROOT / ".tools" / f"nextflow-{version}" / "nextflow"
        if not self.program.exists() or not shutil.which("java"):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"Nextflow {version} is absent: make nextflow-tools")
        # In a container or conda, the tasks must not find the package that the tests use.
        ours, paths = str(Path(sys.executable).parent), os.environ["PATH"].split(os.pathsep)
        paths = [ours, *paths] if PROFILE in (None, "slurm") else [path for path in paths if path != ours]
        self.environment = os.environ | {
            "PATH": os.pathsep.join(paths),
            "NXF_HOME": str(folder / ".nextflow-home"),
            "NXF_ANSI_LOG": "false",
            "NXF_SYNTAX_PARSER": "v2" if strict else "v1",
            "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",  # halves the time of a short run
        }

    def start(self, *words):
        return subprocess.Popen(
            [self.program, *map(str, words)],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def call(self, *words, succeeds=True):
        with self.start(*words) as process:
            try:
                output = process.communicate(timeout=_HUNG)[0]
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                raise
        assert (process.returncode == 0) == succeeds, output
        return output

    def run_words(self, *words):
        command = ["run", ROOT, "-profile", f"test,{PROFILE}" if PROFILE else "test"]
        if config := os.environ.get("TEST_CONFIG"):
            command += ["-c", ROOT / config]
        if image := os.environ.get("TEST_IMAGE"):
            command += ["--container", image]
        return [*command, *words]

    def run(self, *words):
        """Return the names of the tasks that ran, without their workflows. Cached ones are left out."""
        trace = self.folder / "trace.tsv"
        trace.unlink(missing_ok=True)
        self.output = self.call(*self.run_words("-with-trace", trace, *words))
        rows = csv.DictReader(trace.read_text().splitlines(), delimiter="\t")
        return sorted(row["name"].rpartition(":")[2] for row in rows if row["status"] != "CACHED")

    def refusal(self, *words):
        return self.call(*self.run_words(*words), succeeds=False)


def utrswitch(*words):
    """In a process of its own, as the tasks are: only there can the command hold BLAS to one thread."""
    subprocess.run([sys.executable, "-m", "utrswitch", *map(str, words), "--quiet"], check=True)


def tree(folder):
    names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {str(name) for name in names if name.parts[0] not in (".utrswitch", "pipeline_info", "data", "set_aside")}


def assert_same_results(found, expected):
    """The same files, byte for byte."""
    assert tree(found) == tree(expected)
    names = sorted(tree(expected).difference(_NOT_COMPARED))
    assert [name for name in names if _content(found / name) != _content(expected / name)] == []
    ours, theirs = (json.loads((folder / "run.json").read_text()) for folder in (found, expected))
    assert ours.keys() == theirs.keys()
    assert ours["settings"] == theirs["settings"]
    assert _by_path(ours["inputs"]) == _by_path(theirs["inputs"])


def _content(path):
    """A per-sample file's header has its source's time, which changes when a task is given a copy."""
    return pq.read_table(path) if path.parent.name == "coverage" else path.read_bytes()


def _by_path(inputs):
    return {file["path"]: file for file in inputs}
