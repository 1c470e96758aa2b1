"""The cell table, as Seurat, Scanpy or Loupe save it: a row a cell, with its barcode and its labels."""

import unicodedata
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from utrswitch.cells.h5ad import is_h5ad, read_obs
from utrswitch.errors import InputError
from utrswitch.files.separators import loose_key
from utrswitch.files.user_tables import UserTable, read_user_table

BARCODE_COLUMNS = ("barcode", "barcodes", "cell_barcode", "cell_id", "cell", "cell_name", "cb", "spot")
SAMPLE_COLUMNS = ("sample", "sample_id", "sample_name", "library", "library_id", "orig.ident")
MISSING = ("", "na", "nan", "n/a", "#n/a", "<na>")
_NUMBER = r"[-+]?(?:0|[1-9]\d*)?(?:[.,]\d+)?(?:[eE][-+]?\d+)?"

# Pairs of columns that place cells in a plane, by the name of that plane. The first that a table has is drawn.
_PLANES = {
    "spatial": (("pxl_col_in_fullres", "pxl_row_in_fullres"), ("imagecol", "imagerow"), ("x_centroid", "y_centroid")),
    "UMAP": (("umap_1", "umap_2"), ("x_umap_1", "x_umap_2"), ("umap_x", "umap_y")),
    "t-SNE": (("tsne_1", "tsne_2"), ("tsn1", "tsn2"), ("tsne_x", "tsne_y")),
    "embedding": (("x", "y"), ("x coordinate", "y coordinate"), ("dim_1", "dim_2")),
}
PLANE_KEYS = {"spatial": "spatial", "UMAP": "X_umap", "t-SNE": "X_tsne", "embedding": "X_embedding"}  # in `obsm`


@dataclass(frozen=True)
class CellTable:
    path: Path
    barcodes: pd.Series  # text, as the table has it
    columns: pd.DataFrame  # numbers, or categories of text; both are indexed from 0
    planes: dict[str, np.ndarray] = field(default_factory=dict)  # cells by coordinates, by their key in `obsm`

    def __len__(self) -> int:
        return len(self.barcodes)

    def find(self, *names: str) -> str | None:
        return UserTable(self.path, "", self.columns).find(*names)

    def take(self, rows: np.ndarray) -> "CellTable":
        barcodes, columns = (part.iloc[rows].reset_index(drop=True) for part in (self.barcodes, self.columns))
        return CellTable(self.path, barcodes, columns, {key: plane[rows] for key, plane in self.planes.items()})

    def with_columns(self, columns: pd.DataFrame) -> "CellTable":
        """These come first, and take the place of any of the same names."""
        keys = set(map(loose_key, columns.columns))
        kept = [name for name in self.columns if loose_key(name) not in keys]
        return replace(self, columns=pd.concat([columns, self.columns[kept]], axis=1))

    def with_barcodes(self, barcodes: pd.Series) -> "CellTable":
        """Add the barcodes as their libraries spell them."""
        return self.with_columns(pd.DataFrame({"sample": self.columns["sample"], "barcode": barcodes.to_numpy(object)}))

    @property
    def names(self) -> pd.Index:
        """The table's own names for its cells where they differ, so that results can be joined to it."""
        if self.barcodes.is_unique:
            return pd.Index(self.barcodes.to_numpy(object))
        names = self.columns["sample"].astype(str) + "_" + self.barcodes.astype(object)
        repeat = names.groupby(names).cumcount()
        return pd.Index(names.mask(repeat > 0, names + "-" + repeat.astype(str)))


def read_cell_table(path: Path) -> CellTable:
    table = _from_obs(path, *read_obs(path)) if is_h5ad(path) else _read_text(path)
    if not len(table):
        raise InputError(f"{path}: the cell table lists no cells. Add a row for each under the header.")
    return table


