"""The matrix as Cell Ranger lays one out, which Seurat's Read10X and Scanpy's read_10x_mtx open."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import deflate
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from scipy import sparse

from utrswitch.files.writing import replacing
from utrswitch.threads import in_order

_LINES_AT_ONCE = 1 << 20


def write_tenx(
    folder: Path, blocks: Iterable[sparse.csr_matrix], cells: pd.Index, sites: pd.DataFrame, values: int, workers: int
) -> None:
    """`values` is the number of counts above 0."""
    ids = sites["feature_id"].astype(str)
    names = ids.mask(sites["gene_name"].notna(), sites["gene_name"].astype(str) + ":" + sites["position"].astype(str))
    names = names.mask(names.duplicated(keep=False), ids)
    # Scanpy keeps only features of this type.
    features = _plain(ids) + "\t" + _plain(names) + "\tGene Expression"
    for name, lines in (("features", features), ("barcodes", _plain(cells.to_series()))):
        _write_gzip(folder / f"{name}.tsv.gz", ["".join(lines + "\n").encode()], 1)
    _write_gzip(folder / "matrix.mtx.gz", _matrix_text(blocks, f"{len(sites)} {len(cells)} {values}"), workers)


def _plain(text: pd.Series) -> pd.Series:
    return text.str.replace(r'[\t\r\n"]', " ", regex=True)


def _matrix_text(blocks: Iterable[sparse.csr_matrix], sizes: str) -> Iterator[bytes]:
    first, options = 1, pyarrow.csv.WriteOptions(include_header=False, delimiter=" ")
    for number, block in enumerate(blocks):
        if number == 0:
            kind = "real" if block.dtype.kind == "f" else "integer"
            yield f"%%MatrixMarket matrix coordinate {kind} general\n{sizes}\n".encode()
        cell = np.repeat(np.arange(first, first := first + block.shape[0], dtype=np.int32), np.diff(block.indptr))
        entries = pa.table({"site": block.indices + 1, "cell": cell, "count": block.data})
        for batch in entries.to_batches(_LINES_AT_ONCE):
            pyarrow.csv.write_csv(batch, text := pa.BufferOutputStream(), options)
            yield text.getvalue().to_pybytes()


def _write_gzip(path: Path, pieces: Iterable[bytes], workers: int) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.writelines(in_order(lambda piece: deflate.gzip_compress(piece, 1), pieces, workers))
