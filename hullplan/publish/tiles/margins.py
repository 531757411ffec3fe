"""Draw the margins of a tile: its title, cutting guides, and rulers to verify the scale."""

from collections.abc import Iterable
from typing import Literal

from hullplan.fonts import FontRole
from hullplan.geometry.paths import END_SUBPATH, Path
from hullplan.geometry.points import Point
from hullplan.model.strings import format_string
from hullplan.publish.tiles.grid import CAPTION_HEIGHT, INCH, UNPRINTABLE_MARGIN, format_length
from hullplan.publish.tiles.printable_map import PrintableMap
from hullplan.render.drawing import Drawing, Item, Paint, Shape, Stamp, StampInstance, Text
from hullplan.render.page import MILLIMETRE
from hullplan.render.text_layout import wrap_and_truncate

TEXT_INSET = 2 * UNPRINTABLE_MARGIN


def create_margin_text(
    text: str,
    position: Point,
    size: float = 7,
    font: FontRole = "body",
    anchor: Literal["start", "middle", "end"] = "start",
    rotation_degrees: float = 0,
) -> Text:
    return Text(
        text=text,
        position=position,
        size=size,
        colour="margin_ink",
        font=font,
        anchor=anchor,
        rotation_degrees=rotation_degrees,
    )


def create_guide_line(path: Path, dash: tuple[float, ...] = ()) -> Shape:
    """Return a line in the accent colour, so that it is not mistaken for part of the map."""
    return Shape(path, Paint(stroke="margin_accent", width=0.6, dash=dash))


def create_cutting_line(path: Path) -> Shape:
    return create_guide_line(path, (4, 2))


def create_sheet_drawing(title: str, paper: Point, items: Iterable[Item]) -> Drawing:
    return Drawing(
        title=title, box=(0, 0, *paper), points_per_unit=1, items=tuple(items), background=None
    )


def draw_heading(
    print_map: PrintableMap, position: Point, max_width: float, size: float
) -> tuple[Text, Text]:
    fonts, subtitle_size = print_map.fonts, max(8, size * 0.55)
    title = wrap_and_truncate(fonts, print_map.title, "bold", size, max_width * 0.55)[0]
    subtitle_x = fonts.measure_width(title, "bold", size) + subtitle_size
    subtitle = wrap_and_truncate(
        fonts, print_map.subtitle, "body", subtitle_size, max_width - subtitle_x
    )[0]
    return create_margin_text(title, position, size, "bold"), create_margin_text(
        subtitle, (position[0] + subtitle_x, position[1]), subtitle_size
    )


def draw_scale_footer(
    paper: Point, inset: float, square_size: float, sheet_label: str
) -> tuple[Item, ...]:
    """Draw the rulers, the scale note and `sheet_label` along the bottom of `paper`."""
    baseline = paper[1] - UNPRINTABLE_MARGIN - 3
    return (
        *_draw_ruler((inset, baseline), INCH / 4, 4, format_string("tiles.inches", length=1)),
        *_draw_ruler(
            (inset + 100, baseline),
            10 * MILLIMETRE,
            5,
            format_string("tiles.centimetres", length=5),
        ),
        create_margin_text(
            format_string("tiles.scale", length=format_length(square_size)), (inset + 275, baseline)
        ),
        create_margin_text(sheet_label, (paper[0] - inset, baseline), anchor="end"),
    )


def draw_captions(
    print_map: PrintableMap, paper: Point, square_size: float, name: str, sheet_label: str
) -> tuple[Item, ...]:
    """Draw the heading and scale footer along the short edges of `paper`."""
    width, height = sorted(paper)
    max_width = width - 2 * TEXT_INSET - print_map.fonts.measure_width(name, "title", 14) - 20
    items = (
        *draw_heading(print_map, (TEXT_INSET, UNPRINTABLE_MARGIN + 11), max_width, 9),
        create_margin_text(name, (width - TEXT_INSET, UNPRINTABLE_MARGIN + 12), 14, "title", "end"),
        *draw_scale_footer((width, height), TEXT_INSET, square_size, sheet_label),
    )
    if width == paper[0]:
        return items
    stamp = Stamp(f"captions {name} {sheet_label}", items, (0, 0, width, height))
    return (StampInstance(stamp, (0, width), rotation_degrees=-90),)


def _draw_ruler(position: Point, step: float, count: int, label: str) -> tuple[Item, ...]:
    x, y = position
    path: Path = ((x, y), (x + step * count, y), END_SUBPATH)
    for index in range(count + 1):
        tick_height = CAPTION_HEIGHT / (5 if index % count else 2.5)
        path += ((x + step * index, y), (x + step * index, y - tick_height), END_SUBPATH)
    scale = Shape(path, Paint(stroke="margin_ink", width=0.5))
    return scale, create_margin_text(label, (x + step * count + 4, y))
