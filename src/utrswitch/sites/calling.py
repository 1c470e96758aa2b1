"""Calls and counts the sites of one chromosome."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from utrswitch.coverage.library import Library
from utrswitch.reference.genome import Genome
from utrswitch.reference.region import Region
from utrswitch.settings.sites import SiteSettings
from utrswitch.sites.catchment import Catchment
from utrswitch.sites.clusters import MIN_TAILS, Candidates, above_scatter, chain_clusters, exact_sites
from utrswitch.sites.ends import SIGN, EndCounts, PooledEnds, cleavage_ends, nearest, pool
from utrswitch.sites.filters import gene_shares, replicated
from utrswitch.sites.junctions import splice_targets
from utrswitch.sites.piles import pile_sites
from utrswitch.sites.sequence import inspect_sequences
from utrswitch.sites.sitelist import Sites, add_up, at_annotated_end, locate, merged
from utrswitch.sites.spread import Spread

# For sites with no gene. A cluster has passed the test for scatter, and need only be told from a neighbour's shoulder.
CLUSTER_NEIGHBOURHOOD, PILE_NEIGHBOURHOOD = 300, 1000


class Called(NamedTuple):
    """The result for one strand of one chromosome."""

    chrom: str
    strand: str
    sites: Sites
    signal: np.ndarray  # a hexamer or "none"; None without a genome
    counts: np.ndarray  # sites by libraries
    library_reads: np.ndarray  # at sites or not
    facts: Counter[str]
    catchment: Catchment


@dataclass(frozen=True)
class Caller:
    libraries: Sequence[Library]
    conditions: Sequence[str]
    regions: Mapping[tuple[str, str], Sequence[Region]]  # by chromosome and strand
    genome: Genome | None
    atlas: Mapping[tuple[str, str], np.ndarray] | None
    spread: Spread | None
    settings: SiteSettings

    def call(self, chrom: str) -> list[Called]:
        """Call on the pooled reads, then count a library at a time, so memory holds no samples-by-positions matrix."""
        strands = [
            self._call_strand(chrom, strand, pooled)
            for strand, pooled in pool(self.libraries, chrom).items()
            if self._has_sites(chrom, strand, pooled)
        ]
        for number, library in enumerate(self.libraries):
            decoded = library.read(chrom)
            for called in strands:
                self._count(called, number, cleavage_ends(decoded, called.strand))
        return list(map(self._replicated, strands))

    def _has_sites(self, chrom: str, strand: str, pooled: PooledEnds) -> bool:
        return len(pooled.ends.position) > 0

    def _call_strand(self, chrom: str, strand: str, pooled: PooledEnds) -> Called:
        """Its counts are still zero."""
        facts: Counter[str] = Counter()
        regions = self.regions.get((chrom, strand), ())
        found = self._candidates(chrom, strand, pooled)
        target = self._targets(chrom, strand, found)
        _record(facts, "at_splice_junction", found.reads[target < 0])
        sites, row = merged(found, target)
        kept = np.flatnonzero(self._has_support(sites, regions, pooled, facts))
        signal, is_primed = self._check_sequence(chrom, strand, sites.take(kept), facts)
        kept, signal = kept[~is_primed], signal[~is_primed]
        kept_row = np.full(len(sites.position) + 1, -1)
        kept_row[kept] = np.arange(len(kept))
        counts = np.zeros((len(kept), len(self.libraries)), np.int64)
        catchment = Catchment(Candidates(found.peak, found.first, found.last), found.reads, kept_row[row])
        totals = np.zeros(len(self.libraries), np.int64)
        return Called(chrom, strand, sites.take(kept), signal, counts, totals, facts, catchment)

    def _targets(self, chrom: str, strand: str, found: Sites) -> np.ndarray:
        """The candidate that each one's reads belong to, or -1."""
        if not self.spread:
            return np.arange(len(found.peak))
        has_tails, regions = found.is_placed & (found.tail_reads >= MIN_TAILS), self.regions.get((chrom, strand), ())
        return splice_targets(found.peak, has_tails, found.region, regions, self.spread.reach)

    def _candidates(self, chrom: str, strand: str, pooled: PooledEnds) -> Sites:
        """A candidate moves to a known site that lies within the doubt about its own position."""
        radius, ends, spread = self.settings.cluster_radius, pooled.ends, self.spread
        if spread:
            (peak, first, last), is_placed = pile_sites(pooled, radius, spread.reach, spread.is_trimmed)
            reads, tails = spread.pooled_reads(ends, peak), pooled.tails.around(peak, radius)
            doubt = np.where(is_placed, 0, spread.reach // 2)
        else:
            is_published = self.settings.method == "published"
            peak, first, last = chain_clusters(ends, radius) if is_published else exact_sites(pooled, radius)
            reads, tails = ends.between(first, last), pooled.tails.between(first, last)
            is_placed, doubt = np.ones(len(peak), bool), np.zeros(len(peak), int)
        sign, regions = SIGN[strand], self.regions.get((chrom, strand), ())
        known = nearest(sign * (self.atlas or {}).get((chrom, strand), peak[:0])[::sign], peak)
        is_known = np.abs(known - peak) <= np.maximum(doubt, radius)
        position = np.where(is_known, known, peak)
        is_annotated = at_annotated_end(position, doubt, strand, regions)
        place = locate(position, strand, regions, self.settings.max_downstream)
        return Sites(position, peak, first, last, reads, tails, is_placed, is_known, is_annotated, *place)

    def _has_support(
        self, sites: Sites, regions: Sequence[Region], pooled: PooledEnds, facts: Counter[str]
    ) -> np.ndarray:
        settings, kept = self.settings, np.ones(len(sites.reads), bool)

        def require(passed: np.ndarray, reason: str) -> None:
            """`passed` has an item for each site that is still kept."""
            _record(facts, reason, sites.reads[kept][~passed])
            kept[kept] = passed

        require(sites.reads >= settings.min_site_reads, "too_few_reads")
        if self.atlas is not None and not settings.keep_novel_sites:
            require(sites.is_known[kept], "not_known")
        if settings.method == "published":
            return kept
        if not self.spread:
            left = sites.take(kept)
            stands_out = above_scatter(Candidates(left.peak, left.first, left.last), pooled, settings.cluster_radius)
            require(stands_out | left.is_known | (left.tail_reads >= MIN_TAILS), "scatter")
        genes = np.append(np.unique([region.gene_id for region in regions], return_inverse=True)[1], -1)
        neighbourhood = PILE_NEIGHBOURHOOD if self.spread else CLUSTER_NEIGHBOURHOOD
        shares = gene_shares(sites.position[kept], sites.reads[kept], genes[sites.region[kept]], neighbourhood)
        require(shares >= settings.min_site_share, "minor")
        return kept

    def _check_sequence(
        self, chrom: str, strand: str, sites: Sites, facts: Counter[str]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each site's signal, and whether it is internal priming."""
        if self.genome is None:
            return np.full(len(sites.position), None), np.zeros(len(sites.position), bool)
        position, is_listed = SIGN[strand] * sites.position, sites.is_annotated | sites.is_known
        found = inspect_sequences(self.genome, chrom, strand, position, sites.is_placed, is_listed)
        facts["sites_checked"] += len(position)
        facts["sites_without_sequence"] += int(found.is_unknown.sum())
        _record(facts, "internal_priming", sites.reads[found.is_primed])
        return found.signal, found.is_primed

    def _count(self, called: Called, library: int, ends: EndCounts) -> None:
        candidates, pooled_reads, row = called.catchment
        if self.spread:
            reads = self.spread.library_reads(library, ends, candidates.position, pooled_reads)
        else:
            reads = ends.between(candidates.first, candidates.last)
        called.counts[:, library] = add_up(reads, row, len(called.counts))
        called.library_reads[library] = ends.reads.sum()

    def _replicated(self, called: Called) -> Called:
        kept = replicated(called.counts, self.conditions)
        _record(called.facts, "not_replicated", called.counts.sum(axis=1)[~kept])
        row = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)[called.catchment.row]
        return called._replace(
            sites=called.sites.take(kept),
            signal=called.signal[kept],
            counts=called.counts[kept],
            catchment=called.catchment._replace(row=row),
        )


def _record(facts: Counter[str], reason: str, reads: np.ndarray) -> None:
    facts[f"sites:{reason}"] += len(reads)
    facts[f"reads:{reason}"] += round(float(reads.sum()))
