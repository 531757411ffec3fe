"""The roll tables and name lists of ships."""

import random
from collections.abc import Callable, Mapping
from functools import cache
from typing import Annotated, Literal

from msgspec import Meta

from hullplan.rules.contents import ContentRow, find_reachable_tables
from hullplan.rules.tables import DICE_PATTERN, Roller, RollTable, read_data_file, read_tables

MAX_SHIP_SIZE = 10
_MAX_REROLLS = 60

ShipSize = Annotated[int, Meta(ge=0, le=MAX_SHIP_SIZE)]

AREA_NAMES = (
    ("Main hull",),
    ("Fore", "Aft"),
    ("Fore", "Midships", "Aft"),
    ("Bow", "Fore", "Aft", "Stern"),
    ("Bow", "Fore", "Midships", "Aft", "Stern"),
)
_ROMAN_NUMERALS = ("II", "III", "IV", "V", "VI", "VII", "IX", "XII")


class ShipRow(ContentRow, frozen=True, kw_only=True):
    """A row of a ship table. Each table uses only some of the columns."""

    # Types of ship
    size: ShipSize | None = None
    size_min: ShipSize | None = None
    size_max: ShipSize | None = None
    also: tuple[str, ...] = ()  # aliases
    cockpit_only: bool = False
    hold: Literal["cargo", "seating", "troop_bay"] | None = None  # the second room of a small craft
    needs: str = ""  # a room that is typical of the type
    names: str = "boat"  # its list in ship_names.toml
    # Rooms and links
    purpose: str = ""
    offset: Annotated[int, Meta(ge=0, le=100)] = 0

    @property
    def sizes(self) -> range:
        if self.size is not None:
            return range(self.size, self.size + 1)
        return range(self.size_min or 0, (self.size_max or 0) + 1)


ShipTables = Mapping[str, RollTable[ShipRow]]


@cache
def load_built_in_tables() -> ShipTables:
    return read_tables("ship", ShipRow)


def compute_fixed_quantity(dice: str) -> int:
    """Return the stand-in for `dice` that needs no roll: each die counts half its sides (G1)."""
    match = DICE_PATTERN.fullmatch(dice)
    assert match
    count, sides, bonus, factor = (int(match[n] or d) for n, d in enumerate((1, 0, 0, 1), 1))
    # A d66 or d33 is two dice, read as tens and units.
    value = 11 * (sides % 10 // 2) if sides in (33, 66) else max(1, sides // 2) if sides else 0
    return (count * value + bonus) * factor


def list_final_rows(tables: ShipTables, name: str) -> list[ShipRow]:
    """Return every row at which a roll on table `name` can end."""
    return [
        row
        for table_name in find_reachable_tables(tables, name)
        for row in tables[table_name].rows
        if not row.table
    ]


def roll_allowed_row(
    roller: Roller,
    rule: str,
    subject: str,
    table: RollTable[ShipRow],
    rng: random.Random,
    is_allowed: Callable[[ShipRow], bool] = lambda _: True,
    reroll_rule: str = "",
) -> ShipRow:
    """Roll until a row satisfies `is_allowed`, and log all rolls.

    At least one row must satisfy it.
    """
    rejected_rolls: list[int] = []
    for _ in range(_MAX_REROLLS):
        value, row = table.roll_row(rng)
        if is_allowed(row):
            break
        rejected_rolls.append(value)
    else:
        row = rng.choice([row for row in table.rows if is_allowed(row)])
        roller.log_result(reroll_rule or rule, subject, row.result, "chosen")
        return row
    if rejected_rolls:
        result = f"{row.result}, after re-rolling {', '.join(map(str, rejected_rolls))}"
        roller.log_result(reroll_rule or rule, subject, result, "repaired", table.dice, value)
    else:
        roller.log_result(rule, subject, row.result, "rolled", table.dice, value)
    return row


@cache
def load_name_lists() -> dict[str, dict[str, list[str]]]:
    return read_data_file("ship_names.toml", dict[str, dict[str, list[str]]])


def generate_ship_name(list_name: str, rng: random.Random) -> str:
    name_parts = {
        part: rng.choice(choices) for part, choices in load_name_lists()[list_name].items()
    }
    return name_parts["patterns"].format(number=rng.choice(_ROMAN_NUMERALS), **name_parts)
