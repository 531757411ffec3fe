"""Placement of doors, secondary doors that form loops, and windows (C18 to C20)."""

import itertools
import math
import random
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
import shapely
from numpy.typing import NDArray

from hullplan.geometry.edges import extract_edges
from hullplan.geometry.graph import KeyedGraph
from hullplan.geometry.grid import OUTSIDE, find_shared_walls, rasterize_polygons
from hullplan.geometry.points import Point
from hullplan.geometry.polygons import convert_to_ring
from hullplan.geometry.rects import Rect, WallFace, reverse_direction
from hullplan.layout.passes.space_builder import SpaceBuilder
from hullplan.model.base import SecurityLevel
from hullplan.model.errors import NoFitError
from hullplan.model.programme import ProgrammeRoom
from hullplan.model.site import HullShell, Opening

_OpeningKind = Literal["door", "bulkhead", "airlock", "bay", "window", "open"]
ExteriorDoorKind = Literal["airlock", "bay"]
_AIRLOCK_WIDTH = 2
MIN_BAY_WIDTH = 3
_MAX_BAY_WIDTHS = {"garage": 6, "hangar": 10}  # by purpose
WINDOW_VIEW_DEPTH = 3  # squares of open ground that a window needs
_MIN_DOUBLE_DOOR_AREA = 45  # squares of floor, for a door two squares wide
_MIN_FACET_WINDOW_WIDTH, _MAX_FACET_WINDOW_WIDTH = 1.7, 3.2
_MIN_SECOND_EXIT_AREA = 40  # squares of floor, for a room that gets exits to two spaces
_MIN_EXIT_SPACING = 3  # squares between two doors of one room on the same wall


def compute_hull_mask(hull: Sequence[HullShell], frame: tuple[int, int]) -> NDArray[np.bool_]:
    """Return, for each square, whether its centre is inside `hull`."""
    solid = shapely.MultiPolygon([shell.to_polygon() for shell in hull])
    shapely.prepare(solid)
    y, x = np.ogrid[: frame[1], : frame[0]]
    return np.asarray(shapely.contains_xy(solid, x + 0.5, y + 0.5))


def compute_exterior_door_width(kind: ExteriorDoorKind, purpose: str, wall_length: int) -> int:
    """Return the width of the outer door of a room with `purpose`, on a wall of `wall_length`."""
    if kind == "airlock":
        return min(_AIRLOCK_WIDTH, wall_length)
    max_width = _MAX_BAY_WIDTHS.get(purpose, _MAX_BAY_WIDTHS["garage"])
    return min(max_width, max(MIN_BAY_WIDTH, wall_length - 2), wall_length)


