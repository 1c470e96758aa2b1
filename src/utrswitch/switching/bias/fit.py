"""Learns each library's biases across genes, where no switch can be."""

from collections.abc import Sequence

import numpy as np

from utrswitch.coverage.library import Library
from utrswitch.stats.linear import Design, nonnegative_fit, weighted_fit
from utrswitch.switching.bias.biases import KNOTS, Biases, decay_terms, gc_terms
from utrswitch.switching.bias.ramps import learn_ramps
from utrswitch.switching.constants import (
    BIN,
    BODY_WINDOW,
    BODY_WINDOWS,
    FEW_READS,
    GC_SD,
    GENE_SLOPE_SD,
    OUTLYING,
    SLOPE_SD,
    WINDOW_VARIANCE,
)
from utrswitch.switching.counting.background import learn_background
from utrswitch.switching.counting.log_odds import log_odds
from utrswitch.switching.counting.region_counts import RegionCounts

_PAIR = BODY_WINDOW // BIN  # bins in each of two neighbouring windows


def learn_biases(binned: RegionCounts, libraries: Sequence[Library]) -> Biases:
    dispersion = _dispersion(binned, libraries)
    background = learn_background(*binned.intron_density, binned.opening_level)
    body, distance = binned.at(binned.body) / dispersion, body_distances(binned)
    mean_slopes = _mean_slopes(body.sum(2), binned.exposure[binned.body], distance)
    slopes, gc, slope_error = _library_curves(body, distance, binned.gc[binned.body])
    ramp, ramps, smear = learn_ramps(binned, libraries, dispersion, slopes[:, 0], mean_slopes[0])
    read_bins = np.mean([_read_bins(library) for library in libraries])
    return Biases(dispersion, slopes, mean_slopes, slope_error, gc, ramp, ramps, smear, float(read_bins), background)


