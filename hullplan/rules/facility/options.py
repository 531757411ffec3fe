"""Validation of a facility's options, and the rooms that `with` and `without` name."""

from pathlib import Path

from msgspec.structs import replace

from hullplan.model.brief import Brief
from hullplan.model.errors import InputError, format_suggestion, validate_count
from hullplan.model.programme import Programme, RoomCountConstraint, Suite
from hullplan.model.text import match_choice, normalize_token, split_list_option
from hullplan.rules.facility.connection_maps import normalize_connection_item
from hullplan.rules.facility.dice_file import DIE_SIZES, MAX_DICE, read_dice, validate_dice
from hullplan.rules.facility.hazards import MAX_HAZARDS, parse_hazard_name
from hullplan.rules.facility.tables import load_facility_tables
from hullplan.rules.facility.trams import TRAM_STATES
from hullplan.rules.room_options import (
    create_missing_rooms,
    parse_room_count,
    parse_room_name,
    replace_excluded_rooms,
)
from hullplan.rules.rooms import get_purpose_definition
from hullplan.rules.sectors import (
    STANDARD_MODULE,
    count_suited_rooms,
    get_entry_purpose,
    load_sector_catalogue,
)

UNDERGROUND_SUBSTITUTES = {"pad": "hangar"}
MAX_SHEET_SIDE = 1000
MAX_SETS = MAX_DICE // len(DIE_SIZES)

_SECTOR_ALIASES = {"lab": 2, "labs": 2, "warehouse": 4, "hub": 11, "executive": 16, "abandoned": 17}


def normalize_facility_brief(brief: Brief, dice_file: Path | None) -> Brief:
    """Return `brief` with canonical options and the dice of `dice_file`.

    Raises InputError if invalid.
    """
    validate_count(brief.sets, MAX_SETS, "sets")
    validate_count(brief.rooms, MAX_DICE, "rooms")
    counts = {"dice": dice_file, "drop": brief.drop or None, "sets": brief.sets}
    set_options = [
        name for name, value in (counts | {"rooms": brief.rooms}).items() if value is not None
    ]
    if len(set_options) > 1:
        problem = f"{set_options[0]} already decides how many sectors there are"
        raise InputError(problem, "Give only one of the two.", field=set_options[1])
    drop = brief.drop
    if dice_file:
        drop = read_dice(dice_file)
    elif drop:
        drop = validate_dice(drop, [f"drop[{index}]" for index in range(len(drop))], None)
    if brief.sheet and not (drop and all(1 <= side <= MAX_SHEET_SIDE for side in brief.sheet)):
        problem = f"needs a drop, and sides of 1 to {MAX_SHEET_SIDE}"
        raise InputError(problem, "Remove it, and the dice are scaled to fit.", field="sheet")
    if brief.room_hazards is not None:
        _validate_hazard_count(brief.room_hazards, "room_hazards")
    hazards = _normalize_hazard_items(brief.hazards)
    counts_by_item = dict(map(parse_requested_item, split_list_option(brief.with_)))
    counts_by_item |= {item.partition(":")[0]: 1 for item in hazards if ":" in item}
    requested = [item + (f":{n}" if n > 1 else "") for item, n in counts_by_item.items()]
    excluded = dict.fromkeys(
        _parse_name(text, "without") for text in split_list_option(brief.without)
    )
    if conflicts := [sector_key for sector_key in excluded if sector_key in counts_by_item]:
        raise InputError(
            f"{conflicts[0]} is in both with and without", "Choose one.", field="without"
        )
    if excluded.keys() >= load_facility_tables()["sector"].rows_by_option.keys():
        raise InputError("excludes every sector type", "Allow at least one.", field="without")
    connection_maps = map(normalize_connection_item, split_list_option(brief.connection_maps))
    return replace(
        brief,
        drop=drop,
        with_=tuple(requested),
        without=tuple(excluded),
        hazards=hazards,
        trams=None if brief.trams is None else match_choice(brief.trams, TRAM_STATES, "trams"),
        connection_maps=tuple(dict.fromkeys(connection_maps)),
    )


def _validate_hazard_count(count: int, field: str) -> None:
    if not 0 <= count <= MAX_HAZARDS:
        raise InputError(f"{count} is out of range", f"Use 0 to {MAX_HAZARDS}.", field=field)


