from dataclasses import replace

import pytest

from utrswitch.reference.region import Region
from utrswitch.sites.assign import assign_sites, in_last_exon

LENGTH = 100_000
GENE = Region(
    region_id="a",
    gene_id="a",
    gene_name="a",
    chrom="chr1",
    start=5000,
    end=7000,
    strand="+",
    event="tandem",
    stop_codon=5199,
    annotated_ends=(6999,),
    exons=((1000, 1200), (3000, 3100)),
    introns=((1200, 2000), (2100, 3000), (3100, 5000)),
    variable=(),
    sense_neighbours=(),
    antisense_neighbours=(),
    room=20_000,
)


def mirrored(region):
    def flip(blocks):
        return tuple((LENGTH - end, LENGTH - start) for start, end in reversed(blocks))

    return replace(
        region,
        strand="-",
        start=LENGTH - region.end,
        end=LENGTH - region.start,
        stop_codon=region.stop_codon and LENGTH - 1 - region.stop_codon,
        exons=flip(region.exons),
        introns=flip(region.introns),
    )


def assign(positions, regions, strand):
    if strand == "-":
        positions, regions = [LENGTH - 1 - position for position in positions], list(map(mirrored, regions))
    index, kind = assign_sites(["chr1"] * len(positions), [strand] * len(positions), positions, regions, 1000)
    return list(zip(index, kind, in_last_exon(positions, index, regions), strict=True))


@pytest.mark.parametrize("strand", "+-")
def test_each_part_of_a_gene_to_the_base(strand):
    expected = {
        8000: (-1, "intergenic", False),
        999: (-1, "intergenic", False),
        1000: (0, "cds", False),
        1200: (0, "intron", False),
        2050: (0, "exon", False),
        4999: (0, "intron", False),
        5000: (0, "cds", True),
        5199: (0, "cds", True),
        5200: (0, "3utr", True),
        6999: (0, "3utr", True),
        7000: (0, "downstream", True),
        7999: (0, "downstream", True),
    }
    assert assign(list(expected), [GENE], strand) == list(expected.values())


@pytest.mark.parametrize("strand", "+-")
def test_an_end_keeps_its_sites_from_an_abutting_gene_and_from_an_intron(strand):
    abutting = replace(GENE, start=7000, end=7500, exons=(), introns=(), stop_codon=None)
    early = replace(GENE, start=3500, end=4000, stop_codon=None, introns=(), room=1000)
    found = assign([7004, 7100, 4050, 4600], [replace(GENE, room=0), abutting, early], strand)
    assert [row[:2] for row in found] == [(0, "downstream"), (1, "3utr"), (2, "downstream"), (0, "intron")]


@pytest.mark.parametrize("strand", "+-")
def test_a_shared_end_goes_to_the_small_gene_in_any_order(strand):
    small = replace(GENE, region_id="z", start=6500, stop_codon=6600, exons=((6000, 6200),), introns=((6200, 6500),))
    assert [row[0] for row in assign([6999, 7003, 7100], [GENE, small], strand)] == [1, 1, 1]
    assert [row[0] for row in assign([6999, 7003, 7100], [small, GENE], strand)] == [0, 0, 0]


def test_another_strand_or_chromosome_or_no_annotation_is_intergenic():
    assert list(assign_sites(["chr1", "chr2"], ["-", "+"], [6000, 6000], [GENE], 1000)[0]) == [-1, -1]
    assert list(assign_sites(["chr1"], ["+"], [6000], [], 1000)[1]) == ["intergenic"]
    assert len(assign_sites([], [], [], [GENE], 1000)[0]) == 0
