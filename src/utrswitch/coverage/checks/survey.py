"""A quick look at how a sample's reads lie on the annotation: their strand, and whether they fit it at all."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from utrswitch.coverage.checks.profiles import FLANK, GENES, SHORTEST, Profiles, profiles, with_flank
from utrswitch.coverage.ends import MOLECULE, POSITION_SHIFT, REVERSE, RIGHT, TAIL, pack
from utrswitch.coverage.gene_map import gene_span
from utrswitch.coverage.library import Contig
from utrswitch.coverage.sample_file import GROUP_ROWS, Header, read_groups
from utrswitch.reference.region import Region

SURVEYED_GROUPS = 10  # about 650,000 rows; a smaller file is read whole
NEAREST_BLOCKS = 4  # exons and introns, counted from the 3' end
EXPRESSED = 20  # fragments


@dataclass(frozen=True)
class LibrarySurvey:
    strand_votes: float = 0
    sense_share: float | None = None  # of fragments on exons, those whose read 1 has the transcript's sense
    spliced_genes: int = 0  # expressed, and with introns
    exonic_share: float | None = None  # of those, the ones at least twice as dense in exons as in introns
    profiles: Profiles = field(default_factory=Profiles)
    tails: int = 0
    tail_sense_share: float | None = None  # as `sense_share`, with poly(A) tails telling the transcript's strand
    exonic_step_share: float | None = None  # tracks: as `exonic_share`, for the places where the value changes


class GeneBlocks:
    """The exons and introns near each region, as arrays that every library shares."""

    def __init__(self, regions: Sequence[Region]) -> None:
        self.regions = regions
        self.chroms = sorted({region.chrom for region in regions})
        numbers = {chrom: number for number, chrom in enumerate(self.chroms)}
        rows = []
        for index, region in enumerate(regions):
            nearest = slice(-NEAREST_BLOCKS, None) if region.strand == "+" else slice(NEAREST_BLOCKS)
            rows += [(index, *block, 1) for block in sorted([*region.exons[nearest], with_flank(region)])]
            rows += [(index, *block, 0) for block in region.introns[nearest]]
        self.gene, self.start, self.end, is_exon = np.array(rows, np.int64).reshape(-1, 4).T
        self.is_exon = is_exon == 1
        self.chrom = np.array([numbers[region.chrom] for region in regions], np.int64)
        spans = [(*gene_span(region), *with_flank(region)) for region in regions]
        self.spans = np.sort(np.array(spans, np.int64).reshape(-1, 4))[:, [0, -1]].T
        self.minus = np.array([region.strand == "-" for region in regions], bool)
        self.contested = np.array([_is_contested(region) for region in regions], bool)
        self.exon_length, self.intron_length = self.by_gene(self.end - self.start)

    def by_gene(self, amounts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Sum a value of each block over each gene's exons, and over its introns."""
        totals = np.bincount(self.gene * 2 + self.is_exon, amounts, 2 * len(self.minus))
        return totals[1::2], totals[::2]

    def keys(self, contigs: Mapping[str, Contig]) -> tuple[np.ndarray, np.ndarray]:
        """Start and end of each block, and of each gene, in one library's keys. Negative where it lacks the contig."""
        numbers = np.array([contigs[chrom].number if chrom in contigs else -1 for chrom in self.chroms], np.int64)
        return pack(numbers[self.chrom[self.gene]], np.stack([self.start, self.end])), pack(
            numbers[self.chrom], self.spans
        )


