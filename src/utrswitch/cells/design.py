"""Turns comparisons of cells into contrasts between sums of cells, which the tests take as samples."""

import hashlib
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from utrswitch.cells.comparisons import (
    CellComparison,
    cell_factors,
    columns_of,
    comparisons_of,
    is_measurement,
    requests_of,
)
from utrswitch.cells.labels import CellLabels
from utrswitch.cells.replicates import CellSum, Replicates, choose_replicates
from utrswitch.coverage.checks.library_types import allow_for_types
from utrswitch.design.contrasts import MAX_CONTRASTS, Request
from utrswitch.design.matrix import resolve_contrasts
from utrswitch.design.plan import Contrast, Plan, Sample
from utrswitch.errors import InputError, counted, listed
from utrswitch.files.names import distinct_names, is_taken

SUMS_PER_SHARD = 200


def _differs(column: str, sums: dict[str, CellSum], labels: CellLabels) -> bool:
    """Whether any sum's cells differ in the column."""
    return any(labels.table.columns[column].iloc[each.cells].nunique() > 1 for each in sums.values())


class CellDesign:
    """The sums that the contrasts need, each once."""

    def __init__(self, labels: CellLabels, library_types: Mapping[str, str] | None = None) -> None:
        """`library_types` says how each sample was made and read."""
        self._library_types = library_types or {}
        self.labels, self.donors = labels, labels.factor(labels.donor_column)
        self.sums: dict[str, tuple[CellSum, list[CellSum]]] = {}  # by name, with the sums that it is balanced against
        self.warnings: list[str] = []
        self._samples: dict[bytes, Sample] = {}
        self._found: list[tuple[Contrast, dict[str, Any]]] = []
        self.too_few: dict[str, None] = {}
        self._unpaired: dict[str, None] = {}
        for request, is_given in requests_of(labels, self.warnings):
            self._serve(request, is_given)
        if not self._found:
            self._add_donors()
        self._name_folders()
        self._warn()

    @property
    def contrasts(self) -> dict[str, dict[str, Any]]:
        """How each was tested."""
        return {contrast.id: facts for contrast, facts in self._found}

    def plan(self, earlier: Plan) -> Plan:
        samples = sorted(
            (each for each in self._samples.values() if each.name in self.sums), key=lambda each: each.name
        )
        files = distinct_names([sample.name for sample in samples], ascii_only=True)
        return Plan(
            assay="cells",
            samples=tuple(replace(sample, file_name=file) for sample, file in zip(samples, files, strict=True)),
            contrasts=tuple(contrast for contrast, _ in self._found),
            shards=math.ceil(len(samples) / SUMS_PER_SHARD),
            warnings=earlier.warnings,
        )

    def _serve(self, request: Request, is_given: bool) -> None:
        """A comparison that some types cannot serve is left out for them. One that nothing can serve stops the run."""
        before, failures = len(self._found), {}
        try:
            for comparison in comparisons_of(request, self.labels, self.warnings):
                try:
                    self._add(comparison)
                except InputError as error:
                    failures[comparison.title] = str(error).removeprefix(f"{request.source}: ")
                if len(self._found) > MAX_CONTRASTS:
                    break
        except InputError as error:
            if is_given or request.variable == self.labels.type_column:
                raise
            reason = str(error).removeprefix(f"{request.source}: ")
            self.warnings.append(f"The conditions were not compared. What to do: say {reason}")
        if len(self._found) > MAX_CONTRASTS:
            raise InputError(f"{request.source}: this makes more than the limit of {MAX_CONTRASTS:,} contrasts.")
        if is_given and len(self._found) == before:
            reasons = (f"{title} cannot be tested: {why}" for title, why in failures.items())
            raise InputError(f"{request.source}: " + next(reasons, f"all cells have the same {request.variable!r}."))
        for reason in dict.fromkeys(failures.values()):
            titles = [title for title, why in failures.items() if why == reason]
            self.warnings.append(f"Not tested: {listed(titles)}. {reason[0].upper()}{reason[1:]}")

    def _add(self, comparison: CellComparison) -> None:
        labels, request = self.labels, comparison.request
        factors = cell_factors(request, labels)
        alike = [labels.condition_column, *factors, *comparison.alike_in]
        alike = [column for column in alike if column not in (request.variable, request.interaction)]
        groupings = [labels.codes(["sample", *alike]), labels.codes(alike)]
        least = labels.settings.min_cells
        chosen = choose_replicates(comparison.level, self.donors.codes, groupings, least, labels.lots)
        self.too_few |= {
            f"{self.donors.categories[donor]} {comparison.names[at]}": None for donor, at in chosen.too_few
        }
        needed = len(comparison.names) if request.interaction else 2
        if len({each.level for each in chosen.sums}) < needed:
            raise InputError(
                f"a side has no donor with {counted(least, 'cell')} to compare. "
                "What to do: merge rare types with their kin, or lower --min-cells."
            )
        sums = dict(sorted(self._named(chosen, comparison.names).items(), key=lambda item: item[0]))
        contrast = self._contrast(comparison, {name: each for name, (each, _) in sums.items()}, chosen.paired)
        contrast = self._allowing_for_libraries(contrast, {name: each for name, (each, _) in sums.items()})
        is_within = chosen.paired or any(each.split for each in chosen.sums)
        if factors and not is_within:
            self.warnings.append(
                f"Comparisons between donors are not adjusted for {listed(factors)}, which differs between a donor's "
                "cells. What to do: to compare like with like, make it part of the cell type."
            )
        if request.variable != labels.type_column:
            self._unpaired |= dict.fromkeys(self.donors.categories[chosen.unpaired])
        balanced = [*factors, *comparison.alike_in] * is_within
        replicates = "cells" if chosen.sums[0].split else "donors" if len(sums) > needed else "none"
        facts = {"replicates": replicates, "paired": chosen.paired, "cell_type": comparison.cell_type}
        self._found.append((replace(contrast, id=comparison.title, blocking=(*contrast.blocking, *balanced)), facts))
        self.sums |= sums

    def _named(self, chosen: Replicates, levels: list[str]) -> dict[str, tuple[CellSum, list[CellSum]]]:
        """The same cells with the same weights are the same sum, in whichever contrast."""
        named = {}
        taken = {sample.name for sample in self._samples.values()}
        for each in chosen.sums:
            fellows = [other for other in chosen.sums if other.balance == each.balance is not None]
            digests = [hashlib.sha1(b"|".join(map(bytes, one.parts))).digest() for one in (each, *fellows)]
            key = digests[0] + b"".join(sorted(digests[1:]))
            if key not in self._samples:
                donor = self.donors.categories[each.donor]
                stem = name = " ".join(f"{donor} {levels[each.level]} {each.split or ''}".split())
                for number in range(2, len(taken) + 3):
                    if name not in taken:
                        break
                    name = f"{stem} ({number})"
                taken.add(name)
                covariates = {"donor": donor, "cells": str(len(each.cells))}
                self._samples[key] = Sample(name, "", (), "auto", levels[each.level], covariates)
            named[self._samples[key].name] = each, fellows
        return named

    def _contrast(self, comparison: CellComparison, sums: dict[str, CellSum], is_paired: bool) -> Contrast:
        labels, request = self.labels, comparison.request
        sheet = comparison.levels.iloc[[each.level for each in sums.values()]].set_axis(list(sums))
        skipped = (labels.donor_column, request.variable, request.interaction, *cell_factors(request, labels))
        blocking = [column for column in request.blocking if column not in skipped]
        measured = [name for name in blocking if is_measurement(name, labels) and _differs(name, sums, labels)]
        measured += [request.variable] * comparison.is_of_cells
        for column in measured:
            values = labels.numbers(column)
            sheet[column] = [f"{pd.Series(values[each.cells]).mean():.6g}" for each in sums.values()]
        for column in set(blocking) - set(measured):
            factor = labels.factor(column)
            sheet[column] = ["+".join(sorted(factor[each.cells].dropna().unique())) for each in sums.values()]
        if (gaps := sheet[sorted(blocking)].isin(["", "nan"])).any(axis=None):
            name, column = gaps.stack().idxmax()
            raise InputError(f"the cells of {name!r} have no {column!r}. What to do: fill it in.")
        if is_paired:
            sheet[labels.donor_column] = self.donors.categories[[each.donor for each in sums.values()]]
            blocking.append(labels.donor_column)
        numeric = tuple(measured) + (request.variable,) * (not request.reference)
        notes: list[str] = []
        (contrast,) = resolve_contrasts(
            [replace(request, id=comparison.title, blocking=tuple(blocking))], columns_of(sheet, labels, notes, numeric)
        )
        self.warnings += [note for note in notes if not note.startswith("Only one sample")]
        if comparison.is_of_cells:
            return replace(contrast, side=tuple(2 * each.level - 1 for each in sums.values()))
        return contrast

    def _allowing_for_libraries(self, contrast: Contrast, sums: dict[str, CellSum]) -> Contrast:
        if len(set(self._library_types.values())) < 2:
            return contrast
        sample = self.labels.factor("sample")
        types = {
            name: " and ".join(sorted({self._library_types[library] for library in sample[each.cells].unique()}))
            for name, each in sums.items()
        }
        plan, warnings = allow_for_types(Plan("cells", (), (contrast,), 1), types)
        self.warnings += warnings
        return plan.contrasts[0]

    def _add_donors(self) -> None:
        """With nothing to compare, each donor's usage is still reported."""
        donor = self.donors.codes
        sums = [CellSum(code, 0, [np.flatnonzero(donor == code)]) for code in range(len(self.donors.categories))]
        if not sums:
            raise InputError(f"{self.labels.table.path}: no cell has a {self.labels.donor_column!r}. Fill it in.")
        self.sums |= self._named(Replicates(sums), ["all cells"])

    def _name_folders(self) -> None:
        titles = [contrast.id for contrast, _ in self._found]
        if repeated := sorted({title for title in titles if titles.count(title) > 1}):
            raise InputError(f"Two contrasts would share the folder {listed(repeated, 1)}. Give each its own id.")
        folders = [folder + "_" * is_taken(folder) for folder in distinct_names(titles)]
        self._found = [
            (replace(contrast, id=folder), facts)
            for (contrast, facts), folder in zip(self._found, folders, strict=True)
        ]

    def _warn(self) -> None:
        labels = self.labels
        if self.too_few:
            self.warnings.append(
                f"{counted(len(self.too_few), 'sum')} had under {counted(labels.settings.min_cells, 'cell')} to "
                f"compare, and took no part: {listed(self.too_few)}. What to do: nothing, unless you need those "
                "types. Then merge them with their kin, or lower --min-cells."
            )
        if self._unpaired:
            self.warnings.append(
                f"Some paired contrasts left out {listed(self._unpaired)}, who had cells on one side only. "
                "What to do: nothing, unless a donor's name is spelt in two ways."
            )
        if homeless := int((self.donors.codes < 0).sum()):
            self.warnings.append(
                f"{counted(homeless, 'cell')} of no single {labels.donor_column} took no part in the tests. "
                "What to do: nothing, if they are doublets or could not be assigned."
            )
        if any(facts["replicates"] == "cells" for _, facts in self._found):
            self.warnings.append(
                f"All cells are of one {labels.donor_column}, so variation was measured between sets of its cells. "
                f"The calls are about this {labels.donor_column} alone, and may not hold in others. What to do: add "
                "samples from more donors or, if the library pools several, name them in a column 'donor'."
            )
        self.warnings = list(dict.fromkeys(self.warnings))
