"""Chamfering and rounding of room corners, and construction of the hull around the spaces."""

import math
import random

import shapely
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.grid import WalkableGrid
from hullplan.geometry.points import Point
from hullplan.geometry.polygons import convert_to_ring
from hullplan.geometry.rects import DIRECTIONS, Cell, Rect
from hullplan.layout.passes.placement import OccupancyGrid
from hullplan.layout.passes.space_builder import SpaceBuilder
from hullplan.model.site import HullShell, Level

HULL_THICKNESS = 0.45  # in squares, outside the centre line of the wall
_GAP_FILL_RADIUS = 1.1  # half the width of the widest gap that the hull fills
_MIN_COURTYARD_AREA = 6  # in squares; a smaller hole in the hull is filled
_REBUILD_MARGIN = 2.7  # squares around new floor in which the hull is rebuilt
_NEIGHBOUR_CLEARANCE = 1.4  # a new room keeps a corner that the hull would join to a neighbour


def shape_corners(rooms: list[SpaceBuilder], occupancy: OccupancyGrid, rng: random.Random) -> None:
    """Chamfer or round the exposed corners of `rooms`, and shape domes. One style dominates."""
    rounded_fraction = rng.choice((0.0, 0.0, 0.15, 0.9))
    for builder in rooms:
        ring = [(round(x), round(y)) for x, y in convert_to_ring(builder.polygon)]
        bounds = Rect.from_shape(builder.polygon)
        short_side = min(bounds.width, bounds.height)
        if (
            builder.room
            and builder.room.dome
            and bounds.width == bounds.height
            and short_side % 2 == 0
        ):
            dome = _cut_corners(ring, [short_side // 2 - 1] * 4, rounded=True)
            if _has_corridor_access(bounds, occupancy, rooms):
                builder.polygon, builder.is_dome = dome, True
                continue
        max_cut = _compute_max_cut(bounds) if short_side < 10 else rng.choice((2, 3, 3))
        sizes = _compute_cut_sizes(ring, max_cut, occupancy)
        rounded = rng.random() < rounded_fraction
        if any(sizes):
            builder.polygon = _cut_corners(ring, sizes, rounded)


def chamfer_corners(room: shapely.Polygon, neighbours: BaseGeometry) -> shapely.Polygon:
    """Return a new `room` with the corners that are clear of the floor `neighbours` chamfered.

    A narrow room, or one with a wall off the grid lines, is returned unchanged.
    """
    bounds = Rect.from_shape(room)
    grid = WalkableGrid(bounds.expand(1))
    room_mask = grid.rasterize_shapes([room])
    if min(bounds.width, bounds.height) < 4 or room_mask.bit_count() != room.area:
        return room
    neighbour_mask = grid.rasterize_shapes([neighbours.buffer(_NEIGHBOUR_CLEARANCE)])
    occupancy = OccupancyGrid(grid.bounds.width, grid.bounds.height)
    occupancy.occupied = grid.unpack_mask(room_mask | neighbour_mask)
    ring = [(round(x), round(y)) for x, y in convert_to_ring(room)]
    local_ring = [(x - grid.left, y - grid.top) for x, y in ring]
    sizes = _compute_cut_sizes(local_ring, _compute_max_cut(bounds), occupancy)
    return _cut_corners(ring, sizes, rounded=False)


def _compute_max_cut(bounds: Rect) -> int:
    return 1 if min(bounds.width, bounds.height) < 6 else 2


def _compute_cut_sizes(ring: list[Cell], max_cut: int, occupancy: OccupancyGrid) -> list[int]:
    """Return, for each corner of `ring`, the largest cut up to `max_cut` that fits, or 0."""
    sizes = range(max_cut, 0, -1)
    return [
        next((size for size in sizes if _is_corner_exposed(ring, index, size, occupancy)), 0)
        for index in range(len(ring))
    ]


def _has_corridor_access(bounds: Rect, occupancy: OccupancyGrid, rooms: list[SpaceBuilder]) -> bool:
    """Return whether one of the flat sides of a dome in `bounds` would touch a corridor."""
    room_rects = [Rect.from_shape(room.polygon) for room in rooms]
    middle = bounds.width // 2
    approaches = (
        bounds.get_face(out).compute_rect(middle - 1, middle + 1, 0, 1) for out in DIRECTIONS
    )
    return any(
        occupancy.occupied[s.slices].all() and not any(map(s.intersects, room_rects))
        for s in approaches
    )


def _is_corner_exposed(ring: list[Cell], index: int, size: int, occupancy: OccupancyGrid) -> bool:
    """Return whether vertex `index` is convex, touches nothing and has room for a cut of `size`."""
    previous, (x, y), following = ring[index - 1], ring[index], ring[(index + 1) % len(ring)]
    if min(math.dist(previous, (x, y)), math.dist(following, (x, y))) < 2 * size + 1:
        return False
    dx = int(math.copysign(1, previous[0] + following[0] - 2 * x))
    dy = int(math.copysign(1, previous[1] + following[1] - 2 * y))
    corner = Rect.from_corners((x - dx, y - dy), (x + dx * size, y + dy * size))
    inside = Rect.from_corners((x, y), (x + dx, y + dy))
    return (
        occupancy.occupied[corner.slices].sum() == size * size
        and not occupancy.is_free(inside)
        and _is_convex(ring, index)
    )


def _is_convex(ring: list[Cell], index: int) -> bool:
    (ax, ay), (bx, by), (cx, cy) = ring[index - 1], ring[index], ring[(index + 1) % len(ring)]
    return ((bx - ax) * (cy - by) - (by - ay) * (cx - bx) > 0) == shapely.LinearRing(ring).is_ccw


def _cut_corners(ring: list[Cell], sizes: list[int], rounded: bool) -> shapely.Polygon:
    """Return `ring` with each corner chamfered or rounded by its entry in `sizes`."""
    points: list[Point] = []
    for index, ((x, y), size) in enumerate(zip(ring, sizes, strict=True)):
        (ax, ay), (bx, by) = (
            ((px - x) / math.dist((px, py), (x, y)), (py - y) / math.dist((px, py), (x, y)))
            for px, py in (ring[index - 1], ring[(index + 1) % len(ring)])
        )
        steps = min(10, 2 + 2 * size) if rounded else 1
        for step in range(steps + 1 if size else 1):
            angle = step / steps * math.pi / 2
            a, b = size * (1 - math.sin(angle)), size * (1 - math.cos(angle))
            points.append((round(x + a * ax + b * bx, 3), round(y + a * ay + b * by, 3)))
    return shapely.Polygon(points)


def create_octagon(rect: Rect) -> shapely.Polygon:
    ring = [(round(x), round(y)) for x, y in convert_to_ring(rect.to_polygon())]
    return _cut_corners(ring, [round(rect.width * 0.29)] * 4, rounded=False)


def build_hull(
    builders: list[SpaceBuilder],
    thickness: float = HULL_THICKNESS,
    gap_fill_radius: float = _GAP_FILL_RADIUS,
) -> tuple[HullShell, ...]:
    """Return the shells around the indoor `builders`, with narrow gaps and small holes filled."""
    floor = shapely.union_all(
        [builder.polygon for builder in builders if builder.kind != "outdoor"]
    )
    hull: BaseGeometry = shapely.buffer(floor, thickness, join_style="mitre")
    if gap_fill_radius:
        mitred = shapely.buffer(floor, gap_fill_radius + thickness, join_style="mitre")
        hull = shapely.buffer(mitred, -gap_fill_radius, join_style="mitre").union(hull)
    return tuple(
        HullShell(
            outline=convert_to_ring(part),
            holes=tuple(
                convert_to_ring(hole)
                for hole in part.interiors
                if shapely.Polygon(hole).area >= _MIN_COURTYARD_AREA
            ),
        )
        for part in shapely.get_parts(hull.simplify(0.01).normalize())
    )


def compute_extended_hull(level: Level, floor: BaseGeometry) -> tuple[HullShell, ...]:
    """Return the hull of `level`, rebuilt around `floor`, which its spaces now include."""
    region = floor.buffer(_REBUILD_MARGIN, join_style="mitre")
    return _convert_to_shells(level.compute_hull_shape() | _build_local_hull(level, region), level)


def compute_reduced_hull(level: Level, floor: BaseGeometry) -> tuple[HullShell, ...]:
    """Return the hull of `level`, rebuilt around `floor`, which its spaces no longer include."""
    hull, region = level.compute_hull_shape(), floor.buffer(1.5, join_style="mitre")
    local_hull = hull & _build_local_hull(level, region.buffer(0.1))
    return _convert_to_shells((hull - region) | local_hull, level)


def _build_local_hull(level: Level, region: BaseGeometry) -> BaseGeometry:
    """Return the hull that the spaces of `level` generate, clipped to `region`."""
    shells = build_hull([SpaceBuilder.from_space(space) for space in level.spaces])
    return shapely.union_all([shell.to_polygon() for shell in shells]) & region


def _convert_to_shells(hull: BaseGeometry, level: Level) -> tuple[HullShell, ...]:
    """Return `hull` as shells without slivers, and with holes only on open ground of `level`."""
    open_ground = shapely.box(0, 0, *level.frame) - level.compute_hull_shape()
    simplified = (
        hull.buffer(-0.1, join_style="mitre").buffer(0.1, join_style="mitre").simplify(0.005)
    )
    return tuple(
        HullShell(
            outline=convert_to_ring(part),
            holes=tuple(
                convert_to_ring(ring)
                for ring in part.interiors
                if (shapely.Polygon(ring) & open_ground).area >= _MIN_COURTYARD_AREA
            ),
        )
        for part in shapely.get_parts(simplified.normalize())
    )
