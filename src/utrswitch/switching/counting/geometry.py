"""A region on an axis that runs 5' to 3', so that no later code has to know its strand."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from utrswitch.reference.blocks import mirror
from utrswitch.reference.region import Blocks, Region
from utrswitch.switching.constants import MARGIN


class Piece(NamedTuple):
    start: int  # on the axis
    end: int
    offset: int  # of its first base, on the spliced coordinate that it is counted on


def on_axis(blocks: Blocks, strand: str) -> Blocks:
    """The axis is the genome for the plus strand. For the minus strand, base p is at -p - 1."""
    return blocks if strand == "+" else mirror(blocks)


def axis_position(position: int, strand: str) -> int:
    """Takes a base to the axis, and back."""
    return position if strand == "+" else -position - 1


def span(region: Region) -> tuple[int, int]:
    return (region.start, region.end) if region.strand == "+" else (-region.end, -region.start)


def last_bases(regions: Sequence[Region], lengths: np.ndarray) -> np.ndarray:
    """The 1-based position of the last of so many bases from each region's start."""
    edge = np.array([span(region)[0] for region in regions], int) + lengths
    return np.where([region.strand == "+" for region in regions], edge, 1 - edge)


def neighbours(region: Region, unstranded: bool) -> list[tuple[int, int]]:
    """Where other genes' reads cannot be told from this one's. Blocks are sorted, and may overlap."""
    blocks = region.sense_neighbours + region.antisense_neighbours if unstranded else region.sense_neighbours
    return sorted((start - MARGIN, end + MARGIN) for start, end in on_axis(blocks, region.strand))


def free_room(region: Region, masks: list[tuple[int, int]]) -> int:
    """Bases past the annotated end before any neighbour."""
    end = span(region)[1]
    return max(min([region.room] + [start - end for start, stop in masks if stop > end]), 0)


def upstream_pieces(region: Region, length: int, origin: int) -> list[Piece]:
    """The last `length` exonic bases before the region, on a coordinate on which the region starts at `origin`."""
    pieces = []
    for start, end in reversed(on_axis(region.exons, region.strand)):
        if length <= 0:
            break
        taken = min(end - start, length)
        length, origin = length - taken, origin - taken
        pieces.append(Piece(end - taken, end, origin))
    return pieces[::-1]


def without(pieces: Iterable[Piece], masks: list[tuple[int, int]]) -> list[Piece]:
    """Cut sorted masks out of pieces. What is left keeps its place on the spliced coordinate."""
    if not masks:
        return list(pieces)
    kept = []
    for start, end, offset in pieces:
        origin = offset - start
        for mask_start, mask_end in masks:
            if mask_start >= end:
                break
            if mask_end > start:
                if mask_start > start:
                    kept.append(Piece(start, mask_start, origin + start))
                start = mask_end
        if start < end:
            kept.append(Piece(start, end, origin + start))
    return kept
