"""Paper sizes, and the frame, footer and audience caption of every page. Lengths are points."""

from collections.abc import Iterable

from hullplan.fonts import FontSet, normalize_display_text
from hullplan.geometry.paths import CLOSE, Path
from hullplan.geometry.points import Box, Point
from hullplan.model.strings import format_string
from hullplan.model.view import View
from hullplan.render.blocks import SMALL_FONT_SIZE
from hullplan.render.drawing import Drawing, Group, Item, Paint, Shape, Text
from hullplan.render.text_layout import wrap_and_truncate

MILLIMETRE = 72 / 25.4

# Portrait orientation, in points.
PAPER_SIZES: dict[str, Point] = {
    "a4": (595.276, 841.89),
    "letter": (612, 792),
    "a3": (841.89, 1190.551),
    "tabloid": (792, 1224),
}

PAGE_MARGIN = 20  # from the paper's edge to the frame
BOTTOM_MARGIN = 30  # from the paper's bottom edge to the frame
FRAME_PADDING = 17  # from the frame to the content
CONTENT_INSET = PAGE_MARGIN + FRAME_PADDING
_FRAME_BEVEL = 13


def format_audience_caption(view: View) -> str:
    return format_string(f"page.audience.{view.audience}")


def compute_content_size(paper: Point) -> Point:
    return paper[0] - 2 * CONTENT_INSET, paper[1] - CONTENT_INSET - FRAME_PADDING - BOTTOM_MARGIN


def compute_paper_size(content_size: Point) -> Point:
    width, height = content_size
    return width + 2 * CONTENT_INSET, height + CONTENT_INSET + FRAME_PADDING + BOTTOM_MARGIN


def compute_frame_box(paper: Point) -> Box:
    return PAGE_MARGIN, PAGE_MARGIN, paper[0] - PAGE_MARGIN, paper[1] - BOTTOM_MARGIN


def create_frame_path(box: Box, points_per_unit: float = 1) -> Path:
    """Return the outline of `box` with its top left and bottom right corners bevelled."""
    left, top, right, bottom = box
    bevel = _FRAME_BEVEL / points_per_unit
    return (
        *((left + bevel, top), (right, top), (right, bottom - bevel)),
        *((right - bevel, bottom), (left, bottom), (left, top + bevel)),
        CLOSE,
    )


def build_framed_page(title: str, paper: Point, items: Iterable[Item]) -> Drawing:
    frame = Shape(create_frame_path(compute_frame_box(paper)), Paint(stroke="rule", width=0.8))
    return Drawing(
        title=title,
        box=(0, 0, *paper),
        points_per_unit=1,
        items=(*items, Group((frame,), "frame")),
    )


def draw_footer(fonts: FontSet, view: View, paper: Point, page_number: int | None = None) -> Group:
    """Draw the seed, if `view` has one, and `page_number`, if given."""
    left, _, right, bottom = compute_frame_box(paper)
    y, items = bottom + 10, []
    if view.seed is not None:
        # A seed can be any text, so escape the characters that the fonts lack.
        seed = "".join(
            letter if fonts.has_glyphs(letter, "body") else ascii(letter)[1:-1]
            for letter in normalize_display_text(view.seed)
        )
        text = wrap_and_truncate(
            fonts, format_string("page.seed", seed=seed), "body", SMALL_FONT_SIZE, right - left - 40
        )[0]
        items.append(Text(text=text, position=(left, y), size=SMALL_FONT_SIZE, colour="muted"))
    if page_number:
        items.append(
            Text(
                text=str(page_number),
                position=(right, y),
                size=8,
                colour="ink",
                font="bold",
                anchor="end",
            )
        )
    return Group(tuple(items), "footer")
