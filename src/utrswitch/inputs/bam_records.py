"""Kernels that turn BAM records into the keys of fragment ends. Every offset is checked before it is used.

The layout is that of section 4.2 of the SAM specification. `data` is uint8, and offsets are into it.
"""

import numpy as np

from utrswitch.model.ends import (
    CONTIG_SHIFT,
    HAS_UMI,
    MAX_POSITION,
    MOLECULE,
    OPEN,
    POSITION_SHIFT,
    REVERSE,
    RIGHT,
    TAIL,
)
from utrswitch.stats.jit import kernel

MAX_RECORD = 1 << 26
MAX_LENGTH = 2000  # longer reads and fragments share the last bin of their histogram
UMI_BINS = 256

# Places in `tallies`. Those up to KEPT are the fates of records, and each record has one.
UNMAPPED, SECONDARY, SUPPLEMENTARY, FAILED, MULTIMAPPED, DUPLICATE, UNUSED_MATE, KEPT = range(8)
MARKED, FIRST_MATES, SECOND_MATES, TAILED, TAGGED_UMIS = range(8, 13)
READ_LENGTHS = 13
FRAGMENT_LENGTHS = READ_LENGTHS + MAX_LENGTH + 1
NAMED_UMIS = FRAGMENT_LENGTHS + MAX_LENGTH + 1
TALLIES = NAMED_UMIS + UMI_BINS

# Places in `rules`.
LOWEST_MAPQ, KEEP_MULTIMAPPED, DROP_DUPLICATES, USE_TAGGED_UMIS, USE_NAMED_UMIS, SKIPPED_MATE = range(6)

PAIRED, MATE_UNMAPPED, ON_MINUS, MATE_ON_MINUS, FIRST, SECOND, IS_DUPLICATE = 1, 8, 16, 32, 64, 128, 1024
KEYS_PER_RECORD = 4

_NH, _CG, _UB, _RX, _UR, _XM, _CB, _XC, _CR = (
    int.from_bytes(name, "little") for name in b"NH CG UB RX UR XM CB XC CR".split()
)
_ARRAY, _TEXT, _HEX, _COLON, _UNDERSCORE, _PLUS = b"BZH:_+"
_WIDTH = np.zeros(256, np.int64)
_WIDTH[list(b"AcCsSiIfd")] = 1, 1, 1, 2, 2, 4, 4, 4, 8
_IS_BASE = np.zeros(256, np.bool_)
_IS_BASE[list(b"ACGTN")] = True
_SKIP, _SOFT_CLIP, _HARD_CLIP = 3, 4, 5
_ON_REFERENCE, _ON_READ = 0b110001101, 0b110010011  # a bit for each CIGAR operation
_A, _T = 1, 8
_MIX = 0x2545F4914F6CDD1D


@kernel
def _u16(data: np.ndarray, at: int) -> int:
    place = np.uint64(at)  # an unsigned index needs no test for wrapping round, so the loads fuse into one
    return np.int64(data[place]) | np.int64(data[place + np.uint64(1)]) << 8  # type: ignore[return-value]


@kernel
def _i32(data: np.ndarray, at: int) -> int:
    return np.int64(np.int32(_u16(data, at) | _u16(data, at + 2) << 16))  # type: ignore[return-value]


@kernel
def whole_records(data: np.ndarray) -> tuple[int, int]:
    """How many whole records there are, and where they end. The count is -1 if one has an impossible size."""
    at = count = 0
    while at + 4 <= len(data):
        size = _i32(data, at)
        if size < 33 or size > MAX_RECORD:
            return -1, at
        if at + 4 + size > len(data):
            break
        at += 4 + size
        count += 1
    return count, at


