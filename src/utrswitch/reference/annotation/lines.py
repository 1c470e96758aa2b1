"""An annotation's lines, a few megabytes at a time, as Arrow strings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from utrswitch.errors import InputError
from utrswitch.files.text_blocks import text_blocks

MAX_LINES = 200_000_000
MAX_POSITION = 2**35

_FEATURE_LINE = re.compile(r"^([^\t]*\t){3} *\d+ *\t *\d+ *\t[^\t]*\t *[-+.?*] *\t[^\t]*\t")


@dataclass(frozen=True)
class LineBlock:
    first: int  # number of its first line in the file
    lines: pa.StringArray  # each with its newline

    def numbered(self) -> Iterator[tuple[int, str]]:
        for offset in range(0, len(self.lines), 1000):
            yield from enumerate(self.lines[offset : offset + 1000].to_pylist(), self.first + offset)

    def from_line(self, number: int) -> "LineBlock":
        return LineBlock(number, self.lines[number - self.first :])


def line_blocks(path: Path) -> Iterator[LineBlock]:
    """Yield the lines, up to the sequence that may follow a GFF3 file's features."""
    first, in_sequence = 1, False
    for text in text_blocks(path):
        if not text.endswith("\n"):
            if text.rpartition("\n")[2].count('"') % 2:
                raise InputError(f"{path}: the last line stops inside quotes, so the file is cut short. Copy it again.")
            text += "\n"
        content = np.frombuffer(text.encode(), np.uint8)
        offsets = np.append(0, np.flatnonzero(content == ord("\n")) + 1).astype(np.int32)
        lines = pa.StringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(content))
        is_header = content[offsets[:-1]] == ord(">")
        if first == 1 and is_header[0]:
            raise InputError(f"{path}: this is a FASTA file. Give the gene models: GTF, GFF3, BED or genePred.")
        count = 0 if in_sequence else int(np.argmax(np.append(is_header, True)))
        if count:
            yield LineBlock(first, lines[:count])
        if count < len(lines):
            in_sequence = True
            _refuse_features(path, LineBlock(first + count, lines[count:]))
        first += len(lines)
        if first > MAX_LINES:
            raise InputError(f"{path}: more than the limit of {MAX_LINES:,} lines. Is it the right file?")


def _refuse_features(path: Path, sequence: LineBlock) -> None:
    """Genes that were added to the end of such a file must not be lost in silence."""
    row = pc.index(pc.match_substring_regex(sequence.lines, _FEATURE_LINE.pattern), True).as_py()
    if row >= 0:
        raise InputError(f"{path}, line {sequence.first + row}: a feature follows the FASTA section. Move it above.")


def is_feature_line(line: str) -> bool:
    """Is it from a GTF or GFF file?"""
    return _FEATURE_LINE.match(line) is not None
