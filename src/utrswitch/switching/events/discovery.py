"""Finds the events worth testing, in pooled reads and blind to the labels. See docs/events.md."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy import special

from utrswitch.reference.blocks import clip, merge, total_length
from utrswitch.reference.region import Blocks, Region
from utrswitch.switching.constants import (
    EVENT_WINDOW,
    FEWEST_EVENT_READS,
    LEAST_FALL,
    LEAST_ISOFORM_SHARE,
    MINOR_SHARE,
    SHORTEST_WINDOW,
    SITE_CHANCE,
    SITE_DOUBT,
    TAIL_DF,
)
from utrswitch.switching.counting.geometry import Piece, on_axis, span, without
from utrswitch.switching.counting.layout import BIN, START_UP
from utrswitch.switching.cuts.body_evidence import level_variance
from utrswitch.switching.cuts.outlines import choose_cuts
from utrswitch.switching.events.anatomy import INTRON_BIN, Anatomy, Stretch
from utrswitch.switching.events.candidate import Candidate, Cut, Window, WindowPair
from utrswitch.switching.events.falls import Fall, PooledCoverage, stop_codon
from utrswitch.switching.events.splice_sites import Splice, total_flow


@dataclass(frozen=True)
class Pooling:
    """What all genes' discovery shares."""

    regions: Sequence[Region]
    extent: np.ndarray  # every region's expressed length
    end_basis: np.ndarray
    coverage: PooledCoverage
    bumps: np.ndarray
    dispersion: float  # by which its reads were divided
    lag: int  # a site lies so many bases past its fall
    margin: int  # libraries fade differently over so many bases before it
    overhang: int  # how far into an intron a read is counted if it is not aligned across the junction


@dataclass(frozen=True)
class _Terminal:
    """A last exon."""

    opening: Stretch
    end: int
    low: int  # the interval of its last base
    high: int
    limit: int  # where the free stretch past it ends
    density: float
    joined: bool  # its reads are seen to come from the gene's exons
    ends_here: bool  # and not to be spliced on
    basis: str


