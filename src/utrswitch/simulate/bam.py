"""Sorted, indexed BAM files whose records look like STAR's."""

import struct
from collections.abc import Iterable, Iterator
from pathlib import Path

import deflate
import numpy as np
import pysam

from utrswitch.files.bgzf import EOF_BLOCK
from utrswitch.files.writing import replacing
from utrswitch.simulate.chromosomes import Chromosome
from utrswitch.simulate.reads import AlignedReads
from utrswitch.simulate.streams import array_stream
from utrswitch.stats.jit import kernel

BLOCK_BYTES = 0xFF00
BATCH = 100_000  # records encoded at a time
COMPRESSION = 2
QUALITIES = np.array([37, 25, 11, 2], np.uint8)
QUALITY_SHARES = (0.92, 0.05, 0.028, 0.002)  # a base of the lowest quality is read wrongly
_BLOCK_HEADER = EOF_BLOCK[:16]  # up to the size of the block
_NAME_PREFIX = np.frombuffer(b"SIM01:42:HUTRSWDXY:", np.uint8)
_NAME_DIGITS = 15
_CODES = np.zeros(256, np.uint8)
_CODES[list(b"ACGT")] = 1, 2, 4, 8
_TAGS = np.frombuffer(b"NHC\0HIC\1ASS\0\0nMC\0", np.uint8)
_FIXED_BYTES = 36 + len(_NAME_PREFIX) + _NAME_DIGITS + 1 + len(_TAGS)


def write_bam(
    path: Path,
    chromosomes: list[Chromosome],
    contents: Iterable[tuple[AlignedReads, np.ndarray, np.ndarray | None]],
    read_length: int,
    seed: int,
) -> None:
    """`contents` gives each chromosome's reads, sequence and any further tags, so only one is held at a time.

    Further tags are a row of bytes a read.
    """
    qualities = array_stream(seed, "qualities", path.name).choice(QUALITIES, 1 << 20, p=QUALITY_SHARES)
    with replacing(path) as scratch, replacing(path.with_suffix(".bam.bai")) as index:
        with scratch.open("wb") as bam:
            header = _header(chromosomes, path.stem)
            bam.writelines(_block(header[at : at + BLOCK_BYTES]) for at in range(0, len(header), BLOCK_BYTES))
            for number, (chromosome, (reads, sequence, more)) in enumerate(zip(chromosomes, contents, strict=True)):
                tags, codes = np.empty((len(reads.start), 0), np.uint8) if more is None else more, _CODES[sequence]
                bam.writelines(_record_blocks(number, chromosome, reads, tags, codes, qualities, read_length))
            bam.write(EOF_BLOCK)
        pysam.index(str(scratch), str(index))


def _header(chromosomes: list[Chromosome], sample: str) -> bytes:
    lines = ["@HD\tVN:1.6\tSO:coordinate", *(f"@SQ\tSN:{each.name}\tLN:{each.size}" for each in chromosomes)]
    text = "\n".join([*lines, "@PG\tID:utrswitch\tPN:utrswitch", f"@CO\tsimulated sample {sample}", ""]).encode()
    names = [(each.name.encode() + b"\0", each.size) for each in chromosomes]
    contigs = b"".join(struct.pack("<i", len(name)) + name + struct.pack("<i", size) for name, size in names)
    return b"BAM\1" + struct.pack("<i", len(text)) + text + struct.pack("<i", len(chromosomes)) + contigs


def _block(data: bytes | np.ndarray) -> bytes:
    packed = deflate.deflate_compress(data, COMPRESSION)
    return (
        _BLOCK_HEADER
        + struct.pack("<H", len(packed) + 25)
        + packed
        + struct.pack("<II", deflate.crc32(data), len(data))
    )


