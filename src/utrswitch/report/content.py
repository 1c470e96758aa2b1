"""What a section hands over. All text is plain: the page and the PDF each render and escape it."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from utrswitch.plots.spec import Plot
from utrswitch.results.reader import Results

MISSING = "\N{EN DASH}"
STILL_ROWS = 40  # of a long table, where it cannot be paged: in the PDF, a notebook, or a page with scripts off
SIDE_BY_SIDE = 3  # contrasts; the page shows more than this one at a time
MOST_STILL_CONTRASTS = 6


@dataclass(frozen=True)
class Text:
    words: str
    role: Literal["plain", "lead", "note", "quote"] = "plain"


@dataclass(frozen=True)
class Heading:
    words: str
    level: Literal[3, 4] = 3


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]
    terms: bool = False  # each item begins with a term and a full stop


@dataclass(frozen=True)
class Caution:
    problems: Sequence[str]
    advice: str = ""
    more: Sequence[str] = ()  # further problems like those, folded away


@dataclass(frozen=True)
class Figure:
    name: str  # for its files, and for readers who cannot see it
    plots: Sequence[Plot]
    caption: str = ""
    columns: int = 2


@dataclass(frozen=True)
class NumberFormat:
    """The page's script writes numbers by the same rules."""

    decimals: int | None = 0  # None for a p-value
    scale: float = 1
    signed: bool = False
    unit: str = ""

    def text(self, value: float) -> str:
        if math.isnan(value := value * self.scale):
            return MISSING
        if self.decimals is None:
            return f"{value:.1e}" if 0 < value < 0.001 else f"{value:#.2g}"
        return f"{value:{'+' if self.signed else ''}z,.{self.decimals}f}{self.unit}"


COUNT, TENTHS, HUNDREDTHS, P_VALUE = NumberFormat(), NumberFormat(1), NumberFormat(2), NumberFormat(None)
PERCENT, POINTS = NumberFormat(scale=100, unit="%"), NumberFormat(scale=100, signed=True)


@dataclass(frozen=True)
class Column:
    key: str  # in the table's rows
    heading: str
    number: NumberFormat | None = None
    upper: str | None = None  # the key of the other end, if this is an interval
    opens_gene: bool = False
    longest: int | None = None  # letters shown; a download has them all

    def text(self, row: Mapping[str, Any]) -> str:
        if pd.isna(value := row[self.key]):
            return MISSING
        if self.number is None:
            text = str(value)
            return text if len(text) <= (self.longest or len(text)) else text[: self.longest] + "…"
        return " to ".join(self.number.text(row[key]) for key in (self.key, self.upper) if key)


@dataclass(frozen=True)
class MenuFilter:
    """A menu. Each option keeps the rows with any of its values; by default there is one for each value."""

    key: str
    label: str
    options: Mapping[str, Sequence[str]] | None = None


@dataclass(frozen=True)
class LimitFilter:
    key: str
    label: str
    keeps: Literal["at_most", "size_at_least"]
    scale: float = 1


@dataclass(frozen=True)
class Table:
    """With a name, a reader can search, filter and sort it, and download every column of `rows`."""

    rows: pd.DataFrame
    columns: Sequence[Column]
    name: str = ""
    searched: Sequence[str] = ()  # the keys of names
    search_label: str = "Genes"
    in_words: bool = False  # search for words inside the text, and not for whole names
    filters: Sequence[MenuFilter | LimitFilter] = ()
    together: str | None = None  # rows that share this key are shown together or not at all, and are never sorted

    def still_cells(self) -> list[list[str]]:
        rows = self.rows[:STILL_ROWS] if self.name else self.rows
        return [[column.text(row) for column in self.columns] for row in rows.to_dict("records")]

    def still_note(self) -> str:
        cut = self.name and len(self.rows) > STILL_ROWS
        return f"The first {STILL_ROWS} of {len(self.rows):,} rows. A browser shows them all in report.html." * bool(
            cut
        )


@dataclass(frozen=True)
class GeneFigure:
    run: Results
    gene: str  # or a region's ID
    contrast: str | None = None


@dataclass(frozen=True)
class GeneBrowser:
    """On the page, any gene that the reader asks for. Elsewhere, the top ones."""

    run: Results
    top: Sequence[GeneFigure]


@dataclass(frozen=True)
class PerContrast:
    parts: Mapping[str, Sequence["Block"]] = field(default_factory=dict)
    headed: bool = True


Block = Text | Heading | Bullets | Caution | Figure | Table | GeneFigure | GeneBrowser | PerContrast
StillBlock = Text | Heading | Bullets | Caution | Figure | Table | GeneFigure


def said(*sentences: str) -> Text:
    return Text(" ".join(filter(None, sentences)))


def note(*sentences: str) -> Text:
    return Text(" ".join(filter(None, sentences)), "note")


def per_contrast(run: Results, parts: Mapping[str, Iterable[Block]]) -> Iterator[Block]:
    if filled := {name: blocks for name, part in parts.items() if (blocks := list(part))}:
        yield PerContrast(filled, headed=len(run.plan.contrasts) > 1)


def still(blocks: Iterable[Block]) -> Iterator[StillBlock]:
    """The content for a reader who cannot choose a gene or a contrast."""
    for block in blocks:
        if isinstance(block, GeneBrowser):
            yield from block.top
        elif isinstance(block, PerContrast):
            for name in list(block.parts)[:MOST_STILL_CONTRASTS]:
                yield from still([Heading(name)] * block.headed + list(block.parts[name]))
            if len(block.parts) > MOST_STILL_CONTRASTS:
                yield note(
                    f"These are {MOST_STILL_CONTRASTS} of {len(block.parts)} contrasts. report.html has the rest."
                )
        else:
            yield block
