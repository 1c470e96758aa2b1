import gzip
import os
import random
from concurrent.futures import ThreadPoolExecutor

import pysam
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.gene_models import regions_of, transcript

from utrswitch.errors import InputError
from utrswitch.reference.atlas import read_atlas
from utrswitch.reference.contigs import match_contigs, require_contigs
from utrswitch.reference.genome import Genome
from utrswitch.reference.signals import SIGNALS, find_signals

FASTA = b">chr1 first\nacgtRU\nGGCA\n>chrM\nTTAA\n"


def written(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def test_chromosome_names_are_reconciled():
    matches = {"chr1": "1", "Chr2": "chr2", "chrM": "MT", "chr03": "Chr3", "chr1_KI270706v1_random": "KI270706.1"}
    assert match_contigs([*matches, "chrX"], [*matches.values(), "chr10"]) == matches


def test_a_name_that_could_mean_two_chromosomes_is_not_matched():
    assert match_contigs(["chr1", "1", "2"], ["1", "chr2", "Chr2"]) == {"1": "1"}


def test_aliases_pair_the_rest(tmp_path):
    aliases = written(tmp_path / "aliases", "# ucsc\trefseq\nchr21\tNC_000021.9\nchrX\tNC_000023.11\tna\n")
    assert match_contigs(["NC_000021.9", "NC_000023.11", "1"], ["21", "chrX", "chr1"], aliases) == {
        "NC_000021.9": "21",
        "NC_000023.11": "chrX",
        "1": "chr1",
    }


def test_a_column_of_sources_does_not_join_chromosomes(tmp_path):
    aliases = written(tmp_path / "aliases", "NC_1\tchr1\trefseq\nNC_2\tchr2\trefseq\nCM_1\tchr1\tgenbank\n")
    assert match_contigs(["NC_1", "NC_2"], ["CM_1"], aliases) == {"NC_1": "CM_1"}
    assert match_contigs(["NC_2"], ["CM_1"], aliases) == {}


def test_no_match_shows_both_sides():
    with pytest.raises(InputError, match=r"a.bam: .*'chr21'.*'NC_000021.9'.*--chrom-aliases"):
        require_contigs(["NC_000021.9"], ["chr21"], None, "a.bam")


@pytest.mark.parametrize("form", ["plain", "windows", "gzip", "bgzip", "stale index"])
def test_genome_reads_any_form_and_writes_nothing_beside_it(tmp_path, form):
    path = written(tmp_path / "genome", FASTA.replace(b"\n", b"\r\n") if form == "windows" else FASTA)
    if form == "gzip":
        written(path, gzip.compress(FASTA))
    if form == "bgzip":
        with pysam.BGZFile(str(path), "wb") as stream:
            stream.write(FASTA)
    if form == "stale index":
        os.utime(written(tmp_path / "genome.fai", "chr1\t4\t6\t4\t5\n"), (0, 0))
    before = sorted(tmp_path.iterdir())
    genome = Genome(path)
    assert genome.fetch("1", -2, 12) == b"NNACGTNTGGCANN"
    assert genome.fetch("1", 6, 11, "-") == b"NTGCC"
    assert (genome.fetch("MT", 0, 3), genome.fetch("2", 0, 3)) == (b"TTA", b"NNN")
    assert sorted(tmp_path.iterdir()) == before


def test_genome_is_safe_in_threads(tmp_path):
    text = "".join(random.Random(1).choices("ACGT", k=50_000))
    genome, starts = Genome(written(tmp_path / "genome", f">1\n{text}\n")), range(0, 45_000, 50)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda start: genome.fetch("1", start, start + 5000).decode(), starts))
    assert found == [text[start : start + 5000] for start in starts]


def test_genome_must_cover_the_regions(tmp_path):
    genome = Genome(written(tmp_path / "genome", FASTA))
    inside, elsewhere = transcript("a", (2, 9)), transcript("b", (2, 9), chrom="7")
    assert genome.check_covers(regions_of(inside)) == []
    assert "lacks '7', so 1 of 2 regions" in genome.check_covers(regions_of(inside, elsewhere))[0]
    with pytest.raises(InputError, match="none of its chromosomes"):
        genome.check_covers(regions_of(elsewhere))
    with pytest.raises(InputError, match=r"chr1 has 10 bases.*1:21"):
        genome.check_covers(regions_of(transcript("a", (20, 90))))


@pytest.mark.parametrize(("content", "message"), [("ACGT\n", "not a FASTA"), (">1\nAC\nACGT\nA\n", "differ in length")])
def test_a_bad_genome_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        Genome(written(tmp_path / "genome", content))


