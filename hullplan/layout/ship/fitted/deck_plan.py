"""Convert an arrangement to a plan: the deck's outline, its corridors and their bulkheads."""

import itertools
from dataclasses import dataclass, field

import numpy as np

from hullplan.geometry.points import Point
from hullplan.geometry.rects import GridSegment, Rect
from hullplan.layout.ship.fitted.arrangement import DeckArrangement
from hullplan.layout.ship.fitted.demands import AFT, FORE, DeckDemands
from hullplan.layout.ship.fitted.planform import LOBBY_LENGTH, SHAFT_DEPTH, Planform
from hullplan.layout.ship.fitted.shafts import ShaftCell, plan_vestibule

_MAX_CORRIDOR_ZONE_LENGTH = 10
# (length fraction, breadth fraction) along an end room, from its inner wall.
NOSE_CURVES = {
    "round": ((0.3, 0.96), (0.58, 0.83), (0.8, 0.62), (0.94, 0.38), (1, 0)),
    "ogive": ((0.3, 0.9), (0.58, 0.7), (0.82, 0.45), (1, 0)),
    "faceted": ((0.45, 0.9), (1, 0.35)),
    "pointed": ((1, 0.3),),
}
_ROUND_STERN_CURVE = ((0.45, 1), (0.75, 0.88), (0.93, 0.72), (1, 0.55))


@dataclass
class DeckPlan:
    """The shapes of one deck. x is from the stern, and y from the centre line."""

    profile: list[Point]  # (x, half-breadth) of the interior, from the stern
    boxes: dict[int, Rect]  # by room index; the interior clips them
    dock_spans: dict[int, tuple[int, int]]  # the x range of each wall with an outer door
    corridor_rooms: list[int] = field(default_factory=list)  # the rooms that open on a corridor
    lobby: Rect | None = None
    runs: list[GridSegment] = field(default_factory=list)  # centre lines of corridors
    corridors: list[Rect] = field(default_factory=list)
    cut_xs: list[int] = field(default_factory=list)  # where corridors are divided into zones
    cells: list[ShaftCell] = field(default_factory=list)


def build_deck_plan(
    deck: DeckDemands,
    arrangement: DeckArrangement,
    planform: Planform,
    shaft_cells: list[ShaftCell],
    nose_style: str,
) -> DeckPlan:
    lobby_y, lobby_x = planform.lobby_half_breadth, planform.lobby_x
    lobby = Rect(lobby_x, -lobby_y, lobby_x + LOBBY_LENGTH, lobby_y)
    plan = DeckPlan([], {}, {}, lobby=lobby, corridors=[lobby], cells=list(shaft_cells))
    for index, box in arrangement.boxes.items():
        room = deck.rooms[index]
        assert room.room_index is not None
        # Where the corridor stops short of a deck's end, the flank rooms meet on the centre line.
        if (FORE if box.left > lobby_x else AFT) not in deck.external_links:
            box = box._replace(
                top=0 if box.top == 1 else box.top, bottom=0 if box.bottom == -1 else box.bottom
            )
        plan.boxes[room.room_index] = box
        if room.has_corridor_door:
            plan.corridor_rooms.append(room.room_index)
        if room.has_outer_door:
            plan.dock_spans[room.room_index] = (
                box.left + (2 if arrangement.end_rooms.get(AFT) == index else 0),
                box.right - (2 if arrangement.end_rooms.get(FORE) == index else 0),
            )
    ends = {}
    for direction, origin_x in ((AFT, lobby.left), (FORE, lobby.right)):
        _add_corridors(plan, deck, arrangement, direction, origin_x)
        ends[direction] = _shape_end(deck, arrangement, planform, direction, origin_x, nose_style)
    body = [point for point in planform.profile if ends[AFT][0][0] < point[0] < ends[FORE][0][0]]
    plan.profile = [*reversed(ends[AFT]), *body, *ends[FORE]]
    return plan


def compute_taper(
    curve: tuple[Point, ...], start: Point, end_x: int, max_half_breadth: float
) -> list[Point]:
    """Return the points of `curve` from `start` to `end_x`. The tip is whole squares wide."""
    start_x, half_breadth = start
    points = [
        (round(start_x + (end_x - start_x) * t, 2), round(half_breadth * fraction, 2))
        for t, fraction in curve[:-1]
    ]
    tip = max(1, round(min(half_breadth * curve[-1][1], max_half_breadth)))
    return [start, *((x, y) for x, y in points if y > tip), (end_x, tip)]


