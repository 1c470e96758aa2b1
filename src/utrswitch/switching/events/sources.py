"""Where batches come from: libraries over regions, or a count table. Also how regions are shared out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from utrswitch.switching.bias.biases import Biases
from utrswitch.switching.counting.survey import RegionSurvey, spread
from utrswitch.switching.cuts.outlines import Texture
from utrswitch.switching.test.batch import TandemRegions, Untested
from utrswitch.switching.test.findings import Findings
from utrswitch.switching.test.question import Question
from utrswitch.switching.test.splits import Splits

_MOST_LEARNT, _FEWEST_LEARNT = 3000, 250  # regions
_LEARNT_CELLS = 250_000  # regions times libraries


@dataclass(frozen=True)
class ReadModel:
    survey: RegionSurvey
    biases: Biases
    texture: Texture


@dataclass(frozen=True)
class Work:
    """A batch is made by the thread that uses it, and let go soon after."""

    tandem: list[Callable[[], TandemRegions]]
    others: list[Callable[[], TandemRegions]]  # the other events that were asked for
    untested: Untested | None = None
    # What the source has to say of a contrast's tandem findings.
    review: Callable[[Findings, Question], Findings] = lambda found, question: found


class BatchSource(Protocol):
    def learn(self) -> tuple[ReadModel | None, Splits | None, Work]:
        """What is learnt from reads alone, the control splits, and the batches to learn variation from."""

    def shard(self, model: ReadModel | None, shard: int) -> Work: ...


def learnt_regions(reads: np.ndarray, libraries: int, min_reads: int) -> np.ndarray:
    """The regions that are learnt from: all that might be tested or, of many, an even spread over their depths."""
    most = min(max(_LEARNT_CELLS // libraries, _FEWEST_LEARNT), _MOST_LEARNT)
    deep = np.flatnonzero(reads >= min_reads)
    if len(deep) > most:
        deep = deep[np.argsort(-reads[deep], kind="stable")]
        deep = deep[: max(most, np.count_nonzero(reads >= 10 * libraries))]
    return np.sort(deep[spread(len(deep), most)])


def shard_numbers(weights: np.ndarray, shards: int) -> np.ndarray:
    """Cut into runs of about equal weight."""
    middle = np.cumsum(weights) - weights / 2
    return (middle * shards // max(weights.sum(), 1)).clip(max=shards - 1)
