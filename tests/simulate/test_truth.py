"""The reads hold what the truth and the settings say."""

import numpy as np
import pandas as pd
import pysam
import pytest
from hypothesis import given
from hypothesis import strategies as st

from utrswitch.coverage.ends import REVERSE, RIGHT, TAIL
from utrswitch.reference.signals import find_signals
from utrswitch.settings.simulation import SimulationSettings
from utrswitch.simulate.layout import made_up_genes
from utrswitch.simulate.score import read_truth
from utrswitch.simulate.transcriptome import build_transcriptome

QUIET = {
    "format": "coverage",
    "bumps": 0,
    "variation": (0,),
    "library_effect": 0,
    "decay_noise": 0,
    "expression_spread": 0,
    "depth": 20_000,
}
ONE_SITE = {**QUIET, "switching": 0, "one_site": 1, "three_sites": 0}


def density(folder, sample="treated_1"):
    """A function of a gene, a 1-based position and offsets from it along the RNA: fragment ends at each base."""
    rows = pd.read_parquet(folder / f"samples/{sample}.parquet")
    kinds = {"+": RIGHT | REVERSE, "-": 0}
    tracks = {strand: np.zeros(rows["position"].max() + 10_000) for strand in kinds}
    for strand, kind in kinds.items():
        chosen = rows[rows["kind"] & (RIGHT | REVERSE | TAIL) == kind]
        np.add.at(tracks[strand], chosen["position"], chosen["count"])
    return lambda gene, at, *span: tracks[gene.strand][
        int(at) - 1 + np.arange(*span) * (1 if gene.strand == "+" else -1)
    ]


def genes_of(folder):
    return list(read_truth(folder / "truth.tsv").itertuples())


@pytest.mark.parametrize("sample", ["control_1", "treated_1"])
def test_coverage_steps_down_to_the_true_usage(simulation, sample):
    folder = simulation(**QUIET, switching=1, three_sites=0)
    ends = density(folder, sample)
    for gene in genes_of(folder):
        usage = gene.usage_reference if sample == "control_1" else gene.usage_target
        assert ends(gene, gene.site, 1, 241).sum() / ends(gene, gene.site, -240, 0).sum() == pytest.approx(
            usage, abs=0.1
        )
        assert (gene.direction == "shortened") == (gene.usage_target < gene.usage_reference)


def test_fragments_reach_the_last_base_and_no_further(simulation):
    folder = simulation(**ONE_SITE)
    ends = density(folder)
    assert {gene.strand for gene in genes_of(folder)} == {"+", "-"}
    for gene in genes_of(folder):
        assert np.flatnonzero(ends(gene, gene.distal_end, -20, 100)).max() == 20


@pytest.mark.parametrize(
    ("artefact", "part", "whole", "ratio"),
    [
        ({}, (-700, -600), (-200, -100), 1),
        ({"decay": (0, 1)}, (-700, -600), (-200, -100), np.exp(-0.5)),
        ({"fade": (0, 150)}, (-150, 0), (-450, -300), 0.5),
        ({"unspliced": (0, 0.2)}, (100, 400), (-400, -100), 0.2 / 1.2),
    ],
)
def test_artefacts_have_their_stated_size(simulation, artefact, part, whole, ratio):
    folder = simulation(**ONE_SITE, **artefact, genes=30)
    ends, genes = density(folder), genes_of(folder)
    seen = [sum(ends(gene, gene.distal_end, *span).sum() for gene in genes) for span in (part, whole)]
    assert seen[0] / seen[1] == pytest.approx(ratio, rel=0.2)


def test_dna_lies_between_the_genes(simulation):
    folder = simulation(**ONE_SITE, dna=(20,))
    ends = density(folder)
    assert np.mean([ends(gene, gene.distal_end, 1000, 5000) for gene in genes_of(folder)]) == pytest.approx(
        0.02, rel=0.25
    )


def test_library_effects_have_their_stated_size(simulation):
    folder = simulation(**ONE_SITE | {"library_effect": 0.2, "depth": 5000}, genes=150)
    ends = density(folder)
    long = [gene for gene in genes_of(folder) if abs(gene.distal_end - gene.last_exon_start) > 1000]
    halves = np.array([ends(gene, gene.distal_end, -1000, 0).reshape(2, 500).sum(axis=1) for gene in long])
    assert np.diff(np.log(halves)).std() == pytest.approx(0.2, rel=0.2)


def test_bumps_are_shared_by_libraries(simulation):
    folder = simulation(**ONE_SITE | {"bumps": 1})
    gene = genes_of(folder)[0]
    profiles = [density(folder, name)(gene, gene.distal_end, -600, 0) for name in ("control_1", "treated_1")]
    assert np.corrcoef(profiles)[0, 1] > 0.7


def test_three_prime_reads_pile_up_at_sites_and_decoys(simulation):
    folder = simulation(**QUIET, protocol="3prime_reverse", priming=1, tails=0)
    ends, sites = density(folder), pd.read_csv(folder / "true_sites.tsv", sep="\t")
    piles = np.array([ends(site, site.position, -8, 9) for site in sites.itertuples()])
    assert sites["is_decoy"].any()
    assert (piles.argmax(axis=1) == 8).all()
    total = pd.read_parquet(folder / "samples/treated_1.parquet")["count"].sum() / 2
    assert 1 - piles.sum() / total == pytest.approx(0.005, abs=0.002)


def test_most_sites_follow_a_signal_and_decoys_precede_as(simulation):
    folder = simulation(genes=100, format="counts")
    genome, has_signal = pysam.FastaFile(str(folder / "genome.fa")), []
    for site in pd.read_csv(folder / "true_sites.tsv", sep="\t").itertuples():
        if site.strand == "+":
            around = genome.fetch(site.chrom, site.position - 40, site.position + 10)
        else:
            around = genome.fetch(site.chrom, site.position - 11, site.position + 39)
            around = around[::-1].translate(str.maketrans("ACGT", "TGCA"))
        assert around.endswith("A" * 10) == site.is_decoy
        has_signal += [] if site.is_decoy else [len(find_signals(around[:40].encode())[0]) > 0]
    assert 0.8 < np.mean(has_signal) < 0.99


def test_an_artefact_leaves_the_truth_as_it_was(simulation):
    clean, spoilt = (
        read_truth(simulation(genes=50, format="counts", scenario=names) / "truth.tsv")
        for names in ("clean", "degraded,hidden_neighbours,dna,outlier")
    )
    assert clean.equals(spoilt)


@given(st.integers(0, 10**6), st.sampled_from(["events", "middle_sites", "three_sites"]), st.floats(0.1, 0.8))
def test_isoforms_are_sound_and_only_switches_move_usage(seed, scenario, most):
    settings = SimulationSettings(seed=seed, scenario=scenario, genes=20, switching=0.5, max_change=most)
    for gene in build_transcriptome(made_up_genes(settings), settings):
        shares = np.array([(isoform.reference, isoform.target) for isoform in gene.isoforms])
        assert (shares > 0).all()
        assert np.allclose(shares.sum(axis=0), 1)
        assert all((np.diff(np.ravel(isoform.exons)) > 0).all() for isoform in gene.isoforms)
        changes = {end: abs(np.diff(gene.usage(end))[0]) for end in gene.ends}
        if gene.site is None:
            assert max(changes.values()) < 1e-12
        else:
            assert 0.1 - 1e-9 <= changes[gene.site] == max(changes.values()) <= most + 1e-9
