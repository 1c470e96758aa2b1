"""Names for points, placed where they cover no point and no other name."""

from collections.abc import Iterable

import numpy as np

from utrswitch.plots.spec import Label, Limits, Numbers, clipped

# In pixels, for the smallest plot that is drawn, on a phone. A larger one only has more room.
_SMALLEST_AREA = 270, 270
_LETTER_WIDTH, _HALF_HEIGHT, _POINT_RADIUS = 7.2, 7, 5
_GAPS = np.array([7, 16, 28, 44, 64, 90])  # for that area
_ANGLES = np.radians([90, 0, 180, 45, 135, 270, 315, 225])


def place_labels(
    x: Numbers,
    y: Numbers,
    wanted: Iterable[tuple[int, str]],
    limits: tuple[Limits, Limits],
    most: int,
    area: tuple[int, int] = _SMALLEST_AREA,
) -> list[Label]:
    """`wanted` holds the index and name of points, in order of importance. One with no room goes unnamed."""
    values, (low, high) = np.column_stack([x, y]).astype(float), np.transpose(limits)
    points = (values - low) / (high - low) * area
    middles, reaches = points, np.full(points.shape, float(_POINT_RADIUS))  # of all that may not be covered
    labels: list[Label] = []
    for index, name in wanted:
        text = clipped(name, 16)
        reach = np.array([_LETTER_WIDTH * len(text) / 2, _HALF_HEIGHT])
        for middle in _candidates(points[index], reach, area):
            if not (np.abs(middles - middle) < reaches + reach).all(axis=1).any():
                middles, reaches = np.vstack([middles, middle]), np.vstack([reaches, reach])
                labels.append(Label(text, tuple(values[index]), tuple(low + middle / area * (high - low))))
                break
        if len(labels) == most:
            break
    return labels


def _candidates(point: np.ndarray, reach: np.ndarray, area: tuple[int, int]) -> np.ndarray:
    """Places inside the plot, nearest first."""
    directions = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
    middles = np.concatenate([point + directions * (reach + gap) for gap in _GAPS * max(1, area[0] / 450)])
    return middles[((middles >= reach) & (middles <= area - reach)).all(axis=1)]
