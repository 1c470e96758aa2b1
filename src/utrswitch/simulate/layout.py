"""Where genes and their exons lie: made up, or taken from an annotation."""

import math
import random

from utrswitch.reference.region import Blocks, Region
from utrswitch.settings.simulation import SimulationSettings
from utrswitch.simulate.gene import SimulatedGene
from utrswitch.simulate.streams import scalar_stream

GENES_PER_CHROMOSOME = 250
MARGIN = 6000  # free bases on each side of a gene, which hold its neighbours and its read-through
KINDS = {  # by the option that gives their share
    "last_exons": "last_exon",
    "utr_introns": "utr_intron",
    "intronic_sites": "intronic",
    "retained_introns": "retained_intron",
    "promoter_changes": "promoter_change",
    "skipped_exons": "skipped_exon",
    "hidden_last_exons": "hidden_last_exon",
    "spliced_utrs": "spliced_utr",
    "donor_changes": "donor_change",
    "hidden_exons": "hidden_exon",
}


def made_up_genes(settings: SimulationSettings) -> list[SimulatedGene]:
    rng = scalar_stream(settings.seed, "layout")
    kinds = ["tandem", *KINDS.values()]
    weights = [getattr(settings, name) for name in KINDS]
    genes, start = [], 0
    for index in range(settings.genes):
        chromosome, rank = divmod(index, GENES_PER_CHROMOSOME)
        start = (start if rank else 0) + MARGIN
        kind = rng.choices(kinds, [max(0, 1 - sum(weights)), *weights])[0]
        exons = _exons(kind, settings.varied_genes, rng)
        strand, span = rng.choice("+-"), exons[-1][1]
        first_base = start if strand == "+" else start + span - 1
        stop = exons[-2 if kind == "utr_intron" else -1][0] + rng.randint(40, 140)
        names = f"G{index + 1:05}", f"Gene{index + 1}", f"chr{chromosome + 1}"
        genes.append(SimulatedGene(*names, strand, first_base, exons, stop, kind))
        if settings.varied_genes:
            genes[-1].unspliced = rng.lognormvariate(0, 0.9)
        start += span + MARGIN
    return genes


def _exons(kind: str, varied: bool, rng: random.Random) -> Blocks:
    def spread(median: int, sigma: float, least: int, most: int) -> int:
        return int(min(most, max(least, rng.lognormvariate(math.log(median), sigma))))

    if varied:
        inner = spread(7, 0.7, 0 if kind in ("tandem", "spliced_utr") else 3, 40)
        lengths = [spread(250, 0.6, 80, 1500)]
        lengths += [spread(130 if rng.random() < 0.95 else 700, 0.45, 40, 3000) for _ in range(inner)]
        lengths.append(spread(1500, 0.7, 1200 if kind == "spliced_utr" else 400, 8000))
        introns = [spread(1400, 1.2, 80, 40_000) for _ in lengths]
        if inner and kind not in ("tandem", "utr_intron"):  # room for an early end
            introns[rng.randint(1, len(introns) - 2)] = spread(4000, 0.9, 2200, 60_000)
    else:
        lengths = [rng.randint(200, 400)] + [rng.randint(110, 290) for _ in range(rng.randint(4, 7))]
        lengths.append(spread(1800, 0.45, 1200 if kind == "spliced_utr" else 700, 6000))
        introns = [rng.randint(300, 1500) for _ in lengths]
        if kind in ("last_exon", "hidden_last_exon"):
            introns[-2] = rng.randint(4000, 6000)
        elif kind in ("intronic", "retained_intron", "donor_change", "hidden_exon"):
            introns[rng.randint(1, len(introns) - 2)] = rng.randint(1800, 3500)
    if kind == "utr_intron":
        lengths[-2:] = rng.randint(800, 1500), rng.randint(700, 1500)
    exons, start = [], 0
    for length, intron in zip(lengths, introns, strict=True):
        exons.append((start, start + length))
        start += length + intron
    return tuple(exons)


def annotated_genes(regions: list[Region], settings: SimulationSettings) -> list[SimulatedGene]:
    """A random choice of genes, each with the transcript that has its longest last exon."""
    usable = [region for region in regions if region.event == "tandem" and _left(region) >= MARGIN]
    longest = {region.gene_id: region for region in sorted(usable, key=lambda region: region.end - region.start)}
    chosen = scalar_stream(settings.seed, "layout").sample(list(longest.values()), min(settings.genes, len(longest)))
    return [_gene_of(region) for region in sorted(chosen, key=lambda region: (region.chrom, region.start))]


def _left(region: Region) -> int:
    return min((region.start, *(start for start, _ in region.exons)))


def _gene_of(region: Region) -> SimulatedGene:
    blocks = sorted((*region.exons, (region.start, region.end)))
    if region.strand == "+":
        first = blocks[0][0]
        exons = tuple((start - first, end - first) for start, end in blocks)
    else:
        first = blocks[-1][1] - 1
        exons = tuple((first + 1 - end, first + 1 - start) for start, end in reversed(blocks))
    joined = [exons[0]]
    for start, end in exons[1:]:
        joined.append((joined.pop()[0] if start == joined[-1][1] else start, end))
    stop = None if region.stop_codon is None else abs(region.stop_codon - first) + 1
    return SimulatedGene(region.gene_id, region.gene_name, region.chrom, region.strand, first, tuple(joined), stop)
