"""Text wrapping and truncation, and the number badges that maps and keys share."""

import re

from hullplan.fonts import FontRole, FontSet
from hullplan.geometry.paths import (
    create_bevelled_rect_path,
    create_polygon_path,
)
from hullplan.geometry.points import Point, compute_centred_box, mirror_outline
from hullplan.render.drawing import Item, Paint, Shape, Text

MIN_FONT_SIZE = 6.1  # points on paper
_GREEK_SYMBOL = re.compile(r"(?<![Ά-ώ])([α-ω])(?![Ά-ώ])")


def measure_badge(fonts: FontSet, text: str, size: float) -> Point:
    """Return the width and height of a badge for `text` at font size `size`."""
    height = size * 1.6
    return max(height, fonts.measure_width(text, "label", size) + size * 0.55), height


def draw_badge(
    fonts: FontSet, text: str, centre: Point, size: float, hollow: bool = False
) -> tuple[Item, ...]:
    """Draw `text` on a plate, outlined in the text colour for contrast with any background."""
    fill, colour = ("paper", "ink") if hollow else ("badge", "badge_text")
    outline = create_bevelled_rect_path(
        *compute_centred_box(centre, measure_badge(fonts, text, size)), size * 0.36
    )
    baseline = centre[0], centre[1] + fonts.compute_cap_height("label", size) / 2
    return (
        Shape(outline, Paint(fill=fill, stroke=colour, width=size * 0.08)),
        Text(text=text, position=baseline, size=size, colour=colour, font="label", anchor="middle"),
    )


def draw_clearance_sign(fonts: FontSet, text: str, centre: Point, size: float) -> tuple[Item, ...]:
    """Draw `text` on a shield, which has the size of a badge but a distinct shape."""
    (x, y), (width, height) = centre, measure_badge(fonts, text, size)
    right_half = ((0.5, -0.5), (0.5, 0.14), (0.3, 0.38))
    outline = mirror_outline([*right_half, (0, 0.54)])
    shield = create_polygon_path((x + u * width, y + v * height) for u, v in outline)
    baseline = x, y + fonts.compute_cap_height("label", size) / 2 - size * 0.08
    return (
        Shape(shield, Paint(fill="red", stroke="ink", width=size * 0.1)),
        Text(text=text, position=baseline, size=size, colour="pip", font="label", anchor="middle"),
    )


def wrap_and_truncate(
    fonts: FontSet,
    text: str,
    font: FontRole,
    size: float,
    width: float,
    max_lines: int = 1,
    tracking: float = 0,
) -> list[str]:
    """Wrap `text` to `width`. Text beyond `max_lines` is replaced with an ellipsis."""
    lines = fonts.wrap_text(text, font, size, width, tracking) or [""]
    if len(lines) <= max_lines:
        return lines
    last_line = f"{lines[max_lines - 1]} {lines[max_lines]}"
    while last_line and fonts.measure_width(f"{last_line}…", font, size, tracking) > width:
        last_line = last_line[:-1]
    return [*lines[: max_lines - 1], f"{last_line.rstrip()}…"]


def convert_to_uppercase(fonts: FontSet, text: str) -> str:
    """Return `text` in upper case, or unchanged if the title font lacks a capital.

    An isolated Greek letter is a symbol and keeps its case.
    """
    pieces = _GREEK_SYMBOL.split(text)
    upper = "".join(piece if index % 2 else piece.upper() for index, piece in enumerate(pieces))
    return upper if fonts.has_glyphs(upper, "title") else text