def plan_windows(
    space: SpaceBuilder, walls: Sequence[WallFace], door_approaches: Sequence[Rect]
) -> Iterator[WallFace]:
    """Yield the windows of `space` on the longest of `walls`, clear of `door_approaches`."""
    is_small = space.polygon.area < 40
    for wall in sorted(walls, key=lambda wall: -wall.length)[: 1 if is_small else 4]:
        if wall.length < (4 if space.kind == "corridor" else 2):
            continue
        if space.is_dome or space.purpose == "command":
            width, count = (wall.length if wall.length < 4 else wall.length - 2), 1
        else:
            width = (2 if wall.length >= 4 else 1) if is_small else min(3, wall.length - 1)
            count = max(1, wall.length // (width + 3))
        for index in range(count):
            start = round((index + 0.5) * wall.length / count - width / 2 - 0.01)
            span = wall.compute_rect(start - 1, start + width + 1, -1, 1)
            if not any(map(span.intersects, door_approaches)):
                yield wall.compute_segment(start, width)


class OpeningPlacer:
    """Places the openings of one level, and collects them in `placed`."""

    def __init__(
        self,
        level_id: str,
        spaces: list[SpaceBuilder],
        hull: tuple[HullShell, ...],
        frame: tuple[int, int],
        rng: random.Random,
    ) -> None:
        self.level_id, self.spaces, self.rng = level_id, spaces, rng
        self.space_indices = rasterize_polygons([space.polygon for space in spaces], frame)
        self.space_indices[~compute_hull_mask(hull, frame) & (self.space_indices < 0)] = OUTSIDE
        self.shared_walls = find_shared_walls(self.space_indices)
        self.index_by_space = {space: index for index, space in enumerate(spaces)}
        self.rooms = [space for space in spaces if space.kind == "room"]
        self.placed: list[Opening] = []
        self.doors: dict[SpaceBuilder, list[tuple[WallFace, SpaceBuilder | None]]] = {
            space: [] for space in spaces
        }

    def connect_corridors(self, bulkhead_fraction: float) -> None:
        """Connect adjacent corridors and outdoor spaces, with bulkheads at some corridor joints."""
        for space in self.spaces:
            for other, wall in self.list_shared_walls(space):
                if (
                    space.kind == other.kind != "room"
                    and self.index_by_space[space] < self.index_by_space[other]
                ):
                    is_bulkhead = space.kind == "corridor" and self._is_between_walls(wall)
                    is_bulkhead = is_bulkhead and self.rng.random() < bulkhead_fraction
                    self.add_opening(
                        "bulkhead" if is_bulkhead else "open", space, other, wall, 0, wall.length
                    )

    def place_main_doors(self) -> None:
        """Give each room a door to its parent room or a corridor, or raise NoFitError."""
        for space in self.rooms:
            walls = [
                (other, wall)
                for other, wall in self.list_shared_walls(space)
                if (other is space.parent_room if space.parent_room else other.kind == "corridor")
            ]
            if space.room and space.room.adjacent_ids and (space.room.parent_id or not walls):
                walls = [
                    pair
                    for pair in self.list_shared_walls(space)
                    if self._can_give_access(pair[0], space.room)
                ]
            if walls:
                self._place_door(
                    space, *min(walls, key=lambda pair: self._compute_wall_cost(space, *pair))
                )
            elif not (space.exit_direction and space.module == "annex"):
                raise NoFitError
            if space.is_route_hall:
                self.connect_adjacent_corridors(space)

    def _can_give_access(self, other: SpaceBuilder, room: ProgrammeRoom) -> bool:
        """Return whether `other` is `room`'s parent, or a requested neighbour on a corridor."""
        if room.parent_id or other.id not in room.adjacent_ids:
            return other.id == room.parent_id
        assert other.room
        is_restricted = other.room.parent_id or other.room.secret or other.purpose == "airlock"
        return not is_restricted and any(
            neighbour.kind == "corridor" for neighbour, _ in self.list_shared_walls(other)
        )

    def place_exterior_doors(self) -> None:
        """Give each room with an `exit_direction` an airlock or bay door, or raise NoFitError."""
        for space in (space for space in self.rooms if space.exit_direction):
            kind: ExteriorDoorKind = "bay" if space.purpose in _MAX_BAY_WIDTHS else "airlock"
            candidates: list[tuple[SpaceBuilder | None, WallFace]] = [
                (None, w) for w in self.get_exterior_walls(space)
            ]
            candidates += [
                (other, w) for other, w in self.list_shared_walls(space) if other.kind == "outdoor"
            ]
            candidates = [
                pair
                for pair in candidates
                if pair[1].normal == space.exit_direction and pair[1].length >= 2
            ]
            if not candidates:
                raise NoFitError
            other, wall = max(candidates, key=lambda pair: (pair[0] is not None, pair[1].length))
            width = compute_exterior_door_width(kind, space.purpose, wall.length)
            start = (wall.length - width) // 2
            if space.door_target and space.module == "annex":
                start = _compute_nearest_offset(wall, width, space.door_target)
            self.add_opening(kind, space, other, wall, start, width)

    def place_secondary_doors(self, loop_count: int, required: bool = True) -> None:
        """Add doors to rooms that allow through traffic, to form at least `loop_count` loops.

        Large rooms also get their second exits. Raise NoFitError if there are too few loops and
        `required` is true.
        """
        through_rooms = list(filter(_allows_through_route, self.rooms))
        for space in (d for d in through_rooms if not d.parent_room and d.polygon.area >= 70):
            door_faces = [
                face for face, other in self.doors[space] if other and other.kind == "corridor"
            ]
            other_walls = [
                (other, wall)
                for other, wall in self.list_shared_walls(space)
                if other.kind == "corridor" and wall.length >= 4
                if all(wall.normal != face.normal for face in door_faces)
            ]
            if other_walls and door_faces and _get_security_level(space) < 3:
                self._place_door(
                    space,
                    *max(
                        other_walls,
                        key=lambda p: (
                            p[1].normal == reverse_direction(door_faces[0].normal),
                            p[1].length,
                        ),
                    ),
                )
        candidates = []
        for space in through_rooms:
            for other, wall in self.list_shared_walls(space):
                links_rooms = (
                    other in through_rooms
                    and self.index_by_space[space] < self.index_by_space[other]
                    and wall.length > 1
                )
                if links_rooms or (space.parent_room and other.kind == "corridor"):
                    district_cost = abs(space.district - other.district) if links_rooms else 0
                    security_cost = max(_get_security_level(space), _get_security_level(other)) / 6
                    cost = district_cost + security_cost + (wall.length < 3) + self.rng.random() / 3
                    candidates.append((cost, space, other, wall))
        for cost, space, other, wall in sorted(candidates, key=lambda option: option[0]):
            if (loop_count > 0 or cost < 0.5) and all(o is not other for _, o in self.doors[space]):
                is_duplicate = other.kind == "corridor" and any(
                    o and o.kind == "corridor" for _, o in self.doors[space]
                )
                if not is_duplicate:
                    self._place_door(space, other, wall, width=1)
                    loop_count -= 1
        if loop_count > 0 and required:
            raise NoFitError
        self.place_second_exits()

    def place_second_exits(self) -> None:
        """Give each large room, other than housing and command, exits to two different spaces.

        A side room counts as an exit only if it has another door. A room with no suitable wall is
        left unchanged, but NoFitError is raised if it is a command room on a through route (C18).
        """
        rooms = list(filter(_needs_second_exit, self.rooms))
        # Rooms with few choices go first, since their doors may also serve their neighbours.
        for room in sorted(rooms, key=lambda room: len(self.list_shared_walls(room))):
            if len(self._find_exits(room)) < 2 and (
                candidates := list(self._iter_second_exits(room))
            ):
                _, space, other, wall = min(candidates, key=lambda candidate: candidate[0])
                self._place_door(space, other, wall, width=1)
            if room.purpose == "command" and len(self._find_exits(room)) < 2:
                raise NoFitError

    def place_rear_exit(self, rooms: Sequence[SpaceBuilder]) -> None:
        """Add an outer door to the first of `rooms` that has none and has a wall with a view."""
        for room in rooms:
            doors = self.doors[room]
            walls = [w for w in self.get_exterior_walls(room) if w.length > 1 and self._has_view(w)]
            if walls and all(other for _, other in doors):
                wall = max(walls, key=lambda wall: wall.length)
                self.add_opening("airlock", room, None, wall, (wall.length - 1) // 2, 1)
                return

    def connect_adjacent_corridors(self, hall: SpaceBuilder) -> None:
        """Give `hall` a door to every corridor that it touches, so that routes run through it."""
        for other, wall in self.list_shared_walls(hall):
            if other.kind == "corridor" and all(o is not other for _, o in self.doors[hall]):
                self._place_door(hall, other, wall, width=min(2, wall.length))

    def _find_exits(self, room: SpaceBuilder) -> set[SpaceBuilder | None]:
        """Return the spaces that `room` opens to, except dead ends. None is the outside."""
        return {
            other
            for _, other in self.doors[room]
            if other is None
            or other.kind != "room"
            or any(beyond is not room for _, beyond in self.doors[other])
        }

    def _iter_second_exits(
        self, room: SpaceBuilder
    ) -> Iterator[tuple[float, SpaceBuilder, SpaceBuilder, WallFace]]:
        """Yield (cost, space, other space, wall) for each door that gives `room` another exit."""
        exits = self._find_exits(room)
        side_rooms = [
            other
            for _, other in self.doors[room]
            if other and other not in exits and _allows_through_route(other)
        ]
        for space in (room, *side_rooms):
            door_points = [face.compute_point(0) for face, _ in self.doors[space]]
            for other, wall in self.list_shared_walls(space):
                if other is room or other in exits or other in side_rooms:
                    continue
                if other.kind != "corridor" and not all(map(_allows_through_route, (room, other))):
                    continue
                spacing = min(
                    (math.dist(wall.compute_point(wall.length // 2), p) for p in door_points),
                    default=_MIN_EXIT_SPACING,
                )
                cost = (
                    (other.kind == "room") * (0.4 + abs(room.district - other.district))
                    + 0.5 * max(0, _get_security_level(other) - _get_security_level(room))
                    + 0.6 * (space is not room)
                    + (wall.length < 3)
                    + 2 * (spacing < _MIN_EXIT_SPACING)
                    - min(spacing, 10) / 10
                )
                yield cost, space, other, wall

    def place_windows(self) -> None:
        """Add windows to the corridors, and to the rooms that request them."""
        for space in self.spaces:
            if space.kind != "corridor" and not (space.room and space.room.windows):
                continue
            walls = [wall for wall in self.get_exterior_walls(space) if self._has_view(wall)]
            approaches = [door.compute_rect(0, door.length, -1, 1) for door, _ in self.doors[space]]
            for window in plan_windows(space, walls, approaches):
                self.add_opening("window", space, None, window, 0, window.length)

    def place_facet_windows(self, hull: shapely.Geometry) -> None:
        """Glaze alternate oblique facets of the outer walls of the rooms that request windows."""
        shapely.prepare(hull)
        for space in (s for s in self.rooms if s.room and s.room.windows):
            is_previous_glazed = False
            for edge in extract_edges(shapely.Polygon(convert_to_ring(space.polygon))):
                view_points = [
                    edge.compute_point(edge.length / 2, -depth)
                    for depth in (0.7, WINDOW_VIEW_DEPTH)
                ]
                is_previous_glazed = (
                    not is_previous_glazed
                    and _MIN_FACET_WINDOW_WIDTH <= edge.length <= _MAX_FACET_WINDOW_WIDTH
                    and abs(math.remainder(edge.rotation_degrees, 90)) > 1
                    and not shapely.intersects(hull, shapely.LineString(view_points))
                )
                if is_previous_glazed:
                    self.placed.append(
                        Opening(
                            id=self._create_opening_id(),
                            kind="window",
                            endpoints=(edge.start, edge.end),
                            spaces=(space.id, None),
                            secret=bool(space.room and space.room.secret),
                        )
                    )

    def _create_opening_id(self) -> str:
        return f"{self.level_id}-o{len(self.placed) + 1}"

    def connect_ducts(self, security_levels: dict[SpaceBuilder, SecurityLevel]) -> None:
        """Connect adjacent ducts, with a hatch where their `security_levels` differ."""
        for space in self.spaces:
            for other, wall in self.list_shared_walls(space):
                if self.index_by_space[space] < self.index_by_space[other]:
                    has_hatch = security_levels[space] != security_levels[other]
                    security = (
                        max(security_levels[space], security_levels[other]) if has_hatch else 1
                    )
                    self.add_opening(
                        "door" if has_hatch else "open",
                        space,
                        other,
                        wall,
                        0,
                        wall.length,
                        security,
                    )

    def validate_connectivity(self) -> None:
        """Raise NoFitError unless the openings connect all spaces."""
        edges = ((space, other) for space in self.spaces for _, other in self.doors[space] if other)
        if not KeyedGraph(self.spaces, edges).is_connected():
            raise NoFitError

    def list_shared_walls(self, space: SpaceBuilder) -> list[tuple[SpaceBuilder, WallFace]]:
        neighbours = self.shared_walls[self.index_by_space[space]]
        return [
            (self.spaces[i], wall) for i, walls in neighbours.items() if i >= 0 for wall in walls
        ]

    def list_outer_doors(self) -> list[WallFace]:
        """Return the doors from a room to the open ground or an outdoor space, facing outward."""
        return [
            door
            for room in self.rooms
            for door, other in self.doors[room]
            if other is None or other.kind == "outdoor"
        ]

    def get_exterior_walls(self, space: SpaceBuilder) -> list[WallFace]:
        return self.shared_walls[self.index_by_space[space]].get(OUTSIDE, [])

    def _has_view(self, wall: WallFace) -> bool:
        """Return whether the squares in front of `wall` are outside along its length."""
        view = wall.compute_rect(0, wall.length, 0, WINDOW_VIEW_DEPTH)
        return bool((self.space_indices[view.slices] == OUTSIDE).all())

    def _is_between_walls(self, wall: WallFace) -> bool:
        """Return whether a door on `wall` would span the corridor, with a wall at each side."""
        flanks = (
            wall.compute_rect(-1, 0, -1, 1),
            wall.compute_rect(wall.length, wall.length + 1, -1, 1),
        )
        flank_indices = itertools.chain.from_iterable(
            self.space_indices[f.slices].ravel().tolist() for f in flanks
        )
        return wall.length == 2 and all(
            i < 0 or self.spaces[i].kind == "room" for i in flank_indices
        )

    def _compute_wall_cost(self, space: SpaceBuilder, other: SpaceBuilder, wall: WallFace) -> float:
        """Return the cost of a main door on `wall`. Long walls and walls on a hub cost less."""
        if space.door_target:
            return math.dist(
                wall.compute_point(_compute_nearest_offset(wall, 1, space.door_target)),
                space.door_target,
            )
        is_opposite_exit = space.exit_direction is not None and wall.normal == reverse_direction(
            space.exit_direction
        )
        return (
            -min(wall.length, 8)
            - 5 * (other.purpose == "hub" and wall.length > 1)
            - 9 * is_opposite_exit
        )

    def _place_door(
        self, space: SpaceBuilder, other: SpaceBuilder, wall: WallFace, width: int = 0
    ) -> None:
        """Place a door on `wall`, away from other doors. A `width` of 0 selects it by room area."""
        is_wide = space.polygon.area >= _MIN_DOUBLE_DOOR_AREA or space.purpose == "airlock"
        if space.room and space.room.is_constrained and space.room.secret:
            is_wide = False
        width = width or min(wall.length, 2 if is_wide and not space.parent_room else 1)
        slack = wall.length - width
        if space.door_target and not self.doors[space]:
            start = _compute_nearest_offset(wall, width, space.door_target)
        else:
            starts = list(range(1, slack)) or list(range(slack + 1))
            self.rng.shuffle(starts)
            door_points = [
                f.compute_point(0)
                for d in (space, other)
                if d.kind == "room"
                for f, _ in self.doors[d]
            ]
            start = min(
                starts,
                key=lambda u: (
                    9 * any(math.dist(wall.compute_point(u), o) < 2.5 for o in door_points)
                    + abs(u - slack / 2) * (width > 1)
                ),
            )
        kind: _OpeningKind = "airlock" if "airlock" in (space.purpose, other.purpose) else "door"
        self.add_opening(kind, space, other, wall, start, width)

    def add_opening(
        self,
        kind: _OpeningKind,
        space: SpaceBuilder,
        other: SpaceBuilder | None,
        wall: WallFace,
        start: int,
        width: int,
        security: SecurityLevel | None = None,
    ) -> None:
        """Record an opening `start` squares along `wall`. `other` is None for the outside."""
        gap = wall.compute_segment(start, width)
        security_level = security or max(_get_security_level(space), _get_security_level(other))
        if kind != "window":
            self.doors[space].append((gap, other))
            if other:
                self.doors[other].append(
                    (gap._replace(normal=reverse_direction(gap.normal)), space)
                )
        self.placed.append(
            Opening(
                id=self._create_opening_id(),
                kind=kind,
                endpoints=gap.endpoints,
                spaces=(space.id, other.id if other else None),
                security=1 if kind in ("window", "open") else security_level,
                secret=bool(space.room and space.room.secret),
                locked=security_level == 3 and kind not in ("window", "open"),
            )
        )

    _list_shared_walls, _add_opening = list_shared_walls, add_opening
    _get_exterior_walls = get_exterior_walls


def _allows_through_route(space: SpaceBuilder) -> bool:
    """Return whether `space` is a public room that may have a second door."""
    room = space.room
    return bool(
        space.kind == "room"
        and room
        and room.allows_through_route
        and not room.secret
        and (space.module != "CC" or space.purpose == "command")
    )


def _needs_second_exit(space: SpaceBuilder) -> bool:
    """Return whether `space` should open to two spaces. A vault or ward may open to corridors."""
    is_large = space.polygon.area >= _MIN_SECOND_EXIT_AREA
    if _allows_through_route(space):
        return is_large or space.purpose == "command"
    room = space.room
    return bool(
        is_large
        and room
        and not (room.secret or room.people or room.is_constrained or space.parent_room)
        and space.module not in ("HO", "CC")
        and space.purpose not in ("command", "airlock")
    )


def _get_security_level(space: SpaceBuilder | None) -> SecurityLevel:
    return space.room.security if space and space.room else 1


def _compute_nearest_offset(wall: WallFace, width: int, point: Point) -> int:
    """Return the start offset on `wall` that centres an opening of `width` nearest `point`."""
    projection = sum((p - s) * a for p, s, a in zip(point, wall.start, wall.tangent, strict=True))
    return max(0, min(wall.length - width, round(projection - width / 2)))
