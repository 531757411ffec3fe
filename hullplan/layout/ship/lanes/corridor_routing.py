"""Route the corridors of a deck along the walls between its rooms."""

import itertools
import math

import numpy as np
import shapely
from numpy.typing import NDArray

from hullplan.geometry.rects import Cell, GridSegment, Rect, compute_corridor_rect
from hullplan.layout.passes.corridors import merge_collinear_lines
from hullplan.layout.passes.routing import RoutingLattice
from hullplan.layout.ship.area import AXIS_Y, STERN_X
from hullplan.layout.ship.lanes.hull_lines import HullLines
from hullplan.model.errors import NoFitError

_AXIS_COST, _ON_WALL_COST, _NEAR_WALL_COST, _IN_ROOM_COST = 1.0, 2.5, 5.0, 60.0


def find_doorway_footprint(
    a: Rect, b: Rect, floors: tuple[shapely.Polygon, shapely.Polygon]
) -> Rect:
    """Return the squares on both sides of a door between adjoining rooms, or raise NoFitError."""
    left, right = max(a.left, b.left), min(a.right, b.right)
    top, bottom = max(a.top, b.top), min(a.bottom, b.bottom)
    if left == right:
        # Avoid the centre line, where a corridor may pass, unless the wall crosses it.
        preferred_y = (top + bottom) / 2 + (top == AXIS_Y) / 2 - (bottom == AXIS_Y) / 2
        candidates = [Rect(left - 1, y, left + 1, y + 2) for y in range(top, bottom - 1)]
        candidates.sort(key=lambda rect: abs(rect.centre[1] - preferred_y))
    else:
        candidates = [Rect(x, top - 1, x + 2, top + 1) for x in range(left, right - 1)]
        candidates.sort(key=lambda rect: abs(rect.centre[0] - (left + right) / 2))
    combined_floor = shapely.union(*floors)
    for rect in candidates:
        if combined_floor.covers(rect.to_polygon()):
            return rect
    raise NoFitError


def route_corridors(
    boxes: dict[int, Rect],
    corridor_links: list[tuple[int, int]],
    reserved: list[Rect],
    hull_lines: HullLines,
) -> tuple[list[GridSegment], list[tuple[int, Cell]]]:
    """Return centre lines for `corridor_links`, and a (room index, point) for each door.

    Corridors avoid the `reserved` rectangles. Raise NoFitError if a link has no route.
    """
    if not corridor_links:
        return [], []
    cost = _compute_cost_grid(list(boxes.values()), reserved, hull_lines)
    lattice = RoutingLattice(list(range(cost.shape[1])), list(range(cost.shape[0])), cost)
    steps: list[GridSegment] = []
    doors: dict[tuple[int, Cell], None] = {}
    for a, b in sorted(
        corridor_links, key=lambda w: -math.dist(boxes[w[0]].centre, boxes[w[1]].centre)
    ):
        door_points = [_find_door_points(boxes[i], boxes[j], cost) for i, j in ((a, b), (b, a))]
        for start, goal in itertools.product(*door_points):
            if start == goal:
                neighbours = (start[0] + 1, start[1]), (start[0] - 1, start[1])
                path = [
                    start,
                    *[point for point in neighbours if point in lattice.points][:1],
                ]
            else:
                path = list(dict.fromkeys(lattice.reserve_route(start, goal)))
            if len(path) > 1:
                break
        else:
            raise NoFitError
        steps += itertools.pairwise(path)
        doors |= {(a, start): None, (b, goal): None}
    return _extend_dead_ends(merge_collinear_lines(steps), list(doors), boxes, cost)


