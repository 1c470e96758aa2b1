"""Which gene, and which part of it, a poly(A) site lies in."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from utrswitch.reference.region import Region
from utrswitch.stats.overlaps import points_inside

END_SLACK = 10  # cleavage wanders this far past an annotated end, even into an abutting gene
NEAR_END = 200  # this close, a site belongs to the end before it and not to an intron around it

# Where parts of genes overlap, the first of these wins.
_PARTS = ("slack", "3utr", "last_cds", "cds", "exon", "near", "intron", "other_exon", "far")
_KINDS = np.array(["downstream", "3utr", "cds", "cds", "exon", "downstream", "intron", "exon", "downstream"], object)
_RANK = {part: rank for rank, part in enumerate(_PARTS)}
_CONTIG_STRIDE = 1 << 40


def assign_sites(
    chrom: ArrayLike, strand: ArrayLike, position: ArrayLike, regions: Sequence[Region], downstream: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return each site's index into `regions` (-1 for none) and its kind.

    Positions are 0-based, and chromosomes are named as in the regions. The kinds are "3utr" (in the last exon, past
    any stop codon), "cds" (in an exon, up to the stop codon), "exon" (any other exon), "intron", "downstream" (at most
    `downstream` nt past the end) and "intergenic". Use `in_last_exon` to tell which sites share a last exon.
    """
    position = np.asarray(position, dtype=np.int64)
    index, kind = np.full(len(position), -1), np.full(len(position), "intergenic", dtype=object)
    codes, contigs = pd.factorize(np.asarray(chrom, dtype=object))
    offsets = {name: 2 * code * _CONTIG_STRIDE for code, name in enumerate(contigs)}
    keys = (2 * codes + (np.asarray(strand, dtype=object) == "-")) * _CONTIG_STRIDE + position
    parts = np.array(
        [
            (offsets[region.chrom] + (region.strand == "-") * _CONTIG_STRIDE, start, end, _RANK[part], number)
            for number, region in enumerate(regions)
            if region.chrom in offsets
            for start, end, part in _parts(region, downstream)
        ],
        dtype=np.int64,
    ).reshape(-1, 5)
    part, site = points_inside(parts[:, 0] + parts[:, 1], parts[:, 0] + parts[:, 2], keys)
    rank, owner = parts[part, 3], parts[part, 4]
    distance = np.abs(np.array([last_base(region) for region in regions], dtype=np.int64)[owner] - position[site])
    intronic = np.array([region.event == "intronic" for region in regions], dtype=bool)[owner]
    # An end's slack yields to a last exon that itself ends close by.
    rank = np.where((rank == _RANK["3utr"]) & (distance <= END_SLACK), -1, rank)
    # Of two last exons with one end, the shorter is a small gene's own, and the longer a host's that runs over it.
    length = np.array([region.end - region.start for region in regions], dtype=np.int64)[owner]
    by_name = np.argsort(np.argsort([region.region_id for region in regions], kind="stable"))[owner]
    order = np.lexsort((by_name, length, distance, intronic, rank, site))
    best = order[np.unique(site[order], return_index=True)[1]]
    index[site[best]], kind[site[best]] = owner[best], _KINDS[parts[part[best], 3]]
    return index, kind


def in_last_exon(position: ArrayLike, index: np.ndarray, regions: Sequence[Region]) -> np.ndarray:
    """Whether each assigned site lies in its region's last exon or downstream of it."""
    first = np.array([region.start if region.strand == "+" else region.end - 1 for region in regions] + [0])
    sign = np.array([1 if region.strand == "+" else -1 for region in regions] + [0])
    return (index >= 0) & (sign[index] * (np.asarray(position) - first[index]) >= 0)


def last_base(region: Region) -> int:
    return region.end - 1 if region.strand == "+" else region.start


def _parts(region: Region, downstream: int) -> Iterator[tuple[int, int, str]]:
    plus = region.strand == "+"
    free = min(downstream, region.room)
    for length, part in ((min(downstream, END_SLACK), "slack"), (min(free, NEAR_END), "near"), (free, "far")):
        yield (region.end, region.end + length, part) if plus else (region.start - length, region.start, part)
    yield from _split_at_stop(region, region.start, region.end, "last_cds", "3utr")
    for start, end in region.exons:
        yield from _split_at_stop(region, start, end, "cds", "exon")
    for start, end in region.introns:
        yield start, end, "intron"
    if region.exons:  # what is left of the transcript's span is exon in another isoform
        yield min(region.start, region.exons[0][0]), max(region.end, region.exons[-1][1]), "other_exon"


def _split_at_stop(region: Region, start: int, end: int, before: str, after: str) -> Iterator[tuple[int, int, str]]:
    if region.stop_codon is None:
        yield start, end, after
        return
    plus = region.strand == "+"
    cut = min(max(region.stop_codon + plus, start), end)
    if cut > start:
        yield start, cut, before if plus else after
    if cut < end:
        yield cut, end, after if plus else before
