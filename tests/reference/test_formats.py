import gzip
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import gene_models as models
from reference.gene_models import annotations, regions_from, regions_of, transcript

from utrswitch.commands.main import main
from utrswitch.errors import InputError
from utrswitch.files import text_blocks
from utrswitch.files.notes import read_notes
from utrswitch.files.result_tables import read_table
from utrswitch.reference.regions_file import read_regions, write_regions
from utrswitch.steps.regions import make_regions

GENES = [
    transcript("a", (100, 200), (1000, 3000), cds=(150, 1100), name="a1"),
    transcript("b", (3500, 4200), (5000, 5100), cds=(4000, 5050), name="b1", strand="-"),
]
WRITERS = [models.as_gtf, models.as_gff3, models.as_bed12, models.as_ref_flat, models.as_ucsc_table]
GTF = models.as_gtf(GENES)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("annotation")


def feature(kind, start, end, attributes, strand="+"):
    return f"1\tx\t{kind}\t{start}\t{end}\t.\t{strand}\t.\t{attributes}\n"


def places(regions):
    return [(region.gene_id, region.start, region.end) for region in regions]


@settings(max_examples=15)
@given(annotations())
def test_every_format_gives_the_same_regions(folder, transcripts):
    expected = regions_of(*transcripts)
    for write in (models.as_gtf, models.as_gff3, models.as_ref_flat, models.as_ucsc_table):
        assert regions_from(folder, write(transcripts)) == expected
    assert regions_from(folder, models.as_gff3(transcripts, exon_lines=False)) == expected
    expected = regions_of(*(replace(one, gene_id="") for one in transcripts))
    for write in (models.as_gtf, models.as_bed12, models.as_gene_pred):
        assert regions_from(folder, write(models.without_genes(transcripts))) == expected


@pytest.mark.parametrize("write", WRITERS)
def test_the_way_a_file_is_saved_does_not_matter(folder, write, monkeypatch):
    text = write(GENES)
    expected = regions_from(folder, text)
    for content in (
        gzip.compress(text.encode()),
        "\ufeff" + text.replace("\n", "\r\n"),
        'track name="genes"\n# remark\n\n' + text.replace("\n", "\t\n\n"),
        "".join(reversed(text.splitlines(keepends=True))).rstrip("\n"),
    ):
        assert regions_from(folder, content) == expected
    monkeypatch.setattr(text_blocks, "BLOCK_SIZE", 20)
    assert regions_from(folder, text) == expected


@pytest.mark.parametrize(
    "attributes",
    [
        'gene_id "001"; transcript_id "NA"; gene_name "=a;b c";',
        'gene_name "=a;b c"; ref_gene_id "x"; transcript_id "NA";  gene_id  "001"',
        'gene_id 001; transcript_id NA; gene "=a;b c";',
        '"gene_id ""001""; transcript_id ""NA""; gene_name ""=a;b c"";"',
        "Name=x;Parent=NA\n" + feature("mRNA", 1, 50, "ID=NA;Parent=001;gene_name=%3Da%3Bb c"),
    ],
)
def test_ids_are_opaque_text(folder, attributes):
    (region,) = regions_from(folder, feature("exon", 1, 50, attributes))
    assert (region.gene_id, region.gene_name) == ("001", "=a;b c")


@pytest.mark.parametrize(
    "note", ["Derived using gene prediction method: Gnomon.", "partial; gene model; weak", "gene 5"]
)
def test_a_word_inside_a_gtf_value_is_no_key(folder, note):
    attributes = f'gene_id "a"; transcript_id "t"; note "{note}";'
    for more, name in ("", "a"), (' gene  "A";', "A"):
        (region,) = regions_from(folder, feature("exon", 1, 50, attributes + more))
        assert region.gene_name == name


@pytest.mark.parametrize("quote", ['"', '""'])
def test_an_empty_gtf_value_is_no_value(folder, quote):
    text = "".join(
        feature("exon", start, start + 49, f'gene_id ""; gene_name ""; transcript_id "{name}";'.replace('"', quote))
        for name, start in (("t", 1), ("u", 101))
    )
    assert [(one.gene_id, one.gene_name) for one in regions_from(folder, text)] == [("t", "t"), ("u", "u")]


