"""A plain bigWig writer, without zoom levels. pyBigWig cannot be installed on every machine."""

import struct
import zlib
from collections.abc import Iterable
from typing import BinaryIO

import numpy as np

RUNS_IN_BLOCK, BRANCHES = 1024, 256

_HEADER = struct.Struct("<IHH3Q12xQI8x")  # magic, version, zooms; offsets of names, data, index, summary; largest block
_SUMMARY = struct.Struct("<Q4d")  # bases, minimum, maximum, sum, sum of squares
_SECTION = struct.Struct("<3I8xBxH")  # contig, start, end, type, runs
_RUN = np.dtype([("start", "<u4"), ("end", "<u4"), ("value", "<f4")])

Entry = tuple[int, ...]  # first contig and base, last contig and base, offset and, for a block, size


def write_runs(file: BinaryIO, sizes: dict[str, int], runs: Iterable[tuple[np.ndarray, ...]]) -> None:
    """`runs` has the starts, ends and values of each contig in `sizes`."""
    names_at = file.seek(_HEADER.size + _SUMMARY.size)
    names = sorted((name.encode(), number, size) for number, (name, size) in enumerate(sizes.items()))
    width = max(len(name) for name, _, _ in names)
    file.write(struct.pack("<4IQ8xBxH", 0x78CA8C91, len(names), width, 8, len(names), 1, len(names)))
    file.writelines(struct.pack(f"<{width}s2I", *name) for name in names)
    data_at = file.tell()
    file.write(bytes(8))
    blocks: list[Entry] = []
    sums, extremes = np.zeros(3), []
    for contig, (start, end, value) in enumerate(runs):
        sums += [((end - start) * value**power).sum() for power in range(3)]
        records = np.rec.fromarrays([start, end, value], dtype=_RUN)
        for at in range(0, len(records), RUNS_IN_BLOCK):
            some = records[at : at + RUNS_IN_BLOCK]
            first, last, offset = some["start"][0], some["end"][-1], file.tell()
            size = file.write(zlib.compress(_SECTION.pack(contig, first, last, 1, len(some)) + some.tobytes(), 1))
            blocks.append((contig, first, contig, last, offset, size))
            extremes += [some["value"].min(), some["value"].max()]
    index_at = _write_index(file, blocks)
    file.seek(0)
    largest = _SECTION.size + RUNS_IN_BLOCK * _RUN.itemsize
    file.write(_HEADER.pack(0x888FFC26, 4, 0, names_at, data_at, index_at, _HEADER.size, largest))
    file.write(_SUMMARY.pack(int(sums[0]), min(extremes, default=0), max(extremes, default=0), *sums[1:]))
    file.seek(data_at)
    file.write(struct.pack("<Q", len(blocks)))


def _write_index(file: BinaryIO, blocks: list[Entry]) -> int:
    """A tree whose root comes first, but can be written only when the places of its children are known."""
    index_at = file.tell()
    bounds = (*blocks[0][:2], *blocks[-1][2:4]) if blocks else (0, 0, 0, 0)
    file.write(struct.pack("<2IQ4IQI4x", 0x2468ACE0, BRANCHES, len(blocks), *bounds, index_at, RUNS_IN_BLOCK))
    root_at = file.tell()
    file.write(bytes(4 + 32 * BRANCHES))
    entries = blocks
    while len(entries) > BRANCHES:
        nodes = [entries[at : at + BRANCHES] for at in range(0, len(entries), BRANCHES)]
        entries = [(*node[0][:2], *node[-1][2:4], _write_node(file, node, entries is blocks)) for node in nodes]
    file.write(struct.pack("<I", 0x888FFC26))
    file.seek(root_at)
    _write_node(file, entries, entries is blocks)
    return index_at


def _write_node(file: BinaryIO, entries: list[Entry], is_leaf: bool) -> int:
    offset = file.tell()
    file.write(struct.pack("<BxH", is_leaf, len(entries)))
    file.writelines(struct.pack("<4I2Q" if is_leaf else "<4IQ", *entry) for entry in entries)
    return offset
