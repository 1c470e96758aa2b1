from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st
from reference.gene_models import annotations, regions_of, transcript

from utrswitch.reference.blocks import clip, merge, subtract
from utrswitch.reference.region import MAX_ROOM

FIRST, SECOND = (100, 200), (400, 500)


def spans(regions):
    return [(region.gene_id, region.start, region.end, region.event) for region in regions]


def bases(blocks):
    return {base for start, end in blocks for base in range(start, end)}


def test_tandem_ends_make_one_region_with_its_geometry():
    (region,) = regions_of(
        transcript("a", FIRST, SECOND, (1000, 3000), cds=(150, 1100)),
        transcript("a", FIRST, (700, 750), (1000, 1500), cds=(150, 1100)),
    )
    assert (region.start, region.end, region.stop_codon, region.annotated_ends) == (1000, 3000, 1099, (1499, 2999))
    assert (region.exons, region.variable) == ((FIRST, SECOND), (SECOND,))
    assert region.introns == ((200, 400), (500, 700), (750, 1000))
    assert (region.region_id, region.room) == ("a:1", MAX_ROOM)


def test_doubtful_transcripts_make_neither_regions_nor_neighbours():
    (region,) = regions_of(
        transcript("a", FIRST, SECOND, (1000, 3000), cds=(150, 1100)),
        transcript("a", FIRST, (400, 900), defect="retained_intron"),
        transcript("a", FIRST, (1000, 1400), (2000, 3500), cds=(150, 1100), defect="decay_target"),
        transcript("a", FIRST, (400, 450), cds=(150, 450)),
        transcript("a", (3600, 3700), (3800, 3900)),
    )
    assert (region.start, region.end, region.room) == (1000, 3000, MAX_ROOM)
    assert region.sense_neighbours == region.variable == ()
    assert region.introns == ((200, 400), (900, 1000))
    assert region.splice_sites == (1399, 1999)


def test_a_gene_with_only_doubtful_transcripts_still_counts():
    assert spans(regions_of(transcript("a", FIRST, SECOND, defect="end_not_found"))) == [("a", 400, 500, "tandem")]


def test_region_starts_after_an_intron_in_the_utr():
    (region,) = regions_of(
        transcript("a", FIRST, (1000, 3000), cds=(150, 1100)),
        transcript("a", FIRST, (1000, 1200), (1800, 3000), cds=(150, 1100)),
    )
    assert (region.start, region.exons, region.variable) == (1800, (FIRST, (1000, 1800)), ((1200, 1800),))


def test_an_end_that_shortens_the_protein_is_intronic():
    early, late = regions_of(
        transcript("a", FIRST, (400, 800), cds=(150, 530)),
        transcript("a", FIRST, SECOND, (1000, 3000), cds=(150, 1300)),
    )
    assert (early.start, early.end, early.event, early.exons, early.room) == (
        500,
        800,
        "intronic",
        (FIRST, SECOND),
        200,
    )
    assert (late.event, late.variable) == ("tandem", (SECOND,))


def test_a_minor_isoform_that_splices_on_leaves_the_main_utr_tandem():
    regions = regions_of(
        transcript("a", FIRST, (1000, 4000), cds=(150, 1300)),
        transcript("a", FIRST, (1000, 1100), (2000, 2050), (9000, 9500), cds=(150, 9020)),
    )
    assert spans(regions) == [("a", 2050, 4000, "tandem"), ("a", 9000, 9500, "tandem")]


def test_region_stops_before_a_later_exon_that_covers_its_end():
    region, _ = regions_of(transcript("a", FIRST, (1000, 4000)), transcript("a", FIRST, (3950, 4100), (9000, 9500)))
    assert (region.start, region.end, region.room) == (1000, 3950, 0)


def test_an_end_inside_an_internal_exon_is_no_region():
    regions = regions_of(transcript("a", FIRST, (400, 450)), transcript("a", FIRST, SECOND, (1000, 3000)))
    assert spans(regions) == [("a", 1000, 3000, "tandem")]


def test_a_read_through_gene_does_not_mask_the_gene_it_ends_in():
    upstream, downstream = regions_of(
        transcript("up", FIRST, (400, 900)),
        transcript("both", FIRST, SECOND, (2400, 2500), (3000, 4000)),
        transcript("down", (2000, 2100), (2400, 2500), (3000, 3800)),
    )
    assert (downstream.gene_id, downstream.end, downstream.shared_with) == ("down", 4000, ("both",))
    assert (downstream.exons, downstream.sense_neighbours) == (((2000, 2100), (2400, 2500)), ())
    assert clip(upstream.sense_neighbours, upstream.start, upstream.end) == (SECOND,)


