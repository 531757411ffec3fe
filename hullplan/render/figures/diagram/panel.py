"""Drawing of one area's panel of the link diagram. Lengths are points."""

import itertools
from collections.abc import Sequence

from hullplan.fonts import FontRole, FontSet
from hullplan.geometry.paths import END_SUBPATH, Path, create_bevelled_rect_path, create_rect_path
from hullplan.geometry.points import Box, Point, compute_centred_box
from hullplan.model.ship import LinkDiagram, LinkKind
from hullplan.model.strings import format_string
from hullplan.model.view import View
from hullplan.render.blocks import LayoutBlock
from hullplan.render.drawing import Group, Item, Paint, Shape, Text
from hullplan.render.figures.diagram.layout import DiagramCell, DiagramGrid, route_links
from hullplan.render.text_layout import MIN_FONT_SIZE, convert_to_uppercase, wrap_and_truncate

_NUMBER_STRIP_HEIGHT = 8.5
_LEADING = 6.6
_GUTTER_WIDTH = 36  # for the names of decks
_HEADING_HEIGHT = 15

# Kinds differ in pattern, not colour, so that they survive a photocopier.
LINK_PAINTS: dict[LinkKind, tuple[Paint, ...]] = {
    "doorway": (Paint(stroke="ink", width=2.4),),
    "corridor": (Paint(stroke="ink", width=3.2), Paint(stroke="paper", width=2)),
    "stairwell": (Paint(stroke="ink", width=3.8, dash=(0.7, 1.1)),),
    "hatchway": (Paint(stroke="ink", width=1.6, dash=(0.01, 2.6), cap="round"),),
    "elevator": (Paint(stroke="ink", width=0.9),),
}


def draw_link(kind: LinkKind, points: Sequence[Point]) -> list[Item]:
    path: Path = tuple(point for point, _ in itertools.groupby(points))
    if kind == "stairwell":  # treads cannot turn a corner
        path = tuple(step for pair in itertools.pairwise(path) for step in (*pair, END_SUBPATH))
    return [Shape(path, paint) for paint in LINK_PAINTS[kind]]


def draw_repair_marker(position: Point) -> list[Item]:
    x, y = position
    cross = (x - 1.5, y), (x + 1.5, y), END_SUBPATH, (x, y - 1.5), (x, y + 1.5)
    return [
        Shape(
            create_bevelled_rect_path(*compute_centred_box(position, (5.4, 5.4)), 1.5),
            Paint(fill="accent", stroke="paper", width=0.4),
        ),
        Shape(cross, Paint(stroke="paper", width=0.9)),
    ]


def _find_marker_position(points: Sequence[Point]) -> Point:
    """Return a point that no other link crosses: between boxes, on a bend, or near the end."""
    (x, y), (next_x, next_y) = points[:2]
    if len(points) == 2:
        return (x + next_x) / 2, y
    return (x, y + 3.2) if points[2] == points[1] else (next_x, next_y)


