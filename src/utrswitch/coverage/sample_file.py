"""The per-sample file: sorted counts of fragment ends, or a track's steps, in Parquet. See docs/alignments.md.

Further tables, such as the junctions, are Parquet files of their own that lie between the row groups of the main one.
So each has its own columns and is read alone, a sample stays one file, and any Parquet reader sees the main table.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from utrswitch.coverage.ends import (
    MAX_POSITION,
    OPEN,
    REVERSE,
    RIGHT,
    TAIL,
    Batches,
    Rows,
    pack,
    tally,
    tally_cells,
    unpack,
)
from utrswitch.coverage.junctions import JunctionCounts, JunctionTable
from utrswitch.coverage.tracks.form import TrackForm
from utrswitch.errors import InputError
from utrswitch.files.writing import check_version, replacing

FORMAT_VERSION = 2  # version 1 is the same without further tables
GROUP_ROWS = 1 << 16

Tables = Iterable[tuple[str, Iterable[Rows]]]  # by name; each is used up before the next is asked for

_VERSION, _HEADER, _INDEX = b"utrswitch.format_version", b"utrswitch.header", b"utrswitch.index"
_TABLES = b"utrswitch.tables"
_PLACE = {"contig": pa.int32(), "position": pa.int32()}
_END = {**_PLACE, "kind": pa.uint8()}
_COLUMNS = {
    "ends": {**_END, "count": pa.int64()},
    "track": {**_PLACE, "value": pa.float32()},
    "minus": {**_PLACE, "value": pa.float32()},  # "track" then has the plus strand
    "junctions": {**_END, "length": pa.int32(), **dict.fromkeys(["count", "across_start", "across_end"], pa.int64())},
    "cells": {**_END, "cell": pa.int32(), "count": pa.int64()},
    "barcodes": {"barcode": pa.large_string()},
}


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
    junctions: bool = False  # there is a table of them
    cells: bool = False  # there are tables of barcodes and of molecules by cell
    form: TrackForm = TrackForm()  # noqa: RUF009  # tracks only

    @property
    def is_track(self) -> bool:
        return self.read_area is not None


def write_coverage(path: Path, tables: Tables, header: Header) -> None:
    main = "track" if header.is_track else "ends"
    places = {}
    with replacing(path) as scratch, scratch.open("wb") as handle:
        sink = pa.PythonFile(handle, "w")
        with _writer(sink, main) as writer:
            for name, rows in tables:
                if name == main:
                    _write_rows(writer, rows)
                    continue
                offset = sink.tell()
                with _writer(pa.PythonFile(sink, "w"), name) as inner:
                    _write_rows(inner, rows)
                places[name] = offset, sink.tell() - offset
            content = json.dumps(
                vars(header) | {"contigs": list(header.contigs.items()), "form": vars(header.form)}, allow_nan=False
            )
            writer.add_key_value_metadata(
                {_VERSION: str(FORMAT_VERSION), _HEADER: content, _TABLES: json.dumps(places)}
            )


def end_tables(ends: Batches, junctions: JunctionCounts, read_length: float) -> Tables:
    if not junctions:
        yield "ends", ends
        return
    table = JunctionTable(junctions, read_length)
    yield "ends", table.watching(ends)
    yield "junctions", table.rows()


def _writer(sink: pa.NativeFile, table: str) -> pq.ParquetWriter:
    columns = _COLUMNS[table]
    return pq.ParquetWriter(
        sink,
        pa.schema(pa.field(name, kind, False) for name, kind in columns.items()),
        compression="zstd",
        compression_level=1,
        use_dictionary=False,
        column_encoding={
            name: "DELTA_BINARY_PACKED"
            for name, kind in columns.items()
            if pa.types.is_integer(kind) and name != "contig"
        },
        write_statistics=False,
        write_page_checksum=True,
        store_schema=False,
    )


def _write_rows(writer: pq.ParquetWriter, rows: Iterable[Rows]) -> None:
    schema, index = writer.schema, []
    if "position" not in schema.names:
        for columns in rows:
            writer.write_batch(pa.record_batch(list(columns), schema=schema))
        return
    for keys, *values in _row_groups(rows):
        place = unpack(keys)[: len(schema) - len(values)]
        writer.write_batch(pa.record_batch(list(map(_to_arrow, [*place, *values], schema.types)), schema=schema))
        index.append((int(place[0][0]), int(place[1][0])))
    writer.add_key_value_metadata({_INDEX: json.dumps(index)})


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
    introns: Sequence[np.ndarray] | None = None,
    cell: np.ndarray | None = None,
    barcodes: Sequence[str] = (),
) -> None:
    """Write the file that a BAM of these fragments would give. The arrays hold one item a fragment, in any order.

    `contig` indexes `contigs`. `start` and `end` span the pair, or the single read. `reverse` is true where read 1 is
    on the minus strand. `tail` is 1 for a clipped poly(A) tail after `end`, -1 for one before `start`, otherwise 0.
    `introns` are three arrays of their own: the fragment that is spliced, and the intron's start and end. `cell`
    indexes `barcodes`.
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
    junctions = JunctionCounts()
    if introns is not None:
        spliced, first, last = introns
        firsts = pack(contig[spliced], first, REVERSE * reverse[spliced])
        junctions.add(np.column_stack([firsts, last - first, np.ones_like(firsts)]))
    tables = end_tables([tally(np.concatenate(keys))], junctions, read_length)
    if cell is not None:
        names, rank = np.unique(barcodes, return_inverse=True)
        order = np.argsort(ends := np.concatenate([left, right]))
        molecules = tally_cells(ends[order], np.tile(rank[cell], 2)[order])
        tables = chain([("barcodes", [(pa.array(names, pa.large_string()),)]), ("cells", [molecules])], tables)
        qc["barcodes"] = len(names)
    header = Header(lengths, float(read_length), paired, fragment_length if paired else None, qc=qc)
    write_coverage(path, tables, replace(header, junctions=bool(junctions), cells=cell is not None))


