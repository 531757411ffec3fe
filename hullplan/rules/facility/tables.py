"""The roll tables, connection types and texts of facilities."""

from functools import cache
from typing import Literal

from msgspec.structs import replace

from hullplan.model.base import FrozenStruct
from hullplan.model.facility import Blockage, ExitKind, LinkStyle
from hullplan.model.marks import HazardStyle
from hullplan.rules.tables import (
    Roller,
    RollTable,
    TableRow,
    apply_user_tables,
    read_data_file,
    read_tables,
    roll_dice,
)


class FacilityRow(TableRow, frozen=True, kw_only=True):
    """A row of the sector, hazard or anomaly tables."""

    text: str
    high_value: bool = False  # F14
    secret: bool = False
    look: HazardStyle | None = None
    short_name: str = ""  # of a hazard, for the section
    room_text: str = ""  # replaces `text` for a hazard in one room
    table: str = ""  # rolled next (F19)


class ConnectionDefinition(FrozenStruct, frozen=True, kw_only=True):
    """The type of link between two dice whose numbers of sides are `pair` (F8)."""

    pair: tuple[int, int]
    name: str
    kind: ExitKind
    style: LinkStyle
    axis: Literal["horizontal", "vertical", "any"]
    locked: bool = False
    cavern: bool = False
    blocked_by: Blockage = ""
    text: str = ""  # from a user's table


class FacilityCatalogue(FrozenStruct, frozen=True, kw_only=True):
    """The contents of facility.toml."""

    connections: tuple[ConnectionDefinition, ...]
    clearance: str
    high_clearance: str
    covers: tuple[str, ...]
    name_patterns: tuple[str, ...]
    name_words: tuple[str, ...]
    signs: dict[str, str]
    texts: dict[str, str]


@cache
def load_facility_tables() -> dict[str, RollTable[FacilityRow]]:
    """Return the built-in tables. The rows of "connection" are the pairs of dice, largest first."""
    rows = tuple(
        FacilityRow(min_roll=number, max_roll=number, result=entry.name, text="")
        for number, entry in enumerate(load_facility_catalogue().connections, 1)
    )
    return read_tables("facility", FacilityRow) | {"connection": RollTable(f"1d{len(rows)}", rows)}


@cache
def load_facility_catalogue() -> FacilityCatalogue:
    return read_data_file("facility.toml", FacilityCatalogue)


def get_active_table(name: str) -> RollTable[FacilityRow]:
    """Return the user's table `name` if one is in use, or else the built-in one."""
    return apply_user_tables(load_facility_tables())[name]


def find_active_row(table_name: str, value: int) -> FacilityRow:
    """Return the row for the result `value` of a table that is read instead of rolled."""
    return next(r for r in get_active_table(table_name).rows if r.min_roll <= value <= r.max_roll)


def find_connection_definition(first_sides: int, second_sides: int) -> ConnectionDefinition:
    """Return the type of link between dice with these numbers of sides (F8)."""
    entries = load_facility_catalogue().connections
    pair = max(first_sides, second_sides), min(first_sides, second_sides)
    row = find_active_row("connection", [entry.pair for entry in entries].index(pair) + 1)
    model = next(entry for entry in entries if entry.name.lower() == row.option_value)
    return replace(model, pair=pair, name=row.result, text=row.text)


def get_sector_row(row_number: int) -> FacilityRow:
    """Return the built-in sector table's row `row_number`, counted from 1."""
    return load_facility_tables()["sector"].rows[row_number - 1]


class FacilityRoller(Roller):
    """A roller keyed by die index, since sector numbers shift when a die is added."""

    def roll_keyed_row(self, rule: str, subject: str, table_name: str, rng_key: str) -> FacilityRow:
        table = get_active_table(table_name)
        value, row = table.roll_row(self.create_rng(f"{table_name}/{rng_key}"))
        self.log_result(rule, subject, row.result, "rolled", table.dice, value)
        return row

    def roll_keyed_number(self, rule: str, subject: str, dice: str, rng_key: str) -> int:
        value = roll_dice(dice, self.create_rng(rng_key))
        self.log_result(rule, subject, value, "rolled", dice, value)
        return value
