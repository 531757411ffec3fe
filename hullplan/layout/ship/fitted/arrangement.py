"""Search for the order of a deck's rooms by simulated annealing."""

import math
import random
from functools import cache
from typing import NamedTuple

from hullplan.geometry.rects import Rect
from hullplan.layout.ship.fitted.demands import AFT, FORE, DeckDemands, RoomDemand
from hullplan.layout.ship.fitted.planform import LOBBY_LENGTH, Planform
from hullplan.layout.ship.fitted.sections import (
    INVALID_COST,
    OUTBOARD_Y,
    HalfLayout,
    HalfMeasurer,
    RoomRow,
    fit_flank_room,
)

_ITERATIONS_PER_ROOM = 64
_START_TEMPERATURE = 30
_MIN_RING_ROOMS = 6  # a deck with fewer starts the search with one corridor
_TANKS = [RoomDemand(None, 22)] * 4
# A state is a list of rows: the HalfRows of each half, the two sides of the lobby, and spare tanks.
_RING_PORT, _RING_STARBOARD, _ISLAND, _SPINE_PORT, _SPINE_STARBOARD, _END = range(6)
_HALF_OFFSETS = {AFT: 0, FORE: 6}
_LOBBY_ROWS = {-1: 12, 1: 13}
_LOBBY_SLICE = slice(12, 14)
_SPARE_ROW = 14


class DeckArrangement(NamedTuple):
    """The best arrangement found. x is from the stern, and y from the centre line."""

    is_valid: bool
    boxes: dict[int, Rect]  # by index in the deck's demands
    halves: dict[int, HalfLayout]  # by direction
    end_rooms: dict[int, int]  # the index of the room at each end that has one


