"""Hidden batches, silenced genes and facing genes are in the data as the manual says."""

import numpy as np
import pandas as pd
import pytest

from utrswitch.settings.simulation import SimulationSettings
from utrswitch.simulate.layout import made_up_genes
from utrswitch.simulate.transcriptome import build_transcriptome


def transcriptome(**options):
    settings = SimulationSettings(genes=200, **options)
    return {gene.gene_id: gene for gene in build_transcriptome(made_up_genes(settings), settings)}


@pytest.mark.parametrize(("replicates", "split"), [(3, [1, 2]), (4, [1, 3]), (10, [3, 7])])
def test_a_batch_moves_its_share_of_genes(simulation, replicates, split):
    steady = {"switching": 0, "one_site": 0, "three_sites": 0, "variation": 0, "expression_spread": 0, "depth": 1e5}
    options = {"hidden_batch": 0.3, "batch_shortening": 0, "format": "counts", "skip_genome": True}
    folder = simulation(genes=300, replicates=replicates, **steady, **options)
    sheet = pd.read_csv(folder / "samples.csv")
    in_batch = sheet["batch"] == "b"
    assert in_batch.groupby(sheet["condition"]).sum().tolist() == split
    counts = pd.read_table(folder / "counts.tsv").groupby("gene_id")[list(sheet["sample"])]
    log_odds = np.log(counts.last() / counts.first()).to_numpy()
    effect = log_odds[:, in_batch].mean(1) - log_odds[:, ~in_batch].mean(1)
    assert np.mean(abs(effect) > 0.3) == pytest.approx(0.3, abs=0.07)
    assert effect[abs(effect) > 0.3].mean() == pytest.approx(1.2, abs=0.1)


def test_a_silenced_gene_keeps_its_level_in_one_group_and_a_repeat_in_both():
    plain, genes = transcriptome(), transcriptome(silenced=0.5)
    silenced = [gene for gene in genes.values() if gene.kind == "silenced"]
    assert 60 < len(silenced) < 110
    for gene in silenced:
        repeat = genes[f"{gene.gene_id}R"]
        assert gene.site is None
        assert gene.density * np.exp(abs(gene.log_fold_change) / 2) == pytest.approx(plain[gene.gene_id].density)
        assert (repeat.log_fold_change, repeat.annotated) == (0, [])
        assert gene.exons[-1][0] <= abs(repeat.first_base - gene.first_base) <= gene.end - repeat.end


def test_a_facing_gene_runs_into_its_host_where_the_annotation_does_not():
    genes = transcriptome(facing_neighbours=1)
    for host in (gene for gene in genes.values() if gene.kind == "tandem"):
        facing = genes[f"{host.gene_id}N"]
        true, annotated = (
            abs(facing.position(end) - host.first_base) for end in (facing.end, facing.annotated[0][-1][1])
        )
        assert host.exons[-1][0] < true < host.end == annotated - 300
        assert 2 <= np.exp(abs(facing.log_fold_change)) <= 4


def test_close_sites_are_under_250_nt_apart():
    gaps = [np.diff(gene.ends).min() for gene in transcriptome(close_sites=1).values() if len(gene.ends) > 1]
    assert 80 <= min(gaps) < max(gaps) <= 250
