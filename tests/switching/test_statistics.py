"""The engine's arithmetic, against dense linear algebra, scipy and simulation."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from utrswitch.stats.fdr import benjamini_hochberg, null_share
from utrswitch.stats.linear import Design, nonnegative_fit, weighted_fit
from utrswitch.stats.moderation import Scatter, moderated_p_values
from utrswitch.switching.counting.log_odds import log_odds
from utrswitch.switching.counting.sums import part_sums, run_sums
from utrswitch.switching.estimate.location import change_evidence
from utrswitch.switching.swaps import likely_swaps
from utrswitch.switching.test.directional import directional_calls
from utrswitch.switching.test.split_test import assess_splits, combine
from utrswitch.switching.test.splits import Splits
from utrswitch.switching.test.variation import Variation, learn_systematic, learn_variation
from utrswitch.switching.test.weighting import MOST_WEIGHT, region_p_values

seeds = st.integers(0, 2**32 - 1)


def two_groups(first, second):
    return Design(np.zeros(first + second, int), np.repeat([0.0, 1.0], (first, second))[:, None], 1)


def count_splits(distal, proximal):
    rows = np.arange(len(distal))
    zeros, flat = np.zeros(len(rows)), np.zeros(distal.shape)
    return Splits(rows, rows, zeros + 1, distal * 1.0, proximal * 1.0, flat, flat + 1, zeros, zeros, zeros, zeros + 1)


def null_counts(rng, rows, depth, spread):
    share = stats.logistic.cdf(rng.normal(0, 1, (rows, 1)) + spread * rng.normal(size=(rows, len(depth))))
    reads = rng.poisson(rng.lognormal(0, 1, (rows, 1)) * depth)
    distal = rng.binomial(reads, share)
    return count_splits(distal, reads - distal)


@given(seeds)
def test_weighted_fit_equals_dense_least_squares(seed):
    rng = np.random.default_rng(seed)
    strata, columns = np.repeat(np.arange(4), 3), rng.normal(size=(12, 3))
    values, variance = rng.normal(size=(1, 12)), rng.lognormal(size=(1, 12))
    variance[0, rng.integers(12)] = np.inf
    fit = weighted_fit(values, variance, Design(strata, columns, 1))
    root = variance[0] ** -0.5
    dense = np.column_stack([np.eye(4)[strata], columns]) * root[:, None]
    solver = np.linalg.pinv(dense)
    assert fit.apply(values)[0, 0] == pytest.approx((solver @ (values[0] * root))[-1])
    assert fit.contrast[0, 0] == pytest.approx(solver[-1] * root)
    assert fit.freedom[0] == pytest.approx((1 - np.diag(dense @ solver)) * (root > 0), abs=1e-8)


def test_a_side_with_no_reads_cannot_be_estimated():
    splits = count_splits(np.array([[0, 0, 9, 12], [0, 20, 9, 12]]), np.array([[0, 0, 30, 25], [0, 20, 30, 25]]))
    design = two_groups(2, 2)
    p_value = assess_splits(splits, design, learn_variation(splits, design)).p_value
    assert np.isnan(p_value[0])
    assert 0 < p_value[1] <= 1


@given(seeds)
def test_nonnegative_fit_matches_scipy_on_two_features(seed):
    rng = np.random.default_rng(seed)
    features, target, weight = rng.random((30, 2)), rng.normal(0.3, 1, 30), rng.random(30)
    root = np.sqrt(weight)
    expected = optimize.nnls(features * root[:, None], target * root)[0]
    assert nonnegative_fit(features, target, weight) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("depth", [2, 8, 40])
def test_log_odds_show_no_effect_when_only_depth_differs(depth):
    rng = np.random.default_rng(1)
    reads = rng.poisson([depth, 2000], (40_000, 2))
    distal = rng.binomial(reads, 0.1)
    values, variance = log_odds(distal, reads - distal, np.zeros(reads.shape))
    weight = 1 / variance[:, 0]
    assert abs(np.average(values[:, 0], weights=weight)) < 4 / np.sqrt(weight.sum())
    assert np.mean(values[weight > 0, 0] ** 2 * weight[weight > 0]) == pytest.approx(1, abs=0.12)


@pytest.mark.parametrize("tested", [1, 2, 3, 4])
def test_a_known_variance_gives_the_chi_square_test(tested, monkeypatch):
    monkeypatch.setattr("utrswitch.switching.test.systematic.LEAST_ERROR", 0)
    rng = np.random.default_rng(tested)
    splits = null_counts(rng, 50, np.full(10, 500), 0.2)
    design = Design(np.zeros(10, int), np.eye(5)[np.arange(10) // 2][:, :tested], tested)
    known = replace(Variation.assumed(10), terms=np.array([0, 0, 0, 0.04]))
    values, counting = splits.log_odds
    full, empty = (weighted_fit(values, counting + 0.04, model) for model in (design, Design.of_groups(np.zeros(10))))
    gain = (empty.weight * empty.residual**2).sum(1) - (full.weight * full.residual**2).sum(1)
    assert assess_splits(splits, design, known).p_value == pytest.approx(stats.chi2.sf(gain, tested), rel=1e-3)


@pytest.mark.parametrize(
    ("design", "depth", "noise"),
    [
        (two_groups(3, 3), [100] * 6, [1] * 6),
        (two_groups(2, 2), [300, 300, 30, 30], [1] * 4),
        (two_groups(3, 3), [100] * 6, [1, 1, 1, 1, 1, 3]),
        (two_groups(20, 20), [10] * 20 + [100] * 20, [1] * 40),
    ],
)
def test_null_p_values_are_near_uniform_and_no_smaller(design, depth, noise):
    rng, rows = np.random.default_rng(7), 30_000
    splits = null_counts(rng, rows, np.array(depth), 0.25 * rng.lognormal(0, 0.4, (rows, 1)) * noise)
    p_value = assess_splits(splits, design, learn_variation(splits.rows(np.arange(3000)), design)).p_value
    for level in (0.05, 0.01, 0.001):
        assert 0.4 * level < np.nanmean(p_value < level) < level + 3 * np.sqrt(level / rows) + 0.1 * level


@pytest.mark.parametrize("correlation", [0.0, 0.6, 0.95])
def test_combining_correlated_splits_holds_its_level(correlation):
    rng, regions, cuts = np.random.default_rng(3), 100_000, 8
    z = np.sqrt(correlation) * rng.normal(size=(regions, 1)) + np.sqrt(1 - correlation) * rng.normal(
        size=(regions, cuts)
    )
    region = np.repeat(np.arange(regions), cuts)
    combined = combine(region, np.full(len(region), 1 / cuts), 2 * stats.norm.sf(abs(z.ravel())), regions)
    combined, _ = region_p_values(combined, np.full(regions, np.nan), np.ones(regions))
    for level in (0.05, 0.01, 0.001):
        assert 0.6 * level < np.mean(combined < level) < 1.1 * level + 3 * np.sqrt(level / regions)


@given(seeds, st.integers(0, 300))
def test_weights_average_at_most_one_and_follow_the_promise(seed, regions):
    rng = np.random.default_rng(seed)
    p_value, promise = np.where(rng.random(regions) < 0.2, np.nan, rng.random(regions)), rng.lognormal(0, 2, regions)
    weighted, weight = region_p_values(p_value, np.full(regions, np.nan), promise)
    tested = ~np.isnan(p_value)
    assert np.array_equal(tested, ~np.isnan(weighted))
    assert weight[tested].sum() <= tested.sum() + 1e-9
    assert (weight[tested] <= MOST_WEIGHT).all()
    assert (np.diff(weight[tested][np.argsort(promise[tested])]) >= -1e-12).all()


def test_weighted_null_p_values_are_no_smaller_than_uniform():
    rng, regions = np.random.default_rng(5), 400_000
    cut = rng.normal(size=regions)
    middle = np.where(rng.random(regions) < 0.7, 0.7 * cut + 0.71 * rng.normal(size=regions), np.nan)
    p_value, _ = region_p_values(*(2 * stats.norm.sf(abs(z)) for z in (cut, middle)), rng.lognormal(0, 2, regions))
    for level in (0.5, 0.05, 0.01, 0.001):
        assert 0.6 * level < np.mean(p_value < level) < 1.05 * level + 3 * np.sqrt(level / regions)


def test_middle_parts_gain_weight_where_they_show_the_switches():
    clear, flat, equal = np.full(200, 1e-6), np.full(200, 0.5), np.ones(201)
    among_middles, _ = region_p_values(np.append(flat, 0.5), np.append(clear, 1e-4), equal)
    among_cuts, _ = region_p_values(np.append(clear, 0.5), np.append(flat, 1e-4), equal)
    assert among_middles[-1] < 1.5e-4 < 9e-4 < among_cuts[-1]


def test_without_replicates_many_switches_in_one_direction_are_not_taken_for_noise():
    rng, rows, design = np.random.default_rng(11), 2000, two_groups(1, 1)
    log_odds = rng.normal(0, 0.2, (rows, 2)) - np.outer(np.arange(rows) < 800, [0, 1]) * rng.uniform(1.5, 3, (rows, 1))
    distal = rng.binomial(500, 1 / (1 + np.exp(-log_odds))).astype(float)
    splits = count_splits(distal, 500 - distal)
    called = benjamini_hochberg(assess_splits(splits, design, learn_variation(splits, design)).p_value) <= 0.05
    assert called[:800].mean() > 0.9
    assert called[800:].sum() < 0.05 * called.sum()


def test_change_evidence_is_the_binomial_likelihood_ratio():
    rng = np.random.default_rng(2)
    total = rng.poisson(6, 9) + 1.0
    target = rng.binomial(total.astype(int), 0.4) * 1.0
    table = [[part[:4].sum(), part[4:].sum()] for part in (target, total - target)]
    expected = stats.chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic / 2
    assert change_evidence(target, total, np.ones(9), np.array([[0, 9]]))[4] == pytest.approx(expected)


@given(seeds)
def test_sums_equal_slices(seed):
    rng = np.random.default_rng(seed)
    values, edges = rng.random((3, 9, 2)), np.sort(rng.integers(0, 10, (5, 4)), axis=1)
    region = rng.integers(0, 3, 5)
    inner, outer = part_sums(values, region, edges)
    for row, (start, cut, stop, end) in enumerate(edges):
        assert inner[row] == pytest.approx(values[region[row], cut:stop].sum(0))
        assert outer[row] + inner[row] == pytest.approx(values[region[row], start:end].sum(0))
        assert run_sums(values[0].T, edges[:, 1], edges[:, 2])[row] == pytest.approx(values[0, cut:stop].sum(0))


@given(st.lists(st.floats(0, 1), min_size=1, max_size=40))
def test_q_values_equal_scipys_and_skip_untested_rows(p_values):
    q_values = benjamini_hochberg(np.array([np.nan, *p_values]))
    assert np.isnan(q_values[0])
    assert q_values[1:] == pytest.approx(stats.false_discovery_control(p_values))


@pytest.mark.parametrize("switching", [0, 0.3, 0.7])
def test_the_adaptive_level_uses_the_false_discovery_rate_and_keeps_it(switching):
    rng, real = np.random.default_rng(6), np.arange(500) < 500 * switching
    shares = []
    for _ in range(400):
        p_values = 2 * stats.norm.sf(np.abs(rng.normal(4 * real)))
        called = benjamini_hochberg(p_values) * null_share(p_values) <= 0.05
        shares.append((called & ~real).sum() / max(called.sum(), 1))
    assert np.mean(shares) == pytest.approx(0.05, abs=0.005 + 3 * np.std(shares) / 20)


@pytest.mark.parametrize(("error", "changed"), [(0.0, 0.0), (0.3, 0.0), (0.0, 0.3), (0.3, 0.3)])
def test_controls_give_the_systematic_error_even_where_some_truly_change(error, changed):
    rng, rows, target = np.random.default_rng(8), 3000, np.repeat([0, 1], 3)
    effect = rng.normal(0, error, rows) + (rng.random(rows) < changed) * rng.normal(0, 1.5, rows)
    distal = rng.binomial(1000, stats.logistic.cdf(np.outer(effect, target) + rng.normal(0, 0.1, (rows, 6))))
    controls = replace(count_splits(distal, 1000 - distal), roughness=np.ones(rows), mixing=np.zeros(rows))
    found = learn_systematic(controls, two_groups(3, 3)).terms[0] * (1 / 3 + 1 / 3)
    assert np.sqrt(found) == pytest.approx(error, abs=0.08)


def test_direction_is_tested_at_r_alpha_over_m():
    p_change = np.array([0.001, 0.002, 0.003, 0.5, 0.9, np.nan])  # R = 3 of m = 5, so the level is 0.03
    called = directional_calls(p_change, np.array([0.029, 0.031, 0.001, 0.001, 0.001, 0.001]), 0.05)
    assert list(called) == [True, False, True, False, False, False]


def test_swapped_labels_are_named_and_right_ones_are_not():
    rng, group = np.random.default_rng(4), np.repeat([False, True], 4)
    reads = rng.poisson(200 * np.exp(rng.normal(0, 0.5, (300, 1)) * group + rng.normal(0, 0.15, (300, 8))))
    strata, swapped = np.zeros(8, int), group[[7, 1, 2, 3, 4, 5, 6, 0]]
    assert not likely_swaps(reads, group, strata).any()
    assert list(np.flatnonzero(likely_swaps(reads, swapped, strata))) == [0, 7]


@given(seeds, st.integers(1, 4))
def test_the_moderated_p_value_is_the_plain_average_over_the_posterior(seed, directions):
    rng, factors, spreads = np.random.default_rng(seed), np.geomspace(0.1, 30, 12), ((1, 0.9), (5, 0.1))
    prior, variances = rng.dirichlet(np.ones(12)), rng.lognormal(size=(1, directions, 3))
    squared, df, squares, share = rng.chisquare(3, (1, directions)), [3, 2], rng.chisquare(3, 2), rng.random(2)
    scales = 1 + np.outer(factors - 1, share)
    chances = prior * stats.chi2.pdf(squares / scales, df).prod(1) / scales.prod(1)
    expected = sum(
        chance * weight * stats.chi2.sf((squared[0] / (variances[0] @ [1, factor, spread])).sum(), directions)
        for factor, chance in zip(factors, chances / chances.sum(), strict=True)
        for spread, weight in spreads
    )
    posterior = Scatter(np.array([df]), squares[None], share[None]).posterior(factors, prior)
    assert moderated_p_values(squared, variances, factors, posterior, spreads)[0] == pytest.approx(expected, rel=2e-3)
