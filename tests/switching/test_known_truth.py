"""The quick part of benchmarks/validation.py: seeded simulations, with bounds that allow for their small size."""

import numpy as np
import pytest
from scipy import stats

from utrswitch.simulate.score import judge_calls, score


def assert_few_false(found):
    assert stats.binom.sf(found.false_calls - 1, found.calls, 0.05) > 0.02, found


def warnings_of(results):
    return " ".join(results.notes["changepoint"].warnings)


@pytest.fixture(scope="module")
def clean(experiment):
    return experiment(genes=1200, seed=11, skip_genome=False)


@pytest.fixture(scope="module")
def clean_results(clean):
    return clean.analyse()


def test_clean_data_give_true_calls_with_their_sites(clean, clean_results):
    found = score(clean_results.switches(), clean.truth)
    assert_few_false(found)
    assert found.true_calls > 0.3 * found.switching
    assert found.site_near > 0.82
    assert found.interval_cover > 0.88
    assert found.interval_width < 200
    assert found.delta_error < 0.09
    assert not warnings_of(clean_results)


def test_null_p_values_are_no_smaller_than_uniform(clean, clean_results):
    switches = clean_results.switches()
    p_value = switches["p_value"][
        switches["gene_id"].isin(clean.truth.query("direction == 'none'")["gene_id"])
    ].dropna()
    for level in (0.2, 0.05, 0.01):
        assert stats.binom.sf((p_value < level).sum() - 1, len(p_value), level) > 0.02


def test_the_published_test_is_fooled_by_replicates(clean):
    results = clean.analyse(method="published")
    assert score(results.switches(), clean.truth).false_share > 0.15
    assert "pools replicates" in warnings_of(results)


def test_a_genome_and_an_atlas_sharpen_and_name_sites(clean, clean_results):
    switches = clean.analyse(fasta=clean.folder / "genome.fa", polya_sites=clean.folder / "atlas.bed").switches()
    calls = judge_calls(switches, clean.truth).query("verdict == 'true'")
    assert calls["site_error"].median() < score(clean_results.switches(), clean.truth).site_error
    assert ((calls["known_site"] - calls["true_site"]).abs() <= 6).mean() > 0.7  # the atlas is a few bases off
    assert calls["site_signal"].notna().mean() > 0.5


@pytest.mark.parametrize(("given", "least_right"), [((), 0.1), (("fasta",), 0.15), (("fasta", "polya_sites"), 0.35)])
def test_sites_are_counted_and_seldom_invented(clean, given, least_right):
    files = {"fasta": clean.folder / "genome.fa", "polya_sites": clean.folder / "atlas.bed"}
    segments = clean.analyse(**{name: files[name] for name in given}).table("treated_vs_control", "segments.tsv")
    truth = clean.truth.assign(found=clean.truth["gene_id"].map(segments.groupby("gene_id").size()))
    assert (truth.query("site_count == 2")["found"] > 2).mean() < 0.05
    assert (truth.query("site_count == 3 and fragments_per_kb >= 100")["found"] == 3).mean() > least_right


@pytest.mark.parametrize(
    ("scenario", "least_found", "warning"),
    [
        ("null", 0, None),
        ("degraded", 0.3, "3' bias"),
        ("single_end", 0.15, None),
        ("one_v_one", 0, "no replicates"),
        ("long_ends_unspliced", 0.25, "unspliced"),
        ("short_ends", 0.25, None),
        ("dna", 0.2, "genomic DNA"),
        ("neighbours", 0.25, None),
        ("hidden_neighbours", 0.12, None),
        ("fade", 0.25, "fade"),
        ("gc", 0, "gene bodies"),
        ("outlier", 0.2, "'treated_3' is far noisier"),
        ("swapped", 0, "swapped labels"),
        ("duplicates", 0.1, "duplicate"),
        ("hidden_batch", 0.15, "go together"),
        ("curved_decay", 0.2, "3' bias"),
        ("insert_sizes", 0.2, None),
    ],
)
def test_artefacts_give_no_false_calls_and_are_named(experiment, scenario, least_found, warning):
    data = experiment(scenario=scenario, genes=700, seed=12)
    results = data.analyse()
    found = score(results.switches(), data.truth)
    assert_few_false(found)
    assert found.true_calls >= least_found * found.switching
    assert (results.switches()["status"] == "tested").sum() > 500
    assert results.switches().query("event != 'tandem' and call != 'none'").empty
    assert warning in warnings_of(results) if warning else not warnings_of(results)


def test_a_bump_in_one_groups_dna_is_no_intronic_site(experiment):
    switches = experiment(scenario="dna", dna=(1.0, 30.0), genes=1000, seed=21).analyse().switches()
    assert len(intronic := switches.query("event == 'intronic' and status == 'tested'")) > 10
    assert (intronic["call"] == "none").all()


