"""Plan one level of one spire: choose its corridors, and divide the rest among its rooms."""

import contextlib
import itertools
import math
import random
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.polygons import extract_polygons, find_single_polygon
from hullplan.layout.passes.zones import MAX_ZONE_DIAGONAL, compute_zone_count, split_zones
from hullplan.layout.station.circulation import (
    Circulation,
    CorridorShapes,
    PlanStyle,
    build_corridor_shapes,
    iter_circulations,
)
from hullplan.layout.station.outline import create_level_outline
from hullplan.layout.station.ring import SliceRangeTable, SliceRing, get_slice_ring
from hullplan.model.base import create_rng
from hullplan.model.errors import NoFitError
from hullplan.model.station import SpireShape

MIN_LEVEL_RADIUS = 4
_RADIUS_ATTEMPT_COUNT = 10
_CIRCULATIONS_PER_RADIUS = 3  # that have an assignment
_CIRCULATIONS_PER_STYLE = 3
_MAX_ORDER_COUNT = 6
_IDEAL_AREA_RATIO = 1.25  # of the floor that the corridors leave to the requested floor
_MAX_AREA_RATIO = 2.8  # floor beyond this becomes voids
_MAX_CORRIDOR_FRACTION = 0.26  # of a level, at no cost
_MIN_CRAFT_BREADTH = 8  # a room this broad needs that depth from its outer wall
_STYLE_COSTS: dict[PlanStyle, float] = {
    "lobby": 0.3,
    "ring": 0,
    "concourse": 0.3,
    "gallery": -0.85,
    "atrium": 0.5,
}


class SpireRoomRequest(NamedTuple):
    """The size and outer-wall requirements of one room on a spire level."""

    floor_area: int
    zone_count: int
    min_breadth: int  # in both directions
    side: int | None = None  # where its outer door is
    min_outer_wall: int = 0  # the length of straight outer wall required there
    growth_weight: float = 1  # scales its part of the level's spare floor
    needs_second_exit: bool = False  # a radial wall cannot hold a door
    needs_branch: bool = False  # it must adjoin a spoke or a gallery as well as the hub


SpireRoomGroup = tuple[SpireRoomRequest, ...]  # rooms that stand side by side, in order


class SpireLevelRequest(NamedTuple):
    """The inputs that determine one level's plan. It is the cache key."""

    family: SpireShape
    groups: tuple[SpireRoomGroup, ...]
    corridor_sides: tuple[int, ...]  # where a corridor must reach the hull, as for a bridge
    min_radius: int
    variant: int  # equal requests give equal plans; this varies them
    core_offset: int = 0  # squares south of the spire's centre
    is_plain: bool = False  # use a square lobby, so that every wall can hold a door
    void_area: int = 0  # of a room-sized void, if the level is to have one
    prefers_atrium: bool = False
    above: Circulation | None = None  # of the next level up

    @property
    def room_specs(self) -> list[SpireRoomRequest]:
        return [room_spec for group in self.groups for room_spec in group]

    def format_seed(self) -> str:
        """Return the seed of the level's random stream, from its shape, rooms and variant."""
        areas = "+".join(str(room_spec.floor_area) for room_spec in self.room_specs)
        sides = "+".join(map(str, self.corridor_sides))
        return f"{self.family}/{areas}/{sides}/{self.min_radius}/{self.variant}"


class SpireFloorPlan(NamedTuple):
    """The polygons of one spire level, with the origin at the spire's centre."""

    circulation: Circulation
    rooms: tuple[shapely.Polygon, ...]  # in the order of the request's groups

    @property
    def radius(self) -> int:
        return self.circulation.radius

    @property
    def outline(self) -> shapely.Polygon:
        return self.circulation.outline

    @property
    def corridors(self) -> CorridorShapes:
        return build_corridor_shapes(self.circulation)

    def compute_voids(self) -> list[shapely.Polygon]:
        """Return the unused parts of the level, which hold tanks and machinery."""
        used = shapely.union_all([self.corridors.union, *self.rooms])
        unused = self.outline - used.buffer(0.01, join_style="mitre")
        return [part for part in extract_polygons(unused) if part.area > 2]


