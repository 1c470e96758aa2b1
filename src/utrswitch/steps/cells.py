"""From single cells to a count table of their sums, and a plan for the steps that test it."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from utrswitch.cells.design import CellDesign
from utrswitch.cells.found import FoundCells
from utrswitch.cells.from_libraries import cells_of_libraries, listed_samples
from utrswitch.cells.from_matrix import cells_of_matrix
from utrswitch.cells.h5ad import read_blocks, write_annotations, write_counts
from utrswitch.cells.labels import CellLabels, with_sheet
from utrswitch.cells.score import LengthScore
from utrswitch.cells.sums import Summer
from utrswitch.cells.table import drawn_plane, read_cell_table
from utrswitch.cells.tenx import write_tenx
from utrswitch.design.plan import Plan
from utrswitch.design.plan_file import read_plan, write_plan
from utrswitch.errors import InputError, UsageError, counted
from utrswitch.files.notes import Notes, write_notes
from utrswitch.files.result_tables import write_table
from utrswitch.files.writing import replacing
from utrswitch.reference.regions_file import read_regions
from utrswitch.results.run_file import refuse_finished_run
from utrswitch.settings.cells import CellSettings
from utrswitch.steps.sites import find_sites

log = logging.getLogger(__name__)

MATRIX = "cells.h5ad"
SCORE = "utr_length_score"


def check_cells(plan: Plan, settings: CellSettings) -> None:
    """Hold the cell table against the sheet and the design, before any BAM is read."""
    if plan.assay == "counts" or not settings.cells:
        return
    table = read_cell_table(settings.cells)
    if (sample := listed_samples(table, plan.samples)) is not None:
        rows = np.flatnonzero(sample >= 0)
        CellDesign(CellLabels(with_sheet(table.take(rows), sample[rows], plan.samples), settings))


def refuse_own_matrix(outdir: Path, settings: CellSettings) -> None:
    for given in filter(None, (settings.counts, settings.cells)):
        if given.resolve() == (outdir / MATRIX).resolve():
            raise InputError(f"{given}: the results would take the place of this file. Give another --outdir.")


def sum_cells(
    plan: Path,
    outdir: Path,
    settings: CellSettings,
    *,
    regions: Path | None = None,
    coverage: Path | None = None,
    libraries: Path | None = None,
) -> Notes:
    """Write cells.h5ad, cells/, sites.tsv with a column a sum, and the plan.json whose samples those sums are."""
    refuse_finished_run(outdir)
    planned = read_plan(plan)
    refuse_own_matrix(outdir, settings)
    found, site_notes = _find(plan, planned, regions, coverage, libraries, settings)
    labels = CellLabels(found.table, settings)
    design = CellDesign(labels, found.library_types)
    summed = design.plan(planned)
    names = [sample.name for sample in summed.samples]
    summer = Summer([design.sums[name] for name in names], len(found.table), len(found.sites))
    with replacing(outdir / MATRIX) as scratch:
        cells = _write_matrices(found, summer, scratch, outdir, settings)
    genes = pd.factorize(found.sites["gene_id"], use_na_sentinel=False)[0]
    counts = pd.DataFrame(summer.table(genes), columns=names, copy=False)
    write_table(pd.concat([found.sites, counts], axis=1, copy=False), outdir / "sites.tsv", digits=9)
    plane, coordinates = drawn_plane(found.table)
    write_table(pd.concat([_labels(labels), cells, coordinates], axis=1), outdir / "cells" / "scores.tsv", digits=4)
    notes = Notes(found.notes.warnings + design.warnings, found.notes.facts | _facts(design) | {"embedding": plane})
    if site_notes:
        write_notes(outdir, "sites", site_notes)
    write_notes(outdir, "cells", notes)
    write_plan(summed, outdir / "plan.json")
    log.info("Counted %s at %s.", counted(len(found.table), "cell"), counted(len(found.sites), "poly(A) site"))
    return notes


def _find(
    path: Path, plan: Plan, regions: Path | None, coverage: Path | None, libraries: Path | None, settings: CellSettings
) -> tuple[FoundCells, Notes | None]:
    """Also returns the notes on the sites, if they were called here."""
    if not plan.cells:
        raise UsageError(f"{path}: this plan is not for cells. Make it with --cells, or with an .h5ad as --counts.")
    if settings.counts:
        return cells_of_matrix(settings.counts, plan.samples, read_regions(regions) if regions else [], settings), None
    if not (settings.cells and coverage):
        raise UsageError("Give --cells and --coverage, or an .h5ad as --counts.")
    table = read_cell_table(settings.cells)
    # A site of one cell type may be in one library alone, so no library need repeat another's sites.
    apart = replace(plan, samples=tuple(replace(sample, condition=sample.name) for sample in plan.samples))
    caller, called, sites, notes = find_sites(apart, coverage, regions, settings, libraries)
    return cells_of_libraries(table, plan.samples, caller, called, sites), notes


def _write_matrices(
    found: FoundCells, summer: Summer, matrix: Path, outdir: Path, settings: CellSettings
) -> pd.DataFrame:
    """Pass over the counts twice: to store and sum them, then to score and export them. Returns a row a cell."""
    table, sites = found.table, found.sites
    totals, values, molecules, scores = np.zeros(len(sites)), [], list[np.ndarray](), []

    def tally(block: sparse.csr_matrix) -> sparse.csr_matrix:
        summer.add(sum(map(len, molecules)), block)
        molecules.append(block @ np.ones(len(sites)))
        values.append(block.nnz)
        totals[:] += np.bincount(block.indices, block.data, len(sites))
        return block

    def scored(block: sparse.csr_matrix) -> sparse.csr_matrix:
        scores.append(score.of(block))
        return block

    write_counts(matrix, map(tally, found.blocks))
    score, names = LengthScore(sites, totals, len(table)), table.names
    write_annotations(matrix, {"var": sites.set_index("feature_id"), "obsm": table.planes})
    blocks = map(scored, read_blocks(matrix))
    write_tenx(outdir / "cells" / "matrix", blocks, names, sites, sum(values), settings.workers)
    cells = pd.DataFrame({"molecules": np.concatenate(molecules), "score": np.concatenate(scores)})
    obs = table.columns.assign(**{SCORE: cells["score"]}).set_axis(names)
    write_annotations(matrix, {"obs": obs})
    return cells


def _labels(labels: CellLabels) -> pd.DataFrame:
    types = labels.factor(labels.type_column) if labels.type_column else None
    return labels.table.columns[["sample", "barcode"]].assign(donor=labels.factor(labels.donor_column), cell_type=types)


def _facts(design: CellDesign) -> dict[str, object]:
    labels, contrasts = design.labels, design.contrasts
    by_cells = any(facts["replicates"] == "cells" for facts in contrasts.values())
    return {
        "cells": len(labels.table),
        "cell_type": labels.type_column,
        "types": list(labels.factor(labels.type_column).categories) if labels.type_column else [],
        "donor": labels.donor_column,
        "donors": len(design.donors.categories),
        "min_cells": labels.settings.min_cells,
        "replicates": "cells" if by_cells else "samples" if labels.donor_column == "sample" else "donors",
        "type_contrasts": {facts["cell_type"]: name for name, facts in contrasts.items() if facts["cell_type"]},
        "contrasts": contrasts,
        "dropped_sums": list(design.too_few),
    }
