"""Files that appear whole or not at all."""

import errno
import json
import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from utrswitch.errors import InputError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, which takes its place only if the block succeeds."""
    if path.is_char_device() or path.is_fifo():  # such as /dev/stdout, which must stay what it is
        yield path
        return
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, "", str(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{os.getpid()}.partial.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        if error.errno in _NO_ROOM or error.filename == str(scratch):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_lines(lines: Iterable[str], path: Path) -> None:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as text:
        text.writelines(f"{line}\n" for line in lines)


def write_json(path: Path, content: dict[str, Any], format_version: int) -> None:
    write_lines([json.dumps(_plain({"format_version": format_version, **content}), indent=1)], path)


def _plain(value: Any) -> Any:
    """JSON has no paths, numpy values, NaN or infinity. The last two become null."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return str(value) if isinstance(value, Path) else value


def read_json(path: Path, format_version: int) -> dict[str, Any]:
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
        found = content.pop("format_version")
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{path}: this is not a JSON file that utrswitch wrote. Check the path.") from None
    check_version(path, found, format_version)
    return content


def check_version(path: Path, found: object, known: int) -> None:
    if found != known:
        raise InputError(f"{path}: format version {found} is not the {known} that this utrswitch reads. Upgrade it.")


def check_names(path: Path, names: Iterable[str]) -> None:
    """Names that will become files or folders. The file that gives them may be a Galaxy user's upload."""
    if any("/" in name or not name.strip(".") for name in names):
        raise InputError(f"{path}: a name in this file leads out of the results folder. Make the file again.")
