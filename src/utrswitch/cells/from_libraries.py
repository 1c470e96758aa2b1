"""Finds the cells of a table in their libraries, and counts them."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from utrswitch.cells.barcodes import additions, match, match_samples, samples_of
from utrswitch.cells.found import FoundCells
from utrswitch.cells.labels import with_sheet
from utrswitch.cells.molecules import CellCounter, molecules_by_barcode
from utrswitch.cells.table import CellTable
from utrswitch.coverage.checks.library_types import library_types
from utrswitch.coverage.library import Library
from utrswitch.coverage.sample_file import read_header
from utrswitch.design.plan import Sample
from utrswitch.errors import InputError, listed
from utrswitch.files.notes import Notes
from utrswitch.sites.calling import Called, Caller

_EMPTY_DROPLET = 0.05  # of the molecules of a typical full one
_MOST_ARE_FULL = 0.6


def listed_samples(table: CellTable, samples: Sequence[Sample]) -> np.ndarray | None:
    """Each cell's sample. None if the barcodes only number the samples, so that the reads must tell which is which."""
    names = [sample.name for sample in samples]
    found = samples_of(table, names)
    if found is None:
        endings = len(additions(table.barcodes).categories)
        if endings < len(names):
            raise _no_samples(table, names)
        return np.zeros(len(table), int) if endings == 1 else None
    if absent := sorted(set(range(len(names))) - set(np.unique(found).tolist())):
        raise InputError(
            f"{table.path}: no cell is of sample {listed(names[at] for at in absent)}. "
            "Add its cells, or take it out of the sample sheet."
        )
    return found


def _no_samples(table: CellTable, names: Sequence[str]) -> InputError:
    return InputError(
        f"{table.path}: it does not say which sample each cell is from, and a barcode can occur in several. "
        f"Add a column 'sample' with the sheet's names: {listed(names)}."
    )


def cells_of_libraries(
    table: CellTable, samples: Sequence[Sample], caller: Caller, called: Sequence[Called], sites: pd.DataFrame
) -> FoundCells:
    """`sites` is sites.tsv."""
    libraries, notes = caller.libraries, Notes(facts={"source": "alignments"})
    for library in libraries:
        if not library.has_cells:
            raise InputError(
                f"Sample {library.name!r} has no cell barcodes. Give the BAM that Cell Ranger or STARsolo wrote, with "
                "its CB tags. A per-sample file of utrswitch 0.1.0 kept none: read its BAM again."
            )
    sample = listed_samples(table, samples)
    if sample is None:
        sample = _by_their_reads(table, libraries, sorted({part.chrom for part in called}), notes)
    matches = match_samples(table, sample, {library.name: library.barcodes for library in libraries}, notes)
    rows = np.concatenate([each.rows for each in matches])
    found = with_sheet(table.take(rows), sample[rows], samples)
    found = found.with_barcodes(pd.concat([each.barcodes for each in matches], ignore_index=True))

    def blocks() -> Iterator[sparse.csr_matrix]:
        counter = CellCounter(caller, called, sites)
        for number, (library, each) in enumerate(zip(libraries, matches, strict=True)):
            row_of_barcode = np.full(each.size, -1)
            row_of_barcode[each.places] = np.arange(len(each.places))
            block, totals = counter.count(number, row_of_barcode)
            if np.quantile(totals[each.places], 0.9) < _least_full(totals):
                raise InputError(
                    f"{table.path}: the cells that it lists for sample {library.name!r} are empty droplets in that "
                    "library. Check that the samples are not mixed up between the cell table and the sample sheet."
                )
            notes.facts["samples"][library.name]["share_in_cells"] = round(totals[each.places].sum() / totals.sum(), 4)
            yield block

    headers = [read_header(library.path) for library in libraries]
    types = None if caller.settings.ignore_library_types else library_types(libraries, headers)
    return FoundCells(found, sites.iloc[:, : -len(libraries)].reset_index(drop=True), blocks(), notes, types)


def _least_full(totals: np.ndarray) -> float:
    """Barcodes with fewer molecules are those of empty droplets."""
    return float(_EMPTY_DROPLET * np.quantile(totals, 0.5, weights=totals + 1e-9, method="inverted_cdf"))


def _by_their_reads(table: CellTable, libraries: Sequence[Library], chroms: Sequence[str], notes: Notes) -> np.ndarray:
    """Give each ending, such as -2, to the one library in which its barcodes are cells, or to none."""
    groups = additions(table.barcodes)
    shares = np.zeros((len(groups.categories), len(libraries)))
    for number, library in enumerate(libraries):
        present = pd.Series(library.barcodes(), dtype="string[pyarrow]")
        totals = molecules_by_barcode(library, chroms, len(present))
        full = present[totals >= _least_full(totals)]
        for code in range(len(shares)):
            shares[code, number] = np.mean(match(table.barcodes[groups.codes == code], full, library.name) >= 0)
    names = [library.name for library in libraries]
    best = np.where(shares.max(axis=1) >= _MOST_ARE_FULL, shares.argmax(axis=1), -1)
    if len(set(best) - {-1}) < len(names) or ((shares >= _MOST_ARE_FULL).sum(axis=1) > 1).any():
        raise _no_samples(table, names)
    endings = zip(groups.categories, best, strict=True)
    notes.facts["samples_by_ending"] = {ending: names[at] for ending, at in endings if at >= 0}
    return np.asarray(best[groups.codes])
