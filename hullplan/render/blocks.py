"""Layout blocks for the panels around a map: title, legend and scale bar. Lengths are points."""

import math
from collections.abc import Iterable, Sequence

import msgspec
from msgspec.structs import replace

from hullplan.fonts import FontSet
from hullplan.geometry.paths import create_rect_path
from hullplan.model.base import METRES_PER_SQUARE
from hullplan.model.strings import format_string
from hullplan.render.drawing import Drawing, Group, Item, Paint, Shape, Text
from hullplan.render.text_layout import convert_to_uppercase, wrap_and_truncate

BODY_FONT_SIZE = 7.6
SMALL_FONT_SIZE = 6.4
ROW_HEIGHT = 12.0
GUTTER = 12.0
_TITLE_TRACKING = 0.07
_MIN_UNWRAPPED_TITLE_SIZE = 19  # a title shrinks to this size before it wraps
_TITLE_WRAP_LIMITS = (
    (26, 2),
    (24, 2),
    (22, 2),
    (20, 2),
    (18, 2),
    (15, 3),
    (12, 5),
    (9, 10),
)  # size, lines


class LayoutBlock(msgspec.Struct, frozen=True):
    """Drawing items with a width and height. The top left corner is the origin."""

    width: float
    height: float
    items: tuple[Item, ...]

    def translate(self, x: float, y: float) -> Group:
        """Return the items as a group whose top left corner is (`x`, `y`)."""
        return Group(self.items, position=(x, y))


def convert_to_block(drawing: Drawing) -> LayoutBlock:
    """Return `drawing` as a block at its printed size."""
    left, top, right, bottom = drawing.box
    scale = drawing.points_per_unit
    # Clear layer names: the drawing's layers must not become layers of the sheet.
    items = tuple(replace(i, name="") if isinstance(i, Group) else i for i in drawing.items)
    group = Group(items, position=(-left * scale, -top * scale), scale=scale)
    return LayoutBlock((right - left) * scale, (bottom - top) * scale, (group,))


def stack_vertically(blocks: Iterable[LayoutBlock], gap: float = 0) -> LayoutBlock:
    """Arrange the non-empty `blocks` from top to bottom, `gap` points apart."""
    items, width, y = [], 0.0, 0.0
    for block in blocks:
        if block.items:
            items.append(block.translate(0, y))
            width, y = max(width, block.width), y + block.height + gap
    return LayoutBlock(width, max(0, y - gap), tuple(items))


def stack_horizontally(blocks: Iterable[LayoutBlock], gap: float = GUTTER) -> LayoutBlock:
    """Arrange the non-empty `blocks` from left to right, `gap` points apart."""
    items, height, x = [], 0.0, 0.0
    for block in blocks:
        if block.items:
            items.append(block.translate(x, 0))
            height, x = max(height, block.height), x + block.width + gap
    return LayoutBlock(max(0, x - gap), height, tuple(items))


def arrange_in_columns(rows: Sequence[LayoutBlock], column_count: int) -> LayoutBlock:
    rows_per_column = max(1, math.ceil(len(rows) / column_count))
    return stack_horizontally(
        stack_vertically(rows[start : start + rows_per_column])
        for start in range(0, len(rows), rows_per_column)
    )


def draw_horizontal_rule(
    left: float, right: float, y: float, line_width: float, colour: str = "rule"
) -> Shape:
    return Shape(((left, y), (right, y)), Paint(stroke=colour, width=line_width))


def draw_small_caps(text: str, x: float, y: float) -> Text:
    return Text(text=text, position=(x, y), size=7, colour="muted", tracking=0.1)