def test_a_gtf_comment_gives_no_name_or_mark(folder):
    text = feature("exon", 1, 90, 'gene_id "a"; transcript_id "t"; # this gene has no retained_intron')
    text += feature("exon", 1, 50, 'gene_id "a"; transcript_id "u"; note "no #1"; gene_symbol "z #2"; # "x')
    (region,) = regions_from(folder, text)
    assert (region.gene_name, region.end) == ("z #2", 90)


def test_old_ensembl_files_give_the_biotype_as_the_source(folder):
    retained = feature("exon", 1, 90, 'gene_id "a"; transcript_id "u";').replace("\tx\t", "\tretained_intron\t")
    assert places(regions_from(folder, retained + feature("exon", 1, 50, 'gene_id "a"; transcript_id "t";'))) == [
        ("a", 0, 50)
    ]


def test_the_genes_of_an_operon_stay_apart(folder):
    text = models.as_gff3(GENES).replace("ID=a\n", "ID=a;Parent=op\n").replace("ID=b\n", "ID=b;Parent=op\n")
    assert regions_from(folder, text + feature("operon", 1, 6000, "ID=op")) == regions_of(*GENES)


@pytest.mark.parametrize(
    ("parent", "strand", "cds", "expected"),
    [
        ("mRNA", "+", [(301, 600)], (300, 900)),
        ("mRNA", "-", [(301, 600)], (100, 600)),
        ("mRNA", "+", [(301, 400), (501, 600)], (500, 600)),
        ("gene", "+", [(301, 600)], (300, 600)),  # a gene may hold more than is transcribed
    ],
)
def test_an_unspliced_mrna_needs_no_exon_line(folder, parent, strand, cds, expected):
    text = feature(parent, 101, 900, "ID=t", strand) + "".join(feature("CDS", *one, "Parent=t", strand) for one in cds)
    assert places(regions_from(folder, text)) == [("t", *expected)]


@pytest.mark.parametrize("size", [20, 2**22])
def test_a_fasta_section_is_passed_over_but_hides_no_genes(folder, monkeypatch, size):
    monkeypatch.setattr(text_blocks, "BLOCK_SIZE", size)
    text = models.as_gff3(GENES) + "##FASTA\n>1\n" + "ACGTACGTACGT\n" * 5
    assert regions_from(folder, text) == regions_of(*GENES)
    with pytest.raises(InputError, match=f"line {len(text.splitlines()) + 1}: a feature follows the FASTA"):
        regions_from(folder, text + feature("exon", 1, 50, "Parent=added"))


def test_gff3_may_escape_chromosomes_and_give_types_by_accession(folder):
    genes = [replace(one, chrom="scaffold=1") for one in GENES]
    text = models.as_gff3(genes).replace("scaffold=1", "scaffold%3D1")
    for name, number in {"gene": 704, "mRNA": 234, "exon": 147, "CDS": 316, "three_prime_UTR": 205}.items():
        text = text.replace(f"\t{name}\t", f"\tSO:{number:07}\t")
    assert regions_from(folder, text) == regions_of(*genes)


def test_bed_columns_may_have_any_mix_of_spaces_and_tabs(folder):
    text = models.as_bed12(GENES)
    expected = regions_from(folder, text)
    for content in text.replace("\t", " "), text.replace("\t", "\t\t"), text.replace("\t", "  ", 4):
        assert regions_from(folder, content) == expected
    assert places(regions_from(folder, "1 \t10\t500\tmy gene\t0\t+\n")) == [("my gene", 10, 500)]


def test_positions_and_row_names_as_r_writes_them(folder):
    for content in (
        "1\t1e+05\t100500\tu\t0\t+\n",
        '"V1" "V2" "V3" "V4" "V5" "V6"\n"1" "chr1" 1e+05 100500 "u" 0 "+"\n',
        '"","chr","start","end","name","score","strand"\n"1","chr1",1e+05,100500,"u",0,"+"\n',
    ):
        assert places(regions_from(folder, content)) == [("u", 100_000, 100_500)]
    assert places(regions_from(folder, feature("exon", "1e+05", "2e+05", 'gene_id "u";'))) == [("u", 99_999, 200_000)]


