"""Placement of rooms with user constraints: each at its size, next to its named neighbours."""

import math
import random
from collections.abc import Iterator, Sequence

import numpy as np

from hullplan.geometry.rects import DIRECTIONS, Cell, Rect, reverse_direction
from hullplan.layout.passes.placement import APRON_LENGTH, PlacementRequest, SuitePlacement
from hullplan.layout.planner.suite_placement import PerimeterPlacer
from hullplan.model.programme import ProgrammeRoom
from hullplan.rules.constraints.validation import create_unmet_error, find_room_clusters

_ASPECT_RATIOS = (1.0, 1.3, 1.7, 2.3)
_MAX_BRANCHES = 4  # positions tried for a room before backtracking
_ATTEMPTS_PER_ROOM = 6  # a cluster's search budget, per room
_MIN_SHARED_WALL = 2
_DEAD_END_OVERLAPS = ((2, 1), (1, 2))  # overlaps of a room that fully closes a dead end


def place_constrained_rooms(placer: PerimeterPlacer, pending: list[PlacementRequest]) -> None:
    """Place the constrained rooms, largest cluster first, and remove them from `pending`.

    Raise UnmetConstraintError if a cluster does not fit.
    """
    requests = {
        request.suite.rooms[0].id: request
        for request in pending
        if request.suite.rooms[0].is_constrained
    }
    rooms = [request.suite.rooms[0] for request in requests.values()]
    for cluster in sorted(
        find_room_clusters(rooms), key=lambda c: -sum(room.squares for room in c)
    ):
        order = [requests[room.id] for room in _order_cluster(cluster, placer.rng)]
        if not _ClusterSearch(
            placer, _ATTEMPTS_PER_ROOM * len(order), len(pending) - len(requests)
        ).place_rooms(order):
            raise create_unmet_error(cluster)
    pending[:] = [request for request in pending if not request.suite.rooms[0].is_constrained]
    placer.dead_ends[:] = [
        dead_end
        for dead_end in placer.dead_ends
        if placer.occupancy.is_free(dead_end.compute_rect(0, dead_end.length, 0, 1))
    ]


def _order_cluster(cluster: list[ProgrammeRoom], rng: random.Random) -> list[ProgrammeRoom]:
    """Order `cluster` so that each room follows a neighbour, the most constrained first."""
    direct_rooms = [room for room in cluster if not room.parent_id]
    order = [
        max(direct_rooms, key=lambda room: len(room.adjacent_ids) - room.secret + 2 * rng.random())
    ]
    while len(order) < len(cluster):
        ordered_ids = {room.id for room in order}
        frontier = (
            r
            for r in cluster
            if r.id not in ordered_ids and not ordered_ids.isdisjoint(r.adjacent_ids)
        )
        order.append(
            max(
                frontier,
                key=lambda r: len(ordered_ids.intersection(r.adjacent_ids)) - bool(r.parent_id) / 2,
            )
        )
    return order


