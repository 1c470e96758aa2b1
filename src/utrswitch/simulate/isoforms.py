"""Each gene's isoforms, and their shares in the two groups."""

import random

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
    elif gene.kind in ("last_exon", "utr_intron", "intronic"):
        _upstream_site(gene, change if switches else 0.0, rng)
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


def _upstream_site(gene: SimulatedGene, change: float, rng: random.Random) -> None:
    start, end = gene.exons[-2]
    if gene.kind == "last_exon":
        acceptor = end + rng.randint(400, 1000)
        short = (*gene.exons[:-1], (acceptor, acceptor + rng.randint(700, 2000)))
    elif gene.kind == "utr_intron":
        short = ending_at(gene.exons, rng.randint(start + SITE_SPACING, end - SITE_SPACING))
    else:
        short = ending_at(gene.exons, gene.exons[_before_longest_intron(gene.exons)][1] + rng.randint(300, 1200))
        gene.kind = rng.choice(("intronic", "hidden_intronic"))
    reference, target = _usages(change, rng)
    gene.isoforms = [Isoform(short, 1 - reference, 1 - target), Isoform(gene.exons, reference, target)]
    gene.annotated += [short] if gene.kind in ("last_exon", "intronic") else []
    gene.site = short[-1][1] if change else None


def _before_longest_intron(exons: Blocks) -> int:
    return max(range(len(exons) - 1), key=lambda index: exons[index + 1][0] - exons[index][1])


def _look_alike(gene: SimulatedGene, change: float, rng: random.Random) -> None:
    """Give each isoform a variant upstream of the last exon, whose share changes while the 3' ends do not."""
    retained, inner = _before_longest_intron(gene.exons), rng.randint(1, len(gene.exons) - 3)

    def variant(exons: Blocks) -> Blocks:
        if gene.kind == "retained_intron":
            return (*exons[:retained], (exons[retained][0], exons[retained + 1][1]), *exons[retained + 2 :])
        if gene.kind == "promoter_change":
            return ((exons[inner][1] + 60, exons[inner][1] + 200), *exons[inner + 1 :])
        return (*exons[:inner], *exons[inner + 1 :])

    reference, target = _usages(change, rng)
    plain = [Isoform(old.exons, old.reference * reference, old.target * target) for old in gene.isoforms]
    gene.isoforms = plain + [
        Isoform(variant(old.exons), old.reference * (1 - reference), old.target * (1 - target)) for old in gene.isoforms
    ]
    if rng.random() < 0.5:
        gene.annotated.append(variant(gene.exons))
