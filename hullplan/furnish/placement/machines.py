"""Placement of a machine that fills its room, and of the pipes and cables that join machines."""

import math
from collections.abc import Iterator, Sequence

from hullplan.furnish.kit_steps import KitStep
from hullplan.furnish.kits import MIN_SCALE
from hullplan.furnish.pieces import KitPiece, scale_piece
from hullplan.furnish.placement.areas import PlacementArea
from hullplan.furnish.placement.fitted_runs import build_fitted_piece
from hullplan.furnish.placement.floor import FloorOccupancy
from hullplan.furnish.placement.islands import place_in_centre
from hullplan.furnish.symbols.fitted import WALL_GAP, EndOverhang, FittedShape, load_fitted_styles
from hullplan.geometry.grid import find_scanline_crossings
from hullplan.geometry.points import Box

DEFAULT_SPAN = 0.72  # of the area's shorter side
MAX_MACHINE_SCALE = 2.4
MIN_WALKWAY_WIDTH = 1
MIN_SOURCE_SIDE = 0.85  # of a piece from which a link starts
MIN_TARGET_AREA = 0.55  # of a piece at which it ends
MIN_LINK_LENGTH, MAX_LINK_LENGTH, MAX_SOLID_LINK_LENGTH = 0.3, 6.5, 3
LANE_PITCH = 1.7  # between the links that leave one side of a machine
MAX_HIDDEN_LENGTH = 3  # of a link's art, which runs to the middle of the machine at its end
LINK_GAP = 0.01


def place_machine(
    area: PlacementArea, step: KitStep, pieces: Sequence[KitPiece], count: int
) -> int:
    """Place the first of `pieces` as the centrepiece, scaled to `step.span` of `area`."""
    piece, (left, top, right, bottom) = pieces[0], area.box
    side, piece_size = min(right - left, bottom - top), max(piece.width, piece.depth)
    max_size = min((step.span or DEFAULT_SPAN) * side + 0.5, side - 2 * MIN_WALKWAY_WIDTH)
    # A size in whole squares wastes no part of a square that it blocks.
    for size in range(int(min(max_size, MAX_MACHINE_SCALE * piece_size)), 0, -1):
        scale = math.floor(size / piece_size * 100) / 100
        if scale >= MIN_SCALE and place_in_centre(area, step, [scale_piece(piece, scale)], 1):
            return 1
    return 0


def place_links(area: PlacementArea, step: KitStep, style_name: str) -> bool:
    """Join the machines of `area` to the equipment or wall opposite, largest machine first.

    Return whether any link was placed.
    """
    floor, width = area.floor, load_fitted_styles()[style_name].depth
    remaining_count = count = step.n if isinstance(step.n, int) else 4
    left, top, right, bottom = area.box
    sources = [
        box
        for box, shape in floor.footprints
        if not shape
        and min(box[2] - box[0], box[3] - box[1]) >= MIN_SOURCE_SIDE
        and left <= (box[0] + box[2]) / 2 <= right
        and top <= (box[1] + box[3]) / 2 <= bottom
    ]
    for source in sorted(sources, key=lambda box: (box[0] - box[2]) * (box[3] - box[1])):
        for axis, sign, lane in _iter_lanes(source):
            if remaining_count and _try_link(area, style_name, width, source, axis, sign, lane):
                remaining_count -= 1
    return remaining_count < count


def _iter_lanes(source: Box) -> Iterator[tuple[int, int, float]]:
    """Yield the axis (0 is x), the sign and the other coordinate of each way out of `source`."""
    for axis in (0, 1):
        low, high = source[1 - axis], source[3 - axis]
        count = max(1, int((high - low) / LANE_PITCH))
        for index in range(count):
            for sign in (-1, 1):
                yield axis, sign, round(low + (index + 0.5) * (high - low) / count, 3)


def _measure_wall_distance(
    floor: FloorOccupancy, origin: float, axis: int, sign: int, lane: float
) -> float:
    edges = [(a[::-1], b[::-1]) for a, b in floor.edges] if axis else floor.edges
    distances = (sign * (value - origin) for value in find_scanline_crossings(edges, lane))
    return min((distance for distance in distances if distance > 0), default=0)


def _try_link(
    area: PlacementArea,
    style_name: str,
    width: float,
    source: Box,
    axis: int,
    sign: int,
    lane: float,
) -> bool:
    """Place a link from `source` along `lane` to what it meets first. Return whether it fits."""
    floor, origin = area.floor, source[axis + 1 + sign]
    wall_distances = [
        _measure_wall_distance(floor, origin, axis, sign, lane + side * width / 2)
        for side in (-1, 1)
    ]
    slant = abs(wall_distances[0] - wall_distances[1])
    distance = min(wall_distances) - WALL_GAP * (1 + slant / width)
    overhang, is_target_valid = min(wall_distances) - distance + slant / 2, slant < 1.1 * width
    for box, shape in floor.footprints:
        low, high = box[1 - axis] - lane, box[3 - axis] - lane
        near, far = sorted((sign * (box[axis] - origin), sign * (box[axis + 2] - origin)))
        if low < width / 2 and high > -width / 2 and far > LINK_GAP and near < distance:
            distance, overhang = near, min(MAX_HIDDEN_LENGTH, (far - near) / 2)
            is_target_valid = (
                not shape
                and min(-low, high) >= width / 2
                and (high - low) * (far - near) >= MIN_TARGET_AREA
            )
    length = math.floor((distance - 2 * LINK_GAP) * 100) / 100
    is_flat = load_fitted_styles()[style_name].bulk == "flat"
    max_length = MAX_LINK_LENGTH if is_flat else MAX_SOLID_LINK_LENGTH
    if not is_target_valid or not MIN_LINK_LENGTH <= length <= max_length:
        return False
    centre = origin + sign * distance / 2
    x, y = (lane, centre) if axis else (centre, lane)
    half_x, half_y = (width / 2, length / 2) if axis else (length / 2, width / 2)
    left, top, right, bottom = x - half_x, y - half_y, x + half_x, y + half_y
    if floor.grid.rasterize_box(left, top, right, bottom) & floor.reserved_mask or any(
        x0 < right and left < x1 and y0 < bottom and top < y1
        for x0, y0, x1, y1 in floor.window_boxes
    ):
        return False
    hidden_length = min(MAX_HIDDEN_LENGTH, (source[axis + 2] - source[axis]) / 2)
    ends = (EndOverhang(hidden_length, hidden_length), EndOverhang(overhang, overhang))
    piece = build_fitted_piece(FittedShape(style_name, length, width, *ends))
    # A solid link crosses the clearances of the machines that it joins.
    clearance_boxes, floor.clearance_boxes = floor.clearance_boxes, []
    is_placed = floor.try_place(piece, x, y, 90.0 * axis + (0 if sign > 0 else 180))
    floor.clearance_boxes = clearance_boxes
    area.covered_area += piece.covered_area * is_placed
    return is_placed
