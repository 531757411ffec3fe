"""Lay out a station's elevation or a facility's section, with labels sized for a small page."""

from hullplan.fonts import FontSet, load_font_set
from hullplan.geometry.points import Box, Point
from hullplan.model.facility import Section
from hullplan.model.station import Elevation
from hullplan.model.strings import format_string
from hullplan.model.view import View
from hullplan.publish.zine.artwork import ArtworkPrefixer
from hullplan.publish.zine.flow_boxes import FlowBox, LinkTarget
from hullplan.render.blocks import LayoutBlock, arrange_in_columns, stack_vertically
from hullplan.render.drawing import Group, Item, Paint, Shape, Text
from hullplan.render.figures import draw_site_illustration
from hullplan.render.figures.elevation import labels
from hullplan.render.figures.elevation.scene import ElevationScene
from hullplan.render.figures.elevation.sky import draw_sky
from hullplan.render.page import create_frame_path
from hullplan.render.text_layout import (
    MIN_FONT_SIZE,
    draw_badge,
    draw_clearance_sign,
    measure_badge,
)
from hullplan.themes import Theme

_FONT_SIZE = MIN_FONT_SIZE + 0.3
_MAX_LABELLED_SPIRES = 3  # with more, levels are not labelled in place
_BORDER_PAINT = Paint(stroke="rule", width=0.6)


def layout_overview(site_id: str, view: View, theme: Theme, max_size: Point) -> FlowBox | None:
    """Return the elevation or section of `view` within `max_size`, or None if it has neither."""
    for figure in view.figures:
        if isinstance(figure, Elevation):
            return _layout_elevation(site_id, view, figure, theme, max_size)
        if isinstance(figure, Section):
            return _layout_section(site_id, view, figure, theme, max_size)
    return None


def format_map_anchor(site_id: str, level_id: str) -> str:
    return f"{site_id}/map/{level_id}"


def _layout_elevation(
    site_id: str, view: View, figure: Elevation, theme: Theme, max_size: Point
) -> FlowBox:
    fonts, (width, height) = load_font_set(theme.fonts), max_size
    scene = ElevationScene(
        figure, (12, 20, width - 12, height - 10), len(figure.towers) <= _MAX_LABELLED_SPIRES
    )
    level_labels = labels.draw_level_labels(fonts, scene) if scene.is_separated else None
    plates, by_marker = level_labels or ([], True)
    footer = LayoutBlock(0, 0, ())
    if by_marker and figure.names:
        markers = _fit_columns(labels.build_marker_rows(fonts, figure), width)
        footer = (
            markers
            if level_labels
            else stack_vertically([labels.build_module_table(fonts, figure, width), markers], 6)
        )
        if footer.height > height * 0.6:
            footer = LayoutBlock(0, 0, ())  # each deck's map has the same information
        if not level_labels:
            height -= footer.height + 8
            scene = ElevationScene(figure, (12, 20, width - 12, height - 10), is_separated=False)
    frame = 0, 0, width, height
    art = (
        draw_sky(theme, frame, create_frame_path(frame), view.texture),
        scene.draw_station(theme, view.texture),
    )
    items = (
        *ArtworkPrefixer(site_id)(art),
        *plates,
        *labels.draw_spire_numbers(fonts, scene),
        Shape(create_frame_path(frame), _BORDER_PAINT),
        footer.translate(0, height + 8),
    )
    return FlowBox(height + (footer.height + 8 if footer.items else 0), items, 10)


def _layout_section(
    site_id: str, view: View, figure: Section, theme: Theme, max_size: Point
) -> FlowBox:
    fonts, art = load_font_set(theme.fonts), draw_site_illustration(view, theme)
    assert art
    rows = [_build_sector_row(fonts, f"{c.number:02}", c.name) for c in figure.chambers]
    footer = _fit_columns(rows, max_size[0])
    left, top, right, bottom = art.box
    scale = min(max_size[0] / (right - left), (max_size[1] - footer.height - 8) / (bottom - top))
    margin, height = (max_size[0] - (right - left) * scale) / 2, (bottom - top) * scale
    x, y = margin - left * scale, -top * scale
    frame = create_frame_path((margin, 0, max_size[0] - margin, height))
    picture = Group(ArtworkPrefixer(site_id)(art.items), position=(x, y), scale=scale)
    items: list[Item] = [Group((picture,), clip=frame), Shape(frame, _BORDER_PAINT)]
    links: list[tuple[Box, LinkTarget]] = []
    all_named = True
    for chamber in figure.chambers:
        a, b, c, d = chamber.box
        box = x + a * scale, y + b * scale, x + c * scale, y + d * scale
        label = f"{chamber.number:02} {chamber.name}"
        if measure_badge(fonts, label, _FONT_SIZE)[0] > box[2] - box[0] + 14:
            label, all_named = f"{chamber.number:02}", False
        half = measure_badge(fonts, label, _FONT_SIZE)[0] / 2
        middle = min(max((box[0] + box[2]) / 2, half), max_size[0] - half)
        items += draw_badge(fonts, label, (middle, box[3] - 5), _FONT_SIZE)
        if view.audience == "gm":
            links.append((box, format_map_anchor(site_id, chamber.sector)))
    for course in figure.routes:
        for checkpoint in course.checkpoints:
            position = x + checkpoint.position[0] * scale, y + checkpoint.position[1] * scale
            items += draw_clearance_sign(fonts, str(checkpoint.level), position, _FONT_SIZE)
        if course.style == "entrance":
            entrance_x = x + course.polylines[0].points[0][0] * scale
            position = min(max(entrance_x, 16), max_size[0] - 16), y + figure.ground * scale + 7
            items += draw_badge(
                fonts, format_string("section.entrance"), position, _FONT_SIZE, hollow=True
            )
    if not all_named:
        items.append(footer.translate((max_size[0] - footer.width) / 2, height + 8))
        height += footer.height + 8
    return FlowBox(height, tuple(items), 10, links=tuple(links))


def _build_sector_row(fonts: FontSet, number: str, name: str) -> LayoutBlock:
    items = (
        Text(text=number, position=(0, 7), size=7, colour="ink", font="bold"),
        Text(text=name, position=(13, 7), size=7, colour="ink"),
    )
    return LayoutBlock(13 + fonts.measure_width(name, "body", 7), 9, items)


def _fit_columns(rows: list[LayoutBlock], width: float) -> LayoutBlock:
    options = (arrange_in_columns(rows, count) for count in (4, 3, 2))
    return next((block for block in options if block.width <= width), stack_vertically(rows))
