"""The ship profile: a view from above with its areas, and one from the side with its decks."""

from hullplan.fonts import FontSet, load_font_set
from hullplan.geometry.paths import (
    create_bevelled_rect_path,
    create_line_path,
    create_polygon_path,
    create_rect_path,
)
from hullplan.geometry.points import Box, Point
from hullplan.model.base import METRES_PER_SQUARE
from hullplan.model.ship import DeckBand, Profile, ProfileLink
from hullplan.model.site import Level
from hullplan.model.strings import format_string
from hullplan.model.symbol import SymbolPart
from hullplan.model.view import View
from hullplan.render.blocks import (
    BODY_FONT_SIZE,
    SMALL_FONT_SIZE,
    LayoutBlock,
    build_scale_block,
    build_title_block,
    draw_small_caps,
    stack_horizontally,
    stack_vertically,
)
from hullplan.render.drawing import Drawing, Group, Item, Paint, Shape, Text
from hullplan.render.level_stack import find_vented_floors
from hullplan.render.page import CONTENT_INSET, build_framed_page, compute_content_size, draw_footer
from hullplan.render.painter import ThemePainter
from hullplan.render.plan.hull import draw_outboard
from hullplan.render.text_layout import draw_badge, wrap_and_truncate
from hullplan.themes import Theme

_PAPER_SIZE = 841.89, 595.28
_LOCATOR_SIZE = 130, 60
_TEXT_COLUMN_WIDTH = 190
_CAPTION_HEIGHT = 22
_NOMINAL_SCALE = 11  # points per square at which lines have their nominal width
_ROUTE_DASHES: dict[str, tuple[float, ...]] = {
    "elevator": (),
    "stairwell": (2.4, 1),
    "hatchway": (0.8, 1),
    "corridor": (4, 1, 1, 1),
    "doorway": (4, 1, 1, 1),
}


def draw_sheet(view: View, figure: Profile, theme: Theme) -> Drawing:
    """Return the labelled sheet with both views, in points."""
    fonts, painter = load_font_set(theme.fonts), ThemePainter(theme)
    left = min(figure.above_box[0], figure.side_box[0])
    right = max(figure.above_box[2], figure.side_box[2])
    plan_height, side_height = (box[3] - box[1] for box in (figure.above_box, figure.side_box))
    width, height = compute_content_size(_PAPER_SIZE)
    width, height = width - _TEXT_COLUMN_WIDTH - 20, height - 3 * _CAPTION_HEIGHT
    scale = min(width / (right - left), height / (plan_height + side_height), 24)
    centre_x = CONTENT_INSET + _TEXT_COLUMN_WIDTH + 20 + width / 2
    slack = (height - plan_height * scale - side_height * scale) / 4
    y = CONTENT_INSET + _CAPTION_HEIGHT + slack
    plan_origin = centre_x - (left + right) / 2 * scale, y - figure.above_box[1] * scale
    divider_y = y + plan_height * scale + slack + _CAPTION_HEIGHT
    y = divider_y + _CAPTION_HEIGHT + slack
    side_origin = centre_x - (left + right) / 2 * scale, y - figure.side_box[1] * scale

    text_column = stack_vertically(
        [
            build_title_block(fonts, view.name, (*view.facts, figure.name), _TEXT_COLUMN_WIDTH),
            *_build_description_blocks(fonts, figure),
            _build_legend(figure),
        ],
        13,
    )
    x = CONTENT_INSET + _TEXT_COLUMN_WIDTH + 20
    captions = (
        draw_small_caps(format_string("profile.from_above"), x, CONTENT_INSET + 6),
        draw_small_caps(format_string("profile.from_starboard"), x, divider_y + 6),
    )
    scale_bar = build_scale_block(fonts, scale, show_north=False)
    items = [
        Group((_draw_hull_parts(painter, figure.above, plan_origin, scale),), "above"),
        Group((_draw_hull_parts(painter, figure.side, side_origin, scale),), "side"),
        Group(tuple(_draw_areas(fonts, figure, plan_origin, scale)), "areas"),
        Group(tuple(_draw_decks(figure, side_origin, scale)), "decks"),
        Group((text_column.translate(CONTENT_INSET, CONTENT_INSET), *captions), "title"),
        Group(
            (
                scale_bar.translate(
                    CONTENT_INSET,
                    CONTENT_INSET + compute_content_size(_PAPER_SIZE)[1] - scale_bar.height,
                ),
            ),
            "scale",
        ),
        draw_footer(fonts, view, _PAPER_SIZE),
    ]
    return build_framed_page(f"{view.name}: {figure.name}", _PAPER_SIZE, items)


