"""Large text files, a few megabytes of whole lines at a time."""

from collections.abc import Iterator
from pathlib import Path

from utrswitch.errors import InputError
from utrswitch.files.text import MAX_LINE, open_text

BLOCK_SIZE = 2**22  # characters


def text_blocks(path: Path) -> Iterator[str]:
    """Each block ends with a newline, except the last of a file that does not."""
    with open_text(path) as stream:
        while text := stream.read(BLOCK_SIZE):
            rest = stream.readline(MAX_LINE)
            if len(rest) == MAX_LINE:
                raise InputError(f"{path}: a line is longer than the limit of {MAX_LINE:,} characters.")
            if "\0" in text or "\0" in rest:
                raise InputError(f"{path}: it holds a NUL byte, so it is not a text file. Is it the right file?")
            yield text + rest