ATLASES = {
    "BED": "track name=sites\nchr1\t99\t100\ta\t0\t+\nchr1\t199\t200\tb\t0\t-\n",
    "wide BED": "chr1\t90\t100\ta\t0\t+\nchr1\t199\t220\tb\t0\t-\n",
    "BED9 with spaces": "chr1 99 100 a 0 + 99 100 9,0,0\nchr1\t199  200 b 0 - 199 200 9,0,0\n",
    "GFF3": "chr1\tx\tregion\t1\t900\t.\t.\t.\tID=r\nchr1\tx\tSO:0000553\t100\t100\t.\t+\t.\tID=a\n"
    "chr1\tx\tpolyA_site\t200\t200\t.\t-\t.\tID=b\n##FASTA\n>chr1\nACGT\n",
    "BED of no width": "chr1\t100\t100\ta\t0\t+\nchr1\t200\t200\tb\t0\t-\n",
    "PolyASite 2": "1\t90\t110\t1:100:+\t0.1\t+\t0.1\t1\t0.1\tTE\tNA\n"
    "1\t190\t210\t1:200:-\t0.1\t-\t0.1\t1\t0.1\tTE\tA;B\n",
    "PolyASite 1": "chr1\t90\t110\tchr1:+:100:TE\t1\t+\nchr1\t190\t210\tchr1:-:200:TE\t1\t-\n",
    "PolyA_DB": "PAS_ID\tChromosome\tPosition\tStrand\tMean RPM\nx\tchr1\t100\t+\t1\ny\tchr1\t200\t-\t2\n",
    "PolyA_DB 4": "PAS_ID\tGeneSymbol\tPSE.3READS\nchr1:+:100\tG\t0.5\nchr1:-:200\tH\t0.5\n",
    "SAF": "GeneID\tChr\tStart\tEnd\tStrand\nG;chr1;100;+\tchr1\t90\t105\t+\nb\tchr1\t200\t220\t-\n",
    "SAF with no header": "a\t1\t90\t100\t+\nb\t1\t200\t220\t-\n",
    "five columns": "chr1\t99\t100\t7\t+\nchr1\t199\t200\t8\t-\n",
    "R": '"","seqnames","start","end","width","strand"\n"1","chr1",100,100,1,"+"\n"2","chr1",200,200,1,"-"\n',
    "GENCODE BED": "chr1\t99\t101\tpolyA_site\t0\t+\nchr1\t9\t15\tpolyA_signal\t0\t+\n"
    "chr1\t198\t200\tpolyA_site\t0\t-\n",
    "GENCODE GTF": "##description: polyA\n"
    + "".join(
        f'chr1\tHAVANA\t{kind}\t{start}\t{start + 1}\t.\t{strand}\t.\tgene_id "1"; transcript_id "1";\n'
        for kind, start, strand in (("polyA_site", 100, "+"), ("pseudo_polyA", 7, "+"), ("polyA_site", 199, "-"))
    ),
}


@pytest.mark.parametrize("form", ATLASES)
def test_every_atlas_format_gives_the_last_base(tmp_path, form):
    atlas = read_atlas(written(tmp_path / "atlas", ATLASES[form]), ["Chr1", "Chr2"], None)
    assert {key: sites.tolist() for key, sites in atlas.items()} == {("Chr1", "+"): [99], ("Chr1", "-"): [199]}


@settings(max_examples=150)
@given(st.sampled_from(list(ATLASES)), st.floats(0, 1), st.integers(0, 40), st.text('\t\n",-9x²', max_size=3))
def test_a_damaged_atlas_ends_in_sites_or_one_line(tmp_path_factory, form, place, length, insert):
    text = ATLASES[form]
    start = int(place * len(text))
    path = written(tmp_path_factory.getbasetemp() / "atlas", text[:start] + insert + text[start + length :])
    try:
        assert read_atlas(path, ["1"], None)
    except InputError as error:
        assert "\n" not in str(error)


def test_real_atlases_agree_on_a_site(data):
    for path in (data / "pas_atlas").glob("format_*.bed"):
        assert 74035351 in read_atlas(path, ["X"], None)["X", "-"]


@given(st.lists(st.sampled_from([*SIGNALS, *"ACGTN"]), max_size=12).map("".join))
def test_signals_are_those_of_a_plain_search(text):
    starts, index = find_signals(text.encode())
    expected = [(start, text[start : start + 6]) for start in range(len(text)) if text[start : start + 6] in SIGNALS]
    assert list(zip(starts, [SIGNALS[one] for one in index], strict=True)) == expected
