import numpy as np
import pytest

from utrswitch.simulate import bigwig


@pytest.mark.parametrize("count", [1, 12, 13, 700])
def test_pybigwig_reads_what_was_written_at_any_depth_of_index(tmp_path, monkeypatch, count):
    reader = pytest.importorskip("pyBigWig")
    monkeypatch.setattr(bigwig, "RUNS_IN_BLOCK", 3)
    monkeypatch.setattr(bigwig, "BRANCHES", 4)
    start, value = 10 * np.arange(count), np.random.default_rng(1).integers(1, 99, count) / 4
    sizes, runs = {"chr2": 8000, "empty": 5, "chr10": 9000}, (start, start + 7, value)
    with (tmp_path / "a.bw").open("wb") as file:
        bigwig.write_runs(file, sizes, [runs, tuple(column[:0] for column in runs), runs])
    with reader.open(str(tmp_path / "a.bw")) as track:
        assert track.chroms() == sizes
        assert track.intervals("chr2") == track.intervals("chr10") == tuple(zip(*runs, strict=True))
        assert track.intervals("chr10", int(start[-1]), 9000) == ((start[-1], start[-1] + 7, value[-1]),)
        assert track.intervals("empty") is None
        assert (track.header()["nBasesCovered"], track.header()["sumData"]) == (14 * count, int(14 * value.sum()))
