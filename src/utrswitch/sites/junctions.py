"""Piles that a splice junction cuts in two. The upstream part ends at an exon's end, and is no site of its own."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from utrswitch.reference.region import Region
from utrswitch.sites.ends import SIGN

OVERRUN = 10  # aligners carry a read this far into the intron when little of it lies past the junction


def splice_targets(
    position: np.ndarray, has_tails: np.ndarray, region_index: np.ndarray, regions: Sequence[Region], reach: int
) -> np.ndarray:
    """For each candidate, the index of the one that its reads belong to: itself, one past the junction, or -1.

    Reads are dropped (-1) where no site, or more than one, could be theirs. Positions are along the transcript.
    """
    isoforms = defaultdict(list)
    for region in regions:
        isoforms[region.gene_id].append(_exons_along(region))
    onward = defaultdict(list)  # the exons past the junction, in each isoform that has it
    for site in np.flatnonzero(~has_tails & (region_index >= 0)).tolist():
        at = int(position[site])
        for exons in isoforms[regions[region_index[site]].gene_id]:
            for number, (first, last) in enumerate(exons[:-1]):
                if first <= at and last - reach // 2 <= at <= last + OVERRUN:
                    onward[site].append(exons[number + 1 :])
    target = np.arange(len(position))
    others = np.delete(target, list(onward))
    other_positions = position[others]
    for site, paths in onward.items():
        found = {index for exons in paths if (index := _first_in_exons(other_positions, exons, 2 * reach)) is not None}
        target[site] = others[found.pop()] if len(found) == 1 else -1
    return target


def _exons_along(region: Region) -> list[tuple[int, int]]:
    """First and last base of each stretch of the spliced transcript. A last exon may run on from the one before."""
    sign = SIGN[region.strand]
    exons: list[tuple[int, int]] = []
    for start, end in sorted([*region.exons, (region.start, region.end)])[::sign]:
        first, last = (start, end - 1) if sign > 0 else (1 - end, -start)
        exons.append((exons.pop()[0] if exons and exons[-1][1] + 1 == first else first, last))
    return exons


def _first_in_exons(position: np.ndarray, exons: list[tuple[int, int]], limit: int) -> int | None:
    for number, (first, last) in enumerate(exons):
        found = int(np.searchsorted(position, first))
        room = limit if number == len(exons) - 1 else min(limit, last - first)
        if found < len(position) and position[found] - first <= room:
            return found
        limit -= last - first + 1
    return None
