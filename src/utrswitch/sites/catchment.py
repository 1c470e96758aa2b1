"""Gives each read end to one site, for counts by cell, which must be whole."""

from typing import NamedTuple

import numpy as np

from utrswitch.sites.clusters import Candidates
from utrswitch.sites.ends import EndCounts
from utrswitch.sites.spread import Spread
from utrswitch.stats.overlaps import points_inside


class Catchment(NamedTuple):
    """Where the reads on one strand of one chromosome go."""

    candidates: Candidates  # dropped ones too, which keep their reads from the sites beside them
    pooled_reads: np.ndarray
    row: np.ndarray  # the site that takes each candidate's reads, or -1


def site_of_ends(catchment: Catchment, ends: EndCounts, spread: Spread | None, library: int) -> np.ndarray:
    """The site of each position of one library's ends, or -1."""
    candidates, row = catchment.candidates, np.append(catchment.row, -1)
    if spread:
        return row[_dealt(catchment, ends, spread, library)]
    owner, inside = points_inside(candidates.first, candidates.last + 1, ends.position)
    found = np.full(len(ends.position), -1)
    found[inside] = owner
    return row[found]


def _dealt(catchment: Catchment, ends: EndCounts, spread: Spread, library: int) -> np.ndarray:
    """Where piles overlap, each candidate gets its share of the library, from the positions that favour it most.

    The likeliest site of each position would favour the stronger pile, by more in a library with longer inserts.
    """
    sites, profile = catchment.candidates.position, spread.profiles[library]
    shares = spread.library_reads(library, ends, sites, catchment.pooled_reads)
    site, at = points_inside(sites + spread.radius - len(profile) + 1, sites + spread.radius + 1, ends.position)
    chance = (shares[site] + 1e-9) * profile[sites[site] - ends.position[at] + spread.radius]
    total, weighted = (np.bincount(at, values, len(ends.position)) for values in (chance, chance * site))
    order = np.flatnonzero(total)
    order = order[np.argsort((weighted[order] / total[order]).round(9), kind="stable")]
    middle = np.cumsum(ends.reads[order]) - ends.reads[order] / 2
    found = np.full(len(ends.position), -1)
    found[order] = np.searchsorted(np.cumsum(shares), middle).clip(max=len(sites) - 1)
    return found
