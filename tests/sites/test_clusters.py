from collections import Counter
from statistics import median_low

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from utrswitch.sites.clusters import above_scatter, chain_clusters, exact_sites, grow_clusters
from utrswitch.sites.ends import NO_READS, EndCounts, PooledEnds, summed
from utrswitch.sites.filters import gene_shares, libraries_needed, replicated
from utrswitch.sites.piles import pile_sites

positions = st.lists(st.integers(-150, 150), max_size=80)


def tally(reads):
    return EndCounts(*np.unique(np.array(reads, np.int64), return_counts=True))


def pile(rng, site, reads):
    return site - rng.gamma(3, 35, reads).astype(int)


@given(positions, st.integers(0, 25))
def test_grown_clusters_match_a_plain_search(reads, radius):
    counts, expected = Counter(reads), []
    free = set(counts)
    while free:
        seed = max(free, key=lambda at: (counts[at], sum(abs(read - at) <= radius for read in reads), at))
        members = {at for at in free if abs(at - seed) <= radius}
        expected.append((seed, min(members), max(members)))
        free -= members
    assert list(zip(*grow_clusters(tally(reads), radius), strict=True)) == sorted(expected)


@given(positions, st.integers(0, 25))
def test_chains_match_a_plain_walk(reads, radius):
    chains = []
    for read in sorted(reads):
        if not chains or read - chains[-1][-1] > radius:
            chains.append([])
        chains[-1].append(read)
    expected = [(median_low(chain), chain[0], chain[-1]) for chain in chains]
    assert list(zip(*chain_clusters(tally(reads), radius), strict=True)) == expected


@given(positions, positions)
def test_every_read_is_in_one_cluster(plain, tailed):
    ends = summed(tally(plain), tally(tailed))
    sites = exact_sites(PooledEnds(ends, tally(tailed)), 20)
    assert ends.between(sites.first, sites.last).sum() == len(plain) + len(tailed)
    assert (sites.first[1:] > sites.last[:-1]).all()
    assert ((sites.first <= sites.position) & (sites.position <= sites.last)).all()


@given(positions, positions, st.integers(30, 300))
def test_pile_sites_are_distinct_read_ends(plain, tailed, reach):
    sites, _ = pile_sites(PooledEnds(tally(plain + tailed), tally(tailed)), 20, reach, True)
    assert (np.diff(sites.position) > 0).all()
    assert set(sites.position) <= set(plain + tailed)
    assert bool(len(sites.position)) == bool(plain + tailed)


def test_tails_place_a_site_only_if_there_are_enough():
    ends = tally([100] * 60 + [106] * 20)
    assert list(exact_sites(PooledEnds(ends, tally([106] * 15)), 20).position) == [106]
    assert list(exact_sites(PooledEnds(ends, tally([106] * 2)), 20).position) == [100]


def test_a_small_site_stands_out_from_scatter():
    pooled = PooledEnds(tally([*np.random.default_rng(1).integers(0, 5000, 1500), *[2500] * 15]), NO_READS)
    sites = exact_sites(pooled, 20)
    assert list(sites.position[above_scatter(sites, pooled, 20)]) == [2500]


@pytest.mark.parametrize("reads", [20, 200, 20_000])
@pytest.mark.parametrize("mark", ["tails", "trimmed", "none"])
def test_each_pile_gives_one_site(reads, mark):
    rng = np.random.default_rng(reads)
    truth = np.arange(1, 41) * 600
    reaching = np.repeat(truth, reads // 3 * (mark != "none"))
    ends = np.concatenate([*(pile(rng, site, reads) for site in truth), reaching])
    sites, is_marked = pile_sites(
        PooledEnds(tally(ends), tally(reaching if mark == "tails" else [])), 20, 230, mark == "trimmed"
    )
    large = tally(ends).between(sites.first, sites.last) > reads / 4
    assert large.sum() == len(truth)
    if mark == "none":
        assert np.median(truth - sites.position[large]) < 40
    else:
        assert list(sites.position[large & is_marked]) == list(truth)


def test_tails_split_piles_that_overlap():
    rng = np.random.default_rng(2)
    tails = [1000] * 40 + [1080] * 60
    ends = np.concatenate([pile(rng, 1000, 400), pile(rng, 1080, 600), tails])
    assert list(pile_sites(PooledEnds(tally(ends), tally(tails)), 20, 230, False)[0].position) == [1000, 1080]


def test_a_site_must_be_in_as_many_libraries_as_a_condition_has_whichever_they_are():
    counts = np.array([[1, 1, 0, 0], [9, 0, 9, 0], [0, 0, 0, 2], [90, 0, 1, 0]])
    assert list(replicated(counts, ["a", "a", "b", "b"])) == [True, True, False, False]
    assert list(replicated(counts, ["a", "b", "a", "b"])) == [True, True, False, False]
    assert [libraries_needed(size) for size in (1, 3, 4, 5, 8, 100)] == [1, 3, 4, 4, 6, 75]


def test_shares_are_of_the_gene_or_else_of_the_neighbourhood():
    shares = gene_shares(
        np.array([0, 5000, 9000, 9500, 30_000]), np.array([10, 30, 5, 15, 7]), np.array([0, 0, -1, 1, -1]), 1000
    )
    assert list(shares) == [0.25, 0.75, 0.25, 1, 1]
