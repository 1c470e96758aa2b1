"""`run.json`: the versions, options and inputs that made a results folder. It is there only if the tables are whole."""

import platform
from collections.abc import Iterable
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from utrswitch import __version__
from utrswitch.outputs.files import read_json, write_json
from utrswitch.settings.base import Group

FORMAT_VERSION = 1
RUN_FILE = "run.json"
PACKAGES = ("numba", "numpy", "pandas", "pyarrow", "pysam", "scipy")


def write_run(outdir: Path, settings: Group, inputs: Iterable[Path], started: datetime, reused: list[str]) -> None:
    content = {
        "version": __version__,
        "python": platform.python_version(),
        "packages": {name: version(name) for name in PACKAGES},
        "started": started.isoformat(timespec="seconds"),
        "seconds": round((datetime.now(UTC) - started).total_seconds(), 2),
        "settings": asdict(settings),
        "inputs": [_described(path) for path in inputs],
        "reused_samples": reused,
    }
    write_json(outdir / RUN_FILE, content, FORMAT_VERSION)


def read_run(results: Path) -> dict[str, Any] | None:
    """None for a folder that was made step by step."""
    return read_json(results / RUN_FILE, FORMAT_VERSION) if (results / RUN_FILE).is_file() else None


def _described(path: Path) -> dict[str, object]:
    status = path.stat()
    modified = datetime.fromtimestamp(status.st_mtime, UTC).isoformat(timespec="seconds")
    return {"path": path.absolute(), "size": status.st_size, "modified": modified}
