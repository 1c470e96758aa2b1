"""Reads meaning into the sheet's columns: labels or measurements, and which level is the reference."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from utrswitch.design.sheet import Sheet, label_key
from utrswitch.errors import InputError, listed
from utrswitch.files.user_tables import name_key
from utrswitch.settings.design import DesignSettings

_CONTROLS = frozenset({"control", "ctrl", "wt", "wildtype", "wild type", "untreated", "normal"})
_MISSING = frozenset({"na", "n/a", "nan", "#n/a", "?", "-"})
_NUMBER = re.compile(r"[-+]?(\d[\d.,\s]*|\.\d+)([eE][-+]?\d+)?")
_LABEL_WORDS = frozenset(
    "animal batch block clone cohort condition donor experiment family flowcell group id individual lane line litter "  # noqa: SIM905
    "mouse pair participant patient plate rep replicate run sample site subject".split()
)
_MEASUREMENT_WORDS = frozenset({"age", "bmi", "pmi", "rin", "tin", "weight"})


@dataclass
class Columns:
    sheet: Sheet
    settings: DesignSettings
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._numeric = {self.find(name, "--numeric") for name in self.settings.numeric}
        self._factors = {self.find(name, "--factors") for name in self.settings.factors}

    def find(self, name: str, source: str) -> str:
        column = self.sheet.table.find(name)
        if column is None:
            raise InputError(f"{source}: the sheet has no column {name!r}, only {listed(self.sheet.cells, 20)}.")
        return column

    def is_trend(self, column: str, samples: Sequence[str], level_named: bool) -> bool:
        """Whether a tested column is a measurement. Naming one of its levels says that it is not."""
        if column in self._numeric:
            return True
        if level_named or self._are_labels(column, samples):
            return False
        self.sheet.numbers(column, samples)
        self.warnings.append(
            f"Column {column!r} holds numbers, so a trend is tested. To compare its values as groups, give --reference."
        )
        return True

    def is_slope(self, column: str, samples: Sequence[str]) -> bool:
        """Whether a blocking column is a measurement. Whole numbers may be either, so the choice made is reported."""
        if column in self._numeric:
            return True
        for sample, value in zip(samples, self.sheet.values(column, samples), strict=True):
            if value.casefold() in _MISSING and column not in self._factors:
                raise self.sheet.error(sample, f"{column!r} is missing ({value!r}). Fill it in, or remove the row.")
        if self._are_labels(column, samples):
            return False
        numbers = self.sheet.numbers(column, samples)
        if (numbers % 1).any() or _MEASUREMENT_WORDS.intersection(_words(column)):
            return True
        distinct, counts = np.unique(numbers, return_counts=True)
        if 2 * counts[counts > 1].sum() >= len(samples):
            self.warnings.append(f"Column {column!r} is read as labels. If it is a measurement, add it to --numeric.")
            return False
        if np.ptp(distinct) < len(samples):
            raise InputError(
                f"{self.sheet.path}: column {column!r} could number things or measure them. "
                "Add it to --factors if it holds labels, or to --numeric for a slope."
            )
        self.warnings.append(f"Column {column!r} is fitted as a slope. If it holds labels, add it to --factors.")
        return True

    def _are_labels(self, column: str, samples: Sequence[str]) -> bool:
        """A column that is mostly numbers is not let off as labels by one stray word."""
        if column in self._factors or _LABEL_WORDS.intersection(_words(column)[-1:]):
            return True
        values = set(self.sheet.values(column, samples))
        return 2 * sum(bool(_NUMBER.fullmatch(value)) for value in values) <= len(values)


def _words(column: str) -> list[str]:
    words = re.split(r"[\W\d_]+", name_key(re.sub("(?<=[a-z])(?=[A-Z])", " ", column)))
    return [word for word in words if word not in ("", "no", "nr", "num", "number")]


def in_order(levels: Sequence[str]) -> list[str]:
    """Each level once, with the numbers in them compared as numbers: day2 before day10."""

    def key(level: str) -> tuple[list[str | float], str]:
        parts = re.split(r"((?:^-)?[0-9]+(?:\.[0-9]+)?)", level.casefold())
        return [float(part) if index % 2 else part for index, part in enumerate(parts)], level

    return sorted(set(levels), key=key)


def is_series(levels: Sequence[str]) -> bool:
    """Whether the levels differ only in a number, as time points do."""
    return len({re.sub(r"(?:^-)?[0-9]+(?:\.[0-9]+)?", "0", level.casefold()) for level in levels}) == 1


def match_level(name: str, levels: Sequence[str], column: str, source: str) -> str:
    for level in sorted(levels, key=lambda level: level != name):
        if label_key(level) == label_key(name):
            return level
    raise InputError(f"{source}: no sample has {name!r} in column {column!r}. Choose from {listed(levels, 20)}.")


def control_among(levels: Sequence[str]) -> str | None:
    controls = [level for level in levels if label_key(level) in _CONTROLS]
    return controls[0] if len(controls) == 1 else None