def draw_illustration(view: View, figure: Profile, theme: Theme) -> Drawing:
    """Return the view from above, without title or labels."""
    left, top, right, bottom = figure.above_box
    scale = 500 / (right - left)
    return Drawing(
        title=view.name,
        box=(left * scale - 9, top * scale - 9, right * scale + 9, bottom * scale + 9),
        points_per_unit=1,
        items=(_draw_hull_parts(ThemePainter(theme), figure.above, (0, 0), scale),),
    )


def draw_locator(view: View, figure: Profile, level: Level, theme: Theme) -> Drawing | None:
    """Return the side view with the deck of `level` filled in, or None if it is not shown.

    A vent level counts as the deck that it serves.
    """
    bands = [band for area in figure.areas for band in area.decks]
    deck_ids = [deck.id for deck in (level, *find_vented_floors(view, level))]
    current_band = next((band for band in bands if band.level in deck_ids), None)
    if current_band is None:
        return None
    xs, ys = zip(*figure.side_outline, strict=True)
    x_scale = (_LOCATOR_SIZE[0] - 2) / (max(xs) - min(xs))
    y_scale = min((_LOCATOR_SIZE[1] - 2) / (max(ys) - min(ys)), 4.6, 2.5 * x_scale)

    def transform_point(x: float, y: float) -> Point:
        return 1 + (x - min(xs)) * x_scale, 1 + (y - min(ys)) * y_scale

    outline = create_polygon_path(transform_point(x, y) for x, y in figure.side_outline)
    items: list[Item] = [Shape(outline, Paint(fill="paper", stroke="ink", width=0.9, join="round"))]
    for band in bands:
        boxes = [(*transform_point(*box[:2]), *transform_point(*box[2:])) for box in band.boxes]
        items += _draw_deck_band(band, boxes, band is current_band)
    box = 0, 0, _LOCATOR_SIZE[0], transform_point(0, max(ys))[1] + 1
    return Drawing(
        title=level.name, box=box, points_per_unit=1, items=tuple(items), background=None
    )


def _draw_hull_parts(
    painter: ThemePainter, parts: tuple[SymbolPart, ...], position: Point, scale: float
) -> Group:
    """Draw `parts` at `scale`. A large ship is shrunk first, so that its lines stay visible."""
    prescale = min(1, scale / _NOMINAL_SCALE)
    scaled_parts = [
        SymbolPart(part.role, tuple(tuple(n * prescale for n in step) for step in part.path))
        for part in parts
    ]
    return Group(
        tuple(draw_outboard(painter, scaled_parts)), position=position, scale=scale / prescale
    )


def _draw_deck_band(band: DeckBand, boxes: list[Box], filled: bool) -> list[Item]:
    paint = Paint(fill="ink" if filled else "paper", stroke="ink", width=0.5)
    items: list[Item] = [Shape(create_rect_path(*box), paint) for box in boxes]
    left, top, right, bottom = min(boxes)
    if bottom - top >= SMALL_FONT_SIZE and right - left > 8:
        size = min(11, max(SMALL_FONT_SIZE, (bottom - top) * 0.55))
        position = left + size * 0.3, (top + bottom) / 2 + size * 0.35
        colour = "paper" if filled else "ink"
        items.append(
            Text(text=band.letter, position=position, size=size, colour=colour, font="bold")
        )
    return items


def _draw_decks(figure: Profile, position: Point, scale: float) -> list[Item]:
    def transform_point(x: float, y: float) -> Point:
        return position[0] + x * scale, position[1] + y * scale

    bands = {band.level: band for area in figure.areas for band in area.decks}
    items: list[Item] = []
    for band in bands.values():
        items += _draw_deck_band(
            band, [(*transform_point(*b[:2]), *transform_point(*b[2:])) for b in band.boxes], False
        )
    for route in figure.links:
        ys = [sum(bands[level].boxes[0][1::2]) / 2 for level in route.levels]
        start, stop = (transform_point(x, y) for x, y in zip(route.xs, ys, strict=True))
        bend_x = (start[0] + stop[0]) / 2
        items += _draw_route(route, [start, (bend_x, start[1]), (bend_x, stop[1]), stop])
    return items


