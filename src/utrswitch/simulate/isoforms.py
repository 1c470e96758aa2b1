"""Each gene's isoforms, and their shares in the two groups."""

import random
from collections.abc import Callable

from utrswitch.reference.blocks import merge, subtract
from utrswitch.reference.region import Blocks
from utrswitch.settings.simulation import SimulationSettings
from utrswitch.simulate.gene import Isoform, SimulatedGene, ending_at

SITE_SPACING = 250  # between sites, and from the start of the last exon to the first
LEAST_USAGE = 0.08


def add_isoforms(gene: SimulatedGene, settings: SimulationSettings, rng: random.Random) -> None:
    switches = rng.random() < settings.switching
    size = rng.uniform(settings.min_change, settings.max_change)
    change = -size if rng.random() < settings.shortening else size
    gene.annotated = [gene.exons]
    if gene.kind == "tandem":
        _tandem(gene, change if switches else 0.0, settings, rng)
    elif gene.kind in ("last_exon", "hidden_last_exon", "utr_intron", "intronic"):
        gene.kind = _early_end(gene, gene.kind, change if switches else 0.0, rng)
    else:
        if settings.varied_genes and gene.kind != "spliced_utr" and rng.random() < 0.5:
            _early_end(gene, rng.choice(("last_exon", "hidden_last_exon", "intronic")), 0.0, rng)
        else:
            _tandem(gene, 0.0, settings, rng)
        _look_alike(gene, change, rng)


def _usages(change: float, rng: random.Random, total: float = 1.0) -> tuple[float, float]:
    slack = min(LEAST_USAGE, (total - abs(change)) / 2)
    low = rng.uniform(slack, total - slack - abs(change))
    return (low, low + change) if change >= 0 else (low - change, low)


def _tandem(gene: SimulatedGene, change: float, settings: SimulationSettings, rng: random.Random) -> None:
    middle = rng.random() < settings.middle_switches and change != 0
    draw = rng.random()
    wanted = 3 if draw < settings.three_sites else 1 if draw > 1 - settings.one_site and not change else 2
    ends = _sites(gene, rng.choice((3, 4)) if middle else wanted, rng)
    if settings.close_sites and len(ends) > 1 and rng.random() < settings.close_sites:
        moved = rng.randrange(len(ends) - 1)
        ends[moved] = ends[moved + 1] - rng.randint(80, SITE_SPACING)
    if len(ends) == 1:
        gene.isoforms = [Isoform(gene.exons, 1.0, 1.0)]
        return
    if middle and len(ends) > 2:
        gene.kind, cut, shares = "middle", len(ends) - 3, _middle_shares(len(ends), change, rng)
    else:
        cut = rng.randrange(len(ends) - 1)
        shares = _tandem_shares(len(ends), cut, change, rng)
    gene.isoforms = [Isoform(ending_at(gene.exons, end), *pair) for end, pair in zip(ends, shares, strict=True)]
    gene.annotated += [isoform.exons for isoform in gene.isoforms[:-1] if rng.random() < settings.annotated_sites]
    gene.site = ends[cut] if change else None


