"""Rolling of a facility whose sectors contain user-defined rooms."""

from pathlib import Path

from msgspec.structs import replace

from hullplan.model.base import create_rng
from hullplan.model.brief import Brief
from hullplan.model.constraints import RoomConstraint
from hullplan.model.errors import InputError
from hullplan.model.programme import Programme, ProgrammeRoom, Suite
from hullplan.rules.constraints.validation import (
    find_required_adjacencies,
    find_room_clusters,
    raise_problems,
    should_roll_other_rooms,
)
from hullplan.rules.facility import roll_facility
from hullplan.rules.facility.options import (
    UNDERGROUND_SUBSTITUTES,
    normalize_facility_brief,
    parse_sector_name,
)
from hullplan.rules.facility.tables import load_facility_tables
from hullplan.rules.sectors import (
    CORE_MODULE,
    EXIT_MODULE,
    STANDARD_MODULE,
    count_suited_rooms,
    index_exit_styles,
    roll_sector_suites,
)
from hullplan.rules.settlement.listed_rooms import create_listed_rooms
from hullplan.rules.settlement.room_list import log_listed_rooms, remove_replaced_rooms
from hullplan.rules.tables import Roller

MAX_ROOMS_PER_SECTOR = 25
_TARGET_ROOMS_PER_SECTOR = 8


def roll_facility_with_rooms(brief: Brief, dice_file: Path | None) -> tuple[Brief, Programme]:
    """Return the normalized `brief`, and a programme with the suites of every sector."""
    dependent_options = {
        "without": brief.without,
        "sets": brief.sets,
        "dice": dice_file or brief.drop,
    }
    rolls_rest = should_roll_other_rooms(brief, True, dependent_options)
    brief = normalize_facility_brief(brief, dice_file)
    roller = Roller(brief.seed)
    rooms, constraints = create_listed_rooms(brief, UNDERGROUND_SUBSTITUTES, roller)
    sector_rooms = _assign_rooms_to_sectors(brief, rooms, constraints)
    requested = tuple(dict.fromkeys((*sector_rooms, *brief.with_)))
    if rolls_rest:
        sets = None if brief.rooms or brief.drop else brief.sets or 1
        _, programme = roll_facility(replace(brief, with_=requested, sets=sets))
    else:
        excluded = tuple(
            sector_key
            for sector_key in load_facility_tables()["sector"].rows_by_option
            if sector_key not in sector_rooms
        )
        _, programme = roll_facility(
            replace(brief, with_=requested, without=excluded, rooms=len(sector_rooms))
        )
    assert programme.facility
    styles = index_exit_styles(programme.facility)
    pending = {
        load_facility_tables()["sector"].rows_by_option[sector_key].min_roll: user_suites
        for sector_key, user_suites in sector_rooms.items()
    }
    suites: list[Suite] = []
    ids: dict[str, str] = {}
    for sector in programme.facility.sectors:
        rng = create_rng(brief.seed, f"rules/plot/{sector.id}")
        user_rooms = pending.pop(sector.row, [])
        ids |= {room.id: f"{sector.id}-{room.id}" for room in user_rooms}
        user_suites = [
            Suite(
                module=STANDARD_MODULE,
                rooms=(_adapt_room_to_sector(r, ids),),
                district=rng.random(),
                sector_id=sector.id,
            )
            for r in user_rooms
        ]
        rolled = roll_sector_suites(sector, styles, brief.seed)
        rolled = tuple(suite for suite in rolled if rolls_rest or suite.module == EXIT_MODULE)
        remaining, replaced = remove_replaced_rooms(
            rolled, user_suites, protected_modules=(CORE_MODULE, EXIT_MODULE)
        )
        log_listed_rooms(roller, user_suites, replaced)
        suites += user_suites + remaining
    return brief, replace(
        programme,
        suites=tuple(suites),
        constraints=tuple(
            replace(constraint, room=ids[constraint.room]) for constraint in constraints
        ),
        sparse=not rolls_rest,
        log=(*programme.log, *roller.log),
    )


def _adapt_room_to_sector(room: ProgrammeRoom, ids: dict[str, str]) -> ProgrammeRoom:
    """Return `room` without windows, and with its ids mapped to the sector-prefixed `ids`."""
    beside, behind = tuple(ids[other] for other in room.adjacent_ids), ids.get(room.parent_id, "")
    return replace(room, id=ids[room.id], adjacent_ids=beside, parent_id=behind, windows=False)


def _assign_rooms_to_sectors(
    brief: Brief, rooms: list[ProgrammeRoom], constraints: list[RoomConstraint]
) -> dict[str, list[ProgrammeRoom]]:
    """Return the listed `rooms` by sector key. Raises InputError for an impossible assignment."""
    sector_keys = [
        spec.area if spec.area is None else parse_sector_name(spec.area, f"room {number}: sector")
        for number, spec in enumerate(brief.room, 1)
    ]
    sector_rooms: dict[str, list[ProgrammeRoom]] = {}
    # Rooms before the first `sector` get separate sectors, unless adjacent to a later room.
    leading_count = next(
        (index for index, sector_key in enumerate(sector_keys) if sector_key), len(sector_keys)
    )
    if any(a < leading_count <= b for a, b in find_required_adjacencies(constraints)):
        leading_count = 0
    if sector_key := next(filter(None, sector_keys), None):
        assigned_keys = [sector_key := explicit_key or sector_key for explicit_key in sector_keys]
        raise_problems(
            [
                (
                    f"{spec}: they are in {assigned_keys[a]} and {assigned_keys[b]}",
                    "Put both in one sector.",
                )
                for (a, b), spec in find_required_adjacencies(constraints).items()
                if assigned_keys[a] != assigned_keys[b]
            ],
            "room",
        )
        for assigned_key, room in zip(
            assigned_keys[leading_count:], rooms[leading_count:], strict=True
        ):
            sector_rooms.setdefault(assigned_key, []).append(room)
    row_numbers = {
        sector_key: row.min_roll
        for sector_key, row in load_facility_tables()["sector"].rows_by_option.items()
    }
    for group in _group_clusters(rooms[:leading_count]) if leading_count else ():
        purposes = [room.purpose for room in group]
        unused_keys = [w for w in row_numbers if w not in (*sector_rooms, *brief.without)]
        if not unused_keys:
            raise InputError("leaves too few sectors", "Shorten the list.", field="without")
        sector_rooms[
            max(
                unused_keys,
                key=lambda sector_key: count_suited_rooms(row_numbers[sector_key], purposes),
            )
        ] = group
    for sector_key, user_rooms in sector_rooms.items():
        if len(user_rooms) > MAX_ROOMS_PER_SECTOR:
            problem = (
                f"{sector_key} has {len(user_rooms)} listed rooms; "
                f"the limit is {MAX_ROOMS_PER_SECTOR}"
            )
            raise InputError(problem, 'Move some, with sector = "offices".', field="room")
    return sector_rooms


def _group_clusters(rooms: list[ProgrammeRoom]) -> list[list[ProgrammeRoom]]:
    """Split `rooms` in order into sector-sized groups, keeping each cluster whole."""
    target_size = len(rooms) / max(1, round(len(rooms) / _TARGET_ROOMS_PER_SECTOR))
    groups: list[list[ProgrammeRoom]] = [[]]
    assigned_count = 0
    for cluster in find_room_clusters(rooms):
        if groups[-1] and assigned_count + len(cluster) / 2 > target_size * len(groups):
            groups.append([])
        groups[-1] += cluster
        assigned_count += len(cluster)
    return groups
