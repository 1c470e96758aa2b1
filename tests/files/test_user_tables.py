import csv
import gzip
import io
import os
from datetime import date
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from utrswitch.errors import InputError
from utrswitch.files import text
from utrswitch.files.result_tables import read_table, write_pieces, write_table
from utrswitch.files.user_tables import read_user_table

CLEAN = "id,group,dose\n001,NA,1.5\nb,x y,20\n"
NAMES = st.text("ab0=+-@'\", ;é", min_size=1, max_size=6).filter(lambda name: name == name.strip())


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("tables") / "table"


def read(path, content, *expect, **options):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_user_table(path, expect, **options)


@pytest.mark.parametrize("expect", [(), ("id", "group")])
@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        pytest.param(CLEAN.replace("\n", "," * 16_000 + "\n"), id="empty columns"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "sep=;\n" + CLEAN.replace(",", ";").replace("1.5", "1,5"),
        "My experiment,,\n,,\n" + CLEAN + ",,\n\n",
        "# made by a program, version 2\n" + CLEAN.replace(",", "\t"),
        CLEAN.replace("\n", ",\n \n"),
        '"id" "group" "dose"\n"001" "NA" 1.5\n"b" "x y" 20',
        gzip.compress(CLEAN.encode(), mtime=0),
        ("# 5 µg\r\n" + CLEAN).encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
    ],
)
def test_a_table_reads_alike_however_it_was_saved(path, content, expect):
    table = read(path, content, *expect)
    assert list(table.cells.columns) == ["id", "group", "dose"]
    assert table.cells[["id", "group"]].to_numpy().tolist() == [["001", "NA"], ["b", "x y"]]
    assert table.numbers(table.require("DOSE")).tolist() == [1.5, 20]


def test_a_workbook_reads_as_its_text_would(path):
    book = openpyxl.Workbook()
    book.active.append(["A cover sheet"])
    sheet = book.create_sheet("samples")
    for row in ["My samples"], [], ["id", "Dose (µg)", "when"], ["001", 1.234, date(2024, 3, 1)], [7, 20.0, "a\tb"]:
        sheet.append(row)
    book.save(path)
    table = read_user_table(path, ["id"])
    assert table.cells[["id", "when"]].to_dict("split") == {
        "index": [4, 5],
        "columns": ["id", "when"],
        "data": [["001", "2024-03-01"], ["7", "a\tb"]],
    }
    assert table.counts([table.require("dose_µg")]).tolist() == [[1.234], [20]]


def test_names_match_whatever_their_punctuation_but_the_closest_wins(path):
    table = read(path, "Sample #,Sample,Cell.Type,CD4-\n1,a,b,c\n", "sample")
    assert [table.find(name) for name in ("sample", "cell_type", "CD4+")] == ["Sample", "Cell.Type", None]


def test_a_pipe_can_be_read_twice():
    reading, writing = os.pipe()
    os.write(writing, CLEAN.encode())
    os.close(writing)
    assert [len(read_user_table(Path(f"/dev/fd/{reading}")).cells) for _ in range(2)] == [2, 2]
    os.close(reading)
    text.forget_pipes()


def test_rows_keep_their_line_numbers(path):
    assert list(read(path, 'Title\n\nid,note\na,"two\nlines"\n\nb,x\n', "id").cells.index) == [4, 7]


def test_the_header_of_a_very_wide_table_is_found(path):
    header = [f"a_sample_with_a_name_as_long_as_some_cohorts_give_it_{index}" for index in range(2500)]
    assert list(read(path, "\t".join(header) + ("\n" + "1\t" * 2500) * 3).cells.columns) == header


def test_row_names_written_by_r_get_a_column(path):
    assert read(path, "a\tb\ng1\t1\t2\n").cells.iloc[0].to_dict() == {"column 1": "g1", "a": "1", "b": "2"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("id,n\na,1\nb,2,3\nc,4\n", "line 3: this row has more cells"),
        ('id,n\n"a,1\nb,2\n', "line 2: a quotation mark"),
        ("id,n,n\na,1,2\n", "'n' more than once"),
        ("id\tn\na\t1,234\nb\t5\n", "line 2: in '1,234'"),
        ("id;n\na;1.234\nb;5\n", "thousands or decimals"),
        ("id,n\na,1\nb,\n", "line 3: '' in column 'n'"),
        ("id,n\na,nan\n", "line 2: 'nan'"),
        (b"BAM\1\7\0\0\0", "neither text nor a workbook"),
        (b"PK\3\4 and no more", "no workbook that can be read"),
        (gzip.compress(b"id,n\na,1\n", mtime=0)[:-5], "cut short"),
    ],
)
def test_faults_are_named(path, content, message):
    with pytest.raises(InputError, match=message):
        read(path, content, "id", "n").numbers("n")


def test_limits_are_refused(path, monkeypatch):
    with pytest.raises(InputError, match="limit of 5 rows"):
        read(path, "id,n\n" + "a,1\n" * 6, max_rows=5)
    monkeypatch.setattr(text, "MAX_LINE", 100)
    with pytest.raises(InputError, match="line 1: longer than"):
        read(path, "a" * 200)


@given(st.lists(st.tuples(NAMES, NAMES), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_cells_equal_those_that_the_csv_module_wrote(path, rows, separator):
    rows = [(f"x{first}", f"y{second}") for first, second in rows]
    content = io.StringIO()
    csv.writer(content, delimiter=separator).writerows([("id", "n"), *rows])
    assert list(read(path, content.getvalue(), "id", "n").cells.itertuples(index=False, name=None)) == rows


@given(st.lists(NAMES, min_size=1, max_size=5))
def test_written_names_are_no_formulas_and_read_back_whole(path, names):
    write_table(pd.DataFrame({"gene_id": names, "n": 1}), path)
    with path.open(encoding="utf-8", newline="") as file:
        for cell, _ in csv.reader(file, delimiter="\t"):
            assert cell[0] not in "=@+-" or len(cell) == 1 or not cell[1:].strip("0")
    assert read_table(path)["gene_id"].tolist() == names
    assert read_user_table(path, ["gene_id", "n"]).cells["gene_id"].tolist() == names


def test_numbers_are_written_as_pandas_would_and_positions_keep_their_digits(path):
    values = pd.DataFrame(np.exp(np.random.default_rng(1).normal(0, 50, (40, 3))), columns=list("abc"))
    values.iloc[3, 1] = np.nan
    write_pieces([values[:7], values[7:]], path)
    assert path.read_text() == values.to_csv(sep="\t", index=False, na_rep="NA", float_format="%.6g")
    write_table(pd.DataFrame({"site": [78336751.0, np.nan]}), path)
    assert path.read_text() == "site\n78336751\nNA\n"
