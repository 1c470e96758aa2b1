"""Reads in a last exon that no isoform of its gene can have made.

Every isoform has the gene's body, and each ends once. So with decay taken out, density never rises above the level at
which the last exon opens, and that level follows the body's. A gene that is switched off, while a repeat in its 3'UTR
keeps its reads, breaks both rules.
"""

import numpy as np

from utrswitch.switching.bias.biases import Biases, decay_terms
from utrswitch.switching.constants import (
    BIN,
    BODY_WINDOW,
    DIM,
    DRIFT,
    FEW_READS,
    OUTLYING,
    SELDOM,
    SHORTEST_PART,
)
from utrswitch.switching.counting.region_counts import RegionCounts
from utrswitch.switching.counting.sums import run_sums
from utrswitch.switching.cuts.body_evidence import NEAR_WINDOWS, level_variance
from utrswitch.switching.cuts.outlines import RegionOutlines

SILENT, RISING, NEIGHBOUR = "gene_silent", "coverage_rises", "overlaps_neighbour"


def refusals(binned: RegionCounts, outlines: RegionOutlines, biases: Biases, sides: np.ndarray) -> np.ndarray:
    """For each region, the status that says why its sides cannot be compared, or "". `sides` is libraries by 2."""
    weights = sides / biases.dispersion[:, None]
    slopes = weights.T @ biases.slopes / weights.sum(0)[:, None]

    def decay(bases: np.ndarray) -> np.ndarray:
        return biases.decay(bases / 1000)[..., None] * np.exp(decay_terms(bases / 1000) @ slopes.T)

    # Windows as long as the body's, for all regions in one row. Their `worth` is bases times decay, for each side.
    step = BODY_WINDOW // BIN
    sizes = (-(-outlines.tested // step)).clip(1)
    owner, firsts = np.repeat(np.arange(len(binned)), sizes), np.cumsum(sizes) - sizes
    start = (np.arange(len(owner)) - firsts[owner]) * step
    edges = binned.first[owner] + start, binned.first[owner] + np.minimum(start + step, outlines.tested[owner])
    reads, bases = run_sums(binned.counts, *edges) @ weights / outlines.clumping, run_sums(binned.exposure, *edges)
    worth = bases[:, None] * decay(outlines.end[owner] - (start + step / 2) * BIN)

    def by_region(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, firsts) if len(firsts) else values

    passed = np.cumsum(bases) - bases
    opens = (passed - passed[firsts][owner] < BODY_WINDOW)[:, None]
    opening, opening_worth = by_region(reads * opens), by_region(worth * opens).clip(1e-9)
    columns = binned.body[:, -NEAR_WINDOWS:]
    body_bases, back = binned.exposure[columns], (np.arange(NEAR_WINDOWS, 0, -1) - 0.5) * BODY_WINDOW
    body = binned.at(columns).sum(1) @ weights / outlines.clumping
    body_worth = (body_bases[:, :, None] * decay(outlines.end[:, None] + back)).sum(1).clip(1e-9)
    has_body = (body_bases.sum(1) >= BODY_WINDOW)[:, None]
    # A last exon that opens above its body on both sides has another promoter, or a body that the annotation has wrong.
    gap = (opening / opening_worth * body_worth / (body + 1)).min(1, keepdims=True).clip(1)
    source = np.where(has_body, body, opening)
    level = (source + 1) * np.where(has_body, gap / body_worth, 1 / opening_worth)
    source_bases = np.where(has_body, body_bases.sum(1, keepdims=True), BODY_WINDOW)
    expected = level[owner] * worth
    variance = level_variance(outlines.bumps, source + FEW_READS, source_bases)[owner] + DRIFT * start[:, None]
    variance += level_variance(outlines.bumps, np.maximum(expected, reads), bases[:, None])
    dim = level * (1 + 1 / np.sqrt(source + 1)) < level.max(1, keepdims=True) / DIM
    # Bumps and counting noise may lift a window. A dim side gets half the leeway, as foreign reads weigh more there.
    leeway = np.where(dim, OUTLYING / 2, OUTLYING)[owner] * np.sqrt(variance)
    surplus = by_region((reads - expected) * (reads > expected * np.exp(leeway)))
    foreign = surplus > SELDOM * by_region(reads)
    silent = (foreign & dim) | ((body + opening < 1) & (body_bases.sum(1, keepdims=True) > 0))
    return np.select([silent.any(1), foreign.any(1)], [SILENT, RISING], "")


def may_be_antisense(binned: RegionCounts, outlines: RegionOutlines, site: np.ndarray, are_common: bool) -> np.ndarray:
    """Without strands, coverage past the annotated end may be another transcript's. Could that make a change at `site`?

    It could where pooled density does not fall there, which is where that transcript would begin. Where such
    transcripts are common, it could anywhere: the gene's true end would pass for a site.
    """
    near = site[:, None] + np.array([-SHORTEST_PART, SHORTEST_PART + 1])
    after, before = (binned.sums(values, near)[:, 0] for values in (outlines.chance, outlines.prior))
    return binned.unstranded & (outlines.end > binned.annotated) & ((after < before / DIM) | are_common)
