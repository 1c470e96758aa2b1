import os
import re

import pytest

from utrswitch import InputError
from utrswitch.design.plan_file import read_plan, write_plan
from utrswitch.design.sheet import read_sheet

SHEET = "sample,condition,bam\n001,control,a.bam\nNA,treated,b.bam\n"


@pytest.fixture(autouse=True)
def bams(tmp_path):
    for name in "abc":
        (tmp_path / f"{name}.bam").write_text(name)


def test_names_stay_as_typed_and_paths_start_at_the_sheet(plan_of, tmp_path):
    plan = plan_of(SHEET)
    assert [(sample.name, sample.files) for sample in plan.samples] == [
        ("001", (str(tmp_path / "a.bam"),)),
        ("NA", (str(tmp_path / "b.bam"),)),
    ]
    write_plan(plan, tmp_path / "plan.json")
    assert read_plan(tmp_path / "plan.json") == plan


def test_the_order_of_rows_and_columns_does_not_matter(plan_of):
    assert plan_of("bam;condition;sample\nb.bam;treated;NA\na.bam;control;001") == plan_of(SHEET)


def test_an_nf_core_sheet_counts_a_repeated_bam_once(plan_of):
    plan = plan_of(
        "sample,fastq_1,strandedness,genome_bam,transcriptome_bam,condition\n"
        "x,1.fq,Reverse,a.bam,t.bam,WT\nx,2.fq,Reverse,./a.bam,t.bam,WT\ny,3.fq,auto,b.bam,u.bam,KO\n"
    )
    assert [(len(sample.files), sample.strandedness) for sample in plan.samples] == [(1, "reverse"), (1, "auto")]
    assert [contrast.id for contrast in plan.contrasts] == ["KO_vs_WT"]


@pytest.mark.parametrize("text", [SHEET + "001,control,c.bam", SHEET.replace("a.bam", "a.bam; c.bam")])
def test_a_sample_may_have_several_files(plan_of, text):
    plan = plan_of(text)
    assert [file[-5:] for file in plan.samples[0].files] == ["a.bam", "c.bam"]
    assert "added up" in plan.warnings[0]


@pytest.mark.parametrize("make_link", [os.symlink, os.link])
def test_one_file_cannot_be_two_samples(plan_of, tmp_path, make_link):
    make_link(tmp_path / "a.bam", tmp_path / "link.bam")
    with pytest.raises(InputError, match="both '001' and 'x'"):
        plan_of(SHEET + "x,treated,link.bam")


def test_a_copy_of_a_file_stops_the_run(plan_of, tmp_path):
    (tmp_path / "copy.bam").write_text("b")
    with pytest.raises(InputError, match=r"copy.bam of sample 'x' is an identical copy of .*b.bam of 'NA'"):
        plan_of(SHEET + "x,control,copy.bam")


def test_tracks_keep_their_strands_and_may_be_alike_on_one(plan_of, tmp_path):
    (tmp_path / "d.bam").write_text("a")
    text = "sample,condition,coverage_plus,coverage_minus\nx,WT,b.bam,a.bam\ny,KO,c.bam,d.bam\n"
    plan = plan_of(text)
    assert [
        (file[-5], strand) for file, strand in zip(plan.samples[0].files, plan.samples[0].strands, strict=True)
    ] == [
        ("a", "-"),
        ("b", "+"),
    ]
    assert not plan.warnings
    for wrong, message in ("", "one strand only"), ("c.bam", "both strands"):
        with pytest.raises(InputError, match=message):
            plan_of(text.replace("d.bam", wrong))


def test_paths_may_start_from_the_launch_folder_but_the_sheets_comes_first(plan_of, tmp_path, monkeypatch):
    (launch := tmp_path / "launch").mkdir()
    monkeypatch.chdir(launch)
    for name in "axy":
        (launch / f"{name}.bam").write_text(name)
    assert plan_of(SHEET).samples[0].files == (str(tmp_path / "a.bam"),)
    assert plan_of(SHEET.replace("a.b", "x.b").replace("b.b", "y.b")).samples[0].files == (str(launch / "x.bam"),)
    with pytest.raises(InputError, match="No such file"):  # never some from each
        plan_of(SHEET.replace("b.b", "y.b"))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("x,Control,c.bam", "line 4: column 'condition' has both 'control' and 'Control'"),
        ("x,control.,c.bam", "has both"),
        ("x,,c.bam", "line 4: sample 'x' has no 'condition'"),
        ("x,control,", "has no file"),
        (",control,c.bam", "names no sample"),
        ("#x,control,c.bam", "starts with #"),
        ("gene_id,control,c.bam", "Rename the sample"),
        ("001,treated,c.bam", "disagree in column 'condition'"),
        ("x,control,gone.bam", "line 4: .*gone.bam: No such file"),
    ],
)
def test_a_faulty_row_is_named(plan_of, row, message):
    with pytest.raises(InputError, match=message):
        plan_of(SHEET + row)


@pytest.mark.parametrize("name", ["control.bam", "genes.GTF.gz"])
def test_a_data_file_is_not_taken_for_the_sheet(tmp_path, name):
    with pytest.raises(InputError, match="lists the samples"):
        read_sheet(tmp_path / name)


def test_a_staged_sheet_is_checked_without_its_files(plan_of):
    text = "sample,condition,bam\nx,WT,in/x.bam\ny,KO,gs://bucket/y.bam\nz,KO,/data/z.bam\n"
    plan = plan_of(text, base_dir="s3://bucket/project/", skip_file_check=True)
    files = [file for sample in plan.samples for file in sample.files]
    assert files == ["s3://bucket/project/in/x.bam", "gs://bucket/y.bam", "/data/z.bam"]


def test_file_names_are_safe_and_differ_in_more_than_case(plan_of):
    names = ["a", "A", "a b", "a$b", "../up", "-rf", "样本", "it's", "x" * 300]
    plan = plan_of("sample,condition\n" + "".join(f"{name},c\n" for name in names))
    files = [sample.file_name for sample in plan.samples]
    assert len({name.lower() for name in files}) == len(names)
    assert all(re.fullmatch(r"\w[\w.-]{,120}", name, re.ASCII) for name in files)


@pytest.mark.parametrize(("samples", "shards"), [(1, 1), (12, 1), (13, 2), (1000, 84)])
def test_shards_follow_the_number_of_samples(plan_of, samples, shards):
    assert plan_of({"condition": "a " * samples}).shards == shards
