import pandas as pd
import pytest

from utrswitch import InputError, check_design

SHEET = pd.DataFrame(
    {"sample": ["NA", "b", "c", "d"], "condition": ["control", "control", "NA", "NA"], "age": [1.0, 5.125, 9.0, 20.0]}
)


def test_r_writes_row_names_and_na_for_empty_fields(plan_of):
    sheet = '"","Condition","age"\n"NA","control",1\n"b","control",5\n"c","NA",9\n"d","NA",20\n'
    contrasts = '"","id","variable","reference","target","formula"\n"1",NA,NA,"control",NA,NA\n"2","x","age",NA,NA,NA\n'
    plan = plan_of(sheet, contrasts)
    assert [sample.name for sample in plan.samples] == ["NA", "b", "c", "d"]
    assert [(one.id, one.kind) for one in plan.contrasts] == [("NA_vs_control", "two_groups"), ("x", "numeric")]
    assert not any("not known" in warning for warning in plan.warnings)


@pytest.mark.parametrize(
    "frame", [SHEET, SHEET.set_index("sample"), SHEET.set_index("sample", drop=False), SHEET[::-1]]
)
def test_a_dataframe_stands_for_its_file(frame):
    contrasts = pd.DataFrame({"variable": ["condition", "age"], "reference": ["control", None]})
    plan = check_design(frame, counts=pd.DataFrame({"id": ["x"]}), contrasts=contrasts)
    assert [(sample.name, float(sample.covariates["age"])) for sample in plan.samples[:2]] == [("NA", 1), ("b", 5.125)]
    assert [contrast.id for contrast in plan.contrasts] == ["NA_vs_control", "age_trend"]


def test_a_dataframes_paths_start_from_the_working_folder_and_its_faults_are_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "abcd":
        (tmp_path / name).write_text(name)
    assert check_design(SHEET.assign(bam=list("abcd"))).samples[0].files == (str(tmp_path / "a"),)
    with pytest.raises(InputError, match=r"^sheet \(a DataFrame\), line 5: .*No such file"):
        check_design(SHEET.assign(bam=list("abcx")))
