"""Kernels that read the parts of one BAM record, as section 4.2 of the SAM specification lays them out.

`data` is uint8, and offsets are into it. The caller has checked that the part lies inside the record.
"""

import numpy as np

from utrswitch.coverage.ends import POSITION_SHIFT
from utrswitch.coverage.junctions import ANCHOR
from utrswitch.stats.jit import inner_kernel

_NH, _CG, _TS, _XS, _MM, _OLD_MM, _UB, _RX, _UR, _XM, _MA, _MR, _PN, _CB, _XC, _CR = (
    int.from_bytes(name, "little") for name in b"NH CG ts XS mm MM UB RX UR XM MA MR pN CB XC CR".split()
)
_ARRAY, _TEXT, _HEX, _LETTER, _COLON, _UNDERSCORE, _PLUS, _MINUS, _ZERO = b"BZHA:_+-0"
_WIDTH = np.zeros(256, np.int64)
_WIDTH[list(b"AcCsSiIfd")] = 1, 1, 1, 2, 2, 4, 4, 4, 8
_IN_FIELD = np.zeros(256, np.bool_)
_IN_FIELD[list(b"ACGTN+r")] = True  # BCL Convert joins two UMIs with +, and puts r before one that it reversed
_SKIP, SOFT_CLIP = 3, 4
_ON_REFERENCE, _ON_READ = 0b110001101, 0b110010011  # a bit for each CIGAR operation
_A, _T = 1, 8
RECENT_BITS = 12
_MIX = 0x2545F4914F6CDD1D


@inner_kernel
def u8(data: np.ndarray, at: int) -> int:
    return np.int64(data[np.uint64(at)])  # type: ignore[return-value]


@inner_kernel
def u16(data: np.ndarray, at: int) -> int:
    place = np.uint64(at)  # an unsigned index needs no test for wrapping round, so the loads fuse into one
    return np.int64(data[place]) | np.int64(data[place + np.uint64(1)]) << 8  # type: ignore[return-value]


@inner_kernel
def i32(data: np.ndarray, at: int) -> int:
    return np.int64(np.int32(u16(data, at) | u16(data, at + 2) << 16))  # type: ignore[return-value]


@inner_kernel
def read_tags(
    data: np.ndarray, first: int, end: int, on_minus: bool
) -> tuple[bool, int, bool, int, int, int, int, bool]:
    """Whether the tags are sound; NH; whether Cell Ranger rescued the read; the RNA's strand as a sign; the offsets of
    CG's array, the UMI and the cell barcode; and whether that barcode is a corrected one. 0 means absent.
    """
    hits = strand = long_cigar = umi = raw_umi = own_umi = own_raw_umi = cell = raw_cell = 0
    rescued, at = False, first
    while at + 4 <= end:
        name, kind, value = u16(data, at), u8(data, at + 2), at + 3
        at, width = value, _WIDTH[kind]
        if (name == _TS or name == _XS) and (kind == _LETTER or kind == _TEXT):  # noqa: SIM109
            strand = 1 if u8(data, value) == _PLUS else -1 if u8(data, value) == _MINUS else 0
            strand *= -1 if name == _TS and on_minus else 1  # minimap2's is relative to the read
        if width:
            at += width
            if name == _NH and at <= end:
                hits = u8(data, value) if width == 1 else u16(data, value)
            elif name == _MM or name == _OLD_MM:  # noqa: SIM109
                rescued = u8(data, value) == 1
        elif kind == _TEXT or kind == _HEX:  # noqa: SIM109
            while at < end and u8(data, at):
                at += 1
            at += 1
            letter = u8(data, value)
            if at - value <= 2 and (letter <= _ZERO or name != _CB):  # for none, STARsolo writes "-" and BD "0"
                continue
            if name == _UB:
                umi = value
            elif name == _RX or name == _UR:  # noqa: SIM109
                raw_umi = value
            elif name == _CB:
                cell = value
            elif name == _CR or (name == _XC and not raw_cell):
                raw_cell = value
            elif name == _MA or name == _PN:  # noqa: SIM109
                own_umi = value
            elif name == _MR or name == _XM:  # noqa: SIM109
                own_raw_umi = value
        elif kind == _ARRAY and at + 5 <= end and _WIDTH[u8(data, at)] and i32(data, at + 1) >= 0:
            if name == _CG and _WIDTH[u8(data, at)] == 4:
                long_cigar = at + 1
            at += 5 + _WIDTH[u8(data, at)] * i32(data, at + 1)
        else:
            at = end + 1
    # The tags of BD, Parse and Drop-seq mean other things in files without barcodes.
    umi = umi or raw_umi or ((own_umi or own_raw_umi) if cell or raw_cell else 0)
    return at == end, hits, rescued, strand, long_cigar, umi, cell or raw_cell, cell > 0


