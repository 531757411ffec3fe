"""Validation of a ship's options, and selection of its type and size (S1)."""

import re
from collections import Counter

from msgspec.structs import replace

from hullplan.model.brief import Brief
from hullplan.model.errors import InputError, format_suggestion
from hullplan.model.text import match_choice, normalize_token, split_list_option
from hullplan.rules.constraints.purpose_inference import (
    find_named_purpose,
    guess_purpose,
    list_known_names,
)
from hullplan.rules.room_types import (
    RoomType,
    find_type_by_name,
    find_type_by_purpose,
    load_room_types,
)
from hullplan.rules.ship.areas import normalize_area_options
from hullplan.rules.ship.tables import (
    AREA_NAMES,
    MAX_SHIP_SIZE,
    ShipRow,
    ShipTables,
    list_final_rows,
    roll_allowed_row,
)
from hullplan.rules.tables import Roller

MAX_ROOMS_PER_AREA = 25
MIN_PLAYABLE_ROOMS = 3
ESSENTIAL_ROOM_NAMES = ("Main Bridge", "Engine Room", "Airlock")  # S6
CRAFT_PURPOSES = ("cockpit", "cargo", "seating", "troop_bay")  # S2
# The counts that the dice of S3 can give, by size.
_ROOM_COUNT_RANGES = (
    *[(1, 2)] * 2,
    *[(3, 10)] * 3,
    *[(6, 20)] * 2,
    (21, 40),
    (35, 60),
    (50, 80),
    (65, 125),
)


def compute_area_count(size: int) -> int:
    return max(1, size - 5)  # S4


def normalize_ship_brief(brief: Brief) -> Brief:
    """Return `brief` with canonical option values.

    Raises InputError for invalid or conflicting ones.
    """
    brief = normalize_area_options(brief)
    size = brief.size
    if size is not None:
        size = size.strip().removeprefix("size").strip()
        if size not in map(str, range(MAX_SHIP_SIZE + 1)):
            problem = f'"{brief.size}" is not the size of a ship'
            raise InputError(problem, f"Use 0 to {MAX_SHIP_SIZE}.", field="size")
    underbelly = brief.underbelly
    if underbelly is not None:
        underbelly = match_choice(underbelly, ("vents", "none"), "underbelly")
    requested, excluded = parse_requested_types(brief), parse_excluded_types(brief)
    for room_type in excluded:
        if room_type in requested:
            problem = f"{room_type.title} is in both with and without"
            raise InputError(problem, "Choose one.", field="without")
        if room_type.purpose == "cockpit" or (
            room_type in list_essential_types() and not brief.as_written
        ):
            fix = "Remove it from without" + ("." if brief.as_written else ", or roll as written.")
            raise InputError(f"a ship needs its {room_type.title.lower()}", fix, field="without")
    if requested[load_room_types()["Main Bridge"]] > 1:
        raise InputError("a ship has one bridge", "Ask for control rooms instead.", field="with")
    return replace(
        brief,
        size=size,
        underbelly=underbelly,
        with_=tuple(
            room_type.purpose + (f":{n}" if n > 1 else "") for room_type, n in requested.items()
        ),
        without=tuple(room_type.purpose for room_type in excluded),
    )


def list_essential_types() -> list[RoomType]:
    """Return the types of the bridge, the engine room and the airlock, in that order (S6)."""
    return [load_room_types()[name] for name in ESSENTIAL_ROOM_NAMES]


def parse_requested_types(brief: Brief) -> Counter[RoomType]:
    """Return the room count by type for the items of `with`."""
    requested: Counter[RoomType] = Counter()
    for text in split_list_option(brief.with_):
        name, _, count = text.replace("=", ":").partition(":")
        if count and count.strip() not in map(str, range(1, MAX_ROOMS_PER_AREA + 1)):
            fix = f"Use 1 to {MAX_ROOMS_PER_AREA}, as in cargo:3."
            raise InputError(f'"{text}" has an invalid room count', fix, field="with")
        requested[_parse_room_type(name, "with")] += int(count or 1)
    return requested


def parse_excluded_types(brief: Brief) -> list[RoomType]:
    """Return the distinct room types of `without`."""
    return list(
        dict.fromkeys(
            _parse_room_type(text, "without") for text in split_list_option(brief.without)
        )
    )


def convert_to_ship_type(purpose: str) -> RoomType | None:
    """Return the ship's room type for an inferred `purpose`."""
    return find_type_by_purpose("hangar" if purpose == "pad" else purpose)


def find_room_type(name: str, *, allow_guess: bool = False) -> RoomType | None:
    """Return the type that `name` or a synonym denotes, or None.

    `allow_guess` accepts partial matches.
    """
    if room_type := find_type_by_name(name):
        return room_type
    purpose = find_named_purpose(name) or (guess_purpose(name) if allow_guess else None)
    return convert_to_ship_type(purpose) if purpose else None


