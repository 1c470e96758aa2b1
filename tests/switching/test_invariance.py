"""What must not change a result, and what every table must hold."""

import numpy as np
import pandas as pd
import pytest

from utrswitch.commands.main import main
from utrswitch.coverage.sample_file import write_reads
from utrswitch.files.result_tables import read_table
from utrswitch.results.reader import Results
from utrswitch.settings.run import RunSettings
from utrswitch.steps.run import run
from utrswitch.switching.events import read_source
from utrswitch.switching.test.tables import SWITCH_COLUMNS

SIZE = 20_000
EVENTS = "tandem,last_exon,intronic"
TABLES = ["usage.tsv", *(f"treated_vs_control/{name}.tsv" for name in ("switches", "sample_usage", "segments"))]


def tables_of(folder):
    return [(folder / name).read_text() for name in TABLES]


def one_gene(folder, mirrored, method, depth=(1, 1, 1, 1)):
    """Exons 1000-2000 and 5000-7000, with a site 800 nt into the last. The target uses it more."""
    rng, rows = np.random.default_rng(5), []
    folder.mkdir()
    for number, scale in enumerate(depth):
        distal = int(scale * (500 if number < 2 else 120))
        ends = np.concatenate([rng.integers(5000, 5800, int(500 * scale)), rng.integers(5800, 7000, distal)]) + 1
        start, end = (SIZE - ends, SIZE - ends + 100) if mirrored else (ends - 100, ends)
        reverse = np.full(len(ends), mirrored)
        write_reads(
            folder / f"s{number}.parquet", {"c": SIZE}, 0 * ends, start, end, reverse, paired=True, read_length=50
        )
        rows.append((f"s{number}", "control" if number < 2 else "treated", f"s{number}.parquet", "forward"))
    pd.DataFrame(rows, columns=["sample", "condition", "coverage", "strandedness"]).to_csv(
        folder / "s.csv", index=False
    )
    exons = [(SIZE - end, SIZE - start) if mirrored else (start, end) for start, end in ((1000, 2000), (5000, 7000))]
    attributes, strand = 'gene_id "G"; transcript_id "T";', "-" if mirrored else "+"
    lines = [f"c\tx\texon\t{start + 1}\t{end}\t.\t{strand}\t.\t{attributes}\n" for start, end in exons]
    (folder / "genes.gtf").write_text("".join(lines))
    run(folder / "s.csv", folder / "out", RunSettings(annotation=folder / "genes.gtf", method=method, skip_report=True))
    return Results(folder / "out").switches().iloc[0]


@pytest.mark.parametrize("method", ["published", "calibrated"])
def test_a_gene_and_its_mirror_image_give_mirrored_results(tmp_path, method):
    plus, minus = (one_gene(tmp_path / str(mirrored), mirrored, method) for mirrored in (False, True))
    assert plus["call"] == "shortened"
    assert plus["site_low"] <= 5800 <= plus["site_high"]
    assert plus["delta_usage"] == pytest.approx(-0.5, abs=0.1)
    same = ["reads_reference", "reads_target", "delta_usage", "odds_ratio", "p_value", "call"]
    assert list(plus[same]) == list(minus[same])
    assert list(plus[["site", "site_low", "end_used"]]) == list(SIZE + 1 - minus[["site", "site_high", "end_used"]])


def test_the_published_test_counts_every_fragment(tmp_path):
    row = one_gene(tmp_path / "gene", False, "published")
    assert (row["reads_reference"], row["reads_target"]) == (2000, 1240)


def test_a_sample_with_next_to_no_reads_weakens_a_test_and_does_not_remove_it(tmp_path):
    whole, weak = (one_gene(tmp_path / str(scale), False, "calibrated", (1, scale, 1, 1)) for scale in (1, 0.002))
    assert weak["status"] == "tested"
    assert whole["p_value"] < weak["p_value"] < 0.05


@pytest.fixture(scope="module")
def small(experiment):
    return experiment(scenario="events", genes=120, seed=21)


@pytest.mark.parametrize("options", [{"events": EVENTS}, {"method": "published"}])
def test_threads_and_row_order_change_nothing(small, options):
    first, second = small.analyse(**options), small.analyse(small.sheet[::-1], threads=3, **options)
    assert tables_of(first.folder) == tables_of(second.folder)


@pytest.mark.parametrize("options", [{"events": EVENTS}, {"method": "published"}])
def test_swapping_the_reference_turns_the_effects_round(small, options):
    forward, backward = (small.analyse(reference=name, **options).switches() for name in ("control", "treated"))
    assert forward["p_value"].to_numpy() == pytest.approx(backward["p_value"].to_numpy(), rel=1e-4, nan_ok=True)
    assert forward["odds_ratio"].to_numpy() == pytest.approx(
        1 / backward["odds_ratio"].to_numpy(), rel=1e-4, nan_ok=True
    )


