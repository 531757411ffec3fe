"""The service rooms of a playable ship, which lie outside the rolled count (S20)."""

import random
from collections import Counter
from collections.abc import Iterable
from functools import cache

from msgspec.structs import replace

from hullplan.model.base import FrozenStruct
from hullplan.model.brief import Brief
from hullplan.model.programme import Programme, ProgrammeRoom, Suite
from hullplan.model.ship import STERN_PURPOSES, LinkKind, ShipBerth, ShipLink
from hullplan.rules.room_types import (
    RoomListEntry,
    RoomType,
    create_ship_room,
    find_type_by_purpose,
)
from hullplan.rules.ship.tables import ShipRow
from hullplan.rules.tables import Roller, read_data_file

SERVICE_MODULE = "service"
MAX_COMBINED_PLANT_SIZE = 4
# The rooms that a small ship combines with its engine room (S6), and what its name then adds.
COMBINED_PURPOSES = {"mechanical": "machinery", "switchgear": "switchgear"}
_SIDE_BALANCE = 1.85  # a deck's least floor area, over that of its fuller side
_MIN_DECK_ROOMS = 4
_MAIN_DECK_ROOMS = {2: 6, 3: 7, 4: 8, 6: 9, 10: 8}  # keys are maximum ship sizes
# The least floor area of a deck over that of the largest, by the number of ends that it reaches.
_MIN_AREA_FRACTIONS = (0.5, 0.65, 0.9)
_MAX_FILL_COUNT = 12  # rooms added to one deck
_PAIRED_PURPOSES = ("escape", "cargo", "crew_cabins", "stateroom", "weapons_bay", "cells", "store")
_CRAFT_ROOM_SQUARES = 12
# The rooms that open off a craft's last rolled room.
_COCKPIT_EXTRAS = ((), ("mechanical",), ("airlock",))
_HOLD_EXTRAS = ((), ("mechanical",), ("mechanical",))
_CABIN_EXTRAS = (*_COCKPIT_EXTRAS, ("airlock", "washroom"), ("airlock", "store", "mechanical"))


class ShipClass(FrozenStruct, frozen=True, kw_only=True):
    """The purposes that suit a group of ship types."""

    needs: tuple[str, ...]
    fill: tuple[str, ...]
    unsuited: tuple[str, ...]


class ServiceTables(FrozenStruct, frozen=True, kw_only=True):
    """The contents of ship_service.toml."""

    moored_types: tuple[str, ...]
    unsuited_when_moored: tuple[str, ...]
    fill: dict[str, tuple[str, ...]]
    doorways: dict[str, tuple[str, ...]]
    districts: dict[str, float]
    classes: dict[str, ShipClass]


@cache
def load_service_tables() -> ServiceTables:
    return read_data_file("ship_service.toml", ServiceTables)


def is_moored(ship_type: ShipRow) -> bool:
    return ship_type.result in load_service_tables().moored_types


def list_unsuited_purposes(ship_type: ShipRow) -> tuple[str, ...]:
    """Return the purposes that make no sense aboard `ship_type`."""
    tables = load_service_tables()
    unsuited = tables.classes[ship_type.names].unsuited
    return (*unsuited, *tables.unsuited_when_moored) if is_moored(ship_type) else unsuited


def has_service_rooms(brief: Brief) -> bool:
    """Return whether `brief` is playable and leaves the number of rooms to the dice."""
    return not (brief.as_written or brief.room or brief.rooms is not None)


def add_service_rooms(
    programme: Programme, ship_type: ShipRow, excluded: Iterable[RoomType], roller: Roller
) -> Programme:
    """Return `programme` with the service rooms of `ship_type`, none of an `excluded` type."""
    purposes = [*(room_type.purpose for room_type in excluded), *list_unsuited_purposes(ship_type)]
    adder = _ServiceRoomAdder(programme, purposes, roller)
    if adder.ship.size > 1:
        ship_class = load_service_tables().classes[ship_type.names]
        if adder.ship.size <= MAX_COMBINED_PLANT_SIZE:
            adder.excluded.update(COMBINED_PURPOSES)
        adder.add_needed_rooms(ship_class, "power" if is_moored(ship_type) else "engine_room")
        adder.fill_decks(ship_class)
        adder.add_missing_corridors()
    elif not ship_type.cockpit_only:
        adder.add_craft_rooms()
    return adder.build_programme()


