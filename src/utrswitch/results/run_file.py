"""`run.json`: the versions, options and inputs that made a results folder. It is there only if the tables are whole."""

import platform
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from utrswitch import __version__
from utrswitch.errors import InputError
from utrswitch.files.writing import read_json, write_json

FORMAT_VERSION = 1
RUN_FILE = "run.json"
PACKAGES = ("numba", "numpy", "pandas", "pyarrow", "pysam", "scipy")


def write_run(
    outdir: Path,
    settings: Mapping[str, Any],
    inputs: Iterable[Mapping[str, Any]],
    started: datetime,
    reused: list[str] | None,
) -> None:
    content = {
        "version": __version__,
        "python": platform.python_version(),
        "packages": {name: version(name) for name in PACKAGES},
        "started": started.isoformat(timespec="seconds"),
        "seconds": round((datetime.now(UTC) - started).total_seconds(), 2),
        "settings": dict(settings),
        "inputs": list(map(dict, inputs)),
        "reused_samples": reused,
    }
    write_json(outdir / RUN_FILE, content, FORMAT_VERSION)


def read_run(results: Path) -> dict[str, Any] | None:
    """None for a folder that was made step by step."""
    return read_json(results / RUN_FILE, FORMAT_VERSION) if (results / RUN_FILE).is_file() else None


def describe_file(path: Path) -> dict[str, object]:
    status = path.stat()
    modified = datetime.fromtimestamp(status.st_mtime, UTC).isoformat(timespec="seconds")
    return {"path": path.absolute(), "size": status.st_size, "modified": modified}


def refuse_finished_run(outdir: Path) -> None:
    """For a step that runs alone, and whose files later steps are made from."""
    if (outdir / RUN_FILE).exists():
        raise InputError(
            f"{outdir}: this holds a finished run, whose other tables and report would be left out of step. "
            "Give another --outdir, or repeat `utrswitch run` with the new options."
        )
