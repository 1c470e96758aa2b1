"""The stretches of a gene in which events are looked for, laid out on a grid."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from utrswitch.reference.blocks import merge, subtract
from utrswitch.reference.region import Blocks, Region
from utrswitch.switching.counting.geometry import Piece, neighbours, on_axis, span, without
from utrswitch.switching.counting.layout import BIN, START_UP, bins_in
from utrswitch.switching.counting.projection import ColumnGrid

LONGEST_OPENING = 1500
LONGEST_INTRON_SCAN = 4000
INTRON_BIN = 20
_SHORTEST_EXON = 300  # a site needs room on both sides
_SHORTEST_INTRON = 300


@dataclass(frozen=True)
class Stretch:
    start: int  # on the axis
    end: int
    column: int
    number: int  # of the region, for a last exon; else of the exon in the main transcript, from 0


@dataclass(frozen=True)
class Anatomy:
    main: int  # the region with the most reads
    exons: Blocks  # its upstream exons on the axis
    masks: list[tuple[int, int]]
    last_exons: list[Stretch]  # the opening of each that is expressed, 5' to 3'
    long_exons: list[Stretch]
    introns: list[Stretch]  # from each donor, up to the next thing that is annotated
    composite: dict[int, int]  # the regions that run on into an intron, by their start


def lay_out(
    grid: ColumnGrid,
    regions: Sequence[Region],
    expressed: dict[int, int],
    composite: list[int],
    unstranded: bool,
    with_introns: bool,
) -> Anatomy:
    """`expressed` gives the length of each of a gene's expressed last exons, the main one first."""
    main = regions[next(iter(expressed))]
    masks = sorted({mask for number in expressed for mask in neighbours(regions[number], unstranded)})

    def add(start: int, end: int, number: int, width: int = BIN) -> Stretch:
        pieces = without([Piece(start, end, 0)], masks)
        bins = bins_in(end - start) if width == BIN else (end - start) // width
        return Stretch(start, end, grid.add(main.chrom, main.strand, pieces, width, bins), number)

    openings = sorted((span(regions[number])[0], length, number) for number, length in expressed.items())
    last_exons = [add(start, start + min(length, LONGEST_OPENING), number) for start, length, number in openings]
    exons, long_exons, passed = on_axis(main.exons, main.strand), [], 0
    variable = on_axis(main.variable, main.strand)
    for number, (start, end) in enumerate(exons):
        first = start + max(START_UP - passed, 0)
        passed += end - start
        if end - first >= _SHORTEST_EXON and end < span(main)[0] and _is_plain((first, end), variable):
            long_exons.append(add(first, end, number))
    starts = {span(regions[number])[0]: number for number in composite}
    introns = []
    if with_introns:
        free = merge([*on_axis(main.introns, main.strand), *(span(regions[number]) for number in composite)])
        for number, ((_, donor), (acceptor, _)) in enumerate(pairwise([*exons, span(main)])):
            end = min(next((end for start, end in free if start <= donor < end), donor), acceptor)
            if end - donor >= _SHORTEST_INTRON:
                introns.append(add(donor, min(end, donor + LONGEST_INTRON_SCAN), number, INTRON_BIN))
    return Anatomy(next(iter(expressed)), exons, masks, last_exons, long_exons, introns, starts)


def _is_plain(exon: tuple[int, int], variable: Blocks) -> bool:
    """No other isoform has a splice site inside it."""
    return subtract((exon,), variable) in ((), (exon,))
