"""Takes the cells of an .h5ad of cells by sites, which utrswitch or another program made."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from utrswitch.cells.barcodes import additions, match_samples, samples_of
from utrswitch.cells.found import FoundCells
from utrswitch.cells.h5ad import checked_counts, is_h5ad, read_blocks, read_var
from utrswitch.cells.labels import with_sheet
from utrswitch.cells.table import SAMPLE_COLUMNS, CellTable, as_labels, read_cell_table
from utrswitch.design.plan import Sample
from utrswitch.errors import InputError, counted, listed
from utrswitch.files.notes import Notes
from utrswitch.reference.region import Region
from utrswitch.settings.cells import CellSettings
from utrswitch.sites.count_table import site_features
from utrswitch.sites.placing import place_sites

LONE_SAMPLE = "sample"
_NEARLY_ALL = 0.95


def cells_of_matrix(
    path: Path, samples: Sequence[Sample], regions: Sequence[Region], settings: CellSettings
) -> FoundCells:
    """Without a sheet, `samples` is empty. A cell table, if given, chooses the cells and labels them anew."""
    if not is_h5ad(path):
        raise InputError(
            f"{path}: with --cells, --counts takes an .h5ad of cells by sites, and this is none. "
            "Save the matrix with anndata, or leave out --cells if its columns are samples."
        )
    notes, table = Notes(facts={"source": "matrix"}), read_cell_table(path)
    sites, is_kept = _sites(path, regions, settings), np.zeros(len(table), bool)
    rows = np.arange(len(table))
    if settings.cells:
        table, rows = _relabelled(table, read_cell_table(settings.cells), [each.name for each in samples], notes)
    samples = samples or [Sample(name, "", (), "auto", "", {}) for name in _sample_names(table, notes)]
    sample = _samples(table, [each.name for each in samples])
    if absent := [each.name for at, each in enumerate(samples) if at not in sample]:
        raise InputError(f"{path}: no cell is of sample {listed(absent)}. Take it out of the sample sheet.")
    if others := int((sample < 0).sum()):
        notes.warnings.append(
            f"{counted(others, 'cell')} of samples that the sheet does not list were left out. "
            "What to do: add those samples to the sheet if you want them."
        )
    is_kept[rows[sample >= 0]] = True
    table = with_sheet(table.take(np.flatnonzero(sample >= 0)), sample[sample >= 0], samples)
    sizes = table.columns["sample"].value_counts(sort=False)
    notes.facts.setdefault("samples", {name: {"listed": size, "matched": size} for name, size in sizes.items()})

    def blocks() -> Iterator[sparse.csr_matrix]:
        first = 0
        for block in checked_counts(read_blocks(path), path):
            kept = is_kept[first : (first := first + block.shape[0])]
            if block.shape != (len(kept), len(sites)):
                raise InputError(f"{path}: the matrix does not have a row a cell and a column a site. Save it again.")
            yield block if kept.all() else block[kept]

    return FoundCells(table.with_barcodes(_barcodes(table)), sites, blocks(), notes)


def _samples(table: CellTable, names: list[str]) -> np.ndarray:
    found = samples_of(table, names)
    if found is None and len(names) > 1:
        raise InputError(
            f"{table.path}: it does not say which sample each cell is from. Add a column 'sample' with {listed(names)}."
        )
    return np.zeros(len(table), int) if found is None else found


def _barcodes(table: CellTable) -> pd.Series:
    column = table.find("barcode")
    return table.columns[column].astype(str).astype("string[pyarrow]") if column else table.barcodes


def _sample_names(table: CellTable, notes: Notes) -> list[str]:
    if (column := table.find(*SAMPLE_COLUMNS)) and len(names := as_labels(table.columns[column]).dropna().unique()):
        return sorted(names)
    if len(endings := additions(table.barcodes).categories) > 1:
        notes.warnings.append(
            f"The matrix has no column 'sample', so it was taken as one, though its barcodes have {listed(endings)} "
            "added. What to do: if these are several libraries, name them in a column 'sample' of obs."
        )
    return [LONE_SAMPLE]


def _relabelled(own: CellTable, table: CellTable, names: list[str], notes: Notes) -> tuple[CellTable, np.ndarray]:
    """The matrix's cells that `table` lists, with the columns of both, and their rows in the matrix."""
    if own.barcodes.is_unique and table.barcodes.is_unique and table.barcodes.isin(own.barcodes).mean() > _NEARLY_ALL:
        place = pd.Index(own.barcodes).get_indexer(pd.Index(table.barcodes))
        if lacking := int((place < 0).sum()):
            notes.warnings.append(
                f"The matrix lacks {counted(lacking, 'cell')} of the cell table. What to do: nothing, if they were "
                "filtered out of it."
            )
    else:
        names = names or _sample_names(own, notes)
        of_matrix, of_table = _samples(own, names), _samples(table, names)
        barcodes, place = _barcodes(own), np.full(len(table), -1)
        present = {name: partial(barcodes.__getitem__, of_matrix == at) for at, name in enumerate(names)}
        for at, each in enumerate(match_samples(table, of_table, present, notes)):
            place[each.rows] = np.flatnonzero(of_matrix == at)[each.places]
    order = np.argsort(place)[np.count_nonzero(place < 0) :]
    kept, table = own.take(place[order]), table.take(order)
    return replace(kept.with_columns(table.columns), path=table.path, planes=kept.planes | table.planes), place[order]


def _sites(path: Path, regions: Sequence[Region], settings: CellSettings) -> pd.DataFrame:
    var = read_var(path)
    ids = pd.DataFrame({"feature_id": var.index.astype(str)})
    sites = site_features(ids.join(var.reset_index(drop=True).drop(columns="feature_id", errors="ignore")), path)
    if "position" not in sites:
        raise InputError(
            f"{path}: it must be cells by poly(A) sites, with chrom, strand and position in var, which has only "
            f"{listed(var.columns) or 'names'}. A matrix of genes cannot show 3'UTRs: start from the BAM."
        )
    has_genes = "gene_id" in sites and sites["gene_id"].notna().any()
    if regions:
        placed = place_sites(sites, regions, settings.max_downstream, settings.chrom_aliases, path)
        sites = placed.assign(**sites[["gene_id", "gene_name"]]) if has_genes else placed
    elif not has_genes or (sites["strand"] == ".").all():
        raise InputError(f"{path}: var does not give each site's gene_id and strand. Add them, or give --annotation.")
    own = {name: var[name].to_numpy(object) for name in ("region_id", "kind") if name in var and name not in sites}
    return sites.assign(position=sites["position"] + 1, **own)