@inner_kernel
def named_field(data: np.ndarray, name: int, end: int) -> int:
    """Where the bases begin if the name, up to `end`, closes with a field of at least five. Otherwise 0."""
    at = end
    while at > name and (_IN_FIELD[u8(data, at - 1)]):
        at -= 1
    if end - at < 5 or at == name or (u8(data, at - 1) != _UNDERSCORE and u8(data, at - 1) != _COLON):
        return 0
    is_sample_index = at - name >= 5 and u8(data, at - 3) == _COLON == u8(data, at - 5) and u8(data, at - 4) > _COLON
    return 0 if is_sample_index else at  # as in Illumina's "1:N:0:ATCACG"


@inner_kernel
def mix(state: int, value: int) -> int:
    return (state ^ state >> 29 ^ value) * _MIX


@inner_kernel
def is_tail(data: np.ndarray, sequence: int, first: int, step: int, clipped: int) -> bool:
    """Whether a clip, read away from the alignment, begins with poly(A). Adapters may follow, and linkers break it."""
    wanted = _A if step > 0 else _T
    score = 0
    for done in range(clipped):
        base = first + step * done
        score += 1 if data[sequence + (base >> 1)] >> (0 if base & 1 else 4) & 15 == wanted else -2
        if score >= 4 or score < -4:
            break
    return score >= 3  # three will do where the read ends


@inner_kernel
def read_cigar(data: np.ndarray, cigar: int, operations: int) -> tuple[int, int, int, int, int]:
    """Bases on the reference (-1 if malformed) and on the read, the two soft clips, and the bases in introns."""
    span = read_length = left_clip = right_clip = skipped = 0
    for index in range(operations):
        packed = i32(data, cigar + 4 * index) & 0xFFFFFFFF
        operation, length = packed & 15, packed >> 4
        if operation > 8:
            return -1, 0, 0, 0, 0
        if operation == SOFT_CLIP and read_length:
            right_clip = length
        elif operation == SOFT_CLIP:
            left_clip = length
        skipped += length * (operation == _SKIP)
        span += length * (_ON_REFERENCE >> operation & 1)
        read_length += length * (_ON_READ >> operation & 1)
    return span, read_length, left_clip, right_clip, skipped


@inner_kernel
def add_junctions(
    data: np.ndarray,
    cigar: int,
    operations: int,
    key: int,
    aligned: int,
    mate_reach: int,
    recent: np.ndarray,
    junctions: np.ndarray,
    filled: int,
) -> int:
    """Count the introns of a read that begins at `key`, and return how many rows of `junctions` are now filled.

    An intron that begins at a key up to `mate_reach` is left to the mate. `recent` has the row last used for each hash.
    """
    passed = 0
    for index in range(operations):
        packed = i32(data, cigar + 4 * index) & 0xFFFFFFFF
        operation, length = packed & 15, packed >> 4
        if operation != _SKIP:
            passed += length * (_ON_REFERENCE >> operation & 1)
        elif length and ANCHOR <= passed <= aligned - ANCHOR and key > mate_reach:
            slot = mix(key, length) >> 64 - RECENT_BITS & (1 << RECENT_BITS) - 1
            row = recent[slot]
            if row >= filled or junctions[row, 0] != key or junctions[row, 1] != length:
                row = recent[slot] = filled
                junctions[row, 0], junctions[row, 1], junctions[row, 2] = key, length, 0
                filled += 1
            junctions[row, 2] += 1
        key += length * (_ON_REFERENCE >> operation & 1) << POSITION_SHIFT
    return filled
