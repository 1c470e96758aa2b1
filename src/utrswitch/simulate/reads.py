"""From fragments to aligned reads."""

from typing import NamedTuple

import numpy as np

from utrswitch.settings.simulation import SimulationSettings
from utrswitch.simulate.chromosomes import Chromosome
from utrswitch.simulate.fragments import Fragments, rnaseq_fragments
from utrswitch.simulate.landscape import Landscape
from utrswitch.simulate.samples import SimulatedSample
from utrswitch.simulate.streams import array_stream
from utrswitch.simulate.three_prime import three_prime_fragments
from utrswitch.stats.jit import kernel

PROPER_PAIR, REVERSE, MATE_REVERSE, FIRST, SECOND, DUPLICATE = 0x3, 0x10, 0x20, 0x40, 0x80, 0x400
WRONG_STRAND = 0.005  # of a stranded library's fragments


class AlignedReads(NamedTuple):
    """One chromosome's reads, unsorted. Mates are adjacent."""

    start: np.ndarray
    end: np.ndarray
    flag: np.ndarray
    first_block: np.ndarray  # indexes the chromosome's blocks
    last_block: np.ndarray
    tail: np.ndarray  # clipped bases: A at the right if positive, T at the left if negative
    unique: np.ndarray


def is_paired(settings: SimulationSettings) -> bool:
    return settings.is_rnaseq and not settings.single_end


def simulate_reads(
    chromosome: Chromosome, landscape: Landscape, sample: SimulatedSample, settings: SimulationSettings
) -> AlignedReads:
    rng = array_stream(settings.seed, "reads", chromosome.name, sample.name)
    if settings.is_rnaseq:
        fragments = rnaseq_fragments(chromosome, landscape, sample, settings)
        sense = {"forward": 1 - WRONG_STRAND, "reverse": WRONG_STRAND, "unstranded": 0.5}[settings.library_type]
    else:
        fragments = three_prime_fragments(chromosome, sample, settings)
        sense = float(settings.protocol == "3prime_forward")
    count = len(fragments.stop)
    first_is_sense = rng.random(count, np.float32) < sense
    unique = rng.random(count, np.float32) >= settings.multimapped
    copies = rng.geometric(1 / sample.copies, count) if sample.copies > 1 else np.ones(count, np.int64)
    return aligned_reads(fragments, first_is_sense, unique, copies, chromosome, settings)


def aligned_reads(
    fragments: Fragments,
    first_is_sense: np.ndarray,
    unique: np.ndarray,
    copies: np.ndarray,
    chromosome: Chromosome,
    settings: SimulationSettings,
) -> AlignedReads:
    """The arrays have an item a fragment, and the reads keep their order."""
    mates = 1 + is_paired(settings)
    size = mates * int(copies.sum())
    kinds = np.int32, np.int32, np.uint16, np.int32, np.int32, np.int16
    reads = AlignedReads._make([*(np.empty(size, kind) for kind in kinds), unique.repeat(mates * copies)])
    layout = chromosome.block_start, chromosome.block_offset, chromosome.first_block, chromosome.minus
    copy_flag = DUPLICATE * settings.mark_duplicates
    _align(fragments, first_is_sense, copies, layout, settings.read_length, mates, copy_flag, reads)
    return reads


@kernel
def _align(
    fragments: Fragments,
    first_is_sense: np.ndarray,
    copies: np.ndarray,
    layout: tuple,
    read_length: int,
    mates: int,
    copy_flag: int,
    reads: AlignedReads,
) -> None:
    block_start, block_offset, first_block, minus = layout
    starts, ends, flags, first_blocks, last_blocks, tails, _ = reads
    molecules, fragment_starts, fragment_stops, cleavages = fragments
    row, block = 0, 0
    for index in range(len(copies)):
        molecule = molecules[index]
        for mate in range(mates):
            sense = first_is_sense[index] != (mate == 1)
            start = fragment_starts[index] if sense else fragment_stops[index] - read_length
            stop = min(start + read_length, cleavages[index])
            tail = start + read_length - stop
            if minus[molecule]:
                left, tail = block_offset[first_block[molecule + 1]] - stop, -tail
            else:
                left = block_offset[first_block[molecule]] + start
            right = left + stop - start
            while block_offset[block] > left:  # fragments come nearly in order, so the walk is short
                block -= 1
            while block_offset[block + 1] <= left:
                block += 1
            last = block
            while block_offset[last + 1] < right:
                last += 1
            reverse = sense == minus[molecule]
            flag = REVERSE * reverse
            if mates == 2:
                flag |= PROPER_PAIR | (SECOND if mate else FIRST) | MATE_REVERSE * (not reverse)
            for copy in range(copies[index]):
                at = row + copy * mates + mate
                starts[at] = block_start[block] + left - block_offset[block]
                ends[at] = block_start[last] + right - block_offset[last]
                flags[at] = flag | copy_flag * (copy > 0)
                first_blocks[at], last_blocks[at], tails[at] = block, last, tail
        row += copies[index] * mates


def introns_of(reads: AlignedReads, chromosome: Chromosome) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each gap in a read: the read's index, and the gap's start and end."""
    gaps = reads.last_block - reads.first_block
    spliced = np.flatnonzero(gaps)
    gaps = gaps[spliced]
    read = spliced.repeat(gaps)
    block = reads.first_block[read] + np.arange(len(read)) - (np.cumsum(gaps) - gaps).repeat(gaps)
    block_end = chromosome.block_start + np.diff(chromosome.block_offset)
    return read, block_end[block], chromosome.block_start[block + 1]
