"""Lay out a level's map, and plans of its rooms, for a zine page."""

from collections.abc import Sequence
from dataclasses import dataclass

import shapely
from msgspec.structs import replace

from hullplan.fonts import load_font_set
from hullplan.geometry.paths import convert_to_path, create_bevelled_rect_path
from hullplan.geometry.points import Box, Point, compute_centred_box
from hullplan.model.site import Level, Space
from hullplan.model.view import View
from hullplan.publish.sheets.extent import LevelExtent
from hullplan.publish.sheets.page_plan import draw_plan_for_windows
from hullplan.publish.sheets.room_list import build_room_list_rows
from hullplan.publish.zine.artwork import ArtworkPrefixer, IndexedPlan
from hullplan.publish.zine.flow_boxes import FlowBox
from hullplan.publish.zine.references import format_room_anchor
from hullplan.render.blocks import (
    LayoutBlock,
    arrange_in_columns,
    build_scale_block,
    convert_to_block,
    stack_vertically,
)
from hullplan.render.drawing import Group, Item, Paint, Picture, Shape
from hullplan.render.figures import draw_level_locator
from hullplan.render.labels import build_label_layers, place_labels
from hullplan.render.page import create_frame_path
from hullplan.render.plan import PlanOptions, build_legend_entries
from hullplan.themes import Theme

MAX_SQUARE_SIZE = 15.0
FRAME_PADDING = 7
_WALL_MARGIN = 1.5  # squares shown round the walls
_MAX_CROP_SQUARE_SIZE = 10
_CROP_MARGIN = 0.65  # squares: enough for the walls and doors
_CROP_EXCLUDED_LAYERS = ("ground", "basement", "vents", "hazard")


@dataclass(frozen=True)
class MapWindow:
    """The visible part of a level, and its scale in points per square."""

    box: Box  # in squares
    square_size: float


