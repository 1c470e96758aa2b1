"""Piles that a splice junction cuts in two. The upstream part ends at an exon's end, and is no site of its own."""

from collections.abc import Sequence

import numpy as np

from utrswitch.model.regions import Region
from utrswitch.sites.ends import SIGN

OVERRUN = 10  # aligners carry a read this far into the intron when little of it lies past the junction


def splice_targets(
    position: np.ndarray, is_placed: np.ndarray, region_index: np.ndarray, regions: Sequence[Region], reach: int
) -> np.ndarray:
    """For each candidate, the index of the one that its reads belong to: itself, one past the junction, or -1.

    Positions are along the transcript, and ascend.
    """
    target = np.arange(len(position))
    for site in np.flatnonzero(~is_placed & (region_index >= 0))[::-1].tolist():
        exons = _exons_along(regions[region_index[site]])
        for number, (first, last) in enumerate(exons[:-1]):
            if max(first, last - reach // 2) <= position[site] <= last + OVERRUN:
                following = _next_in_exons(position, site, exons[number + 1 :], 2 * reach)
                target[site] = -1 if following is None else target[following]
    return target


def _exons_along(region: Region) -> list[tuple[int, int]]:
    """First and last base of each stretch of the spliced transcript. A last exon may run on from the one before."""
    sign = SIGN[region.strand]
    exons: list[tuple[int, int]] = []
    for start, end in sorted([*region.exons, (region.start, region.end)])[::sign]:
        first, last = (start, end - 1) if sign > 0 else (1 - end, -start)
        exons.append((exons.pop()[0] if exons and exons[-1][1] + 1 == first else first, last))
    return exons


def _next_in_exons(position: np.ndarray, site: int, exons: list[tuple[int, int]], limit: int) -> int | None:
    for number, (first, last) in enumerate(exons):
        found = max(int(np.searchsorted(position, first)), site + 1)
        room = limit if number == len(exons) - 1 else min(limit, last + OVERRUN - first)
        if found < len(position) and position[found] - first <= room:
            return found
        limit -= last - first + 1
    return None
