"""Placement of room numbers, signs and names.

Numbers are placed first and get the clearest floor.
"""

from collections.abc import Iterator, Sequence

import msgspec
import shapely

from hullplan.fonts import FontSet
from hullplan.geometry.paths import create_bevelled_rect_path
from hullplan.geometry.points import Box, Point, compute_centred_box
from hullplan.model.site import Level, Space
from hullplan.model.view import View
from hullplan.render.drawing import Group, Item, Paint, Shape, Text
from hullplan.render.label_costs import LABEL_COST, WALL_COST, LabelCostGrid
from hullplan.render.level_stack import find_vented_floors, has_floor_sign
from hullplan.render.text_layout import (
    MIN_FONT_SIZE,
    draw_badge,
    draw_clearance_sign,
    measure_badge,
    wrap_and_truncate,
)

NUMBER_FONT_SIZE = 0.62  # squares
NAME_FONT_SIZE = 0.56
SIGN_FONT_SIZE = 0.36
MAX_NAME_WIDTH = 6  # squares
_LEADING = 1.2
_OVERLAP_COST_THRESHOLD = LABEL_COST / 1e5  # a higher cost means overlap with another label


class MapLabel(msgspec.Struct, frozen=True):
    """A placed label: its bounding box, its items and the name of its layer."""

    space: Space | None  # the room that it numbers or names
    box: Box
    items: tuple[Item, ...]
    layer: str = "labels"


def place_labels(
    view: View, level: Level, fonts: FontSet, points_per_square: float, show_names: bool = False
) -> list[MapLabel]:
    """Return the placed numbers, signs and (if `show_names`) room names of `level`.

    Labels are enlarged as `points_per_square` falls, so that they stay readable on paper.
    """
    numbered_spaces = [space for space in level.spaces if space.key is not None]
    named_spaces = [space for space in level.spaces if show_names and _needs_name_label(space)]
    vented_spaces = [space for space in _iter_vented_spaces(view, level) if space.key is not None]
    signed_connectors = [
        connector
        for connector in level.connectors
        if connector.label or connector.clearance is not None
    ]
    notes = [mark for mark in level.marks if mark.kind == "label" and mark.text.strip()]
    if not (numbered_spaces or named_spaces or vented_spaces or signed_connectors or notes):
        return []
    cost_grid = LabelCostGrid(view, level)
    min_size = MIN_FONT_SIZE / points_per_square
    size = max(NUMBER_FONT_SIZE, min_size)
    labels: list[MapLabel] = []

    spaces = {space.id: space for space in level.spaces}

    def add_label(
        space: Space | None, box: Box, items: tuple[Item, ...], layer: str = "labels"
    ) -> None:
        cost_grid.add_cost(box, LABEL_COST)
        labels.append(MapLabel(space, box, items, layer))

    def add_sign(
        text: str, target_box: Box, space: Space | None, is_gm_only: bool, default_size: float
    ) -> None:
        caption = _place_sign(
            cost_grid, fonts, text, target_box, space, max(min_size, default_size)
        )
        items = (*_draw_leader_line(target_box, caption), *caption.draw(fonts, framed=True))
        add_label(None, caption.box, items, "labels" if is_gm_only else "signs")

    def add_number(space: Space, centre: Point, hollow: bool = False) -> None:
        text = str(space.key)
        box = compute_centred_box(centre, measure_badge(fonts, text, size))
        add_label(space, box, draw_badge(fonts, text, centre, size, hollow))

    # Discourage numbers near a connector, to leave room for its sign.
    for connector in signed_connectors:
        cost_grid.add_cost(connector.to_polygon().buffer(1.5).bounds, 6)
    # Place small rooms first, because they have the fewest positions.
    unnamed_spaces = []
    for space in sorted(numbered_spaces, key=lambda space: space.to_polygon().area):
        extent = measure_badge(fonts, str(space.key), size)
        caption = (
            _place_room_name(cost_grid, fonts, space, min_size, extent) if show_names else None
        )
        if caption:
            x, top = caption.centre[0], caption.box[1]
            add_number(space, (x, top - (_compute_badge_gap(extent) + extent[1] / 2)))
            add_label(space, caption.box, caption.draw(fonts))
        else:
            unnamed_spaces.append(space)
            add_number(space, _find_free_position(cost_grid, space, extent))
    for connector in signed_connectors:
        if connector.clearance is not None:
            text = str(connector.clearance)
            extent = measure_badge(fonts, text, size)
            _, centre = _find_position_near(
                cost_grid, connector.to_polygon().bounds, spaces[connector.space], extent
            )
            add_label(
                None,
                compute_centred_box(centre, extent),
                draw_clearance_sign(fonts, text, centre, size),
            )
    for connector in signed_connectors:
        # Only the referee's copy repeats a sign that is painted on the floor.
        is_painted = has_floor_sign(view, connector)
        if connector.label.strip() and (view.audience == "gm" or not is_painted):
            add_sign(
                connector.label,
                connector.to_polygon().bounds,
                spaces[connector.space],
                connector.secret or is_painted,
                SIGN_FONT_SIZE,
            )
    for mark in notes:
        add_sign(
            mark.text,
            (*mark.position, *mark.position),
            spaces.get(mark.space or ""),
            mark.secret,
            NAME_FONT_SIZE,
        )
    for space in (
        *(s for s in named_spaces if s.key is None),
        *(unnamed_spaces if show_names else ()),
    ):
        if caption := _place_room_name(cost_grid, fonts, space, min_size):
            add_label(space, caption.box, caption.draw(fonts))
    for space in vented_spaces:
        cost, centre = cost_grid.find_best_position(
            space, measure_badge(fonts, str(space.key), size)
        )
        if cost < WALL_COST / 3:
            add_number(space, centre, hollow=True)
    return labels


