"""What a user would have besides the reads: annotation, genome, an atlas of sites, and gene sets."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from utrswitch.files.writing import replacing, write_lines
from utrswitch.reference.region import Blocks
from utrswitch.simulate.gene import SimulatedGene
from utrswitch.simulate.streams import scalar_stream

LINE_BASES = 60
FIVE_PRIME_UTR = 100
ATLAS_FOUND = 0.9  # of the true sites
ATLAS_DECOYS = 2  # unused sites in the typical 3'UTR
RANDOM_SETS = 30


def gtf_lines(genes: list[SimulatedGene]) -> Iterator[str]:
    for gene in genes:
        kind = "lncRNA" if gene.stop is None else "protein_coding"
        names = f'gene_id "{gene.gene_id}"; gene_name "{gene.name}"; gene_type "{kind}";'
        if gene.annotated:
            yield from _features(gene, "gene", ((0, max(exons[-1][1] for exons in gene.annotated)),), names)
        for number, exons in enumerate(gene.annotated, 1):
            attributes = f'{names} transcript_id "{gene.gene_id}.{number}"; transcript_type "{kind}";'
            yield from _features(gene, "transcript", ((exons[0][0], exons[-1][1]),), attributes)
            yield from _features(gene, "exon", exons, attributes)
            if gene.stop is not None:
                yield from _features(gene, "CDS", _coding(exons, gene.stop), attributes)


def _coding(exons: Blocks, stop: int) -> Blocks:
    """With its stop codon. An isoform that ends before the gene's stop has its own."""
    first = exons[0][0] + FIVE_PRIME_UTR
    last = stop if stop <= exons[-1][1] else exons[-1][0] + 60
    return tuple((max(start, first), min(end, last)) for start, end in exons if max(start, first) < min(end, last))


def _features(gene: SimulatedGene, feature: str, blocks: Blocks, attributes: str) -> Iterator[str]:
    before = 0
    for block in blocks:
        ((start, end),) = gene.genomic((block,))
        frame = -before % 3 if feature == "CDS" else "."
        yield f"{gene.chrom}\tsimulated\t{feature}\t{start + 1}\t{end}\t.\t{gene.strand}\t{frame}\t{attributes}"
        before += end - start


def write_genome(path: Path, sequences: Iterable[tuple[str, np.ndarray]]) -> None:
    index = []
    with replacing(path) as scratch, scratch.open("wb") as fasta:
        for name, sequence in sequences:
            fasta.write(f">{name}\n".encode())
            index.append(f"{name}\t{len(sequence)}\t{fasta.tell()}\t{LINE_BASES}\t{LINE_BASES + 1}")
            full = (len(sequence) - 1) // LINE_BASES * LINE_BASES
            lines = np.full((full // LINE_BASES, LINE_BASES + 1), ord("\n"), np.uint8)
            lines[:, :-1] = sequence[:full].reshape(-1, LINE_BASES)
            fasta.writelines([lines.data, sequence[full:].data, b"\n"])
    write_lines(index, path.with_name(f"{path.name}.fai"))


def atlas_lines(genes: list[SimulatedGene], seed: int) -> Iterator[str]:
    """Like a real atlas, it misses some sites, is a few bases off, and lists sites that these cells do not use."""
    rng = scalar_stream(seed, "atlas")
    rows = []
    for gene in genes:
        found = [end - 1 + round(rng.gauss(0, 2)) for end in gene.ends if rng.random() < ATLAS_FOUND]
        unused = [rng.randrange(gene.exons[-1][0], gene.end + 500) for _ in range(rng.randint(0, 2 * ATLAS_DECOYS))]
        rows += [(gene.chrom, gene.position(site), gene.strand) for site in found + unused]
    for number, (chrom, position, strand) in enumerate(sorted(set(rows)), 1):
        yield f"{chrom}\t{position}\t{position + 1}\tsite{number}\t0\t{strand}"


def gene_set_lines(genes: list[SimulatedGene], shortened: list[SimulatedGene], seed: int) -> Iterator[str]:
    """One set that is rich in shortened genes, and many drawn at random."""
    rng = scalar_stream(seed, "sets")
    names = [gene.name for gene in genes if gene.annotated]

    def some(pool: list[str], count: int) -> set[str]:
        return set(rng.sample(pool, min(count, len(pool))))

    sets = {"PLANTED_SHORTENED": some([gene.name for gene in shortened], 60) | some(names, 15)}
    sets |= {f"RANDOM_{number}": some(names, rng.randint(15, 80)) for number in range(1, RANDOM_SETS + 1)}
    for name, members in sets.items():
        yield "\t".join([name, "simulated", *sorted(members)])
