"""The outline of a spire level, and coordinates relative to its sides.

The origin is the spire's centre. Sides are numbered clockwise from north.
"""

from functools import cache

import shapely
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.rects import DIRECTIONS, Cell, Rect
from hullplan.model.station import SpireShape


def create_chamfered_square(radius: int, bevel: int) -> shapely.Polygon:
    return simplify_polygon(_create_centred_square(radius - bevel).buffer(bevel, quad_segs=1))


def _create_centred_square(radius: int) -> shapely.Polygon:
    return shapely.box(-radius, -radius, radius, radius)


def compute_flat_radius(family: SpireShape, radius: int) -> int:
    """Return half the length of a side's straight wall. A smaller outline fits in a larger one."""
    return {
        "octagon": radius - radius // 2,
        "round": 1 if radius < 8 else 2 if radius < 10 else 3,
        "cross": radius - max(1, radius // 3),
        "square": radius - 1 - (radius > 6),
    }[family]


@cache
def create_level_outline(family: SpireShape, radius: int) -> shapely.Polygon:
    flat_radius = compute_flat_radius(family, radius)
    bevel = radius - flat_radius
    if family == "round":
        # An even segment count puts a vertex where a radial wall meets the outline.
        segment_count = 2 * (bevel // 2 + 1)
        return simplify_polygon(
            _create_centred_square(flat_radius).buffer(bevel, quad_segs=segment_count)
        )
    if family == "cross":
        arm = shapely.box(-flat_radius, -radius, flat_radius, radius)
        return simplify_polygon(arm.union(shapely.box(-radius, -flat_radius, radius, flat_radius)))
    return create_chamfered_square(radius, bevel)


def simplify_polygon(shape: BaseGeometry) -> shapely.Polygon:
    """Return `shape` with coordinates rounded to 3 decimals and no collinear vertices."""
    simplified = shapely.transform(shape, lambda points: points.round(3)).simplify(1e-6)
    assert isinstance(simplified, shapely.Polygon)
    return simplified


def compute_side_point(side: int, offset: int, distance: int) -> Cell:
    """Return the point `distance` from the centre towards `side`, and `offset` clockwise."""
    x, y = DIRECTIONS[side]
    return x * distance - y * offset, y * distance + x * offset


def compute_side_rect(side: int, offsets: tuple[int, int], distances: tuple[int, int]) -> Rect:
    """Return the rectangle spanning `offsets` along `side` and `distances` from the centre."""
    return Rect.from_corners(
        compute_side_point(side, offsets[0], distances[0]),
        compute_side_point(side, offsets[1], distances[1]),
    )


def get_side_extents(rect: Rect) -> tuple[int, int, int, int]:
    """Return the distance from the origin to each side of `rect`."""
    return -rect.top, rect.right, rect.bottom, -rect.left
