"""How far short of a site each library's reads end, and how overlapping piles are shared out by that."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from utrswitch.inputs.library import Library
from utrswitch.sites.ends import Pooled, Tally, cleavage_ends, pool
from utrswitch.sites.piles import pile_sites
from utrswitch.stats.jit import kernel

LONG_READ = 400  # a read this long runs through to the RNA's end
FIRST_REACH = 300  # typical of 10x and QuantSeq; used until, or unless, the data tell better
MAX_OFFSET = 700
BIN = 10
LONE_READS = 30  # a pile to learn from has this many, and little else near it
LONE_SHARE = 0.7
ENOUGH_PILES = 300
EXACT_SHARE = 0.95  # of a typical lone pile, within the cluster radius
PRIOR_READS = 200  # a library's own profile outweighs the common one above this many reads
POOLED_ROUNDS = 20
# Further rounds would undo more of the overlap, but make counts noisier than the tests take counts to be.
SAMPLE_ROUNDS = 2


@dataclass(frozen=True)
class Spread:
    """Profiles give the share of a site's reads at each offset, from `radius` past the site to well upstream."""

    radius: int
    reach: int
    common: np.ndarray
    profiles: np.ndarray  # libraries by offsets

    def pooled_reads(self, ends: Tally, sites: np.ndarray) -> np.ndarray:
        return self._shared(ends, sites, np.ones(len(sites)), self.common, POOLED_ROUNDS)

    def library_reads(self, library: int, ends: Tally, sites: np.ndarray, pooled_reads: np.ndarray) -> np.ndarray:
        """By the library's own profile, so that longer inserts do not look like more use of an upstream site."""
        return self._shared(ends, sites, pooled_reads, self.profiles[library], SAMPLE_ROUNDS)

    def _shared(
        self, ends: Tally, sites: np.ndarray, weight: np.ndarray, profile: np.ndarray, rounds: int
    ) -> np.ndarray:
        for _ in range(rounds):
            weight = _share(ends.position, ends.reads, sites, weight + 1e-9, profile, self.radius)
        return weight


def learn_spread(libraries: Sequence[Library], chroms: Sequence[str], radius: int) -> Spread | None:
    """Measure the piles at sites that stand alone. None means that reads end at the site itself."""
    if all(library.strandedness == "reverse" or library.read_length >= LONG_READ for library in libraries):
        return None
    edges = np.append(-radius, np.arange(BIN // 2 - radius // BIN * BIN, MAX_OFFSET, BIN))
    edges = np.unique(edges[edges >= -radius])
    piles: list[np.ndarray] = []
    weighted, reads = np.zeros((len(libraries), len(edges) - 1)), np.zeros(len(libraries))
    for chrom in chroms:
        lone = {}
        for strand, pooled in pool(libraries, chrom).items():
            sites = _lone_sites(pooled, radius)[:ENOUGH_PILES]
            binned = _binned(pooled.ends, sites, edges)
            lone[strand] = sites, 1 / binned.sum(axis=1)
            piles.extend(binned / binned.sum(axis=1, keepdims=True))
        for number, library in enumerate(libraries if any(len(sites) for sites, _ in lone.values()) else ()):
            decoded = library.read(chrom)
            for strand, (sites, weight) in lone.items():
                binned = _binned(cleavage_ends(decoded, strand), sites, edges)
                weighted[number] += weight @ binned
                reads[number] += binned.sum()
        if len(piles) >= ENOUGH_PILES:
            break
    return _fitted(np.array(piles).reshape(-1, len(edges) - 1), weighted, reads, edges)


def _lone_sites(pooled: Pooled, radius: int) -> np.ndarray:
    sites = pile_sites(pooled, radius, FIRST_REACH)[0].position
    reads = pooled.ends.between(sites - FIRST_REACH, sites + radius)
    around = pooled.ends.between(sites - MAX_OFFSET, sites + FIRST_REACH)
    apart = np.diff(sites, prepend=-(1 << 60), append=1 << 60) > FIRST_REACH
    return sites[(reads >= LONE_READS) & (reads >= LONE_SHARE * around) & apart[:-1] & apart[1:]]


def _binned(ends: Tally, sites: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Sites by bins of offset upstream."""
    return ends.between(sites[:, None] - edges[1:] + 1, sites[:, None] - edges[:-1])


def _fitted(piles: np.ndarray, weighted: np.ndarray, reads: np.ndarray, edges: np.ndarray) -> Spread | None:
    radius = -int(edges[0])
    if not len(piles):
        piles = (np.diff(edges) * (edges[1:] <= FIRST_REACH))[None] / FIRST_REACH
    typical = np.median(np.cumsum(piles, axis=1), axis=0)
    reach = int(edges[1:][np.argmax(typical >= EXACT_SHARE * typical[-1])])
    if reach <= radius + BIN // 2:
        return None
    common = piles.mean(axis=0)
    own = weighted / np.maximum(weighted.sum(axis=1, keepdims=True), 1e-300)
    own = (reads[:, None] * own + PRIOR_READS * common) / (reads[:, None] + PRIOR_READS)
    widths = np.diff(edges)
    per_base = np.repeat(np.vstack([common, own]) / widths, widths, axis=1)[:, : radius + 2 * reach] + 1e-6
    per_base /= per_base.sum(axis=1, keepdims=True)
    return Spread(radius, reach, per_base[0], per_base[1:])


@kernel
def _share(
    position: np.ndarray, reads: np.ndarray, sites: np.ndarray, weight: np.ndarray, profile: np.ndarray, radius: int
) -> np.ndarray:
    """One round of expectation maximisation: split each position's reads among the sites in range of it."""
    shared = np.zeros(len(sites))
    first = 0
    for at in range(len(position)):
        origin = position[at] - radius
        while first < len(sites) and sites[first] < origin:
            first += 1
        stop, total = first, 0.0
        while stop < len(sites) and sites[stop] - origin < len(profile):
            total += weight[stop] * profile[sites[stop] - origin]
            stop += 1
        for site in range(first, stop):
            shared[site] += reads[at] * weight[site] * profile[sites[site] - origin] / total
    return shared