def test_genes_inside_a_utr_are_its_neighbours():
    host, small = regions_of(
        transcript("host", FIRST, (1000, 3000), cds=(150, 1100)),
        transcript("snoRNA", (2000, 2080)),
        transcript("facing", (2900, 3500), (50_000, 50_100), strand="-"),
    )[:2]
    assert (host.sense_neighbours, host.antisense_neighbours) == (((2000, 2080),), ((2900, 3500),))
    assert (small.sense_neighbours, small.room) == (((2000, 3000),), 0)


def test_an_id_at_several_loci_gives_each_its_own_region():
    copies = [transcript("a", FIRST, SECOND, chrom=chrom) for chrom in "XY"]
    regions = regions_of(*copies, transcript("a", (5000, 5100), (5400, 5500), chrom="X"))
    assert [(region.region_id, region.chrom, region.room, region.variable) for region in regions] == [
        ("a:1", "X", 4500, ()),
        ("a:2", "X", MAX_ROOM, ()),
        ("a:3", "Y", MAX_ROOM, ()),
    ]


def test_without_gene_ids_shared_exons_make_a_gene():
    regions = regions_of(
        transcript("", FIRST, (1000, 3000), cds=(150, 1100), name="m2"),
        transcript("", FIRST, (5000, 6000), cds=(150, 5100), name="m1"),
        transcript("", (1500, 2500), name="fragment"),
        transcript("", (2700, 2780), name="snoRNA"),
        transcript("", (5900, 6100), (7000, 7500), name="next"),
    )
    assert [region.region_id for region in regions] == ["m1:1", "snoRNA:1", "m1:2", "next:1"]
    assert clip(regions[0].sense_neighbours, 1000, 3000) == ((2700, 2780),)


@given(annotations())
def test_no_other_isoform_enters_or_leaves_a_region_unmasked(transcripts):
    transcripts = [replace(one, cds=None) for one in transcripts]  # so that all are kept
    regions = regions_of(*transcripts)
    assert len({region.region_id for region in regions}) == len(regions) > 0
    for region in regions:
        plus, inside = region.strand == "+", bases([(region.start, region.end)])
        entry = region.start if plus else region.end - 1
        for one in transcripts:
            neighbours = region.sense_neighbours if one.strand == region.strand else region.antisense_neighbours
            if (bases(one.exons) & inside) - bases(neighbours):
                last = bases([one.exons[-1 if plus else 0]])
                assert one.strand == region.strand and one.gene_id in (region.gene_id, *region.shared_with)
                assert entry in last and bases(one.exons) & inside <= last
        upstream = bases(region.exons)
        assert all(base < entry if plus else base > entry for base in upstream)
        assert bases(region.variable) <= upstream and not bases(region.introns) & upstream
        beyond = (region.end, region.end + region.room) if plus else (region.start - region.room, region.start)
        assert not any(clip(one.exons, *beyond) for one in transcripts if one.strand == region.strand)


def reflected(blocks):
    return tuple((50_000 - end, 50_000 - start) for start, end in blocks[::-1])


@given(annotations(), st.booleans())
def test_a_mirror_image_gives_mirrored_regions(transcripts, named):
    transcripts = [replace(one, gene_id=one.gene_id * named) for one in transcripts]
    other = {"+": "-", "-": "+"}
    images = [
        replace(one, strand=other[one.strand], exons=reflected(one.exons), cds=one.cds and reflected([one.cds])[0])
        for one in transcripts
    ]
    lists = ("exons", "introns", "variable", "sense_neighbours", "antisense_neighbours")
    expected = {
        replace(
            region,
            start=50_000 - region.end,
            end=50_000 - region.start,
            strand=other[region.strand],
            stop_codon=region.stop_codon and 49_999 - region.stop_codon,
            annotated_ends=tuple(49_999 - end for end in region.annotated_ends[::-1]),
            splice_sites=tuple(49_999 - site for site in region.splice_sites[::-1]),
            **{name: reflected(getattr(region, name)) for name in lists},
        )
        for region in regions_of(*transcripts)
    }
    assert set(regions_of(*images)) == expected


@given(annotations(), st.booleans(), st.randoms())
def test_the_order_of_transcripts_does_not_matter(transcripts, named, random):
    transcripts = [replace(one, gene_id=one.gene_id * named) for one in transcripts]
    assert regions_of(*transcripts) == regions_of(*random.sample(transcripts, len(transcripts)))


INTERVALS = st.lists(st.tuples(st.integers(0, 40), st.integers(1, 9)).map(lambda pair: (pair[0], sum(pair))))


@given(INTERVALS, INTERVALS, st.integers(0, 50), st.integers(0, 50))
def test_block_operations_agree_with_sets(first, second, low, high):
    assert bases(merge(first)) == bases(first)
    assert bases(subtract(merge(first), merge(second))) == bases(first) - bases(second)
    assert bases(clip(merge(first), low, high)) == bases(first) & bases([(low, high)])
