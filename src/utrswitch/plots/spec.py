"""A plot as plain data. The page draws it with Plotly, and `draw` with matplotlib."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd

from utrswitch.results.palette import SLATE

Numbers: TypeAlias = Sequence[float] | np.ndarray | pd.Series
Limits = tuple[float, float]


@dataclass(frozen=True)
class Axis:
    title: str = ""
    limits: Limits | None = None
    percent: bool = False  # the values are shares
    ticks: Mapping[float, str] | None = None  # in place of round numbers


@dataclass(frozen=True)
class ColourScale:
    """From one colour at -limit, through near white, to another at +limit."""

    title: str
    limit: float
    low: str
    high: str

    @property
    def colours(self) -> tuple[str, str, str]:
        return self.low, "#EEEEEE", self.high


@dataclass(frozen=True)
class Points:
    x: Numbers
    y: Numbers
    colour: str = SLATE
    name: str = ""  # a layer with a name is in the legend
    marker: str = "o"  # as matplotlib names it, or "ring"
    size: float = 8  # in pixels, as are all sizes here
    names: Sequence[str] = ()  # of each point, shown on pointing at it
    regions: Sequence[str] = ()  # the region or gene that each point opens
    shades: tuple[Numbers, ColourScale] | None = None  # in place of `colour`


@dataclass(frozen=True)
class Line:
    x: Numbers
    y: Numbers
    colour: str = SLATE
    name: str = ""
    width: float = 1
    dashed: bool = False


@dataclass(frozen=True)
class Bars:
    places: Numbers
    lengths: Numbers
    colour: str
    name: str = ""
    thickness: float = 0.75  # in the units of `places`
    starts: Numbers | None = None
    horizontal: bool = False
    opacity: float = 1


@dataclass(frozen=True)
class HeatMap:
    """Row r and column c are centred on y = r and x = c."""

    values: np.ndarray
    scale: ColourScale
    regions: Sequence[str] = ()  # the region or gene that each row opens


@dataclass(frozen=True)
class Label:
    text: str
    point: tuple[float, float]
    middle: tuple[float, float]  # of the text, which a line joins to the point


Layer = Points | Line | Bars | HeatMap


@dataclass(frozen=True)
class Plot:
    title: str
    x: Axis
    y: Axis
    layers: Sequence[Layer]
    labels: Sequence[Label] = ()
    height: int = 280  # of the area inside the axes
    contrast: str | None = None  # in which its points open


def named_rows(names: Sequence[str], title: str = "") -> Axis:
    """A vertical axis with a name for each row, from the top down."""
    return Axis(title, (len(names) - 0.5, -0.5), ticks=dict(enumerate(names)))


def named_columns(names: Sequence[str], title: str = "") -> Axis:
    return Axis(title, (-0.5, len(names) - 0.5), ticks=dict(enumerate(names)))


def padded(values: Numbers, share: float = 0.06) -> Limits:
    known = np.asarray(values, float)
    known = known[np.isfinite(known)]
    low, high = (float(known.min()), float(known.max())) if len(known) else (0, 0)
    margin = share * (high - low) or 1
    return low - margin, high + margin


def clipped(text: str, most: int) -> str:
    """One line that fits. Both ends are kept, since names often differ only at the end."""
    text = " ".join(str(text).split())
    return text if len(text) <= most else f"{text[: most * 2 // 3]}…{text[most * 2 // 3 - most + 1 :]}"
