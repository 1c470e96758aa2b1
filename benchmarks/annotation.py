"""Time `utrswitch regions` on invented annotations with GENCODE's size, shape and attributes."""

import argparse
import gzip
import random
import shutil
import tempfile
import time
from pathlib import Path

from timing import UTRSWITCH, timed

from utrswitch.reference.regions_file import read_regions
from utrswitch.steps.regions import make_regions

GENES = 63_000  # GENCODE 44 has about that many, in 253,000 transcripts and 3.4 million lines
CODING_SHARE = 0.32
ISOFORM_TYPES = {"protein_coding": 53, "retained_intron": 20, "nonsense_mediated_decay": 12, "processed_transcript": 15}


def gene_exons(rng, start, count):
    exons = []
    for _ in range(count):
        start += int(rng.lognormvariate(7.3, 1.2)) + 70
        exons.append((start, start + rng.randint(60, 250)))
        start = exons[-1][1]
    return [*exons[:-1], (exons[-1][0], start + int(rng.lognormvariate(6.7, 0.9)))]


def isoform(rng, exons):
    """Another start, skipped exons and another end."""
    first = rng.choice([0, rng.randrange(len(exons))])
    last = rng.choice([len(exons) - 1, rng.randrange(first, len(exons))])
    inner = [exon for exon in exons[first:last] if rng.random() > 0.1]
    start, end = exons[last]
    return [*inner, (start, start + int((end - start) * rng.uniform(0.4, 1.6)))]


def transcript_features(exons, coding):
    """Yield type, start, end and exon number, counting from the 5' end."""
    yield "transcript", exons[0][0], exons[-1][1], 0
    cds = exons[0][0] + 8, exons[-1][0] + 18
    for number, (start, end) in enumerate(exons, 1):
        yield "exon", start, end, number
        if coding:
            yield "CDS", max(start, cds[0]), min(end, cds[1]), number
    if coding:
        yield "start_codon", cds[0], cds[0] + 3, 1
        yield "stop_codon", cds[1], cds[1] + 3, len(exons)
        yield "UTR", exons[0][0], cds[0], 1
        yield "UTR", cds[1], exons[-1][1], len(exons)


def gene_lines(rng, index, chrom, start):
    coding, strand = rng.random() < CODING_SHARE, rng.choice("+-")
    exons = gene_exons(rng, start, rng.randint(3, 23) if coding else rng.choice([1, 1, 2, 3, 5, 7]))
    flip = exons[0][0] + exons[-1][1]

    def line(kind, low, high, attributes):
        low, high = (low, high) if strand == "+" else (flip - high, flip - low)
        return f"{chrom}\tHAVANA\t{kind}\t{low + 1}\t{high}\t.\t{strand}\t.\t{attributes}\n"

    gene_type = "protein_coding" if coding else "lncRNA"
    gene_id, names = f'gene_id "ENSG{index:011}.7";', f'gene_type "{gene_type}"; gene_name "GENE{index}";'
    yield line("gene", exons[0][0], exons[-1][1], f"{gene_id} {names} level 2;")
    for number in range(rng.randint(1, 16) if coding else rng.choice([1, 1, 1, 2, 5])):
        kind = rng.choices(list(ISOFORM_TYPES), ISOFORM_TYPES.values())[0] if coding and number else gene_type
        unfinished = 'tag "mRNA_end_NF"; ' * (kind == "protein_coding" and number > 0 and rng.random() < 0.25)
        head = (
            f'{gene_id} transcript_id "ENST{index:09}{number:02}.2"; {names} transcript_type "{kind}"; '
            f'transcript_name "GENE{index}-2{number:02}";'
        )
        tail = (
            f'level 2; protein_id "ENSP{index:011}.1"; transcript_support_level "1"; hgnc_id "HGNC:{index}"; '
            f'tag "basic"; {unfinished}havana_gene "OTTHUMG{index:011}.4"; havana_transcript "OTTHUMT{index:011}.1";'
        )
        own = isoform(rng, exons) if number else exons
        for feature, low, high, exon in transcript_features(own, kind in ("protein_coding", "nonsense_mediated_decay")):
            middle = f' exon_number {exon}; exon_id "ENSE{low:011}.1";' if exon else ""
            yield line(feature, low, high, f"{head}{middle} {tail}")


def write_gtf(path, genes):
    rng, lines = random.Random(1), 0
    with path.open("w") as stream:
        for index in range(genes):
            chrom, rank = divmod(index, 2700)
            text = list(gene_lines(rng, index, f"chr{chrom + 1}", 200_000 + rank * 45_000 + rng.randrange(45_000)))
            stream.writelines(text)
            lines += len(text)
    return lines


def in_process(function, *arguments):
    began, cpu = time.perf_counter(), time.process_time()
    result = function(*arguments)
    return result, f"{time.perf_counter() - began:.2f} | {time.process_time() - cpu:.2f}"


def benchmark(workdir, genes):
    small, large, packed, output = (workdir / name for name in ("small.gtf", "large.gtf", "large.gtf.gz", "out.tsv"))
    print("| Job | Wall s | CPU s | Peak MB |\n| --- | --- | --- | --- |")
    lines = write_gtf(small, 2000)
    print(f"| `make_regions`, 2,000 genes, {lines:,} lines | {in_process(make_regions, small, output)[1]} | |")
    lines = write_gtf(large, genes)
    with large.open("rb") as plain, gzip.open(packed, "wb", compresslevel=4) as stream:
        shutil.copyfileobj(plain, stream, 2**22)
    for path in (large, packed):
        wall, cpu, memory = timed(UTRSWITCH, "regions", "--annotation", path, "--output", output, "--quiet")
        job = (
            f"`utrswitch regions`, {genes:,} genes, {lines:,} lines, {path.stat().st_size / 1e6:,.0f} MB {path.suffix}"
        )
        print(f"| {job} | {wall:.1f} | {cpu:.1f} | {memory:,.0f} |", flush=True)
    regions, seconds = in_process(read_regions, output)
    print(f"| `read_regions`, {len(regions):,} regions | {seconds} | |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workdir", type=Path, help="keep the files here (1.6 GB)")
    parser.add_argument("--genes", type=int, default=GENES)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (options.workdir or Path(scratch)).mkdir(parents=True, exist_ok=True)
        benchmark(options.workdir or Path(scratch), options.genes)
