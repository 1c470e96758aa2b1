"""A first look at pooled reads, blind to the labels: where each region's expression ends."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from utrswitch.coverage.library import Library
from utrswitch.reference.region import Region
from utrswitch.stats.jit import kernel
from utrswitch.switching.constants import (
    BIN,
    BODY_WINDOW,
    END_SLACK,
    FEW_READS,
    INTRON_WINDOWS,
    LEAST_ISOFORM_SHARE,
    LONGEST_FRAGMENT,
    NEAREST_STEP,
    OUTLYING,
    SELDOM,
    START_UP,
    USUAL_FRAGMENT,
)
from utrswitch.switching.counting.background import intron_density
from utrswitch.switching.counting.geometry import Piece, axis_position, free_room, neighbours, span, without
from utrswitch.switching.counting.layout import add_bins, add_introns
from utrswitch.switching.counting.projection import ColumnGrid, exact_minus_short, fragments

SURVEYED_LIBRARIES = 24
_REGIONS_AT_ONCE = 8000
_WINDOW = BODY_WINDOW // BIN  # bins; so many without expression end an extension


@dataclass(frozen=True)
class RegionSurvey:
    """`shift` has an entry for each library, and the fields after it one for each region."""

    libraries: np.ndarray  # those that were pooled
    shift: np.ndarray  # how far single reads in the transcript's sense stop short of their fragment's end
    reads: np.ndarray  # in the annotated region, scaled up to all libraries
    extent: np.ndarray  # bases from the region's start to where expression ends
    annotated_end: np.ndarray  # whether that is an annotated end
    runs_on: np.ndarray  # whether expression is cut off there by a neighbour, and does not end by itself


def is_unstranded(libraries: Sequence[Library]) -> bool:
    return any(library.strandedness == "unstranded" for library in libraries)


def spread(count: int, most: int) -> np.ndarray:
    """Up to `most` indices, evenly spaced over `count`."""
    return np.arange(count) if count <= most else (np.arange(most) * 2 + 1) * count // (2 * most)


def survey_regions(
    regions: Sequence[Region], libraries: Sequence[Library], conditions: Sequence[str], limit: int, workers: int
) -> RegionSurvey:
    shift = _sense_shifts(regions, libraries)
    chosen = np.argsort(conditions, kind="stable")[spread(len(libraries), SURVEYED_LIBRARIES)]
    surveyed, sources = [libraries[i] for i in chosen], [fragments(int(shift[i])) for i in chosen]
    unstranded, found = is_unstranded(libraries), []
    for part in _chunks(regions):
        grid, rows = ColumnGrid(), []
        for region in part:
            masks = neighbours(region, unstranded)
            length, room = region.end - region.start, free_room(region, masks)
            add_introns(grid, region, masks)
            first = add_bins(grid, region, masks, length + min(room, limit + END_SLACK + LONGEST_FRAGMENT))
            rows.append((first, grid.columns, length, min(room, limit)))
        table, counts, exposure = np.array(rows), grid.pooled(surveyed, sources, workers), grid.exposure()
        introns = table[:, :1] - np.arange(INTRON_WINDOWS, 0, -1)
        background = intron_density(counts[introns][:, :, None], exposure[introns])[0][:, 0]
        reads, extent = _expression_ends(counts, exposure, table, background)
        for region, read, end, (_, _, length, room) in zip(part, reads, extent, rows, strict=True):
            runs_on = end > length + room - END_SLACK and room < limit and end > length
            found.append((read, *_snapped(region, min(int(end), length + room)), runs_on))
    reads, extent, annotated_end, runs_on = np.array(found, dtype=float).reshape(-1, 4).T
    return RegionSurvey(
        chosen, shift, reads * len(libraries) / len(surveyed), extent.astype(int), annotated_end > 0, runs_on > 0
    )


def _chunks(regions: Sequence[Region]) -> Iterator[Sequence[Region]]:
    return (regions[first : first + _REGIONS_AT_ONCE] for first in range(0, len(regions), _REGIONS_AT_ONCE))


def _snapped(region: Region, extent: int) -> tuple[int, bool]:
    start = span(region)[0]
    ends = [axis_position(end, region.strand) + 1 - start for end in region.annotated_ends]
    nearest = min([region.end - region.start, *ends], key=lambda end: abs(end - extent))
    return (nearest, True) if -END_SLACK // 2 <= nearest - extent <= END_SLACK else (extent, False)


@kernel
def _expression_ends(
    counts: np.ndarray, exposure: np.ndarray, table: np.ndarray, background: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each region's reads, and its length up to the last point before which density stays above a floor."""
    reads, extent = np.zeros(len(table)), np.zeros(len(table), np.int64)
    for region in range(len(table)):
        y, bases = counts[table[region, 0] : table[region, 1]], exposure[table[region, 0] : table[region, 1]]
        length = table[region, 2]
        annotated = -(-length // BIN)
        top = width = 0.0
        for x in range(annotated):
            reads[region] += y[x]
            width += bases[x]
            if width > 0 and (width >= START_UP or x == annotated - 1):
                top = max(top, reads[region] / width)
        floor = min(LEAST_ISOFORM_SHARE * top + 1.5 * background[region], top / 2)
        end = _last_above(y, bases, 0, annotated, floor, annotated)[0]
        recent = _density(y, bases, end - START_UP // BIN, end)
        missing = (recent - floor) * bases[end:annotated].sum()
        if end < NEAREST_STEP or missing < FEW_READS:  # too few reads are missing to doubt the annotation
            end = annotated
        if end > annotated - _WINDOW:
            floor = SELDOM * top + 2 * background[region]
            further, gain = _last_above(
                y, bases, annotated, len(y), floor, _WINDOW + int(FEW_READS / (recent * BIN + 0.01))
            )
            end = further if gain >= 2 * FEW_READS else end
        if end != annotated and end < len(y):  # a blurred end is put where density has halved
            end = _last_above(
                y,
                bases,
                max(end - _WINDOW, 0),
                end,
                _density(y, bases, end - 2 * _WINDOW, end - _WINDOW // 2) / 2,
                _WINDOW,
            )[0]
        extent[region] = length if end == annotated or end < NEAREST_STEP else end * BIN
    return reads, extent


@kernel
def _density(counts: np.ndarray, exposure: np.ndarray, first: int, last: int) -> float:
    first, last = max(first, 0), max(last, 0)
    return counts[first:last].sum() / max(exposure[first:last].sum(), 1.0)


@kernel
def _last_above(
    counts: np.ndarray, exposure: np.ndarray, first: int, last: int, floor: float, longest_gap: int
) -> tuple[int, float]:
    """The edge up to which reads most exceed the floor, and by how many."""
    end, surplus, best = first, 0.0, 0.0
    for x in range(first, last):
        surplus += counts[x] - floor * exposure[x]
        if surplus > best:
            end, best = x + 1, surplus
        elif x - end > longest_gap:
            break
    return end, best


def _sense_shifts(regions: Sequence[Region], libraries: Sequence[Library]) -> np.ndarray:
    """In unstranded single reads, those in the transcript's sense miss the last bases of every isoform.

    So across any stretch, the other reads outnumber them by the shift times the fall in density.
    """
    shifts = np.zeros(len(libraries), int)
    mixed = [i for i, lib in enumerate(libraries) if not (lib.paired or lib.is_track) and is_unstranded([lib])]
    if not mixed:
        return shifts
    grid, window, windows = ColumnGrid(), 100, 14
    for region in regions:
        start, end = span(region)
        masks = neighbours(region, True)
        piece = Piece(max(start, end + LONGEST_FRAGMENT - window * windows), end + LONGEST_FRAGMENT, 0)
        if piece.end - piece.start >= 900 and without([piece], masks) == [piece]:
            piece = piece._replace(offset=window * windows - (piece.end - piece.start))
            grid.add(region.chrom, region.strand, [piece], window, windows)
    whole = grid.exposure().reshape(-1, windows) == window
    first = whole.argmax(1)[:, None]
    opening = (np.arange(windows) >= first) & (np.arange(windows) < first + 2)
    scores = np.zeros((2, len(mixed)))
    for number, index in enumerate(mixed):
        outs = np.zeros((2, grid.columns), np.float32)
        grid.project(libraries[index], [fragments(), exact_minus_short], list(outs))
        total, surplus = outs.reshape(2, -1, windows).astype(float)
        fall = ((total * opening).sum(1) - total[:, -2:].sum(1)) / (4 * window)
        weight = fall.clip(0) / (1 + (total * whole).sum(1) + (150 * fall) ** 2)
        surplus = (surplus * (whole - opening / 2)).sum(1)
        scores[:, number] = weight @ surplus, weight @ fall
    # A library is moved by its own estimate only as far as the libraries differ beyond their errors.
    (score, information), doubt = scores, USUAL_FRAGMENT / OUTLYING
    usual = USUAL_FRAGMENT - np.mean([libraries[index].read_length for index in mixed])
    common = (score.sum() + usual / doubt**2) / (information.sum() + 1 / doubt**2)
    pull = score - common * information
    between = max((pull**2 / information.clip(1e-12) - 2).sum() / max(information.sum(), 1e-12), 0)
    shifts[mixed] = np.rint(common + pull * between / (1 + information * between)).clip(0, LONGEST_FRAGMENT)
    return shifts
