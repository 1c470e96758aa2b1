import math
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from utrswitch.switching.published.crossing import approximate_p
from utrswitch.switching.published.exact import crossing_probability, exact_test


def ratios(upstream_targets, total):
    def fit(s, n):
        return special.xlogy(s, s / n) + special.xlogy(n - s, 1 - s / n)

    before, reads = np.cumsum(total)[:-1], total.sum()
    s, targets = upstream_targets[..., :-1], upstream_targets[..., -1:]
    return fit(s, before) + fit(targets - s, reads - before) - fit(targets, reads)


def regions(most_reads, most_positions):
    position = st.integers(1, most_reads).flatmap(lambda total: st.tuples(st.integers(0, total), st.just(total)))
    return st.lists(position, min_size=2, max_size=most_positions).map(lambda rows: np.array(rows).T.copy())


@given(regions(3, 5))
def test_equals_brute_force(region):
    target, total = region
    seen = ratios(np.cumsum(target), total)
    labellings = np.array(
        [np.searchsorted(c, np.cumsum(total)) for c in combinations(range(total.sum()), target.sum())]
    )
    statistic, cut, p = exact_test(target, total)
    assert statistic == pytest.approx(seen.max(), abs=1e-12)
    assert cut == np.argmax(seen > seen.max() - 1e-12)
    assert p == pytest.approx(np.mean(ratios(labellings, total).max(axis=1) > seen.max() - 1e-12), rel=1e-9)


@given(regions(400, 30))
def test_does_not_depend_on_which_group_is_the_target_or_on_direction(region):
    target, total = region
    result = exact_test(target, total)
    assert exact_test(total - target, total) == result
    assert exact_test(target[::-1].copy(), total[::-1].copy())[::2] == pytest.approx(result[::2], rel=1e-8, abs=1e-308)


@given(regions(20, 10))
def test_empty_positions_only_move_the_index(region):
    statistic, cut, p = exact_test(*region)
    spaced = np.zeros((2, 3 * region.shape[1]), np.int64)
    spaced[:, 1::3] = region
    assert exact_test(*spaced) == (statistic, 3 * cut + 1, p)


@pytest.mark.parametrize(("depth", "share"), [(3, 0.5), (300, 0.2), (300_000, 0.4), (300_000, 0.00001)])
def test_agrees_with_permutation(depth, share):
    rng = np.random.default_rng(depth)
    total = 1 + rng.poisson(depth * rng.lognormal(0, 1, 120))
    shuffled = rng.multivariate_hypergeometric(total, int(share * total.sum()), 5000)
    largest = ratios(np.cumsum(shuffled, axis=1), total).max(axis=1)
    for row in np.argsort(largest)[[500, 2500, 4500, 4950]]:
        expected = np.mean(largest >= largest[row] - 1e-6)
        error = math.sqrt(expected * (1 - expected) / len(largest))
        assert exact_test(shuffled[row], total)[2] == pytest.approx(expected, abs=4 * error)


@pytest.mark.parametrize("side", [30, 200, 500])
def test_keeps_its_digits_down_to_1e_minus_300(side):
    """Only the two labellings that part the groups completely are as extreme."""
    _, cut, p = exact_test(np.repeat([1, 0], side), np.ones(2 * side, np.int64))
    assert (cut, p) == (side - 1, pytest.approx(2 / math.comb(2 * side, side), rel=1e-8, abs=0))


def test_two_spikes_give_the_hypergeometric_tails():
    p = exact_test(np.array([26_000, 24_000]), np.array([50_000, 50_000]))[2]
    assert p == pytest.approx(2 * stats.hypergeom.cdf(24_000, 100_000, 50_000, 50_000), rel=1e-7, abs=0)


@pytest.mark.parametrize("depth", [2000, 10**8])
def test_is_positive_below_the_range_of_floats(depth):
    statistic, _, p = exact_test(np.array([depth, depth, 0]), np.full(3, depth))
    assert statistic > 1000
    assert 0 < p < 1e-300


@pytest.mark.parametrize("counts", [([], []), ([2], [5]), ([0, 0], [3, 4]), ([3, 4], [3, 4]), ([0, 1, 0], [0, 2, 0])])
def test_nothing_to_test(counts):
    assert exact_test(*(np.array(each, np.int64) for each in counts)) == (0, 0, 1)


def test_refuses_more_target_reads_than_reads():
    with pytest.raises(ValueError, match="between 0 and the total"):
        exact_test(np.array([3, 1]), np.array([2, 2]))


@pytest.mark.parametrize("limit", [0.3, 2, 5, 12, 50, 600])
@pytest.mark.parametrize(
    ("positions", "spikiness", "share"), [(400, 0, 0.5), (400, 3, 0.3), (4, 1, 0.5), (400, 1, 0.05)]
)
def test_the_approximation_is_close(limit, positions, spikiness, share):
    weights = np.random.default_rng(1).lognormal(0, spikiness, positions)
    before = np.cumsum(1 + (100_000 * weights / weights.sum()).astype(np.int64))
    arguments = before[:-1], int(share * before[-1]), before[-1], float(limit)
    assert approximate_p(*arguments) == pytest.approx(crossing_probability(*arguments), rel=0.05, abs=0)
