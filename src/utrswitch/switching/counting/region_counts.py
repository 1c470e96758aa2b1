"""Every library's counts over a set of regions, in the columns of `layout`."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from utrswitch.coverage.library import Library
from utrswitch.reference.region import Region
from utrswitch.switching.constants import (
    BIN,
    BODY_WINDOWS,
    DIM,
    END_SLACK,
    INTRON_WINDOWS,
    LONGEST_FRAGMENT,
    USUAL_FRAGMENT,
)
from utrswitch.switching.counting.background import intron_density
from utrswitch.switching.counting.geometry import axis_position, free_room, neighbours, span
from utrswitch.switching.counting.layout import add_bins, add_body, add_introns, add_whole
from utrswitch.switching.counting.projection import ColumnGrid, fragments, tails
from utrswitch.switching.counting.sequence import Landmarks
from utrswitch.switching.counting.sums import run_sums
from utrswitch.switching.counting.survey import RegionSurvey, is_unstranded

_WINDOWS = BODY_WINDOWS + INTRON_WINDOWS


@dataclass(frozen=True)
class RegionCounts:
    """Regions lie end to end. The first group of fields has an entry a column, the second an entry a region."""

    counts: np.ndarray  # libraries by columns; it may have further columns, which belong to no region
    exposure: np.ndarray  # bases counted
    gc: np.ndarray  # GC share of a fragment that ends here; 0 with no genome
    landmarks: np.ndarray  # how much likelier a signal, a known site or tailed reads make a site at a bin's start
    marks: np.ndarray  # the kind of signal and known site behind that

    index: np.ndarray  # into the run's regions
    first: np.ndarray  # column of the region's first bin
    bins: np.ndarray
    annotated: np.ndarray  # lengths in bases
    coding: np.ndarray
    extent: np.ndarray  # these three are the survey's
    annotated_end: np.ndarray
    runs_on: np.ndarray

    unstranded: bool

    def __len__(self) -> int:
        return len(self.index)

    @property
    def body(self) -> np.ndarray:
        """Columns of the gene body, as regions by windows, 5' to 3'."""
        return self.first[:, None] - _WINDOWS + np.arange(BODY_WINDOWS)

    @property
    def introns(self) -> np.ndarray:
        return self.first[:, None] - INTRON_WINDOWS + np.arange(INTRON_WINDOWS)

    @cached_property
    def owner(self) -> np.ndarray:
        """The region of each column."""
        return np.repeat(np.arange(len(self)), self.bins + _WINDOWS)

    @cached_property
    def place(self) -> np.ndarray:
        """Each column's bin number in its region; negative for windows."""
        return np.arange(len(self.exposure)) - self.first[self.owner]

    @cached_property
    def opens(self) -> np.ndarray:
        """Each region's first bin that is counted. A neighbour, or the transcript's start, may hide those before."""
        counted = np.where((self.exposure > 0) & (self.place >= 0), self.place, self.bins[self.owner])
        return np.minimum.reduceat(counted, self.first - _WINDOWS) if len(self) else self.bins

    @cached_property
    def intron_density(self) -> tuple[np.ndarray, np.ndarray]:
        return intron_density(self.at(self.introns), self.exposure[self.introns])

    @cached_property
    def opening_level(self) -> np.ndarray:
        """Each library's density where all of a region's isoforms are still present, as regions by libraries."""
        edges, near = (
            np.column_stack([0 * self.extent, np.minimum(self.extent, LONGEST_FRAGMENT) // BIN]),
            self.body[:, -3:],
        )
        bases = self.sums(self.exposure, edges)[:, 0] + self.exposure[near].sum(1)
        return (self.sums(self.counts, edges)[:, 0] + self.at(near).sum(1)) / bases.clip(1)[:, None]

    def at(self, columns: np.ndarray) -> np.ndarray:
        """Counts in those columns, with libraries as a last axis."""
        return np.moveaxis(self.counts[:, columns], 0, -1).astype(float)

    def sums(self, values: np.ndarray, edges: np.ndarray) -> np.ndarray:
        """Sum per-column values between each region's ascending bin edges. A leading library axis comes out last."""
        edges = self.first[:, None] + np.minimum(edges, self.bins[:, None]).clip(0)
        return run_sums(values, edges[:, :-1], edges[:, 1:])

    def bounds(self, bins: np.ndarray) -> np.ndarray:
        """The columns at which each region's first so many bins start and stop."""
        return np.column_stack([self.first, self.first + np.minimum(bins, self.bins - 1)])

    def segment_of(self, cuts: np.ndarray) -> np.ndarray:
        """For each column, how many of its region's cuts lie at or before it."""
        passed = np.bincount((self.first[:, None] + cuts).ravel(), minlength=len(self.exposure)).cumsum()
        return passed - cuts.shape[1] * self.owner

    def take(self, chosen: np.ndarray) -> "RegionCounts":
        sizes = self.bins[chosen] + _WINDOWS
        first = np.cumsum(sizes) - self.bins[chosen]
        columns = np.arange(sizes.sum()) + np.repeat(self.first[chosen] - first, sizes)
        per_column = {
            name: getattr(self, name).take(columns, axis=-1)
            for name in ("counts", "exposure", "gc", "landmarks", "marks")
        }
        per_region = ("index", "bins", "annotated", "coding", "extent", "annotated_end", "runs_on")
        return replace(self, first=first, **per_column, **{name: getattr(self, name)[chosen] for name in per_region})

    def batches(self, most_cells: int = 1_000_000) -> list[np.ndarray]:
        """Runs of regions that are small enough to work on at once."""
        batch = np.cumsum(self.bins + _WINDOWS) * len(self.counts) // most_cells
        return np.split(np.arange(len(self)), np.flatnonzero(np.diff(batch)) + 1)


def count_regions(
    regions: Sequence[Region],
    index: np.ndarray,
    shallow: np.ndarray,
    libraries: Sequence[Library],
    survey: RegionSurvey,
    landmarks: Landmarks,
    workers: int,
) -> tuple[RegionCounts, np.ndarray, np.ndarray]:
    """The binned of the regions in `index`. Those in `shallow` only get their reads by library, and bases counted."""
    grid, rows, unstranded = ColumnGrid(), [], is_unstranded(libraries)
    chosen = [regions[number] for number in index]
    for region, extent in zip(chosen, survey.extent[index].tolist(), strict=True):
        masks, annotated = neighbours(region, unstranded), region.end - region.start
        add_body(grid, region, masks)
        add_introns(grid, region, masks)
        # Past the end, a facing gene's reads are counted too: they show what it may have added before the end.
        room, stop = free_room(region, neighbours(region, False)), span(region)[0] + max(extent, annotated)
        masks = [(start, min(end, stop)) for start, end in masks if start < stop]
        first = add_bins(grid, region, masks, min(extent + END_SLACK + LONGEST_FRAGMENT, annotated + room))
        grid.add(region.chrom, region.strand, [], BIN, 1)  # an empty bin, so that every edge has a column
        rows.append((first, grid.columns - 1 - first, annotated, _coding_length(region)))
    first, bins, annotated, coding = np.array(rows, int).reshape(-1, 4).T
    size = grid.columns
    for number in shallow:
        add_whole(grid, regions[number], neighbours(regions[number], unstranded))
    counts = np.zeros((len(libraries), grid.columns), np.float32)

    def project(numbers: range) -> np.ndarray:
        tailed = np.zeros(grid.columns, np.float32)
        for i in numbers:
            grid.project(libraries[i], [fragments(int(survey.shift[i])), tails], [counts[i], tailed])
        return tailed

    with ThreadPoolExecutor(workers) as pool:
        shares = [range(worker, len(libraries), workers) for worker in range(min(workers, len(libraries)))]
        tailed = np.sum(list(pool.map(project, shares)), axis=0)
    gc, evidence, marks = landmarks.along(chosen, first, bins, tailed[:size], _fragment_length(libraries, survey))
    if any(region.stop_codon is not None for region in regions):
        # The others are mostly pseudogenes and scarce RNAs, whose steps come more often from mapping than from a site.
        evidence /= np.repeat([DIM if region.stop_codon is None else 1 for region in chosen], bins + 1 + _WINDOWS)
    exposure = grid.exposure().astype(float)
    binned = RegionCounts(
        counts=counts,
        exposure=exposure[:size],
        gc=gc,
        landmarks=evidence,
        marks=marks,
        index=index,
        first=first,
        bins=bins + 1,
        annotated=annotated,
        coding=coding,
        extent=survey.extent[index],
        annotated_end=survey.annotated_end[index],
        runs_on=survey.runs_on[index],
        unstranded=unstranded,
    )
    return binned, counts[:, size:].T.astype(float), exposure[size:]


def _fragment_length(libraries: Sequence[Library], survey: RegionSurvey) -> float:
    """Pairs show it, and so does the shift of unstranded single reads. For other libraries it is a guess."""
    lengths = [
        library.fragment_length or (library.read_length + shift if shift else USUAL_FRAGMENT)
        for library, shift in zip(libraries, survey.shift, strict=True)
    ]
    return min(float(np.median(lengths)), LONGEST_FRAGMENT)


def _coding_length(region: Region) -> int:
    if region.stop_codon is None:
        return 0
    return max(axis_position(region.stop_codon, region.strand) + 1 - span(region)[0], 0)
