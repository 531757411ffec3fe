"""Parse and format the printed size of a square, and divide a map into tiles.

Lengths are points.
"""

import math
import re
import string
from typing import NamedTuple

import numpy as np

from hullplan.geometry.points import Box, Point
from hullplan.model.errors import InputError, validate_count
from hullplan.model.strings import format_string
from hullplan.publish.tiles.printable_map import SquareMask
from hullplan.render.page import MILLIMETRE

INCH = 72.0
MIN_COUNTER_SIZE = 14.95 * MILLIMETRE  # the smallest square that holds a game counter
MIN_SQUARE_SIZE, MAX_SQUARE_SIZE = 2 * MILLIMETRE, 3 * INCH

_UNITS = {"mm": MILLIMETRE, "cm": 10 * MILLIMETRE, "in": INCH, "inch": INCH, "inches": INCH}

UNPRINTABLE_MARGIN = 18  # points that a home printer cannot reach
CAPTION_HEIGHT = 18  # a strip along each short edge
TILE_OVERLAP = 18
MAX_TILES = 2000


def parse_square_size(text: str | None) -> float:
    """Parse a length such as "25mm" into points. None means one inch."""
    if text is None:
        return INCH
    match = re.fullmatch(r"([0-9]*[.,]?[0-9]+)\s*([a-z]+)", text.strip().lower().replace('"', "in"))
    if not match or match[2] not in _UNITS:
        fix = "Give a number and a unit, as in 1in, 25mm or 2.5cm."
        raise InputError(f'"{text}" is not a length', fix, field="square")
    size = float(match[1].replace(",", ".")) * _UNITS[match[2]]
    if not MIN_SQUARE_SIZE <= size <= MAX_SQUARE_SIZE:
        raise InputError(f'"{text}" is out of range', "Use 2mm to 3in.", field="square")
    return size


def format_length(size: float) -> str:
    """Format `size` points in inches if that is a multiple of a quarter, and otherwise in mm."""
    quarters = size / INCH * 4
    if abs(quarters - round(quarters)) < 1e-6:
        return format_string("tiles.inches", length=f"{size / INCH:g}")
    return format_string("tiles.millimetres", length=f"{round(size / MILLIMETRE, 1):g}")


def describe_miniature_fit(square_size: float) -> str:
    if square_size >= 24.95 * MILLIMETRE:
        return format_string("tiles.fits_miniatures")
    if square_size >= MIN_COUNTER_SIZE:
        return format_string("tiles.fits_counters")
    return format_string("tiles.fits_nothing")


def format_dimensions(width: float, height: float) -> str:
    cm = 10 * MILLIMETRE
    return format_string(
        "tiles.dimensions",
        width_cm=round(width / cm),
        height_cm=round(height / cm),
        width_inches=round(width / INCH),
        height_inches=round(height / INCH),
    )


class TileLayout(NamedTuple):
    """The division of a map into tiles of whole squares."""

    paper: Point  # in the printed orientation
    square_size: float
    tile_size: tuple[int, int]  # a tile's columns and rows of squares
    origin: tuple[int, int]  # the corner of the first row and column
    tiles: tuple[tuple[int, int], ...]  # row and column, in reading order

    def compute_tile_box(self, tile: tuple[int, int]) -> Box:
        (row, column), (width, height) = tile, self.tile_size
        left, top = self.origin[0] + column * width, self.origin[1] + row * height
        return left, top, left + width, top + height


def format_tile_name(tile: tuple[int, int]) -> str:
    """Return a name such as "B3": a letter for the row and a number for the column."""
    repeat_count, letter_index = divmod(tile[0], 26)
    return f"{string.ascii_uppercase[letter_index] * (repeat_count + 1)}{tile[1] + 1}"


def compute_map_area_size(paper: Point) -> Point:
    """Return the size that is available to the map on portrait `paper`."""
    return paper[0] - 2 * UNPRINTABLE_MARGIN, paper[1] - 2 * (UNPRINTABLE_MARGIN + CAPTION_HEIGHT)


def choose_tile_layout(
    print_mask: SquareMask, paper: Point, square_size: float, max_sheets: int | None
) -> TileLayout:
    """Return the layout at `square_size`, or at the largest smaller size that fits `max_sheets`.

    Raise InputError if there is none. If `max_sheets` is None, the size is never reduced.
    """
    validate_count(max_sheets, MAX_TILES, "sheets")
    usable_size = [side - 2 * TILE_OVERLAP for side in compute_map_area_size(paper)]
    # Tiles hold whole squares, so the best size fills a sheet exactly one way or the other.
    exact_sizes = {
        side / count for side in usable_size for count in range(1, int(side / MIN_SQUARE_SIZE) + 1)
    }
    smaller_sizes = (
        sorted((size for size in exact_sizes if size < square_size), reverse=True)
        if max_sheets
        else []
    )
    for size in (square_size, *smaller_sizes):
        tile_width, tile_height = (int(side / size + 1e-9) for side in usable_size)
        orientations = (
            (paper, (tile_width, tile_height)),
            (paper[::-1], (tile_height, tile_width)),
        )
        best = min(
            (
                TileLayout(sheet, size, tile_size, *_find_best_offset(print_mask, *tile_size))
                for sheet, tile_size in orientations
            ),
            key=lambda tiling: len(tiling.tiles),
        )
        if len(best.tiles) <= (max_sheets or MAX_TILES):
            return best
    problem = (
        f"this map needs {len(best.tiles)} sheets with {format_length(best.square_size)} squares"
    )
    if max_sheets:
        raise InputError(problem, "Increase --sheets, or use larger paper.", field="sheets")
    fix = f"The maximum is {MAX_TILES}: use smaller squares or larger paper."
    raise InputError(problem, fix, field="square")


def _find_best_offset(
    print_mask: SquareMask, tile_width: int, tile_height: int
) -> tuple[tuple[int, int], tuple[tuple[int, int], ...]]:
    """Return the origin and tiles of the grid offset that needs the fewest tiles.

    Ties go to the offset that divides the map most evenly, which avoids nearly empty sheets.
    """
    rows, columns = (
        math.ceil(n / step) + 1
        for n, step in zip(print_mask.shape, (tile_height, tile_width), strict=True)
    )
    sums = np.zeros(((rows + 1) * tile_height, (columns + 1) * tile_width), int)
    sums[
        tile_height : tile_height + len(print_mask), tile_width : tile_width + print_mask.shape[1]
    ] = print_mask
    sums = sums.cumsum(0).cumsum(1)
    coverage = sums[tile_height:, tile_width:] + sums[:-tile_height, :-tile_width]
    coverage -= sums[tile_height:, :-tile_width] + sums[:-tile_height, tile_width:]
    coverage = coverage.reshape(rows, tile_height, columns, tile_width)
    counts, unevenness = (coverage > 0).sum((0, 2)), -np.sqrt(coverage).sum((0, 2)).round(6)
    y, x = divmod(int(np.lexsort((unevenness.ravel(), counts.ravel()))[0]), tile_width)
    used_tiles = np.argwhere(coverage[:, y, :, x])
    row, column = used_tiles.min(0).tolist()
    origin = x + 1 + (column - 1) * tile_width, y + 1 + (row - 1) * tile_height
    return origin, tuple((r - row, c - column) for r, c in used_tiles.tolist())
