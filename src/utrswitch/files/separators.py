"""Finds what separates the columns of a user's file, and which line is its header."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import lru_cache

_SEPARATORS = "\t,; "  # the first wins a tie
_FIRST_MARK = re.compile(r'(?:"[^"]*"|[^,;]*)([,;])')
# BED and genePred allow any run of spaces and tabs between columns. Only with single tabs may a name hold a space.
_LOOSELY_SPACED = re.compile(
    r"(?![^\t]*\t *\d+ *\t *\d+ *(?:\t|$))[^\s#,;]+(?:(?: +\S+){1,2} +[-+.])?\s+\d+\s+\d+(?:\s|$)"
)


@lru_cache(maxsize=2**16)  # the cells of a table's first rows mostly repeat
def loose_key(name: str) -> str:
    """A column's name without letter case, gaps and punctuation. A last + or - stays, as in CD4+."""
    return re.sub(r"(?![-+]$)[\W_]", "", name.strip().casefold()) or name


def find_header(head: list[str], expect: Collection[str]) -> tuple[str, int]:
    """Choose the separator, and the index of the header among the lines."""
    expected = set(map(loose_key, expect))
    splits = {mark: [split_line(line, mark) for line in head] for mark in _SEPARATORS}
    matches = {
        (mark, index): (len(expected.intersection(map(loose_key, cells))), len(cells) > 1 and mark != " ")
        for index, line in enumerate(zip(*splits.values(), strict=True))
        for mark, cells in zip(_SEPARATORS, line, strict=True)
    }
    named = {index for (mark, index), (count, _) in matches.items() if count and mark != " "}  # as by "Gene Symbol"
    spaced = [place for place, (count, _) in matches.items() if place[0] == " " and count > 1 and place[1] not in named]
    if enough := [place for place in matches if matches[place][0] and (place[0] != " " or place in spaced)]:
        mark, index = max(enough, key=matches.__getitem__)
        after_row_names = len(splits[mark][index]) == 1 and "".join(head[index + 1 : index + 2]).startswith('"1" ')
        return " " if after_row_names else mark, index
    widths = {mark: [_width(cells, mark) for cells in splits[mark]] for mark in _SEPARATORS}
    usual = {
        mark: max(Counter(filter(None, widths[mark])).items(), key=lambda item: item[::-1], default=(0, 0))
        for mark in _SEPARATORS
    }
    candidates = [mark for mark in _SEPARATORS if usual[mark][0] > 1]
    if not candidates:
        return "\t", 0
    mark = max(candidates, key=lambda mark: (mark == "\t", mark != " ", usual[mark][1], usual[mark][0]))
    return mark, next(index for index, width in enumerate(widths[mark]) if width >= max(2, usual[mark][0] - 1))


def _width(cells: list[str], separator: str) -> int:
    """0 for a remark."""
    return 0 if cells and cells[0].startswith("#") and (len(cells) == 1 or separator == " ") else len(cells)


def ragged_separator(head: Sequence[str], *, positions: bool = False) -> str:
    """The separator of rows whose lengths say nothing, or whose cells hold lists. Spaces serve with `positions`."""
    if positions and any(map(_LOOSELY_SPACED.match, head)):
        return " "
    if any("\t" in line.strip() for line in head):
        return "\t"
    firsts = Counter(found[1] for line in head if line[:1] != "#" and (found := _FIRST_MARK.match(line)))
    return max(firsts, key=firsts.__getitem__, default=" " if positions else "\t")


def split_line(line: str, separator: str) -> list[str]:
    """The trimmed cells of one line, up to the last that holds anything. A stray quote is left as it is."""
    line = " ".join(line.split()) if separator == " " else line
    cells = line.split(separator)
    if '"' in line:
        with suppress(csv.Error):
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True))
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells
