import pytest
from nextflow.pipeline import NEWEST, OLDEST, ROOT, Nextflow, utrswitch

pytestmark = pytest.mark.nextflow


@pytest.fixture
def nextflow(tmp_path):
    return Nextflow(tmp_path, NEWEST, strict=True)


@pytest.fixture
def inputs(tmp_path):
    """Options for a sheet of empty BAMs, with this file for its last sample."""

    def write(last="d.bam"):
        (tmp_path / "sheet.csv").write_text(
            f"sample,condition,bam\na,control,a.bam\nb,control,b.bam\nc,treated,c.bam\nd,treated,{last}\n"
        )
        return ["--input", "sheet.csv", "--annotation", "genes.bed", "--outdir", "results"]

    for name in "a", "b", "c", "d", "$d":
        (tmp_path / f"{name}.bam").touch()
    (tmp_path / "link.bam").symlink_to("a.bam")
    (tmp_path / "genes.bed").write_text("chr1\t100\t2000\tgene\t0\t+\n")
    return write


def test_lint_finds_nothing(nextflow):
    files = [ROOT / name for name in ("main.nf", "modules", "nextflow.config", "conf")]
    assert "had no errors" in nextflow.call("lint", *files)


@pytest.mark.parametrize(
    ("profiles", "executor", "engines"),
    [
        ("slurm,apptainer,singularity", "slurm", ["apptainer", "singularity"]),
        ("awsbatch,docker", "awsbatch", ["docker"]),
        ("googlebatch,podman,conda", "google-batch", ["podman", "conda"]),
    ],
)
def test_every_profile_parses(tmp_path, profiles, executor, engines):
    nextflow = Nextflow(tmp_path, OLDEST)  # later ones need the cloud plugins even for this
    settings = nextflow.call("config", ROOT, "-profile", profiles, "-flat").splitlines()
    assert {f"process.executor = '{executor}'", *(f"{engine}.enabled = true" for engine in engines)} <= set(settings)


def test_stubs_reach_every_process_of_reads(nextflow, tmp_path, inputs):
    options = inputs()
    (tmp_path / "sheet.csv").write_text("sample,condition,bam\na,control,a.bam\nb,one,b.bam\nc,two,c.bam\n")
    extras = "--assay", "3prime", "--gene_sets", "a.bam,b.bam", "--features", "genes.bed", "--phenotypes"
    ran = {task.split()[0] for task in nextflow.run(*options, *extras, "-stub-run")}
    modules = "".join(path.read_text() for path in (ROOT / "modules").glob("*.nf"))
    defined = {line.split()[1] for line in modules.splitlines() if line.startswith("process ")}
    assert defined - ran == {"SIMULATE_DATA", "SUM_CELLS", "GATHER_COUNTS"}


@pytest.mark.parametrize(
    ("last", "options", "message"),
    [
        ("d.bam", ["--blockng", "donor"], "There is no option --blockng"),
        ("d.bam", ["--blocking", "donor", "--blocking", "age"], "Give --blocking once"),
        ("d.bam", ["--reference", "healthy"], "'healthy'"),
        ("d.bam", ["--alpha", "5"], "--alpha cannot be 5"),
        ("e.bam", ["-stub-run"], "Sample 'd': there is no file"),
        ("$d.bam", ["-stub-run"], "Nextflow cannot stage"),
        ("link.bam", ["-stub-run"], "is listed for both 'a' and 'd'"),
    ],
)
def test_faults_stop_the_run_before_any_sample_is_read(nextflow, tmp_path, inputs, last, options, message):
    output = nextflow.refusal(*inputs(last), *options)
    assert message in output
    assert "EXTRACT_COVERAGE" not in output
    assert not (tmp_path / "results").exists()


def test_results_that_the_pipeline_did_not_write_are_left_alone(nextflow, tmp_path, inputs):
    (tmp_path / "results").mkdir()
    (tmp_path / "results" / "plan.json").write_text("mine")
    output = nextflow.refusal(*inputs())
    assert "would take the place of 'plan.json'" in output and "EXTRACT_COVERAGE" not in output
    assert (tmp_path / "results" / "plan.json").read_text() == "mine"


def test_a_killed_task_is_tried_again_with_more_memory(tmp_path, inputs):
    nextflow = Nextflow(tmp_path, OLDEST)
    (tmp_path / "kill.config").write_text(
        "process { withName: MAKE_REGIONS { beforeScript = { task.memory < 4.GB ? 'exit 137' : 'true' } } }"
    )
    assert nextflow.run(*inputs(), "-c", "kill.config", "-stub-run").count("MAKE_REGIONS") == 2


def test_a_table_without_sites_gets_mbeta_alone(tmp_path):
    utrswitch("simulate", "--outdir", tmp_path / "data", "--genes", 60, "--format", "counts")
    rows = [line.split("\t") for line in (tmp_path / "data" / "counts.tsv").read_text().splitlines()]
    (tmp_path / "plain.tsv").write_text("".join("\t".join([row[0], *row[-6:]]) + "\n" for row in rows))
    options = "--input", "data/samples.csv", "--counts", "plain.tsv", "--skip_report", "--outdir", "results"
    tasks = Nextflow(tmp_path, OLDEST).run(*options)
    assert tasks == [
        "CHECK_INPUTS",
        "EXPORT_TRACKS",
        "GATHER_COUNTS",
        "LIST_MOVES (1)",
        "MBETA",
        "PLAN_RUN",
        "RECORD_RUN",
    ]
    assert (tmp_path / "results" / "treated_vs_control" / "mbeta.tsv").exists()
