"""From reads over known genotypes to the mappers' files."""

import gzip
import shutil

import numpy as np
import pandas as pd
import pysam
import pytest
from scipy import stats

import utrswitch
from utrswitch.commands.main import main
from utrswitch.simulate.score import read_truth

PEOPLE = [f"P{number:02}" for number in range(40)]


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    """Its folder, and each variant's doses."""
    folder, rng = tmp_path_factory.mktemp("cohort"), np.random.default_rng(1)
    doses = {f"v{position}": rng.binomial(2, 0.4, len(PEOPLE)) for position in range(5000, 1_500_000, 10_000)}
    lines = ["##fileformat=VCFv4.2", "##contig=<ID=chr1>", '##FORMAT=<ID=GT,Number=1,Type=String,Description="">']
    lines.append("\t".join(["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", *PEOPLE]))
    for name, dose in doses.items():
        calls = np.array(["0/0", "0/1", "1/1"])[dose]
        lines.append("\t".join(["chr1", name[1:], name, "A", "C", ".", ".", ".", "GT", *calls]))
    (folder / "people.vcf").write_text("\n".join(lines) + "\n")
    vcf = pysam.tabix_index(str(folder / "people.vcf"), preset="vcf")
    options = {"switching": 0.4, "min_change": 0.4, "decay_noise": 0.2, "format": "coverage", "skip_genome": True}
    path = utrswitch.simulate_data(folder / "data", genes=50, replicates=20, genotypes=vcf, **options)
    sheet = pd.read_csv(path)
    sheet.assign(sex=["F", "M"] * 20, age=rng.integers(20, 80, 40), donor="d" + sheet["sample"]).to_csv(
        path, index=False
    )
    utrswitch.run(path, folder / "results", annotation=folder / "data/genes.gtf", phenotypes=True, skip_report=True)
    return folder, doses


def phenotypes(folder, outdir, *options):
    return main(["phenotypes", "--results", str(folder / "results"), "--outdir", str(outdir), *map(str, options)])


def test_both_layouts_hold_the_same_whole_and_grouped_phenotypes(cohort):
    qtl = cohort[0] / "results/qtl"
    tensor, tools = (pd.read_table(qtl / name) for name in ("phenotypes.bed.gz", "phenotypes.qtltools.bed.gz"))
    assert list(tensor) == ["#chr", "start", "end", "phenotype_id", *PEOPLE]
    assert tensor.notna().all(axis=None)
    assert tensor["phenotype_id"].is_unique
    assert (tensor["end"] - tensor["start"] == 1).all()
    assert tensor[PEOPLE].equals(tools[PEOPLE])
    assert (tensor["phenotype_id"].str.partition(":")[0] == tools["gid"]).all()
    assert (tools.groupby("gid")["end"].nunique() == 1).all()
    assert tensor[PEOPLE].mean(axis=1).abs().max() < 0.2
    assert pd.read_table(qtl / "phenotype_groups.tsv", header=None)[1].tolist() == tools["gid"].tolist()
    with pysam.TabixFile(str(qtl / "phenotypes.qtltools.bed.gz")) as index:
        assert len(list(index.fetch("chr1"))) == len(tools)


def test_planted_qtls_show_once_the_covariates_are_taken_out(cohort):
    folder, doses = cohort
    table = pd.read_table(folder / "results/qtl/phenotypes.qtltools.bed.gz")
    covariates = pd.read_table(folder / "results/qtl/covariates.tsv", index_col=0)
    assert "three_prime_bias" in covariates.index
    genes = read_truth(folder / "data/truth.tsv").set_index("gene_id").loc[table["gid"]]
    t_values = []
    for values, variant in zip(table[PEOPLE].to_numpy(), genes["variant"], strict=True):
        design = np.column_stack([doses[variant], np.ones(40), covariates[PEOPLE].T])
        slopes, squares, *_ = np.linalg.lstsq(design, values)
        t_values.append(slopes[0] / np.sqrt(squares[0] / (40 - len(slopes)) * np.linalg.inv(design.T @ design)[0, 0]))
    way = genes["direction"].map({"lengthened": 1, "shortened": -1, "none": 0}).to_numpy()
    assert np.median((way * t_values)[way != 0]) > 4
    assert stats.kstest(np.array(t_values)[way == 0], "norm").pvalue > 0.01


def test_columns_of_the_sheet_name_the_people_and_join_the_covariates(cohort, tmp_path):
    options = "--covariates", "Sex,age", "--genotype-id", "donor", "--genotype-chroms", "without_chr"
    assert phenotypes(cohort[0], tmp_path, *options, "--phenotype-factors", 2) == 0
    covariates = pd.read_table(tmp_path / "covariates.tsv", index_col=0)
    assert list(covariates) == [f"d{name}" for name in PEOPLE]
    assert covariates.loc["sex_M"].tolist() == [0, 1] * 20
    assert covariates.loc["age"].tolist() == pd.read_csv(cohort[0] / "data/samples.csv")["age"].tolist()
    assert list(covariates.index[-2:]) == ["hidden_factor_1", "hidden_factor_2"]
    assert gzip.decompress((tmp_path / "phenotypes.bed.gz").read_bytes()).splitlines()[1].startswith(b"1\t")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--covariates", "height"), "no column 'height'"),
        (("--genotype-id", "sex"), "have several samples"),
        (("--phenotype-factors", 39), "too few"),
        (("--covariates", "donor"), "too few"),
    ],
)
def test_a_wrong_request_writes_nothing(cohort, tmp_path, capsys, options, words):
    assert phenotypes(cohort[0], tmp_path / "qtl", *options) == 1
    assert words in capsys.readouterr().err
    assert not (tmp_path / "qtl").exists()


def test_a_failed_library_is_left_out(cohort, tmp_path):
    results = shutil.copytree(cohort[0] / "results", tmp_path / "results")
    for path in results.glob("*usage.tsv"):
        pd.read_table(path).assign(P07=np.nan).to_csv(path, sep="\t", index=False, na_rep="NA")
    assert phenotypes(tmp_path, tmp_path / "qtl") == 0
    assert list(pd.read_table(tmp_path / "qtl/covariates.tsv"))[1:] == [name for name in PEOPLE if name != "P07"]


def test_results_of_the_first_release_give_phenotypes(request, tmp_path):
    stored = request.config.rootpath / "tests/stored/format_1"
    assert main(["phenotypes", "--results", str(stored), "--outdir", str(tmp_path), "--min-site-probability", "0"]) == 0
    measured = pd.read_table(stored / "usage.tsv").dropna(subset="site")
    assert set(pd.read_table(tmp_path / "phenotypes.tsv")["site"]) <= set(measured["site"])
    assert len(pd.read_table(tmp_path / "phenotypes.bed.gz")) >= 2
