"""Candidate splits of regions into a proximal and a distal part: what every assay and event is reduced to."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from utrswitch.switching.counting.log_odds import log_odds


@dataclass(frozen=True)
class Splits:
    """One row a split, with the rows of a region together. Matrices are rows by libraries.

    Everything here is worked out blind to the labels.
    """

    region: np.ndarray
    number: np.ndarray  # each row's place among all that its batch made, which outlasts any choice of rows
    weight: np.ndarray  # how likely this is the split at which the region would switch
    distal: np.ndarray  # reads, scaled to independent counts
    proximal: np.ndarray
    offset: np.ndarray  # the log odds that each library's artefacts would give it
    sensitivity: np.ndarray  # how much of a true change shows in the reads; background takes it below 1
    roughness: np.ndarray  # grows as either part gets short, and with it the noise that local artefacts add
    distance: np.ndarray  # kb between the parts' centres, over which a slope acts
    usage: np.ndarray  # pooled distal over proximal density; 0 where reads count isoforms directly
    mixing: np.ndarray  # 0 to 1: how much of a change in isoform shares shows in the log odds, squared
    curve: np.ndarray | None = None  # the part of the offset that gene bodies have too: decay and GC
    doubts: tuple[np.ndarray, ...] = ()  # standard errors of the rest, each moving all libraries together
    rivals: tuple[np.ndarray, ...] = ()  # the offsets if other RNA is mixed in; a call must hold with and without them

    @cached_property
    def log_odds(self) -> tuple[np.ndarray, np.ndarray]:
        """Each library's departure from the common log odds of true transcripts, and its counting variance."""
        departure, variance = log_odds(self.distal, self.proximal, self.offset)
        return departure / self.sensitivity, variance / self.sensitivity**2

    def rows(self, chosen: np.ndarray) -> "Splits":
        vectors = {name: getattr(self, name)[chosen] for name in _VECTORS}
        return replace(self, **vectors, **self._matrices(chosen))

    def libraries(self, chosen: np.ndarray) -> "Splits":
        if len(chosen) == self.distal.shape[1]:
            return self
        return replace(self, **self._matrices((slice(None), chosen)))

    @property
    def _present(self) -> tuple[str, ...]:
        return _MATRICES if self.curve is None else (*_MATRICES, "curve")

    def _matrices(self, index: Any) -> dict[str, Any]:
        single = {name: getattr(self, name)[index] for name in self._present}
        return single | {name: tuple(matrix[index] for matrix in getattr(self, name)) for name in _STACKS}


_VECTORS = ("region", "number", "weight", "roughness", "distance", "usage", "mixing")
_MATRICES = ("distal", "proximal", "offset", "sensitivity")
_STACKS = ("doubts", "rivals")


def join_splits(parts: list[Splits]) -> Splits:
    """Stack rows. Region numbers are left as they are."""
    names = _VECTORS + parts[0]._present
    arrays: dict[str, Any] = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
    for name in _STACKS:
        arrays[name] = tuple(map(np.concatenate, zip(*(getattr(part, name) for part in parts), strict=True)))
    return Splits(**arrays)


def best_rows(region: np.ndarray, score: np.ndarray) -> np.ndarray:
    """The row with the highest score in each region that has rows; the first of equals."""
    order = np.lexsort((-score, region))
    return order[np.flatnonzero(np.diff(region[order], prepend=-1))]