@kernel
def _read_tags(data: np.ndarray, first: int, end: int) -> tuple[bool, int, int, int, int]:
    """Whether the tags are sound; NH; and the offsets of CG's array, the UMI and the cell barcode. 0 means absent."""
    hits = long_cigar = umi = raw_umi = cell = raw_cell = drop_umi = drop_cell = 0
    at = first
    while at + 4 <= end:
        name, kind, value = _u16(data, at), data[at + 2], at + 3
        at, width = value, _WIDTH[kind]
        if width:
            at += width
            if name == _NH and at <= end:
                hits = np.int64(data[value]) if width == 1 else _u16(data, value)  # type: ignore[assignment]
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
        elif kind == _ARRAY and at + 5 <= end and _WIDTH[data[at]] and _i32(data, at + 1) >= 0:
            if name == _CG and _WIDTH[data[at]] == 4:
                long_cigar = at + 1
            at += 5 + _WIDTH[data[at]] * _i32(data, at + 1)
        else:
            return False, 0, 0, 0, 0
    # XM is a UMI only in Drop-seq's files, which also have XC.
    return at == end, hits, long_cigar, umi or raw_umi or (drop_umi if drop_cell else 0), cell or raw_cell or drop_cell


@kernel
def _named_field(data: np.ndarray, name: int, end: int) -> int:
    """Where the bases begin if the name, up to `end`, closes with a field of at least five. Otherwise 0."""
    at = end
    while at > name and (_IS_BASE[data[at - 1]] or data[at - 1] == _PLUS):
        at -= 1
    if end - at < 5 or at == name or (data[at - 1] != _UNDERSCORE and data[at - 1] != _COLON):
        return 0
    is_sample_index = at - name >= 5 and data[at - 3] == _COLON and data[at - 5] == _COLON and data[at - 4] > _COLON
    return 0 if is_sample_index else at  # as in Illumina's "1:N:0:ATCACG"


@kernel
def _hash_text(data: np.ndarray, at: int, state: int) -> tuple[int, int]:
    """Mix a NUL-terminated text into `state`, and give its length too."""
    start = at
    while data[at]:
        state = (state ^ state >> 29 ^ np.int64(data[at])) * _MIX  # type: ignore[assignment]
        at += 1
    return state, at - start


