"""Kernels that read the parts of one BAM record, as section 4.2 of the SAM specification lays them out.

`data` is uint8, and offsets are into it. The caller has checked that the part lies inside the record.
"""

import numpy as np

from utrswitch.stats.jit import kernel

_NH, _CG, _UB, _RX, _UR, _XM, _CB, _XC, _CR = (
    int.from_bytes(name, "little") for name in b"NH CG UB RX UR XM CB XC CR".split()
)
_ARRAY, _TEXT, _HEX, _COLON, _UNDERSCORE, _PLUS = b"BZH:_+"
_WIDTH = np.zeros(256, np.int64)
_WIDTH[list(b"AcCsSiIfd")] = 1, 1, 1, 2, 2, 4, 4, 4, 8
_IS_BASE = np.zeros(256, np.bool_)
_IS_BASE[list(b"ACGTN")] = True
_SKIP, SOFT_CLIP = 3, 4
_ON_REFERENCE, _ON_READ = 0b110001101, 0b110010011  # a bit for each CIGAR operation
_A, _T = 1, 8
_MIX = 0x2545F4914F6CDD1D


@kernel
def u8(data: np.ndarray, at: int) -> int:
    return np.int64(data[np.uint64(at)])  # type: ignore[return-value]


@kernel
def u16(data: np.ndarray, at: int) -> int:
    place = np.uint64(at)  # an unsigned index needs no test for wrapping round, so the loads fuse into one
    return np.int64(data[place]) | np.int64(data[place + np.uint64(1)]) << 8  # type: ignore[return-value]


@kernel
def i32(data: np.ndarray, at: int) -> int:
    return np.int64(np.int32(u16(data, at) | u16(data, at + 2) << 16))  # type: ignore[return-value]


@kernel
def read_tags(data: np.ndarray, first: int, end: int) -> tuple[bool, int, int, int, int]:
    """Whether the tags are sound; NH; and the offsets of CG's array, the UMI and the cell barcode. 0 means absent."""
    hits = long_cigar = umi = raw_umi = cell = raw_cell = drop_umi = drop_cell = 0
    at = first
    while at + 4 <= end:
        name, kind, value = u16(data, at), data[at + 2], at + 3
        at, width = value, _WIDTH[kind]
        if width:
            at += width
            if name == _NH and at <= end:
                hits = u8(data, value) if width == 1 else u16(data, value)
        elif kind == _TEXT or kind == _HEX:  # noqa: SIM109
            while at < end and data[np.uint64(at)]:
                at += 1
            at += 1
            if at - value <= 2:  # STARsolo writes "-" for none
                continue
            if name == _UB:
                umi = value
            elif name == _RX or name == _UR:  # noqa: SIM109
                raw_umi = value
            elif name == _CB:
                cell = value
            elif name == _CR:
                raw_cell = value
            elif name == _XM:
                drop_umi = value
            elif name == _XC:
                drop_cell = value
        elif kind == _ARRAY and at + 5 <= end and _WIDTH[data[at]] and i32(data, at + 1) >= 0:
            if name == _CG and _WIDTH[data[at]] == 4:
                long_cigar = at + 1
            at += 5 + _WIDTH[data[at]] * i32(data, at + 1)
        else:
            return False, 0, 0, 0, 0
    # XM is a UMI only in Drop-seq's files, which also have XC.
    return at == end, hits, long_cigar, umi or raw_umi or (drop_umi if drop_cell else 0), cell or raw_cell or drop_cell


@kernel
def named_field(data: np.ndarray, name: int, end: int) -> int:
    """Where the bases begin if the name, up to `end`, closes with a field of at least five. Otherwise 0."""
    at = end
    while at > name and (_IS_BASE[data[at - 1]] or data[at - 1] == _PLUS):
        at -= 1
    if end - at < 5 or at == name or (data[at - 1] != _UNDERSCORE and data[at - 1] != _COLON):
        return 0
    is_sample_index = at - name >= 5 and data[at - 3] == _COLON and data[at - 5] == _COLON and data[at - 4] > _COLON
    return 0 if is_sample_index else at  # as in Illumina's "1:N:0:ATCACG"


@kernel
def mix(state: int, value: int) -> int:
    return (state ^ state >> 29 ^ value) * _MIX


@kernel
def hash_text(data: np.ndarray, at: int, state: int) -> tuple[int, int]:
    """Mix a NUL-terminated text into `state`, and give its length too."""
    start = at
    while data[at]:
        state = mix(state, u8(data, at))
        at += 1
    return state, at - start


@kernel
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


@kernel
def read_cigar(data: np.ndarray, cigar: int, operations: int) -> tuple[int, int, int, int, bool]:
    """Bases on the reference (-1 if malformed) and on the read, the two soft clips, and whether it is spliced."""
    span, read_length, left_clip, right_clip, spliced = 0, 0, 0, 0, False
    for index in range(operations):
        packed = i32(data, cigar + 4 * index) & 0xFFFFFFFF
        operation, length = packed & 15, packed >> 4
        if operation > 8:
            return -1, 0, 0, 0, False
        if operation == SOFT_CLIP and read_length:
            right_clip = length
        elif operation == SOFT_CLIP:
            left_clip = length
        spliced |= operation == _SKIP
        span += length * (_ON_REFERENCE >> operation & 1)
        read_length += length * (_ON_READ >> operation & 1)
    return span, read_length, left_clip, right_clip, spliced
