"""From tests to calls, at a mixed directional false discovery rate."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from pathlib import Path

import numpy as np
import pandas as pd

from utrswitch.errors import InputError
from utrswitch.files.notes import Notes, write_notes
from utrswitch.files.result_tables import write_table
from utrswitch.results.isoforms import SPLICED_EVENTS
from utrswitch.results.run_file import refuse_finished_run
from utrswitch.settings.switching import CallSettings
from utrswitch.stats.fdr import benjamini_hochberg, null_share
from utrswitch.switching.constants import SELDOM
from utrswitch.switching.test.directional import directional_calls
from utrswitch.switching.test.tables import COUNT_COLUMNS, SWITCH_COLUMNS, read_tests


def mdfdr(tests: Sequence[Path], outdir: Path, settings: CallSettings) -> Notes:
    """Write `switches.tsv` and `genes.tsv` into each contrast's folder under `outdir`."""
    refuse_finished_run(outdir)
    loaded = [read_tests(path) for path in tests]
    if len({contrast for _, contrast, _ in loaded}) < len(loaded) or len({method for *_, method in loaded}) > 1:
        raise InputError(f"{', '.join(map(str, tests))}: give one file a contrast, all from one run.")
    used = {field.name: asdict(settings)[field.name] for field in fields(CallSettings)}
    for table, contrast, method in loaded:
        switches = call_switches(table, method, settings)
        write_table(switches, outdir / contrast / "switches.tsv")
        write_table(summarise_genes(switches), outdir / contrast / "genes.tsv")
    notes = Notes([], used | {"fdr_by_kind": True})
    write_notes(outdir, "mdfdr", notes)
    return notes


def call_switches(tests: pd.DataFrame, method: str, settings: CallSettings) -> pd.DataFrame:
    """Each kind of event is a family of its own, so that the calls of one do not depend on which others were tested."""
    kinds = [_call_kind(own, method, settings) for _, own in tests.groupby("event")]
    return pd.concat(kinds).sort_index() if kinds else tests.reindex(columns=SWITCH_COLUMNS)


def _call_kind(tests: pd.DataFrame, method: str, settings: CallSettings) -> pd.DataFrame:
    switches = tests.reindex(columns=SWITCH_COLUMNS)
    p_value, shorter = switches["p_value"].to_numpy(float), switches["odds_ratio"].to_numpy(float) < 1
    # Null p-values are only about uniform, so a tenth of the adaptive level is held back.
    nulls = min(null_share(p_value) / (1 - SELDOM), 1) if method == "calibrated" else 1.0
    switches["q_value"] = q_value = np.maximum(benjamini_hochberg(p_value) * nulls, p_value)
    asked = (q_value <= settings.alpha) & (
        shorter != (settings.direction == "lengthening") if settings.direction != "both" else True
    )
    p_direction = np.ones(len(tests))
    if asked.any():
        test = _fisher if method == "published" else _moderated
        p_direction[asked] = test(tests[asked], shorter[asked], settings.min_odds_ratio)
    called = asked & directional_calls(p_value, p_direction, settings.alpha / nulls)
    called &= np.abs(switches["delta_usage"].to_numpy(float)) >= settings.min_delta_usage
    switches["call"] = np.where(called, np.where(shorter, "shortened", "lengthened"), "none")
    return switches


def _moderated(tests: pd.DataFrame, shorter: np.ndarray, odds_ratio: float) -> np.ndarray:
    from scipy.special import ndtr

    beyond = np.where(shorter, -1, 1) * tests["effect"] - np.log(odds_ratio)
    return np.asarray(ndtr(-beyond / tests["standard_error"]))


def _fisher(tests: pd.DataFrame, shorter: np.ndarray, odds_ratio: float) -> np.ndarray:
    from utrswitch.switching.published.fisher import fisher_greater

    table = tests[list(COUNT_COLUMNS)].to_numpy(np.int64).T
    a, b, c, d = np.where(shorter, table[[2, 3, 0, 1]], table)
    return fisher_greater(a, b, c, d, odds_ratio)


def summarise_genes(switches: pd.DataFrame) -> pd.DataFrame:
    """A row for each gene with a test. Its p-value is Simes's over all its regions, and its calls go by kind."""
    tested = switches[switches["p_value"].notna()].sort_values("p_value", kind="stable")
    by_gene = tested.groupby("gene_id")
    tested = tested.assign(simes=tested["p_value"] * by_gene["gene_id"].transform("size") / (by_gene.cumcount() + 1))
    genes = tested.groupby("gene_id").agg(
        gene_name=("gene_name", "first"), regions_tested=("simes", "size"), p_value=("simes", "min")
    )
    genes["q_value"] = benjamini_hochberg(genes["p_value"].to_numpy(float))
    called = tested[tested["call"] != "none"].sort_values("event")
    genes["events_called"] = called.drop_duplicates(["gene_id", "event"]).groupby("gene_id")["event"].agg(";".join)
    calls = {"call": ~called["event"].isin(SPLICED_EVENTS)}
    calls |= {f"call_{event}": called["event"] == event for event in SPLICED_EVENTS}
    for column, own in calls.items():
        ways = called[own].drop_duplicates(["gene_id", "call"]).groupby("gene_id")["call"]
        genes[column] = ways.first().mask(ways.size() > 1, "mixed").reindex(genes.index, fill_value="none")
    columns = ["gene_id", "gene_name", "regions_tested", "events_called", "p_value", *calls, "q_value"]
    return genes.reset_index().sort_values(["p_value", "gene_id"])[columns]
