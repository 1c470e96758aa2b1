"""Evens out 3' bias between libraries that are known only by their transcript counts.

A quantifier takes coverage to be even, so it reads a degraded library's weak gene bodies as a lack of short isoforms.
Where it has put a short isoform at zero the bias cannot be undone. So the better libraries are degraded to match, on
paper. Decay leaves two marks: long genes lose reads, and all genes seem to lengthen. Only what both show is removed,
which spares a true change of either kind.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc, exprel

from utrswitch.reference.blocks import total_length
from utrswitch.sites.transcript_ends import EndModel

_FEWEST_GENES = 100
_FEWEST_READS = 30
_LEVEL = 1e-3  # of the test that libraries differ in what long genes lose
_LENGTHS = (0.5, 6.0)  # kb; beyond this a degraded gene has little more to lose
_DECAY_PER_SLOPE = 3  # a gene's mean coverage falls about a third as fast with its length as coverage falls along it
_MOST_STRETCH = 1.5  # of that guess, by what usage shows
_WORST = 0.9  # quantile of the libraries that the others are brought to


def even_decay(molecules: np.ndarray, genes: Sequence[EndModel]) -> tuple[np.ndarray, np.ndarray]:
    """The molecules, which are sites by samples, and the decay per kb that each sample was given."""
    guess = _guess_from_lengths(molecules, genes)
    several = [gene for gene in genes if len(gene.sites) > 1]
    if not guess.any() or not several:
        return molecules, np.zeros(molecules.shape[1])
    worst = int(np.argmin(np.abs(guess)))
    before, after = (_lengthening(one, several, worst) for one in (molecules, _degraded(molecules, several, guess)))
    moved = np.where(after != before, after - before, np.inf)
    added = guess * np.clip(-before / moved, 0, _MOST_STRETCH)
    return _degraded(molecules, several, added), added


def _guess_from_lengths(molecules: np.ndarray, genes: Sequence[EndModel]) -> np.ndarray:
    """The decay that each library lacks, by how its genes' amounts go with their length. Zeros if all are alike."""
    none = np.zeros(molecules.shape[1])
    length = np.array([gene.shares @ list(map(total_length, gene.isoforms)) for gene in genes])
    totals = np.array([molecules[gene.sites].sum(axis=0) for gene in genes]).reshape(-1, len(none))
    deep = (totals > 0).all(axis=1) & (np.median(totals, axis=1) * length >= _FEWEST_READS)
    kb, amount = (length[deep] / 1000).clip(*_LENGTHS), np.log(totals[deep])
    if deep.sum() < _FEWEST_GENES or len(none) < 2 or not np.ptp(kb):
        return none
    kb, amount = kb - kb.mean(), amount - amount.mean(axis=1, keepdims=True)
    slope = kb @ amount / (kb @ kb)
    variance = np.var(amount - np.outer(kb, slope), axis=0).sum() / (len(none) - 1) / (kb @ kb)
    if not variance or chdtrc(len(none) - 1, slope @ slope / variance) > _LEVEL:
        return none
    return np.asarray(_DECAY_PER_SLOPE * (slope - np.quantile(slope, 1 - _WORST, method="lower")))


def _lengthening(molecules: np.ndarray, genes: Sequence[EndModel], reference: int) -> np.ndarray:
    """How much further 3' each library's molecules end than the reference's, in the middle half of the genes."""
    ranks = np.array([np.linspace(0, 1, len(gene.sites)) @ molecules[gene.sites] for gene in genes])
    totals = np.array([molecules[gene.sites].sum(axis=0) for gene in genes])
    usage = (ranks / np.where(totals > 0, totals, 1))[(totals > 0).all(axis=1)]
    shifts = np.sort(usage - usage[:, [reference]], axis=0)
    middle = shifts[len(shifts) // 4 : len(shifts) - len(shifts) // 4]
    return np.asarray(middle.sum(axis=0) / max(len(middle), 1))


def _degraded(molecules: np.ndarray, genes: Sequence[EndModel], decay: np.ndarray) -> np.ndarray:
    """What a quantifier would have found, had coverage fallen by `decay` per kb more. Genes keep their totals."""
    result = molecules.copy()
    for gene in genes:
        widths, covers = gene.stretches
        within = covers * widths / 1000
        to_the_end = np.cumsum(within[:, ::-1], axis=1)[:, ::-1] - within
        rate = decay[:, None, None]
        left = covers * np.exp(np.minimum(-rate * to_the_end, 5)) * exprel(np.minimum(-rate * within, 5))
        coverage = np.einsum("is,sip->ps", molecules[gene.sites], left)
        weighted = covers * widths / (gene.shares @ covers)
        found = (np.linalg.pinv(weighted @ covers.T) @ weighted @ coverage).clip(0)
        totals = found.sum(axis=0)
        result[gene.sites] = found * molecules[gene.sites].sum(axis=0) / np.where(totals > 0, totals, 1)
    return result