class _ClusterSearch:
    """A backtracking search for the positions of one cluster of rooms."""

    def __init__(
        self, placer: PerimeterPlacer, max_attempts: int, unconstrained_count: int
    ) -> None:
        """`unconstrained_count` is the number of other suites available to close dead ends."""
        self.placer, self.remaining_attempts = placer, max_attempts
        self.unconstrained_count = unconstrained_count
        self.occupancy, self.rng, self.arms = placer.occupancy, placer.rng, placer.skeleton.arms
        self.dead_ends = [
            dead_end.compute_rect(0, dead_end.length, 0, 1) for dead_end in placer.dead_ends
        ]
        self.placed_rects: dict[str, Rect] = {}
        self.corridor_room_ids: set[str] = set()  # rooms that can give a neighbour access

    def place_rooms(self, requests: Sequence[PlacementRequest]) -> bool:
        """Place `requests` in order, recursively, and return whether all fitted."""
        if not requests:
            return True
        request, room = requests[0], requests[0].suite.rooms[0]
        pending = [later.suite.rooms[0] for later in requests[1:]]
        for _, rect, back_direction in sorted(self._iter_candidates(request, pending))[
            :_MAX_BRANCHES
        ]:
            self.remaining_attempts -= 1
            if self.remaining_attempts < 0:
                return False
            snapshot, apron_count = self.occupancy.occupied.copy(), len(self.placer.aprons)
            self._record_placement(request, rect, back_direction)
            if self.place_rooms(requests[1:]):
                return True
            self.occupancy.occupied = snapshot
            del (
                self.placer.aprons[apron_count:],
                self.placer.placements[-1],
                self.placed_rects[room.id],
            )
            self.corridor_room_ids.discard(room.id)
        return False

    def _record_placement(
        self, request: PlacementRequest, rect: Rect, back_direction: Cell
    ) -> None:
        room = request.suite.rooms[0]
        if request.has_exterior_door:
            self.placer.aprons.append(apron := _compute_apron(rect, back_direction))
            self.occupancy.mark_occupied(apron)
        self.occupancy.mark_occupied(rect)
        self.placer.placements.append(SuitePlacement(request, rect, back_direction))
        self.placed_rects[room.id] = rect
        if not (
            room.parent_id or room.secret or room.purpose == "airlock"
        ) and self._find_corridor_normal(rect):
            self.corridor_room_ids.add(room.id)

    def _iter_candidates(
        self, request: PlacementRequest, pending: list[ProgrammeRoom]
    ) -> Iterator[tuple[float, Rect, Cell]]:
        """Yield (cost, rectangle, back direction) for each valid position of `request`."""
        room = request.suite.rooms[0]
        neighbours = [
            self.placed_rects[other] for other in room.adjacent_ids if other in self.placed_rects
        ]
        open_dead_ends = sum(map(self.occupancy.is_free, self.dead_ends))
        reward = 0.3 if self.unconstrained_count > open_dead_ends else 2.5
        # A pending room must touch both this room and these, so prefer positions near them.
        indirect_neighbours = [
            self.placed_rects[other]
            for later in pending
            if room.id in later.adjacent_ids
            for other in later.adjacent_ids
            if other in self.placed_rects and other not in room.adjacent_ids
        ]
        rects = (rect for other in neighbours for rect in _iter_adjacent_rects(other, request))
        for rect in dict.fromkeys(rects if neighbours else self._iter_corridor_rects(request)):
            if min(rect.left, rect.top) < 2 or not self.occupancy.is_free(rect):
                continue
            walls = [rect.measure_shared_wall(other) for other in neighbours]
            if min(walls, default=_MIN_SHARED_WALL) < _MIN_SHARED_WALL:
                continue
            corridor_normal = self._find_corridor_normal(rect)
            if not (
                corridor_normal
                or room.parent_id
                or self.corridor_room_ids.intersection(room.adjacent_ids)
            ):
                continue
            # A dead end must end in a door that players can see.
            closed_ends = [
                dead_end for dead_end in self.dead_ends if dead_end.expand(1).intersects(rect)
            ]
            if closed_ends and (
                room.parent_id
                or room.secret
                or rect.measure_overlap(closed_ends[0]) not in _DEAD_END_OVERLAPS
            ):
                continue
            if back_direction := self._find_back_direction(request, rect, corridor_normal):
                cost = (
                    self._compute_cost(request, rect)
                    + 0.5 * walls.count(_MIN_SHARED_WALL)
                    - reward * len(closed_ends)
                )
                cost += sum(
                    abs(gap) / 3
                    for other in indirect_neighbours
                    for gap in rect.measure_overlap(other)
                )
                if not neighbours:
                    cost += abs(self.placer.compute_rank(rect.centre) - request.district_rank)
                yield cost + 2 * (not corridor_normal and not room.parent_id), rect, back_direction

    def _iter_corridor_rects(self, request: PlacementRequest) -> Iterator[Rect]:
        sizes = _list_candidate_sizes(request)
        for front in self.placer.skeleton.outer_faces:
            face = front.face
            for width, depth in self.rng.sample(sizes, min(2, len(sizes))):
                last = face.length - width
                offsets = [last // 2] if front.is_dead_end else [*range(0, last - 2, 4), last]
                yield from (face.compute_rect(u, u + width, 0, depth) for u in offsets)

    def _find_corridor_normal(self, rect: Rect) -> Cell | None:
        """Return the direction from the adjacent corridor to `rect`, or None if there is none."""
        arm = max(self.arms, key=rect.measure_shared_wall)
        if rect.measure_shared_wall(arm) < _MIN_SHARED_WALL:
            return None
        return next(
            normal
            for normal in DIRECTIONS
            if arm.get_face(normal).compute_rect(0, 999, 0, 1).intersects(rect)
        )

    def _find_back_direction(
        self, request: PlacementRequest, rect: Rect, corridor_normal: Cell | None
    ) -> Cell | None:
        """Return the direction of the back wall, or None if an exterior door would be blocked."""
        if not request.has_exterior_door:
            return corridor_normal or DIRECTIONS[0]
        occupied_rects = self.arms + [placement.rect for placement in self.placer.placements]
        for normal in sorted(DIRECTIONS, key=lambda normal: normal != corridor_normal):
            wall_length = rect.get_face(normal).length
            fits = (
                wall_length % 2 == 0
                if request.suite.access == "airlock"
                else wall_length >= request.min_side
            )
            if (
                fits
                and reverse_direction(normal) != corridor_normal
                and not any(map(_compute_apron(rect, normal).intersects, occupied_rects))
            ):
                return normal
        return None

    def _compute_cost(self, request: PlacementRequest, rect: Rect) -> float:
        """Return a cost for wrong area, elongation and exposed walls (double if secret)."""
        room = request.suite.rooms[0]
        strips = (
            side.compute_rect(0, side.length, 0, 1) for side in map(rect.get_face, DIRECTIONS)
        )
        covered = sum(np.count_nonzero(self.occupancy.occupied[strip.slices]) for strip in strips)
        contact_fraction = covered / (2 * (rect.width + rect.height))
        protrusion = min(-min(rect.measure_overlap(arm)) for arm in self.arms) + max(
            rect.width, rect.height
        )
        return float(
            2 * abs(math.log(rect.area / request.area))
            + 0.5 * abs(math.log(rect.width / rect.height))
            - (3 if room.secret else 1.5) * contact_fraction
            + 0.06 * max(0, protrusion - self.placer.skeleton.room_depth - 2)
            + 0.25 * self.rng.random()
        )


def _compute_apron(rect: Rect, normal: Cell) -> Rect:
    """Return the rectangle kept free in front of an exterior door that faces `normal`."""
    side = rect.get_face(normal)
    return side.compute_rect(-1, side.length + 1, 0, APRON_LENGTH)


def _list_candidate_sizes(request: PlacementRequest) -> list[Cell]:
    sizes = []
    for aspect in _ASPECT_RATIOS:
        short_side = max(_compute_min_side(request), round(math.sqrt(request.area / aspect)))
        long_side = max(short_side, round(request.area / short_side))
        sizes += [(short_side, long_side), (long_side, short_side)]
    return list(dict.fromkeys(sizes))


def _compute_min_side(request: PlacementRequest) -> int:
    return 3 if request.area < 15 else min(request.min_side, int(math.sqrt(request.area)))


def _iter_adjacent_rects(neighbour: Rect, request: PlacementRequest) -> Iterator[Rect]:
    """Yield rectangles against each wall of `neighbour`: flush, centred or overhanging."""
    for side in map(neighbour.get_face, DIRECTIONS):
        depth = round(request.area / side.length)
        can_match_wall = min(depth, side.length) >= max(
            _compute_min_side(request), max(depth, side.length) / 2.3
        )
        sizes = _list_candidate_sizes(request)
        if can_match_wall:
            sizes.append((side.length, depth))
        for width, rect_depth in sizes:
            slack = side.length - width
            for u in (0, slack, slack // 2, 3 - width, side.length - 3, -2, slack + 2):
                yield side.compute_rect(u, u + width, 0, rect_depth)
