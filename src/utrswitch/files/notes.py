"""What a step has to tell the reader, kept in `notes/STEP.json` for the summary and the report."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from utrswitch.files.writing import read_json, write_json

FORMAT_VERSION = 1


@dataclass
class Notes:
    warnings: list[str] = field(default_factory=list)  # whole sentences that change how to read the result
    facts: dict[str, Any] = field(default_factory=dict)  # the step's settings and counts


def write_notes(outdir: Path, step: str, notes: Notes) -> None:
    write_json(outdir / "notes" / f"{step}.json", asdict(notes), FORMAT_VERSION)


def read_notes(outdir: Path) -> dict[str, Notes]:
    return {path.stem: Notes(**read_json(path, FORMAT_VERSION)) for path in sorted(outdir.glob("notes/[!.]*.json"))}
