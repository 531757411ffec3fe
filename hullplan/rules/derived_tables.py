"""Users' versions of the tables whose rows select built-in behaviour, such as a colony's size.

Each row is derived from a built-in one, which its `like` column names, or else its `result`.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from hullplan.model.errors import InputError, format_suggestion
from hullplan.model.text import normalize_token
from hullplan.rules.common_options import normalize_line
from hullplan.rules.table_files import parse_tables, read_raw_tables
from hullplan.rules.tables import RollTable, RowT
from hullplan.storage.files import convert_input

MAX_RESULT_LENGTH = 60


def load_derived_tables(
    files: Sequence[Path],
    built_in: Mapping[str, RollTable[RowT]],
    *,
    columns: Sequence[str] = (),
    row_factories: Mapping[str, Callable[[str], RowT]] | None = None,
) -> dict[str, RollTable[RowT]]:
    """Return the tables in `files` that replace or extend those of `built_in`.

    A row may override `columns` of its base row. `row_factories` holds, by table name, a function
    that makes a base row for a name that the table lacks. A built-in row that a table drops is
    kept without a range, so that an option can still select it.
    """
    raw_tables = read_raw_tables(files).others
    for name, (_, path) in raw_tables.items():
        if name not in built_in:
            fix = format_suggestion(name, ["finds", *built_in])
            raise InputError("is not a table of this kind of site", fix, path, name)

    def get_row_parser(name: str) -> Callable[[dict[str, Any]], RowT]:
        return partial(_derive_row, built_in[name], columns, (row_factories or {}).get(name))

    return {
        name: RollTable(
            table.dice,
            (*table.rows, *(replace(row, min_roll=1, max_roll=0) for row in built_in[name].rows)),
        )
        for name, table in parse_tables(built_in, raw_tables, get_row_parser).items()
    }


def _derive_row(
    table: RollTable[RowT],
    columns: Sequence[str],
    create_base_row: Callable[[str], RowT] | None,
    data: dict[str, Any],
) -> RowT:
    """Return the row of `table` that `data` names, with its range, result and `columns`."""
    allowed = ("from", "to", "result", "like", *columns)
    if unknown := [column for column in data if column not in allowed]:
        fix = f"Use roll, {', '.join(allowed[2:])}."
        raise InputError(f'"{unknown[0]}" is not a column of this table', fix)
    if "result" not in data:
        raise InputError('"result" is missing', 'Name the row, as in result = "Garage".')
    result = normalize_line(convert_input(data["result"], str, None, "result"), "result")
    if len(result) > MAX_RESULT_LENGTH:
        raise InputError(f"is over {MAX_RESULT_LENGTH} characters", "Shorten it.", field="result")
    base_name = convert_input(data.get("like", result), str, None, "like")
    base_row = _find_row(table, base_name) or (create_base_row and create_base_row(base_name))
    if not base_row:
        suggestion = format_suggestion(base_name, [row.result for row in table.rows])
        fix = f'{suggestion} A new row needs one as its model: like = "{table.rows[0].result}".'
        raise InputError(f'"{base_name}" is not a row of the built-in table', fix)
    is_renamed = "like" in data or not _find_row(table, result)
    overrides = {column: value for column, value in data.items() if column != "like"}
    overrides |= {
        "result": result if is_renamed else base_row.result,
        "choice": base_row.option_value,
    }
    return convert_input(msgspec.to_builtins(base_row) | overrides, type(base_row), None)


def _find_row(table: RollTable[RowT], name: str) -> RowT | None:
    """Return the row whose result or option value is `name`, ignoring case and spacing."""
    token = normalize_token(name)
    rows = (
        row
        for row in table.rows
        if token in (normalize_token(row.result), normalize_token(row.option_value))
    )
    return next(rows, None)
