"""Counts each cell's molecules at the sites that were called on all cells together."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from utrswitch.coverage.ends import group_starts
from utrswitch.coverage.library import Library
from utrswitch.sites.calling import Called, Caller
from utrswitch.sites.catchment import site_of_ends
from utrswitch.sites.ends import SIGN, EndCounts


class CellCounter:
    def __init__(self, caller: Caller, called: Sequence[Called], sites: pd.DataFrame) -> None:
        """`sites` is sites.tsv, whose index counts the sites in the order of `called`."""
        self.caller, self._sites = caller, len(sites)
        self._by_chrom: dict[str, list[tuple[Called, np.ndarray]]] = defaultdict(list)
        columns = np.split(np.argsort(sites.index), np.cumsum([len(part.counts) for part in called]))
        for part, own in zip(called, columns, strict=False):
            self._by_chrom[part.chrom].append((part, np.append(own, -1).astype(np.int32)))

    def count(self, number: int, row_of_barcode: np.ndarray) -> tuple[sparse.csr_matrix, np.ndarray]:
        """One library's cells by sites, and the molecules of each of its barcodes, at sites or not.

        `row_of_barcode` is -1 for a barcode that is no cell.
        """
        shape = (int(row_of_barcode.max(initial=-1)) + 1, self._sites)
        rows, totals = row_of_barcode.astype(np.int32), np.zeros(len(row_of_barcode))
        pieces = [sparse.coo_matrix(shape, dtype=np.int32)]
        for chrom, parts in self._by_chrom.items():
            molecules = self.caller.libraries[number].read_cells(chrom)
            for called, columns in parts:
                position, cell, count = (column[:: SIGN[called.strand]] for column in molecules.ends(called.strand))
                if not len(position):
                    continue
                totals += np.bincount(cell, count, len(totals))
                starts = group_starts(position)
                ends = EndCounts(SIGN[called.strand] * position[starts], np.add.reduceat(count, starts))
                site = columns[site_of_ends(called.catchment, ends, self.caller.spread, number)]
                row, column = rows[cell], np.repeat(site, np.diff(starts, append=len(position)))
                kept = np.flatnonzero((row >= 0) & (column >= 0))
                piece = sparse.csr_matrix((count[kept].astype(np.int32), (row[kept], column[kept])), shape)
                pieces.append(piece.tocoo())
        data, row, column = (np.concatenate([getattr(p, name) for p in pieces]) for name in ("data", "row", "col"))
        pieces.clear()
        return sparse.csr_matrix((data, (row, column)), shape), totals


def molecules_by_barcode(library: Library, chroms: Sequence[str], barcodes: int) -> np.ndarray:
    totals = np.zeros(barcodes)
    for chrom in chroms:
        molecules = library.read_cells(chrom)
        for _, cell, count in map(molecules.ends, SIGN):
            totals += np.bincount(cell, count, barcodes)
    return totals
