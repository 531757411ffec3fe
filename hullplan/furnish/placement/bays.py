"""Placement of vehicles and craft facing a bay door, with a clear lane to the door."""

import math
from collections.abc import Sequence

from hullplan.furnish.kit_steps import KitStep
from hullplan.furnish.pieces import KitPiece
from hullplan.furnish.placement.areas import PlacementArea, compute_facing
from hullplan.furnish.placement.floor import create_oriented_box
from hullplan.geometry.oriented_boxes import compute_box_bounds
from hullplan.model.site import Opening

TURNING_CLEARANCE = 3  # for a vehicle that is not directly in front of a door
REAR_CLEARANCE = 2.2  # for benches and a walkway, if the room is deep enough


def place_in_bays(
    area: PlacementArea, step: KitStep, pieces: Sequence[KitPiece], count: int
) -> int:
    """Park up to `count` of `pieces` before the bay doors, or else one door. Return how many."""
    doors = [o for o in area.floor.openings if o.kind == "bay"]
    doors = doors or [o for o in area.floor.openings if o.is_door]
    doors.sort(key=lambda door: (door.spaces[1] is not None, -math.dist(*door.endpoints)))
    doors = [door for door in doors if door.kind == "bay"] or doors[:1]
    gap = 1 if step.gap is None else step.gap
    pitch = math.ceil(max(piece.width for piece in pieces) + gap - 0.1)
    placed_count = 0
    for door in doors:
        row_count = min(
            count - placed_count, max(1, int((math.dist(*door.endpoints) + gap) / pitch))
        )
        for index in range(row_count):
            side_offset = (index - (row_count - 1) / 2) * pitch
            piece = pieces[placed_count % len(pieces)]
            if any(_try_park(area, door, piece, side_offset + dx, 1) for dx in (0, 0.5, -0.5)):
                placed_count += 1
    for door in doors if area.floor.placements else ():
        for index in range(2, 2 * int(max(area.box[2] - area.box[0], area.box[3] - area.box[1]))):
            if placed_count < count:
                side_offset = (index // 2) * (1 if index % 2 else -1)
                piece = pieces[placed_count % len(pieces)]
                if abs(side_offset) >= pitch and _try_park(
                    area, door, piece, side_offset, TURNING_CLEARANCE, gap
                ):
                    placed_count += 1
    return placed_count


def _try_park(
    area: PlacementArea,
    door: Opening,
    piece: KitPiece,
    side_offset: float,
    min_distance: float,
    side_gap: float = 0,
) -> bool:
    """Park `piece` facing `door`, `side_offset` from its axis, and return whether it fits.

    A non-zero `side_gap` keeps that gap beside it and extends its lane along the wall to the door.
    """
    floor = area.floor
    (x, y), (nx, ny), door_width = (
        door.midpoint,
        floor.compute_inward_normal(door),
        math.dist(*door.endpoints),
    )
    solid_width = max((right - left for left, _, right, _ in piece.solid_boxes), default=0)
    if door.kind == "bay" and solid_width > max(door_width, 2):
        return False
    grid = floor.grid
    room_depth = max(nx * (grid.left - x), nx * (grid.right - x), 0) + max(
        ny * (grid.top - y), ny * (grid.bottom - y), 0
    )
    spare_depth = room_depth - piece.depth
    preferred_distance = max(
        min_distance, min(spare_depth - REAR_CLEARANCE, spare_depth / 2, TURNING_CLEARANCE + 1)
    )
    rotation = compute_facing(-nx, -ny)
    for nose_distance in dict.fromkeys(
        (math.floor(preferred_distance) + 0.02, min_distance + 0.02)
    ):
        offset = nose_distance + piece.depth / 2
        position = x + nx * offset + ny * side_offset, y + ny * offset - nx * side_offset
        # The lane runs from the nose to the wall, and along the wall to the door.
        start = min(side_offset, 0) if side_gap else side_offset
        end = max(side_offset, 0) if side_gap else side_offset
        lane_offset, half_length = (start + end) / 2, (nose_distance - 0.01) / 2
        centre = x + nx * half_length + ny * lane_offset, y + ny * half_length - nx * lane_offset
        lane = compute_box_bounds(
            create_oriented_box(*centre, end - start + solid_width, nose_distance - 0.01, rotation)
        )
        parking_box = compute_box_bounds(
            create_oriented_box(*position, piece.width + 1.9 * side_gap, piece.depth, rotation)
        )
        if (
            _is_occupied(area, lane)
            or _is_occupied(area, parking_box)
            or not floor.contains_point(*centre)
        ):
            continue
        if area.try_place(piece, *position, rotation):
            floor.clearance_boxes.append(lane)
            floor.occupied_mask |= grid.rasterize_box(*lane) if floor.square_count > 60 else 0
            return True
    return False


def _is_occupied(area: PlacementArea, box: tuple[float, float, float, float]) -> bool:
    left, top, right, bottom = box
    return any(
        x0 < right and left < x1 and y0 < bottom and top < y1
        for (x0, y0, x1, y1), _ in area.floor.footprints
    )
