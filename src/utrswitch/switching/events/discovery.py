"""Finds the events worth testing, in pooled reads and blind to the labels. See docs/events.md."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy import special

from utrswitch.reference.blocks import total_length
from utrswitch.switching.constants import (
    FEWEST_EVENT_READS,
    LEAST_FALL,
    LEAST_ISOFORM_SHARE,
    MINOR_SHARE,
    SHORTEST_WINDOW,
    SITE_CHANCE,
    SITE_DOUBT,
    TAIL_DF,
)
from utrswitch.switching.counting.geometry import span
from utrswitch.switching.counting.layout import BIN, START_UP
from utrswitch.switching.cuts.body_evidence import level_variance
from utrswitch.switching.cuts.outlines import choose_cuts
from utrswitch.switching.events.anatomy import INTRON_BIN, Stretch
from utrswitch.switching.events.candidate import Candidate, Cut, WindowPair
from utrswitch.switching.events.falls import Fall, stop_codon
from utrswitch.switching.events.gene_reads import GeneReads
from utrswitch.switching.events.last_exons import LastExonSearch
from utrswitch.switching.events.splice_sites import Splice


class GeneEvents(GeneReads):
    """The candidates of one gene."""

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
        gene, level = self.gene, max(self.density(self.last), 1e-9)
        if between := LastExonSearch(gene, self.pooling).candidate():
            yield between
        for exon in gene.long_exons:
            if cuts := self._cuts_in_exon(exon):
                event = "last_exon" if exon.end > stop_codon(self.main) else "intronic"
                own = slice(exon.column, exon.column + (exon.end - exon.start) // BIN)
                chance = min(float(self.pooling.coverage.chance[own].sum()), 1)
                found = self._candidate(f"exon{exon.number + 1}", event, exon.start, cuts)
                yield replace(found, chance=chance), chance * self.density(exon) / level / 2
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
        return Candidate(main, number + 0.5, f"{main.region_id}:{name}", event, start, self.end, cuts, *ending)

    def _cuts_in_exon(self, exon: Stretch) -> tuple[Cut, ...]:
        coverage, bins = self.pooling.coverage, (exon.end - exon.start) // BIN
        in_utr = exon.end - stop_codon(self.main) > SHORTEST_WINDOW  # tested as a last exon is, step or no step
        if not in_utr and coverage.chance[exon.column : exon.column + bins].sum() < MINOR_SHARE:
            return ()
        bounds = np.array([[exon.column, exon.column + bins]])
        (places,), (weights,) = choose_cuts(coverage.chance, coverage.prior, coverage.reads, coverage.exposure, bounds)
        first = self.gene.exons[exon.number][0]
        same_start = self.has_junctions and self.is_plain(first, self.last.start, (), self.density(self.last))
        cuts = []
        for place, weight in zip(places.tolist(), weights.tolist(), strict=True):
            if weight >= LEAST_ISOFORM_SHARE:
                edge = exon.start + place * BIN
                near, far = coverage.density(exon, place), coverage.density(exon, bins) * bins
                usage = min((far - near * place) / (bins - place) / max(near, 1e-9), 1)
                before = self.window(((exon.start, edge),), usage * self.remaining(edge) + place * BIN / 2)
                after = self.window(((edge, exon.end),), self.remaining((edge + exon.end) // 2))
                site, main = edge - 1 + self.pooling.lag, WindowPair((before,), (self.downstream(edge),), "proximal")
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
            if (fall.density - LEAST_FALL * after) * self.pooling.dispersion >= self.least and not overhangs:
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
        if (density := fall.density * pooling.dispersion) < self.least:
            return None
        onward = self.spliced_on(donor, fall.high, density)
        if self.has_junctions and onward * 2 > 1:  # the exon has a second donor
            return None
        edge, level, lag = fall.edge, self.density(self.last), pooling.lag
        floor = self.window(((min(edge + SHORTEST_WINDOW, (edge + intron.end) // 2), intron.end),), 0)
        counted = max(edge + lag - pooling.margin, (donor + edge) // 2)
        short = self.window(((donor, counted),), edge + lag - (donor + counted) / 2, floor)
        usage = level / (level + density)
        body = self.upstream(donor, usage * self.remaining(donor) + (1 - usage) * (edge - donor))
        downstream = self.downstream(donor)
        acceptor = [*self.gene.exons, span(self.main)][intron.number + 1][0]
        sure_end = self.would_show(density) and onward < MINOR_SHARE and self._runs_in(donor, acceptor, density)
        return Cut(
            *(edge - 1 + lag, fall.low - 1, fall.high - 1 + lag, 1.0),
            WindowPair((short,), (downstream,)),
            body,
            WindowPair((short,), (body,), "distal"),
            WindowPair((body,), (downstream,), "proximal"),
            self.is_plain(donor, self.last.start, ((donor, fall.high),), level),
            self.tolerated(floor) * sure_end,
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