class PanelRenderer:
    """Draws the panels of one link diagram."""

    def __init__(self, view: View, figure: LinkDiagram, fonts: FontSet) -> None:
        self.figure, self.fonts = figure, fonts
        self.area_names = {
            berth.room: figure.ship.areas[berth.area] for berth in figure.ship.berths
        }
        level_spaces = [(level, space) for level in view.levels for space in level.spaces]
        self.room_numbers = {space.id: str(space.key) for _, space in level_spaces if space.key}
        self.deck_names = {space.id: level.name for level, space in level_spaces}

    def draw_panel(self, chart: DiagramGrid, box_size: Point, channel_scale: float) -> LayoutBlock:
        """Return the panel of `chart`, with room boxes of `box_size`."""
        routing, area = (
            route_links(chart, box_size, channel_scale),
            self.area_names[chart.cells[0].room],
        )
        width, height = routing.size
        items: list[Item] = []
        rows = {
            cell.row: (cell.room, bounds)
            for cell, bounds in zip(chart.cells, routing.boxes, strict=True)
            if cell.room and not cell.is_external
        }
        for room, (_, top, _, bottom) in rows.values():
            band = create_rect_path(-_GUTTER_WIDTH, top - 2, width + 4, bottom + 2)
            name = self.deck_names.get(room, "").removeprefix(area).strip(" ,:") or area
            items.append(Shape(band, Paint(fill="muted", opacity=0.09)))
            items += self._draw_centred_text(
                name[0].upper() + name[1:], (-_GUTTER_WIDTH, top, -2, bottom), "bold", "muted"
            )
        for link, points in routing.lines:
            items.append(Shape(tuple(points), Paint(stroke="paper", width=4.6)))
            items += draw_link(link.kind, points)
        for link, points in routing.lines:
            items += draw_repair_marker(_find_marker_position(points)) if link.added else ()
        for cell, bounds in zip(chart.cells, routing.boxes, strict=True):
            items += self._draw_room_box(cell, bounds) if cell.room else ()
        width += _GUTTER_WIDTH + 4
        if len(self.figure.ship.areas) == 1:
            return LayoutBlock(width, height, (Group(tuple(items), position=(_GUTTER_WIDTH, 0)),))
        title = wrap_and_truncate(
            self.fonts, convert_to_uppercase(self.fonts, area), "title", 10, width
        )[0]
        heading = Text(text=title, position=(0, 9), size=10, colour="ink", font="title")
        return LayoutBlock(
            width,
            height + _HEADING_HEIGHT,
            (heading, Group(tuple(items), position=(_GUTTER_WIDTH, _HEADING_HEIGHT))),
        )

    def _draw_room_box(self, cell: DiagramCell, box: Box) -> list[Item]:
        left, top, right, bottom = box
        has_name = bottom - top > _NUMBER_STRIP_HEIGHT + _LEADING
        number_strip = left, top, right, top + _NUMBER_STRIP_HEIGHT if has_name else bottom
        border_paint = Paint(
            fill="paper", stroke="ink", width=0.7, dash=(2, 1.4) if cell.is_external else ()
        )
        items: list[Item] = [Shape(create_rect_path(*box), border_paint)]
        if not cell.is_external:
            # A badge across the whole card would take a full page past the limit on ink.
            badge = compute_centred_box(
                ((left + right) / 2, (top + number_strip[3]) / 2), (15, _NUMBER_STRIP_HEIGHT)
            )
            items.append(Shape(create_bevelled_rect_path(*badge, 2), Paint(fill="badge")))
        colour = "ink" if cell.is_external else "badge_text"
        items += self._draw_centred_text(
            self.room_numbers.get(cell.room, ""), number_strip, "bold", colour, 7
        )
        if has_name:
            name = (
                format_string("diagram.in_area", area=self.area_names[cell.room])
                if cell.is_external
                else self.figure.names[cell.room]
            )
            items += self._draw_centred_text(
                name, (left, number_strip[3], right, bottom), "label", "ink"
            )
        return items

    def _draw_centred_text(
        self, label: str, box: Box, font: FontRole, colour: str, size: float = MIN_FONT_SIZE
    ) -> list[Item]:
        left, top, right, bottom = box
        max_lines = max(1, int((bottom - top) / _LEADING))
        width = right - left - 2
        # A word too long for the box is cut short rather than broken.
        label = " ".join(
            wrap_and_truncate(self.fonts, w, font, size, width)[0] for w in label.split()
        )
        lines = wrap_and_truncate(self.fonts, label, font, size, width, max_lines)
        y = (
            top + bottom + self.fonts.compute_cap_height(font, size) - _LEADING * (len(lines) - 1)
        ) / 2
        return [
            Text(
                text=text,
                position=((left + right) / 2, y + _LEADING * row),
                size=size,
                colour=colour,
                font=font,
                anchor="middle",
            )
            for row, text in enumerate(lines)
            if text
        ]
