import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from utrswitch.cohorts.covariates import independent
from utrswitch.cohorts.normalise import hidden_factors, imputed, normal_scores

NONE = np.empty((0, 80))


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.sampled_from([0, 0.25, 0.5, 1, np.nan]), min_size=1, max_size=12))
def test_scores_are_the_quantiles_of_plainly_counted_ranks(row):
    present = [value for value in row if not np.isnan(value)]
    ranks = [sum(other < value for other in present) + (present.count(value) + 1) / 2 for value in row]
    expected = np.where(np.isnan(row), np.nan, stats.norm.ppf(np.array(ranks) / (len(present) + 1)))
    np.testing.assert_allclose(normal_scores(np.array([row], float))[0], expected, atol=1e-12)


def test_a_gap_gets_what_least_squares_on_the_other_samples_predicts():
    rng = np.random.default_rng(1)
    covariates = rng.normal(size=(2, 80))
    whole = 2 * covariates[0] + rng.normal(size=80)
    gaps = rng.random(80) < 0.2
    design = np.column_stack([np.ones(80), *covariates])
    predicted = design @ np.linalg.lstsq(design[~gaps], whole[~gaps])[0]
    filled = imputed(np.where(gaps, np.nan, whole)[None], covariates)[0]
    np.testing.assert_allclose(filled, np.where(gaps, predicted, whole), atol=0.01)


@pytest.mark.parametrize("planted", [0, 1, 3])
def test_as_many_factors_are_found_as_were_planted(planted):
    rng = np.random.default_rng(2)
    factors = rng.normal(size=(planted, 80))
    scores = 0.4 * rng.normal(size=(400, planted)) @ factors + rng.normal(size=(400, 80))
    found = hidden_factors(scores, NONE, None)
    assert len(found) == planted
    for factor in factors - factors.mean(axis=1, keepdims=True):
        assert np.linalg.norm(found @ factor) / np.sqrt(80) > 0.95 * np.linalg.norm(factor)


def test_a_known_covariate_is_not_found_again():
    rng = np.random.default_rng(3)
    known = rng.normal(size=(1, 80))
    assert len(hidden_factors(rng.normal(size=(400, 1)) @ known + rng.normal(size=(400, 80)), known, None)) == 0


def test_constant_and_determined_covariates_are_left_out():
    table = pd.DataFrame({"zero": 0.0, "male": [0, 1, 0, 1], "female": [1, 0, 1, 0], "age": [30, 40, 50, 65], "one": 1})
    assert list(independent(table)) == ["male", "age"]
