"""Failures that the user can mend, which the command prints as one line, and help with wording messages."""

import errno
import os
from collections.abc import Iterable

_ADVICE = {
    errno.ENOENT: "Check the path.",
    errno.ENOTDIR: "Check the path.",
    errno.EISDIR: "Give a file, not a folder.",
    errno.EEXIST: "A file is in the way: move it, or choose another path.",
    errno.EACCES: "Check its permissions.",
    errno.EROFS: "Choose a folder that can be written to.",
    errno.ENOSPC: "Free some space, or write to another disk, and run again.",
    errno.EDQUOT: "Free some space, or write to another disk, and run again.",
}


class InputError(Exception):
    """A file is missing, unreadable or malformed. The message says which, where, and what to do."""


class UsageError(InputError):
    """An option has a wrong value, or options do not fit together."""


def describe_os_error(error: OSError) -> str:
    if not error.errno:
        return str(error)
    path = error.filename2 or error.filename
    where = f"{os.fsdecode(path)}: " if isinstance(path, str | bytes | os.PathLike) else ""
    return f"{where}{os.strerror(error.errno)}. {_ADVICE.get(error.errno, '')}".strip()


def listed(names: Iterable[object], most: int = 8) -> str:
    """Quote names for a message, which stays short however many or long they are."""
    quoted = [repr(text if len(text) <= 60 else text[:57] + "...") for text in map(str, names)]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most:,} more" if len(quoted) > most else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
