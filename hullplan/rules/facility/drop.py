"""The positions of the dropped dice, and the sector that each becomes (F2 to F5)."""

import math
from collections import Counter
from dataclasses import dataclass

from msgspec.structs import replace

from hullplan.geometry.points import Point
from hullplan.model.brief import Brief
from hullplan.model.constraints import Die
from hullplan.rules.facility.dice_file import DIE_SIZES
from hullplan.rules.facility.tables import (
    FacilityRow,
    find_active_row,
    get_sector_row,
    load_facility_tables,
)
from hullplan.rules.tables import Roller

DEFAULT_SHEET_SIZE = (200.0, 280.0)  # F3
MIN_DIE_DISTANCE = 25
DEFAULT_SETS = 2
MAX_DICE_PER_SHEET = 36  # more dice enlarge the sheet


@dataclass(frozen=True)
class SectorDie:
    """A die on the sheet, and the number and table row of the sector that it represents."""

    index: int  # in the order of the drop
    number: int  # from the top down
    die: Die
    row: int

    @property
    def position(self) -> Point:
        return self.die.x, self.die.y

    @property
    def table_row(self) -> FacilityRow:
        """The row that names the sector: that of its face, unless an option has replaced it."""
        face_row, model = find_active_row("sector", self.die.face), get_sector_row(self.row)
        return face_row if face_row.option_value == model.option_value else model

    @property
    def title(self) -> str:
        return f"Sector {self.number:02}"


def drop_dice(brief: Brief, roller: Roller) -> tuple[list[SectorDie], Point]:
    """Return the sectors' dice from the top down, and the size of their sheet."""
    if brief.sheet and _is_on_sheet(brief.drop, brief.sheet):
        dice, sheet_size = list(brief.drop), brief.sheet
    elif brief.drop:
        dice, sheet_size = _scale_dice_to_sheet(brief.drop)
    else:
        dice, sheet_size = _simulate_drop(
            brief.rooms or len(DIE_SIZES) * (brief.sets or DEFAULT_SETS), roller
        )
    for index, die in enumerate(dice):
        result = (
            f"{find_active_row('sector', die.face).result}, at {die.x:g} across and {die.y:g} down"
        )

        roller.log_result("F4", f"Die {index + 1}", result, "rolled", f"1d{die.sides}", die.face)
    rows = _assign_sector_rows(dice, sheet_size, brief, roller)
    order = sorted(range(len(dice)), key=lambda index: (dice[index].y, dice[index].x))
    return [SectorDie(i, number, dice[i], rows[i]) for number, i in enumerate(order, 1)], sheet_size


def _is_on_sheet(dice: tuple[Die, ...], sheet_size: Point) -> bool:
    return all(0 <= die.x <= sheet_size[0] and 0 <= die.y <= sheet_size[1] for die in dice)


def _compute_sheet_size(die_count: int) -> Point:
    scale = math.sqrt(max(1, die_count / MAX_DICE_PER_SHEET))
    return round(DEFAULT_SHEET_SIZE[0] * scale), round(DEFAULT_SHEET_SIZE[1] * scale)


def _simulate_drop(count: int, roller: Roller) -> tuple[list[Die], Point]:
    """Return `count` random dice at least MIN_DIE_DISTANCE apart, and the sheet size."""
    width, height = sheet_size = _compute_sheet_size(count)
    position_rng, face_rng = roller.create_rng("Drop"), roller.create_rng("Faces")
    # An incomplete set is a uniform sample of a complete one.
    sizes = [
        *DIE_SIZES * (count // len(DIE_SIZES)),
        *roller.create_rng("Set").sample(DIE_SIZES, count % len(DIE_SIZES)),
    ]
    dice: list[Die] = []
    while len(dice) < count:
        x, y = round(position_rng.uniform(0, width), 1), round(position_rng.uniform(0, height), 1)
        if all(math.hypot(x - die.x, y - die.y) >= MIN_DIE_DISTANCE for die in dice):
            sides = sizes[len(dice)]
            dice.append(Die(sides=sides, face=face_rng.randint(1, sides), x=x, y=y))
    roller.log_result("F2", "Drop", f"{count} dice on a sheet {width} by {height}")
    return dice, sheet_size


def _scale_dice_to_sheet(dice: tuple[Die, ...]) -> tuple[list[Die], Point]:
    """Scale `dice`, in any unit, uniformly to fill the sheet of F3 in portrait or landscape."""
    xs, ys = [die.x for die in dice], [die.y for die in dice]
    x_extent, y_extent = max(xs) - min(xs), max(ys) - min(ys)
    width, height = _compute_sheet_size(len(dice))
    if x_extent > y_extent * (1 + 1e-6):
        width, height = height, width
    scale = 1 / (max(x_extent / width, y_extent / height) or 1)
    return [
        replace(
            die,
            x=round((die.x - min(xs) - x_extent / 2) * scale + width / 2, 3) + 0.0,
            y=round((die.y - min(ys) - y_extent / 2) * scale + height / 2, 3) + 0.0,
        )
        for die in dice
    ], (width, height)


def _assign_sector_rows(
    dice: list[Die], sheet_size: Point, brief: Brief, roller: Roller
) -> list[int]:
    """Return each die's table row after applying `with` and `without` (F5).

    May append to `dice`.
    """
    rows_by_option = load_facility_tables()["sector"].rows_by_option
    requested_rows = [
        rows_by_option[sector_key].min_roll
        for sector_key in brief.with_
        if sector_key in rows_by_option
    ]
    allowed_rows = [
        row.min_roll
        for sector_key, row in rows_by_option.items()
        if sector_key not in brief.without
    ]
    rows = [rows_by_option[find_active_row("sector", d.face).option_value].min_roll for d in dice]

    def replace_row(index: int, row: int) -> None:
        result = f"{get_sector_row(rows[index]).result} becomes {get_sector_row(row).result}"
        roller.log_result("F5", f"Die {index + 1}", result, "chosen")
        rows[index] = row

    for row in requested_rows:
        if row in rows:
            continue
        counts = Counter(rows)
        replaceable = [
            i
            for i, old_row in enumerate(rows)
            if old_row not in allowed_rows or counts[old_row] > 1
        ]
        if replaceable:
            replace_row(
                max(replaceable, key=lambda i: (rows[i] not in allowed_rows, counts[rows[i]], i)),
                row,
            )
        else:
            x, y = _find_free_position(dice, sheet_size, roller)
            dice.append(
                Die(sides=min(size for size in DIE_SIZES if size >= row), face=row, x=x, y=y)
            )
            rows.append(row)
            result = f"{get_sector_row(row).result} is added, at {x:g} across and {y:g} down"
            roller.log_result("F5", f"Die {len(dice)}", result, "chosen")
    for index, row in enumerate(rows):
        if row not in allowed_rows:
            faces = [face for face in allowed_rows if face <= dice[index].sides] or allowed_rows
            replace_row(index, roller.create_rng(f"Instead/{index}").choice(faces))
    return rows


def _find_free_position(dice: list[Die], sheet_size: Point, roller: Roller) -> Point:
    """Return the one of 40 random positions that is farthest from every die."""
    rng = roller.create_rng(f"Added/{len(dice)}")
    positions = [
        tuple(round(rng.uniform(0.1, 0.9) * side, 1) for side in sheet_size) for _ in range(40)
    ]
    x, y = max(
        positions, key=lambda position: min(math.dist(position, (die.x, die.y)) for die in dice)
    )
    return x, y
