"""Simulated single cells: who they are, and how much of each isoform they hold.

A gene's switch lies between one type and the others, between the conditions in one type or in all, or along pseudotime.
Usage also varies between samples, between the types of a sample, in its slope on pseudotime, and between cells.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from utrswitch.settings.simulation import SimulationSettings
from utrswitch.simulate.chromosomes import MRNA, Chromosome
from utrswitch.simulate.samples import SimulatedSample
from utrswitch.simulate.streams import array_stream
from utrswitch.simulate.truth import direction

TYPE, CONDITION_IN_TYPE, CONDITION, PSEUDOTIME = range(4)
ROLE_SHARES = (0.4, 0.2, 0.2, 0.2)
EMPTY_PER_CELL = 2  # empty droplets
AMBIENT = 0.02  # what an empty droplet holds, relative to a cell
BARCODES_PER_DROPLET = 2  # so that half of a sample's barcodes recur in any other
TYPE_EXPRESSION = 0.6  # spread of a gene's log expression between types
TYPE_VARIATION = 0.7  # of the variation between samples
CELL_VARIATION = 0.5  # spread of log odds between cells
MIX_CHANGE = 1.5  # log fold change of the last type's share, and the inverse of the first's


@dataclass(frozen=True)
class Droplets:
    """One library's cells, followed by its empty droplets."""

    barcode: np.ndarray  # 32 bits
    size: np.ndarray  # each one's share of the library, cells adding up to 1
    cell_type: np.ndarray  # these have the cells only
    pseudotime: np.ndarray
    place: np.ndarray  # in an embedding


def type_names(settings: SimulationSettings) -> list[str]:
    return [f"type{number}" for number in range(1, settings.cell_types + 1)]


def make_droplets(sample: SimulatedSample, settings: SimulationSettings) -> Droplets:
    rng, cells, types = array_stream(settings.seed, "droplets", sample.name), settings.cells, settings.cell_types
    total = cells * (1 + EMPTY_PER_CELL)
    pool = array_stream(settings.seed, "barcodes").choice(1 << 32, BARCODES_PER_DROPLET * total, replace=False)
    mix = np.exp(MIX_CHANGE * (sample.dose - 0.5) * np.linspace(-1, 1, types) + rng.normal(0, 0.3, types))
    cell_type = rng.choice(types, cells, p=mix / mix.sum())
    size = rng.lognormal(0, 0.5, total) * np.where(np.arange(total) < cells, 1, AMBIENT)
    size[:cells] *= np.geomspace(0.6, 1.6, types)[cell_type]
    angle = 2 * np.pi * cell_type / types
    place = (3 + types / 2) * np.c_[np.cos(angle), np.sin(angle)] + rng.standard_normal((cells, 2))
    barcode = rng.choice(pool, total, replace=False)
    return Droplets(barcode, size / size[:cells].sum(), cell_type, rng.random(cells).round(4), place)


def _roles(chromosome: Chromosome, settings: SimulationSettings) -> tuple[np.ndarray, np.ndarray]:
    """For each gene, what its switch follows, and the type that it is in."""
    rng, genes = array_stream(settings.seed, "roles", chromosome.name), len(chromosome.genes)
    return rng.choice(len(ROLE_SHARES), genes, p=ROLE_SHARES), rng.integers(settings.cell_types, size=genes)


def cell_abundances(
    chromosome: Chromosome, droplets: Droplets, sample: SimulatedSample, settings: SimulationSettings
) -> np.ndarray:
    """Expected molecules, as droplets by the chromosome's isoforms. Empty droplets hold the mean of the cells."""
    genes, gene, kind = chromosome.genes, chromosome.gene, droplets.cell_type
    fixed = array_stream(settings.seed, "cell genes", chromosome.name)
    own = array_stream(settings.seed, "cell biology", chromosome.name, sample.name)
    donor = array_stream(settings.seed, "donor", chromosome.name, sample.donor)
    role, home = (column[gene] for column in _roles(chromosome, settings))
    at_home, time = kind[:, None] == home, droplets.pseudotime[:, None]
    dose = np.select(
        [role == TYPE, role == CONDITION_IN_TYPE, role == CONDITION],
        [at_home, at_home * sample.dose, sample.dose],
        time,
    )
    of_sample, slope, *of_types = own.standard_normal((2 + settings.cell_types, len(gene)))
    noise = of_sample + TYPE_VARIATION * (np.array(of_types)[kind] + slope * (time - 0.5))
    noise *= sample.variation * fixed.lognormal(0, 0.4, len(genes))[gene]
    of_donor, *of_donor_types = settings.donor_effect * donor.standard_normal((1 + settings.cell_types, len(gene)))
    noise += of_donor + TYPE_VARIATION * np.array(of_donor_types)[kind]
    noise += CELL_VARIATION * own.standard_normal(noise.shape)
    weight = chromosome.reference ** (1 - dose) * chromosome.target**dose * np.exp(noise / np.sqrt(2))
    weight *= chromosome.source == MRNA
    weight /= np.add.reduceat(weight, np.searchsorted(gene, np.arange(len(genes))), axis=1)[:, gene]
    log_level = np.array([each.log_fold_change for each in genes]) * (sample.dose - 0.5)
    log_level += 0.2 * own.standard_normal(len(genes)) - TYPE_EXPRESSION**2 / 2
    by_type = np.exp(log_level + fixed.normal(0, TYPE_EXPRESSION, (settings.cell_types, len(genes))))
    bursts = own.gamma(2, 0.5, (len(kind), len(genes)))
    level = sample.size * np.array([each.density for each in genes]) * by_type[kind] * bursts
    cells = droplets.size[: len(kind), None] * level[:, gene] * weight
    return np.vstack([cells, droplets.size[len(kind) :, None] * cells.sum(axis=0)])


def true_contrasts(chromosomes: list[Chromosome], settings: SimulationSettings) -> pd.DataFrame:
    """Every true switch of the default contrasts and the trend. What is shorter in one type is longer in the rest."""
    rows, names = [], type_names(settings)
    for chromosome in chromosomes:
        for gene, role, home in zip(chromosome.genes, *_roles(chromosome, settings), strict=True):
            if (way := direction(gene)) == "none":
                continue
            other = "shortened" if way == "lengthened" else "lengthened"
            ways = {"pseudotime_trend": way} if role == PSEUDOTIME else {}
            for number, name in enumerate(names):
                if role in (TYPE, CONDITION_IN_TYPE):
                    ways[f"{name}_vs_rest"] = way if number == home else other
                if role == CONDITION or (role == CONDITION_IN_TYPE and number == home):
                    ways[f"treated_vs_control_in_{name}"] = way
            own = names[home] if role in (TYPE, CONDITION_IN_TYPE) else None
            rows += [(contrast, gene.gene_id, found, own) for contrast, found in ways.items()]
    return pd.DataFrame(rows, columns=["contrast", "gene_id", "direction", "cell_type"])
