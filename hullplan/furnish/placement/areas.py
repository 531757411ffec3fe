"""The walls of a space, and the division of a large room into areas that are furnished apart."""

import itertools
import math
import random
from collections.abc import Callable

from msgspec import Struct

from hullplan.furnish.pieces import KitPiece
from hullplan.furnish.placement.floor import FloorOccupancy
from hullplan.geometry.grid import list_ring_edges
from hullplan.geometry.points import Box, Point

MIN_CHORD_LENGTH = 1.35  # curved walls are furnished along chords of at least this length
MIN_AREA = 12
BOW_ROTATION = 90  # of a piece with its back to a ship's bow, which is east
_MIN_UNSPLIT_FRACTION = 0.85  # a box with this much floor in it stays one area
LARGE_AREA_SQUARES = 36  # from this size, an area keeps its islands apart
MIN_TWO_AREAS, MIN_THREE_AREAS, MAX_BAND_AREA = 105, 210, 100  # squares


class PlacementWall(Struct):
    """A segment from (x, y) along the unit vector (dx, dy), with the room towards (-dy, dx)."""

    x: float
    y: float
    dx: float
    dy: float
    length: float
    rotation_degrees: float  # of a piece with its back to this wall
    is_alcove: bool
    furnished_length: float = 0
    sagitta: float = 0  # how far the curve that this chord stands for recedes behind it

    def compute_point(self, distance: float, offset: float) -> Point:
        """Return the point `distance` along the wall and `offset` into the room."""
        return (
            self.x + self.dx * distance - self.dy * offset,
            self.y + self.dy * distance + self.dx * offset,
        )

    def project_box(self, box: Box) -> Box:
        """Return the bounds of `box` in wall coordinates: along the wall, and into the room."""
        left, top, right, bottom = box
        x, y = (left + right) / 2 - self.x, (top + bottom) / 2 - self.y
        half_w, half_h, dx, dy = (right - left) / 2, (bottom - top) / 2, self.dx, self.dy
        u, v = x * dx + y * dy, y * dx - x * dy
        half_u, half_v = abs(half_w * dx) + abs(half_h * dy), abs(half_w * dy) + abs(half_h * dx)
        return u - half_u, v - half_v, u + half_u, v + half_v


class PlacementArea(Struct):
    """A part of a room that one arrangement fills."""

    floor: FloorOccupancy
    box: Box
    walls: list[PlacementWall]
    square_count: int
    facing_degrees: float  # rotation of a piece with its back to the far wall
    is_outdoors: Callable[[float, float], bool]
    mirror: bool
    divider: PlacementWall | None = None  # the line between a side area and the main one
    target_capacity: int = 0  # the room's beds or seats once this area is done
    covered_area: float = 0
    is_part: bool = False  # it is not the whole room
    is_filling: bool = False  # the arrangement is done; only fill steps remain
    island_clearance: Box | None = None  # kept clear round the last island
    centrepiece: tuple[KitPiece, float, float, float] | None = (
        None  # last centrepiece, x, y, rotation
    )

    @property
    def rng(self) -> random.Random:
        return self.floor.rng

    def try_place(
        self, piece: KitPiece, x: float, y: float, rotation: float, front_clearance: float = 0
    ) -> bool:
        """Place `piece` and count its area if it fits. Return whether it was placed."""
        is_placed = self.floor.try_place(piece, x, y, rotation, self.mirror, front_clearance)
        if is_placed:
            self.covered_area += piece.covered_area
        return is_placed


def compute_facing(x: float, y: float) -> float:
    """Return the rotation, in degrees, of a piece whose front points along (`x`, `y`)."""
    return round(math.degrees(math.atan2(-x, y)), 3) % 360


def normalize_outline(floor: FloorOccupancy) -> list[Point]:
    """Return the outline of `floor`, clockwise on the page and without collinear points."""
    ring = list(floor.space.outline)
    if sum(ax * by - bx * ay for (ax, ay), (bx, by) in floor.edges) < 0:
        ring.reverse()
    return [
        point for index, point in enumerate(ring) if abs(_compute_corner_cross(ring, index)) > 1e-6
    ]


