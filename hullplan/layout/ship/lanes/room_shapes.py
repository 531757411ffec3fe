"""Convert lane slots to room polygons that follow the hull."""

import math
import random

import shapely

from hullplan.geometry.polygons import buffer_mitred, find_largest_polygon
from hullplan.geometry.rects import Rect
from hullplan.layout.passes.space_builder import SpaceBuilder, create_room_builder
from hullplan.layout.ship.area import AXIS_Y, STERN_X
from hullplan.layout.ship.doors import OUTER_DOOR_WIDTHS
from hullplan.layout.ship.lanes.hull_lines import HullLines
from hullplan.layout.ship.lanes.room_placement import LaneSlot
from hullplan.layout.ship.requirements import (
    HELM_PURPOSES,
    HULL_ADJACENT_PURPOSES,
    AreaRequirements,
)

LANE_WIDTH = 6  # of a lane that does not reach the hull
_MAX_AREA_FACTOR = 1.35  # above this multiple of its preferred area, a room is narrowed


def expand_slots(area: AreaRequirements, slots: list[LaneSlot], lane_count: int) -> list[LaneSlot]:
    """Return `slots` shifted to start at 0 and expanded into small gaps."""
    stern = min(slot.start for slot in slots)
    slots = [LaneSlot(lane_mask, start - stern, stop - stern) for lane_mask, start, stop in slots]
    bow = max(slot.stop for slot in slots)
    for index, requirement in enumerate(area.rooms):
        deck_rooms = [i for i, other in enumerate(area.rooms) if other.deck == requirement.deck]
        others = [slots[i] for i in deck_rooms if i != index]
        lane_mask, start, stop = slots[index]
        if requirement.room.has_fixed_size and not requirement.required_end:
            continue
        is_alone = all(other.stop <= start or other.start >= stop for other in others)
        if is_alone and not (
            _has_slot_astern(others, start) and any(o.start >= stop for o in others)
        ):
            lane_mask = (1 << lane_count) - 1
        same_lane = [other for other in others if other.lane_mask & lane_mask]
        min_start = 0 if requirement.required_end < 0 else min(slots[i].start for i in deck_rooms)
        max_stop = (
            max(stop, bow - 1)
            if requirement.required_end > 0
            else max(slots[i].stop for i in deck_rooms)
        )
        min_start = max([min_start, *(other.stop for other in same_lane if other.stop <= start)])
        max_stop = min([max_stop, *(other.start for other in same_lane if other.start >= stop)])
        needs_gap = requirement.corridor_neighbours and lane_mask == (1 << lane_count) - 1
        max_growth = (
            4
            if requirement.required_end
            else 1
            if requirement.is_compact
            else 2 + (requirement.floor_area > 40)
        )
        if start - min_start <= max_growth and not (
            needs_gap and _has_slot_astern(same_lane, start)
        ):
            start = min_start
        if max_stop - stop <= max_growth and not (
            needs_gap and any(other.start >= stop for other in same_lane)
        ):
            stop = max_stop
        slots[index] = LaneSlot(lane_mask, start, stop)
    return slots


def _has_slot_astern(slots: list[LaneSlot], x: int) -> bool:
    return any(slot.stop <= x for slot in slots)


