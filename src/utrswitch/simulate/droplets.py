"""Libraries of droplets, as Cell Ranger aligns them, with their cell table and their true counts."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from utrswitch.cells.h5ad import write_annotations, write_counts
from utrswitch.files.result_tables import write_table
from utrswitch.files.writing import replacing
from utrswitch.settings.simulation import SimulationSettings
from utrswitch.simulate.bam import write_bam
from utrswitch.simulate.cells import Droplets, cell_abundances, make_droplets, true_contrasts, type_names
from utrswitch.simulate.chromosomes import MRNA, Chromosome
from utrswitch.simulate.landscape import Landscape
from utrswitch.simulate.reads import AlignedReads, aligned_reads
from utrswitch.simulate.samples import SimulatedSample
from utrswitch.simulate.sequence import chromosome_sequence
from utrswitch.simulate.streams import array_stream
from utrswitch.simulate.three_prime import PrimedEnds, fragments_at, primed_ends, priming
from utrswitch.threads import in_order

FILES = ["cells.csv", "true_cells.h5ad", "true_contrasts.tsv"]
BARCODE_BASES, UMI_BASES = 16, 12
BAD_BARCODES = 0.02  # of the reads; they have the raw barcode alone
_TAGS = np.frombuffer(b"CBZ" + b"N" * BARCODE_BASES + b"-1\0UBZ" + b"N" * UMI_BASES + b"\0", np.uint8)


def write_droplets(
    outdir: Path,
    paths: list[Path],
    chromosomes: list[Chromosome],
    landscape: Landscape,
    samples: list[SimulatedSample],
    settings: SimulationSettings,
) -> None:
    """Write each sample's BAM to its path, and FILES."""
    tables = []

    def write(number: int) -> tuple[pd.DataFrame, sparse.csr_matrix]:
        sample, counts = samples[number], []
        droplets = make_droplets(sample, settings)

        def contents() -> Iterator[tuple[AlignedReads, np.ndarray, np.ndarray]]:
            for chromosome in chromosomes:
                reads, tags, true = _sequenced(chromosome, droplets, sample, settings)
                counts.append(true)
                yield reads, chromosome_sequence(chromosome, landscape, settings.seed), tags

        write_bam(paths[number], chromosomes, contents(), settings.read_length, settings.seed)
        return _cell_table(droplets, sample, settings), sparse.hstack(counts, "csr")

    def blocks() -> Iterator[sparse.csr_matrix]:
        for table, block in in_order(write, range(len(samples)), settings.workers):
            tables.append(table)
            yield block

    with replacing(outdir / "true_cells.h5ad") as scratch:
        write_counts(scratch, blocks())
        cells = pd.concat(tables)
        write_annotations(scratch, {"obs": cells, "var": _sites(chromosomes)})
    with replacing(outdir / "cells.csv") as scratch:
        cells.to_csv(scratch, index=False)
    write_table(true_contrasts(chromosomes, settings), outdir / "true_contrasts.tsv")


def _sequenced(
    chromosome: Chromosome, droplets: Droplets, sample: SimulatedSample, settings: SimulationSettings
) -> tuple[AlignedReads, np.ndarray, sparse.csr_matrix]:
    """The reads, their tags, and the cells' molecules that were primed at a tail and have a read that counts."""
    rng = array_stream(settings.seed, "droplet reads", chromosome.name, sample.name)
    expected, strength = cell_abundances(chromosome, droplets, sample, settings), priming(chromosome, settings)[1]
    drawn = rng.poisson(expected * (1 + strength)).ravel()
    cell, isoform = np.divmod(np.repeat(np.arange(len(drawn)), drawn), expected.shape[1])
    lot = rng.random(len(cell)) * (1 + strength[isoform])
    kinds = [np.flatnonzero(kind) for kind in ((settings.strays <= lot) & (lot < 1), lot >= 1, lot < settings.strays)]
    ends = primed_ends(isoform[kinds[0]], isoform[kinds[1]], isoform[kinds[2]], chromosome, settings, rng)
    cell, umi = cell[np.concatenate(kinds)], rng.integers(4**UMI_BASES, size=len(cell))
    # cDNA is copied before it is cut, so the reads of one molecule lie apart.
    source = np.repeat(np.arange(len(cell)), rng.geometric(1 / sample.copies, len(cell)))
    fragments, kept = fragments_at(PrimedEnds(*(column[source] for column in ends)), sample, settings, rng)
    source = source[kept]
    unique, is_valid = rng.random((2, len(source))) >= [[settings.multimapped], [BAD_BARCODES]]
    reads = aligned_reads(
        fragments, np.ones(len(source), bool), unique, np.ones(len(source), int), chromosome, settings
    )
    tags = np.tile(_TAGS, (len(source), 1))
    tags[:, 3 : 3 + BARCODE_BASES] = _bases(droplets.barcode, BARCODE_BASES)[cell[source]]
    tags[:, -1 - UMI_BASES : -1] = _bases(umi, UMI_BASES)[source]
    tags[~is_valid, 1] = ord("R")
    seen = np.flatnonzero(np.bincount(source, unique & is_valid, len(cell))[: len(kinds[0])])
    true = sparse.csr_matrix((np.ones(len(seen), np.int32), (cell[seen], ends.molecule[seen])), expected.shape)
    return reads, tags, true[: settings.cells, chromosome.source == MRNA]


def _bases(numbers: np.ndarray, length: int) -> np.ndarray:
    return np.frombuffer(b"ACGT", np.uint8)[numbers[:, None] >> 2 * np.arange(length) & 3]


def _cell_table(droplets: Droplets, sample: SimulatedSample, settings: SimulationSettings) -> pd.DataFrame:
    barcodes = [bytes(row).decode() + "-1" for row in _bases(droplets.barcode[: settings.cells], BARCODE_BASES)]
    columns = {
        "barcode": barcodes,
        "sample": sample.name,
        "cell_type": np.array(type_names(settings))[droplets.cell_type],
        "pseudotime": droplets.pseudotime,
        "umap_1": droplets.place[:, 0].round(3),
        "umap_2": droplets.place[:, 1].round(3),
    }
    return pd.DataFrame(columns, index=[f"{sample.name}_{barcode}" for barcode in barcodes])


def _sites(chromosomes: list[Chromosome]) -> pd.DataFrame:
    """A row an isoform."""
    rows = {
        f"{gene.gene_id}.{number}": (
            gene.gene_id,
            gene.name,
            gene.chrom,
            gene.strand,
            gene.position(isoform.end - 1) + 1,
        )
        for chromosome in chromosomes
        for gene in chromosome.genes
        for number, isoform in enumerate(gene.isoforms, 1)
    }
    return pd.DataFrame(list(rows.values()), list(rows), ["gene_id", "gene_name", "chrom", "strand", "position"])
