"""Parsing and validation of user-defined table files."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple, get_args

from msgspec import Meta
from msgspec.structs import fields, replace

from hullplan.model.base import FrozenStruct
from hullplan.model.errors import ErrorCollector, InputError, combine_errors, format_suggestion
from hullplan.model.marks import MarkKind
from hullplan.model.text import match_choice
from hullplan.rules.common_options import normalize_line
from hullplan.rules.contents import ContentRow, ContentRowT, find_reachable_tables
from hullplan.rules.tables import DICE_PATTERN, RollTable, RowT
from hullplan.storage.files import convert_input, normalize_key, read_toml

MAX_TABLES = 100
MAX_ROWS = 1000
MAX_DICE_PER_ROLL = 100
MAX_DICE_RESULTS = 1000  # of the dice of one table
MAX_QUANTITY = 10_000
_MAX_DIE_SIDES = 9999
_TWO_DIGIT_DICE = (33, 66)  # read as tens and units
_ADDED_ROW_ROLL = -10_000_000  # marks a row of an extension that has no range
CONTENT_COLUMNS = ("table", "kind", "quantity", "unit", "one", "many", "damage", "note")

FIND_TABLE_PATTERN = re.compile(r"finds|(find|clue|danger)_(anywhere|(in|for|when)_.*)")
_RANGE_PATTERN = re.compile(r"(-?[0-9]{1,6})(?:\s*(?:-|\N{EN DASH}|to|\.\.)\s*(-?[0-9]{1,6}))?")
_CONTENT_KIND_ALIASES = {"armor": "armour", "none": "nothing", "item": "gear"}


class _RawTable(FrozenStruct, frozen=True):
    """A table as written in a file, before its rows are validated."""

    rows: Annotated[list[dict[str, Any] | str], Meta(min_length=1, max_length=MAX_ROWS)]
    dice: str | None = None
    extend: bool = False  # keep the rows of the built-in table of the same name


RawTables = dict[str, tuple[_RawTable, Path]]
# Converts the columns of one row, which include "from" and "to".
RowParser = Callable[[dict[str, Any]], RowT]


class UserTables(NamedTuple):
    """Unvalidated tables of finds, and all others. A table that both groups refer to is in both."""

    finds: RawTables
    others: RawTables


def read_raw_tables(files: Sequence[Path]) -> UserTables:
    """Read the tables of `files`. A later file's table replaces an earlier one of the same name."""
    raw_tables: RawTables = {}
    for path in files:
        document = read_toml(path)
        if not 0 < len(document) <= MAX_TABLES:
            fix = f"Give it 1 to {MAX_TABLES}, such as [room_contents] or [find_anywhere]."
            raise InputError(f"holds {len(document)} tables", fix, path)
        tables = convert_input(document, dict[str, _RawTable], path)
        raw_tables |= {name: (raw_table, path) for name, raw_table in tables.items()}
    finds = _select_reachable_tables(raw_tables, filter(FIND_TABLE_PATTERN.fullmatch, raw_tables))
    return UserTables(
        finds,
        _select_reachable_tables(raw_tables, (name for name in raw_tables if name not in finds)),
    )


def _select_reachable_tables(raw_tables: RawTables, roots: Iterable[str]) -> RawTables:
    """Return the tables named by `roots` and all that they refer to."""
    table_names = list(roots)
    for name in table_names:
        rows = (row for row in raw_tables[name][0].rows if isinstance(row, dict))
        references = dict.fromkeys(normalize_key(str(row.get("table", ""))) for row in rows)
        table_names += [
            other for other in references if other in raw_tables and other not in table_names
        ]
    return {name: raw_table for name, raw_table in raw_tables.items() if name in table_names}


def merge_tables(
    built_in: Mapping[str, RollTable[ContentRowT]],
    raw_tables: RawTables,
    row_type: type[ContentRowT],
) -> dict[str, RollTable[ContentRowT]]:
    """Return `built_in` overridden by the parsed `raw_tables`.

    Raises InputError for invalid ones.
    """
    parse_row = partial(_parse_content_row, row_type)
    tables = dict(built_in) | parse_tables(built_in, raw_tables, lambda _: parse_row)
    for name, (_, path) in raw_tables.items():
        _validate_references(tables, name, path)
    return tables


