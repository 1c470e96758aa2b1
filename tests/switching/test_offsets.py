"""The offsets of splits, against a plain twin that lays each isoform's reads out bin by bin."""

from dataclasses import replace

import numpy as np
import pytest

from utrswitch.settings.run import RunSettings
from utrswitch.steps.changepoint_inputs import Inputs
from utrswitch.switching.bias.fit import body_distances
from utrswitch.switching.counting.layout import BIN
from utrswitch.switching.events.tandem import TandemBatch
from utrswitch.switching.test.controls import decay_surprise

DENSITY, USAGE = 40.0, 0.4  # reads a base at the 3' end; the longer isoform's share


@pytest.fixture(scope="module")
def learnt(experiment):
    """The model and the first batch of a small run, to put other counts into."""
    data = experiment(genes=60, replicates=(1,), one_site=1.0, three_sites=0.0, switching=0.0, depth=3000, seed=41)
    folder = data.analyse(events="tandem").folder
    settings = RunSettings(annotation=data.folder / "genes.gtf", events=("tandem",), threads=1)
    inputs = Inputs(folder / "plan.json", settings, folder / "regions.tsv", data.folder / "samples")
    model, _, work = inputs.source.learn()
    return inputs.regions, model, work.tandem[0]()


def laid_out(learnt, slope=0.0, dna=0.0):
    """Two libraries with the same two isoforms. The second decays by `slope` a kb, or has DNA. There is no noise."""
    regions, model, batch = learnt
    binned, slopes, background = batch.binned, np.array([-slope, slope]) / 2, np.array([0, dna])
    counts = np.outer(background, binned.exposure)
    for region, (first, end) in enumerate(zip(binned.first, batch.outlines.end // BIN, strict=True)):
        before = np.arange(-len(binned.body[region]), 0) * 20 + 10  # the middles of the body's windows, in bins
        columns = zip([*binned.body[region], *range(first, first + end)], [*before, *np.arange(end) + 0.5], strict=True)
        for column, place in columns:
            for stop, share in ((end // 2, 1 - USAGE), (end, USAGE)):
                if place < stop:
                    decay = np.exp(-slopes * (stop - place) * BIN / 1000)
                    counts[:, column] += DENSITY * share * decay * binned.exposure[column]
    old = model.biases
    biases = replace(
        old,
        dispersion=np.ones(2),
        slopes=slopes[:, None] + 0 * old.slopes,
        mean_slopes=0 * old.mean_slopes,
        ramp=np.ones(old.ramp.shape),
        ramps=np.ones(old.ramps.shape),
        background=np.column_stack([background, [0, 0]]),
    )
    return TandemBatch(regions, replace(binned, counts=counts), biases, model.texture, batch.landmarks)


@pytest.mark.parametrize("artefact", [{"slope": 0.4}, {"dna": 5.0}])
def test_offsets_are_the_log_odds_that_an_artefact_alone_gives(learnt, artefact):
    splits = laid_out(learnt, **artefact).splits
    plain, offset = np.diff(np.log(splits.distal / splits.proximal))[:, 0], np.diff(splits.offset)[:, 0]
    assert len(plain) > 500
    assert np.mean(np.abs(plain)) > 0.08
    assert np.mean(np.abs(offset - plain)) < 0.1 * np.mean(np.abs(plain))


def test_a_gene_whose_body_decays_unlike_the_rest_is_trusted_less(learnt):
    batch = laid_out(learnt, slope=0.4)
    binned, counts = batch.binned, batch.binned.counts.copy()
    odd = binned.exposure[binned.body].sum(1).argmax()
    counts[1, binned.body[odd]] *= np.exp(-0.8 * body_distances(binned)[odd])  # three times the libraries' difference
    usual, surprised = (decay_surprise(replace(binned, counts=own), batch.biases) for own in (binned.counts, counts))
    assert usual[odd] < 0.6
    assert surprised[odd] > 2
