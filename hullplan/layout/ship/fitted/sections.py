"""Measure and score one half of a deck: the rooms fore or aft of the lobby.

Outwards from the lobby, a half has a ring section (an island of rooms between two corridors, with
rooms on both flanks), a spine section (one corridor between two flanks), and an end room. Each may
be empty. Distances are in squares from the lobby, and y is 0 on the centre line.
"""

import itertools
import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from hullplan.geometry.rects import Rect
from hullplan.layout.ship.fitted.demands import FORE, RoomDemand
from hullplan.layout.ship.fitted.planform import (
    CORRIDOR_WIDTH,
    LOBBY_LENGTH,
    SHAFT_DEPTH,
    Planform,
)

INVALID_COST = 4000.0  # of a room that cannot be built; more than a valid half can cost
OUTBOARD_Y = 24  # beyond any hull
_WASTE_COST = 0.45  # per square of tanks
_ASYMMETRY_COST = 14
_OPEN_END_COST = 22
_RING_BONUS = 5  # per square by which an island is longer than 4
_END_FILL_FRACTION = 0.8  # of its bounding box that a tapered end room covers
_MIN_END_LENGTHS = {"engine_room": 6, "power": 6, "ship_bridge": 5, "hangar": 8, "cargo": 7}

RoomRow = tuple[int, ...]  # indexes of demands, outwards from the lobby


class HalfRows(NamedTuple):
    """The rooms in each part of a half."""

    ring_port: RoomRow
    ring_starboard: RoomRow
    island: RoomRow
    spine_port: RoomRow
    spine_starboard: RoomRow
    end: RoomRow  # at most one room


class HalfLayout(NamedTuple):
    """A measured half. A box that reaches `OUTBOARD_Y` is to be clipped by the hull."""

    cost: float
    boxes: dict[int, Rect]  # by index of demand; x is from the stern
    ring_stop: int
    spine_stop: int
    end_stop: int


def compute_size_cost(room: RoomDemand, length: float, depth: float) -> float:
    """Return the cost of giving `room` a floor of `length` by `depth` squares."""
    area = length * depth
    if room.room_index is None:
        return _WASTE_COST * area + (INVALID_COST if length < 2 else 0)
    if length < 3 or depth < 2.9 or area < 11:
        return INVALID_COST + 10 * (max(0, 3 - length) + max(0, 3 - depth))
    error = math.log(area / room.floor_area)
    weight = (
        400
        if room.has_fixed_size
        else 130
        if error < 0
        else 60
        if room.purpose == "airlock"
        else 36
    )
    elongation = max(length / depth, depth / length) - 1.45
    cost = weight * error * error + (14 * elongation * elongation if elongation > 0 else 0)
    return cost + (25 if length < room.min_length else 0)


def fit_flank_room(room: RoomDemand, length: int, depth: float) -> tuple[float, int | None]:
    """Return the cost of `room` on a flank, and its depth if tanks lie between it and the hull."""
    cost = compute_size_cost(room, length, depth)
    if room.needs_hull or room.room_index is None or length * depth < 1.4 * room.floor_area:
        return cost, None
    short_depth = max(3 if room.floor_area < 17 else 4, round(room.floor_area / length))
    if depth - short_depth < 1.9:
        return cost, None
    short_cost = compute_size_cost(room, length, short_depth)
    short_cost += _WASTE_COST * length * (depth - short_depth) + (8 if room.prefers_hull else 0)
    return (short_cost, short_depth) if short_cost < cost else (cost, None)


