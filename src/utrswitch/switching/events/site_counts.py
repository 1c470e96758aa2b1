"""Switching in a count table: the same test, with cuts between a gene's ordered sites."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain

import numpy as np
import pandas as pd

from utrswitch.design.plan import Plan
from utrswitch.reference.region import Region
from utrswitch.switching.constants import FEWEST_EVENT_READS, LEAST_FALL, LEAST_ISOFORM_SHARE, MINOR_SHARE
from utrswitch.switching.counting.sequence import Landmarks
from utrswitch.switching.cuts.foreign import SILENT
from utrswitch.switching.events.site_groups import SiteGroups
from utrswitch.switching.events.sources import ReadModel, Work, learnt_regions, shard_numbers
from utrswitch.switching.test.batch import TESTED, Choice, best_and_plausible
from utrswitch.switching.test.question import Question
from utrswitch.switching.test.splits import Splits, best_rows

_FEWEST_READS = FEWEST_EVENT_READS / LEAST_FALL  # pooled, on each side of a cut
_SUPPORTED = 0.05  # share of a region's reads at a further site, and past it, for it to have usage of its own
_MOST_CELLS = 1_000_000  # sites times libraries, in a batch


class SiteSource:
    def __init__(
        self,
        plan: Plan,
        tandem: SiteGroups,
        others: Sequence[SiteGroups],
        min_reads: int,
        landmarks: Landmarks | None = None,
    ) -> None:
        self.tandem, self._others, self._libraries, self._min_reads = tandem, others, len(plan.samples), min_reads
        self.shards = shard_numbers(tandem.sizes + 1, plan.shards)
        self._library_sizes = tandem.counts.sum(0)
        self._landmarks = landmarks

    def learn(self) -> tuple[None, None, Work]:
        def learnt(groups: SiteGroups) -> np.ndarray:
            reads = groups.region_sums(groups.counts.sum(1)) * (groups.sizes > 1)
            return learnt_regions(reads, self._libraries, self._min_reads)

        return None, None, self._work(learnt)

    def shard(self, model: ReadModel | None, shard: int) -> Work:
        return self._work(lambda groups: np.flatnonzero(self.shards[groups.rows["order"].astype(int)] == shard))

    def _work(self, choose: Callable[[SiteGroups], np.ndarray]) -> Work:
        def make(groups: SiteGroups, chosen: np.ndarray) -> SiteBatch:
            return SiteBatch(groups.take(chosen), self._library_sizes, self._landmarks)

        def makers(groups: SiteGroups) -> list[partial["SiteBatch"]]:
            index = choose(groups)
            batch = np.cumsum(groups.sizes[index] + 1) * self._libraries // _MOST_CELLS
            return [partial(make, groups, chosen) for chosen in np.split(index, np.flatnonzero(np.diff(batch)) + 1)]

        return Work([*makers(self.tandem)], [maker for groups in self._others for maker in makers(groups)])


class SiteBatch:
    """A site in an intron is compared with the last exons alone, and any other cut with all that lies past it."""

    middle = np.empty(0, int)

    def __init__(self, groups: SiteGroups, library_sizes: np.ndarray, landmarks: Landmarks | None = None) -> None:
        self.groups, self._library_sizes, self._landmarks = groups, library_sizes, landmarks
        self.reads = groups.region_sums(groups.counts)
        running = np.cumsum(groups.counts, axis=0)
        before = (np.cumsum(self.reads, axis=0) - self.reads)[groups.region]
        proximal = (running - before).round(6).clip(0)
        distal = (self.reads[groups.region] - proximal).round(6).clip(0)
        self._intronic = (groups.rows["event"] == "intronic").to_numpy()
        last = (np.cumsum(groups.sizes) - 1)[groups.region]
        alone = self._intronic[groups.region] & (np.arange(len(last)) < last)
        proximal[alone], distal[alone] = groups.counts[alone], groups.counts[last[alone]]
        wanted = (groups.rows["status"] == TESTED).to_numpy()[groups.region]
        site = self._site = np.flatnonzero(wanted & (np.minimum(proximal.sum(1), distal.sum(1)) >= _FEWEST_READS))
        region, proximal, distal = groups.region[site], proximal[site], distal[site]
        self.splits = _counted_splits(region, np.arange(len(site)), proximal, distal)
        # Unspliced RNA is primed at many places in a gene's introns, and they all move together.
        others = (self.reads[region] - proximal - distal).round(6).clip(0)
        crowded = np.flatnonzero(alone[site] & (groups.sizes[region] > 3) & (2 * others.sum(1) > proximal.sum(1)))
        self.checks = (
            _counted_splits(region[crowded], crowded, proximal[crowded], others[crowded]) if len(crowded) else None
        )

    @cached_property
    def rows(self) -> pd.DataFrame:
        groups, size = self.groups, len(self.groups.rows)
        end = np.full(size, np.nan)
        end[groups.region] = groups.position
        status = groups.rows["status"].mask(
            (groups.rows["status"] == TESTED) & ~np.isin(np.arange(size), self.splits.region), "single_site"
        )
        return groups.rows.assign(status=status, end_used=end)

    @cached_property
    def blind_choice(self) -> Choice:
        return self._blind(best_rows(self.splits.region, self.splits.weight))

    @property
    def blind_sites(self) -> list[tuple[Choice, list[str]]]:
        splits = self.splits
        order = np.lexsort((-splits.weight, splits.region))
        share = (
            np.minimum(self.groups.counts[self._site].sum(1), splits.distal.sum(1)) / self.reads.sum(1)[splits.region]
        )
        order = order[(share[order] >= _SUPPORTED) | (np.diff(splits.region[order], prepend=-1) > 0)]
        rank = np.arange(len(order)) - np.searchsorted(splits.region[order], splits.region[order])
        ranked = [order[rank == number] for number in range(rank.max(initial=0) + 1)]
        return [(self._blind(cuts), self._yardsticks(self._site[cuts])) for cuts in ranked]

    def _blind(self, cuts: np.ndarray) -> Choice:
        choice = self._choice(cuts, cuts, cuts)
        choice.columns["site_probability"] = 1.0
        return choice

    def _yardsticks(self, sites: np.ndarray) -> list[str]:
        """The positions on each side of the cut after each site."""
        members, region, yardsticks = self.groups.members, self.groups.region, []
        firsts, stops = (np.searchsorted(region, region[sites], side) for side in ("left", "right"))
        for first, site, stop in zip(firsts, sites, stops, strict=True):
            alone = self._intronic[region[site]]
            sides = members[site if alone else first : site + 1], members[stop - 1 if alone else site + 1 : stop]
            yardsticks.append(json.dumps([list(chain(*side)) for side in sides]))
        return yardsticks

    def choice(self, question: Question, splits: Splits, p_value: np.ndarray) -> tuple[Splits, Choice]:
        best, first, last = best_and_plausible(splits, p_value)
        chosen, choice = self.splits.rows(best), self._choice(best, first, last)
        isoforms = None if self._intronic.any() else self._isoforms(question, choice.region)
        refusal = np.where(self._goes_off(chosen, question), SILENT, "")
        return chosen, replace(
            choice, columns=choice.columns.assign(**self._names(choice)), isoforms=isoforms, refusal=refusal
        )

    def _goes_off(self, splits: Splits, question: Question) -> np.ndarray:
        """Whether the gene is off on one side. What is left there may be a repeat's reads, or another gene's.

        Less of a fall is enough where most of what is left lies in an intron.
        """
        sizes = np.array(question.side_sums(self._library_sizes)).clip(1)[:, None]
        site, ends = ((np.array(question.side_sums(reads)) + 1) / sizes for reads in (splits.proximal, splits.distal))
        gene = np.where(
            self._intronic[splits.region], site + ends, np.array(question.side_sums(self.reads[splits.region])) / sizes
        )
        least = np.where(self._intronic[splits.region] & (site > ends), MINOR_SHARE, LEAST_ISOFORM_SHARE)
        return np.asarray((gene < least * gene.max(0)).any(0))

    def _names(self, choice: Choice) -> dict[str, pd.Series]:
        """The signal and the known site of each site, as of a region that is its one base."""
        if not self._landmarks:
            return {}
        rows = self.groups.rows.iloc[choice.region]
        places = zip(rows["chrom"], choice.columns["site"].tolist(), rows["strand"], strict=True)
        bases = [
            Region("", "", "", chrom, site - 1, site, strand, "", None, (), (), (), (), (), (), 0)
            for chrom, site, strand in places
        ]
        return self._landmarks.name_sites(bases, np.ones(len(bases), int))[1]

    def _choice(self, best: np.ndarray, first: np.ndarray, last: np.ndarray) -> Choice:
        """Report the splits numbered `best`, with intervals from `first` to `last`."""
        splits, position = self.splits.rows(best), self.groups.position[self._site]
        # Past an intron, a neighbouring cut is another event, and no doubt about where this one lies.
        apart = self.groups.rows["event"].isin(["last_exon", "intronic"]).to_numpy()[splits.region]
        edges = np.hstack([self.groups.intervals[self._site[np.where(apart, best, cut)]] for cut in (first, last)])
        columns = pd.DataFrame({"site": position[best], "site_low": edges.min(1), "site_high": edges.max(1)})
        reads = splits.distal + splits.proximal
        usage = splits.distal / np.where(reads > 0, reads, np.nan)
        return Choice(
            splits.region, columns, splits.distal, splits.proximal, usage, np.zeros(len(best)), np.ones(len(best))
        )

    def _isoforms(self, question: Question, regions: np.ndarray) -> pd.DataFrame:
        groups = self.groups
        kept = np.isin(groups.region, regions)
        region, position = groups.region[kept], groups.position[kept]
        sides = zip(question.side_sums(groups.counts[kept]), question.side_sums(self.reads[region]), strict=True)
        reference, target = (reads / total for reads, total in sides)
        low, high = groups.intervals[kept].T
        sites = {"region": region, "site": position, "site_low": low, "site_high": high}
        return pd.DataFrame(sites | {"share_reference": reference, "share_target": target})


def _counted_splits(region: np.ndarray, number: np.ndarray, proximal: np.ndarray, distal: np.ndarray) -> Splits:
    share, zeros = distal.sum(1) / (distal + proximal).sum(1), np.zeros(len(region))
    balance = np.sqrt(share * (1 - share))
    return Splits(
        region=region,
        number=number,
        weight=balance / np.bincount(region, balance)[region],
        distal=distal,
        proximal=proximal,
        offset=np.zeros(distal.shape),
        sensitivity=np.ones(distal.shape),
        roughness=zeros,
        distance=zeros,
        usage=zeros,
        mixing=zeros + 1,
    )
