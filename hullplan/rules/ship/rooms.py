"""Rolling of a ship's room list (S2 to S6)."""

from collections import Counter

from msgspec.structs import replace

from hullplan.model.brief import Brief
from hullplan.model.errors import InputError
from hullplan.model.ship import STERN_PURPOSES
from hullplan.rules.room_types import (
    RoomListEntry,
    RoomType,
    find_type_by_name,
    find_type_by_purpose,
    load_room_types,
)
from hullplan.rules.ship.options import (
    CRAFT_PURPOSES,
    MAX_ROOMS_PER_AREA,
    MIN_PLAYABLE_ROOMS,
    find_room_type,
    list_essential_types,
    parse_excluded_types,
    parse_requested_types,
)
from hullplan.rules.ship.service_rooms import (
    COMBINED_PURPOSES,
    MAX_COMBINED_PLANT_SIZE,
    is_moored,
    list_unsuited_purposes,
)
from hullplan.rules.ship.tables import ShipRow, ShipTables, compute_fixed_quantity, roll_allowed_row
from hullplan.rules.tables import Roller

_ROOM_DICE = {4: "1d10", 6: "2d10", 10: "2d10+5"}  # S3; keys are maximum ship sizes
_COMBINED_SQUARES = 8  # that each combined room adds to the engine room


def roll_craft_rooms(brief: Brief, ship_type: ShipRow, roller: Roller) -> list[RoomListEntry]:
    """Return a cockpit and at most one more room (S2)."""
    cockpit = load_room_types()["Cockpit"]
    requested = [room for room in parse_requested_types(brief).elements() if room != cockpit]
    fix = "Choose a larger type or size."
    if len(requested) > 1 or any(room.purpose not in CRAFT_PURPOSES for room in requested):
        problem = "a craft of size 0 or 1 has a cockpit, and at most a cargo or seating area"
        raise InputError(problem, fix, field="with")
    if (brief.rooms or 0) > 2:
        raise InputError("a craft of size 0 or 1 has at most 2 rooms", fix, field="rooms")
    default_types = map(
        find_type_by_name, [ship_type.hold] if ship_type.hold else ["cargo", "seating"]
    )
    hold_types = requested or [
        room for room in default_types if room and room not in parse_excluded_types(brief)
    ]
    if requested or brief.rooms is not None or not hold_types:
        has_hold = bool(requested or (hold_types and brief.rooms == 2))
        roller.log_result("S2", "Rooms", 1 + has_hold, "chosen")
    elif has_hold := not ship_type.cockpit_only:
        has_hold = roller.select_number("S2", "Rooms", "1d2", None) == 2
    else:
        roller.log_result("S2", "Rooms", 1)
    if not has_hold:
        return [RoomListEntry(type=cockpit)]
    hold = roller.create_rng("hold").choice(hold_types)
    roller.log_result(
        "S2", "Second room", hold.title, "rolled" if len(hold_types) > 1 else "chosen"
    )
    return [RoomListEntry(type=cockpit), RoomListEntry(type=replace(hold, squares=20))]


def find_row_room_type(row: ShipRow) -> RoomType | None:
    """Return the room type of a row of the room table, or None if it is unknown."""
    return (
        find_type_by_purpose(row.purpose)
        if row.purpose
        else find_room_type(row.result, allow_guess=True)
    )


def roll_ship_rooms(
    brief: Brief,
    ship_type: ShipRow,
    size: int,
    areas: tuple[str, ...],
    tables: ShipTables,
    roller: Roller,
) -> list[RoomListEntry]:
    """Roll the rooms of each area, then substitute the required ones (S3, S5, S6)."""
    excluded, table = parse_excluded_types(brief), tables["room_type"]
    types = {row: room_type for row in table.rows if (room_type := find_row_room_type(row))}
    bridge, control = load_room_types()["Main Bridge"], load_room_types()["Control Room"]
    unsuited = () if brief.as_written else list_unsuited_purposes(ship_type)
    entries: list[RoomListEntry] = []

    def create_entry(row: ShipRow, area: int) -> RoomListEntry:
        if types[row] == bridge and (area or any(existing.type == bridge for existing in entries)):
            return RoomListEntry(type=control, area=area)
        return RoomListEntry(
            type=types[row], area=area, name="" if find_type_by_name(row.result) else row.result
        )

    for area, count in enumerate(_roll_room_counts(brief, size, areas, roller)):
        rng = roller.create_rng(f"rooms/{area}")

        def is_allowed(row: ShipRow, area: int = area) -> bool:
            return create_entry(row, area).type not in excluded

        for _ in range(count):
            if not any(map(is_allowed, table.rows)):
                raise InputError("excludes every room type", "Shorten the list.", field="without")
            rows = list(filter(is_allowed, table.rows))
            rows = [row for row in rows if types[row].purpose not in unsuited] or rows
            subject, rule = f"Room {len(entries) + 1}", "S6" if excluded else "S20"
            row = roll_allowed_row(roller, "S5", subject, table, rng, rows.__contains__, rule)
            entries.append(create_entry(row, area))
    _substitute_required_rooms(entries, brief, ship_type, roller)
    if brief.as_written:
        return entries
    requested = parse_requested_types(brief)
    if is_moored(ship_type):
        entries = _replace_engine_rooms(entries, [*requested], excluded, roller)
    if size <= MAX_COMBINED_PLANT_SIZE and brief.rooms is None and not brief.room:
        entries = _combine_plant_rooms(entries, [*requested], roller)
    return entries


