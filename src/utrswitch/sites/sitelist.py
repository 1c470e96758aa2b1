"""What is known of the sites on one strand of one chromosome."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from utrswitch.reference.region import Region
from utrswitch.sites.assign import END_SLACK, assign_sites
from utrswitch.sites.ends import SIGN, nearest


class Sites(NamedTuple):
    """One item a site in each array. Positions are along the transcript."""

    position: np.ndarray
    peak: np.ndarray  # where the reads put it, before any move to a known site
    first: np.ndarray
    last: np.ndarray
    reads: np.ndarray  # over all samples
    tail_reads: np.ndarray
    is_placed: np.ndarray  # to the base, and not just at the edge of a pile
    is_known: np.ndarray
    is_annotated: np.ndarray
    region: np.ndarray  # index into the strand's regions, or -1
    kind: np.ndarray

    def take(self, chosen: np.ndarray) -> "Sites":
        return Sites(*(column[chosen] for column in self))


def locate(
    position: np.ndarray, strand: str, regions: Sequence[Region], downstream: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each site's region and kind. The regions all lie on the sites' chromosome and strand."""
    chrom = np.full(len(position), regions[0].chrom if regions else "", object)
    return assign_sites(chrom, np.full(len(position), strand, object), SIGN[strand] * position, regions, downstream)


def at_annotated_end(position: np.ndarray, doubt: np.ndarray, strand: str, regions: Sequence[Region]) -> np.ndarray:
    ends = np.sort([SIGN[strand] * end for region in regions for end in region.annotated_ends])
    return np.abs(nearest(ends, position) - position) <= np.maximum(doubt, END_SLACK)


def merged(sites: Sites, target: np.ndarray) -> tuple[Sites, np.ndarray]:
    """Give each site's reads to its target (-1 for none), then join those that moved to the same known site.

    Returns the sites left, in ascending order, and for each of the old ones its index among them, or -1.
    """
    free = np.flatnonzero(target == np.arange(len(target)))
    free = free[np.argsort(-sites.reads[free], kind="stable")]
    _, strongest, group = np.unique(sites.position[free], return_index=True, return_inverse=True)
    row = np.full(len(target) + 1, -1)
    row[free] = group
    row = row[target]
    left, moved = sites.take(free[strongest]), row >= 0
    np.minimum.at(left.first, row[moved], sites.first[moved])
    np.maximum.at(left.last, row[moved], sites.last[moved])
    size = len(strongest)
    return left._replace(reads=add_up(sites.reads, row, size), tail_reads=add_up(sites.tail_reads, row, size)), row


def add_up(reads: np.ndarray, row: np.ndarray, size: int) -> np.ndarray:
    """Whole reads in each of `size` rows. Those of row -1 are left out."""
    return np.rint(np.bincount(row + 1, reads, size + 1)[1:]).astype(np.int64)
