"""The stretches of a gene in which events are looked for, laid out on a grid."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from utrswitch.reference.blocks import merge, subtract
from utrswitch.reference.region import Blocks, Region
from utrswitch.switching.constants import (
    EVENT_WINDOW,
    LEAST_FALL,
    LEAST_ISOFORM_SHARE,
    LONGEST_SCAN,
    SHORTEST_WINDOW,
)
from utrswitch.switching.counting.geometry import Piece, free_room, neighbours, on_axis, span, without
from utrswitch.switching.counting.layout import BIN, START_UP
from utrswitch.switching.counting.projection import ColumnGrid
from utrswitch.switching.counting.survey import RegionSurvey
from utrswitch.switching.events.splice_sites import UNKNOWN, Splice, SpliceMap, total_flow

INTRON_BIN = 2 * BIN
_ROOM_FOR_A_SITE = 2 * SHORTEST_WINDOW


class Stretch(NamedTuple):
    start: int  # on the axis
    end: int
    column: int
    number: int  # of the region, for a last exon, or -1 if it has none; else of the main transcript's exon, from 0


@dataclass(frozen=True)
class Anatomy:
    main: int  # the region with the most reads
    exons: Blocks  # its upstream exons on the axis
    known: Blocks  # the exons of every expressed last exon's transcript
    masks: list[tuple[int, int]]
    splices: SpliceMap  # empty unless it shows this gene's own introns
    last_exons: list[Stretch]  # the opening of each that is annotated and expressed
    new_exons: list[Stretch]  # from each acceptor that the main transcript lacks, up to the next exon
    long_exons: list[Stretch]
    introns: list[Stretch]  # from each donor, up to the next exon
    composite: dict[int, int]  # the regions that run on into an intron, by their start


class GeneLayout:
    """`splices` and `survey.reads` are both sums over the surveyed libraries, once `scale` is applied to the reads."""

    def __init__(self, regions: Sequence[Region], survey: RegionSurvey, scale: float, unstranded: bool) -> None:
        self.grid = ColumnGrid()
        self._regions, self._unstranded = regions, unstranded
        self._reads, self._extent = survey.reads.tolist(), survey.extent.tolist()
        self._density = (scale * survey.reads / survey.extent.clip(1)).tolist()

    def new_grid(self) -> ColumnGrid:
        self.grid = ColumnGrid()
        return self.grid

    def add(self, gene: list[int], splices: SpliceMap, min_reads: int) -> Anatomy | None:
        regions = self._regions
        tandem = sorted((n for n in gene if regions[n].event == "tandem"), key=lambda n: -self._reads[n])
        if not tandem or self._reads[tandem[0]] < min_reads or not regions[tandem[0]].exons:
            return None
        main, level = regions[tandem[0]], self._density[tandem[0]]
        least = LEAST_ISOFORM_SHARE * level
        expressed = [n for n in tandem if self._reads[n] >= min_reads / 2 and self._density[n] >= least]
        masks = sorted({mask for number in expressed for mask in neighbours(regions[number], self._unstranded)})
        exons = on_axis(main.exons, main.strand)
        reached = {span(regions[n])[0]: span(regions[n])[0] + self._extent[n] for n in expressed}
        gaps = [(donor, acceptor) for (_, donor), (acceptor, _) in pairwise([*exons, span(main)])]
        last_donor = next((donor for donor, acceptor in reversed(gaps) if donor < acceptor), UNKNOWN)
        if total_flow(splices.donors(last_donor, last_donor)) * LEAST_FALL < level:  # a track in bins, say
            splices = SpliceMap()

        last = max(expressed, key=lambda n: span(regions[n]))
        known_end, limit = reached[span(regions[last])[0]], span(regions[last])[1] + free_room(regions[last], masks)
        known = merge([*(exon for n in expressed for exon in on_axis(regions[n].exons, main.strand)), *reached.items()])
        starts = {start for start, _ in known}
        entries = [
            splice
            for splice in splices.acceptors(exons[0][1], limit)
            if splice.site not in starts and splice.flow >= max(least, splice.across) and splice.partner >= exons[0][0]
        ]
        new_exons = list(_new_exons(entries, merge([*known, *masks]), limit, splices)) if entries else []
        composite = {span(regions[n])[0]: n for n in gene if regions[n].event == "intronic"}
        if splices.least_flow < float("inf"):
            stops = sorted([*starts, *(splice.site for splice in entries), gaps[-1][1]])
            entered = (donor for donor, _ in gaps if donor in composite or _may_run_on(splices, donor, least))
            ends = {donor: stops[bisect_left(stops, donor)] for donor in entered if donor not in reached}
        else:  # any annotated exon may be in use
            ends = dict(merge([*on_axis(main.introns, main.strand), *(span(regions[n]) for n in composite.values())]))
        introns = [
            (donor, min(end, donor + LONGEST_SCAN), number)
            for number, (donor, acceptor) in enumerate(gaps)
            if (end := min(ends.get(donor, donor), acceptor)) - donor >= _ROOM_FOR_A_SITE
        ]
        long_exons = list(_long_exons(main, exons))
        if not (introns or long_exons or new_exons or len(expressed) > 1):
            return None

        def add(start: int, end: int, number: int, width: int = BIN) -> Stretch:
            pieces, bins = without([Piece(start, end, 0)], masks), (end - start) // width
            return Stretch(start, end, self.grid.add(main.chrom, main.strand, pieces, width, bins), number)

        # An exon that is spliced on from inside the annotated last exon shares all before its donor.
        onward = [one.partner for one in entries if new_exons and one.site == new_exons[-1][0] > known_end]
        last_exons = []
        for number in expressed:
            start = span(regions[number])[0]
            end = reached[start]
            start = max([start, *(donor for donor in onward if donor < end - SHORTEST_WINDOW)])
            last_exons.append(add(start, min(end, start + EVENT_WINDOW), number))
        return Anatomy(
            *(tandem[0], exons, known, masks, splices, last_exons),
            [add(start, min(end, start + LONGEST_SCAN), -1) for start, end in new_exons],
            [add(*exon) for exon in long_exons],
            [add(*intron, INTRON_BIN) for intron in introns],
            composite,
        )


def _may_run_on(splices: SpliceMap, donor: int, least: float) -> bool:
    """An isoform that ends in the intron has reads across the donor. They are counted only where others splice."""
    own = splices.donors(donor, donor)
    return not own or max(one.across for one in own) >= least


def _new_exons(entries: list[Splice], taken: Blocks, limit: int, splices: SpliceMap) -> Iterator[tuple[int, int]]:
    """From each acceptor outside the known exons to the next of those. One that is soon spliced on is an inner exon."""
    flows: dict[int, float] = {}
    for splice in entries:
        flows[splice.site] = flows.get(splice.site, 0) + splice.flow
    for start, flow in flows.items():
        end = next((first for first, last in taken if last > start), limit)
        if (
            end - start >= _ROOM_FOR_A_SITE
            and 2 * total_flow(splices.donors(start + 1, start + _ROOM_FOR_A_SITE)) < flow
        ):
            yield start, min(end, limit)


def _long_exons(main: Region, exons: Blocks) -> Iterator[tuple[int, int, int]]:
    """Those with room for a site, in which no other isoform has a splice site."""
    passed = 0
    for number, (start, end) in enumerate(exons):
        exon = start + max(START_UP - passed, 0), end
        passed += end - start
        long = end - exon[0] >= _ROOM_FOR_A_SITE and end < span(main)[0]
        if long and subtract((exon,), on_axis(main.variable, main.strand)) in ((), (exon,)):
            yield *exon, number
