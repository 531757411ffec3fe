"""The requirements that the rooms and links of a ship area impose on its layout."""

from dataclasses import dataclass, field, replace

from hullplan.model.programme import Programme, ProgrammeRoom
from hullplan.model.ship import STERN_PURPOSES, ShipExit, ShipLink, ShipPart

HELM_PURPOSES = ("cockpit", "ship_bridge")
HULL_ADJACENT_PURPOSES = ("airlock", "escape", "hangar", "weapons_bay", "cargo")
_MAX_COMPACT_AREA = 26  # squares; a room enlarged beyond this is no longer kept compact
_LANDING_AREAS = {"stairwell": 2, "elevator": 2}  # squares kept clear beside a connector


@dataclass(eq=False)
class ShipRoomRequirement:
    """One room's deck, area in squares, preferred end of the ship, and linked room indices."""

    room: ProgrammeRoom
    deck: int
    floor_area: float
    district: float  # from 0 (command and living quarters) to 1 (drives)
    part: ShipPart | None = None
    required_end: int = 0  # -1 if it belongs at the stern, 1 at the bow
    preferred_end: int = 0  # a weaker preference: a spare engine, or a link to another area
    end_weight: float = 0.5  # cost in floor squares per square from the preferred end
    stacked: list[int] = field(default_factory=list)  # rooms that it must overlap in plan
    adjoining: list[int] = field(default_factory=list)  # rooms that must share a wall with it
    corridor_neighbours: list[int] = field(default_factory=list)  # rooms linked by corridor

    @property
    def is_compact(self) -> bool:
        """Whether the room is a small cockpit or airlock, which should have no excess floor."""
        return self.room.purpose in ("cockpit", "airlock") and self.floor_area < _MAX_COMPACT_AREA

    @property
    def entrance_cost(self) -> tuple[bool, bool, int]:
        """Sorts first the room that best takes the hatch of a ship with no airlock."""
        return bool(self.room.parent_id), self.room.purpose in HELM_PURPOSES, self.room.security

    @property
    def touching_rooms(self) -> list[int]:
        """The indices of the rooms that it must overlap or adjoin."""
        return self.stacked + self.adjoining


@dataclass(frozen=True)
class AreaRequirements:
    """The rooms and links of one ship area. Rooms are identified by their index in `rooms`."""

    rooms: list[ShipRoomRequirement]
    links: list[tuple[int, int, ShipLink]]
    external_links: list[tuple[int, ShipLink, int]]  # to other areas: 1 if fore, -1 if aft

    def scale_rooms(self, factor: float) -> "AreaRequirements":
        """Return a copy with room areas multiplied by `factor`, except user-specified ones."""
        scaled = [
            d if d.room.has_fixed_size else replace(d, floor_area=d.floor_area * factor)
            for d in self.rooms
        ]
        return replace(self, rooms=scaled)

    @property
    def has_bow(self) -> bool:
        """Whether no other area lies ahead of this one."""
        return all(direction < 0 for _, _, direction in self.external_links)

    @property
    def deck_count(self) -> int:
        return 1 + max(requirement.deck for requirement in self.rooms)

    @property
    def max_deck_area(self) -> float:
        """The floor area of the largest deck, with an allowance for corridors."""
        return max(
            sum(
                d.floor_area * (1.15 if d.corridor_neighbours else 1)
                for d in self.rooms
                if d.deck == deck
            )
            for deck in range(self.deck_count)
        )


def build_area_requirements(programme: Programme) -> list[AreaRequirements]:
    ship = programme.ship
    assert ship
    rooms = {room.id: room for suite in programme.suites for room in suite.rooms}
    districts = {room.id: suite.district for suite in programme.suites for room in suite.rooms}
    area_by_room = {berth.room: berth.area for berth in ship.berths}
    areas = []
    for area_index in range(len(ship.areas)):
        berths = [berth for berth in ship.berths if berth.area == area_index]
        indices = {berth.room: i for i, berth in enumerate(berths)}
        requirements = [
            ShipRoomRequirement(
                rooms[b.room], b.deck, rooms[b.room].squares, districts[b.room], b.part
            )
            for b in berths
        ]
        area = AreaRequirements(requirements, [], [])
        for link in ship.links:
            a, b = link.rooms
            if a in indices and b in indices:
                area.links.append((indices[a], indices[b], link))
            for source, target in ((a, b), (b, a)):
                if source not in indices:
                    continue
                requirement = requirements[indices[source]]
                if target not in indices:
                    requirement.preferred_end = 1 if area_by_room[target] < area_index else -1
                    area.external_links.append((indices[source], link, requirement.preferred_end))
                    requirement.floor_area += 3
                    continue
                requirement.floor_area += _LANDING_AREAS.get(link.kind, 0)
                lists_by_kind = {
                    "doorway": requirement.adjoining,
                    "corridor": requirement.corridor_neighbours,
                }
                lists_by_kind.get(link.kind, requirement.stacked).append(indices[target])
        for ship_exit in ship.exits:
            if host := _find_exit_room(requirements, ship_exit):
                host.preferred_end = ship_exit.direction
                link = ShipLink(
                    rooms=(host.room.id, format_exit_id(ship_exit)), kind=ship_exit.kind
                )
                area.external_links.append((requirements.index(host), link, ship_exit.direction))
        for requirement in requirements:
            neighbours = (indices[other] for other in requirement.room.adjacent_ids)
            requirement.adjoining += [
                other for other in neighbours if other not in requirement.adjoining
            ]
        for end, purposes in ((1, HELM_PURPOSES), (-1, STERN_PURPOSES)):
            for rank, requirement in enumerate(
                d for purpose in purposes for d in requirements if d.room.purpose == purpose
            ):
                requirement.required_end, requirement.preferred_end, requirement.end_weight = (
                    (0 if rank else end),
                    end,
                    4,
                )
        areas.append(area)
    return areas


def format_exit_id(ship_exit: ShipExit) -> str:
    return "fore-exit" if ship_exit.direction > 0 else "aft-exit"


def _find_exit_room(
    requirements: list[ShipRoomRequirement], ship_exit: ShipExit
) -> ShipRoomRequirement | None:
    """Return a room that `ship_exit` can lead from, preferably one that is on a corridor."""
    rooms = [r for r in requirements if r.deck == ship_exit.deck and not r.room.parent_id]
    return min(rooms, key=lambda room: not room.corridor_neighbours, default=None)
