"""Per-sample files written straight from simulated reads, with no BAM between."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from utrswitch.outputs.coverage_file import write_reads
from utrswitch.simulate.chromosomes import Chromosome
from utrswitch.simulate.reads import REVERSE, Reads


def write_ends(
    path: Path, chromosomes: list[Chromosome], contents: Iterable[Reads], paired: bool, read_length: int
) -> None:
    parts = [_fragments(reads, paired) for reads in contents]
    start, end, reverse, tail = map(np.concatenate, zip(*parts, strict=True))
    contig = np.repeat(np.arange(len(parts)), [len(part[0]) for part in parts])
    sizes = {chromosome.name: chromosome.size for chromosome in chromosomes}
    write_reads(path, sizes, contig, start, end, reverse, paired=paired, read_length=read_length, tail=tail)


def _fragments(reads: Reads, paired: bool) -> list[np.ndarray]:
    first, last = slice(0, None, 1 + paired), slice(paired, None, 1 + paired)
    columns = (
        np.minimum(reads.start[first], reads.start[last]),
        np.maximum(reads.end[first], reads.end[last]),
        reads.flag[first] & REVERSE > 0,
        np.sign(reads.tail[first] + reads.tail[last]),
    )
    return [column[reads.unique[first]] for column in columns]
