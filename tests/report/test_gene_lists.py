"""Plain lists and GMT files, from reading them to the table."""

import gzip

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy.stats import false_discovery_control, hypergeom

from utrswitch.commands.main import main
from utrswitch.enrichment import gene_lists, gene_sets
from utrswitch.enrichment.gene_lists import read_gene_list
from utrswitch.enrichment.gene_sets import read_gene_sets
from utrswitch.errors import InputError
from utrswitch.files.result_tables import read_table
from utrswitch.reference.gene_index import GeneIndex

GMT = "FIRST\tabout, it\tTP53\tMYC\nSECOND\t\tEGFR\tMYC\tKRAS\n"


@pytest.fixture
def saved(tmp_path):
    def save(content, name="file.txt"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def enrich(saved, hits, background, sets):
    paths = [saved("\n".join(hits), "hits.txt"), saved("\n".join(background), "all.txt"), saved(sets, "sets.gmt")]
    output = paths[0].with_name("out.tsv")
    options = zip(["--genes", "--background", "--gene-sets", "--output"], [*paths, output], strict=True)
    return main(["enrich", *(str(word) for pair in options for word in pair)]), output


def test_command_equals_scipy(saved, capsys):
    background = [f"G{number}" for number in range(500)]
    sets = {"top": background[:30], "mixed": [*background[35:90], "ABSENT"], "none": background[400:420]}
    gmt = "".join("\t".join([name, "", *genes, genes[0]]) + "\n" for name, genes in sets.items())
    code, output = enrich(saved, [*background[10:50], "g10", "STRANGER"], background + background[:5], gmt)
    table = read_table(output)
    expected = [hypergeom.sf(overlap - 1, 500, size, 40) for overlap, size in ((20, 30), (15, 55), (0, 20))]
    assert code == 0
    assert table["gene_set"].tolist() == list(sets)
    assert table["p_value"].tolist() == pytest.approx(expected, rel=1e-9, abs=0)
    assert table["q_value"].tolist() == pytest.approx(false_discovery_control(expected), rel=1e-9, abs=0)
    assert table["genes"][0].split(",") == background[10:30]
    messages = capsys.readouterr().err
    assert "STRANGER" in messages and "105 of 500 background genes" in messages


def test_a_background_gene_written_twice_in_two_versions_counts_once(saved):
    _, output = enrich(saved, ["ENSG01"], ["ENSG01.1", "ENSG01.2", "ENSG02.1"], "SET\t\tENSG01\n")
    assert read_table(output).loc[0, ["size", "overlap", "background_size"]].tolist() == [1, 1, 2]


@pytest.mark.parametrize(("hits", "sets"), [(["7157"], GMT), (["TP53"], "SET\tx\t7157\t4609\n")])
def test_names_of_another_kind_are_refused(saved, capsys, hits, sets):
    code, output = enrich(saved, hits, ["TP53", "MYC"], sets)
    assert code == 1 and not output.exists()
    assert "7157" in (message := capsys.readouterr().err) or "4609" in message


def test_no_hits_give_a_table_with_its_header(saved):
    code, output = enrich(saved, [], ["TP53", "MYC"], GMT)
    assert code == 0 and read_table(output).empty


@pytest.mark.parametrize(
    "content",
    [
        "TP53\nMYC\nEGFR",
        "\ufeffTP53 \r\n\r\n MYC\r\nEGFR\r\nMYC\r\n",
        "Gene\nTP53\nMYC\nEGFR\n",
        "My genes, May 2024\n\nGene Symbol\nTP53\nMYC\nEGFR\n",
        "# hits\nTP53\nMYC\nEGFR\n",
        "TP53, MYC, EGFR\n",
        "TP53 MYC EGFR",
        "gene,score\nTP53,1\nMYC,1\nEGFR,1\nTotal,3\n",
        '"","x"\n"1","TP53"\n"2","MYC"\n"3","EGFR"\n',
        "score;gene\n0,5;TP53\n0,1;MYC\n;\n2;EGFR\n",
        "TP53\t0.1\nMYC\t2e-5\nEGFR\t1\n",
        "TP53,,\nMYC,,\n,,\nEGFR,,\n",
        gzip.compress(b"TP53\nMYC\nEGFR\n"),
    ],
)
def test_lists_as_people_save_them(saved, content):
    assert read_gene_list(saved(content)) == [("TP53",), ("MYC",), ("EGFR",)]


@pytest.mark.parametrize("content", ["TP53\tup\nMYC\tdown\n", "TP53\nMYC EGFR\nKRAS\nBRAF\n"])
def test_ambiguous_lists_are_refused(saved, content):
    with pytest.raises(InputError, match=r"file\.txt"):
        read_gene_list(saved(content))


def test_untested_genes_of_a_run_are_no_background(saved):
    table = "region_id\tgene_id\tstatus\nA:1\tA\ttoo_few_reads\nA:2\tA\ttested\nB:1\tB\ttoo_short\n"
    assert read_gene_list(saved(table)) == [("A",)]


def test_a_gene_called_like_a_header_does_not_cut_the_list(saved):
    assert len(read_gene_list(saved("ab\ncd\nx\nef\n"))) == 4


@pytest.mark.parametrize(
    "content",
    [
        GMT,
        "\ufeff" + GMT.replace("\n", "\t\t\r\n\r\n"),
        "FIRST\t\tTP53, MYC\nSECOND\t\tEGFR MYC KRAS\n",
        "Pathways of interest\n" + GMT,
        "name\tdescription\tgenes\n" + GMT,
        'FIRST,"about, it",TP53,MYC,\nSECOND,,EGFR,MYC,KRAS\n',
        "FIRST;about, it;TP53;MYC;\nSECOND;;EGFR;MYC;KRAS\n",
        'FIRST\t"about\tTP53,1.0\tMYC,1.0\nSECOND\t\tEGFR\tMYC\tKRAS\n',
        gzip.compress(GMT.encode()),
    ],
)
def test_gene_sets_as_people_save_them(saved, content):
    found = {gene_set.name: gene_set.genes for gene_set in read_gene_sets([saved(content)])}
    assert found == {"FIRST": ("TP53", "MYC"), "SECOND": ("EGFR", "MYC", "KRAS")}


LONG = [("FIRST", "TP53"), ("SECOND", "EGFR"), ("FIRST", "MYC"), ("SECOND", "MYC"), ("SECOND", "KRAS")]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("gs_name,gs_id,gene_symbol\n", "{0},M1,{1}"),
        ('"","gs_cat","gs_name","gene_symbol","entrez_gene"\n', '"{2}","H","{0}","{1}",NA'),
        ('"term" "description" "gene"\n', '"{2}" "{0}" "about it" "{1}"'),
        ("Gene name\tGO term accession\n", "{1}\t{0}"),
        ("", "{0}\t{1}"),
        ("", "{0},about,{1}"),
        ("", "{0};{1};about"),
    ],
)
def test_gene_sets_with_a_row_for_each_gene(saved, header, row):
    content = header + "".join(row.format(*pair, number) + "\n" for number, pair in enumerate(LONG, 1))
    found = {gene_set.name: gene_set.genes for gene_set in read_gene_sets([saved(content)])}
    assert found == {"FIRST": ("TP53", "MYC"), "SECOND": ("EGFR", "MYC", "KRAS")}


