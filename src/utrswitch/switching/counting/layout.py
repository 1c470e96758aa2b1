"""The columns that a region is counted in: windows of its gene body, windows of its introns, then its own bins."""

from utrswitch.reference.blocks import total_length
from utrswitch.reference.region import Region
from utrswitch.switching.constants import (
    BIN,
    BODY_WINDOW,
    BODY_WINDOWS,
    INTRON_WINDOW,
    INTRON_WINDOWS,
    LONGEST_FRAGMENT,
    MARGIN,
    START_UP,
)
from utrswitch.switching.counting.geometry import Piece, on_axis, span, upstream_pieces, without
from utrswitch.switching.counting.projection import ColumnGrid

_WINDOWS_AN_INTRON = (INTRON_WINDOWS - 1) // 2  # so that one retained intron is outvoted

Masks = list[tuple[int, int]]


def add_body(grid: ColumnGrid, region: Region, masks: Masks) -> int:
    size = BODY_WINDOW * BODY_WINDOWS
    least = size - total_length(region.exons) + START_UP
    pieces = upstream_pieces(region, size + LONGEST_FRAGMENT, size)
    pieces = without(pieces, sorted(masks + list(on_axis(region.variable, region.strand))))
    return grid.add(region.chrom, region.strand, pieces, BODY_WINDOW, BODY_WINDOWS, least)


def add_introns(grid: ColumnGrid, region: Region, masks: Masks) -> int:
    """The introns nearest the 3' end, each in windows of its own."""
    pieces: list[Piece] = []
    window = 0
    for start, end in reversed(on_axis(region.introns, region.strand)):
        length = min(end - start - 2 * MARGIN, _WINDOWS_AN_INTRON * INTRON_WINDOW)
        if length >= MARGIN and window < INTRON_WINDOWS:
            pieces.append(Piece(end - MARGIN - length, end - MARGIN, window * INTRON_WINDOW))
            window += -(-length // INTRON_WINDOW)
    return grid.add(region.chrom, region.strand, without(pieces, masks), INTRON_WINDOW, INTRON_WINDOWS)


def add_bins(grid: ColumnGrid, region: Region, masks: Masks, length: int) -> int:
    """`length` bases from the region's start, which may run past its annotated end."""
    start, end = span(region)
    least = min(START_UP - total_length(region.exons), (end - start) // 4)
    pieces = [*upstream_pieces(region, LONGEST_FRAGMENT, 0), Piece(start, start + length, 0)]
    return grid.add(region.chrom, region.strand, without(pieces, masks), BIN, bins_in(length), least)


def add_whole(grid: ColumnGrid, region: Region, masks: Masks) -> int:
    start, end = span(region)
    return grid.add(region.chrom, region.strand, without([Piece(start, end, 0)], masks), end - start, 1)


def bins_in(length: int) -> int:
    return -(-length // BIN)
