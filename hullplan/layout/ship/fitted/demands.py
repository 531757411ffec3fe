"""What each room of a deck needs from its position."""

from dataclasses import dataclass

from hullplan.layout.ship.doors import OUTER_DOOR_WIDTHS
from hullplan.layout.ship.requirements import (
    HELM_PURPOSES,
    HULL_ADJACENT_PURPOSES,
    AreaRequirements,
)
from hullplan.model.ship import STERN_PURPOSES, ShipLink, ShipPart

AFT, FORE = -1, 1
_DEFAULT_AREA_FACTOR = 1.1
_AREA_FACTORS = {"airlock": 1, "engine_room": 1.3, "cargo": 1.3, "ship_bridge": 1.15}
_BERTH_AREA_FACTOR = 1.4  # cabins are divided by partitions
_BERTH_POSITION = 0.55
_STERN_WEIGHT = 90
_PART_WEIGHT = 500  # of the position of a room that belongs to a part of the hull
_HALL_PURPOSES = (
    *HELM_PURPOSES,
    *(
        "cargo",
        "hangar",
        "engine_room",
        "power",
        "control_room",
        "lounge",
        "mess",
        "library",
        "gym",
    ),
    *("hypersleep", "hydroponics", "observation_deck", "breeding_chamber", "science_lab", "fuel"),
)
_CORRIDOR_AREA_FACTOR = 1.24
_LOBBY_BAY_AREA = 45


@dataclass(frozen=True)
class RoomDemand:
    """A room, or an optional block of tanks, for the search to place."""

    room_index: int | None  # in the area's requirements; None for tanks
    floor_area: float
    purpose: str = ""
    position: float = 0.25  # the preferred length fraction from the stern
    position_weight: float = 22
    side: int = 0  # -1 if it must not lie to starboard, 1 if not to port
    has_fixed_size: bool = False
    has_corridor_door: bool = False
    has_outer_door: bool = False
    needs_hull: bool = False
    prefers_hull: bool = False
    is_hall: bool = False  # suits the centre line

    @property
    def min_length(self) -> int:
        return 4 if self.floor_area > 22 else 3


@dataclass(frozen=True)
class DeckDemands:
    """The rooms of one deck. `adjacencies` and `end_rooms` hold indexes into `rooms`."""

    number: int
    rooms: list[RoomDemand]
    adjacencies: list[tuple[int, int]]
    end_rooms: dict[int, int]  # the bridge and the engine room, by direction
    external_links: dict[int, ShipLink]  # links to other areas, by direction

    @property
    def interior_area(self) -> float:
        """The squares that the rooms need, with their corridors and the lobby."""
        room_area = sum(room.floor_area for room in self.rooms)
        return room_area * _CORRIDOR_AREA_FACTOR + _LOBBY_BAY_AREA


def build_deck_demands(area: AreaRequirements, needs_entrance: bool) -> list[DeckDemands]:
    """Return the demands of each deck of `area` that has rooms, from the bottom.

    `needs_entrance` forces an outer door even if no room's purpose requires one.
    """
    exit_rooms = find_exit_rooms(area, needs_entrance)
    decks = []
    for number in sorted({requirement.deck for requirement in area.rooms}):
        members = [i for i, requirement in enumerate(area.rooms) if requirement.deck == number]
        external_links = {
            direction: link for index, link, direction in area.external_links if index in members
        }
        open_ends = {AFT, FORE} - {direction for _, _, direction in area.external_links}
        decks.append(
            DeckDemands(
                number,
                [_create_demand(area, index, index in exit_rooms) for index in members],
                [
                    (members.index(index), members.index(other))
                    for index in members
                    for other in area.rooms[index].adjoining
                    if index < other or index not in area.rooms[other].adjoining
                ],
                {
                    area.rooms[index].required_end: members.index(index)
                    for index in members
                    if area.rooms[index].required_end in open_ends
                },
                external_links,
            )
        )
    return decks


def find_exit_rooms(area: AreaRequirements, needs_entrance: bool) -> list[int]:
    """Return the indexes of the rooms that get an outer door."""
    rooms = [requirement.room for requirement in area.rooms]
    exit_rooms = [
        index
        for index, room in enumerate(rooms)
        if room.purpose in OUTER_DOOR_WIDTHS and not (room.parent_id and room.purpose == "cargo")
    ]
    if exit_rooms or not needs_entrance:
        return exit_rooms
    return [min(range(len(rooms)), key=lambda index: area.rooms[index].entrance_cost)]


def _create_demand(area: AreaRequirements, index: int, has_outer_door: bool) -> RoomDemand:
    requirement = area.rooms[index]
    room = requirement.room
    factor = _AREA_FACTORS.get(room.purpose, _DEFAULT_AREA_FACTOR)
    if room.has_fixed_size:
        factor = 1
    elif room.people:
        factor = _BERTH_AREA_FACTOR
    is_external = any(index == other for other, _, _ in area.external_links)
    position = _BERTH_POSITION if room.people else 1 - requirement.district
    part = requirement.part or ShipPart(name="")
    weight = _STERN_WEIGHT if room.purpose in STERN_PURPOSES else RoomDemand.position_weight
    return RoomDemand(
        room_index=index,
        floor_area=max(12, room.squares * factor),
        purpose=room.purpose,
        position=position if part.position is None else part.position,
        position_weight=weight if part.position is None else _PART_WEIGHT,
        side=part.side,
        has_fixed_size=room.has_fixed_size,
        has_corridor_door=bool(
            requirement.corridor_neighbours or requirement.stacked or is_external
        ),
        has_outer_door=has_outer_door,
        needs_hull=has_outer_door
        or (room.purpose in HULL_ADJACENT_PURPOSES and not room.parent_id),
        prefers_hull=bool(room.people) or (room.windows and room.purpose not in _HALL_PURPOSES),
        is_hall=room.purpose in _HALL_PURPOSES,
    )
