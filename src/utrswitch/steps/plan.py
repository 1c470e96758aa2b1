"""Checks the sample sheet and the design, before any costly work."""

import logging
import math
from pathlib import Path

from utrswitch.design.columns import Columns
from utrswitch.design.contrasts import read_requests
from utrswitch.design.matrix import resolve_contrasts
from utrswitch.design.plan import Plan, Sample
from utrswitch.design.plan_file import write_plan
from utrswitch.design.sheet import FILE_COLUMNS, SAMPLE_COLUMNS, Sheet, find_copies, locate_files, read_sheet
from utrswitch.errors import listed
from utrswitch.files.names import distinct_names
from utrswitch.settings.design import DesignSettings, PlanSettings

SAMPLES_PER_SHARD = 12  # so a shard's samples-by-regions never outgrow those of a 12-sample run

log = logging.getLogger(__name__)


def plan_run(sheet: Path, output: Path, settings: DesignSettings) -> Plan:
    """Write the samples, contrasts and shards of a run to `output`."""
    plan = make_plan(sheet, settings)
    write_plan(plan, output)
    for warning in plan.warnings:
        log.warning("%s", warning)
    return plan


def make_plan(path: Path, settings: DesignSettings) -> Plan:
    sheet = read_sheet(path)
    requests, warnings = read_requests(path, settings)
    columns = Columns(sheet, settings, warnings)
    files = {} if settings.counts else _files(sheet, settings, warnings)
    contrasts = resolve_contrasts(requests, columns)
    main = sheet.table.find(settings.variable) or contrasts[0].variable
    return Plan(
        assay="counts" if settings.counts else settings.assay,
        samples=_samples(sheet, main, files),
        contrasts=contrasts,
        shards=math.ceil(len(sheet.lines) / SAMPLES_PER_SHARD),
        warnings=tuple(dict.fromkeys(warnings)),
    )


def _files(sheet: Sheet, settings: DesignSettings, warnings: list[str]) -> dict[str, tuple[str, ...]]:
    staging = settings if isinstance(settings, PlanSettings) else PlanSettings()
    files = locate_files(sheet, staging.base_dir or str(sheet.path.parent), look=not staging.skip_file_check)
    if merged := [sample for sample, locations in files.items() if len(locations) > 1]:
        warnings.append(f"These samples have several files, whose reads are added up: {listed(merged)}.")
    for first, second in [] if staging.skip_file_check else find_copies(files):
        warnings.append(f"Samples {first!r} and {second!r} have identical files, so they are not replicates.")
    return files


def _samples(sheet: Sheet, main: str, files: dict[str, tuple[str, ...]]) -> tuple[Sample, ...]:
    own = {main, sheet.table.find(*SAMPLE_COLUMNS), *map(sheet.table.find, (*FILE_COLUMNS, "strandedness"))}
    others = sorted(set(sheet.cells) - own)
    return tuple(
        Sample(
            name=name,
            file_name=file_name,
            files=files.get(name, ()),
            strandedness=sheet.strandedness(name),
            condition=sheet.value(main, name),
            covariates={column: ";".join(sheet.entries(column, name)) for column in others},
        )
        for name, file_name in zip(sheet.lines, distinct_names(list(sheet.lines), ascii_only=True), strict=True)
    )
