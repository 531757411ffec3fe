"""The plans and rooms of the battle maps of a facility's links, from connections.toml."""

import random
from functools import cache
from typing import Literal

from hullplan.model.base import FrozenStruct
from hullplan.model.facility import SectorLink
from hullplan.model.programme import Programme, ProgrammeRoom
from hullplan.rules.sectors import RoomVariant
from hullplan.rules.tables import read_data_file

CONNECTION_MODULE = "annex"  # rooms outside the rolls, which need no vents


class ConnectionPlan(FrozenStruct, frozen=True, kw_only=True):
    """The form and contents of the battle map for one style of link."""

    ends: str  # the room of both end tunnels
    middle: str  # the room between them
    form: Literal["bend", "cavern", "chamber", "gullet", "headings", "maze"]  # of the middle
    half_width: int  # of the end tunnels, in squares
    surface: Literal["", "track", "road", "catwalk", "rock", "cable"] = ""
    drop: Literal["void", "basin"] | None = None  # what the surface crosses
    has_rock_ends: bool = False
    has_side_rooms: bool = True  # off its lined end tunnels
    maze_rows: int = 1  # an odd number
    centre_symbol: str = ""
    end_symbol: str = ""  # lies at both ends of the middle
    floor_symbols: tuple[str, ...] = ()  # scattered; none may be solid
    floor_symbol_count: int = 7
    drop_symbols: tuple[str, ...] = ()  # a cavern's default is spires of rock


class ConnectionCatalogue(FrozenStruct, frozen=True, kw_only=True):
    """The contents of connections.toml."""

    side_rooms: tuple[str, ...]
    plans: dict[str, ConnectionPlan]
    rooms: dict[str, RoomVariant]


@cache
def load_connection_catalogue() -> ConnectionCatalogue:
    return read_data_file("connections.toml", ConnectionCatalogue)


def find_connection_plan(link: SectorLink) -> ConnectionPlan | None:
    """Return the plan for the style of `link`, or None if such a link has no battle map."""
    return load_connection_catalogue().plans.get(link.style + ("-cavern" if link.cavern else ""))


def create_connection_room(room_id: str, variant: RoomVariant, rng: random.Random) -> ProgrammeRoom:
    return ProgrammeRoom(
        id=room_id,
        purpose=variant.purpose,
        name=variant.name,
        description=rng.choice(variant.lines),
        zones=1,
        squares=rng.choice((25, 25, 30)),
        security=1,
    )


def list_connection_rooms(
    link: SectorLink, programme: Programme, rng: random.Random
) -> list[ProgrammeRoom]:
    """Return the rooms that `programme` has for the map of `link`, or else rolled side rooms."""
    plan, catalogue = find_connection_plan(link), load_connection_catalogue()
    suites = [suite for suite in programme.suites if suite.sector_id == link.level_id]
    if suites or not plan or plan.has_rock_ends or not plan.has_side_rooms:
        return [room for suite in suites for room in suite.rooms]
    excluded = {p for c in programme.count_constraints if not c.min_count for p in c.purposes}
    variants = [catalogue.rooms[name] for name in catalogue.side_rooms]
    variants = [variant for variant in variants if variant.purpose not in excluded]
    count = min(len(variants), rng.randint(4, 5) if plan.half_width > 2 else rng.randint(3, 4))
    return [
        create_connection_room(f"{link.level_id}-room{number}", variant, rng)
        for number, variant in enumerate(rng.sample(variants, count), 1)
    ]