class _RingAssignment(NamedTuple):
    """A candidate assignment of ring slices to rooms."""

    cost: float
    ring: SliceRing
    slice_ranges: list[tuple[int, int]]  # by room index
    target_areas: list[float]


@lru_cache(maxsize=512)
def plan_level(request: SpireLevelRequest, tight_group_count: int = 0) -> SpireFloorPlan:
    """Return the lowest-cost plan at the smallest radius that holds the rooms well.

    Rooms in the first `tight_group_count` groups have no gaps between them and stay close to their
    requested area. Raise NoFitError if no radius works.
    """
    rng = create_rng(request.format_seed(), "level")
    room_specs = request.room_specs
    tight_room_count = sum(map(len, request.groups[:tight_group_count]))
    floor_area = sum(room_spec.floor_area for room_spec in room_specs)
    min_radius = next(
        radius
        for radius in itertools.count(request.min_radius)
        if create_level_outline(request.family, radius).area >= 0.95 * floor_area + 16
    )
    if request.void_area:
        void_spec = SpireRoomRequest(request.void_area, 1, 3, growth_weight=0.2)
        request = request._replace(groups=(*request.groups, (void_spec,)))
    candidates: list[_RingAssignment] = []
    for radius in range(min_radius, min_radius + _RADIUS_ATTEMPT_COUNT):
        had_candidates = bool(candidates)
        assignments = (
            assignment._replace(cost=assignment.cost + cost + 0.9 * (radius - min_radius))
            for cost, circulation in _rank_circulations(request, radius, rng)
            if (assignment := _assign_slices(request, circulation, tight_group_count, rng))
        )
        candidates += itertools.islice(assignments, _CIRCULATIONS_PER_RADIUS)
        candidates.sort(key=lambda candidate: candidate.cost)
        max_cost = 2 + 0.3 * len(room_specs) + 0.9 * (radius - min_radius)
        if had_candidates or (candidates and candidates[0].cost < max_cost):
            for candidate in candidates:
                with contextlib.suppress(NoFitError):
                    return _build_floor_plan(candidate, room_specs, tight_room_count)
            candidates = []
    raise NoFitError(f"no level holds rooms of floor_area={floor_area}")


def _rank_circulations(
    request: SpireLevelRequest, radius: int, rng: random.Random
) -> list[tuple[float, Circulation]]:
    """Return the circulations of `radius` that best suit the rooms, with their costs."""
    room_specs, above = request.room_specs, request.above
    floor_area = sum(room_spec.floor_area for room_spec in room_specs)
    min_depths = {spec.side: spec.min_breadth for spec in room_specs if spec.side is not None}
    max_breadth = max(room_spec.min_breadth for room_spec in room_specs)
    style_costs = {style: cost + 0.4 * rng.random() for style, cost in _STYLE_COSTS.items()}
    if request.prefers_atrium:
        style_costs["atrium"] -= 1.6
    elif above and above.style != "lobby":
        style_costs[above.style] += 0.4
    ranked = []
    for circulation in dict.fromkeys(
        iter_circulations(
            request.family,
            radius,
            request.core_offset,
            request.corridor_sides,
            frozenset(min_depths),
        )
    ):
        room_area, depths = circulation.estimate_room_area(), circulation.room_depths
        if (
            room_area < 0.95 * floor_area
            or (request.is_plain and (circulation.chamfer or circulation.style != "lobby"))
            or max(depths) < max_breadth
            or any(
                depths[side] < (depth if depth >= _MIN_CRAFT_BREADTH else min(depth, 4) - 1)
                for side, depth in min_depths.items()
            )
        ):
            continue
        corridor_fraction = 1 - room_area / circulation.outline.area
        cost = (
            style_costs[circulation.style]
            + 2.2 * math.log(room_area / floor_area / _IDEAL_AREA_RATIO) ** 2
            + 5 * max(0, corridor_fraction - _MAX_CORRIDOR_FRACTION)
            + 0.12 * len({*circulation.spokes} - {*request.corridor_sides})
            - 0.45 * bool(circulation.chamfer)
            + 0.15 * max(0, min(circulation.hub.width, circulation.hub.height) - 10)
            + 0.15 * rng.random()
        )
        # Each room needs some wall on a corridor, and a hub is best aligned with its bridges.
        frontage = 2 * (circulation.hub.width + circulation.hub.height) - 8 * circulation.chamfer
        frontage += 4 * len(circulation.spokes) + 6 * len(circulation.gallery_quadrants)
        cost += 0.15 * max(0, 3 * len(room_specs) - frontage)
        if circulation.style in ("concourse", "atrium"):
            is_one_sided = circulation.room_depths.count(0) == 1
            cost += 0.2 * len(circulation.spokes) + 0.25 * is_one_sided
        if request.prefers_atrium and above and above.style == "atrium":
            overlap = math.prod(circulation.hub.measure_overlap(above.hub))
            cost += 4 * (1 - overlap / above.hub.area)
        ranked.append((cost, circulation))
    # A style that cannot hold the rooms must not displace the others.
    ranked.sort(key=lambda pair: (pair[1].style, pair[0]))
    by_style = itertools.groupby(ranked, lambda pair: pair[1].style)
    return sorted(
        pair for _, pairs in by_style for pair in itertools.islice(pairs, _CIRCULATIONS_PER_STYLE)
    )


