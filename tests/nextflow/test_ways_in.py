"""Each other kind of input gives what `utrswitch run` gives. Runs are slow, so each covers several things."""

import pytest
from nextflow.pipeline import NEWEST, OLDEST, Nextflow, assert_same_results, utrswitch
from other_inputs import write_stranded_tracks, write_transcript_counts

pytestmark = pytest.mark.nextflow
SMALL = "--genes", 50, "--depth", 400, "--switching", 0.4


@pytest.fixture
def both_ways(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(version, *options):
        utrswitch("run", *options, "--skip-report", "--outdir", "expected")
        tasks = Nextflow(tmp_path, version, strict=version == NEWEST).run(
            *options, "--skip-report", "--outdir", "found"
        )
        assert_same_results(tmp_path / "found", tmp_path / "expected")
        return tasks

    return run


def test_salmons_folders_named_from_the_launch_folder(tmp_path, both_ways):
    utrswitch("simulate", "--outdir", tmp_path, *SMALL, "--format", "counts")
    (tmp_path / "sheets").mkdir()
    write_transcript_counts(tmp_path).to_csv(tmp_path / "sheets/sheet.csv", index=False)
    tasks = both_ways(OLDEST, "--input", tmp_path / "sheets/sheet.csv", "--annotation", tmp_path / "transcripts.gtf")
    assert {"PLAN_FROM_LAUNCH_DIR", "GATHER_COUNTS"} <= set(tasks)
    assert "\tshortened" in (tmp_path / "found/treated_vs_control/switches.tsv").read_text()


def test_tracks_by_strand_at_an_earlier_runs_sites_give_phenotypes(tmp_path, both_ways):
    utrswitch("simulate", "--outdir", tmp_path, *SMALL, "--replicates", 2)
    write_stranded_tracks(tmp_path).to_csv(tmp_path / "tracks.csv", index=False)
    options = "--input", tmp_path / "tracks.csv", "--annotation", tmp_path / "genes.gtf"
    utrswitch("run", *options, "--skip-report", "--outdir", "earlier")
    both_ways(NEWEST, *options, "--sites-from", tmp_path / "earlier", "--phenotypes")
    assert "\ttreated_2" in (tmp_path / "found/qtl/covariates.tsv").read_text()


def test_a_matrix_of_cells_needs_no_sheet(tmp_path, both_ways):
    pytest.importorskip("anndata")
    utrswitch("simulate", "--outdir", tmp_path, *SMALL, "--protocol", "droplets", "--cells", 120, "--cell-types", 2)
    assert "SUM_CELLS" in both_ways(NEWEST, "--counts", tmp_path / "true_cells.h5ad")
    assert list(tmp_path.glob("found/*_vs_rest/switches.tsv"))
