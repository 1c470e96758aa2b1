"""Results of a simulation of four genes, as each format version stored them. Never write these folders again."""

from pathlib import Path

import pandas as pd
import pytest
from bams import as_dict, library_of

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
        again, stored = read_table(tmp_path / CONTRAST / "switches.tsv"), Results(folder).switches()
        kept = stored.columns.drop(["q_value", "call"])  # version 1 took every region for null, so its q is higher
        pd.testing.assert_frame_equal(again[kept], stored[kept])
        assert not (again["q_value"] > stored["q_value"] * 1.00001).any()
        called = stored["call"] != "none"
        assert list(again["call"][called]) == list(stored["call"][called])

    def test_its_samples_can_be_tested_again(self, folder, tmp_path):
        inputs = {"plan": "plan.json", "regions": "regions.tsv", "coverage": "coverage", "libraries": "libraries.json"}
        assert main(["changepoint", f"--outdir={tmp_path}", *(f"--{k}={folder / v}" for k, v in inputs.items())]) == 0
        assert main(["mdfdr", f"--tests={tmp_path / CONTRAST / 'tests.parquet'}", f"--outdir={tmp_path}"]) == 0
        again, stored = read_table(tmp_path / CONTRAST / "switches.tsv"), Results(folder).switches()
        assert list(again["delta_usage"] > 0) == list(stored["delta_usage"] > 0)


def test_version_2_keeps_its_further_tables():
    folder = Path(__file__).with_name("format_2")
    results = Results(folder)
    for library in results.libraries.values():
        for region in results.regions.values():
            junctions = library.junctions(region.chrom, region.strand)
            assert (region.start in junctions.end) if region.strand == "+" else (region.end in junctions.start)
    cells = library_of(folder / "other_samples/cells.parquet")
    assert cells.barcodes() == ["AAAC-1", "TTTG-1"]
    assert [list(column) for column in cells.read_cells("chr1").ends("+")] == [[199, 349], [0, 1], [1, 1]]
    reads = library_of(folder / "other_samples/strands.parquet", "forward").read("chr1")
    assert [as_dict(reads.cleavage_ends(strand)) for strand in "+-"] == [{100: 1, 200: 3}, {500: 2}]
