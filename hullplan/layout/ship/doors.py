"""The doors of a ship's deck."""

import itertools
import math
from typing import Literal

from hullplan.geometry.rects import Cell, Rect, WallFace, reverse_direction
from hullplan.layout.passes.openings import OpeningPlacer
from hullplan.layout.passes.space_builder import SpaceBuilder
from hullplan.model.errors import NoFitError

OUTER_DOOR_WIDTHS = {"airlock": 2, "hangar": 8, "cargo": 4}  # by the purposes that have one
_MIN_WIDE_DOOR_AREA = 40  # rooms of this many squares get doors two squares wide


class ShipDoorPlacer(OpeningPlacer):
    """Adds doors only where the ship's links require them."""

    def add_corridor_door(self, room: SpaceBuilder, point: Cell) -> None:
        """Add a door from `room` to a corridor near `point`, unless one is already there."""
        candidates = []
        for other, wall in self.list_shared_walls(room):
            if other.kind == "corridor":
                is_wide = room.polygon.area >= _MIN_WIDE_DOOR_AREA or room.purpose == "airlock"
                width = 2 if wall.length >= 2 and (is_wide or wall.length == 2) else 1
                for start in range(wall.length - width + 1):
                    distance = math.dist(
                        wall.compute_rect(start, start + width, 0, 0).centre, point
                    )
                    is_at_corner = min(start, wall.length - width - start) == 0
                    cost = distance + 0.3 * is_at_corner + (wall.length == 1)
                    candidates.append((cost, other, wall, start, width))
        nearby = [candidate for candidate in candidates if candidate[0] <= 2.8]
        if not nearby:
            raise NoFitError
        _, other, wall, start, width = min(nearby, key=lambda candidate: candidate[0])
        doors = (gap.compute_rect(0, gap.length, 0, 0).centre for gap, _ in self.doors[room])
        if all(math.dist(door, point) > 2.4 for door in doors):
            is_airlock = room.purpose == "airlock"
            self.add_opening("airlock" if is_airlock else "door", room, other, wall, start, width)

    def add_room_door(self, a: SpaceBuilder, b: SpaceBuilder, footprint: Rect, axis_y: int) -> None:
        """Add a door from `a` to `b` in `footprint`. One on the line y = `axis_y` is wide."""
        wall, start = self._find_wall(self._list_walls_between(a, b), footprint)
        is_airlock = "airlock" in (a.purpose, b.purpose)
        is_wide = is_airlock or min(a.polygon.area, b.polygon.area) >= _MIN_WIDE_DOOR_AREA
        is_centred = footprint.centre[1] == axis_y
        self.add_opening(
            "airlock" if is_airlock else "door",
            a,
            b,
            wall,
            start,
            2 if is_wide or is_centred else 1,
        )

    def join_corridor_zones(self, corridors: list[SpaceBuilder]) -> None:
        """Join adjacent `corridors` by bulkheads, but leave a hub open to its neighbours."""
        for a, b in itertools.combinations(corridors, 2):
            is_open = "hub" in (a.purpose, b.purpose)
            for wall in self._list_walls_between(a, b):
                self.add_opening("open" if is_open else "bulkhead", a, b, wall, 0, wall.length)

    def add_landing_door(self, landing: SpaceBuilder, direction: Cell, is_wide: bool) -> None:
        """Add a door to the corridor in the wall of `landing` that is opposite `direction`."""
        for other, wall in self.list_shared_walls(landing):
            if other.kind == "corridor" and wall.normal == reverse_direction(direction):
                kind: Literal["bulkhead", "door"] = "bulkhead" if direction[0] else "door"
                width = wall.length if is_wide or direction[0] else 1
                self.add_opening(kind, landing, other, wall, wall.length - width, width)
                return
        raise NoFitError(f"{landing.id} has no wall on a corridor")

    def add_centred_doors(self, room: SpaceBuilder, corridors: list[SpaceBuilder]) -> None:
        """Add a door from `room` to `corridors`, and a second if it lies between two of them."""
        walls = [pair for pair in self.list_shared_walls(room) if pair[0] in corridors]
        if not walls:
            raise NoFitError(f"room {room.id} has no wall on a corridor")
        walls.sort(key=lambda pair: (-pair[1].length - pair[1].tangent[0] * 2, pair[1].start[0]))
        opposite = [p for p in walls if p[1].normal == reverse_direction(walls[0][1].normal)]
        is_through_route = room.room and room.room.allows_through_route
        for other, wall in [walls[0], *opposite[:1]] if is_through_route else walls[:1]:
            is_wide = room.polygon.area >= _MIN_WIDE_DOOR_AREA or wall.tangent[0] == 0
            self._add_centred_door(room, other, wall, is_wide)

    def add_centred_doorway(self, a: SpaceBuilder, b: SpaceBuilder) -> None:
        """Add a door in the middle of the longest wall between the rooms `a` and `b`."""
        walls = self._list_walls_between(a, b)
        if not walls:
            raise NoFitError(f"rooms {a.id} and {b.id} share no wall")
        wall = max(walls, key=lambda wall: wall.length)
        is_on_axis = 2 * wall.start[1] + wall.length == len(self.space_indices)
        is_wide = is_on_axis or min(a.polygon.area, b.polygon.area) >= _MIN_WIDE_DOOR_AREA
        self._add_centred_door(a, b, wall, is_wide)

    def _add_centred_door(
        self, room: SpaceBuilder, other: SpaceBuilder, wall: WallFace, is_wide: bool
    ) -> None:
        is_airlock = "airlock" in (room.purpose, other.purpose)
        is_secret = room.room and room.room.secret
        width = min(wall.length, 2) if (is_wide or is_airlock) and not is_secret else 1
        start = (wall.length - width) // 2
        self.add_opening("airlock" if is_airlock else "door", room, other, wall, start, width)

    def _list_walls_between(self, room: SpaceBuilder, other: SpaceBuilder) -> list[WallFace]:
        return [wall for space, wall in self.list_shared_walls(room) if space is other]

    def add_outer_door(self, room: SpaceBuilder, footprint: Rect) -> None:
        walls = [
            wall for wall in self.get_exterior_walls(room) if wall.normal == room.exit_direction
        ]
        wall, start = self._find_wall(walls, footprint)
        self.add_opening(
            "bay" if footprint.width > 2 else "airlock", room, None, wall, start, footprint.width
        )

    def _find_wall(self, walls: list[WallFace], footprint: Rect) -> tuple[WallFace, int]:
        """Return the wall that spans `footprint`, and the offset of `footprint` along it."""
        for wall in walls:
            axis = wall.tangent[1]
            start, stop = footprint[axis] - wall.start[axis], footprint[axis + 2] - wall.start[axis]
            is_adjacent = wall.compute_rect(0, wall.length, -1, 0).intersects(footprint)
            if is_adjacent and start >= 0 and stop <= wall.length:
                return wall, start
        raise NoFitError