class GeneEvents:
    """The candidates of one gene."""

    def __init__(self, gene: Anatomy, pooling: Pooling) -> None:
        self.gene, self.pooling, self.main = gene, pooling, pooling.regions[gene.main]
        self._last = gene.last_exons[0]
        self._end = span(self.main)[0] + int(pooling.extent[gene.main])
        self._least = LEAST_ISOFORM_SHARE * self._density(self._last)

    def candidates(self, events: Sequence[str]) -> list[Candidate]:
        """All kinds are looked for, since one end's change can pass for another's."""
        found, kept = list(self._all()), []
        for candidate, _ in found:
            if any(share >= MINOR_SHARE for other, share in found if other is not candidate):
                candidate = replace(candidate, cuts=tuple(replace(cut, same_start=False) for cut in candidate.cuts))
            kept += [candidate] * (candidate.event in events)
        return kept

    def _all(self) -> Iterator[tuple[Candidate, float]]:
        """Each with the share of the gene's transcripts that its other ends may take from the main one."""
        gene, level = self.gene, max(self._density(self._last), 1e-9)
        if len(gene.last_exons) + len(gene.new_exons) > 1 and len(terminals := self._terminals()) > 1:
            last, name = terminals[-1], f"{self.main.region_id}:last_exon"
            span_of = terminals[0].opening.start, last.end
            if cuts := self._cuts_between(terminals):
                found = Candidate(
                    self.main, gene.main + 0.5, name, "last_exon", *span_of, cuts, last.opening.start, last.basis
                )
                yield found, sum(terminal.density for terminal in terminals) / level - 1
        for exon in gene.long_exons:
            if cuts := self._cuts_in_exon(exon):
                event = "last_exon" if exon.end > stop_codon(self.main) else "intronic"
                own = slice(exon.column, exon.column + (exon.end - exon.start) // BIN)
                chance = min(float(self.pooling.coverage.chance[own].sum()), 1)
                found = self._candidate(f"exon{exon.number + 1}", event, exon.start, cuts)
                yield replace(found, chance=chance), chance * self._density(exon) / level / 2
        for intron in gene.introns:
            fall = self._fall_in(intron)
            if fall and (cut := self._cut_in_intron(intron, fall)):
                found = self._candidate(f"intron{intron.number + 1}", "intronic", intron.start, (cut,))
                found = replace(found, chance=self._chance_of_site(intron, fall))
                if (number := gene.composite.get(intron.start)) is not None:  # it takes the annotated end's row
                    found = replace(found, order=number, region_id=self.pooling.regions[number].region_id)
                yield found, fall.density * self.pooling.dispersion / level

    def _candidate(self, name: str, event: str, start: int, cuts: tuple[Cut, ...]) -> Candidate:
        main, number = self.main, self.gene.main
        ending = span(main)[0], str(self.pooling.end_basis[number])
        return Candidate(main, number + 0.5, f"{main.region_id}:{name}", event, start, self._end, cuts, *ending)

    def _terminals(self) -> list[_Terminal]:
        """5' to 3', and apart from each other."""
        found = [terminal for stretch in self.gene.last_exons if (terminal := self._annotated(stretch))]
        for stretch in self.gene.new_exons:
            terminal = self._unannotated(stretch)
            if terminal and not any(other.opening.start <= stretch.start < other.end for other in found):
                found.append(terminal)
        return sorted(found, key=lambda terminal: terminal.opening.start)

    def _annotated(self, opening: Stretch) -> _Terminal | None:
        region, density = self.pooling.regions[opening.number], self._density(opening)
        start, annotated_end = span(region)
        end = start + int(self.pooling.extent[opening.number])
        runs_on = opening.start > start or (region.exons and on_axis(region.exons, region.strand)[-1][1] == start)
        entries = self.gene.splices.acceptors(start, start)
        joined = bool(runs_on) or total_flow(entries) * LEAST_FALL >= density
        if not (runs_on or entries or opening.number == self.gene.main) and self._would_show(density * MINOR_SHARE):
            return None  # its reads are a retained intron's, or another gene's
        basis = str(self.pooling.end_basis[opening.number])
        place = end, end - 1 - SITE_DOUBT, end - 1 + SITE_DOUBT, annotated_end + region.room
        ends_here = self._spliced_on(opening.start, end, density) < MINOR_SHARE
        return _Terminal(opening, *place, density, joined and self._would_show(density), ends_here, basis)

    def _unannotated(self, stretch: Stretch) -> _Terminal | None:
        fall, lag = self.pooling.coverage.fall(stretch, BIN), self.pooling.lag
        if not fall:
            return None
        density, entries = (
            fall.density * self.pooling.dispersion,
            self.gene.splices.acceptors(stretch.start, stretch.start),
        )
        if density < self._least or total_flow(entries) * LEAST_FALL < density:
            return None
        onward = self._spliced_on(stretch.start, fall.high, density)
        if self._has_junctions and onward * 2 > 1:
            return None
        if self._has_junctions:
            # One new exon may come before it. Any other junction is another gene's, perhaps from the other strand.
            earlier = [self.gene.splices.acceptors(one.partner - 2 * SHORTEST_WINDOW, one.partner) for one in entries]
            joined = self._from_the_gene(entries, density)
            if not (joined or any(self._from_the_gene(one, density) for one in earlier)):
                return None
        else:  # another gene would show its own first exon
            strays = self._strays(self.gene.splices.donors(self.gene.exons[0][0], stretch.start), (), density)
            if strays and stretch.start > self.gene.known[-1][1]:
                return None
            joined = self._would_show(density) and not strays
        opening = stretch._replace(end=min(fall.edge, stretch.start + EVENT_WINDOW))
        place = fall.edge + lag, fall.low - 1, fall.high - 1 + lag, stretch.end
        return _Terminal(opening, *place, density, joined, onward < MINOR_SHARE, "reads")

    def _from_the_gene(self, entries: list[Splice], density: float) -> bool:
        donors = {end for _, end in self.gene.known} | {opening.start for opening in self.gene.last_exons}
        return total_flow(entry for entry in entries if entry.partner in donors) * LEAST_FALL >= density

    def _cuts_between(self, terminals: list[_Terminal]) -> tuple[Cut, ...]:
        windows, first = [], terminals[0]
        for terminal in terminals:
            start, length = terminal.opening.start, self._opening_length(terminal.opening, terminal.end)
            floor = None if terminal is terminals[-1] else self._floor(terminal.end, terminal.limit)
            windows.append(self._window(((start, start + length),), terminal.end - start - length / 2, floor))
        total = sum(terminal.density for terminal in terminals) or 1
        distance = sum(terminal.density * (terminal.end - terminal.opening.start) for terminal in terminals) / total
        body = self._upstream(first.opening.start, distance)
        if not body.pieces:  # nothing shows that they are ends of one RNA
            return ()
        entered = tuple((terminal.opening.start, terminal.end) for terminal in terminals)
        plain = self._is_plain(first.opening.start, terminals[-1].opening.start, entered, terminals[-1].density)
        cuts = []
        for k, terminal in enumerate(terminals[:-1], 1):
            near, far, shorter, longer = tuple(windows[:k]), tuple(windows[k:]), terminals[:k], terminals[k:]
            floored = [self._tolerated(window.floor) > 0 for window in near]
            sure_end = _mostly(
                shorter, [t.joined and t.ends_here and seen for t, seen in zip(shorter, floored, strict=True)]
            )
            same_start = plain and _mostly(longer, [t.joined for t in longer])
            checks = WindowPair(near, (body,), "distal"), WindowPair((body,), far, "proximal")
            place = terminal.end - 1, terminal.low, terminal.high
            cuts.append(
                Cut(
                    *place,
                    1 / (len(terminals) - 1),
                    WindowPair(near, far),
                    body,
                    *checks,
                    same_start,
                    sure_end / LEAST_FALL,
                )
            )
        return tuple(cuts)

    def _cuts_in_exon(self, exon: Stretch) -> tuple[Cut, ...]:
        coverage, bins = self.pooling.coverage, (exon.end - exon.start) // BIN
        in_utr = exon.end - stop_codon(self.main) > SHORTEST_WINDOW  # tested as a last exon is, step or no step
        if not in_utr and coverage.chance[exon.column : exon.column + bins].sum() < MINOR_SHARE:
            return ()
        bounds = np.array([[exon.column, exon.column + bins]])
        (places,), (weights,) = choose_cuts(coverage.chance, coverage.prior, coverage.reads, coverage.exposure, bounds)
        first = self.gene.exons[exon.number][0]
        same_start = self._has_junctions and self._is_plain(first, self._last.start, (), self._density(self._last))
        cuts = []
        for place, weight in zip(places.tolist(), weights.tolist(), strict=True):
            if weight >= LEAST_ISOFORM_SHARE:
                edge = exon.start + place * BIN
                near, far = coverage.density(exon, place), coverage.density(exon, bins) * bins
                usage = min((far - near * place) / (bins - place) / max(near, 1e-9), 1)
                before = self._window(((exon.start, edge),), usage * self._remaining(edge) + place * BIN / 2)
                after = self._window(((edge, exon.end),), self._remaining((edge + exon.end) // 2))
                site, main = edge - 1 + self.pooling.lag, WindowPair((before,), (self._downstream(edge),), "proximal")
                inside = WindowPair((before,), (after,), "proximal")  # a change at the exon's edge is splicing
                cuts.append(
                    Cut(site, site - SITE_DOUBT, site + SITE_DOUBT, weight, main, before, inside, None, same_start)
                )
        return tuple(cuts)

    def _fall_in(self, intron: Stretch) -> Fall | None:
        """An annotated end needs only half the fall, since it is not searched for."""
        coverage, number = self.pooling.coverage, self.gene.composite.get(intron.start)
        fall = coverage.fall(intron, INTRON_BIN, START_UP - total_length(self.gene.exons[: intron.number + 1]))
        if fall:  # deep unspliced RNA has bumps of that size, so the least share must stand above them
            after = self._density_between(intron, fall.edge, intron.end)
            overhangs = self.gene.splices.least_flow == np.inf and fall.edge - intron.start < self.pooling.overhang
            if (fall.density - LEAST_FALL * after) * self.pooling.dispersion >= self._least and not overhangs:
                return fall
        if number is None:
            return None
        edge = span(self.pooling.regions[number])[1] - self.pooling.lag
        if min(edge - intron.start, intron.end - edge) < SHORTEST_WINDOW:
            return None
        before, after = (self._density_between(intron, *part) for part in pairwise((intron.start, edge, intron.end)))
        enough = before * (edge - intron.start) >= FEWEST_EVENT_READS and 2 * before > LEAST_FALL * after
        return Fall(edge, edge - SITE_DOUBT, edge + SITE_DOUBT, before) if enough else None

    def _chance_of_site(self, intron: Stretch, fall: Fall) -> float:
        """How often an intron has a site, against how often bumps alone would make such a fall."""
        bases = np.array([fall.edge - intron.start, intron.end - fall.edge])
        reads = bases * [fall.density, self._density_between(intron, fall.edge, intron.end)] + 0.5
        error = np.sqrt(level_variance(self.pooling.bumps, reads, bases).sum())
        by_bumps = special.stdtr(TAIL_DF, np.diff(np.log(reads / bases))[0] / error)
        prior = SITE_CHANCE if intron.start in self.gene.composite else LEAST_ISOFORM_SHARE
        # The fall was searched for, in about so many places.
        return float(prior / (prior + by_bumps * bases.sum() / bases.min()))

    def _density_between(self, intron: Stretch, start: int, end: int) -> float:
        part = intron._replace(column=intron.column + (start - intron.start) // INTRON_BIN)
        return self.pooling.coverage.density(part, (end - start) // INTRON_BIN)

    def _cut_in_intron(self, intron: Stretch, fall: Fall) -> Cut | None:
        pooling, donor = self.pooling, intron.start
        if (density := fall.density * pooling.dispersion) < self._least:
            return None
        onward = self._spliced_on(donor, fall.high, density)
        if self._has_junctions and onward * 2 > 1:  # the exon has a second donor
            return None
        edge, level, lag = fall.edge, self._density(self._last), pooling.lag
        floor = self._window(((min(edge + SHORTEST_WINDOW, (edge + intron.end) // 2), intron.end),), 0)
        counted = max(edge + lag - pooling.margin, (donor + edge) // 2)
        short = self._window(((donor, counted),), edge + lag - (donor + counted) / 2, floor)
        usage = level / (level + density)
        body = self._upstream(donor, usage * self._remaining(donor) + (1 - usage) * (edge - donor))
        downstream = self._downstream(donor)
        acceptor = [*self.gene.exons, span(self.main)][intron.number + 1][0]
        sure_end = self._would_show(density) and onward < MINOR_SHARE and self._runs_in(donor, acceptor, density)
        return Cut(
            *(edge - 1 + lag, fall.low - 1, fall.high - 1 + lag, 1.0),
            WindowPair((short,), (downstream,)),
            body,
            WindowPair((short,), (body,), "distal"),
            WindowPair((body,), (downstream,), "proximal"),
            self._is_plain(donor, self._last.start, ((donor, fall.high),), level),
            self._tolerated(floor) * sure_end,
        )

    def _runs_in(self, donor: int, acceptor: int, density: float) -> bool:
        """Whether reads cross the donor as the intron's coverage asks, and far more than they cross other edges."""
        splices, exons = self.gene.splices, self.gene.exons

        def across(own: list[Splice]) -> list[float]:
            return [max(one.across for one in own)] if own else []

        elsewhere = [flow for _, end in exons if end != donor for flow in across(splices.donors(end, end))]
        unspliced = max([sum(elsewhere) / max(len(elsewhere), 1), *across(splices.acceptors(acceptor, acceptor))])
        entering = max(across(splices.donors(donor, donor)), default=density)
        return density < entering * LEAST_FALL and unspliced * LEAST_FALL < max(entering, density)

    def _density(self, opening: Stretch) -> float:
        """In reads as counted, as flows are."""
        bins = min(opening.end - opening.start, 2 * SHORTEST_WINDOW) // BIN
        return self.pooling.coverage.density(opening, bins) * self.pooling.dispersion

    @property
    def _has_junctions(self) -> bool:
        """In a track, a sheer fall may be a poly(A) site too."""
        return self.gene.splices.paired_up

    def _tolerated(self, floor: Window | None) -> float:
        """Without junctions, a short floor may only be a stretch of a retained intron to which reads do not map."""
        return (floor is not None and (self._has_junctions or 2 * _bases(floor) >= EVENT_WINDOW)) / LEAST_FALL

    def _would_show(self, flow: float) -> bool:
        return flow >= self.gene.splices.least_flow

    def _spliced_on(self, start: int, end: int, density: float) -> float:
        """The share of a stretch's transcripts that are spliced out of it."""
        donors = self.gene.splices.donors(start + 1, end + SITE_DOUBT)
        return total_flow(one for one in donors if one.partner > end) / max(density, 1e-9)

    def _strays(self, splices: list[Splice], ends: Blocks, density: float) -> float:
        """The flow at splice sites that no known exon has, nor any of `ends`. Minor ones are left out."""
        exons = (*self.gene.known, *ends)
        major = (one for one in splices if one.flow >= MINOR_SHARE * density)
        return total_flow(one for one in major if not any(first <= one.site <= last for first, last in exons))

    def _is_plain(self, start: int, end: int, ends: Blocks, density: float) -> bool:
        """Whether the transcripts that reach `end` are those that pass `start`, less those that stop in `ends`."""
        splices = self.gene.splices
        if not self._would_show(density):
            return False
        # A first exon has a donor and no acceptor. An inner exon has both.
        entries = splices.acceptors(start, end)
        gained = self._strays(splices.donors(start, end), ends, density) - self._strays(entries, ends, density)
        counted = [first for first, last in self.gene.exons if last > start and last - first > 2 * SHORTEST_WINDOW]
        skipping = total_flow(one for one in entries if any(one.partner < first < one.site for first in counted))
        return abs(gained) + skipping * (len(ends) < 2) < MINOR_SHARE * density

    def _window(self, blocks: Blocks, distance: float, floor: Window | None = None) -> Window:
        return Window(tuple(without([Piece(*block, 0) for block in blocks], self.gene.masks)), distance / 1000, floor)

    def _floor(self, end: int, limit: int) -> Window | None:
        start = end + min(SHORTEST_WINDOW, (limit - end) // 2)
        floor = self._window(((start, min(start + EVENT_WINDOW, limit)),), 0)
        return floor if _bases(floor) >= SHORTEST_WINDOW else None

    def _opening_length(self, opening: Stretch, end: int) -> int:
        """Bases of a last exon before any likely tandem site, so that a switch at one does not move the count."""
        bins = (opening.end - opening.start) // BIN
        chance = self.pooling.coverage.chance[opening.column : opening.column + bins]
        clear = int(np.searchsorted(np.cumsum(chance), SITE_CHANCE))
        length = min(clear * BIN - SITE_DOUBT * (clear < bins), end - opening.start - self.pooling.margin)
        return min(max(length, SHORTEST_WINDOW), opening.end - opening.start)

    def _remaining(self, position: int) -> int:
        """Bases of the main transcript from a position to its end."""
        return total_length(clip(self.gene.exons, position, self._end)) + self._end - span(self.main)[0]

    def _downstream(self, position: int) -> Window:
        """What only the longer isoform has: the exons after a position, then the last exon's opening."""
        opening = (self._last.start, self._last.start + self._opening_length(self._last, self._end))
        blocks = _first_bases([*clip(self.gene.exons, position, self._end), opening], EVENT_WINDOW)
        return self._window(blocks, self._remaining(position) - total_length(blocks) / 2)

    def _upstream(self, position: int, distance: float) -> Window:
        """The exons before a position, which is `distance` bases from the end of the average isoform."""
        exons = merge([*self.gene.exons, (span(self.main)[0], self._last.start)])
        before = on_axis(clip(exons, exons[0][0], position), "-")
        total = total_length(before)
        length = min(EVENT_WINDOW, max(total - START_UP, total // 2))
        return self._window(on_axis(_first_bases(before, length), "-"), distance + length / 2)


def _mostly(terminals: list[_Terminal], good: list[bool]) -> bool:
    doubtful = sum(terminal.density for terminal, fine in zip(terminals, good, strict=True) if not fine)
    return doubtful < MINOR_SHARE * sum(terminal.density for terminal in terminals)


def _bases(window: Window) -> int:
    return sum(piece.end - piece.start for piece in window.pieces)


def _first_bases(blocks: Sequence[tuple[int, int]], length: int) -> Blocks:
    taken = []
    for start, end in blocks:
        if length > 0:
            taken.append((start, min(end, start + length)))
        length -= end - start
    return tuple(taken)