class DeckArranger:
    """Assigns the rooms of one deck to the rows around its corridors."""

    def __init__(
        self, deck: DeckDemands, planform: Planform, free_sides: list[int], is_full_length: bool
    ) -> None:
        """`free_sides` lists the sides of the lobby, -1 for port, that have no shaft."""
        self.deck, self.planform, self.free_sides = deck, planform, free_sides
        self.rooms = [*deck.rooms, *_TANKS]
        self.measurers = {
            direction: HalfMeasurer(
                self.rooms,
                planform,
                direction,
                is_full_length or direction in deck.end_rooms or direction in deck.external_links,
                direction in deck.external_links,
            )
            for direction in _HALF_OFFSETS
        }
        self._place_lobby_rooms = cache(self._compute_lobby_boxes)
        self.movable = [i for i in range(len(self.rooms)) if i not in deck.end_rooms.values()]
        ports = (_RING_PORT, _SPINE_PORT) if planform.island_half_breadth else (_SPINE_PORT,)
        offsets = list(_HALF_OFFSETS.values())
        self.port_rows = [offset + row for offset in offsets for row in ports]
        self.single_rows = [_LOBBY_ROWS[side] for side in free_sides] + [
            offset + _END
            for direction, offset in _HALF_OFFSETS.items()
            if direction not in deck.end_rooms and direction not in deck.external_links
        ]
        self.open_rows = [*self.port_rows, *(row + 1 for row in self.port_rows), *self.single_rows]
        if planform.island_half_breadth:
            self.open_rows += [offset + _ISLAND for offset in offsets]

    def find_best_arrangement(self, rng: random.Random, effort: float) -> DeckArrangement:
        """Anneal for a number of iterations that is proportional to `effort`."""
        best_state = state = self._create_initial_state(rng)
        costs = self._compute_costs(state)
        best_cost = sum(costs)
        iteration_count = round(_ITERATIONS_PER_ROOM * effort * min(len(self.deck.rooms), 30))
        for iteration in range(iteration_count):
            candidate = self._mutate_state(state, rng)
            if candidate == state or self._has_empty_island(candidate):
                continue
            new_costs, progress = self._compute_costs(candidate), iteration / iteration_count
            # Adjacencies weigh little at first, so that the search can pass through breaches.
            change = new_costs[0] - costs[0] + (0.005 + 0.02 * progress) * (new_costs[1] - costs[1])
            temperature = _START_TEMPERATURE * (1 - progress) ** 2 + 0.5
            if change <= -temperature * math.log(1 - rng.random()):
                state, costs = candidate, new_costs
            if sum(new_costs) < best_cost:
                best_state, best_cost = candidate, sum(new_costs)
        halves = self._measure_halves(best_state)
        lobby_cost, boxes = self._place_lobby_rooms(*best_state[_LOBBY_SLICE])
        boxes = boxes | halves[AFT].boxes | halves[FORE].boxes
        part_costs = (
            lobby_cost,
            self._compute_adjacency_cost(boxes),
            *(h.cost for h in halves.values()),
        )
        return DeckArrangement(
            max(part_costs) < 0.8 * INVALID_COST,
            {index: boxes[index] for index in range(len(self.deck.rooms))},
            halves,
            {
                direction: index
                for direction, offset in _HALF_OFFSETS.items()
                for index in best_state[offset + _END]
            },
        )

    def _create_initial_state(self, rng: random.Random) -> list[RoomRow]:
        """Deal the rooms, stern first, to the halves in proportion to their lengths."""
        state: list[RoomRow] = [()] * (_SPARE_ROW + 1)
        state[_SPARE_ROW] = tuple(range(len(self.deck.rooms), len(self.rooms)))
        for direction, index in self.deck.end_rooms.items():
            state[_HALF_OFFSETS[direction] + _END] = (index,)
        rooms = [index for index in self.movable if index < len(self.deck.rooms)]
        rooms.sort(key=lambda index: self.rooms[index].position + 0.2 * rng.random())
        aft_count = round(len(rooms) * self.planform.lobby_x / self.planform.length)
        for offset, members in ((0, rooms[:aft_count][::-1]), (6, rooms[aft_count:])):
            rows = (_SPINE_PORT, _SPINE_STARBOARD)
            inner_rooms = [index for index in members if not self.rooms[index].needs_hull]
            can_have_ring = self.planform.island_half_breadth and len(rooms) >= _MIN_RING_ROOMS
            if can_have_ring and len(members) > 2 and inner_rooms:
                rows = (_RING_PORT, _RING_STARBOARD)
                state[offset + _ISLAND] = (inner_rooms[0],)
                members.remove(inner_rooms[0])
            for index in members:
                emptier_row = min(rows, key=lambda row: len(state[offset + row]))
                row = {-1: rows[0], 0: emptier_row, 1: rows[1]}[self.rooms[index].side]
                state[offset + row] += (index,)
        return state

    def _mutate_state(self, state: list[RoomRow], rng: random.Random) -> list[RoomRow]:
        """Return a copy of `state` with two rooms swapped, or one or a mirrored pair moved."""
        state, roll, index = state.copy(), rng.random(), rng.choice(self.movable)
        source = _find_row(state, index)
        if roll < 0.35:
            other = rng.choice(self.movable)
            swap = {index: other, other: index}
            rows = {source, _find_row(state, other)}
            for row in () if _SPARE_ROW in rows else rows:
                state[row] = tuple([swap.get(member, member) for member in state[row]])
        elif roll < 0.4:
            self._swap_rows(state, rng)
        elif roll < 0.52:
            self._move_pair(state, rng)
        else:
            target = rng.choice(self.open_rows)
            position = rng.randint(0, len(state[target]))
            if index >= len(self.deck.rooms) and source != _SPARE_ROW and roll < 0.8:
                target = _SPARE_ROW
            elif roll < 0.7 and (pairs := [p for p in self.deck.adjacencies if index in p]):
                other = sum(rng.choice(pairs)) - index
                if (row := _find_row(state, other)) in self.open_rows:
                    target, position = row, state[row].index(other) + rng.randint(0, 1)
            if target not in self.single_rows or not state[target]:
                state[source] = tuple([member for member in state[source] if member != index])
                state[target] = (*state[target][:position], index, *state[target][position:])
        return state

    def _swap_rows(self, state: list[RoomRow], rng: random.Random) -> None:
        """Exchange the outer ends of two flank rows, which keeps adjacent rooms together."""
        a, b = (rng.choice(self.port_rows) + rng.randrange(2) for _ in range(2))
        i, j = rng.randint(0, len(state[a])), rng.randint(0, len(state[b]))
        if a != b:
            state[a], state[b] = state[a][:i] + state[b][j:], state[b][:j] + state[a][i:]

    def _move_pair(self, state: list[RoomRow], rng: random.Random) -> None:
        """Move two rooms that face each other, or two spare tanks, to another position."""
        source, target = rng.choice(self.port_rows), rng.choice(self.port_rows)
        if pair_count := min(len(state[source]), len(state[source + 1])):
            position = rng.randrange(pair_count)
            pair = state[source][position], state[source + 1][position]
            for row in (source, source + 1):
                state[row] = state[row][:position] + state[row][position + 1 :]
        elif len(state[_SPARE_ROW]) > 1:
            pair = state[_SPARE_ROW][0], state[_SPARE_ROW][1]
            state[_SPARE_ROW] = state[_SPARE_ROW][2:]
        else:
            return
        position = rng.randint(0, len(state[target]))
        for row, index in zip((target, target + 1), pair, strict=True):
            state[row] = (*state[row][:position], index, *state[row][position:])

    def _has_empty_island(self, state: list[RoomRow]) -> bool:
        """Return whether a ring has rooms on its flanks but none inside, which is never valid."""
        return any(
            not state[offset + _ISLAND]
            and (state[offset + _RING_PORT] or state[offset + _RING_STARBOARD])
            for offset in _HALF_OFFSETS.values()
        )

    def _measure_halves(self, state: list[RoomRow]) -> dict[int, HalfLayout]:
        return {
            direction: self.measurers[direction].measure(*state[offset : offset + 6])
            for direction, offset in _HALF_OFFSETS.items()
        }

    def _compute_lobby_boxes(
        self, port: RoomRow, starboard: RoomRow
    ) -> tuple[float, dict[int, Rect]]:
        """Return the cost and the boxes of the rooms on the free sides of the lobby."""
        left, inner_y = self.planform.lobby_x, self.planform.lobby_half_breadth
        depth = self.planform.half_breadths[left + LOBBY_LENGTH // 2] - inner_y
        cost, boxes = 0.0, {}
        for side in self.free_sides:
            (index,) = (port if side < 0 else starboard) or (None,)
            room = _TANKS[0] if index is None else self.rooms[index]
            room_cost, short_depth = fit_flank_room(room, LOBBY_LENGTH, depth)
            cost += room_cost - (5 if room.purpose == "airlock" else 0)
            cost += INVALID_COST if room.side == -side else 0
            if index is not None:
                outer_y = inner_y + short_depth if short_depth else OUTBOARD_Y
                boxes[index] = Rect.from_corners(
                    (left, side * inner_y), (left + LOBBY_LENGTH, side * outer_y)
                )
        return cost, boxes

    def _compute_adjacency_cost(self, boxes: dict[int, Rect]) -> float:
        cost = 0.0
        for a, b in self.deck.adjacencies:
            first, second = boxes[a], boxes[b]
            x_overlap, y_overlap = first.measure_overlap(second)
            if x_overlap == 0:
                hull_y = int(self.planform.half_breadths[max(first.left, second.left)])
                top = max(first.top, second.top, -hull_y)
                y_overlap = min(first.bottom, second.bottom, hull_y) - top
            if x_overlap or y_overlap < 2:
                cost += INVALID_COST + 30 * abs(x_overlap) + 30 * max(0, 2 - y_overlap)
        return cost

    def _compute_costs(self, state: list[RoomRow]) -> tuple[float, float]:
        """Return the cost of the rooms' shapes and positions, and that of unmet adjacencies."""
        aft, fore = (
            self.measurers[AFT].measure(*state[:6]),
            self.measurers[FORE].measure(*state[6:12]),
        )
        lobby_cost, boxes = self._place_lobby_rooms(*state[_LOBBY_SLICE])
        cost = lobby_cost + aft.cost + fore.cost
        if not self.deck.adjacencies:
            return cost, 0
        return cost, self._compute_adjacency_cost(boxes | aft.boxes | fore.boxes)


def _find_row(state: list[RoomRow], index: int) -> int:
    for row, members in enumerate(state):
        if index in members:
            return row
    raise KeyError(index)
