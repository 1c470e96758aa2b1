"""Counts candidates' windows in every library, and hands their comparisons to the test."""

import json
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from utrswitch.coverage.library import Library
from utrswitch.reference.region import Region
from utrswitch.switching.bias.biases import Biases, decay_terms, gc_terms
from utrswitch.switching.constants import (
    CORRECTION_DOUBT,
    FLOOR_PRIOR,
    LEAST_FALL,
    LEAST_ISOFORM_SHARE,
    LEVEL_DOUBT,
    MINOR_SHARE,
    MOST_USAGE,
)
from utrswitch.switching.counting.background import with_background
from utrswitch.switching.counting.geometry import span
from utrswitch.switching.counting.layout import START_UP
from utrswitch.switching.counting.parts import SplitParts
from utrswitch.switching.counting.projection import ColumnGrid, fragments
from utrswitch.switching.counting.sequence import Landmarks
from utrswitch.switching.cuts.foreign import SILENT
from utrswitch.switching.events.candidate import Candidate, Window, WindowPair, pair_values
from utrswitch.switching.test.batch import TESTED, Choice, best_and_plausible, region_rows
from utrswitch.switching.test.question import Question
from utrswitch.switching.test.splits import Splits, best_rows, join_splits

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
    of_tracks: bool


def count_windows(
    candidates: Sequence[Candidate], libraries: Sequence[Library], landmarks: Landmarks, workers: int
) -> Windows:
    pairs = (
        (candidate.region, pair)
        for candidate in candidates
        for cut in candidate.cuts
        for pair in (cut.comparison, cut.starts, cut.ends)
        if pair
    )
    return count_pairs(pairs, libraries, landmarks, workers)


def count_pairs(
    pairs: Iterable[tuple[Region, WindowPair]], libraries: Sequence[Library], landmarks: Landmarks, workers: int
) -> Windows:
    grid, number, gc = ColumnGrid(), {}, []
    for region, pair in pairs:
        for window in (each for own in pair.proximal + pair.distal for each in (own, own.floor)):
            if window and window not in number:
                number[window] = grid.add(region.chrom, region.strand, window.pieces, _ANY_LENGTH, 1)
                gc.append(landmarks.gc_share(region, window.pieces))
    with ThreadPoolExecutor(workers) as pool:
        reads = np.array(list(pool.map(grid.counts, libraries, [fragments()] * len(libraries))), float).T
    floor = np.array([number[window.floor] if window.floor else -1 for window in number], int)
    distance = np.array([window.distance for window in number])
    return Windows(
        number,
        reads,
        grid.exposure().astype(float),
        distance,
        np.array(gc),
        floor,
        any(one.is_track for one in libraries),
    )


@dataclass(frozen=True)
class _Compared:
    """The arrays are rows by (proximal, distal) by libraries."""

    splits: Splits
    reads: np.ndarray
    amount: np.ndarray  # density of transcripts, with biases and background taken out
    background: np.ndarray  # on the same scale
    usage: np.ndarray  # rows by libraries


