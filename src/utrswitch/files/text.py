"""Opens users' files, plain or gzipped, so that every reader fails in the same words."""

import atexit
import gzip
import io
import shutil
import tempfile
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, BinaryIO, TextIO, cast

from utrswitch.errors import InputError, describe_os_error

GZIP_MAGIC = b"\x1f\x8b"
MAX_LINE = 2**24  # characters

_pipes: dict[tuple[int, int], IO[bytes]] = {}
_pipes_lock = threading.Lock()


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    """Yield the file's content, decompressed if need be. Its name says nothing, since Galaxy renames files."""
    try:
        raw = (_copy_of_pipe(path) if path.is_fifo() else path).open("rb")
    except OSError as error:
        raise InputError(describe_os_error(error)) from None
    with raw:
        try:
            yield cast(BinaryIO, gzip.GzipFile(fileobj=raw)) if raw.peek(2).startswith(GZIP_MAGIC) else raw
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise InputError(f"{path}: this gzip file is cut short or damaged. Copy it again.") from None


def _copy_of_pipe(path: Path) -> Path:
    """A pipe gives its content once, and a run reads most inputs twice: to check them early, and to use them."""
    status = path.stat()
    with _pipes_lock:
        if (key := (status.st_dev, status.st_ino)) not in _pipes:
            copy = tempfile.NamedTemporaryFile(prefix="utrswitch-pipe-")  # noqa: SIM115 (it lasts until forget_pipes)
            with path.open("rb") as pipe:
                shutil.copyfileobj(pipe, copy)
            copy.flush()
            _pipes[key] = copy
        return Path(_pipes[key].name)


@atexit.register
def forget_pipes() -> None:
    """Delete the copies, so that a named pipe can bring something new."""
    while _pipes:
        _pipes.popitem()[1].close()


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Yield the file as UTF-8 text with no byte-order mark, and with every kind of line end as a newline."""
    with open_bytes(path) as content:
        try:
            yield io.TextIOWrapper(content, encoding="utf-8-sig")
        except UnicodeDecodeError:
            advice = "Save it as UTF-8: from a spreadsheet, as 'CSV UTF-8'."
            raise InputError(f"{path}: this is not UTF-8 text. {advice}") from None


def checked_lines(path: Path, text: TextIO) -> Iterator[str]:
    """Yield each line with its newline. A file that is one endless line is refused before it fills the memory."""
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE + 1), ""), 1):
        if len(line) > MAX_LINE:
            raise InputError(f"{path}, line {number}: longer than the limit of {MAX_LINE:,} characters.")
        if "\0" in line:
            raise InputError(f"{path}, line {number}: holds a NUL byte. Save the file as UTF-8 text.")
        yield line


def check_readable(path: Path) -> None:
    """Fail now, before costly work, on a file that a later step could not open. A pipe is left unopened."""
    try:
        if not path.is_fifo():
            path.open("rb").close()
    except OSError as error:
        raise InputError(describe_os_error(error)) from None