def _shape_end(
    deck: DeckDemands,
    arrangement: DeckArrangement,
    planform: Planform,
    direction: int,
    origin_x: int,
    nose_style: str,
) -> list[Point]:
    """Return the profile of one end of the deck, outwards from where it leaves the planform."""
    half, index = arrangement.halves[direction], arrangement.end_rooms.get(direction)
    wall_x, end_x = (origin_x + direction * stop for stop in (half.spine_stop, half.end_stop))
    start = wall_x, round(planform.half_breadths[wall_x], 3)
    if index is not None and not deck.rooms[index].has_outer_door:
        if direction == FORE:
            return compute_taper(NOSE_CURVES[nose_style], start, end_x, 3)
        if planform.is_rounded or direction not in deck.end_rooms:
            curve = _ROUND_STERN_CURVE if planform.is_rounded else ((0.4, 1), (1, 0.55))
            return compute_taper(curve, start, end_x, planform.half_breadths[end_x])
    if not half.end_stop:
        return [start, (end_x + direction, start[1] - 1)]
    is_open = index is None and direction not in deck.external_links
    chamfer = 3 if is_open and half.spine_stop - half.ring_stop > 3 else 1 if index is None else 2
    corner_x = end_x - direction * chamfer
    corner_y = round(planform.half_breadths[corner_x], 3)
    return [(corner_x, corner_y), (end_x, corner_y - chamfer)]


def _add_corridors(
    plan: DeckPlan, deck: DeckDemands, arrangement: DeckArrangement, direction: int, origin_x: int
) -> None:
    """Add the corridors, zone cuts and vestibule of the half in `direction` to `plan`."""
    assert plan.lobby
    half, run_y = arrangement.halves[direction], plan.lobby.bottom - 1

    def get_x(distance: int) -> int:
        return origin_x + direction * distance

    spans = {
        index: sorted(abs(x - origin_x) for x in (box.left, box.right))
        for index, box in half.boxes.items()
        if index < len(deck.rooms)
    }
    if direction in deck.external_links:
        link = deck.external_links[direction]
        plan.cells.append(plan_vestibule(link, direction, get_x(half.end_stop)))
        stop = half.end_stop - SHAFT_DEPTH
    else:
        door_distances = [
            min(start + 2, half.spine_stop)
            for index, (start, _) in spans.items()
            if deck.rooms[index].has_corridor_door and start >= half.ring_stop
        ]
        stop = max(door_distances, default=half.ring_stop)
        if half.ring_stop < stop < half.spine_stop:
            stop = min(half.spine_stop, max(stop, half.ring_stop + 3))
    lobby_centre_x = get_x(-LOBBY_LENGTH // 2)
    spine_start_x = lobby_centre_x
    if half.ring_stop:
        spine_start_x = get_x(half.ring_stop - 1)
        ring = Rect.from_corners((lobby_centre_x, -run_y), (spine_start_x, run_y))
        corners = [(x, y) for x in (ring.left, ring.right) for y in (ring.top, ring.bottom)]
        sides = [(corners[a], corners[b]) for a, b in ((0, 1), (2, 3), (0, 2), (1, 3))]
        plan.runs += sides
        plan.corridors += [Rect.from_corners(*side).expand(1) for side in sides]
    if stop > half.ring_stop:
        plan.runs.append(((spine_start_x, 0), (get_x(stop - 1), 0)))
        plan.corridors.append(Rect.from_corners((spine_start_x, -1), (get_x(stop), 1)))
    walls = {distance for span in spans.values() for distance in span}
    plan.cut_xs += map(get_x, _choose_cuts(half.ring_stop, stop, walls))


def _choose_cuts(ring_stop: int, stop: int, wall_distances: set[int]) -> list[int]:
    """Return the distances from the lobby at which corridors are cut, at room walls if possible."""
    fixed_cuts = [1] if stop > 2 else []
    if ring_stop and stop > ring_stop + 2:
        fixed_cuts.append(ring_stop + 1)
    cuts = list(fixed_cuts)
    for start, end in itertools.pairwise([*fixed_cuts, stop]):
        zone_count = -(-(end - start) // _MAX_CORRIDOR_ZONE_LENGTH)
        for ideal in np.linspace(start, end, zone_count + 1)[1:-1].round().astype(int).tolist():
            nearby = (ideal + offset for offset in (0, -1, 1))
            candidates = [cut for cut in nearby if not ring_stop - 3 < cut <= ring_stop]
            cuts.append(max(candidates, key=wall_distances.__contains__, default=ring_stop - 3))
    return cuts
