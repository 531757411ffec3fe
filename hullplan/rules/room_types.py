"""Room types, their look-up by name for any room list, and the creation of a ship's rooms."""

import math
import re
from functools import cache
from typing import Literal

import msgspec
from msgspec.structs import replace

from hullplan.model.base import FrozenStruct, SecurityLevel, create_rng
from hullplan.model.constraints import RoomConstraint
from hullplan.model.programme import ProgrammeRoom
from hullplan.model.text import normalize_token
from hullplan.rules.rooms import (
    PurposeDefinition,
    choose_description,
    find_purpose_definition,
    load_all_purposes,
)
from hullplan.rules.tables import read_data_file
from hullplan.storage.files import normalize_key

SQUARES_PER_ZONE = 50
_SQUARES_PER_SHAFT = 2  # added for each ladder, stair or lift
NON_ROOM_PURPOSES = (
    "pad",
    "walkway",
    "corridor",
    "hub",
    "tunnel",
    "outside",
    "duct",
    "duct_fan",
    "duct_junction",
    "duct_filter",
)
_USER_PURPOSE = PurposeDefinition(
    name="Room", squares=(24, 16), lines=("",)
)  # for user-defined kits
SQUARES_PER_BED = {"barracks": 4.5, "dormitory": 6.0, "cabin": 9.0}


class RoomType(FrozenStruct, frozen=True, kw_only=True):
    """A type of room on a ship.

    `squares`, `name` and `lines` override those of its purpose if set.
    """

    marker: str
    purpose: str
    district: float
    name: str = ""
    security: SecurityLevel = 1
    squares: int = 0
    growth: float = 0.5
    squares_per_bed: float = msgspec.field(default=0, name="per_bed")
    access: Literal["inner", "airlock", "bay"] = "inner"
    aliases: tuple[str, ...] = msgspec.field(default=(), name="also")
    lines: tuple[str, ...] = ()

    @property
    def purpose_definition(self) -> PurposeDefinition:
        return find_purpose_definition(self.purpose) or _USER_PURPOSE

    @property
    def title(self) -> str:
        return self.name or self.purpose_definition.name


class RoomListEntry(FrozenStruct, frozen=True, kw_only=True):
    """One rolled or user-defined room of a room list.

    `area` is the index of its area of the ship.
    """

    type: RoomType
    area: int = 0
    name: str = ""
    description: str = ""
    squares: int | None = None
    contents: str | None = None  # user-defined; None is rolled
    scale: float | None = None  # factor on the default area, from a named size
    constraint: RoomConstraint | None = None
    is_guess: bool = False  # the name does not state the purpose, so the room is never locked

    @property
    def is_sized(self) -> bool:
        return bool(self.squares or self.scale)


@cache
def load_room_types() -> dict[str, RoomType]:
    return read_data_file("ship_rooms.toml", dict[str, RoomType])


def extract_stems(text: str) -> tuple[str, ...]:
    """Return the case-folded alphabetic tokens of `text`, each without a final "s"."""
    return tuple(token.removesuffix("s") for token in re.findall(r"[^\W\d_]+", text.casefold()))


@cache
def _index_ship_room_names() -> dict[tuple[str, ...], RoomType]:
    return {
        extract_stems(text): room_type
        for result, room_type in load_room_types().items()
        for text in (result, room_type.purpose, room_type.name, *room_type.aliases)
        if text
    }


@cache
def index_room_names() -> dict[tuple[str, ...], RoomType]:
    """Return room types by the stems of every name of a ship's room or of another purpose."""
    ground_types = {
        extract_stems(text): _derive_room_type(purpose)
        for purpose, room_type in load_all_purposes().items()
        for text in (purpose, room_type.name)
        if purpose not in NON_ROOM_PURPOSES
    }
    return _index_ship_room_names() | {
        stem: ground_types[stem] for stem in ground_types if stem not in _index_ship_room_names()
    }


def _derive_room_type(purpose: str) -> RoomType:
    """Return the first ship room type of `purpose`, or a default type if there is none."""
    matches = (
        room_type for room_type in load_room_types().values() if room_type.purpose == purpose
    )
    squares_per_bed = SQUARES_PER_BED.get(purpose, 0)
    return next(
        matches,
        RoomType(marker=purpose, purpose=purpose, district=0.5, squares_per_bed=squares_per_bed),
    )


def find_type_by_name(text: str) -> RoomType | None:
    """Return the type whose name, singular or plural, or marker is exactly `text`; else None."""
    target, token = "".join(extract_stems(text)), normalize_token(text)
    for load_index in (_index_ship_room_names, index_room_names):
        for stem, room_type in load_index().items():
            if "".join(stem) == target or token == normalize_token(room_type.marker):
                return room_type
    return None


def find_type_by_purpose(purpose: str) -> RoomType | None:
    """Return a type for any `purpose`, which a user's kit may furnish; None if it is not a room."""
    if normalize_key(purpose) in NON_ROOM_PURPOSES:
        return None
    return find_type_by_name(purpose) or _derive_room_type(normalize_key(purpose))


def create_ship_room(
    entry: RoomListEntry, room_id: str, ship_size: int, shaft_count: int, seed: str
) -> ProgrammeRoom:
    """Return the room for `entry`, with an area that grows with `ship_size` and `shaft_count`."""
    room_type, definition = entry.type, entry.type.purpose_definition
    default_area = (room_type.squares or definition.compute_floor_area(1)) * (
        1 + room_type.growth * (ship_size - 2) / 8
    )
    usable_area = entry.squares or default_area * create_rng(seed, f"rules/room/{room_id}").uniform(
        0.92, 1.2
    )
    squares = entry.squares or round(usable_area) + _SQUARES_PER_SHAFT * shaft_count
    line = choose_description(seed, room_type.purpose, room_type.lines or definition.lines)
    return ProgrammeRoom(
        id=room_id,
        purpose=room_type.purpose,
        name=entry.name,
        description=entry.description or line,
        zones=math.ceil(squares / SQUARES_PER_ZONE),
        squares=squares,
        security=1 if entry.is_guess else room_type.security,
        people=2 * max(1, int(usable_area / room_type.squares_per_bed / 2))
        if room_type.squares_per_bed
        else 0,
        allows_through_route=definition.through,
        windows=definition.windows,
    )


def assign_unique_names(entries: list[RoomListEntry]) -> list[RoomListEntry]:
    """Return `entries` with unique names, numbering duplicates (S5)."""
    names = [entry.name or entry.type.title for entry in entries]
    normalized_names = [normalize_token(name) for name in names]
    used_names, named_entries = set(normalized_names), []
    for entry, name in zip(entries, names, strict=True):
        if normalized_names.count(normalize_token(name)) > 1:
            candidates = (f"{name} {n}" for n in range(1, 2 * len(names) + 1))
            name = next(
                candidate
                for candidate in candidates
                if normalize_token(candidate) not in used_names
            )
            used_names.add(normalize_token(name))
        named_entries.append(replace(entry, name=name))
    return named_entries
