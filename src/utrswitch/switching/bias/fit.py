"""Learns each library's biases across genes, where no switch can be."""

from collections.abc import Sequence

import numpy as np

from utrswitch.coverage.library import Library
from utrswitch.stats.linear import Design, nonnegative_fit, weighted_fit
from utrswitch.switching.bias.biases import KNOTS, Biases, decay_terms, gc_terms
from utrswitch.switching.counting.background import learn_background
from utrswitch.switching.counting.layout import BIN, BODY_WINDOW, BODY_WINDOWS
from utrswitch.switching.counting.log_odds import log_odds
from utrswitch.switching.counting.region_counts import RegionCounts

_WINDOW_VARIANCE = 0.02  # of a library's log density in one window, beyond counting noise
_SLOPE_SD, _GENE_SLOPE_SD = 0.3, 0.1  # per kb: between libraries, and between one library's genes
_GC_SD = np.array([4.0, 10.0])
_CLOSE_SITES = 12  # bases of apparent fade that come from sites close to the end
_SHIFT_SMEAR = 22  # bases by which the lengths of fragments blur a site in shifted single reads
_UNEQUAL_FADE = 1.5  # groups that fade differently seem to part at another place than the site
_CLUMPED = 1.15  # copies come in clumps of all sizes, which gives longer tails than their variance says
_PAIR = 20  # bins in each of two neighbouring windows
_MOST_PAIRS = 8


def learn_biases(binned: RegionCounts, libraries: Sequence[Library]) -> Biases:
    dispersion = _dispersion(binned, libraries)
    background = learn_background(*binned.intron_density, binned.opening_level)
    body, distance = binned.at(binned.body) / dispersion, body_distances(binned)
    mean_slope = _mean_slope(body.sum(2), binned.exposure[binned.body], distance)
    slopes, gc, slope_error = _library_curves(body, distance, binned.gc[binned.body])
    fade, fade_error = _fade(binned, libraries, dispersion, slopes[:, 0], mean_slope)
    last_fall = np.mean([lib.read_length / 2 if lib.is_track else fade.mean() for lib in libraries])
    smear = _SHIFT_SMEAR * np.mean([not lib.paired and lib.strandedness == "unstranded" for lib in libraries])
    return Biases(
        dispersion,
        slopes,
        mean_slope,
        slope_error,
        gc,
        fade,
        float(last_fall),
        float(np.linalg.norm([smear, fade_error, _UNEQUAL_FADE * fade.std()])),
        background,
    )