def _assign_slices(
    request: SpireLevelRequest, circulation: Circulation, tight_group_count: int, rng: random.Random
) -> _RingAssignment | None:
    """Return the cheapest slice assignment over several random room orders, or None."""
    room_specs = request.room_specs
    ring = get_slice_ring(circulation, _choose_first_side(circulation, room_specs, rng))
    indices = iter(range(len(room_specs)))
    index_groups = [[next(indices) for _ in group] for group in request.groups]
    tight_groups = index_groups[:tight_group_count]
    tight_indices = {index for group in tight_groups for index in group}

    areas = np.array([room_spec.floor_area for room_spec in room_specs])
    weights = areas * [
        0.05 if index in tight_indices else room_spec.growth_weight
        for index, room_spec in enumerate(room_specs)
    ]
    spare_area = max(0, ring.area[0, -1] - areas.sum())
    target_areas = np.minimum(areas + spare_area * weights / weights.sum(), _MAX_AREA_RATIO * areas)
    target_areas[[*tight_indices]] = 1.1 * areas[[*tight_indices]]
    shape_costs = _compute_shape_costs(ring)
    room_keys = list(zip(room_specs, target_areas.tolist(), strict=True))
    costs = {key: shape_costs + _compute_room_costs(ring, *key) for key in dict.fromkeys(room_keys)}
    gap_costs = (ring.area > 0) * 0.3 + 8 * ring.area / circulation.outline.area
    gap_costs += 0.5 * ((ring.area > 0) & (np.minimum(ring.width, ring.height) < 2))
    gap_costs[ring.length < 0] = np.inf
    joint_costs = np.where(ring.length == 0, 0, np.inf)

    best_cost, best_ranges, tried = math.inf, [], []
    for _ in range(min(_MAX_ORDER_COUNT, 2 * len(room_specs) - 1)):
        order = _choose_room_order(ring, room_specs, index_groups, rng)
        if (attempt := [room_keys[index] for index in order]) in tried:
            continue
        tried.append(attempt)
        tables = [gap_costs]
        for pair in itertools.pairwise([*order, -1]):
            is_joined = any(set(pair) <= set(group) for group in tight_groups)
            tables += [costs[room_keys[pair[0]]], joint_costs if is_joined else gap_costs]
        cost, ranges = _find_cheapest_partition(tables)
        if cost < best_cost:
            best_cost, best_ranges = cost, [r for _, r in sorted(zip(order, ranges, strict=True))]
    if not best_ranges:
        return None
    return _RingAssignment(best_cost, ring, best_ranges, target_areas.tolist())


