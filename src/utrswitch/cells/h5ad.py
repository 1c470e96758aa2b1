"""AnnData files, read and written a block of cells at a time, so that no whole matrix is ever in memory."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from utrswitch.errors import InputError
from utrswitch.files.text import check_readable
from utrswitch.files.writing import check_version

FORMAT_VERSION = 1
BLOCK_VALUES = 1 << 23
_MAGIC = b"\x89HDF\r\n\x1a\n"
_COUNT_LAYERS = ("counts", "count", "raw_counts", "raw", "umis")
_LEAST_WHOLE = 0.25  # of the values; counts that were shared out between sites are mostly whole still


def is_h5ad(path: Path) -> bool:
    check_readable(path)
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import h5py

    try:
        with h5py.File(path, "r", locking=False) as file, warnings.catch_warnings(action="ignore"):
            if "var" not in file:
                raise InputError(
                    f"{path}: this HDF5 file is no AnnData. Save it with `write_h5ad`. "
                    "Cell Ranger's own matrices count genes, not poly(A) sites: for those, start from the BAM."
                )
            if "uns/utrswitch/format_version" in file:
                check_version(path, file["uns/utrswitch/format_version"][()], FORMAT_VERSION)
            yield file
    except (OSError, KeyError, ValueError) as error:
        raise InputError(f"{path}: this .h5ad is damaged or cut short ({error}). Save it again.") from None


def _frame(path: Path, element: Any) -> pd.DataFrame:
    from anndata.io import read_elem

    frame = read_elem(element)
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"{path}: this .h5ad is of a very old kind. Open it with anndata, and save it again.")
    return frame


def read_obs(path: Path) -> tuple[pd.DataFrame, dict[str, np.ndarray]]:
    """The cells' table, and those of `obsm` that place them in two or three dimensions."""
    with _opened(path) as file:
        obs = _frame(path, file["obs"])
        arrays = file["obsm"].items() if "obsm" in file else ()
        shapes = (len(obs), 2), (len(obs), 3)
        return obs, {key: array[()] for key, array in arrays if getattr(array, "shape", None) in shapes}


def read_var(path: Path) -> pd.DataFrame:
    with _opened(path) as file:
        return _frame(path, file["var"])


def read_blocks(path: Path) -> Iterator[sparse.csr_matrix]:
    """The counts of runs of cells, in order. A layer of counts comes before `X`, which is then normalised as a rule."""
    from anndata.io import sparse_dataset

    with _opened(path) as file:
        stored = next((file[key] for key in (*(f"layers/{name}" for name in _COUNT_LAYERS), "X") if key in file), None)
        if stored is None:
            raise InputError(f"{path}: it has no matrix in X or layers['counts']. Give one of cells by sites.")
        if hasattr(stored, "shape"):
            matrix, ends = stored, np.arange(stored.shape[0] + 1) * stored.shape[1]
        elif (matrix := sparse_dataset(stored)).format == "csr":
            ends = stored["indptr"][()].astype(np.int64)
        else:
            matrix = matrix.to_memory().tocsr()
            ends = matrix.indptr.astype(np.int64)
        edges = np.flatnonzero(np.diff(ends[:-1] // BLOCK_VALUES, prepend=-1, append=-1))
        for first, last in zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True):
            yield sparse.csr_matrix(matrix[first:last])


def checked_counts(blocks: Iterable[sparse.csr_matrix], path: Path) -> Iterator[sparse.csr_matrix]:
    """Normalised values would pass for counts, and give wrong p-values."""
    for block in blocks:
        block.sum_duplicates()
        block.eliminate_zeros()
        values = block.data
        if block.nnz and not (0 < values.min() <= values.max() < 2**31 and np.mean(values % 1 == 0) >= _LEAST_WHOLE):
            raise InputError(
                f"{path}: its values are normalised or scaled, not counts of molecules. "
                "Put the counts in X or in layers['counts']."
            )
        yield block.astype(np.float32 if values.dtype.kind == "f" else np.int32, copy=False)


def write_counts(path: Path, blocks: Iterable[sparse.csr_matrix]) -> None:
    """Start a file with `X`."""
    import h5py
    from anndata.io import sparse_dataset, write_elem

    with h5py.File(path, "w", locking=False) as file:
        file.attrs.update({"encoding-type": "anndata", "encoding-version": "0.1.0"})
        write_elem(file, "uns", {"utrswitch": {"format_version": FORMAT_VERSION}})
        for block in blocks:
            if "X" in file:
                sparse_dataset(file["X"]).append(block)
            else:
                write_elem(file, "X", block, dataset_kwargs={"indptr_dtype": "int64", "chunks": (1 << 14,)})


def write_annotations(path: Path, elements: dict[str, Any]) -> None:
    """Add `obs`, `var` or `obsm` to a file that `write_counts` began."""
    import h5py
    from anndata.io import write_elem

    with h5py.File(path, "r+", locking=False) as file:
        for key, element in elements.items():
            write_elem(file, key, _storable(element) if isinstance(element, pd.DataFrame) else element)


def _storable(frame: pd.DataFrame) -> pd.DataFrame:
    """A column's name is a path in the file, and only categories may have missing text."""
    frame = frame.rename(columns=lambda name: {"_index": "index", ".": "_"}.get(name, name.replace("/", "_")))
    frame = frame.loc[:, ~frame.columns.duplicated()].set_axis(frame.index.astype(object).rename(None))
    texts = [name for name, column in frame.items() if column.dtype.kind not in "iufb" and column.dtype != "category"]
    return frame.astype(dict.fromkeys(texts, object)).astype(dict.fromkeys(texts, "category"))
