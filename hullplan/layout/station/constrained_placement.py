"""Plan a spire level whose rooms have adjacency constraints from a room list.

A chain of each cluster's rooms is placed around the lobby without gaps. Each other room of the
cluster is cut out of a neighbour, its parent, which is enlarged to allow for it.
"""

import contextlib
import itertools
import random
from collections.abc import Iterator, Mapping
from typing import cast

import numpy as np
import shapely

from hullplan.geometry.polygons import find_single_polygon
from hullplan.layout.passes.space_builder import is_within_size_tolerance
from hullplan.layout.passes.zones import split_zones
from hullplan.layout.station.floorplan import (
    SpireFloorPlan,
    SpireLevelRequest,
    SpireRoomRequest,
    plan_level,
)
from hullplan.layout.station.outline import compute_side_rect
from hullplan.model.errors import NoFitError
from hullplan.model.programme import ProgrammeRoom
from hullplan.rules.constraints.validation import create_unmet_error, find_room_clusters

_MAX_ATTEMPTS = 10
_MAX_BRANCHES = 3
_MAX_CUTS = 40  # candidates examined per room
_MIN_SHARED_WALL = 2
_MIN_PARENT_DEPTH = 6  # to hold one room behind another

RoomPolygons = dict[str, shapely.Polygon]


def plan_constrained_level(
    suites: list[list[ProgrammeRoom]], request: SpireLevelRequest, rng: random.Random
) -> SpireFloorPlan:
    """Return a plan that meets the constraints of `suites`, or raise UnmetConstraintError.

    `suites` holds the rooms of `request.groups`, in the same order.
    """
    rooms = [room for suite in suites for room in suite]
    free_suites = [suite for suite in suites if not suite[0].is_constrained]
    clusters = find_room_clusters([room for room in rooms if room.is_constrained])
    room_specs = dict(
        zip((room.id for room in rooms), itertools.chain(*request.groups), strict=True)
    )
    for attempt in range(_MAX_ATTEMPTS):
        chains = [_choose_chain(cluster, room_specs, attempt, rng) for cluster in clusters]
        parents = {
            k: v
            for pair in zip(clusters, chains, strict=True)
            for k, v in _iter_parents(*pair, rng)
        }
        sequences = chains + free_suites
        groups = tuple(
            tuple(_add_child_requests(r.id, room_specs, parents) for r in sequence)
            for sequence in sequences
        )
        with contextlib.suppress(NoFitError):
            variant = request.variant + attempt
            tight_request = request._replace(groups=groups, variant=variant, is_plain=True)
            plan = plan_level(tight_request, len(chains))
            shapes = dict(
                zip((r.id for sequence in sequences for r in sequence), plan.rooms, strict=True)
            )
            for cluster in clusters:
                shapes = _RoomSplitter(cluster, room_specs, parents, plan, rng).split_rooms(shapes)
            return plan._replace(rooms=tuple(shapes[room.id] for room in rooms))
    raise create_unmet_error([room for room in rooms if room.is_constrained])


def _choose_chain(
    cluster: list[ProgrammeRoom],
    room_specs: Mapping[str, SpireRoomRequest],
    attempt: int,
    rng: random.Random,
) -> list[ProgrammeRoom]:
    """Return a path through `cluster` in which only consecutive rooms must be adjacent.

    Paths that include the rooms with outer doors score highest.
    """

    def build_random_chain() -> list[ProgrammeRoom]:
        chain = [rng.choice(cluster)]
        for _ in range(2):
            while next_rooms := [
                room
                for room in cluster
                if [other for other in chain if other.id in room.adjacent_ids or other is room]
                == chain[-1:]
                and room not in chain
            ]:
                chain.append(rng.choice(next_rooms))
                if attempt > 1 and rng.random() < 0.2:
                    break
            chain.reverse()
        return chain

    def compute_score(chain: list[ProgrammeRoom]) -> float:
        return sum(
            20 * bool(room_specs[r.id].min_outer_wall) + 2 * (not r.parent_id) + r.squares / 30
            for r in chain
        )

    return max((build_random_chain() for _ in range(8 if attempt < 4 else 2)), key=compute_score)


def _iter_parents(
    cluster: list[ProgrammeRoom], chain: list[ProgrammeRoom], rng: random.Random
) -> Iterator[tuple[str, str]]:
    """Yield (room id, parent id) for each room outside `chain`, parents before children."""
    assigned = [room.id for room in chain]
    while frontier := [
        r for r in cluster if r.id not in assigned and set(r.adjacent_ids).intersection(assigned)
    ]:
        for room in frontier:
            yield room.id, rng.choice([other for other in room.adjacent_ids if other in assigned])
        assigned += [room.id for room in frontier]


def _add_child_requests(
    room_id: str, room_specs: Mapping[str, SpireRoomRequest], parents: Mapping[str, str]
) -> SpireRoomRequest:
    """Return the request of `room_id`, enlarged by all rooms that will be cut from it."""
    room_spec = room_specs[room_id]
    for child in (
        _add_child_requests(other, room_specs, parents)
        for other in parents
        if parents[other] == room_id
    ):
        room_spec = room_spec._replace(
            floor_area=room_spec.floor_area + child.floor_area + 2,
            zone_count=room_spec.zone_count + child.zone_count,
            min_breadth=max(room_spec.min_breadth, child.min_breadth, _MIN_PARENT_DEPTH),
        )
    return room_spec


