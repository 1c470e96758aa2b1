"""The kernels that count, cut and locate, each against a plain twin."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from utrswitch.switching.bias import ramps
from utrswitch.switching.constants import CUTS, DRIFT, PASSING, PASSING_SPREAD, USUAL_BUMPS
from utrswitch.switching.counting.projection import _scatter
from utrswitch.switching.cuts import isoform_mix, staircase
from utrswitch.switching.cuts.outlines import choose_cuts
from utrswitch.switching.estimate.location import COVERAGE, change_evidence, locate

seeds = st.integers(0, 2**32 - 1)
NO_STEPS = np.full(staircase.MAX_STEPS, -1)


def some_ramp(rng):
    return np.sort(rng.uniform(0, 1, rng.integers(0, 8)))


def heights(ramp, site, size):
    """An isoform that ends at `site`, bin by bin."""
    return np.array([0 if x >= site else ramp[site - 1 - x] if site - x <= len(ramp) else 1 for x in range(size)])


def dense_covariance(precision, bumps, ramp, other):
    own, bump, length, memory = bumps
    place = np.arange(len(precision))
    apart = abs(place[:, None] - place)
    moved = DRIFT * place + (0 if other < 0 else 1 - heights(ramp, other, len(place)))
    noise = np.sqrt(own + (1 - memory) / (1 + memory) / precision)
    return (
        100 + np.minimum.outer(moved, moved) + bump * np.exp(-apart / length) + np.outer(noise, noise) * memory**apart
    )


@given(seeds, st.sampled_from([-1, 18]))
def test_step_evidence_equals_generalised_least_squares(seed, other):
    rng, size = np.random.default_rng(seed), 25
    logs, precision, ramp = rng.normal(0, 0.3, size), rng.uniform(0.5, 20, size), some_ramp(rng)
    bumps, seen = np.append(USUAL_BUMPS, rng.uniform(0, 0.8)), rng.random(size) < 0.9
    covariance = dense_covariance(precision, bumps, ramp, other)[np.ix_(seen, seen)]
    inverse, sizes = np.linalg.inv(covariance), np.linspace(-3, 5, 4001)
    others, site = np.append(other, NO_STEPS[1:]), int(rng.integers(len(ramp), size))
    expected = 0
    for passing, chance in PASSING:
        shape = np.log(passing + (1 - passing) * heights(ramp, site, size))[seen]
        ratio = np.exp(sizes * (shape @ inverse @ logs[seen]) - sizes**2 * (shape @ inverse @ shape) / 2)
        expected += chance * np.trapezoid(stats.norm.pdf(sizes, 1, PASSING_SPREAD) * ratio, sizes)
    evidence = staircase.fall_evidence(logs, precision * seen, others, bumps, ramp)[site]
    assert evidence == pytest.approx(expected, rel=1e-3, abs=0.02)  # a clear rise is given no credit
    likelihood = staircase._filter(logs, precision * seen, others, bumps, ramp)[1] - seen.sum() * np.log(2 * np.pi) / 2
    assert likelihood == pytest.approx(stats.multivariate_normal.logpdf(logs[seen], cov=covariance))


def test_two_sites_are_found_at_the_foot_of_their_ramps():
    ramp, size = np.linspace(0.03, 0.97, 20), 200
    density = 40 * heights(ramp, 60, size) + 20 * heights(ramp, 140, size) + 10
    bounds, bumps = np.array([[0, size]]), np.array([0.002, 0.002, 5, 0])
    logs, precision = staircase.log_density(100 * density, np.full(size, 10.0), bounds)
    chance, steps = staircase.find_steps(logs, precision, np.full(size, 1 / size), bounds, bumps, ramp)
    assert sorted(steps[0][steps[0] >= 0]) == pytest.approx([60, 140], abs=1)
    assert chance[57:64].sum() > 0.95 < chance[137:144].sum()


def test_a_hole_has_no_precision_and_deep_bins_have_their_own_log():
    counts = np.r_[np.full(60, 500.0), np.zeros(10), np.full(60, 500.0)]
    logs, precision = staircase.log_density(counts, np.full(130, 10.0), np.array([[0, 130]]))
    assert (precision[61:69] == 0).all()
    assert logs[counts > 0] == pytest.approx(np.log(50), abs=1e-3)


@given(seeds, st.booleans(), st.integers(0, 15))
def test_scatter_equals_counting_base_by_base(seed, minus, shift):
    rng = np.random.default_rng(seed)
    edges = np.sort(rng.choice(200, 20, replace=False))
    starts, ends, values = edges[::2].copy(), edges[1::2].copy(), rng.random(10)
    low, high = np.sort(rng.choice(200, 2, replace=False))
    first, offset, least, out = -high if minus else low, rng.integers(-20, 20), rng.integers(0, 9), np.zeros(12, "f4")
    _scatter(starts, ends, values, shift, minus, np.array([[first, first + high - low, offset, 7, 10, 2, least]]), out)
    expected = np.zeros(12)
    for start, end, value in zip(starts, ends, values, strict=True):
        for base in range(max(start, low), min(end, high)):
            place = (high - 1 - base if minus else base - low) + offset + shift
            if least <= place < 70:
                expected[2 + place // 7] += value
    assert out == pytest.approx(expected, abs=1e-4)


@given(seeds)
def test_falls_and_ramps_are_isotonic_fits(seed):
    rng = np.random.default_rng(seed)
    level, bases = rng.uniform(1, 5, (2, ramps.RAMP + 1))
    falls = isoform_mix._falls(level[None], bases[None], np.arange(len(level))[None])[0]
    assert np.cumsum(falls[::-1])[::-1] == pytest.approx(
        optimize.isotonic_regression(level, weights=bases, increasing=False).x
    )
    rising = optimize.isotonic_regression(level, weights=bases).x[: ramps.RAMP]
    assert ramps._rising(level * bases, bases)[: ramps.RAMP] == pytest.approx(
        (rising / rising[-10:].mean()).clip(max=1)
    )


@given(seeds)
def test_the_mix_equals_a_sum_over_isoforms_and_bins(seed):
    rng = np.random.default_rng(seed)
    edges = np.append(0, np.cumsum(rng.integers(1, 6, 4)))
    ends, amounts, density = edges[1:] + rng.integers(0, 4), rng.uniform(0.1, 1, 4), rng.uniform(0.5, 2, (30, 3))
    profiles = np.vstack([np.zeros(3), np.cumsum(density, axis=0)])
    reads = np.zeros((30, 3))
    for end, amount in zip(ends, amounts, strict=True):
        reads[:end] += amount * density[:end][::-1]
    sums = np.add.reduceat(reads[: edges[-1]], edges[:-1])
    assert isoform_mix._mix(edges[None], ends[None], amounts[None], profiles)[0] == pytest.approx(
        sums[:, :2] / sums[:, 2:]
    )


@given(seeds)
def test_cuts_ascend_hold_the_likeliest_site_and_share_the_whole_test(seed):
    rng, size = np.random.default_rng(seed), 150
    chance = rng.random(size) ** 8 * (abs(np.arange(size) - 75) < 60)
    ones = np.ones(size)
    cuts, weights = choose_cuts(chance, ones, rng.poisson(9, size) * 1.0, 10 * ones, np.array([[0, size]]))
    used = cuts[0][weights[0] > 0]
    assert len(used) == CUTS and (np.diff(used) > 0).all() and chance.argmax() in used
    assert weights.sum() == pytest.approx(1)


@given(seeds)
def test_the_interval_is_the_shortest_that_holds_the_site_and_enough_chance(seed):
    rng, size, blur = np.random.default_rng(seed), 40, np.array([0.25, 0.5, 0.25])
    log_chance, landmarks = rng.normal(0, 3, size), rng.uniform(0.5, 2, size)
    site, low, high = locate(log_chance, landmarks, np.array([[0, size]]), blur)[0]
    chance = np.convolve(np.exp(log_chance), blur, "same") * landmarks * (np.arange(size) > 0)
    assert site == (np.convolve(chance, np.ones(9), "same") + chance / 2).argmax()
    enough = [
        b - a for a in range(site + 1) for b in range(site, size) if chance[a : b + 1].sum() >= COVERAGE * chance.sum()
    ]
    assert high - low == min(enough) and low <= site <= high


@given(seeds)
def test_a_small_change_along_a_ramp_has_the_evidence_of_its_regression(seed):
    rng, size, site = np.random.default_rng(seed), 40, 25
    ramp, total = some_ramp(rng), rng.uniform(500, 1500, size)
    longer = 1 - 2 / (1 + 1 / heights(ramp, site, size).clip(1e-12))  # its share of the change, at half the transcripts
    target = total * (0.5 + 0.01 * longer)
    centred = longer - np.average(longer, weights=total)
    evidence = change_evidence(target, total, np.ones(size), np.array([[0, size]]), ramp)
    assert evidence.argmax() == site
    assert evidence[site] == pytest.approx((centred @ target) ** 2 / (total @ centred**2 / 4) / 2, rel=0.01)
