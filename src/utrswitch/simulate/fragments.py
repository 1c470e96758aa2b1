"""RNA-seq fragments, drawn along each molecule by their 3' ends."""

from typing import NamedTuple

import numpy as np

from utrswitch.settings.simulation import SimulationSettings
from utrswitch.simulate.chromosomes import MRNA, Chromosome, abundances
from utrswitch.simulate.landscape import CELL, MEAN_GC, PERIOD, Landscape
from utrswitch.simulate.samples import SimulatedSample
from utrswitch.simulate.streams import array_stream
from utrswitch.stats.jit import kernel

INSERT_SPREAD = 0.22  # of log length
GC_MEMORY = 100  # bases before its 3' end that give a fragment its GC
TAIL_REACH = 30
TAIL_DENSITY = 0.05  # few fragments that reach into the tail are aligned
MOST_GAIN = 1.0  # a library with a 5' bias gains at most this much log coverage
# From benchmarks/real_shapes.py. Density d bases before a site is 1 + (height - 1) exp(-d / reach).
RAMPS = {"none": (1.0, 1.0), "gtex": (1.36, 96.0), "brainspan": (0.81, 58.0), "cerebellum": (0.54, 11.0)}
HEIGHT_SPREAD = 0.5  # of log height between libraries, as in BrainSpan


class Fragments(NamedTuple):
    """Positions count from the molecule's 5' end. What lies past `cleavage` is poly(A) tail."""

    molecule: np.ndarray
    start: np.ndarray
    stop: np.ndarray
    cleavage: np.ndarray


def rnaseq_fragments(
    chromosome: Chromosome, landscape: Landscape, sample: SimulatedSample, settings: SimulationSettings
) -> Fragments:
    rng = array_stream(settings.seed, "fragments", chromosome.name, sample.name)
    is_mrna, length = chromosome.source == MRNA, chromosome.length
    fragility = array_stream(settings.seed, "decay", chromosome.name).standard_normal(len(chromosome.genes))
    decay = is_mrna * sample.decay * np.exp(settings.decay_spread * fragility)[chromosome.gene]
    rate = abundances(chromosome, sample, settings) / sample.copies
    rate[is_mrna] /= _surviving(rate[is_mrna], length[is_mrna], decay[is_mrna], settings.decay_shape)
    ripple_start = rng.integers(PERIOD, size=len(chromosome.genes))[chromosome.gene] - chromosome.anchor
    height, reach = RAMPS[settings.ramp]
    if settings.ramp != "none":
        height *= np.exp(HEIGHT_SPREAD * array_stream(settings.seed, "ramp", sample.name).standard_normal())
    inputs = (
        (chromosome.block_start + chromosome.phase, chromosome.block_offset, chromosome.first_block),
        (length, chromosome.minus, is_mrna, rate, decay, ripple_start),
        (landscape.bumps, landscape.is_gc, landscape.ripple * sample.library_effect),
        (settings.decay_shape, sample.fade, sample.gc_effect, height, reach),
    )
    stops = np.empty(int(2 * rate @ length) + 1000, np.int64)
    while (counts := _draw_stops(rng, *inputs, stops)).sum() > len(stops):
        stops = np.empty(2 * counts.sum(), np.int64)
    stops = stops[: counts.sum()]
    molecule = np.repeat(np.arange(len(counts)), counts)
    starts = stops - _insert_lengths(rng, len(stops), sample.insert).clip(settings.read_length)
    fits = np.flatnonzero(starts >= 0)
    return Fragments(molecule[fits], starts[fits], stops[fits], length[molecule[fits]])


def _insert_lengths(rng: np.random.Generator, count: int, mean: float) -> np.ndarray:
    spread = INSERT_SPREAD * rng.standard_normal(count, np.float32)
    return np.rint(mean * np.exp(spread - INSERT_SPREAD**2 / 2)).astype(np.int64)


def _surviving(rate: np.ndarray, length: np.ndarray, decay: np.ndarray, shape: float) -> float:
    """The share of fragments that decay leaves. A degraded library is sequenced as deeply as any other."""
    distance = np.outer(length, np.linspace(0.05, 0.95, 10)) / 1000
    left = np.exp(np.minimum(-decay[:, None] * distance**shape, MOST_GAIN)).mean(axis=1)
    return float(np.average(left, weights=rate * length))


@kernel
def _draw_stops(
    rng: np.random.Generator, blocks: tuple, molecules: tuple, tables: tuple, biases: tuple, stops: np.ndarray
) -> np.ndarray:
    """A Poisson process along each molecule. Fills `stops` while there is room, and returns each one's count."""
    block_start, block_offset, first_block = blocks
    length, minus, is_mrna, rate, decay, ripple_start = molecules
    bumps, is_gc, ripple = tables
    shape, fade, gc_effect, height, reach = biases
    counts, total = np.zeros(len(length), np.int64), 0
    wait = rng.standard_exponential()
    for molecule in range(len(length)):
        step = -1 if minus[molecule] else 1
        block = first_block[molecule + 1] if minus[molecule] else first_block[molecule] - 1
        walked, left_in_block, position, gc = 0, 0, 0, MEAN_GC
        size, before = length[molecule], total
        while walked < size + TAIL_REACH * is_mrna[molecule]:
            if walked >= size:
                run, log_gain = TAIL_REACH, np.log(TAIL_DENSITY)
            else:
                if left_in_block == 0:
                    block += step
                    left_in_block = block_offset[block + 1] - block_offset[block]
                    position = block_start[block] + (left_in_block - 1) * minus[molecule]
                run = min(CELL, left_in_block, size - walked)
                distance = (size - walked - run / 2) / 1000
                log_gain = min(-decay[molecule] * (distance if shape == 1 else distance**shape), MOST_GAIN)
            log_gain += gc_effect * (gc - MEAN_GC) + ripple[((ripple_start[molecule] + walked) & (PERIOD - 1)) // CELL]
            level = rate[molecule] * np.exp(log_gain)
            if fade > 0 and is_mrna[molecule]:
                level *= min(1.0, max(size - walked - run / 2, 1.0) / fade)
            if height != 1 and is_mrna[molecule] and walked < size:
                level *= 1 + (height - 1) * np.exp((walked + run / 2 - size) / reach)
            gc_bases = 0
            for _ in range(run):
                wait -= level * bumps[position & (PERIOD - 1)]
                gc_bases += is_gc[position & (PERIOD - 1)]
                position += step
                walked += 1
                while wait < 0:
                    if total < len(stops):
                        stops[total] = walked
                    total += 1
                    wait += rng.standard_exponential()
            gc += (gc_bases - run * gc) / GC_MEMORY
            left_in_block -= run
        counts[molecule] = total - before
    return counts
