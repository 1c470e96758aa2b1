"""What the report calls its run."""

from datetime import datetime
from pathlib import PurePath

from utrswitch.errors import counted
from utrswitch.results.reader import Results
from utrswitch.results.run_file import read_run

_SAYS_NOTHING = ("results", "result", "out", "output", "outdir", "")
_MOST_CONTRASTS = 2


def run_name(run: Results) -> str:
    """The folder's name or, if that says nothing, what was compared."""
    folder, contrasts = run.folder.resolve().name, [contrast.id for contrast in run.plan.contrasts]
    if folder.lower() not in _SAYS_NOTHING:
        return folder
    if len(contrasts) > _MOST_CONTRASTS:
        return counted(len(contrasts), "contrast")
    return " and ".join(contrasts) or run.plan.samples[0].condition


def byline(run: Results) -> str:
    """A folder made step by step has no record of its start, so the date is that of its plan."""
    if (record := read_run(run.folder)) is None:
        day = datetime.fromtimestamp((run.folder / "plan.json").stat().st_mtime)
        return f"Run on {day.day} {day:%B %Y}."
    day = datetime.fromisoformat(record["started"])
    source = "".join(f", from {PurePath(one['path']).name}" for one in record["inputs"][:1])
    return f"Run on {day.day} {day:%B %Y} with utrswitch {record['version']}{source}."