def parse_tables(
    built_in: Mapping[str, RollTable[RowT]],
    raw_tables: RawTables,
    get_row_parser: Callable[[str], RowParser[RowT]],
) -> dict[str, RollTable[RowT]]:
    """Return the parsed `raw_tables`, or raise one InputError that lists all their problems.

    `get_row_parser` takes a table's name.
    """
    paths = {path for _, path in raw_tables.values()}
    tables, errors = {}, ErrorCollector(paths.pop() if len(paths) == 1 else None)
    for name, (raw_table, path) in raw_tables.items():
        with errors.collect_error():
            tables[name] = _parse_table(
                raw_table, path, name, get_row_parser(name), built_in.get(name)
            )
    errors.raise_errors()
    return tables


def create_unused_table_error(name: str, path: Path, known_names: Iterable[str]) -> InputError:
    fix = f'{format_suggestion(name, known_names)} Or give a row table = "{name}".'
    return InputError("is never rolled", fix, path, name)


def validate_rows(
    table: RollTable[ContentRowT],
    name: str,
    path: Path,
    validate_row: Callable[[ContentRowT], None],
) -> None:
    """Call `validate_row` on each row of `table`, and raise all errors with their row numbers."""
    errors = ErrorCollector(path)
    for number, row in enumerate(table.rows, 1):
        try:
            validate_row(row)
        except InputError as error:
            errors.errors.append(
                InputError(error.problem, error.fix, path, f"{name}, row {number}")
            )
    errors.raise_errors()


def validate_columns(row: ContentRow, columns: Sequence[str]) -> None:
    """Raise InputError if `row` sets an optional column that is not in `columns`."""
    allowed = ("from", "to", "result", *columns)
    for field in fields(row):
        if field.encode_name not in allowed and getattr(row, field.name) != field.default:
            raise InputError(
                f'"{field.name}" is not a column of this table', f"Use {', '.join(allowed)}."
            )


def validate_content_row(row: ContentRow) -> None:
    """Raise InputError for item details on a referring row, or for a quantity out of range."""
    if row.table and any((row.quantity, row.unit, row.one, row.many, row.damage, row.note)):
        fix = f"Move its quantity and wording to the rows of {row.table}."
        raise InputError("a row that leads to a table has only a result and a kind", fix)
    count, faces, bonus, multiplier = _parse_dice(row.quantity or "1")
    if not 0 <= (count * faces[-1] + bonus) * multiplier <= MAX_QUANTITY:
        fix = f"Keep it from 0 to {MAX_QUANTITY:,}."
        raise InputError(f'the quantity "{row.quantity}" is out of range', fix)


def _parse_table(
    raw_table: _RawTable,
    path: Path,
    name: str,
    parse_row: RowParser[RowT],
    built_in: RollTable[RowT] | None,
) -> RollTable[RowT]:
    errors = ErrorCollector(path)
    try:
        base = _get_extended_table(raw_table, built_in)
        dice = base.dice if base else _parse_table_dice(raw_table)
        values, rows = _list_dice_results(dice), list[RowT]()
        for number, raw_row in enumerate(raw_table.rows, 1):
            next_values = (value for value in values if not rows or value > rows[-1].max_roll)
            default_roll = _ADDED_ROW_ROLL if base else next(next_values, values[-1] + 1)
            try:
                rows.append(parse_row(_parse_roll_range(raw_row, default_roll)))
            except InputError as error:
                field = ": ".join(filter(None, (f"{name}, row {number}", error.field)))
                errors.errors.append(InputError(error.problem, error.fix, path, field))
        if not errors.errors:
            if base:
                return _extend_table(base, rows)
            _validate_coverage(dice, values, rows)
            return RollTable(dice, tuple(rows))
    except InputError as error:
        raise InputError(error.problem, error.fix, path, name) from None
    raise combine_errors(errors.errors, path)


def _parse_table_dice(raw_table: _RawTable) -> str:
    """Return the dice of `raw_table`. The default is one die with a side for each row."""
    if raw_table.dice is None and len(raw_table.rows) in _TWO_DIGIT_DICE:
        raise InputError("d33 and d66 are read as tens and units", "Add or remove a row.")
    return _normalize_dice(f"1d{len(raw_table.rows)}" if raw_table.dice is None else raw_table.dice)


