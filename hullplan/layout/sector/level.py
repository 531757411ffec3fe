"""Layout of the battle map of one facility sector, using the shared building planner."""

import random
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import shapely
from msgspec.structs import replace

from hullplan.geometry.rects import GridSegment, Rect, compute_corridor_rect
from hullplan.layout.passes.corridors import build_runs, merge_collinear_lines
from hullplan.layout.passes.hull import build_hull, create_octagon
from hullplan.layout.passes.openings import OpeningPlacer
from hullplan.layout.passes.placement import SuitePlacement, create_placement_requests
from hullplan.layout.passes.space_builder import SpaceBuilder, number_rooms
from hullplan.layout.planner.plans import BuildingPlan, list_plan_rects
from hullplan.layout.planner.spaces import (
    build_corridors,
    build_first_feasible,
    build_suite_rooms,
    count_corridor_loops,
    shape_exposed_corners,
    translate_to_origin,
)
from hullplan.layout.planner.voids import add_voids, compute_void_rects
from hullplan.layout.sector.exits import ExitRoom, compute_exit_size
from hullplan.layout.sector.skeletons import generate_sector_plans, select_sector_shape
from hullplan.layout.sector.tunnel_art import draw_exit_tunnel
from hullplan.model.base import create_rng
from hullplan.model.facility import Sector, SectorLink
from hullplan.model.programme import Suite
from hullplan.model.site import Connector, HullShell, Level, Prop
from hullplan.rules.sectors import (
    CORE_MODULE,
    format_exit_room_id,
    get_sector_definition,
)

_MAP_MARGIN = 3  # squares of rock at each edge of the map
_SPARSE_SHAPES = ("#../#../###", "###/.#./.#.", ".#./###/.#.")  # by increasing dead end count
_MIN_HULL_HOLE_AREA = 30  # in squares; a smaller hole is filled


class SectorLayout(NamedTuple):
    """An unfurnished sector.

    `level.connectors` only reserve floor; `connectors` are the real ones.
    """

    level: Level
    connectors: tuple[Connector, ...]
    fittings: tuple[Prop, ...]