def _from_obs(path: Path, obs: pd.DataFrame, planes: dict[str, np.ndarray]) -> CellTable:
    columns = obs.reset_index(drop=True).rename(columns=str)
    for name, column in columns.items():
        if column.dtype.kind not in "iuf":
            columns[name] = as_labels(column)
    table = CellTable(path, pd.Series(obs.index.astype(str), dtype="string[pyarrow]"), columns, planes)
    if (column := table.find(*BARCODE_COLUMNS)) and table.barcodes.str.isdigit().all():  # mere row numbers
        table = replace(table, barcodes=columns[column].astype(str).astype("string[pyarrow]"))
    return _with_planes(table)


def _read_text(path: Path) -> CellTable:
    table = read_user_table(path, (*BARCODE_COLUMNS, *SAMPLE_COLUMNS, "cell_type", "donor"))
    text, first = table.cells, table.cells.columns[0]
    named = [column for name in BARCODE_COLUMNS if (column := table.find(name))]
    # `cell` may hold types, and row names may be mere numbers.
    column = next((name for name in named if text[name].nunique() > len(text) ** 0.5), named[0] if named else first)
    if (empty := text[column] == "").any():
        raise table.error(empty.idxmax(), f"this row has no barcode in column {column!r}. Fill it in, or remove it.")
    others = [name for name in text if name != column and not (name == first == "column 1")]
    columns = pd.DataFrame({name: _typed(table, name) for name in others}, index=range(len(text)))
    return _with_planes(CellTable(path, text[column].reset_index(drop=True), columns))


def _typed(table: UserTable, name: str) -> np.ndarray | pd.Categorical:
    """Numbers where every value is one. 001 is a name, and so are subclusters such as 1,0, or 1.1 and 1.10."""
    text = table.cells[name]
    present = ~text.str.lower().isin([*MISSING, "inf", "-inf"]).to_numpy(bool)
    if not present.any() or not text[present].str.fullmatch(_NUMBER).all():
        return as_labels(text)
    numbers = np.full(len(text), np.nan)
    try:
        numbers[present] = replace(table, cells=table.cells.loc[present, [name]]).numbers(name)
    except InputError:
        return as_labels(text)
    is_listed = table.separator == "," and text.str.contains(",").any()
    if is_listed or len(np.unique(numbers[present])) < text[present].nunique():
        return as_labels(text)
    is_whole = present.all() and not (numbers % 1).any() and np.abs(numbers).max() < 2**53
    return numbers.astype(np.int64) if is_whole else numbers


def as_labels(values: pd.Series) -> pd.Categorical:
    """Categories of trimmed text, in the order that they had if they were categories already."""
    given = pd.Categorical(values)
    names = pd.Series([f"{name:.15g}" if isinstance(name, float) else _plain(name) for name in given.categories])
    codes, distinct = pd.factorize(names.astype(object).mask(names.astype(str).str.lower().isin(MISSING)))
    return pd.Categorical.from_codes(np.append(codes, -1)[given.codes], pd.Index(distinct, dtype=object))


def _plain(name: object) -> str:
    return unicodedata.normalize("NFC", str(name).strip())


def drawn_plane(table: CellTable) -> tuple[str | None, pd.DataFrame]:
    """The name of the plane to draw the cells in, and their x and y."""
    for name, key in PLANE_KEYS.items():
        if key in table.planes:
            return name, pd.DataFrame(table.planes[key][:, :2], columns=["x", "y"])
    return None, table.columns[[]]


def _with_planes(table: CellTable) -> CellTable:
    numbers = {loose_key(name): name for name, column in table.columns.items() if column.dtype.kind in "iuf"}
    planes = {
        PLANE_KEYS[plane]: table.columns[[numbers[loose_key(name)] for name in pair]].to_numpy(float, na_value=np.nan)
        for plane, pairs in _PLANES.items()
        for pair in pairs[::-1]
        if all(loose_key(name) in numbers for name in pair)
    }
    return replace(table, planes=planes | table.planes)