class _ServiceRoomAdder:
    """Adds service rooms to a programme, logging each. `excluded` purposes are never added."""

    def __init__(self, programme: Programme, excluded: Iterable[str], roller: Roller) -> None:
        assert programme.ship
        self.programme, self.ship, self.roller = programme, programme.ship, roller
        self.excluded = set(excluded)
        self.suites, self.links = list(programme.suites), list(self.ship.links)
        self.berths = {berth.room: berth for berth in self.ship.berths}
        self.rooms = {suite.rooms[0].id: suite.rooms[0] for suite in self.suites}
        self.rng: random.Random = roller.create_rng("service")

    def build_programme(self) -> Programme:
        zones = Counter[str]()
        for suite in self.suites:
            zones[suite.module] += suite.rooms[0].zones
        return replace(
            self.programme,
            suites=tuple(self.suites),
            zones=dict(zones),
            ship=replace(self.ship, berths=tuple(self.berths.values()), links=tuple(self.links)),
            log=tuple(self.roller.log),
        )

    def add_craft_rooms(self) -> None:
        """Add up to three small rooms that open off the last room of a small craft."""
        host = list(self.rooms.values())[-1]
        choices = {"cockpit": _COCKPIT_EXTRAS, "cargo": _HOLD_EXTRAS}.get(host.purpose)
        allowed = [
            extras for extras in choices or _CABIN_EXTRAS if self.excluded.isdisjoint(extras)
        ]
        for purpose in self.rng.choice(allowed):
            room = self._create_room(purpose, (0, 0), "fills the hull", _CRAFT_ROOM_SQUARES)
            self._add_link(host.id, room.id, "doorway", "joins the craft")

    def add_needed_rooms(self, ship_class: ShipClass, stern_purpose: str) -> None:
        """Add berths, a washroom, the rooms of the ship's trade, and `stern_purpose` astern."""
        last_area = len(self.ship.areas) - 1
        if self._count_purposes(last_area).keys().isdisjoint(STERN_PURPOSES):
            self._add_room(stern_purpose, self._find_smallest_deck(last_area), "powers the ship")
        if not any(room.people for room in self.rooms.values()):
            deck = self._find_smallest_deck(last_area // 2)
            self._add_room("crew_cabins", deck, "the crew needs berths")
        cabins = [room_id for room_id, room in self.rooms.items() if room.people]
        if cabins and not self._count_purposes()["washroom"]:
            self._add_room("washroom", self._get_deck(cabins[0]), "the crew needs it")
        for purpose in ship_class.needs:
            if not self._count_purposes()[purpose]:
                self._add_room(purpose, self._find_smallest_deck(0), "its type needs it")

    def fill_decks(self, ship_class: ShipClass) -> None:
        """Add rooms until each deck can span its part of the hull."""
        main_count = next(n for size, n in _MAIN_DECK_ROOMS.items() if self.ship.size <= size)
        for area in range(len(self.ship.areas)):
            decks = self._list_decks(area)
            main_deck = max(decks, key=lambda d: (self._count_ends(d) == 2, self._sum_squares(d)))
            self._fill_deck(main_deck, main_count, 0, ship_class)
            for deck in decks:
                self._fill_deck(deck, 0, _SIDE_BALANCE * self._sum_side_squares(deck), ship_class)
            max_squares = max(map(self._sum_squares, decks))
            for deck in decks:
                min_squares = max_squares * _MIN_AREA_FRACTIONS[self._count_ends(deck)]
                self._fill_deck(deck, _MIN_DECK_ROOMS, min_squares, ship_class)

    def add_missing_corridors(self) -> None:
        """Give a corridor to each room that has only doorways, if its deck has a free partner."""
        for room_id in self.rooms:
            if all(link.kind == "doorway" for link in self.links if room_id in link.rooms):
                self._add_corridor(room_id, "opens it on the corridor")

    def _fill_deck(
        self, deck: tuple[int, int], min_count: int, min_squares: float, ship_class: ShipClass
    ) -> None:
        tables = load_service_tables()
        for _ in range(_MAX_FILL_COUNT):
            rooms = self._list_rooms(deck)
            if len(rooms) >= min_count and self._sum_squares(deck) >= min_squares:
                return
            on_deck = Counter(room.purpose for room in rooms)
            has_theme = {
                "bridge": on_deck["ship_bridge"] > 0,
                "engine": not on_deck.keys().isdisjoint(STERN_PURPOSES),
                "berths": any(room.people for room in rooms),
                "other": True,
            }
            weights = {purpose: 1.2 * ship_class.fill.count(purpose) for purpose in ship_class.fill}
            for theme in filter(has_theme.__getitem__, tables.fill):
                for rank, purpose in enumerate(tables.fill[theme]):
                    weight = (0.35 if theme == "other" else 1.5) * 0.8**rank
                    weights[purpose] = weights.get(purpose, 0) + weight
            in_area = self._count_purposes(deck[0])
            for purpose in weights:
                # A twin lets the two flanks mirror each other.
                needs_twin = purpose in _PAIRED_PURPOSES and on_deck[purpose] == 1
                weights[purpose] *= 1.3 if needs_twin else 0.03 ** in_area[purpose]
            if purposes := [purpose for purpose in weights if purpose not in self.excluded]:
                (purpose,) = self.rng.choices(purposes, [weights[name] for name in purposes])
                self._add_room(purpose, deck, "fills the deck")

    def _add_room(self, purpose: str, deck: tuple[int, int], reason: str) -> None:
        if purpose in self.excluded:
            return
        doorway_ids = {i for link in self.links if link.kind == "doorway" for i in link.rooms}
        hosts = [
            host
            for host in self._list_rooms(deck)
            if host.purpose in load_service_tables().doorways.get(purpose, ())
            and host.id not in doorway_ids
        ]
        room = self._create_room(purpose, deck, reason)
        if hosts and len(self._list_rooms(deck)) > 2:
            self._add_link(hosts[0].id, room.id, "doorway", "they work together")
        self._add_corridor(room.id, "joins the deck")

    def _create_room(
        self, purpose: str, deck: tuple[int, int], reason: str, squares: int | None = None
    ) -> ProgrammeRoom:
        room_type = find_type_by_purpose(purpose)
        assert room_type
        names = {room.name for room in self.rooms.values()}
        number = 1 + sum(room.purpose == purpose for room in self.rooms.values())
        name = room_type.title if number == 1 else f"{room_type.title} {number}"
        while name in names:
            name = f"{room_type.title} {(number := number + 1)}"
        entry = RoomListEntry(type=room_type, name=name, squares=squares)
        room_id = f"room-{len(self.rooms) + 1}"
        room = create_ship_room(entry, room_id, self.ship.size, 0, self.roller.seed)
        self.rooms[room_id] = room
        self.berths[room_id] = ShipBerth(room=room_id, area=deck[0], deck=deck[1])
        district = load_service_tables().districts.get(purpose, room_type.district)
        self.suites.append(
            Suite(module=SERVICE_MODULE, rooms=(room,), district=district, access=room_type.access)
        )
        self.roller.log_result("S20", name, f"Service room added: {reason}", "repaired")
        return room

    def _add_corridor(self, room_id: str, reason: str) -> None:
        """Link `room_id` by corridor to a public room of its deck, or else to every cabin."""
        linked_ids = {i for link in self.links if room_id in link.rooms for i in link.rooms}
        degrees = Counter(i for link in self.links if link.kind == "corridor" for i in link.rooms)
        deck_rooms = self._list_rooms(self._get_deck(room_id))
        partners = [room for room in deck_rooms if room.id not in {room_id, *linked_ids}]
        if public_rooms := [room for room in partners if not room.people]:
            partners = [min(public_rooms, key=lambda room: degrees[room.id] or 1.5)]
        for partner in partners:
            self._add_link(partner.id, room_id, "corridor", reason)

    def _add_link(self, a: str, b: str, kind: LinkKind, reason: str) -> None:
        self.links.append(ShipLink(rooms=(a, b), kind=kind, added=True))
        subject = f"{self.rooms[a].name} to {self.rooms[b].name}"
        self.roller.log_result("S20", subject, f"{kind.capitalize()} added: {reason}", "repaired")

    def _get_deck(self, room_id: str) -> tuple[int, int]:
        """Return the area and deck number of a room."""
        return self.berths[room_id].area, self.berths[room_id].deck

    def _list_decks(self, area: int) -> list[tuple[int, int]]:
        return sorted({deck for deck in map(self._get_deck, self.rooms) if deck[0] == area})

    def _list_rooms(self, deck: tuple[int, int]) -> list[ProgrammeRoom]:
        return [room for room in self.rooms.values() if self._get_deck(room.id) == deck]

    def _sum_squares(self, deck: tuple[int, int]) -> int:
        return sum(room.squares for room in self._list_rooms(deck))

    def _sum_side_squares(self, deck: tuple[int, int]) -> int:
        """Return the floor area of the rooms that are confined to the fuller side of `deck`."""
        squares = Counter[int]()
        for room in self._list_rooms(deck):
            if part := self.berths[room.id].part:
                squares[part.side] += room.squares
        return max(squares[-1], squares[1])

    def _find_smallest_deck(self, area: int) -> tuple[int, int]:
        return min(self._list_decks(area), key=self._sum_squares)

    def _count_purposes(self, area: int | None = None) -> Counter[str]:
        rooms = self.rooms.values()
        return Counter(room.purpose for room in rooms if area in (None, self.berths[room.id].area))

    def _count_ends(self, deck: tuple[int, int]) -> int:
        """Return how many ends of its area `deck` reaches, for its bridge, engines or links."""
        area_rooms = [room for room in self.rooms.values() if self.berths[room.id].area == deck[0]]
        end_ids = [
            room_id
            for link in self.links
            if self.berths[link.rooms[0]].area != self.berths[link.rooms[1]].area
            for room_id in link.rooms
        ]
        for purposes, area in ((("ship_bridge",), 0), (STERN_PURPOSES, len(self.ship.areas) - 1)):
            if area == deck[0]:
                end_ids += [room.id for room in area_rooms if room.purpose in purposes][:1]
        return sum(self._get_deck(room_id) == deck for room_id in end_ids)
