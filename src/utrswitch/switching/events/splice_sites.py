"""Where reads are spliced. Alignments give junctions. A track gives only the sheer steps that junctions leave in it."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from utrswitch.coverage.junctions import ANCHOR
from utrswitch.coverage.library import Library
from utrswitch.switching.constants import FEWEST_EVENT_READS, LEAST_FALL, MINOR_SHARE

UNKNOWN = 1 << 40  # the far end of an intron of which a track shows one edge


class Introns(NamedTuple):
    """On the axis, and half-open. A flow is the density of fragment ends that transcripts spliced here would give."""

    donor: np.ndarray
    acceptor: np.ndarray
    reads: np.ndarray
    flow: np.ndarray
    across_donor: np.ndarray  # the flow that runs over it unspliced
    across_acceptor: np.ndarray

    def take(self, chosen: np.ndarray) -> "Introns":
        return Introns(*(column[chosen] for column in self))


def shows_splicing(library: Library) -> bool:
    return library.has_junctions or library.is_track


def source_of_splicing(libraries: Sequence[Library]) -> str:
    if all(library.has_junctions for library in libraries):
        return "reads"
    return "coverage" if all(map(shows_splicing, libraries)) else "none"


def reach(library: Library) -> float:
    """The bases at which a fragment can end and still show a given splice site."""
    if library.is_track:
        return library.read_length
    one_read = max(library.read_length - 2 * ANCHOR, 1)
    whole = (library.fragment_length or np.inf) - 2 * ANCHOR
    return max(min(2 * one_read, whole), one_read) if library.paired else one_read


def read_introns(library: Library, chrom: str) -> dict[str, Introns]:
    """By strand."""
    found, bases = {}, reach(library)
    reads = library.read(chrom) if library.is_track else None
    for strand in "+-":
        if strand == "+" or library.strandedness != "unstranded":
            columns = _steps(*reads.runs(strand), bases) if reads else library.junctions(chrom, strand)
        start, end, count, across_start, across_end = columns
        donor, acceptor = (start, end) if strand == "+" else (np.where(x == UNKNOWN, x, -x) for x in (end, start))
        across = np.array([across_start, across_end])[:: 1 if strand == "+" else -1] * (2 if library.paired else 1)
        found[strand] = Introns(donor, acceptor, count, count / bases, across[0] / bases, across[1] / bases)
    return found


IntronsOf = Callable[[Library, str], dict[str, Introns]]


def remembering_introns() -> IntronsOf:
    """`read_introns` that reads each once, since events and tandem sites both need them."""
    kept: dict[tuple[str, str], dict[str, Introns]] = {}

    def introns_of(library: Library, chrom: str) -> dict[str, Introns]:
        if (library.name, chrom) not in kept:
            kept[library.name, chrom] = read_introns(library, chrom)
        return kept[library.name, chrom]

    return introns_of


def _steps(starts: np.ndarray, ends: np.ndarray, density: np.ndarray, bases: float) -> tuple[np.ndarray, ...]:
    """As `Junctions`, with one edge each: where several reads, and more than a minor share, start or stop at once."""
    depth = density * bases
    touching = starts[1:] == ends[:-1]
    before, after = np.zeros((2, len(depth)))
    before[1:], after[:-1] = depth[:-1] * touching, depth[1:] * touching
    least = np.maximum(MINOR_SHARE * depth, 1.5)

    def depth_at(places: np.ndarray) -> np.ndarray:
        run = np.searchsorted(ends, places, "right").clip(max=len(ends) - 1)
        return depth[run] * ((starts[run] <= places) & (places < ends[run]))

    def sheer(edge: np.ndarray, across: np.ndarray, way: int) -> tuple[np.ndarray, ...]:
        """A stack of like reads makes a step too, and the opposite step one read's length away."""
        steps = np.flatnonzero(depth - across >= least)
        place, size = edge[steps], (depth - across)[steps]
        other = place + way * round(bases)
        stack = 2 * way * (depth_at(other - 3) - depth_at(other + 2)) > size
        return place[~stack], size[~stack], across[steps][~stack]

    (donor, *falls), (acceptor, *rises) = sheer(ends, after, -1), sheer(starts, before, 1)
    count, across = map(np.concatenate, zip(falls, rises, strict=True))
    start, end = np.r_[donor, np.full(len(acceptor), UNKNOWN)], np.r_[np.full(len(donor), UNKNOWN), acceptor]
    return start, end, count, across, across