def _record_blocks(
    number: int,
    chromosome: Chromosome,
    reads: AlignedReads,
    tags: np.ndarray,
    codes: np.ndarray,
    qualities: np.ndarray,
    read_length: int,
) -> Iterator[bytes]:
    order = np.argsort(reads.start, kind="stable")
    block_end = chromosome.block_start + np.diff(chromosome.block_offset)
    for first in range(0, len(order), BATCH):
        rows = order[first : first + BATCH]
        operations = 2 * (reads.last_block[rows] - reads.first_block[rows]) + 1 + (reads.tail[rows] != 0)
        sizes = _FIXED_BYTES + 4 * operations + (read_length + 1) // 2 + read_length + tags.shape[1]
        offsets = np.append(0, np.cumsum(sizes))
        data = np.zeros(offsets[-1], np.uint8)
        _encode(number, rows, reads, chromosome.block_start, block_end, codes, qualities, read_length, offsets, data)
        data[offsets[1:, None] + np.arange(-tags.shape[1], 0)] = tags[rows]
        start = 0
        while start < len(data):  # like htslib, never split a record
            stop = offsets[np.searchsorted(offsets, start + BLOCK_BYTES, "right") - 1]
            yield _block(data[start:stop])
            start = stop


@kernel
def _put(data: np.ndarray, at: int, value: int | np.integer) -> int:
    for shift in range(4):
        data[at + shift] = (value >> 8 * shift) & 0xFF
    return at + 4


@kernel
def _encode(
    contig: int,
    rows: np.ndarray,
    reads: AlignedReads,
    block_start: np.ndarray,
    block_end: np.ndarray,
    codes: np.ndarray,
    qualities: np.ndarray,
    length: int,
    offsets: np.ndarray,
    data: np.ndarray,
) -> None:
    starts, ends, flags, first_blocks, last_blocks, tails, unique = reads
    bases = np.zeros(length + 1, np.uint8)
    for index, row in enumerate(rows):
        start, end, flag, tail = int(starts[row]), int(ends[row]), int(flags[row]), int(tails[row])
        paired, mate = flag & 1, row ^ 1
        span, mate_start = 0, -1
        if paired:
            mate_start = int(starts[mate])
            span = (max(end, ends[mate]) - min(start, mate_start)) * (-1 if flag & 0x10 else 1)
        level, bin_number = 14, 4681
        while start >> level != (end - 1) >> level:
            level, bin_number = level + 3, bin_number >> 3
        operations = 2 * (last_blocks[row] - first_blocks[row]) + 1 + (tail != 0)
        name_and_quality = len(_NAME_PREFIX) + _NAME_DIGITS + 1 | (255 if unique[row] else 3) << 8
        at = offsets[index]
        for word in (
            offsets[index + 1] - at - 4,
            contig,
            np.int64(start),
            name_and_quality | bin_number + (start >> level) << 16,
            operations | flag << 16,
            length,
            contig if paired else -1,
            mate_start,
            span,
        ):
            at = _put(data, at, word)

        for letter in _NAME_PREFIX:
            data[at] = letter
            at += 1
        serial = contig << 32 | (row >> paired) * 2654435761 & 0xFFFFFFFF  # unique, but in no order
        for place in range(_NAME_DIGITS):
            serial, digit = divmod(serial, 10)
            data[at + _NAME_DIGITS - 1 - place] = 48 + digit
        at += _NAME_DIGITS + 1

        filled = max(0, -tail)
        if tail:
            bases[:length] = 8 if tail < 0 else 1
        if tail < 0:
            at = _put(data, at, -tail << 4 | 4)
        for block in range(first_blocks[row], last_blocks[row] + 1):
            left, right = max(start, block_start[block]), min(end, block_end[block])
            if block > first_blocks[row]:
                at = _put(data, at, left - block_end[block - 1] << 4 | 3)
            at = _put(data, at, right - left << 4)
            for position in range(left, right):
                bases[filled] = codes[position]
                filled += 1
        if tail > 0:
            at = _put(data, at, tail << 4 | 4)

        source, errors, packed = (row * 7919 + start) % (len(qualities) - length), 0, (length + 1) // 2
        for place in range(length):
            quality = qualities[source + place]
            data[at + packed + place] = quality
            if quality == 2 and -tail <= place < length - tail:
                bases[place] = bases[place] * 2 % 15
                errors += 1
        for place in range(packed):
            data[at + place] = bases[2 * place] << 4 | bases[2 * place + 1]
        at += packed + length
        for place, letter in enumerate(_TAGS):
            data[at + place] = letter
        score = max(0, (1 + paired) * (length - 1) - abs(tail) - 2 * errors)
        data[at + 3], data[at + 11], data[at + 12], data[at + 16] = 2 - unique[row], score & 0xFF, score >> 8, errors
