import numpy as np
import pandas as pd
import pytest
from scipy import stats

from utrswitch.commands.main import main
from utrswitch.files.notes import read_notes
from utrswitch.files.result_tables import read_table
from utrswitch.simulate.count_tables import CountScenario, simulate_counts

SAMPLES = ["c1", "c2", "c3", "t1", "t2", "t3"]
CONTRAST = "treated_vs_control"


@pytest.fixture
def study(tmp_path):
    """Gene g0 switches between its two sites, and g1 only rises. Donors differ a good deal."""
    counts = simulate_counts(CountScenario(features=600, changed=0.2, pair_effect=0.7, depths=(1,) * 6), 1).counts
    counts[:4] = np.repeat([[900, 100], [100, 900], [100, 800], [300, 2400]], 3, axis=1)
    rows = np.arange(len(counts))
    genes = [f"g{row // 2}" for row in rows[:-1]] + ["NA"]
    table = pd.DataFrame({"site": rows, "gene_id": genes, "chrom": "1", "strand": "+", "position": 100 * rows + 1})
    table.join(pd.DataFrame(counts, columns=SAMPLES)).to_csv(tmp_path / "counts.tsv", sep="\t", index=False)
    sheet = pd.DataFrame({"sample": SAMPLES, "condition": ["control"] * 3 + ["treated"] * 3, "donor": [*"xyzxyz"]})
    sheet.assign(dose=[0.1, 0.5, 0.9, 2.2, 3.1, 4.7]).to_csv(tmp_path / "samples.csv", index=False)
    return tmp_path


def mbeta(study, *options):
    paths = ["--input", study / "samples.csv", "--counts", study / "counts.tsv", "--outdir", study / "out"]
    return main(["mbeta", "--null-simulations", "10", *map(str, paths), *options])


def results(study, *options):
    assert mbeta(study, *options) == 0
    return read_table(study / "out" / CONTRAST / "mbeta.tsv")


def edit(path, change):
    separator = "," if path.suffix == ".csv" else "\t"
    change(pd.read_csv(path, sep=separator)).to_csv(path, sep=separator, index=False)


def test_a_switch_is_told_apart_from_a_change_in_expression(study):
    table = results(study, "--blocking", "donor")
    assert table["call"][:4].tolist() == ["down", "up", "up", "up"]
    assert table["log2_fold_change"][:4].tolist() == pytest.approx([-3.17, 3.17, 3, 3], abs=0.15)
    shares = read_table(study / "out" / CONTRAST / "site_shares.tsv")
    assert shares["delta_share"][:4].tolist() == pytest.approx([-0.8, 0.8, 0, 0], abs=1e-6)
    assert shares["gene_log2_fold_change"][:4].tolist() == pytest.approx([0, 0, 3, 3], abs=0.15)
    assert shares["position"][0] == 1
    assert len(shares) == len(table) - 1
    assert read_table(study / "out" / "normalised_counts.tsv").columns[-6:].tolist() == SAMPLES


def test_by_gene_a_switch_is_no_change(study):
    table = results(study, "--mbeta-level", "gene", "--blocking", "donor", "--normalization", "none")
    table = table.set_index("feature_id")
    assert table.loc["g0", ["mean_reference", "mean_target", "call"]].tolist() == [1000, 1000, "none"]
    assert table.loc["g1", "call"] == "up"
    assert len(table) == 300


def test_blocking_is_used(study):
    ways = ("--hidden-factors", "0"), ("--blocking", "donor")
    plain, blocked = ((results(study, *options)["call"] != "none").sum() for options in ways)
    assert blocked > 2 * plain


@pytest.mark.parametrize(
    ("options", "column"), [(("--method", "published"), "t_star"), (("--mbeta-test", "baggerly"), "t")]
)
def test_published_p_values_follow_the_t_distribution(study, options, column):
    table = results(study, *options).query("status == 'tested'")
    np.testing.assert_allclose(table["t_star"], table["t"] * np.sqrt(table["psi"] * table["zeta"]) / table["omega"])
    np.testing.assert_allclose(table["p_value"], 2 * stats.t.sf(table[column].abs(), table["df"]), 1e-5, 1e-300)


