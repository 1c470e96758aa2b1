"""Samples run alone, at a cohort's sites, have the usage that they had in the cohort."""

import numpy as np
import pandas as pd
import pytest

import utrswitch
from utrswitch.files.result_tables import read_table

CHOSEN = ["control_1", "control_2", "control_3", "treated_1"]
KINDS = {
    "rnaseq": {"format": "coverage", "scenario": "events,three_sites", "decay_noise": 0.15, "unspliced": 0.02},
    "counts": {"format": "counts", "scenario": "events,three_sites"},
    "exact_ends": {"format": "coverage", "protocol": "3prime_reverse"},
    "piles": {"format": "coverage", "protocol": "3prime_forward"},
}


class Cohort:
    def __init__(self, folder, kind):
        self.folder, self.kind = folder, kind
        self.sheet = pd.read_csv(
            utrswitch.simulate_data(folder, genes=100, replicates=7, skip_genome=True, **KINDS[kind])
        )
        self.results = self.run("whole", self.sheet["sample"]).folder

    def run(self, name, samples, **options):
        self.sheet[self.sheet["sample"].isin(samples)].to_csv(self.folder / f"{name}.csv", index=False)
        options = {"annotation": self.folder / "genes.gtf", "skip_report": True} | options
        options |= {"counts": self.folder / "counts.tsv"} if self.kind == "counts" else {}
        return utrswitch.run(self.folder / f"{name}.csv", self.folder / name, **options)


@pytest.fixture(scope="module", params=KINDS)
def cohort(request, tmp_path_factory):
    return Cohort(tmp_path_factory.mktemp(request.param), request.param)


def usage_of(folder):
    return pd.concat([read_table(folder / name) for name in ("usage.tsv", "further_usage.tsv")], ignore_index=True)


def test_a_few_samples_keep_their_sites_and_values(cohort):
    alone = cohort.run("alone", CHOSEN, sites_from=cohort.results)
    whole, few = usage_of(cohort.results), usage_of(alone.folder)
    pd.testing.assert_frame_equal(few.iloc[:, : -len(CHOSEN)], whole.iloc[:, :-14])
    assert whole["region_id"].duplicated().any()
    assert (few[CHOSEN].isna() == whole[CHOSEN].isna()).mean(axis=None) > 0.99
    moves = (few[CHOSEN] - whole[CHOSEN]).abs()
    # Biases learnt from a hundred genes are rough. benchmarks/qtl.py measures this at a real size.
    for _, of_event in moves.groupby(whole["event"]):
        values = of_event.to_numpy(float)
        assert np.mean(values[~np.isnan(values)] < (1e-9 if cohort.kind in ("counts", "exact_ends") else 0.04)) > 0.95
    assert (alone.switches()["status"] == "tested").sum() > 30


def test_batches_at_the_same_sites_are_joined(cohort):
    names = cohort.sheet["sample"]
    first = cohort.run("first", names[::2])
    second = cohort.run("second", names[1::2], sites_from=first.folder)
    qtl = utrswitch.write_phenotypes([first, second], cohort.folder / "qtl")
    covariates = pd.read_table(qtl / "covariates.tsv", index_col=0)
    assert covariates.loc["run_2", names].tolist() == [0, 1] * 7
    with pytest.raises(utrswitch.InputError, match="Give each sample once"):
        utrswitch.write_phenotypes([first, cohort.results], cohort.folder / "twice")


def test_a_folder_with_no_sites_is_refused(cohort, request):
    with pytest.raises(utrswitch.InputError, match="repeat the run"):
        cohort.run("old", CHOSEN, sites_from=request.config.rootpath / "tests/stored/format_1")
