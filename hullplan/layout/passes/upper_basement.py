"""The optional basement of stores, between a colony's floor and its sub-basement (C23)."""

import itertools
import math
import random
from collections.abc import Iterable

from msgspec.structs import replace

from hullplan.geometry.graph import KeyedGraph
from hullplan.geometry.grid import rasterize_polygons
from hullplan.geometry.rects import DIRECTIONS, Cell, GridSegment, Rect, compute_corridor_rect
from hullplan.layout.passes.basement import (
    build_cellar_level,
    is_under_building,
    list_corridor_steps,
)
from hullplan.layout.passes.corridors import build_corridor_spaces, merge_collinear_lines
from hullplan.layout.passes.free_floor import FreeFloorGrid
from hullplan.layout.passes.placement import OccupancyGrid
from hullplan.layout.passes.routing import create_concealed_connectors
from hullplan.layout.passes.space_builder import create_room_builder
from hullplan.model.errors import NoFitError
from hullplan.model.programme import UPPER_BASEMENT_KEY, Programme
from hullplan.model.site import Connector, Level

_LEVEL_ID = "upper-basement"
_MIN_ARM_LENGTH = 8  # squares of corridor on each side of the ladder
_ZONES_PER_ARM_SQUARE = 12
_MIN_ROOM_SIDE = 4


def lay_out_upper_basement(
    free_floor: FreeFloorGrid, sub_basement: Level, programme: Programme, rng: random.Random
) -> tuple[Level, Level, list[Connector]]:
    """Return the basement, `sub_basement` moved below it, and the hatches to add to the floor.

    Its corridor follows the floor's, and its rooms avoid the shafts of the sub-basement's hatches.
    Raise NoFitError if it does not fit.
    """
    floor = free_floor.level
    arm_length = _MIN_ARM_LENGTH + sum(programme.zones.values()) // _ZONES_PER_ARM_SQUARE
    ladder_point, route = _select_route(floor, sub_basement, arm_length, rng)
    lines = merge_collinear_lines(list(itertools.pairwise(route)))
    occupancy = OccupancyGrid(*floor.frame)
    for hatch in sub_basement.connectors:
        occupancy.mark_occupied(Rect.from_shape(hatch.to_polygon()).expand(1))
    for line in lines:
        occupancy.mark_occupied(compute_corridor_rect(line))
    templates = itertools.cycle(programme.cellars[UPPER_BASEMENT_KEY])
    rooms = [
        create_room_builder(replace(next(templates), id=f"{_LEVEL_ID}-room{n}"), rect.to_polygon())
        for n, rect in enumerate(_pack_rooms(lines, floor, occupancy, rng), 1)
    ]
    if not rooms:
        raise NoFitError
    corridors = build_corridor_spaces(lines, [], "corridor")
    for corridor in corridors:
        corridor.id = f"{_LEVEL_ID}-{corridor.id}"
    level = build_cellar_level(
        _LEVEL_ID, "Basement", floor, rooms, corridors, lines, occupancy, rng
    )

    squares = [_select_hatch_square(free_floor, points) for points in (route[:2], route[-2:])]
    ladder_square = next((s for s in _list_squares_at(ladder_point) if s not in squares), None)
    if not ladder_square or squares[0] == squares[1]:
        raise NoFitError
    hatch_pairs = [
        create_concealed_connectors(
            "hatch",
            f"{_LEVEL_ID}-hatch{number}",
            square,
            (_find_space_id(floor, square), _find_space_id(level, square)),
            1,
        )
        for number, square in enumerate(squares, 1)
    ]
    ladder_ids = (f"{_LEVEL_ID}-ladder-top", f"{_LEVEL_ID}-ladder-foot")
    ladder_top, ladder_foot = (
        Connector(
            id=ladder_ids[index],
            kind="ladder",
            space=_find_space_id(ladder_level, ladder_square),
            position=(ladder_square[0] + 0.5, ladder_square[1] + 0.5),
            destination_ids=(ladder_ids[1 - index],),
        )
        for index, ladder_level in enumerate((level, sub_basement))
    )
    sub_basement = replace(
        sub_basement,
        height=level.height - 1,
        spaces=tuple(replace(s, key=s.key and s.key + len(rooms)) for s in sub_basement.spaces),
        connectors=(*sub_basement.connectors, ladder_foot),
    )
    level = replace(level, connectors=(*(lower for _, lower in hatch_pairs), ladder_top))
    return level, sub_basement, [upper for upper, _ in hatch_pairs]