def _get_extended_table(
    raw_table: _RawTable, built_in: RollTable[RowT] | None
) -> RollTable[RowT] | None:
    """Return `built_in` if `raw_table` extends it, or None if `raw_table` stands alone."""
    if not raw_table.extend:
        return None
    if not (built_in and built_in.rows):
        raise InputError("has extend = true, but no built-in table has this name", "Remove extend.")
    if raw_table.dice is not None and _normalize_dice(raw_table.dice) != built_in.dice:
        problem = f'has dice = "{raw_table.dice}", but extends a table of {built_in.dice}'
        raise InputError(problem, "Remove dice or extend.")
    return built_in


def _extend_table(base: RollTable[RowT], user_rows: Sequence[RowT]) -> RollTable[RowT]:
    """Return `base` with `user_rows`. A row with a range takes those results from `base`.

    A row without one is added, as likely as the mean row of `base`. The table then has one die.
    """
    frequencies = _count_dice_results(base.dice)
    added_rows = [row for row in user_rows if row.min_roll == _ADDED_ROW_ROLL]
    ranged_rows = [row for row in user_rows if row.min_roll != _ADDED_ROW_ROLL]
    row_by_value = _index_rows(base.dice, sorted(frequencies), base.rows)
    row_by_value |= _index_rows(base.dice, sorted(frequencies), ranged_rows)
    groups = [
        (row, list(values))
        for row, values in itertools.groupby(sorted(frequencies), row_by_value.__getitem__)
    ]
    if not added_rows:
        rows = (replace(row, min_roll=values[0], max_roll=values[-1]) for row, values in groups)
        return RollTable(base.dice, tuple(rows))
    weights = [sum(frequencies[value] for value in values) for _, values in groups]
    weights += [max(1, round(frequencies.total() / len(base.rows)))] * len(added_rows)
    if sum(weights) in _TWO_DIGIT_DICE:
        weights = [2 * weight for weight in weights]
    if sum(weights) > _MAX_DIE_SIDES:
        raise InputError(f"adds {len(added_rows)} rows, too many for one die", "Add fewer.")
    all_rows = [*(row for row, _ in groups), *added_rows]
    rows = (
        replace(row, min_roll=end - weight + 1, max_roll=end)
        for row, weight, end in zip(all_rows, weights, itertools.accumulate(weights), strict=True)
    )
    return RollTable(f"1d{sum(weights)}", tuple(rows))


def _normalize_dice(text: str) -> str:
    """Return `text` in canonical dice notation, or raise InputError."""
    dice = re.sub("[x\N{MULTIPLICATION SIGN}]", "*", "".join(text.lower().split()))
    dice_match = DICE_PATTERN.fullmatch(dice := dice.replace("d%", "d100"))
    if not (
        dice_match
        and dice.isascii()
        and (dice_match[2] or dice_match[3])
        and int(dice_match[4] or 1)
    ):
        raise InputError(
            f'"{text[:40]}" is not dice notation', 'Write them like "2d10", "d6+1" or "1d4*3".'
        )
    if not 1 <= int(dice_match[1] or 1) <= MAX_DICE_PER_ROLL:
        raise InputError(f'"{text}" has too many dice, or none', f"Use 1 to {MAX_DICE_PER_ROLL}.")
    return dice


def _parse_dice(dice: str) -> tuple[int, list[int], int, int]:
    """Return the number of dice, their faces, the addend and the multiplier."""
    dice_match = DICE_PATTERN.fullmatch(dice)
    assert dice_match
    sides = int(dice_match[2] or 1)
    digits = range(1, sides % 10 + 1)
    pairs = [10 * tens + units for tens in digits for units in digits]
    faces = pairs if sides in _TWO_DIGIT_DICE else list(range(1, sides + 1))
    return (
        int(dice_match[1] or 1) if dice_match[2] else 0,
        faces,
        int(dice_match[3] or 0),
        int(dice_match[4] or 1),
    )


def _list_dice_results(dice: str) -> list[int]:
    """Return every possible total of `dice` in ascending order."""
    return sorted(_count_dice_results(dice))