def _compute_corner_cross(ring: list[Point], index: int) -> float:
    """Return the cross product at corner `index` of a clockwise `ring`: positive if convex."""
    (ax, ay), (bx, by), (cx, cy) = (ring[(index + step) % len(ring)] for step in (-1, 0, 1))
    return (bx - ax) * (cy - by) - (by - ay) * (cx - bx)


def _build_walls(ring: list[Point]) -> list[PlacementWall]:
    """Return the walls of a clockwise `ring`, with short edges of curves merged into chords."""
    edges = list_ring_edges(ring)
    lengths = [math.dist(a, b) for a, b in edges]
    walls: list[PlacementWall] = []
    start = None
    for index, (a, b) in enumerate(edges):
        next_index = (index + 1) % len(ring)
        start = start or a
        length = math.dist(start, b)
        if length < MIN_CHORD_LENGTH and max(lengths[index], lengths[next_index]) < 0.99:
            continue
        dx, dy = (b[0] - start[0]) / length, (b[1] - start[1]) / length
        is_alcove = (
            max(lengths[index - 1], lengths[next_index]) < 1.5
            and _compute_corner_cross(ring, index - 1) < 0 < _compute_corner_cross(ring, index)
            and _compute_corner_cross(ring, next_index + 1)
            < 0
            < _compute_corner_cross(ring, next_index)
        )
        wall = PlacementWall(*start, dx, dy, length, compute_facing(-dy, dx), is_alcove)
        wall.sagitta = max((a[0] - start[0]) * dy - (a[1] - start[1]) * dx, 0)
        walls.append(wall)
        start = None
    return walls


def _clip_wall(wall: PlacementWall, box: Box) -> PlacementWall | None:
    """Return the part of `wall` that borders `box`, or None. A slanted wall is never cut."""
    start, min_offset, end, max_offset = wall.project_box(box)
    if wall.rotation_degrees % 90:
        (x, y), (left, top, right, bottom) = wall.compute_point(wall.length / 2, 0.1), box
        return wall if left <= x < right and top <= y < bottom else None
    start, end = max(start, 0), min(end, wall.length)
    if not min_offset <= 0.1 < max_offset or end - start < 0.9:
        return None
    return PlacementWall(
        *wall.compute_point(start, 0),
        wall.dx,
        wall.dy,
        end - start,
        wall.rotation_degrees,
        wall.is_alcove,
    )


def _compute_box_area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def _split_at_concave_corners(floor: FloorOccupancy, ring: list[Point], box: Box) -> list[Box]:
    """Return `box` split at the concave corners of `ring`, largest part first."""
    left, top, right, bottom = box
    if (
        floor.grid.rasterize_box(*box) & floor.interior_mask
    ).bit_count() >= _MIN_UNSPLIT_FRACTION * _compute_box_area(box):
        return [box]
    for index, (x, y) in enumerate(ring):
        x, y = round(x), round(y)
        if left < x < right and top < y < bottom and _compute_corner_cross(ring, index) < 0:
            cuts = (
                ((left, top, x, bottom), (x, top, right, bottom)),
                ((left, top, right, y), (left, y, right, bottom)),
            )
            halves = max(
                ([_trim_box(floor, half) for half in cut] for cut in cuts),
                key=lambda pair: max(map(_compute_box_area, pair)),
            )
            parts = [
                part for half in halves for part in _split_at_concave_corners(floor, ring, half)
            ]
            return sorted(parts, key=_compute_box_area, reverse=True)
    return [box]


def _trim_box(floor: FloorOccupancy, box: Box) -> Box:
    """Return `box` without the outer rows and columns that contain no floor."""
    left, top, right, bottom = box
    rasterize, interior_mask = floor.grid.rasterize_box, floor.interior_mask
    while left < right and not rasterize(left, top, left + 1, bottom) & interior_mask:
        left += 1
    while left < right and not rasterize(right - 1, top, right, bottom) & interior_mask:
        right -= 1
    while top < bottom and not rasterize(left, top, right, top + 1) & interior_mask:
        top += 1
    while top < bottom and not rasterize(left, bottom - 1, right, bottom) & interior_mask:
        bottom -= 1
    return left, top, right, bottom