def build_label_layers(labels: Sequence[MapLabel]) -> tuple[Group, ...]:
    """Group `labels` into "signs" (for every audience) and "labels" (numbers, names and
    secrets).
    """
    return tuple(
        Group(tuple(item for label in labels if label.layer == name for item in label.items), name)
        for name in ("signs", "labels")
    )


def _needs_name_label(space: Space) -> bool:
    """Return True for rooms and for wide areas such as pads, but not corridors, ducts or paths."""
    if space.kind in ("outdoor", "corridor") and space.purpose not in ("corridor", "hub", "tunnel"):
        return not shapely.buffer(space.to_polygon(), -2).is_empty
    return space.kind == "room"


def _iter_vented_spaces(view: View, level: Level) -> Iterator[Space]:
    """Yield the spaces that the vent level `level` opens into.

    Their numbers show where ducts lead.
    """
    for floor in find_vented_floors(view, level):
        vented_ids = {connector.space for connector in floor.connectors if connector.kind == "vent"}
        yield from (space for space in floor.spaces if space.id in vented_ids)


def _find_position_near(
    cost_grid: LabelCostGrid, box: Box, space: Space | None, extent: Point
) -> tuple[float, Point]:
    """Return the cost and centre of a label near `box`, widening the search until none overlaps."""
    for max_distance in (2, 8, 24):
        cost, centre = cost_grid.find_best_position_near(box, space, extent, max_distance)
        if cost < _OVERLAP_COST_THRESHOLD:
            break
    return cost, centre


def _find_free_position(cost_grid: LabelCostGrid, space: Space, extent: Point) -> Point:
    """Return the centre of a label in `space`, or outside it if it would overlap another label."""
    for overhang in (0, 1, 3, 8):
        cost, centre = cost_grid.find_best_position(
            space, extent, overhang * extent[1], is_number=True
        )
        if cost < _OVERLAP_COST_THRESHOLD:
            break
    return centre


def _compute_badge_gap(extent: Point) -> float:
    return extent[1] * 0.12