def _parse_room_type(text: str, field: str) -> RoomType:
    if room_type := find_room_type(text):
        return room_type
    fix = (
        format_suggestion(text.strip().lower(), list_known_names()) or 'Use a name such as "cargo".'
    )
    raise InputError(f'"{text.strip()}" is not a room', fix, field=field)


def select_type_and_size(
    brief: Brief, tables: ShipTables, roller: Roller, suitable_sizes: list[int]
) -> tuple[ShipRow, int]:
    """Select a ship type and a size in `suitable_sizes`.

    An explicit size or type takes precedence.
    """
    all_types = list_final_rows(tables, "ship_type")
    matching_types = (
        _find_ship_types(brief.type, all_types) if brief.type is not None else all_types
    )
    sizes = [int(brief.size)] if brief.size else suitable_sizes

    def compute_size_distance(row: ShipRow) -> int:
        too_small = row.cockpit_only and bool(brief.rooms == 2 or brief.with_)
        return min(abs(type_sizes - size) for type_sizes in row.sizes for size in sizes) + too_small

    min_distance = min(map(compute_size_distance, matching_types))
    candidates = [row for row in matching_types if compute_size_distance(row) == min_distance]
    rng = roller.create_rng("type")
    if brief.type is not None or len(candidates) < len(all_types):
        row = rng.choice(candidates)
        roller.log_result("S1", "Type", row.result, "chosen")
    else:
        row = roll_allowed_row(roller, "S1", "Type", tables["ship_type"], rng)
        while row.table:
            row = roll_allowed_row(roller, "S1", "Special type", tables[row.table], rng)
    type_sizes = [size for size in row.sizes if size in sizes]
    if brief.size or (not type_sizes and brief.type is None):
        size = min(sizes, key=lambda size: abs(size - row.sizes[0]))
        roller.log_result("S1", "Size", size, "chosen")
    else:
        size_range = type_sizes or row.sizes
        size = roller.create_rng("size").choice(size_range)
        dice = f"{size_range[0]} to {size_range[-1]}" if len(size_range) > 1 else ""
        roller.log_result(
            "S1", "Size", size, "rolled" if dice else "derived", dice, size if dice else None
        )
    return row, size


def list_suitable_sizes(brief: Brief) -> list[int]:
    """Return the ship sizes whose room count range suits `rooms` and `with`."""
    if brief.rooms is None and (brief.division or brief.only):
        only = normalize_token(brief.only or "")
        large_sizes = [size for size in range(MAX_SHIP_SIZE + 1) if compute_area_count(size) > 1]
        return [
            size
            for size in large_sizes
            if only in map(normalize_token, AREA_NAMES[compute_area_count(size) - 1])
        ] or large_sizes
    if brief.rooms is not None:
        return list_sizes_for_room_count(brief.rooms)
    requested = parse_requested_types(brief)
    if requested[load_room_types()["Cockpit"]]:
        return [0, 1]
    is_craft = requested.total() <= 1 and all(
        room_type.purpose in CRAFT_PURPOSES for room_type in requested
    )
    required_count = 0 if is_craft else requested.total() + MIN_PLAYABLE_ROOMS
    return [
        n for n, (_, max_rooms) in enumerate(_ROOM_COUNT_RANGES) if max_rooms >= required_count
    ] or [MAX_SHIP_SIZE]


def list_sizes_for_room_count(room_count: int) -> list[int]:
    sizes = [
        n
        for n, (min_rooms, max_rooms) in enumerate(_ROOM_COUNT_RANGES)
        if min_rooms <= room_count <= max_rooms
    ]
    return sizes or [MAX_SHIP_SIZE]


def _find_ship_types(text: str, rows: list[ShipRow]) -> list[ShipRow]:
    """Return the `rows` named `text`, or else those whose names contain it.

    Raises InputError if none.
    """
    target = _normalize_type_name(text)
    exact_matches = [
        row
        for row in rows
        if target in map(_normalize_type_name, (row.result, row.option_value, *row.also))
    ]
    if target and (
        matches := exact_matches or [row for row in rows if target in _list_phrases(row.result)]
    ):
        return matches
    fix = format_suggestion(text.casefold(), (row.result.lower() for row in rows))
    raise InputError(f'"{text}" is not a type of ship', fix, field="type")


def _normalize_type_name(text: str) -> str:
    return re.sub(r"\W", "", normalize_token(text))


def _list_phrases(name: str) -> list[str]:
    """Return every run of consecutive tokens of `name`, joined."""
    tokens = [_normalize_type_name(token) for token in re.split(r"[\s/-]+", name)]
    return ["".join(tokens[i:j]) for j in range(len(tokens) + 1) for i in range(j)]
