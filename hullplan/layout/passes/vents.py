"""Vent levels: one level of crawlable ducts above each floor, and risers between them (C22)."""

import itertools
import math
import random
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from msgspec.structs import replace

from hullplan.geometry.points import Point
from hullplan.geometry.rects import DIRECTIONS, Cell, GridSegment, Rect
from hullplan.layout.passes.corridors import build_runs
from hullplan.layout.passes.duct_routing import DuctNetwork
from hullplan.layout.passes.free_floor import FreeFloorGrid
from hullplan.layout.passes.hull import build_hull
from hullplan.layout.passes.openings import OpeningPlacer
from hullplan.layout.passes.routing import create_concealed_connectors
from hullplan.layout.passes.space_builder import SpaceBuilder
from hullplan.layout.passes.vent_chambers import VentChamber, place_chambers
from hullplan.model.base import SecurityLevel
from hullplan.model.site import Connector, Level

_MAX_CRAWL_ZONE_SIDE = 11  # in squares; keeps a zone's diagonal under 25 m

_MAX_RISER_DISTANCE = 7


class VentLevelName(NamedTuple):
    """The id and name of a vent level."""

    id: str
    name: str


SOLE_VENT_LEVEL = VentLevelName("vents", "Vents")  # for a kind of site that has one floor


def name_vent_level(floor: Level) -> VentLevelName:
    """Return the id and name of the vents above `floor`, for a kind of site with several floors."""
    return VentLevelName(f"{floor.id}-vents", f"{floor.name} vents")


def build_vent_level(
    free_floor: FreeFloorGrid,
    squares: dict[Cell, None],
    chambers: Sequence[VentChamber],
    level_name: VentLevelName,
    rng: random.Random,
) -> tuple[Level, dict[Cell, str]]:
    """Return the level of duct `squares`, without connectors, and the zone id of each square."""
    floor, level_id = free_floor.level, level_name.id
    chamber_zones = [chamber.rect.list_squares() for chamber in chambers]
    # A chamber is never built above a secure room, so that its inlets alone hold the hatches.
    security_levels: dict[Cell, SecurityLevel] = dict.fromkeys(itertools.chain(*chamber_zones), 1)
    duct_security_levels = {
        square: _get_duct_security(free_floor, square)
        for square in squares
        if square not in security_levels
    }
    security_levels |= duct_security_levels
    zones = _partition_crawl_zones(duct_security_levels)
    builders = [
        SpaceBuilder(f"{level_id}-d{number + 1}", "duct", "duct", "Duct", _build_zone_polygon(zone))
        for number, zone in enumerate(zones)
    ]
    spaces = [builder.build_space(None) for builder in builders]
    for number, (rect, purpose, name, description) in enumerate(chambers, len(zones) + 1):
        builder = SpaceBuilder(f"{level_id}-d{number}", "duct", purpose, name, rect.to_polygon())
        builders.append(builder)
        spaces.append(replace(builder.build_space(None), description=description))
    zones += chamber_zones
    hull = build_hull(builders, thickness=0.25, gap_fill_radius=0)
    openings = OpeningPlacer(level_id, builders, hull, floor.frame, rng)
    openings.connect_ducts(
        {builder: security_levels[zone[0]] for builder, zone in zip(builders, zones, strict=True)}
    )
    level = Level(
        id=level_id,
        name=level_name.name,
        public_name=floor.public_name and f"{floor.public_name} vents",
        kind="vents",
        area=floor.area,
        height=floor.height + 0.5,
        frame=floor.frame,
        hull=hull,
        spaces=tuple(spaces),
        openings=tuple(openings.placed),
        runs=build_runs(_list_adjacent_pairs(squares), "duct", offset=0.5),
    )
    return level, {
        s: builder.id for builder, zone in zip(builders, zones, strict=True) for s in zone
    }


def _get_duct_security(free_floor: FreeFloorGrid, square: Cell) -> SecurityLevel:
    """Return 3 for a duct square above a room of security level 3, otherwise 1."""
    space_index = free_floor.space_indices[square[1], square[0]]
    return 3 if space_index >= 0 and free_floor.level.spaces[space_index].security == 3 else 1


def _partition_crawl_zones(security_levels: dict[Cell, SecurityLevel]) -> list[list[Cell]]:
    """Partition duct squares into zones of one security level, acyclic as a space has no holes."""
    unassigned = dict.fromkeys(sorted(security_levels))
    zones = []
    while unassigned:
        zone = [origin := next(iter(unassigned))]
        del unassigned[origin]
        members, (left, top), (right, bottom) = {origin}, origin, origin
        for x, y in zone:
            for square in ((x + dx, y + dy) for dx, dy in DIRECTIONS):
                if square not in unassigned or security_levels[square] != security_levels[origin]:
                    continue
                u, v = square
                x0, y0, x1, y1 = min(left, u), min(top, v), max(right, u), max(bottom, v)
                if (
                    sum([(u + i, v + j) in members for i, j in DIRECTIONS]) == 1
                    and math.hypot(x1 - x0 + 1, y1 - y0 + 1) <= _MAX_CRAWL_ZONE_SIDE * math.sqrt(2)
                    and not _touches_only_diagonally(square, members)
                ):
                    zone.append(square)
                    members.add(square)
                    del unassigned[square]
                    left, top, right, bottom = x0, y0, x1, y1
        zones.append(zone)
    return zones


