"""Opens users' files, plain or gzipped, so that every reader fails in the same words."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO, cast

from utrswitch.errors import InputError, describe_os_error

GZIP_MAGIC = b"\x1f\x8b"
MAX_LINE = 2**24  # characters


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    """Yield the file's content, decompressed if need be. Its name says nothing, since Galaxy renames files."""
    try:
        raw = path.open("rb")
    except OSError as error:
        raise InputError(describe_os_error(error)) from None
    with raw:
        try:
            yield cast(BinaryIO, gzip.GzipFile(fileobj=raw)) if raw.peek(2).startswith(GZIP_MAGIC) else raw
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise InputError(f"{path}: this gzip file is cut short or damaged. Copy it again.") from None


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Yield the file as UTF-8 text with no byte-order mark, and with every kind of line end as a newline."""
    with open_bytes(path) as content:
        try:
            yield io.TextIOWrapper(content, encoding="utf-8-sig")
        except UnicodeDecodeError:
            advice = "Save it as UTF-8: from a spreadsheet, as 'CSV UTF-8'."
            raise InputError(f"{path}: this is not UTF-8 text. {advice}") from None


def read_lines(path: Path) -> Iterator[str]:
    """Yield each line with its newline. A file that is one endless line is refused before it fills the memory."""
    with open_text(path) as text:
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
