"""Reads a results folder, for the later steps and for anyone's notebook."""

import os
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from utrswitch.design.plan import Contrast
from utrswitch.design.plan_file import read_plan
from utrswitch.errors import InputError
from utrswitch.files.notes import Notes, read_notes
from utrswitch.files.result_tables import read_rows_of, read_table, unguard
from utrswitch.reference.gene_index import GeneIndex
from utrswitch.reference.region import Region
from utrswitch.reference.regions_file import read_regions
from utrswitch.settings.base import as_path

if TYPE_CHECKING:
    from utrswitch.coverage.library import Library

SWITCHES = ("shortened", "lengthened")
FATES = {"shortened": "lost", "lengthened": "gained"}  # of the segment past the site
# Rows that are no loss: --events leaves their kind out, or their reads count in another row of the gene.
SET_ASIDE = ("event_not_requested", "tested_with_its_gene")
UTR_EVENTS = ("tandem", "unclassified")
COUNTS = "normalised_counts.tsv"
KNOWN_SITES = "known_sites.tsv"
_OVERVIEW_BYTES = 25_000_000
_TEXT_COLUMNS = (
    *("level", "genes", "list", "contrast", "first", "second", "source", "description", "name"),
    *("cell_type", "donor", "entrez_id"),
)


class Results:
    """The tables of one run, each read when first asked for. A table that the run did not write is None.

    >>> results = Results("results")
    >>> results.switches("treated_vs_control").query("call == 'shortened'")
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = as_path(folder)
        if not (self.folder / "plan.json").is_file():
            raise InputError(
                f"{self.folder.resolve()}: this is not a results folder, as it has no plan.json. "
                "Give the --outdir of a run."
            )
        self.plan = read_plan(self.folder / "plan.json")
        self._tables: dict[Path, pd.DataFrame | None] = {}

    def table(self, *parts: str) -> pd.DataFrame | None:
        """Any table, by its path inside the folder. Callers share it, so copy it before changing it."""
        path = self.folder.joinpath(*parts)
        if path not in self._tables:
            self._tables[path] = read_table(path, text=_TEXT_COLUMNS) if path.is_file() else None
        return self._tables[path]

    def contrast(self, name: str | None = None) -> Contrast:
        """The contrast of this name, or the first."""
        for contrast in self.plan.contrasts:
            if name in (None, contrast.id):
                return contrast
        known = ", ".join(contrast.id for contrast in self.plan.contrasts) or "none"
        raise InputError(f"{self.folder}: there is no contrast {name or 'to use'}. This run's contrasts: {known}.")

    def switches(self, contrast: str | None = None) -> pd.DataFrame | None:
        return self.table(self.contrast(contrast).id, "switches.tsv")

    def mbeta(self, contrast: str | None = None) -> pd.DataFrame | None:
        return self.table(self.contrast(contrast).id, "mbeta.tsv")

    def sample_usage(self, contrast: str | None = None) -> pd.DataFrame | None:
        return self.table(self.contrast(contrast).id, "sample_usage.tsv")

    @cached_property
    def switch_tables(self) -> dict[str, pd.DataFrame]:
        """switches.tsv of each contrast that has one."""
        tables = {contrast.id: self.switches(contrast.id) for contrast in self.plan.contrasts}
        return {name: table for name, table in tables.items() if table is not None}

    def rows_of(self, region_id: str, *parts: str) -> pd.DataFrame | None:
        """One region's rows of a table that is too long, in a cohort, to read whole."""
        path = self.folder.joinpath(*parts)
        return read_rows_of(path, region_id, _TEXT_COLUMNS) if path.is_file() else None

    @cached_property
    def usage_overview(self) -> pd.DataFrame | None:
        """usage.tsv or, of a large cohort, as many evenly spaced rows of it as fit in a little memory."""
        path = self.folder / "usage.tsv"
        if not path.is_file():
            return None
        step = 1 + path.stat().st_size // _OVERVIEW_BYTES
        return read_table(path, _TEXT_COLUMNS, lambda lines: islice(lines, 0, None, step))

    @cached_property
    def utr_usage(self) -> np.ndarray:
        """Regions by samples, of the rows of `usage_overview` that tell the length of a 3'UTR."""
        table = self.usage_overview
        if table is not None and "event" in table.columns[: -len(self.plan.samples)]:
            table = table[table["event"].isin(UTR_EVENTS)]
        return self.sample_values(table)

    def usage_matrix(self, region_ids: Sequence[str], contrast: Contrast | None) -> pd.DataFrame:
        """These regions by samples: at the contrast's site, or with no contrast at the site chosen blind to labels."""
        regions = pd.Index(region_ids)
        samples = pd.Index(contrast.samples if contrast else [sample.name for sample in self.plan.samples])
        values = np.full((len(regions), len(samples)), np.nan)
        if contrast and (path := self.folder / contrast.id / "sample_usage.tsv").is_file():
            _fill_usage(path, regions, samples, values)
        elif not contrast and len(regions):
            table = self.rows_of(regions[0], "usage.tsv") if len(regions) == 1 else self.usage_overview
            if table is not None:
                places = regions.get_indexer(table["region_id"])
                values[places[places >= 0]] = self.sample_values(table)[places >= 0]
        return pd.DataFrame(values, regions, samples)

    def gene_sites(self, gene_id: str) -> tuple[np.ndarray, np.ndarray]:
        """The positions of a gene's counted sites, and sites by samples of reads (normalised, in old runs)."""
        places, positions, counts = self._counted_sites
        own = places.get(gene_id, np.empty(0, int))
        return positions[own], counts[own]

    @cached_property
    def _counted_sites(self) -> tuple[dict[str, np.ndarray], np.ndarray, np.ndarray]:
        table = self.table(COUNTS)
        if table is None or "position" not in table:
            return {}, np.empty(0, int), np.empty((0, len(self.plan.samples)))
        table = table[table["position"].notna()]
        counts = self.sample_values(table) * (1 if self.library_factors is None else self.library_factors)
        return table.groupby(gene_columns(table)["gene_id"]).indices, table["position"].to_numpy(np.int64), counts

    @cached_property
    def library_factors(self) -> np.ndarray | None:
        """What turns each sample's normalised counts back into reads. Release 0.1.0 did not keep it."""
        factors = self.facts("mbeta").get("library_factors")
        return np.array([factors[sample.name] for sample in self.plan.samples]) if factors else None

    @cached_property
    def library_sizes(self) -> np.ndarray:
        """How deeply each sample was sequenced, in any one unit; all 1 if that is unknown, or already evened out."""
        fragments = [library.qc.get("fragments") for library in self.libraries.values()]
        sizes = np.array(fragments, float) if fragments else self.library_factors
        return sizes if sizes is not None and (sizes > 0).all() else np.ones(len(self.plan.samples))

    def sample_values(self, table: pd.DataFrame | str | None) -> np.ndarray:
        """Rows by samples, in the plan's order, of a table (or its name) that ends in a column a sample."""
        table = self.table(table) if isinstance(table, str) else table
        if table is None:
            return np.empty((0, len(self.plan.samples)))
        values = table.iloc[:, -len(self.plan.samples) :].to_numpy()
        if values.dtype == object:  # a sample is named like a column of text
            values = np.where(values == "NA", np.nan, values)
        return values.astype(float, copy=False)

    @cached_property
    def notes(self) -> dict[str, Notes]:
        return read_notes(self.folder)

    def facts(self, step: str) -> dict:
        return self.notes.get(step, Notes()).facts

    def shift(self, contrast: str) -> dict[str, float]:
        """The mean change in usage: whichever of shift, shift_low and shift_high the run could estimate."""
        facts = self.facts("changepoint").get("contrasts", {}).get(contrast) or {}
        return {name: value for name, value in facts.items() if value is not None}

    @cached_property
    def regions(self) -> dict[str, Region]:
        path = self.folder / "regions.tsv"
        return {region.region_id: region for region in read_regions(path)} if path.is_file() else {}

    @cached_property
    def libraries(self) -> "dict[str, Library]":
        """Each sample's reads, by name; empty for a count table or sums of cells, or if coverage/ was left behind."""
        from utrswitch.coverage.checks.library_set import load_libraries
        from utrswitch.settings.coverage import LibrarySettings

        coverage, inspected = self.folder / "coverage", self.folder / "libraries.json"
        if self.plan.assay == "cells" or not (coverage.is_dir() and inspected.is_file()):
            return {}
        libraries, _ = load_libraries(self.plan, list(self.regions.values()), coverage, inspected, LibrarySettings())
        return {library.name: library for library in libraries}

    @cached_property
    def genes(self) -> pd.DataFrame:
        """gene_id and gene_name of every gene in the run, tested or not."""
        tables = [*self.switch_tables.values(), self.table(COUNTS)]
        if not self.switch_tables:
            tables += [self.table("regions.tsv" if (self.folder / "regions.tsv").is_file() else "usage.tsv")]
        named = [gene_columns(table) for table in tables if table is not None]
        if not named:
            return pd.DataFrame({"gene_id": [], "gene_name": []}, dtype=str)
        return pd.concat(named).drop_duplicates("gene_id").sort_values("gene_id", ignore_index=True)

    @cached_property
    def gene_index(self) -> GeneIndex:
        """Finds rows of `genes` by ID, symbol or Entrez ID."""
        names = [self.genes["gene_id"].tolist(), self.genes["gene_name"].tolist()]
        if (regions := self.table("regions.tsv")) is not None and "entrez_id" in regions:
            entrez = regions[regions["entrez_id"] != "NA"].groupby("gene_id")["entrez_id"].first()
            names.append(self.genes["gene_id"].map(entrez).fillna(self.genes["gene_id"]).tolist())
        return GeneIndex(zip(*names, strict=True))


