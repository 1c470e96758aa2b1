from collections import Counter
from dataclasses import replace
from pathlib import Path

import pysam
import pytest
from bams import library_of, read, scanned, write_bam
from hypothesis import given
from hypothesis import strategies as st

from utrswitch.coverage import junctions, sample_file, sorter
from utrswitch.coverage.junctions import ANCHOR


def as_rows(found):
    return {(start, end): tuple(rest) for start, end, *rest in zip(*(column.tolist() for column in found), strict=True)}


def plain_junctions(records):
    """Spliced reads, and reads with one block over each edge, a read at a time."""
    spliced, blocks = Counter(), [block for record in records for block in record.get_blocks()]
    for record in records:
        own = record.get_blocks()
        for cut in range(1, len(own)):
            if min(sum(end - start for start, end in side) for side in (own[:cut], own[cut:])) >= ANCHOR:
                spliced[own[cut - 1][1], own[cut][0]] += 1
    return {
        intron: (
            count,
            *(sum(start <= edge - ANCHOR and end >= edge + ANCHOR for start, end in blocks) for edge in intron),
        )
        for intron, count in spliced.items()
    }


@st.composite
def reads_of_a_gene(draw):
    """Reads of 50 nt from three exons, either of whose introns may be retained."""
    bases = [*range(100, 200), *range(400, 460), *range(700, 800)]
    bases = sorted(bases + draw(st.sampled_from([[], [*range(200, 400)], [*range(460, 700)]])))
    first = draw(st.integers(0, len(bases) - 50))
    cigar, run = "", 1
    for here, there in zip(bases[first : first + 49], bases[first + 1 : first + 50], strict=True):
        cigar, run = (cigar, run + 1) if there == here + 1 else (f"{cigar}{run}M{there - here - 1}N", 1)
    return read(bases[first], f"{cigar}{run}M", draw(st.sampled_from([0, 16])))


@given(st.lists(reads_of_a_gene(), min_size=1, max_size=60))
def test_junctions_and_retention_equal_a_plain_count(tmp_path_factory, records):
    folder = tmp_path_factory.mktemp("junctions")
    library = scanned(folder, write_bam(folder / "a.bam", records))
    assert as_rows(library.junctions("chr1", "+")) == plain_junctions(records)
    assert library.has_junctions == bool(plain_junctions(records))
    sense = [record for record in records if record.is_reverse]
    assert as_rows(replace(library, strandedness="forward").junctions("chr1", "-")) == plain_junctions(sense)


def test_a_junction_that_both_mates_cross_counts_once(tmp_path):
    records = [read(100, "30M200N20M", 99, mate=(0, 110)), read(110, "20M200N30M", 147, mate=(0, 100))]
    records += [read(10, "50M", 99, mate=(0, 110)), read(110, "20M200N30M", 147, mate=(0, 10))]
    library = scanned(tmp_path, write_bam(tmp_path / "a.bam", records), strandedness="forward")
    assert as_rows(library.junctions("chr1", "+")) == {(130, 330): (2, 0, 0)}
    assert not as_rows(library.junctions("chr1", "-")) and not as_rows(library.junctions("chr2", "+"))


def test_real_junctions_equal_those_of_pysam_in_little_memory(data, tmp_path, monkeypatch):
    bam = min((data / "apaeval_2v2").glob("*.bam"))
    expected = scanned(tmp_path, bam).junctions("chr6", "-")
    for module, name, rows in (junctions, "HELD_ROWS", 5), (sorter, "MERGED_ROWS", 64), (sorter, "MARK_EVERY", 16):
        monkeypatch.setattr(module, name, rows)
    monkeypatch.setattr(sample_file, "GROUP_ROWS", 7)
    found = as_rows(scanned(tmp_path, bam).junctions("chr6", "-"))
    assert found == as_rows(expected)
    with pysam.AlignmentFile(str(bam)) as file:
        introns = file.find_introns(record for record in file.fetch("chr6") if record.get_tag("NH") == 1)
    common = {intron: count for intron, count in introns.items() if count >= 50}
    assert len(common) > 10
    for intron, count in common.items():
        assert found[intron][0] == pytest.approx(0.85 * count, rel=0.18)  # pysam asks for no anchor


def test_a_file_of_version_1_has_no_junctions_or_cells():
    library = library_of(Path(__file__).parents[1] / "stored/format_1/coverage/control_1.parquet")
    assert not library.has_junctions and not len(library.junctions("chr1", "+").start)
    assert not library.barcodes() and not len(library.read_cells("chr1").ends("+").cell)