@pytest.mark.parametrize(
    "content",
    [
        feature("exon", 1, 50, 'gene_id "TP53"; transcript_id "t"; db_xref "GeneID:7157";'),
        feature("gene", 1, 50, "ID=TP53;Dbxref=GeneID:7157,HGNC:HGNC:11998")
        + feature("mRNA", 1, 50, "ID=t;Parent=TP53")
        + feature("exon", 1, 50, "Parent=t"),
    ],
)
def test_refseqs_entrez_ids_are_kept(folder, content):
    regions_from(folder, content)
    assert read_table(folder / "regions.tsv")["entrez_id"].tolist() == [7157]


@pytest.mark.parametrize(
    ("about", "is_small"),
    [
        ('gene_biotype "snoRNA";', True),
        ('transcript_type "misc_RNA";', True),
        ('gbkey "misc_RNA"; product "tRNA methyltransferase"; gene_type "lncRNA";', False),
        ('gene_type "rRNA_pseudogene";', False),
    ],
)
def test_a_small_rna_gets_no_region(folder, about, is_small):
    regions = regions_from(folder, GTF + feature("exon", 90_001, 90_200, f'gene_id "c"; transcript_id "t"; {about}'))
    assert {region.gene_id for region in regions} == set("ab" if is_small else "abc")


def test_dapars_names_give_the_gene(folder):
    text = "1\t10\t500\tNM_1.1|Adora1|1|+\t0\t+\n1\t10\t900\tNM_2.1|Adora1|1|+\t0\t+\n"
    assert places(regions_from(folder, text)) == [("Adora1", 10, 900)]


def test_a_bin_is_no_gene_whatever_its_value(folder):
    """It differs past 512 Mb, and after a liftover."""
    assert regions_from(folder, models.as_ucsc_table(GENES).replace("585", "13939")) == regions_of(*GENES)
    numbered = [replace(one, gene_id=str(number)) for number, one in enumerate(GENES)]
    assert regions_from(folder, models.as_ref_flat(numbered)) == regions_of(*numbered)


def test_files_with_one_kind_of_line(folder):
    ids = 'gene_id "a"; transcript_id "t";'
    for kind in ("exon", "CDS", "three_prime_utr"):
        (region,) = regions_from(folder, feature(kind, 101, 200, ids) + feature(kind, 401, 900, ids))
        assert (region.start, region.end, region.exons) == (400, 900, ((100, 200),))
    (region,) = regions_from(folder, feature("UTR", 101, 200, ids, "-") + feature("UTR", 401, 900, ids, "-"))
    assert (region.start, region.end, region.introns) == (100, 200, ())
    assert places(regions_from(folder, "1\t10\t500\tu\t0\t-\n1\t600\t700\tv\t0\t.\n")) == [("u", 10, 500)]


def test_one_transcript_id_for_several_genes_or_loci(folder):
    genes = [transcript(gene, (start, start + 50), name="unknown") for gene, start in (("a", 100), ("b", 900))]
    assert places(regions_from(folder, models.as_gtf(genes))) == [("a", 100, 150), ("b", 900, 950)]
    ids = 'gene_id "a"; transcript_id "t";'
    text = "".join(feature(kind, start, start + 49, ids) for start in (101, 901) for kind in ("transcript", "exon"))
    assert places(regions_from(folder, text)) == [("a", 100, 150), ("a", 900, 950)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (">chr1\nACGT\n", "FASTA"),
        ("sample,condition\na,b\n", "line 1: .* does not begin a GTF"),
        ("1\t1.00E+05\t100500\tu\t0\t+\n1\t10\t500\tv\t0\t+\n", "line 1: .*whole numbers"),
        ("1\t10\t500\n", "and a strand"),
        ("1\t10\t90000\tgene\t0\t+\n", "genes, not 3'UTRs"),
        (feature("gene", 1, 50, "ID=a"), "no line is an exon, CDS or UTR, only 'gene'"),
        (feature("exon", 1, 50, 'gene_id "a";', "."), "no usable gene: .*no strand"),
        (feature("exon", 1, 50, 'note "a";'), "no usable gene: .*transcript_id"),
        (feature("exon", 1, 5_000_000, 'gene_id "a";'), "no usable gene: .*1,000,000 nt"),
        (feature("five_prime_utr", 1, 50, 'gene_id "a";'), "no usable gene: .*3'UTR"),
        (GTF + feature("exon", 70, 50, 'gene_id "a";'), "line 11: a feature cannot run from 70 to 50"),
        (GTF + feature("exon", "1E+05", 50, 'gene_id "a";'), "line 11: the position '1E"),
        (GTF + "1\tx\texon\t5", "line 11: .*cut short"),
        (GTF[:-4], "cut short"),
        (gzip.compress(GTF.encode())[:-12], "cut short"),
        ("1\t10\t500\tu\t0\t+\n" + models.as_bed12(GENES), "line 2: a whole gene"),
        ("1\t10\t600\tu\t0\t+\t20\t550\t0\t2\t100.1\t0.49\n", "line 1: '100.1' is not a whole number"),
        (models.as_bed12(GENES)[:-4], "line 2: "),
        (models.as_ref_flat(GENES)[:-4], "line 2: "),
    ],
)
def test_a_bad_file_is_refused_by_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        regions_from(tmp_path, content)
    assert not (tmp_path / "regions.tsv").exists()