@kernel
def _is_tail(data: np.ndarray, sequence: int, first: int, step: int, clipped: int) -> bool:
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
def scan_records(
    data: np.ndarray,
    records: int,
    contigs: np.ndarray,
    rules: np.ndarray,
    tallies: np.ndarray,
    keys: np.ndarray,
    molecules: np.ndarray,
) -> tuple[int, int]:
    """Fill `keys` and `molecules` from records that `whole_records` found, and add to `tallies`.

    `contigs` gives the sample's number for each of this file's. An item of `molecules` is a hash and a key, which is
    negated for a left end, so that the largest for a hash is always the outermost. Returns how many keys and molecules
    there are, or -1 and the index of a malformed record.
    """
    filled = hashed = end = 0
    for record in range(records):
        at = end
        end = at + 4 + _i32(data, at)
        contig, start, flag = _i32(data, at + 4), _i32(data, at + 8), _u16(data, at + 18)
        operations, bases = _u16(data, at + 16), _i32(data, at + 20)
        name = at + 36
        cigar = name + np.int64(data[at + 12])
        sequence = cigar + 4 * operations
        tags = sequence + (bases + 1) // 2 + bases
        if bases < 0 or tags > end or cigar == name or data[cigar - 1] or not -1 <= contig < len(contigs):
            return -1, record
        if flag & 0xB04 or contig < 0 or start < 0 or not operations:
            fate = (
                SECONDARY if flag & 0x100 else SUPPLEMENTARY if flag & 0x800 else FAILED if flag & 0x200 else UNMAPPED
            )
            tallies[UNMAPPED if flag & 4 else fate] += 1
            continue

        sound, hits, long_cigar, umi, cell = _read_tags(data, tags, end)
        if not sound:
            return -1, record
        if (hits > 1 if hits else data[at + 13] < rules[LOWEST_MAPQ]) and not rules[KEEP_MULTIMAPPED]:
            tallies[MULTIMAPPED] += 1
            continue
        if flag & IS_DUPLICATE:
            tallies[MARKED] += 1
            if rules[DROP_DUPLICATES]:
                tallies[DUPLICATE] += 1
                continue

        # Each mate gives its own outer end, so mates never have to be matched and the order of records is free.
        on_minus = flag & ON_MINUS != 0
        second = flag & (PAIRED | FIRST | SECOND) == PAIRED | SECOND
        has_mate = flag & (PAIRED | MATE_UNMAPPED) == PAIRED
        in_pair = has_mate and _i32(data, at + 24) == contig and on_minus != (flag & MATE_ON_MINUS != 0)
        if rules[SKIPPED_MATE]:
            unused, in_pair = has_mate and second == (rules[SKIPPED_MATE] == SECOND), False
        else:
            unused = has_mate and second and not in_pair
        if unused:
            tallies[UNUSED_MATE] += 1
            continue

        if long_cigar and _i32(data, cigar) == bases << 4 | _SOFT_CLIP:
            operations, cigar = _i32(data, long_cigar), long_cigar + 4
        stop, read_length, left_clip, right_clip, spliced = start, 0, 0, 0, False
        for index in range(operations):
            packed = _i32(data, cigar + 4 * index) & 0xFFFFFFFF
            operation, length = packed & 15, packed >> 4
            if operation > 8:
                return -1, record
            if operation == _SOFT_CLIP:
                if read_length:
                    right_clip = length
                else:
                    left_clip = length
            spliced |= operation == _SKIP
            stop += length * (_ON_REFERENCE >> operation & 1)
            read_length += length * (_ON_READ >> operation & 1)
        if stop > MAX_POSITION or (bases and read_length != bases):
            return -1, record
        if stop == start:
            tallies[UNMAPPED] += 1
            continue

        tallies[KEPT] += 1
        tallies[READ_LENGTHS + min(read_length, MAX_LENGTH)] += 1
        mate_start = _i32(data, at + 28)
        if in_pair:
            tallies[SECOND_MATES if second else FIRST_MATES] += 1
            if on_minus and not spliced and 0 < stop - mate_start < MAX_LENGTH:
                tallies[FRAGMENT_LENGTHS + stop - mate_start] += 1

        molecule = 0
        if umi and rules[USE_TAGGED_UMIS]:
            tallies[TAGGED_UMIS] += 1
            molecule, umi_length = _hash_text(data, umi, 1)
            if cell:
                molecule, _ = _hash_text(data, cell, molecule)
        else:
            name_end = name + np.int64(data[at + 12]) - 1
            umi = _named_field(data, name, name_end) if rules[USE_NAMED_UMIS] and _IS_BASE[data[name_end - 1]] else 0
            if umi:
                molecule, umi_length = _hash_text(data, umi, 1)
                tallies[NAMED_UMIS + (molecule >> 40 & UMI_BINS - 1)] += 1
                if cell := cell or _named_field(data, name, umi - 1):
                    molecule, _ = _hash_text(data, cell, molecule)

        first_key = filled
        common = contigs[contig] << CONTIG_SHIFT | (REVERSE if on_minus != second else 0) | (HAS_UMI if umi else 0)
        left, right = common | start << POSITION_SHIFT, common | (stop - 1) << POSITION_SHIFT | RIGHT
        keys[filled] = right if on_minus else left
        filled += 1
        if not in_pair:
            keys[filled] = (left if on_minus else right) | OPEN
            filled += 1
        # The inner end of a mate is no end of the fragment, and if it runs into the tail its mate begins there.
        untailed = filled
        if (
            bases
            and left_clip >= 3
            and not (in_pair and on_minus)
            and _is_tail(data, sequence, left_clip - 1, -1, left_clip)
        ):
            keys[filled] = left | TAIL
            filled += 1
        if (
            bases
            and right_clip >= 3
            and (on_minus or not in_pair)
            and _is_tail(data, sequence, bases - right_clip, 1, right_clip)
        ):
            keys[filled] = right | TAIL
            filled += 1
        tallies[TAILED] += filled > untailed

        if umi:
            # Single-cell libraries are cut after PCR, so a molecule's reads differ in place. In bulk they do not.
            anchor = stop if on_minus else start
            for index in range(first_key, filled):
                key = keys[index] & ~(OPEN | HAS_UMI) | MOLECULE
                place = key >> POSITION_SHIFT + 20 if cell and umi_length >= 8 else contigs[contig] << 32 | anchor
                molecules[0, hashed] = (molecule ^ molecule >> 29 ^ (place << 8 | key & 255)) * _MIX
                molecules[1, hashed] = key if key & RIGHT else -key
                hashed += 1
    return filled, hashed