def _replace_engine_rooms(
    entries: list[RoomListEntry],
    requested: list[RoomType],
    excluded: list[RoomType],
    roller: Roller,
) -> list[RoomListEntry]:
    """Return `entries` with power plants for engine rooms, as a station has no drives (S20)."""
    engine, power = load_room_types()["Engine Room"], load_room_types()["Power Plant"]
    if engine in requested or power in excluded:
        return entries
    for number, entry in enumerate(entries, 1):
        if entry.type == engine:
            result = f"{power.title} replaces {engine.title}"
            roller.log_result("S20", f"Room {number}", result, "repaired")
    return [RoomListEntry(type=power, area=e.area) if e.type == engine else e for e in entries]


def _combine_plant_rooms(
    entries: list[RoomListEntry], requested: list[RoomType], roller: Roller
) -> list[RoomListEntry]:
    """Return `entries` with mechanical and electrical rooms merged into the engine room (S6)."""
    plant = [e for e in entries if e.type.purpose in COMBINED_PURPOSES and e.type not in requested]
    hosts = [i for i, entry in enumerate(entries) if entry.type.purpose in STERN_PURPOSES]
    if not (plant and hosts):
        return entries
    host = entries[hosts[0]].type
    for entry in plant:
        roller.log_result("S6", entry.type.title, f"Combined with {host.title}", "repaired")
    squares = host.squares or host.purpose_definition.compute_floor_area(1)
    host = replace(host, squares=squares + _COMBINED_SQUARES * len(plant))
    functions = " and ".join(dict.fromkeys(COMBINED_PURPOSES[e.type.purpose] for e in plant))
    name = f"{host.title} with {functions}"
    return [
        replace(entry, type=host, name=name) if index == hosts[0] else entry
        for index, entry in enumerate(entries)
        if entry not in plant
    ]


def _count_required_types(brief: Brief) -> Counter[RoomType]:
    return Counter([] if brief.as_written else list_essential_types()) | parse_requested_types(
        brief
    )


def _roll_room_counts(brief: Brief, size: int, areas: tuple[str, ...], roller: Roller) -> list[int]:
    """Return the room count of each area, raised to hold the required rooms (S3, S6)."""
    max_rooms, required = MAX_ROOMS_PER_AREA * len(areas), _count_required_types(brief).total()
    for field, number in (("rooms", brief.rooms or 0), ("with", required)):
        if number > max_rooms:
            problem = f"a ship of size {size} has at most {max_rooms} rooms, not {number}"
            raise InputError(problem, "Ask for fewer, or for a larger ship.", field=field)
    dice = next(dice for max_size, dice in _ROOM_DICE.items() if size <= max_size)
    min_rooms = 1 if brief.as_written else MIN_PLAYABLE_ROOMS
    counts = []
    for index, area in enumerate(areas):
        subject = f"Rooms in {area}" if len(areas) > 1 else "Rooms"
        fixed_count = None if brief.rooms is None else (brief.rooms + index) // len(areas)
        if fixed_count is None and brief.fixed_quantities:
            fixed_count = compute_fixed_quantity(dice)
        count = roller.select_number("S3", subject, dice, fixed_count)
        if count < min_rooms:
            roller.log_result("S3", subject, f"Raised from {count} to {min_rooms}", "repaired")
        counts.append(max(count, min_rooms))
    if sum(counts) < required:
        roller.log_result("S6", "Rooms", f"Raised to {required}, to hold those chosen", "repaired")
    while sum(counts) < required:
        counts[counts.index(min(counts))] += 1
    return counts


def _substitute_required_rooms(
    entries: list[RoomListEntry], brief: Brief, ship_type: ShipRow, roller: Roller
) -> None:
    """Put essential, requested and type-specific rooms in `entries`, over duplicates first (S6)."""
    required, requested = _count_required_types(brief), parse_requested_types(brief)
    typical_type = None if brief.as_written else find_type_by_name(ship_type.needs)
    if (
        typical_type
        and typical_type not in parse_excluded_types(brief)
        and required.total() < len(entries)
    ):
        required |= Counter([typical_type])
    # With a fixed count of rooms, no service room supplies the crew's berths.
    cabins = load_room_types()["Crew Cabins"]
    lacks_berths = brief.rooms is not None and not (brief.as_written or brief.room)
    if (
        lacks_berths
        and cabins not in parse_excluded_types(brief)
        and required.total() < len(entries)
    ):
        required |= Counter([cabins])
    bridge, engine, _ = list_essential_types()
    control = load_room_types()["Control Room"]
    for room in sorted(required, key=lambda room: room != bridge):
        while (counts := Counter(entry.type for entry in entries))[room] < required[room]:
            replaceable = [
                index
                for index, entry in enumerate(entries)
                if counts[entry.type] > required[entry.type] and (room != bridge or not entry.area)
            ]
            if not replaceable and room == bridge:
                replaceable = [0]  # the displaced room is substituted again further aft
            if not replaceable:
                break
            preferred_area = entries[-1].area if room == engine else 0
            is_duplicate = {other: n > 1 or other == control for other, n in counts.items()}
            index = max(
                replaceable,
                key=lambda i: (is_duplicate[entries[i].type], entries[i].area == preferred_area, i),
            )
            result = f"{room.title} replaces {entries[index].name or entries[index].type.title}"
            roller.log_result(
                "S6", f"Room {index + 1}", result, "chosen" if room in requested else "repaired"
            )
            entries[index] = RoomListEntry(type=room, area=entries[index].area)
