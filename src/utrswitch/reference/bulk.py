"""Help for building millions of small values."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise

import numpy as np

from utrswitch.reference.region import Blocks


@contextmanager
def collector_paused() -> Iterator[None]:
    """Tuples of numbers form no cycles, yet searching them for cycles takes longer than making them."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def split_blocks(starts: np.ndarray, ends: np.ndarray, offsets: np.ndarray) -> list[Blocks]:
    """Cut flat arrays of intervals at the offsets, of which there is one more than there are pieces."""
    blocks, cuts = tuple(zip(starts.tolist(), ends.tolist(), strict=True)), offsets.tolist()
    return [blocks[first:last] for first, last in pairwise(cuts)]
