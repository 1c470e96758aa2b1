import itertools

import pysam
import pytest
from bams import as_dict, read, scanned, write_bam

from utrswitch.reference.genome import reverse_complement

BODY = "CG" * 15
UMIS = ["".join(bases) for bases in itertools.product("ACGT", repeat=5)]


@pytest.mark.parametrize(
    ("clip", "is_tail"),
    [
        ("AAA", True),
        ("AAAATGGAATTC", True),
        ("AAAAAAGAAAAAAGAAAA", True),
        ("CAAAAA", True),
        ("AA", False),
        ("AGATCGGAAGAGC", False),
        ("TGGAATTCTCGGAAAAAAAA", False),
        ("TTTTTTTT", False),
    ],
)
@pytest.mark.parametrize("strandedness", ["forward", "reverse"])
def test_tails_are_found_on_both_strands_in_either_orientation(tmp_path, clip, is_tail, strandedness):
    plus, minus = (0, 16) if strandedness == "forward" else (16, 0)
    records = [
        read(100, f"30M{len(clip)}S", plus, sequence=BODY + clip),
        read(500, f"{len(clip)}S30M", minus, sequence=reverse_complement((BODY + clip).encode()).decode()),
    ]
    reads = scanned(tmp_path, write_bam(tmp_path / "a.bam", records), strandedness=strandedness).read("chr1")
    assert [as_dict(reads.cleavage_ends(strand)) for strand in "+-"] == [{129: 1}, {500: 1}]
    assert [as_dict(reads.tail_ends(strand)) for strand in "+-"] == ([{129: 1}, {500: 1}] if is_tail else [{}, {}])


@pytest.mark.parametrize(
    "labelled",
    [
        lambda cell, umi: {"CR": cell, "UR": umi},
        lambda cell, umi: {"XC": cell, "XM": umi},
        lambda cell, umi: {"name": f"read.1_{cell}_{umi}"},
    ],
)
def test_a_cells_molecule_counts_once_at_its_outermost_read(tmp_path, labelled):
    records = [read(start, **labelled("AAAAAC", "ACGTACGTAC")) for start in (100, 250, 180)]
    records += [read(100, **labelled("AAAAAG", "ACGTACGTAC")), read(100, **labelled("AAAAAC", "TCGTACGTAC")), read(100)]
    bam = write_bam(tmp_path / "a.bam", [*records, read(3_000_000, **labelled("AAAAAC", "ACGTACGTAC"))])
    reads = scanned(tmp_path, bam).read("chr1")
    assert as_dict(reads.cleavage_ends("+")) == {149: 3, 299: 1, 3_000_049: 1}
    assert as_dict(reads.cleavage_ends("-")) == {100: 4, 3_000_000: 1}
    assert reads.fragment_ends("+").count.sum() == 7
    assert scanned(tmp_path, bam, ignore_umis=True).read("chr1").cleavage_ends("+")[1].sum() == 7


@pytest.mark.parametrize("labelled", [lambda umi: {"RX": umi}, lambda umi: {"name": f"M:1:FC:1:11:22:33:{umi}"}])
def test_bulk_umis_collapse_only_reads_that_start_together(tmp_path, labelled):
    records = [read(start, **labelled(umi)) for start in (100, 100, 101) for umi in UMIS[:80]]
    reads = scanned(tmp_path, write_bam(tmp_path / "a.bam", records)).read("chr1")
    assert as_dict(reads.cleavage_ends("+")) == {149: 80, 150: 80}


@pytest.mark.parametrize(("name", "count"), [("r_ATCACG", 150), ("r_1:N:0:ATCACG", 5), ("r#ATCACG", 5)])
def test_a_sample_index_in_the_name_is_no_umi(tmp_path, name, count):
    library = scanned(tmp_path, write_bam(tmp_path / "a.bam", [read(100, name=name)] * count))
    assert as_dict(library.read("chr1").cleavage_ends("+")) == {149: count}


def test_real_molecules_equal_the_distinct_barcode_pairs(data, tmp_path):
    bam = data / "sierra_10x" / "Vignette_example_TIP_mi.bam"
    with pysam.AlignmentFile(str(bam)) as file:
        molecules = {(r.reference_id, r.is_reverse, r.get_tag("CB"), r.get_tag("UB")) for r in file}
    library = scanned(tmp_path, bam)
    assert sum(library.read(chrom).cleavage_ends("+")[1].sum() for chrom in library.contigs) == pytest.approx(
        len(molecules), abs=10
    )