def _count_dice_results(dice: str) -> Counter[int]:
    """Return the number of ways to roll each total of `dice`."""
    count, faces, bonus, multiplier = _parse_dice(dice)
    if count * faces[-1] > MAX_DICE_RESULTS:
        raise InputError(f'"{dice}" has over {MAX_DICE_RESULTS} results', "Use smaller dice.")
    sums = Counter([0])
    for _ in range(count):
        previous_sums, sums = sums, Counter()
        for (total, frequency), face in itertools.product(previous_sums.items(), faces):
            sums[total + face] += frequency
    return Counter({(total + bonus) * multiplier: n for total, n in sums.items()})


def _parse_roll_range(raw_row: dict[str, Any] | str, default_roll: int) -> dict[str, Any]:
    """Return the columns of `raw_row` with "from" and "to", which default to `default_roll`."""
    data: dict[str, Any] = {"result": raw_row} if isinstance(raw_row, str) else dict(raw_row)
    if "roll" in data:
        range_match = _RANGE_PATTERN.fullmatch(str(data.pop("roll")).strip())
        if not range_match or "from" in data or "to" in data:
            raise InputError("is not one range", 'Write roll = 4 or roll = "4-6".', field="roll")
        data |= {"from": int(range_match[1]), "to": int(range_match[2] or range_match[1])}
    data.setdefault("to", data.setdefault("from", default_roll))
    return data


def _parse_content_row(row_type: type[ContentRowT], data: dict[str, Any]) -> ContentRowT:
    for key in ("quantity", "damage", "result"):
        if type(data.get(key)) is int:
            data[key] = str(data[key])
    for key in ("kind", "table", "hold", "names"):
        if isinstance(data.get(key), str):
            data[key] = normalize_key(data[key])
    if isinstance(data.get("kind"), str):
        kind = _CONTENT_KIND_ALIASES.get(data["kind"], data["kind"])
        data["kind"] = match_choice(kind, (*get_args(MarkKind), "nothing"), "kind")
    row = convert_input(data, row_type, None)
    texts = {
        key: normalize_line(getattr(row, key), key)
        for key in ("result", "unit", "one", "many", "damage", "note")
        if key == "result" or getattr(row, key)
    }
    return replace(row, quantity=row.quantity and _normalize_dice(row.quantity), **texts)


def _describe_coverage(dice: str, values: Sequence[int]) -> str:
    return f"The rows must cover each result of {dice}, {values[0]} to {values[-1]}, once."


def _index_rows(dice: str, values: Sequence[int], rows: Sequence[RowT]) -> dict[int, RowT]:
    """Return the row for each of `values` that has one. Raise InputError for a bad range."""
    fix = _describe_coverage(dice, values)
    number_by_value: dict[int, int] = {}
    for number, row in enumerate(rows, 1):
        row_values = [value for value in values if row.min_roll <= value <= row.max_roll]
        if not row_values or row.min_roll < values[0] or row.max_roll > values[-1]:
            raise InputError(
                f"row {number} ({row.min_roll} to {row.max_roll}) is out of range", fix
            )
        for value in row_values:
            if number_by_value.setdefault(value, number) != number:
                raise InputError(
                    f"rows {number_by_value[value]} and {number} both have {value}", fix
                )
    return {value: rows[number - 1] for value, number in number_by_value.items()}


def _validate_coverage(dice: str, values: Sequence[int], rows: Sequence[RowT]) -> None:
    """Raise InputError unless `rows` cover each of `values` exactly once."""
    row_by_value = _index_rows(dice, values, rows)
    if missing := [str(value) for value in values if value not in row_by_value]:
        raise InputError(f"no row has {', '.join(missing[:8])}", _describe_coverage(dice, values))


def _validate_references(
    tables: Mapping[str, RollTable[ContentRowT]], name: str, path: Path
) -> None:
    """Raise InputError if table `name` refers to an undefined table or is part of a cycle."""
    for target in dict.fromkeys(row.table for row in tables[name].rows if row.table):
        if target not in tables:
            fix = format_suggestion(target, tables) or "Define it."
            raise InputError(f'"{target}" is not a table', fix, path, name)
        if name in find_reachable_tables(tables, target):
            problem = f'it leads back to itself through "{target}"'
            raise InputError(problem, "Remove one of the references in the loop.", path, name)
