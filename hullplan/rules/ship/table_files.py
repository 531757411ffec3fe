"""Validation of user-defined ship tables, and merging with the built-in ones."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from hullplan.model.errors import InputError, format_suggestion
from hullplan.rules.contents import find_reachable_tables
from hullplan.rules.room_types import find_type_by_name
from hullplan.rules.ship.links import parse_link_method
from hullplan.rules.ship.rooms import find_row_room_type
from hullplan.rules.ship.tables import ShipRow, ShipTables, load_built_in_tables, load_name_lists
from hullplan.rules.table_files import (
    CONTENT_COLUMNS,
    create_unused_table_error,
    merge_tables,
    read_raw_tables,
    validate_columns,
    validate_content_row,
    validate_rows,
)

_TYPE_COLUMNS = ("table", "size", "size_min", "size_max", "also", "choice", "cockpit_only")
_COLUMNS = {
    "ship_type": (*_TYPE_COLUMNS, "hold", "needs", "names"),
    "room_type": ("purpose",),
    "connection_target": ("offset",),
    "connection_method": (),
    "room_contents": CONTENT_COLUMNS,
}


def load_ship_tables(files: Sequence[Path]) -> ShipTables:
    """Return the built-in tables overridden by those in `files`.

    Some row must refer to each new table.
    """
    raw_tables = read_raw_tables(files).others
    tables = merge_tables(load_built_in_tables(), raw_tables, ShipRow)
    for name, (_, path) in raw_tables.items():
        # A built-in table that is no longer rolled still has its usual columns.
        roots = [root for root in _COLUMNS if name in find_reachable_tables(tables, root)]
        roots = roots or [
            root for root in _COLUMNS if name in find_reachable_tables(load_built_in_tables(), root)
        ]
        if not roots:
            raise create_unused_table_error(name, path, load_built_in_tables())
        for root in roots:
            validate_rows(tables[name], name, path, partial(_validate_row, root=root))
    return tables


def _validate_row(row: ShipRow, root: str) -> None:
    """Validate `row` of a table that is reached from the built-in table `root`."""
    validate_columns(row, _COLUMNS[root])
    if root == "ship_type":
        _validate_ship_type_row(row)
    elif root == "room_type" and not find_row_room_type(row):
        fix = 'Give it a purpose, such as purpose = "lounge".'
        raise InputError(f'"{row.purpose or row.result}" is not a known kind of room', fix)
    elif root == "connection_target" and not row.offset:
        raise InputError('"offset" is missing', "Give the target's list offset, from 1.")
    elif root == "connection_method" and parse_link_method(row.result).rise not in (-1, 0, 1):
        raise InputError(f'"{row.result}" must lead one deck', 'Write it like "Stairwell Up".')
    elif root == "room_contents":
        _validate_room_contents_row(row)


def _validate_ship_type_row(row: ShipRow) -> None:
    if row.table in _COLUMNS or row.table in find_reachable_tables(
        load_built_in_tables(), "room_contents"
    ):
        raise InputError(f'"{row.table}" is not a table of ships', "Name one that is.")
    if not row.table and ((row.size is None) == (row.size_max is None) or not row.sizes):
        raise InputError("has no valid size", "Give size, or size_min and a size_max above it.")
    if row.needs and not find_type_by_name(row.needs):
        raise InputError(f'"{row.needs}" is not a room', 'Name one, such as "Cargo Bay".')
    if row.names not in load_name_lists():
        raise InputError(
            f'"{row.names}" is not a list of names', format_suggestion(row.names, load_name_lists())
        )


def _validate_room_contents_row(row: ShipRow) -> None:
    if row.table in _COLUMNS or row.table in find_reachable_tables(
        load_built_in_tables(), "ship_type"
    ):
        raise InputError(f'"{row.table}" is not a table of contents', "Name one that is.")
    validate_content_row(row)
