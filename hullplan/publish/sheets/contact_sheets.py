"""Contact sheets: a grid of captioned thumbnails, and a catalogue of symbols."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from hullplan.fonts import load_font_set
from hullplan.geometry.paths import END_SUBPATH, PathStep, create_rect_path
from hullplan.model.base import METRES_PER_SQUARE
from hullplan.model.symbol import Symbol
from hullplan.render.backends.image_encoding import ImageFormat
from hullplan.render.backends.raster import render_image
from hullplan.render.blocks import build_title_block
from hullplan.render.drawing import Drawing, Group, Item, Paint, Picture, Shape, StampInstance, Text
from hullplan.render.painter import ThemePainter, create_symbol_stamp
from hullplan.render.text_layout import wrap_and_truncate
from hullplan.themes import Theme

_CATALOGUE_MARGIN = 1.5
_CAPTION_FONT_SIZE = 0.24
_MIN_CELL_WIDTH = 2


def render_contact_sheet(
    thumbnails: Sequence[tuple[str, NDArray[np.uint8]]], theme: Theme, format: ImageFormat
) -> bytes:
    """Encode (caption, pixels) `thumbnails` as one image, without resampling them.

    Lines after the first of a caption use a smaller font.
    """
    fonts = load_font_set(theme.fonts)
    width = max(160, *(pixels.shape[1] for _, pixels in thumbnails))
    font_size = max(12, round(width / 30))
    gap = round(font_size * 1.4)
    mean_height = sum(len(pixels) for _, pixels in thumbnails) / len(thumbnails)
    column_count = _choose_column_count(len(thumbnails), width / mean_height)
    items: list[Item] = []
    top = gap
    for start in range(0, len(thumbnails), column_count):
        row = thumbnails[start : start + column_count]
        height, caption_height = max(len(pixels) for _, pixels in row), 0.0
        for column, (caption, pixels) in enumerate(row):
            left = gap + column * (width + gap)
            rows, columns = pixels.shape[:2]
            x, y = left + (width - columns) // 2, top + (height - rows) // 2
            border = create_rect_path(left - 0.5, top - 0.5, left + width + 0.5, top + height + 0.5)
            items.append(Picture(pixels, (x, y, x + columns, y + rows)))
            items.append(Shape(border, Paint(stroke="muted", width=1, opacity=0.5)))
            heading, _, details = caption.partition("\n")
            headings = wrap_and_truncate(fonts, heading, "bold", font_size, width, 2)
            notes = (
                wrap_and_truncate(fonts, details, "body", font_size * 0.85, width, 2)
                if details
                else []
            )
            for index, line in enumerate(headings + notes):
                position, is_note = (
                    (left, top + height + font_size * 1.3 * (index + 1)),
                    index >= len(headings),
                )
                items.append(
                    Text(text=line, position=position, size=font_size * 0.85, colour="muted")
                    if is_note
                    else Text(
                        text=line, position=position, size=font_size, colour="ink", font="bold"
                    )
                )
            caption_height = max(caption_height, font_size * 1.3 * len(headings + notes))
        top += height + math.ceil(caption_height) + gap
    box = 0, 0, gap + column_count * (width + gap), top
    drawing = Drawing(title="Contact sheet", box=box, points_per_unit=1, items=tuple(items))
    return render_image(drawing, theme.palette, fonts, 1, format)


def _choose_column_count(thumbnail_count: int, aspect: float) -> int:
    """Return the column count that gives a sheet of about 3:2 with few empty cells."""

    def compute_cost(column_count: int) -> float:
        row_count = math.ceil(thumbnail_count / column_count)
        return (
            abs(math.log(column_count * aspect / row_count / 1.5))
            + 3 * (column_count * row_count - thumbnail_count) / thumbnail_count
        )

    return min(range(1, thumbnail_count + 1), key=compute_cost)


def draw_symbol_sheet(symbols: Mapping[str, Symbol], theme: Theme) -> Drawing:
    """Draw `symbols` to scale on a floor grid with their ids, sorted by depth.

    Units are squares.
    """
    fonts = load_font_set(theme.fonts)
    cells = {
        name: (
            max(
                _MIN_CELL_WIDTH,
                math.ceil(s.size[0] + 0.2),
                math.ceil(fonts.measure_width(name, "body", _CAPTION_FONT_SIZE) - 0.2),
            ),
            math.ceil(s.size[1] + 0.2),
        )
        for name, s in symbols.items()
    }
    area = sum((cell_width + 0.3) * (cell_depth + 0.9) for cell_width, cell_depth in cells.values())
    width = max(16, math.sqrt(area * 1.5), *(cell_width for cell_width, _ in cells.values()))
    facts = f"{len(symbols)} symbols", f"{theme.name} theme", f"1 square = {METRES_PER_SQUARE:g} m"
    scale = 0.06
    title = build_title_block(fonts, "Symbols", facts, width / scale)
    floor = Paint(fill=theme.get_floor_style("", "room").colour)
    painter = ThemePainter(theme)
    items: list[Item] = [Group(title.items, scale=scale)]
    x, y, row_depth = 0.0, title.height * scale + 0.8, 0
    for name in sorted(cells, key=lambda name: cells[name][1]):
        cell_width, cell_depth = cells[name]
        if x + cell_width > width:
            x, y = 0, y + row_depth + 0.9
        row_depth = cell_depth
        lines: list[PathStep] = []
        for step in range(cell_width + 1):
            lines += [(x + step, y), (x + step, y + cell_depth), END_SUBPATH]
        for step in range(cell_depth + 1):
            lines += [(x, y + step), (x + cell_width, y + step), END_SUBPATH]
        items += [
            Shape(create_rect_path(x, y, x + cell_width, y + cell_depth), floor),
            *painter("grid", tuple(lines)),
            StampInstance(
                create_symbol_stamp(name, symbols[name], theme),
                (x + cell_width / 2, y + cell_depth / 2),
            ),
        ]
        for row, line in enumerate(
            wrap_and_truncate(fonts, name, "body", _CAPTION_FONT_SIZE, cell_width + 0.2, 2)
        ):
            position = x + cell_width / 2, y + cell_depth + 0.32 + row * 0.27
            items.append(
                Text(
                    text=line,
                    position=position,
                    size=_CAPTION_FONT_SIZE,
                    colour="ink",
                    anchor="middle",
                )
            )
        x += cell_width + 0.3
    box = (
        -_CATALOGUE_MARGIN,
        -_CATALOGUE_MARGIN,
        width + _CATALOGUE_MARGIN,
        y + row_depth + 0.5 + _CATALOGUE_MARGIN,
    )
    return Drawing(title="Symbols", box=box, points_per_unit=36, items=tuple(items))