class ZineMapBuilder:
    """Builds the maps of one level for one audience."""

    def __init__(self, site_id: str, view: View, level: Level, theme: Theme) -> None:
        self.site_id, self.level, self.theme = site_id, level, theme
        # The key describes level-wide hazards. At this scale they would obscure the plan.
        level = self._drawn_level = replace(level, hazards=())
        levels = tuple(level if other.id == level.id else other for other in view.levels)
        view = self.view = replace(view, levels=levels)
        self.fonts, self.extent = load_font_set(theme.fonts), LevelExtent(view, level)
        self.for_referee = view.audience == "gm"
        self._options = PlanOptions(ghost=False, vents=self.for_referee)
        self._prefixer = ArtworkPrefixer(site_id)
        left, top, right, bottom = self.extent.box
        margin = max(self.extent.width, self.extent.height) / 2
        surround = left - margin, top - 8, right + margin, bottom + 8
        self._plan = IndexedPlan(
            self._prefixer(draw_plan_for_windows(view, level, theme, self._options, [surround]))
        )
        # Frame the rooms only: wings, masts and boulders may be cropped.
        outside = (shapely.Point(mark.position).buffer(2) for mark in level.marks if not mark.space)
        rooms = shapely.union_all([self.extent.outline.buffer(_WALL_MARGIN), *outside])
        self._content_box: Box = (rooms.envelope & shapely.box(*self.extent.box)).bounds
        is_single_floor = sum(other.kind == "floor" for other in view.levels) < 2
        locator = None if is_single_floor else draw_level_locator(view, level, theme)
        self._locator = [convert_to_block(locator)] if locator else []

    def list_legend_entries(self) -> list[tuple[str, tuple[Item, ...]]]:
        entries = build_legend_entries(self.view, self._drawn_level, self.theme, self._options)
        return [(name, self._prefixer(sample)) for name, sample in entries]

    def fit_window(self, max_size: Point) -> MapWindow:
        """Return the window that shows the whole level as large as `max_size` points allow."""
        left, top, right, bottom = self._content_box
        fit_scale = min(
            (max_size[0] - 2 * FRAME_PADDING) / (right - left),
            (max_size[1] - 2 * FRAME_PADDING) / (bottom - top),
        )
        square_size = min(MAX_SQUARE_SIZE, fit_scale)
        size = max_size[0] / square_size, bottom - top + 2 * FRAME_PADDING / square_size
        return MapWindow(
            compute_centred_box(((left + right) / 2, (top + bottom) / 2), size), square_size
        )

    def layout_fitted_map(
        self, max_size: Point, listed_spaces: Sequence[Space] = (), show_locator: bool = True
    ) -> tuple[MapWindow, FlowBox]:
        """Lay out the whole level so that it and the panels below it fit `max_size`."""
        height = max_size[1]
        while True:
            window = self.fit_window((max_size[0], height))
            map_box = self.layout_map(window, listed_spaces, show_locator=show_locator)
            if map_box.height <= max_size[1] or height <= 4 * FRAME_PADDING:
                return window, map_box
            frame = (window.box[3] - window.box[1]) * window.square_size
            height = max(4 * FRAME_PADDING, frame - (map_box.height - max_size[1]) - 0.1)

    def layout_map(
        self,
        window: MapWindow,
        listed_spaces: Sequence[Space],
        overlay: Group | None = None,
        show_locator: bool = True,
    ) -> FlowBox:
        """Lay out `window` with a scale, a locator and a room list.

        `overlay` replaces the labels.
        """
        (left, top, right, bottom), square_size = window.box, window.square_size
        width, height = (right - left) * square_size, (bottom - top) * square_size
        labels = (
            []
            if overlay
            else place_labels(self.view, self.level, self.fonts, square_size, not self.for_referee)
        )
        frame = shapely.box(*window.box).buffer(-1 / square_size)
        labels = [label for label in labels if frame.covers(shapely.box(*label.box))]
        layers = (
            *self._plan.select_items(window.box),
            *([overlay] if overlay else build_label_layers(labels)),
        )
        position = -left * square_size, -top * square_size
        items: list[Item] = [
            Group(layers, "", create_frame_path(window.box, square_size), position, square_size)
        ]
        links = [
            (
                _transform_box(label.box, position, square_size),
                format_room_anchor(self.site_id, label.space.id),
            )
            for label in labels
            if label.space and self.for_referee
        ]
        occupied = [
            shapely.box(*_transform_box(label.box, position, square_size)) for label in labels
        ]
        panels_below = []
        scale = build_scale_block(self.fonts, square_size, self.view.world != "space")
        for panel in (scale, *self._locator * show_locator):
            if box := self._find_free_corner(window, panel, occupied):
                occupied.append(shapely.box(*box))
                items += [
                    Shape(create_bevelled_rect_path(*box, 2), Paint(fill="paper")),
                    panel.translate(box[0] + 3, box[1] + 3),
                ]
            else:
                panels_below.append(panel)
        items.append(
            Shape(create_frame_path((0, 0, width, height)), Paint(stroke="rule", width=0.6))
        )
        strip = self._layout_footer(listed_spaces, panels_below, width)
        total_height = height + (strip.height + 6 if strip.items else 0)
        return FlowBox(
            total_height, (*items, strip.translate(0, height + 6)), 6, links=tuple(links)
        )

    def _find_free_corner(
        self, window: MapWindow, panel: LayoutBlock, occupied: list[shapely.Polygon]
    ) -> Box | None:
        """Return a box in a corner of the frame where `panel` hides nothing, or None."""
        (left, top, right, bottom), square_size = window.box, window.square_size
        walls = self.extent.outline.buffer(0.6)
        width, height = panel.width + 6, panel.height + 6
        max_x, max_y = (right - left) * square_size - width, (bottom - top) * square_size - height
        for x, y in ((3, max_y - 3), (max_x - 3, 3), (max_x - 8, max_y - 8), (8, 8)):
            box = x, y, x + width, y + height
            level_box = shapely.box(*_transform_box(box, (left, top), 1 / square_size))
            overlaps = any(shapely.box(*box).intersects(other) for other in occupied)
            if min(max_y, max_x) > 8 and not overlaps and walls.disjoint(level_box):
                return box
        return None

    def _layout_footer(
        self, listed_spaces: Sequence[Space], panels: Sequence[LayoutBlock], width: float
    ) -> LayoutBlock:
        items, right = [], width
        if listed_spaces and len(panels) > 1:  # side by side, they would squeeze the list
            panels = [stack_vertically(panels, 5)]
        for panel in panels:
            right -= panel.width
            items.append(panel.translate(right, 0))
            right -= 10
        rows = build_room_list_rows(self.fonts, listed_spaces, 6.8, 8.6, 104)
        lists = (arrange_in_columns(rows, count) for count in (4, 3, 2, 1))
        names = next((block for block in lists if block.width <= right), None)
        total_height = max((panel.height for panel in panels), default=0)
        if rows and names:
            return LayoutBlock(
                width, max(total_height, names.height), (names.translate(0, -1), *items)
            )
        return LayoutBlock(width, total_height, tuple(items))

    def crop_room(self, space: Space, width: float) -> LayoutBlock:
        """Return the plan of `space` alone, centred in a column of `width` points."""
        shape = space.to_polygon().buffer(_CROP_MARGIN, join_style="mitre")
        left, top, right, bottom = shape.bounds
        square_size = min(
            _MAX_CROP_SQUARE_SIZE * width / 90, width / max(right - left, bottom - top)
        )
        position = width / 2 - (left + right) / 2 * square_size, -top * square_size
        art = Group(
            self._plan.select_items(shape.bounds, _CROP_EXCLUDED_LAYERS),
            "",
            convert_to_path(shape),
            position,
            square_size,
        )
        return LayoutBlock(width, (bottom - top) * square_size, (art,))


def layout_retouched_map(picture: Picture, max_size: Point) -> FlowBox:
    rows, column_count, _ = picture.pixels.shape
    scale = min(max_size[0] / column_count, max_size[1] / rows)
    left = (max_size[0] - column_count * scale) / 2
    return FlowBox(
        rows * scale, (replace(picture, box=(left, 0, max_size[0] - left, rows * scale)),), 6
    )


def _transform_box(box: Box, position: Point, scale: float) -> Box:
    (left, top, right, bottom), (x, y) = box, position
    return x + left * scale, y + top * scale, x + right * scale, y + bottom * scale
