"""Counts candidates' windows in every library, and hands their comparisons to the test."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from utrswitch.coverage.library import Library
from utrswitch.switching.bias.biases import Biases, decay_terms, gc_terms
from utrswitch.switching.counting.background import with_background
from utrswitch.switching.counting.geometry import span
from utrswitch.switching.counting.parts import SplitParts
from utrswitch.switching.counting.projection import ColumnGrid, fragments
from utrswitch.switching.counting.sequence import Landmarks
from utrswitch.switching.events.candidate import Candidate, Comparison, Window
from utrswitch.switching.test.batch import TESTED, Choice, best_and_plausible, region_rows
from utrswitch.switching.test.offsets import BACKGROUND_DOUBT, GC_DOUBT, MOST_USAGE
from utrswitch.switching.test.question import Question
from utrswitch.switching.test.splits import Splits, best_rows

_DECAY_DOUBT = 0.3  # above that of tandem sites, as each window's distance from its end is only an average
_USAGE_ERROR = 0.25
_FLOOR_PRIOR = 3.0  # reads that the library's usual background is worth, against a window's own floor
_ANY_LENGTH = 2**40


@dataclass(frozen=True)
class Windows:
    """Matrices are windows by libraries."""

    number: dict[Window, int]
    reads: np.ndarray
    bases: np.ndarray
    distance: np.ndarray
    gc: np.ndarray
    floor: np.ndarray  # the number of each window's floor; -1 for none


def count_windows(
    candidates: Sequence[Candidate], libraries: Sequence[Library], landmarks: Landmarks, workers: int
) -> Windows:
    grid, number, gc = ColumnGrid(), {}, []
    for candidate in candidates:
        region = candidate.region
        for comparison in (each for cut in candidate.cuts for each in (cut.comparison, *cut.checks)):
            for window in (w for own in comparison.proximal + comparison.distal for w in (own, own.floor)):
                if window and window not in number:
                    number[window] = grid.add(region.chrom, region.strand, window.pieces, _ANY_LENGTH, 1)
                    gc.append(landmarks.gc_share(region, window.pieces))
    with ThreadPoolExecutor(workers) as pool:
        reads = np.array(list(pool.map(grid.counts, libraries, [fragments()] * len(libraries))), float).T
    floor = np.array([number[window.floor] if window.floor else -1 for window in number], int)
    distance = np.array([window.distance for window in number])
    return Windows(number, reads, grid.exposure().astype(float), distance, np.array(gc), floor)


class EventBatch:
    middle = np.empty(0, int)

    def __init__(self, candidates: Sequence[Candidate], windows: Windows, biases: Biases, landmarks: Landmarks) -> None:
        self._windows, self._biases, self._landmarks = windows, biases, landmarks
        self._regions = [candidate.region for candidate in candidates]
        self._cuts = [cut for candidate in candidates for cut in candidate.cuts]
        region = np.repeat(np.arange(len(candidates)), [len(candidate.cuts) for candidate in candidates])
        self._plus = np.array([candidate.region.strand == "+" for candidate in candidates], bool)
        main, weight = [cut.comparison for cut in self._cuts], np.array([cut.weight for cut in self._cuts])
        self.splits, self._raw, self._usage = self._compare(main, region, np.arange(len(main)), weight)
        checked = np.repeat(np.arange(len(main)), [len(cut.checks) for cut in self._cuts])
        checks = [check for cut in self._cuts for check in cut.checks]
        self.checks: Splits | None = self._compare(checks, region[checked], checked, weight[checked])[0]
        self.reads = self._raw[np.searchsorted(region, np.arange(len(candidates)))].sum(1)
        edges = np.array([(candidate.start, candidate.end - 1) for candidate in candidates], int).reshape(-1, 2)
        first, last = self._on_genome(edges, np.arange(len(candidates))).T
        self.rows = region_rows(self._regions, np.array([c.order for c in candidates])).assign(
            region_id=[candidate.region_id for candidate in candidates],
            event=[candidate.event for candidate in candidates],
            start=np.minimum(first, last),
            end=np.maximum(first, last),
            status=TESTED,
            end_used=last,
        )

    def choice(self, question: Question, splits: Splits, p_value: np.ndarray) -> tuple[Splits, Choice]:
        return self._choice(*best_and_plausible(splits, p_value))

    @cached_property
    def blind_choice(self) -> Choice:
        share = self._raw.sum(2).min(1) / self._raw.sum((1, 2)).clip(1e-9)
        best = best_rows(self.splits.region, self.splits.weight * share)
        choice = self._choice(best, best, best)[1]
        choice.columns["site_probability"] = np.bincount(self.splits.region, self.splits.weight).clip(max=1)
        return choice

    def _choice(self, best: np.ndarray, first: np.ndarray, last: np.ndarray) -> tuple[Splits, Choice]:
        chosen = self.splits.rows(best)
        places = np.array([(cut.site, cut.low, cut.high) for cut in self._cuts], int).reshape(-1, 3)
        regions = [self._regions[number] for number in chosen.region]
        origin = np.array([span(region)[0] - 1 for region in regions], int)
        lengths, named = self._landmarks.name_sites(regions, places[best, 0] - origin)
        places = self._on_genome(np.column_stack([origin + lengths, places[first, 1], places[last, 2]]), chosen.region)
        columns = pd.DataFrame({"site": places[:, 0], "site_low": places.min(1), "site_high": places.max(1), **named})
        error = _USAGE_ERROR * (chosen.usage > 0)
        proximal, distal = self._raw[best].swapaxes(0, 1)
        return chosen, Choice(chosen.region, columns, distal, proximal, self._usage[best], error, np.ones(len(best)))

    def _on_genome(self, places: np.ndarray, region: np.ndarray) -> np.ndarray:
        return np.where(self._plus[region, None], places + 1, -places)

    def _compare(
        self, comparisons: Sequence[Comparison], region: np.ndarray, number: np.ndarray, weight: np.ndarray
    ) -> tuple[Splits, np.ndarray, np.ndarray]:
        """The splits, their reads as rows by (proximal, distal) by libraries, and each library's usage."""
        windows, biases, size = self._windows, self._biases, len(comparisons)
        sides = [side for comparison in comparisons for side in (comparison.proximal, comparison.distal)]
        member = np.array([windows.number[window] for side in sides for window in side], int)
        owner = np.repeat(np.arange(len(sides)), list(map(len, sides))).astype(int)

        def by_side(values: np.ndarray) -> np.ndarray:
            sums = np.zeros((len(sides), *values.shape[1:]))
            np.add.at(sums, owner, values)
            return sums.reshape(size, 2, *values.shape[1:])

        reads, bases, distance = windows.reads[member], windows.bases[member, None], windows.distance[member]
        level = (by_side(reads) / by_side(bases).clip(1)).max(1, initial=0)[owner // 2]
        usual, own = self._background(member, level)
        signal = np.maximum(reads.sum(1) - (own * bases).sum(1), 0.05 * reads.sum(1))[:, None] + 1e-6
        decay = np.exp(decay_terms(distance) @ biases.slopes.T)
        relative = decay * np.exp(gc_terms(windows.gc[member]) @ biases.gc.T)
        parts = SplitParts(np.arange(size), *np.tile([[0], [1], [2], [2]], size))
        raw, shown, background = by_side(reads), by_side(signal * relative), by_side(own * bases)
        expected = with_background(shown, background, raw)
        plain, decayed, clean, offset = map(parts.log_odds, (by_side(signal), by_side(signal * decay), shown, expected))
        amount = by_side((reads - own * bases).clip(0) / bases.clip(1) / relative / biases.decay(distance)[:, None])
        nested = np.array([comparison.nested for comparison in comparisons], bool)
        whole = np.where(nested[:, None], amount[:, 0], amount.sum(1))
        pooled = (amount[:, 1].sum(1) / whole.sum(1).clip(1e-12)).clip(1e-3, MOST_USAGE)
        splits = Splits(
            region=region,
            number=number,
            weight=weight,
            distal=raw[:, 1] / biases.dispersion,
            proximal=raw[:, 0] / biases.dispersion,
            offset=offset - plain,
            sensitivity=parts.sensitivity(expected, background),
            usage=pooled * nested,
            mixing=np.where(nested, (1 - pooled) ** 2 + (_USAGE_ERROR * pooled) ** 2, 1),
            doubts=(
                _DECAY_DOUBT * (decayed - plain),
                GC_DOUBT * (clean - decayed),
                BACKGROUND_DOUBT * (offset - clean),
            ),
            rivals=(parts.log_odds(with_background(shown, by_side(usual * bases), raw)) - offset,),
            **parts.geometry(
                raw.sum(2), by_side(bases[:, 0]), by_side(distance * signal[:, 0]) / by_side(signal[:, 0])
            ),
        )
        return splits, raw, amount[:, 1] / np.where(whole > 0, whole, np.nan)

    def _background(self, member: np.ndarray, level: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Densities: what the library usually has at this level of expression, and what a window's floor shows."""
        windows, fitted = self._windows, self._biases.background
        usual, floor = fitted[:, 0] + fitted[:, 1] * level, windows.floor[member]
        reads, bases = windows.reads[floor] * (floor >= 0)[:, None], (windows.bases[floor] * (floor >= 0))[:, None]
        # The floor's pooled density, shared out by expression, steadies each library's own few reads.
        pooled = reads.sum(1, keepdims=True) / bases.clip(1) * level / level.sum(1, keepdims=True).clip(1e-12)
        prior = np.maximum(usual, pooled)
        return usual, prior * (reads + _FLOOR_PRIOR) / (prior * bases + _FLOOR_PRIOR)
