import contextlib
import gzip
from itertools import pairwise

import numpy as np
import pytest
from bams import scanned
from hypothesis import given
from hypothesis import strategies as st

from utrswitch.coverage import sample_file, sorter
from utrswitch.errors import InputError

LENGTH = 200_000
DRAW = np.random.default_rng(1)
STARTS = np.repeat(np.arange(LENGTH - 1000), DRAW.poisson(np.repeat(np.exp(DRAW.normal(-4.5, 2, 199)), 1000)))


def depth(read_length=75):
    return np.cumsum(np.bincount(STARTS, minlength=LENGTH) - np.bincount(STARTS + read_length, minlength=LENGTH))


def lines(values, width=1):
    edges = np.flatnonzero(np.diff(values, prepend=-1, append=-1))
    return [f"chr1\t{a * width}\t{b * width}\t{values[a]:.6g}\n" for a, b in pairwise(edges)]


def track(folder, text, name="track"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else "".join(text).encode())
    return folder / name


def densities(library, start=0, end=LENGTH, chrom="chr1"):
    result = np.zeros(end - start)
    for first, last, density in zip(*library.read(chrom, start, end).runs("+"), strict=True):
        result[first - start : last - start] = density
    return result


@pytest.mark.parametrize("scale", [1, 0.0371, 1e-7, 12345.6, -1])
def test_density_is_in_reads_whatever_the_scale(tmp_path, scale):
    library = scanned(tmp_path, track(tmp_path, lines(depth() * scale)))
    assert library.is_track
    assert library.read_length == 75
    np.testing.assert_allclose(densities(library), depth() / 75, rtol=1e-4)


