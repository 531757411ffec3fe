"""Detail pages that show a large level region by region, and the overview's region outlines."""

from collections.abc import Sequence

import msgspec
import shapely
from shapely.geometry.base import BaseGeometry

from hullplan.fonts import FontSet
from hullplan.geometry.paths import convert_to_path, create_rect_path
from hullplan.geometry.points import Box, Point, compute_centred_box
from hullplan.model.site import Level, Space
from hullplan.model.strings import format_string
from hullplan.model.view import View
from hullplan.publish.sheets.extent import LevelExtent
from hullplan.publish.sheets.level_sheet import build_scale_panel
from hullplan.publish.sheets.regions import PageRegion, partition_into_regions
from hullplan.publish.sheets.room_list import build_room_list_rows
from hullplan.render.blocks import (
    BODY_FONT_SIZE,
    GUTTER,
    SMALL_FONT_SIZE,
    LayoutBlock,
    arrange_in_columns,
    build_title_block,
    convert_to_block,
    draw_horizontal_rule,
    stack_horizontally,
    stack_vertically,
)
from hullplan.render.drawing import Drawing, Group, Item, Paint, Shape, Text
from hullplan.render.labels import MapLabel, build_label_layers
from hullplan.render.page import (
    PAGE_MARGIN,
    build_framed_page,
    compute_frame_box,
    create_frame_path,
    format_audience_caption,
)
from hullplan.render.text_layout import draw_badge, measure_badge, wrap_and_truncate

_PADDING = 9
_LEGEND_SCALE = 0.88  # keeps the legend's font just over 6 points
_SIDE_PANEL_WIDTH = 122  # excludes padding
_BOTTOM_PANEL_HEIGHT = 96  # excludes padding


class LevelAtlas(msgspec.Struct, frozen=True):
    """The division of a level into pages, with their paper size and scale."""

    paper: Point
    square_size: float
    regions: list[PageRegion]
    legend: LayoutBlock  # drawn along the bottom of every page


def plan_level_atlas(
    extent: LevelExtent,
    paper: Point,
    legend: Sequence[LayoutBlock],
    min_square_size: float,
    max_square_size: float,
) -> LevelAtlas:
    """Return the atlas with the fewest pages, then the largest scale.

    Sizes are points per square.
    """
    atlases = []
    for size in (paper[::-1], paper):
        legend_band = _build_legend_band(legend, size)
        left, top, right, bottom = _compute_map_box(size, legend_band)
        for step in range(21):
            square_size = min_square_size + (max_square_size - min_square_size) * step / 20
            window = (right - left) / square_size, (bottom - top) / square_size
            atlases.append(
                LevelAtlas(size, square_size, partition_into_regions(extent, window), legend_band)
            )
    return min(atlases, key=lambda atlas: (len(atlas.regions), -atlas.square_size))


def _build_legend_band(rows: Sequence[LayoutBlock], paper: Point) -> LayoutBlock:
    """Lay out the legend `rows` in as few lines as the width of `paper` allows."""
    left, _, right, _ = compute_frame_box(paper)
    layouts = (arrange_in_columns(rows, count) for count in range(len(rows), 0, -1))
    fitting = (
        block for block in layouts if block.width * _LEGEND_SCALE <= right - left - 2 * _PADDING - 6
    )
    block = next(fitting, LayoutBlock(0, 0, ()))
    art = Group(block.items, position=(0, 4), scale=_LEGEND_SCALE)
    return LayoutBlock(block.width * _LEGEND_SCALE, block.height * _LEGEND_SCALE + 8, (art,))


def _compute_map_box(paper: Point, legend: LayoutBlock) -> Box:
    """Return the frame less `legend` and the panel: at the right in landscape, otherwise below."""
    left, top, right, bottom = compute_frame_box(paper)
    bottom -= legend.height
    if paper[0] > paper[1]:
        return left, top, right - _SIDE_PANEL_WIDTH - 2 * _PADDING, bottom
    return left, top, right, bottom - _BOTTOM_PANEL_HEIGHT - 2 * _PADDING


def _filter_labels_in_box(box: Box, labels: Sequence[MapLabel]) -> list[MapLabel]:
    window = shapely.box(*box)
    return [label for label in labels if window.covers(shapely.box(*label.box))]


