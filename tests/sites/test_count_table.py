import contextlib
import gzip

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from utrswitch.errors import InputError
from utrswitch.sites.count_table import read_counts

COUNTS = [[1, 2], [30, 40]]
SITES = "id\tgene_id\tchrom\tstrand\tposition\ta\tb\ns1\tg\tchr1\t+\t100\t1\t2\ns2\tg\tchr1\t+\t200\t30\t40\n"


@pytest.fixture
def read(tmp_path):
    def read(content, samples=("a", "b")):
        path = tmp_path / "counts.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_counts(path, samples)

    return read


@pytest.mark.parametrize(
    "content",
    [
        "id\ta\tb\nx\t1\t2\ny\t30\t40\n",
        "id,b,note,a\nx,2,fine,1\ny,40,,30\n",
        '"a" "b"\n"x" 1 2\n"y" 30 40\n',
        "a\tb\nx\t1\t2\ny\t30\t40\n",
        '"","a","b"\n"x",1,2\n"y",3e1,40.0\n',
        "\ufeffMy counts;;\r\n;;\r\nID;A;B\r\nx;1,0;2\r\n;;\r\ny;30;40\r\n",
        "id\ta\tb\nx\t1\t2\ny\t30\t40\n__no_feature\t900\t900\n__alignment_not_unique\t5\t5\n",
        "id\ta\tb\nN_unmapped\t9\t9\nN_noFeature\t9\t9\nx\t1\t2\ny\t30\t40\n",
        "id,a,b\nx,1,2\ny,30,40\nTotal,31,42\n",
        "id\tstar/a/Aligned.out.bam\tstar/b/Aligned.out.bam\nx\t1\t2\ny\t30\t40\n",
        "pos,a,b,site\n5,1,2,x\n9,30,40,y\n",
        "gene,site,a,b\ng,x,1,2\ng,y,30,40\n",
        ",tagid,a,b\n1,x,1,2\n2,y,30,40\n",
        "id,a_trimmed.hg38.bam,b_trimmed.hg38.bam\nx,1,2\ny,30,40\n",
        "a,b,feature_id\n1,2,x\n30,40,y\n",
        "id\ta\tcounts:a\tb\nx\t7\t1\t2\ny\t7\t30\t40\n",
        gzip.compress(b"id\ta\tb\nx\t1\t2\ny\t30\t40\n", mtime=0),
    ],
)
def test_forms_of_one_table(read, content):
    table = read(content)
    assert table.features["feature_id"].tolist() == ["x", "y"]
    assert table.counts.tolist() == COUNTS
    assert not table.has_sites


def test_featurecounts_output(read):
    table = read(
        '# Program:featureCounts v2.0.3; Command:"featureCounts" "-a" "g.gtf" "-o" "c.txt" "/d/b.bam" "/d/a.bam"\n'
        "Geneid\tChr\tStart\tEnd\tStrand\tLength\t/d/b.markdup.sorted.bam\t/d/aAligned.sortedByCoord.out.bam\n"
        "x\t1;1\t5;50\t9;90\t-;-\t46\t2\t1\ny\tX;Y\t5;5\t9;9\t+;+\t10\t40\t30\n"
    )
    assert table.counts.tolist() == COUNTS
    assert table.features[["chrom", "strand"]].to_numpy().tolist() == [["1", "-"], ["X;Y", "+"]]
    assert not table.has_sites


def test_names_that_r_rewrote_and_names_that_look_like_values(read):
    table = read("id,X001,KO.1,NA\n007,1,2,3\nNA,4,5,6\n", ["NA", "001", "KO-1"])
    assert table.counts.tolist() == [[3, 1, 2], [6, 4, 5]]
    assert table.features["feature_id"].tolist() == ["007", "NA"]


def test_sites_are_placed_from_zero_and_may_lack_a_gene(read):
    table = read(SITES + "s3\tNA\tchr1\t.\t900\t0.5\t0\n")
    assert table.has_sites
    assert table.features["position"].tolist() == [99, 199, 899]
    assert table.features["gene_id"].isna().tolist() == [False, False, True]
    assert table.counts[2].tolist() == [0.5, 0]