def lay_out_sector(
    sector: Sector,
    suites: Sequence[Suite],
    links: Mapping[str, SectorLink],
    first_number: int,
    seed: str,
    sparse: bool = False,
) -> SectorLayout:
    """Return the layout of `sector`, with rooms numbered from `first_number`.

    A `sparse` sector has only the user's rooms and its exits.
    """
    seed = f"{seed}/{sector.id}"
    sizes = {
        format_exit_room_id(sector, sector_exit): compute_exit_size(
            sector_exit, links[sector_exit.id].style
        )
        for sector_exit in sector.exits
    }
    requests = [
        replace(request, fixed_size=sizes.get(request.suite.rooms[-1].id))
        for request in create_placement_requests(list(suites))
    ]
    direct_suite_count = sum(not suite.rooms[0].parent_id for suite in suites)
    shapes = (
        _SPARSE_SHAPES[: 1 + direct_suite_count // 5]
        if sparse
        else get_sector_definition(sector).shapes
    )
    shape = select_sector_shape(create_rng(seed, "shape").choice(shapes), requests)
    build = partial(_build_sector_layout, sector, links, shape, first_number, sparse, seed)
    return build_first_feasible(generate_sector_plans(shape, requests, seed), build, seed)


def _build_sector_layout(
    sector: Sector,
    links: Mapping[str, SectorLink],
    shape: str,
    first_number: int,
    sparse: bool,
    seed: str,
    plan: BuildingPlan,
    rng: random.Random,
) -> SectorLayout:
    plan, _, frame = translate_to_origin(plan, _MAP_MARGIN)
    lines = merge_collinear_lines(plan.lines)
    cores = [
        placement for placement in plan.placements if placement.request.suite.module == CORE_MODULE
    ]
    corridor_rects = [compute_corridor_rect(line) for line in lines] or [cores[0].rect]
    exits = {format_exit_room_id(sector, sector_exit): sector_exit for sector_exit in sector.exits}
    exit_rooms = [
        ExitRoom(sector_exit, links[sector_exit.id], placement, rng)
        for placement in plan.placements
        if (sector_exit := exits.get(placement.request.suite.rooms[-1].id))
    ]
    builders = [
        builder
        for placement in plan.placements
        if not placement.request.fixed_size
        for builder in _build_suite_spaces(placement, shape, corridor_rects, rng)
    ]
    reserved = [
        placement.rect.expand(2) for placement in plan.placements if placement.request.fixed_size
    ]
    suite_rooms = [builder for builder in builders if builder.kind == "room"]
    voids = add_voids(plan, suite_rooms, corridor_rects, reserved, frame, create_rng(seed, "voids"))
    shape_exposed_corners(
        suite_rooms + voids, list_plan_rects(plan) + compute_void_rects(voids), frame, rng
    )
    builders += [builder for exit_room in exit_rooms for builder in exit_room.builders]
    rooms = [builder for builder in builders if builder.kind == "room"]
    inner_lines = _drop_outermost_lines(lines, rng.randrange(2)) if cores else lines
    no_alcove_rects = plan.aprons + [core.rect for core in cores]
    corridors = build_corridors(lines, inner_lines, rooms + voids, no_alcove_rects, rng)
    for corridor in corridors:
        corridor.id = f"{sector.id}-{corridor.id}"
        corridor.purpose = get_sector_definition(sector).corridors or corridor.purpose
    builders += corridors

    hull = tuple(map(_fill_small_holes, build_hull(builders + voids)))
    openings = OpeningPlacer(sector.id, builders, hull, frame, rng)
    openings.connect_corridors(bulkhead_fraction=0.4)
    openings.place_main_doors()
    openings.place_secondary_doors(1 - count_corridor_loops(corridors, rooms), required=not sparse)
    room_numbers = number_rooms(builders, first_number)
    level = Level(
        id=sector.id,
        name=sector.name,
        kind="floor",
        height=0,
        frame=frame,
        hull=hull,
        spaces=tuple(builder.build_space(room_numbers.get(builder)) for builder in builders),
        openings=tuple(openings.placed),
        connectors=tuple(exit_room.create_placeholder_connector() for exit_room in exit_rooms),
        runs=build_runs(lines, "corridor") if lines else (),
        hazards=sector.hazards,
        outboard=tuple(
            part for exit_room in exit_rooms for part in draw_exit_tunnel(exit_room, frame, rng)
        ),
        area=sector.id,
        public_name=sector.public_name,
        secret=True,
    )
    fittings = tuple(prop for exit_room in exit_rooms for prop in exit_room.create_fitting_props())
    return SectorLayout(
        level, tuple(exit_room.create_connector() for exit_room in exit_rooms), fittings
    )


def _drop_outermost_lines(lines: list[GridSegment], axis: int) -> list[GridSegment]:
    """Return `lines` without the two outermost on `axis`, so that a loop's corners get no hub."""
    perpendicular = sorted((a[axis], (a, b)) for a, b in lines if a[axis] == b[axis])
    outermost = [line for _, line in perpendicular[:1] + perpendicular[-1:]]
    return [line for line in lines if line not in outermost]


def _fill_small_holes(shell: HullShell) -> HullShell:
    holes = (hole for hole in shell.holes if shapely.Polygon(hole).area >= _MIN_HULL_HOLE_AREA)
    return replace(shell, holes=tuple(holes))


def _build_suite_spaces(
    placement: SuitePlacement, shape: str, corridor_rects: list[Rect], rng: random.Random
) -> list[SpaceBuilder]:
    """Return the spaces of a suite. A core suite may become a concourse or an octagon."""
    builders = build_suite_rooms(placement, corridor_rects, rng)
    if placement.request.suite.module == CORE_MODULE:
        if shape == "concourse":
            builders[0].kind = "corridor"
        elif shape == "chambers" and not placement.request.is_dome:
            builders[0].polygon = create_octagon(placement.rect)
    return builders