def pooled(parts: Iterable[Introns]) -> tuple[Introns, np.ndarray]:
    """The distinct introns with their sums, in order of donor, and the number among them of each row given."""
    rows = Introns(*map(np.concatenate, zip(*parts, strict=True)))
    order = np.lexsort((rows.acceptor, rows.donor))
    first = np.ones(len(order), bool)
    first[1:] = (np.diff(rows.donor[order]) != 0) | (np.diff(rows.acceptor[order]) != 0)
    number = np.empty(len(order), int)
    number[order] = np.cumsum(first) - 1
    sums = (np.bincount(number, column, first.sum()) for column in rows[2:])
    return Introns(rows.donor[order[first]], rows.acceptor[order[first]], *sums), number


def is_credible(introns: Introns) -> np.ndarray:
    """One stray alignment is no junction, and reads start and stop everywhere in a track."""
    edge = (introns.donor == UNKNOWN) | (introns.acceptor == UNKNOWN)
    sheer = (introns.reads >= FEWEST_EVENT_READS / LEAST_FALL) & (introns.flow * LEAST_FALL >= introns.across_donor)
    return np.where(edge, sheer, introns.reads >= 2)


class Splice(NamedTuple):
    site: int
    partner: int
    flow: float
    across: float


class SpliceMap:
    """The splice sites in use on one strand of a chromosome, in pooled reads and blind to the labels."""

    def __init__(self, introns: Introns | None = None, least_flow: float = np.inf) -> None:
        """A junction with `least_flow` would surely be seen."""
        self.least_flow = least_flow
        self.paired_up = introns is not None and UNKNOWN not in introns.acceptor  # each donor has its acceptor
        self._donors: list[list] = [[]]  # the columns of `Splice`, in order of site
        self._acceptors: list[list] = [[]]
        if introns is not None:
            by_acceptor = introns.take(np.lexsort((introns.donor, introns.acceptor)))
            self._donors = [introns[column].tolist() for column in (0, 1, 3, 4)]
            self._acceptors = [by_acceptor[column].tolist() for column in (1, 0, 3, 5)]

    def donors(self, low: int, high: int) -> list[Splice]:
        """From `low` to `high`, both included."""
        return _between(self._donors, low, high)

    def acceptors(self, low: int, high: int) -> list[Splice]:
        return _between(self._acceptors, low, high)


def _between(columns: list[list], low: int, high: int) -> list[Splice]:
    first, last = bisect_left(columns[0], low), bisect_left(columns[0], high + 1)
    return list(map(Splice, *(column[first:last] for column in columns))) if first < last else []


def total_flow(splices: Iterable[Splice]) -> float:
    return sum(splice.flow for splice in splices)


def splice_maps(libraries: Sequence[Library], chrom: str, introns_of: IntronsOf) -> dict[str, SpliceMap]:
    """By strand. They are empty unless every library shows splicing, since flows are held against all the reads."""
    if source_of_splicing(libraries) == "none":
        return dict.fromkeys("+-", SpliceMap())
    parts = [introns_of(library, chrom) for library in libraries]
    # A track's steps are found library by library, so each needs a few reads of its own.
    reads = max(FEWEST_EVENT_READS, LEAST_FALL * sum(library.is_track for library in libraries))
    least_flow = reads / np.mean([reach(library) for library in libraries])
    introns = {strand: pooled(part[strand] for part in parts)[0] for strand in "+-"}
    return {strand: SpliceMap(own.take(is_credible(own)), float(least_flow)) for strand, own in introns.items()}
