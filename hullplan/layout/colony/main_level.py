"""Layout of a colony's main level, from the best building plan that every pass can complete."""

import contextlib
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import shapely

from hullplan.geometry.points import Point
from hullplan.geometry.rects import (
    COMPASS_NAMES,
    Cell,
    GridSegment,
    Rect,
    compute_corridor_rect,
    reverse_direction,
)
from hullplan.layout.colony.concourse import widen_main_corridor
from hullplan.layout.colony.linked_plans import OUTLINE_STYLES, generate_linked_plans
from hullplan.layout.colony.outbuildings import Outbuilding, place_outbuildings
from hullplan.layout.colony.rock_mass import build_rock_hull
from hullplan.layout.passes.corridors import (
    build_corridor_spaces,
    build_runs,
    compute_wide_corridor_rect,
    merge_collinear_lines,
)
from hullplan.layout.passes.hull import build_hull, create_octagon
from hullplan.layout.passes.openings import OpeningPlacer
from hullplan.layout.passes.placement import SuitePlacement, create_placement_requests
from hullplan.layout.passes.space_builder import SpaceBuilder, create_room_builder, number_rooms
from hullplan.layout.planner.plans import (
    BuildingPlan,
    compute_occupied_mask,
    estimate_division_side,
    generate_ranked_plans,
    list_plan_rects,
    place_suites,
)
from hullplan.layout.planner.skeleton import CorridorSkeleton, build_skeleton
from hullplan.layout.planner.spaces import (
    build_corridors,
    build_first_feasible,
    build_suite_rooms,
    count_corridor_loops,
    shape_exposed_corners,
    translate_to_origin,
)
from hullplan.layout.planner.voids import VOID_PURPOSE, add_voids, compute_void_rects
from hullplan.model.base import create_rng
from hullplan.model.errors import NoFitError
from hullplan.model.level_transform import transform_level
from hullplan.model.programme import SINGLE_ROW_DIVISIONS, Programme
from hullplan.model.site import CentreLine, Level, Opening
from hullplan.rules.settlement.construction import requires_single_building

_WORKING_MARGIN = 4  # squares around the buildings during layout; the map is cropped afterwards
_MAP_MARGIN = 2  # squares of open ground at each edge of the map
_FRAME_GROUP_SIZE = 4
_MAX_EXTRA_PLANS = 2
_TARGET_COVERAGE = 0.42
_COVERAGE_WEIGHT = 4
_ZONES_PER_LOOP = 20
_MAX_DEAD_END_DOOR_DISTANCE = 3


class _IndoorSpaces(NamedTuple):
    rooms: list[SpaceBuilder]
    voids: list[SpaceBuilder]
    corridors: list[SpaceBuilder]


def lay_out_colony(programme: Programme, seed: str) -> Level:
    """Return the unfurnished main level of `programme`. Raise NoFitError if no plan fits."""
    if programme.construction in OUTLINE_STYLES and not requires_single_building(programme):
        plans = generate_linked_plans(programme, _compute_loop_count(programme), seed)
        plans = _rank_by_frame(programme, plans, 1)
    else:
        plans = map(widen_main_corridor, _generate_block_plans(programme, seed))
        plans = _rank_by_frame(programme, plans, _FRAME_GROUP_SIZE)
    return build_first_feasible(plans, partial(_build_main_level, programme, seed), seed)