def build_title_block(
    fonts: FontSet,
    name: str,
    facts: Sequence[str],
    width: float,
    max_size: float = 34,
    subtitle: str = "",
) -> LayoutBlock:
    """Return the title `name` above a horizontal rule, `subtitle` and `facts`.

    The title has the largest size, up to `max_size`, that fits `width` in few lines without
    breaking a word.
    """
    name = convert_to_uppercase(fonts, name)
    max_word_width = max(
        (fonts.measure_width(w, "title", 1, _TITLE_TRACKING) for w in name.split()), default=0
    )
    title_width = fonts.measure_width(name, "title", 1, _TITLE_TRACKING)
    size: float = next(
        (
            size
            for size, max_lines in _TITLE_WRAP_LIMITS
            if size <= max_size
            and max_word_width * size <= width
            and title_width * size <= width * max_lines
            and len(fonts.wrap_text(name, "title", size, width, _TITLE_TRACKING)) <= max_lines
        ),
        7,
    )
    single_line_size = min(max_size, (width - 0.1) / max(title_width, 1))
    if single_line_size >= min(_MIN_UNWRAPPED_TITLE_SIZE, size):
        size = single_line_size
    items: list[Item] = []
    y = fonts.compute_cap_height("title", size) - size * 1.08
    for line in wrap_and_truncate(fonts, name, "title", size, width, 24, _TITLE_TRACKING):
        y += size * 1.08
        items.append(
            Text(
                text=line,
                position=(0, y),
                size=size,
                colour="ink",
                font="title",
                tracking=_TITLE_TRACKING,
            )
        )
    y += 4 + size * 0.16
    items.append(draw_horizontal_rule(0, width, y, 1.4))
    y += 2
    subtitle = convert_to_uppercase(fonts, subtitle)
    for line in (
        wrap_and_truncate(fonts, subtitle, "title", 13, width, 4, _TITLE_TRACKING)
        if subtitle
        else ()
    ):
        y += 15
        items.append(
            Text(
                text=line,
                position=(0, y),
                size=13,
                colour="accent",
                font="title",
                tracking=_TITLE_TRACKING,
            )
        )
    if subtitle:
        y += 1.5
    for line in _wrap_facts(fonts, facts, width):
        y += 10.5
        items.append(draw_small_caps(line, 0, y))
    return LayoutBlock(width, y + 1, tuple(items))


def _wrap_facts(fonts: FontSet, facts: Sequence[str], width: float) -> list[str]:
    """Wrap `facts` into lines of similar length, breaking only between facts."""
    parts = [
        wrap_and_truncate(fonts, convert_to_uppercase(fonts, f), "body", 7, width, 1, 0.1)[0]
        for f in facts
    ]

    def wrap_to_width(max_width: float) -> list[str]:
        lines: list[str] = []
        for part in parts:
            if (
                lines
                and fonts.measure_width(f"{lines[-1]}  /  {part}", "body", 7, 0.1) <= max_width
            ):
                lines[-1] += f"  /  {part}"
            else:
                lines.append(part)
        return lines

    return min((wrap_to_width(width * fraction) for fraction in (0.6, 0.8, 1)), key=len)


def build_legend_rows(
    fonts: FontSet, entries: Sequence[tuple[str, tuple[Item, ...]]]
) -> list[LayoutBlock]:
    """Return one block for each (name, sample items) pair of `entries`."""
    rows = []
    for name, sample in entries:
        text = wrap_and_truncate(fonts, name, "body", 7, 100)[0]
        items = (
            Group(sample, position=(0, 0.4), scale=11.2),
            Text(text=text, position=(27, 8.5), size=7, colour="ink"),
        )
        rows.append(LayoutBlock(27 + fonts.measure_width(text, "body", 7), ROW_HEIGHT, items))
    return rows


def build_scale_block(
    fonts: FontSet, points_per_square: float, show_north: bool = True
) -> LayoutBlock:
    """Return a scale bar, with a north arrow if `show_north` is true."""
    step = next((n for n in (2, 4, 10, 20, 50) if n * points_per_square >= 15), 100)
    start, length = 24 if show_north else 2, step * points_per_square
    outline = Paint(stroke="ink", width=0.5, join="round")
    arrow: list[Item] = [
        Text(
            text=format_string("scale.north"),
            position=(6, 5),
            size=7,
            colour="ink",
            font="bold",
            anchor="middle",
        ),
        Shape(((6, 7.5), (6, 20), (0.5, 24), ()), Paint(fill="ink")),
        Shape(((6, 7.5), (11.5, 24), (6, 20), (0.5, 24), ()), outline),
    ]
    items = [
        *(arrow if show_north else ()),
        Shape(create_rect_path(start, 11, start + 4 * length, 14), outline),
    ]
    for tick_index in range(5):
        x = start + tick_index * length
        text = f"{tick_index * step * METRES_PER_SQUARE:g}"
        position = x - fonts.measure_width(text, "body", SMALL_FONT_SIZE) / 2, 8
        items.append(
            Text(
                text=format_string("scale.metres", metres=text) if tick_index == 4 else text,
                position=position,
                size=SMALL_FONT_SIZE,
                colour="ink",
            )
        )
        if tick_index in (0, 2):
            items.append(Shape(create_rect_path(x, 11, x + length, 14), Paint(fill="ink")))
    note = format_string("scale.square", metres=f"{METRES_PER_SQUARE:g}")
    items.append(Text(text=note, position=(start, 23.5), size=SMALL_FONT_SIZE, colour="muted"))
    return LayoutBlock(start + 4 * length + 12, 24, tuple(items))
