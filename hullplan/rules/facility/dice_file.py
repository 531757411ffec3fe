"""Parsing of a physical dice drop from a CSV file, typed or exported from a spreadsheet."""

import csv
import io
import math
import re
from collections.abc import Sequence
from pathlib import Path

from hullplan.model.constraints import Die
from hullplan.model.errors import InputError
from hullplan.storage.files import read_text

DIE_SIZES = (4, 6, 8, 10, 12, 20)
MAX_DICE = 200
MAX_FILE_BYTES = 1_000_000
MAX_COORDINATE = 1e9
MIN_SEPARATION_FRACTION = 1e-4  # of the drop's extent
COLUMNS = ("die", "face", "x", "y")
_FORMAT_HINT = "The first row should be die,face,x,y and the next like d20,14,3.5,12."


def read_dice(path: Path) -> tuple[Die, ...]:
    """Return the validated dice of the CSV file at `path`.

    Raises InputError with the row number.
    """
    dice, field_names = [], []
    for row_number, cells in _parse_records(read_text(path, MAX_FILE_BYTES), path):
        field_names.append(field_name := f"row {row_number}")
        try:
            dice.append(_parse_die(*cells))
        except InputError as error:
            raise InputError(error.problem, error.fix, path, field_name) from None
        if len(dice) > MAX_DICE:
            break
    if not dice:
        raise InputError("lists no dice", _FORMAT_HINT, path)
    return validate_dice(dice, field_names, path)


def validate_dice(
    dice: Sequence[Die], field_names: Sequence[str], path: Path | None
) -> tuple[Die, ...]:
    """Return `dice` with a d10's 0 read as 10 (F4).

    Raises InputError with the invalid die's entry in `field_names`.
    """
    if len(dice) > MAX_DICE:
        problem = f"there are more than {MAX_DICE} dice"
        raise InputError(problem, "Split them between two facilities.", path, field_names[MAX_DICE])
    dice = [
        Die(sides=10, face=10, x=d.x, y=d.y) if (d.sides, d.face) == (10, 0) else d for d in dice
    ]
    for die, field_name in zip(dice, field_names, strict=True):
        if die.sides not in DIE_SIZES:
            fix = "Use d4, d6, d8, d10, d12 or d20."
            raise InputError(f"a d{die.sides} is not in the set", fix, path, field_name)
        if not 1 <= die.face <= die.sides:
            fix = f"Use 1 to {die.sides}."
            raise InputError(f"a d{die.sides} has no face {die.face}", fix, path, field_name)
        if not (abs(die.x) <= MAX_COORDINATE and abs(die.y) <= MAX_COORDINATE):
            fix = f"Keep x and y within ±{MAX_COORDINATE:,.0f}."
            raise InputError("the position is out of range", fix, path, field_name)
    positions = [(die.x, die.y) for die in dice]
    extent = max(max(axis) - min(axis) for axis in zip(*positions, strict=True))
    for index, position in enumerate(positions):
        for other_index in range(index):
            if math.dist(position, positions[other_index]) <= max(
                extent * MIN_SEPARATION_FRACTION, 1e-12
            ):
                problem = f"this die has the same position as the one in {field_names[other_index]}"
                raise InputError(problem, "Check x and y of both.", path, field_names[index])
    return tuple(dice)


def _parse_records(text: str, path: Path) -> list[tuple[int, list[str]]]:
    """Return the number and the cells, in COLUMNS order, of each non-empty row below the header."""
    lines = io.StringIO(text, newline=None).readlines()
    for header_index, line in enumerate(lines):
        if not re.search("face", line, re.IGNORECASE):
            continue
        # The separator is the one that splits the header into its columns.
        for separator in ",;\t":
            column_names = [_normalize_heading(cell) for cell in line.split(separator)]
            if not set(COLUMNS) <= set(column_names):
                continue
            if duplicates := [name for name in COLUMNS if column_names.count(name) > 1]:
                problem = f'there are two columns called "{duplicates[0]}"'
                raise InputError(problem, "Keep one.", path, f"row {header_index + 1}")
            return _parse_data_rows(lines, header_index + 1, separator, column_names, path)
    raise InputError("has no row that names the columns die, face, x and y", _FORMAT_HINT, path)


def _normalize_heading(cell: str) -> str:
    """Return a column's name without quotes or a unit in brackets."""
    return cell.partition("(")[0].strip().strip('"').strip().casefold()


def _parse_data_rows(
    lines: list[str], start: int, separator: str, column_names: list[str], path: Path
) -> list[tuple[int, list[str]]]:
    """Parse `lines` from index `start`. Raises InputError for extra cells or ambiguous numbers."""
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True)
    rows = []
    row_number = start
    # Spreadsheets that separate with semicolons group thousands with a point.
    thousands_pattern = re.compile(rf"-?[1-9]\d{{0,2}}[{'.' if separator == ';' else ','}]\d{{3}}")
    try:
        for row_number, raw_cells in enumerate(reader, start + 1):
            cells = [cell.strip() for cell in raw_cells]
            if any(cells[len(column_names) :]):
                fix = "Write decimals with a point, or put quotes round a cell that holds a comma."
                raise InputError("has more cells than the header", fix, path, f"row {row_number}")
            cells += [""] * len(column_names)
            if any(selected_cells := [cells[column_names.index(name)] for name in COLUMNS]):
                rows.append((row_number, selected_cells))
            if ambiguous_cell := next(filter(thousands_pattern.fullmatch, selected_cells), None):
                problem = f'"{ambiguous_cell}" could be a decimal or a number of thousands'
                fix = "Leave out the thousands mark, or add a 0 to the decimal."
                raise InputError(problem, fix, path, f"row {row_number}")
    except csv.Error:
        fix = "Check its quotation marks."
        raise InputError("is not valid CSV", fix, path, f"row {row_number + 1}") from None
    return rows


def _parse_die(die: str, face: str, x: str, y: str) -> Die:
    sides = _parse_number(re.sub(r"^1?[dD]\s*", "", die), "die", die, "d20")
    face_value = _parse_number(face, "face", face, "14")
    for value, column, text in ((sides, "die", die), (face_value, "face", face)):
        if value % 1:
            raise InputError(f'the {column} "{text}" is not a whole number', "Correct it.")
    return Die(
        sides=int(sides),
        face=int(face_value),
        x=_parse_number(x, "x", x, "3.5"),
        y=_parse_number(y, "y", y, "12"),
    )


def _parse_number(digits: str, column: str, text: str, example: str) -> float:
    """Parse `digits`, allowing a decimal comma. `text` and `example` appear in errors."""
    if not text:
        raise InputError(f"the {column} is missing", f"Add it, as in {example}.")
    digits = digits.replace(",", ".").replace("\N{MINUS SIGN}", "-")
    if not re.fullmatch(r"[+-]?(\d{1,20}(\.\d{0,30})?|\.\d{1,30})([eE][+-]?\d\d?)?", digits):
        raise InputError(f'the {column} "{text[:40]}" cannot be read', f"Write it like {example}.")
    return float(digits)
