"""Coverage tracks of the uniquely mapped reads, as `bedtools genomecov -bg -split` would count them."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from utrswitch.files.writing import replacing
from utrswitch.simulate.bigwig import write_runs
from utrswitch.simulate.chromosomes import Chromosome
from utrswitch.simulate.reads import AlignedReads, introns_of


def write_bedgraph(path: Path, chromosomes: list[Chromosome], contents: Iterable[AlignedReads], scale: float) -> None:
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    with replacing(path) as scratch, scratch.open("wb") as track:
        for chromosome, reads in zip(chromosomes, contents, strict=True):
            start, end, depth = _runs(reads, chromosome)
            columns = [pa.repeat(chromosome.name, len(start)), start, end, (depth * scale).astype(np.float32)]
            pyarrow.csv.write_csv(pa.table(columns, names=["chrom", "start", "end", "value"]), track, options)


def write_bigwig(path: Path, chromosomes: list[Chromosome], contents: Iterable[AlignedReads], scale: float) -> None:
    runs = (_runs(reads, chromosome) for chromosome, reads in zip(chromosomes, contents, strict=True))
    with replacing(path) as scratch, scratch.open("wb") as track:
        sizes = {chromosome.name: chromosome.size for chromosome in chromosomes}
        write_runs(track, sizes, ((start, end, depth * scale) for start, end, depth in runs))


def _runs(reads: AlignedReads, chromosome: Chromosome) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    reads = AlignedReads._make(column[reads.unique] for column in reads)
    _, gap_start, gap_end = introns_of(reads, chromosome)
    edges, edge = np.unique(np.concatenate([reads.start, gap_end, reads.end, gap_start]), return_inverse=True)
    steps = np.bincount(edge, np.repeat((1, -1), len(edge) // 2), len(edges))
    edges, depth = edges[steps != 0], np.cumsum(steps[steps != 0])[:-1]
    return edges[:-1][depth > 0], edges[1:][depth > 0], depth[depth > 0]
