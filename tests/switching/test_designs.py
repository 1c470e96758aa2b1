"""Designs beyond two groups, on simulations in which the effect grows evenly over the conditions."""

import numpy as np
import pytest

from utrswitch.simulate.score import score


@pytest.fixture(scope="module")
def course(experiment):
    return experiment(genes=400, conditions=4, depth=1500, seed=31)


def assert_sound(results, course, least_found):
    found = score(results.switches(), course.truth)
    assert found.true_calls >= least_found * found.switching
    assert found.false_calls <= 2 + 0.05 * found.calls
    assert found.delta_error < 0.15


def test_a_numeric_variable(course):
    assert_sound(course.analyse(variable="dose"), course, 0.4)


def test_all_levels_together(course):
    results = course.analyse(reference="control", target="treated", all_levels=True)
    assert results.contrast().kind == "all_levels"
    assert_sound(results, course, 0.35)


def test_an_interaction_sees_only_the_switch_that_one_background_has(course):
    step = course.sheet["dose"].rank(method="dense").astype(int) - 1
    sheet = course.sheet.assign(condition=np.where(step < 2, "a", "b"))
    parallel = sheet.assign(strain=np.where(step.isin([0, 2]), "x", "y"))  # both strains take two steps
    crossed = sheet.assign(strain=np.where(step.isin([1, 2]), "x", "y"))  # x takes one step, and y three
    options = {"reference": "a", "target": "b", "interaction": "strain", "interaction_reference": "x"}
    assert score(course.analyse(parallel, **options).switches(), course.truth).calls <= 2
    found = score(course.analyse(crossed, **options).switches(), course.truth)
    assert found.true_calls >= 3
    assert found.false_calls <= 2
