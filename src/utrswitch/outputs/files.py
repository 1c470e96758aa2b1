"""Files that appear whole or not at all."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from utrswitch.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, which takes its place only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{os.getpid()}.partial.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_json(path: Path, content: dict[str, Any], format_version: int) -> None:
    with replacing(path) as scratch:
        text = json.dumps({"format_version": format_version, **content}, indent=1, allow_nan=False)
        scratch.write_text(text + "\n", encoding="utf-8")


def read_json(path: Path, format_version: int) -> dict[str, Any]:
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
        found = content.pop("format_version")
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{path}: this is not a JSON file that utrswitch wrote. Check the path.") from None
    check_version(path, found, format_version)
    return content


def check_version(path: Path, found: object, known: int) -> None:
    if found != known:
        raise InputError(f"{path}: format version {found} is not the {known} that this utrswitch reads. Upgrade it.")
