"""A map on one large sheet, for a copy shop."""

from hullplan.geometry.paths import create_rect_path
from hullplan.geometry.points import Box, Point, expand_box, intersect_boxes
from hullplan.model.errors import InputError
from hullplan.publish.tiles.grid import (
    CAPTION_HEIGHT,
    UNPRINTABLE_MARGIN,
    describe_miniature_fit,
    format_dimensions,
    format_length,
)
from hullplan.publish.tiles.margins import create_sheet_drawing, draw_heading, draw_scale_footer
from hullplan.publish.tiles.printable_map import (
    PrintableMap,
    SquareMask,
    compute_mask_bounds,
    place_map_window,
)
from hullplan.render.drawing import Drawing, Paint, Shape
from hullplan.render.page import MILLIMETRE

MAX_PAGE_LENGTH = 14_400  # points; PDF readers open nothing larger
_MIN_POSTER_WIDTH = 640  # points that the captions need
_MARGIN = UNPRINTABLE_MARGIN + CAPTION_HEIGHT + 9
_TITLE_HEIGHT = 27  # points, added to the top margin


def compute_poster_window(print_mask: SquareMask) -> Box:
    rows, columns = print_mask.shape
    return intersect_boxes(expand_box(compute_mask_bounds(print_mask), 1), (0, 0, columns, rows))


def compute_poster_size(print_mask: SquareMask, square_size: float) -> Point:
    """Return the page size in points. Raise InputError if it exceeds the PDF limit."""
    left, top, right, bottom = compute_poster_window(print_mask)
    sides = right - left, bottom - top
    width = max(sides[0] * square_size + 2 * _MARGIN, _MIN_POSTER_WIDTH)
    height = sides[1] * square_size + 2 * _MARGIN + _TITLE_HEIGHT
    if max(width, height) > MAX_PAGE_LENGTH:
        max_square_mm = int(
            (MAX_PAGE_LENGTH - 2 * _MARGIN - _TITLE_HEIGHT) / max(sides) / MILLIMETRE
        )
        problem = f"it would be {format_dimensions(width, height)}, over the PDF limit of 200 in"
        raise InputError(
            problem, f"Use squares of {max_square_mm}mm or less, or tiles.", field="poster"
        )
    return width, height


def summarize_poster(print_mask: SquareMask, square_size: float) -> str:
    size = format_dimensions(*compute_poster_size(print_mask, square_size))
    fit = describe_miniature_fit(square_size)
    return f"one sheet of {size}; {format_length(square_size)} squares: {fit}"


def build_poster_page(print_map: PrintableMap, square_size: float) -> Drawing:
    width, height = paper = compute_poster_size(print_map.print_mask, square_size)
    left, _, right, _ = window = compute_poster_window(print_map.print_mask)
    x, y = (width - (right - left) * square_size) / 2, _MARGIN + _TITLE_HEIGHT
    items = (
        place_map_window((print_map.to_layer(),), window, (x, y), square_size),
        Shape(
            create_rect_path(x, y, width - x, height - _MARGIN),
            Paint(stroke="margin_ink", width=1.5),
        ),
        *draw_heading(print_map, (_MARGIN, y - 14), width - 2 * _MARGIN, _TITLE_HEIGHT),
        *draw_scale_footer(paper, _MARGIN, square_size, format_dimensions(*paper)),
    )
    return create_sheet_drawing(print_map.title, paper, items)
