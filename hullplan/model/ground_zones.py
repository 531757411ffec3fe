"""Zones of the open ground round a site's buildings (C1).

Like walls, they are derived from a level's geometry, so no edit can leave them stale.
"""

import itertools
import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import shapely
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.polygons import buffer_mitred, extract_polygons
from hullplan.model.base import METRES_PER_SQUARE, World
from hullplan.model.site import Level

MAX_ZONE_DIAMETER = 25 / METRES_PER_SQUARE
_MAX_TILE_SIZE = 11  # squares; its diagonal is under MAX_ZONE_DIAMETER
_MARGIN = 3  # squares of ground beyond the buildings
_YARD_RADIUS = 8  # ground between walls up to twice this far apart is a yard
_MIN_AREA = 20  # squares; a smaller zone joins a neighbour if the result is not too wide
_DOOR_DISTANCE = 1.5  # squares from a door's wall, which its hull may stand in front of


class GroundZone(NamedTuple):
    """A patch of open ground. An approach lies in front of an outer door."""

    kind: Literal["approach", "track", "yard"]
    polygon: shapely.Polygon
    door_space_ids: tuple[str, ...]  # the spaces whose outer doors open on it


def compute_ground_zones(level: Level, world: World) -> list[GroundZone]:
    """Return the zones of `level` outside its hull and pads. Only a floor on a world has any."""
    if level.kind != "floor" or world in ("space", "underground"):
        return []
    paving = [space.to_polygon() for space in level.spaces if space.kind == "outdoor"]
    built_area = shapely.union_all([*(shell.to_polygon() for shell in level.hull), *paving])
    tracks = shapely.MultiLineString([run.points for run in level.runs if run.kind == "track"])
    # Growing and then shrinking fills the yards between wings, and leaves a margin elsewhere.
    surroundings = buffer_mitred(built_area | buffer_mitred(tracks, 1), _YARD_RADIUS)
    surroundings = buffer_mitred(surroundings, _MARGIN - _YARD_RADIUS)
    ground = surroundings - built_area
    tiles = _iter_tiles(level.frame)
    polygons = _merge_small_zones([p for tile in tiles for p in extract_polygons(tile & ground)])
    door_space_ids: list[list[str]] = [[] for _ in polygons]
    for door in level.openings:
        if door.is_door and door.spaces[1] is None and not door.secret and polygons:
            distances = shapely.distance(polygons, shapely.Point(door.midpoint))
            if distances.min() <= _DOOR_DISTANCE:
                door_space_ids[distances.argmin()].append(door.spaces[0])
    return [
        GroundZone(
            "approach" if space_ids else "track" if polygon.intersects(tracks) else "yard",
            polygon,
            tuple(space_ids),
        )
        for polygon, space_ids in zip(polygons, door_space_ids, strict=True)
    ]


def compute_ground_zone_boundaries(level: Level, world: World) -> BaseGeometry:
    """Return the lines that divide one zone of open ground from another."""
    polygons = [zone.polygon for zone in compute_ground_zones(level, world)]
    interior = buffer_mitred(shapely.union_all(polygons), -0.02)
    return shapely.line_merge(shapely.union_all(shapely.boundary(polygons)) & interior)


def _iter_tiles(frame: tuple[int, int]) -> Iterator[shapely.Polygon]:
    """Yield nearly equal rectangles on grid lines that tile `frame`."""
    columns, rows = (
        [round(index * length / count) for index in range(count + 1)]
        for length in frame
        for count in [math.ceil(length / _MAX_TILE_SIZE)]
    )
    for (top, bottom), (left, right) in itertools.product(
        itertools.pairwise(rows), itertools.pairwise(columns)
    ):
        yield shapely.box(left, top, right, bottom)


def _merge_small_zones(polygons: list[shapely.Polygon]) -> list[shapely.Polygon]:
    """Join each small polygon to the neighbour that gives the narrowest zone within the limit."""
    zones = sorted(polygons, key=lambda polygon: -polygon.area)
    for index in reversed(range(len(zones))):
        if zones[index].area >= _MIN_AREA:
            continue
        candidates = [
            (2 * shapely.minimum_bounding_radius(union), other_index, union)
            for other_index, other in enumerate(zones[:index])
            if other.intersects(zones[index])
            and isinstance(union := other | zones[index], shapely.Polygon)
        ]
        if candidates and min(candidates)[0] <= MAX_ZONE_DIAMETER:
            _, other_index, union = min(candidates)
            zones[other_index] = union
            del zones[index]
    return zones
