"""Which segments of a region make up the two parts of each split."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from utrswitch.switching.constants import BIN, BODY_WINDOW, SHORTEST_PART
from utrswitch.switching.counting.sums import part_sums


@dataclass(frozen=True)
class SplitParts:
    """Splits of regions that are cut into segments. [cut, stop) is distal, and the rest of [start, end) proximal."""

    region: np.ndarray
    start: np.ndarray
    cut: np.ndarray
    stop: np.ndarray
    end: np.ndarray

    def sums(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Distal and proximal sums of an array of regions by segments, and perhaps by libraries."""
        distal, proximal = part_sums(np.ascontiguousarray(np.atleast_3d(values), float), self.region, self._edges)
        return (distal, proximal) if values.ndim == 3 else (distal[:, 0], proximal[:, 0])

    @cached_property
    def _edges(self) -> np.ndarray:
        return np.column_stack([self.start, self.cut, self.stop, self.end])

    def log_odds(self, values: np.ndarray) -> np.ndarray:
        distal, proximal = self.sums(values)
        return np.log((distal + 1e-9) / (proximal + 1e-9))

    def sensitivity(self, expected: np.ndarray, background: np.ndarray) -> np.ndarray:
        """How much of a change in the log odds of transcripts shows in reads that include this background."""
        (distal, proximal), (far, near) = self.sums(expected + 1e-9), self.sums(expected + 1e-9 - background)
        return (far * near / (far + near) * (1 / distal + 1 / proximal)).clip(0.02, 1)

    def geometry(self, pooled: np.ndarray, exposure: np.ndarray, centre: np.ndarray) -> dict[str, Any]:
        """The `roughness` and `distance` of `Splits`."""
        reads, bases, moment = self.sums(pooled + 1e-9), self.sums(exposure), self.sums((pooled + 1e-9) * centre)
        # Reads that pile up in one place span fewer bases, and a local artefact moves them all.
        crowding = self.sums(pooled * (pooled - 1).clip(0) / exposure.clip(SHORTEST_PART * BIN))
        bases = tuple(np.minimum(bases[part], reads[part] ** 2 / (crowding[part] + 1e-30)) for part in (0, 1))
        return {
            "roughness": BODY_WINDOW / (bases[0] + BODY_WINDOW) + BODY_WINDOW / (bases[1] + BODY_WINDOW),
            "distance": np.abs(moment[0] / reads[0] - moment[1] / reads[1]),
        }
