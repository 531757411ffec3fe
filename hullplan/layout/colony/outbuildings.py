"""Placement of a colony's detached structures: the landing pad and the annex (C24)."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hullplan.geometry.rects import (
    DIRECTIONS,
    Cell,
    GridSegment,
    Rect,
    WallFace,
    compute_corridor_rect,
    reverse_direction,
)
from hullplan.layout.passes.placement import (
    APRON_LENGTH,
    OccupancyGrid,
    SuitePlacement,
    create_placement_requests,
)
from hullplan.layout.planner.plans import BuildingPlan, list_plan_rects
from hullplan.model.errors import NoFitError
from hullplan.model.programme import Programme, Suite

_MIN_BUILDING_GAP = 4  # squares between the annex and any other building
_MIN_PAD_GAP = 2
_MAX_CORRIDOR_ORIGINS = 24


class Outbuilding(NamedTuple):
    """A detached structure, and the route to it from the main building."""

    placement: SuitePlacement
    route: list[Cell]  # from the building's wall to the middle of the structure's front

    def compute_route_rects(self) -> list[Rect]:
        """Return the route as rectangles two squares wide that stop at both walls."""
        return [compute_corridor_rect(line) for line in self.compute_route_lines(1)]

    def compute_route_lines(self, start_offset: int) -> list[GridSegment]:
        """Return the centre line, from `start_offset` squares out to one before the structure."""
        first, *middle, last = self.route
        second = self.route[1]
        dx, dy = (int(np.sign(b - a)) for a, b in zip(first, second, strict=True))
        direction = self.placement.back_direction
        endpoints = (
            (first[0] + start_offset * dx, first[1] + start_offset * dy),
            (last[0] - direction[0], last[1] - direction[1]),
        )
        return list(itertools.pairwise([endpoints[0], *middle, endpoints[1]]))


def place_outbuildings(programme: Programme, plan: BuildingPlan) -> list[Outbuilding]:
    """Place each outdoor suite where it enlarges the map least, or raise NoFitError."""
    occupied_rects = list_plan_rects(plan)
    bounds = building = Rect.from_union(occupied_rects)
    occupancy = OccupancyGrid(bounds.right + 80, bounds.bottom + 80)
    for rect in occupied_rects:
        occupancy.mark_occupied(rect)
    # A vehicle bay needs its whole apron; an airlock needs only three squares.
    door_suites = [
        placement for placement in plan.placements if placement.request.has_exterior_door
    ]
    aprons = [
        back_face.compute_rect(
            0, back_face.length, 0, APRON_LENGTH if placement.request.suite.access == "bay" else 3
        )
        for placement in door_suites
        for back_face in [placement.rect.get_face(placement.back_direction)]
    ]
    outbuildings: list[Outbuilding] = []
    for suite in (suite for suite in programme.suites if suite.access == "outdoor"):
        is_covered = suite.module == "annex" and programme.annex_connection == "corridor"
        origins = (
            _iter_corridor_origins(plan, occupancy)
            if is_covered
            else _iter_door_origins(door_suites, suite, outbuildings)
        )
        candidates = []
        for origin, cost in origins:
            for outbuilding in _iter_candidates(suite, origin, is_covered):
                frame = Rect.from_union(
                    [
                        bounds,
                        outbuilding.placement.rect,
                        Rect.from_points(outbuilding.route).expand(1),
                    ]
                )
                route_length = sum(
                    math.dist(a, b) for a, b in itertools.pairwise(outbuilding.route)
                )
                # An annex in a notch would obscure the footprint.
                is_in_notch = suite.module == "annex" and outbuilding.placement.rect.intersects(
                    building
                )
                candidates.append(
                    (
                        frame.area / bounds.area + route_length / 250 + cost + 0.04 * is_in_notch,
                        outbuilding,
                    )
                )
        candidates.sort(key=lambda candidate: candidate[0])
        fitting = (o for _, o in candidates if _is_position_free(o, occupancy, aprons, is_covered))
        if (best := next(fitting, None)) is None:
            raise NoFitError
        outbuildings.append(best)
        bounds = Rect.from_union([bounds, best.placement.rect])
        for rect in (best.placement.rect, *best.compute_route_rects()):
            occupancy.mark_occupied(rect)
    return outbuildings


def _iter_door_origins(
    door_suites: list[SuitePlacement], suite: Suite, placed: list[Outbuilding]
) -> Iterator[tuple[WallFace, float]]:
    """Yield the midpoint of each unused exterior door that can serve `suite`, with its cost."""
    for placement in door_suites:
        back_face = placement.rect.get_face(placement.back_direction)
        origin = back_face._replace(start=back_face.compute_point(back_face.length // 2))
        purpose = placement.request.suite.rooms[0].purpose
        is_suitable = purpose == "airlock" or (purpose == "garage" and suite.module == "annex")
        if is_suitable and all(outbuilding.route[0] != origin.start for outbuilding in placed):
            yield (
                origin,
                0.04 * (1 - placement.request.district_rank) + 0.03 * (purpose == "airlock"),
            )


def _iter_corridor_origins(
    plan: BuildingPlan, occupancy: OccupancyGrid
) -> Iterator[tuple[WallFace, float]]:
    """Yield free points of outer corridor wall with their costs, nearest the industry first."""
    if plan.annex_origin:
        yield plan.annex_origin, 0
        return
    industry_centre = max(
        plan.placements, key=lambda placement: placement.request.district_rank
    ).rect.centre
    origins = []
    for line, normal in itertools.product(plan.lines, DIRECTIONS):
        side = compute_corridor_rect(line).get_face(normal)
        for u in range(1, side.length):
            if occupancy.is_free(side.compute_rect(u - 1, u + 1, 0, 14)):
                origins.append(
                    (
                        side._replace(start=side.compute_point(u)),
                        math.dist(side.compute_point(u), industry_centre) / 600,
                    )
                )
    origins.sort(key=lambda origin: origin[1])
    yield from origins[:: 1 + len(origins) // _MAX_CORRIDOR_ORIGINS]


def _iter_candidates(suite: Suite, origin: WallFace, is_covered: bool) -> Iterator[Outbuilding]:
    """Yield positions straight ahead of `origin` and, unless `is_covered`, round bends."""
    (request,) = create_placement_requests([suite])
    if suite.module == "annex" and not request.is_dome:
        half_width = round(math.sqrt(request.area * 1.25) / 2)
        depth = round(request.area / (2 * half_width))
    else:
        half_width = round(math.sqrt(request.area * 1.2) / 2)
        depth = 2 * half_width
    for distance in (2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25):
        corner = origin.compute_point(0, distance)
        ahead = origin._replace(start=corner)
        yield Outbuilding(
            SuitePlacement(
                request, ahead.compute_rect(-half_width, half_width, 0, depth), origin.normal
            ),
            [origin.start, corner],
        )
        if is_covered or distance in (2, 5):
            continue
        for direction, leg_length in itertools.product(
            (origin.tangent, reverse_direction(origin.tangent)), (4, 7, 10, 13, 17, 21)
        ):
            end = (corner[0] + leg_length * direction[0], corner[1] + leg_length * direction[1])
            rect = WallFace(end, origin.normal, direction, 0).compute_rect(
                -half_width, half_width, 0, depth
            )
            yield Outbuilding(SuitePlacement(request, rect, direction), [origin.start, corner, end])
            if distance == 3 and leg_length > half_width:
                # Return alongside the building, into a notch of its footprint.
                back = reverse_direction(origin.normal)
                for return_length in (3, 6, 10):
                    front = WallFace(
                        origin.compute_point(0, distance - return_length), direction, back, 0
                    )
                    front = front._replace(start=front.compute_point(leg_length))
                    rect = front.compute_rect(-half_width, half_width, 0, depth)
                    route = [origin.start, corner, end, front.start]
                    yield Outbuilding(SuitePlacement(request, rect, back), route)


def _is_position_free(
    outbuilding: Outbuilding, occupancy: OccupancyGrid, aprons: list[Rect], is_covered: bool
) -> bool:
    rect = outbuilding.placement.rect
    is_annex = outbuilding.placement.request.suite.module == "annex"
    if not occupancy.is_free(rect.expand(_MIN_BUILDING_GAP if is_annex else _MIN_PAD_GAP)):
        return False
    first_leg, *later_legs = legs = outbuilding.compute_route_rects()
    obstacles = [apron for apron in aprons if is_covered or not apron.intersects(first_leg)]
    return (
        occupancy.is_free(first_leg)
        and all(occupancy.is_free(leg.expand(2)) for leg in later_legs)
        and not any(
            apron.intersects(part) for apron in obstacles for part in (rect.expand(1), *legs)
        )
    )