def _sites(gene: SimulatedGene, wanted: int, rng: random.Random) -> list[int]:
    """Ends of the isoforms, short to long: as many of those wanted as the 3'UTR has room for."""
    start = max(gene.exons[-1][0], (gene.stop or 0) - SITE_SPACING + 100)
    count = max(1, min(wanted, (gene.end - start) // SITE_SPACING))
    free = gene.end - start - count * SITE_SPACING
    offsets = sorted(int(free * rng.betavariate(1.2, 1.8)) for _ in range(count - 1))
    return [start + SITE_SPACING * rank + offset for rank, offset in enumerate(offsets, 1)] + [gene.end]


def _tandem_shares(count: int, cut: int, change: float, rng: random.Random) -> list[tuple[float, float]]:
    """The isoforms past the cut gain together, and those up to it lose together."""
    reference, target = _usages(change, rng)
    weights = [rng.uniform(1, 2.5) for _ in range(count)]
    short, long = weights[: cut + 1], weights[cut + 1 :]
    return [((1 - reference) * weight / sum(short), (1 - target) * weight / sum(short)) for weight in short] + [
        (reference * weight / sum(long), target * weight / sum(long)) for weight in long
    ]


def _middle_shares(count: int, change: float, rng: random.Random) -> list[tuple[float, float]]:
    """The two isoforms before the longest trade places, so coverage moves only between their ends."""
    moving = min(0.95, abs(change) + rng.uniform(0.16, 0.3))
    reference, target = _usages(change, rng, moving)
    still = ((1 - moving) / (count - 2),) * 2
    return [still] * (count - 3) + [(moving - reference, moving - target), (reference, target), still]


def _early_end(gene: SimulatedGene, kind: str, change: float, rng: random.Random) -> str:
    """Give the gene two isoforms that end in different exons. Returns the kind, which says whether both are known."""
    host = _before_longest_intron(gene.exons)
    donor, room = gene.exons[host][1], gene.exons[host + 1][0] - gene.exons[host][1]
    if kind == "hidden_last_exon" and rng.random() < 0.3:  # past the annotated end
        acceptor = gene.end + rng.randint(500, 2500)
        other = (*gene.exons[:-1], (acceptor, acceptor + rng.randint(500, 2000)))
    elif kind in ("last_exon", "hidden_last_exon"):
        length = rng.randint(500, min(2000, room - 1000))
        acceptor = donor + rng.randint(200, room - length - 500)
        other = (*gene.exons[: host + 1], (acceptor, acceptor + length))
    elif kind == "utr_intron":
        start, end = gene.exons[-2]
        other = ending_at(gene.exons, rng.randint(start + SITE_SPACING, end - SITE_SPACING))
    else:
        other = ending_at(gene.exons, donor + rng.randint(300, 1200))
        kind = rng.choice(("intronic", "hidden_intronic"))
    short, long = sorted((other, gene.exons), key=lambda exons: exons[-1])
    reference, target = _usages(change, rng)
    gene.isoforms = [Isoform(short, 1 - reference, 1 - target), Isoform(long, reference, target)]
    gene.annotated += [other] if kind in ("last_exon", "intronic") else []
    gene.site = short[-1][1] if change else None
    return kind


def _before_longest_intron(exons: Blocks) -> int:
    """The first intron does not count, since too little RNA comes before it."""
    return max(range(len(exons) > 2, len(exons) - 1), key=lambda index: exons[index + 1][0] - exons[index][1])


def _look_alike(gene: SimulatedGene, change: float, rng: random.Random) -> None:
    """Give the isoforms a variant in their splicing or their start, whose share changes while the 3' ends do not."""
    variant = _variant(gene, rng)
    reference, target = _usages(change, rng)
    varying = [old for old in gene.isoforms if variant(old.exons) != old.exons]
    gene.isoforms = [
        *(old for old in gene.isoforms if old not in varying),
        *(Isoform(old.exons, old.reference * reference, old.target * target) for old in varying),
        *(Isoform(variant(old.exons), old.reference * (1 - reference), old.target * (1 - target)) for old in varying),
    ]
    if gene.kind not in ("spliced_utr", "hidden_exon") and rng.random() < 0.5:
        gene.annotated.append(variant(gene.exons))


def _variant(gene: SimulatedGene, rng: random.Random) -> Callable[[Blocks], Blocks]:
    """An isoform that does not reach the place stays as it is, except that a promoter makes the gene's main RNA."""
    main = gene.exons
    if gene.kind == "spliced_utr":
        donor = rng.randint(max(main[-1][0], gene.stop or 0) + 60, gene.end - 600)
        intron = donor, rng.randint(donor + 200, gene.end - 200)
        return lambda exons: subtract(exons, (intron,)) if exons[-1][1] > intron[1] + 100 else exons
    if gene.kind in ("promoter_change", "skipped_exon"):
        start, end = main[inner := rng.randint(1, len(main) - 3)]
        if gene.kind == "skipped_exon":
            return lambda exons: subtract(exons, ((start, end),)) if exons[-1][0] > end else exons
        first = end + min(60, (main[inner + 1][0] - end) // 4)
        opening = first, first + min(140, (main[inner + 1][0] - end) // 3)
        return lambda exons: (opening, *([exon for exon in exons if exon[0] > opening[1]] or main[inner + 1 :]))
    host = _before_longest_intron(main)
    donor, acceptor = main[host][1], main[host + 1][0]
    length = rng.randint(150, 1200)
    start = rng.randint(donor + 100, acceptor - length - 100) if gene.kind == "hidden_exon" else donor
    added = start, acceptor if gene.kind == "retained_intron" else start + length
    return lambda exons: merge([*exons, added]) if exons[-1][1] > acceptor else exons
