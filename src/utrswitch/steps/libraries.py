"""Checks every sample once, so that later steps need not."""

from pathlib import Path

from utrswitch.coverage.checks.library_set import load_libraries, write_found
from utrswitch.design.plan_file import read_plan
from utrswitch.files.notes import Notes, write_notes
from utrswitch.reference.regions_file import read_regions
from utrswitch.results.run_file import refuse_finished_run
from utrswitch.settings.coverage import LibrarySettings


def inspect_libraries(
    plan: Path, regions: Path | None, coverage: Path, outdir: Path, settings: LibrarySettings
) -> Notes:
    """Check every sample, and write what was found to `libraries.json` and the notes."""
    refuse_finished_run(outdir)
    libraries, notes = load_libraries(
        read_plan(plan), read_regions(regions) if regions else [], coverage, None, settings
    )
    write_found(libraries, outdir / "libraries.json")
    write_notes(outdir, "libraries", notes)
    return notes
