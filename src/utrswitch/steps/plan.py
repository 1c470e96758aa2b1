"""Checks the sample sheet and the design, before any costly work."""

import logging
import math
from pathlib import Path

from utrswitch.design.columns import Columns
from utrswitch.design.contrasts import read_requests
from utrswitch.design.matrix import resolve_contrasts
from utrswitch.design.plan import Plan, Sample
from utrswitch.design.plan_file import write_plan
from utrswitch.design.sample_files import SampleFile, file_columns, locate_files
from utrswitch.design.sheet import FILE_COLUMNS, SAMPLE_COLUMNS, Sheet, read_sheet
from utrswitch.errors import UsageError, listed
from utrswitch.files.names import distinct_names
from utrswitch.settings.design import DesignSettings, PlanSettings

SAMPLES_PER_SHARD = 12  # so a shard's samples-by-regions never outgrow those of a 12-sample run

log = logging.getLogger(__name__)


def plan_run(sheet: Path | None, output: Path, settings: DesignSettings) -> Plan:
    """Write the samples, contrasts and shards of a run to `output`."""
    plan = make_plan(sheet, settings)
    write_plan(plan, output)
    for warning in plan.warnings:
        log.warning("%s", warning)
    return plan


def make_plan(path: Path | None, settings: DesignSettings) -> Plan:
    cells = settings.has_cells
    if path is None:
        if not (cells and settings.counts):
            raise UsageError("Give a sample sheet with --input. Only a matrix of cells, as --counts, needs none.")
        return Plan(assay="counts", samples=(), contrasts=(), shards=1, cells=True)
    sheet = read_sheet(path)
    requests, warnings = ([], []) if cells else read_requests(path, settings)
    named, are_counts = ({}, True) if settings.counts else file_columns(sheet)
    files = _files(sheet, settings, warnings) if named else {}
    contrasts = () if cells else resolve_contrasts(requests, Columns(sheet, settings, warnings))
    main = sheet.table.find("condition") if cells else sheet.table.find(settings.variable) or contrasts[0].variable
    assay = "counts" if are_counts else "3prime" if cells else settings.assay
    return Plan(
        assay="rnaseq" if assay == "auto" else assay,
        samples=_samples(sheet, set(named), main, files),
        contrasts=contrasts,
        shards=math.ceil(len(sheet.lines) / SAMPLES_PER_SHARD),
        warnings=tuple(dict.fromkeys(warnings)),
        assay_given=assay != "auto",
        cells=cells,
    )


def _files(sheet: Sheet, settings: DesignSettings, warnings: list[str]) -> dict[str, list[SampleFile]]:
    staging = settings if isinstance(settings, PlanSettings) else PlanSettings()
    files = locate_files(sheet, staging.base_dir, look=not staging.skip_file_check)
    if merged := [sample for sample, own in files.items() if len(own) > len({file.strand for file in own})]:
        warnings.append(
            f"These samples have several files, whose reads are added up: {listed(merged)}. "
            "What to do: nothing, if they are lanes of one library. Give replicates different names."
        )
    return files


def _samples(sheet: Sheet, used: set[str], main: str | None, files: dict[str, list[SampleFile]]) -> tuple[Sample, ...]:
    own = {*used, main, sheet.table.find(*SAMPLE_COLUMNS), *map(sheet.table.find, (*FILE_COLUMNS, "strandedness"))}
    others = sorted(set(sheet.cells) - own)
    return tuple(
        Sample(
            name=name,
            file_name=file_name,
            files=tuple(file.location for file in files.get(name, ())),
            strands=tuple(file.strand for file in files.get(name, ()) if file.strand),
            strandedness=sheet.strandedness(name),
            condition=sheet.value(main, name) if main else "",
            covariates={column: ";".join(sheet.entries(column, name)) for column in others},
        )
        for name, file_name in zip(sheet.lines, distinct_names(list(sheet.lines), ascii_only=True), strict=True)
    )