class _LabelCaption(msgspec.Struct, frozen=True):
    """Wrapped text with its font size and position."""

    lines: list[str]
    size: float
    centre: Point
    box: Box

    def draw(self, fonts: FontSet, framed: bool = False) -> tuple[Item, ...]:
        (x, y), size = self.centre, self.size
        first_baseline = y - (len(self.lines) - 1) * size * _LEADING / 2
        first_baseline += fonts.compute_cap_height("label", size) * 0.44
        return (
            Shape(
                create_bevelled_rect_path(*self.box, size * 0.2),
                Paint(fill="paper", stroke="accent" if framed else None, width=size * 0.07),
            ),
            *(
                Text(
                    text=line,
                    position=(x, first_baseline + row * size * _LEADING),
                    size=size,
                    colour="ink",
                    font="label",
                    anchor="middle",
                )
                for row, line in enumerate(self.lines)
            ),
        )


def _measure_caption(fonts: FontSet, lines: list[str], size: float) -> Point:
    width = max(fonts.measure_width(line, "label", size) for line in lines) + size / 2
    return width, (len(lines) * _LEADING + 0.1) * size


def _place_sign(
    cost_grid: LabelCostGrid,
    fonts: FontSet,
    text: str,
    target_box: Box,
    space: Space | None,
    size: float,
) -> _LabelCaption:
    """Return the wrapping and position of a connector's label or a note with the lowest cost."""
    max_word_width = max(fonts.measure_width(word, "label", size) for word in text.split())
    widths = (max(min(max_word_width, 12 * size), ems * size) for ems in (12, 8, 5))
    wrappings = dict.fromkeys(
        tuple(wrap_and_truncate(fonts, text, "label", size, w, 4)) for w in widths
    )
    candidates = []
    for lines in map(list, wrappings):
        extent = _measure_caption(fonts, lines, size)
        cost, centre = _find_position_near(cost_grid, target_box, space, extent)
        cost += 5 * len(lines) + 500 * lines[-1].endswith("…")
        candidates.append(
            (cost, _LabelCaption(lines, size, centre, compute_centred_box(centre, extent)))
        )
    return min(candidates, key=lambda candidate: candidate[0])[1]


def _draw_leader_line(target_box: Box, caption: _LabelCaption) -> tuple[Item, ...]:
    """Return a line from `caption` to `target_box`, or nothing if they are adjacent."""
    target = shapely.box(*target_box)
    segment = shapely.shortest_line(shapely.Point(caption.centre), target)
    paint = Paint(stroke="accent", width=caption.size * 0.12)
    return (
        (Shape(tuple(segment.coords), paint),)
        if target.distance(shapely.box(*caption.box)) > 0.4
        else ()
    )


def _place_room_name(
    cost_grid: LabelCostGrid,
    fonts: FontSet,
    space: Space,
    min_size: float,
    badge_extent: Point = (0, 0),
) -> _LabelCaption | None:
    """Return the cheapest layout of the name of `space`, or None if all would hide too much.

    `badge_extent` is the size of the number badge to reserve above it.
    """
    left, _, right, _ = space.to_polygon().bounds
    badge_offset = badge_extent[1] + _compute_badge_gap(badge_extent)
    best_caption, best_cost = None, WALL_COST / 2
    for size in sorted(
        {max(min_size, NAME_FONT_SIZE), max(min_size, NAME_FONT_SIZE * 0.75)}, reverse=True
    ):
        max_width = max(MAX_NAME_WIDTH, 8 * size) - size / 2
        max_word_width = max(
            (fonts.measure_width(w, "label", size) for w in space.name.split()), default=0
        )
        widths = (
            min(max_width, max(max_word_width, available_width))
            for available_width in (right - left - 1, 0)
        )
        wrappings = [wrap_and_truncate(fonts, space.name, "label", size, w, 3) for w in widths]
        for lines in wrappings[: 1 if wrappings[0] == wrappings[1] else 2]:
            width, height = _measure_caption(fonts, lines, size)
            cost, (x, y) = cost_grid.find_best_position(
                space, (max(width, badge_extent[0]), height + badge_offset)
            )
            cost += 2 * len(lines) + 6 * (size < NAME_FONT_SIZE) + 30 * lines[-1].endswith("…")
            if max_word_width and cost < best_cost:
                centre = x, y + badge_offset / 2
                best_caption, best_cost = (
                    _LabelCaption(
                        lines, size, centre, compute_centred_box(centre, (width, height))
                    ),
                    cost,
                )
    return best_caption
