import os
import random
from dataclasses import replace

import numpy as np
import pysam
import pytest
from bams import all_ends, as_dict, library_of, pair, plain_ends, read, scanned, write_bam
from hypothesis import given
from hypothesis import strategies as st

from utrswitch.commands.main import main
from utrswitch.coverage import sample_file, sorter
from utrswitch.errors import InputError
from utrswitch.files import bgzf
from utrswitch.settings.coverage import CoverageSettings
from utrswitch.steps.coverage import extract_coverage, is_current


def assert_counts_match(bam, folder):
    library = scanned(folder, bam)
    for strandedness, expected in plain_ends(bam).items():
        if library.has_long_reads and strandedness == "unstranded":  # those are oriented one by one
            continue
        assert all_ends(replace(library, strandedness=strandedness)) == expected, (bam, strandedness)


def whole_content(path):
    further = [sample_file.read_range(path, 0, 0, 10**6, table) for table in ("junctions", "cells")]
    return [*sample_file.read_groups(path), *further, sample_file.read_barcodes(path)]


def many_pairs(count):
    draw = random.Random(1)
    starts = [draw.randrange(3000) for _ in range(count)]
    return [mate for start in starts for mate in pair(start, start + draw.randrange(60, 300), draw.random() < 0.5)]


def test_counts_equal_a_pysam_loop_on_every_real_bam(data, tmp_path):
    bams = sorted(data.glob("*/*.bam"))
    assert len(bams) > 40
    for bam in bams:
        assert_counts_match(bam, tmp_path)


RECORDS = st.builds(
    read,
    st.integers(0, 40),
    st.sampled_from(["20M", "3S10M5N7M", "5H4M1I4M2D4M6S", "5=1X5=", "2S3M100N3M1P2S1H"]),
    st.builds(
        int.__or__,
        st.sampled_from([0, 16, 65, 73, 83, 89, 99, 113, 129, 137, 147, 153, 163]),
        st.sampled_from([0, 0, 0, 4, 256, 512, 1024, 2048]),
    ),
    contig=st.integers(0, 1),
    mapq=st.sampled_from([0, 1, 60, 255]),
    mate=st.tuples(st.integers(0, 1), st.integers(0, 40)),
)


@given(st.lists(RECORDS, max_size=40))
def test_counts_equal_a_pysam_loop_on_any_records(tmp_path_factory, records):
    folder = tmp_path_factory.mktemp("any")
    assert_counts_match(write_bam(folder / "a.bam", [read(5), *records]), folder)


def test_the_file_is_the_same_whatever_the_order_threads_blocks_and_memory(tmp_path, monkeypatch):
    records = many_pairs(3000) + [
        read(at % 50, f"20M{at % 9}N30M", CR=f"AAAC{at % 13}", UB=f"ACGTACGT{at % 700}") for at in range(2000)
    ]
    monkeypatch.setattr(sample_file, "GROUP_ROWS", 500)
    bam = write_bam(tmp_path / "a.bam", records)
    assert_counts_match(bam, tmp_path)
    expected = whole_content(tmp_path / "sample.parquet")

    random.Random(2).shuffle(records)
    with pysam.BGZFile(str(write_bam(bam, records))) as file:
        content = file.read()
    with pysam.BGZFile(str(bam), "wb") as file:  # records now span blocks, as htsjdk writes them
        for at in range(0, len(content), 997):
            file.write(content[at : at + 997])
            file.flush()
    monkeypatch.setattr(bgzf, "CHUNK_BYTES", 3000)
    for name, rows in ("HELD_ROWS", 900), ("MERGED_ROWS", 256), ("MARK_EVERY", 16), ("GRAIN", 1):
        monkeypatch.setattr(sorter, name, rows)
    scanned(tmp_path, bam, threads=4)
    np.testing.assert_equal(whole_content(tmp_path / "sample.parquet"), expected)


def test_a_range_has_exactly_its_own_ends(tmp_path, monkeypatch):
    monkeypatch.setattr(sample_file, "GROUP_ROWS", 7)
    library = scanned(tmp_path, write_bam(tmp_path / "a.bam", many_pairs(600)))
    whole = as_dict(library.read("chr1").fragment_ends("+"))
    for start in range(-20, 3400, 13):
        part = as_dict(library.read("chr1", start, start + 40).fragment_ends("+"))
        assert part == {position: count for position, count in whole.items() if start <= position < start + 40}
    assert not len(library.read("chr2").fragment_ends("+").position)
    assert not len(library.read("absent").cleavage_ends("-")[0])


