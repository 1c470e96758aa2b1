"""One number a cell for the length of its 3'UTRs."""

import numpy as np
import pandas as pd
from scipy import sparse

_IN_LAST_EXON = ("3utr", "downstream")


class LengthScore:
    """The mean place of a cell's molecules among their genes' sites, less that of the same genes in all cells.

    Places run from 0 at the first site to 1 at the last. Every molecule is an unbiased draw, and its weight does not
    depend on the cell, so fewer molecules make the score noisier but no higher or lower. Nor do the genes that a cell
    expresses, since each is measured from its own mean.
    """

    def __init__(self, sites: pd.DataFrame, totals: np.ndarray, cells: int) -> None:
        """`totals` has each site's molecules over all cells."""
        names, used = ["chrom", "strand", "gene_id"], sites["gene_id"].notna() & (totals > 0)
        if {"region_id", "kind"} <= set(sites.columns):
            names, used = [*names, "region_id"], used & sites["kind"].isin(_IN_LAST_EXON)
        chosen = sites[used]
        group = chosen.groupby(names, observed=True, dropna=False).ngroup().to_numpy()
        ranks = (chosen["position"] * np.where(chosen["strand"] == "+", 1, -1)).groupby(group).rank("dense") - 1
        steps, molecules = ranks.groupby(group).transform("max").to_numpy(), totals[used]
        place, of_gene = ranks.to_numpy() / steps.clip(1), np.bincount(group, molecules)[group]
        weight = (steps > 0) / np.sqrt(1 + of_gene / cells)  # or a few abundant genes would decide
        self._terms = np.zeros((len(sites), 2))
        self._terms[used] = np.c_[weight * (place - np.bincount(group, place * molecules)[group] / of_gene), weight]

    def of(self, block: sparse.csr_matrix) -> np.ndarray:
        """NaN for a cell with no molecule in a gene with several sites."""
        departure, weight = (block @ self._terms).T
        return np.asarray(departure / np.where(weight > 0, weight, np.nan))
