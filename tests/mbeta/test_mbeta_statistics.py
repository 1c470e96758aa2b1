import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import optimize, stats

from utrswitch.mbeta import nulls, published
from utrswitch.mbeta.design import TwoGroups, deviance
from utrswitch.mbeta.dispersion import DispersionModel
from utrswitch.mbeta.normalise import centred_on_unchanged, size_factors
from utrswitch.settings.mbeta import MbetaSettings
from utrswitch.simulate.count_tables import CountScenario, simulate_counts
from utrswitch.stats.fdr import benjamini_hochberg
from utrswitch.steps.mbeta import prepare_test


def run(counts, target, blocks=None, covariates=None, **options):
    counts = np.ascontiguousarray(counts.T, dtype=float)
    design = TwoGroups(np.ones(len(target)), target, blocks, covariates)
    return prepare_test(counts, design, MbetaSettings(**{"threads": 1} | options)).run(counts)


def column(*values):
    return np.array(values, dtype=float)[:, None]


def test_zeta_and_psi_of_worked_examples():
    apart = column(112, 122, 108, 127), column(302, 314, 322, 328)
    overlapping = column(511, 230, 754, 335), column(771, 842, 1014, 798)
    assert published.log_odds(*apart) == pytest.approx(3.9432480)
    assert published.log_odds(*overlapping) == pytest.approx(0.8762017)
    assert published.polar_ratio(*apart) == pytest.approx(302 / 128)


def test_weights_reach_the_fixed_point_of_baggerlys_equations():
    counts, sizes = np.array([300.0, 2500, 2000]), np.array([1e5, 4e5, 1e6])
    p, w = counts / sizes, sizes / sizes.sum()
    for _ in range(200):
        mean = w @ p
        variance = w**2 @ (p - mean) ** 2 / (1 - w @ w)
        b = (mean * (1 - mean) * (w @ w) - variance) / (variance / (1 - mean) - mean * (w**2 / sizes).sum())
        total = b + b * mean / (1 - mean)
        w = total * sizes / (total + sizes)
        w /= w.sum()
    assert np.ravel(published.proportion(counts[:, None], sizes)) == pytest.approx([mean, variance], rel=1e-4)


def test_identical_replicates_get_the_variance_floor():
    variance = published.proportion(column(10, 10, 10), np.full(3, 1e6))[1]
    assert variance == pytest.approx(31e-6 * (1 - 31e-6) / 1e6, rel=1e-9, abs=0)


def test_omega_follows_the_papers_rule():
    rho = np.concatenate([np.arange(1.0, 21), [3, 7, 100], [50]])
    t = np.concatenate([np.full(22, 9.0), [0, 0]])
    null = published.BetaStatistics(t, np.full(24, 1e6), rho, rho, t)
    assert published.omega(null, np.repeat([0, 1, 2], [20, 3, 1])) == (17 + 3) / 2


@pytest.mark.parametrize("adjusted", [False, True])
def test_likelihood_ratio_matches_a_general_optimiser(adjusted):
    counts, factors = np.array([12, 45, 160, 30, 95, 210, 8, 60]), np.linspace(0.6, 1.4, 8)
    target, blocks, age = np.arange(8) % 3 > 0, np.arange(8) % 2, np.array([1, 3, 9, 2, 5, 7, 0, 6.0])
    design = TwoGroups(factors, target, *((blocks, age[:, None]) if adjusted else ()))
    nuisance = [np.ones(8), *([blocks, age] if adjusted else [])]

    def best(columns):
        def loss(beta):
            return -stats.nbinom.logpmf(counts, 10, 10 / (10 + factors * np.exp(beta @ np.array(columns)))).sum()

        return optimize.minimize(loss, np.eye(len(columns))[0] * 4).fun

    x, dispersion = column(*counts), np.full((8, 1), 0.1)
    null, full = (deviance(x, fit(x, dispersion), dispersion).sum() for fit in (design.null_means, design.full_means))
    assert null - full == pytest.approx(2 * (best(nuisance) - best([*nuisance, target])), abs=0.01)


def test_calibration_mends_p_values_and_goes_past_the_draws():
    null = np.random.default_rng(1).random(20_000) ** 2
    found = nulls.calibrated_p_values(np.array([0.04, 1e-4, 1e-30, 1e-60]), np.ones(4), null, np.ones(20_000))
    assert found[:2] == pytest.approx([0.2, 0.01], rel=0.15)
    assert 0 < found[3] < found[2] < 1e-20


def test_library_sizes_withstand_dominant_features():
    depths = (0.5, 1, 1.5, 0.8, 1.2, 1)
    counts = simulate_counts(CountScenario(features=3000, changed=0, depths=depths), 1).counts
    counts[:3, 3:] = 5 * counts.sum(axis=0)[3:]
    assert size_factors(counts.T.astype(float)) == pytest.approx(depths, rel=0.02)


