"""The sub-basement: cellars under industrial rooms, joined by tunnels that avoid housing (C23)."""

import itertools
import math
import random
from collections import defaultdict
from functools import partial
from typing import NamedTuple

import numpy as np
import shapely
from msgspec.structs import replace
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.points import Point
from hullplan.geometry.rects import DIRECTIONS, Cell, GridSegment, Rect, compute_corridor_rect
from hullplan.layout.passes.corridors import (
    build_corridor_spaces,
    build_runs,
    merge_collinear_lines,
)
from hullplan.layout.passes.free_floor import FreeFloorGrid
from hullplan.layout.passes.hull import build_hull, shape_corners
from hullplan.layout.passes.openings import OpeningPlacer
from hullplan.layout.passes.placement import OccupancyGrid
from hullplan.layout.passes.routing import (
    RoutingLattice,
    create_concealed_connectors,
    find_shortcuts,
    iter_unit_steps,
)
from hullplan.layout.passes.space_builder import SpaceBuilder, create_room_builder, number_rooms
from hullplan.model.errors import NoFitError
from hullplan.model.programme import Programme, ProgrammeRoom
from hullplan.model.site import Connector, Level, Space

_PURPOSES_REQUIRING_CELLAR = ("power", "garage", "cargo")
_ZONES_PER_HATCH = 22
_GALLERY_PURPOSE = "pipe_gallery"
_CELLARS_PER_GALLERY = 6
_MIN_GALLERY_DOOR_DISTANCE = 5
_FRAME_MARGIN = 3


class _Cellar(NamedTuple):
    """A cellar's rectangle and, if it has a hatch, the hatch's square and the room above."""

    rect: Rect
    door_approach: Cell  # on the centre line of the tunnel that serves it
    hatch: Cell | None = None
    room_above: Space | None = None


def lay_out_basement(
    free_floor: FreeFloorGrid, programme: Programme, rng: random.Random
) -> tuple[Level, list[Connector]]:
    """Return the basement under `free_floor.level`, and the hatches to add to that floor.

    Raise NoFitError if a required cellar or tunnel does not fit.
    """
    floor = free_floor.level
    occupancy = OccupancyGrid(*floor.frame)
    for space in floor.spaces:
        if space.module == "HO":
            occupancy.mark_occupied(Rect.from_shape(space.to_polygon()))
    centre_lines = dict.fromkeys(itertools.chain(*list_corridor_steps(floor)))
    cellars = []
    for index in _select_hatch_rooms(floor, programme, rng):
        if cellar := _find_cellar_position(free_floor, index, list(centre_lines), occupancy, rng):
            cellars.append(cellar)
            occupancy.mark_occupied(cellar.rect)
        elif _requires_cellar(floor.spaces[index], programme):
            raise NoFitError
    if not cellars:
        raise NoFitError
    lines = _route_tunnels(cellars, centre_lines, floor, occupancy, rng)
    for line in lines:
        occupancy.mark_occupied(compute_corridor_rect(line))
    cellars += _place_side_cellars(lines, floor, occupancy, len(cellars) + 2, rng)

    rooms = _create_cellar_rooms(cellars, programme, rng)
    excavated = OccupancyGrid(*floor.frame)
    for rect in [cellar.rect for cellar in cellars] + [
        compute_corridor_rect(line) for line in lines
    ]:
        excavated.mark_occupied(rect)
    for x, y in (cellar.hatch for cellar in cellars if cellar.hatch):
        excavated.mark_occupied(Rect(x, y, x + 1, y + 1).expand(2))  # keeps chamfers off the hatch
    corridors = build_corridor_spaces(lines, [], "tunnel")
    basement = build_cellar_level(
        "basement", "Sub-basement", floor, rooms, corridors, lines, excavated, rng
    )
    hatch_pairs = [
        create_concealed_connectors(
            "hatch", f"hatch{number + 1}", cellar.hatch, (cellar.room_above.id, room.id), 1
        )
        for number, (cellar, room) in enumerate(zip(cellars, rooms, strict=True))
        if cellar.hatch and cellar.room_above
    ]
    basement = replace(basement, connectors=tuple(lower for _, lower in hatch_pairs))
    return basement, [upper for upper, _ in hatch_pairs]


def build_cellar_level(
    level_id: str,
    name: str,
    floor: Level,
    rooms: list[SpaceBuilder],
    corridors: list[SpaceBuilder],
    lines: list[GridSegment],
    excavated: OccupancyGrid,
    rng: random.Random,
) -> Level:
    """Return a level one storey below `floor`, with doors and room numbers but no connectors.

    Raise NoFitError if its spaces cannot all be connected.
    """
    shape_corners(rooms, excavated, rng)
    _copy_security_levels(rooms, floor)
    builders = rooms + corridors
    hull = build_hull(builders)
    openings = OpeningPlacer(level_id, builders, hull, floor.frame, rng)
    openings.connect_corridors(bulkhead_fraction=0.3)
    openings.place_main_doors()
    for room in rooms:
        if room.purpose == _GALLERY_PURPOSE:
            _add_far_door(openings, room)
    openings.place_secondary_doors(loop_count=0)
    openings.validate_connectivity()
    room_numbers = number_rooms(
        builders, first_number=1 + max(space.key or 0 for space in floor.spaces)
    )
    return Level(
        id=level_id,
        name=name,
        kind="basement",
        height=floor.height - 1,
        frame=floor.frame,
        hull=hull,
        spaces=tuple(builder.build_space(room_numbers.get(builder)) for builder in builders),
        openings=tuple(openings.placed),
        runs=build_runs(lines, "corridor"),
    )


def _add_far_door(openings: OpeningPlacer, gallery: SpaceBuilder) -> None:
    """Add a door to a tunnel at the far end of `gallery`, so that it is a second route."""
    first_door = openings.doors[gallery][0][0].compute_point(0)
    candidates = [
        (math.dist(wall.compute_point(u), first_door), other, wall, u)
        for other, wall in openings.list_shared_walls(gallery)
        if other.kind == "corridor"
        for u in range(1, wall.length - 1)
    ]
    if candidates:
        distance, other, wall, u = max(candidates, key=lambda candidate: candidate[0])
        if distance >= _MIN_GALLERY_DOOR_DISTANCE:
            openings.add_opening("door", gallery, other, wall, u, 1)


def list_corridor_steps(level: Level) -> list[GridSegment]:
    """Return the centre lines of the corridors of `level`, as segments one square long."""
    return [
        step
        for run in level.runs
        if run.kind == "corridor"
        for step in iter_unit_steps([(round(x), round(y)) for x, y in run.points])
    ]


def is_under_building(rect: Rect, hull: BaseGeometry, frame: tuple[int, int]) -> bool:
    """Return whether `rect` is centred near or under `hull`, and is clear of the map's edge."""
    margin = min(rect.left, rect.top, frame[0] - rect.right, frame[1] - rect.bottom)
    return margin >= _FRAME_MARGIN and hull.dwithin(shapely.Point(rect.centre), 1)


def _requires_cellar(room: Space, programme: Programme) -> bool:
    is_reached_from_below = room.module == "annex" and programme.annex_connection == "basement"
    return is_reached_from_below or room.purpose in _PURPOSES_REQUIRING_CELLAR


def _select_hatch_rooms(floor: Level, programme: Programme, rng: random.Random) -> list[int]:
    """Return the indices of the rooms that require a cellar, then of others far from them."""
    main_room_ids = {
        suite.rooms[0].id for suite in programme.suites if suite.module not in ("HO", "CC", "LP")
    }
    centres = {
        i: Rect.from_shape(s.to_polygon()).centre
        for i, s in enumerate(floor.spaces)
        if s.id in main_room_ids
    }
    selected = [i for i in centres if _requires_cellar(floor.spaces[i], programme)]
    candidates = [
        i
        for i in centres
        if i not in selected and (floor.spaces[i].module != "annex" or rng.random() < 0.5)
    ]
    while candidates and len(selected) < 3 + sum(programme.zones.values()) // _ZONES_PER_HATCH:
        furthest = max(
            candidates,
            key=lambda i: (
                min((math.dist(centres[i], centres[j]) for j in selected), default=1)
                * (0.4 if floor.spaces[i].module in ("EA", "service") else 1)
                * rng.uniform(0.7, 1)
            ),
        )
        candidates.remove(furthest)
        selected.append(furthest)
    return selected