def _split_into_bands(box: Box, rng: random.Random) -> list[Box]:
    """Return the main area of `box`, then any side areas at one or both of its ends."""
    left, top, right, bottom = box
    if bottom - top > right - left:
        return [(b, a, d, c) for a, b, c, d in _split_into_bands((top, left, bottom, right), rng)]
    box_area, length = _compute_box_area(box), right - left
    if box_area < MIN_TWO_AREAS:
        return [box]
    if box_area < MIN_THREE_AREAS:
        band_width = max(5, round(length * 0.38))
        if rng.random() < 0.5:
            return [(left + band_width, top, right, bottom), (left, top, left + band_width, bottom)]
        return [(left, top, right - band_width, bottom), (right - band_width, top, right, bottom)]
    band_width = max(5, round(length * 0.29))
    boxes = [(left + band_width, top, right - band_width, bottom)]
    for start in (left, right - band_width):
        cuts = (
            [top, (top + bottom) // 2, bottom]
            if band_width * (bottom - top) > MAX_BAND_AREA
            else [top, bottom]
        )
        boxes += [(start, a, start + band_width, b) for a, b in itertools.pairwise(cuts)]
    return boxes


def _find_divider(side: Box, main: Box) -> PlacementWall | None:
    """Return the edge of `side` that `main` touches, less a walkway at each end, or None."""
    left, top, right, bottom = side
    for x, y, dx, dy, length, is_touching in (
        (left, top, 1, 0, right - left, top == main[3]),
        (right, top, 0, 1, bottom - top, right == main[0]),
        (right, bottom, -1, 0, right - left, bottom == main[1]),
        (left, bottom, 0, -1, bottom - top, left == main[2]),
    ):
        if is_touching and length >= 7 and min(right - left, bottom - top) >= 6:
            return PlacementWall(
                x + 2 * dx, y + 2 * dy, dx, dy, length - 4, compute_facing(-dy, dx), False
            )
    return None


def build_areas(
    floor: FloorOccupancy, divide: bool, is_outdoors: Callable[[float, float], bool]
) -> tuple[PlacementArea, list[PlacementArea]]:
    """Return the whole room as one area, and its parts with the main one first.

    The only part is the whole room unless `divide` is true and the room is large.
    """
    grid, rng, ring = floor.grid, floor.rng, normalize_outline(floor)
    walls = _build_walls(ring)
    doors = [o for o in floor.openings if o.kind != "window" and not o.secret]
    door = max(doors, key=lambda o: math.dist(*o.endpoints), default=None)
    x, y = floor.compute_inward_normal(door) if door else (0, -1)
    facing = round(compute_facing(-x, -y) / 90) % 4 * 90
    rectangles = _split_at_concave_corners(
        floor, ring, (grid.left, grid.top, grid.right, grid.bottom)
    )
    room_area = round(sum(ax * by - bx * ay for (ax, ay), (bx, by) in list_ring_edges(ring)) / 2)
    whole_room = PlacementArea(
        floor, rectangles[0], walls, room_area, facing, is_outdoors, rng.random() < 0.5
    )
    whole_room.target_capacity = floor.space.people
    if not divide or floor.space.dome or floor.square_count < 50:
        return whole_room, [whole_room]
    boxes = [
        band
        for box in rectangles
        if _compute_box_area(box) >= MIN_AREA
        for band in _split_into_bands(box, rng)
    ]
    if len(boxes) < 2:
        return whole_room, [whole_room]
    parts = []
    for box in boxes:
        area_walls = [clipped_wall for wall in walls if (clipped_wall := _clip_wall(wall, box))]
        square_count = (grid.rasterize_box(*box) & floor.interior_mask).bit_count()
        # The far wall of an area must be one that it has.
        rotations = [
            wall.rotation_degrees
            for wall in sorted(area_walls, key=lambda w: -w.length)
            if not wall.rotation_degrees % 90
        ]
        rotation = facing if facing in rotations or not rotations else rotations[0]
        parts.append(
            PlacementArea(
                floor, box, area_walls, square_count, rotation, is_outdoors, whole_room.mirror
            )
        )
    for part in parts:
        part.is_part = True
    for part in parts[1:]:
        part.divider = _find_divider(part.box, boxes[0])
    return whole_room, parts
