"""A quick look at how a sample's reads lie on the annotation: their strand, and whether they fit it at all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from utrswitch.coverage.ends import MOLECULE, POSITION_SHIFT, REVERSE, RIGHT, TAIL, pack
from utrswitch.coverage.library import Contig
from utrswitch.coverage.sample_file import read_groups
from utrswitch.reference.region import Region

SURVEYED_GROUPS = 10  # about 650,000 rows; a smaller file is read whole
NEAREST_BLOCKS = 4  # exons and introns, counted from the 3' end
EXPRESSED = 20  # fragments
SHAPE_GENES = 100
SHAPE_LENGTH = 800


@dataclass(frozen=True)
class LibrarySurvey:
    strand_votes: float
    sense_share: float | None  # of fragments on exons, those whose read 1 has the transcript's sense
    tails: int
    tail_sense_share: float | None  # the same, with poly(A) tails telling the transcript's strand
    spliced_genes: int  # expressed, and with introns
    exonic_share: float | None  # of those, the ones at least twice as dense in exons as in introns
    concentration: float | None  # the median gene's share of fragments in the densest fifth of its length


class GeneBlocks:
    """The exons and introns near each region, as arrays that every library shares."""

    def __init__(self, regions: Sequence[Region]) -> None:
        self.chroms = sorted({region.chrom for region in regions})
        numbers = {chrom: number for number, chrom in enumerate(self.chroms)}
        rows = []
        for index, region in enumerate(regions):
            nearest = slice(-NEAREST_BLOCKS, None) if region.strand == "+" else slice(NEAREST_BLOCKS)
            rows += [(index, *block, 1) for block in sorted([*region.exons[nearest], (region.start, region.end)])]
            rows += [(index, *block, 0) for block in region.introns[nearest]]
        self.gene, self.start, self.end, is_exon = np.array(rows, np.int64).reshape(-1, 4).T
        self.is_exon = is_exon == 1
        self.chrom = np.array([numbers[region.chrom] for region in regions], np.int64)[self.gene]
        self.minus = np.array([region.strand == "-" for region in regions], bool)
        self.contested = np.array([_is_contested(region) for region in regions], bool)
        self.exon_length, self.intron_length = self.by_gene(self.end - self.start)

    def by_gene(self, amounts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Sum a value of each block over each gene's exons, and over its introns."""
        totals = np.bincount(self.gene * 2 + self.is_exon, amounts, 2 * len(self.minus))
        return totals[1::2], totals[::2]

    def keys(self, contigs: Mapping[str, Contig]) -> np.ndarray:
        """Each block's start and end in one library's keys, as two rows. Negative where it lacks the contig."""
        numbers = np.array([contigs[chrom].number if chrom in contigs else -1 for chrom in self.chroms], np.int64)
        return pack(numbers[self.chrom], np.stack([self.start, self.end]))


def survey(path: Path, contigs: Mapping[str, Contig], genes: GeneBlocks, read_area: float | None) -> LibrarySurvey:
    groups = list(read_groups(path, SURVEYED_GROUPS))
    if not groups:
        return LibrarySurvey(0, None, 0, None, 0, None, None)
    rows = {name: np.concatenate([group[name] for group in groups]) for name in groups[0]}
    keys, edges = pack(rows["contig"], rows["position"]), genes.keys(contigs)
    if read_area is not None:
        density = rows["value"] / read_area
        density[np.cumsum([len(group["value"]) for group in groups]) - 1] = 0  # the next group may be far away
        exons, introns = genes.by_gene(_track_sums(keys, density, edges))
        return LibrarySurvey(0, None, 0, None, *_exonic(genes, exons, introns), None)

    kind, count = rows["kind"], rows["count"]
    halves = np.where(kind & (TAIL | MOLECULE), 0, count) / 2  # a fragment has two ends
    spans = np.searchsorted(keys, edges)
    exons, introns = genes.by_gene(_sums(halves, spans))
    on_minus, _ = genes.by_gene(_sums(halves * (kind & REVERSE != 0), spans))
    tails = np.where(kind & (TAIL | MOLECULE) == TAIL, count, 0)
    sense_tails = tails[(kind & RIGHT != 0) != (kind & REVERSE != 0)].sum()
    return LibrarySurvey(
        *_sense(genes, exons, np.where(genes.minus, on_minus, exons - on_minus)),
        int(tails.sum()),
        float(sense_tails / tails.sum()) if tails.any() else None,
        *_exonic(genes, exons, introns),
        _concentration(genes, exons, rows["position"], halves, kind & RIGHT != 0, spans),
    )


def _is_contested(region: Region) -> bool:
    return any(start < region.end and end > region.start for start, end in region.antisense_neighbours)


def _sums(weights: np.ndarray, spans: np.ndarray) -> np.ndarray:
    before = np.concatenate([[0], np.cumsum(weights)])
    return before[spans[1]] - before[spans[0]]


def _track_sums(keys: np.ndarray, density: np.ndarray, edges: np.ndarray) -> np.ndarray:
    places = keys >> POSITION_SHIFT
    before = np.concatenate([[0], np.cumsum(density[:-1] * np.diff(places))])
    low, high = np.interp(edges >> POSITION_SHIFT, places, before)
    return high - low


def _sense(genes: GeneBlocks, fragments: np.ndarray, sense: np.ndarray) -> tuple[float, float | None]:
    voting = (fragments > 0) & ~genes.contested
    if fragments[voting].sum() < 0.2 * fragments.sum():
        voting = fragments > 0
    if not voting.any():
        return 0, None
    fragments, sense = fragments[voting], sense[voting]
    # Capped, so that one abundant RNA that the annotation lacks cannot outvote the genes.
    votes = np.minimum(fragments, max(200, np.quantile(fragments, 0.98, method="lower")))
    return float(votes.sum()), float(np.average(sense / fragments, weights=votes))


def _exonic(genes: GeneBlocks, exons: np.ndarray, introns: np.ndarray) -> tuple[int, float | None]:
    judged = (genes.intron_length >= 200) & (exons + introns >= EXPRESSED)
    enriched = exons * genes.intron_length > 2 * introns * genes.exon_length
    return int(judged.sum()), float(enriched[judged].mean()) if judged.any() else None


def _concentration(
    genes: GeneBlocks, exons: np.ndarray, position: np.ndarray, weight: np.ndarray, right: np.ndarray, spans: np.ndarray
) -> float | None:
    judged = np.flatnonzero((genes.exon_length >= SHAPE_LENGTH) & (exons >= 2 * EXPRESSED))
    shares = []
    for gene in judged[np.argsort(-exons[judged], kind="stable")[:SHAPE_GENES]]:
        profile = []
        for block in range(*np.searchsorted(genes.gene, [gene, gene + 1])):
            if genes.is_exon[block]:
                rows, start = slice(*spans[:, block]), genes.start[block]
                three_prime = weight[rows] * (right[rows] != genes.minus[gene])
                profile.append(np.bincount(position[rows] - start, three_prime, genes.end[block] - start))
        before = np.cumsum(np.concatenate([[0], *profile]))
        if before[-1]:
            fifth = len(before) // 5
            shares.append((before[fifth:] - before[:-fifth]).max() / before[-1])
    return float(np.median(shares)) if shares else None
