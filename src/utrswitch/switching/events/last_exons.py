"""A gene's expressed last exons, annotated or not, and the cuts between them."""

from dataclasses import dataclass
from functools import cached_property

from utrswitch.switching.constants import (
    EVENT_WINDOW,
    LEAST_FALL,
    MINOR_SHARE,
    SHORTEST_WINDOW,
    SITE_DOUBT,
)
from utrswitch.switching.counting.geometry import on_axis, span
from utrswitch.switching.counting.layout import BIN
from utrswitch.switching.events.anatomy import Stretch
from utrswitch.switching.events.candidate import Candidate, Cut, Window, WindowPair
from utrswitch.switching.events.gene_reads import GeneReads, window_bases
from utrswitch.switching.events.splice_sites import UNKNOWN, Splice, total_flow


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


class LastExonSearch(GeneReads):
    def candidate(self) -> tuple[Candidate, float] | None:
        """With the density of the other last exons, as a share of the main one's."""
        gene = self.gene
        terminals = self._terminals() if len(gene.last_exons) + len(gene.new_exons) > 1 else []
        if len(terminals) < 2 or not (cuts := self._cuts_between(terminals)):
            return None
        name, last = f"{self.main.region_id}:last_exon", terminals[-1]
        start, ending = terminals[0].opening.start, (last.opening.start, last.basis)
        found = Candidate(self.main, gene.main + 0.5, name, "last_exon", start, last.end, cuts, *ending)
        return found, sum(terminal.density for terminal in terminals) / max(self.density(self.last), 1e-9) - 1

    def _terminals(self) -> list[_Terminal]:
        """5' to 3', and apart from each other."""
        found = [terminal for stretch in self.gene.last_exons if (terminal := self._annotated(stretch))]
        for stretch in self.gene.new_exons:
            terminal = self._unannotated(stretch)
            if terminal and not any(other.opening.start <= stretch.start < other.end for other in found):
                found.append(terminal)
        return sorted(found, key=lambda terminal: terminal.opening.start)

    def _annotated(self, opening: Stretch) -> _Terminal | None:
        region, density = self.pooling.regions[opening.number], self.density(opening)
        start, annotated_end = span(region)
        end = start + int(self.pooling.extent[opening.number])
        runs_on = opening.start > start or (region.exons and on_axis(region.exons, region.strand)[-1][1] == start)
        entries = self.gene.splices.acceptors(start, start)
        joined = bool(runs_on) or total_flow(entries) * LEAST_FALL >= density
        if not (runs_on or entries or opening.number == self.gene.main) and self.would_show(density * MINOR_SHARE):
            return None  # its reads are a retained intron's, or another gene's
        basis = str(self.pooling.end_basis[opening.number])
        place = end, end - 1 - SITE_DOUBT, end - 1 + SITE_DOUBT, annotated_end + region.room
        ends_here = self.spliced_on(opening.start, end, density) < MINOR_SHARE
        return _Terminal(opening, *place, density, joined and self.would_show(density), ends_here, basis)

    def _unannotated(self, stretch: Stretch) -> _Terminal | None:
        fall, lag = self.pooling.coverage.fall(stretch, BIN), self.pooling.lag
        if not fall:
            return None
        density, entries = (
            fall.density * self.pooling.dispersion,
            self.gene.splices.acceptors(stretch.start, stretch.start),
        )
        if density < self.least or total_flow(entries) * LEAST_FALL < density:
            return None
        onward = self.spliced_on(stretch.start, fall.high, density)
        if self.has_junctions and onward * 2 > 1:
            return None
        if self.has_junctions:
            # One new exon may come before it. Any other junction is another gene's, perhaps from the other strand.
            earlier = [self.gene.splices.acceptors(one.partner - 2 * SHORTEST_WINDOW, one.partner) for one in entries]
            joined = self._from_the_gene(entries, density)
            if not (joined or any(self._from_the_gene(one, density) for one in earlier)):
                return None
        else:  # another gene would show its own first exon
            strays = self.strays(self.gene.splices.donors(self.gene.exons[0][0], stretch.start), (), density)
            if strays and stretch.start > self.gene.known[-1][1]:
                return None
            late = self.gene.splices.donors(self._last_sure_donor + 1, stretch.start)
            if total_flow(late) >= MINOR_SHARE * density:
                return None
            joined = self.would_show(density) and not strays
        opening = stretch._replace(end=min(fall.edge, stretch.start + EVENT_WINDOW))
        place = fall.edge + lag, fall.low - 1, fall.high - 1 + lag, stretch.end
        return _Terminal(opening, *place, density, joined, onward < MINOR_SHARE, "reads")

    def _from_the_gene(self, entries: list[Splice], density: float) -> bool:
        donors = {end for _, end in self.gene.known} | {opening.start for opening in self.gene.last_exons}
        own = (entry for entry in entries if entry.partner in donors and entry.partner <= self._last_sure_donor)
        return total_flow(own) * LEAST_FALL >= density

    @cached_property
    def _last_sure_donor(self) -> int:
        """Without strands, an intron that begins in or past the final exon may be that of a facing transcript."""
        starts = (span(self.pooling.regions[opening.number])[0] for opening in self.gene.last_exons)
        return max(starts) if self.pooling.unstranded else UNKNOWN

    def _cuts_between(self, terminals: list[_Terminal]) -> tuple[Cut, ...]:
        windows, first = [], terminals[0]
        for terminal in terminals:
            start, length = terminal.opening.start, self.opening_length(terminal.opening, terminal.end)
            floor = None if terminal is terminals[-1] else self._floor(terminal.end, terminal.limit)
            windows.append(self.window(((start, start + length),), terminal.end - start - length / 2, floor))
        total = sum(terminal.density for terminal in terminals) or 1
        distance = sum(terminal.density * (terminal.end - terminal.opening.start) for terminal in terminals) / total
        body = self.upstream(first.opening.start, distance)
        if not body.pieces:  # nothing shows that they are ends of one RNA
            return ()
        entered = tuple((terminal.opening.start, terminal.end) for terminal in terminals)
        plain = self.is_plain(first.opening.start, terminals[-1].opening.start, entered, terminals[-1].density)
        cuts = []
        for k, terminal in enumerate(terminals[:-1], 1):
            near, far, shorter, longer = tuple(windows[:k]), tuple(windows[k:]), terminals[:k], terminals[k:]
            floored = [self.tolerated(window.floor) > 0 for window in near]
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

    def _floor(self, end: int, limit: int) -> Window | None:
        start = end + min(SHORTEST_WINDOW, (limit - end) // 2)
        floor = self.window(((start, min(start + EVENT_WINDOW, limit)),), 0)
        return floor if window_bases(floor) >= SHORTEST_WINDOW else None


def _mostly(terminals: list[_Terminal], good: list[bool]) -> bool:
    doubtful = sum(terminal.density for terminal, fine in zip(terminals, good, strict=True) if not fine)
    return doubtful < MINOR_SHARE * sum(terminal.density for terminal in terminals)
