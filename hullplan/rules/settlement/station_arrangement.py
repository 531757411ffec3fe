"""The width of a station's spires, and their arrangement (C14, C15)."""

from typing import cast

from msgspec.structs import replace

from hullplan.model.brief import Brief
from hullplan.model.errors import InputError
from hullplan.model.programme import Programme
from hullplan.model.station import MIN_TWO_ROW_SPIRES, Arrangement
from hullplan.rules.settlement.builder import SettlementBuilder
from hullplan.rules.settlement.catalogue import SettlementRow, load_settlement_tables

_MIN_TWO_ROW_LEVELS = 2 * MIN_TWO_ROW_SPIRES  # each spire needs bridges at two heights
_MAX_ROLLED_ROW_SPIRES = 4  # a longer row makes too wide a map


def select_spire_width(builder: SettlementBuilder) -> tuple[SettlementRow, int]:
    """Return the row of the spire table, and the zones on each level.

    A rolled width is reduced if it leaves too few levels for the chosen arrangement.
    """
    brief, table = builder.brief, load_settlement_tables()["station_shape"]
    division_zones = 1 if brief.as_written else builder.size.base_zone_size
    shape = builder.roller.select_row("C14", "Spire width", table, brief.spire)
    if brief.spire is None and brief.arrangement not in (None, "row"):
        max_divisions = max(1, builder.total_zones // _MIN_TWO_ROW_LEVELS // division_zones)
        if shape.divisions_per_level > max_divisions:
            shape = next(row for row in table.rows if row.divisions_per_level == max_divisions)
            builder.roller.log_result("C14", "Width for the arrangement", shape.result, "repaired")
    return shape, shape.divisions_per_level * division_zones


def compute_min_spires(brief: Brief, level_count: int) -> int:
    """Return the fewest spires that `level_count` levels are shared among."""
    has_two_rows = brief.arrangement not in (None, "row") and level_count >= _MIN_TWO_ROW_LEVELS
    return MIN_TWO_ROW_SPIRES if has_two_rows else 1


def select_arrangement(builder: SettlementBuilder, spire_count: int) -> Arrangement:
    """Return the chosen or rolled arrangement of `spire_count` spires, including any annex."""
    roller, choice = builder.roller, builder.brief.arrangement
    if choice is None and spire_count < MIN_TWO_ROW_SPIRES:
        return "row"
    table = load_settlement_tables()["station_arrangement"]
    arrangement = roller.select_row("C15", "Arrangement", table, choice).option_value
    if choice is None and arrangement == "row" and spire_count > _MAX_ROLLED_ROW_SPIRES:
        roller.log_result("C15", f"Arrangement of {spire_count} spires", "Cluster", "repaired")
        return "cluster"
    return cast(Arrangement, arrangement)


def validate_arrangement(brief: Brief, programme: Programme) -> Programme:
    """Return `programme`, as a row if it has too few spires for a rolled arrangement.

    Raise InputError if it has too few for the arrangement of `brief`.
    """
    spires = programme.spires
    assert spires
    if brief.arrangement not in (None, "row") and (
        sum(not stack.annex for stack in spires.stacks) < MIN_TWO_ROW_SPIRES
    ):
        raise InputError(
            f"a {brief.arrangement} needs {MIN_TWO_ROW_SPIRES} spires of at least 2 levels, "
            "and this station has too few levels",
            "Choose a narrower spire, a larger size or more rooms.",
            field="arrangement",
        )
    if len(spires.stacks) < MIN_TWO_ROW_SPIRES:
        return replace(programme, spires=replace(spires, arrangement="row"))
    return programme
