import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from utrswitch.commands.main import main

ODD_GENE = "</script><img/src=x/onerror=alert(1)>$\\frac$"
ODD_SAMPLES = ["<script>alert(1)</script>", "a\"b'c", "$x^{2$", "_under", "NA", "=1+1"]


def succeed(*words):
    assert main([*map(str, words), "--quiet"]) == 0


@pytest.fixture(scope="session")
def make_run(tmp_path_factory):
    """Simulate, let `edit` change the rows of the sheet, and run without the report. Data lies in ../data."""

    def make(simulation, options="", edit=None):
        folder = tmp_path_factory.mktemp("run")
        data, sheet = folder / "data", folder / "data" / "samples.csv"
        succeed("simulate", "--outdir", data, "--format", "coverage", "--threads", 1, *simulation.split())
        rows = list(csv.DictReader(sheet.read_text().splitlines()))
        rows = [row | (edit(index, row) if edit else {}) for index, row in enumerate(rows)]
        with sheet.open("w", newline="") as file:
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
        if (annotation := data / "genes.gtf").exists():
            annotation.write_text(annotation.read_text().replace('gene_name "Gene6', f'gene_name "{ODD_GENE}6'))
            annotation.write_text(annotation.read_text().replace('"Gene2"', '"SEPT2"').replace('"Gene3"', '"=A1+B1"'))
        words = [word.replace("DATA", str(data)) for word in options.split()]
        words += [] if "--counts" in words else ["--annotation", annotation]
        succeed("run", "--input", sheet, "--outdir", folder / "results", "--skip-report", "--threads", 1, *words)
        return folder / "results"

    return make


@pytest.fixture(scope="session")
def results(make_run):
    """Two contrasts, with a genome, an atlas and gene sets, and with awkward names for some samples and genes."""
    return make_run(
        "--genes 150 --conditions 3 --switching 0.4 --shortening 0.7 --min-change 0.4 --max-change 0.7 --depth 1000",
        "--fasta DATA/genome.fa --polya-sites DATA/atlas.bed --gene-sets DATA/sets.gmt",
        lambda index, row: {"sample": ODD_SAMPLES[index - 3]} if index >= 3 else {},
    )


@pytest.fixture(scope="session")
def odd_names():
    return ODD_GENE, ODD_SAMPLES


@pytest.fixture(scope="session")
def page(results, tmp_path_factory):
    """Made from a copy with no data beside it, with no home folder, and with a broken `python3` kernel installed."""
    root = tmp_path_factory.mktemp("elsewhere")
    copy = shutil.copytree(results, root / "results")
    (copy / "pandas.py").write_text("raise SystemExit")
    (kernel := root / "kernels" / "python3").mkdir(parents=True)
    (kernel / "kernel.json").write_text(json.dumps({"argv": ["false"], "language": "python", "display_name": "x"}))
    (long := root / ("long" * 30)).mkdir()
    environment = os.environ | {"HOME": os.devnull, "JUPYTER_PATH": str(root), "TMPDIR": str(long)}
    command = [Path(sys.executable).with_name("utrswitch"), "report", "--results", copy, "--report-genes", "3"]
    subprocess.run(command, env=environment, check=True)
    return copy / "report.html"