def _select_route(
    floor: Level, sub_basement: Level, arm_length: int, rng: random.Random
) -> tuple[Cell, list[Cell]]:
    """Return a point above a tunnel, and a route through it along the corridors of `floor`."""
    steps = list_corridor_steps(floor)
    floor_points = dict.fromkeys(itertools.chain(*steps))
    shared_points = [
        point
        for point in dict.fromkeys(itertools.chain(*list_corridor_steps(sub_basement)))
        if point in floor_points
    ]
    if not shared_points:
        raise NoFitError
    centre = Rect.from_points(list(floor_points)).centre
    start = min(shared_points, key=lambda point: math.dist(point, centre) + rng.uniform(0, 12))
    paths = KeyedGraph(edges=steps).find_shortest_paths(start, floor_points)
    arms = [path for path in paths.values() if 1 < len(path) <= arm_length + 1]
    arms.sort(key=lambda path: (-len(path), -math.dist(start, path[-1]), path))
    opposite_arm = next((arm for arm in arms if set(arm[1:]).isdisjoint(arms[0])), [start])
    return start, [*reversed(opposite_arm), *arms[0][1:]]


def _pack_rooms(
    lines: list[GridSegment], floor: Level, occupancy: OccupancyGrid, rng: random.Random
) -> list[Rect]:
    """Line both sides of each of `lines` with rooms, and mark them in `occupancy`."""
    hull, rects = floor.compute_hull_shape(), []
    for line, normal in itertools.product(lines, DIRECTIONS):
        side = compute_corridor_rect(line).get_face(normal)
        max_depth, u = rng.randint(5, 6), 0
        while u + _MIN_ROOM_SIDE <= side.length:
            sizes = itertools.product(
                range(min(rng.randint(5, 8), side.length - u), _MIN_ROOM_SIDE - 1, -1),
                range(max_depth, _MIN_ROOM_SIDE - 1, -1),
            )
            for width, depth in sizes:
                rect = side.compute_rect(u, u + width, 0, depth)
                if is_under_building(rect, hull, floor.frame) and occupancy.is_free(rect):
                    occupancy.mark_occupied(rect)
                    rects.append(rect)
                    u += width - 1
                    break
            u += 1
    return rects


def _list_squares_at(point: Cell) -> list[Cell]:
    """Return the four squares that meet at the grid point `point`."""
    return Rect.from_corners(point, point).expand(1).list_squares()


def _select_hatch_square(free_floor: FreeFloorGrid, points: Iterable[Cell]) -> Cell:
    """Return the least used free corridor square at `points`, or raise NoFitError."""
    spaces = free_floor.level.spaces
    candidates = [
        (free_floor.usage_cost[y, x], (x, y))
        for point in points
        for x, y in _list_squares_at(point)
        if free_floor.reachable[y, x] and spaces[free_floor.space_indices[y, x]].kind == "corridor"
    ]
    if not candidates:
        raise NoFitError
    return min(candidates)[1]


def _find_space_id(level: Level, square: Cell) -> str:
    """Return the id of the space that covers `square`, or raise NoFitError."""
    space_indices = rasterize_polygons([space.to_polygon() for space in level.spaces], level.frame)
    index: int = space_indices.item(square[1], square[0])
    if index < 0:
        raise NoFitError
    return level.spaces[index].id