def body_distances(binned: RegionCounts) -> np.ndarray:
    """Kb from each window of the body to the end of the region's average isoform."""
    edges = np.column_stack([np.zeros(len(binned), int), binned.extent // BIN])
    reads, bases = binned.sums(binned.counts, edges)[:, 0].sum(1), binned.sums(binned.exposure, edges)[:, 0]
    reach = (reads / (bases * binned.opening_level.sum(1)).clip(1e-9)).clip(0.1, 1) * binned.extent
    return (reach[:, None] + (BODY_WINDOWS - 0.5 - np.arange(BODY_WINDOWS)) * BODY_WINDOW) / 1000


def window_pairs(binned: RegionCounts) -> np.ndarray:
    """Reads in pairs of short windows side by side, as pairs by 2 by libraries. Few of them straddle a site."""
    edges = np.minimum(np.arange(BODY_WINDOWS // 2 * 2 + 1) * _PAIR, binned.extent[:, None] // BIN - _PAIR)
    whole = (binned.sums(binned.exposure, edges) > _PAIR * BIN - BIN).reshape(-1, 2).all(1)
    return binned.sums(binned.counts, edges).reshape(-1, 2, len(binned.counts))[whole]


def shared_noise(read_bins: float) -> float:
    """The share of counting noise that such a pair shows. In a track, windows share the reads that straddle them."""
    return 1 - min((read_bins - 1 / read_bins) / (2 * _PAIR), 0.5)


def _read_bins(library: Library) -> float:
    return max(library.read_length / BIN, 1) if library.is_track else 1


def _dispersion(binned: RegionCounts, libraries: Sequence[Library]) -> np.ndarray:
    """The part of each library's scatter that shrinks with depth as counting noise does. Duplicates raise it."""
    pairs = window_pairs(binned)
    first, second = pairs[pairs.sum(2).min(1) >= FEW_READS * len(libraries)].transpose(1, 0, 2)
    design = Design.of_groups(np.zeros(len(libraries)))
    dispersion, floor = np.ones(len(libraries)), np.full(len(libraries), WINDOW_VARIANCE)
    seen = np.array([shared_noise(_read_bins(library)) for library in libraries])
    for _ in range(4 if len(libraries) > 1 and len(first) else 0):
        values, counting = log_odds(second / dispersion, first / dispersion, np.zeros(first.shape))
        fit = weighted_fit(values, counting * seen + floor, design)
        for i in range(len(libraries)):
            used = (fit.freedom[:, i] > 0) & (counting[:, i] < 1.5)
            weight = fit.weight[used, i]
            squared = (fit.residual[used, i] ** 2 / fit.freedom[used, i]).clip(max=16 / weight)
            # Two made-up windows of plain counting noise keep a handful of real ones from deciding.
            features = np.column_stack([np.append(counting[used, i] * seen[i], 1), np.append(np.ones(len(weight)), 0)])
            scale, floor[i] = nonnegative_fit(features, np.append(squared, 1 / dispersion[i]), np.append(weight**2, 4))
            dispersion[i] = max(dispersion[i] * min(scale, 3), 1)
    return dispersion


def _centred(values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Take out each region's weighted mean over its windows, which are the second axis."""
    return values - (weight * values).sum(1, keepdims=True) / weight.sum(1, keepdims=True).clip(1e-12)


def _mean_slopes(pooled: np.ndarray, exposure: np.ndarray, distance: np.ndarray) -> np.ndarray:
    """Each gene's body gives one slope, which is a blend of those between the knots that it spans."""
    whole = exposure >= BODY_WINDOW / 2
    expected = exposure * pooled.sum(1, keepdims=True) / exposure.sum(1, keepdims=True).clip(1)
    weight = whole * expected / (1 + 0.1 * expected)
    along = _centred(-distance, weight)
    information = (weight * along**2).sum(1)
    slopes = (weight * along * np.log((pooled + 0.5) / exposure.clip(1))).sum(1) / information.clip(1e-9)
    blend = np.einsum("gw,gwk->gk", weight * along, decay_terms(distance)) / information.clip(1e-9)[:, None]
    precision = information / (1 + SLOPE_SD**2 * information)
    knots, limit = len(KNOTS) - 1, 2 / np.sqrt(precision.clip(1e-9))
    bends = np.diff(np.eye(knots), axis=0)
    normal = (blend.T * precision) @ blend + bends.T @ bends / GENE_SLOPE_SD**2 + np.eye(knots) / SLOPE_SD**2
    mean = np.zeros(knots)
    for _ in range(4):
        mean = np.linalg.solve(normal, (blend.T * precision) @ slopes.clip(blend @ mean - limit, blend @ mean + limit))
    return mean


def _library_curves(body: np.ndarray, distance: np.ndarray, gc: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Fit each library's density in gene bodies, relative to the others', to distance from the 3' end and to GC."""
    used = body.sum(2) > 0
    keep = used.sum(1) >= 2
    body, used = body[keep], used[keep]
    knots, libraries = len(KNOTS) - 1, body.shape[2]
    typical = body.mean(2) / (1 + WINDOW_VARIANCE * body.mean(2))
    terms = _centred(np.concatenate([decay_terms(distance[keep]), gc_terms(gc[keep])], axis=2), typical[:, :, None])
    flat = terms.reshape(-1, knots + 2)
    products = (flat[:, :, None] * flat[:, None, :]).reshape(len(flat), (knots + 2) ** 2)
    bends = np.diff(np.eye(knots + 2)[:knots], axis=0)
    penalty = np.diag(np.append(np.full(knots, 1 / SLOPE_SD**2 / knots), 1 / np.square(GC_SD)))
    coefficients = np.zeros((libraries, knots + 2))
    for _ in range(5):
        expected = np.exp(terms @ coefficients.T)
        fitted = expected * body.sum(2, keepdims=True)
        for axis in (1, 2, 1):
            fitted *= body.sum(axis, keepdims=True) / fitted.sum(axis, keepdims=True).clip(1e-12)
        weight = fitted / (1 + WINDOW_VARIANCE * fitted)
        limit = OUTLYING * np.sqrt(weight) + 1
        pull = (weight * _centred((body - fitted) / fitted.clip(1e-12), weight)).clip(-limit, limit)
        information = (weight.reshape(-1, libraries).T @ products).reshape(libraries, knots + 2, knots + 2)
        # A library with a strong slope may bend much; one with none, hardly at all.
        stiffness = 1 / (0.02 + 0.4 * np.abs(coefficients[:, :knots]).mean(1)) ** 2
        prior = penalty + stiffness[:, None, None] * (bends.T @ bends)
        score = pull.reshape(-1, libraries).T @ flat - np.einsum("sab,sb->sa", prior, coefficients)
        coefficients += np.linalg.solve(information + prior, score[:, :, None])[:, :, 0]
        coefficients -= coefficients.mean(0)
    by_gene = (typical * terms[:, :, :knots].sum(2) ** 2).sum(1)
    precision = (by_gene / (1 + GENE_SLOPE_SD**2 * by_gene)).sum() + 1 / GENE_SLOPE_SD**2
    return coefficients[:, :knots], coefficients[:, knots:] * gc.any(), float(precision**-0.5)
