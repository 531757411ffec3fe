"""Users' versions of a facility's tables. A site stores them, so that its dice can be moved."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from hullplan.model.errors import InputError
from hullplan.model.facility import Facility
from hullplan.rules.derived_tables import load_derived_tables
from hullplan.rules.facility.tables import FacilityRow, load_facility_tables
from hullplan.rules.tables import RollTable
from hullplan.storage.files import convert_input

FacilityTables = dict[str, RollTable[FacilityRow]]

# The tables that are read by a die's face or by a pair of dice, and not rolled.
_INDEXED_TABLES = {"sector": "a die's face", "connection": "a pair of dice"}


def read_facility_tables(files: Sequence[Path]) -> FacilityTables:
    """Return the facility tables in `files`, or raise InputError."""
    built_in = load_facility_tables()
    tables = load_derived_tables(
        files, built_in, columns=("text", "look", "short_name", "room_text")
    )
    for name, index_name in _INDEXED_TABLES.items():
        count = len(built_in[name].rows)
        if name in tables and tables[name].dice.removeprefix("1") != f"d{count}":
            problem = f"is read by {index_name}, so it must have the results 1 to {count}"
            fix = f'Give each row a roll, and set extend = true or dice = "1d{count}".'
            raise InputError(problem, fix, field=name)
    return {
        name: replace(table, rows=tuple(_clear_model_text(r, built_in[name]) for r in table.rows))
        for name, table in tables.items()
    }


def _clear_model_text(row: FacilityRow, built_in: RollTable[FacilityRow]) -> FacilityRow:
    """Return `row` without the inherited variants of a name or text that it overrides."""
    model = built_in.rows_by_option[row.option_value]
    if row.result != model.result and row.short_name == model.short_name:
        row = replace(row, short_name="")
    if row.text != model.text and row.room_text == model.room_text:
        row = replace(row, room_text="")
    return row


def decode_stored_tables(facility: Facility) -> FacilityTables:
    """Return the tables that `facility` was rolled with. Raise InputError if they are damaged."""
    return convert_input(facility.user_tables, FacilityTables, None, "user_tables")
