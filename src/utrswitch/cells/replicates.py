"""Chooses the sums of cells that serve as the replicates of one comparison."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

MOST_SPLITS = 6  # of a lone donor's cells
FEWEST_IN_SPLIT = 3


class CellSum(NamedTuple):
    """The cells of one donor that have one level.

    A donor's cells may come in several parts, such as libraries. The sums of one `balance` have the same parts, and
    are weighted to the same mix of them.
    """

    donor: int
    level: int
    parts: list[np.ndarray]  # rows of the cell table
    balance: int | None = None
    split: int = 0  # from 1, where a lone donor's cells are split

    @property
    def cells(self) -> np.ndarray:
        return np.concatenate(self.parts)


@dataclass
class Replicates:
    sums: list[CellSum] = field(default_factory=list)
    paired: bool = False
    too_few: list[tuple[int, int]] = field(default_factory=list)  # the donor and level of each sum that was dropped
    unpaired: list[int] = field(default_factory=list)  # donors that a paired test leaves out, for having one level


def choose_replicates(
    level: np.ndarray, donor: np.ndarray, groupings: list[np.ndarray], min_cells: int, lots: np.ndarray
) -> Replicates:
    """Each array has an item a cell, and -1 leaves it out.

    `groupings` part a donor's cells by what must not pass for a difference between levels, the finest first. The first
    in which the levels meet is used.
    """
    chosen, paired, alone = Replicates(), list[list[CellSum]](), list[CellSum]()
    rows = np.flatnonzero((level >= 0) & (donor >= 0)).astype(np.int32)
    for number, own in _grouped(rows, donor[rows]).items():
        sizes = np.bincount(level[own])
        chosen.too_few += [(number, code) for code in np.flatnonzero((sizes > 0) & (sizes < min_cells)).tolist()]
        own = own[sizes[level[own]] >= min_cells]
        whole = [CellSum(number, code, [cells]) for code, cells in _grouped(own, level[own]).items()]
        if len(whole) < 2:
            alone += whole
            continue
        balanced = (_balanced(whole, grouping, min_cells) for grouping in groupings)
        if sums := next(filter(None, balanced), whole if len(whole) > 2 else None):
            paired.append(sums)
        else:
            chosen.too_few += [(number, each.level) for each in whole]
    # Donors with one level add nothing to a paired test, so it is chosen only if it has as many replicates.
    unpaired = len(alone) - max(Counter(each.level for each in alone).values(), default=0)
    chosen.paired = len(paired) >= max(2, unpaired)
    chosen.sums = [each for sums in paired for each in sums]
    if donor.max() == 0 and paired and _meet(paired[0], groupings[0]):
        chosen.sums = _split(paired[0], lots)
    elif not chosen.paired and (unpaired or not paired or not _meet(paired[0], groupings[0])):
        chosen.sums += alone
    else:
        chosen.unpaired = [each.donor for each in alone]
    return chosen


def _grouped(rows: np.ndarray, code: np.ndarray) -> dict[int, np.ndarray]:
    order = np.argsort(code, kind="stable")
    distinct, starts = np.unique(code[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(rows[order], starts[1:]), strict=False))


def _balanced(whole: list[CellSum], grouping: np.ndarray, min_cells: int) -> list[CellSum] | None:
    """Keep the groups that hold every level, if enough cells are left."""
    groups = [_grouped(each.cells, grouping[each.cells]) for each in whole]
    shared = sorted(set.intersection(*map(set, groups)))
    if min(sum(len(own[code]) for code in shared) for own in groups) < min_cells:
        return None
    return [
        each._replace(parts=[own[code] for code in shared], balance=each.donor if len(shared) > 1 else None)
        for each, own in zip(whole, groups, strict=True)
    ]


def _meet(sums: list[CellSum], library: np.ndarray) -> bool:
    """Whether the levels share a library. If not, they also differ as libraries do, which no cell can show."""
    return bool(set.intersection(*(set(np.unique(library[each.cells]).tolist()) for each in sums)))


def _split(sums: list[CellSum], lots: np.ndarray) -> list[CellSum]:
    """Deal each level's cells into sets, whose scatter is that between cells."""
    sets = int(np.clip(min(len(each.cells) for each in sums) // FEWEST_IN_SPLIT, 1, MOST_SPLITS))
    dealt = []
    for each in sums:
        parts = [part[np.argsort(lots[part], kind="stable")] for part in each.parts]
        before = np.cumsum([0, *map(len, parts)]).tolist()
        for split in range(sets):
            own = [np.sort(part[(split - start) % sets :: sets]) for part, start in zip(parts, before, strict=False)]
            dealt.append(each._replace(parts=own, split=split + 1, balance=None if each.balance is None else split))
    return dealt


def outer_thirds(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """0 for the lowest third of each group's values, 1 for the highest, and -1 for the rest and for NaN.

    A donor then gives one difference, so donors stay the replicates, at 8/9 of the efficiency of a fitted line.
    """
    ranks = pd.Series(values).groupby(group)
    size = ranks.transform("count").to_numpy()
    below, up_to = ranks.rank("min").to_numpy() - 1, ranks.rank("max").to_numpy()
    is_low, is_high = 3 * below < size, 3 * up_to > 2 * size
    is_low &= ~is_high | (below + up_to < size)  # equal values stay together
    return np.select([is_low, is_high], [0, 1], -1)
