"""Turns a batch into the rows of the result tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import special

from utrswitch.settings.switching import ChangepointSettings
from utrswitch.stats.linear import weighted_fit
from utrswitch.switching.test.batch import ISOFORM_COLUMNS, TESTED, Batch, Choice, Untested, undo_decay
from utrswitch.switching.test.question import Question
from utrswitch.switching.test.split_test import SplitTests, assess_splits, combine, with_checks
from utrswitch.switching.test.splits import Splits
from utrswitch.switching.test.variation import Variation, finite
from utrswitch.switching.test.weighting import power_weight, region_p_values

REGION_NAMES = ["order", "region_id", "gene_id", "gene_name", "chrom", "strand"]
FEWEST_READS_FOR_USAGE = 10
_LARGEST_EFFECT = np.log(1000)  # one side then has next to no reads, and the size says no more
_SAMPLE_COLUMNS = ["order", "region_id", "sample", "level", "reads_proximal", "reads_distal", "usage"]
_SEGMENT_COLUMNS = [*REGION_NAMES, "isoform", *ISOFORM_COLUMNS[1:]]


@dataclass(frozen=True)
class Findings:
    tests: pd.DataFrame
    sample_usage: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=_SAMPLE_COLUMNS))
    segments: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=_SEGMENT_COLUMNS))


def opening_rows(batch: Batch | Untested, question: Question, settings: ChangepointSettings) -> pd.DataFrame:
    """A row a region, with its reads and with `tested` where nothing yet stands against a test."""
    rows = batch.rows.copy()
    rows["reads_reference"], rows["reads_target"] = np.rint(question.side_sums(batch.reads))
    shallow = ~question.has_reads(batch.reads, settings.min_reads)
    rows["status"] = rows["status"].mask(
        shallow & rows["status"].isin([TESTED, "single_site", "no_site_found"]), "too_few_reads"
    )
    rows["status"] = rows["status"].where(rows["event"].isin([*settings.events, "unclassified"]), "event_not_requested")
    return rows


def calibrated_findings(
    batch: Batch, question: Question, variation: Variation, settings: ChangepointSettings
) -> Findings:
    rows = opening_rows(batch, question, settings)
    wanted = (rows["status"] == TESTED).to_numpy()
    splits = batch.splits.rows(wanted[batch.splits.region]).libraries(question.libraries)
    tests = assess_splits(splits, question.design, variation)
    p_value = tests.p_value
    if batch.checks:
        checks = batch.checks.rows(wanted[batch.checks.region]).libraries(question.libraries)
        checked = assess_splits(checks, question.design, variation, reported_only=True)
        p_value = with_checks(tests, np.searchsorted(splits.number, checks.number), checked)
    estimable = ~np.isnan(p_value)
    splits, p_value = splits.rows(estimable), p_value[estimable]
    chosen, choice = batch.choice(question, splits, p_value)
    chosen = chosen.libraries(question.libraries)
    final = assess_splits(chosen, question.design, variation, reported_only=True)
    middle, counting = np.isin(splits.number, batch.middle), tests.variances[estimable, 0]
    evidence = _evidence(splits, middle, p_value, counting, len(rows))
    found = {name: values[choice.region] for name, values in evidence.items()} | {
        "odds_ratio": np.exp(final.effect.clip(-_LARGEST_EFFECT, _LARGEST_EFFECT)),
        "effect": final.guarded_effect,
        "standard_error": final.standard_error,
    }
    # A side's usage is the mean of its samples' shares as they are reported, so that it cannot contradict them.
    top = np.fmax(*_side_usage(choice.usage, final.fit.weight, question))
    shares = _as_shares(choice, np.nan_to_num(top), choice.usage.T)[0].T
    reference, target = (side.clip(max=1).round(12) for side in _side_usage(shares, final.fit.weight, question))
    found |= _change_interval(reference, target, final.margin, choice.usage_error, chosen.usage > 0)
    found |= _variance_fit(chosen, final, variation)
    return _joined(rows, question, choice, (reference, target, shares.T), found)


def _change_interval(
    reference: np.ndarray, target: np.ndarray, margin: np.ndarray, scale_error: np.ndarray, nested: np.ndarray
) -> dict[str, np.ndarray]:
    """The 95% interval of the change in usage, from that of the log odds and the doubt in the scale of usage.

    Where the proximal part holds every isoform (`nested`), log odds follow the log of usage; elsewhere its logit.
    """
    low, high = np.sort([reference, target], axis=0).clip(0.01, 0.99) * [[1], [1 + 1e-6]]
    slope = (high - low) / np.where(nested, np.log(high / low), special.logit(high) - special.logit(low))
    change, stretch = target - reference, np.exp(special.ndtri(0.975) * scale_error)
    most = np.abs(change) * (np.minimum(stretch, 1 / high) - 1)  # no share is above 1
    outward, inward = (np.hypot(slope * margin, part) for part in (most, change * (1 - 1 / stretch)))
    return {
        "delta_usage_low": (change - np.where(change > 0, inward, outward)).clip(-1),
        "delta_usage_high": (change + np.where(change > 0, outward, inward)).clip(max=1),
    }


def _variance_fit(splits: Splits, tests: SplitTests, variation: Variation) -> dict[str, np.ndarray]:
    """The variance of a typical library's log odds: as its replicates show it, and as the model has it."""
    fit = tests.fit
    weight = fit.weight / fit.weight.sum(1, keepdims=True).clip(1e-300)
    counting, extra = ((weight * part).sum(1) for part in (finite(splits.log_odds[1]), variation.extra(splits)))
    df = fit.freedom.sum(1)
    scatter = (fit.weight * fit.residual**2).sum(1) / np.where(df > 0, df, np.nan)
    return {
        "variance_observed": scatter * (counting + extra),
        "variance_counting": counting,
        "variance_trend": counting + extra,
        "variance_used": counting + extra / (tests.posterior @ (1 / variation.factors)),
    }


