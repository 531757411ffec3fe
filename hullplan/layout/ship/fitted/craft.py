"""Plan a small craft: a cockpit and a few rooms joined by doorways, with no corridor."""

import math
import random

from hullplan.geometry.points import Point
from hullplan.geometry.rects import Rect
from hullplan.layout.ship.fitted.deck_plan import NOSE_CURVES, DeckPlan, compute_taper
from hullplan.layout.ship.fitted.demands import find_exit_rooms
from hullplan.layout.ship.fitted.sections import OUTBOARD_Y
from hullplan.layout.ship.requirements import AreaRequirements
from hullplan.model.errors import NoFitError

_SIDE_ROOM_DEPTH = 3
_MAX_SIDE_ROOM_LENGTH = 6
_COCKPIT_SHAPES = ((2, 5), (2, 6), (3, 5), (3, 6))  # half-breadth and length


def is_craft(area: AreaRequirements) -> bool:
    """Return whether `area` is a cockpit and rooms that only doorways join."""
    return (
        area.rooms[0].room.purpose == "cockpit"
        and not area.external_links
        and all(link.kind == "doorway" for _, _, link in area.links)
    )


def build_craft_plan(area: AreaRequirements, nose_style: str, rng: random.Random) -> DeckPlan:
    """Return a plan with the rooms in line. The second room may have a room on each side."""
    line, side_rooms = _order_rooms(area)
    cockpit_y, cockpit_length = rng.choice(_COCKPIT_SHAPES[: 4 if len(line) > 1 else 2])
    profile: list[Point] = []
    boxes: dict[int, Rect] = {}
    straight_spans: dict[int, tuple[int, int]] = {}
    x = 0
    for index in reversed(line[1:]):
        is_cabin, squares = index == line[1], area.rooms[index].room.squares
        has_side_rooms = is_cabin and bool(side_rooms)
        half_breadth = rng.choice((2, 3, 3)) if squares > 16 and not has_side_rooms else 2
        length = max(
            5 if is_cabin else 4, math.ceil(squares * rng.uniform(1.2, 1.9) / (2 * half_breadth))
        )
        length = min(length, _MAX_SIDE_ROOM_LENGTH) if has_side_rooms else length
        room_y = half_breadth if has_side_rooms else OUTBOARD_Y
        boxes[index] = Rect(x, -room_y, x + length, room_y)
        hull_y = half_breadth + (_SIDE_ROOM_DEPTH if has_side_rooms else 0)
        aft_y = profile[-1][1] if profile else hull_y - 1
        start = x + (1 if hull_y > aft_y else 0)
        stop = x + length - min(2, max(0, hull_y - cockpit_y))
        fore_y = min(hull_y, max(cockpit_y, hull_y - 2))
        profile += [(x, max(aft_y, hull_y - 1)), (start, hull_y), (stop, hull_y)]
        profile.append((x + length, fore_y))
        straight_spans[index] = start, stop
        for side, side_room in zip((-1, 1), side_rooms if is_cabin else (), strict=False):
            corners = (x, side * half_breadth), (x + length, side * OUTBOARD_Y)
            boxes[side_room], straight_spans[side_room] = Rect.from_corners(*corners), (start, stop)
        x += length
    straight_length = rng.choice((1, 2, 2))
    boxes[0] = Rect(x, -OUTBOARD_Y, x + cockpit_length, OUTBOARD_Y)
    start = x + (0 if profile else 1)
    profile += [(x, cockpit_y if profile else cockpit_y - 1), (start, cockpit_y)]
    straight_spans[0] = start, start + straight_length
    nose_start = start + straight_length, cockpit_y
    profile += compute_taper(NOSE_CURVES[nose_style], nose_start, x + cockpit_length, 1)
    dock_spans = {index: straight_spans[index] for index in find_exit_rooms(area, True)}
    return DeckPlan(profile, boxes, dock_spans)


def _order_rooms(area: AreaRequirements) -> tuple[list[int], list[int]]:
    """Return the rooms on the centre line from the cockpit aft, and those beside the second."""
    line, side_rooms = [0], []
    while neighbours := [i for i in area.rooms[line[-1]].adjoining if i not in line]:
        if len(line) == 2 and len(neighbours) > 1:
            side_rooms, neighbours = neighbours[:2], neighbours[2:]
        if not neighbours:
            break
        line.append(neighbours[0])
    if len(line) + len(side_rooms) != len(area.rooms):
        raise NoFitError("the rooms of the craft do not form a line")
    return line, side_rooms
