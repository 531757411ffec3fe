"""The items of `with` and `without` that name rooms, for every kind of site."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from msgspec.structs import replace

from hullplan.model.errors import InputError, format_suggestion
from hullplan.model.programme import Programme, ProgrammeRoom, Suite
from hullplan.rules.constraints.purpose_inference import (
    convert_to_ground_purpose,
    find_named_purpose,
    get_unhidden_description,
    list_known_names,
)
from hullplan.rules.room_types import SQUARES_PER_BED
from hullplan.rules.rooms import create_room, load_all_purposes
from hullplan.storage.files import normalize_key

MAX_ROOM_COUNT = 11
_SUBSTITUTE_PURPOSES = ("store", "general_room", "locker_room", "break_room", "water_tanks")


def parse_room_name(text: str, field: str, category: str, other_names: Sequence[str]) -> str:
    """Return the purpose that `text` names.

    `other_names` are the modules or sectors, for errors.
    """
    if normalize_key(text) in load_all_purposes():
        return normalize_key(text)
    if purpose := find_named_purpose(text):
        return convert_to_ground_purpose(purpose)
    fix = format_suggestion(text.strip().lower(), [*other_names, *list_known_names()])
    fix = fix or f'Use a room name such as "bar", or one of {", ".join(other_names)}.'
    raise InputError(f'"{text.strip()}" is not a {category} or a room', fix, field=field)


def parse_room_count(item_text: str, count_text: str) -> int:
    if count_text.strip() not in map(str, range(1, MAX_ROOM_COUNT + 1)):
        fix = f"Use 1 to {MAX_ROOM_COUNT}, as in bar:2."
        raise InputError(f'"{item_text.strip()}" has an invalid room count', fix, field="with")
    return int(count_text)


def reveal_room(room: ProgrammeRoom) -> ProgrammeRoom:
    """Return `room` as an ordinary room if its purpose is secret. Only a room list hides one."""
    if not room.secret:
        return room
    description = get_unhidden_description(room.purpose) or room.description
    return replace(room, name=room.purpose.capitalize(), description=description, secret=False)


def create_missing_rooms(
    requested: Mapping[str, int], suites: Sequence[Suite], seed: str
) -> list[ProgrammeRoom]:
    """Return the rooms that `suites` lack to reach the `requested` count of each purpose."""
    existing = Counter(member.purpose for suite in suites for member in suite.rooms)
    rooms = []
    for purpose, count in requested.items():
        for index in range(existing[purpose], count):
            new_room = create_room(seed, f"with-{purpose}{index + 1}", purpose, 1)
            squares_per_bed = SQUARES_PER_BED.get(purpose)
            bed_count = 2 * int(new_room.squares / squares_per_bed / 2) if squares_per_bed else 0
            rooms.append(replace(reveal_room(new_room), people=bed_count, dome=False))
    return rooms


def replace_excluded_rooms(programme: Programme, excluded: Collection[str], seed: str) -> Programme:
    """Give each rolled room whose purpose is `excluded` another purpose, at the same size."""
    if not excluded:
        return programme
    substitutes = [purpose for purpose in _SUBSTITUTE_PURPOSES if purpose not in excluded]
    if not substitutes:
        fix = f"Allow one of {', '.join(_SUBSTITUTE_PURPOSES)}."
        raise InputError("excludes every room that could replace the others", fix, field="without")
    listed_ids = {constraint.room for constraint in programme.constraints}

    def replace_room(original: ProgrammeRoom, used_purposes: Collection[str]) -> ProgrammeRoom:
        if original.purpose not in excluded or original.id in listed_ids:
            return original
        purpose = min(substitutes, key=lambda purpose: purpose in used_purposes)
        substitute = create_room(seed, original.id, purpose, original.zones, original.security)
        return replace(
            substitute,
            squares=original.squares,
            allows_through_route=original.allows_through_route,
            windows=False,
        )

    def replace_rooms(rooms: tuple[ProgrammeRoom, ...]) -> tuple[ProgrammeRoom, ...]:
        result = list(rooms)
        for index, original in enumerate(rooms):
            result[index] = replace_room(original, [other.purpose for other in result])
        return tuple(result)

    return replace(
        programme,
        suites=tuple(replace(s, rooms=replace_rooms(s.rooms)) for s in programme.suites),
        cellars={above: replace_rooms(rooms) for above, rooms in programme.cellars.items()},
    )


def validate_constraints(programme: Programme) -> None:
    """Reject a room list that contains a room of `without`."""
    conflicts = [
        f'{constraint.name} is excluded, but the room "{listed_room.name}" is listed'
        for constraint in programme.count_constraints
        for listed_room in programme.constraints
        if not constraint.min_count and listed_room.purpose in constraint.purposes
    ]
    if conflicts:
        raise InputError("; ".join(conflicts), "Remove one of each pair.", field="without")