def compute_lane_boundaries(lane_count: int) -> list[int]:
    """Return the y of each wall between lanes."""
    return [AXIS_Y + (2 * lane - lane_count) * LANE_WIDTH // 2 for lane in range(1, lane_count)]


def compute_room_boxes(
    area: AreaRequirements, slots: list[LaneSlot], lane_count: int, hull_lines: HullLines
) -> list[Rect]:
    """Return each room's rectangle in the working frame, before clipping to the hull."""
    walls, boxes = compute_lane_boundaries(lane_count), []
    for requirement, (lane_mask, start, stop) in zip(area.rooms, slots, strict=True):
        half_breadths = hull_lines.sample_half_breadths(start, stop)
        is_slanted = max(half_breadths) - min(half_breadths) >= 1.5
        half_breadth = (
            hull_lines.compute_max_half_breadth(start, stop)
            if is_slanted
            else round(min(half_breadths))
        )
        first_lane, stop_lane = (lane_mask & -lane_mask).bit_length() - 1, lane_mask.bit_length()
        is_full_width = stop_lane - first_lane == lane_count
        target_depth = requirement.floor_area * (
            0.85
            if requirement.required_end > 0 or requirement.is_compact
            else 1.15
            if is_full_width
            else _MAX_AREA_FACTOR
        )
        target_depth /= stop - start
        if requirement.room.has_fixed_size and lane_count == 2:
            target_depth = 1.1 * requirement.floor_area / (stop - start)
            half_breadth = min(
                half_breadth,
                max(2, round(target_depth / 2))
                if is_full_width
                else max(4, round(target_depth + 0.5)),
            )
        elif is_full_width:
            link_count = len(requirement.touching_rooms) + len(requirement.corridor_neighbours)
            min_half_breadth = 2 if requirement.is_compact else min(4, 2 + (link_count + 1) // 2)
            half_breadth = min(
                half_breadth,
                max(min_half_breadth, round(target_depth / 2)) + (lane_count - 2) * LANE_WIDTH // 2,
            )
        elif requirement.room.purpose not in HULL_ADJACENT_PURPOSES and lane_count == 2:
            half_breadth = min(half_breadth, max(5, round(target_depth) + 1))
        edges = [AXIS_Y - half_breadth, *walls, AXIS_Y + half_breadth]
        boxes.append(Rect(STERN_X + start, edges[first_lane], STERN_X + stop, edges[stop_lane]))
    return boxes


def build_room_shapes(
    area: AreaRequirements, deck: int, boxes: list[Rect], hull_lines: HullLines, rng: random.Random
) -> dict[int, SpaceBuilder]:
    """Return the rooms of `deck` by index, with exposed corners bevelled and a prow on the helm."""
    deck_rooms = [index for index, requirement in enumerate(area.rooms) if requirement.deck == deck]
    rectangles = {index: boxes[index].to_polygon() for index in deck_rooms}
    prows = {
        index: _build_prow(boxes[index], hull_lines, rng)
        for index in deck_rooms
        if area.rooms[index].room.purpose in HELM_PURPOSES
        and boxes[index].top + boxes[index].bottom == 2 * AXIS_Y
        and all(boxes[other].right <= boxes[index].right for other in deck_rooms)
    }
    floor = shapely.union_all(
        [*rectangles.values(), *(buffer_mitred(p.envelope, 3) for p in prows.values())]
    )
    # A negative then a positive buffer with bevel joins removes the exposed corners.
    bevelled_floors = [
        shapely.buffer(buffer_mitred(floor, -size), size, join_style="bevel") for size in (2, 1)
    ]
    hull_interior = hull_lines.to_polygon()
    builders = {}
    for index in deck_rooms:
        box = boxes[index]
        half_breadths = hull_lines.sample_half_breadths(box.left - STERN_X, box.right - STERN_X)
        is_slanted = max(half_breadths) - min(half_breadths) >= 1.5
        polygon = (
            find_largest_polygon(rectangles[index].intersection(hull_interior))
            if is_slanted
            else rectangles[index]
        )
        if not is_slanted:
            trimmed = (
                find_largest_polygon(polygon.intersection(bevelled_floor))
                for bevelled_floor in bevelled_floors
            )
            polygon = next((t for t in trimmed if t.area >= 0.93 * polygon.area), polygon)
        if index in prows:
            polygon = find_largest_polygon(polygon.union(prows[index]))
        builders[index] = create_room_builder(area.rooms[index].room, polygon)
    return builders


def _build_prow(box: Rect, hull_lines: HullLines, rng: random.Random) -> shapely.Polygon:
    half_breadths = hull_lines.sample_half_breadths(box.left - STERN_X, box.right - STERN_X)
    half_breadth = min(
        box.height / 2,
        half_breadths[-1] if max(half_breadths) - min(half_breadths) >= 1.5 else math.inf,
    )
    length, tip = (2, 1) if half_breadth < 3 else rng.choice(((3, 1), (4, 1), (3, 2), (2, 2)))
    port = [(0, half_breadth), (length, tip)]
    if half_breadth >= 4 and rng.random() < 0.5:
        port = [
            (0, half_breadth),
            (length - 1 + (length == 2), half_breadth - 2 + (half_breadth == 4) / 2),
            (length + 1, 1),
        ]
    ring = port + [(x, -y) for x, y in reversed(port)]
    return shapely.Polygon([(box.right + x, AXIS_Y + y) for x, y in ring])


def reserve_outer_door(
    builder: SpaceBuilder, box: Rect, hull_lines: HullLines, rng: random.Random
) -> Rect:
    """Extend the room to a straight wall at the hull; return the squares inside its outer door."""
    side = rng.choice((-1, 1))
    if box.top + box.bottom != 2 * AXIS_Y:
        side = -1 if box.top + box.bottom < 2 * AXIS_Y else 1
    width = min(OUTER_DOOR_WIDTHS.get(builder.purpose, 1), box.width - 2)
    left = box.left + (box.width - width) // 2
    start, stop = (box.left, box.right) if box.width <= width + 3 else (left - 1, left + width + 1)
    half_breadth = AXIS_Y - box.top if side < 0 else box.bottom - AXIS_Y
    y = AXIS_Y + side * min(
        half_breadth, hull_lines.compute_max_half_breadth(start - STERN_X, stop - STERN_X)
    )
    extension = Rect.from_corners((start, y), (stop, y - side * 3))
    builder.polygon = find_largest_polygon(builder.polygon.union(extension.to_polygon()))
    builder.exit_direction = (0, side)
    return Rect.from_corners((left, y), (left + width, y - side))


def needs_outer_door(purpose: str, box: Rect, lane_count: int) -> bool:
    """Return whether `purpose` has an outer door and `box` is in an outermost lane."""
    walls = compute_lane_boundaries(lane_count)
    return purpose in OUTER_DOOR_WIDTHS and (box.top < walls[0] or box.bottom > walls[-1])
