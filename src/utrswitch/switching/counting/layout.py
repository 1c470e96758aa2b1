"""The columns that a region is counted in: windows of its gene body, windows of its introns, then its own bins."""

from utrswitch.reference.blocks import total_length
from utrswitch.reference.region import Region
from utrswitch.switching.counting.geometry import Piece, on_axis, span, upstream_pieces, without
from utrswitch.switching.counting.projection import ColumnGrid

BIN = 10
BODY_WINDOW, BODY_WINDOWS = 200, 15
INTRON_WINDOW, INTRON_WINDOWS = 1000, 8
FLANK_GAP, FLANK = 150, 400  # the stretch past an end in which a neighbour's reads would show
START_UP = 300  # no whole fragment ends this close to a transcript's start
LEAD_IN = 400  # upstream bases whose reads a shift can carry into the region
_WINDOWS_AN_INTRON = 3  # so that one retained intron is outvoted
_SPLICE_MARGIN = 20  # reads overhang splice sites

Masks = list[tuple[int, int]]


def add_body(grid: ColumnGrid, region: Region, masks: Masks) -> int:
    size = BODY_WINDOW * BODY_WINDOWS
    least = size - total_length(region.exons) + START_UP
    pieces = upstream_pieces(region, size + LEAD_IN, size)
    pieces = without(pieces, sorted(masks + list(on_axis(region.variable, region.strand))))
    return grid.add(region.chrom, region.strand, pieces, BODY_WINDOW, BODY_WINDOWS, least)


def add_introns(grid: ColumnGrid, region: Region, masks: Masks) -> int:
    """The introns nearest the 3' end, each in windows of its own."""
    pieces: list[Piece] = []
    window = 0
    for start, end in reversed(on_axis(region.introns, region.strand)):
        length = min(end - start - 2 * _SPLICE_MARGIN, _WINDOWS_AN_INTRON * INTRON_WINDOW)
        if length >= _SPLICE_MARGIN and window < INTRON_WINDOWS:
            pieces.append(Piece(end - _SPLICE_MARGIN - length, end - _SPLICE_MARGIN, window * INTRON_WINDOW))
            window += -(-length // INTRON_WINDOW)
    return grid.add(region.chrom, region.strand, without(pieces, masks), INTRON_WINDOW, INTRON_WINDOWS)


def add_bins(grid: ColumnGrid, region: Region, masks: Masks, length: int) -> int:
    """`length` bases from the region's start, which may run past its annotated end."""
    start, end = span(region)
    least = min(START_UP - total_length(region.exons), (end - start) // 4)
    pieces = [*upstream_pieces(region, LEAD_IN, 0), Piece(start, start + length, 0)]
    return grid.add(region.chrom, region.strand, without(pieces, masks), BIN, bins_in(length), least)


def add_whole(grid: ColumnGrid, region: Region, masks: Masks) -> int:
    start, end = span(region)
    return grid.add(region.chrom, region.strand, without([Piece(start, end, 0)], masks), end - start, 1)


def bins_in(length: int) -> int:
    return -(-length // BIN)
