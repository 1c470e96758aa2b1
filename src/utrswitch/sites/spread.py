"""How far short of a site each library's reads end, and how overlapping piles are shared out by that."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from utrswitch.coverage.library import Library
from utrswitch.sites.clusters import CORE_RADIUS
from utrswitch.sites.ends import FAR, EndCounts, PooledEnds, cleavage_ends, pool
from utrswitch.sites.piles import pile_sites
from utrswitch.stats.jit import kernel

FIRST_REACH = 300  # typical of 10x and QuantSeq; used until, or unless, the data tell better
MAX_OFFSET = 700
BIN = 10
LONE_READS = 30  # a pile to learn from has this many, and little else near it
LONE_SHARE = 0.8
ENOUGH_PILES = 300
EXACT_SHARE = 0.95  # of a typical pile: the reads within reach, or at the site if they do not stop short
TRACK_EXACT_SHARE = 0.5  # a track does not tell which way its reads point, so the piles alone must decide
TRIMMED_SHARE = 0.1  # of a typical pile, stacked at its site beyond those with tails
PRIOR_READS = 200  # a library's own profile outweighs the common one above this many reads
POOLED_ROUNDS = 12
# Further rounds would undo more of the overlap, but make counts noisier than the tests take counts to be.
SAMPLE_ROUNDS = 2


@dataclass(frozen=True)
class Spread:
    """Profiles give the share of a site's reads at each offset, from `radius` past the site to well upstream."""

    radius: int
    reach: int
    is_trimmed: bool  # many reads end at the site with no tail left on them
    common: np.ndarray
    profiles: np.ndarray  # libraries by offsets

    def pooled_reads(self, ends: EndCounts, sites: np.ndarray) -> np.ndarray:
        return self._shared(ends, sites, np.ones(len(sites)), self.common, POOLED_ROUNDS)

    def library_reads(self, library: int, ends: EndCounts, sites: np.ndarray, pooled_reads: np.ndarray) -> np.ndarray:
        """By the library's own profile, so that longer inserts do not look like more use of an upstream site."""
        return self._shared(ends, sites, pooled_reads, self.profiles[library], SAMPLE_ROUNDS)

    def _shared(
        self, ends: EndCounts, sites: np.ndarray, weight: np.ndarray, profile: np.ndarray, rounds: int
    ) -> np.ndarray:
        for _ in range(rounds):
            weight = _share(ends.position, ends.reads, sites, weight + 1e-9, profile, self.radius)
        return weight


