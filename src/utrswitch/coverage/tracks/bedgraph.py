"""bedGraph, plain or gzipped, in any order of lines."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import NamedTuple, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from utrswitch.coverage.ends import MAX_POSITION
from utrswitch.errors import InputError, listed
from utrswitch.files.bed_lines import REMARK
from utrswitch.files.text_blocks import text_blocks
from utrswitch.threads import map_ahead

_NOT_DATA = rf"(?i)^(?:$|{REMARK.pattern}|\w+\s+\w*start\s+\w*end\s+\w+$)"
_FORM = "A bedGraph line has a chromosome, a start, an end and a value."


class Runs(NamedTuple):
    """Stretches of one value each."""

    contigs: dict[str, int | None]
    contig: np.ndarray  # indexes `contigs`
    start: np.ndarray
    end: np.ndarray
    value: np.ndarray


def read_bedgraph(path: Path, pool: Executor, ahead: int, progress: Callable[[int], None]) -> Iterator[Runs]:
    for runs in map_ahead(pool, partial(_parse, path), _blocks(path), ahead):
        yield runs
        progress(0)


def _blocks(path: Path) -> Iterator[tuple[int, str]]:
    """Whole lines, with the number of the first."""
    number = 1
    for block in text_blocks(path):
        yield number, block
        number += block.count("\n")


def _parse(path: Path, block: tuple[int, str]) -> Runs:
    text = block[1].replace('"', "")  # R quotes the names
    lines = pc.ascii_trim_whitespace(pc.split_pattern(pa.array([text]), "\n").flatten())
    kept = pc.indices_nonzero(pc.invert(pc.match_substring_regex(lines, _NOT_DATA)))
    fields = pc.ascii_split_whitespace(lines.take(kept))

    def refuse(row: int, fault: str) -> NoReturn:
        index = kept[row].as_py()
        line = lines[index].as_py()
        if "Step chrom=" in block[1]:
            fault = "This is a wiggle file: convert it with wigToBigWig."
        raise InputError(f"{path}, line {block[0] + index}: cannot read {listed([line])}. {fault}")

    def require(sound: np.ndarray, fault: str) -> None:
        if not sound.all():
            refuse(int(np.argmin(sound)), fault)

    def numbers(column: int) -> np.ndarray:
        cells = pc.list_element(fields, column)
        try:
            return cells.cast(pa.float64()).to_numpy()
        except pa.ArrowInvalid:
            plain = pc.match_substring_regex(cells, r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$|^(?i:nan)$")
            refuse(pc.index(plain, False).as_py(), f"Column {column + 1} must be a plain number. {_FORM}")

    columns = pc.list_value_length(fields).to_numpy()
    require(
        columns != 6, "This is not BAM, CRAM, bigWig or bedGraph. A BED of counts goes in the sheet's column 'quant'."
    )
    require(columns == 4, f"This is not BAM, CRAM, bigWig or bedGraph. {_FORM}")
    start, end, value = numbers(1), numbers(2), numbers(3)  # as floats, since R writes 100000 as 1e+05
    require((start >= 0) & (end <= MAX_POSITION), f"Positions must lie between 0 and {MAX_POSITION:,}.")
    require(
        (start < end) & (start == np.floor(start)) & (end == np.floor(end)),
        "Positions must be whole numbers, counted from 0, with the end after the start.",
    )
    require(~np.isinf(value), "The value must be finite.")
    names = pc.list_element(fields, 0).dictionary_encode()
    return Runs(dict.fromkeys(names.dictionary.to_pylist()), names.indices.to_numpy(), start, end, value)