@pytest.mark.parametrize("options", [{"events": EVENTS}, {"method": "published"}, {"events": "intronic"}])
def test_every_region_has_a_row_and_every_gap_a_reason(small, options):
    results = small.analyse(**options)
    switches = results.switches()
    assert list(switches.columns) == SWITCH_COLUMNS
    assert set(results.regions) <= set(switches["region_id"])
    tested = switches[switches["status"] == "tested"]
    assert tested[SWITCH_COLUMNS[: SWITCH_COLUMNS.index("site_signal")]].notna().all().all()
    assert switches["p_value"].notna().sum() == len(tested) > 0
    assert set(tested["event"]) <= set(options.get("events", "tandem").split(","))
    assert (tested["site"].between(tested["site_low"], tested["site_high"])).all()
    assert tested[["usage_reference", "usage_target"]].stack().between(0, 1).all()
    called = tested[tested["call"] != "none"]
    assert ((called["call"] == "shortened") == (called["delta_usage"] < 0)).all()


def test_nothing_to_test_still_gives_whole_tables(small):
    results = small.analyse(min_reads=10**7, events=EVENTS)
    assert set(results.switches()["status"]) == {"too_few_reads"}
    assert results.sample_usage().empty


def test_one_condition_gives_usage_and_quality_alone(small):
    results = small.analyse(small.sheet.query("condition == 'control'"))
    assert not results.plan.contrasts
    assert np.isfinite(results.sample_values("usage.tsv")).mean() > 0.5
    assert len(results.table("qc", "samples.tsv")) == 3


@pytest.mark.parametrize("options", [{"events": EVENTS}, {"method": "published"}])
def test_shards_and_stages_give_the_tables_of_one_pass(experiment, tmp_path, monkeypatch, options):
    data = experiment(scenario="events", genes=40, replicates=(13,), depth=200, seed=22)
    whole = data.analyse(**options)
    assert whole.plan.shards > 1
    monkeypatch.setattr(read_source, "_SHARD_BASES", 1000)  # so that every shard gets regions
    inputs = {"plan": "plan.json", "regions": "regions.tsv", "coverage": "coverage", "libraries": "libraries.json"}
    command = ["changepoint", f"--work={tmp_path / 'work'}", f"--outdir={tmp_path}"]
    command += [f"--{name}={whole.folder / file}" for name, file in inputs.items()]
    command += [f"--{name}={value}" for name, value in options.items()]
    assert main([*command, "--stage=fit"]) == 0
    assert main([*command, "--stage=gather"]) == 1
    for shard in range(whole.plan.shards):
        assert main([*command, "--stage=test", f"--shard={shard}"]) == 0
    assert main([*command, "--stage=gather"]) == 0
    assert main(["mdfdr", f"--tests={tmp_path / 'treated_vs_control' / 'tests.parquet'}", f"--outdir={tmp_path}"]) == 0
    for name in TABLES:
        pd.testing.assert_frame_equal(read_table(tmp_path / name), read_table(whole.folder / name), rtol=1e-4)


@pytest.mark.parametrize("method", ["calibrated", "published"])
def test_mdfdr_options_narrow_the_calls(experiment, tmp_path, method):
    results = experiment(genes=200, depth=2000, switching=0.4, seed=23).analyse(method=method)

    def calls(*options):
        tests = results.folder / "treated_vs_control" / "tests.parquet"
        assert main(["mdfdr", f"--tests={tests}", f"--outdir={tmp_path}", *options]) == 0
        return read_table(tmp_path / "treated_vs_control" / "switches.tsv").query("call != 'none'")

    usual = calls()
    assert usual.equals(results.switches().query("call != 'none'"))
    assert calls("--direction=shortening").equals(usual.query("call == 'shortened'"))
    assert calls("--direction=lengthening").equals(usual.query("call == 'lengthened'"))
    assert calls("--min-delta-usage=0.3").equals(usual[usual["delta_usage"].abs() >= 0.3])
    strong = calls("--min-odds-ratio=2")
    assert 0 < len(strong) < len(usual)
    assert (np.abs(np.log(strong["odds_ratio"])) > np.log(2)).all()
    assert 0 < len(calls("--alpha=0.001")) < len(usual)


def test_mdfdr_refuses_a_file_that_is_not_tests(tmp_path, capsys):
    (tmp_path / "tests.parquet").write_text("region_id\n")
    assert main(["mdfdr", f"--tests={tmp_path / 'tests.parquet'}", f"--outdir={tmp_path / 'out'}"]) == 1
    assert "tests.parquet: this is not" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_mdfdr_leaves_a_finished_run_as_it_is(small, capsys):
    folder = small.analyse().folder
    before, tests = tables_of(folder), folder / "treated_vs_control" / "tests.parquet"
    assert main(["mdfdr", f"--tests={tests}", f"--outdir={folder}", "--alpha=1"]) == 1
    assert "out of step" in capsys.readouterr().err
    assert tables_of(folder) == before
