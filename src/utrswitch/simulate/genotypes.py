"""Real genotypes, and the variant that each gene's usage and expression follow."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pysam

from utrswitch.errors import InputError
from utrswitch.files.writing import check_names
from utrswitch.simulate.gene import SimulatedGene
from utrswitch.simulate.streams import scalar_stream

REACH = 50_000  # of a variant from the gene's 3' end
RAREST = 0.1  # allele frequency


@dataclass(frozen=True)
class Variant:
    name: str
    dose: np.ndarray  # for each person: 0, 0.5 or 1, by the number of other alleles


@dataclass(frozen=True)
class Genotypes:
    people: list[str]
    variants: dict[str, tuple[Variant, Variant]]  # by gene: one for its usage, and one for its expression

    def doses(self, person: int) -> dict[str, tuple[float, float]]:
        return {gene: (usage.dose[person], level.dose[person]) for gene, (usage, level) in self.variants.items()}


def draw_variants(path: Path, genes: list[SimulatedGene], people: int, seed: int) -> Genotypes:
    """For the file's first people. A gene with no common variant nearby gets none."""
    try:
        with pysam.VariantFile(str(path)) as file:
            names = list(file.header.samples)[:people]
            file.subset_samples(names)
            variants = {gene.gene_id: pair for gene in genes if (pair := _near(file, gene, seed))}
    except ValueError as error:
        raise InputError(f"{path}: {error}. Give a VCF made with bgzip and indexed with tabix.") from None
    if not variants:
        raise InputError(f"{path}: no common variant lies near a gene. Give --gene-models of the same assembly.")
    check_names(path, names)
    if len(names) < people:
        raise InputError(f"{path}: it has {len(names)} people, and --replicates asks for {people}. Lower that.")
    return Genotypes(names, variants)


def _near(file: pysam.VariantFile, gene: SimulatedGene, seed: int) -> tuple[Variant, Variant] | None:
    if file.index is not None and gene.chrom not in file.index:
        return None
    end = gene.position(gene.end)
    records = list(file.fetch(gene.chrom, max(end - REACH, 0), end + REACH))
    scalar_stream(seed, "variants", gene.gene_id).shuffle(records)
    common = (
        variant for variant in map(_variant, records) if math.isclose(variant.dose.mean(), 0.5, abs_tol=0.5 - RAREST)
    )
    usage, level = next(common, None), next(common, None)
    return (usage, level or usage) if usage else None


def _variant(record: pysam.VariantRecord) -> Variant:
    dose = [sum(map(bool, person["GT"])) / len(person["GT"]) for person in record.samples.values()]
    return Variant(record.id or f"{record.chrom}:{record.pos}", np.array(dose))
