"""Generation and scoring of candidate arrangements of a building's suites."""

import bisect
import itertools
import math
import random
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from hullplan.geometry.rects import (
    COMPASS_NAMES,
    GridSegment,
    Rect,
    WallFace,
    compute_corridor_rect,
)
from hullplan.layout.passes.corridors import compute_wide_corridor_rect
from hullplan.layout.passes.placement import (
    PlacementRequest,
    SuitePlacement,
)
from hullplan.layout.passes.space_builder import SpaceBuilder
from hullplan.layout.planner.constrained_placement import place_constrained_rooms
from hullplan.layout.planner.skeleton import CorridorSkeleton, list_rect_edges
from hullplan.layout.planner.suite_placement import DistrictRanker, PerimeterPlacer, fill_block
from hullplan.model.base import create_rng
from hullplan.model.errors import NoFitError, UnmetConstraintError

_MAX_BATCHES = 40
_MAX_CONSTRAINT_FAILURES = 30  # consecutive skeletons that cannot hold the constrained rooms
_MIN_THROUGH_ROOMS = 4
_LARGE_SUITE_AREA = 70  # in squares; placed before the small rooms


class BuildingPlan(NamedTuple):
    """A scored arrangement of corridor centre lines and suites. A higher score is better."""

    score: float
    lines: list[GridSegment]
    placements: list[SuitePlacement]
    aprons: list[Rect]  # kept free in front of exterior doors
    wide_lines: tuple[GridSegment, ...] = ()  # the parts of `lines` that are four squares wide
    prebuilt: tuple[SpaceBuilder, ...] = ()  # if there are any, they include every indoor room
    annex_origin: WallFace | None = None  # starts where the corridor to the annex must leave


def estimate_division_side(
    requests: Sequence[PlacementRequest], divisions: tuple[str, ...]
) -> float:
    """Return the side, in squares, that each division needs for `requests` and corridors."""
    return math.sqrt(
        1.42 * sum(request.area for request in requests) / "".join(divisions).count("#")
    )


def generate_ranked_plans(
    build_plan: Callable[[float, random.Random], BuildingPlan],
    scale: float,
    batch_size: int,
    seed: str,
) -> Iterator[BuildingPlan]:
    """Yield the best four plans of each batch.

    `scale` sizes the first skeleton. It shrinks after a success and grows after a failure.
    """
    attempts, failure_count = itertools.count(), 0
    for _ in range(_MAX_BATCHES):
        batch = []
        for attempt in itertools.islice(attempts, batch_size):
            try:
                batch.append(build_plan(scale, create_rng(seed, f"plan/{attempt}")))
                scale *= 0.975  # a tighter skeleton has less unused corridor
                failure_count = 0
            except UnmetConstraintError:
                scale *= 1.02
                if (failure_count := failure_count + 1) == _MAX_CONSTRAINT_FAILURES:
                    raise
            except NoFitError:
                scale *= 1.03
        yield from sorted(batch, key=lambda plan: -plan.score)[:4]


def place_suites(
    skeleton: CorridorSkeleton,
    requests: Sequence[PlacementRequest],
    rng: random.Random,
    preplaced: Sequence[SuitePlacement] = (),
    require_loop: bool = True,
) -> BuildingPlan:
    """Return a plan with all `requests` placed on `skeleton`, or raise NoFitError.

    `preplaced` are the suites that the skeleton was built around.
    """
    compute_rank = _create_district_ranker(skeleton, rng)
    pending = [request for request in requests if not request.suite.side]
    placer = PerimeterPlacer(skeleton, compute_rank, rng)
    for normal, side in COMPASS_NAMES.items():
        placer.place_on_side(
            normal, [request for request in requests if request.suite.side == side.lower()]
        )
    if has_constraints := any(request.suite.rooms[0].is_constrained for request in pending):
        place_constrained_rooms(placer, pending)
    # If few rooms allow through traffic, they must be adjacent to form the loop.
    through_suites = [request for request in pending if request.suite.rooms[0].allows_through_route]
    loop_suites = (
        through_suites
        if len(through_suites) < _MIN_THROUGH_ROOMS and require_loop and not has_constraints
        else []
    )
    placer.place_at_dead_ends(pending, loop_suites)
    block_placements = [
        placement
        for block in sorted(skeleton.blocks, key=lambda block: -block.area)
        for placement in fill_block(block, pending, compute_rank(block.centre), rng)
    ]
    priority_suites = [
        request
        for request in pending
        if request.suite.access != "inner" or request.area >= _LARGE_SUITE_AREA or request.is_dome
        if request not in loop_suites
    ]
    for request in [request for request in loop_suites if request in pending]:
        placer.place_at_best_position(
            request,
            [placement.rect for placement in placer.placements if placement.request in loop_suites],
        )
        pending.remove(request)
    for request in sorted(
        priority_suites, key=lambda request: (not request.has_exterior_door, -request.area)
    ):
        placer.place_at_best_position(request)
        pending.remove(request)
    placer.place_remaining(pending)
    placer.close_gaps()
    placements = [*preplaced, *block_placements, *placer.placements]
    if loop_suites and not (preplaced or _has_loop(placements, block_placements)):
        raise NoFitError
    return BuildingPlan(
        _score_plan(skeleton, placements, block_placements),
        skeleton.lines,
        placements,
        placer.aprons,
    )


