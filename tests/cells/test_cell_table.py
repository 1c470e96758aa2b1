"""Cell tables as programs save them, and barcodes as programs rename them."""

import numpy as np
import pandas as pd
import pytest

from utrswitch.cells.barcodes import match, match_samples, samples_of
from utrswitch.cells.labels import CellLabels
from utrswitch.cells.table import drawn_plane, read_cell_table
from utrswitch.errors import InputError
from utrswitch.files.notes import Notes
from utrswitch.settings.cells import CellSettings

BASES = ["AAACCTGAGAGGGCTT", "CCCCCTGAGCTTATCG", "GGGCCTGAGCTTATCG"]


def text(values):
    return pd.Series(values, dtype="string[pyarrow]")


def table_with(tmp_path, content):
    (tmp_path / "cells.csv").write_text(content)
    return read_cell_table(tmp_path / "cells.csv")


@pytest.mark.parametrize("in_bam", ["{}-1", "{}"])
@pytest.mark.parametrize(
    "in_table",
    ["{}", "{}-1", "{}-3", "{}-1_2", "{}_2", "{}-1-0", "WT_1_{}-1", "wt.1:{}", "{}-wt_1", "{}-1-WT_1", "other#{}-1"],
)
def test_barcodes_match_however_they_were_renamed(in_table, in_bam):
    wanted, present = text([in_table.format(each) for each in BASES[::-1]]), text(map(in_bam.format, BASES[1:]))
    assert match(wanted, present, "WT_1").tolist() == [1, 0, -1]


@pytest.mark.parametrize(
    ("in_table", "in_bam"),
    [(["S_17", "S_171"], ["17", "171"]), (["01_02_03__s1", "01_02_04__s1"], ["01_02_03", "01_02_04"])],
)
def test_barcodes_that_are_numbers_match(in_table, in_bam):
    assert match(text(in_table), text(in_bam), "S").tolist() == [0, 1]


def test_the_ending_counts_where_one_library_has_several():
    present = text([BASES[0] + "-1", BASES[0] + "-2"])
    assert match(text([BASES[0] + "-2"]), present, "S").tolist() == [1]
    assert match(text([BASES[0]]), present, "S").tolist() == [-1]


@pytest.mark.parametrize("form", ["{name}_{bases}-1", "{bases}-{name}", "{bases}-1_{name}", "{name}.{bases}"])
@pytest.mark.parametrize("names", [["Sham", "MI"], ["1", "2"], ["S1", "S1_b"]])
def test_barcodes_name_their_samples(tmp_path, form, names):
    rows = [form.format(name=name.upper(), bases=BASES[0]) + ",T" for name in names[::-1]]
    assert samples_of(table_with(tmp_path, "\n".join(["barcode,cell_type", *rows])), names).tolist() == [1, 0]


@pytest.mark.parametrize(
    "content",
    [
        '"","orig.ident","cell.type","UMAP_1","UMAP_2"\n"{0}","s","T",1.5,2\n"{1}","s","B",3,4\n',  # write.csv
        "orig.ident\tCellType\tumap_1\tumap_2\n{0}\ts\tT\t1.5\t2\n{1}\ts\tB\t3\t4\n",  # write.table
        "My cells\n\nBarcode;Sample;Cell type;UMAP-1;UMAP-2\n{0};S;T;1,5;2\n;;;;\n{1};S;B;3;4\n",
    ],
)
def test_tables_are_read_as_they_are_saved(tmp_path, content):
    table = table_with(tmp_path, content.format(*BASES))
    assert table.barcodes.tolist() == BASES[:2]
    assert samples_of(table, ["other", "s"]).tolist() == [1, 1]
    assert table.columns[table.find("cell_type")].tolist() == ["T", "B"]
    name, plane = drawn_plane(table)
    assert (name, plane.to_numpy().tolist()) == ("UMAP", [[1.5, 2], [3, 4]])


def test_the_one_column_of_a_loupe_table_holds_the_types(tmp_path):
    rows = [f"cell{number},Cluster {number % 2},s" for number in range(8)]
    table = table_with(tmp_path, "\n".join(["Barcode,Graph-based,sample", *rows]))
    assert CellLabels(table, CellSettings()).type_column == "Graph-based"


def test_few_matches_stop_the_run_and_some_warn(tmp_path):
    table = table_with(tmp_path, "barcode,cell_type\n" + "".join(f"cell{number},T\n" for number in range(10)))
    sample, notes = np.zeros(10, int), Notes()
    match_samples(table, sample, {"S": lambda: [f"cell{number}" for number in range(5)]}, notes)
    assert notes.facts["samples"] == {"S": {"listed": 10, "matched": 5}}
    assert "5 of the 10 cells" in notes.warnings[0]
    with pytest.raises(InputError, match="only 1 of the 10 cells of sample 'S'"):
        match_samples(table, sample, {"S": lambda: ["cell1", "x"]}, notes)


def test_a_cell_that_is_listed_twice_is_refused(tmp_path):
    table = table_with(tmp_path, f"barcode,cell_type\n{BASES[0]}-1_1,T\n{BASES[0]}-1_2,B\n")
    with pytest.raises(InputError, match="are one cell"):
        match_samples(table, np.zeros(2, int), {"S": lambda: BASES}, Notes())


@pytest.mark.parametrize("names", [["1.1", "1.10", "2"], ["0,1", "1", "2"], ["001", "002", "3"], ["0", "1", "10"]])
def test_clusters_keep_names_that_look_like_numbers(tmp_path, names):
    rows = [f'cell{at},s,"{name}"' for at, name in enumerate(names)]
    table = table_with(tmp_path, "\n".join(["barcode,sample,cell_type", *rows]))
    assert list(CellLabels(table, CellSettings()).factor("cell_type")) == names
