"""The first and last things that `run` does, as steps of their own for the Nextflow pipeline."""

import json
from dataclasses import asdict, fields
from datetime import UTC, datetime
from pathlib import Path

from utrswitch.design.plan_file import read_plan
from utrswitch.files.writing import write_json
from utrswitch.results.folder import ResultsFolder
from utrswitch.results.run_file import write_run
from utrswitch.results.summary import summarise
from utrswitch.settings.base import is_list, value_type
from utrswitch.settings.run import RunSettings
from utrswitch.steps.run import check_references, log_summary

FORMAT_VERSION = 1


def check_inputs(plan: Path, regions: Path | None, output: Path, settings: RunSettings) -> None:
    """Read every input but the samples, and write what the pipeline needs to choose its steps."""
    check_references(regions, settings)
    if (planned := read_plan(plan)).cells:
        from utrswitch.steps.cells import check_cells

        check_cells(planned, settings)
    write_json(output, {"wants_motifs": settings.wants_motifs}, FORMAT_VERSION)


def record_run(request: Path, started: int, results: Path, outdir: Path) -> None:
    """Write run.json, and log the summary. The request names files as the user did, so they may be URLs."""
    asked = json.loads(request.read_bytes())
    given = {name: value for name, value in asked["settings"].items() if value is not None}
    settings = asdict(RunSettings(**given))
    for setting in fields(RunSettings):
        if value_type(setting) is Path:
            settings[setting.name] = given.get(setting.name, [] if is_list(setting) else None)
    inputs = [{**file, "modified": _time(file["modified"]).isoformat()} for file in asked["inputs"]]
    write_run(outdir, settings, inputs, _time(started), reused=None)
    log_summary(summarise(results))


def list_moves(results: Path, earlier: Path, inputs: Path, adding: bool, output: Path) -> None:
    """Write the moves that put `results` in place of `earlier`. `inputs` lists the run's inputs that lie in there."""
    folder = ResultsFolder(earlier, [earlier / name for name in json.loads(inputs.read_bytes())], staging=results)
    contrasts = None if adding else [contrast.id for contrast in read_plan(results / "plan.json").contrasts]
    write_json(output, {"moves": folder.moves(contrasts)}, FORMAT_VERSION)


def _time(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
