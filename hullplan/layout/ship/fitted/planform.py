"""The outline of a hull's interior, and the position of its lobby. x is 0 at the stern."""

import itertools
import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hullplan.geometry.points import Point
from hullplan.layout.ship.families import BreadthCurve

LOBBY_LENGTH = 4
CORRIDOR_WIDTH = 2
SHAFT_DEPTH = 3  # a connector and its landing
_MIN_HALF_BREADTH = 5
_MAX_HALF_BREADTH = 11
_MIN_SLENDERNESS = 1.4  # length over breadth of one area
_MIN_SECTION_LENGTH = 5  # fore and aft of the lobby
_MAX_CORNER_RADIUS = 4
_CURVE_CONTRAST = 1.25  # exponent that keeps a curve distinct once rounded to whole squares
_MIN_RING_AREA = 450  # squares of interior; two corridors would crowd a smaller hull
_RING_AREA = 40  # the squares that a second corridor takes
# The half-breadth of the island of rooms between two corridors, by the hull's half-breadth.
_ISLAND_HALF_BREADTHS = {9: 3, 10: 3, 11: 3}


@dataclass(frozen=True)
class Planform:
    """The space available to the rooms of a deck, before its ends are shaped."""

    corners: tuple[tuple[int, int], ...]  # (x, half-breadth), from the stern
    lobby_x: int  # the aft edge of the lobby
    island_half_breadth: int  # 0 if the hull is too narrow for two corridors
    is_rounded: bool

    @property
    def length(self) -> int:
        return self.corners[-1][0]

    @property
    def lobby_half_breadth(self) -> int:
        return self.island_half_breadth + CORRIDOR_WIDTH

    @cached_property
    def profile(self) -> list[Point]:
        """The (x, half-breadth) points of the outline, from the stern."""
        points: list[Point] = list(self.corners)
        return round_corners(points, _MAX_CORNER_RADIUS) if self.is_rounded else points

    @cached_property
    def half_breadths(self) -> list[float]:
        """The half-breadth at each grid line from the stern to the bow."""
        xs, ys = zip(*self.profile, strict=True)
        return [float(y) for y in np.interp(np.arange(self.length + 1), xs, ys)]

    def scale_breadth(self, factor: float) -> "Planform":
        """Return a copy that is narrower by `factor`, but still holds the lobby and its shafts."""
        corners = []
        for x, half_breadth in self.corners:
            is_at_lobby = self.lobby_x - 1 <= x <= self.lobby_x + LOBBY_LENGTH + 1
            minimum = self.lobby_half_breadth + SHAFT_DEPTH if is_at_lobby else _MIN_HALF_BREADTH
            corners.append((x, min(half_breadth, max(minimum, round(half_breadth * factor)))))
        return replace(self, corners=tuple(corners))


def build_planform(
    curve: BreadthCurve,
    beam: float,
    interior_area: float,
    is_rounded: bool,
    has_bow: bool,
    lobby_bias: float,
) -> Planform:
    """Return a planform of about `interior_area` squares, with half-breadths `beam` * `curve`.

    The lobby is where the hull is broad, near the length fraction `lobby_bias`. `has_bow` tapers
    the fore end.
    """
    fractions = [fraction for fraction, _ in curve]
    max_half_breadth = min(
        _MAX_HALF_BREADTH, round(math.sqrt(interior_area / _MIN_SLENDERNESS) / 2)
    )
    breadths = [
        max(_MIN_HALF_BREADTH, min(max_half_breadth, round(beam * math.pow(w, _CURVE_CONTRAST))))
        for _, w in curve
    ]
    if has_bow:
        breadths[-1] = _MIN_HALF_BREADTH - (1 if max(breadths) < 8 else 0)
    mean_half_breadth = float(np.interp(np.linspace(0, 1, 21), fractions, breadths).mean())
    interior_area += _RING_AREA if mean_half_breadth > 8 else 0
    min_length = LOBBY_LENGTH + 2 * _MIN_SECTION_LENGTH
    length = max(min_length, round(interior_area / (2 * mean_half_breadth)))

    def measure_half_breadth(x: float) -> float:
        return float(np.interp(x / length, fractions, breadths))

    def compute_lobby_score(x: int) -> float:
        centre_x = x + LOBBY_LENGTH / 2
        return measure_half_breadth(centre_x) - 90 * (centre_x / length - lobby_bias) ** 2

    lobby_xs = range(_MIN_SECTION_LENGTH, length - LOBBY_LENGTH - _MIN_SECTION_LENGTH + 1)
    lobby_x = max(lobby_xs, key=compute_lobby_score)
    half_breadth = round(measure_half_breadth(lobby_x + LOBBY_LENGTH / 2))
    if interior_area < _MIN_RING_AREA:
        half_breadth = min(half_breadth, min(_ISLAND_HALF_BREADTHS) - 1)
    flat_start, flat_stop = lobby_x - 1, lobby_x + LOBBY_LENGTH + 1
    corners = {flat_start: half_breadth, flat_stop: half_breadth}
    for fraction, breadth in zip(fractions, breadths, strict=True):
        x = round(fraction * length)
        if not flat_start - 2 < x < flat_stop + 2:
            corners[x] = breadth
    return Planform(
        tuple(sorted(corners.items())),
        lobby_x,
        _ISLAND_HALF_BREADTHS.get(half_breadth, 0),
        is_rounded,
    )


def round_corners(points: list[Point], max_radius: float) -> list[Point]:
    """Return the polyline `points` with each inner corner replaced by a short curve."""
    rounded = [points[0]]
    for before, corner, after in zip(points, points[1:], points[2:], strict=False):
        radius = min(max_radius, math.dist(before, corner) / 2, math.dist(corner, after) / 2)
        start, stop = (
            np.add(corner, np.subtract(end, corner) * radius / math.dist(end, corner))
            for end in (before, after)
        )
        middle = (start + stop) / 4 + np.divide(corner, 2)
        rounded += [(round(float(x), 2), round(float(y), 2)) for x, y in (start, middle, stop)]
    return [point for point, _ in itertools.groupby([*rounded, points[-1]])]