def read_header(path: Path) -> Header:
    with _opened(path) as (_, metadata):
        content = json.loads(metadata[_HEADER])
        return Header(**content | {"contigs": dict(content["contigs"]), "form": TrackForm(**content.get("form", {}))})


def read_range(
    path: Path, contig: int, start: int, end: int, table: str | None = None, reader: object = None
) -> dict[str, np.ndarray]:
    """The columns of the rows in a range. A track also gives the row before, whose value reaches into the range.

    Calls with the same `reader` take the file to be unchanged, and do not decode a row group anew for each scaffold.
    """
    start, end, source = max(start, 0), min(end, MAX_POSITION), (path, table, reader or object())
    low, high = _index(*source).searchsorted(pack(contig, np.array([start, max(start, end)]))).tolist()
    groups = range(max(low - 1, 0), high)
    columns = dict((_decoded_lately if len(groups) <= 1 else _decoded)(*source, groups))
    first, last = np.searchsorted(columns.pop("contig"), np.array([contig, contig + 1], np.int32))
    low, high = first + np.searchsorted(columns["position"][first:last], np.array([start, end], np.int32))
    if "value" in columns:
        low = max(first, low - 1)
    is_small = 2 * (high - low) < len(columns["position"])  # a view would keep all that was decoded alive
    return {name: column[low:high].copy() if is_small else column[low:high] for name, column in columns.items()}