def body_distances(binned: RegionCounts) -> np.ndarray:
    """Kb from each window of the body to the end of the region's average isoform."""
    edges = np.column_stack([np.zeros(len(binned), int), binned.extent // BIN])
    reads, bases = binned.sums(binned.counts, edges)[:, 0].sum(1), binned.sums(binned.exposure, edges)[:, 0]
    reach = (reads / (bases * binned.opening_level.sum(1)).clip(1e-9)).clip(0.1, 1) * binned.extent
    return (reach[:, None] + (BODY_WINDOWS - 0.5 - np.arange(BODY_WINDOWS)) * BODY_WINDOW) / 1000


def _neighbouring_windows(binned: RegionCounts) -> tuple[np.ndarray, np.ndarray]:
    """Reads in pairs of short windows side by side, as pairs by libraries. Few of them straddle a site."""
    edges = np.minimum(np.arange(2 * _MOST_PAIRS + 1) * _PAIR, binned.extent[:, None] // BIN - _PAIR)
    whole = (binned.sums(binned.exposure, edges) > _PAIR * BIN / 2).reshape(-1, 2).all(1)
    pairs = binned.sums(binned.counts, edges).reshape(-1, 2, len(binned.counts))[whole]
    pairs = pairs[pairs.sum(2).min(1) >= 4 * len(binned.counts)]
    return pairs[:, 1], pairs[:, 0]


def _dispersion(binned: RegionCounts, libraries: Sequence[Library]) -> np.ndarray:
    """The part of each library's scatter that shrinks with depth as counting noise does. Duplicates raise it."""
    second, first = _neighbouring_windows(binned)
    design = Design.of_groups(np.zeros(len(libraries)))
    dispersion, floor = np.ones(len(libraries)), np.full(len(libraries), _WINDOW_VARIANCE)
    # A track's windows share the reads that straddle them, which hides some of the noise.
    seen = np.array([1 - lib.is_track * min(lib.read_length / (2 * _PAIR * BIN), 0.5) for lib in libraries])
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
    return 1 + _CLUMPED * (dispersion - 1)


def _centred(values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Take out each region's weighted mean over its windows, which are the second axis."""
    return values - (weight * values).sum(1, keepdims=True) / weight.sum(1, keepdims=True).clip(1e-12)


def _mean_slope(pooled: np.ndarray, exposure: np.ndarray, distance: np.ndarray) -> float:
    whole = exposure >= BODY_WINDOW / 2
    expected = exposure * pooled.sum(1, keepdims=True) / exposure.sum(1, keepdims=True).clip(1)
    weight = whole * expected / (1 + 0.1 * expected)
    along = _centred(-distance, weight)
    information = (weight * along**2).sum(1)
    slopes = (weight * along * np.log((pooled + 0.5) / exposure.clip(1))).sum(1) / information.clip(1e-9)
    precision = information / (1 + 0.3**2 * information)
    mean = 0.0
    for _ in range(4):
        limit = 2 / np.sqrt(precision.clip(1e-9))
        mean = precision @ slopes.clip(mean - limit, mean + limit) / (precision.sum() + 1 / 0.15**2)
    return float(mean)


def _library_curves(body: np.ndarray, distance: np.ndarray, gc: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Fit each library's density in gene bodies, relative to the others', to distance from the 3' end and to GC."""
    used = body.sum(2) > 0
    keep = used.sum(1) >= 2
    body, used = body[keep], used[keep]
    knots, libraries = len(KNOTS) - 1, body.shape[2]
    typical = body.mean(2) / (1 + _WINDOW_VARIANCE * body.mean(2))
    terms = _centred(np.concatenate([decay_terms(distance[keep]), gc_terms(gc[keep])], axis=2), typical[:, :, None])
    flat = terms.reshape(-1, knots + 2)
    products = (flat[:, :, None] * flat[:, None, :]).reshape(len(flat), (knots + 2) ** 2)
    bends = np.diff(np.eye(knots + 2)[:knots], axis=0)
    penalty = np.diag(np.append(np.full(knots, 1 / _SLOPE_SD**2 / knots), 1 / _GC_SD**2))
    coefficients = np.zeros((libraries, knots + 2))
    for _ in range(5):
        expected = np.exp(terms @ coefficients.T)
        fitted = expected * body.sum(2, keepdims=True)
        for axis in (1, 2, 1):
            fitted *= body.sum(axis, keepdims=True) / fitted.sum(axis, keepdims=True).clip(1e-12)
        weight = fitted / (1 + _WINDOW_VARIANCE * fitted)
        limit = 3 * np.sqrt(weight) + 1
        pull = (weight * _centred((body - fitted) / fitted.clip(1e-12), weight)).clip(-limit, limit)
        information = (weight.reshape(-1, libraries).T @ products).reshape(libraries, knots + 2, knots + 2)
        # A library with a strong slope may bend much; one with none, hardly at all.
        stiffness = 1 / (0.02 + 0.4 * np.abs(coefficients[:, :knots]).mean(1)) ** 2
        prior = penalty + stiffness[:, None, None] * (bends.T @ bends)
        score = pull.reshape(-1, libraries).T @ flat - np.einsum("sab,sb->sa", prior, coefficients)
        coefficients += np.linalg.solve(information + prior, score[:, :, None])[:, :, 0]
        coefficients -= coefficients.mean(0)
    by_gene = (typical * terms[:, :, :knots].sum(2) ** 2).sum(1)
    precision = (by_gene / (1 + _GENE_SLOPE_SD**2 * by_gene)).sum() + 1 / _GENE_SLOPE_SD**2
    return coefficients[:, :knots], coefficients[:, knots:] * gc.any(), float(precision**-0.5)


def _fade(
    binned: RegionCounts, libraries: Sequence[Library], dispersion: np.ndarray, slopes: np.ndarray, mean_slope: float
) -> tuple[np.ndarray, float]:
    """Compare the last bases before annotated ends with the stretch before them. Also gives the mean's error."""
    usual, doubt = np.mean([_usual_fade(library) for library in libraries], axis=0)
    window = 40 if usual > 60 else 25
    edges = binned.extent[:, None] // BIN - window * np.arange(2, -1, -1)
    bases = binned.sums(binned.exposure, edges)
    pairs = binned.sums(binned.counts, edges) / dispersion
    pairs = pairs[binned.annotated_end & (bases.min(1) == window * BIN) & (pairs[:, 0].sum(1) >= 30)]
    before, last = pairs[:, 0], pairs[:, 1]
    size = window * BIN
    kept = np.median(last.sum(1) / before.sum(1)) / np.exp(mean_slope * size / 1000) if len(pairs) else 1.0
    precision = len(pairs) / (0.6 * size) ** 2
    mean = (precision * (size * (1 - kept) - _CLOSE_SITES) + usual / doubt**2) / (precision + 1 / doubt**2)
    values, counting = log_odds(last, before, np.broadcast_to(slopes * size / 1000, last.shape))
    weight = 1 / (counting + 2 * _WINDOW_VARIANCE)
    relative = np.zeros(len(libraries))
    for _ in range(3):
        limit = 3 * np.sqrt(weight)
        relative += (weight * (values - relative)).clip(-limit, limit).sum(0) / (weight.sum(0) + 1 / 0.1**2)
    return size - (size - max(mean, 0)) * np.exp(relative - relative.mean()), (precision + 1 / doubt**2) ** -0.5


def _usual_fade(library: Library) -> tuple[float, float]:
    """In bases, with its standard deviation between data sets."""
    if library.is_track:
        return max(library.read_length, 70), 50
    if library.paired or library.strandedness == "reverse":
        return 0, 15
    return (120, 50) if library.strandedness == "forward" else (10, 25)