class EventBatch:
    middle = np.empty(0, int)

    def __init__(self, candidates: Sequence[Candidate], windows: Windows, biases: Biases, landmarks: Landmarks) -> None:
        self._windows, self._biases, self._landmarks = windows, biases, landmarks
        self._regions = [candidate.region for candidate in candidates]
        self._chance = np.array([candidate.chance for candidate in candidates])
        self._cuts = [cut for candidate in candidates for cut in candidate.cuts]
        region = np.repeat(np.arange(len(candidates)), [len(candidate.cuts) for candidate in candidates])
        self._plus = np.array([candidate.region.strand == "+" for candidate in candidates], bool)
        main, weight = [cut.comparison for cut in self._cuts], np.array([cut.weight for cut in self._cuts])
        unsure = ((1 - self._chance[region]) / MINOR_SHARE).clip(max=1)
        self._main = self._compare(main, region, np.arange(len(main)), weight, unsure)
        self.splits = self._main.splits
        self.checks: Splits | None = self._needed_checks()
        self.reads = self._main.reads[np.searchsorted(region, np.arange(len(candidates)))].sum(1)
        edges = np.array([(one.start, one.end - 1, one.last_exon_start) for one in candidates], int).reshape(-1, 3)
        first, last, last_exon_start = self._on_genome(edges, np.arange(len(candidates))).T
        self.rows = region_rows(self._regions, np.array([c.order for c in candidates])).assign(
            region_id=[candidate.region_id for candidate in candidates],
            event=[candidate.event for candidate in candidates],
            start=np.minimum(first, last),
            end=np.maximum(first, last),
            status=TESTED,
            end_used=last,
            end_basis=[candidate.end_basis for candidate in candidates],
            last_exon_start=last_exon_start,
        )

    def choice(self, question: Question, splits: Splits, p_value: np.ndarray) -> tuple[Splits, Choice]:
        best, first, last = best_and_plausible(splits, p_value)
        # Past an intron, a neighbouring cut is another event, and no doubt about where this one lies.
        apart = np.array([self._cuts[number].ends is not None for number in best], bool)
        chosen, choice = self._choice(best, np.where(apart, best, first), np.where(apart, best, last))
        return chosen, replace(choice, refusal=np.where(self._is_silent(best, question), SILENT, ""))

    def _is_silent(self, best: np.ndarray, question: Question) -> np.ndarray:
        """Whether the gene is off on one side, where a repeat or another transcript could then make its ends' reads."""
        main, windows = self._main, self._windows
        bodies = [self._cuts[number].body for number in best]
        bases = windows.bases[[windows.number[body] for body in bodies]].clip(1)
        amount = self._compare([WindowPair((one,), (one,)) for one in bodies], best, best, np.ones(len(best))).amount
        body = np.array(question.side_sums(amount[:, 0])) + 1 / bases
        shown = body / np.array(question.side_sums((main.amount + main.background)[best])).max(2).clip(1e-9)
        level = body / np.array([[np.count_nonzero(question.side == side)] for side in (-1, 1)])
        level /= level.max(0)
        # Near a transcript's start few fragments end, so there only the other side tells what to expect.
        measured = bases >= START_UP
        least = np.where(level < MINOR_SHARE, 1 - 2 * LEVEL_DOUBT, MINOR_SHARE) * np.where(
            measured, 1, shown.max(0).clip(max=1)
        )
        return np.asarray(((shown < least) | (level < LEAST_ISOFORM_SHARE)).any(0))

    def _needed_checks(self) -> Splits:
        """A check is left out where splicing rules out its look-alikes, and pooled coverage agrees."""
        cuts, main, windows = self._cuts, self._main, self._windows
        every = np.arange(len(cuts))
        starts = self._compare([cut.starts for cut in cuts], main.splits.region, every, main.splits.weight)
        shorter, longer = main.amount.sum(2).T
        early_end = np.array([cut.ends is not None for cut in cuts], bool)
        # Few fragments end near a transcript's start. A track covers it, and has no junctions to stand in for this.
        measured = windows.of_tracks | (windows.bases[[windows.number[cut.body] for cut in cuts]] >= START_UP)
        gains = measured & (longer + shorter * early_end > (1 + LEVEL_DOUBT) * starts.amount[:, 1].sum(1))
        runs_on = main.background[:, 0].sum(1) >= np.array([cut.sure_up_to for cut in cuts]) * shorter
        open_start = ~np.array([cut.same_start for cut in cuts], bool) | gains
        open_end = np.flatnonzero(early_end & runs_on)
        checks = [check for number in open_end if (check := cuts[number].ends)]
        ends = self._compare(checks, main.splits.region[open_end], open_end, main.splits.weight[open_end])
        return join_splits([starts.splits.rows(open_start), ends.splits])

    @cached_property
    def _likeliest(self) -> np.ndarray:
        share = self._main.reads.sum(2).min(1) / self._main.reads.sum((1, 2)).clip(1e-9)
        return best_rows(self.splits.region, self.splits.weight * share)

    @cached_property
    def blind_choice(self) -> Choice:
        choice = self._choice(self._likeliest, self._likeliest, self._likeliest)[1]
        choice.columns["site_probability"] = self._chance
        return choice

    @property
    def blind_sites(self) -> list[tuple[Choice, list[str]]]:
        choice = self.blind_choice
        yardsticks = [
            json.dumps(
                {
                    "place": self._regions[region].place,
                    "windows": pair_values(self._cuts[cut].comparison),
                    "level": level,
                }
            )
            for region, cut, level in zip(choice.region, self._likeliest, choice.blind_scale, strict=True)
        ]
        return [(choice, yardsticks)]

    def measure(self, pairs: Sequence[WindowPair]) -> tuple[np.ndarray, np.ndarray]:
        """Unscaled usage and reads, as pairs by libraries."""
        every = np.arange(len(pairs))
        compared = self._compare(pairs, every, every, np.ones(len(pairs)))
        return compared.usage, compared.reads.sum(1)

    def _choice(self, best: np.ndarray, first: np.ndarray, last: np.ndarray) -> tuple[Splits, Choice]:
        chosen = self.splits.rows(best)
        places = np.array([(cut.site, cut.low, cut.high) for cut in self._cuts], int).reshape(-1, 3)
        regions = [self._regions[number] for number in chosen.region]
        origin = np.array([span(region)[0] - 1 for region in regions], int)
        lengths, named = self._landmarks.name_sites(regions, places[best, 0] - origin)
        places = self._on_genome(np.column_stack([origin + lengths, places[first, 1], places[last, 2]]), chosen.region)
        columns = pd.DataFrame({"site": places[:, 0], "site_low": places.min(1), "site_high": places.max(1), **named})
        error = LEVEL_DOUBT * (chosen.usage > 0)
        proximal, distal = self._main.reads[best].swapaxes(0, 1)
        return chosen, Choice(
            chosen.region, columns, distal, proximal, self._main.usage[best], error, np.ones(len(best))
        )

    def _on_genome(self, places: np.ndarray, region: np.ndarray) -> np.ndarray:
        return np.where(self._plus[region, None], places + 1, -places)

    def _compare(
        self,
        comparisons: Sequence[WindowPair],
        region: np.ndarray,
        number: np.ndarray,
        weight: np.ndarray,
        unsure: np.ndarray | float = 0.0,
    ) -> _Compared:
        """`unsure` runs from 0, for an end that pooled reads show beyond doubt, to 1."""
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
        signal = np.maximum(reads.sum(1) - (own * bases).sum(1), LEAST_ISOFORM_SHARE * reads.sum(1))[:, None] + 1e-6
        decay = np.exp(decay_terms(distance) @ biases.slopes.T)
        relative = decay * np.exp(gc_terms(windows.gc[member]) @ biases.gc.T)
        parts = SplitParts(np.arange(size), *np.tile([[0], [1], [2], [2]], size))
        raw, shown, background = by_side(reads), by_side(signal * relative), by_side(own * bases)
        expected = with_background(shown, background, raw)
        plain, decayed, clean, offset = map(parts.log_odds, (by_side(signal), by_side(signal * decay), shown, expected))
        # An end is looked for where coverage stands above its floor, so a bump in the background is what gets found.
        bump = (reads.sum(1) / (own * bases).sum(1).clip(1e-9)).clip(1, LEAST_FALL)
        bump **= np.broadcast_to(unsure, size)[owner // 2] * (windows.floor[member] >= 0)
        bumped = bump[:, None] * own * bases
        rest = np.maximum(signal - (bumped - own * bases).sum(1, keepdims=True), LEAST_ISOFORM_SHARE * signal)
        rivals = (shown, by_side(usual * bases)), (by_side(rest * relative), by_side(bumped))
        scale = 1 / bases.clip(1) / relative / biases.decay(distance)[:, None]
        amount = by_side((reads - own * bases).clip(0) * scale)
        nested, within = (np.array([c.whole == side for c in comparisons], bool) for side in ("proximal", "distal"))
        whole = np.where(nested[:, None], amount[:, 0], amount.sum(1))
        pooled = (amount[:, 1].sum(1) / whole.sum(1).clip(1e-12)).clip(1e-3, MOST_USAGE)
        part = np.where(within, (1 / pooled - 1).clip(max=MOST_USAGE), pooled)
        # Far from an end, libraries' decay differs less, and a kb there holds that much less doubt.
        spread = biases.slopes.std(0) + biases.slope_error + 1e-9
        telling = -decay_terms(distance) @ (spread / spread[0]).clip(max=1)
        splits = Splits(
            region=region,
            number=number,
            weight=weight,
            distal=raw[:, 1] / biases.dispersion,
            proximal=raw[:, 0] / biases.dispersion,
            offset=offset - plain,
            sensitivity=parts.sensitivity(expected, background),
            usage=pooled * nested,
            mixing=np.where(nested | within, (1 - part) ** 2 + (LEVEL_DOUBT * part) ** 2, 1),
            curve=clean - plain,
            doubts=(CORRECTION_DOUBT * (decayed - plain), CORRECTION_DOUBT * (offset - clean)),
            rivals=tuple(parts.log_odds(with_background(*rival, raw)) - offset for rival in rivals),
            **parts.geometry(raw.sum(2), by_side(bases[:, 0]), by_side(telling * signal[:, 0]) / by_side(signal[:, 0])),
        )
        usage = amount[:, 1] / np.where(whole > 0, whole, np.nan)
        return _Compared(splits, raw, amount, by_side(np.minimum(own * bases, reads) * scale), usage)

    def _background(self, member: np.ndarray, level: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Densities: what the library usually has at this level of expression, and what a window's floor shows."""
        windows, fitted = self._windows, self._biases.background
        usual, floor = fitted[:, 0] + fitted[:, 1] * level, windows.floor[member]
        reads, bases = windows.reads[floor] * (floor >= 0)[:, None], (windows.bases[floor] * (floor >= 0))[:, None]
        # The floor's pooled density, shared out by expression, steadies each library's own few reads.
        pooled = reads.sum(1, keepdims=True) / bases.clip(1) * level / level.sum(1, keepdims=True).clip(1e-12)
        prior = np.maximum(usual, pooled)
        return usual, prior * (reads + FLOOR_PRIOR) / (prior * bases + FLOOR_PRIOR)
