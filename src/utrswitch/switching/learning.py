"""What is learnt once, across genes, before any shard is tested."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from utrswitch.model.plan import Plan
from utrswitch.stats.linear import Design, weighted_fit
from utrswitch.stats.splits import Splits, best_rows, join_splits
from utrswitch.stats.variation import Variation, learn_variation
from utrswitch.switching.batch import Batch
from utrswitch.switching.findings import blind_shares
from utrswitch.switching.question import Question
from utrswitch.switching.sources import ReadModel

_TOO_ALIKE = 0.35  # replicates whose scatter is below this share of counting noise are copies of one library
_FEWEST_TO_TELL = 15
_LEAST_MEAN_WEIGHT = 0.7
_DEEP = 30  # reads a library, for a region to count toward the global shift


@dataclass(frozen=True)
class Model:
    reads: ReadModel | None  # None for a count table
    replicated: dict[str, bool]  # by contrast
    variations: dict[str, Variation]

    def questions(self, plan: Plan) -> list[Question]:
        return [Question.of(plan, contrast, self.replicated[contrast.id]) for contrast in plan.contrasts]


@dataclass(frozen=True)
class Lessons:
    """The little that is kept of the regions learnt from. Matrices have a column a library."""

    splits: Splits  # up to two a region
    reads: np.ndarray  # a row a region
    weight: np.ndarray  # of each region
    usage: np.ndarray  # at the blind site, for deep regions only


def lessons_of(batch: Batch) -> Lessons:
    splits = batch.splits
    sizes = np.bincount(splits.region, minlength=len(batch.reads))
    # The likeliest split, and one that the region's depth picks, so that all kinds of split are seen.
    other = np.cumsum(sizes) - sizes + batch.reads.sum(1).astype(int) % sizes.clip(1)
    rows = np.union1d(best_rows(splits.region, splits.weight), other[sizes > 0])
    choice = batch.blind_choice()
    deep = np.median(choice.distal + choice.proximal, axis=1) >= _DEEP
    return Lessons(
        splits.rows(rows),
        batch.reads,
        np.bincount(splits.region, splits.weight, len(sizes)).clip(max=1),
        blind_shares(choice)[deep],
    )


def join_lessons(parts: Sequence[Lessons]) -> Lessons:
    offsets = np.cumsum([0] + [len(part.reads) for part in parts])
    splits = [
        replace(part.splits, region=part.splits.region + offset) for part, offset in zip(parts, offsets, strict=False)
    ]
    stacked = (np.concatenate([getattr(part, name) for part in parts]) for name in ("reads", "weight", "usage"))
    return Lessons(join_splits(splits), *stacked)


def learn_contrast(
    lessons: Lessons, controls: Splits | None, question: Question, min_reads: int, reads: ReadModel | None
) -> tuple[bool, Variation]:
    """Whether the contrast's replicates are real ones, and its variation."""
    splits = lessons.splits.rows(question.has_reads(lessons.reads, min_reads)[lessons.splits.region])
    splits = splits.libraries(question.libraries)
    replicated = not _too_alike(splits, question.design)
    design = replace(question.design, replicated=replicated)
    variation = learn_variation(splits, design, controls and controls.libraries(question.libraries))
    unsure_slope = np.array([0, 0, reads.biases.slope_error**2 if reads else 0])
    mean_weight = max(float(np.append(lessons.weight[np.unique(splits.region)], 1).mean()), _LEAST_MEAN_WEIGHT)
    return replicated, replace(variation, systematic=variation.systematic + unsure_slope, mean_weight=mean_weight)


def _too_alike(splits: Splits, design: Design) -> bool:
    fit = weighted_fit(*splits.log_odds, design)
    df = fit.freedom.sum(1).round()
    squares = (fit.weight * fit.residual**2).sum(1)[df > 0]
    return len(squares) >= _FEWEST_TO_TELL and bool(np.median(squares / special.chdtri(df[df > 0], 0.5)) < _TOO_ALIKE)


def sample_effect(values: np.ndarray, question: Question) -> tuple[float, float, int]:
    """The contrast's effect on one value a library, with its standard error between samples and degrees of freedom."""
    values = values[None, question.libraries]
    fit, df = weighted_fit(values, np.ones(values.shape), question.design), question.design.df
    variance = (fit.residual**2).sum() / df * (fit.contrast[0, -1] ** 2).sum() if df else np.nan
    return float(fit.apply(values)[0, -1]), float(np.sqrt(variance)), df


def global_shift(lessons: Lessons, question: Question) -> dict[str, float | None]:
    """The mean change in distal usage. Its uncertainty is that between samples, and that of the bias corrections."""
    found: dict[str, float | None] = dict.fromkeys(("shift", "shift_low", "shift_high", "shift_p_value"))
    if len(lessons.usage) == 0:
        return found
    departures = np.nan_to_num(lessons.usage - np.nanmean(lessons.usage, axis=1, keepdims=True))
    shift, error, df = sample_effect(departures.mean(0), question)
    found["shift"] = shift
    if df:
        doubts = [sample_effect(doubt.mean(0), question)[0] for doubt in lessons.splits.doubts + lessons.splits.rivals]
        error = float(np.sqrt(error**2 + np.nanmean(lessons.usage) ** 2 * np.square(doubts).sum() + 1e-12))
        margin = float(special.stdtrit(df, 0.975)) * error
        p_value = float(2 * special.stdtr(df, -abs(shift) / error))
        found |= {"shift_low": shift - margin, "shift_high": shift + margin, "shift_p_value": p_value}
    return found