class _Evidence:
    """What the deepest piles show, gathered a chromosome at a time."""

    def __init__(self, libraries: Sequence[Library], radius: int) -> None:
        self.libraries, self.radius = libraries, radius
        self.edges = np.unique([-radius, *range(BIN // 2 - radius // BIN * BIN, MAX_OFFSET, BIN)])
        self.depths: list[int] = []
        self.at_marks: list[float] = []  # for each pile, the share of its reads at a tail or a spike
        self.at_bare_spikes: list[float] = []
        self.lone_piles: list[np.ndarray] = []  # reads by bin of offset
        self.library_piles = np.zeros((len(libraries), len(self.edges) - 1))
        self.library_reads = np.zeros(len(libraries))

    def add(self, chrom: str) -> None:
        lone = {strand: self._add_pooled(pooled) for strand, pooled in pool(self.libraries, chrom).items()}
        if not any(len(sites) for sites, _ in lone.values()):
            return
        for number, library in enumerate(self.libraries):
            decoded = library.read(chrom)
            for strand, (sites, totals) in lone.items():
                binned = self._binned(cleavage_ends(decoded, strand), sites)
                self.library_piles[number] += (binned / np.sqrt(totals)).sum(axis=0)
                self.library_reads[number] += binned.sum()

    def _add_pooled(self, pooled: PooledEnds) -> tuple[np.ndarray, np.ndarray]:
        """Returns the sites that stand alone, and their reads."""
        candidates, is_marked = pile_sites(pooled, self.radius, FIRST_REACH, is_trimmed=True)
        ends, sites, marks = pooled.ends, candidates.position, candidates.position[is_marked]
        reads = ends.between(candidates.first, candidates.last)
        deep = _deepest(reads)
        self.depths.extend(reads[deep])
        bare = ends.around(marks, CORE_RADIUS) - 2 * pooled.tails.around(marks, CORE_RADIUS)
        for shares, stacked in ((self.at_marks, ends.around(marks, BIN)), (self.at_bare_spikes, bare)):
            shares.extend(EndCounts(marks, stacked).between(candidates.first, candidates.last)[deep] / reads[deep])
        apart = np.diff(sites, prepend=-FAR, append=FAR) > FIRST_REACH
        is_lone = apart[:-1] & apart[1:] & (reads >= LONE_SHARE * ends.between(sites - MAX_OFFSET, sites + FIRST_REACH))
        lone = sites[_deepest(reads * is_lone)]
        binned = self._binned(ends, lone)
        self.lone_piles.extend(binned)
        return lone, binned.sum(axis=1, keepdims=True)

    def _binned(self, ends: EndCounts, sites: np.ndarray) -> np.ndarray:
        """Sites by bins of offset upstream."""
        return ends.between(sites[:, None] - self.edges[1:] + 1, sites[:, None] - self.edges[:-1])


def learn_spread(libraries: Sequence[Library], chroms: Sequence[str], radius: int) -> Spread | None:
    """Measure the piles at sites that stand alone. None means that reads end at the site itself."""
    if all(map(_starts_at_site, libraries)):
        return None
    evidence = _Evidence(libraries, radius)
    for chrom in chroms:
        evidence.add(chrom)
        if len(evidence.lone_piles) >= ENOUGH_PILES:
            break
    enough = TRACK_EXACT_SHARE if all(library.is_track for library in libraries) else EXACT_SHARE
    return None if _typical(evidence.at_marks, evidence.depths) >= enough else _fitted(evidence)


def _starts_at_site(library: Library) -> bool:
    return library.has_long_reads or (library.strandedness == "reverse" and not library.is_track)


def _deepest(reads: np.ndarray) -> np.ndarray:
    order = np.argsort(-reads, kind="stable")[:ENOUGH_PILES]
    return order[reads[order] >= LONE_READS]


def _typical(values: ArrayLike, depths: ArrayLike) -> np.ndarray:
    """A median over piles. Deep ones count for more, since a shallow one may be PCR copies of a single molecule."""
    if not np.size(depths):
        return np.zeros(())
    return np.quantile(np.asarray(values), 0.5, axis=0, weights=np.sqrt(depths), method="inverted_cdf")


def _fitted(evidence: _Evidence) -> Spread | None:
    radius, edges, widths = evidence.radius, evidence.edges, np.diff(evidence.edges)
    piles = np.array(evidence.lone_piles or [widths * (edges[1:] <= FIRST_REACH)])
    depths = piles.sum(axis=1, keepdims=True)
    typical = _typical(np.cumsum(piles, axis=1) / depths, depths[:, 0])
    reach = int(edges[1:][np.argmax(typical >= EXACT_SHARE)])
    if reach <= radius + BIN // 2:
        return None
    common, reads = np.average(piles / depths, axis=0, weights=np.sqrt(depths[:, 0])), evidence.library_reads[:, None]
    own = evidence.library_piles / np.maximum(evidence.library_piles.sum(axis=1, keepdims=True), 1e-300)
    own = (reads * own + PRIOR_READS * common) / (reads + PRIOR_READS)
    per_base = np.repeat(np.vstack([common, own]) / widths, widths, axis=1)[:, : radius + 2 * reach] + 1e-6
    per_base /= per_base.sum(axis=1, keepdims=True)
    is_trimmed = bool(_typical(evidence.at_bare_spikes, evidence.depths) >= TRIMMED_SHARE)
    return Spread(radius, reach, is_trimmed, per_base[0], per_base[1:])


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
        if stop == first + 1:
            shared[first] += reads[at]
            continue
        for site in range(first, stop):
            shared[site] += reads[at] * weight[site] * profile[sites[site] - origin] / total
    return shared