class _RoomSplitter:
    """Cuts a cluster's rooms out of their parents by backtracking search."""

    def __init__(
        self,
        cluster: list[ProgrammeRoom],
        room_specs: Mapping[str, SpireRoomRequest],
        parents: Mapping[str, str],
        plan: SpireFloorPlan,
        rng: random.Random,
    ) -> None:
        self.rooms = {room.id: room for room in cluster}
        self.room_specs, self.parents, self.plan, self.rng = room_specs, parents, plan, rng
        self.corridors = plan.corridors.union
        self.remaining_steps = 4 * len(cluster)

    def split_rooms(self, shapes: RoomPolygons) -> RoomPolygons:
        """Return `shapes` with a polygon for every room of the cluster, or raise NoFitError."""
        pending = [room for room in self.parents if room in self.rooms and room not in shapes]
        if not pending:
            for room in self.rooms.values():
                if room.has_fixed_size and not is_within_size_tolerance(room, shapes[room.id].area):
                    raise NoFitError
                split_zones(shapes[room.id], room.zones)
            if not self._is_valid(shapes):
                raise NoFitError
            return shapes
        self.remaining_steps -= 1
        cuts = (
            (shapes | cut for cut in self._iter_cuts(pending[0], shapes))
            if self.remaining_steps > 0
            else ()
        )
        for cut in itertools.islice(filter(self._is_valid, cuts), _MAX_BRANCHES):
            with contextlib.suppress(NoFitError):
                return self.split_rooms(cut)
        raise NoFitError

    def _find_container(self, room_id: str, shapes: RoomPolygons) -> str:
        """Return `room_id` if it is in `shapes`, or else its nearest ancestor that is."""
        return room_id if room_id in shapes else self._find_container(self.parents[room_id], shapes)

    def _iter_cuts(self, child: str, shapes: RoomPolygons) -> Iterator[RoomPolygons]:
        """Yield ways to cut `child` from a corner or end of its parent, lowest cost first."""
        parent = self.parents[child]
        parent_shape = shapes[parent]
        contained = [room for room in self.rooms if self._find_container(room, shapes) == parent]
        child_area = _add_child_requests(child, self.room_specs, self.parents).floor_area
        target_area = (
            parent_shape.area
            * child_area
            / sum(self.room_specs[room].floor_area + 1 for room in contained)
        )
        left, top, right, bottom = np.round(parent_shape.bounds).astype(int).tolist()
        boxes = np.array(
            [
                shapely.box(x0, y0, x1, y1)
                for x0, x1 in _list_cut_spans(left, right)
                for y0, y1 in _list_cut_spans(top, bottom)
            ]
        )
        parts = shapely.intersection(parent_shape, boxes)
        area_error = abs(np.log(np.maximum(shapely.area(parts), 0.1) / target_area))
        remainders = shapely.difference(parent_shape, boxes[area_error < 0.35])
        parts, area_error = parts[area_error < 0.35], area_error[area_error < 0.35]
        cost = (
            area_error + (shapely.length(parts) + shapely.length(remainders)) / parent_shape.length
        )
        if not self.rooms[child].parent_id:
            cost += shapely.length(shapely.intersection(parts, self.corridors)) < _MIN_SHARED_WALL
        cost += [0.1 * self.rng.random() for _ in cost]
        for index in np.argsort(cost, kind="stable")[:_MAX_CUTS]:
            part, remainder = (
                _find_usable_polygon(parts[index]),
                _find_usable_polygon(remainders[index]),
            )
            if part and remainder:
                yield {child: part, parent: remainder}

    def _is_valid(self, shapes: RoomPolygons) -> bool:
        """Return whether every room has its neighbours, an entrance and its outer wall."""

        def has_shared_wall(
            room: str, other: shapely.Geometry, length: float = _MIN_SHARED_WALL
        ) -> bool:
            shape = shapes[self._find_container(room, shapes)]
            return bool(shape.intersection(other).length > length - 0.01)

        lobby_rooms = [
            r.id
            for r in self.rooms.values()
            if not r.parent_id and has_shared_wall(r.id, self.corridors, 1)
        ]
        passable = {
            r
            for r in lobby_rooms
            if not self.rooms[r].secret and self.rooms[r].purpose != "airlock"
        }
        for room in self.rooms.values():
            if not all(
                has_shared_wall(room.id, shapes[self._find_container(o, shapes)])
                for o in room.adjacent_ids
            ):
                return False
            if not (
                room.parent_id or room.id in lobby_rooms or passable.intersection(room.adjacent_ids)
            ):
                return False
            room_spec, radius = self.room_specs[room.id], self.plan.radius
            if room_spec.side is not None:
                outside = compute_side_rect(room_spec.side, (-radius, radius), (radius, radius + 1))
                if not has_shared_wall(room.id, outside.to_polygon(), room_spec.min_outer_wall):
                    return False
        return True


def _list_cut_spans(low: int, high: int) -> list[tuple[int, int]]:
    """Return the whole range from `low` to `high`, and its prefixes and suffixes."""
    cuts = range(low + 3, high - 2)
    return [(low - 1, high + 1), *((low - 1, c) for c in cuts), *((c, high + 1) for c in cuts)]


def _find_usable_polygon(shape: shapely.Geometry) -> shapely.Polygon | None:
    """Return `shape` if it is one room-sized polygon with no hole, neck or sliver, else None."""
    part = find_single_polygon(shape)
    if not part or part.interiors or part.area < 11:
        return None
    core = part.buffer(-1.3, join_style="mitre")
    if core.geom_type != "Polygon" or core.is_empty:
        return None
    simplified = cast(shapely.Polygon, part.simplify(0))
    return simplified if core.buffer(1.3, join_style="mitre").area > 0.9 * simplified.area else None
