"""The rooms of each facility sector: core and standard rooms, services, and one for every exit."""

import itertools
import random
from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from msgspec.structs import replace

from hullplan.model.base import FrozenStruct, SecurityLevel, create_rng
from hullplan.model.facility import Facility, LinkStyle, Sector, SectorExit, SectorLink
from hullplan.model.programme import Programme, ProgrammeRoom, Suite
from hullplan.rules.rooms import choose_description, create_room
from hullplan.rules.tables import read_data_file

# Values of Suite.module. A sector's plan is built around its core rooms.
CORE_MODULE, STANDARD_MODULE, SERVICE_MODULE, EXIT_MODULE = "core", "own", "service", "exit"

ExitStyles = Mapping[str, LinkStyle]  # by the id of an exit


class SectorRoomDefinition(FrozenStruct, frozen=True, kw_only=True):
    """A type of room in a sector, with its size, count and optional side room."""

    room: str  # a purpose, or one of the variants
    zones: int = 1
    counts: tuple[int, ...] = (1,)  # one is chosen at random
    security: SecurityLevel = 1
    side: str = ""  # purpose of a side room


class RoomVariant(FrozenStruct, frozen=True, kw_only=True):
    """A room with its own name and descriptions that is furnished as `purpose`."""

    purpose: str
    name: str
    lines: tuple[str, ...]


class SectorDefinition(FrozenStruct, frozen=True, kw_only=True):
    """The rooms and plan shapes for one row of the sector table."""

    use: str  # colours the furniture
    shapes: tuple[str, ...]
    core: SectorRoomDefinition | None = None
    rooms: tuple[SectorRoomDefinition, ...]
    services: tuple[int, int] = (2, 3)  # minimum and maximum count
    corridors: str = ""  # corridor purpose, if not the default


class SectorCatalogue(FrozenStruct, frozen=True, kw_only=True):
    """The contents of sectors.toml. `kinds` is in the order of the sector table."""

    kinds: tuple[SectorDefinition, ...]
    services: tuple[SectorRoomDefinition, ...]
    exits: dict[LinkStyle, SectorRoomDefinition]
    variants: dict[str, RoomVariant]


@cache
def load_sector_catalogue() -> SectorCatalogue:
    return read_data_file("sectors.toml", SectorCatalogue)


def get_sector_definition(sector: Sector) -> SectorDefinition:
    return load_sector_catalogue().kinds[sector.row - 1]


def get_entry_purpose(entry: SectorRoomDefinition) -> str:
    variant = load_sector_catalogue().variants.get(entry.room)
    return variant.purpose if variant else entry.room


def count_suited_rooms(row_number: int, purposes: Iterable[str]) -> int:
    """Return how many of `purposes` a rolled sector of table row `row_number` may have."""
    definition = load_sector_catalogue().kinds[row_number - 1]
    default_purposes = {
        get_entry_purpose(entry) for entry in (*definition.rooms, definition.core) if entry
    }
    return sum(purpose in default_purposes for purpose in purposes)


def format_exit_room_id(sector: Sector, sector_exit: SectorExit) -> str:
    return f"{sector.id}-way{sector.exits.index(sector_exit) + 1}"


def format_checkpoint_id(exit_room_id: str) -> str:
    """Return the id of the checkpoint room in front of the room `exit_room_id`."""
    return f"{exit_room_id}-post"


def select_sector_suites(programme: Programme, sector: Sector) -> list[Suite]:
    return [suite for suite in programme.suites if suite.sector_id == sector.id]


def index_exit_links(facility: Facility) -> Mapping[str, SectorLink]:
    """Return the link of each exit of `facility`, by exit id."""
    return {exit_id: link for link in facility.links for exit_id in link.exits}


def index_exit_styles(facility: Facility) -> ExitStyles:
    """Return the link style of each exit of `facility`, by exit id."""
    return {exit_id: link.style for link in facility.links for exit_id in link.exits}


def roll_sector_suites(sector: Sector, styles: ExitStyles, seed: str) -> tuple[Suite, ...]:
    """Return the core, standard, service and exit suites of `sector`."""
    seed = f"{seed}/{sector.id}"
    definition, rng = get_sector_definition(sector), create_rng(seed, "rules/sector")
    ids = (f"{sector.id}-room{number}" for number in itertools.count(1))
    services = rng.sample(load_sector_catalogue().services, rng.randint(*definition.services))
    groups = (
        (CORE_MODULE, [definition.core] if definition.core else []),
        (STANDARD_MODULE, definition.rooms),
        (SERVICE_MODULE, services),
    )
    suites = [
        suite
        for module, entries in groups
        for entry in entries
        for suite in _iter_entry_suites(entry, module, ids, seed, rng)
    ]
    suites += [
        _create_exit_suite(sector, sector_exit, styles[sector_exit.id], seed)
        for sector_exit in sector.exits
    ]
    return tuple(replace(suite, sector_id=sector.id) for suite in suites)


def _iter_entry_suites(
    entry: SectorRoomDefinition, module: str, ids: Iterator[str], seed: str, rng: random.Random
) -> Iterator[Suite]:
    """Yield a random number of suites for `entry`, taking room ids from `ids`."""
    district = rng.random()  # shared, so that equal rooms are adjacent
    for _ in range(rng.choice(entry.counts)):
        rooms = [_create_sector_room(seed, next(ids), entry)]
        if entry.side:
            rooms.append(
                _create_sector_room(
                    seed, next(ids), SectorRoomDefinition(room=entry.side, security=entry.security)
                )
            )
        yield Suite(module=module, rooms=tuple(rooms), district=district)


def _create_exit_suite(
    sector: Sector, sector_exit: SectorExit, style: LinkStyle, seed: str
) -> Suite:
    """Return an exit's suite.

    One with a clearance lies behind a checkpoint and a red door (F14).
    """
    room_id = format_exit_room_id(sector, sector_exit)
    rooms = [_create_sector_room(seed, room_id, load_sector_catalogue().exits[style])]
    if sector_exit.clearance is not None:
        checkpoint = _create_sector_room(
            seed, format_checkpoint_id(room_id), SectorRoomDefinition(room="guard_gate", security=2)
        )
        rooms = [checkpoint, replace(rooms[0], security=3)]
    # Like an airlock, an exit needs free space outside it.
    return Suite(
        module=EXIT_MODULE,
        rooms=tuple(rooms),
        district=0.5,
        access="airlock",
        side=sector_exit.side,
    )


def _create_sector_room(seed: str, room_id: str, entry: SectorRoomDefinition) -> ProgrammeRoom:
    variant = load_sector_catalogue().variants.get(entry.room)
    new_room = create_room(
        seed, room_id, variant.purpose if variant else entry.room, entry.zones, entry.security
    )
    if variant:
        line = choose_description(seed, entry.room, variant.lines)
        new_room = replace(new_room, name=variant.name, description=line, dome=False)
    return replace(new_room, windows=False)
