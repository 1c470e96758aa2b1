"""The reads of every window, in lanes, at a byte or less a value."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from utrswitch.plots.gene_view import MAX_READ_PER_GROUP, binned, evenly, lane_kind
from utrswitch.plots.groups import sample_groups
from utrswitch.report.genes.windows import GeneWindow
from utrswitch.report.page.packing import rounded
from utrswitch.results.reader import Results

if TYPE_CHECKING:
    from utrswitch.coverage.library import Library

MOST_SINGLE_LANES = 24  # past this many samples, those that no contrast tells apart share a lane
MOST_LANES = 160
# A height is written as one character: its square root, in so many steps up to the lane's peak.
STEPS, FIRST_CHARACTER = 40, ord("0")
_READERS = 2


class Lane(NamedTuple):
    samples: list[int]  # places in the plan
    read: list[int]  # those of them whose reads are pooled


def plan_lanes(run: Results) -> list[Lane]:
    names = [sample.name for sample in run.plan.samples]
    if len(names) <= MOST_SINGLE_LANES:
        return [Lane([place], [place]) for place in range(len(names))]
    keys: list[tuple[str | None, ...]] = [()] * len(names)
    for contrast in run.plan.contrasts or [None]:
        groups = sample_groups(run.plan, contrast).of_sample
        finer = [(*key, groups.get(name)) for key, name in zip(keys, names, strict=True)]
        keys = finer if len(set(finer)) <= MOST_LANES or not run.libraries else keys
    alike = defaultdict(list)
    for place, key in enumerate(keys):
        alike[key].append(place)
    most = int(np.clip(MOST_SINGLE_LANES // len(alike), 1, MAX_READ_PER_GROUP)) if run.libraries else len(names)
    return [Lane(places, evenly(places, most)) for places in alike.values()]


def lane_sizes(run: Results, lanes: Sequence[Lane]) -> list[float]:
    """Each lane's depth of sequencing, against that of the average lane. The common scale divides by it."""
    sizes = np.array([run.library_sizes[lane.read].sum() for lane in lanes])
    return list(map(rounded, sizes / sizes.mean()))


def read_lanes(
    run: Results, windows: Sequence[GeneWindow], lanes: Sequence[Lane], bins: int
) -> Iterator[dict[str, Any]]:
    """For each window: the lanes' heights as text, their peaks, and their numbers of reads."""
    if not windows:
        return
    edges = np.array([window.edges(bins) for window in windows])
    by_chrom: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for place, window in enumerate(windows):
        by_chrom[window.chrom][window.strand].append(place)
    libraries, kind = [run.libraries[sample.name] for sample in run.plan.samples], lane_kind(run)

    def read(lane: Lane) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        counts = reduce(np.add, (_counts(libraries[place], by_chrom, edges, kind) for place in lane.read))
        return *_coded(counts * 100 / np.diff(edges) if kind == "density" else counts), counts.sum(axis=1)

    with ThreadPoolExecutor(_READERS) as pool:
        codes, peaks, totals = (np.stack(part, axis=1) for part in zip(*pool.map(read, lanes), strict=True))
    yield from map(_described, codes, peaks, totals)


def _counts(library: "Library", by_chrom: dict[str, dict[str, list[int]]], edges: np.ndarray, kind: str) -> np.ndarray:
    counts = np.zeros((len(edges), edges.shape[1] - 1), np.float32)
    for chrom, by_strand in by_chrom.items():
        own = edges[[place for places in by_strand.values() for place in places]]
        reads = library.read(chrom, int(own[:, 0].min()), int(own[:, -1].max()) + 1)
        for strand, places in by_strand.items():
            counts[places] = binned(reads, strand, edges[places], kind)
    return counts


def site_lanes(run: Results, windows: Sequence[GeneWindow], lanes: Sequence[Lane]) -> Iterator[dict[str, Any]]:
    """The same for counted sites, with their positions in the window."""
    members = np.zeros((len(run.plan.samples), len(lanes)))
    for column, lane in enumerate(lanes):
        members[lane.read, column] = 1
    for window in windows:
        positions, counts = run.gene_sites(window.gene_id)
        inside = (window.knots[0] <= positions) & (positions <= window.knots[-1])
        pooled = (counts[inside] @ members).T
        sites = (positions[inside] - window.knots[0]).tolist()
        yield {"sites": sites, **_described(*_coded(pooled), pooled.sum(axis=1))} if sites else {}


def _coded(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    peaks = values.max(axis=1, initial=0)
    shares = values.clip(0) / np.where(peaks > 0, peaks, 1)[:, None]
    return (np.rint(STEPS * np.sqrt(shares)) + FIRST_CHARACTER).astype(np.uint8), peaks


def _described(codes: np.ndarray, peaks: np.ndarray, totals: np.ndarray) -> dict[str, Any]:
    return {
        "heights": codes.tobytes().decode(),
        "peaks": [float(f"{peak:.3g}") for peak in peaks.tolist()],
        "reads": np.rint(totals).astype(np.int64).tolist(),
    }
