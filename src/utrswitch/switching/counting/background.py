"""Reads from unspliced RNA and from DNA, measured in each gene's introns. Densities are reads a base."""

import numpy as np

from utrswitch.stats.linear import nonnegative_fit
from utrswitch.switching.constants import FEW_READS, OUTLYING, SELDOM


def intron_density(counts: np.ndarray, exposure: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From regions by windows by libraries: each library's density, and the bases that it rests on.

    A window far above the gene's median holds an exon or a retained intron, and is left out.
    """
    pooled = counts.sum(2)
    density = np.sort(np.where(exposure > 0, pooled / exposure.clip(1), np.inf), axis=1)
    middle = np.take_along_axis(density, ((exposure > 0).sum(1, keepdims=True) - 1).clip(0) // 2, axis=1)
    expected = np.where(np.isfinite(middle), middle, 0) * exposure
    plain = pooled <= OUTLYING * (expected + np.sqrt(expected + 1))
    bases = (exposure * plain).sum(1)
    return np.einsum("rws,rw->rs", counts, plain.astype(counts.dtype)) / bases.clip(1)[:, None], bases


def learn_background(density: np.ndarray, bases: np.ndarray, level: np.ndarray) -> np.ndarray:
    """For each library: the density of DNA, and the unspliced share of a gene's `level`."""
    fitted = np.zeros((density.shape[1], 2))
    measured = bases > 0
    density, bases, level = density[measured], bases[measured], level[measured]
    for library in range(len(fitted) if measured.any() else 0):
        features = np.column_stack([np.ones(len(bases)), level[:, library]])
        seen = density[:, library]
        expected = 0.02 * level[:, library] + 1e-3
        for _ in range(3):
            variance = (expected + 0.1 / bases) / bases + expected**2 / 2
            fitted[library] = nonnegative_fit(features, seen.clip(max=expected + 5 * np.sqrt(variance)), 1 / variance)
            expected = features @ fitted[library]
    return fitted


def expected_background(density: np.ndarray, bases: np.ndarray, level: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """Regions by libraries: what the library's pattern predicts at this gene's scale."""
    predicted = fitted[:, 0] + fitted[:, 1] * level
    reads, expected = density * bases[:, None], predicted * bases[:, None]
    scale = (reads.sum(1, keepdims=True) + FEW_READS) / (expected.sum(1, keepdims=True) + FEW_READS)
    return predicted * scale


def with_background(signal: np.ndarray, background: np.ndarray, reads: np.ndarray) -> np.ndarray:
    """Expected reads: the signal, scaled so that with the background it makes up each library's reads in a region.

    All are regions by segments by libraries.
    """
    total = reads.sum(1, keepdims=True) + 0.1
    own = np.maximum(total - background.sum(1, keepdims=True), SELDOM * total)
    return signal * own / signal.sum(1, keepdims=True).clip(1e-9) + background