def read_groups(path: Path, at_most: int | None = None, table: str | None = None) -> Iterator[dict[str, np.ndarray]]:
    """The columns of each row group in turn, or of so many spread evenly through the file."""
    with _opened(path, table) as (file, _):
        total = file.num_row_groups
        wanted = min(total, at_most or total)
        for step in range(wanted):
            yield _read_groups(file, range(group := step * total // wanted, group + 1))


def read_barcodes(path: Path) -> list[str]:
    with _opened(path, "barcodes") as (file, _):
        barcodes: list[str] = file.read(use_threads=False)["barcode"].to_pylist()
        return barcodes


def check_pages(path: Path) -> None:
    """Check every checksum of every table."""
    with _opened(path) as (_, metadata):
        tables = [None, *json.loads(metadata.get(_TABLES, "{}"))]
    for table in tables:
        with _opened(path, table) as (file, _):
            for group in range(file.num_row_groups):
                file.read_row_group(group, use_threads=False)


@lru_cache(maxsize=256)
def _index(path: Path, table: str | None, reader: object) -> np.ndarray:
    with _opened(path, table) as (_, metadata):
        return pack(*np.array(json.loads(metadata[_INDEX]), np.int64).reshape(-1, 2).T)


def _decoded(path: Path, table: str | None, reader: object, groups: range) -> dict[str, np.ndarray]:
    with _opened(path, table) as (file, _):
        return _read_groups(file, groups)


_decoded_lately = lru_cache(maxsize=32)(_decoded)


def _read_groups(file: pq.ParquetFile, groups: range) -> dict[str, np.ndarray]:
    table = file.read_row_groups(groups, use_threads=False)
    return {name: _to_numpy(table[name]) for name in table.column_names}


# pyarrow's own conversions import pandas, which takes longer than reading a small sample.
def _to_arrow(column: np.ndarray, kind: pa.DataType) -> pa.Array:
    column = np.ascontiguousarray(column, "float32" if kind == pa.float32() else str(kind))
    return pa.Array.from_buffers(kind, len(column), [None, pa.py_buffer(column)])


def _to_numpy(column: pa.ChunkedArray) -> np.ndarray:
    if not len(column):
        return np.empty(0, column.type.to_pandas_dtype())
    return np.from_dlpack(column.chunk(0) if column.num_chunks == 1 else column.combine_chunks())


@contextmanager
def _opened(path: Path, table: str | None = None) -> Iterator[tuple[pq.ParquetFile, dict[bytes, bytes]]]:
    if not path.is_file():
        raise InputError(f"{path}: there is no such per-sample file. Make it with `utrswitch coverage`.")
    try:
        with pa.memory_map(str(path)) if table else pa.OSFile(str(path)) as handle:
            file = pq.ParquetFile(handle, page_checksum_verification=True, pre_buffer=False)
            metadata = file.metadata.metadata
            if (version := int(metadata[_VERSION])) != 1:
                check_version(path, version, FORMAT_VERSION)
            if table:
                offset, size = json.loads(metadata[_TABLES])[table]
                handle.seek(offset)
                file = pq.ParquetFile(handle.read_buffer(size), page_checksum_verification=True, pre_buffer=False)
            if file.schema.names not in [list(_COLUMNS[name]) for name in ([table] if table else ["ends", "track"])]:
                raise ValueError  # the footer has no checksum
            yield file, file.metadata.metadata
    except PermissionError:
        raise InputError(f"{path}: this file cannot be read. Check its permissions.") from None
    except (pa.ArrowException, OSError, KeyError, TypeError, ValueError):
        raise InputError(
            f"{path}: this per-sample file is damaged, or utrswitch did not write it. "
            "Make it again with `utrswitch coverage`."
        ) from None


def _row_groups(batches: Iterable[Rows]) -> Iterator[Rows]:
    """Cut at a fixed number of rows, so that the file's bytes do not depend on how the work was shared out."""
    held: Rows = ()
    for columns in batches:
        first = 0
        if held:
            first = GROUP_ROWS - len(held[0])
            held = tuple(np.concatenate([old, new[:first]]) for old, new in zip(held, columns, strict=True))
            if len(held[0]) < GROUP_ROWS:
                continue
            yield held
        while first + GROUP_ROWS <= len(columns[0]):
            yield tuple(column[first : first + GROUP_ROWS] for column in columns)
            first += GROUP_ROWS
        held = tuple(column[first:] for column in columns)
    if held and len(held[0]):
        yield held
