"""What is learnt of the libraries' shapes, and the changes that no switch can make, on simulations with known truth."""

import numpy as np
import pandas as pd
import pytest

import utrswitch
from utrswitch.settings.run import RunSettings
from utrswitch.simulate.score import score
from utrswitch.steps.changepoint_inputs import Inputs
from utrswitch.switching.constants import BIN

TANDEM = {"events": "tandem"}


def learnt(results):
    folder = results.folder
    settings = RunSettings(annotation=folder / "unused", events=("tandem",), threads=1)
    return Inputs(folder / "plan.json", settings, folder / "regions.tsv", folder / "coverage").source.learn()[0]


def test_each_library_has_its_own_ramp(experiment):
    biases = learnt(experiment(genes=400, fade=(40, 150), replicates=2).analyse(**TANDEM)).biases
    distance = (np.arange(biases.ramps.shape[1]) + 0.5) * BIN
    for ramp, fade in zip(biases.ramps, (40, 40, 150, 150), strict=True):
        assert np.abs(ramp - (distance / fade).clip(max=1)).mean() < 0.06
    assert biases.fade[2:] - biases.fade[:2] == pytest.approx(55, abs=15)


def test_sites_are_placed_at_the_foot_of_a_long_ramp(experiment):
    simulated = experiment(genes=300, fade=300, depth=1500, switching=0.3)
    found = score(simulated.analyse(**TANDEM).switches(), simulated.truth)
    assert found.true_calls > 30 and found.site_error < 50 and found.interval_cover > 0.85


def test_the_copies_in_a_lone_library_are_measured(experiment):
    simulated = experiment(genes=300, copies=4, replicates=1)
    clumping = learnt(simulated.analyse(simulated.sheet[:1], **TANDEM)).texture.clumping
    assert 3 < clumping < 9  # between equal clumps of 4 and geometric ones


def test_a_gene_that_is_switched_off_is_not_called(experiment):
    simulated = experiment(genes=300, silenced=0.3)
    switches = simulated.analyse(**TANDEM).switches().merge(simulated.truth[["gene_id", "kind"]])
    silenced, others = (switches[(switches["kind"] == "silenced") == flag] for flag in (True, False))
    assert (silenced["call"] == "none").all() and (silenced["status"] == "gene_silent").sum() > 30
    assert others["status"].isin(["gene_silent", "coverage_rises"]).mean() < 0.02


@pytest.mark.parametrize("options", [{"facing_neighbours": 0.3}, {"hidden_neighbours": 0.15, "short_ends": 0.3}])
def test_an_antisense_neighbour_makes_no_calls_without_strands(experiment, options):
    simulated = experiment(genes=400, library_type="unstranded", switching=0.3, **options)
    found = score(simulated.analyse(**TANDEM).switches(), simulated.truth)
    assert found.true_calls > 25 and found.false_calls <= 3


def test_the_surest_sites_of_a_real_track_are_known_ones(data, tmp_path):
    annotation = data / "annotation/ensembl_GRCh38_chr21.gff3.gz"
    utrswitch.run(data / "gtex_lung_chr21/samples.csv", tmp_path, annotation=annotation, skip_report=True, **TANDEM)
    sure = pd.read_csv(tmp_path / "usage.tsv", sep="\t").query("site_probability > 0.5")
    atlas = pd.read_csv(data / "pas_atlas/polyadb32_GRCh38_chr21.saf", sep="\t")
    known = atlas["GeneID"].str.split(";").str[4].astype(int)
    off = np.array([(known[atlas["Strand"] == row.strand] - row.site).abs().min() for row in sure.itertuples()])
    assert len(off) >= 15 and (off <= 50).mean() > 0.6  # chance gives 0.3
