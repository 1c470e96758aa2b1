"""The mBeta t-test of each row of a count table, and each site's share of its gene."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from utrswitch.design.plan import Contrast, Plan
from utrswitch.design.plan_file import read_plan
from utrswitch.errors import InputError, listed
from utrswitch.files.notes import Notes, write_notes
from utrswitch.files.result_tables import write_table
from utrswitch.mbeta.analysis import MbetaResult, MbetaTest, Test
from utrswitch.mbeta.design import TwoGroups
from utrswitch.mbeta.normalise import centred_on_unchanged, library_factors
from utrswitch.mbeta.tables import counts_table, shares_table, untested_table, with_tests
from utrswitch.results.reader import COUNTS
from utrswitch.results.run_file import refuse_finished_run
from utrswitch.settings.mbeta import MbetaSettings
from utrswitch.sites.count_table import CountTable, read_counts
from utrswitch.steps.site_usage import site_usage_tests
from utrswitch.switching.hidden.notes import factor_facts, factor_warning

log = logging.getLogger(__name__)

DIGITS = 9  # so that rho and t_star can be worked out again from their parts
FEW_FEATURES = 100
NOISY_LIBRARY = 2.5  # times the dispersion of the median library
_NOT_TWO_GROUPS = {"numeric": "a trend", "all_levels": "all levels at once", "interaction": "an interaction"}


@dataclass(frozen=True)
class Obstacle:
    status: str
    reason: str


def mbeta(
    plan: Path | Plan, counts: Path, outdir: Path, settings: MbetaSettings, *, skip_unsupported: bool = False
) -> Notes:
    """Write normalised_counts.tsv, and each contrast's mbeta.tsv and site_shares.tsv.

    A contrast that mBeta cannot test is refused before anything is written. With `skip_unsupported`, the reason goes
    into its table's status and the notes instead.
    """
    refuse_finished_run(outdir)
    if (outdir / COUNTS).resolve() == counts.resolve():
        raise InputError(f"{counts}: the results would take the place of this table. Give another --outdir.")
    plan = plan if isinstance(plan, Plan) else read_plan(plan)
    samples = [sample.name for sample in plan.samples]
    sites = read_counts(counts, samples)
    table = _by_gene(sites, counts) if settings.mbeta_level == "gene" else sites
    rows = {name: index for index, name in enumerate(samples)}
    libraries = {contrast.id: [rows[name] for name in contrast.samples] for contrast in plan.contrasts}
    obstacles = {
        contrast.id: _obstacle(contrast, table.counts.T[libraries[contrast.id]], settings)
        for contrast in plan.contrasts
    }
    if not skip_unsupported:
        _refuse(counts, obstacles)

    site_counts = np.ascontiguousarray(sites.counts.T)
    factors = _factors(site_counts, settings)
    scaled = site_counts / factors[:, None]
    facts = {"has_sites": sites.has_sites, "library_factors": dict(zip(samples, factors.tolist(), strict=True))}
    notes = Notes(list(sites.warnings), _settings_facts(settings) | facts | {"contrasts": {}})
    usage_tests = (
        site_usage_tests(plan, sites, settings.alpha, settings.workers, settings.hidden_factors)
        if "gene_id" in sites.features
        else {}
    )
    for contrast in plan.contrasts:
        chosen, folder = libraries[contrast.id], outdir / contrast.id
        own = Notes([], notes.facts)
        results = _results(contrast, table.features, table.counts.T[chosen], obstacles[contrast.id], settings, own)
        if plan.assay != "cells":  # sums of cells always differ in noise and share patterns; the facts say how
            notes.warnings += own.warnings
        write_table(results, folder / "mbeta.tsv", DIGITS)
        if "gene_id" in sites.features:
            shares = shares_table(sites.features, scaled[chosen], np.array(contrast.side))
            write_table(shares.join(usage_tests[contrast.id]), folder / "site_shares.tsv")
    notes.warnings += _skipped_warnings(obstacles)
    write_table(counts_table(sites.features, scaled, samples), outdir / COUNTS)
    write_notes(outdir, "mbeta", notes)
    return notes


def _by_gene(table: CountTable, path: Path) -> CountTable:
    if "gene_id" not in table.features:
        raise InputError(f"{path}: --mbeta-level gene needs a gene_id column. Add one, or test the rows as they are.")
    genes = table.features["gene_id"]
    sums = pd.DataFrame(table.counts).groupby(genes).sum()
    features = table.features.groupby(genes)[["gene_name"]].min().reset_index()
    return CountTable(features.assign(feature_id=features["gene_id"]), sums.to_numpy())


def _test_name(settings: MbetaSettings) -> Test:
    return cast(Test, settings.method if settings.mbeta_test == "mbeta" else settings.mbeta_test)


def _design(contrast: Contrast) -> TwoGroups:
    target = np.array(contrast.side) > 0
    return TwoGroups(np.ones(len(target)), target, np.array(contrast.strata), np.array(contrast.covariates))


def _obstacle(contrast: Contrast, counts: np.ndarray, settings: MbetaSettings) -> Obstacle | None:
    if contrast.kind != "two_groups":
        question = _NOT_TWO_GROUPS[contrast.kind]
        return Obstacle("not_two_groups", f"it compares two groups, and cannot test {question}. Compare two levels.")
    if contrast.blocking and _test_name(settings) != "calibrated":
        return Obstacle(
            "blocking_not_supported",
            f"the {_test_name(settings)} test cannot adjust for the blocking by {listed(contrast.blocking)}. "
            "Use the default test, which can.",
        )
    sides = (contrast.reference, -1), (contrast.target, 1)
    if single := [level for level, side in sides if contrast.side.count(side) < 2]:
        return Obstacle(
            "too_few_replicates",
            f"it needs two replicates in each group to measure their variation, and there is one in {listed(single)}. "
            "Add replicates.",
        )
    if _design(contrast).residual_df < 1:
        reason = f"blocking by {listed(contrast.blocking)} leaves no replicates. Leave it out, or add samples."
        return Obstacle("too_few_replicates", reason)
    if not counts.size:
        return Obstacle("too_few_reads", "the table has no rows to test. Check how it was made.")
    if empty := [name for name, row in zip(contrast.samples, counts, strict=True) if row.sum() < 1]:
        return Obstacle("empty_library", f"there are no counts for {listed(empty)}. Take it out of the sample sheet.")
    return None


def _refuse(path: Path, obstacles: dict[str, Obstacle | None]) -> None:
    if not obstacles:
        raise InputError(f"{path}: its samples are all of one condition, so mBeta has nothing to compare. Add another.")
    for name, obstacle in obstacles.items():
        if obstacle:
            raise InputError(f"{path}: mBeta cannot test {name}: {obstacle.reason}")


def _skipped_warnings(obstacles: dict[str, Obstacle | None]) -> list[str]:
    contrasts: dict[str, list[str]] = {}
    for name, obstacle in obstacles.items():
        if obstacle:
            contrasts.setdefault(obstacle.reason, []).append(name)
    return [
        f"mBeta was skipped for {names[0] if len(names) == 1 else listed(names)}: {reason}"
        for reason, names in contrasts.items()
    ]


def _factors(counts: np.ndarray, settings: MbetaSettings) -> np.ndarray:
    if settings.normalisation == "none":
        return np.ones(len(counts))
    return library_factors(counts, robust=settings.normalisation == "robust")


def _results(
    contrast: Contrast,
    features: pd.DataFrame,
    counts: np.ndarray,
    obstacle: Obstacle | None,
    settings: MbetaSettings,
    notes: Notes,
) -> pd.DataFrame:
    side = np.array(contrast.side)
    if obstacle:
        notes.facts["contrasts"][contrast.id] = {"status": obstacle.status, "reason": obstacle.reason}
        return untested_table(features, counts / _factors(counts, settings)[:, None], side, obstacle.status)

    test = prepare_test(counts, _design(contrast), settings)
    result = test.run(counts)
    table = with_tests(untested_table(features, test.scaled(counts), side, "tested"), result, settings.alpha)
    facts = notes.facts["contrasts"][contrast.id] = _contrast_facts(contrast, test, result, table["call"])
    notes.warnings += _contrast_warnings(contrast, result, settings)
    log.info("mBeta, %s: %d tested, %d up and %d down", contrast.id, facts["tested"], facts["up"], facts["down"])
    return table


def prepare_test(counts: np.ndarray, design: TwoGroups, settings: MbetaSettings) -> MbetaTest:
    """The test that the settings ask for, with library sizes taken from `counts`, which are libraries by features."""
    robust = settings.normalisation == "robust"
    factors = library_factors(counts, robust=robust)
    return MbetaTest(
        replace(design, factors=centred_on_unchanged(counts, factors, design.target) if robust else factors),
        _test_name(settings),
        rescale=settings.normalisation != "none",
        min_mean=settings.min_mean_count,
        null_tables=settings.null_simulations,
        most_hidden=settings.hidden_factors,
        seed=settings.seed,
        workers=settings.workers,
    )


def _settings_facts(settings: MbetaSettings) -> dict[str, Any]:
    names = ("mbeta_level", "normalisation", "min_mean_count", "alpha", "seed")
    return {"test": _test_name(settings)} | {name: getattr(settings, name) for name in names}


def _contrast_facts(contrast: Contrast, test: MbetaTest, result: MbetaResult, calls: pd.Series) -> dict[str, Any]:
    return {
        "status": "tested",
        "tested": int(result.tested.sum()),
        "up": int((calls == "up").sum()),
        "down": int((calls == "down").sum()),
        "omega": result.omega if result.tested.any() else None,
        "null_simulations": result.null_tables,
        "size_factors": dict(zip(contrast.samples, test.design.factors.round(4).tolist(), strict=True)),
        "library_noise": dict(zip(contrast.samples, result.library_noise.round(2).tolist(), strict=True)),
        "hidden_factors": [
            factor_facts(factor, contrast.samples) | {"values": factor.values.round(3).tolist()}
            for factor in result.hidden
            if not factor.is_response
        ],
    }


def _contrast_warnings(contrast: Contrast, result: MbetaResult, settings: MbetaSettings) -> list[str]:
    tested, warnings = (
        int(result.tested.sum()),
        [
            f"In {contrast.id}, for mBeta: {factor_warning(factor, contrast.samples, 'rows')}"
            for factor in result.hidden
        ],
    )
    if not tested:
        warnings.append(
            f"In {contrast.id}, no row has a mean count of {settings.min_mean_count:g}, so mBeta tested none. "
            "What to do: check that the table holds counts, or lower --min-mean-count."
        )
    elif tested < FEW_FEATURES:
        warnings.append(
            f"In {contrast.id}, mBeta had only {tested} of the table's rows to test. Library sizes come from the table "
            "itself, so each change is relative to those few rows and not to the whole transcriptome. "
            "What to do: give the table of all genes."
        )
    for sample, noise in zip(contrast.samples, result.library_noise, strict=True):
        if noise >= NOISY_LIBRARY:
            handling = "gave it less weight" if _test_name(settings) == "calibrated" else "does not allow for that"
            warnings.append(
                f"In {contrast.id}, sample {sample!r} has {noise:.1f} times the dispersion of the typical library. "
                f"mBeta {handling}. What to do: check its quality and its label."
            )
    return warnings
