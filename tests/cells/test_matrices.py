"""Matrices of cells by sites, coming in and going out."""

import gzip

import anndata
import numpy as np
import pandas as pd
import pytest
import scipy.io
from scipy import sparse

from utrswitch.cells import h5ad
from utrswitch.errors import InputError
from utrswitch.files.result_tables import read_table
from utrswitch.settings.cells import CellSettings
from utrswitch.steps.cells import sum_cells
from utrswitch.steps.plan import plan_run


@pytest.fixture
def cells(cell_frame):
    return cell_frame(*((40, {"sample": sample, "cell_type": kind}) for sample in "ab" for kind in ("B", "NK", "T")))


@pytest.fixture
def counts():
    return np.random.default_rng(1).poisson(0.7, (240, 20))


def summed(matrix, name="out", **options):
    outdir, settings = matrix.parent / name, CellSettings(counts=matrix, **options)
    plan_run(None, outdir / "plan.json", settings)
    sum_cells(outdir / "plan.json", outdir, settings)
    return outdir


@pytest.mark.parametrize("convert", [sparse.csr_matrix, sparse.csc_matrix, lambda counts: counts.astype(np.float32)])
def test_sums_and_exports_hold_the_matrix_in_whatever_blocks(cells, counts, write_matrix, convert, monkeypatch):
    monkeypatch.setattr(h5ad, "BLOCK_VALUES", 700)
    out = summed(write_matrix(counts, cells, convert=convert))
    sums, stored = read_table(out / "sites.tsv"), anndata.read_h5ad(out / "cells.h5ad")
    assert sums["a NK"].tolist() == counts[40:80].sum(0).tolist()
    assert sums["b not B"].tolist() == counts[160:].sum(0).tolist()
    assert (stored.X.toarray() == counts).all()
    assert (counts == scipy.io.mmread(out / "cells/matrix/matrix.mtx.gz").toarray().T).all()
    assert gzip.decompress((out / "cells/matrix/barcodes.tsv.gz").read_bytes()).decode().split() == [*stored.obs_names]
    assert stored.var["position"].tolist() == sums["position"].tolist() == list(range(1000, 21000, 1000))


def test_our_matrix_takes_a_new_clustering(cells, counts, write_matrix, tmp_path):
    cells["barcode"] = [f"{sample}_{at % 120}" for at, sample in enumerate(cells["sample"])]
    first = summed(write_matrix(counts, cells))
    new = cells.assign(leiden=np.arange(240) % 2)[["barcode", "leiden"]][:10:-1]
    new.to_csv(tmp_path / "new.csv", index=False)
    again = summed(first / "cells.h5ad", cells=tmp_path / "new.csv", cell_type="leiden")
    assert read_table(again / "sites.tsv")["a 1"].tolist() == counts[11:120:2].sum(0).tolist()


def test_counts_in_a_layer_come_before_normalised_values(cells, counts, write_matrix):
    with pytest.raises(InputError, match="normalised"):
        summed(write_matrix(np.log1p(counts), cells))
    out = summed(write_matrix(np.log1p(counts), cells, layers={"counts": counts}))
    assert read_table(out / "sites.tsv")["a B"].sum() == counts[:40].sum()


def test_a_matrix_of_genes_or_a_damaged_one_is_refused(cells, counts, tmp_path):
    path = tmp_path / "genes.h5ad"
    anndata.AnnData(counts, cells.set_index("barcode")).write_h5ad(path)
    with pytest.raises(InputError, match="must be cells by poly"):
        summed(path)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(InputError, match="damaged"):
        summed(path)


def test_the_score_follows_length_and_neither_depth_nor_expression(cell_frame, write_matrix):
    rng = np.random.default_rng(1)
    cells = cell_frame(*((600, {"cell_type": kind}) for kind in ("plain", "short", "other genes")))
    usage, depth = np.tile(rng.uniform(0.3, 0.9, 60), (1800, 1)), rng.lognormal(0, 1, 1800)
    level = np.ones(usage.shape)
    level[1200:] = np.where(usage[0] > 0.6, 3, 0.3)
    usage[600:1200] -= 0.2
    expected = (depth[:, None] * level)[:, :, None] * np.stack([1 - usage, usage], axis=2)
    scores = read_table(summed(write_matrix(rng.poisson(expected.reshape(1800, -1)), cells)) / "cells/scores.tsv")
    means = scores.groupby("cell_type")["score"].mean()
    assert means["plain"] - means["short"] == pytest.approx(0.2, abs=0.015)
    assert means["plain"] == pytest.approx(means["other genes"], abs=0.03)
    assert abs(scores["score"][600:1200].corr(pd.Series(depth), method="spearman")) < 0.1


def test_a_matrix_is_not_overwritten_by_its_own_results(cells, counts, write_matrix):
    matrix = write_matrix(counts, cells, name="cells.h5ad")
    before = matrix.read_bytes()
    with pytest.raises(InputError, match="take the place"):
        summed(matrix, name=".")
    assert matrix.read_bytes() == before