@pytest.mark.parametrize(("program", "kept"), [("STAR", 2), ("TopHat", 2), ("hisat2", 3), ("minimap2", 4)])
def test_multimappers_are_known_by_each_aligners_convention(tmp_path, program, kept):
    records = [read(9, mapq=mapq) for mapq in (0, 1, 3, 255)] + [read(9, mapq=0, NH=1), read(9, mapq=60, NH=300)]
    bam = write_bam(tmp_path / "a.bam", records, program=program)
    assert scanned(tmp_path, bam).qc["records_kept"] == kept
    assert scanned(tmp_path, bam, keep_multimapped=True).qc["records_kept"] == 6


def test_duplicates_count_unless_dropped(tmp_path):
    bam = write_bam(tmp_path / "a.bam", [read(9), read(9, flag=1024)])
    assert scanned(tmp_path, bam).qc["fragments"] == 2
    qc = scanned(tmp_path, bam, drop_duplicates=True).qc
    assert (qc["fragments"], qc["duplicates_marked"], qc["duplicates_dropped"]) == (1, 1, 1)


def test_a_cigar_too_long_for_its_field_is_read_from_the_cg_tag(tmp_path):
    bam = write_bam(tmp_path / "a.bam", [read(100, "1M1D" * 35_000 + "1M6S", sequence="C" * 35_001 + "A" * 6)])
    reads = scanned(tmp_path, bam).read("chr1")
    assert as_dict(reads.fragment_ends("+")) == as_dict(reads.tail_ends("+")) == {70_100: 1}


def test_a_file_with_only_one_mate_is_single_end(tmp_path):
    second_mates = [mate for mate in many_pairs(300) if mate.is_read2]
    library = scanned(tmp_path, write_bam(tmp_path / "a.bam", second_mates))
    assert not library.paired
    assert [library.read("chr1").fragment_ends(strand).count.sum() for strand in "+-"] == [300, 300]


def test_mates_that_are_not_numbered_are_still_one_fragment(tmp_path):
    mates = many_pairs(300)
    expected = all_ends(scanned(tmp_path, write_bam(tmp_path / "a.bam", mates)))
    for mate in mates:
        mate.is_read1 = mate.is_read2 = False
    library = scanned(tmp_path, write_bam(tmp_path / "a.bam", mates))
    assert library.paired and all_ends(library) == expected


def test_lengths_are_measured(tmp_path):
    library = scanned(
        tmp_path, write_bam(tmp_path / "a.bam", pair(0, 180) + pair(0, 200) + pair(0, 230) + pair(0, 9000))
    )
    assert (library.paired, library.read_length, library.fragment_length) == (True, 50, 200)


def test_files_of_one_sample_add_up_across_chromosome_spellings(tmp_path):
    first = write_bam(tmp_path / "a.bam", [read(10)])
    second = write_bam(tmp_path / "b.bam", [read(10, contig=1)], {"2": 100_000, "1": 5_000_000})
    assert as_dict(scanned(tmp_path, second, first, first).read("chr1").fragment_ends("+")) == {59: 2}
    with pytest.raises(InputError, match="one assembly"):
        scanned(tmp_path, first, write_bam(second, [read(10)], {"1": 7000}))


def test_a_file_is_current_only_with_the_same_inputs_and_options(tmp_path):
    bam, output, settings = write_bam(tmp_path / "a.bam", [read(10)]), tmp_path / "a.parquet", CoverageSettings()
    assert not is_current(output, [bam], settings)
    extract_coverage([bam], output, settings)
    assert is_current(output, [bam], CoverageSettings(threads=3))
    assert not is_current(output, [bam], CoverageSettings(drop_duplicates=True))
    before = bam.stat()
    write_bam(bam, [read(11)])
    os.utime(bam, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert not is_current(output, [bam], settings)


def test_the_command_takes_any_name_and_an_earlier_file(tmp_path):
    bam, first, second = write_bam(tmp_path / "dataset_1", [read(10)]), tmp_path / "first", tmp_path / "second"
    assert main(["coverage", "--bam", str(bam), "--output", str(first)]) == 0
    assert main(["coverage", "--track", str(first), "--output", str(second)]) == 0
    assert all_ends(library_of(second)) == plain_ends(bam)["unstranded"]
    assert main(["coverage", "--bam", str(bam), "--output", str(bam)]) == 2
    assert plain_ends(bam)["unstranded"]