def test_the_kind_of_name_that_matches_is_used(saved):
    sets = "gs_name,gene_symbol,ncbi_gene\nSET,TP53,7157\nSET,MYC,4609\n"
    for hits, others in (["7157", "4609"], ["1", "2"]), (["TP53", "MYC"], ["A", "4609"]):
        _, output = enrich(saved, hits, hits + others, sets)
        assert read_table(output).loc[0, ["size", "overlap"]].tolist() == [2, 2]


def test_named_columns_may_stand_in_any_order_unless_the_rows_run_on(saved):
    (found,) = read_gene_sets([saved("Name\tGenes\tDescription\nFIRST\tTP53, MYC\tabout\n")])
    assert (found.name, found.genes, found.description) == ("FIRST", ("TP53", "MYC"), "about")
    with pytest.raises(InputError, match=r"line 1: .* another order"):
        read_gene_sets([saved("description\tname\tgenes\nabout\tFIRST\tTP53\tMYC\n")])


@pytest.mark.parametrize(
    ("content", "genes"),
    [
        ('"entrez"\t"padj"\n"1"\t101\t0.01\n"2"\t102\t0.01\n', ["101", "102"]),
        ('"x"\n"1" "101"\n"2" "102"\n', ["101", "102"]),
        ('"","baseMean","padj"\n"TP53",5,0.1\n"MYC",6,NA\n', ["TP53", "MYC"]),
        ("TP53\nMYC\t0.1\n", ["TP53", "MYC"]),
        ("gene\nTP53\n1-Mar\n2024-03-01\nMARC1\nSEP15\nOct-4\n", ["TP53", "MARC1", "SEP15", "Oct-4"]),
    ],
)
def test_row_names_and_dates_are_no_genes(saved, content, genes):
    assert read_gene_list(saved(content)) == [(gene,) for gene in genes]


def test_limits_are_refused(saved, monkeypatch):
    monkeypatch.setattr(gene_sets, "MAX_SETS", 1)
    monkeypatch.setattr(gene_lists, "MAX_GENES", 1)
    with pytest.raises(InputError, match="limit"):
        read_gene_sets([saved(GMT)])
    with pytest.raises(InputError, match="limit"):
        read_gene_list(saved("A\nB\nC\n"))


PIECES = [b"\t", b",", b";", b" ", b'"', b"\n", b"\r", b"\0", b"\xff", b"\x1f", b"#", b"gene", b"TP53", b"1.5", b"NA"]


@settings(
    max_examples=250, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map(b"".join))
def test_damaged_files_give_a_result_or_one_line(saved, content):
    for read in read_gene_list, lambda path: read_gene_sets([path]):
        try:
            assert all(read(saved(content)))
        except InputError as error:
            assert "file.txt" in str(error) and "\n" not in str(error)


@pytest.mark.parametrize(
    ("name", "found"),
    [
        *[(name, [0]) for name in ("TP53", "tp53", "ENSG00000141510", "ENSG00000141510.3", "ensg00000141510.17")],
        *[("dl", [1]), ("Dl", [2]), ("RP11-34P13.7", [3]), ("RP11-34P13.8", []), ("AT1G01010.1", [4]), ("MYC", [])],
    ],
)
def test_names_find_their_gene(name, found):
    index = GeneIndex([("ENSG00000141510.17", "TP53"), ("dl",), ("Dl",), ("RP11-34P13.7",), ("AT1G01010",)])
    assert index.find(name) == found
