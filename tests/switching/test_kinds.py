"""Last exons, intronic ends and counted sites."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from utrswitch.results.reader import Results
from utrswitch.results.summary import summarise
from utrswitch.settings.run import RunSettings
from utrswitch.settings.switching import EVENTS, CallSettings
from utrswitch.simulate.score import judge_calls
from utrswitch.steps.mdfdr import call_switches, summarise_genes
from utrswitch.steps.run import run
from utrswitch.switching.events.splice_sites import UNKNOWN, _steps

SAMPLES = ["c1", "c2", "c3", "t1", "t2", "t3"]


@pytest.fixture(scope="module", params=["coverage", "bigwig"])
def look_alikes(experiment, request):
    data = experiment(scenario="look_alikes", genes=500, switching=0.6, min_change=0.3, seed=3, format=request.param)
    return data, data.analyse()


def test_each_kind_is_found_among_its_look_alikes(look_alikes):
    data, results = look_alikes
    calls, truth = judge_calls(results.switches(), data.truth), data.truth.set_index("gene_id")
    right = (calls["verdict"] == "true") & (calls["event"] == calls["gene_id"].map(truth["event"]))
    assert set(calls["event"]) == set(EVENTS)
    assert (~right).groupby(calls["event"]).sum().max() <= 3
    large = truth.query("direction != 'none' and fragments_per_kb >= 100 and event != 'tandem'")
    found = pd.Series(large.index.isin(calls["gene_id"][right]), large.index)
    assert found.groupby(large["event"]).mean().min() >= 0.7
    assert found[large["kind"] == "hidden_last_exon"].mean() >= 0.6


def test_tandem_rows_do_not_depend_on_the_other_kinds(look_alikes):
    data, results = look_alikes
    alone, together = (
        each.switches().query("event == 'tandem'").reset_index(drop=True)
        for each in (data.analyse(events="tandem"), results)
    )
    pd.testing.assert_frame_equal(alone, together, check_dtype=False)


def test_usage_is_given_for_every_kind(look_alikes):
    usage = look_alikes[1].table("usage.tsv").dropna(subset="control_1")
    assert set(usage["event"]) == set(EVENTS)
    assert usage["region_id"].is_unique


def test_a_gene_that_goes_off_is_called_in_no_kind(experiment):
    data = experiment(scenario="events", genes=300, silenced=0.6, depth=1500, seed=4)
    switches = data.analyse().switches()
    silenced = switches[switches["gene_id"].isin(data.truth.query("kind == 'silenced'")["gene_id"])]
    assert (silenced["event"] != "tandem").sum() > 20
    assert (silenced.query("event != 'tandem'")["call"] == "none").all()


def test_a_track_shows_its_splice_sites_and_not_its_stacks_of_reads():
    rng, length = np.random.default_rng(1), 50
    spliced = np.r_[1000:1400, 2000:2600]  # the genomic place of each base of the RNA
    firsts = np.r_[rng.integers(0, len(spliced) - length, 600), [700] * 40]
    depth = np.bincount(spliced[firsts[:, None] + np.arange(length)].ravel(), minlength=3000)
    covered = np.flatnonzero(depth)
    start, end, reads, _, across = _steps(covered, covered + 1, depth[covered] / length, length)
    large = reads > 10
    assert sorted(zip(start[large], end[large], strict=True)) == [(1400, UNKNOWN), (UNKNOWN, 2000)]
    assert reads[large] == pytest.approx([depth[1399], depth[2000]])
    assert not across[large].any()


def test_each_kind_has_its_own_false_discovery_rate():
    def tests(event, p_values):
        error = 1 / stats.norm.isf(np.array(p_values) / 2)
        table = pd.DataFrame({"p_value": p_values, "standard_error": error, "gene_id": map(str, range(len(error)))})
        return table.assign(event=event, effect=-1.0, odds_ratio=np.exp(-1), delta_usage=-0.2, gene_name="g")

    both = pd.concat([tests("tandem", [0.01, 0.9]), tests("intronic", [0.9, 1e-6] + [0.5] * 98)], ignore_index=True)
    switches = call_switches(both, "calibrated", CallSettings())
    assert switches["q_value"][[0, 3]].tolist() == pytest.approx([0.02, 1e-4], rel=0.01)
    assert switches.index[switches["call"] != "none"].tolist() == [0, 3]
    genes = summarise_genes(switches).set_index("gene_id")
    assert genes.loc[["0", "1"], ["call", "call_intronic"]].to_numpy().tolist() == [
        ["shortened", "none"],
        ["none", "shortened"],
    ]


def counted(folder, sites, annotation=None):
    """`sites` are (gene, chrom, position, mean in controls, mean when treated), among steady genes of two sites."""
    rng = np.random.default_rng(2)
    steady = [(f"g{gene}", "chr9", 10_000 * gene + at, 200, 200) for gene in range(1, 60) for at in (500, 900)]
    table = pd.DataFrame([*sites, *steady], columns=["gene_id", "chrom", "position", "c", "t"]).assign(strand="+")
    counts = {name: rng.poisson(table[name[0]] * rng.lognormal(0, 0.05, len(table))) for name in SAMPLES}
    table = table.drop(columns=["c", "t"]).assign(**counts)
    table.rename_axis("feature_id").rename(lambda row: f"s{row}").to_csv(folder / "counts.csv")
    pd.DataFrame({"sample": SAMPLES, "condition": np.repeat(["control", "treated"], 3)}).to_csv(
        folder / "s.csv", index=False
    )
    if annotation:
        exons = [*annotation, *((f"g{gene}", "chr9", 10_000 * gene, 10_000 * gene + 900) for gene in range(1, 60))]
        line = '{1}\tx\texon\t{2}\t{3}\t.\t+\t.\tgene_id "{0}"; transcript_id "{0}.1";\n'
        (annotation := folder / "genes.gtf").write_text("".join(line.format(*exon) for exon in exons))
    settings = RunSettings(counts=folder / "counts.csv", annotation=annotation, skip_report=True, threads=1)
    run(folder / "s.csv", folder / "results", settings)
    return Results(folder / "results")


def test_counted_sites_without_an_annotation(tmp_path):
    three = [("three", "chr1", 100, 400, 100), ("three", "chr1", 500, 300, 300), ("three", "chr1", 900, 100, 400)]
    wide = [("wide", "chr2", 100, 400, 50), ("wide", "chr2", 3_000_000, 50, 400)]
    split = [("intergenic", chrom, at, at, 500 - at) for chrom in ("chr3", "chr4") for at in (100, 400)]
    results = counted(tmp_path, three + wide + split)
    switches = results.switches()
    assert switches.query("call != 'none'")["gene_id"].tolist() == ["three"]
    assert set(switches.query("status == 'not_one_gene'")["gene_id"]) == {"wide", "intergenic"}
    shares = results.table("treated_vs_control", "site_shares.tsv")
    assert shares["call"][:3].tolist() == ["down", "none", "up"]
    assert (shares["call"][3:] == "none").all()
    assert shares["q_value"][3:9].isna().all() and shares["q_value"][9:].notna().all()
    assert "3'UTR" not in " ".join(summarise(results.folder).contrasts["treated_vs_control"])


def test_a_counted_intronic_site_is_told_from_unspliced_rna_and_from_a_silent_gene(tmp_path):
    genes = {
        "cleaved": [(60, 60), (50, 400), (60, 60), (600, 300)],
        "unspliced": [(40, 200), (40, 200), (40, 200), (600, 600)],
        "silent": [(0, 0), (50, 50), (0, 0), (2000, 10)],
    }
    places = 20_000, 90_000, 160_000, 200_900
    sites = [(gene, gene, at, *means) for gene, own in genes.items() for at, means in zip(places, own, strict=True)]
    exons = [(gene, gene, *exon) for gene in genes for exon in ((1000, 1500), (200_000, 200_900))]
    rows = counted(tmp_path, sites, exons).switches().query("event == 'intronic'").set_index("gene_id")
    assert rows["call"].to_dict() == {"cleaved": "shortened", "unspliced": "none", "silent": "none"}
    assert rows.loc["silent", "status"] == "gene_silent"
    assert rows.loc["cleaved", ["site_low", "site", "site_high"]].tolist() == [89_990, 90_000, 90_010]


def test_itsn1_changes_its_last_exon_in_auditory_cortex(data, tmp_path):
    folder = data / "brainspan_chr21"
    settings = RunSettings(annotation=folder / "refseq_hg19_chr21.gtf", reference="fetal", skip_report=True, threads=1)
    run(folder / "samples_A1C.csv", tmp_path, settings)
    calls = Results(tmp_path).switches().query("call != 'none'").set_index("gene_name")
    assert calls.loc["ITSN1", ["event", "call", "end_basis"]].tolist() == ["last_exon", "lengthened", "max_extension"]
    assert "COL6A2" not in calls.index  # its last intron is retained
    assert any(
        "ITSN1" in line and "--max-extension" in line for line in summarise(tmp_path).contrasts["adult_vs_fetal"]
    )


def test_counted_sites_of_every_kind_get_their_signal_and_known_site(experiment):
    data = experiment(scenario="events", format="counts", genes=150, seed=8, skip_genome=False)
    files = {"counts": "counts.tsv", "fasta": "genome.fa", "polya_sites": "atlas.bed"}
    files = {option: data.folder / name for option, name in files.items()}
    for annotation in ({}, {"annotation": None}):
        tested = data.analyse(**files, **annotation).switches().query("status == 'tested'")
        assert tested[["site_signal", "known_site"]].notna().groupby(tested["event"]).mean().min(axis=None) > 0.6
        assert (tested["known_site"] - tested["site"]).abs().max() <= 15
