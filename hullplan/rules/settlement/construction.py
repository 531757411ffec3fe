"""Selection of a colony's style of construction."""

from msgspec.structs import replace

from hullplan.model.brief import Brief
from hullplan.model.errors import InputError
from hullplan.model.programme import SINGLE_ROW_DIVISIONS, Programme
from hullplan.model.text import match_choice
from hullplan.rules.tables import Roller, RollTable, TableRow, WholeSiteRecord

CONSTRUCTIONS = {
    "block": "One block",
    "modules": "Modules joined by tubes",
    "domes": "Domes",
    "rock": "Dug into rock",
}
_SINGLE_BUILDING_CONSTRUCTIONS = ("block", "rock")
_MIN_LINKED_SUITE_COUNT = 9  # for a rolled style of several linked buildings
# The faces of a d8 for each of CONSTRUCTIONS, by main use.
_FACE_COUNTS = {
    "ore": (2, 2, 0, 4),
    "atmosphere": (3, 3, 2, 0),
    "cargo": (4, 3, 0, 1),
    "repairs": (4, 3, 1, 0),
    "medical": (2, 2, 4, 0),
    "science": (1, 3, 3, 1),
    "prison": (3, 1, 1, 3),
    "black ops": (2, 1, 1, 4),
}
_DEFAULT_FACE_COUNTS = (2, 2, 2, 2)  # for a use from the user's own table


def requires_single_building(programme: Programme) -> bool:
    """Return whether `programme` has room constraints, or too few rooms for a footprint."""
    return programme.divisions == SINGLE_ROW_DIVISIONS or any(
        room.is_constrained for suite in programme.suites for room in suite.rooms
    )


def select_construction(brief: Brief, programme: Programme) -> tuple[Brief, Programme]:
    """Return `brief` and `programme` with the chosen or rolled construction.

    Raises InputError if `brief.construction` is unknown or does not suit the room list.
    """
    allowed = tuple(CONSTRUCTIONS)
    if brief.construction is not None:
        choice = match_choice(brief.construction, allowed, "construction")
        if choice not in _SINGLE_BUILDING_CONSTRUCTIONS and requires_single_building(programme):
            problem = f'"{choice}" cannot hold a short room list, or rooms with constraints'
            raise InputError(problem, "Use block or rock.", field="construction")
        brief, allowed = replace(brief, construction=choice), (choice,)
    elif brief.as_written:
        return brief, replace(programme, construction="block")
    elif requires_single_building(programme) or len(programme.suites) < _MIN_LINKED_SUITE_COUNT:
        allowed = _SINGLE_BUILDING_CONSTRUCTIONS
    rows: list[TableRow] = []
    face_counts = dict(
        zip(CONSTRUCTIONS, _FACE_COUNTS.get(programme.use, _DEFAULT_FACE_COUNTS), strict=True)
    )
    for name in allowed:
        if face_count := 1 if brief.construction else face_counts[name]:
            last = rows[-1].max_roll if rows else 0
            rows.append(
                TableRow(
                    min_roll=last + 1,
                    max_roll=last + face_count,
                    result=CONSTRUCTIONS[name],
                    choice=name,
                )
            )
    roller, table = Roller(brief.seed), RollTable(f"1d{rows[-1].max_roll}", tuple(rows))
    row = roller.select_row(
        "G3", "Construction", table, brief.construction, record_type=WholeSiteRecord
    )
    log = (*programme.log, *roller.log)
    return brief, replace(programme, construction=row.option_value, log=log)