def _create_district_ranker(skeleton: CorridorSkeleton, rng: random.Random) -> DistrictRanker:
    """Return a function that ranks a point from 0, at the housing end, to 1 at the far end."""
    corners = [front.face.start for front in skeleton.outer_faces]
    random_corner = rng.choice(corners)
    industry = max(corners, key=lambda corner: math.dist(corner, random_corner))
    housing = max(corners, key=lambda corner: math.dist(corner, industry))
    if rng.random() < 0.5:
        housing, industry = industry, housing

    def compute_bias(point: tuple[float, float]) -> float:
        return math.dist(point, housing) - math.dist(point, industry)

    samples = sorted(
        compute_bias((ax + (bx - ax) * step / length, ay + (by - ay) * step / length))
        for (ax, ay), (bx, by) in skeleton.lines or list_rect_edges(skeleton.arms[0])
        for length in [abs(bx - ax) + abs(by - ay)]
        for step in range(0, length, 4)
    )
    return lambda point: bisect.bisect(samples, compute_bias(point)) / len(samples)


def compute_occupied_mask(
    skeleton: CorridorSkeleton, placements: list[SuitePlacement]
) -> tuple[Rect, NDArray[np.bool_]]:
    """Return the building's bounds and the mask of squares under its arms and suites."""
    rects = skeleton.arms + [placement.rect for placement in placements]
    bounds = Rect.from_union(rects)
    occupied = np.zeros((bounds.bottom + 2, bounds.right + 2), bool)
    for rect in rects:
        occupied[rect.slices] = True
    return bounds, occupied


def _has_loop(placements: list[SuitePlacement], block_placements: list[SuitePlacement]) -> bool:
    through_rects = [
        placement.rect
        for placement in placements
        if placement.request.suite.rooms[0].allows_through_route
    ]
    return bool(block_placements) or any(
        a.measure_shared_wall(b) > 1 for a, b in itertools.combinations(through_rects, 2)
    )


def _score_plan(
    skeleton: CorridorSkeleton,
    placements: list[SuitePlacement],
    block_placements: list[SuitePlacement],
) -> float:
    """Return a score that rewards compactness, loops and corridors lined with rooms."""
    bounds, occupied = compute_occupied_mask(skeleton, placements)
    faces = [front.face for front in skeleton.outer_faces]
    lined_length = sum(
        occupied[face.compute_rect(0, face.length, 0, 1).slices].sum() for face in faces
    )
    unused_fraction = 1 - lined_length / sum(face.length for face in faces)
    floor_area = sum(placement.request.area for placement in placements)
    courtyard_ratio = (
        sum(b.area for b in skeleton.blocks)
        - sum(placement.rect.area for placement in block_placements)
    ) / floor_area
    area_error = (
        sum(abs(placement.rect.area - placement.request.area) for placement in placements)
        / floor_area
    )
    corridor_ratio = sum(compute_corridor_rect(line).area for line in skeleton.lines) / floor_area

    perimeter = (occupied[1:] != occupied[:-1]).sum() + (occupied[:, 1:] != occupied[:, :-1]).sum()
    perimeter_ratio = perimeter / (2 * (bounds.width + bounds.height))
    return float(
        0.5 * _has_loop(placements, block_placements)
        - 0.2 * perimeter_ratio
        - 0.6 * max(0, abs(math.log(bounds.width / bounds.height)) - 0.1)
        - 0.7 * unused_fraction
        - 1.5 * max(0, courtyard_ratio - 0.03)
        - 0.5 * area_error
        - 0.05 * corridor_ratio
        + 0.1 * bool(block_placements)
    )


def list_plan_rects(plan: BuildingPlan) -> list[Rect]:
    """Return the rectangles of the suites and corridors of `plan`."""
    prebuilt_bounds = shapely.bounds([space.polygon for space in plan.prebuilt]).round(3).tolist()
    return [
        *(placement.rect for placement in plan.placements),
        *map(compute_corridor_rect, plan.lines),
        *map(compute_wide_corridor_rect, plan.wide_lines),
        *(Rect.from_points([(x0, y0), (x1, y1)]) for x0, y0, x1, y1 in prebuilt_bounds),
    ]
