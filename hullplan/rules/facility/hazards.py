"""The hazards of sectors and of single rooms (F18, F19)."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from hullplan.model.brief import Brief
from hullplan.model.errors import InputError, format_suggestion
from hullplan.model.marks import Hazard, HazardStyle
from hullplan.model.programme import Programme
from hullplan.model.text import normalize_token
from hullplan.rules.facility.drop import SectorDie
from hullplan.rules.facility.tables import (
    FacilityRoller,
    FacilityRow,
    get_active_table,
    get_sector_row,
)
from hullplan.rules.sectors import EXIT_MODULE, select_sector_suites

MAX_HAZARDS = 3  # rolled for one sector, and for its rooms
_SECTOR_HAZARD_COUNTS = (1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 3)  # by the face of a d12
_ROOM_HAZARD_COUNTS = (0, 0, 0, 1, 1, 2)  # by the face of a d6
_MAX_ROLLS = 40  # a user's table may have too few compatible rows
_EXCLUSIVE_STYLES = (
    {"heat", "frost"},
    {"darkness", "sparks"},
    {"barricades", "firefight"},
    {"water", "sewage", "acid", "ooze"},
)


def _create_hazard(row: FacilityRow, subrow: FacilityRow | None, is_local: bool) -> Hazard | None:
    """Return the hazard of `row` and its sub-roll, or None if the result is no hazard."""
    name, text = row.result, (row.room_text if is_local else "") or row.text
    if subrow:
        name, text = f"{name}, {subrow.result.lower()}", f"{text} {subrow.text}"
    last_row = subrow or row
    if not last_row.look:
        return None
    return Hazard(name=name, text=text, style=last_row.look, short_name=last_row.short_name)


def list_table_hazards(is_local: bool = False) -> list[Hazard]:
    """Return every result of the hazard table, worded for one room if `is_local`."""
    hazards = (
        _create_hazard(row, subrow, is_local)
        for row in get_active_table("hazard").rows
        for subrow in (get_active_table(row.table).rows if row.table else (None,))
    )
    return [hazard for hazard in hazards if hazard]


def find_table_hazard(style: HazardStyle, name: str, is_local: bool) -> Hazard | None:
    """Return the first table hazard of `style` that has `name`; a blank `name` matches any."""
    token = normalize_token(name.replace(",", ""))
    return next(
        (
            hazard
            for hazard in list_table_hazards(is_local)
            if hazard.style == style and (not token or token in _list_tokens(hazard))
        ),
        None,
    )


def _list_tokens(hazard: Hazard) -> list[str]:
    names = hazard.name.replace(",", ""), hazard.short_name, hazard.style
    return [normalize_token(name) for name in names]


def parse_hazard_name(text: str) -> Hazard:
    """Return the hazard that `text` gives by name, short name or style, or raise InputError."""
    hazards = list_table_hazards()
    for token_index in range(3):
        for hazard in hazards:
            if text.strip() and _list_tokens(hazard)[token_index] == normalize_token(text):
                return hazard
    fix = format_suggestion(text.strip().lower(), dict.fromkeys(h.style for h in hazards))
    raise InputError(f'"{text.strip()}" is not a hazard', fix, field="hazards")


def _is_compatible(hazard: Hazard, others: Sequence[Hazard]) -> bool:
    return not any(
        hazard.style == other.style
        or hazard.name.partition(",")[0] == other.name.partition(",")[0]
        or any({hazard.style, other.style} <= styles for styles in _EXCLUSIVE_STYLES)
        for other in others
    )


def _iter_hazard_rolls(
    roller: FacilityRoller, subject: str, rng_key: str, is_local: bool
) -> Iterator[Hazard | None]:
    for attempt in range(_MAX_ROLLS):
        key = f"{rng_key}/{attempt}" if attempt else rng_key
        row, subrow = roller.roll_keyed_row("F18", f"Hazard of {subject}", "hazard", key), None
        if row.table:
            subrow = roller.roll_keyed_row("F19", f"{row.result} in {subject}", row.table, key)
        yield _create_hazard(row, subrow, is_local)


def _roll_count(
    roller: FacilityRoller, subject: str, rng_key: str, counts: Sequence[int], chosen: int | None
) -> int:
    """Return `chosen`, or else the entry of `counts` for a die with that many faces."""
    if chosen is not None:
        roller.log_result("F18", subject, chosen, "chosen")
        return chosen
    face = roller.create_rng(rng_key).randint(1, len(counts))
    roller.log_result("F18", subject, counts[face - 1], "rolled", f"1d{len(counts)}", face)
    return counts[face - 1]


def roll_sector_hazards(
    sector: SectorDie, brief: Brief, roller: FacilityRoller
) -> tuple[Hazard, ...]:
    """Return the hazards of `sector`: those that `brief.hazards` names, or else rolled ones.

    A first roll of no hazard stands, unless the count was chosen.
    """
    prefix = f"{get_sector_row(sector.row).option_value}:"
    hazards = [
        parse_hazard_name(item.removeprefix(prefix))
        for item in brief.hazards
        if item.startswith(prefix)
    ]
    for hazard in hazards:
        roller.log_result("F18", f"Hazard of {sector.title}", hazard.name, "chosen")
    chosen_count = next((int(item) for item in brief.hazards if item.isdecimal()), None)
    if hazards and chosen_count is None:
        return tuple(hazards)
    subject, rng_key = f"Hazards in {sector.title}", f"Hazard count/{sector.index}"
    count = _roll_count(roller, subject, rng_key, _SECTOR_HAZARD_COUNTS, chosen_count)
    if len(hazards) >= count:
        return tuple(hazards)
    for rolled in _iter_hazard_rolls(roller, sector.title, str(sector.index), is_local=False):
        if rolled and _is_compatible(rolled, hazards):
            hazards.append(rolled)
        elif not hazards and chosen_count is None:
            break
        else:
            roller.log_result("F18", f"Hazard of {sector.title}", "rolled again", "repaired")
        if len(hazards) == count:
            break
    return tuple(hazards)


def add_room_hazards(programme: Programme, brief: Brief) -> Programme:
    """Return `programme` with local hazards in rooms that are not secret, listed or exits."""
    assert programme.facility
    roller = FacilityRoller(brief.seed)
    listed_ids = {constraint.room for constraint in programme.constraints}
    chosen_count = brief.room_hazards
    if chosen_count is None and "0" in brief.hazards:
        chosen_count = 0
    sectors = []
    for sector in programme.facility.sectors:
        rooms = [
            room
            for suite in select_sector_suites(programme, sector)
            for room in suite.rooms
            if suite.module != EXIT_MODULE and not room.secret and room.id not in listed_ids
        ]
        title, rng_key = f"Sector {sector.number:02}", f"Room hazards/{sector.id}"
        count = _roll_count(
            roller, f"Room hazards in {title}", rng_key, _ROOM_HAZARD_COUNTS, chosen_count
        )
        room_hazards: dict[str, Hazard] = {}
        for room in roller.create_rng(f"{rng_key}/rooms").sample(rooms, min(count, len(rooms))):
            for hazard in _iter_hazard_rolls(roller, f"{room.name}, {title}", room.id, True):
                if hazard and _is_compatible(hazard, [*sector.hazards, *room_hazards.values()]):
                    room_hazards[room.id] = replace(hazard, is_generated=True)
                    break
        sectors.append(replace(sector, room_hazards=room_hazards))
    facility = replace(programme.facility, sectors=tuple(sectors))
    return replace(programme, facility=facility, log=(*programme.log, *roller.log))
