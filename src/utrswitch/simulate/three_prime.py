"""Fragments of 3'-end sequencing: at the sites, at A-rich stretches, and astray."""

from typing import NamedTuple

import numpy as np

from utrswitch.settings.simulation import SimulationSettings
from utrswitch.simulate.chromosomes import MRNA, Chromosome, abundances
from utrswitch.simulate.fragments import Fragments
from utrswitch.simulate.samples import SimulatedSample
from utrswitch.simulate.sequence import A_STRETCH
from utrswitch.simulate.streams import array_stream

WOBBLE = 8  # cleavage lies within this many bases of the site
LEAST_ALIGNED = 25


class PrimedEnds(NamedTuple):
    """One item a molecule, or a read of it. Places are in its transcript."""

    molecule: np.ndarray
    end: np.ndarray
    cleavage: np.ndarray
    is_stray: np.ndarray


def three_prime_fragments(chromosome: Chromosome, sample: SimulatedSample, settings: SimulationSettings) -> Fragments:
    rng = array_stream(settings.seed, "fragments", chromosome.name, sample.name)
    expected = abundances(chromosome, sample, settings) * (chromosome.source == MRNA) / sample.copies
    strength = priming(chromosome, settings)[1]
    true, primed, stray = (
        np.repeat(np.arange(len(expected)), rng.poisson(expected * share))
        for share in (1 - settings.strays, strength, settings.strays)
    )
    return fragments_at(primed_ends(true, primed, stray, chromosome, settings, rng), sample, settings, rng)[0]


def primed_ends(
    true: np.ndarray,
    primed: np.ndarray,
    stray: np.ndarray,
    chromosome: Chromosome,
    settings: SimulationSettings,
    rng: np.random.Generator,
) -> PrimedEnds:
    """Where the primer sat on these molecules: at the tail, at an A-rich stretch, or anywhere."""
    stretch = priming(chromosome, settings)[0]
    wobble = np.rint(rng.laplace(0, 1.5, len(true))).astype(np.int64).clip(-WOBBLE, WOBBLE)
    molecule = np.concatenate([true, primed, stray])
    anywhere = rng.integers(chromosome.length[stray])
    end = np.concatenate([chromosome.length[true] + wobble, stretch[primed], anywhere])
    # The primer's As align to an A-rich stretch, so only what overhangs it is clipped.
    cleavage = end + np.repeat((0, A_STRETCH, 0), (len(true), len(primed), len(stray)))
    return PrimedEnds(molecule, end, cleavage, np.arange(len(end)) >= len(true) + len(primed))


def fragments_at(
    ends: PrimedEnds, sample: SimulatedSample, settings: SimulationSettings, rng: np.random.Generator
) -> tuple[Fragments, np.ndarray]:
    """Also returns which of the ends each fragment is of."""
    molecule, end, cleavage, is_stray = ends
    if settings.protocol == "3prime_reverse":
        stop = end + rng.integers(3, 21, len(end)) * (rng.random(len(end)) < settings.tails) * ~is_stray
        start = stop - settings.read_length
    else:
        short = rng.random(len(end)) < settings.tails
        distance = settings.read_length + rng.gamma(2, sample.insert / 4, len(end)).astype(np.int64)
        start = end - np.where(short, rng.integers(LEAST_ALIGNED, settings.read_length, len(end)), distance)
        start = np.where(is_stray, end - settings.read_length, start)
        stop = start + settings.read_length
    fits = np.flatnonzero(start >= 0)
    fits = fits[np.argsort(molecule[fits], kind="stable")]
    return Fragments(molecule[fits], start[fits], stop[fits], cleavage[fits]), fits


def priming(chromosome: Chromosome, settings: SimulationSettings) -> tuple[np.ndarray, np.ndarray]:
    """For each molecule, where its A-rich stretch starts and the share of reads that prime there."""
    genes = chromosome.genes
    into_last_exon = np.array([-1 if gene.priming is None else gene.priming - gene.exons[-1][0] for gene in genes])
    stretch = chromosome.anchor + into_last_exon[chromosome.gene]
    strength = array_stream(settings.seed, "priming", chromosome.name).uniform(0.05, 0.3, len(genes))
    reaches = np.zeros(len(stretch), bool)
    reaches[chromosome.source == MRNA] = [
        gene.priming is not None and isoform.end > gene.priming for gene in genes for isoform in gene.isoforms
    ]
    return stretch, strength[chromosome.gene] * reaches
