"""Switching in a count table: the same test, with cuts between a gene's ordered sites."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from utrswitch.inputs.counts import CountTable
from utrswitch.model.regions import Region
from utrswitch.sites.assign import assign_sites, in_last_exon
from utrswitch.stats.splits import Splits, best_rows
from utrswitch.switching.batch import TESTED, Choice, region_rows
from utrswitch.switching.question import Question

_FEWEST_READS = 5  # pooled, on each side of a cut
_PLAUSIBLE = 0.05  # a cut is within the interval if it has this share of the best one's evidence


@dataclass(frozen=True)
class SiteGroups:
    """Regions, and their sites 5' to 3'. A site here may be the sum of several in the table."""

    rows: pd.DataFrame
    region: np.ndarray  # of each site, ascending
    position: np.ndarray  # 1-based
    counts: np.ndarray  # sites by libraries

    def take(self, chosen: np.ndarray) -> "SiteGroups":
        kept = np.isin(self.region, chosen)
        rows = self.rows.iloc[chosen].reset_index(drop=True)
        return SiteGroups(rows, np.searchsorted(chosen, self.region[kept]), self.position[kept], self.counts[kept])

    def region_sums(self, values: np.ndarray) -> np.ndarray:
        sums = np.zeros((len(self.rows), *values.shape[1:]))
        starts = np.flatnonzero(np.diff(self.region, prepend=-1))
        sums[self.region[starts]] = np.add.reduceat(values, starts) if len(starts) else 0
        return sums


def group_sites(rows: pd.DataFrame, region: np.ndarray, position: np.ndarray, counts: np.ndarray) -> SiteGroups:
    """Order sites within the region that each is given, adding up those at one position."""
    along = np.where(rows["strand"].to_numpy()[region] == "+", position, -position)
    order = np.lexsort((along, region))
    region, position = region[order], position[order]
    starts = np.flatnonzero(np.diff(region, prepend=-1) | np.diff(position, prepend=-1))
    summed = np.add.reduceat(counts[order], starts) if len(starts) else counts
    return SiteGroups(rows, region[starts], position[starts] + 1, summed)


def sites_by_gene(table: CountTable) -> SiteGroups:
    """With no annotation, all of a gene's sites are one region."""
    features = table.features[table.features["gene_id"].notna()]
    genes = features.groupby(["chrom", "gene_id", "strand"])
    rows = genes.agg(gene_name=("gene_name", "min"), start=("position", "min"), end=("position", "max")).reset_index()
    rows[["start", "end"]] += 1
    rows["region_id"] = rows["gene_id"] + ":" + (rows.groupby("gene_id").cumcount() + 1).astype(str)
    rows = rows.assign(event="unclassified", order=rows.sort_values(["chrom", "start"]).index.argsort())
    region = rows["order"].to_numpy()[genes.ngroup().to_numpy()]
    rows = rows.sort_values("order", ignore_index=True)
    return group_sites(
        rows, region, features["position"].to_numpy(int), table.counts[table.features["gene_id"].notna()]
    )


def sites_by_last_exon(
    table: CountTable, chroms: dict[str, str], regions: Sequence[Region], downstream: int
) -> SiteGroups:
    """With an annotation, only the sites of one last exon are tandem. `chroms` gives the regions' names."""
    features = table.features
    position = features["position"].to_numpy(int)
    index, _ = assign_sites(features["chrom"].map(chroms).fillna(""), features["strand"], position, regions, downstream)
    kept = (index >= 0) & in_last_exon(position, index, regions)
    return group_sites(region_rows(regions, np.arange(len(regions))), index[kept], position[kept], table.counts[kept])


class SiteBatch:
    def __init__(self, groups: SiteGroups) -> None:
        self.groups = groups
        self.reads = groups.region_sums(groups.counts)
        running = np.cumsum(groups.counts, axis=0)
        before = (np.cumsum(self.reads, axis=0) - self.reads)[groups.region]
        proximal = (running - before).round(6).clip(0)
        distal = (self.reads[groups.region] - proximal).round(6).clip(0)
        self._site = np.flatnonzero(np.minimum(proximal.sum(1), distal.sum(1)) >= _FEWEST_READS)
        proximal, distal = proximal[self._site], distal[self._site]
        share, zeros = distal.sum(1) / (distal + proximal).sum(1), np.zeros(len(self._site))
        region, balance = groups.region[self._site], np.sqrt(share * (1 - share))
        self.splits = Splits(
            region=region,
            number=np.arange(len(self._site)),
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

    @cached_property
    def rows(self) -> pd.DataFrame:
        groups, size = self.groups, len(self.groups.rows)
        end = np.full(size, np.nan)
        end[groups.region] = groups.position
        status = np.where(np.isin(np.arange(size), self.splits.region), TESTED, "single_site")
        return groups.rows.assign(status=status, end_used=end)

    def blind_choice(self) -> Choice:
        best = best_rows(self.splits.region, self.splits.weight)
        choice = self._choice(best, best, best)
        choice.columns["site_probability"] = 1.0
        return choice

    def choice(self, question: Question, splits: Splits, p_value: np.ndarray) -> tuple[Splits, Choice]:
        evidence = splits.weight / p_value
        best = best_rows(splits.region, evidence)
        plausible = evidence >= _PLAUSIBLE * evidence[best][np.searchsorted(splits.region[best], splits.region)]
        first, last = (best_rows(splits.region, np.where(plausible, sign * splits.number, -np.inf)) for sign in (-1, 1))
        choice = self._choice(splits.number[best], splits.number[first], splits.number[last])
        return self.splits.rows(splits.number[best]), replace(choice, isoforms=self._isoforms(question, choice.region))

    def _choice(self, best: np.ndarray, first: np.ndarray, last: np.ndarray) -> Choice:
        """Report the splits numbered `best`, with intervals from `first` to `last`."""
        splits, position = self.splits.rows(best), self.groups.position[self._site]
        low, high = np.sort([position[first], position[last]], axis=0)
        columns = pd.DataFrame({"site": position[best], "site_low": low, "site_high": high})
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
        sites = {"region": region, "site": position, "site_low": position, "site_high": position}
        return pd.DataFrame(sites | {"share_reference": reference, "share_target": target})
