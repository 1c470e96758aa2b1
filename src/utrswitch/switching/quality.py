"""Each sample's quality, and the warnings that change how a result is to be read."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from utrswitch.coverage.library import Library
from utrswitch.design.plan import Plan
from utrswitch.errors import counted, listed
from utrswitch.stats.linear import Design
from utrswitch.switching.bias.biases import Biases
from utrswitch.switching.constants import FEW_REGIONS
from utrswitch.switching.hidden.factors import HiddenFactor
from utrswitch.switching.hidden.notes import factor_facts, factor_warning
from utrswitch.switching.learning import Model, TrainingRegions, global_shift, sample_effect
from utrswitch.switching.swaps import likely_swaps
from utrswitch.switching.test.question import Question, design_of
from utrswitch.switching.test.splits import Splits
from utrswitch.switching.test.systematic import SYSTEMATIC_TERMS
from utrswitch.switching.test.variation import TERMS, Variation, finite, learn_variation

OUTLIER_NOISE = 3.0
_OUTLIER_BIAS = 0.35
_UNMEASURED_SLOPE = 0.07  # standard error per kb
PUBLISHED_WARNING = (
    "The published test pools replicates and takes reads as the only noise. It ignores variation between samples, "
    "3' bias and other artefacts, so many more of its calls are false than --alpha says. What to do: use it only to "
    "reproduce earlier work, and the default method for new findings."
)


def sample_table(
    plan: Plan, libraries: Sequence[Library], model: Model, training: TrainingRegions, questions: Sequence[Question]
) -> pd.DataFrame:
    table = pd.DataFrame({"sample": [s.name for s in plan.samples], "condition": [s.condition for s in plan.samples]})
    table = table.join(pd.DataFrame([library.qc for library in libraries]))
    if model.reads:
        traits = _traits(model.reads.biases)
        table["three_prime_bias"] = traits["three_prime_bias"] + model.reads.biases.mean_slope
        for name in ("background", "dna_per_kb", "end_fade", "gc_bias", "duplication"):
            table[name] = traits[name]
    noise = _noise(training.splits, table["condition"].to_numpy(object), model, questions)
    swapped = np.zeros(len(table), bool)
    for question in questions:
        if question.contrast.kind == "two_groups":
            reads = training.reads[:, question.libraries]
            swapped[question.libraries] |= likely_swaps(reads, question.side > 0, question.design.strata)
    outlier = (noise >= OUTLIER_NOISE) | _stands_out(table.get("three_prime_bias", 0 * noise), table["condition"])
    outlier &= len(np.unique(training.splits.region)) >= FEW_REGIONS
    flags = [
        ["outlier"] * bool(loud) + ["likely_swap"] * bool(swap) for loud, swap in zip(outlier, swapped, strict=True)
    ]
    table = table.assign(noise=noise, flags=[";".join(flag) or None for flag in flags])
    for column, question, factor in _named_factors(model, questions):
        table[column] = pd.Series(factor.values, question.libraries)
    return table


def _named_factors(model: Model, questions: Sequence[Question]) -> Iterator[tuple[str, Question, HiddenFactor]]:
    """The hidden factors that the tests allow for, numbered through the contrasts."""
    used = (
        (q, factor) for q in questions for factor in model.contrasts[q.contrast.id].hidden if not factor.is_response
    )
    return ((f"hidden_factor_{number}", question, factor) for number, (question, factor) in enumerate(used, 1))


def contrast_facts(model: Model, training: TrainingRegions, questions: Sequence[Question]) -> dict[str, Any]:
    facts: dict[str, Any] = {}
    for question in questions:
        # A hidden factor can be the shift itself, so the shift is judged against the samples' whole scatter.
        plain = replace(question.design, columns=design_of(question.contrast).columns)
        facts[question.contrast.id] = global_shift(training, replace(question, design=plain)) | {"hidden_factors": []}
        facts[question.contrast.id]["variance"] = _variance_facts(model.contrasts[question.contrast.id].tandem)
    for column, question, factor in _named_factors(model, questions):
        about = {"column": column} | factor_facts(factor, question.contrast.samples)
        facts[question.contrast.id]["hidden_factors"].append(about)
    return facts


def _variance_facts(variation: Variation) -> dict[str, float]:
    """The fitted terms of the variance equation, under the names that docs/methods.md gives them."""
    logs, error = np.log(variation.factors), variation.systematic
    mean = variation.prior @ logs
    values = [*variation.terms * np.exp(mean), np.sqrt(variation.prior @ (logs - mean) ** 2), *error.terms, error.tail]
    names = [*TERMS, "factor_spread", *SYSTEMATIC_TERMS, "tail_df"]
    return {name: float(f"{value:.3g}") for name, value in zip(names, values, strict=True)}


def _stands_out(slopes: np.ndarray, conditions: pd.Series) -> np.ndarray:
    """Libraries that are far more degraded than the others of their condition, and than most."""
    bias = pd.Series(np.nan_to_num(slopes))
    typical = np.maximum(bias.groupby(conditions).transform("median"), bias.median())
    return np.asarray(bias - typical > max(_OUTLIER_BIAS, 5 * (bias - bias.median()).abs().median()))


def _traits(biases: Biases) -> dict[str, np.ndarray]:
    return {
        "three_prime_bias": biases.slopes[:, :4].mean(1),
        "background": biases.background[:, 1],
        "dna_per_kb": 1000 * biases.background[:, 0],
        "end_fade": biases.fade,
        "gc_bias": biases.gc[:, 0] if biases.gc.any() else np.full(len(biases.gc), np.nan),
        "duplication": biases.dispersion,
    }


def _noise(splits: Splits, conditions: np.ndarray, model: Model, questions: Sequence[Question]) -> np.ndarray:
    """How many times the median library's variance each library has, at the better covered splits."""
    fitted = [(question.libraries, model.contrasts[question.contrast.id].tandem) for question in questions]
    if not fitted:
        fitted = [(np.arange(len(conditions)), learn_variation(splits, Design.of_groups(conditions)))]
    noise = np.full(len(conditions), np.nan)
    depth = (splits.distal + splits.proximal).sum(1)
    for libraries, variation in fitted if len(depth) else []:
        deep = splits.rows(depth >= np.quantile(depth, 0.75)).libraries(libraries)
        shared = np.median(finite(deep.log_odds[1]), axis=1, keepdims=True)
        variance = variation.extra(deep) + shared + 1e-9
        noise[libraries] = np.fmax(noise[libraries], np.median(variance / np.median(variance, 1, keepdims=True), 0))
    return noise