def _compute_loop_count(programme: Programme) -> int:
    """Return the number of loops that a colony needs."""
    if programme.size == "small":
        return 1
    return max(1, sum(programme.zones.values()) // _ZONES_PER_LOOP)


def _generate_block_plans(programme: Programme, seed: str) -> Iterator[BuildingPlan]:
    """Yield candidate plans for a single building, the best of each batch first."""
    requests = create_placement_requests(
        [suite for suite in programme.suites if suite.access != "outdoor"]
    )
    side = estimate_division_side(requests, programme.divisions)

    def build_candidate(side: float, rng: random.Random) -> BuildingPlan:
        count = len(requests)
        dead_end_count = 0 if count < 10 else rng.randint(0, 2) if count < 30 else rng.randint(3, 5)
        skeleton = build_skeleton(programme.divisions, side, dead_end_count, rng)
        plan = place_suites(skeleton, requests, rng, require_loop=not programme.sparse)
        if programme.divisions == SINGLE_ROW_DIVISIONS:
            return plan
        return plan._replace(
            score=plan.score + _score_colony_plan(programme, skeleton, plan.placements)
        )

    return generate_ranked_plans(
        build_candidate, side, min(32, max(12, 1000 // len(requests))), seed
    )


def _score_colony_plan(
    programme: Programme, skeleton: CorridorSkeleton, placements: list[SuitePlacement]
) -> float:
    """Score the match to the footprint, and housing near a mess hall and far from power."""
    bounds, occupied = compute_occupied_mask(skeleton, placements)
    rows = np.arange(bounds.height) * 3 // bounds.height
    columns = np.arange(bounds.width) * 3 // bounds.width
    ideal = np.array([[mark == "#" for mark in row] for row in programme.divisions])[rows][
        :, columns
    ]
    actual = occupied[bounds.slices]
    similarity = (actual & ideal).sum() / (actual | ideal).sum()
    notch_coverage = (actual & ~ideal).sum() / max(1, (~ideal).sum())

    power = [
        placement.rect.expand(3)
        for placement in placements
        if placement.request.suite.module == "PS"
    ]
    housing = [placement.rect for placement in placements if placement.request.suite.module == "HO"]
    noise_count = sum(plant.intersects(rect) for plant in power for rect in housing)
    messes = [
        placement.rect.expand(3)
        for placement in placements
        if placement.request.suite.module == "MH"
    ]
    is_near_mess = any(mess.intersects(rect) for mess in messes for rect in housing)
    return float(
        2 * similarity - 1.6 * notch_coverage - 0.08 * min(noise_count, 3) + 0.08 * is_near_mess
    )


def _rank_by_frame(
    programme: Programme, plans: Iterator[BuildingPlan], min_group_size: int
) -> Iterator[BuildingPlan]:
    """Yield `plans` in groups, each ordered by score and by how well it fills its frame.

    The group of a small colony grows a little while none of its plans fills the frame well.
    """
    extra_count = _MAX_EXTRA_PLANS if programme.size == "small" else 0
    group: list[tuple[BuildingPlan, float]] = []

    def rank_group() -> list[BuildingPlan]:
        ranked = sorted(group, key=lambda entry: -entry[0].score - _COVERAGE_WEIGHT * entry[1])
        return [plan for plan, _ in ranked]

    for plan in plans:
        with contextlib.suppress(NoFitError):
            group.append((plan, _estimate_coverage(plan, place_outbuildings(programme, plan))))
        is_filled = any(coverage >= _TARGET_COVERAGE for _, coverage in group)
        if len(group) >= min_group_size + (0 if is_filled else extra_count):
            yield from rank_group()
            group.clear()
    yield from rank_group()


def _estimate_coverage(plan: BuildingPlan, outbuildings: list[Outbuilding]) -> float:
    """Return about what fraction of the map will be floor."""
    rects, outbuilding_rects = list_plan_rects(plan), _list_outbuilding_rects(outbuildings)
    area = sum(space.polygon.area for space in plan.prebuilt) or sum(rect.area for rect in rects)
    area += sum(outbuilding.placement.rect.area for outbuilding in outbuildings)
    return area / Rect.from_union(rects + outbuilding_rects).expand(_MAP_MARGIN).area


def _build_main_level(
    programme: Programme, seed: str, plan: BuildingPlan, rng: random.Random
) -> Level:
    plan, outbuildings, frame = _translate_colony_to_origin(
        plan, place_outbuildings(programme, plan)
    )
    annex = next((o for o in outbuildings if o.placement.request.suite.module == "annex"), None)
    annex_corridor = []
    if annex and programme.annex_connection == "corridor":
        # It joins the centre line of the corridor that it leaves, or stops at the wall of a hall.
        start = shapely.Point(annex.route[0])
        halls = (space for space in plan.prebuilt if space.is_route_hall)
        leaves_hall = any(hall.polygon.intersects(start) for hall in halls)
        annex_corridor = annex.compute_route_lines(1 if leaves_hall else -1)
    lines = merge_collinear_lines(plan.lines + annex_corridor)
    annex_rooms = _build_annex_rooms(annex, bool(annex_corridor), rng) if annex else []
    if plan.prebuilt:
        rooms, voids, corridors = _collect_module_spaces(
            plan, lines, annex, annex_rooms, frame, rng
        )
    else:
        rooms, voids, corridors = _build_block_spaces(
            plan, lines, outbuildings, annex_rooms, frame, seed, rng
        )
    _assign_airlock_names(rooms)
    pads = [
        builder
        for outbuilding in outbuildings
        if outbuilding is not annex
        for builder in _build_landing_pad(outbuilding)
    ]

    builders = rooms + corridors + pads
    is_excavated = programme.construction == "rock"
    # Modules stand apart, so the gaps between them stay open.
    hull = (
        build_hull(builders + voids, gap_fill_radius=0)
        if plan.prebuilt
        else build_hull(builders + voids)
    )
    openings = OpeningPlacer("main", builders, hull, frame, rng)
    openings.connect_corridors(bulkhead_fraction=0.55 if plan.prebuilt else 0.4)
    openings.place_main_doors()
    openings.place_exterior_doors()
    openings.place_secondary_doors(
        _compute_loop_count(programme) - count_corridor_loops(corridors, rooms),
        required=not programme.sparse,
    )
    openings.place_rear_exit(annex_rooms)
    runs = build_runs(lines, "corridor")
    if annex_corridor or plan.prebuilt or plan.wide_lines:
        _validate_dead_end_doors(runs, openings.placed, rooms)
    limits = _compute_map_limits(builders + voids, outbuildings, frame)
    if is_excavated:
        open_rects = _list_outbuilding_rects([o for o in outbuildings if o is not annex])
        open_rects += annex.compute_route_rects() if annex and not annex_corridor else []
        hull = build_rock_hull(
            builders + voids, openings.list_outer_doors(), open_rects, limits, rng
        )
    else:
        openings.place_windows()
        if plan.prebuilt:
            openings.place_facet_windows(shapely.union_all([shell.to_polygon() for shell in hull]))
    room_numbers = number_rooms(builders)
    road = annex if programme.annex_connection == "track" else None
    level = Level(
        id="main",
        name="Main level",
        kind="floor",
        height=0,
        frame=frame,
        hull=hull,
        spaces=tuple(builder.build_space(room_numbers.get(builder)) for builder in builders),
        openings=tuple(openings.placed),
        runs=runs + _build_vehicle_tracks(plan, road, frame),
        is_excavated=is_excavated,
    )
    return _crop_level(level, limits)


def _build_annex_rooms(
    annex: Outbuilding, is_covered: bool, rng: random.Random
) -> list[SpaceBuilder]:
    rooms = build_suite_rooms(annex.placement, annex.compute_route_rects(), rng)
    rooms[0].door_target = annex.route[-1]
    rooms[0].exit_direction = (
        None if is_covered else reverse_direction(annex.placement.back_direction)
    )
    return rooms


def _list_annex_rects(outbuildings: Sequence[Outbuilding]) -> list[Rect]:
    """Return the annex and the last leg of its route, which its corners must not obstruct."""
    return [
        rect
        for outbuilding in outbuildings
        if outbuilding.placement.request.suite.module == "annex"
        for rect in (outbuilding.placement.rect, outbuilding.compute_route_rects()[-1])
    ]


def _collect_module_spaces(
    plan: BuildingPlan,
    lines: list[GridSegment],
    annex: Outbuilding | None,
    annex_rooms: list[SpaceBuilder],
    frame: Cell,
    rng: random.Random,
) -> _IndoorSpaces:
    """Return the prebuilt spaces of a linked colony, with its tubes and its annex."""
    shape_exposed_corners(annex_rooms, _list_annex_rects([annex] if annex else []), frame, rng)
    cores = [space for space in plan.prebuilt if space.kind == "corridor"]
    return _IndoorSpaces(
        [space for space in plan.prebuilt if space.room] + annex_rooms,
        [space for space in plan.prebuilt if space.purpose == VOID_PURPOSE],
        build_corridor_spaces(lines, [], "corridor", prebuilt=cores),
    )


def _build_block_spaces(
    plan: BuildingPlan,
    lines: list[GridSegment],
    outbuildings: list[Outbuilding],
    annex_rooms: list[SpaceBuilder],
    frame: Cell,
    seed: str,
    rng: random.Random,
) -> _IndoorSpaces:
    """Return the spaces of a colony that is a single building, with its annex."""
    corridor_rects = [
        *map(compute_corridor_rect, lines),
        *map(compute_wide_corridor_rect, plan.wide_lines),
    ]
    rooms = [
        builder
        for placement in plan.placements
        for builder in build_suite_rooms(placement, corridor_rects, rng)
    ] + annex_rooms
    path_rects = [
        rect.expand(1) for outbuilding in outbuildings for rect in outbuilding.compute_route_rects()
    ]
    reserved = path_rects + [outbuilding.placement.rect.expand(4) for outbuilding in outbuildings]
    voids = add_voids(plan, rooms, corridor_rects, reserved, frame, create_rng(seed, "voids"))
    occupied_rects = (
        corridor_rects
        + [placement.rect for placement in plan.placements]
        + _list_annex_rects(outbuildings)
        + compute_void_rects(voids)
    )
    shape_exposed_corners(rooms + voids, occupied_rects, frame, rng)
    inner_lines, no_alcove_rects = merge_collinear_lines(plan.lines), plan.aprons + path_rects
    corridors = build_corridors(
        lines, inner_lines, rooms + voids, no_alcove_rects, rng, plan.wide_lines
    )
    return _IndoorSpaces(rooms, voids, corridors)


def _compute_map_limits(
    spaces: Sequence[SpaceBuilder],
    outbuildings: Sequence[Outbuilding],
    frame: Cell,
) -> Rect:
    """Return the part of `frame` that the map shows: all that is built, with a narrow margin."""
    built = Rect.from_shape(shapely.GeometryCollection([space.polygon for space in spaces]))
    left, top, right, bottom = Rect.from_union(
        [
            built.expand(_MAP_MARGIN),
            *(rect.expand(1) for rect in _list_outbuilding_rects(outbuildings)),
        ]
    )
    return Rect(max(left, 0), max(top, 0), min(right, frame[0]), min(bottom, frame[1]))


def _crop_level(level: Level, limits: Rect) -> Level:
    """Return `level` cropped to `limits`. A track that leaves them ends on the new edge."""

    def translate_point(point: Point) -> Point:
        x = min(max(point[0] - limits.left, 0), limits.width)
        y = min(max(point[1] - limits.top, 0), limits.height)
        return round(float(x), 3), round(float(y), 3)

    return transform_level(level, (limits.width, limits.height), translate_point)


def _list_outbuilding_rects(outbuildings: Sequence[Outbuilding]) -> list[Rect]:
    return [
        rect
        for outbuilding in outbuildings
        for rect in (outbuilding.placement.rect, *outbuilding.compute_route_rects())
    ]


def _validate_dead_end_doors(
    runs: Sequence[CentreLine], openings: Sequence[Opening], rooms: list[SpaceBuilder]
) -> None:
    """Raise NoFitError if a dead end has no door nearby, as when the annex corridor took it."""
    room_ids = {room.id for room in rooms}
    doors = shapely.MultiLineString(
        [door.endpoints for door in openings if room_ids.intersection(door.spaces)]
    )
    endpoint_counts = Counter(point for run in runs for point in (run.points[0], run.points[-1]))
    dead_ends = [point for point, count in endpoint_counts.items() if count == 1]
    if not all(
        doors.dwithin(shapely.Point(dead_end), _MAX_DEAD_END_DOOR_DISTANCE)
        for dead_end in dead_ends
    ):
        raise NoFitError


def _translate_colony_to_origin(
    plan: BuildingPlan, outbuildings: list[Outbuilding]
) -> tuple[BuildingPlan, list[Outbuilding], tuple[int, int]]:
    """Return `plan` and `outbuildings` translated to the map's origin, and the map size."""
    rects = _list_outbuilding_rects(outbuildings)
    plan, (dx, dy), frame = translate_to_origin(plan, _WORKING_MARGIN, rects)
    translated = [
        Outbuilding(o.placement.translate(dx, dy), [(x + dx, y + dy) for x, y in o.route])
        for o in outbuildings
    ]
    return plan, translated, frame


def _assign_airlock_names(rooms: list[SpaceBuilder]) -> None:
    """Name a pair of airlocks by compass direction, or by position if both face the same way."""
    airlocks = [
        builder for builder in rooms if builder.purpose == "airlock" and builder.exit_direction
    ]
    airlocks.sort(key=lambda builder: builder.polygon.bounds)
    if len(airlocks) != 2:
        return
    a, b = airlocks
    for builder, other in ((a, b), (b, a)):
        assert builder.exit_direction
        facing = builder.exit_direction
        if facing == other.exit_direction:
            axis = abs(facing[0])
            sign = 1 if builder.polygon.bounds[axis] > other.polygon.bounds[axis] else -1
            facing = (0, sign) if axis else (sign, 0)
        builder.name = f"{COMPASS_NAMES[facing]} airlock"


def _build_landing_pad(pad: Outbuilding) -> list[SpaceBuilder]:
    """Return the outdoor spaces of a landing pad and its walkway."""
    suite = pad.placement.request.suite
    deck = create_room_builder(
        suite.rooms[0], create_octagon(pad.placement.rect), suite.module, suite.district
    )
    deck.kind = "outdoor"
    path = shapely.union_all([rect.to_polygon() for rect in pad.compute_route_rects()])
    assert isinstance(path, shapely.Polygon)
    return [deck, SpaceBuilder("walkway", "outdoor", "walkway", "Walkway", path)]


def _build_vehicle_tracks(
    plan: BuildingPlan, annex: Outbuilding | None, frame: tuple[int, int]
) -> tuple[CentreLine, ...]:
    """Return the road to `annex`, and a track from each other garage door to the map's edge."""
    routes = [annex.route] if annex else []
    for placement in plan.placements:
        back_face = placement.rect.get_face(placement.back_direction)
        door = back_face.compute_point(back_face.length // 2)
        if placement.request.suite.rooms[0].purpose == "garage" and all(
            route[0] != door for route in routes
        ):
            x, y = back_face.compute_point(back_face.length // 2, max(frame))
            routes.append([door, (min(max(x, 0), frame[0]), min(max(y, 0), frame[1]))])
    return tuple(
        CentreLine(kind="track", points=tuple((float(x), float(y)) for x, y in route))
        for route in routes
    )
