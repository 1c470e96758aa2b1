"""One awkward study, taken through what a facility does with it."""

import csv
import os
import signal

import pytest
from nextflow.pipeline import OLDEST, Nextflow, assert_same_results, utrswitch

pytestmark = pytest.mark.nextflow

NAMES = ['3\'UTR "one"', "$HOME", "`touch hit`", "a;b $(touch hit)", "-x é"]
REFERENCE = "wild type's $0"


def write_sheet(path, rows):
    """As nf-core/rnaseq writes it: a row for each sequencing run, all with the sample's one BAM."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["sample", "fastq_1", "strandedness", "genome_bam", "percent_mapped", "condition"])
        for name, bam, condition in rows:
            writer.writerows([name, f"run{run}.fastq.gz", "reverse", bam, 91.5, condition] for run in (1, 2))


@pytest.fixture
def study(tmp_path):
    data = tmp_path / "the lab's (new) data"
    utrswitch("simulate", "--outdir", data, "--genes", 60, "--switching", 0.4, "--conditions", 3, "--replicates", 5)
    simulated = list(csv.DictReader((data / "samples.csv").read_text().splitlines()))[:13]
    rows = []
    for number, row in enumerate(simulated):
        bam = (data / row["bam"]).rename(data / f'reads "{number}" & more.bam')
        condition = REFERENCE if row["condition"] == "control" else row["condition"]
        rows.append((NAMES[number] if number < len(NAMES) else f"sample{number}", bam.name, condition))
    (data / "my motifs.tsv").write_text("name\tmotif\nelement\tTGTA\n")
    return data, rows


def test_a_run_is_killed_resumed_and_given_another_sample(tmp_path, study):
    (data, rows), results, expected = study, tmp_path / "my results", tmp_path / "expected"
    (tmp_path / "launch here").mkdir()
    nextflow = Nextflow(tmp_path / "launch here", OLDEST)
    common = ["--input", data / "sheet.csv", "--gtf", data / "genes.gtf", "--reference", REFERENCE, "--skip-report"]
    extras = ["--fasta", data / "genome.fa", "--motifs", data / "my motifs.tsv", "--features", data / "atlas.bed"]
    write_sheet(data / "sheet.csv", rows[:-1])

    with nextflow.start(*nextflow.run_words(*common, *extras, "--outdir", results)) as process:
        counting = (line for line in process.stdout if "EXTRACT_COVERAGE" in line)
        assert len(list(zip(range(5), counting, strict=False))) == 5
        os.killpg(process.pid, signal.SIGKILL)
    assert not results.exists()

    tasks = nextflow.run(*common, *extras, "--outdir", results, "-resume")
    assert 0 < sum("EXTRACT_COVERAGE" in task for task in tasks) < 12
    utrswitch("run", *common, *extras, "--outdir", expected)
    assert_same_results(results, expected)
    motifs = sorted(results.glob("*/motifs.tsv"))
    assert len(motifs) == 2 and (results / "comparison" / "genes.tsv").exists()

    assert nextflow.run(*common, *extras, "--outdir", results, "-resume") == []

    # The thirteenth sample also brings a second shard. Without the motifs, their tables must not stay behind.
    write_sheet(data / "sheet.csv", rows)
    motifs[0].write_text("my notes")
    tasks = nextflow.run(*common, "--outdir", results, "-resume")
    assert [task for task in tasks if "EXTRACT_COVERAGE" in task] == ["EXTRACT_COVERAGE (sample12)"]
    assert [task for task in tasks if "_TEST" in task] == ["CHANGEPOINT_TEST (0-0)", "CHANGEPOINT_TEST (1-1)"]
    utrswitch("run", *common, "--outdir", expected)
    assert_same_results(results, expected)
    assert [path.read_text() for path in results.glob("set_aside/*/*/*")] == ["my notes"]
    assert not list(tmp_path.rglob("hit"))