def _extend_dead_ends(
    runs: list[GridSegment],
    doors: list[tuple[int, Cell]],
    boxes: dict[int, Rect],
    cost: NDArray[np.float64],
) -> tuple[list[GridSegment], list[tuple[int, Cell]]]:
    """Extend each corridor that stops just short of a room's end, so that no recess remains."""
    extensions: list[GridSegment] = []
    for run in (run for run in runs if run[0][1] == run[1][1]):
        for (x, y), step in zip(run, (-1, 1), strict=True):
            served_boxes = [boxes[room] for room, point in doors if point == (x, y)]
            is_junction = any(
                compute_corridor_rect(o).intersects(compute_corridor_rect(((x, y), (x, y))))
                for o in runs
                if o is not run
            )
            if (
                is_junction
                or not served_boxes
                or any(y not in (box.top, box.bottom) for box in served_boxes)
            ):
                continue
            distance = min(box.right - x if step > 0 else x - box.left for box in served_boxes) - 1
            costs_ahead = [cost[y, x + step * n] for n in range(1, distance + 1)]
            if 0 < distance <= 4 and max(costs_ahead) <= _ON_WALL_COST:
                extensions.append(((x, y), (x + step * distance, y)))
                door = x + step * max(0, distance - 2), y
                doors = [(room, door if point == (x, y) else point) for room, point in doors]
    return merge_collinear_lines(runs + extensions), doors


def _compute_cost_grid(
    boxes: list[Rect], reserved: list[Rect], hull_lines: HullLines
) -> NDArray[np.float64]:
    """Return, for each grid point, the cost of a corridor on the four squares around it."""
    deck = Rect.from_union(boxes)
    cost = np.full((2 * AXIS_Y, deck.right + 2), math.inf)
    for x in range(deck.left + 1, deck.right):
        half_breadth = round(min(hull_lines.sample_half_breadths(x - STERN_X - 1, x - STERN_X + 1)))
        cost[AXIS_Y - half_breadth + 1 : AXIS_Y + half_breadth, x] = _ON_WALL_COST
    cost[AXIS_Y] = np.where(np.isfinite(cost[AXIS_Y]), _AXIS_COST, math.inf)
    for box in boxes:
        for inset, inset_cost in ((1, _NEAR_WALL_COST), (2, _IN_ROOM_COST)):
            inner = _compute_point_slices(box.expand(-inset))
            cost[inner] = np.maximum(cost[inner], inset_cost)
    for rect in reserved:
        cost[_compute_point_slices(rect)] = math.inf
    return cost


def _compute_point_slices(rect: Rect) -> tuple[slice, slice]:
    """Return the array slices of the grid points in `rect`, including its edges."""
    return slice(rect.top, rect.bottom + 1), slice(rect.left, rect.right + 1)


def _find_door_points(box: Rect, target: Rect, cost: NDArray[np.float64]) -> list[Cell]:
    """Return the points at which a corridor can serve the room `box`, best first."""
    centre_x = (box.left + box.right) // 2
    wall_xs = sorted(range(box.left + 1, box.right), key=lambda x: abs(x - centre_x))
    inner_y = sorted((box.top, box.bottom), key=lambda y: abs(y - AXIS_Y))[0]
    blocked_xs = [x for x in wall_xs if math.isinf(cost[inner_y, x])]
    if blocked_xs:
        # A doorway crosses this wall, so the side of it that is nearer the other room is better.
        doorway_x = sum(blocked_xs) / len(blocked_xs)
        wall_xs.sort(key=lambda x: (x > doorway_x) != (target.centre[0] > doorway_x))
    wall_points = [(x, inner_y) for x in wall_xs]
    xs = sorted((box.left - 1, box.right + 1), key=lambda x: abs(x - target.centre[0]))
    ys = sorted(range(box.top + 2, box.bottom - 1), key=lambda y: abs(y - box.centre[1]))
    groups = [[(x, y) for y in ys] for x in xs]
    groups.insert(2 if box.top + box.bottom == 2 * AXIS_Y else 0, wall_points)
    usable = ([(x, y) for x, y in group if cost[y, x] < _IN_ROOM_COST] for group in groups)
    return [point for group in usable for point in group[:1] + group[1:][-2:]]
