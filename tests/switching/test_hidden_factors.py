"""Hidden batches and copied libraries, on count tables with known truth."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

from utrswitch.errors import InputError
from utrswitch.results.reader import Results
from utrswitch.settings.run import RunSettings
from utrswitch.stats.linear import Design
from utrswitch.steps.run import run
from utrswitch.switching.counting.log_odds import log_odds
from utrswitch.switching.hidden.factors import find_factors

BATCH = np.array([1, 0, 0, 1, 1, 0])


def counts(seed, response, batch=None, noise=1.0, genes=1200, switching=0.15, longer=0.5):
    """Distal and proximal reads, and which genes switch."""
    rng = np.random.default_rng(seed)

    def effects(share, low, high):
        return (
            (rng.random(genes) < share)
            * rng.choice([1, -1], genes, p=[longer, 1 - longer])
            * rng.uniform(low, high, genes)
        )

    change = effects(switching, 0.5, 2.4)
    logit = rng.normal(0, 1, (genes, 1)) + np.outer(change, response)
    logit += 0.28 * rng.lognormal(0, 0.4, (genes, 1)) * rng.normal(size=logit.shape) * noise
    if batch is not None:
        logit += np.outer(effects(0.25, 0.8, 1.8), batch)
    reads = rng.poisson(rng.lognormal(5, 1.2, (genes, 1)), logit.shape)
    distal = rng.binomial(reads, special.expit(logit))
    return distal, reads - distal, change != 0


def factors_of(response, **options):
    distal, proximal, _ = counts(1, response, **options)
    target = np.array(response) > 0
    design = Design(np.zeros(len(target), int), target[:, None] * 1.0, 1)
    return find_factors(*log_odds(distal, proximal, 0 * distal), np.full(distal.shape, 0.15), design, 2 * target - 1, 5)


@pytest.mark.parametrize(
    ("sizes", "batch", "options"),
    [
        ((3, 3), BATCH, {}),
        ((3, 3), BATCH, {"switching": 0.45, "longer": 0.0}),
        ((3, 3), BATCH, {"noise": np.array([1, 1, 1, 1, 4, 1])}),
        ((3, 3), [1, 1, 0, 0, 0, 0], {}),
        ((2, 3), [1, 1, 1, 0, 0], {}),
        ((10, 10), np.repeat([1, 0, 1, 0], [3, 7, 7, 3]), {}),
    ],
)
def test_a_batch_is_recovered_with_its_part_between_the_groups(sizes, batch, options):
    (factor,) = factors_of(np.repeat([0, 1], sizes), batch=batch, **options)
    assert not factor.is_response
    assert abs(np.corrcoef(factor.values, batch)[0, 1]) > 0.99
    assert 0.15 < factor.share < 0.3


@pytest.mark.parametrize(
    ("sizes", "noise"),
    [((3, 3), 1), ((2, 2), 1), ((3, 3), np.array([1, 1, 1, 1, 1, 4])), ((3, 8), np.repeat([3, 0.7], (3, 8)))],
)
def test_noisy_libraries_are_no_batch(sizes, noise):
    assert factors_of(np.repeat([0, 1], sizes), noise=noise) == []


@pytest.mark.parametrize(
    "response", [[0, 0, 0, 0.7, 1, 1.3], [0, 0, 0.8, 1.2], np.append(np.zeros(10), np.linspace(0.2, 1.8, 10))]
)
def test_a_global_shortening_of_uneven_strength_is_not_removed(response):
    assert not [each for each in factors_of(response, switching=0.45, longer=0.05) if not each.is_response]


def analysed(folder, distal, proximal, **options):
    genes, names = np.repeat(np.arange(len(distal)), 2), ["c1", "c2", "c3", "t1", "t2", "t3"]
    table = pd.DataFrame({"id": np.arange(len(genes)), "gene_id": [f"g{gene:04}" for gene in genes], "chrom": "1"})
    table = table.assign(strand="+", position=5000 * genes + np.tile([1000, 2000], len(distal)))
    table[names] = np.stack([proximal, distal], axis=1).reshape(-1, 6)
    table.to_csv(folder / "counts.csv", index=False)
    pd.DataFrame({"sample": names, "condition": np.repeat(["c", "t"], 3)}).to_csv(folder / "sheet.csv", index=False)
    options |= {"reference": "c", "skip_report": True, "threads": 1, "null_simulations": 10}
    run(folder / "sheet.csv", folder / "out", RunSettings(counts=folder / "counts.csv", **options))
    return Results(folder / "out")


def false_shares(results, switches):
    tables = results.switches(), results.table("t_vs_c", "mbeta.tsv")
    called = [table["gene_id"][table["call"].fillna("none") != "none"].str[1:].astype(int) for table in tables]
    assert min(map(len, called)) > 50
    return [1 - switches[genes].mean() for genes in called]


def test_both_tests_allow_for_a_batch_and_name_it(tmp_path):
    distal, proximal, switches = counts(2, [0, 0, 0, 1, 1, 1], BATCH)
    results = analysed(tmp_path, distal, proximal)
    assert max(false_shares(results, switches)) < 0.08
    assert abs(np.corrcoef(results.table("qc", "samples.tsv")["hidden_factor_1"], BATCH)[0, 1]) > 0.99
    for step in ("changepoint", "mbeta"):
        assert results.facts(step)["contrasts"]["t_vs_c"]["hidden_factors"][0]["samples"] == ["c1", "t1", "t2"]
    assert max(false_shares(analysed(tmp_path, distal, proximal, hidden_factors=0), switches)) > 0.15


def test_equal_usage_without_noise_is_not_refused_as_the_same_reads(tmp_path):
    reads = np.tile([100, 120, 130, 110, 140, 150], (60, 1))
    assert set(analysed(tmp_path, reads, reads).switches()["call"]) == {"none"}


def test_a_copy_is_counted_once_and_a_copy_across_groups_is_refused(tmp_path):
    distal, proximal, _ = counts(3, [0, 0, 0, 1, 1, 1], genes=400)
    rng, found = np.random.default_rng(0), []
    for source in (0, 3):  # nearly the same reads, as from another aligner
        for reads in (distal, proximal):
            reads[:, 2] = rng.binomial(reads[:, source], 0.99)
        if source:
            with pytest.raises(InputError, match="'c3' and 't1' hold the same reads"):
                analysed(tmp_path, distal, proximal)
        else:
            found = analysed(tmp_path, distal, proximal).notes["changepoint"].warnings
    assert any("'c1', 'c3' agree better than counting noise" in warning for warning in found)