def test_bootstrap_ranks_by_t_star_and_stops_at_its_draws(study):
    table = results(study, "--mbeta-test", "bootstrap").query("status == 'tested'")
    assert stats.spearmanr(table["p_value"], table["t_star"].abs()).statistic < -0.999
    assert 1 / (2 + 10 * len(table)) < table["p_value"].min() < 0.002


def test_rows_under_the_mean_count_are_not_tested(study):
    table = results(study, "--min-mean-count", "20")
    low = (table["mean_reference"] + table["mean_target"]) / 2 < 20
    assert low.any()
    assert low.equals(table["status"] == "too_few_reads") and low.equals(table["q_value"].isna())


def test_samples_of_a_third_condition_take_no_part(study):
    before = results(study)
    edit(study / "counts.tsv", lambda table: table.assign(o1=table["c1"][::-1].to_numpy(), o2=7))
    with (study / "samples.csv").open("a") as sheet:
        sheet.write("o1,other,x,1\no2,other,y,1\n")
    pd.testing.assert_frame_equal(before, results(study))


@pytest.mark.parametrize(
    ("file", "change", "options", "status", "words"),
    [
        ("samples.csv", lambda sheet: sheet.iloc[[0, 3]], (), "too_few_replicates", "two replicates"),
        ("samples.csv", lambda sheet: sheet.iloc[:4], (), "too_few_replicates", "one in 'treated'"),
        ("samples.csv", lambda sheet: sheet.iloc[[0, 1, 3, 5]], ("--blocking", "donor"), "too_few_replicates", "donor"),
        ("samples.csv", pd.DataFrame, ("--variable", "dose"), "not_two_groups", "trend"),
        ("samples.csv", pd.DataFrame, ("--blocking=donor", "--mbeta-test=baggerly"), "blocking_not_supported", "donor"),
        ("counts.tsv", lambda table: table.assign(t2=0), (), "empty_library", "'t2'"),
        ("counts.tsv", lambda table: table.iloc[:0], (), "too_few_reads", "no rows"),
    ],
)  # fmt: skip
def test_what_cannot_be_tested_is_refused_or_skipped(study, capsys, file, change, options, status, words):
    edit(study / file, change)
    assert mbeta(study, *options) == 1
    assert words in capsys.readouterr().err
    assert not (study / "out").exists()

    assert mbeta(study, *options, "--skip-unsupported") == 0
    table = read_table(next((study / "out").glob("*/mbeta.tsv")))
    assert (table["status"] == status).all() and (table["call"] == "none").all()
    notes = read_notes(study / "out")["mbeta"]
    assert words in notes.warnings[0]
    assert [facts["status"] for facts in notes.facts["contrasts"].values()] == [status]


def test_a_plan_gives_the_same_result_and_takes_no_design_options(study, capsys):
    expected = results(study, "--blocking", "donor")
    counts, plan = ["--counts", str(study / "counts.tsv")], str(study / "plan.json")
    assert main(["plan", "--input", str(study / "samples.csv"), *counts, "--blocking", "donor", "--output", plan]) == 0
    command = ["mbeta", "--plan", plan, *counts, "--null-simulations", "10", "--outdir", str(study / "again")]
    assert main(command) == 0
    pd.testing.assert_frame_equal(expected, read_table(study / "again" / CONTRAST / "mbeta.tsv"))
    assert main([*command, "--blocking", "dose"]) == 2
    assert "--blocking does not go with --plan" in capsys.readouterr().err


def test_jurkat_matches_the_authors_package(shared, tmp_path):
    tables = shared / "data/count_tables"
    paths = ["--input", tables / "jurkat_samples.csv", "--counts", tables / "jurkat_pas.tsv", "--outdir", tmp_path]
    assert main(["mbeta", *map(str, paths), "--reference", "resting", "--normalisation", "none"]) == 0
    ours = read_table(tmp_path / "stimulated_vs_resting/mbeta.tsv")
    theirs = pd.read_csv(shared / "reference/jurkat_mbttest.tsv.gz", sep="\t", dtype={"tagid": str})
    assert ours["feature_id"].tolist() == theirs["tagid"].tolist()
    np.testing.assert_allclose(ours[["psi", "zeta"]], theirs[["psi", "zeta"]], rtol=0, atol=1e-5)
    assert np.quantile(np.abs(-ours["t"] / theirs["t"] - 1), 0.99) < 0.005
