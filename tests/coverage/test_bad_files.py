import contextlib
import gzip
import random

import pysam
import pytest
from bams import all_ends, library_of, read, scanned, write_bam
from hypothesis import given, settings
from hypothesis import strategies as st

from utrswitch.errors import InputError
from utrswitch.files.bgzf import EOF_BLOCK

EDITS = st.lists(st.tuples(st.integers(0, 10**6), st.integers(0, 255)), min_size=1, max_size=4)
GENOME = "".join(random.Random(1).choices("ACGT", k=3000))


def edited(content, edits):
    content = bytearray(content)
    for at, byte in edits:
        content[at % len(content)] = byte
    return bytes(content)


def records():
    tags = {"NH": 1, "CB": "ACGTAC", "UB": "ACGTACGTAC", "jI": [1, 2, 3]}
    return [read(at, "40M6S", sequence=GENOME[at : at + 40] + "A" * 6, **tags) for at in range(0, 900, 100)]


@pytest.fixture(scope="module")
def bam(tmp_path_factory):
    return write_bam(tmp_path_factory.mktemp("good") / "a.bam", records(), {"chr1": 3000, "chr2": 3000})


def refusal(folder, path, **options):
    with pytest.raises(InputError) as caught:
        scanned(folder, path, **options)
    assert str(path) in str(caught.value)
    assert "\n" not in str(caught.value)
    assert not list(folder.glob("*.parquet")) + list(folder.glob(".*"))
    return str(caught.value)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda content: content[: -len(EOF_BLOCK)], "truncated"),
        (lambda content: content[:-50], "truncated"),
        (lambda content: content[:-50] + EOF_BLOCK, "damaged"),
        (lambda content: edited(content, [(len(content) - 34, content[-34] ^ 1)]), "checksum"),
        (lambda content: b"", "empty"),
        (lambda content: b"@read\nACGT\n+\nIIII\n", "FASTQ"),
        (lambda content: b"@SQ\tSN:1\tLN:9\nnot a record\n", "SAM file cannot be read"),
    ],
)
def test_a_bad_file_is_refused_in_one_line(bam, tmp_path, spoil, words):
    (tmp_path / "bad").write_bytes(spoil(bam.read_bytes()))
    assert words in refusal(tmp_path, tmp_path / "bad")


def test_missing_and_unaligned_files_are_refused(tmp_path):
    assert "No such file" in refusal(tmp_path, tmp_path / "absent.bam")
    assert "1 unmapped" in refusal(tmp_path, write_bam(tmp_path / "a.bam", [read(-1, None, 4, contig=-1)]))


@settings(max_examples=400)
@given(EDITS, st.integers(0, 60))
def test_damaged_records_give_counts_or_a_message(bam, tmp_path_factory, edits, cut):
    content = edited(gzip.decompress(bam.read_bytes()), edits)
    path = bam.with_name("damaged.bam")
    with pysam.BGZFile(str(path), "wb") as file:
        file.write(content[: len(content) - cut * (cut > 50)])
    if content.startswith(b"BAM\1"):
        with contextlib.suppress(InputError):
            assert scanned(bam.parent, path).qc["records"] <= len(records())


@given(EDITS)
def test_damaged_blocks_never_change_the_counts(bam, edits):
    path = bam.with_name("damaged.bam")
    path.write_bytes(bam.read_bytes()[:18] + edited(bam.read_bytes()[18:], edits))
    expected = all_ends(scanned(bam.parent, bam))
    with contextlib.suppress(InputError):
        assert all_ends(scanned(bam.parent, path)) == expected


@given(EDITS)
def test_a_damaged_per_sample_file_gives_rows_or_a_message(bam, edits):
    path = scanned(bam.parent, bam).path
    path.write_bytes(edited(path.read_bytes(), edits))
    with contextlib.suppress(InputError):
        assert sum(all_ends(library_of(path)).values()) <= 2 * len(records())


@pytest.fixture
def cram(bam, tmp_path):
    """A CRAM file whose header names a genome that is still there, and must not be used."""
    fasta, cram = tmp_path / "original.fa", tmp_path / "a.cram"
    fasta.write_text(f">chr1\n{GENOME}\n>chr2\n{GENOME[::-1]}\n")
    pysam.view("-C", "-T", str(fasta), "-o", str(cram), str(bam), catch_stdout=False)
    assert str(fasta) in pysam.view("-H", str(cram))
    return cram


def test_cram_and_sam_count_as_bam_does(bam, cram, tmp_path):
    fasta = tmp_path / "renamed" / "part.fa.gz"
    fasta.parent.mkdir()
    fasta.write_bytes(gzip.compress(f">1\n{GENOME}\n".encode()))
    sam = write_bam(tmp_path / "a.sam", records(), {"chr1": 3000}, mode="w")
    results = []
    for path in bam, cram, sam:
        library = scanned(tmp_path, path, fasta=fasta)
        results.append((all_ends(library), library.qc))
    assert results[0] == results[1] == results[2]
    assert list(fasta.parent.iterdir()) == [fasta]


def test_cram_takes_its_genome_from_fasta_alone(cram, tmp_path, monkeypatch):
    checksum = pysam.view("-H", str(cram)).split("M5:")[1][:32]
    (tmp_path / checksum).write_text(GENOME)
    for variable in "REF_PATH", "REF_CACHE":
        monkeypatch.setenv(variable, str(tmp_path / "%s"))
    assert "Give it with --fasta" in refusal(tmp_path, cram)
    for number, text in enumerate([f">chr2\n{GENOME[::-1]}\n", f">chr1\n{GENOME[::-1]}\n"]):
        (wrong := tmp_path / f"wrong{number}.fa").write_text(text)
        assert "the genome that it was made with" in refusal(tmp_path, cram, fasta=wrong)


def test_a_cram_cut_between_containers_is_refused(cram, tmp_path):
    cram.write_bytes(cram.read_bytes()[:-38])
    assert "truncated" in refusal(tmp_path, cram, fasta=tmp_path / "original.fa")
