"""The genome's sequence: the landscape's bases, with splice sites, poly(A) signals and decoys written in."""

import random
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from utrswitch.reference.genome import reverse_complement
from utrswitch.simulate.chromosomes import Chromosome
from utrswitch.simulate.gene import SimulatedGene
from utrswitch.simulate.landscape import Landscape
from utrswitch.simulate.streams import scalar_stream

A_STRETCH = 12
HEXAMERS = (b"AATAAA", b"ATTAAA", b"TATAAA", b"AGTAAA", b"AATACA", b"")  # a tenth of the sites have none
PROXIMAL_WEIGHTS = (45, 18, 8, 8, 6, 15)
DISTAL_WEIGHTS = (65, 17, 5, 5, 3, 5)
DECOY_SPACING = 1500  # of planted signals that no site follows; chance adds more


def chromosome_sequence(chromosome: Chromosome, landscape: Landscape, seed: int) -> np.ndarray:
    sequence = np.resize(np.roll(landscape.bases, -chromosome.phase), chromosome.size)
    view = sequence.data
    for gene in chromosome.genes:
        for start, word in _words(gene, scalar_stream(seed, "sequence", gene.gene_id)):
            ((left, right),) = gene.genomic(((start, start + len(word)),))
            view[left:right] = word if gene.strand == "+" else reverse_complement(word)
    return sequence


def _words(gene: SimulatedGene, rng: random.Random) -> Iterator[tuple[int, bytes]]:
    """Later words overwrite earlier ones."""
    for start in range(gene.exons[-1][0], gene.end, DECOY_SPACING):
        yield rng.randint(start, min(start + DECOY_SPACING, gene.end)), rng.choice(HEXAMERS[:2])
    for isoform in gene.isoforms:
        for (_, donor), (acceptor, _) in pairwise(isoform.exons):
            yield donor, b"GT"
            yield acceptor - 2, b"AG"
    if gene.stop is not None:
        yield gene.stop - 3, b"TAA"
    if gene.priming is not None:
        yield gene.priming - 1, b"C" + b"A" * A_STRETCH + b"G"
    for end in gene.ends:
        weights = DISTAL_WEIGHTS if end == gene.end else PROXIMAL_WEIGHTS
        yield end - round(rng.triangular(15, 32, 21)), rng.choices(HEXAMERS, weights)[0]
        yield end - 1, b"CG"  # no A on either side, so that a clipped tail starts at the site
        yield end + rng.randint(8, 20), b"TGTTTT"
