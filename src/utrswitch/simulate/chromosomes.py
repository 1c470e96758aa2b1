"""A chromosome's molecules as flat arrays, and how much of each a library holds."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from utrswitch.reference.region import Blocks
from utrswitch.settings.simulation import SimulationSettings
from utrswitch.simulate.gene import SimulatedGene, ending_at
from utrswitch.simulate.landscape import PERIOD
from utrswitch.simulate.layout import MARGIN
from utrswitch.simulate.samples import SimulatedSample
from utrswitch.simulate.streams import array_stream

MRNA, UNSPLICED, DNA = range(3)
SPARE = 16  # blocks go this far past each 3' end, since cleavage is not exact
READ_THROUGH = 4000


@dataclass(frozen=True)
class Chromosome:
    name: str
    size: int
    phase: int  # where base 0 lies in the landscape
    genes: list[SimulatedGene]
    # For each block, in genomic order within its molecule:
    block_start: np.ndarray
    block_offset: np.ndarray  # bases in all the blocks before it; one longer, to hold the total
    # For each molecule:
    first_block: np.ndarray  # one longer, to hold the number of blocks
    length: np.ndarray
    minus: np.ndarray
    source: np.ndarray  # MRNA, UNSPLICED or DNA
    gene: np.ndarray
    anchor: np.ndarray  # its bases before the last exon, so that isoforms meet the same library effects
    reference: np.ndarray  # its share of the gene
    target: np.ndarray


def make_chromosomes(genes: list[SimulatedGene], settings: SimulationSettings) -> list[Chromosome]:
    ordered = sorted(genes, key=lambda gene: (len(gene.chrom), gene.chrom))
    return [_chromosome(name, list(group), settings) for name, group in groupby(ordered, lambda gene: gene.chrom)]


def _chromosome(name: str, genes: list[SimulatedGene], settings: SimulationSettings) -> Chromosome:
    size = max(max(gene.first_base, gene.position(gene.end)) for gene in genes if "neighbour" not in gene.kind) + MARGIN
    molecules: list[tuple[Blocks, bool, int, int, int, float, float]] = []
    for index, gene in enumerate(genes):
        kinds = [(isoform.exons, MRNA, isoform.reference, isoform.target) for isoform in gene.isoforms]
        if any(settings.unspliced):
            beyond = 0 if "neighbour" in gene.kind else READ_THROUGH
            kinds.append((((0, gene.end + beyond),), UNSPLICED, 1.0, 1.0))
        for exons, source, *shares in kinds:
            blocks = gene.genomic(ending_at(exons, exons[-1][1] + SPARE))
            molecules.append((blocks, gene.strand == "-", source, index, _anchor(gene, exons), shares[0], shares[1]))
    if any(settings.dna):
        molecules += [(((0, size),), minus, DNA, 0, 0, 1.0, 1.0) for minus in (False, True)]
    blocks_of, *columns = zip(*molecules, strict=True)
    starts, ends = np.array([block for blocks in blocks_of for block in blocks]).T.copy()
    offset = np.append(0, np.cumsum(ends - starts))
    first = np.append(0, np.cumsum([len(blocks) for blocks in blocks_of]))
    phase = int(array_stream(settings.seed, "phase", name).integers(PERIOD))
    length = np.diff(offset[first]) - SPARE
    return Chromosome(name, size, phase, genes, starts, offset, first, length, *map(np.array, columns))


def _anchor(gene: SimulatedGene, exons: Blocks) -> int:
    last_start = gene.exons[-1][0]
    reaching = exons if exons[-1][1] > last_start else gene.exons
    return sum(min(end, last_start) - start for start, end in reaching if start < last_start)


def abundances(chromosome: Chromosome, sample: SimulatedSample, settings: SimulationSettings) -> np.ndarray:
    """For each molecule, the expected fragments per base (RNA-seq) or in all (3'-end reads), before any bias."""
    genes, gene, source = chromosome.genes, chromosome.gene, chromosome.source
    fixed = array_stream(settings.seed, "genes", chromosome.name)
    own = array_stream(settings.seed, "biology", chromosome.name, sample.name)
    donor = array_stream(settings.seed, "donor", chromosome.name, sample.donor)
    variability, unspliced = np.exp(fixed.normal(0, (0.4, 0.3), (len(genes), 2))).T
    unspliced = unspliced * [each.unspliced for each in genes]
    otherwise = (0.0, 0.0) if sample.alleles else (sample.dose, sample.dose)
    usage_dose, level_dose = np.array([sample.alleles.get(each.gene_id, otherwise) for each in genes]).T
    log_level = np.array([each.log_fold_change for each in genes]) * (level_dose - 0.5)
    log_level += 0.2 * own.standard_normal(len(genes)) + 0.3 * settings.donor_effect * donor.standard_normal(len(genes))
    level = np.array([each.density for each in genes]) * np.exp(log_level) * sample.size
    is_mrna = source == MRNA
    noise = np.zeros(len(gene))
    noise[is_mrna] = sample.variation * variability[gene[is_mrna]] * own.standard_normal(is_mrna.sum())
    noise[is_mrna] += settings.donor_effect * donor.standard_normal(is_mrna.sum())
    # Log odds are a difference of two isoforms, so each gets half of the variance.
    dose = usage_dose[gene]
    weight = chromosome.reference ** (1 - dose) * chromosome.target**dose * np.exp(noise / np.sqrt(2))
    if sample.in_batch and settings.hidden_batch:
        weight[is_mrna] *= np.exp(_batch_effects(chromosome, settings))
    share = weight / np.bincount(gene, weight * is_mrna)[gene]
    dna = sample.dna / 1000 / (2 if settings.library_type == "unstranded" else 1)
    background = np.where(source == DNA, dna, (level * unspliced)[gene] * sample.unspliced)
    return np.where(is_mrna, level[gene] * share, background)


def _batch_effects(chromosome: Chromosome, settings: SimulationSettings) -> np.ndarray:
    """For each isoform, the change in its log weight. The batch acts on those that reach the gene's far end."""
    moved, way, size = array_stream(settings.seed, "batch", chromosome.name).random((3, len(chromosome.genes)))
    effects = (moved < settings.hidden_batch) * np.sign(way - settings.batch_shortening) * (0.6 + 0.8 * size)
    return settings.batch_effect * np.array(
        [
            effect * (isoform.end == gene.end)
            for gene, effect in zip(chromosome.genes, effects, strict=True)
            for isoform in gene.isoforms
        ]
    )
