"""What the genome says about a site: its poly(A) signal, and whether oligo(dT) could have primed there instead."""

from typing import NamedTuple

import numpy as np

from utrswitch.reference.genome import Genome
from utrswitch.reference.signals import SIGNALS, find_signals

BEFORE, AFTER = 40, 150  # bases fetched up to and including the site, and past it
LAST_SIGNAL_START = BEFORE - 10
STRONG_SIGNALS = 2  # AATAAA and ATTAAA
NEAR = 20
EDGE_DOUBT = 30  # how far a pile's edge usually lies from where its reads were primed


class SiteSequences(NamedTuple):
    signal: np.ndarray  # the commonest hexamer upstream, or "none"
    is_primed: np.ndarray
    is_unknown: np.ndarray  # the FASTA has no sequence here


def inspect_sequences(
    genome: Genome, chrom: str, strand: str, position: np.ndarray, is_placed: np.ndarray, is_annotated: np.ndarray
) -> SiteSequences:
    """`position` is genomic. A site that `is_placed` is known to the base; others are the edges of piles."""
    start = position - (BEFORE - 1 if strand == "+" else AFTER)
    text = b"".join(genome.fetch(chrom, at, at + BEFORE + AFTER, strand) for at in start.tolist())
    return judge_sequences(text, is_placed, is_annotated)


def judge_sequences(text: bytes, is_placed: np.ndarray, is_annotated: np.ndarray) -> SiteSequences:
    """`text` has BEFORE + AFTER bases for each site, in the transcript's sense."""
    bases = np.frombuffer(text, np.uint8).reshape(-1, BEFORE + AFTER)
    signal = _best_signals(bases)
    is_primed = primed(bases == ord("A"), is_placed, is_annotated | (signal < STRONG_SIGNALS))
    names = np.array([*SIGNALS, "none"], object)[signal]
    return SiteSequences(names, is_primed, (bases[:, BEFORE - NEAR : BEFORE + NEAR] == ord("N")).all(axis=1))


def primed(is_a: np.ndarray, is_placed: np.ndarray, is_vouched: np.ndarray) -> np.ndarray:
    """A long tract of A always counts. A short one counts unless a signal or the annotation vouches for the site.

    Both sides are searched, since a read that keeps its primer aligns through the tract and ends beyond it.
    """
    running = np.pad(np.cumsum(is_a, axis=1, dtype=np.int16), ((0, 0), (1, 0)))

    def has(count: int, width: int, first: int, last: int) -> np.ndarray:
        """Whether some `width` bases from `first` to `last` hold `count` A. The site's own base is 0."""
        part = running[:, BEFORE + first - 1 : BEFORE + last + 1]
        return (part[:, width:] - part[:, :-width]).max(axis=1) >= count

    long_tract = has(10, 10, -NEAR, NEAR) | has(12, 14, -NEAR, NEAR) | has(9, 10, 1, 10)
    short_tract = has(5, 5, 1, 5) | has(7, 10, 1, 10) | has(6, 6, -6, 10) | has(8, 10, -10, NEAR)
    near_edge = has(9, 11, -EDGE_DOUBT, EDGE_DOUBT) | has(11, 13, -EDGE_DOUBT, AFTER)
    return long_tract | (np.where(is_placed, short_tract, near_edge) & ~is_vouched)


def _best_signals(bases: np.ndarray) -> np.ndarray:
    starts, which = find_signals(bases[:, :BEFORE].tobytes())
    site, offset = np.divmod(starts, BEFORE)
    best = np.full(len(bases), len(SIGNALS))
    np.minimum.at(best, site[offset <= LAST_SIGNAL_START], which[offset <= LAST_SIGNAL_START])
    return best
