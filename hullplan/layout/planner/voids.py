"""Service voids: solid blocks of plant with the sizes, shapes and positions of secret rooms.

A void is inside the hull but is not a space. Each secret room replaces one, so the number of
blocks on the players' map does not depend on the number of secret rooms. Voids may adjoin each
other exactly as they may adjoin a secret room, so a merged block reveals nothing.
"""

import itertools
import random
from collections.abc import Sequence

import numpy as np
import shapely
from msgspec.structs import replace
from numpy.lib.stride_tricks import sliding_window_view

from hullplan.geometry.rects import DIRECTIONS, Cell, Rect
from hullplan.layout.passes.placement import OccupancyGrid, SuitePlacement, divide_suite
from hullplan.layout.passes.space_builder import SpaceBuilder
from hullplan.layout.planner.plans import BuildingPlan
from hullplan.model.errors import NoFitError
from hullplan.model.programme import ProgrammeRoom, Suite

VOID_PURPOSE = "void"

_ROOMS_PER_VOID = 14
_MIN_LINKED_HALL_SQUARES = 30
_SIDE_VOID_FRACTION = 0.4  # cut from a main room, like a vault; the rest adjoin walls
_SIDE_VOID_SQUARES = (12, 14, 14, 16, 18)
_MIN_HALL_SQUARES = 60
_WALL_VOID_SIZES = ((3, 4), (4, 4), (4, 4), (4, 4), (4, 5), (4, 5), (4, 6), (5, 5), (5, 6))
_FRAME_MARGIN = 4


def add_voids(
    plan: BuildingPlan,
    rooms: Sequence[SpaceBuilder],
    corridors: list[Rect],
    reserved: Sequence[Rect],
    frame: Cell,
    rng: random.Random,
) -> list[SpaceBuilder]:
    """Return the voids of `plan`, none in `reserved`. Halls in `rooms` may lose floor to them."""
    void_count = _roll_void_count([builder.room for builder in rooms if builder.room], rng)
    occupancy, blocked = OccupancyGrid(*frame), OccupancyGrid(*frame)
    for rect in (*corridors, *(placement.rect for placement in plan.placements)):
        occupancy.mark_occupied(rect)
    for rect in (*plan.aprons, *reserved):
        blocked.mark_occupied(rect)
    for placement in plan.placements:
        # A dome needs free corners, and a command centre or a pod bay needs its outer walls.
        if placement.request.is_dome or placement.request.suite.access in ("view", "private"):
            blocked.mark_occupied(placement.rect.expand(3))
    rooms_by_id = {builder.id: builder for builder in rooms}
    candidates = [
        placement for placement in plan.placements if _can_hold_void(placement, rooms_by_id)
    ]
    rng.shuffle(candidates)
    voids: list[SpaceBuilder] = []
    for _ in range(void_count):
        void_rect = None
        if candidates and rng.random() < _SIDE_VOID_FRACTION:
            void_rect = _cut_side_void(candidates.pop(), rooms_by_id, corridors, rng)
        if void_rect := void_rect or _find_wall_position(occupancy, blocked, rng):
            occupancy.mark_occupied(void_rect)
            voids.append(create_void(void_rect.to_polygon()))
    return voids


def add_void_side_rooms(suites: Sequence[Suite], rng: random.Random) -> list[Suite]:
    """Return `suites` with a side room of `VOID_PURPOSE` in some halls that have no secret room."""
    void_count = _roll_void_count([room for suite in suites for room in suite.rooms], rng)
    indices = [
        index
        for index, suite in enumerate(suites)
        if _accepts_side_void(suite) and suite.rooms[0].squares >= _MIN_LINKED_HALL_SQUARES
    ]
    result = list(suites)
    for index in rng.sample(indices, max(0, min(len(indices), void_count - 1))):
        suite = suites[index]
        void = replace(suite.rooms[0], purpose=VOID_PURPOSE, squares=rng.choice(_SIDE_VOID_SQUARES))
        result[index] = replace(suite, rooms=(*suite.rooms, void))
    return result


def create_void(outline: shapely.Polygon) -> SpaceBuilder:
    return SpaceBuilder(VOID_PURPOSE, "room", VOID_PURPOSE, "Void", outline)


