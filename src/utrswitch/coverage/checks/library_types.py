"""Keeps differences in how libraries were made and read from passing for differences between conditions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from utrswitch.coverage.library import Library
from utrswitch.coverage.sample_file import Header
from utrswitch.design.plan import Contrast, Plan
from utrswitch.errors import InputError, listed
from utrswitch.settings.base import flag
from utrswitch.settings.coverage import READING_OPTIONS

FACTOR = "library type"  # as it is named among a contrast's blocking columns


def library_types(libraries: Sequence[Library], headers: Sequence[Header]) -> dict[str, str]:
    """Each library's type in words. An option counts only where the per-sample files differ in it."""
    options = [header.source.get("options", {}) for header in headers]
    of_reads = [used for used, header in zip(options, headers, strict=True) if not header.is_track]
    differing = [name for name in READING_OPTIONS if {True, False} <= {used.get(name) for used in of_reads}]
    return {
        library.name: _kind(library)
        + "".join(f" read with {flag(name)}" for name in differing if used.get(name) and not library.is_track)
        for library, used in zip(libraries, options, strict=True)
    }


def allow_for_types(plan: Plan, types: Mapping[str, str]) -> tuple[Plan, list[str]]:
    """Block each contrast on the type of its samples, where they differ. Refuse one that the type could explain."""
    contrasts = [_blocked(contrast, types) for contrast in plan.contrasts]
    warnings = [
        f"Contrast {contrast.id!r} mixes library types, and was adjusted for them: {_describe(contrast, types)}. "
        "What to do: nothing, if that is how the libraries were made and read."
        for contrast in contrasts
        if FACTOR in contrast.blocking
    ]
    return replace(plan, contrasts=tuple(contrasts)), warnings


def ignored_types(plan: Plan, types: Mapping[str, str]) -> list[str]:
    return [
        f"Contrast {contrast.id!r} mixes library types, which --ignore-library-types left unadjusted: "
        f"{_describe(contrast, types)}. Its calls may reflect the type. What to do: run without that option."
        for contrast in plan.contrasts
        if len({types[name] for name in contrast.samples}) > 1
    ]


def _blocked(contrast: Contrast, types: Mapping[str, str]) -> Contrast:
    size, rank = len(contrast.samples), np.linalg.matrix_rank
    present = sorted({types[name] for name in contrast.samples})
    if len(present) == 1:
        return contrast
    strata = np.eye(max(contrast.strata) + 1)[list(contrast.strata)]
    nuisance = given = np.hstack([strata, np.array(contrast.covariates, float).reshape(size, -1)])
    for kind in present[1:]:
        wider = np.column_stack([nuisance, [types[name] == kind for name in contrast.samples]])
        nuisance = wider if rank(wider) == wider.shape[1] else nuisance
    if rank(whole := np.hstack([nuisance, np.array(contrast.tested, float)])) < whole.shape[1]:
        raise InputError(
            f"Contrast {contrast.id!r} cannot be tested: column {contrast.variable!r} is confounded with library "
            f"type, which changes the reads by itself: {_describe(contrast, types)}. Compare libraries that were "
            "made and read alike, or give --ignore-library-types if they were."
        )
    if nuisance is given:
        return contrast
    covariates = tuple(map(tuple, nuisance[:, strata.shape[1] :].tolist()))
    return replace(contrast, blocking=(*contrast.blocking, FACTOR), covariates=covariates)


def _kind(library: Library) -> str:
    if library.is_track:
        held = "read ends" if library.form.holds_ends else "coverage"
        return f"tracks of {held} by strand" if library.form.by_strand else f"track of {held}"
    if library.has_long_reads:
        return "long reads"
    return f"{'paired' if library.paired else 'single'}-end {library.strandedness}"


def _describe(contrast: Contrast, types: Mapping[str, str]) -> str:
    members: dict[str, list[str]] = {}
    for name in contrast.samples:
        members.setdefault(types[name], []).append(name)
    return "; ".join(f"{kind} in {listed(names)}" for kind, names in sorted(members.items()))
