"""The genes of a simulation, with their expression, their neighbours and the faults of their annotation."""

import math
import random

from utrswitch.settings.simulation import NEIGHBOURS, SimulationSettings
from utrswitch.simulate.gene import Isoform, SimulatedGene, ending_at
from utrswitch.simulate.isoforms import add_isoforms
from utrswitch.simulate.streams import scalar_stream

TOO_FAR = 3000
TOO_SHORT = 2000
ANNOTATED_GAP = 300  # between a gene and the annotated end of the one that faces it


def build_transcriptome(genes: list[SimulatedGene], settings: SimulationSettings) -> list[SimulatedGene]:
    """Fill in genes that have only their exons, and return them followed by their neighbours."""
    streams = {name: scalar_stream(settings.seed, name) for name in ("expression", "ends", "neighbours", "priming")}
    for gene in genes:
        add_isoforms(gene, settings, scalar_stream(settings.seed, "isoforms", gene.gene_id))
        _misplace_end(gene, settings, streams["ends"])
        _add_priming(gene, settings, streams["priming"])
    _express(genes, settings, streams["expression"])
    neighbours = (_neighbour(gene, settings, streams["neighbours"]) for gene in genes)
    repeats = (_silence(gene, settings, scalar_stream(settings.seed, "silenced", gene.gene_id)) for gene in genes)
    return genes + [other for other in (*neighbours, *repeats) if other]


def _express(genes: list[SimulatedGene], settings: SimulationSettings, rng: random.Random) -> None:
    fragments = 0.0
    for gene in genes:
        gene.density = math.exp(settings.expression_spread * max(-3, min(3, rng.gauss(0, 1))))
        fold = rng.gauss(0, 0.7)
        gene.log_fold_change = fold if rng.random() < settings.expression_changes else 0.0
        length = sum((isoform.reference + isoform.target) / 2 * isoform.length for isoform in gene.isoforms)
        weight = max(length - settings.insert[0], 50) if settings.is_rnaseq else 1
        fragments += gene.density * weight * math.cosh(gene.log_fold_change / 2)
    for gene in genes:
        gene.density *= settings.depth * len(genes) / fragments


def _misplace_end(gene: SimulatedGene, settings: SimulationSettings, rng: random.Random) -> None:
    draw, cut = rng.random(), rng.randint(0, TOO_SHORT)
    if draw < settings.long_ends:
        end = gene.end + TOO_FAR
    elif draw > 1 - settings.short_ends:
        end = max(gene.end - cut, min(gene.end, max(gene.exons[-1][0] + 200, (gene.stop or 0) + 20)))
    else:
        return
    moved = (ending_at(exons, end) if exons[-1][1] >= min(end, gene.end) else exons for exons in gene.annotated)
    gene.annotated = list(dict.fromkeys(moved))


def _add_priming(gene: SimulatedGene, settings: SimulationSettings, rng: random.Random) -> None:
    start = gene.exons[-1][0]
    place = start + int(rng.random() * (gene.end - start))
    if rng.random() < settings.priming and all(abs(place - edge) > 100 for edge in (start, *gene.ends)):
        gene.priming = place


def _neighbour(gene: SimulatedGene, settings: SimulationSettings, rng: random.Random) -> SimulatedGene | None:
    """A two-exon gene at the 3' end of `gene`, whose expression differs between the groups."""
    shares = [getattr(settings, name) for name in NEIGHBOURS]
    kind = rng.choices(("", *NEIGHBOURS), (max(0, 1 - sum(shares)), *shares))[0].removesuffix("s")
    if not kind:
        return None
    if kind == "close_neighbour":
        strand, first, length = gene.strand, gene.end + rng.randint(100, 1000), rng.randint(2000, 3500)
    else:
        beyond = rng.randint(1500, 3000)
        overlap = int(rng.uniform(0.2, 0.6) * (gene.end - gene.exons[-1][0]))
        strand, first, length = "-" if gene.strand == "+" else "+", gene.end + beyond, beyond + overlap
    exons = ((0, 400), (800, length))
    neighbour = SimulatedGene(
        f"{gene.gene_id}N",
        f"{gene.name}N",
        gene.chrom,
        strand,
        gene.position(first),
        exons,
        None,
        kind,
        [Isoform(exons, 1.0, 1.0)],
        [] if kind == "hidden_neighbour" else [exons],
        density=gene.density * rng.lognormvariate(-1.0, 0.7),
        log_fold_change=rng.gauss(0, 1),
    )
    if kind == "facing_neighbour":
        neighbour.annotated = [ending_at(exons, first - gene.end - ANNOTATED_GAP)]
        neighbour.log_fold_change = math.copysign(math.log(rng.uniform(2, 4)), neighbour.log_fold_change)
    return neighbour


def _silence(gene: SimulatedGene, settings: SimulationSettings, rng: random.Random) -> SimulatedGene | None:
    """Perhaps turn a steady gene off in one group. Returns the repeat in its 3'UTR, whose reads stay in both."""
    if rng.random() >= settings.silenced or gene.site is not None:
        return None
    start, length = gene.exons[-1][0], rng.randint(400, 650)
    first = start + int(rng.uniform(0.2, 1) * max(gene.end - start - length, 0))
    exons = ((0, length),)
    repeat = SimulatedGene(
        f"{gene.gene_id}R",
        f"{gene.name}R",
        gene.chrom,
        gene.strand,
        gene.position(first),
        exons,
        None,
        "repeat_neighbour",
        [Isoform(exons, 1.0, 1.0)],
        density=gene.density * rng.lognormvariate(-1.0, 0.7),
    )
    fall = math.log(rng.uniform(30, 1000))
    gene.kind, gene.log_fold_change = "silenced", rng.choice((-fall, fall))
    gene.density *= math.exp(-fall / 2)
    return repeat
