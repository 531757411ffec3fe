"""Mutable spaces used during layout, and the numbering of their rooms."""

import math
from collections import Counter
from typing import Literal

import shapely
from msgspec import Struct

from hullplan.geometry.points import Point
from hullplan.geometry.polygons import convert_to_ring
from hullplan.geometry.rects import Cell
from hullplan.layout.passes.zones import compute_zone_count, compute_zone_rings
from hullplan.model.programme import ProgrammeRoom
from hullplan.model.site import Space


class SpaceBuilder(Struct, eq=False):
    """A mutable space whose outline is not yet final. It is hashed by identity."""

    id: str
    kind: Literal["room", "corridor", "duct", "outdoor"]
    purpose: str
    name: str
    polygon: shapely.Polygon
    room: ProgrammeRoom | None = None
    module: str = ""
    district: float = 0
    parent_room: "SpaceBuilder | None" = None  # the room that a side room opens into
    exit_direction: Cell | None = None  # the direction of its outer door
    door_target: Point | None = None  # the preferred position of its main door
    is_dome: bool = False
    is_route_hall: bool = False  # it has a door to every corridor that it touches

    @classmethod
    def from_space(cls, space: Space) -> "SpaceBuilder":
        """Return a builder for a finished `space`, so that a pass can run on it again."""
        polygon = space.to_polygon()
        return cls(
            space.id,
            space.kind,
            space.purpose,
            space.name,
            polygon,
            module=space.module,
            is_dome=space.dome,
        )

    def build_space(self, room_number: int | None) -> Space:
        """Return the frozen Space, split into zones. `room_number` is None if it is unnumbered."""
        room = self.room
        zone_count = room.zones if room else compute_zone_count(self.polygon)
        return Space(
            id=self.id,
            kind=self.kind,
            purpose=self.purpose,
            name=self.name,
            outline=convert_to_ring(self.polygon),
            zones=compute_zone_rings(self.polygon, zone_count),
            security=room.security if room else 1,
            module=self.module,
            key=room_number,
            description=room.description if room else "",
            people=room.people if room else 0,
            dome=self.is_dome,
        )


def is_within_size_tolerance(room: ProgrammeRoom, area: float) -> bool:
    """Return whether `area`, in squares, is close enough to the requested `room.squares`."""
    return 0.7 * room.squares <= area <= 1.45 * room.squares + 4


def create_room_builder(
    room: ProgrammeRoom, polygon: shapely.Polygon, module: str = "", district: float = 0
) -> SpaceBuilder:
    return SpaceBuilder(room.id, "room", room.purpose, room.name, polygon, room, module, district)


def number_rooms(builders: list[SpaceBuilder], first_number: int = 1) -> dict[SpaceBuilder, int]:
    """Return room numbers in nearest-neighbour order, starting at an airlock if there is one.

    Rooms with the same name are numbered together, and side rooms follow their parent.
    """
    main_rooms = [builder for builder in builders if builder.room and not builder.parent_room]
    side_rooms: dict[SpaceBuilder, list[SpaceBuilder]] = {room: [] for room in main_rooms}
    for builder in builders:
        if builder.parent_room:
            side_rooms[builder.parent_room].append(builder)
    name_counts = Counter(room.name for room in main_rooms if not side_rooms[room])
    groups: dict[str, list[SpaceBuilder]] = {"": []}
    for room in main_rooms:
        groups.setdefault(room.name if name_counts[room.name] > 1 else "", []).append(room)

    centres = {room: (room.polygon.centroid.x, room.polygon.centroid.y) for room in main_rooms}
    position = centres[min(main_rooms, key=lambda room: (room.purpose != "airlock", room.district))]
    order: list[SpaceBuilder] = []
    for group in groups.values():
        while group:
            nearest = min(group, key=lambda room: math.dist(centres[room], position))
            group.remove(nearest)
            position = centres[nearest]
            order += [nearest, *side_rooms[nearest]]
    return {builder: first_number + index for index, builder in enumerate(order)}
