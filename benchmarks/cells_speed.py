"""Time and memory for single cells: one large BAM, and one large matrix.

    python benchmarks/cells_speed.py --workdir work --reads 100e6 --umi-tools PATH
    python benchmarks/cells_speed.py --workdir work --parts matrix --cells 1000000 --sites 100000

The plain scan is `utrswitch coverage` with --ignore-umis. umi_tools counts the first chromosome alone.
"""

import argparse
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pysam
from scipy import sparse
from timing import UTRSWITCH, print_table, timed

from utrswitch.cells.h5ad import write_annotations, write_counts
from utrswitch.files.writing import write_lines
from utrswitch.settings.simulation import SimulationSettings
from utrswitch.simulate.chromosomes import make_chromosomes
from utrswitch.simulate.droplets import write_droplets
from utrswitch.simulate.landscape import make_landscape
from utrswitch.simulate.layout import made_up_genes
from utrswitch.simulate.references import gtf_lines
from utrswitch.simulate.samples import make_samples
from utrswitch.simulate.transcriptome import build_transcriptome

GENES, COPIES, BLOCK = 8000, 3.0, 10_000


def one_library(folder, reads):
    options = {"genes": GENES, "depth": reads / COPIES / GENES, "copies": (COPIES,), "read_length": 90}
    settings = SimulationSettings(protocol="droplets", cells=10_000, cell_types=8, threads=1, **options)
    genes = build_transcriptome(made_up_genes(settings), settings)
    sample = make_samples(settings)[0]
    chromosomes, landscape = make_chromosomes(genes, settings), make_landscape(settings)
    write_droplets(folder, [folder / "reads.bam"], chromosomes, landscape, [sample], settings)
    write_lines(gtf_lines(genes), folder / "genes.gtf")
    write_lines(["sample,bam", f"{sample.name},reads.bam"], folder / "samples.csv")


def row(name, cost):
    return name, f"{cost.cpu:.1f}", f"{cost.megabytes:.0f}"


def bam(args):
    folder = args.workdir / f"reads{args.reads:.0f}"
    if not (folder / "samples.csv").exists():
        one_library(folder, args.reads)
    reads, out, cells = folder / "reads.bam", folder / "out", ("--cells", folder / "cells.csv")
    with pysam.AlignmentFile(reads) as file:
        print(f"{file.mapped:,} reads")
    shutil.rmtree(out, ignore_errors=True)
    timed(UTRSWITCH, "plan", "--input", folder / "samples.csv", *cells, "--output", folder / "plan.json")
    timed(UTRSWITCH, "regions", "--annotation", folder / "genes.gtf", "--output", folder / "regions.tsv")

    def scan(bam, *options):
        output = folder / "coverage" / "control_1.parquet"
        return timed(UTRSWITCH, "coverage", "--bam", bam, "--output", output, "--threads", 1, *options)

    def count():
        inputs = "--plan", folder / "plan.json", "--coverage", folder / "coverage", "--regions", folder / "regions.tsv"
        return timed(UTRSWITCH, "cells", *inputs, *cells, "--outdir", out, "--threads", 1)

    rows = [row("Plain scan", scan(reads, "--ignore-umis")), row("Scan by cell", scan(reads)), row("cells", count())]
    if args.umi_tools:
        part = folder / "part.bam"
        pysam.view("-b", "-1", "-d", "CB", "-o", str(part), str(reads), "chr1", catch_stdout=False)
        pysam.index(str(part))
        with pysam.AlignmentFile(part) as file:
            name = f"{file.mapped:,} reads"
        tags = "--extract-umi-method=tag", "--umi-tag=UB", "--cell-tag=CB", "--per-cell", "--per-gene", "--per-contig"
        rows += [row(f"Scan by cell, {name}", scan(part))]
        rows += [row(f"umi_tools count, {name}", timed(args.umi_tools, "count", *tags, "--method=unique", "-I", part))]
    print_table(["Step", "CPU seconds", "Peak MB"], rows)


def large_matrix(path, args):
    """A tenth of the genes are shorter in one type each."""
    rng, genes = np.random.default_rng(1), args.sites // 4
    level, home = (
        rng.lognormal(0, 1.5, genes),
        np.where(rng.random(genes) < 0.1, rng.integers(args.types, size=genes), -1),
    )
    pool = rng.choice(genes, 1 << 22, p=level / level.sum()).astype(np.int32)
    kind, donor = rng.integers(args.types, size=args.cells), np.sort(rng.integers(args.donors, size=args.cells))

    def blocks():
        for first in range(0, args.cells, BLOCK):
            own = kind[first : first + BLOCK, None]
            gene = pool[rng.integers(len(pool), size=(len(own), args.molecules))]
            site = np.sort(4 * gene + (rng.integers(4, size=gene.shape, dtype=np.int32) >> (home[gene] == own)))
            parts = np.ones(site.size, np.int32), site.ravel(), np.arange(len(own) + 1) * args.molecules
            block = sparse.csr_matrix(parts, (len(own), 4 * genes))
            block.sum_duplicates()
            yield block

    write_counts(path, blocks())
    obs = {
        "sample": pd.Categorical.from_codes(donor, [f"D{number}" for number in range(args.donors)]),
        "condition": pd.Categorical.from_codes(donor % 2, ["control", "treated"]),
        "cell_type": pd.Categorical.from_codes(kind, [f"type {number}" for number in range(args.types)]),
    }
    site = np.arange(4 * genes)
    var = {"gene_id": [f"G{at // 4}" for at in site], "chrom": "1", "strand": "+", "position": 500 * site + 1}
    place = rng.normal(0, 12, (args.types, 2))[kind] + rng.standard_normal((args.cells, 2))
    obs, var = (pd.DataFrame(columns).rename(name.format) for columns, name in ((obs, "cell{}"), (var, "site{}")))
    write_annotations(path, {"obs": obs, "var": var, "obsm": {"X_umap": place}})


def matrix(args):
    path = args.workdir / f"{args.cells}x{args.sites}x{args.molecules}_{args.types}_{args.donors}.h5ad"
    if not path.exists():
        large_matrix(path, args)
    out = path.with_suffix("")
    shutil.rmtree(out, ignore_errors=True)
    cost = timed(UTRSWITCH, "run", "--counts", path, "--outdir", out, "--skip-report", "--threads", 1)
    print_table(["Run", "CPU seconds", "Peak MB"], [row(path.stem, cost)])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--parts", default="bam,matrix")
    parser.add_argument("--reads", type=float, default=100e6)
    parser.add_argument("--umi-tools", type=Path)
    for name, default in {"cells": 1_000_000, "sites": 100_000, "molecules": 300, "types": 4, "donors": 8}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--workdir", type=Path, required=True)
    args = parser.parse_args()
    args.workdir.mkdir(parents=True, exist_ok=True)
    for part in args.parts.split(","):
        {"bam": bam, "matrix": matrix}[part](args)


if __name__ == "__main__":
    main()
