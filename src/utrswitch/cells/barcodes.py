"""Which sample each cell of a table is from, and which of that library's barcodes is its own.

Programs add to a barcode as they merge libraries: `ACGT-1` becomes `Sham_ACGT-1`, `ACGT-1_2`, `ACGT-Sham` or `ACGT-2`.
"""

import logging
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from utrswitch.cells.table import SAMPLE_COLUMNS, CellTable, as_labels
from utrswitch.design.sheet import label_key
from utrswitch.errors import InputError, counted, listed
from utrswitch.files.notes import Notes

log = logging.getLogger(__name__)

_FEW, _MOST = 0.3, 0.8  # shares of a sample's cells that are found: below these, stop and warn
_GAP = r"[-_.:#|/ ]"
_BASES = r"^(?:.*?[-_.:#|/ ])??([ACGTN]{8,}(?:[-_+][ACGTN]{4,})*)(?:[-_.:#|/ x].*)?$"


def samples_of(table: CellTable, names: Sequence[str]) -> np.ndarray | None:
    """Each cell's index among the samples, or -1 if it is of another. None if the table does not say."""
    for column in filter(None, map(table.find, SAMPLE_COLUMNS)):
        labels = as_labels(table.columns[column])
        found = _named(labels, names)
        if (found >= 0).any():
            return found
        if len(labels.categories) > 1 and column == table.find("sample"):
            raise InputError(
                f"{table.path}: column {column!r} has {listed(labels.categories)}, but the samples are "
                f"{listed(names)}. Use the same names in the cell table and the sample sheet. If these were pooled "
                "in one library, name the column 'donor'."
            )
    found = _named_in_barcodes(table.barcodes, names)
    return found if (found >= 0).any() else None


def _named(labels: pd.Categorical, names: Sequence[str]) -> np.ndarray:
    exact, loose = {name: at for at, name in enumerate(names)}, {label_key(name): at for at, name in enumerate(names)}
    found = [exact.get(label, loose.get(label_key(label), -1)) for label in labels.categories]
    return np.array([*found, -1])[labels.codes]


def _named_in_barcodes(barcodes: pd.Series, names: Sequence[str]) -> np.ndarray:
    """A name before the barcode outranks one after it, since a sample named 1 is not the -1 of Cell Ranger."""
    found, lowered = np.full(len(barcodes), -1), barcodes.str.lower()
    longest_first = sorted(range(len(names)), key=lambda at: -len(names[at]))
    for pattern in ("^{}" + _GAP + ".", "." + _GAP + "{}$", "." + _GAP + r"{}(?:[-_.]\d+)+$"):
        open_rows = np.flatnonzero(found < 0)
        for at in longest_first:
            is_named = lowered.iloc[open_rows].str.contains(pattern.format(_spelling(names[at]))).to_numpy(bool)
            found[open_rows[is_named]], open_rows = at, open_rows[~is_named]
        if 2 * len(open_rows) < len(found):
            break
    return found


def _spelling(name: str) -> str:
    """R turns punctuation into dots."""
    return "".join(letter if letter.isalnum() else _GAP if re.match(_GAP, letter) else "." for letter in name.lower())


def additions(barcodes: pd.Series) -> pd.Categorical:
    """What stands around the bases of each barcode, such as the -2 of `cellranger aggr`, if cells share it."""
    found = pd.Categorical(barcodes.str.replace("[ACGTN]{8,}", "", regex=True))
    return found if len(found.categories) ** 2 <= len(found) else pd.Categorical([""] * len(found))


def match(wanted: pd.Series, present: pd.Series, sample: str) -> np.ndarray:
    """Each wanted barcode's index among those present, or -1, by the strictest reading that finds the most."""
    name = _spelling(sample)

    def unnamed(text: pd.Series) -> pd.Series:
        return text.str.replace(rf"(?i)^{name}{_GAP}+|{_GAP}+{name}([-_.]\d+)*$", "", regex=True)

    def unnumbered(text: pd.Series) -> pd.Series:
        return text.str.replace(r"-\d+$", "", regex=True)

    readings: list[Callable[[pd.Series], pd.Series]] = [
        lambda text: text,
        unnamed,
        lambda text: unnumbered(unnamed(text)),
        lambda text: unnamed(text).str.replace(r"(-\d+)+([_.]\d+)*$|__s\d+$", "", regex=True),
        lambda text: text.str.replace(_BASES, r"\1", regex=True),
    ]
    best = np.full(len(wanted), -1)
    for reading in readings:
        keys = reading(present)
        distinct = np.flatnonzero(~keys.duplicated(keep=False))
        found = np.append(distinct, -1)[pd.Index(keys.iloc[distinct]).get_indexer(pd.Index(reading(wanted)))]
        if np.count_nonzero(found >= 0) > np.count_nonzero(best >= 0):
            best = found
        if np.mean(best >= 0) > 0.9:
            break
    return best


class Matched(NamedTuple):
    """The cells of one sample that were found."""

    rows: np.ndarray  # in the cell table
    places: np.ndarray  # among the sample's barcodes
    barcodes: pd.Series  # as those spell them
    size: int  # of the sample's barcodes


def match_samples(
    table: CellTable, sample: np.ndarray, barcodes: Mapping[str, Callable[[], Iterable[str]]], notes: Notes
) -> list[Matched]:
    """Match the cells of each sample in turn, say how many were found, and stop if few were."""
    matches, tallies = [], notes.facts.setdefault("samples", {})
    for number, (name, read) in enumerate(barcodes.items()):
        rows, present = np.flatnonzero(sample == number), pd.Series(read(), dtype="string[pyarrow]")
        found = match(table.barcodes.iloc[rows], present, name) if len(rows) else rows
        _refuse_repeats(table, rows, found, name)
        places = found[found >= 0]
        tallies[name] = {"listed": len(rows), "matched": len(places)}
        said = f"{len(places):,} of the {len(rows):,} cells of sample {name!r} were found"
        log.info("%s.", said)
        if len(places) < _FEW * len(rows):
            raise InputError(
                f"{table.path}: only {said}. The table has barcodes like {listed(table.barcodes.iloc[rows[:1]])}, and "
                f"the sample like {listed(present[:1])}. Check that both are of the same library."
            )
        if len(places) < _MOST * len(rows):
            notes.warnings.append(
                f"Only {said}, and the others were left out. What to do: unless the reads are only part of the "
                "library, check that the cell table is of the same run."
            )
        matches.append(Matched(rows[found >= 0], places, present.iloc[places], len(present)))
    if others := int((sample < 0).sum()):
        notes.warnings.append(
            f"The cell table has {counted(others, 'cell')} of no sample of this run, which were left out. "
            "What to do: add their samples to the sheet if you want them."
        )
    return matches


def _refuse_repeats(table: CellTable, rows: np.ndarray, found: np.ndarray, sample: str) -> None:
    repeated = pd.Series(found).duplicated(keep=False).to_numpy() & (found >= 0)
    if repeated.any():
        twins = table.barcodes.iloc[rows[found == found[repeated][0]]]
        raise InputError(
            f"{table.path}: the rows {listed(twins)} are one cell of sample {sample!r}. Give each cell one row, "
            "and name its library in a column 'sample'."
        )