def draw_region_outlines(
    fonts: FontSet, atlas: LevelAtlas, extent: LevelExtent, square_size: float
) -> Group:
    """Draw each region's outline and numeral for an overview at `square_size` points per square."""
    outlines: list[Item] = []
    badges: list[Item] = []
    margin = 3 / square_size + 0.6
    surround = extent.outline.buffer(margin + 1, join_style="mitre").buffer(-1, join_style="mitre")
    for region in atlas.regions:
        outline = convert_to_path(
            surround.intersection(_expand_free_sides(region.exclusive_box, atlas, margin)).buffer(
                -1 / square_size
            )
        )
        outlines.append(
            Shape(outline, Paint(stroke="paper", width=2.6 / square_size, join="round"))
        )
        outlines.append(
            Shape(outline, Paint(stroke="accent", width=1.2 / square_size, join="round"))
        )
        badges += draw_badge(
            fonts, region.name, _find_badge_position(region, extent), 16 / square_size
        )
    return Group((*outlines, *badges), "areas")


def _expand_free_sides(exclusive_box: Box, atlas: LevelAtlas, margin: float) -> BaseGeometry:
    """Return `exclusive_box` expanded by `margin` wherever it has no neighbour."""
    other_regions = shapely.union_all(
        [shapely.box(*a.exclusive_box) for a in atlas.regions if a.exclusive_box != exclusive_box]
    )
    box = shapely.box(*exclusive_box)
    return box.buffer(margin, join_style="mitre").difference(other_regions).union(box)


def _find_badge_position(region: PageRegion, extent: LevelExtent) -> Point:
    """Return the point inside both `region` and the level that is farthest from its edges."""
    footprint = extent.outline.buffer(1).intersection(shapely.box(*region.exclusive_box))
    x, y = shapely.maximum_inscribed_circle(footprint.buffer(0), 0.5).coords[0]
    return x, y


def build_detail_page(
    fonts: FontSet,
    view: View,
    level: Level,
    extent: LevelExtent,
    atlas: LevelAtlas,
    region: PageRegion,
    plan: Sequence[Group],
    labels: Sequence[MapLabel],
    site_locator: Drawing | None,
) -> Drawing:
    """Return the page for `region`, with its title, locator, room list, scale and legend."""
    window, square_size = region.window, atlas.square_size
    visible_labels = _filter_labels_in_box(window, labels)
    left, top, right, bottom = compute_frame_box(atlas.paper)
    _, _, map_right, map_bottom = _compute_map_box(atlas.paper, atlas.legend)
    bottom -= atlas.legend.height
    origin = PAGE_MARGIN - window[0] * square_size, PAGE_MARGIN - window[1] * square_size
    map_group = Group(
        (*plan, *build_label_layers(visible_labels)),
        clip=create_rect_path(*window),
        position=origin,
        scale=square_size,
    )
    site_name = wrap_and_truncate(fonts, view.name, "body", 7, _SIDE_PANEL_WIDTH * 0.68)[0]
    facts = site_name, level.name, format_audience_caption(view)
    title = build_title_block(
        fonts, format_string("page.part", part=region.name), facts, _SIDE_PANEL_WIDTH, 22
    )
    scale = build_scale_panel(fonts, view, None, square_size)
    site_block = convert_to_block(site_locator) if site_locator else LayoutBlock(0, 0, ())
    spaces = list({label.space.id: label.space for label in visible_labels if label.space}.values())
    panel: list[Item]
    if map_right < right:
        x = map_right + _PADDING
        header = stack_vertically(
            [title, _build_region_locator(fonts, extent, atlas, region, (_SIDE_PANEL_WIDTH, 84))],
            GUTTER,
        )
        scale = stack_vertically([site_block, scale], 6)
        y, footer_y = (
            top + _PADDING + 4 + header.height + GUTTER,
            bottom - _PADDING - 4 - scale.height,
        )
        panel = [
            Shape(((map_right, top), (map_right, bottom)), Paint(stroke="rule", width=0.8)),
            header.translate(x, top + _PADDING + 4),
            *_draw_room_list(fonts, spaces, (x, y, right - _PADDING, footer_y - 6)),
            scale.translate(x, footer_y),
        ]
    else:
        x, y = left + _PADDING, map_bottom + _PADDING
        locator = stack_horizontally(
            [
                site_block,
                _build_region_locator(fonts, extent, atlas, region, (84, _BOTTOM_PANEL_HEIGHT)),
            ],
            6,
        )
        locator_x = right - _PADDING - 4 - locator.width
        panel = [
            draw_horizontal_rule(left, right, map_bottom, 0.8),
            title.translate(x, y),
            scale.translate(x, bottom - _PADDING - scale.height),
            *_draw_room_list(
                fonts, spaces, (x + _SIDE_PANEL_WIDTH + GUTTER, y - 3, locator_x - 4, bottom - 4)
            ),
            locator.translate(locator_x, y),
        ]
    panel += [
        draw_horizontal_rule(left, right, bottom, 0.8),
        atlas.legend.translate(left + _PADDING, bottom),
    ]
    items = (
        Group((map_group,), clip=create_frame_path(compute_frame_box(atlas.paper))),
        Group(tuple(panel), "panels"),
    )
    return build_framed_page(
        format_string("page.level_part", level=level.name, part=region.name), atlas.paper, items
    )


