"""A facility's cross-section: the sheet, the picture alone, and the locator of a sector."""

import shapely
from msgspec.structs import replace

from hullplan.geometry.paths import create_rect_path
from hullplan.geometry.points import Point
from hullplan.model.facility import Section
from hullplan.model.site import Level
from hullplan.model.strings import format_string
from hullplan.model.view import View
from hullplan.render.blocks import LayoutBlock, build_title_block, stack_horizontally
from hullplan.render.drawing import Drawing, Group, Item, Text
from hullplan.render.figures.section.chambers import create_shell_polygon, draw_warning_sign
from hullplan.render.figures.section.layers import (
    CLEARANCE_SIGN_SIZE,
    draw_label_layers,
    draw_scenery_layers,
    draw_station_sign,
)
from hullplan.render.page import (
    BOTTOM_MARGIN,
    CONTENT_INSET,
    PAGE_MARGIN,
    build_framed_page,
    compute_frame_box,
    draw_footer,
    format_audience_caption,
)
from hullplan.render.painter import ThemePainter, fill_geometry, stroke_geometry
from hullplan.render.text_layout import draw_clearance_sign
from hullplan.themes import Theme

A4 = (595.28, 841.89)
HEADER_HEIGHT, LEGEND_HEIGHT = 58, 21  # above and below the picture
MAX_ASPECT_DEVIATION = 1.25  # from A4's shape; beyond it the sheet follows the section
LOCATOR_SIZE = (130, 60)


def draw_sheet(view: View, figure: Section, theme: Theme) -> Drawing:
    """Return the labelled sheet of the section, in points."""
    painter = ThemePainter(theme)
    copy_label = (
        format_string("section.directory")
        if view.audience == "player"
        else format_audience_caption(view)
    )
    paper = _choose_paper_size(figure.size)
    left, top, right, bottom = compute_frame_box(paper)
    title_size = 24.0
    while True:
        title = build_title_block(
            painter.fonts,
            view.name,
            (*view.facts, copy_label),
            paper[0] - 2 * CONTENT_INSET,
            title_size,
        )
        if title.height <= HEADER_HEIGHT - 12 or title_size < 9:
            break
        title_size -= 4
    available_size = right - left, bottom - top - HEADER_HEIGHT - LEGEND_HEIGHT
    scale = min(available_size[0] / figure.size[0], available_size[1] / figure.size[1])
    size = available_size[0] / scale, available_size[1] / scale
    side_margin = (size[0] - figure.size[0]) / 2
    clip_path = create_rect_path(-side_margin, -12, size[0] - side_margin, size[1])
    layers = [
        replace(
            layer,
            clip=clip_path,
            position=(left + side_margin * scale, top + HEADER_HEIGHT),
            scale=scale,
        )
        for layer in (
            *draw_scenery_layers(figure, painter, size),
            *draw_label_layers(figure, painter),
        )
    ]
    divider = stroke_geometry(
        shapely.MultiLineString(
            [[(left, bottom - LEGEND_HEIGHT), (right, bottom - LEGEND_HEIGHT)]]
        ),
        "rule",
        0.8,
    )
    return build_framed_page(
        f"{view.name}: {figure.name}",
        paper,
        (
            *layers,
            Group((title.translate(CONTENT_INSET, top + 12),), "title"),
            Group(
                (
                    divider,
                    _build_legend(view, figure, painter).translate(
                        CONTENT_INSET, bottom - LEGEND_HEIGHT / 2
                    ),
                ),
                "legend",
            ),
            draw_footer(painter.fonts, view, paper),
        ),
    )


def _choose_paper_size(size: Point) -> Point:
    """Return A4, or the smallest larger sheet that holds a section of `size` at full scale."""
    width, height = A4 if size[0] < size[1] else A4[::-1]
    min_width, min_height = (
        size[0] + 2 * PAGE_MARGIN,
        size[1] + PAGE_MARGIN + BOTTOM_MARGIN + HEADER_HEIGHT + LEGEND_HEIGHT,
    )
    scales = max(1, min_width / width), max(1, min_height / height)
    if max(scales) > MAX_ASPECT_DEVIATION * min(scales):
        return width * scales[0], height * scales[1]
    return width * max(scales), height * max(scales)


