"""Adds up the cells of every sum in one pass over the matrix."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from utrswitch.cells.replicates import CellSum

_PSEUDOCOUNT = 0.5


class Summer:
    """Cells that every sum takes or leaves together are added up once, as an atom. Sums are then made of atoms."""

    def __init__(self, sums: Sequence[tuple[CellSum, list[CellSum]]], cells: int, sites: int) -> None:
        self._sums, atom, atoms = sums, np.zeros(cells, np.int64), 1
        for each, fellows in sums:
            for part in (part for one in fellows or [each] for part in one.parts):
                codes, distinct = pd.factorize(atom[part])
                atom[part], atoms = atoms + codes, atoms + len(distinct)
        self._atom, distinct = pd.factorize(atom)
        self._counts = sparse.csr_matrix((len(distinct), sites))

    def add(self, first: int, block: sparse.csr_matrix) -> None:
        """`first` is the row of the block's first cell."""
        size = block.shape[0]
        members = (np.ones(size), (self._atom[first : first + size], np.arange(size)))
        self._counts += sparse.csr_matrix(members, (self._counts.shape[0], size)) @ block

    def table(self, gene: np.ndarray) -> np.ndarray:
        """Sites by sums. `gene` is a code from 0 for each site."""
        table = np.empty((self._counts.shape[1], len(self._sums)), order="F")
        for column, (each, fellows) in enumerate(self._sums):
            counts = self._parts(each)
            table[:, column] = balanced(counts, list(map(self._parts, fellows)), gene) if fellows else counts.sum(0)
        return table

    def _parts(self, each: CellSum) -> np.ndarray:
        return np.array([np.asarray(self._counts[pd.unique(self._atom[part])].sum(0))[0] for part in each.parts])


def balanced(counts: np.ndarray, fellows: Sequence[np.ndarray], gene: np.ndarray) -> np.ndarray:
    """Add up parts by sites, so that each gene draws on the parts in the same shares as in the fellow sums.

    Otherwise a type that is commoner after a treatment would seem to have the treatment's switches. Parts are weighted
    as by Mantel and Haenszel, and the result is scaled to the number of molecules that has the same counting noise.
    """

    def molecules(parts: np.ndarray) -> np.ndarray:
        return np.array([np.bincount(gene, part) for part in parts]) + _PSEUDOCOUNT

    own = molecules(counts)
    weight = 1 / sum(1 / molecules(fellow) for fellow in fellows) / own
    weight *= (weight * own).sum(0) / (weight**2 * own).sum(0)
    return np.asarray((weight[:, gene] * counts).sum(0).round(2))
