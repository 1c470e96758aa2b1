"""The per-sample file: sorted counts of fragment ends, or a track's steps, in Parquet. See docs/alignments.md."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from utrswitch.coverage.ends import MAX_POSITION, OPEN, REVERSE, RIGHT, TAIL, Batches, pack, tally, unpack
from utrswitch.errors import InputError
from utrswitch.files.writing import check_version, replacing

FORMAT_VERSION = 1
GROUP_ROWS = 1 << 16

_VERSION, _HEADER, _INDEX = b"utrswitch.format_version", b"utrswitch.header", b"utrswitch.index"
_PLACE = [("contig", pa.int32(), False), ("position", pa.int32(), False)]
_ENDS = pa.schema(pa.field(*column) for column in [*_PLACE, ("kind", pa.uint8(), False), ("count", pa.int64(), False)])
_TRACK = pa.schema(pa.field(*column) for column in [*_PLACE, ("value", pa.float32(), False)])


@dataclass(frozen=True)
class Header:
    contigs: dict[str, int | None]  # in the order of the `contig` column; a bedGraph does not tell lengths
    read_length: float
    paired: bool = False
    fragment_length: float | None = None
    umis: bool = False  # MOLECULE rows are there
    read_area: float | None = None  # tracks only: what one read adds to value times bases
    qc: dict[str, Any] = field(default_factory=dict)
    source: dict[str, Any] = field(default_factory=dict)  # the inputs and options that made the file

    @property
    def is_track(self) -> bool:
        return self.read_area is not None


def write_coverage(path: Path, batches: Batches, header: Header) -> None:
    """Write batches in ascending order of key."""
    track = header.is_track
    schema = _TRACK if track else _ENDS
    index: list[tuple[int, int]] = []
    with (
        replacing(path) as scratch,
        scratch.open("wb") as handle,
        pq.ParquetWriter(
            handle,
            schema,
            compression="zstd",
            compression_level=1,
            use_dictionary=False,
            column_encoding={
                name: "DELTA_BINARY_PACKED" for name in ("position", "kind", "count") if name in schema.names
            },
            write_statistics=False,
            write_page_checksum=True,
            store_schema=False,
        ) as writer,
    ):
        for keys, values in _row_groups(batches):
            contig, position, kind = unpack(keys)
            columns = [contig, position, values.astype(np.float32)] if track else [contig, position, kind, values]
            writer.write_batch(pa.record_batch(list(map(_to_arrow, columns)), schema=schema))
            index.append((int(contig[0]), int(position[0])))
        content = vars(header) | {"contigs": list(header.contigs.items())}
        writer.add_key_value_metadata(
            {_VERSION: str(FORMAT_VERSION), _HEADER: json.dumps(content, allow_nan=False), _INDEX: json.dumps(index)}
        )


def write_reads(
    path: Path,
    contigs: Mapping[str, int],
    contig: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
    reverse: np.ndarray,
    *,
    paired: bool,
    read_length: float,
    fragment_length: float | None = None,
    tail: np.ndarray | None = None,
) -> None:
    """Write the file that a BAM of these fragments would give. The arrays hold one item a fragment, in any order.

    `contig` indexes `contigs`. `start` and `end` span the pair, or the single read. `reverse` is true where read 1 is
    on the minus strand. `tail` is 1 for a clipped poly(A) tail after `end`, -1 for one before `start`, otherwise 0.
    """
    reverse = np.asarray(reverse, bool)
    left = pack(contig, start, REVERSE * reverse)
    right = pack(contig, end - 1, REVERSE * reverse + RIGHT)
    keys = [left, right] if paired else [left | OPEN * reverse, right | OPEN * ~reverse]
    if tail is not None:
        keys += [left[tail < 0] | TAIL, right[tail > 0] | TAIL]
    if paired and fragment_length is None and len(start):
        fragment_length = float(np.median(end - start))
    records = len(start) * (2 if paired else 1)
    qc = {"records": records, "records_kept": records, "fragments": len(start)}
    lengths: dict[str, int | None] = {name: int(length) for name, length in contigs.items()}
    header = Header(lengths, float(read_length), paired, fragment_length if paired else None, qc=qc)
    write_coverage(path, [tally(np.concatenate(keys))], header)


def read_header(path: Path) -> Header:
    with _opened(path) as (_, metadata):
        content = json.loads(metadata[_HEADER])
        return Header(**content | {"contigs": dict(content["contigs"])})


def read_range(path: Path, contig: int, start: int, end: int) -> dict[str, np.ndarray]:
    """The columns of the rows in a range. A track also gives the row before, whose value reaches into the range."""
    start, end = max(start, 0), min(end, MAX_POSITION)
    with _opened(path) as (file, metadata):
        firsts = _index(metadata)
        low, high = np.searchsorted(firsts, pack(contig, np.array([start, max(start, end)])))
        columns = _read_groups(file, range(max(low - 1, 0), high))
    first, last = np.searchsorted(columns.pop("contig"), np.array([contig, contig + 1], np.int32))
    low, high = first + np.searchsorted(columns["position"][first:last], np.array([start, end], np.int32))
    if "value" in columns:
        low = max(first, low - 1)
    return {name: column[low:high] for name, column in columns.items()}


def read_groups(path: Path, at_most: int | None = None) -> Iterator[dict[str, np.ndarray]]:
    """The columns of each row group in turn, or of so many spread evenly through the file."""
    with _opened(path) as (file, _):
        total = file.num_row_groups
        wanted = min(total, at_most or total)
        for step in range(wanted):
            yield _read_groups(file, range(group := step * total // wanted, group + 1))


def _index(metadata: dict[bytes, bytes]) -> np.ndarray:
    return pack(*np.array(json.loads(metadata[_INDEX]), np.int64).reshape(-1, 2).T)


def _read_groups(file: pq.ParquetFile, groups: range) -> dict[str, np.ndarray]:
    table = file.read_row_groups(groups, use_threads=False)
    return {name: _to_numpy(table[name]) for name in table.column_names}


# pyarrow's own conversions import pandas, which takes longer than reading a small sample.
def _to_arrow(column: np.ndarray) -> pa.Array:
    return pa.Array.from_buffers(pa.from_numpy_dtype(column.dtype), len(column), [None, pa.py_buffer(column)])


def _to_numpy(column: pa.ChunkedArray) -> np.ndarray:
    if not len(column):
        return np.empty(0, column.type.to_pandas_dtype())
    return np.from_dlpack(column.chunk(0) if column.num_chunks == 1 else column.combine_chunks())


@contextmanager
def _opened(path: Path) -> Iterator[tuple[pq.ParquetFile, dict[bytes, bytes]]]:
    if not path.is_file():
        raise InputError(f"{path}: there is no such per-sample file. Make it with `utrswitch coverage`.")
    try:
        with pa.OSFile(str(path)) as handle:
            file = pq.ParquetFile(handle, page_checksum_verification=True, pre_buffer=False)
            metadata = file.metadata.metadata
            check_version(path, int(metadata[_VERSION]), FORMAT_VERSION)
            yield file, metadata
    except PermissionError:
        raise InputError(f"{path}: this file cannot be read. Check its permissions.") from None
    except (pa.ArrowException, OSError, KeyError, TypeError, ValueError):
        raise InputError(
            f"{path}: this per-sample file is damaged, or utrswitch did not write it. "
            "Make it again with `utrswitch coverage`."
        ) from None


def _row_groups(batches: Batches) -> Batches:
    """Cut at a fixed number of rows, so that the file's bytes do not depend on how the work was shared out."""
    held = None
    for keys, values in batches:
        if held is not None:
            missing = GROUP_ROWS - len(held[0])
            held = np.concatenate([held[0], keys[:missing]]), np.concatenate([held[1], values[:missing]])
            if len(held[0]) < GROUP_ROWS:
                continue
            yield held
            keys, values = keys[missing:], values[missing:]
        whole = len(keys) - len(keys) % GROUP_ROWS
        for first in range(0, whole, GROUP_ROWS):
            yield keys[first : first + GROUP_ROWS], values[first : first + GROUP_ROWS]
        held = keys[whole:], values[whole:]
    if held is not None and len(held[0]):
        yield held
