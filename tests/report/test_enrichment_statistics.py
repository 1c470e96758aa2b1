import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import hypergeom

from utrswitch.enrichment.weighted import weighted_tail
from utrswitch.stats.over_representation import call_chances, hypergeometric_tail


@st.composite
def urns(draw):
    total = draw(st.integers(1, 3000))
    size, called = draw(st.integers(1, total)), draw(st.integers(1, total))
    return draw(st.integers(max(0, size + called - total), min(size, called))), size, called, total


@settings(max_examples=150, derandomize=True, deadline=None)
@given(urns())
def test_both_tests_equal_scipy_when_genes_are_alike(urn):
    overlap, size, called, total = urn
    expected = pytest.approx(hypergeom.sf(overlap - 1, total, size, called), rel=1e-8, abs=1e-100)
    assert hypergeometric_tail(np.array([overlap]), np.array([size]), called, total)[0] == expected
    chances = np.full(total, called / total)
    assert weighted_tail(np.array([overlap]), np.arange(size), np.array([0, size]), chances, called)[0] == expected


def test_weighted_tail_equals_enumeration():
    chances = np.array([0.9, 0.7, 0.1, 0.4, 0.02, *[0.3] * 9])
    draws = list(itertools.combinations(range(14), 5))
    weight = np.array([np.prod((chances / (1 - chances))[list(draw)]) for draw in draws])
    inside = np.array([sum(gene < 5 for gene in draw) for draw in draws])
    for overlap in range(6):
        found = weighted_tail(np.array([overlap]), np.arange(5), np.array([0, 5]), chances, 5)[0]
        assert found == pytest.approx(weight[inside >= overlap].sum() / weight.sum())


def test_sets_of_deep_genes_have_uniform_or_larger_p_values():
    rng = np.random.default_rng(1)
    depth = np.sort(rng.normal(size=4000))
    corrected, plain = [], []
    for _ in range(20):
        called = rng.random(4000) < 0.3 * expit(3 * (depth - 0.5))  # power rises with depth, then levels off
        members = np.concatenate([4000 - 1 - rng.choice(top, 100, replace=False) for top in [150, 500, 1500] * 20])
        bounds, overlap = np.arange(0, 6001, 100), called[members].reshape(-1, 100).sum(axis=1)
        corrected += [*weighted_tail(overlap, members, bounds, call_chances(called, depth[:, None]), called.sum())]
        plain += [*hypergeometric_tail(overlap, np.diff(bounds), called.sum(), 4000)]
    assert np.mean(np.array(plain) < 0.05) > 0.9
    assert np.mean(np.array(corrected) < 0.05) <= 0.05
    assert min(corrected) > 1e-4


@pytest.mark.parametrize("calls", [0, 1, 3, 50])
def test_chances_stay_finite_when_depth_separates_the_calls(calls):
    called = np.arange(50) >= 50 - calls
    chances = call_chances(called, np.column_stack([np.arange(50.0), np.ones(50)]))
    assert chances.sum() == pytest.approx(calls, abs=1e-4)
