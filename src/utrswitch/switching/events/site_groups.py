"""The sites of a count table, grouped into the regions that are tested."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from utrswitch.reference.region import MAX_ROOM, Region
from utrswitch.sites.assign import END_SLACK, assign_sites, in_last_exon
from utrswitch.sites.count_table import CountTable
from utrswitch.sites.piles import EDGE_DOUBT
from utrswitch.switching.constants import WIDEST_GENE
from utrswitch.switching.test.batch import TESTED, region_rows
from utrswitch.switching.test.splits import best_rows


@dataclass(frozen=True)
class SiteGroups:
    """Regions, and their sites 5' to 3'. A site here may be the sum of several in the table."""

    rows: pd.DataFrame
    region: np.ndarray  # of each site, ascending
    position: np.ndarray  # 1-based
    counts: np.ndarray  # sites by libraries
    at_edge: np.ndarray  # whether a site is only the edge of a pile of reads, and so less exact
    members: np.ndarray  # for each site, the list of the 0-based positions in the table that it adds up

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.region, minlength=len(self.rows))

    @cached_property
    def intervals(self) -> np.ndarray:
        """Each site's lowest and highest plausible position."""
        plus = (self.rows["strand"] == "+").to_numpy()[self.region, None]
        reach = np.where(self.at_edge[:, None], np.where(plus, EDGE_DOUBT, EDGE_DOUBT[::-1]), END_SLACK)
        return self.position[:, None] + reach * [-1, 1]

    def take(self, chosen: np.ndarray) -> "SiteGroups":
        kept = np.isin(self.region, chosen)
        rows = self.rows.iloc[chosen].reset_index(drop=True)
        return SiteGroups(
            rows,
            np.searchsorted(chosen, self.region[kept]),
            self.position[kept],
            self.counts[kept],
            self.at_edge[kept],
            self.members[kept],
        )

    def region_sums(self, values: np.ndarray) -> np.ndarray:
        sums = np.zeros((len(self.rows), *values.shape[1:]))
        starts = np.flatnonzero(np.diff(self.region, prepend=-1))
        sums[self.region[starts]] = np.add.reduceat(values, starts) if len(starts) else 0
        return sums


def group_sites(
    rows: pd.DataFrame,
    region: np.ndarray,
    position: np.ndarray,
    counts: np.ndarray,
    at_edge: np.ndarray,
    own: np.ndarray | None = None,
) -> SiteGroups:
    """Order sites within the region that each is given, adding up those at one position, if not their `own`."""
    own = position if own is None else own
    along = np.where(rows["strand"].to_numpy()[region] == "+", position, -position)
    order = np.lexsort((along, region))
    region, position = region[order], position[order]
    starts = np.flatnonzero(np.diff(region, prepend=-1) | np.diff(position, prepend=-1))
    summed = np.add.reduceat(counts[order], starts) if len(starts) else counts
    listed = own[order].tolist()
    members = np.fromiter((sorted(set(listed[a:b])) for a, b in pairwise([*starts, len(order)])), object)
    return SiteGroups(rows, region[starts], position[starts] + 1, summed, at_edge[order][starts], members)


def _at_edge(table: CountTable) -> np.ndarray:
    return np.zeros(len(table.counts), bool) if table.is_pile_edge is None else table.is_pile_edge


def scattered_genes(table: CountTable) -> list[str]:
    """Names that cannot be of one gene, such as the word "intergenic"."""
    genes = table.features.groupby("gene_id")
    scattered = (genes[list(table.features.filter(["chrom", "strand"]))].nunique() > 1).any(axis=1)
    if "position" in table.features:
        scattered |= (genes["position"].max() - genes["position"].min()).fillna(0) >= WIDEST_GENE
    return list(scattered.index[scattered])


def each_site_against_its_gene(table: CountTable) -> SiteGroups:
    """A region for each row that has a gene, in the table's order: the gene's other reads, then the row's own."""
    in_gene = table.features["gene_id"].notna().to_numpy()
    genes, counts = table.features["gene_id"][in_gene].reset_index(drop=True), table.counts[in_gene]
    others = pd.DataFrame(counts).groupby(genes).transform("sum").to_numpy() - counts
    order = np.arange(len(genes))
    status = np.where(genes.isin(scattered_genes(table)), "not_one_gene", TESTED)
    rows = pd.DataFrame({"order": order, "region_id": order.astype(str), "gene_id": genes, "gene_name": genes})
    rows = rows.assign(chrom="", start=1, end=2, strand="+", event="unclassified", status=status)
    both = np.stack([others.clip(0), counts], axis=1).reshape(-1, counts.shape[1])
    return SiteGroups(
        rows, order.repeat(2), np.tile([1, 2], len(order)), both, np.zeros(len(both), bool), np.empty(len(both), object)
    )


