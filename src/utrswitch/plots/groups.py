"""How samples are grouped and coloured, the same way in every figure."""

import re
from dataclasses import dataclass
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import to_hex

from utrswitch.design.plan import Contrast, Plan
from utrswitch.results.palette import GROUP_COLOURS

MAX_GROUPS = 12
_MARKERS = "os^DvP<X>"


@dataclass(frozen=True)
class Groups:
    of_sample: dict[str, str]  # in the order of drawing
    colours: dict[str, str]  # of each group, in the order of drawing

    @property
    def markers(self) -> dict[str, str]:
        return dict(zip(self.colours, cycle(_MARKERS)))

    def samples(self, group: str) -> list[str]:
        return [sample for sample, own in self.of_sample.items() if own == group]


def sample_groups(plan: Plan, contrast: Contrast | None = None) -> Groups:
    """The samples of a contrast by level, or all samples by condition. The reference comes first."""
    conditions = {sample.name: sample.condition for sample in plan.samples}
    levels = dict(zip(contrast.samples, contrast.levels, strict=True)) if contrast else conditions
    levels = _pooled(levels)
    same_variable = all(conditions[name] == level for name, level in levels.items())
    lead = next(iter(plan.contrasts), None) if same_variable else contrast
    order = sorted(set((conditions if same_variable else levels).values()), key=natural_order)
    if not (graded := len(order) > 2 and numbers(order) is not None) and lead:
        order.sort(key=lambda level: level != lead.reference)
    if contrast and contrast.interaction:  # each level of the second factor in turn
        order.sort(key=lambda level: not level.startswith(f"{contrast.reference}, "))
        order.sort(key=lambda level: not level.endswith(f", {contrast.interaction[1]}"))
    if graded or len(order) > len(GROUP_COLOURS):
        shades = [to_hex(shade) for shade in colormaps["viridis"](np.linspace(0.05, 0.85, len(order)))]
    else:
        shades = list(GROUP_COLOURS)
    colours = {level: shade for level, shade in zip(order, shades, strict=False) if level in levels.values()}
    if contrast and contrast.kind == "two_groups":
        colours = dict(sorted(colours.items(), key=lambda item: item[0] != contrast.reference))
    rank = {level: place for place, level in enumerate(colours)}
    return Groups(dict(sorted(levels.items(), key=lambda item: (rank[item[1]], natural_order(item[0])))), colours)


def side_names(contrast: Contrast) -> tuple[str, str]:
    """What to call the two sets of samples whose usage a table quotes."""
    return ("side A", "side B") if contrast.kind == "interaction" else (contrast.reference, contrast.target)


def numbers(levels: list[str] | tuple[str, ...]) -> np.ndarray | None:
    """The levels as times or doses, if all are numbers with the same unit, or with none."""
    parts = [re.fullmatch(r"(\D*?)(-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)(\D*)", level) for level in levels]
    found = [part for part in parts if part]
    if len(found) < len(parts) or len({(part[1], part[3]) for part in found}) != 1:
        return None
    return np.array([float(part[2]) for part in found])


def natural_order(text: str) -> list[tuple[float, str]]:
    """Puts 2h before 10h."""
    parts = re.split(r"(^-?\d+(?:\.\d+)?|\d+(?:\.\d+)?)", text)
    return [(float(part), "") if index % 2 else (0.0, part) for index, part in enumerate(parts)]


def _pooled(levels: dict[str, str]) -> dict[str, str]:
    """Too many levels to tell apart become quarters if they are numbers; otherwise the smallest are pooled."""
    column = pd.Series(levels)
    if column.nunique() <= MAX_GROUPS:
        return levels
    if (values := numbers(column.tolist())) is None:
        largest = column.value_counts().index[: MAX_GROUPS - 1]
        return column.where(column.isin(largest), "others").to_dict()
    quarters = pd.Series(values, column.index).groupby(pd.qcut(values, 4, labels=False, duplicates="drop"))
    low, high = quarters.transform("min"), quarters.transform("max")
    return {name: f"{low[name]:g} to {high[name]:g}" for name in levels}