def _find_cellar_position(
    free_floor: FreeFloorGrid,
    space_index: int,
    centre_lines: list[Cell],
    occupancy: OccupancyGrid,
    rng: random.Random,
) -> _Cellar | None:
    """Return a cellar within a room's bounds, on the side nearest a corridor, or None."""
    space = free_floor.level.spaces[space_index]
    bounds = Rect.from_shape(space.to_polygon())
    centre_points = set(centre_lines)
    nearest = min(centre_lines, key=lambda point: math.dist(point, bounds.centre))
    candidates = []
    for side in map(bounds.get_face, DIRECTIONS):
        for u in range(1, side.length):
            approach = side.compute_point(u, 1)
            if occupancy.is_free(Rect.from_corners(approach, approach).expand(1)):
                distance_cost = (
                    0 if approach in centre_points else 20 + math.dist(approach, nearest)
                )
                candidates.append((distance_cost + abs(u - side.length / 2), side, u))
    if not candidates:
        return None
    _, side, u = min(candidates)
    max_depth = bounds.area // side.length
    for width, depth in (
        (rng.randint(6, 10), rng.randint(5, 8)),
        (14, 12),
        (side.length, max_depth),
    ):
        start = max(0, min(u - width // 2, side.length - width))
        rect = side.compute_rect(start, min(side.length, start + width), -min(depth, max_depth), 0)
        doorway = side.compute_rect(u - 2, u + 2, -1, 0)
        hatch_candidates = [
            (free_floor.usage_cost[y, x] + 3 * square.intersects(doorway) + rng.random(), (x, y))
            for x, y in free_floor.list_free_squares(space_index)
            if (square := Rect(x, y, x + 1, y + 1)).intersects(rect)
        ]
        if hatch_candidates and occupancy.is_free(rect):
            return _Cellar(rect, side.compute_point(u, 1), min(hatch_candidates)[1], space)
    return None


def _compute_tunnel_costs(
    centre_lines: dict[Cell, None], occupancy: OccupancyGrid
) -> NDArray[np.float64]:
    """Return each grid point's cost: infinite where a tunnel would overlap an occupied square."""
    occupied = np.pad(occupancy.occupied, 1, constant_values=True)
    blocked = occupied[:-1, :-1] | occupied[1:, :-1] | occupied[:-1, 1:] | occupied[1:, 1:]
    blocked[:3] = blocked[-3:] = blocked[:, :3] = blocked[:, -3:] = True
    cost = np.full(blocked.shape, 1.5)
    xs, ys = zip(*centre_lines, strict=True)
    cost[ys, xs] = 1
    cost[blocked] = math.inf
    return cost


def _route_tunnels(
    cellars: list[_Cellar],
    centre_lines: dict[Cell, None],
    floor: Level,
    occupancy: OccupancyGrid,
    rng: random.Random,
) -> list[GridSegment]:
    """Return the centre lines of tunnels that connect `cellars`, with some shortcuts."""
    cost = _compute_tunnel_costs(centre_lines, occupancy)
    corridor_vertices = [
        (round(x), round(y)) for run in floor.runs if run.kind == "corridor" for x, y in run.points
    ]
    xs, ys = (
        sorted(set(axis))
        for axis in zip(*corridor_vertices, *(c.door_approach for c in cellars), strict=True)
    )
    lattice = RoutingLattice(xs, ys, cost)
    source, *targets = (cellar.door_approach for cellar in cellars)
    if any(step not in lattice.points for step in (source, *targets)):
        raise NoFitError
    targets.sort(key=lambda step: -math.dist(step, source))
    steps = list(
        dict.fromkeys(
            s for target in targets for s in iter_unit_steps(lattice.reserve_route(source, target))
        )
    )
    if not steps:
        raise NoFitError
    points = dict.fromkeys(itertools.chain(*steps))

    def is_passable(point: Cell) -> bool:
        return math.isfinite(cost[point[1], point[0]])

    starts = [(x, y) for x, y in points if (x, y) in lattice.points]
    return merge_collinear_lines(
        steps + find_shortcuts(steps, starts, is_passable, len(cellars) // 3, rng)
    )


def _place_side_cellars(
    lines: list[GridSegment],
    floor: Level,
    occupancy: OccupancyGrid,
    max_count: int,
    rng: random.Random,
) -> list[_Cellar]:
    """Place up to `max_count` cellars without hatches along the tunnels, under the hull."""
    hull = floor.compute_hull_shape()
    shapely.prepare(hull)
    sides = [
        side
        for line in lines
        for side in map(compute_corridor_rect(line).get_face, DIRECTIONS)
        if side.length >= 6
    ]
    cellars: list[_Cellar] = []
    gallery_count = 1 + max_count // _CELLARS_PER_GALLERY
    attempt_count = 40 * max_count if sides else 0
    for attempt in range(attempt_count):
        (side,) = rng.choices(sides, [side.length for side in sides])
        is_gallery = len(cellars) < gallery_count and attempt < attempt_count / 2
        if is_gallery:
            width, depth = rng.randint(9, 14), 3
        else:
            width, depth = rng.randint(5, 8), rng.randint(4, 7)
        u = rng.randint(0, max(0, side.length - width))
        rect = side.compute_rect(u, u + width, 0, depth)
        if is_under_building(rect, hull, floor.frame) and occupancy.is_free(rect):
            occupancy.mark_occupied(rect)
            door_offset = 1 if is_gallery else width // 2
            cellars.append(_Cellar(rect, side.compute_point(u + door_offset, -1)))
            if len(cellars) == max_count:
                break
    return cellars


def _create_cellar_rooms(
    cellars: list[_Cellar], programme: Programme, rng: random.Random
) -> list[SpaceBuilder]:
    """Return a room for each cellar, matched to the room above, or else to its own shape."""
    # The first rooms listed are the likeliest in a small sub-basement.
    ranked_rooms = sorted(enumerate(programme.cellars[""]), key=lambda p: p[0] + rng.uniform(0, 5))
    generic_rooms = [room for _, room in ranked_rooms]
    matches = [programme.cellars.get(c.room_above.purpose) if c.room_above else () for c in cellars]
    centres_by_purpose: dict[str, list[Point]] = defaultdict(list)
    for cellar, matching_rooms in zip(cellars, matches, strict=True):
        if matching_rooms:
            centres_by_purpose[matching_rooms[0].purpose].append(cellar.rect.centre)

    def compute_cost(room: ProgrammeRoom, rect: Rect) -> tuple[bool, float]:
        """Return whether `room` misfits the shape of `rect`, and how near its duplicates are."""
        is_narrow = max(rect.width, rect.height) >= 2.5 * min(rect.width, rect.height)
        distances = (math.dist(rect.centre, other) for other in centres_by_purpose[room.purpose])
        return (room.purpose == _GALLERY_PURPOSE) != is_narrow, sum(d**-0.5 for d in distances)

    builders = []
    for number, (cellar, matching_rooms) in enumerate(zip(cellars, matches, strict=True)):
        if matching_rooms:
            room = matching_rooms[0]
        else:
            room = min(generic_rooms, key=partial(compute_cost, rect=cellar.rect))
            centres_by_purpose[room.purpose].append(cellar.rect.centre)
        room = replace(room, id=f"cellar{number + 1}", zones=math.ceil(cellar.rect.area / 60))
        builders.append(create_room_builder(room, cellar.rect.to_polygon()))
        builders[-1].door_target = cellar.door_approach
    return builders


def _copy_security_levels(cellars: list[SpaceBuilder], floor: Level) -> None:
    """Give each cellar the security level of the room on `floor` that overlaps it most."""
    rooms = [space for space in floor.spaces if space.kind == "room"]
    tree = shapely.STRtree([room.to_polygon() for room in rooms])
    for cellar in cellars:
        overlaps = [
            (area, rooms[index].security)
            for index in tree.query(cellar.polygon)
            if (area := tree.geometries[index].intersection(cellar.polygon).area)
        ]
        assert cellar.room
        cellar.room = replace(cellar.room, security=max(overlaps)[1] if overlaps else 1)
