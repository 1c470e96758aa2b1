"""Kernels that turn BAM records into the keys of fragment ends. Every offset is checked before it is used."""

from typing import cast

import numpy as np

from utrswitch.coverage.bam.fields import (
    SOFT_CLIP,
    add_junctions,
    i32,
    is_tail,
    named_field,
    read_cigar,
    read_tags,
    u8,
    u16,
)
from utrswitch.coverage.bam.molecules import BARCODE, BARCODE_LIMIT, END_KEY, FIRST_KEY, IN_NAME, NAME_BINS, UMI
from utrswitch.coverage.ends import (
    CONTIG_SHIFT,
    HAS_UMI,
    MAX_POSITION,
    MINUS_RNA,
    OPEN,
    PLUS_RNA,
    POSITION_SHIFT,
    REVERSE,
    RIGHT,
    TAIL,
)
from utrswitch.coverage.junctions import ANCHOR
from utrswitch.stats.jit import bare_kernel

MAX_RECORD = 1 << 26
MAX_LENGTH = 2000  # longer reads and fragments share the last bin of their histogram
LONGEST_SHORT_READ = 310
CONFIDENT = 255  # Cell Ranger's MAPQ

# Places in `tallies`. Those up to KEPT are the fates of records, and each record has one.
UNMAPPED, SECONDARY, SUPPLEMENTARY, FAILED, MULTIMAPPED, DUPLICATE, UNUSED_MATE, NO_BARCODE, KEPT = range(9)
MARKED, FIRST_MATES, SECOND_MATES, TAILED, WITH_UMI, CORRECTED, UNCORRECTED, ORIENTED = range(9, 17)
READ_LENGTHS = 17
FRAGMENT_LENGTHS = READ_LENGTHS + MAX_LENGTH + 1
NAMED_UMIS = FRAGMENT_LENGTHS + MAX_LENGTH + 1
TALLIES = NAMED_UMIS + NAME_BINS

# Places in `rules`.
LOWEST_MAPQ, KEEP_MULTIMAPPED, DROP_DUPLICATES, USE_UMIS, USE_NAMES, SKIPPED_MATE, NEED_CORRECTED = range(7)

PAIRED, MATE_UNMAPPED, ON_MINUS, MATE_ON_MINUS, FIRST, SECOND, IS_DUPLICATE = 1, 8, 16, 32, 64, 128, 1024
KEYS_PER_RECORD = 4
_ZERO, _ONE = cast(list[int], np.arange(2))  # a helper is compiled once more for each plain number that it is given


@bare_kernel
def whole_records(data: np.ndarray) -> tuple[int, int]:
    """How many whole records there are, and where they end. The count is -1 if one has an impossible size."""
    at = count = _ZERO
    while at + 4 <= len(data):
        size = i32(data, at)
        if size < 33 or size > MAX_RECORD:
            return -1, at
        if at + 4 + size > len(data):
            break
        at += 4 + size
        count += 1
    return count, at