def _fill_usage(path: Path, regions: pd.Index, samples: pd.Index, values: np.ndarray) -> None:
    """Read sample_usage.tsv piece by piece, since a cohort's has millions of rows."""
    import pyarrow as pa
    from pyarrow import csv

    def places(names: pa.DictionaryArray, among: pd.Index) -> np.ndarray:
        return among.get_indexer(list(map(unguard, names.dictionary.to_pylist())))[names.indices.to_numpy()]

    name = pa.dictionary(pa.int32(), pa.string())
    types = {"region_id": name, "sample": name, "usage": pa.float64()}
    columns = csv.ConvertOptions(column_types=types, include_columns=list(types))
    with pa.OSFile(str(path)) as file:
        for piece in csv.open_csv(file, None, csv.ParseOptions(delimiter="\t", newlines_in_values=True), columns):
            row, column = places(piece["region_id"], regions), places(piece["sample"], samples)
            own = (row >= 0) & (column >= 0)
            values[row[own], column[own]] = piece["usage"].to_numpy(zero_copy_only=False)[own]


def gene_columns(table: pd.DataFrame) -> pd.DataFrame:
    """gene_id and gene_name for each row. A feature with no gene is its own, and a gene with no name has its ID."""
    ids = table["gene_id"] if "gene_id" in table else table["feature_id"]
    if "feature_id" in table:
        ids = ids.mask(ids.isin(["NA", ""]), table["feature_id"])
    names = table.get("gene_name", ids)
    return pd.DataFrame({"gene_id": ids, "gene_name": names.mask(names.isin(["NA", ""]), ids)})


def tested_rows(table: pd.DataFrame | None) -> pd.DataFrame:
    if table is None:
        raise ValueError("This run did not write the table that the figure is drawn from.")
    return table[table["status"] == "tested"]