def _draw_route(route: ProfileLink, points: list[Point]) -> list[Item]:
    line_paint = Paint(stroke="accent", width=1.5, dash=_ROUTE_DASHES[route.kind])
    end_markers = [
        create_bevelled_rect_path(x - 1.5, y - 1.5, x + 1.5, y + 1.5, 0.8)
        for x, y in (points[0], points[-1])
    ]
    return [
        Shape(create_line_path(*dict.fromkeys(points)), line_paint),
        *(Shape(marker, Paint(fill="accent")) for marker in end_markers),
    ]


def _draw_areas(fonts: FontSet, figure: Profile, position: Point, scale: float) -> list[Item]:
    items: list[Item] = []
    for number, area in enumerate(figure.areas if len(figure.areas) > 1 else (), 1):
        ring = [(position[0] + x * scale, position[1] + y * scale) for x, y in area.outline]
        centre_x = (min(ring)[0] + max(ring)[0]) / 2
        items += [
            Shape(create_polygon_path(ring), Paint(fill="accent", opacity=0.16)),
            Shape(create_polygon_path(ring), Paint(stroke="accent", width=1.3, join="round")),
            *draw_badge(fonts, str(number), (centre_x, position[1]), 10),
        ]
    return items


def _build_description_blocks(fonts: FontSet, figure: Profile) -> list[LayoutBlock]:
    """Return text blocks for the hull's size and for each area's decks, rooms and routes."""

    def build_entry(heading: str, *notes: str) -> LayoutBlock:
        name = wrap_and_truncate(fonts, heading, "bold", 9, _TEXT_COLUMN_WIDTH)[0]
        lines = [
            line
            for note in notes
            for line in fonts.wrap_text(note, "body", BODY_FONT_SIZE, _TEXT_COLUMN_WIDTH)
        ]
        items = [
            Text(text=line, position=(0, 19 + 10 * row), size=BODY_FONT_SIZE, colour="ink")
            for row, line in enumerate(lines)
        ]
        title = Text(text=name, position=(0, 8), size=9, colour="ink", font="bold")
        return LayoutBlock(_TEXT_COLUMN_WIDTH, 11 + 10 * len(lines), (title, *items))

    left, top, right, bottom = (side * METRES_PER_SQUARE for side in figure.above_box)
    size = format_string("profile.size", length=round(right - left), width=round(bottom - top))
    blocks = [build_entry(format_string("profile.hull", family=figure.family.capitalize()), size)]
    band_by_level = {band.level: (area, band) for area in figure.areas for band in area.decks}
    for number, area in enumerate(figure.areas, 1):
        letters, rooms = [band.letter for band in area.decks], sum(b.rooms for b in area.decks)
        string_id = "profile.decks" if len(letters) > 1 else "profile.one_deck"
        notes = [format_string(string_id, first=letters[0], last=letters[-1], count=rooms)]
        for route in figure.links:
            for from_level, to_level in (route.levels, route.levels[::-1]):
                (from_area, band), (to_area, to_band) = (
                    band_by_level[from_level],
                    band_by_level[to_level],
                )
                if from_area is area and to_area is not area:
                    notes.append(
                        format_string(
                            "profile.link",
                            route=format_string(f"profile.route.{route.kind}"),
                            deck=band.letter,
                            area=to_area.name,
                            other_deck=to_band.letter,
                        )
                    )
        blocks.append(
            build_entry(f"{number}  {area.name}" if len(figure.areas) > 1 else area.name, *notes)
        )
    return blocks


def _build_legend(figure: Profile) -> LayoutBlock:
    rows = []
    for name, route in sorted(
        {format_string(f"profile.route.{route.kind}"): route for route in figure.links}.items()
    ):
        sample = LayoutBlock(24, 10, tuple(_draw_route(route, [(2, 5), (22, 5)])))
        label = LayoutBlock(60, 10, (Text(text=name, position=(0, 7.5), size=7, colour="ink"),))
        rows.append(stack_horizontally([sample, label], 5))
    return stack_vertically(rows, 2)
