"""Creation of the user-defined rooms of a colony, station or facility."""

import itertools
import math
from collections import Counter
from collections.abc import Mapping

from msgspec.structs import replace

from hullplan.model.base import create_rng
from hullplan.model.brief import Brief
from hullplan.model.constraints import MAX_USER_ROOM_SQUARES, RoomConstraint
from hullplan.model.errors import InputError
from hullplan.model.programme import ProgrammeRoom
from hullplan.rules.constraints.purpose_inference import (
    convert_to_ground_purpose,
    find_default_module,
    get_unhidden_description,
    infer_purpose,
)
from hullplan.rules.constraints.validation import (
    MIN_ROOM_AREA,
    apply_room_constraint,
    find_required_adjacencies,
    is_hidden,
)
from hullplan.rules.room_types import (
    SQUARES_PER_BED,
    RoomListEntry,
    RoomType,
    find_type_by_purpose,
)
from hullplan.rules.rooms import choose_description, load_all_purposes
from hullplan.rules.settlement.catalogue import load_settlement_catalogue
from hullplan.rules.ship.user_specs import log_guesses, parse_room_specs
from hullplan.rules.tables import Roller
from hullplan.storage.files import normalize_key

MAX_LISTED_ROOMS = 60
LOCKED_SECURITY = 3
_MAX_ZONE_AREA = 60  # squares
_CRAFT_PURPOSES = ("hangar", "garage", "pad", "pod_bay", "docking_bay")  # never scaled down
_SQUARES_PER_SEAT = 3
_SQUARES_PER_NEIGHBOUR = 14  # gives enough wall length for many neighbours


def get_module_marker(purpose: str) -> str:
    """Return the marker of the module that has rooms of `purpose`, or "service"."""
    halls = {module.hall: marker for marker, module in load_settlement_catalogue().modules.items()}
    return halls.get(purpose) or find_default_module(purpose) or "service"


def create_listed_rooms(
    brief: Brief, substitutes: Mapping[str, str], roller: Roller
) -> tuple[list[ProgrammeRoom], list[RoomConstraint]]:
    """Return the rooms of `brief.room` and their constraints, in order.

    `substitutes` maps the purposes that this kind of site cannot have to replacements.
    """
    if len(brief.room) > MAX_LISTED_ROOMS:
        problem = f"a {brief.kind} has at most {MAX_LISTED_ROOMS} listed rooms"
        raise InputError(problem, "List fewer, and let the rest be rolled.", field="room")

    has_pad = False

    def resolve_room_type(name: str, explicit_purpose: str | None) -> tuple[RoomType | None, bool]:
        nonlocal has_pad
        if explicit_purpose is None:
            inferred, is_guess = infer_purpose(name)
            purpose = convert_to_ground_purpose(inferred)
        else:
            purpose, is_guess = convert_to_ground_purpose(normalize_key(explicit_purpose)), False
            if purpose not in load_all_purposes():
                return find_type_by_purpose(explicit_purpose), False
        purpose = substitutes.get(purpose, purpose)
        # A colony has one landing pad.
        if purpose == "pad" and has_pad and explicit_purpose is None:
            purpose, is_guess = "hangar", True
        has_pad |= purpose == "pad"
        return RoomType(marker="", purpose=purpose, district=0.5), is_guess

    entries = parse_room_specs(brief.room, resolve_room_type)
    log_guesses(entries, roller)
    neighbour_counts = Counter(
        itertools.chain(
            *find_required_adjacencies([entry.constraint for entry in entries if entry.constraint])
        )
    )
    rooms = [
        _create_listed_room(entry, f"plot{n + 1}", neighbour_counts[n], brief.seed)
        for n, entry in enumerate(entries)
    ]
    constraints = [
        replace(entry.constraint, room=room.id, squares=room.squares if entry.is_sized else None)
        for entry, room in zip(entries, rooms, strict=True)
        if entry.constraint
    ]
    for index, (entry, constraint) in enumerate(zip(entries, constraints, strict=True)):
        line = (
            None
            if is_hidden(constraint, constraints)
            else get_unhidden_description(constraint.purpose)
        )
        text = entry.description or line or rooms[index].description
        rooms[index] = apply_room_constraint(
            replace(rooms[index], description=text), constraint, constraints
        )
    return rooms, constraints


def _create_listed_room(
    entry: RoomListEntry, room_id: str, neighbour_count: int, seed: str
) -> ProgrammeRoom:
    """Return the room for `entry`, sized by its spec, else by purpose and `neighbour_count`."""
    purpose, definition = entry.type.purpose, entry.type.purpose_definition
    rng, module = (
        create_rng(seed, f"rules/room/{room_id}"),
        load_settlement_catalogue().modules.get(get_module_marker(purpose)),
    )
    is_hall = module is not None and module.hall == purpose and get_module_marker(purpose) != "EA"
    default_area = definition.squares[0] + definition.squares[1] * (0.6 if is_hall else 0.25)
    min_area = definition.squares[0] if purpose in _CRAFT_PURPOSES else MIN_ROOM_AREA
    rolled_area = default_area * rng.uniform(0.95, 1.15)
    if neighbour_count > 2:
        rolled_area = max(rolled_area, _SQUARES_PER_NEIGHBOUR * neighbour_count)
    scaled_area = max(min_area, round(default_area * entry.scale if entry.scale else rolled_area))
    squares = max(MIN_ROOM_AREA, entry.squares or min(MAX_USER_ROOM_SQUARES, scaled_area))
    zones = max(math.ceil(squares / _MAX_ZONE_AREA), 1 + (squares - definition.squares[0]) // 30)
    people = squares // _SQUARES_PER_SEAT if purpose == "mess" else 0
    if squares_per_bed := SQUARES_PER_BED.get(purpose):
        people = 2 * max(1, int(squares / squares_per_bed / 2))
    security = module.security if module else 1
    return ProgrammeRoom(
        id=room_id,
        purpose=purpose,
        name=entry.name,
        description=choose_description(seed, purpose, definition.lines),
        zones=zones,
        squares=squares,
        security=1 if entry.is_guess and security == LOCKED_SECURITY else security,
        people=people,
        allows_through_route=definition.through,
        windows=definition.windows,
        dome=rng.random() < definition.dome and squares > 40,
    )
