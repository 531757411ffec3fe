"""Rectangles and straight faces on the integer grid."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import shapely
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.points import Point, compute_bounds

Cell = tuple[int, int]  # a grid square, a grid point or a unit direction
GridSegment = tuple[Cell, Cell]  # along a grid line


class Rect(NamedTuple):
    """An axis-aligned rectangle with integer bounds. `right` and `bottom` are exclusive."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def from_corners(cls, a: Cell, b: Cell) -> "Rect":
        (left, top), (right, bottom) = a, b
        if right < left:
            left, right = right, left
        if bottom < top:
            top, bottom = bottom, top
        return cls(left, top, right, bottom)

    @classmethod
    def from_shape(cls, shape: BaseGeometry) -> "Rect":
        """Return the bounds of `shape`, rounded to the nearest grid lines."""
        return cls(*map(round, shape.bounds))

    @classmethod
    def from_points(cls, points: Sequence[Point]) -> "Rect":
        """Return the smallest rectangle that contains `points`."""
        left, top, right, bottom = compute_bounds(points)
        return cls(math.floor(left), math.floor(top), math.ceil(right), math.ceil(bottom))

    @classmethod
    def from_union(cls, rects: Iterable["Rect"]) -> "Rect":
        """Return the bounding rectangle of `rects`."""
        lefts, tops, rights, bottoms = zip(*rects, strict=True)
        return cls(min(lefts), min(tops), max(rights), max(bottoms))

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    @property
    def slices(self) -> tuple[slice, slice]:
        """The (rows, columns) slices that index its squares in an array."""
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def list_squares(self) -> list[Cell]:
        """Return its squares, row by row."""
        return [(x, y) for y in range(self.top, self.bottom) for x in range(self.left, self.right)]

    def expand(self, margin: int) -> "Rect":
        return Rect(
            self.left - margin, self.top - margin, self.right + margin, self.bottom + margin
        )

    def translate(self, x: int, y: int) -> "Rect":
        return Rect(self.left + x, self.top + y, self.right + x, self.bottom + y)

    def measure_overlap(self, other: "Rect") -> Cell:
        """Return the overlap with `other` in x and in y, negative where there is a gap."""
        return (
            min(self.right, other.right) - max(self.left, other.left),
            min(self.bottom, other.bottom) - max(self.top, other.top),
        )

    def intersects(self, other: "Rect") -> bool:
        (left, top, right, bottom), (x0, y0, x1, y1) = self, other
        return min(right, x1) > max(left, x0) and min(bottom, y1) > max(top, y0)

    def measure_shared_wall(self, other: "Rect") -> int:
        """Return the length of the edge shared with `other`, or 0 if they do not touch."""
        x, y = self.measure_overlap(other)
        return max(x, y) if min(x, y) == 0 else 0

    def to_polygon(self) -> shapely.Polygon:
        return shapely.box(*self)

    def get_face(self, normal: Cell) -> "WallFace":
        """Return the side whose outward direction is `normal`."""
        x = self.right if normal[0] > 0 else self.left
        y = self.bottom if normal[1] > 0 else self.top
        if normal[0]:
            return WallFace((x, y), (0, 1), normal, self.height)
        return WallFace((x, y), (1, 0), normal, self.width)


class WallFace(NamedTuple):
    """A straight grid edge with local axes: u along `tangent`, and v along `normal`."""

    start: Cell
    tangent: Cell
    normal: Cell
    length: int

    @property
    def endpoints(self) -> tuple[Point, Point]:
        (ax, ay), (bx, by) = self.start, self.compute_point(self.length)
        return (float(ax), float(ay)), (float(bx), float(by))

    def compute_segment(self, u: int, length: int) -> "WallFace":
        """Return the part of this face that starts at `u` and has `length`."""
        return WallFace(self.compute_point(u), self.tangent, self.normal, length)

    def compute_point(self, u: int, v: int = 0) -> Cell:
        (x, y), (tangent_x, tangent_y), (normal_x, normal_y), _ = self
        return x + u * tangent_x + v * normal_x, y + u * tangent_y + v * normal_y

    def compute_rect(self, u0: int, u1: int, v0: int, v1: int) -> Rect:
        (x, y), (tangent_x, tangent_y), (normal_x, normal_y), _ = self
        return Rect.from_corners(
            (x + u0 * tangent_x + v0 * normal_x, y + u0 * tangent_y + v0 * normal_y),
            (x + u1 * tangent_x + v1 * normal_x, y + u1 * tangent_y + v1 * normal_y),
        )

    def reverse(self) -> "WallFace":
        return WallFace(
            self.compute_point(self.length),
            reverse_direction(self.tangent),
            self.normal,
            self.length,
        )


DIRECTIONS: tuple[Cell, ...] = ((0, -1), (1, 0), (0, 1), (-1, 0))
COMPASS_NAMES = dict(zip(DIRECTIONS, ("North", "East", "South", "West"), strict=True))


def reverse_direction(direction: Cell) -> Cell:
    return -direction[0], -direction[1]


def compute_corridor_rect(line: GridSegment) -> Rect:
    """Return the floor of a corridor two squares wide, centred on `line`."""
    return Rect.from_corners(*line).expand(1)
