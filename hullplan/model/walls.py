"""Derive wall and barricade lines, for both drawing and export."""

import math
from collections.abc import Iterable, Mapping

import shapely
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.points import Point
from hullplan.model.floor_features import Segment, list_blocked_edges, list_obstacle_shapes
from hullplan.model.ruin import BARRICADE_SYMBOLS
from hullplan.model.site import Level, Opening, Prop
from hullplan.model.symbol import Symbol

_PARTITION_GAP = 0.06  # from a partition's centre line to the nearest furniture


def compute_wall_lines(level: Level, gaps: Iterable[Opening]) -> list[shapely.LineString]:
    """Return the walls of all indoor spaces as merged polylines that stop at each of `gaps`."""
    edges = [space.to_polygon().exterior for space in level.spaces if space.kind != "outdoor"]
    cuts = shapely.MultiLineString([gap.endpoints for gap in gaps])
    walls = shapely.line_merge(shapely.difference(shapely.union_all(edges), cuts))
    return list(shapely.get_parts(shapely.simplify(walls, 1e-6)))


def list_inner_barriers(level: Level, space_id: str | None = None) -> list[Segment]:
    """Return the partitions and railings that no token crosses, in `space_id` or in every space."""
    spaces = [space for space in level.spaces if space_id in (None, space.id)]
    return [
        partition.endpoints
        for partition in level.partitions
        if space_id in (None, partition.space) and not partition.is_doorway
    ] + list_blocked_edges(feature for space in spaces for feature in space.features)


def subtract_partitions(floor: BaseGeometry, level: Level, space_id: str) -> BaseGeometry:
    """Return `floor` without the strips on which the partitions of `space_id` stand."""
    lines = [partition.endpoints for partition in level.partitions if partition.space == space_id]
    if not lines:
        return floor
    return floor - shapely.MultiLineString(lines).buffer(_PARTITION_GAP, cap_style="square")


def list_floor_obstacles(level: Level, space_id: str | None = None) -> list[BaseGeometry]:
    """Return the floor features that block squares, in `space_id` or in every space."""
    spaces = [space for space in level.spaces if space.features and space_id in (None, space.id)]
    return [shape for space in spaces for shape in list_obstacle_shapes(space.features)]


def is_barricade(prop: Prop) -> bool:
    return prop.symbol in BARRICADE_SYMBOLS


def compute_barrier(prop: Prop, symbols: Mapping[str, Symbol]) -> tuple[Point, Point]:
    """Return the line across the width of `prop`, a quarter of its depth from its back.

    Against a door, that line lies between the door and the centre of the first square inside.
    """
    width, depth = (side * prop.scale for side in symbols[prop.symbol].size)
    cos, sin = (
        math.cos(math.radians(prop.rotation_degrees)),
        math.sin(math.radians(prop.rotation_degrees)),
    )
    x, y = prop.position[0] + sin * depth / 4, prop.position[1] - cos * depth / 4
    dx, dy = cos * width / 2, sin * width / 2
    return (round(x - dx, 3), round(y - dy, 3)), (round(x + dx, 3), round(y + dy, 3))


def find_barricaded_openings(level: Level, symbols: Mapping[str, Symbol]) -> list[Opening]:
    """Return the openings in which every square has a barrier within one square of it."""
    lines = [compute_barrier(prop, symbols) for prop in level.props if is_barricade(prop)]
    if not lines:
        return []
    barriers = shapely.MultiLineString(lines)
    shapely.prepare(barriers)
    return [
        opening
        for opening in level.openings
        if opening.kind != "window" and all(map(barriers.intersects, _build_crossings(opening)))
    ]


def _build_crossings(opening: Opening) -> list[shapely.LineString]:
    """Return a perpendicular line through the middle of each square of `opening`."""
    (ax, ay), (bx, by) = opening.endpoints
    length = math.dist(*opening.endpoints)
    count, dx, dy = max(1, round(length)), (ay - by) / length, (bx - ax) / length
    fractions = ((index + 0.5) / count for index in range(count))
    midpoints = ((ax + (bx - ax) * fraction, ay + (by - ay) * fraction) for fraction in fractions)
    return [shapely.LineString([(x - dx, y - dy), (x + dx, y + dy)]) for x, y in midpoints]
