import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from utrswitch.switching.published.fisher import fisher_greater

tables = st.tuples(*[st.integers(0, 150)] * 4)


@given(tables)
def test_equals_scipy_at_an_odds_ratio_of_one(table):
    expected = stats.fisher_exact(np.reshape(table, (2, 2)), "greater").pvalue
    assert fisher_greater(*table) == pytest.approx(expected, rel=1e-9, abs=0)


@given(tables, st.floats(0.2, 6))
def test_equals_scipy_at_other_odds_ratios(table, odds_ratio):
    a, b, c, d = (cell + 1 for cell in table)
    expected = stats.nchypergeom_fisher.pmf(np.arange(a, a + min(b, c) + 1), a + b + c + d, a + b, a + c, odds_ratio)
    assert fisher_greater(a, b, c, d, odds_ratio) == pytest.approx(expected.sum(), rel=1e-6, abs=1e-12)


@pytest.mark.parametrize("a", [29_000, 30_000, 30_400, 34_000, 42_000])
def test_large_tables_equal_the_full_sum(a):
    b, c, d = 20_000, 40_000, 80_000
    shift = np.arange(-a, b + 1)
    log_terms = shift * np.log(3) - special.gammaln(np.add.outer(shift, [a, d]) + 1).sum(axis=1)
    log_terms -= special.gammaln(np.add.outer(-shift, [b, c]) + 1).sum(axis=1)
    expected = np.exp(special.logsumexp(log_terms[shift >= 0]) - special.logsumexp(log_terms))
    assert fisher_greater(a, b, c, d, 3) == pytest.approx(expected, rel=1e-7, abs=0)


def test_arrays_keep_their_shape_and_p_is_never_zero():
    p = fisher_greater(np.array([0, 10**8]), np.array([0, 5]), np.array([0, 5]), np.array([0, 10**8]))
    assert p[0] == 1
    assert 0 < p[1] < 1e-300
    assert fisher_greater(*np.empty((4, 0))).shape == (0,)


def test_refuses_negative_counts():
    with pytest.raises(ValueError, match="negative"):
        fisher_greater(1, -1, 1, 1)
