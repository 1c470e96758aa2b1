"""Turns requests into contrasts: linear models of full rank, each with a folder name of its own."""

from dataclasses import dataclass

import numpy as np

from utrswitch.design.columns import Columns
from utrswitch.design.contrasts import MAX_CONTRASTS, Request
from utrswitch.design.plan import Contrast
from utrswitch.design.questions import DraftContrast, pose_questions
from utrswitch.design.rank import independent_columns
from utrswitch.errors import InputError, UsageError, listed
from utrswitch.files.names import distinct_names, is_taken, safe_name

MAX_COVARIATES = 1_000  # model columns, not counting the blocking factor with the most levels

_BEYOND_PUBLISHED = {"numeric": "test a trend", "all_levels": "test all levels", "interaction": "test an interaction"}


@dataclass(frozen=True)
class _Term:
    column: str
    values: np.ndarray  # standardised measurements, or the codes of labels
    is_slope: bool

    @property
    def width(self) -> int:
        return 1 if self.is_slope else int(self.values.max())

    def expand(self) -> list[np.ndarray]:
        return [self.values] if self.is_slope else [(self.values == code + 1) * 1.0 for code in range(self.width)]


def resolve_contrasts(requests: list[Request], columns: Columns) -> tuple[Contrast, ...]:
    asked = []
    for request in requests:
        for name in request.blocking:
            columns.find(name, request.source)
        questions = pose_questions(request, columns)
        for question in questions:
            title = f"{request.id}_{question.title}" if request.id and len(questions) > 1 else request.id
            asked.append((request, question, title))
        if len(asked) > MAX_CONTRASTS:
            raise InputError(f"{request.source}: this makes more than the limit of {MAX_CONTRASTS:,} contrasts.")
    return tuple(
        _contrast(folder, request, question, columns)
        for folder, (request, question, _) in zip(_folders(asked), asked, strict=True)
    )


def _folders(asked: list[tuple[Request, DraftContrast, str]]) -> list[str]:
    """An id that the user chose is only made safe. Ours are also made to differ, as KO+/+ and KO+_+ would not."""
    made = distinct_names([question.title for _, question, _ in asked])
    folders: dict[str, str] = {}
    for (request, _, title), default in zip(asked, made, strict=True):
        folder = safe_name(title) if title else default
        if not folder or is_taken(folder):
            raise InputError(f"{request.source}: {title or folder!r} cannot name a contrast's folder. Give another id.")
        if folder.casefold() in folders:
            raise InputError(
                f"{request.source}: two contrasts would share the folder {folder!r}. Give each its own id."
            )
        folders[folder.casefold()] = folder
    return list(folders.values())


def _contrast(folder: str, request: Request, question: DraftContrast, columns: Columns) -> Contrast:
    blocking = sorted({columns.find(name, request.source) for name in request.blocking})
    if columns.settings.method == "published" and (blocking or question.kind != "two_groups"):
        cannot = _BEYOND_PUBLISHED.get(question.kind) or f"adjust for {listed(blocking)}"
        raise UsageError(f"--method published pools two groups, and cannot {cannot}. Use --method calibrated.")
    terms = [_term(columns, column, question.samples) for column in blocking]
    if sum(sorted(term.width for term in terms)[:-1]) > MAX_COVARIATES:
        raise InputError(f"{request.source}: {listed(blocking)} have more than the limit of {MAX_COVARIATES:,} levels.")
    model = _model(question, terms)
    if model is None:
        raise _confounded(request, question, terms)
    strata, covariates = model
    _warn_of_weakness(folder, question, blocking, strata, covariates.shape[1], columns.warnings)
    return Contrast(
        id=folder,
        kind=question.kind,
        variable=question.variable,
        reference=question.reference,
        target=question.target,
        blocking=tuple(blocking),
        samples=tuple(question.samples),
        levels=tuple(question.levels),
        side=tuple(question.side.astype(int).tolist()),
        strata=tuple(strata.tolist()),
        covariates=tuple(map(tuple, covariates.tolist())),
        tested=tuple(map(tuple, np.column_stack(question.tested).tolist())),
        interaction=question.interaction,
    )


def _term(columns: Columns, column: str, samples: list[str]) -> _Term:
    if not columns.is_slope(column, samples):
        return _Term(column, np.unique(columns.sheet.labels(column, samples), return_inverse=True)[1], False)
    values = columns.sheet.numbers(column, samples)
    if values.min() == values.max():
        return _Term(column, np.zeros(len(samples)), True)
    values = values / np.abs(values).max()
    return _Term(column, (values - values.mean()) / values.std(), True)


def _model(question: DraftContrast, terms: list[_Term]) -> tuple[np.ndarray, np.ndarray] | None:
    """The strata and the covariates that add to them, or None if these leave nothing of a tested column."""
    largest = max((term for term in terms if not term.is_slope), key=lambda term: term.width, default=None)
    strata = largest.values if largest else np.zeros(len(question.samples), dtype=int)
    nuisance = question.main_effects + [column for term in terms if term is not largest for column in term.expand()]
    matrix = np.column_stack(nuisance + question.tested)
    independent = independent_columns(matrix, strata)
    if not independent[len(nuisance) :].all():
        return None
    return strata, matrix[:, np.flatnonzero(independent[: len(nuisance)])]


def _confounded(request: Request, question: DraftContrast, terms: list[_Term]) -> InputError:
    """Name a smallest set of blocking columns that is to blame."""
    for term in terms.copy():
        others = [other for other in terms if other is not term]
        if _model(question, others) is None:
            terms = others
    tested = " by ".join(map(repr, (question.variable, *question.interaction[:1])))
    culprits = listed(term.column for term in terms)
    return InputError(
        f"{request.source}: the effect of {tested} cannot be estimated in {question.title}, because it is confounded "
        f"with {culprits}. Leave {culprits} out of the blocking, or add samples that tell them apart."
    )


def _warn_of_weakness(
    folder: str, question: DraftContrast, blocking: list[str], strata: np.ndarray, covariates: int, warnings: list[str]
) -> None:
    sizes = np.bincount(strata)
    if alone := [sample for sample, stratum in zip(question.samples, strata, strict=True) if sizes[stratum] == 1]:
        warnings.append(f"In {folder}, these samples share their block with no other, so add little: {listed(alone)}.")
    if blocking and len(strata) == len(sizes) + covariates + len(question.tested):
        warnings.append(f"In {folder}, adjusting for {listed(blocking)} leaves no replicates to measure variation by.")