def _build_legend(view: View, section: Section, painter: ThemePainter) -> LayoutBlock:
    """Return one row, centred on y = 0, that lists only what `view` shows."""

    def build_entry(label: str, width: float, *sample: Item) -> LayoutBlock:
        text = Text(text=label, position=(width + 4, 2.4), size=7, colour="ink")
        return LayoutBlock(
            width + 4 + painter.fonts.measure_width(label, "body", 7), 0, (*sample, text)
        )

    tag = shapely.box(0, -3.5, 14, 3.5)
    entries = [
        build_entry(format_string("section.entrance"), 14, fill_geometry(tag, "paper", "accent", 1))
    ]
    if any(route.line for route in section.routes):
        entries.append(
            build_entry(format_string("section.station"), 9, *draw_station_sign("A", (4.5, 0)))
        )
    if any(route.checkpoints for route in section.routes):
        sign = draw_clearance_sign(painter.fonts, "5", (5.5, 0), CLEARANCE_SIGN_SIZE)
        entries.append(build_entry(format_string("section.checkpoint"), 11, *sign))
    if any(chamber.hazards for chamber in section.chambers):
        entries.append(
            build_entry(format_string("section.hazard"), 6, draw_warning_sign((3, 0), painter))
        )
    if any(route.is_anomalous for route in section.routes):
        entries.append(
            build_entry(
                format_string("section.anomaly"),
                14,
                fill_geometry(tag, "paper", painter.section_colours.anomaly, 1),
            )
        )
    if view.audience == "gm":
        die = Text(text="d8", position=(0, 2.4), size=7, colour="muted")
        entries.append(build_entry(format_string("section.die"), 9, die))
    if view.audience == "player":
        entries.append(build_entry(format_string("section.notice"), 0))
    return stack_horizontally(entries, 18 if len(entries) < 6 else 10)


def draw_illustration(view: View, figure: Section, theme: Theme) -> Drawing:
    """Return the section without title or labels."""
    clip_path = create_rect_path(*(box := (0, -12, *figure.size)))
    layers = draw_scenery_layers(figure, ThemePainter(theme), figure.size)
    items = tuple(replace(layer, clip=clip_path) for layer in layers)
    return Drawing(title=view.name, box=box, points_per_unit=1, items=items)


def draw_locator(view: View, figure: Section, level: Level, theme: Theme) -> Drawing | None:
    """Return a small section with the sector or link of `level` marked, or None if it has none."""
    level_chambers = [c for c in figure.chambers if c.sector in (level.id, level.area)]
    level_routes = [route for route in figure.routes if route.level_id == level.id]
    if not (level_chambers or level_routes):
        return None
    width, height = figure.size
    scale = min(LOCATOR_SIZE[0] / width, LOCATOR_SIZE[1] / (height - figure.ground + 10))
    connections = shapely.MultiLineString(
        [list(s.points) for route in figure.routes for s in route.polylines]
    )
    ground = shapely.MultiLineString([[(0, figure.ground), (width, figure.ground)]])
    items = (
        stroke_geometry(ground, "ink", 0.9 / scale),
        stroke_geometry(connections, "muted", 0.5 / scale),
        fill_geometry(
            shapely.GeometryCollection(list(map(create_shell_polygon, figure.chambers))),
            "paper",
            "muted",
            0.4 / scale,
        ),
        *(
            fill_geometry(create_shell_polygon(chamber), "accent", "accent", 1.2 / scale)
            for chamber in level_chambers
        ),
        *(
            stroke_geometry(shapely.LineString(polyline.points), "accent", 2.4 / scale)
            for route in level_routes
            for polyline in route.polylines
        ),
    )
    box = 0, figure.ground - 10, width, height
    return Drawing(title=figure.name, box=box, points_per_unit=scale, items=items, background=None)