def _draw_room_list(fonts: FontSet, spaces: Sequence[Space], box: Box) -> list[Item]:
    """Draw the room list in the largest font that fits `box`, or truncate it with a note."""
    for size, pitch in ((BODY_FONT_SIZE, 12), (7, 9.6), (SMALL_FONT_SIZE, 7.8)):
        rows = build_room_list_rows(fonts, spaces, size, pitch, min(_SIDE_PANEL_WIDTH, size * 14.5))
        placed = _flow_into_columns(rows, box)
        if len(placed) == len(rows):
            return [*placed]
    x, y = placed.pop().position if placed else box[:2]
    return [
        *placed,
        Text(
            text=format_string("page.more_rooms"),
            position=(x, y + 7),
            size=SMALL_FONT_SIZE,
            colour="muted",
        ),
    ]


def _flow_into_columns(rows: Sequence[LayoutBlock], box: Box) -> list[Group]:
    """Position as many `rows` as fit in `box`, column by column."""
    x, top, right, bottom = box
    placed: list[Group] = []
    y, column_width = top, 0.0
    for row in rows:
        if y + row.height > bottom:
            x, y, column_width = x + column_width + 7, top, 0
        if x + row.width > right + 0.1 or y + row.height > bottom:
            break
        placed.append(row.translate(x, y))
        y, column_width = y + row.height, max(column_width, row.width)
    return placed


def _build_region_locator(
    fonts: FontSet, extent: LevelExtent, atlas: LevelAtlas, current: PageRegion, max_size: Point
) -> LayoutBlock:
    """Draw the level's outline with the `current` region highlighted and the others numbered."""
    scale = min(max_size[0] / extent.width, max_size[1] / extent.height)
    outline = convert_to_path(extent.outline)
    window = convert_to_path(shapely.box(*current.window).intersection(shapely.box(*extent.box)))
    art = (
        Shape(outline, Paint(stroke="muted", width=0.5 / scale)),
        Group(
            (Shape(outline, Paint(stroke="accent", width=1.6 / scale, join="round")),), clip=window
        ),
        Shape(window, Paint(stroke="accent", width=0.8 / scale)),
    )
    left, top = -extent.box[0] * scale, -extent.box[1] * scale
    items: list[Item] = [Group(art, position=(left, top), scale=scale)]
    occupied: list[shapely.Polygon] = []
    for region in sorted(atlas.regions, key=lambda region: region is not current):
        x, y = _find_badge_position(region, extent)
        centre = left + x * scale, top + y * scale
        badge_box = shapely.box(
            *compute_centred_box(centre, measure_badge(fonts, region.name, SMALL_FONT_SIZE + 1))
        )
        if not any(map(badge_box.intersects, occupied)):
            occupied.append(badge_box)
            items += draw_badge(
                fonts, region.name, centre, SMALL_FONT_SIZE, hollow=region is not current
            )
    return LayoutBlock(extent.width * scale, extent.height * scale, tuple(items))
