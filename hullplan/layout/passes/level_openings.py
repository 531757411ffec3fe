"""Positions for new doors and windows in a finished level, by the rules of `openings`."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import shapely

from hullplan.geometry.grid import NO_SPACE, OUTSIDE, find_shared_walls, list_facing_squares
from hullplan.geometry.points import Point
from hullplan.geometry.polygons import buffer_mitred
from hullplan.geometry.rects import Cell, Rect, WallFace
from hullplan.layout.passes.free_floor import FreeFloorGrid
from hullplan.layout.passes.openings import (
    MIN_BAY_WIDTH,
    WINDOW_VIEW_DEPTH,
    ExteriorDoorKind,
    compute_exterior_door_width,
    plan_windows,
)
from hullplan.layout.passes.space_builder import SpaceBuilder
from hullplan.model.site import Level, Opening, Space
from hullplan.model.symbol import Symbol

APRON_DEPTH = 5  # squares kept clear in front of an outer door
MAX_HULL_THICKNESS = 2  # squares of hull that an outer door or a window can pierce
_UNREACHABLE_SQUARE_COST = 9
_REPLACED_OPENING_COST = 12
_WALL_END_COST = 2


class DoorCandidate(NamedTuple):
    """A wall segment where a door fits. `far_space` is None for the outside."""

    cost: float
    near_space: Space
    far_space: Space | None
    endpoints: tuple[Point, Point]

    @property
    def midpoint(self) -> Point:
        (ax, ay), (bx, by) = self.endpoints
        return (ax + bx) / 2, (ay + by) / 2


class OpeningFinder:
    """Finds free wall in a furnished `level`. Only a level that `has_exterior` has outer walls."""

    def __init__(self, level: Level, symbols: Mapping[str, Symbol], has_exterior: bool) -> None:
        self.level, self.hull = level, level.compute_hull_shape()
        self.free_floor = FreeFloorGrid(level, symbols)
        space_indices = self.free_floor.space_indices.copy()
        if has_exterior:
            space_indices[space_indices == NO_SPACE] = OUTSIDE
        self.shared_walls = find_shared_walls(space_indices)
        self.space_tree = shapely.STRtree([space.to_polygon() for space in level.spaces])
        self.opening_by_squares = {
            pair: opening
            for opening in level.openings
            for pair in list_facing_squares(opening.endpoints)
        }
        self.partition_ends = {end for p in level.partitions for end in p.endpoints}
        self.shaft_squares = {
            square
            for connector in level.connectors
            if connector.kind != "vent"
            for square in Rect.from_shape(connector.to_polygon()).list_squares()
        }

    def find_door_candidates(self, rooms: Sequence[Space], width: int) -> list[DoorCandidate]:
        """Return every free wall segment of `rooms` that has `width`, lowest cost first."""
        candidates = []
        for room in rooms:
            for far_index, walls in self.shared_walls[self.level.spaces.index(room)].items():
                far_space = None if far_index == OUTSIDE else self.level.spaces[far_index]
                for wall in walls:
                    slack = wall.length - width
                    for start in range(slack + 1):
                        door = wall.compute_segment(start, width)
                        if self._is_free(door) and (far_space or self._can_pierce_hull(door)):
                            cost = self._compute_obstacle_cost(door)
                            cost += _WALL_END_COST if start in (0, slack) else 0
                            cost += abs(start - slack / 2) / 8
                            candidates.append(DoorCandidate(cost, room, far_space, door.endpoints))
        return sorted(candidates, key=lambda candidate: candidate.cost)

    def find_exterior_door(self, room: Space, kind: ExteriorDoorKind) -> DoorCandidate | None:
        """Return the best position for the outer door of `room`, or None if no wall has space.

        A clear apron matters most, then the door's width, then a position near the room's centre.
        """
        shape = room.to_polygon()
        obstacles = self.hull - buffer_mitred(shape, 1)
        min_width = MIN_BAY_WIDTH if kind == "bay" else 1

        def compute_rank(door: WallFace) -> tuple[bool, int, float]:
            apron = door.compute_rect(0, door.length, 0, APRON_DEPTH).to_polygon()
            midpoint = shapely.LineString(door.endpoints).centroid
            is_obstructed = (apron & obstacles).area > door.length
            return is_obstructed, -door.length, shape.centroid.distance(midpoint)

        def compute_max_width(wall: WallFace) -> int:
            # Chamfers shorten the straight wall, but already leave a margin beside the door.
            side = Rect.from_shape(shape).get_face(wall.normal)
            return min(wall.length, compute_exterior_door_width(kind, room.purpose, side.length))

        doors = (
            wall.compute_segment(start, width)
            for wall in self._iter_exterior_walls(room)
            for width in range(min_width, compute_max_width(wall) + 1)
            for start in range(wall.length - width + 1)
        )
        door = min(filter(self._is_free, doors), key=compute_rank, default=None)
        return DoorCandidate(0, room, None, door.endpoints) if door else None

    def find_windows(self, room: Space) -> list[WallFace]:
        """Return the windows that generation would give `room`."""
        approaches = [
            Rect.from_shape(buffer_mitred(shapely.LineString(opening.endpoints), 1))
            for opening in self.level.openings
            if room.id in opening.spaces
        ]
        walls = [wall for wall in self._iter_exterior_walls(room) if self._has_view(wall)]
        windows = plan_windows(SpaceBuilder.from_space(room), walls, approaches)
        return list(filter(self._is_free, windows))

    def _iter_exterior_walls(self, room: Space) -> Iterator[WallFace]:
        """Yield the straight runs of the walls of `room` that an opening can pierce."""
        for wall in self.shared_walls[self.level.spaces.index(room)].get(OUTSIDE, []):
            units = (wall.compute_segment(u, 1) for u in range(wall.length))
            for is_exterior, run in itertools.groupby(units, self._can_pierce_hull):
                if is_exterior:
                    first, *others = run
                    yield first._replace(length=1 + len(others))

    def _can_pierce_hull(self, wall: WallFace) -> bool:
        """Return whether `wall` has no space in front, and only a thin hull."""
        lane = wall.compute_rect(0, wall.length, 0, MAX_HULL_THICKNESS).to_polygon().buffer(-0.02)
        outer_face = wall._replace(start=wall.compute_point(0, MAX_HULL_THICKNESS))
        return not (
            len(self.space_tree.query(lane, "intersects"))
            or self.hull.intersects(shapely.LineString(outer_face.endpoints))
        )

    def _has_view(self, wall: WallFace) -> bool:
        view = wall.compute_rect(0, wall.length, MAX_HULL_THICKNESS, WINDOW_VIEW_DEPTH)
        return not self.hull.intersects(view.to_polygon().buffer(-0.49))

    def _list_openings(self, wall: WallFace) -> list[Opening]:
        pairs = list_facing_squares(wall.endpoints)
        return [self.opening_by_squares[pair] for pair in pairs if pair in self.opening_by_squares]

    def _is_free(self, wall: WallFace) -> bool:
        """Return whether `wall` has no door, and no partition, lift, stair or hatch against it."""
        if any(wall.compute_point(u) in self.partition_ends for u in range(1, wall.length)):
            return False
        has_door = any(opening.is_door for opening in self._list_openings(wall))
        return not has_door and self.shaft_squares.isdisjoint(_list_adjacent_squares(wall))

    def _compute_obstacle_cost(self, door: WallFace) -> float:
        """Return the cost of the furniture and the openings that `door` would displace."""
        cost = _REPLACED_OPENING_COST if self._list_openings(door) else 0.0
        for x, y in _list_adjacent_squares(door):
            if self.free_floor.space_indices[y, x] != NO_SPACE:
                cost += self.free_floor.usage_cost.item(y, x)
                cost += 0 if self.free_floor.reachable[y, x] else _UNREACHABLE_SQUARE_COST
        return cost


def _list_adjacent_squares(wall: WallFace) -> list[Cell]:
    return wall.compute_rect(0, wall.length, -1, 1).list_squares()