class _Sampled:
    """Some row groups of one table, as a running count of reads."""

    def __init__(self, path: Path, table: str | None, read_area: float | None) -> None:
        groups = list(read_groups(path, SURVEYED_GROUPS, table))
        self.rows = {
            name: np.concatenate([np.empty(0, np.uint8), *(group[name] for group in groups)])
            for name in ("contig", "position", *(("kind", "count") if read_area is None else ("value",)))
        }
        self.keys = pack(self.rows["contig"], self.rows["position"])
        self._is_whole = len(groups) < SURVEYED_GROUPS
        if read_area is not None:
            density = self.rows["value"].astype(float) / read_area
            if not self._is_whole:
                density[GROUP_ROWS - 1 :: GROUP_ROWS] = 0  # the next group may be far away
            self._places = np.append(0, self.keys >> POSITION_SHIFT).astype(float)
            self._area = np.cumsum(np.concatenate([[0, 0], density[:-1] * np.diff(self._places[1:])]))[
                : len(density) + 1
            ]

    def area_before(self, keys: np.ndarray) -> np.ndarray:
        return np.interp(keys >> POSITION_SHIFT, self._places, self._area)

    def counter(self, weights: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        before = np.concatenate([[0], np.cumsum(weights)])

        def count(keys: np.ndarray) -> np.ndarray:
            # A gene's keys are searched for among its own few rows.
            first, last = self.keys.searchsorted([keys.min(), keys.max()]) if keys.size else (0, 0)
            return np.asarray(before[first + self.keys[first:last].searchsorted(keys)])

        return count

    def holds(self, spans: np.ndarray) -> np.ndarray:
        """Whether all rows of each span were read."""
        first, last = self.keys.searchsorted(spans)
        return self._is_whole | ((first - 1) // GROUP_ROWS == last // GROUP_ROWS)


def survey(path: Path, contigs: Mapping[str, Contig], genes: GeneBlocks, header: Header) -> LibrarySurvey:
    edges, spans = genes.keys(contigs)

    def in_genes(before: Callable[[np.ndarray], np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        return genes.by_gene(np.diff(before(edges), axis=0)[0])

    plus = minus = _Sampled(path, None, header.read_area)
    if header.is_track:
        exons, introns = in_genes(plus.area_before)
        on_minus, steps = np.zeros_like(exons), np.array(in_genes(plus.keys.searchsorted))
        if header.form.by_strand:
            minus = _Sampled(path, "minus", header.read_area)
            on_minus, minus_introns = in_genes(minus.area_before)
            seen = plus.holds(spans) & minus.holds(spans)  # the two tables are sampled at different places
            exons, introns, on_minus = (exons + on_minus) * seen, (introns + minus_introns) * seen, on_minus * seen
            steps += in_genes(minus.keys.searchsorted)
        counters = [lambda keys: plus.area_before(keys) + (minus.area_before(keys) if minus is not plus else 0)] * 2
        found = LibrarySurvey(exonic_step_share=_exonic(genes, *steps)[1])
    else:
        kind, count = plus.rows["kind"], plus.rows["count"]
        ends, is_right = np.where(kind & (TAIL | MOLECULE), 0, count), kind & RIGHT != 0
        exons, introns = in_genes(plus.counter(ends / 2))  # a fragment has two ends
        on_minus, _ = in_genes(plus.counter(ends / 2 * (kind & REVERSE != 0)))
        counters = [plus.counter(ends * is_right), plus.counter(ends * ~is_right)]
        tails = np.where(kind & (TAIL | MOLECULE) == TAIL, count, 0)
        sense_tails = tails[is_right != (kind & REVERSE != 0)].sum()
        found = LibrarySurvey(
            tails=int(tails.sum()), tail_sense_share=float(sense_tails / tails.sum()) if tails.any() else None
        )

    def before(region: Region, positions: np.ndarray) -> np.ndarray:
        return counters[region.strand == "-"](pack(contigs[region.chrom].number, positions))

    depth = 1.0 * np.diff(counters[0](spans), axis=0)[0] * plus.holds(spans) * minus.holds(spans)
    depth *= np.where(genes.contested | (genes.spans[1] - genes.spans[0] < SHORTEST), 1e-9, 1)  # they come last
    deepest = [genes.regions[gene] for gene in np.argsort(-depth, kind="stable")[:GENES] if depth[gene] > 0]
    spliced_genes, exonic_share = _exonic(genes, exons, introns)
    found = replace(
        found,
        spliced_genes=spliced_genes,
        exonic_share=exonic_share,
        profiles=profiles(deepest, before, header.read_length if header.is_track else None),
    )
    if header.is_track and not header.form.by_strand:
        return found
    votes, sense_share = _sense(genes, exons, np.where(genes.minus, on_minus, exons - on_minus))
    return replace(found, strand_votes=votes, sense_share=sense_share)


def _is_contested(region: Region) -> bool:
    """Whether a gene on the other strand overlaps the region, or faces it from so near that their flanks meet."""
    first, last = region.start - 2 * FLANK * (region.strand == "-"), region.end + 2 * FLANK * (region.strand == "+")
    return any(start < last and end > first for start, end in region.antisense_neighbours)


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