@bare_kernel
def scan_records(
    data: np.ndarray,
    records: int,
    contigs: np.ndarray,
    rules: np.ndarray,
    tallies: np.ndarray,
    keys: np.ndarray,
    labels: np.ndarray,
    junctions: np.ndarray,
    recent: np.ndarray,
) -> tuple[int, int, int]:
    """Fill `keys`, `labels` and `junctions` from records that `whole_records` found, and add to `tallies`.

    `contigs` gives the sample's number for each of this file's. Returns how many rows each of the three has, or -1
    for the first if a record is malformed.
    """
    filled = labelled = spliced = end = _ZERO
    for _ in range(records):
        at = end
        end = at + 4 + i32(data, at)
        contig, start, flag = i32(data, at + 4), i32(data, at + 8), u16(data, at + 18)
        operations, bases = u16(data, at + 16), i32(data, at + 20)
        name = at + 36
        cigar = name + u8(data, at + 12)
        sequence = cigar + 4 * operations
        tags = sequence + (bases + 1) // 2 + bases
        if bases < 0 or tags > end or cigar == name or data[cigar - 1] or not -1 <= contig < len(contigs):
            return -1, 0, 0
        if flag & 0xB04 or contig < 0 or start < 0 or not operations:
            fate = (
                SECONDARY if flag & 0x100 else SUPPLEMENTARY if flag & 0x800 else FAILED if flag & 0x200 else UNMAPPED
            )
            tallies[UNMAPPED if flag & 4 else fate] += 1
            continue

        on_minus, quality = flag & ON_MINUS != 0, u8(data, at + 13)
        sound, hits, rescued, strand, long_cigar, umi, cell, corrected = read_tags(data, tags, end, on_minus)
        if not sound:
            return -1, 0, 0
        is_multimapped = hits > 1 if hits else quality < rules[LOWEST_MAPQ]
        if is_multimapped and not (rescued and quality == CONFIDENT) and not rules[KEEP_MULTIMAPPED]:
            tallies[MULTIMAPPED] += 1
            continue
        tallies[CORRECTED if corrected else UNCORRECTED] += 1
        if rules[NEED_CORRECTED] and not corrected:
            tallies[NO_BARCODE] += 1
            continue
        if flag & IS_DUPLICATE:
            tallies[MARKED] += 1
            if rules[DROP_DUPLICATES]:
                tallies[DUPLICATE] += 1
                continue

        # Each mate gives its own outer end, so mates never have to be matched and the order of records is free.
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
        span, read_length, left_clip, right_clip, skipped = read_cigar(data, cigar, operations)
        stop = start + span
        if span < 0 or stop > MAX_POSITION or (bases and read_length != bases):
            return -1, 0, 0
        if stop == start:
            tallies[UNMAPPED] += 1
            continue

        tallies[KEPT] += 1
        tallies[READ_LENGTHS + min(read_length, MAX_LENGTH)] += 1
        mate_start = i32(data, at + 28)
        if in_pair:
            tallies[SECOND_MATES if second else FIRST_MATES] += 1
            if on_minus and not skipped and 0 < stop - mate_start < MAX_LENGTH:
                tallies[FRAGMENT_LENGTHS + stop - mate_start] += 1

        in_name = not umi and rules[USE_NAMES]
        cell_limit = end
        if in_name:
            umi = named_field(data, name, name + u8(data, at + 12) - 1)
            if umi and not cell:
                cell, cell_limit = named_field(data, name, umi - 1), umi - 1
        umi *= rules[USE_UMIS]

        common = contigs[contig] << CONTIG_SHIFT | (REVERSE if on_minus != second else 0)
        if skipped:
            # Where mates overlap, the left one has counted the junction.
            reach = mate_start + read_length - ANCHOR if in_pair and on_minus and mate_start <= start else -1
            first, last = common | start << POSITION_SHIFT, common + (reach << POSITION_SHIFT)
            spliced = add_junctions(data, cigar, operations, first, span - skipped, last, recent, junctions, spliced)

        # The inner end of a mate is no end of the fragment, and if it runs into the tail its mate begins there.
        left_tail = right_tail = 0
        if bases and left_clip >= 3 and not (in_pair and on_minus):
            left_tail = int(is_tail(data, sequence, left_clip - 1, -_ONE, left_clip))
        if bases and right_clip >= 3 and (on_minus or not in_pair):
            right_tail = int(is_tail(data, sequence, bases - right_clip, _ONE, right_clip))
        tallies[TAILED] += left_tail | right_tail
        votes = strand + right_tail - left_tail
        if votes and read_length > LONGEST_SHORT_READ and not in_pair:
            common |= PLUS_RNA if votes > 0 else MINUS_RNA
            tallies[ORIENTED] += 1

        first_key = filled
        common |= HAS_UMI if umi else 0
        left, right = common | start << POSITION_SHIFT, common | (stop - 1) << POSITION_SHIFT | RIGHT
        keys[filled] = right if on_minus else left
        filled += 1
        if not in_pair:
            keys[filled] = (left if on_minus else right) | OPEN
            filled += 1
        if left_tail:
            keys[filled] = left | TAIL
            filled += 1
        if right_tail:
            keys[filled] = right | TAIL
            filled += 1

        if umi or cell:
            tallies[WITH_UMI] += umi > 0
            labels[labelled, UMI], labels[labelled, IN_NAME] = umi, in_name
            labels[labelled, BARCODE], labels[labelled, BARCODE_LIMIT] = cell, cell_limit
            labels[labelled, FIRST_KEY], labels[labelled, END_KEY] = first_key, filled
            labelled += 1
    return filled, labelled, spliced
