"""Tracks by strand, and what the checks make of tracks."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from bams import as_dict, library_of
from hypothesis import given
from hypothesis import strategies as st
from library_sets import GENES, plan_of, regions, settled

from utrswitch.commands.main import main
from utrswitch.coverage.tracks.form import TrackForm
from utrswitch.coverage.tracks.read_ends import ends_of_runs, over_bins
from utrswitch.errors import InputError

SIZE = 1_300_000
AUTO = replace(plan_of(["c1"]), assay_given=False)


def write_track(path, blocks, scale, width=1):
    start, end = np.array(blocks, int).reshape(-1, 2).T
    depth = np.cumsum(np.bincount(start // width, minlength=SIZE) - np.bincount((end - 1) // width + 1, minlength=SIZE))
    edges = np.flatnonzero(np.diff(depth, prepend=0))
    rows = (f"chr1\t{a * width}\t{b * width}\t{depth[a] * scale:.4g}\n" for a, b in pairwise(edges) if depth[a])
    path.write_text("".join(rows))
    return path


def reads_of(distances, lengths, split=True):
    """For each strand, the blocks of reads that end so far before their gene's 3' end, and those ends."""
    blocks, ends = {"+": [], "-": []}, {"+": [], "-": []}
    for region in regions():
        bases = np.concatenate([np.arange(*block) for block in sorted([*region.exons, (region.start, region.end)])])
        bases = bases[::-1] if region.strand == "+" else bases
        for distance, length in zip(distances(), lengths(), strict=False):
            covered = np.sort(bases[distance : distance + length])
            pieces = np.split(covered, np.flatnonzero(np.diff(covered) > 1) + 1) if split else [covered]
            blocks[region.strand] += [(piece[0], piece[-1] + 1) for piece in pieces]
            ends[region.strand].append(int(bases[distance]))
    return blocks, ends


def stranded(folder, blocks, strands="+-", width=1):
    files = [
        write_track(folder / "p", blocks[strands[0]], 0.037, width),
        write_track(folder / "m", blocks[strands[1]], -0.11, width),
    ]
    assert main(["coverage", f"--plus={files[0]}", f"--minus={files[1]}", f"--output={folder / 'c1.parquet'}"]) == 0


def rnaseq(**details):
    draw = np.random.default_rng(1)
    return reads_of(lambda: draw.integers(2200, size=150), lambda: [100] * 150, **details)


@pytest.mark.parametrize("strands", ["+-", "-+"])
def test_rnaseq_keeps_each_strand_on_its_own_scale(tmp_path, strands):
    stranded(tmp_path, rnaseq()[0], strands)
    found = settled(tmp_path, AUTO)
    assert found.plan.assay == "rnaseq" and bool(found.notes.warnings) == (strands == "-+")
    for region in regions()[:2]:
        reads = found.libraries[0].read("chr1", region.start - 6000, region.end + 6000)
        for strand in "+-":
            start, end, density = reads.runs(strand)
            assert density @ (end - start) == pytest.approx(150 * (strand == region.strand), abs=0.5)


@pytest.mark.parametrize("holds_ends", [True, False])
def test_three_prime_tracks_give_back_the_ends_of_their_reads(tmp_path, holds_ends):
    draw = np.random.default_rng(1)
    # One site lies so near the splice junction that its reads cross it.
    blocks, ends = reads_of(lambda: draw.choice([0, 900, 1950], 60) + draw.geometric(0.2, 60), lambda: [75] * 60)
    stranded(tmp_path, {strand: [(at, at + 1) for at in ends[strand]] for strand in ends} if holds_ends else blocks)
    found = settled(tmp_path, AUTO)
    assert (found.plan.assay, found.libraries[0].form.holds_ends) == ("3prime", holds_ends)
    for strand in "+-":
        expected = np.unique(ends[strand], return_counts=True)
        assert as_dict(found.libraries[0].read("chr1").cleavage_ends(strand)) == as_dict(expected)


@given(st.lists(st.integers(100, 400), min_size=1, unique=True), st.sampled_from("+-"))
def test_reads_of_one_length_are_recovered_from_their_coverage(starts, strand):
    starts = np.array(starts + starts[::3])
    depth = np.cumsum(np.bincount(starts, minlength=500) - np.bincount(starts + 30, minlength=500))
    edges = np.flatnonzero(np.diff(depth, prepend=0))
    position, count = ends_of_runs(edges[:-1], edges[1:], depth[edges[:-1]], strand, TrackForm(longest_read=30))
    assert np.repeat(position, count).tolist() == sorted(starts + 29 * (strand == "+"))


def test_a_read_a_little_longer_than_the_rest_is_still_one_read():
    position, count = ends_of_runs(
        np.array([0, 30]), np.array([30, 32]), np.array([9, 1]), "-", TrackForm(longest_read=30)
    )
    assert as_dict((position, count)) == {0: 9}


@given(st.lists(st.integers(1, 200), min_size=1), st.integers(2, 50))
def test_ends_stay_in_their_bins(counts, width):
    position, count = over_bins(np.arange(1, len(counts) + 1) * width - 1, np.array(counts), "+", width)
    assert np.bincount(position // width, count).tolist() == counts


@pytest.mark.parametrize("width", [1, 50])
def test_tracks_of_long_reads_are_refused(tmp_path, width):
    draw = np.random.default_rng(1)
    blocks, _ = reads_of(
        lambda: draw.choice([0, 900], 60) + draw.geometric(0.4, 60), lambda: draw.integers(500, 4000, 60)
    )
    stranded(tmp_path, blocks, width=width)
    with pytest.raises(InputError, match="track of long reads"):
        settled(tmp_path, AUTO)


def test_tracks_that_do_not_part_the_strands_are_refused(tmp_path):
    both = [block for blocks in rnaseq()[0].values() for block in blocks]
    stranded(tmp_path, {"+": both[::2], "-": both[1::2]})
    with pytest.raises(InputError, match="not by the transcript's strand"):
        settled(tmp_path, AUTO)


def test_a_track_without_split_is_named_as_that(tmp_path):
    draw = np.random.default_rng(1)
    stranded(tmp_path, reads_of(lambda: draw.integers(2200, size=400), lambda: [100] * 400, split=False)[0])
    with pytest.raises(InputError, match="genomecov -split"):
        settled(tmp_path, AUTO)


def test_one_strand_may_be_empty_but_not_missing(tmp_path, capsys):
    stranded(tmp_path, {"+": rnaseq()[0]["+"], "-": []})
    library = library_of(tmp_path / "c1.parquet", "forward")
    assert library.qc["fragments"] == pytest.approx(150 * GENES / 2, rel=0.01)
    assert not len(library.read("chr1").runs("-")[0])
    assert main(["coverage", f"--plus={tmp_path / 'p'}", f"--output={tmp_path / 'x.parquet'}"]) != 0
    assert "--minus" in capsys.readouterr().err