# What each trait is called, and the difference between sides that is worth a warning.
_ARTEFACTS = {
    "three_prime_bias": ("3' bias, a sign of RNA degradation,", 0.1),
    "background": ("The share of unspliced RNA", 0.015),
    "dna_per_kb": ("Background from genomic DNA", 4.0),
    "end_fade": ("The fade of coverage at transcript ends", 25.0),
    "gc_bias": ("GC bias", 0.5),
    "duplication": ("The level of duplicate reads", 0.5),
}
_NOTABLE_ERROR = 0.08  # standard deviation of a log odds ratio, between the halves of a typical gene body


def warnings(
    model: Model, samples: pd.DataFrame, questions: Sequence[Question], regions: int, method: str, has_bodies: bool
) -> list[str]:
    """`has_bodies` says whether the annotation gives the exons upstream of most regions."""
    found = []
    for flag, meaning in (
        (
            "outlier",
            "far noisier or more degraded than the other libraries, which the default test allows for. "
            "What to do: check the RNA's quality, and whether the main calls hold without it.",
        ),
        (
            "likely_swap",
            "closer in expression to the other group. What to do: check for swapped labels, or a hidden batch.",
        ),
    ):
        if names := list(samples["sample"][samples["flags"].fillna("").str.contains(flag)]):
            found.append(f"{listed(names)} {'is' if len(names) == 1 else 'are'} {meaning}")
    if questions and method == "published":
        return [PUBLISHED_WARNING, *found]
    if questions and 0 < regions < FEW_REGIONS:
        found.append(
            f"With {counted(regions, 'covered region')}, little can be learnt across genes: variation and bias rest "
            "mostly on cautious priors. What to do: give the reads and the annotation of the whole genome."
        )
    elif questions and regions and model.reads and model.reads.biases.slope_error > _UNMEASURED_SLOPE:
        cause, advice = (
            ("There are too few reads in the genes' bodies", "sequence more deeply")
            if has_bodies
            else ("The annotation gives too little of the genes' bodies", "give a full annotation, with all exons")
        )
        found.append(
            f"{cause} to measure 3' bias, so a large difference in RNA degradation between the groups could pass for "
            f"switching. What to do: {advice}, or compare the samples' RNA integrity."
        )
    contrasts: dict[str, list[str]] = {}
    for question in questions:
        for text in _contrast_warnings(model, question):
            contrasts.setdefault(text, []).append(question.contrast.id)
    return found + [f"{names[0] if len(names) == 1 else listed(names)}: {text}" for text, names in contrasts.items()]


def _contrast_warnings(model: Model, question: Question) -> list[str]:
    learnt, names = model.contrasts[question.contrast.id], np.array(question.contrast.samples, object)
    found = [
        f"{listed(names[learnt.original == first])} agree better than counting noise allows, so they are copies of one "
        "library, and were counted once. What to do: check the sample sheet for a repeated library."
        for first in np.flatnonzero(np.bincount(learnt.original) > 1)
    ]
    found += [factor_warning(factor, question.contrast.samples, "regions") for factor in learnt.hidden]
    if question.design.df == 0:
        found.append(
            "There are no replicates, so a call means that these libraries differ more in that region than they do in "
            "others. It is about the libraries, not about the conditions. What to do: confirm calls with replicates."
        )
    if model.reads is None:
        return found
    for name, values in _traits(model.reads.biases).items():
        effect, error, df = sample_effect(np.nan_to_num(values), question)
        title, notable = _ARTEFACTS[name]
        if abs(effect) > notable and (df == 0 or abs(effect) > special.stdtrit(df, 0.975) * error):
            side = question.contrast.target if effect > 0 else question.contrast.reference
            found.append(
                f"{title} tracks the groups and is higher in {side}. The test allows for it, at a cost in power. "
                "What to do: next time, prepare the libraries of all groups together."
            )
    unit_error = (1 / (question.side < 0).sum() + 1 / (question.side > 0).sum()) * (
        model.contrasts[question.contrast.id].tandem.systematic.terms @ [0.4, 0.4, 0.5, 0]
    )
    if np.sqrt(unit_error) > _NOTABLE_ERROR and question.design.df:
        advice = "check how the groups were prepared" if model.reads.biases.gc.any() else "give --fasta, for GC bias"
        found.append(
            "The groups also differ along gene bodies, where no tandem site can be, by more than their replicates "
            f"explain. Only changes larger than that are called. What to do: {advice}."
        )
    return found
