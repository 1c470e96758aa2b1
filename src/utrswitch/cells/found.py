"""Cells with their counts, from whichever input."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd
from scipy import sparse

from utrswitch.cells.table import CellTable
from utrswitch.files.notes import Notes


class FoundCells(NamedTuple):
    table: CellTable  # with the columns `sample` and `barcode`, and those of the sheet
    sites: pd.DataFrame  # as in sites.tsv, without the counts
    blocks: Iterator[sparse.csr_matrix]  # runs of the table's cells, by sites; it can be read once
    notes: Notes  # whole once the blocks have been read
    library_types: dict[str, str] | None = None  # how each sample was made and read, where that is to be allowed for
