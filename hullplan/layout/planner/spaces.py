"""Conversion of a building plan into room and corridor spaces, for colonies and sectors."""

import random
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np
import shapely
from msgspec.structs import replace

from hullplan.geometry.rects import Cell, GridSegment, Rect
from hullplan.layout.passes.corridors import (
    add_alcoves,
    build_corridor_spaces,
    carve_hubs,
    compute_wide_corridor_rect,
)
from hullplan.layout.passes.hull import shape_corners
from hullplan.layout.passes.placement import OccupancyGrid, SuitePlacement, divide_suite
from hullplan.layout.passes.space_builder import SpaceBuilder, create_room_builder
from hullplan.layout.planner.plans import BuildingPlan, list_plan_rects
from hullplan.model.base import create_rng
from hullplan.model.errors import NoFitError

_ResultT = TypeVar("_ResultT")


def build_first_feasible(
    plans: Iterable[BuildingPlan],
    build: Callable[[BuildingPlan, random.Random], _ResultT],
    seed: str,
) -> _ResultT:
    """Return the result of `build` for the first of `plans` that raises no NoFitError."""
    for attempt, plan in enumerate(plans):
        try:
            return build(plan, create_rng(seed, f"layout/{attempt}"))
        except NoFitError:
            continue
    raise NoFitError(f"no building plan fits for seed={seed}")


def translate_to_origin(
    plan: BuildingPlan, border: int, extra_rects: Sequence[Rect] = ()
) -> tuple[BuildingPlan, Cell, Cell]:
    """Return `plan` translated to leave `border` squares of margin, the offset and the map size."""
    bounds = Rect.from_union([*list_plan_rects(plan), *extra_rects]).expand(border)
    dx, dy = -bounds.left, -bounds.top

    def translate_line(line: GridSegment) -> GridSegment:
        (ax, ay), (bx, by) = line
        return (ax + dx, ay + dy), (bx + dx, by + dy)

    origin = plan.annex_origin
    translated = BuildingPlan(
        plan.score,
        list(map(translate_line, plan.lines)),
        [placement.translate(dx, dy) for placement in plan.placements],
        [apron.translate(dx, dy) for apron in plan.aprons],
        tuple(map(translate_line, plan.wide_lines)),
        _translate_spaces(plan.prebuilt, dx, dy),
        origin._replace(start=(origin.start[0] + dx, origin.start[1] + dy)) if origin else None,
    )
    return translated, (dx, dy), (bounds.width, bounds.height)


def _translate_spaces(spaces: Sequence[SpaceBuilder], dx: int, dy: int) -> tuple[SpaceBuilder, ...]:
    """Return translated copies of `spaces`, in which each parent precedes its side rooms."""
    copies: dict[SpaceBuilder, SpaceBuilder] = {}
    for space in spaces:
        target = space.door_target
        copies[space] = replace(
            space,
            polygon=shapely.transform(space.polygon, lambda p: np.add(p, (dx, dy)).round(3)),
            parent_room=copies[space.parent_room] if space.parent_room else None,
            door_target=(target[0] + dx, target[1] + dy) if target else None,
        )
    return tuple(copies.values())


def build_suite_rooms(
    placement: SuitePlacement, access_rects: list[Rect], rng: random.Random
) -> list[SpaceBuilder]:
    """Return the main room of `placement`, then its side rooms."""
    suite = placement.request.suite
    main_room, *side_rooms = (
        create_room_builder(room, polygon, suite.module, suite.district)
        for room, polygon in zip(
            suite.rooms, divide_suite(placement, access_rects, rng), strict=True
        )
    )
    main_room.exit_direction = (
        placement.back_direction if placement.request.has_exterior_door else None
    )
    for side_room in side_rooms:
        side_room.parent_room = main_room
    return [main_room, *side_rooms]


def shape_exposed_corners(
    rooms: list[SpaceBuilder], occupied_rects: Iterable[Rect], frame: Cell, rng: random.Random
) -> None:
    """Chamfer or round the corners of `rooms` that touch no other of `occupied_rects`."""
    occupancy = OccupancyGrid(*frame)
    for rect in occupied_rects:
        occupancy.mark_occupied(rect)
    shape_corners(rooms, occupancy, rng)


def build_corridors(
    lines: list[GridSegment],
    inner_lines: list[GridSegment],
    rooms: list[SpaceBuilder],
    reserved: list[Rect],
    rng: random.Random,
    wide_lines: Sequence[GridSegment] = (),
) -> list[SpaceBuilder]:
    """Return corridors with hubs where `inner_lines` meet, and alcoves outside `reserved`."""
    wide_rects = [compute_wide_corridor_rect(line).expand(1) for line in wide_lines]
    hubs = carve_hubs(lines, inner_lines, rooms, rng, wide_rects)
    corridors = build_corridor_spaces(lines, hubs, "corridor", wide_lines)
    add_alcoves(corridors, rooms, reserved, rng)
    return corridors


def count_corridor_loops(corridors: list[SpaceBuilder], rooms: list[SpaceBuilder]) -> int:
    """Return the number of corridor loops that enclose a room or run through a route hall."""
    network = shapely.union_all([builder.polygon for builder in corridors])
    parts = shapely.get_parts(network)
    halls = [room.polygon for room in rooms if room.is_route_hall]
    hall_door_count = sum(int(shapely.intersects(hall, parts).sum()) for hall in halls)
    hall_loop_count = hall_door_count - len(halls) - len(parts) + 1 if halls else 0
    holes = [
        shapely.Polygon(hole) for part in shapely.get_parts(network) for hole in part.interiors
    ]
    room_points = shapely.MultiPoint([builder.polygon.representative_point() for builder in rooms])
    return hall_loop_count + sum(hole.intersects(room_points) for hole in holes)
