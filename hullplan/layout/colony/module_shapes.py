"""Outlines of the modules of a linked colony: domes, capsules and caverns, centred on (0, 0)."""

import math
import random
from functools import cache
from typing import Literal, NamedTuple

import shapely

from hullplan.geometry.points import Point
from hullplan.geometry.rects import Rect

OutlineStyle = Literal["dome", "capsule", "cavern"]

_FACET_LENGTH = 2.4  # in squares, on a dome
_MAX_CAPSULE_RADIUS = 4
_CAVERN_VARIANT_COUNT = 5


class ModuleShape(NamedTuple):
    """A module's half sizes in squares. Rooms surround its `core`, which is a corridor."""

    style: OutlineStyle
    half_width: int
    half_height: int
    core_half_width: int = 0  # 0 for a module that is one hall
    core_half_height: int = 0

    @property
    def bounds(self) -> Rect:
        return Rect(-self.half_width, -self.half_height, self.half_width, self.half_height)

    @property
    def core(self) -> Rect:
        x, y = self.core_half_width, self.core_half_height
        return Rect(-x, -y, x, y)


def build_module_outline(shape: ModuleShape) -> shapely.Polygon:
    """Return the outline of `shape`. The middle of each side is straight, for a door or a tube."""
    return _build_outline(shape.style, shape.half_width, shape.half_height)


@cache
def _build_outline(style: OutlineStyle, half_width: int, half_height: int) -> shapely.Polygon:
    rng = random.Random(half_width * _CAVERN_VARIANT_COUNT + half_height)
    points: list[Point] = []
    for x_sign, y_sign in ((1, 1), (-1, 1), (-1, -1), (1, -1)):
        if style == "dome":
            corner = _list_dome_corner(half_width)
        elif style == "capsule":
            corner = _list_capsule_corner(half_width, half_height)
        else:
            corner = _list_cavern_corner(half_width, half_height, rng)
        points += [
            (round(x_sign * x, 2), round(y_sign * y, 2)) for x, y in corner[:: x_sign * y_sign]
        ]
    return shapely.Polygon(points)


def _list_dome_corner(radius: int) -> list[Point]:
    """Return the vertices from the east flat to the south flat of a faceted circle."""
    flat = 2 if radius > 5 else 1
    start = math.atan2(flat, radius)
    outer_radius, sweep = math.hypot(flat, radius), math.pi / 2 - 2 * start
    count = max(3, round(sweep * outer_radius / _FACET_LENGTH))
    angles = (start + sweep * index / count for index in range(count + 1))
    return [(outer_radius * math.cos(angle), outer_radius * math.sin(angle)) for angle in angles]


def _list_capsule_corner(half_width: int, half_height: int) -> list[Point]:
    radius = max(1, min(_MAX_CAPSULE_RADIUS, round(0.45 * min(half_width, half_height))))
    count = 1 if radius == 1 else 2 * radius
    angles = (math.pi / 2 * index / count for index in range(count + 1))
    return [
        (half_width - radius * (1 - math.cos(angle)), half_height - radius * (1 - math.sin(angle)))
        for angle in angles
    ]


def _list_cavern_corner(half_width: int, half_height: int, rng: random.Random) -> list[Point]:
    """Return a corner of three uneven facets, which leaves the middle of each side straight."""
    x_cut, y_cut = (
        rng.randint(max(1, min(4, half // 2)), max(1, min(6, half - 2)))
        for half in (half_width, half_height)
    )
    fractions = (
        (0, 1),
        (rng.uniform(0.08, 0.3), rng.uniform(0.4, 0.55)),
        (rng.uniform(0.4, 0.55), rng.uniform(0.08, 0.3)),
        (1, 0),
    )
    return [(half_width - x_cut * u, half_height - y_cut * v) for u, v in fractions]


@cache
def list_hall_shapes(style: OutlineStyle) -> list[tuple[ModuleShape, float]]:
    """Return each shape for a module that is one suite, with its area."""
    sizes = range(2, 15)
    shapes = (
        ModuleShape(style, x, y)
        for x in sizes
        for y in sizes
        if (x == y > 2 if style == "dome" else max(x, y) <= 1.7 * min(x, y))
    )
    return [(shape, _estimate_area(shape)) for shape in shapes]


@cache
def list_ring_shapes(style: OutlineStyle) -> list[tuple[ModuleShape, float]]:
    """Return each shape for a module with rooms around a core, with its area outside the core."""
    if style == "dome":
        sizes = [(p + d, p + d, p, p) for p in range(1, 6) for d in range(4, 13)]
    else:
        sizes = [
            (p + end_depth, q + depth, p, q)
            for q in ((1, 2, 3) if style == "cavern" else (1, 2))
            for p in range(q, 13)
            for depth in range(4, 12)
            for end_depth in dict.fromkeys((0, 4, depth))
            if 0.6 <= (p + end_depth) / (q + depth) <= 2.1 and (end_depth or (q < 3 and p > 3))
        ]
        sizes += [(y, x, q, p) for x, y, p, q in sizes]
    shapes = (ModuleShape(style, *size) for size in dict.fromkeys(sizes))
    return [(shape, _estimate_area(shape) - shape.core.area) for shape in shapes]


def _estimate_area(shape: ModuleShape) -> float:
    """Return the area of the outline of `shape`, to within a few squares."""
    if shape.style == "dome":
        return build_module_outline(shape).area
    short_half = min(shape.half_width, shape.half_height)
    cut_area = min(14, 0.17 * short_half**2) * (1 if shape.style == "capsule" else 2.2)
    return shape.bounds.area - cut_area