def _choose_first_side(
    circulation: Circulation, room_specs: list[SpireRoomRequest], rng: random.Random
) -> int:
    """Return the side at which the ring starts, where a wall between rooms matters least."""
    berth_sides = {room_spec.side for room_spec in room_specs}
    return min(
        range(4),
        key=lambda side: (
            circulation.room_depths[side] > 0,
            side not in circulation.spokes,
            side in berth_sides,
            (side - 1) % 4 in berth_sides,
            rng.random(),
        ),
    )


def _compute_shape_costs(ring: SliceRing) -> SliceRangeTable:
    """Return the cost of each slice range as a room. Elongated and bent ranges cost more."""
    elongation = (ring.width + ring.height) ** 2 / (4 * np.maximum(ring.area, 1))
    cost = 0.9 * np.maximum(0, elongation - 1.2) + 0.1 * np.maximum(0, ring.corner_count - 2) ** 2
    return np.where(ring.crosses_corridor, np.inf, cost + 0.2 * (ring.frontage < 2))


def _compute_room_costs(
    ring: SliceRing, room_spec: SpireRoomRequest, target_area: float
) -> SliceRangeTable:
    """Return the cost of giving each slice range to `room_spec`; invalid ranges cost infinity."""
    is_invalid = (
        (ring.area < max(0.88 * room_spec.floor_area, 12 * room_spec.zone_count))
        | (ring.whole_area < 0.72 * room_spec.floor_area)
        | (ring.frontage < (2 if room_spec.floor_area > 30 or room_spec.min_outer_wall else 1))
        | (np.minimum(ring.width, ring.height) < room_spec.min_breadth)
        | (ring.length > ring.slice_count - 3)
        | (np.hypot(ring.width, ring.height) > MAX_ZONE_DIAGONAL * room_spec.zone_count**0.55)
    )
    if room_spec.side is not None:
        is_invalid |= ring.outer_wall_length[room_spec.side] < room_spec.min_outer_wall
    if room_spec.needs_branch:
        is_invalid |= (ring.branch_frontage < 2) | (ring.branch_frontage == ring.frontage)
    cost = 2 * np.log(np.maximum(ring.area, 1) / target_area) ** 2
    if room_spec.needs_second_exit:
        cost += (ring.branch_frontage == 0) * (0.15 + 0.9 * ring.has_no_neighbour_door)
    cost += ring.radial_wall_count * (0.05 if room_spec.needs_second_exit else -0.08)
    return np.where(is_invalid, np.inf, cost)


def _choose_room_order(
    ring: SliceRing,
    room_specs: list[SpireRoomRequest],
    groups: list[list[int]],
    rng: random.Random,
) -> list[int]:
    """Return room indices clockwise from slice 0, with each outer door near its required side."""
    total = sum(room_spec.floor_area for room_spec in room_specs)

    def compute_area_fraction(group: list[int]) -> float:
        return sum(room_specs[index].floor_area for index in group) / total

    fixed_groups, free_groups = [], []
    for group in groups:
        sides = [side for index in group if (side := room_specs[index].side) is not None]
        if sides:
            fraction = ring.area[0, ring.get_middle_slice(sides[0])] / ring.area[0, -1]
            fixed_groups.append((fraction, group))
        else:
            free_groups.append(group)
    rng.shuffle(free_groups)
    # Rooms that can have a door between them stand together.
    free_groups.sort(key=lambda group: any(room_specs[i].needs_second_exit for i in group))
    order: list[int] = []
    for ring_fraction, group in sorted(fixed_groups):
        while (
            free_groups
            and compute_area_fraction(order)
            + (compute_area_fraction(group) + compute_area_fraction(free_groups[-1])) / 2
            < ring_fraction
        ):
            order += free_groups.pop()
        order += group if rng.random() < 0.5 else group[::-1]
    return order + list(itertools.chain(*free_groups))


