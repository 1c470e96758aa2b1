"""Per-sample files written straight from simulated reads. They hold what a scan of the BAM would."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from utrswitch.coverage.bam.records import MAX_LENGTH
from utrswitch.coverage.junctions import ANCHOR
from utrswitch.coverage.sample_file import write_reads
from utrswitch.simulate.chromosomes import Chromosome
from utrswitch.simulate.reads import REVERSE, AlignedReads, introns_of

SHORTEST_TAIL = 3  # that a scan counts


def write_ends(
    path: Path, chromosomes: list[Chromosome], contents: Iterable[AlignedReads], paired: bool, read_length: int
) -> None:
    parts, introns, fragments = [], [], 0
    for chromosome, reads in zip(chromosomes, contents, strict=True):
        parts.append(_fragments(reads, paired))
        spliced, *edges = _counted_introns(reads, chromosome, paired, read_length)
        introns.append((fragments + spliced, *edges))
        fragments += len(parts[-1][0])
    start, end, reverse, tail, measurable = map(np.concatenate, zip(*parts, strict=True))
    contig = np.repeat(np.arange(len(parts)), [len(part[0]) for part in parts])
    sizes = {chromosome.name: chromosome.size for chromosome in chromosomes}
    lengths = np.cumsum(np.bincount((end - start)[measurable], minlength=1)[:MAX_LENGTH])
    median = float(np.searchsorted(lengths, lengths[-1] / 2)) or None
    write_reads(
        path,
        sizes,
        contig,
        start,
        end,
        reverse,
        paired=paired,
        read_length=read_length,
        fragment_length=median,
        tail=tail,
        introns=list(map(np.concatenate, zip(*introns, strict=True))),
    )


def _counted_introns(reads: AlignedReads, chromosome: Chromosome, paired: bool, read_length: int) -> list[np.ndarray]:
    """For each junction that a scan counts: the fragment among those kept, and the intron's start and end."""
    read, start, end = introns_of(reads, chromosome)
    skipped_before = np.cumsum(end - start) - (end - start)
    before = start - reads.start[read] - (skipped_before - skipped_before[np.searchsorted(read, read)])
    aligned = read_length - abs(reads.tail[read])
    counted = reads.unique[read] & (end > start) & (before >= ANCHOR) & (before <= aligned - ANCHOR)
    if paired:
        mate_start = reads.start[read ^ 1]
        is_right_mate = (reads.flag[read] & REVERSE > 0) & (mate_start <= reads.start[read])
        counted &= ~(is_right_mate & (start <= mate_start + read_length - ANCHOR))
    fragment = np.cumsum(reads.unique[:: 1 + paired]) - 1
    return [fragment[read[counted] >> paired], start[counted], end[counted]]


def _fragments(reads: AlignedReads, paired: bool) -> list[np.ndarray]:
    """Start, end, the strand of read 1, the tail's side, and whether the right-hand read is unspliced."""
    first, last = slice(0, None, 1 + paired), slice(paired, None, 1 + paired)
    reverse = reads.flag[first] & REVERSE > 0
    tail = np.sign(reads.tail) * (abs(reads.tail) >= SHORTEST_TAIL)
    unspliced = reads.first_block == reads.last_block
    columns = (
        np.minimum(reads.start[first], reads.start[last]),
        np.maximum(reads.end[first], reads.end[last]),
        reverse,
        np.sign(tail[first] + tail[last]),
        np.where(reverse, unspliced[first], unspliced[last]),
    )
    kept = np.flatnonzero(reads.unique[first])
    return [column[kept] for column in columns]