def test_without_strands_a_spliced_transcript_past_a_short_annotation_is_no_longer_isoform(experiment):
    data = experiment(scenario="hidden_neighbours,short_ends", switching=0, genes=300, depth=1500, seed=22)
    switches = data.analyse().switches()
    assert (switches["status"] == "overlaps_neighbour").sum() > 80  # three in five genes have such a transcript
    assert (switches["call"] != "none").sum() <= 6


def test_tracks_at_any_scale_find_most_of_what_reads_find(experiment):
    options = {"genes": 400, "seed": 13, "library_type": "unstranded"}
    reads, tracks = experiment(**options), experiment(format="bedgraph", track_scale=(0.01, 1, 300), **options)
    of_reads, of_tracks = (score(data.analyse().switches(), data.truth) for data in (reads, tracks))
    assert_few_false(of_tracks)
    assert of_tracks.true_calls >= 0.7 * of_reads.true_calls > 0


def test_a_global_shift_is_kept_and_decay_is_not_taken_for_one(experiment):
    def shift(scenario):
        data = experiment(scenario=scenario, genes=700, seed=14)
        found = data.analyse().facts("changepoint")["contrasts"]["treated_vs_control"]
        return found, data.truth["delta_usage"].fillna(0).mean()

    found, true = shift("global_shortening,degraded")
    assert found["shift_high"] < 0
    assert 0.55 < found["shift"] / true < 1.1  # sites chosen blind miss a part of each change
    found, _ = shift("null,degraded")
    assert found["shift_low"] < 0 < found["shift_high"]


def test_blocking_on_donors_wins_back_the_power_even_with_a_pair_incomplete(experiment):
    data = experiment(scenario="donors", genes=700, seed=15)
    plain, blocked = (
        score(data.analyse(data.sheet[1:], **options).switches(), data.truth)
        for options in ({"hidden_factors": 0}, {"blocking": "donor"})  # else the donors are found as hidden factors
    )
    assert_few_false(blocked)
    assert blocked.true_calls > 2 * plain.true_calls + 5


def test_each_event_is_found_and_its_look_alikes_are_not(experiment):
    data = experiment(scenario="events", genes=1200, seed=16)
    switches = data.analyse(events="tandem,last_exon,intronic").switches()
    calls = judge_calls(switches, data.truth)
    assert_few_false(score(switches, data.truth))
    assert set(calls.query("verdict == 'true'")["kind"]) == {
        "tandem",
        "last_exon",
        "utr_intron",
        "intronic",
        "hidden_intronic",
    }
    assert calls["kind"].isin(["retained_intron", "promoter_change", "skipped_exon"]).sum() <= 2
    assert calls.query("verdict == 'true' and event != 'tandem'")["site_error"].median() < 30
    assert switches["region_id"].is_unique


def test_sites_upstream_of_the_last_exon_are_named_too(experiment):
    data = experiment(scenario="events", genes=400, depth=2000, seed=20, skip_genome=False)
    files = {"fasta": data.folder / "genome.fa", "polya_sites": data.folder / "atlas.bed"}
    calls = judge_calls(data.analyse(events="last_exon,intronic", **files).switches(), data.truth)
    for _, true in calls.query("verdict == 'true'").groupby("strand"):
        assert ((true["known_site"] - true["true_site"]).abs() <= 6).mean() > 0.5
        assert true["site_signal"].notna().mean() > 0.5
        assert (true["site"] == true["known_site"].fillna(true["site"])).all()


def test_count_tables_tell_the_events_apart(experiment):
    data = experiment(scenario="events", format="counts", genes=500, seed=17)
    switches = data.analyse(counts=data.folder / "counts.tsv", events="tandem,last_exon,intronic").switches()
    found = score(switches, data.truth)
    assert_few_false(found)
    assert found.true_calls > 0.6 * found.switching
    assert set(switches.query("call != 'none'")["event"]) == {"tandem", "last_exon", "intronic"}


def test_deep_three_site_genes_get_three_isoforms_whose_shares_add_up(experiment):
    data = experiment(scenario="three_sites", genes=300, depth=6000, bumps=0.3, seed=18)
    segments = data.analyse().table("treated_vs_control", "segments.tsv").groupby("gene_id")
    counted = data.truth["gene_id"].map(segments.size())
    assert (counted[data.truth["site_count"] == 3] == 3).mean() > 0.45  # many have an isoform of a few percent
    assert (counted[data.truth["site_count"] == 2] == 2).mean() > 0.9
    assert np.allclose(segments[["share_reference", "share_target"]].sum(), 1, atol=1e-4)


def test_a_switch_among_middle_sites_is_found(experiment):
    data = experiment(scenario="middle_sites", genes=500, depth=3000, seed=19)
    found = score(data.analyse().switches(), data.truth)
    assert_few_false(found)
    assert found.true_calls > 0.3 * found.switching
