"""Points, outlines and axis-aligned boxes as plain tuples. The y axis points down."""

import math
from collections.abc import Sequence

Point = tuple[float, float]
Ring = tuple[Point, ...]  # a closed outline; the first point is not repeated
Box = tuple[float, float, float, float]  # left, top, right, bottom


def compute_polar_point(radius: float, angle: float, centre: Point = (0, 0)) -> Point:
    """Return the point at `radius` from `centre`, `angle` radians clockwise from the x axis."""
    return centre[0] + radius * math.cos(angle), centre[1] + radius * math.sin(angle)


def compute_arc_points(
    centre: Point, radius: float, start_angle: float, end_angle: float, segment_count: int = 10
) -> list[Point]:
    """Return `segment_count` + 1 evenly spaced points of an arc. Angles are radians."""
    sweep = end_angle - start_angle
    return [
        compute_polar_point(radius, start_angle + sweep * index / segment_count, centre)
        for index in range(segment_count + 1)
    ]


def mirror_outline(right_half: Sequence[Point]) -> list[Point]:
    """Return `right_half`, then its reflection in x = 0. Points on that axis are not repeated."""
    return [*right_half, *((-x, y) for x, y in reversed(right_half) if x)]


def compute_bounds(points: Sequence[Point]) -> Box:
    """Return the smallest box that contains `points`, which must not be empty."""
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def compute_centred_box(centre: Point, size: Point) -> Box:
    (x, y), (width, height) = centre, size
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def expand_box(box: Box, margin: float) -> Box:
    """Return `box` with each side moved outwards by `margin`, or inwards if it is negative."""
    left, top, right, bottom = box
    return left - margin, top - margin, right + margin, bottom + margin


def intersect_boxes(first: Box, second: Box) -> Box:
    """Return the overlap of two boxes. If there is none, `is_box_empty` is true of the result."""
    (left, top, right, bottom), (west, north, east, south) = first, second
    return max(left, west), max(top, north), min(right, east), min(bottom, south)


def is_box_empty(box: Box) -> bool:
    left, top, right, bottom = box
    return left >= right or top >= bottom
