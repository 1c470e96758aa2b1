"""bigWig, read from end to end a block at a time, with every offset and checksum checked."""

import os
import struct
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

import deflate
import numpy as np

from utrswitch.coverage.ends import MAX_POSITION
from utrswitch.coverage.tracks.bedgraph import Runs
from utrswitch.files.bgzf import Damaged

MAX_BLOCK = 1 << 20  # a block counts its items in 16 bits
BLOCKS_AT_ONCE = 64

_HEADER = struct.Struct("<8xQ8xQ20xI")  # offsets of the names and the index, largest inflated block
_SECTION = struct.Struct("<II4xIIBxH")  # contig, start, step, span, type, items
_BLOCK = np.dtype([("contig", "<u4"), ("start", "<u4"), ("last", "V8"), ("offset", "<u8"), ("size", "<u8")])
_INTERVALS, _VARIABLE_STEP, _FIXED_STEP = 1, 2, 3
_ITEMS = {
    _INTERVALS: np.dtype([("start", "<u4"), ("end", "<u4"), ("value", "<f4")]),
    _VARIABLE_STEP: np.dtype([("start", "<u4"), ("value", "<f4")]),
    _FIXED_STEP: np.dtype([("value", "<f4")]),
}


def bigwig_contigs(path: Path) -> dict[str, int | None]:
    with path.open("rb") as file:
        return _contigs(file, _HEADER.unpack(_read(file, 0, _HEADER.size))[0])[0]


def read_bigwig(path: Path, rank: np.ndarray, progress: Callable[[int], None]) -> Iterator[Runs]:
    """Runs in order of position, and of the `rank` of each of `bigwig_contigs`, which they index."""
    with path.open("rb") as file:
        names_at, index_at, inflated = _HEADER.unpack(_read(file, 0, _HEADER.size))
        _, numbers = _contigs(file, names_at)
        blocks = np.frombuffer(b"".join(_leaves(file, index_at + 48, _BLOCK.itemsize, 24)), _BLOCK)
        ids, of_block = np.unique(blocks["contig"], return_inverse=True)
        if not numbers.keys() >= set(ids.tolist()):
            raise Damaged("its index names a chromosome that it does not list")
        blocks = blocks[np.lexsort([blocks["start"], rank[[numbers[known] for known in ids.tolist()]][of_block]])]
        for first in range(0, len(blocks), BLOCKS_AT_ONCE):
            batch = blocks[["offset", "size"]][first : first + BLOCKS_AT_ONCE].tolist()
            sections = [_section(_read(file, *block), bool(inflated), numbers) for block in batch]
            runs = Runs({}, *map(np.concatenate, zip(*sections, strict=True)))
            if not ((runs.start <= runs.end) & (runs.end <= MAX_POSITION) & ~np.isinf(runs.value)).all():
                raise Damaged("it holds impossible positions or values")
            yield runs
            progress(0)


def _read(file: BinaryIO, offset: int, size: int) -> bytes:
    if size > 64 * MAX_BLOCK or offset + size > os.fstat(file.fileno()).st_size:
        raise Damaged("it points past its own end")
    return os.pread(file.fileno(), size, offset)


def _leaves(file: BinaryIO, root: int, leaf_size: int, branch_size: int) -> Iterator[bytes]:
    """The items of each leaf. Names and blocks are both kept in trees whose branches end with a child's offset."""
    waiting, seen = [root], set()
    while waiting:
        if (node := waiting.pop()) in seen:
            raise Damaged("its index runs in a circle")
        seen.add(node)
        is_leaf, count = struct.unpack("<BxH", _read(file, node, 4))
        size = leaf_size if is_leaf else branch_size
        content = _read(file, node + 4, count * size)
        if is_leaf:
            yield content
        else:
            waiting += [int.from_bytes(content[at - 8 : at], "little") for at in range(len(content), 0, -size)]


def _contigs(file: BinaryIO, offset: int) -> tuple[dict[str, int | None], dict[int, int]]:
    """The lengths by name, and each contig's place among them by its number in the file."""
    (width,) = struct.unpack("<8xI", _read(file, offset, 12))
    contigs: dict[str, int | None] = {}
    numbers = {}
    items = b"".join(_leaves(file, offset + 32, width + 8, width + 8))
    for at in range(0, len(items), width + 8):
        leaf = items[at : at + width + 8]
        name = leaf[:width].partition(b"\0")[0].decode(errors="replace")
        number, length = struct.unpack("<II", leaf[width:])
        if name in contigs or number in numbers:
            raise Damaged("it lists a chromosome twice")
        numbers[number], contigs[name] = len(contigs), length
    return contigs, numbers


def _section(block: bytes, compressed: bool, numbers: dict[int, int]) -> tuple[np.ndarray, ...]:
    try:
        content = deflate.zlib_decompress(block, MAX_BLOCK) if compressed else block
        number, first, step, span, kind, count = _SECTION.unpack_from(content)
        items = np.frombuffer(content, _ITEMS[kind], count, _SECTION.size)
        contig = np.full(count, numbers[number])
    except (deflate.DeflateError, struct.error, ValueError, KeyError):
        raise Damaged("a block of values fails its checks") from None
    start = first + step * np.arange(count) if kind == _FIXED_STEP else items["start"].astype(np.int64)
    end = items["end"].astype(np.int64) if kind == _INTERVALS else start + span
    return contig, start, end, items["value"].copy()
