"""Which sums of cells each contrast gets."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from utrswitch.cells.replicates import outer_thirds
from utrswitch.cells.sums import balanced
from utrswitch.design.plan import Plan
from utrswitch.errors import InputError

CONDITIONS = {"a": "control", "b": "control", "c": "treated", "d": "treated"}


@pytest.fixture
def study(cell_frame):
    groups = [
        (30, {"sample": sample, "condition": condition, "cell_type": kind, "age": 20 + 7.5 * at, "batch": "xy"[at % 2]})
        for at, (sample, condition) in enumerate(CONDITIONS.items())
        for kind in ("B", "NK", "T")
    ]
    return cell_frame(*groups).assign(pseudotime=np.random.default_rng(1).random(360))


def contrasts_of(design):
    return {contrast.id: contrast for contrast in design.plan(Plan("counts", (), (), 1)).contrasts}


def test_the_default_is_each_type_against_the_rest_and_the_conditions_in_each(study, design_of):
    found = contrasts_of(design_of(study))
    assert list(found) == [f"{x}_vs_rest" for x in ("B", "NK", "T")] + [
        f"treated_vs_control_in_{x}" for x in ("B", "NK", "T")
    ]
    assert found["B_vs_rest"].samples[:2] == ("a B", "a not B")
    assert found["B_vs_rest"].strata == (0, 0, 1, 1, 2, 2, 3, 3)
    assert found["treated_vs_control_in_T"].samples == ("a T", "b T", "c T", "d T")
    assert found["treated_vs_control_in_T"].strata == (0, 0, 0, 0)


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({"variable": "cell_type", "reference": "b", "target": "T"}, ["T_vs_B"]),
        ({"variable": "cell_type", "reference": "B"}, ["NK_vs_B", "T_vs_B"]),
        ({"variable": "cell_type", "target": "NK"}, ["NK_vs_rest"]),
        ({"variable": "cell_type", "reference": "B", "all_levels": True}, ["cell_type_all_levels"]),
        ({"variable": "pseudotime"}, ["pseudotime_trend"]),
        (
            {"variable": "cell_type", "reference": "B", "target": "T", "interaction": "condition"},
            ["T_vs_B_in_treated_vs_control"],
        ),
    ],
)
def test_questions_between_cells_are_paired_within_donors(study, design_of, options, names):
    found = contrasts_of(design_of(study, **options))
    assert list(found) == names
    assert {len(set(contrast.strata)) for contrast in found.values()} == {4}


def test_a_column_of_the_samples_is_tested_within_each_type_with_its_blocking(study, design_of):
    found = contrasts_of(design_of(study, variable="age", blocking=("batch",)))
    assert (found["age_trend_in_T"].kind, found["age_trend_in_T"].strata) == ("numeric", (0, 1, 0, 1))


def test_a_contrasts_file_is_all_that_is_asked(study, design_of, tmp_path):
    (tmp_path / "asked.csv").write_text(
        "id,variable,reference,target,exclude_samples_col,exclude_samples_values\n"
        "drug,condition,control,treated,cell_type,B;NK\nlymph,cell_type,rest,T,sample,a\n"
    )
    found = contrasts_of(design_of(study, contrasts=tmp_path / "asked.csv"))
    assert {name: len(contrast.samples) for name, contrast in found.items()} == {"drug_in_T": 4, "lymph": 6}


def test_a_donor_is_one_replicate_however_many_libraries_it_has(study, design_of):
    design = design_of(study.assign(donor=study["sample"].map({"a": "p", "b": "q", "c": "p", "d": "q"})))
    found = contrasts_of(design)
    assert found["T_vs_rest"].samples == ("p T", "p not T", "q T", "q not T")
    assert found["treated_vs_control_in_T"].strata == (0, 0, 1, 1)
    assert [len(each.parts) for each in design.sums["p T"][1]] == [2, 2]


def test_one_library_may_hold_several_donors(study, design_of):
    pooled = study.rename(columns={"sample": "donor"}).assign(sample="pool")
    pooled.loc[:4, "donor"] = "doublet"
    design = design_of(pooled)
    assert contrasts_of(design)["treated_vs_control_in_T"].samples == ("a T", "b T", "c T", "d T")
    assert any("5 cells of no single donor" in warning for warning in design.warnings)


def test_sorted_libraries_are_paired_by_their_donor(cell_frame, design_of):
    groups = [(20, {"sample": donor + kind, "donor": donor, "cell_type": kind}) for donor in "pq" for kind in "BT"]
    assert contrasts_of(design_of(cell_frame(*groups)))["B_vs_rest"].strata == (0, 0, 1, 1)


def test_a_sum_of_too_few_cells_is_dropped_with_its_partner(study, design_of):
    design = design_of(study.drop(study.query("sample == 'a' and cell_type == 'NK'").index[9:]))
    assert len(contrasts_of(design)["NK_vs_rest"].samples) == 6
    assert any("under 10 cells" in warning and "'a NK'" in warning for warning in design.warnings)


def test_one_sample_takes_its_variation_from_cells_whatever_their_order(study, design_of):
    def members(frame):
        design = design_of(frame)
        assert any("about this sample alone" in warning for warning in design.warnings)
        return {name: set(frame["barcode"].iloc[each.cells]) for name, (each, _) in design.sums.items()}

    lone = study.query("sample == 'a'")
    assert [len(members(lone)[f"a T {split}"]) for split in range(1, 7)] == [5] * 6
    assert members(lone) == members(lone[::-1])


def test_cells_are_no_replicates_of_two_libraries(study, design_of):
    design = design_of(study.query("sample in ('a', 'c')").assign(donor="p"))
    assert design.contrasts["treated_vs_control_in_T"]["replicates"] == "none"


def test_conditions_that_were_sequenced_differently_are_not_compared(study, design_of):
    design = design_of(study, {"a": "single-end", "b": "single-end", "c": "paired-end", "d": "paired-end"})
    assert list(design.contrasts) == ["B_vs_rest", "NK_vs_rest", "T_vs_rest"]
    assert "confounded with library type" in design.warnings[0]
    design = design_of(study, {"a": "single-end", "b": "paired-end", "c": "single-end", "d": "paired-end"})
    assert contrasts_of(design)["treated_vs_control_in_T"].blocking == ("library type",)


def test_conditions_with_no_plain_reference_leave_the_types_to_be_tested(study, design_of):
    design = design_of(study.replace({"control": "sham"}))
    assert list(design.contrasts) == ["B_vs_rest", "NK_vs_rest", "T_vs_rest"]
    assert "--reference" in design.warnings[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cell_type": "leiden"}, "column 'leiden'"),
        ({"blocking": ("sex",)}, "column 'sex'"),
        ({"variable": "cell_type", "reference": "B", "target": "Mono"}, "'Mono'"),
        ({"variable": "cell_type", "reference": "B", "target": "T", "min_cells": 31}, "--min-cells"),
    ],
)
def test_what_cannot_be_done_is_refused(study, design_of, options, message):
    with pytest.raises(InputError, match=message):
        design_of(study, **options)


@given(st.integers(0, 2**32))
def test_balanced_sums_hide_a_switch_between_libraries_whatever_the_mix(seed):
    rng = np.random.default_rng(seed)
    usage, depths = rng.random((3, 1)), rng.integers(1000, 100_000, (2, 3, 1))
    sides = [depth * np.hstack([usage, 1 - usage]) for depth in depths]
    one, other = (balanced(side, sides, np.zeros(2, int)) for side in sides)
    assert one[0] / one.sum() == pytest.approx(other[0] / other.sum(), abs=1e-3)
    assert one.sum() <= sides[0].sum() + 2


def test_balanced_sums_have_the_noise_of_counts():
    rng, gene = np.random.default_rng(1), np.arange(8000) // 2
    sides = [rng.poisson(np.array(depths)[:, None], (2, 8000)) for depths in ((400, 20), (20, 400))]
    pairs = balanced(sides[0], sides, gene).reshape(-1, 2)
    assert np.mean(np.diff(pairs).ravel() ** 2 / pairs.sum(1)) == pytest.approx(1, abs=0.08)


@pytest.mark.parametrize(
    ("values", "thirds"),
    [([5, 1, 3, 2, np.nan, 6, 4], [1, 0, -1, 0, -1, 1, -1]), ([0, 0, 0, 0, 0, 1], [0, 0, 0, 0, 0, 1])],
)
def test_outer_thirds(values, thirds):
    assert outer_thirds(np.array(values, float), np.zeros(len(values), int)).tolist() == thirds