def _normalize_hazard_items(texts: tuple[str, ...]) -> tuple[str, ...]:
    """Return the items of `hazards`: at most one count, and any number of "sector:hazard"."""
    items = []
    for text in split_list_option(texts):
        sector_name, separator, hazard_name = text.replace("=", ":").partition(":")
        token = normalize_token(text)
        if separator:
            hazard_token = normalize_token(parse_hazard_name(hazard_name).name.replace(",", ""))
            items.append(f"{parse_sector_name(sector_name, 'hazards')}:{hazard_token}")
        elif token == "none" or (text.strip().isdecimal() and len(token) < 10):
            count = 0 if token == "none" else int(text)
            _validate_hazard_count(count, "hazards")
            items.append(str(count))
        else:
            fix = f"Use 0 to {MAX_HAZARDS}, or a sector and a hazard, such as reactors:radiation."
            raise InputError(f'"{text.strip()}" names no sector', fix, field="hazards")
    if len({item for item in items if item.isdecimal()}) > 1:
        raise InputError("has more than one count", "Give one.", field="hazards")
    return tuple(dict.fromkeys(items))


def parse_requested_item(text: str) -> tuple[str, int]:
    """Return the sector key or purpose of an item of `with`, and its count."""
    name, _, count = text.replace("=", ":").partition(":")
    item = _parse_name(name, "with")
    if count and item in load_facility_tables()["sector"].rows_by_option:
        raise InputError(f'the sector "{text}" takes no count', f"Use {item}.", field="with")
    return item, parse_room_count(text, count) if count else 1


def _parse_name(text: str, field: str) -> str:
    """Return the sector key that `text` names, or else the room purpose."""
    if sector_key := _index_sector_names().get(_normalize_sector_name(text)):
        return sector_key
    purpose = parse_room_name(
        text, field, "sector", list(load_facility_tables()["sector"].rows_by_option)
    )
    exit_purposes = {"guard_gate", *map(get_entry_purpose, load_sector_catalogue().exits.values())}
    if purpose in exit_purposes:
        problem = f'"{text}" is a room of an exit, which the links between sectors determine'
        raise InputError(problem, "Remove it from the list.", field=field)
    return UNDERGROUND_SUBSTITUTES.get(purpose, purpose)


def _index_sector_names() -> dict[str, str]:
    """Return sector keys by every normalized name, alias and row number."""
    table = load_facility_tables()["sector"]
    sector_keys = {
        _normalize_sector_name(name): table.rows[row - 1].option_value
        for name, row in _SECTOR_ALIASES.items()
    }
    for row in table.rows:
        sector_keys |= {
            _normalize_sector_name(name): row.option_value
            for name in (row.option_value, row.result, str(row.min_roll))
        }
    return sector_keys


def parse_sector_name(text: str, field: str) -> str:
    """Return the key of the sector that `text` gives by key, name, alias or row number."""
    if sector_key := _index_sector_names().get(_normalize_sector_name(text)):
        return sector_key
    fix = format_suggestion(text.strip().lower(), load_facility_tables()["sector"].rows_by_option)
    raise InputError(f'"{text.strip()}" is not a sector', fix, field=field)


def _normalize_sector_name(name: str) -> str:
    return normalize_token(name).replace("artifact", "artefact").removesuffix("s")


def apply_room_options(programme: Programme, brief: Brief) -> Programme:
    """Return `programme` with the rooms and constraints of the normalized `brief`."""
    assert programme.facility
    rows = load_facility_tables()["sector"].rows_by_option
    counts = dict(map(parse_requested_item, brief.with_)) | dict.fromkeys(brief.without, 0)
    excluded = [item for item in brief.without if item not in rows]
    suites = list(replace_excluded_rooms(programme, excluded, brief.seed).suites)
    requested = {item: count for item, count in counts.items() if count and item not in rows}
    for room in create_missing_rooms(requested, suites, brief.seed):
        # The sector that usually has such a room, or else the one with the fewest rooms.
        _, _, sector_id = min(
            (
                -count_suited_rooms(sector.row, [room.purpose]),
                sum(suite.sector_id == sector.id for suite in suites),
                sector.id,
            )
            for sector in programme.facility.sectors
        )
        new_room = replace(room, id=f"{sector_id}-{room.id}", windows=False)
        suites.append(
            Suite(module=STANDARD_MODULE, rooms=(new_room,), district=0.5, sector_id=sector_id)
        )
    constraints = (
        RoomCountConstraint(name=rows[item].result, min_count=count, sector_row=rows[item].min_roll)
        if item in rows
        else RoomCountConstraint(
            name=get_purpose_definition(item).name, min_count=count, purposes=(item,)
        )
        for item, count in counts.items()
    )
    return replace(programme, suites=tuple(suites), count_constraints=tuple(constraints))