def test_a_header_alone_is_an_empty_table(read):
    table = read(SITES.splitlines()[0])
    assert table.has_sites
    assert table.counts.shape == (0, 2)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\t30\t", "\t-3\t", "line 3: '-3' in column 'a' is negative"),
        ("\t30\t", "\tmany\t", "line 3: 'many' in column 'a' is not a plain number"),
        ("\t30\t", "\tNA\t", "line 3: 'NA' in column 'a'"),
        ("\t30\t", "\t\t", "line 3: '' in column 'a'"),
        ("\t30\t", "\tinf\t", "line 3: 'inf' in column 'a'"),
        ("\t30\t", "\t1e300\t", "above the limit"),
        ("\t30\t", "\t1,300\t", "thousands"),
        ("s2", "s1", "line 3: the ID 's1' in column 'id' is repeated from line 2"),
        ("s2", "", "line 3: this row has no ID"),
        ("\tb\n", "\tc\n", "no column for the sample 'b'"),
        ("\tb\n", "\tb_tpm\n", "no column for the sample 'b'"),
        ("chrom\tstrand\tposition\ta", "x/a.bam\tstrand\tposition\ty/a.bam", "not clear whether"),
        ("\ta\tb\n", "\ta.bam\tb_drug.bam\n", "no column for the sample 'b'"),
        ("+\t200", "?\t200", "line 3: '\\?' in column 'strand' is not a strand"),
        ("200", "0", "line 3: '0' in column 'position' is not a position"),
    ],
)
def test_faults_are_named(read, old, new, message):
    with pytest.raises(InputError, match=message):
        read(SITES.replace(old, new))


def test_points_between_thousands_are_refused_and_fractions_read(read):
    with pytest.raises(InputError, match=r"line 3: in '2.058' .* thousands"):
        read("id\ta\tb\nx\t12\t999\ny\t700\t2.058\n")
    for proof in "0.125", "12.5", "1200":
        assert read(f"id\ta\tb\nx\t{proof}\t999\ny\t700\t2.058\n").counts[1].tolist() == [700, 2.058]


def test_a_position_may_be_as_r_writes_it_but_not_rounded(read):
    assert read(SITES.replace("200", "1e+05")).features["position"].tolist() == [99, 99_999]
    with pytest.raises(InputError, match="rounded"):
        read(SITES.replace("200", "1.23E+08"))


def test_genes_that_became_one_date_stay_apart(read):
    table = read(SITES.replace("\tg\t", "\t1-Mar\t").replace("chr1", "chr4", 1))
    assert table.features["gene_id"].nunique() == 2 and "1-Mar" in table.warnings[0]
    assert read("id,gene,a,b\nx,1-Mar,1,2\ny,1-Mar,3,4\n").features["gene_id"].isna().all()
    assert read("gene,a,b\n1-Mar,1,2\n1-Mar,3,4\n").features["gene_id"].tolist() == ["1-Mar_1", "1-Mar_2"]


def test_a_copied_column_stops_the_run(read):
    with pytest.raises(InputError, match="'a' and 'b' have the same count in every row"):
        read("id,a,b\n" + "".join(f"s{count},{count},{count}\n" for count in range(20)))


def test_one_column_cannot_serve_two_samples(read):
    with pytest.raises(InputError, match="not clear"):
        read("id,KO.1\nx,1\n", ["KO-1", "KO_1"])


def test_real_tables(data):
    jurkat = read_counts(data / "count_tables/jurkat_pas.tsv", ["Jurk.48h.A", "Jurk.NS.A"])
    assert jurkat.features.iloc[0].tolist() == ["54", "58998", "COMT", "chr22", "+", 19956541]
    assert jurkat.counts[0].tolist() == [32.99, 66.8]
    assert jurkat.features["gene_id"].nunique() == 9304
    with pytest.raises(InputError, match="'SRR316184' has several columns"):
        read_counts(data / "count_tables/tbx20_utr_counts.tsv", ["SRR316184", "SRR316185"])


pieces = st.sampled_from(["", "\t", "\n", ",", ";", '"', "#", "-", "a", "NA", "1e999", " ", "\0", "é", "gene", "Total"])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=200)
@given(st.lists(st.tuples(st.integers(0, len(SITES)), st.integers(0, 12), pieces), min_size=1, max_size=4))
def test_damage_ends_in_a_sound_table_or_a_message(read, edits):
    text = SITES
    for start, length, piece in edits:
        text = text[:start] + piece + text[start + length :]
    with contextlib.suppress(InputError):
        table = read(text)
        assert table.counts.shape == (len(table.features), 2)
        assert np.isfinite(table.counts).all() and (table.counts >= 0).all()
        assert table.features["feature_id"].is_unique
