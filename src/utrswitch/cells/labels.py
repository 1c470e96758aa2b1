"""What each cell is: its sample, its donor, its type, and whatever else the cell table and the sheet say of it."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from utrswitch.cells.table import SAMPLE_COLUMNS, CellTable, as_labels
from utrswitch.design.columns import in_order
from utrswitch.design.plan import Sample
from utrswitch.design.sheet import label_key
from utrswitch.errors import InputError, listed
from utrswitch.files.separators import loose_key
from utrswitch.settings.cells import TYPE_COLUMN, CellSettings

CONDITION = "condition"
_TYPE_COLUMNS = (TYPE_COLUMN, "cell_types", "type", "annotation", "cluster", "clusters")
_DONOR_COLUMNS = tuple(name + end for name in ("donor", "patient", "individual", "subject") for end in ("", "_id"))
_NO_DONOR = ("doublet", "multiplet", "unassigned", "negative", "ambiguous")  # as demultiplexing programs write


def with_sheet(table: CellTable, sample: np.ndarray, samples: Sequence[Sample]) -> CellTable:
    """Add `sample` and the sheet's columns. Those of the table stand where they differ within a library."""
    sheet = pd.DataFrame([{CONDITION: each.condition} | each.covariates for each in samples])
    columns = {"sample": pd.Categorical.from_codes(sample, [each.name for each in samples])}
    for name, values in sheet.items():
        own = table.find(str(name))
        varies = own and (table.columns[own].groupby(sample).nunique() > 1).any()
        if (values != "").any() and not varies:
            columns[str(name)] = as_labels(values)[sample]
    return table.with_columns(pd.DataFrame(columns))


def crossed(codes: Iterable[np.ndarray], size: int) -> np.ndarray:
    """A code from 0 for each combination that occurs, in their order. Missing values (-1) are a level."""
    joined = np.zeros(size, np.int64)
    for code in codes:
        joined = pd.factorize(joined * (int(code.max(initial=0)) + 2) + code + 1, sort=True)[0]
    return joined


class CellLabels:
    """The table's columns as factors. The table has a column `sample`."""

    def __init__(self, table: CellTable, settings: CellSettings) -> None:
        self.table, self.settings = table, settings
        self._factors: dict[str, pd.Categorical] = {}
        self.donor_column = self.find(settings.donor, "--donor") if settings.donor else self._donor_column()
        self.condition_column = table.find(CONDITION)
        self.type_column = self._type_column()

    def find(self, name: str, source: str) -> str:
        if column := self.table.find(name):
            return column
        if loose_key(name) == loose_key(TYPE_COLUMN) and (column := getattr(self, "type_column", None)):
            return str(column)
        raise InputError(
            f"{source}: neither the cell table nor the sheet has a column {name!r}, only "
            f"{listed(self.table.columns, 20)}."
        )

    def _donor_column(self) -> str:
        return self.table.find(*_DONOR_COLUMNS) or "sample"

    def _type_column(self) -> str | None:
        """Loupe saves one column of labels, under any name."""
        if self.settings.cell_type != TYPE_COLUMN:
            return self.find(self.settings.cell_type, "--cell-type")
        others = {self.donor_column, self.condition_column, *map(self.table.find, (*SAMPLE_COLUMNS, "barcode"))}
        labels = [name for name, column in self.table.columns.items() if column.dtype == "category"]
        labels = [name for name in labels if name not in others and self.is_of_cells(name)]
        labels = [name for name in labels if 2 * self.table.columns[name].nunique() <= len(self.table)]
        return self.table.find(*_TYPE_COLUMNS) or (labels[0] if len(labels) == 1 else None)

    def factor(self, column: str) -> pd.Categorical:
        """The levels that cells have, in order. Two spellings may be one group or two, so they are refused."""
        if column not in self._factors:
            labels = as_labels(self.table.columns[column]).remove_unused_categories()
            if column == self.donor_column != "sample":
                labels = labels.remove_categories([name for name in labels.categories if name.lower() in _NO_DONOR])
            spellings: dict[str, str] = {}
            for name in labels.categories if column != "sample" else ():
                if (first := spellings.setdefault(label_key(name), name)) != name:
                    raise InputError(
                        f"{self.table.path}: column {column!r} has both {first!r} and {name!r}. "
                        "Spell them alike if they are one group, or more differently if they are two."
                    )
            self._factors[column] = labels.reorder_categories(in_order(list(labels.categories)))
        return self._factors[column]

    def codes(self, columns: Iterable[str | None]) -> np.ndarray:
        return crossed((self.factor(column).codes for column in columns if column), len(self.table))

    def numbers(self, column: str) -> np.ndarray:
        """NaN where a cell has none."""
        values = self.table.columns[column]
        if values.dtype == "category":
            names = values.cat.categories
            numbers = pd.to_numeric(names.str.replace(",", "."), errors="coerce").to_numpy(float)
            if np.isnan(numbers).any():
                raise InputError(
                    f"{self.table.path}: {listed(names[np.isnan(numbers)], 1)} in column {column!r} is not a plain "
                    "number like 1234.5."
                )
            return np.append(numbers, np.nan)[values.cat.codes]
        numbers = values.to_numpy(float, na_value=np.nan)
        return np.where(np.isfinite(numbers), numbers, np.nan)

    def is_of_cells(self, column: str) -> bool:
        """Whether the column differs between the cells that a donor has in one library."""
        return bool((self.table.columns[column].groupby(self.portions).nunique() > 1).any())

    @cached_property
    def portions(self) -> np.ndarray:
        return self.codes([self.donor_column, "sample"])

    @cached_property
    def lots(self) -> np.ndarray:
        """A number for each cell that is as good as random, and does not depend on the order of rows."""
        return np.asarray(pd.util.hash_pandas_object(self.table.barcodes, index=False, categorize=False))
