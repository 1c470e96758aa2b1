"""Kernels that turn BAM records into the keys of fragment ends. Every offset is checked before it is used."""

import numpy as np

from utrswitch.coverage.bam.fields import (
    SOFT_CLIP,
    hash_text,
    i32,
    is_tail,
    mix,
    named_field,
    read_cigar,
    read_tags,
    u8,
    u16,
)
from utrswitch.coverage.ends import (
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


@kernel
def whole_records(data: np.ndarray) -> tuple[int, int]:
    """How many whole records there are, and where they end. The count is -1 if one has an impossible size."""
    at = count = 0
    while at + 4 <= len(data):
        size = i32(data, at)
        if size < 33 or size > MAX_RECORD:
            return -1, at
        if at + 4 + size > len(data):
            break
        at += 4 + size
        count += 1
    return count, at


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
        end = at + 4 + i32(data, at)
        contig, start, flag = i32(data, at + 4), i32(data, at + 8), u16(data, at + 18)
        operations, bases = u16(data, at + 16), i32(data, at + 20)
        name = at + 36
        cigar = name + u8(data, at + 12)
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

        sound, hits, long_cigar, umi, cell = read_tags(data, tags, end)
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
        has_mate = flag & (PAIRED | MATE_UNMAPPED) == PAIRED
        second = flag & (PAIRED | FIRST | SECOND) == PAIRED | SECOND
        if has_mate and not flag & (FIRST | SECOND):  # their order is lost, but they are still one fragment
            second = on_minus
        in_pair = has_mate and i32(data, at + 24) == contig and on_minus != (flag & MATE_ON_MINUS != 0)
        if rules[SKIPPED_MATE]:
            unused, in_pair = has_mate and second == (rules[SKIPPED_MATE] == SECOND), False
        else:
            unused = has_mate and second and not in_pair
        if unused:
            tallies[UNUSED_MATE] += 1
            continue

        if long_cigar and i32(data, cigar) == bases << 4 | SOFT_CLIP:
            operations, cigar = i32(data, long_cigar), long_cigar + 4
        span, read_length, left_clip, right_clip, spliced = read_cigar(data, cigar, operations)
        stop = start + span
        if span < 0 or stop > MAX_POSITION or (bases and read_length != bases):
            return -1, record
        if stop == start:
            tallies[UNMAPPED] += 1
            continue

        tallies[KEPT] += 1
        tallies[READ_LENGTHS + min(read_length, MAX_LENGTH)] += 1
        mate_start = i32(data, at + 28)
        if in_pair:
            tallies[SECOND_MATES if second else FIRST_MATES] += 1
            if on_minus and not spliced and 0 < stop - mate_start < MAX_LENGTH:
                tallies[FRAGMENT_LENGTHS + stop - mate_start] += 1

        molecule = 0
        if umi and rules[USE_TAGGED_UMIS]:
            tallies[TAGGED_UMIS] += 1
            molecule, umi_length = hash_text(data, umi, 1)
            if cell:
                molecule, _ = hash_text(data, cell, molecule)
        else:
            name_end = name + u8(data, at + 12) - 1
            umi = named_field(data, name, name_end) if rules[USE_NAMED_UMIS] else 0
            if umi:
                molecule, umi_length = hash_text(data, umi, 1)
                tallies[NAMED_UMIS + (molecule >> 40 & UMI_BINS - 1)] += 1
                if cell := cell or named_field(data, name, umi - 1):
                    molecule, _ = hash_text(data, cell, molecule)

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
            and is_tail(data, sequence, left_clip - 1, -1, left_clip)
        ):
            keys[filled] = left | TAIL
            filled += 1
        if (
            bases
            and right_clip >= 3
            and (on_minus or not in_pair)
            and is_tail(data, sequence, bases - right_clip, 1, right_clip)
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
                molecules[0, hashed] = mix(molecule, place << 8 | key & 255)
                molecules[1, hashed] = key if key & RIGHT else -key
                hashed += 1
    return filled, hashed
