"""What is asked of the cells: by default each type against the rest, and the conditions within each type."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from utrswitch.cells.labels import CONDITION, CellLabels, crossed
from utrswitch.cells.replicates import outer_thirds
from utrswitch.design.columns import Columns, match_level
from utrswitch.design.contrasts import Request, read_requests
from utrswitch.design.questions import DraftContrast, pose_questions
from utrswitch.design.sheet import Sheet, label_key
from utrswitch.errors import InputError, listed
from utrswitch.files.separators import loose_key
from utrswitch.files.user_tables import table_of

REST = "rest"
MAX_TYPES = 500
_ENOUGH_VALUES = 2_000  # of a column, to tell what it is


@dataclass(frozen=True)
class CellComparison:
    title: str
    request: Request  # names columns as the table does, and both levels of a pair
    level: np.ndarray  # of each cell; -1 where it takes no part
    levels: pd.DataFrame  # a row a level: its text in each tested column
    names: list[str]  # of the levels, to name sums by
    cell_type: str | None = None  # the type that is set against the rest
    is_of_cells: bool = False  # a trend between the cells of a library, whose levels are its outer thirds
    alike_in: tuple[str, ...] = ()  # columns of which the levels are to have the same mix


def columns_of(frame: pd.DataFrame, labels: CellLabels, warnings: list[str], numeric: tuple[str, ...] = ()) -> Columns:
    """Rows that are levels or sums of cells, as a sheet that contrasts can be made of."""
    table, settings = table_of(frame, labels.table.path), labels.settings
    cells = {column: dict(zip(values.index, values.tolist(), strict=True)) for column, values in table.cells.items()}
    sheet = Sheet(table, {name: [line] for name, line in zip(frame.index, table.cells.index, strict=True)}, cells)
    labelled = (*settings.factors, labels.donor_column, "sample", labels.type_column or "sample")
    numeric, factors = (
        tuple(filter(None, map(table.find, names))) for names in ((*settings.numeric, *numeric), labelled)
    )
    factors = tuple(name for name in factors if name not in numeric)
    return Columns(sheet, replace(settings, numeric=numeric, factors=factors), warnings)


def requests_of(labels: CellLabels, warnings: list[str]) -> Iterator[tuple[Request, bool]]:
    """Each request, and whether the user made it."""
    settings = labels.settings
    for option, names in (("--numeric", settings.numeric), ("--factors", settings.factors)):
        for name in names:
            labels.find(name, option)
    requests, notes = read_requests(labels.table.path, settings)
    warnings += notes
    if settings.contrasts:
        yield from ((request, True) for request in requests)
        return
    (request,) = requests
    is_named = bool(request.reference or request.target or request.all_levels or request.interaction)
    is_given = is_named or loose_key(request.variable) != CONDITION
    variable = labels.find(request.variable, "--variable") if is_given else labels.condition_column
    if variable and _spans_types(variable, labels):
        yield request, True
        return
    if not labels.type_column:
        raise InputError(
            f"{labels.table.path}: there is no column {settings.cell_type!r}, only {listed(labels.table.columns, 20)}. "
            "Name the column of cell types with --cell-type."
        )
    yield Request(source=request.source, variable=labels.type_column, blocking=request.blocking), False
    if variable:
        yield request, is_given


def _spans_types(column: str, labels: CellLabels) -> bool:
    """Whether the column tells cells apart, as types, states and pseudotime do, and not donors or treatments."""
    return column == labels.type_column or (column != labels.condition_column and labels.is_of_cells(column))


def comparisons_of(request: Request, labels: CellLabels, warnings: list[str]) -> Iterator[CellComparison]:
    def find(name: str) -> str:
        return name and labels.find(name, request.source)

    included = _included(request, labels)
    request = replace(
        request,
        variable=find(request.variable),
        interaction=find(request.interaction),
        blocking=tuple(dict.fromkeys(map(find, request.blocking))),
        exclude_column="",
        exclude_values=(),
    )
    if labels.type_column and len(labels.factor(labels.type_column).categories) > MAX_TYPES:
        raise InputError(
            f"{labels.table.path}: column {labels.type_column!r} has more than the limit of {MAX_TYPES} cell types. "
            "Name the right column with --cell-type."
        )
    if _is_against_rest(request, labels):
        yield from _against_rest(request, labels, included)
        return
    tested = [column for column in (request.variable, request.interaction) if column]
    questions = pose_questions(request, columns_of(_overview(tested, labels, included), labels, warnings))
    for question in questions:
        title = f"{request.id}_{question.title}" if request.id and len(questions) > 1 else request.id or question.title
        comparison = _comparison(title, request, question, labels, included)
        if not labels.type_column or any(_spans_types(column, labels) for column in tested):
            yield comparison
            continue
        types = labels.factor(labels.type_column)
        for code, name in enumerate(types.categories):
            level, names = np.where(types.codes == code, comparison.level, -1), comparison.names
            yield replace(comparison, title=f"{title}_in_{name}", level=level, names=[f"{name} {x}" for x in names])


def _included(request: Request, labels: CellLabels) -> np.ndarray:
    if not request.exclude_column:
        return np.ones(len(labels.table), bool)
    column = labels.find(request.exclude_column, request.source)
    factor = labels.factor(column)
    excluded = [match_level(name, list(factor.categories), column, request.source) for name in request.exclude_values]
    return ~np.asarray(factor.isin(excluded))


def _is_against_rest(request: Request, labels: CellLabels) -> bool:
    if request.all_levels or request.interaction or not _spans_types(request.variable, labels):
        return False
    if request.reference:
        levels = labels.factor(request.variable).categories
        return label_key(request.reference) == REST and REST not in map(label_key, levels)
    return request.variable == labels.type_column


def _against_rest(request: Request, labels: CellLabels, included: np.ndarray) -> Iterator[CellComparison]:
    types = labels.factor(request.variable)
    names = [types.categories[code] for code in np.unique(types.codes[included]) if code >= 0]
    if len(names) < 2:
        return
    chosen = [match_level(request.target, names, request.variable, request.source)] if request.target else names
    for name in chosen:
        rest, title = "the others" if label_key(name) == REST else REST, f"{name}_vs_{REST}"
        yield CellComparison(
            title=(request.id if len(chosen) == 1 else f"{request.id}_{title}") if request.id else title,
            request=replace(request, reference=rest, target=name),
            level=np.where(included & (types.codes >= 0), types == name, -1),
            levels=pd.DataFrame({request.variable: [rest, name]}),
            names=[f"not {name}" if len(names) > 2 else names[names[0] == name], name],
            cell_type=name,
        )


def _overview(tested: list[str], labels: CellLabels, included: np.ndarray) -> pd.DataFrame:
    """The distinct values of the tested columns."""
    values = labels.table.columns.loc[included, tested].replace([np.inf, -np.inf], np.nan).dropna().drop_duplicates()
    if values.empty:
        raise InputError(f"{labels.table.path}: no cell is left with a value for {listed(tested)}. Fill it in.")
    values = values.head(_ENOUGH_VALUES)
    values = values.apply(lambda column: column.map("{:.15g}".format) if column.dtype.kind == "f" else column)
    return values.set_axis([f"level {number}" for number in range(len(values))])


def _comparison(
    title: str, request: Request, question: DraftContrast, labels: CellLabels, included: np.ndarray
) -> CellComparison:
    variable = request.variable
    if question.kind == "numeric" and labels.is_of_cells(variable):
        alike = [labels.donor_column, "sample", labels.condition_column, *cell_factors(request, labels)]
        level = outer_thirds(np.where(included, labels.numbers(variable), np.nan), labels.codes(alike))
        names = [f"{side} {variable}" for side in ("low", "high")]
        return CellComparison(title, request, level, pd.DataFrame(index=range(2)), names, is_of_cells=True)
    wanted = {variable: [question.reference, question.target] if question.kind in ("two_groups", "interaction") else []}
    if question.kind != "numeric":
        request = replace(request, reference=question.reference, target=question.target)
    if question.interaction:
        second, *wanted[request.interaction] = question.interaction
        request = replace(request, interaction_reference=wanted[second][0], interaction_target=wanted[second][1])
    factors = {column: labels.factor(column) for column in wanted}
    for column, factor in factors.items():
        included = included & np.asarray(factor.isin(wanted[column] or factor.categories))
    rows, level = np.flatnonzero(included), np.full(len(included), -1)
    level[rows] = crossed((factor.codes[rows] for factor in factors.values()), len(rows))
    first = rows[np.unique(level[rows], return_index=True)[1]]
    levels = pd.DataFrame({column: np.asarray(factor[first]) for column, factor in factors.items()})
    names = [" ".join(row) for row in levels.itertuples(index=False)]
    return CellComparison(title, request, level, levels, names, alike_in=_crossing_types(level, list(wanted), labels))


def cell_factors(request: Request, labels: CellLabels) -> list[str]:
    """The blocking columns that label cells, such as the phase of the cell cycle."""
    return [name for name in request.blocking if labels.is_of_cells(name) and not is_measurement(name, labels)]


def is_measurement(column: str, labels: CellLabels) -> bool:
    numeric, factors = (map(labels.table.find, names) for names in (labels.settings.numeric, labels.settings.factors))
    is_number = labels.table.columns[column].dtype.kind in "iuf" and column != labels.type_column
    return column in numeric or (is_number and column not in factors)


def _crossing_types(level: np.ndarray, tested: list[str], labels: CellLabels) -> tuple[str, ...]:
    """The column of types, if the levels cut across them as a treatment does, and are not another naming of them."""
    column = labels.type_column
    if not column or column in tested or not any(_spans_types(name, labels) for name in tested):
        return ()
    cells = pd.crosstab(labels.factor(column).codes[level >= 0], level[level >= 0]).to_numpy()
    return (column,) if 2 * cells.min(axis=1).sum() >= cells.sum(axis=0).min() else ()
