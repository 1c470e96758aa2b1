"""Set operations on sorted, disjoint, half-open intervals."""

from bisect import bisect_left
from collections.abc import Iterable

from utrswitch.reference.region import Blocks


def merge(intervals: Iterable[tuple[int, int]]) -> Blocks:
    """The union of any intervals. Those that touch become one."""
    merged: list[tuple[int, int]] = []
    for interval in sorted(intervals):
        if not merged or interval[0] > merged[-1][1]:
            merged.append(interval)
        elif interval[1] > merged[-1][1]:
            merged[-1] = merged[-1][0], interval[1]
    return tuple(merged)


def subtract(blocks: Blocks, removed: Blocks) -> Blocks:
    left = []
    index, count = max(bisect_left(removed, blocks[0]) - 1, 0) if blocks else 0, len(removed)
    for start, end in blocks:
        while index < count and removed[index][0] < end:
            cut_start, cut_end = removed[index]
            if cut_start > start:
                left.append((start, cut_start))
            if cut_end > start:
                start = cut_end
            if cut_end > end:
                break
            index += 1
        if start < end:
            left.append((start, end))
    return tuple(left)


def clip(blocks: Blocks, low: int, high: int) -> Blocks:
    """The parts between `low` and `high`."""
    inside = [block for block in blocks if block[1] > low and block[0] < high]
    if not inside or low >= high:
        return ()
    if inside[0][0] < low:
        inside[0] = low, inside[0][1]
    if inside[-1][1] > high:
        inside[-1] = inside[-1][0], high
    return tuple(inside)


def mirror(blocks: Blocks) -> Blocks:
    """Reflect about zero, which turns the minus strand into the plus strand and back."""
    return tuple([(-end, -start) for start, end in reversed(blocks)])


def total_length(blocks: Blocks) -> int:
    return sum([end - start for start, end in blocks])
