"""Calls and counts the sites of one chromosome."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from utrswitch.inputs.genome import Genome
from utrswitch.inputs.library import Library
from utrswitch.model.regions import Region
from utrswitch.settings.sites import SiteSettings
from utrswitch.sites.assign import END_SLACK, assign_sites
from utrswitch.sites.clusters import MIN_TAILS, Candidates, above_scatter, chain_clusters, exact_sites
from utrswitch.sites.ends import SIGN, Pooled, cleavage_ends, nearest, pool
from utrswitch.sites.filters import gene_shares, replicated
from utrswitch.sites.junctions import splice_targets
from utrswitch.sites.piles import pile_sites
from utrswitch.sites.sequence import inspect_sequences, signal_names
from utrswitch.sites.spread import Spread

Atlas = Mapping[tuple[str, str], np.ndarray]


class Called(NamedTuple):
    sites: pd.DataFrame  # genomic, 0-based
    counts: np.ndarray  # sites by libraries
    facts: Counter[str]
    library_reads: np.ndarray


class _Strand(NamedTuple):
    """Candidates between pooling and counting."""

    candidates: Candidates
    pooled_reads: np.ndarray
    row: np.ndarray  # the row of `sites` that takes each candidate's reads, or -1
    sites: pd.DataFrame


@dataclass(frozen=True)
class Caller:
    libraries: Sequence[Library]
    conditions: Sequence[str]
    regions: Mapping[tuple[str, str], Sequence[Region]]  # by chromosome and strand
    genome: Genome | None
    atlas: Atlas | None
    spread: Spread | None
    settings: SiteSettings

    def call(self, chrom: str) -> Called:
        """Call on the pooled reads, then count a library at a time, so memory holds no samples-by-positions matrix."""
        facts: Counter[str] = Counter()
        strands = {
            strand: self._call_strand(chrom, strand, pooled, facts)
            for strand, pooled in pool(self.libraries, chrom).items()
        }
        sites = pd.concat([called.sites for called in strands.values()], ignore_index=True)
        counts = np.zeros((len(sites), len(self.libraries)), np.int64)
        library_reads = np.zeros(len(self.libraries), np.int64)
        for number in range(len(self.libraries)):
            counts[:, number], library_reads[number] = self._count(number, chrom, strands)
        kept = replicated(counts, self.conditions)
        _record(facts, "not_replicated", counts.sum(axis=1)[~kept])
        return Called(sites[kept], counts[kept], facts, library_reads)

    def _count(self, number: int, chrom: str, strands: dict[str, _Strand]) -> tuple[np.ndarray, int]:
        decoded, counts, total = self.libraries[number].read(chrom), [], 0
        for strand, (candidates, pooled_reads, row, sites) in strands.items():
            ends = cleavage_ends(decoded, strand)
            if self.spread:
                reads = self.spread.library_reads(number, ends, candidates.position, pooled_reads)
            else:
                reads = ends.between(candidates.first, candidates.last)
            counts.append(np.rint(np.bincount(row + 1, reads, len(sites) + 1)[1:]))
            total += int(ends.reads.sum())
        return np.concatenate(counts), total

    def _call_strand(self, chrom: str, strand: str, pooled: Pooled, facts: Counter[str]) -> _Strand:
        candidates, is_placed, reads = self._candidates(pooled)
        regions = self.regions.get((chrom, strand), ())
        sites = self._describe(chrom, strand, candidates, is_placed, pooled)
        target = np.arange(len(sites))
        if self.spread:
            has_tails = is_placed & (sites["tail_reads"].to_numpy() >= MIN_TAILS)
            target = splice_targets(
                candidates.position, has_tails, sites["region"].to_numpy(), regions, self.spread.reach
            )
        target = self._one_for_each_position(sites, target, reads)
        _record(facts, "at_splice_junction", reads[target < 0])
        sites["reads"] = np.rint(np.bincount(target + 1, reads, len(sites) + 1)[1:])
        sites = _merged_bounds(sites, target)[target == np.arange(len(sites))]
        sites = self._filter(chrom, strand, sites, pooled, facts)
        row = np.full(len(target) + 1, -1)
        row[sites.index] = np.arange(len(sites))
        return _Strand(candidates, reads, row[target], _genomic(chrom, strand, sites, regions))

    def _candidates(self, pooled: Pooled) -> tuple[Candidates, np.ndarray, np.ndarray]:
        radius = self.settings.cluster_radius
        if self.spread:
            candidates, is_placed = pile_sites(pooled, radius, self.spread.reach, self.spread.is_trimmed)
            return candidates, is_placed, self.spread.pooled_reads(pooled.ends, candidates.position)
        published = self.settings.method == "published"
        candidates = chain_clusters(pooled.ends, radius) if published else exact_sites(pooled, radius)
        reads = pooled.ends.between(candidates.first, candidates.last)
        return candidates, np.ones(len(reads), bool), reads

    def _describe(
        self, chrom: str, strand: str, candidates: Candidates, is_placed: np.ndarray, pooled: Pooled
    ) -> pd.DataFrame:
        """Positions here are along the transcript. A site moves to a known one that is as close as it is sure."""
        sign, radius = SIGN[strand], self.settings.cluster_radius
        regions = self.regions.get((chrom, strand), ())
        doubt = np.where(is_placed, radius, max(radius, self.spread.reach // 2) if self.spread else radius)
        position, is_known = candidates.position, np.zeros(len(is_placed), bool)
        if self.atlas is not None:
            known = nearest(sign * self.atlas.get((chrom, strand), position[:0])[::sign], position)
            is_known = np.abs(known - position) <= doubt
            position = np.where(is_known, known, position)
        annotated = np.sort([sign * end for region in regions for end in region.annotated_ends])
        names = np.full(len(position), chrom, object), np.full(len(position), strand, object)
        region, kind = assign_sites(*names, sign * position, regions, self.settings.max_downstream)
        first, last = candidates.first, candidates.last
        tails = pooled.tails.around(candidates.position, radius) if self.spread else pooled.tails.between(first, last)
        return pd.DataFrame(
            {
                "position": position,
                "peak": candidates.position,
                "first": first,
                "last": last,
                "region": region,
                "kind": kind,
                "tail_reads": tails,
                "is_placed": is_placed,
                "is_known": is_known,
                "is_annotated": np.abs(nearest(annotated, position) - position)
                <= np.where(is_placed, END_SLACK, doubt),
            }
        )

    @staticmethod
    def _one_for_each_position(sites: pd.DataFrame, target: np.ndarray, reads: np.ndarray) -> np.ndarray:
        """Candidates that moved to the same known site become one, led by the strongest."""
        free = np.flatnonzero(target == np.arange(len(target)))
        free = free[np.argsort(-reads[free], kind="stable")]
        _, strongest, group = np.unique(sites["position"].to_numpy()[free], return_index=True, return_inverse=True)
        leader = np.full(len(target) + 1, -1)
        leader[free] = free[strongest][group]
        return leader[target]

    def _filter(
        self, chrom: str, strand: str, sites: pd.DataFrame, pooled: Pooled, facts: Counter[str]
    ) -> pd.DataFrame:
        settings = self.settings

        def keep(chosen: np.ndarray | pd.Series, reason: str) -> pd.DataFrame:
            _record(facts, reason, sites["reads"].to_numpy()[~chosen])
            return sites[chosen]

        sites = sites.sort_values("position")
        genes = pd.factorize(np.array([region.gene_id for region in self.regions.get((chrom, strand), ())], object))[0]
        sites["share"] = gene_shares(
            sites["position"].to_numpy(), sites["reads"].to_numpy(), np.append(genes, -1)[sites["region"]]
        )
        sites = keep(sites["reads"] >= settings.min_site_reads, "too_few_reads")
        if self.atlas is not None and not settings.keep_novel_sites:
            sites = keep(sites["is_known"], "not_known")
        if settings.method != "published":
            sites = keep(sites["share"] >= settings.min_site_share, "minor")
        if settings.method != "published" and not self.spread:
            clusters = Candidates(*sites[["peak", "first", "last"]].to_numpy().T)
            stands_out = above_scatter(clusters, pooled, settings.cluster_radius)
            sites = keep(stands_out | sites["is_known"] | (sites["tail_reads"] >= MIN_TAILS), "scatter")
        if self.genome is not None:
            position, is_placed, is_annotated, is_known = (
                sites[column].to_numpy() for column in ("position", "is_placed", "is_annotated", "is_known")
            )
            found = inspect_sequences(
                self.genome, chrom, strand, SIGN[strand] * position, is_placed, is_annotated | is_known
            )
            facts["sites_checked"] += len(sites)
            facts["sites_without_sequence"] += int(found.is_unknown.sum())
            sites = sites.assign(signal=signal_names(found.signal))
            sites = keep(~found.is_primed, "internal_priming")
        return sites


def _record(facts: Counter[str], reason: str, reads: np.ndarray) -> None:
    facts[f"sites:{reason}"] += len(reads)
    facts[f"reads:{reason}"] += round(float(reads.sum()))


def _merged_bounds(sites: pd.DataFrame, target: np.ndarray) -> pd.DataFrame:
    merged = {}
    for column, combine in (("first", np.minimum), ("last", np.maximum), ("tail_reads", np.add)):
        values = sites[column].to_numpy(copy=True)
        moved = (target >= 0) & (target != np.arange(len(target)))
        combine.at(values, target[moved], values[moved])
        merged[column] = values
    return sites.assign(**merged)


def _genomic(chrom: str, strand: str, sites: pd.DataFrame, regions: Sequence[Region]) -> pd.DataFrame:
    sign = SIGN[strand]
    first, last = np.minimum(sites["first"], sites["position"]), np.maximum(sites["last"], sites["position"])
    owners = [regions[index] if index >= 0 else None for index in sites["region"].tolist()]
    evidence = np.where(sites["tail_reads"] >= MIN_TAILS, "tails", "read_ends")
    return sites.assign(
        **{
            name: [owner and getattr(owner, name) for owner in owners] for name in ("gene_id", "gene_name", "region_id")
        },
        chrom=chrom,
        strand=strand,
        position=sign * sites["position"],
        cluster_start=np.maximum(first if sign > 0 else -last, 0),
        cluster_end=last if sign > 0 else -first,
        evidence=np.where(sites["is_placed"], evidence, "pile_edge"),
    )