class HalfMeasurer:
    """Measures the half of a deck that lies in `direction` from the lobby."""

    def __init__(
        self,
        rooms: list[RoomDemand],
        planform: Planform,
        direction: int,
        reaches_end: bool,
        has_external_link: bool,
    ) -> None:
        self.rooms, self.planform, self.direction = rooms, planform, direction
        self.reaches_end, self.has_external_link = reaches_end, has_external_link
        self.origin_x = planform.lobby_x + (LOBBY_LENGTH if direction == FORE else 0)
        self.half_breadths = planform.half_breadths[self.origin_x :: direction]
        self.max_length = len(self.half_breadths) - 1
        strips = ((a + b) / 2 for a, b in itertools.pairwise(self.half_breadths))
        self.cumulative_areas = [0.0, *itertools.accumulate(strips)]
        self.min_lengths = [room.min_length for room in rooms]
        # The search revisits the same halves, sections and rooms many times.
        self.measure = cache(self._compute_layout)
        self._estimate_flanks = cache(self._compute_flank_lengths)
        self._place_flanks = cache(self._compute_flank_boxes)
        self._place_flank_room = cache(self._compute_flank_box)
        self._place_end_room = cache(self._compute_end_box)

    def _compute_mean_half_breadth(self, start: float, stop: float) -> float:
        first = min(int(start), self.max_length - 1)
        last = min(max(int(stop), first + 1), self.max_length)
        return (self.cumulative_areas[last] - self.cumulative_areas[first]) / (last - first)

    def _compute_lengths(self, row: RoomRow, depth: float) -> list[float]:
        return [max(self.min_lengths[i], self.rooms[i].floor_area / depth) for i in row]

    def _compute_flank_lengths(
        self, port: RoomRow, starboard: RoomRow, start: int, inner_y: int
    ) -> tuple[float, tuple[tuple[float, ...], ...]]:
        """Return the preferred length of a section, and of each room on its two flanks."""
        stop = start + 5 * max(len(port), len(starboard))
        depth = max(3, self._compute_mean_half_breadth(start, stop) - inner_y)
        port_lengths = self._compute_lengths(port, depth)
        starboard_lengths = self._compute_lengths(starboard, depth)
        if len(port) == len(starboard):
            port_lengths = starboard_lengths = [
                0.65 * max(pair) + 0.35 * min(pair)
                for pair in zip(port_lengths, starboard_lengths, strict=True)
            ]
        return max(sum(port_lengths), sum(starboard_lengths)), (
            tuple(port_lengths),
            tuple(starboard_lengths),
        )

    def _estimate_end_length(self, rows: HalfRows, start: float) -> float:
        if not rows.end:
            has_spine = rows.spine_port or rows.spine_starboard
            return SHAFT_DEPTH if self.has_external_link and not has_spine else 0
        room = self.rooms[rows.end[0]]
        half_breadth = self._compute_mean_half_breadth(start, start + 4)
        return max(
            _MIN_END_LENGTHS.get(room.purpose, 4),
            0.8 * half_breadth,
            room.floor_area / (2 * half_breadth * _END_FILL_FRACTION),
        )

    def _compute_layout(self, *row_list: RoomRow) -> HalfLayout:
        rows = HalfRows(*row_list)
        island_y, flank_y = self.planform.island_half_breadth, self.planform.lobby_half_breadth
        ring_length, ring_lengths = self._estimate_flanks(*rows[:2], 0, flank_y)
        island_lengths = self._compute_lengths(rows.island, 2 * island_y)
        if ring_length or rows.island:
            island_length = max(4, sum(island_lengths)) + CORRIDOR_WIDTH
            ring_length = max(island_length, 0.75 * ring_length + 0.25 * island_length)
        spine_length, spine_lengths = self._estimate_flanks(*rows[3:5], int(ring_length), 1)
        body_length = ring_length + spine_length
        total_length = body_length + self._estimate_end_length(rows, body_length)
        if not total_length:
            return HalfLayout(INVALID_COST if self.reaches_end else 2 * _OPEN_END_COST, {}, 0, 0, 0)
        is_scaled = self.reaches_end or total_length > self.max_length - 2
        scale = self.max_length / total_length if is_scaled else 1
        ring_stop, spine_stop = round(ring_length * scale), round(body_length * scale)
        end_stop = round(total_length * scale)
        boxes: dict[int, Rect] = {}
        cost = 0.0
        if ring_length:
            flank_cost, flank_boxes = self._place_flanks(
                rows[:2], ring_lengths, (0, ring_stop), flank_y
            )
            cost += flank_cost + self._place_island(boxes, rows.island, island_lengths, ring_stop)
            boxes |= flank_boxes
        if spine_length:
            span = ring_stop, spine_stop
            flank_cost, flank_boxes = self._place_flanks(rows[3:5], spine_lengths, span, 1)
            cost += flank_cost
            boxes |= flank_boxes
        if rows.end:
            end_cost, boxes[rows.end[0]] = self._place_end_room(rows.end[0], spine_stop, end_stop)
            cost += end_cost
        elif self.has_external_link:
            cost += self._compute_vestibule_cost(rows, boxes, ring_stop, end_stop)
        else:
            cost += _OPEN_END_COST if spine_length else 2 * _OPEN_END_COST
        if not is_scaled or not rows.end:
            # A deck that stops just after the hull widens would end in a spike.
            flare = self.half_breadths[end_stop] - self.half_breadths[max(0, end_stop - 6)]
            cost += 15 * max(0, flare - 1)
        return HalfLayout(cost, boxes, ring_stop, spine_stop, end_stop)

    def _compute_position_cost(self, room: RoomDemand, start: int, stop: int) -> float:
        x = self.origin_x + self.direction * (start + stop) / 2
        return room.position_weight * (x / self.planform.length - room.position) ** 2

    def _create_box(self, start: int, stop: int, y0: int, y1: int) -> Rect:
        x0, x1 = self.origin_x + self.direction * start, self.origin_x + self.direction * stop
        return Rect.from_corners((x0, y0), (x1, y1))

    def _compute_flank_boxes(
        self,
        rows: tuple[RoomRow, ...],
        lengths: tuple[tuple[float, ...], ...],
        span: tuple[int, int],
        inner_y: int,
    ) -> tuple[float, dict[int, Rect]]:
        """Return the cost and the boxes of the port and starboard `rows`."""
        boxes = {}
        port, starboard = rows
        cost = 0.0 if len(port) == len(starboard) else _ASYMMETRY_COST
        for a, b in zip(port, starboard, strict=False):
            first, second = self.rooms[a], self.rooms[b]
            if (first.room_index is None) != (second.room_index is None):
                cost += 12
            elif first.purpose == second.purpose or first.prefers_hull & second.prefers_hull:
                cost -= 3
        for side, row, row_lengths in zip((-1, 1), rows, lengths, strict=True):
            if not row:
                depth = max(0, self._compute_mean_half_breadth(*span) - inner_y)
                cost += 2 * _ASYMMETRY_COST + _WASTE_COST * (span[1] - span[0]) * depth
            for index, (start, stop) in zip(row, _divide_span(*span, row_lengths), strict=True):
                room_cost, boxes[index] = self._place_flank_room(index, start, stop, side, inner_y)
                cost += room_cost
        return cost, boxes

    def _compute_flank_box(
        self, index: int, start: int, stop: int, side: int, inner_y: int
    ) -> tuple[float, Rect]:
        room = self.rooms[index]
        depth = self._compute_mean_half_breadth(start, stop) - inner_y
        cost, short_depth = fit_flank_room(room, max(1, stop - start), depth)
        near, far = self.half_breadths[start], self.half_breadths[stop]
        cost += 20 * max(0, inner_y + 3 - min(near, far))
        cost += self._compute_position_cost(room, start, stop)
        cost += INVALID_COST if room.side == -side else 0
        cost += 1.5 * (near - far) ** 2 if room.needs_hull else 0
        outer_y = inner_y + short_depth if short_depth else OUTBOARD_Y
        return cost, self._create_box(start, stop, side * inner_y, side * outer_y)

    def _place_island(
        self, boxes: dict[int, Rect], row: RoomRow, lengths: list[float], ring_stop: int
    ) -> float:
        half_breadth, length = self.planform.island_half_breadth, ring_stop - CORRIDOR_WIDTH
        min_hull_y = min(self.half_breadths[: ring_stop + 1])
        fits = row and length >= 4 and min_hull_y >= self.planform.lobby_half_breadth + 1
        cost = -_RING_BONUS * (min(length, 10) - 4) if fits else INVALID_COST
        for index, (start, stop) in zip(row, _divide_span(0, length, lengths), strict=True):
            room = self.rooms[index]
            cost += compute_size_cost(room, stop - start, 2 * half_breadth)
            if room.needs_hull or room.room_index is None:
                cost += INVALID_COST
            cost += self._compute_position_cost(room, start, stop) + (
                12 if room.prefers_hull else 0
            )
            cost += -4 if room.is_hall else 0 if room.has_corridor_door else 12
            boxes[index] = self._create_box(start, stop, -half_breadth, half_breadth)
        return cost

    def _compute_end_box(self, index: int, start: int, stop: int) -> tuple[float, Rect]:
        room, length = self.rooms[index], stop - start
        if length < (6 if room.has_outer_door else 4) or room.room_index is None:
            box = self._create_box(start, stop, -OUTBOARD_Y, OUTBOARD_Y)
            return INVALID_COST + 10 * max(0, 4 - length), box
        breadth = 2 * _END_FILL_FRACTION * self._compute_mean_half_breadth(start, stop)
        cost, outer_y = compute_size_cost(room, length, breadth), OUTBOARD_Y
        half_breadth = max(2, round(0.58 * room.floor_area / length))
        if not room.has_outer_door and self.half_breadths[start] - half_breadth >= 3:
            narrow_cost = compute_size_cost(room, length, 1.9 * half_breadth)
            narrow_cost += _WASTE_COST * length * max(0, breadth - 2 * half_breadth)
            if narrow_cost < cost:
                cost, outer_y = narrow_cost, half_breadth
        cost += self._compute_position_cost(room, start, stop)
        cost += 0 if room.is_hall else 40 if room.needs_hull else 14 if room.prefers_hull else 7
        cost += 0 if room.has_corridor_door else _OPEN_END_COST
        return cost, self._create_box(start, stop, -outer_y, outer_y)

    def _compute_vestibule_cost(
        self, rows: HalfRows, boxes: dict[int, Rect], ring_stop: int, end_stop: int
    ) -> float:
        """Return the cost of ending the corridor in the vestibule of a link to another area."""
        if end_stop - ring_stop < SHAFT_DEPTH:
            return INVALID_COST
        last_rooms = (*rows.spine_port[-1:], *rows.spine_starboard[-1:])
        if not last_rooms:
            return _WASTE_COST * (end_stop - ring_stop) * 2 * self.half_breadths[-1]
        return sum(
            INVALID_COST
            for index in last_rooms
            if self.rooms[index].has_corridor_door and boxes[index].width < SHAFT_DEPTH + 2
        )


def _divide_span(start: int, stop: int, lengths: Sequence[float]) -> list[tuple[int, int]]:
    """Divide `start` to `stop` on grid lines, in proportion to `lengths`."""
    if not lengths:
        return []
    scale = (stop - start) / sum(lengths)
    cuts = [start + round(total * scale) for total in itertools.accumulate(lengths)]
    return list(itertools.pairwise([start, *cuts]))
