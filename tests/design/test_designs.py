import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from utrswitch import InputError, UsageError
from utrswitch.design.rank import independent_columns

THREE_V_THREE = {"condition": "WT WT WT KO KO KO"}
CROSSED = {"condition": "control control drug drug " * 2, "genotype": "WT " * 4 + "KO " * 4}


def coefficients(contrast, response):
    """Least squares on the contrast's model, which must have full rank."""
    strata = np.eye(max(contrast.strata) + 1)[list(contrast.strata)]
    matrix = np.column_stack([contrast.tested, contrast.covariates, strata])
    assert np.linalg.matrix_rank(matrix) == matrix.shape[1]
    return np.linalg.lstsq(matrix, np.array(response, float))[0][: len(contrast.tested[0])]


@pytest.mark.parametrize(
    ("conditions", "options", "ids"),
    [
        ("b Untreated a", {}, ["a_vs_Untreated", "b_vs_Untreated"]),
        ("a b c", {"reference": "B"}, ["a_vs_b", "c_vs_b"]),
        ("a b c", {"reference": "b", "target": "c"}, ["c_vs_b"]),
        ("a b", {"target": "a"}, ["a_vs_b"]),
        ("0 6 24", {"reference": "0"}, ["6_vs_0", "24_vs_0"]),
        ("WT +/- ../x", {}, ["+_-_vs_WT", "_.._x_vs_WT"]),
        ("a a", {}, []),
    ],
)
def test_contrasts_follow_the_reference(plan_of, conditions, options, ids):
    found = [contrast.id for contrast in plan_of({"condition": conditions}, **options).contrasts]
    assert found == ids


@pytest.mark.parametrize("conditions", ["a b", "WT control KO", "1 2 3"])
def test_the_reference_is_never_guessed(plan_of, conditions):
    with pytest.raises(InputError, match="Give --reference with one of"):
        plan_of({"condition": conditions})


@pytest.mark.parametrize("column", ["donor", "Patient No", "source"])
def test_numbered_donors_are_blocks_even_with_incomplete_pairs(plan_of, column):
    plan = plan_of(THREE_V_THREE | {column: "1 2 3 2 1 4"}, blocking=column)
    (contrast,) = plan.contrasts
    assert contrast.strata == (0, 1, 2, 1, 0, 3)
    assert coefficients(contrast, [5, -3, 100, -1, 7, 0]) == pytest.approx([2])
    assert "'s002', 's005'" in plan.warnings[-1]


@pytest.mark.parametrize(
    ("column", "values", "options"),
    [("age", "30 41 30 41 52 52", {}), ("x", "7.5 8 9.1 6 7 8.2", {}), ("x", "1 2 4 3 5 6", {"numeric": "x"})],
)
def test_a_measurement_is_a_slope(plan_of, column, values, options):
    (contrast,) = plan_of(THREE_V_THREE | {column: values}, blocking=column, **options).contrasts
    response = 3 * np.array(values.split(), float) + [0, 0, 0, 2, 2, 2]
    assert set(contrast.strata) == {0}
    assert coefficients(contrast, response) == pytest.approx([2])


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"x": "1 2 4 3 5 6"}, "could number things or measure them"),
        ({"donor": "1 2 3 4 5 6"}, "confounded with 'donor'"),
        ({"sex": "f m f m f m", "batch": "a a a b b b"}, "'condition' cannot be estimated.* with 'batch'\\."),
        ({"u": "0.5 1.5 2.5 1.5 2.5 3.5", "v": "0.5 1.5 2.5 0.5 1.5 2.5"}, "confounded with 'u', 'v'"),
        ({"donor": "a b NA a b NA"}, "line 4: 'donor' is missing"),
        ({"rin": "7.5 8 low 6 7 9"}, "line 4: 'low' in column 'rin'"),
    ],
)
def test_unusable_blocking_is_refused_by_name(plan_of, columns, message):
    with pytest.raises(InputError, match=message):
        plan_of(THREE_V_THREE | columns, blocking=list(columns))


@pytest.mark.parametrize(
    ("doses", "side"),
    [("1 2 4 8", [-1, -1, 1, 1]), ("0 0 1 1 5 5", [-1, -1, 0, 0, 1, 1]), ("0 0 0 0 2 9", [-1, -1, -1, -1, 1, 1])],
)
def test_a_unit_step_of_a_trend_goes_from_the_lower_half_to_the_upper(plan_of, doses, side):
    (contrast,) = plan_of({"dose": doses}, variable="dose").contrasts
    values, side = np.array(doses.split(), float), np.array(side)
    assert (contrast.kind, list(contrast.side)) == ("numeric", list(side))
    assert coefficients(contrast, values) == pytest.approx([values[side > 0].mean() - values[side < 0].mean()])


