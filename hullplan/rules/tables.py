"""Dice notation (G1, G2), roll tables, room content rows, and the roller that logs every result."""

import random
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from types import MappingProxyType
from typing import Any, Generic, Literal, TypeVar

import msgspec

from hullplan.model.base import FrozenStruct, create_rng
from hullplan.model.programme import RollRecord
from hullplan.storage.files import read_builtin_toml

DICE_PATTERN = re.compile(r"(?:(\d{0,3})d([1-9]\d{0,3}))?([+-]?\d{1,6})?(?:\*(\d{1,4}))?")

DATA_DIRECTORY = Path(__file__).with_name("data")


def roll_dice(dice: str, rng: random.Random) -> int:
    """Return a roll of `dice`, such as "2d6+1", "1d10*3" or "4".

    d66 and d33 are two dice read as tens and units. Raises ValueError for invalid notation.
    """
    match = DICE_PATTERN.fullmatch(dice)
    if not match:
        raise ValueError(f"invalid dice notation: {dice}")
    count = int(match[1] or 1) if match[2] else 0
    total = sum(_roll_die(int(match[2]), rng) for _ in range(count)) + int(match[3] or 0)
    return total * int(match[4] or 1)


def _roll_die(sides: int, rng: random.Random) -> int:
    if sides in (33, 66):
        return 10 * rng.randint(1, sides % 10) + rng.randint(1, sides % 10)
    return rng.randint(1, sides)


class TableRow(FrozenStruct, frozen=True, kw_only=True):
    """One result of a roll table, with an inclusive range. Subclasses add their tables' columns."""

    min_roll: int = msgspec.field(name="from")
    max_roll: int = msgspec.field(name="to")
    result: str
    choice: str = ""  # the option value, if it differs from `result`

    @property
    def is_rollable(self) -> bool:
        """False for a row that a user's table dropped, and that only an option can select."""
        return self.min_roll <= self.max_roll

    @property
    def option_value(self) -> str:
        """The option value that selects this row."""
        return self.choice or self.result.lower()


RowT = TypeVar("RowT", bound=TableRow)
T = TypeVar("T")


class RollTable(FrozenStruct, Generic[RowT], frozen=True):
    """A dice expression, and rows that cover each of its results once."""

    dice: str
    rows: tuple[RowT, ...]
    unrolled_rows: tuple[RowT, ...] = ()  # can only be chosen; their ranges are ignored

    def roll_row(self, rng: random.Random) -> tuple[int, RowT]:
        """Roll the dice and return the total and its row."""
        value = roll_dice(self.dice, rng)
        return value, next(row for row in self.rows if row.min_roll <= value <= row.max_roll)

    @property
    def rows_by_option(self) -> dict[str, RowT]:
        return {row.option_value: row for row in (*self.rows, *self.unrolled_rows)}


def read_data_file(file_name: str, result_type: type[T]) -> T:
    """Decode the built-in TOML file `file_name` as `result_type`."""
    return read_builtin_toml(DATA_DIRECTORY / file_name, result_type)


def read_tables(system: str, row_type: type[RowT]) -> dict[str, RollTable[RowT]]:
    """Return the built-in tables of the JSON file named after `system`, by table name."""
    content = (DATA_DIRECTORY / f"{system}.json").read_bytes()
    return msgspec.json.decode(content, type=dict[str, RollTable[row_type]])  # type: ignore[valid-type]


_USER_TABLES: ContextVar[Mapping[str, RollTable[Any]]] = ContextVar(
    "user_tables", default=MappingProxyType({})
)


@contextmanager
def use_user_tables(tables: Mapping[str, RollTable[Any]]) -> Iterator[None]:
    """Make `apply_user_tables` substitute `tables` within the block."""
    token = _USER_TABLES.set(tables)
    try:
        yield
    finally:
        _USER_TABLES.reset(token)


def apply_user_tables(built_in: Mapping[str, RollTable[RowT]]) -> dict[str, RollTable[RowT]]:
    """Return `built_in` with each table replaced by the user's of that name, if there is one."""
    user_tables = _USER_TABLES.get()
    return {name: user_tables.get(name, table) for name, table in built_in.items()}


class WholeSiteRecord(RollRecord, frozen=True, kw_only=True):
    """A log entry that stays true when a room list replaces the rolled rooms."""


class FootprintRecord(WholeSiteRecord, frozen=True, kw_only=True):
    """The log entry that chose a colony's footprint."""


class Roller:
    """Rolls on tables and records each result in `log`.

    Each subject has its own random generator, so that fixing one result changes no other.
    """

    def __init__(self, seed: str) -> None:
        self.seed = seed
        self.log: list[RollRecord] = []

    def create_rng(self, subject: str) -> random.Random:
        """Return a new generator that depends only on the seed and `subject`."""
        return create_rng(self.seed, f"rules/{subject}")

    def log_result(
        self,
        rule: str,
        subject: str,
        result: object,
        origin: Literal["rolled", "chosen", "derived", "repaired"] = "derived",
        dice: str = "",
        value: int | None = None,
        *,
        record_type: type[RollRecord] = RollRecord,
    ) -> None:
        """Append an entry for rule number `rule` to the roll log."""
        self.log.append(
            record_type(
                rule=rule, subject=subject, result=str(result), how=origin, dice=dice, value=value
            )
        )

    def select_row(
        self,
        rule: str,
        subject: str,
        table: RollTable[RowT],
        fixed_option: str | None = None,
        *,
        record_type: type[RollRecord] = RollRecord,
    ) -> RowT:
        """Log and return the row for `fixed_option`, or a rolled row if it is None."""
        if fixed_option is not None:
            row = table.rows_by_option[fixed_option]
            self.log_result(rule, subject, row.result, "chosen", record_type=record_type)
            return row
        value, row = table.roll_row(self.create_rng(subject))
        self.log_result(
            rule, subject, row.result, "rolled", table.dice, value, record_type=record_type
        )
        return row

    def select_number(
        self, rule: str, subject: str, dice: str, fixed_value: int | None, base: int = 0
    ) -> int:
        """Log and return `fixed_value`, or `base` plus a roll of `dice` if it is None."""
        if fixed_value is not None:
            self.log_result(rule, subject, fixed_value, "chosen")
            return fixed_value
        value = roll_dice(dice, self.create_rng(subject))
        self.log_result(rule, subject, base + value, "rolled", dice, value)
        return base + value