def _roll_void_count(rooms: Sequence[ProgrammeRoom], rng: random.Random) -> int:
    """Return how many voids to add to `rooms`. Each secret room takes the place of one."""
    return rng.randint(2, 3) + len(rooms) // _ROOMS_PER_VOID - sum(room.secret for room in rooms)


def _accepts_side_void(suite: Suite) -> bool:
    main_room = suite.rooms[0]
    return (
        suite.access == "inner"
        and not (main_room.people or main_room.dome)
        and not any(room.is_constrained or room.secret for room in suite.rooms)
    )


def compute_void_rects(voids: Sequence[SpaceBuilder]) -> list[Rect]:
    return [Rect.from_shape(void.polygon) for void in voids]


def _can_hold_void(placement: SuitePlacement, rooms_by_id: dict[str, SpaceBuilder]) -> bool:
    main_room, *side_rooms = placement.request.suite.rooms
    return (
        main_room.id in rooms_by_id
        and _accepts_side_void(placement.request.suite)
        and rooms_by_id[main_room.id].polygon.area >= _MIN_HALL_SQUARES
        and rooms_by_id[main_room.id].polygon.envelope.area <= placement.rect.area
        and all(room.id in rooms_by_id for room in side_rooms)
        and (bool(side_rooms) or rooms_by_id[main_room.id].polygon.area == placement.rect.area)
    )


def _cut_side_void(
    placement: SuitePlacement,
    rooms_by_id: dict[str, SpaceBuilder],
    corridors: list[Rect],
    rng: random.Random,
) -> Rect | None:
    """Divide `placement` again with one more side room, and return its rectangle or None."""
    rooms = placement.request.suite.rooms
    extra_room = replace(rooms[0], squares=rng.choice(_SIDE_VOID_SQUARES))
    request = replace(
        placement.request, suite=replace(placement.request.suite, rooms=(*rooms, extra_room))
    )
    try:
        *outlines, void = divide_suite(placement._replace(request=request), corridors, rng)
    except NoFitError:
        return None
    if outlines[0].area < 0.75 * rooms[0].squares:
        return None
    for room, outline in zip(rooms, outlines, strict=True):
        rooms_by_id[room.id].polygon = outline
    return Rect.from_shape(void)


def _find_wall_position(
    occupancy: OccupancyGrid, blocked: OccupancyGrid, rng: random.Random
) -> Rect | None:
    """Return a free rectangle that shares much of its perimeter with `occupancy`, or None."""
    unavailable = np.ones_like(occupancy.occupied)
    interior = (slice(_FRAME_MARGIN, -_FRAME_MARGIN),) * 2
    unavailable[interior] = (occupancy.occupied | blocked.occupied)[interior]
    candidates = []
    for width, depth in sorted(set(itertools.permutations(rng.choice(_WALL_VOID_SIZES)))):
        is_free = ~sliding_window_view(unavailable[1:-1, 1:-1], (depth, width)).any(axis=(2, 3))
        windows = sliding_window_view(occupancy.occupied, (depth + 2, width + 2))
        contact = windows[:, :, [0, -1], 1:-1].sum(axis=(2, 3))
        contact += windows[:, :, 1:-1, [0, -1]].sum(axis=(2, 3))
        for top, left in np.argwhere(is_free & (contact >= min(width, depth))).tolist():
            score = contact[top, left] / (2 * (width + depth)) + rng.uniform(0, 0.2)
            candidates.append((score, Rect(left + 1, top + 1, left + 1 + width, top + 1 + depth)))
    ranked = (rect for _, rect in sorted(candidates, reverse=True))
    return next((rect for rect in ranked if not _has_narrow_gap(rect, occupancy)), None)


def _has_narrow_gap(rect: Rect, occupancy: OccupancyGrid) -> bool:
    """Return whether `rect` faces `occupancy` across a gap that the hull would add to the void."""
    sides = map(rect.get_face, DIRECTIONS)
    gaps = (
        gap
        for side in sides
        for gap in occupancy.measure_free_depths(side, 0, side.length, _FRAME_MARGIN)
    )
    return any(0 < gap < _FRAME_MARGIN for gap in gaps)
