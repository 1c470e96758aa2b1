"""Checks every sample once, so that later steps need not."""

import logging
from pathlib import Path

from utrswitch.coverage.checks.library_set import inspect, write_findings
from utrswitch.design.plan_file import read_plan, write_plan
from utrswitch.files.notes import Notes, write_notes
from utrswitch.reference.regions_file import read_regions
from utrswitch.results.run_file import refuse_finished_run
from utrswitch.settings.coverage import LibrarySettings

log = logging.getLogger(__name__)


def inspect_libraries(
    plan: Path, regions: Path | None, coverage: Path, outdir: Path, settings: LibrarySettings
) -> Notes:
    """Check every sample. Write `libraries.json`, the notes, and `plan.json` as the data settle it."""
    refuse_finished_run(outdir)
    inspection = inspect(read_plan(plan), read_regions(regions) if regions else [], coverage, settings)
    write_findings(inspection.findings, outdir / "libraries.json")
    write_plan(inspection.plan, outdir / "plan.json")
    write_notes(outdir, "libraries", inspection.notes)
    if not inspection.plan.assay_given:
        log.info("Took the reads for --assay %s.", inspection.plan.assay)
    return inspection.notes