def test_library_sizes_withstand_changes_that_all_go_one_way():
    scenario = CountScenario(features=4000, changed=0.3, effect=300, upward=1, depths=(1,) * 6)
    counts, target, _ = simulate_counts(scenario, 1)
    factors = centred_on_unchanged(counts.T, size_factors(counts.T), target)
    assert factors == pytest.approx(np.ones(6), rel=0.04)


@pytest.mark.parametrize(
    ("case", "power"),
    [
        ({}, 0.35),
        ({"replicates": (2, 2)}, 0.15),
        ({"dispersion_df": 3, "dispersion_spread": 1, "noisy": 0.3}, 0.1),
        ({"replicates": (2, 8), "library_noise": (0.5, 0.5) + (0,) * 8}, 0.05),
        ({"replicates": (2, 8), "noisy": 0.1, "noise_fold": 20}, 0.3),
        ({"depths": (0.2, 0.2, 0.2, 2, 2, 2)}, 0.25),
    ],
)
def test_default_p_values_are_calibrated_and_find_changes(case, power):
    counts, target, direction = simulate_counts(CountScenario(features=10_000, **case), 1)
    result = run(counts, target, null_simulations=4)
    null = result.p_values[result.tested & (direction == 0)]
    called = benjamini_hochberg(result.p_values) <= 0.05
    right = called & (np.sign(result.log_fold_change) == direction)
    assert 0.03 < np.mean(null <= 0.05) < 0.06
    assert right.sum() >= 0.93 * called.sum()
    assert right.sum() >= power * np.count_nonzero(direction)


def test_a_noisy_library_is_found():
    counts, target, _ = simulate_counts(CountScenario(features=2000, library_noise=(0, 0.7, 0, 0, 0, 0)), 1)
    noise = run(counts, target, null_simulations=1).library_noise
    assert noise[1] > 4 and np.delete(noise, 1).max() < 1.5


def test_a_covariate_that_tracks_the_groups_gives_false_calls_unless_adjusted_for():
    random = np.random.default_rng(1)
    target, batch = np.arange(12) >= 6, np.array([0, 0, 0, 0, 0, 1, 0, 1, 1, 1, 1, 1])
    effects = np.exp(np.outer(random.normal(0, 1.5, 1500) * (random.random(1500) < 0.4), batch))
    counts = random.poisson(100 * effects * random.gamma(50, 0.02, effects.shape))

    def share_below(**options):
        return np.mean(run(counts, target, null_simulations=5, **options).p_values < 0.05)

    assert share_below(hidden_factors=0) > 0.15
    assert share_below() < 0.07
    assert share_below(blocks=batch) < 0.07
    assert share_below(covariates=batch[:, None]) < 0.07


def test_result_does_not_depend_on_threads_row_order_or_which_side_is_the_reference():
    counts, target, _ = simulate_counts(CountScenario(features=5000), 1)
    first = run(counts, target, null_simulations=2)
    np.testing.assert_array_equal(first.p_values, run(counts, target, null_simulations=2, threads=3).p_values)
    other = run(counts[::-1], ~target, null_simulations=2)
    np.testing.assert_allclose(first.p_values, other.p_values[::-1], rtol=1e-4)
    np.testing.assert_allclose(first.log_fold_change, -other.log_fold_change[::-1], atol=1e-6)


@pytest.mark.filterwarnings("error")
@settings(max_examples=80)
@given(
    arrays(float, st.tuples(st.integers(1, 8), st.just(6)), elements=st.sampled_from([0, 0.01, 1, 7, 300, 1e6, 1e12])),
    st.sampled_from(["robust", "total", "none"]),
    st.sampled_from([{}, {"blocks": np.arange(6) % 3}, {"method": "published"}, {"mbeta_test": "bootstrap"}]),
)
def test_any_counts_give_finite_results(counts, normalisation, options):
    counts[0] += counts.sum(axis=0) < 1
    result = run(counts, np.arange(6) >= 3, normalisation=normalisation, null_simulations=5, **options)
    p_values = result.p_values[result.tested]
    assert ((p_values >= 0) & (p_values <= 1)).all()
    assert np.isfinite([values[result.tested] for values in (*result.statistics, result.log_fold_change)]).all()


def test_a_tiny_table_pays_for_its_library_sizes(monkeypatch):
    """Five features must supply six library sizes as well as their own tests."""
    counts, target, _ = simulate_counts(CountScenario(features=5, changed=0.4), 3)
    charged, plain = run(counts, target, min_mean_count=0).p_values, DispersionModel.p_values
    monkeypatch.setattr(DispersionModel, "p_values", lambda model, counts, discount=1: plain(model, counts))
    assert (charged > run(counts, target, min_mean_count=0).p_values).all()


def test_a_lone_feature_is_its_own_library_size_and_cannot_change():
    assert run(np.array([[100, 110, 90, 900, 1000, 950]]), np.arange(6) > 2).p_values == pytest.approx([1])