def _find_cheapest_partition(tables: list[SliceRangeTable]) -> tuple[float, list[tuple[int, int]]]:
    """Return the minimum cost and each room's slice range, by dynamic programming.

    `tables` alternate between gap costs and room costs.
    """
    min_costs, choices = tables[0][0], []
    stops = np.arange(len(min_costs))
    for table in tables[1:]:
        totals = np.add(table.T, min_costs, order="C")
        choices.append(totals.argmin(axis=1))
        min_costs = totals[stops, choices[-1]]
    cuts = [len(min_costs) - 1]
    for choice in reversed(choices):
        cuts.append(int(choice[cuts[-1]]))
    cuts.reverse()
    return float(min_costs[-1]), list(zip(cuts[:-1:2], cuts[1::2], strict=True))


def _build_floor_plan(
    candidate: _RingAssignment, room_specs: list[SpireRoomRequest], tight_room_count: int
) -> SpireFloorPlan:
    """Convert `candidate` to polygons. Raise NoFitError if a room or a corridor is invalid."""
    circulation = candidate.ring.circulation
    rooms = [
        _require_room_polygon(candidate.ring.merge_slices(*slice_range))
        for slice_range in candidate.slice_ranges[: len(room_specs)]
    ]
    for index, room_spec in enumerate(room_specs):
        is_tight, target_area = index < tight_room_count, candidate.target_areas[index]
        if (
            not (room_spec.min_outer_wall or circulation.gallery_quadrants)
            and rooms[index].area > (1.27 if is_tight else 1.45) * target_area
        ):
            min_area = 0.87 * target_area
            trimmed = next(
                _iter_trimmed_rooms(circulation, rooms[index], room_spec, min_area), None
            )
            if trimmed:
                rooms[index], remainder = trimmed, rooms[index] - trimmed
                _extend_neighbour(rooms, room_specs, remainder, tight_room_count)
    for room, room_spec in zip(rooms, room_specs, strict=True):
        split_zones(room, room_spec.zone_count)
    corridors = build_corridor_shapes(circulation)
    hubs = () if circulation.style == "ring" else (corridors.hub,)
    for corridor in (*corridors.galleries, *hubs):
        split_zones(corridor, compute_zone_count(corridor))
    return SpireFloorPlan(circulation, tuple(rooms))


def _iter_trimmed_rooms(
    circulation: Circulation, room: shapely.Polygon, room_spec: SpireRoomRequest, min_area: float
) -> Iterator[shapely.Polygon]:
    """Yield `room` without its outer part, smallest first, where it still has `min_area`."""
    for depth in range(max(4, room_spec.min_breadth), max(circulation.room_depths) - 2):
        inner = room & circulation.hub.expand(depth).to_polygon()
        if min_area <= inner.area <= room.area - 8:
            with contextlib.suppress(NoFitError):
                yield _require_room_polygon(inner)


def _extend_neighbour(
    rooms: list[shapely.Polygon],
    room_specs: list[SpireRoomRequest],
    remainder: BaseGeometry,
    tight_room_count: int,
) -> None:
    """Add `remainder` to the largest adjacent one of `rooms` that can take it, if there is one."""
    for index in sorted(range(tight_room_count, len(rooms)), key=lambda i: -rooms[i].area):
        if rooms[index].area > 2 * remainder.area and room_specs[index].growth_weight == 1:
            with contextlib.suppress(NoFitError):
                merged = _require_room_polygon((rooms[index] | remainder).simplify(0))
                split_zones(merged, room_specs[index].zone_count)
                rooms[index] = merged
                return


def _require_room_polygon(shape: shapely.Geometry) -> shapely.Polygon:
    """Return `shape` as one polygon with no hole or narrow neck, or raise NoFitError."""
    polygon = find_single_polygon(shape)
    if not polygon or polygon.interiors:
        raise NoFitError
    if not find_single_polygon(polygon.buffer(-0.95, join_style="mitre")):
        raise NoFitError
    return polygon