DAMAGE = st.lists(
    st.tuples(
        st.floats(0, 1),
        st.integers(0, 12),
        st.sampled_from(
            [b"", b"\t", b"\n", b'"', b";", b",", b"=", b"-", b"0", b"9" * 25, b"\xff", b"%09", "²".encode()]
        ),
    ),
    min_size=1,
    max_size=4,
)


@settings(max_examples=200)
@given(st.sampled_from(WRITERS), DAMAGE)
def test_damage_ends_in_regions_or_one_line(folder, write, damage):
    content = bytearray(write(GENES).encode())
    for place, length, insert in damage:
        start = int(place * len(content))
        content[start : start + length] = insert
    try:
        assert all(0 <= region.start < region.end for region in regions_from(folder, bytes(content)))
    except InputError as error:
        assert "\n" not in str(error) and "dataset" in str(error)


@given(st.text(st.characters(exclude_categories=["Cs", "Cc"]), min_size=1) | st.sampled_from(["NA", "=1", "'=", "a,b"]))
def test_names_survive_the_regions_file(folder, name):
    regions = [replace(one, gene_id=name, gene_name=name, shared_with=(name,)) for one in regions_of(*GENES)]
    write_regions(regions, folder / "regions.tsv")
    assert read_regions(folder / "regions.tsv") == regions


def test_a_foreign_or_newer_regions_file_is_refused(tmp_path):
    path = tmp_path / "regions.tsv"
    write_regions(regions_of(*GENES), path)
    text = path.read_text()
    for content, message in ((text.replace("\t1\n", "\t2\n"), "version 2"), (GTF, "not a table"), (text[:-9], "not a")):
        path.write_text(content)
        with pytest.raises(InputError, match=message):
            read_regions(path)


def test_the_command_writes_regions_and_counts_what_it_skips(tmp_path):
    (tmp_path / "genes").write_text(GTF + feature("exon", 1, 50, 'gene_id "c"; transcript_id "c1";', "."))
    arguments = ["--gtf", tmp_path / "genes", "--output", tmp_path / "out.tsv", "--outdir", tmp_path]
    assert main(["regions", *map(str, arguments)]) == 0
    assert (tmp_path / "out.tsv").read_text().splitlines()[1].split("\t")[:11] == [
        *("a:1", "a", "a", "1", "1001", "3000", "+", "tandem", "1100", "3000", "101-200")
    ]
    assert read_notes(tmp_path)["regions"].facts["skipped"] == {"no_strand": 1}


def test_every_real_annotation_gives_regions(data, tmp_path):
    found = {}
    for path in (data / "annotation").iterdir():
        if path.stat().st_size < 1e6:
            make_regions(path, tmp_path / "regions.tsv")
            found[path.name] = read_regions(tmp_path / "regions.tsv")
    assert len(found) > 20 and all(found.values())
    assert found["gencode_vM18_2genes.gtf"] == found["gencode_vM18_2genes.gff3"]
    assert [
        (one.gene_name, one.start, one.end) for one in found["gencode_vM18_2genes.gtf"] if one.event == "tandem"
    ] == [
        ("Cxadr", 78336371, 78340760),
        ("Cxadr", 78359210, 78359774),
        ("Wnk1", 119923968, 119926687),
    ]
    assert 4580692 in {region.start for region in found["wormbase_WS199.gff3"]}  # its exon lines stop at the CDS
