"""Enrichment, comparison, exports and plots of a simulated run."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pysam
import pytest

from utrswitch.commands.main import main
from utrswitch.files.result_tables import read_table
from utrswitch.plots.gene_view import gene_view
from utrswitch.results.exports.tracks import write_tracks
from utrswitch.results.reader import Results
from utrswitch.settings.run import RunSettings
from utrswitch.settings.simulation import SimulationSettings
from utrswitch.steps.run import run as run_all
from utrswitch.steps.simulate import simulate

CONTRAST = "treated_vs_control"
BED = ["chrom", "start", "end", "name", "score", "strand"]


def read_bed(path):
    return pd.read_csv(path, sep="\t", header=None).iloc[:, :6].set_axis(BED, axis=1)


@pytest.fixture(scope="module")
def called(results):
    rows = Results(results).switches(CONTRAST).query("call != 'none'")
    assert set(rows["strand"]) == {"+", "-"} and set(rows["call"]) == {"shortened", "lengthened"}
    return rows


def test_planted_set_comes_first_against_the_tested_genes(results, called):
    table, switches = read_table(results / CONTRAST / "enrichment.tsv"), Results(results).switches(CONTRAST)
    assert table.loc[0, ["gene_set", "list"]].tolist() == ["PLANTED_SHORTENED", "shortened"]
    assert table.loc[0, "q_value"] < 0.01
    assert set(table.loc[0, "genes"].split(",")) <= set(called.query("call == 'shortened'")["gene_name"])
    assert set(table["background_size"]) == {switches.query("status == 'tested'")["gene_id"].nunique()}


def test_sets_of_ids_and_of_symbols_agree(results, called, tmp_path):
    chosen = called[:15]
    sets = {"ids": chosen["gene_id"] + ".4", "symbols": chosen["gene_name"].str.upper()}
    (tmp_path / "sets.gmt").write_text("".join("\t".join([name, "", *genes]) + "\n" for name, genes in sets.items()))
    options = ["--results", results, "--outdir", tmp_path, "--gene-sets", tmp_path / "sets.gmt"]
    assert main(["enrich", *map(str, options)]) == 0
    table = read_table(tmp_path / CONTRAST / "enrichment.tsv")
    assert set(table["size"]) == {chosen["gene_id"].nunique()}
    assert table.groupby("list")["p_value"].nunique().tolist() == [1, 1]


def test_comparison_equals_set_arithmetic(results):
    first, second = Results(results).switch_tables.values()
    both = set(first.query("status == 'tested'")["gene_id"]) & set(second.query("status == 'tested'")["gene_id"])
    a, b = (set(table.query("call == 'shortened'")["gene_id"]) & both for table in (first, second))
    lists = read_table(results / "comparison" / "lists.tsv")
    overlap = read_table(results / "comparison" / "overlap.tsv").set_index("call")
    assert a & b and b - a
    for part, genes in {"common": a & b, "only_first": a - b, "only_second": b - a}.items():
        assert set(lists.loc[lists["list"] == f"shortened_{part}", "gene_id"]) == genes
        assert overlap.loc["shortened", part] == len(genes)
    assert read_table(results / "comparison" / "enrichment.tsv").loc[0, "gene_set"] == "PLANTED_SHORTENED"


def test_tracks_and_sequences_begin_just_past_the_site(results, called):
    sites, segments = (read_bed(results / CONTRAST / f"{name}.bed") for name in ("sites", "segments"))
    assert sorted(sites["end"]) == sorted(called["site"]) and (sites["end"] - sites["start"] == 1).all()
    spans = set(segments[["chrom", "start", "end", "strand"]].itertuples(index=False, name=None))
    genome = pysam.FastaFile(str(results.parent / "data" / "genome.fa"))
    sequences = {entry.name: entry.sequence for entry in pysam.FastxFile(str(results / CONTRAST / "segments.fa"))}
    for row in called.query("event == 'tandem'").itertuples():
        first, last = sorted([int(row.site) + (1 if row.strand == "+" else -1), int(row.end_used)])
        assert (row.chrom, first - 1, last, row.strand) in spans
        expected = genome.fetch(region=f"{row.chrom}:{first}-{last}").upper()
        if row.strand == "-":
            expected = expected[::-1].translate(str.maketrans("ACGT", "TGCA"))
        assert sequences[row.region_id] == expected


def test_bed_names_and_order_are_those_of_the_specification(tmp_path):
    common = {"chrom": "1", "strand": "+", "call": "shortened", "q_value": 0.0, "site": 100, "site_low": 90}
    own = {"gene_name": ["x" * 300, "Na/K ATPase \N{GREEK SMALL LETTER ALPHA}"], "site_high": [130, 110]}
    write_tracks(pd.DataFrame(own | common | {"blocks": [((100, 900),), ((100, 200), (300, 400))]}), tmp_path)
    for name in "site_intervals", "segments":
        rows = read_bed(tmp_path / f"{name}.bed")
        assert rows["end"].is_monotonic_increasing and set(rows["score"]) == {1000}
        assert rows["name"][0].startswith("Na/K_ATPase__|") and len(rows["name"][1]) == 255


def test_apaeval_files_keep_its_rules(results):
    run, folder = Results(results), results / "apaeval"
    sites, shares = (read_bed(folder / f"utrswitch.control_1.{code}.bed") for code in ("01", "04"))
    assert (sites["score"] == ".").all() and set(sites["strand"]) == {"+", "-"}
    assert not shares.duplicated(["chrom", "start", "strand"]).any() and (shares["end"] - shares["start"] == 1).all()
    region, kind = shares["name"].str.split("|", expand=True).T.to_numpy()
    assert shares.groupby(region)["score"].sum().to_numpy() == pytest.approx(1)
    usage = run.table("usage.tsv").set_index("region_id").loc[region[kind == "proximal"]]
    assert shares["end"][kind == "proximal"].tolist() == usage["site"].tolist()
    assert shares["score"][kind == "proximal"].to_numpy() == pytest.approx(1 - usage["control_1"], abs=1e-5)
    genes = pd.read_csv(folder / f"utrswitch.{CONTRAST}.03.tsv", sep="\t", header=None)
    assert genes.shape[1] == 2 and genes[0].is_unique and genes[1].between(0, 1).all()


def test_real_multiqc_finds_the_sections(results, called, tmp_path):
    program = shutil.which("multiqc") or Path(__file__).parents[2] / ".tools/multiqc/bin/multiqc"
    if not Path(program).exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("MultiQC is not installed: see .ci/setup-report.sh")
    subprocess.run([program, results, "--no-version-check", "-q", "-o", tmp_path], check=True, cwd=tmp_path)
    data = json.loads((tmp_path / "multiqc_data" / "multiqc_data.json").read_text())
    bars = data["report_plot_data"]["utrswitch_calls_plot"]["datasets"][0]
    shortened = next(category["data"] for category in bars["cats"] if category["name"] == "Shortened")
    assert shortened[bars["samples"].index(CONTRAST)] == (called["call"] == "shortened").sum()
    assert any(name.startswith("utrswitch_samples") for name in data["report_plot_data"])
    assert "<script>alert" not in (tmp_path / "multiqc_report.html").read_text()


def test_drawn_reads_show_the_switch_on_both_strands(results, called):
    run = Results(results)
    for row in called.query("event == 'tandem'").sort_values("p_value").drop_duplicates("strand").itertuples():
        view = gene_view(run, row.region_id, CONTRAST)
        past = (view.positions > row.site) == (row.strand == "+")
        reference, target = (
            np.sum([view.profiles[name] for name in view.groups.samples(group)], axis=0)
            for group in view.groups.colours
        )
        assert reference.sum() == pytest.approx(row.reads_reference, rel=0.25)
        assert np.sign(target[past].sum() / target.sum() - reference[past].sum() / reference.sum()) == np.sign(
            row.delta_usage
        )
        assert len(view.known_sites)


def test_plot_writes_each_format_and_names_stay_text(results, odd_names, tmp_path):
    gene, samples = odd_names[0] + "60", odd_names[1]
    for kind, start in {"png": b"\x89PNG", "pdf": b"%PDF", "svg": b"<?xml"}.items():
        output = tmp_path / f"gene.{kind}"
        assert main(["plot", gene, "--results", str(results), "--contrast", CONTRAST, "-o", str(output)]) == 0
        assert output.read_bytes().startswith(start)
    texts = {element.text for element in ElementTree.parse(output).iter("{http://www.w3.org/2000/svg}text")}
    assert {gene, *samples[3:]} <= texts


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["Gene1000"], "Did you mean 'Gene100'"),
        (["Gene1", "--contrast", "x"], CONTRAST),
        (["Gene1", "-o", "a.jpg"], ".svg"),
    ],
)
def test_plot_explains_mistakes(results, capsys, words, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["plot", *words, "--results", str(results)]) != 0
    assert message in capsys.readouterr().err and not list(tmp_path.iterdir())


def test_a_cohorts_usage_is_read_in_part_and_one_region_whole(tmp_path, monkeypatch):
    simulate(tmp_path, SimulationSettings(genes=30, format="coverage", skip_genome=True))
    run_all(
        tmp_path / "samples.csv", tmp_path / "out", RunSettings(annotation=tmp_path / "genes.gtf", skip_report=True)
    )
    results = Results(tmp_path / "out")
    whole, long = results.table("usage.tsv"), results.sample_usage()
    monkeypatch.setattr("utrswitch.results.reader._OVERVIEW_BYTES", (results.folder / "usage.tsv").stat().st_size)
    assert list(results.usage_overview["region_id"]) == list(whole["region_id"][::2])
    region = long["region_id"].iloc[-1]
    rows = results.rows_of(region, "treated_vs_control", "sample_usage.tsv")
    assert list(rows["usage"]) == list(long["usage"][long["region_id"] == region])


def test_enrich_renews_the_comparisons_gene_sets(results, tmp_path):
    copy = shutil.copytree(results, tmp_path / "copy")
    genes = read_table(copy / "comparison" / "genes.tsv")["gene_name"]
    (tmp_path / "new.gmt").write_text("\t".join(["NEW", "about", *genes[:30]]) + "\n")
    main(["enrich", "--results", str(copy), "--gene-sets", str(tmp_path / "new.gmt")])
    assert set(read_table(copy / "comparison" / "enrichment.tsv")["gene_set"]) == {"NEW"}
