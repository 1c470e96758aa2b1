import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from utrswitch.cells.design import CellDesign
from utrswitch.cells.labels import CellLabels
from utrswitch.cells.table import read_cell_table
from utrswitch.settings.cells import CellSettings

anndata = pytest.importorskip("anndata")


@pytest.fixture
def cell_frame():
    """A cell table from rows of (cells, {column: value})."""

    def make(*groups):
        table = pd.DataFrame([values for size, values in groups for _ in range(size)])
        return table.assign(barcode=[f"cell{number}" for number in range(len(table))])

    return make


@pytest.fixture
def design_of(tmp_path):
    def design(frame, library_types=None, **options):
        frame.to_csv(tmp_path / "cells.csv", index=False)
        return CellDesign(CellLabels(read_cell_table(tmp_path / "cells.csv"), CellSettings(**options)), library_types)

    return design


@pytest.fixture
def write_matrix(tmp_path):
    """An .h5ad in which each pair of columns is the proximal and the distal site of a gene."""

    def write(counts, obs, name="matrix.h5ad", convert=sparse.csr_matrix, **parts):
        site = np.arange(counts.shape[1])
        var = {"gene_id": [f"G{at // 2}" for at in site], "chrom": "1", "strand": "+", "position": 1000 * (site + 1)}
        obs = obs.set_axis(obs["barcode"].to_numpy(object)).drop(columns="barcode")
        var = pd.DataFrame(var, index=[f"site{at}" for at in site])
        anndata.AnnData(convert(counts), obs, var, **parts).write_h5ad(tmp_path / name)
        return tmp_path / name

    return write
