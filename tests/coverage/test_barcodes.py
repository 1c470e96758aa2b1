import random
from collections import Counter

import numpy as np
import pytest
from bams import as_dict, library_of, read, scanned, write_bam
from hypothesis import given
from hypothesis import strategies as st

from utrswitch.coverage import sample_file
from utrswitch.coverage.bam import molecules
from utrswitch.errors import InputError
from utrswitch.files import bgzf


def by_cell(library, strand="+"):
    barcodes, counts = library.barcodes(), Counter()
    for position, cell, count in zip(*library.read_cells("chr1").ends(strand), strict=True):
        counts[barcodes[cell], int(position)] += count
    return counts


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(1, 12), st.integers(0, 3), st.booleans()), min_size=1))
def test_each_cell_has_its_molecules_at_their_outermost_reads(tmp_path_factory, drawn):
    folder = tmp_path_factory.mktemp("cells")
    records = [
        read(start, flag=16 * minus, CB=str(cell), **({"UB": f"ACGTACGT{umi}"} if umi else {}))
        for start, cell, umi, minus in drawn
    ]
    library = scanned(folder, write_bam(folder / "a.bam", records), strandedness="forward")
    assert library.barcodes() == sorted({str(cell) for _, cell, _, _ in drawn})
    for strand, outermost, offset in ("+", max, 49), ("-", min, 0):
        copies = {}
        for number, (start, cell, umi, minus) in enumerate(drawn):
            if minus == (strand == "-"):
                copies.setdefault((str(cell), umi or -number), []).append(start + offset)
        expected = [(cell, outermost(ends)) for (cell, _), ends in copies.items()]
        assert by_cell(library, strand) == Counter(expected)
        assert as_dict(library.read("chr1").cleavage_ends(strand)) == Counter(end for _, end in expected)


@pytest.mark.parametrize(
    "labelled",
    [
        lambda cell, umi: {"CB": cell, "UB": umi},
        lambda cell, umi: {"CB": cell, "UB": "-", "UR": umi},
        lambda cell, umi: {"CB": cell, "MA": umi, "MR": umi + random.choice("ACGT")},
        lambda cell, umi: {"CB": cell, "pN": umi},
        lambda cell, umi: {"CB": cell, "name": f"M:1:FC:1:11:22:33:r{umi}+r{umi}"},
        lambda cell, umi: {"XC": cell, "XM": umi},
        lambda cell, umi: {"name": f"read.1_{cell}_{umi}"},
    ],
)
def test_the_labels_of_each_platform_are_read(tmp_path, labelled):
    labels = [("AAAAAC", "ACGTACGT"), ("AAAAAC", "TCGTACGT"), ("AAAAAG", "ACGTACGT")]
    bam = write_bam(tmp_path / "a.bam", [read(start, **labelled(*label)) for start in (0, 100) for label in labels])
    assert by_cell(scanned(tmp_path, bam)) == {("AAAAAC", 149): 2, ("AAAAAG", 149): 1}
    assert by_cell(scanned(tmp_path, bam, ignore_umis=True)).total() == 6


@pytest.mark.parametrize("invalid", [{"CR": "AAAT"}, {"CB": "-", "CR": "AAAT"}, {"CB": "0"}, {}])
def test_reads_with_no_valid_barcode_are_dropped_wherever_they_lie(tmp_path, monkeypatch, invalid):
    monkeypatch.setattr(bgzf, "CHUNK_BYTES", 1)
    records = [read(5, UR="ACGTACGT", **invalid)] * 2000 + [read(100, CB="AAAC-1", CR="AAAC", UB="ACGTACGT")]
    library = scanned(tmp_path, write_bam(tmp_path / "a.bam", records), threads=1)
    assert library.barcodes() == ["AAAC-1"] and library.qc["no_barcode"] == 2000
    assert as_dict(library.read("chr1").cleavage_ends("+")) == {149: 1}


@pytest.mark.parametrize(("umi", "apart"), [("ACGTACGTAC", 2_000_000), ("ACGTAC", 5000)])
def test_a_molecule_counts_once_across_the_border_of_a_window(tmp_path, umi, apart):
    starts = [2**20 - 300, 2**20 - 10, 2**20 + 200, 2**20 + 200 + apart]
    library = scanned(tmp_path, write_bam(tmp_path / "a.bam", [read(start, CB="AC", UB=umi) for start in starts]))
    assert by_cell(library, "+") == {("AC", starts[2] + 49): 1, ("AC", starts[3] + 49): 1}
    assert by_cell(library, "-") == {("AC", starts[0]): 1, ("AC", starts[3]): 1}


def test_only_rescued_multimappers_count(tmp_path):
    records = [read(0, mapq=255, NH=2, mm=1), read(1, mapq=255, NH=2, MM=1), read(2, mapq=255, NH=2)]
    records += [read(3, mapq=3, NH=2, mm=1)]
    library = scanned(tmp_path, write_bam(tmp_path / "a.bam", records))
    assert as_dict(library.read("chr1").cleavage_ends("-")) == {0: 1, 1: 1}


def test_many_barcodes_keep_their_names_up_to_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(bgzf, "CHUNK_BYTES", 1)
    bam = write_bam(tmp_path / "a.bam", [read(at % 5000, CB=f"cell{at % 5000}") for at in range(10_000)])
    assert by_cell(scanned(tmp_path, bam, threads=3)) == {(f"cell{at}", at + 49): 2 for at in range(5000)}
    monkeypatch.setattr(molecules, "CELL_BITS", 12)
    with pytest.raises(InputError, match="more than the limit"):
        scanned(tmp_path, bam)


def test_cells_can_be_written_without_a_bam(tmp_path):
    start, none = np.array([10, 10, 20]), np.zeros(3, int)
    details = {"paired": False, "read_length": 50, "cell": np.array([0, 1, 0]), "barcodes": ["T", "A"]}
    sample_file.write_reads(tmp_path / "a.parquet", {"chr1": 999}, none, start, start + 50, none, **details)
    assert by_cell(library_of(tmp_path / "a.parquet")) == {("T", 59): 1, ("A", 59): 1, ("T", 69): 1}