def _touches_only_diagonally(square: Cell, zone: set[Cell]) -> bool:
    """Return whether adding `square` would make `zone` touch itself at a corner."""
    x, y = square
    return any(
        (x + i, y + j) in zone and (x + i, y) not in zone and (x, y + j) not in zone
        for i, j in itertools.product((-1, 1), repeat=2)
    )


def _build_zone_polygon(zone: list[Cell]) -> shapely.Polygon:
    x, y = np.array(zone).T
    polygon = shapely.coverage_union_all(shapely.box(x, y, x + 1, y + 1))
    assert isinstance(polygon, shapely.Polygon)
    return polygon


def _list_adjacent_pairs(squares: dict[Cell, None]) -> list[GridSegment]:
    return [
        ((x, y), neighbour)
        for x, y in squares
        for neighbour in ((x + 1, y), (x, y + 1))
        if neighbour in squares
    ]


def lay_out_vents(
    floors: Sequence[FreeFloorGrid],
    level_names: Sequence[VentLevelName],
    riser_positions: Sequence[Point],
    rng: random.Random,
) -> list[tuple[Level, list[Connector]]]:
    """Return the vent level of each of `floors`, with the entries to add to that floor.

    `floors` belong to one area and are ordered from the bottom up, like `level_names`.
    """
    networks = [DuctNetwork(free_floor, rng) for free_floor in floors]
    risers: dict[tuple[int, Cell], list[str]] = defaultdict(list)
    for index, (lower, upper) in enumerate(itertools.pairwise(networks)):
        for point in _find_riser_points(lower, upper, riser_positions):
            lower.risers.append(point)
            upper.risers.append(point)
            risers[index, point].append(_format_riser_id(level_names[index + 1].id, point))
            risers[index + 1, point].append(_format_riser_id(level_names[index].id, point))
    has_loop = [network.route_ducts() for network in networks]
    if not any(has_loop):
        for network in networks:
            if network.add_bypass():
                break

    layers = []
    for index, network in enumerate(networks):
        if not network.squares:
            continue
        level_id, chambers = level_names[index].id, _place_network_chambers(network, rng)
        level, zone_ids = build_vent_level(
            network.free_floor, network.squares, chambers, level_names[index], rng
        )
        pairs = [
            create_concealed_connectors(
                "vent", f"{level_id}-e{n}", square, (room.id, zone_ids[square]), room.security
            )
            for n, (room, square) in enumerate(network.entries, 1)
        ]
        ladders = (
            Connector(
                id=_format_riser_id(level_id, (x, y)),
                kind="ladder",
                space=zone_ids[x, y],
                position=(x + 0.5, y + 0.5),
                destination_ids=tuple(risers[index, (x, y)]),
            )
            for x, y in dict.fromkeys(network.risers)
        )
        level = replace(
            level, connectors=(*(duct_connector for _, duct_connector in pairs), *ladders)
        )
        layers.append((level, [floor_connector for floor_connector, _ in pairs]))
    return layers


def _place_network_chambers(network: DuctNetwork, rng: random.Random) -> list[VentChamber]:
    """Return chambers that avoid entries, risers, shafts and rooms of security level 3."""
    free_floor = network.free_floor
    is_available = np.isfinite(network.lattice.cost) & (free_floor.space_indices >= 0)
    is_available &= np.array([s.security < 3 for s in free_floor.level.spaces])[
        free_floor.space_indices
    ]
    for connector in free_floor.level.connectors:
        is_available[Rect.from_shape(connector.to_polygon()).slices] = False
    rows, columns = np.nonzero(is_available)
    available_squares = set(zip(columns.tolist(), rows.tolist(), strict=True))
    available_squares -= {*network.risers, *(square for _, square in network.entries)}
    return place_chambers(network.squares, len(network.entries), available_squares, rng)


def _format_riser_id(level_id: str, point: Cell) -> str:
    return f"{level_id}-riser-{point[0]}-{point[1]}"


def _find_riser_points(
    lower: DuctNetwork, upper: DuctNetwork, preferred_positions: Sequence[Point]
) -> list[Cell]:
    """Return a riser near each preferred position, and one per overlap of two components."""
    entries = {square for network in (lower, upper) for _, square in network.entries}
    shared_points = [
        point
        for point in upper.component_ids
        if point in lower.component_ids and point not in entries
    ]

    def compute_cost(point: Cell, target: Point) -> float:
        x, y = point
        duct_cost = lower.lattice.cost[y, x] + upper.lattice.cost[y, x]
        return float(duct_cost + math.dist(point, target) / 2 - 4 * (point in lower.risers))

    points = []
    for target in preferred_positions:
        if nearby := [
            point for point in shared_points if math.dist(point, target) < _MAX_RISER_DISTANCE
        ]:
            points.append(min(nearby, key=lambda point: compute_cost(point, target)))
    overlaps: dict[tuple[int, int], list[Cell]] = defaultdict(list)
    for point in shared_points:
        overlaps[lower.component_ids[point], upper.component_ids[point]].append(point)
    for overlap in overlaps.values():
        if not any(point in overlap for point in points):
            xs, ys = zip(*overlap, strict=True)
            centroid = (sum(xs) / len(xs), sum(ys) / len(ys))
            points.append(min(overlap, key=lambda point: compute_cost(point, centroid)))
    return list(dict.fromkeys(points))