def _evidence(
    splits: Splits, middle: np.ndarray, p_value: np.ndarray, counting: np.ndarray, regions: int
) -> dict[str, np.ndarray]:
    """By region: the columns that `weighted` turns into the final p-value."""
    region, weight = splits.region, splits.weight * ~middle
    plausible, z_score = (np.bincount(region, weight * x, regions) for x in (1, np.sqrt(splits.mixing / counting)))
    return {
        "p_value": combine(region, weight, p_value, regions),
        "p_middle": combine(region, splits.weight * middle, p_value, regions),
        "weight": plausible * power_weight(z_score / plausible.clip(1e-9)),
    }


def weighted(tests: pd.DataFrame) -> pd.DataFrame:
    """All of a contrast's calibrated tests, with their final p-values. Each kind of event is weighted by itself."""
    evidence = tests.reindex(columns=["p_value", "p_middle", "weight"]).to_numpy(float)
    p_value, weight = np.full((2, len(tests)), np.nan)
    for rows in tests.groupby("event").indices.values():
        p_value[rows], weight[rows] = region_p_values(*evidence[rows].T)
    return tests.assign(p_value=p_value, weight=weight).drop(columns="p_middle", errors="ignore")


def assemble(
    rows: pd.DataFrame,
    question: Question,
    choice: Choice,
    side_usage: tuple[np.ndarray, np.ndarray],
    found: dict[str, np.ndarray],
) -> Findings:
    """Join what a test found to the opening rows. A region that was to be tested and has no choice is not estimable."""
    shares = _as_shares(choice, np.maximum(*side_usage), *side_usage, choice.usage.T)
    return _joined(rows, question, choice, shares, found)


