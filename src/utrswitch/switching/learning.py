"""What is learnt once, across genes, before any shard is tested."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from utrswitch.design.plan import Plan
from utrswitch.settings.switching import ChangepointSettings
from utrswitch.stats.linear import weighted_fit
from utrswitch.switching.constants import FEW_REGIONS, PLAUSIBLE
from utrswitch.switching.copies import originals
from utrswitch.switching.events.sources import BatchSource, ReadModel
from utrswitch.switching.hidden.factors import HiddenFactor, adjusted_for, find_factors
from utrswitch.switching.test.batch import Batch, TandemRegions
from utrswitch.switching.test.findings import blind_shares
from utrswitch.switching.test.question import Question
from utrswitch.switching.test.splits import Splits, best_rows, join_splits
from utrswitch.switching.test.systematic import SYSTEMATIC_TERMS
from utrswitch.switching.test.variation import Variation, common_extra, learn_systematic, learn_variation
from utrswitch.threads import in_order

_FEWEST_TO_TELL = 15
_CURVE_DOUBT = 0.15  # the share of the corrections for decay and GC that may be wrong in all regions alike
_DEEP = 30  # reads a library, for a region to count toward the global shift


@dataclass(frozen=True)
class Learnt:
    """For one contrast."""

    original: np.ndarray  # for each library, the one that it is a copy of, or itself
    hidden: list[HiddenFactor]
    tandem: Variation
    others: Variation | None


@dataclass(frozen=True)
class Model:
    reads: ReadModel | None  # None for a count table
    contrasts: dict[str, Learnt]

    def questions(self, plan: Plan) -> list[Question]:
        learnt = [self.contrasts[contrast.id] for contrast in plan.contrasts]
        return [
            _adjusted(Question.of(plan, contrast), own.original, own.hidden)
            for contrast, own in zip(plan.contrasts, learnt, strict=True)
        ]


def _adjusted(question: Question, original: np.ndarray, hidden: list[HiddenFactor]) -> Question:
    design = replace(question.design, counted=original == np.arange(len(original)))
    return replace(question, design=adjusted_for(design, hidden))


@dataclass(frozen=True)
class TrainingRegions:
    """The little that is kept of the regions learnt from. Matrices have a column a library."""

    splits: Splits  # up to two a region
    reads: np.ndarray  # a row a region
    plausible: np.ndarray  # whether each region's reads suggest a site
    usage: np.ndarray  # at the blind site, for deep regions only

    def tested(self, question: Question, min_reads: int) -> Splits:
        """A region with one site cannot vary as others do, so those are left out if enough remain."""
        chosen = question.has_reads(self.reads, min_reads)
        if np.count_nonzero(chosen & self.plausible) >= FEW_REGIONS:
            chosen &= self.plausible
        return self.splits.rows(chosen[self.splits.region]).libraries(question.libraries)


def training_regions(batch: Batch, usage: np.ndarray | None = None) -> TrainingRegions:
    splits = batch.splits
    sizes = np.bincount(splits.region, minlength=len(batch.reads))
    # The likeliest split, and one that the region's depth picks, so that all kinds of split are seen.
    other = np.cumsum(sizes) - sizes + batch.reads.sum(1).astype(int) % sizes.clip(1)
    weight = splits.weight * ~np.isin(splits.number, batch.middle)
    rows = np.union1d(best_rows(splits.region, weight), other[sizes > 0])
    plausible = np.bincount(splits.region, weight, len(sizes)) > PLAUSIBLE
    return TrainingRegions(splits.rows(rows), batch.reads, plausible, batch.reads[:0] if usage is None else usage)


def tandem_training(batch: TandemRegions) -> TrainingRegions:
    choice = batch.blind_choice
    deep = (np.median(choice.distal + choice.proximal, axis=1) >= _DEEP) & ~np.isnan(choice.usage).all(1)
    return training_regions(batch, blind_shares(choice)[deep])


def join_training(parts: Sequence[TrainingRegions]) -> TrainingRegions:
    offsets = np.cumsum([0] + [len(part.reads) for part in parts])
    splits = [
        replace(part.splits, region=part.splits.region + offset) for part, offset in zip(parts, offsets, strict=False)
    ]
    stacked = (np.concatenate([getattr(part, name) for part in parts]) for name in ("reads", "plausible", "usage"))
    return TrainingRegions(join_splits(splits), *stacked)


def learn_model(source: BatchSource, plan: Plan, settings: ChangepointSettings) -> tuple[Model, TrainingRegions]:
    """Also returns the training of the tandem regions, which sample quality and the global shift are read from."""
    reads, controls, work = source.learn()
    training = join_training(list(in_order(lambda make: tandem_training(make()), work.tandem, settings.workers)))
    others = list(in_order(lambda make: training_regions(make()), work.others, settings.workers))
    other, slope_error = join_training(others) if others else None, reads.biases.slope_error if reads else 0.0
    contrasts = {
        contrast.id: learn_contrast(Question.of(plan, contrast), training, other, controls, slope_error, settings)
        for contrast in plan.contrasts
    }
    return Model(reads, contrasts), training


def learn_contrast(
    question: Question,
    training: TrainingRegions,
    others: TrainingRegions | None,
    controls: Splits | None,
    slope_error: float,
    settings: ChangepointSettings,
) -> Learnt:
    splits = training.tested(question, settings.min_reads)
    likeliest = splits.rows(best_rows(splits.region, splits.weight))
    original = originals(likeliest, question)
    design = _adjusted(question, original, []).design
    extra = common_extra(likeliest, design)
    hidden = find_factors(*likeliest.log_odds, extra, design, question.side, settings.hidden_factors)
    design, systematic = adjusted_for(design, hidden), None
    if controls:
        systematic = learn_systematic(controls.libraries(question.libraries), design)
        systematic.terms[SYSTEMATIC_TERMS.index("slope")] += slope_error**2
    tandem = learn_variation(splits, design, systematic)
    other = others.tested(question, settings.min_reads) if others else None
    return Learnt(original, hidden, tandem, learn_variation(other, design, systematic, tandem) if other else None)


def sample_effect(values: np.ndarray, question: Question) -> tuple[float, float, int]:
    """The contrast's effect on one value a library, with its standard error between samples and degrees of freedom."""
    values = values[None, question.libraries]
    fit, df = weighted_fit(values, np.ones(values.shape), question.design), question.design.df
    variance = (fit.residual**2).sum() / df * (fit.contrast[0, -1] ** 2).sum() if df else np.nan
    return float(fit.apply(values)[0, -1]), float(np.sqrt(variance)), df