def test_all_levels_reports_the_last_time_against_the_first(plan_of):
    (contrast,) = plan_of({"time": "day10 day2 day1 " * 2}, variable="time", all_levels=True).contrasts
    assert (contrast.reference, contrast.target, contrast.side[:3]) == ("day1", "day10", (1, 0, -1))
    assert coefficients(contrast, [7, 3, 1] * 2) == pytest.approx([6, 2])


@pytest.mark.parametrize("blocking", [(), "donor"])
def test_an_interaction_is_a_difference_of_differences(plan_of, blocking):
    columns = CROSSED | {"donor": "a b a b c d c d"}  # nested in genotype
    (contrast,) = plan_of(columns, interaction="genotype", blocking=blocking).contrasts
    assert contrast.id == "drug_vs_control_in_KO_vs_WT"
    assert coefficients(contrast, [0, 0, 1, 1, 10, 10, 14, 14]) == pytest.approx([3])


def test_an_interaction_needs_all_four_groups(plan_of):
    with pytest.raises(InputError, match="'condition' and 'genotype' needs samples"):
        plan_of(CROSSED | {"genotype": "WT WT WT WT KO KO WT WT"}, interaction="genotype")


@pytest.mark.parametrize("options", [{"blocking": "genotype"}, {"interaction": "genotype"}, {"all_levels": True}])
def test_the_published_method_refuses_what_it_would_ignore(plan_of, options):
    with pytest.raises(UsageError, match="published pools two groups"):
        plan_of(CROSSED, method="published", **options)


@pytest.mark.parametrize(
    "contrasts",
    [
        "id,variable,reference,target,blocking\nmy test,condition,control,drug,genotype;\n",
        "Target\tReference\tVariable\tID\tBlocking\ndrug\tcontrol\tCondition\tmy test\tgenotype\n",
        "contrasts:\n- id: my test\n  comparison: [condition, control, drug]\n  blocking_factors: [genotype]\n",
    ],
)
def test_a_contrasts_file_equals_the_options(plan_of, contrasts):
    (expected,) = plan_of(CROSSED, blocking="genotype").contrasts
    assert vars(plan_of(CROSSED, contrasts).contrasts[0]) == vars(expected) | {"id": "my_test"}


def test_yaml_levels_stay_text_and_samples_can_be_excluded(plan_of):
    contrasts = "contrasts:\n- comparison: [dox, no, yes]\n  exclude_samples_col: lane\n  exclude_samples_values: 02\n"
    (contrast,) = plan_of({"dox": "no no yes yes", "lane": "01 02 01 03"}, contrasts).contrasts
    assert (contrast.id, contrast.samples) == ("yes_vs_no", ("s000", "s002", "s003"))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("Coverage,condition,control,drug", "cannot name"),
        ("usage.tsv,condition,control,drug", "cannot name"),
        ("..,condition,control,drug", "cannot name"),
        ("a,condition,control,drug\nA,genotype,WT,KO", "line 3: two contrasts would share"),
        ("a,treatment,control,drug", "line 2: the sheet has no column 'treatment'"),
        ("a,condition,control,durg", "no sample has 'durg'"),
        ("a,condition,drug,drug", "with itself"),
        ("", "lists 0 contrasts"),
    ],
)
def test_a_faulty_contrast_is_named(plan_of, rows, message):
    with pytest.raises(InputError, match=message):
        plan_of(CROSSED, "id,variable,reference,target\n" + rows)


@given(st.integers(0, 2**32), st.integers(2, 9), st.integers(1, 6))
def test_independent_columns_agree_with_the_rank_from_svd(seed, samples, width):
    random = np.random.default_rng(seed)
    strata = np.unique(random.integers(0, 3, samples), return_inverse=True)[1]
    columns = random.integers(0, 2, (samples, width)).astype(float)
    means = np.eye(strata.max() + 1)[strata]
    ranks = [np.linalg.matrix_rank(np.column_stack([means, columns[:, :used]])) for used in range(width + 1)]
    assert independent_columns(columns, strata).tolist() == (np.diff(ranks) > 0).tolist()