def _joined(
    rows: pd.DataFrame, question: Question, choice: Choice, usages: Sequence[np.ndarray], found: dict[str, np.ndarray]
) -> Findings:
    region, (reference, target, usage) = choice.region, usages
    shares = {"usage_reference": reference, "usage_target": target, "delta_usage": target - reference}
    tests = rows.join(choice.columns.assign(**shares, **found).set_axis(region))
    tests["status"] = tests["status"].mask((tests["status"] == TESTED) & tests["p_value"].isna(), "not_estimable")
    kept = np.full(len(region), True) if choice.refusal is None else choice.refusal == ""
    if choice.refusal is not None:
        tests.loc[region[~kept], "status"] = choice.refusal[~kept]
        tests.loc[region[~kept], [*shares, *found]] = np.nan
    region, size, chosen = region[kept], len(question.libraries), np.ix_(kept, question.libraries)
    sample_usage = pd.DataFrame(
        {
            "order": np.repeat(rows["order"].to_numpy()[region], size),
            "region_id": rows["region_id"].array.take(np.repeat(region, size)),
            "sample": pd.array(question.contrast.samples, "str").take(np.tile(np.arange(size), len(region))),
            "level": pd.array(question.contrast.levels, "str").take(np.tile(np.arange(size), len(region))),
            "reads_proximal": choice.proximal[chosen].round(1).ravel(),
            "reads_distal": choice.distal[chosen].round(1).ravel(),
            "usage": usage.T[chosen].ravel(),
        }
    )
    if choice.isoforms is None:
        isoforms = _two_isoforms(tests.loc[region])
    else:
        isoforms = _in_step(choice.isoforms[choice.isoforms["region"].isin(region)], tests)
    names = rows[REGION_NAMES].iloc[isoforms["region"]].reset_index(drop=True)
    names["isoform"] = isoforms.groupby("region").cumcount().to_numpy() + 1
    return Findings(tests, sample_usage, names.join(isoforms.drop(columns="region").reset_index(drop=True)))


def _two_isoforms(tests: pd.DataFrame) -> pd.DataFrame:
    shares = tests[["usage_reference", "usage_target"]].set_axis(["share_reference", "share_target"], axis=1)
    shorter, longer = (1 - shares).join(tests[["site", "site_low", "site_high"]]), shares.assign(site=tests["end_used"])
    return pd.concat([shorter, longer]).sort_index(kind="stable").reset_index(names="region")[ISOFORM_COLUMNS]


def _in_step(isoforms: pd.DataFrame, tests: pd.DataFrame) -> pd.DataFrame:
    """Scale the shares of the isoforms that reach past a region's site to its usage, and the others to the rest."""
    own = tests.loc[isoforms["region"]]
    beyond = (isoforms["site"].to_numpy() - own["site"].to_numpy()) * np.where(own["strand"] == "+", 1, -1) > 0
    group, scaled = 2 * isoforms["region"].to_numpy(int) + beyond, {}
    for side in ("reference", "target"):
        share, usage = isoforms[f"share_{side}"].to_numpy() + 1e-9, own[f"usage_{side}"].to_numpy()
        scaled[f"share_{side}"] = (share / np.bincount(group, share)[group] * np.where(beyond, usage, 1 - usage)).round(
            6
        )
    return isoforms.assign(**scaled)


def blind_shares(choice: Choice) -> np.ndarray:
    """Usage with room left above the typical library, and not yet cut off at 1."""
    return undo_decay(choice.usage * choice.blind_scale[:, None], choice.gain[:, None])


def _side_usage(usage: np.ndarray, weight: np.ndarray, question: Question) -> tuple[np.ndarray, np.ndarray]:
    """The two sides' mean usage, with their difference taken from the model, so that blocking is allowed for.

    Both are NaN where the libraries whose usage can be measured do not give a difference.
    """
    usage = usage[:, question.libraries]
    usage, weight = np.nan_to_num(usage), weight * ~np.isnan(usage)
    with np.errstate(divide="ignore"):
        contrast = weighted_fit(usage, 1 / weight, question.design).contrast[:, -1]
    sides = [weight * (question.side == side) for side in (-1, 1)]
    reference, target = ((side * usage).sum(1) / side.sum(1).clip(1e-300) for side in sides)
    middle = np.where(contrast.any(1), (reference + target) / 2, np.nan)
    change = (contrast * usage).sum(1) / (2 if question.contrast.kind == "interaction" else 1)
    return (middle - change / 2).clip(0), (middle + change / 2).clip(0)


def _as_shares(choice: Choice, top: np.ndarray, *ratios: np.ndarray) -> list[np.ndarray]:
    scale = choice.scale(top)
    return [undo_decay(ratio * scale, choice.gain).clip(0, 1).round(12) for ratio in ratios]
