"""Results of a simulation of four genes, as each format version stored them. Never write these folders again."""

from pathlib import Path

import pandas as pd
import pytest

from utrswitch.commands.main import main
from utrswitch.files.result_tables import read_table
from utrswitch.results.reader import Results

FOLDERS = sorted(Path(__file__).parent.glob("format_*"))
CONTRAST = "treated_vs_control"


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
class TestStoredFolder:
    def test_it_opens_with_every_fragment(self, folder):
        results = Results(folder)
        assert set(results.regions) == set(results.switches()["region_id"])
        assert results.facts("changepoint")["method"] == "calibrated"
        for library in results.libraries.values():
            reads = library.read("chr1")
            assert sum(reads.fragment_ends(strand).count.sum() for strand in "+-") == library.qc["fragments"]

    def test_its_tests_give_its_calls(self, folder, tmp_path):
        assert main(["mdfdr", f"--tests={folder / CONTRAST / 'tests.parquet'}", f"--outdir={tmp_path}"]) == 0
        stored = Results(folder).switches()
        pd.testing.assert_frame_equal(read_table(tmp_path / CONTRAST / "switches.tsv")[stored.columns], stored)

    def test_its_samples_can_be_tested_again(self, folder, tmp_path):
        inputs = {"plan": "plan.json", "regions": "regions.tsv", "coverage": "coverage", "libraries": "libraries.json"}
        assert main(["changepoint", f"--outdir={tmp_path}", *(f"--{k}={folder / v}" for k, v in inputs.items())]) == 0
        assert main(["mdfdr", f"--tests={tmp_path / CONTRAST / 'tests.parquet'}", f"--outdir={tmp_path}"]) == 0
        again, stored = read_table(tmp_path / CONTRAST / "switches.tsv"), Results(folder).switches()
        assert list(again["delta_usage"] > 0) == list(stored["delta_usage"] > 0)
