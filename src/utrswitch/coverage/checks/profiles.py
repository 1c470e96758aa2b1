"""How reads lie along the best-covered transcripts, which tells one assay from another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from utrswitch.reference.region import Region

ReadsBefore = Callable[[Region, np.ndarray], np.ndarray]  # the running count at each position of a region's strand

GENES = 100
ENOUGH_GENES = 5
MIN_READS = 30
BIN = 50
SHORTEST, LONGEST = 1000, 3000  # spliced length that can be judged, and beyond which even RNA-seq may fade out
LONGEST_EXON = 50_000  # a longer region is no exon, and would take long to walk
EXPRESSED_SHARE = 0.95
FIRST_BASES = 1000
FLANK = 400  # some annotations end at the stop codon, and then 3'-end reads lie past the genes
SHARP = 20  # bases within which long reads stop
DEEP = 8  # reads over a base, for their number to vary freely


@dataclass(frozen=True)
class Profiles:
    """Each is the median over genes, or None where no gene can tell."""

    genes: int = 0  # behind `evenness`
    evenness: float | None = None  # the share of the expressed length that reads would fill if they lay evenly
    spliced_genes: int = 0  # behind `near_start`
    near_start: float | None = None  # the share of reads near the 5' end, and before the last exon
    stacked: float | None = None  # the share of reads in the fullest bin, which short genes can tell as well
    sharp_fall: float | None = None  # tracks: the greatest fall within a few bases, as a share of the last exon's peak
    roughness: float | None = None  # tracks: the variance from bin to bin over the depth, which falls with read length


def profiles(regions: Sequence[Region], before: ReadsBefore, track_read: float | None) -> Profiles:
    """`track_read` is the length of a read in a track."""
    evenness, near_start, stacked, sharp_fall, roughness = [], [], [], [], []
    for region in regions:
        if region.end - region.start > LONGEST_EXON:
            continue
        along = _counts_along(region, before)
        total, size = along[-1], len(along) - 1
        if total < MIN_READS:
            continue
        body = sum(end - start for start, end in region.exons)
        if size >= SHORTEST and body >= 4 * BIN:
            near_start.append(along[min(FIRST_BASES, body, size // 2)] / total)
        if body + region.end - region.start >= 4 * BIN:
            stacked.append((along[BIN:] - along[:-BIN]).max() / total)
        if (expressed := np.searchsorted(along, EXPRESSED_SHARE * total)) >= SHORTEST:
            counts = np.diff(along[::BIN], append=total)
            pairs = counts @ counts - (0 if track_read else total)  # of different reads that share a bin
            evenness.append(BIN * total**2 / max(pairs, 1) / min(expressed, LONGEST))
        if track_read and (depth := np.diff(along[body:]) * track_read).max() >= DEEP:
            sharp_fall.append((depth - np.append(depth, np.zeros(SHARP))[SHARP:]).max() / depth.max())
            binned = np.diff(along[body::BIN]) * track_read / BIN
            deep = np.minimum(binned[1:], binned[:-1]) >= DEEP
            if deep.sum() >= DEEP:  # the median of a squared normal deviate is 0.455
                roughness.append(np.median(np.diff(binned)[deep] ** 2 / binned[1:][deep]) / 0.455)

    def median(values: list[float]) -> float | None:
        return float(np.median(values)) if values else None

    return Profiles(
        len(evenness),
        median(evenness),
        len(near_start),
        *map(median, (near_start, stacked if len(stacked) >= ENOUGH_GENES else [], sharp_fall, roughness)),
    )


def with_flank(region: Region) -> tuple[int, int]:
    flank = min(FLANK, region.room)
    return (region.start, region.end + flank) if region.strand == "+" else (max(region.start - flank, 0), region.end)


def _counts_along(region: Region, before: ReadsBefore) -> np.ndarray:
    """The reads before each base of the spliced transcript, and after the last."""
    blocks = sorted([*region.exons, with_flank(region)])
    edges = [np.arange(start, end + 1) for start, end in blocks]
    between_blocks = np.cumsum(list(map(len, edges)))[:-1] - 1
    counts = np.delete(np.diff(before(region, np.concatenate(edges))), between_blocks)
    return np.concatenate([[0], np.cumsum(counts if region.strand == "+" else counts[::-1])])
