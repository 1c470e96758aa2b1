"""Holds each request against the sheet, to find which samples take part and what is tested."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from utrswitch.design.columns import Columns, control_among, in_order, is_series, match_level
from utrswitch.design.contrasts import MAX_CONTRASTS, Request
from utrswitch.errors import InputError, listed

MAX_LEVELS = MAX_CONTRASTS


@dataclass(frozen=True, kw_only=True)
class DraftContrast:
    """A contrast before it is named and adjusted for its blocking columns."""

    title: str
    kind: str
    variable: str
    reference: str
    target: str
    samples: list[str]
    levels: list[str]
    side: np.ndarray
    tested: list[np.ndarray]
    main_effects: list[np.ndarray] = field(default_factory=list)
    interaction: tuple[str, ...] = ()


def pose_questions(request: Request, columns: Columns) -> list[DraftContrast]:
    variable, samples = columns.find(request.variable, request.source), _included(request, columns)
    request = _without_empty_levels(request, columns, variable)
    if request.all_levels and request.interaction:
        raise InputError(f"{request.source}: a test cannot be both of all levels and of an interaction. Choose one.")
    if not request.interaction and (request.interaction_reference or request.interaction_target):
        raise InputError(f"{request.source}: a level of the interaction is given, but not its column. Add that.")
    as_groups = bool(request.reference or request.target or request.all_levels or request.interaction)
    if columns.is_trend(variable, samples, as_groups):
        if as_groups:
            raise InputError(
                f"{request.source}: {variable!r} is --numeric, so it has no levels to name or to cross with another "
                "column. Give the variable alone, or leave it out of --numeric."
            )
        return [_trend(request, columns, variable, samples)]
    labels = dict(zip(samples, columns.sheet.labels(variable, samples), strict=True))
    levels = in_order(list(labels.values()))
    if len(levels) > MAX_LEVELS:
        raise InputError(f"{request.source}: column {variable!r} has more than the limit of {MAX_LEVELS:,} levels.")
    _warn_of_strays(columns, variable, labels)
    if request.all_levels:
        return [_all_levels(request, variable, labels)]
    pairs = _pairs(request, variable, levels, request.reference, request.target, "reference")
    if not pairs and (columns.settings.contrasts or request.interaction):
        raise _one_level(request, variable, levels[0])
    questions = [_two_groups(variable, labels, *pair) for pair in pairs]
    if request.interaction:
        return [crossed for question in questions for crossed in _interactions(request, columns, question)]
    return questions


def _without_empty_levels(request: Request, columns: Columns, variable: str) -> Request:
    """R writes NA in an empty field. It names a level only where the column has that level."""
    second = request.interaction and columns.find(request.interaction, request.source)
    fields = {"reference": variable, "target": variable, "interaction_reference": second, "interaction_target": second}
    empty: dict[str, Any] = {
        name: ""
        for name, column in fields.items()
        if getattr(request, name) == "NA" and not (column and "NA" in columns.sheet.cells[column].values())
    }
    return replace(request, **empty)


def _one_level(request: Request, variable: str, level: str) -> InputError:
    return InputError(f"{request.source}: every sample has {level!r} in {variable!r}, so nothing can be compared.")


def _included(request: Request, columns: Columns) -> list[str]:
    sheet = columns.sheet
    if not request.exclude_column:
        return list(sheet.lines)
    column = columns.find(request.exclude_column, request.source)
    values = {sample: sheet.value(column, sample) for sample in sheet.lines}
    sheet.labels(column, [sample for sample, value in values.items() if value])
    levels = in_order([value for value in values.values() if value])
    excluded = {match_level(name, levels, column, request.source) for name in request.exclude_values}
    if excluded.issuperset(values.values()):
        raise InputError(f"{request.source}: exclude_samples_values leaves no sample.")
    return [sample for sample, value in values.items() if value not in excluded]


def _warn_of_strays(columns: Columns, variable: str, labels: dict[str, str]) -> None:
    sizes = Counter(labels.values())
    if len(sizes) > 2 and max(sizes.values()) > 1 and (alone := sorted(level for level in sizes if sizes[level] == 1)):
        columns.warnings.append(f"Only one sample has {variable} {listed(alone)}. Check that this is no typing slip.")


def _pairs(
    request: Request, column: str, levels: list[str], reference: str, target: str, option: str
) -> list[tuple[str, str]]:
    """Each reference and target to compare. The order of the sheet's rows never decides."""
    target = target and match_level(target, levels, column, request.source)
    others = [level for level in levels if level != target]
    if reference:
        reference = match_level(reference, levels, column, request.source)
    else:
        reference = others[0] if len(others) == 1 else control_among(others) or ""
    if target and (reference == target or not others):
        raise InputError(f"{request.source}: {target!r} cannot be compared with itself. Name two levels of {column!r}.")
    if not reference:
        raise InputError(
            f"{request.source}: which {column!r} is the reference? Give --{option} with one of {listed(others, 20)}."
        )
    return [(reference, level) for level in ([target] if target else levels) if level != reference]