@pytest.mark.parametrize("width", [10, 50])
def test_binned_tracks_give_about_the_true_number_of_reads(tmp_path, width):
    averaged = depth(100).reshape(-1, width).mean(axis=1)
    overlapping = np.cumsum(
        np.bincount(STARTS // width, minlength=LENGTH) - np.bincount((STARTS + 99) // width + 1, minlength=LENGTH)
    )[: LENGTH // width]
    for values in averaged, overlapping:
        library = scanned(tmp_path, track(tmp_path, lines(values * 0.3, width)))
        assert densities(library).sum() == pytest.approx(len(STARTS), rel=0.25)


@pytest.mark.parametrize("width", [10, 50])
def test_exons_of_a_deep_clean_library_do_not_pass_for_reads(tmp_path, width):
    draw, bins, reads = np.random.default_rng(3), np.zeros(60_000 * 50 // width), 0
    for gene in range(150):
        bases = gene * 20_000 + np.concatenate(
            [np.arange(150) + 1000 * exon for exon in range(9)] + [np.arange(9000, 9900)]
        )
        for first in draw.integers(len(bases) - 100, size=int(np.exp(draw.normal(6, 0.7)))):
            bins[bases[first : first + 100] // width] += 1  # once for each bin that the read overlaps, as in deepTools
            reads += 1
    library = scanned(tmp_path, track(tmp_path, lines(bins * 7.13, width)))
    assert library.qc["read_height"] == pytest.approx(7.13, rel=1e-3)
    assert library.qc["fragments"] == pytest.approx(reads, rel=0.25)


def test_a_bigwig_needs_no_scratch_and_a_level_base_takes_none(bigwig, tmp_path, monkeypatch):
    added = []
    monkeypatch.setattr(sorter, "HELD_ROWS", 1)
    spill = sorter.Sorter._spill
    monkeypatch.setattr(sorter.Sorter, "_spill", lambda self, held: (added.append(len(held[0][0])), spill(self, held)))
    scanned(tmp_path, bigwig)
    assert not added
    scanned(tmp_path, track(tmp_path, [f"chr1\t{at}\t{at + 1}\t{1 + at // 500}\n" for at in range(1000)]))
    assert added == [3]


def test_an_untidy_bedgraph_reads_as_a_clean_one(tmp_path, monkeypatch):
    monkeypatch.setattr(sample_file, "GROUP_ROWS", 100)
    for name, rows in ("HELD_ROWS", 900), ("MERGED_ROWS", 256), ("MARK_EVERY", 16):
        monkeypatch.setattr(sorter, name, rows)
    rows = [
        line.replace("chr1", '"chr1"').replace("\t", "  ").replace("\n", " \r\n")
        for line in np.random.default_rng(2).permutation(lines(depth()))
    ]
    text = "\ufeffbrowser position chr1:1-9\ntrack type=bedGraph\n# note\n\n" + "".join(rows).rstrip()
    library = scanned(tmp_path, track(tmp_path, gzip.compress(text.encode())))
    for start in range(0, LENGTH, 9973):
        end = min(start + 9973, LENGTH)
        np.testing.assert_allclose(densities(library, start, end), depth()[start:end] / 75, rtol=1e-5)


def test_tracks_of_two_strands_add_up(tmp_path):
    files = track(tmp_path, lines(depth()), "plus"), track(tmp_path, lines(-depth()[::-1]), "minus")
    np.testing.assert_allclose(densities(scanned(tmp_path, *files)), (depth() + depth()[::-1]) / 75, rtol=1e-5)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1\t0\t9\t1\n\n1\t9\t20\tmany\n", "line 3: .* Column 4"),
        ("1\t0\t9\tname\t0\t+\n", "line 1: .* not BAM.* 'quant'"),
        ("1\t9\t9\t1\n", "end after the start"),
        ("1\t0\t9999999999\t1\n", "2,147,483,647"),
        ("1\t0\t9\t1\n1\t5\t20\t1\n", "overlap at 1:6"),
        ("1\t0\t9\t1\n1\t9\t20\t-1\n", "positive and negative"),
        ("1\t0\t9\t0\n", "no coverage"),
        ("track name=x\n", "no coverage"),
        ("fixedStep chrom=1 start=1 step=1\n1\n", "wiggle"),
    ],
)
def test_a_bad_bedgraph_is_refused_with_its_cause(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        scanned(tmp_path, track(tmp_path, text))


@pytest.fixture(scope="module")
def bigwig(tmp_path_factory):
    path = tmp_path_factory.mktemp("bigwig") / "a.bw"
    with pytest.importorskip("pyBigWig").open(str(path), "w") as file:
        file.addHeader([("chr1", 1000), ("chr2", 1000)], maxZooms=0)
        file.addEntries(["chr1"] * 2, [0, 30], ends=[10, 50], values=[1.0, 3.0])
        file.addEntries("chr1", [100, 130], values=[2.0, 1.0], span=20)
        file.addEntries("chr2", 5, values=[1.0, 0.0, 4.0], span=3, step=10)
    return path


def assert_matches_pybigwig(library, path, chrom, start, end):
    with pytest.importorskip("pyBigWig").open(str(path)) as file:
        expected = np.nan_to_num(file.values(chrom, start, end, numpy=True))
    assert expected.any()
    np.testing.assert_allclose(densities(library, start, end, chrom) * library.read_area, expected, rtol=1e-6)


def test_every_kind_of_bigwig_section_matches_pybigwig(bigwig, tmp_path):
    for chrom in "chr1", "chr2":
        assert_matches_pybigwig(scanned(tmp_path, bigwig), bigwig, chrom, 0, 1000)
    with pytest.raises(InputError, match="truncated"):
        scanned(tmp_path, track(tmp_path, bigwig.read_bytes()[:-9]))


def test_a_real_bigwig_matches_pybigwig(data, tmp_path):
    path = data / "brainspan_chr21" / "AMY" / "HSB113.bw"
    library = scanned(tmp_path, path)
    assert_matches_pybigwig(library, path, "chr21", 30_000_000, 36_000_000)
    assert library.read_length == 75


@given(st.lists(st.tuples(st.integers(4, 10**6), st.integers(0, 255)), min_size=1, max_size=4), st.booleans())
def test_a_damaged_track_gives_densities_or_a_message(bigwig, edits, as_text):
    content = bytearray(b"track x\nchr1\t0\t10\t1.5\nchr1\t10\t25\t3\n" if as_text else bigwig.read_bytes())
    for at, byte in edits:
        content[at % len(content)] = byte
    with contextlib.suppress(InputError):
        library = scanned(bigwig.parent, track(bigwig.parent, bytes(content)))
        assert all(np.isfinite(library.read(chrom).runs("+")[2]).all() for chrom in library.contigs)