def sites_by_gene(table: CountTable) -> SiteGroups:
    """With no annotation, all of a gene's sites are one region."""
    features = table.features[table.features["gene_id"].notna()]
    genes = features.groupby(["chrom", "gene_id", "strand"])
    rows = genes.agg(gene_name=("gene_name", "min"), start=("position", "min"), end=("position", "max")).reset_index()
    rows[["start", "end"]] += 1
    rows["region_id"] = rows["gene_id"] + ":" + (rows.groupby("gene_id").cumcount() + 1).astype(str)
    rows = rows.assign(event="unclassified", order=rows.sort_values(["chrom", "start"]).index.argsort())
    rows["status"] = np.where(rows["gene_id"].isin(scattered_genes(table)), "not_one_gene", TESTED)
    region = rows["order"].to_numpy()[genes.ngroup().to_numpy()]
    rows = rows.sort_values("order", ignore_index=True)
    return group_sites(
        rows,
        region,
        features["position"].to_numpy(int),
        table.counts[table.features["gene_id"].notna()],
        _at_edge(table)[table.features["gene_id"].notna()],
    )


def sites_by_event(
    table: CountTable, chroms: dict[str, str], regions: Sequence[Region], downstream: int
) -> dict[str, SiteGroups]:
    """With an annotation, only the sites of one last exon are tandem. `chroms` gives the regions' names.

    For the other events a gene is one region, in which each last exon, or all of them together, counts as one site.
    A site counts up to `downstream` nt past an end, or further where the table itself gives it to that gene.
    """
    features, rows = table.features, region_rows(regions, np.arange(len(regions)))
    position = features["position"].to_numpy(int)
    places = features["chrom"].map(chroms).fillna(""), features["strand"], position
    near, far = (assign_sites(*places, regions, reach)[0] for reach in (downstream, MAX_ROOM))
    index = np.where(np.append(rows["gene_id"], "")[far] == features["gene_id"].fillna("").to_numpy(), far, near)
    at_edge = _at_edge(table)[index >= 0]
    position, counts, index = position[index >= 0], table.counts[index >= 0], index[index >= 0]
    tandem = (rows["event"] == "tandem").to_numpy()
    last = in_last_exon(position, index, regions) & tandem[index]
    rows["status"] = np.where(tandem, TESTED, "tested_with_its_gene")
    gene = rows.groupby(["chrom", "strand", "gene_id"], sort=False).ngroup().to_numpy()[index]
    depth = np.where(last, counts.sum(1), -1)
    exon_site, gene_site = (
        best_rows(group, depth)[np.unique(group, return_inverse=True)[1]] for group in (index, gene)
    )
    sign = np.where(rows["strand"] == "+", 1, -1)[index]
    upstream = ~last & last[gene_site] & (sign * (position[gene_site] - position) > 0)

    def by_gene(event: str, kept: np.ndarray, shown: np.ndarray) -> SiteGroups:
        """Each site counts at the place of the one that `shown` numbers."""
        at = position[shown]
        kept = kept & (pd.Series(at).where(kept).groupby(gene).transform("nunique") > 1).to_numpy()
        mains, region = np.unique(index[gene_site[kept]], return_inverse=True)
        ends = pd.Series(position[kept] + 1).groupby(region).agg(["min", "max"])
        own = rows.iloc[mains].reset_index(drop=True)
        own = own.assign(region_id=own["region_id"] + f":{event}", event=event, start=ends["min"], end=ends["max"])
        return group_sites(
            own.assign(order=mains + 0.5), region, at[kept], counts[kept], at_edge[shown][kept], position[kept]
        )

    return {
        "tandem": group_sites(rows, index[last], position[last], counts[last], at_edge[last]),
        "last_exon": by_gene("last_exon", last, exon_site),
        "intronic": by_gene("intronic", last | upstream, np.where(last, gene_site, np.arange(len(last)))),
    }
