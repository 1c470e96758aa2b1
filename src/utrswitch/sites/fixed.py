"""Counts reads at the sites of an earlier run, whatever these libraries would have called."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from utrswitch.errors import InputError
from utrswitch.files.result_tables import read_table
from utrswitch.reference.contigs import require_contigs
from utrswitch.sites.calling import Called, Caller
from utrswitch.sites.catchment import Catchment
from utrswitch.sites.clusters import Candidates
from utrswitch.sites.ends import SIGN, PooledEnds, nearest
from utrswitch.sites.sitelist import Sites, add_up, locate

_COLUMNS = ["chrom", "strand", "position", "cluster_start", "cluster_end", "evidence", "signal", "known_site"]


def read_fixed_sites(folder: Path, chroms: Sequence[str], aliases: Path | None) -> dict[tuple[str, str], pd.DataFrame]:
    """By chromosome and strand, 5' to 3', under the names that `chroms` has for them."""
    path = folder / "sites.tsv"
    table = read_table(path) if path.is_file() else pd.DataFrame()
    if not set(_COLUMNS) <= set(table.columns):
        raise InputError(
            f"--sites-from: {folder} has no sites called from 3'-end reads. Give the --outdir of such a run."
        )
    ours = require_contigs(table["chrom"].unique(), chroms, aliases, str(path))
    strands = table[_COLUMNS].replace({"chrom": ours}).groupby(["chrom", "strand"])
    return {key: sites.sort_values("position", ascending=key[1] == "+") for key, sites in strands}


@dataclass(frozen=True)
class FixedCaller(Caller):
    fixed: dict[tuple[str, str], pd.DataFrame]

    def _has_sites(self, chrom: str, strand: str, pooled: PooledEnds) -> bool:
        return (chrom, strand) in self.fixed

    def _call_strand(self, chrom: str, strand: str, pooled: PooledEnds) -> Called:
        earlier = self.fixed[chrom, strand]
        position, *edges = SIGN[strand] * (earlier[["position", "cluster_start", "cluster_end"]].to_numpy(int).T - 1)
        own = Candidates(position, *np.sort(edges, axis=0))
        if self.spread and len(pooled.ends.position):
            catchment = self._piles(chrom, strand, pooled, own)
        else:
            catchment = Catchment(own, pooled.ends.between(own.first, own.last), np.arange(len(position)))
        sites = Sites(
            position,
            *own,
            add_up(catchment[1], catchment.row, len(position)),
            pooled.tails.around(position, self.settings.cluster_radius),
            (earlier["evidence"] != "pile_edge").to_numpy(bool),
            (earlier["known_site"] == "yes").to_numpy(bool),
            np.zeros(len(position), bool),
            *locate(position, strand, self.regions.get((chrom, strand), ()), self.settings.max_downstream),
        )
        counts = np.zeros((len(position), len(self.libraries)), np.int64)
        signal = earlier["signal"].to_numpy(object)
        return Called(chrom, strand, sites, signal, counts, counts.sum(0), Counter(), catchment)

    def _piles(self, chrom: str, strand: str, pooled: PooledEnds, own: Candidates) -> Catchment:
        """Piles that lie elsewhere keep their reads from the sites, unless a splice junction joins them to one."""
        assert self.spread
        found = self._candidates(chrom, strand, pooled)
        target, reach = self._targets(chrom, strand, found), self.spread.reach // 2
        near = nearest(own.position, found.position)
        matches = np.abs(near - found.position) <= np.where(found.is_placed, self.settings.cluster_radius, reach)
        row = np.append(np.where(matches, np.searchsorted(own.position, near), -1), -1)[target]
        columns = np.hstack([own, np.array([found.peak, found.first, found.last])[:, ~matches]])
        order = np.argsort(columns[0], kind="stable")
        candidates = Candidates(*np.ascontiguousarray(columns[:, order]))
        rows = np.append(np.arange(len(own.position)), row[~matches])[order]
        return Catchment(candidates, self.spread.pooled_reads(pooled.ends, candidates.position), rows)

    def _replicated(self, called: Called) -> Called:
        return called
