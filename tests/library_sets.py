"""Sixty genes, and libraries on them, for tests of the checks."""

import numpy as np

from utrswitch.coverage.checks.library_set import inspect, load_libraries
from utrswitch.coverage.sample_file import write_reads
from utrswitch.design.plan import Contrast, Plan, Sample
from utrswitch.reference.region import Region
from utrswitch.settings.coverage import LibrarySettings

GENES, SPACING = 60, 20_000
PILE, FIRST_EXON = (0, 200), (7000, 7200)


def regions(shift=0):
    """Genes on alternate strands, each with a 3'UTR of 2 kb, an intron and an exon."""
    made = []
    for gene in range(GENES):
        start, strand = gene * SPACING + 10_000 + shift, "+-"[gene % 2]
        exon, intron = ((-5300, -5000), (-5000, 0)) if strand == "+" else ((7000, 7300), (2000, 7000))
        exons, introns = (((start + low, start + high),) for low, high in (exon, intron))
        place = f"g{gene}:1", f"g{gene}", f"g{gene}", "chr1", start, start + 2000, strand, "tandem"
        made.append(Region(*place, None, (), exons, introns, (), (), (), 5000))
    return made


def add_sample(folder, name, sense=1.0, paired=False, chrom="chr1", length=2_000_000, reach=(0, 1900)):
    """Reads begin within `reach` of their gene's 3' end."""
    draw = np.random.default_rng(1)
    gene = draw.integers(GENES, size=6000)
    distance = draw.integers(*reach, size=len(gene))
    start = gene * SPACING + 10_000 + np.where(gene % 2, distance, 1900 - distance)
    reverse = (gene % 2 == 1) == (draw.random(len(gene)) < sense)
    path = folder / f"{name}.parquet"
    write_reads(path, {chrom: length}, gene * 0, start, start + 100, reverse, paired=paired, read_length=50)


def settled(folder, plan, **options):
    return inspect(plan, regions(), folder, LibrarySettings(**options))


def plan_of(names, assay="rnaseq", strandedness="auto", strata=None):
    samples = tuple(Sample(name, name, (), strandedness, name[0], {}) for name in names)
    treated = [name.startswith("t") for name in names]
    design = tuple(2 * side - 1 for side in treated), strata or (0,) * len(names), ((),) * len(names)
    described = "t_vs_c", "two_groups", "condition", "c", "t", (), tuple(names), tuple(name[0] for name in names)
    contrast = Contrast(*described, *design, tuple((float(side),) for side in treated))
    return Plan(assay, samples, (contrast,) if any(treated) else (), 1)


def load(folder, plan, known=None, **options):
    return load_libraries(plan, regions() if known is None else known, folder, None, LibrarySettings(**options))
