"""Which candidates have the reads to be called sites."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from utrswitch.sites.ends import EndCounts

SMALL_GROUP = 4  # up to this many libraries, all must show a site
LARGE_GROUP_SHARE = 0.75
DEEP = 10  # mean reads of a site at which a library with one read has a stray, not the site


def libraries_needed(size: int) -> int:
    return min(size, max(SMALL_GROUP, math.ceil(LARGE_GROUP_SHARE * size)))


def replicated(counts: np.ndarray, conditions: Sequence[str]) -> np.ndarray:
    """Whether each row is seen in as many libraries as the smallest condition has, or most of a large one.

    Which libraries those are must not matter: asking for one condition's would keep the rows that differ by chance.
    """
    strays = counts.mean(axis=1, keepdims=True) > DEEP
    return np.count_nonzero(counts > strays, axis=1) >= libraries_needed(min(Counter(conditions).values()))


def gene_shares(position: np.ndarray, reads: np.ndarray, gene: np.ndarray, neighbourhood: int) -> np.ndarray:
    """Each site's share of its gene's reads. It is blind to conditions, so that it cannot favour a difference.

    Positions ascend, and `gene` is a code, or -1 for none: then the sites within `neighbourhood` stand in for it.
    """
    of_gene = np.bincount(gene + 1, reads)[gene + 1]
    nearby = EndCounts(position, reads).around(position, neighbourhood)
    return reads / np.maximum(np.where(gene >= 0, of_gene, nearby), 1)