def global_shift(training: TrainingRegions, question: Question) -> dict[str, float | None]:
    """The mean change in distal usage. Its uncertainty is that between samples, and that of the bias corrections."""
    found: dict[str, float | None] = dict.fromkeys(("shift", "shift_low", "shift_high", "shift_p_value"))
    if len(training.usage) < _FEWEST_TO_TELL:
        return found
    departures = np.nan_to_num(training.usage - np.nanmean(training.usage, axis=1, keepdims=True))
    shift, error, df = sample_effect(departures.mean(0), question)
    found["shift"] = shift
    if df:
        splits = training.splits
        unsure = (*splits.doubts, *splits.rivals, *([] if splits.curve is None else [_CURVE_DOUBT * splits.curve]))
        doubts = [sample_effect(doubt.mean(0), question)[0] for doubt in unsure]
        whole = float(np.sqrt(error**2 + np.nanmean(training.usage) ** 2 * np.square(doubts).sum() + 1e-12))
        freedom = df * (whole / (error + 1e-9)) ** 4  # Satterthwaite's: only the scatter is estimated from few samples
        margin = float(special.stdtrit(freedom, 0.975)) * whole
        p_value = float(2 * special.stdtr(freedom, -abs(shift) / whole))
        found |= {"shift_low": max(shift - margin, -1), "shift_high": min(shift + margin, 1), "shift_p_value": p_value}
    return found