def _is(labels: list[str], level: str) -> np.ndarray:
    return np.array([label == level for label in labels], dtype=float)


def _two_groups(variable: str, labels: dict[str, str], reference: str, target: str) -> DraftContrast:
    samples = [sample for sample, label in labels.items() if label in (reference, target)]
    levels = [labels[sample] for sample in samples]
    return DraftContrast(
        title=f"{target}_vs_{reference}",
        kind="two_groups",
        variable=variable,
        reference=reference,
        target=target,
        samples=samples,
        levels=levels,
        side=_is(levels, target) - _is(levels, reference),
        tested=[_is(levels, target)],
    )


def _all_levels(request: Request, variable: str, labels: dict[str, str]) -> DraftContrast:
    levels = list(labels.values())
    ordered = in_order(levels)
    if len(ordered) == 1:
        raise _one_level(request, variable, levels[0])
    first = request.reference or (ordered[0] if is_series(ordered) else "")
    reference, target = _pairs(request, variable, ordered, first, request.target, "reference")[-1]
    return DraftContrast(
        title=f"{variable}_all_levels",
        kind="all_levels",
        variable=variable,
        reference=reference,
        target=target,
        samples=list(labels),
        levels=levels,
        side=_is(levels, target) - _is(levels, reference),
        tested=[_is(levels, level) for level in [target, *(x for x in ordered if x not in (reference, target))]],
    )


def _trend(request: Request, columns: Columns, variable: str, samples: list[str]) -> DraftContrast:
    values = columns.sheet.numbers(variable, samples)
    if values.min() == values.max():
        raise InputError(f"{request.source}: every sample has the same {variable!r}, so there is no trend to test.")
    values = values / np.abs(values).max()
    side = np.sign(values - np.median(values))
    smaller = min((-1, 1), key=lambda half: np.sum(side == half))
    if 4 * np.sum(side == smaller) < len(samples):  # ties at the median would leave that half nearly empty
        side[side == 0] = smaller
    low, high = values[side < 0].mean(), values[side > 0].mean()
    return DraftContrast(
        title=f"{variable}_trend",
        kind="numeric",
        variable=variable,
        reference=f"low {variable}",
        target=f"high {variable}",
        samples=samples,
        levels=columns.sheet.values(variable, samples),
        side=side,
        tested=[(values - low) / (high - low)],
    )


def _interactions(request: Request, columns: Columns, groups: DraftContrast) -> Iterator[DraftContrast]:
    """Is the change from reference to target different in one level of a second column than in another?"""
    second = columns.find(request.interaction, request.source)
    labels = columns.sheet.labels(second, groups.samples)
    wanted = request.interaction_reference, request.interaction_target
    pairs = _pairs(request, second, in_order(labels), *wanted, "interaction-reference")
    if not pairs:
        raise InputError(f"{request.source}: every sample has {labels[0]!r} in {second!r}, so there is no interaction.")
    for reference, target in pairs:
        other = _is(labels, target) - _is(labels, reference)
        if len(set(zip(groups.side[other != 0], other[other != 0], strict=True))) < 4:
            raise InputError(
                f"{request.source}: the interaction of {groups.variable!r} and {second!r} needs samples of both "
                f"{groups.reference!r} and {groups.target!r} in each of {reference!r} and {target!r}."
            )
        kept = np.flatnonzero(other)
        effects = [groups.tested[0][kept], _is(labels, target)[kept]]
        yield DraftContrast(
            title=f"{groups.title}_in_{target}_vs_{reference}",
            kind="interaction",
            variable=groups.variable,
            reference=groups.reference,
            target=groups.target,
            samples=[groups.samples[index] for index in kept],
            levels=[f"{groups.levels[index]}, {labels[index]}" for index in kept],
            side=(groups.side * other)[kept],  # the diagonals of the two-by-two table, where main effects cancel
            tested=[effects[0] * effects[1]],
            main_effects=effects,
            interaction=(second, reference, target),
        )
