"""Placement of pieces away from walls: centrepieces, rings, rows and door markings.

Each `place_` function returns the number of pieces that it placed.
"""

import math
from collections.abc import Sequence

from hullplan.furnish.kit_steps import KitStep
from hullplan.furnish.pieces import KitPiece, compute_cos_sin, compute_half_extents, scale_piece
from hullplan.furnish.placement.areas import (
    BOW_ROTATION,
    LARGE_AREA_SQUARES,
    PlacementArea,
    compute_facing,
)
from hullplan.furnish.placement.floor import (
    LARGE_DISC_WIDTH,
    create_oriented_box,
    find_largest_rect,
)
from hullplan.geometry.grid import PLACEMENT_OVERHANG
from hullplan.geometry.oriented_boxes import compute_box_bounds
from hullplan.geometry.points import Box

MIN_FILL_AREA = 1.6  # a fill step does not leave one small piece on open floor
MAX_GROWN_FRACTION = 0.4  # of an area's width, for a centrepiece that may grow
ISLAND_CLEARANCE = 1.0  # half of it on each side
SPARSE_FRACTION = 0.17  # below this coverage, a failed row falls back to one piece
MAX_ROW_LENGTH = 6.2  # before a cross aisle
_AXIS_OFFSETS = (0, 0.5, -0.5, 1, -1, 1.5, -1.5)
# Sliding along one axis keeps a room's symmetry, so those moves come first.
CENTRE_OFFSETS = sorted(
    ((x, y) for x in _AXIS_OFFSETS for y in _AXIS_OFFSETS if abs(x) + abs(y) <= 2),
    key=lambda move: math.hypot(*move) + 0.6 * bool(move[0] * move[1]),
)

PieceSlot = tuple[KitPiece, float, float, float]


def _get_required_rotations(area: PlacementArea, step: KitStep) -> list[float]:
    """Return the rotation that `step.face` requires, or an empty list if it requires none."""
    return {"door": [area.facing_degrees], "fore": [float(BOW_ROTATION)]}.get(step.face or "", [])


def _list_rotations(area: PlacementArea, step: KitStep, piece: KitPiece) -> list[float]:
    """Return the rotations to try. By default, a piece lies along the length of its area."""
    if required := _get_required_rotations(area, step):
        return required
    if step.face == "askew":
        first = area.rng.randrange(360)
        return [(first + 47 * index) % 360 for index in range(4)]
    left, top, right, bottom = area.box
    half_width, half_depth = compute_half_extents(piece.width, piece.depth, area.facing_degrees)
    rotations = [area.facing_degrees, (area.facing_degrees + (90 if area.mirror else 270)) % 360]
    return (
        rotations[::-1]
        if (half_width - half_depth) * (right - left - bottom + top) < -0.3
        else rotations
    )


def _reserve_clearance(area: PlacementArea, slots: Sequence[PieceSlot]) -> None:
    """Reserve the aisles and the margin of the island in `slots` against later furniture."""
    if (
        area.square_count >= LARGE_AREA_SQUARES
        and slots
        and slots[0][0].width * slots[0][0].depth > 0.2
    ):
        boxes = [
            compute_box_bounds(
                create_oriented_box(
                    x,
                    y,
                    p.width + ISLAND_CLEARANCE,
                    p.depth + ISLAND_CLEARANCE,
                    0 if p.is_round else rotation,
                )
            )
            for p, x, y, rotation in slots
        ]
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        area.island_clearance = min(lefts), min(tops), max(rights), max(bottoms)
        area.floor.clearance_boxes.append(area.island_clearance)


def place_in_centre(
    area: PlacementArea, step: KitStep, pieces: Sequence[KitPiece], count: int
) -> int:
    """Place the first of `pieces` at or near the centre of `area`, as its centrepiece."""
    piece, (left, top, right, bottom) = pieces[0], area.box
    max_scale = MAX_GROWN_FRACTION * min(right - left, bottom - top) / max(piece.width, piece.depth)
    if (scale := round(min(step.grow, max_scale), 1)) > 1:
        piece = scale_piece(piece, scale)
    if piece.is_flat and area.centrepiece and area.centrepiece[0].is_flat:
        return 0
    rotations = [
        rotation
        for rotation in _list_rotations(area, step, piece)
        for half_width, half_depth in [
            compute_half_extents(piece.width, piece.depth, 0 if piece.is_round else rotation)
        ]
        if step.face == "askew" or (2 * half_width < right - left and 2 * half_depth < bottom - top)
    ]
    for dx, dy in CENTRE_OFFSETS[:5] if piece.is_flat else CENTRE_OFFSETS:
        for rotation in rotations:
            x, y = (left + right) / 2 + dx, (top + bottom) / 2 + dy
            if area.try_place(piece, x, y, rotation):
                area.centrepiece = piece, x, y, rotation
                _reserve_clearance(
                    area,
                    [] if piece.is_round and piece.width > LARGE_DISC_WIDTH else [area.centrepiece],
                )
                return 1
    return 0


def place_in_ring(
    area: PlacementArea, step: KitStep, pieces: Sequence[KitPiece], count: int
) -> int:
    """Place `count` pieces evenly round the last centrepiece, if at least half of them fit."""
    if not area.centrepiece or count < 2:
        return 0
    centrepiece, x, y, rotation = area.centrepiece
    if area.island_clearance in area.floor.clearance_boxes:
        area.floor.clearance_boxes.remove(area.island_clearance)
    inner_radius = max(centrepiece.width, centrepiece.depth) / 2 + (
        1 if step.gap is None else step.gap
    )
    inner_radius = max(
        inner_radius,
        math.hypot(centrepiece.width, centrepiece.depth) * (0.45 if centrepiece.is_round else 0.52),
    )
    slots: list[PieceSlot] = []
    for index in range(count):
        piece = pieces[index % len(pieces)]
        radius = inner_radius + piece.depth / 2
        bearing = round(rotation + 360 * (index + 0.5) / count, 3)
        cos, sin = compute_cos_sin(bearing)
        facing = bearing if step.face == "out" else bearing + 180
        slot = piece, x - sin * radius, y + cos * radius, facing % 360
        if area.floor.can_fit(*slot):
            slots.append(slot)
    # Opposite slots are kept or dropped together, so that the ring is symmetric.
    placed_slots = [
        slot for slot in slots if len(slots) == count or _has_opposite_slot(slot, slots, x, y)
    ]
    placed_slots = [
        slot for slot in placed_slots if 2 * len(placed_slots) >= count and area.try_place(*slot)
    ]
    for slot in placed_slots:
        _reserve_clearance(area, [slot])
    return len(placed_slots)


def _has_opposite_slot(slot: PieceSlot, slots: Sequence[PieceSlot], x: float, y: float) -> bool:
    return any(math.dist(other[1:3], (2 * x - slot[1], 2 * y - slot[2])) < 0.3 for other in slots)


def _compute_open_box(area: PlacementArea) -> Box:
    """Return the box of `area` without its furnished edges and the walkways along them."""
    floor, sides = area.floor, list(area.box)
    rasterize = floor.grid.rasterize_box

    def rasterize_side(side: int) -> int:
        box = list(sides)
        box[(side + 2) % 4] = box[side] + (1 if side < 2 else -1)
        return rasterize(*box)

    is_furnished = [False] * 4
    for side in (0, 1, 2, 3) * 5:
        strip_mask = rasterize_side(side)
        # Corners belong to the furniture of the next wall, so they do not count.
        occupied_count = (strip_mask & floor.occupied_mask).bit_count() - 2 * (
            strip_mask.bit_count() > 6
        )
        if strip_mask and occupied_count > 0.34 * strip_mask.bit_count():
            sides[side] += 1 if side < 2 else -1
            is_furnished[side] = True
    for side in range(4):
        extent = sides[side % 2 + 2] - sides[side % 2]
        if extent > 2 and (
            is_furnished[side] or extent >= 8 or rasterize_side(side) & floor.reserved_mask
        ):
            sides[side] += 1 if side < 2 else -1
    return sides[0], sides[1], sides[2], sides[3]


def _find_largest_clear_box(area: PlacementArea, box: Box) -> Box:
    """Return the largest part of `box` that is at least one square from all furniture."""
    floor, grid = area.floor, area.floor.grid
    clear_mask = (
        grid.rasterize_box(*box)
        & floor.interior_mask
        & ~grid.dilate(floor.occupied_mask)
        & ~floor.reserved_mask
    )
    return find_largest_rect(grid, clear_mask) if clear_mask else box


def _count_squares(length: float) -> int:
    return math.ceil(length - 2 * PLACEMENT_OVERHANG)


def _compute_line_centres(
    start: float, end: float, size: float, aisle: int, count: int
) -> list[float]:
    """Return `count` symmetric centres from `start` to `end`, with whole free squares between."""
    item_squares = _count_squares(size)
    slack = int(end - start) - count * item_squares - (count - 1) * aisle
    aisle += min(slack // (count + 1), 1)
    margin = (int(end - start) - count * item_squares - (count - 1) * aisle) // 2
    offsets = [
        margin + item_squares / 2 + index * (item_squares + aisle) for index in range(count // 2)
    ]
    middle = [(start + end) / 2] if count % 2 else []
    return (
        [start + offset for offset in offsets] + middle + [end - offset for offset in offsets[::-1]]
    )


def _compute_grid_slots(
    box: Box, step: KitStep, pieces: Sequence[KitPiece], count: int, rotation: float
) -> list[PieceSlot]:
    """Return the slots of about `count` pieces in rows within `box`, or none if no row fits."""
    left, top, right, bottom = box if rotation % 180 == 0 else (box[1], box[0], box[3], box[2])
    width, depth = max(p.width for p in pieces), max(p.depth for p in pieces)
    gap = 1 if step.gap is None else max(step.gap, 0.02)
    length, cross_aisle = right - left, max(1, int(gap))
    rows = int(bottom - top + step.aisle) // (_count_squares(depth) + step.aisle or 1)
    if gap >= 1:
        blocks, per_block = int(length + cross_aisle) // (_count_squares(width) + cross_aisle), 1
    else:
        blocks = math.ceil((length + 1) / (MAX_ROW_LENGTH + 2))
        per_block = int(((length + 1) // max(blocks, 1) - 1 + gap + 0.08) / (width + gap))
    if min(rows, blocks, per_block) < 1:
        return []
    # Shrink towards `count` in whole rows and blocks. A quota is a minimum, not a maximum.
    is_quota = step.n in ("beds", "seats")
    layouts = [
        (r, b, e)
        for r in range(1, rows + 1)
        for b in range(1, blocks + 1)
        for e in range(1, per_block + 1)
        if is_quota or r * b * e <= count
    ]
    rows, blocks, per_block = min(
        layouts,
        key=lambda s: (
            max(count - math.prod(s), 0),
            math.prod(s),
            abs(s[0] / rows - s[1] * s[2] / (blocks * per_block)),
        ),
    )
    pitch = width + gap
    columns = [
        block_centre + (index - (per_block - 1) / 2) * pitch
        for block_centre in _compute_line_centres(
            left, right, per_block * pitch - gap, cross_aisle, blocks
        )
        for index in range(per_block)
    ]
    slots = []
    for row, v in enumerate(_compute_line_centres(top, bottom, depth, step.aisle, rows)):
        for column, u in enumerate(columns):
            piece = pieces[(row + step.mix * (column + row * len(columns))) % len(pieces)]
            slots.append(
                (piece, u, v, rotation) if rotation % 180 == 0 else (piece, v, u, rotation)
            )
    return slots


def place_in_rows(
    area: PlacementArea, step: KitStep, pieces: Sequence[KitPiece], count: int
) -> int:
    """Place `pieces` in rows on the open floor, in the orientation that fits best."""
    box = _compute_open_box(area)
    rotations = _get_required_rotations(area, step) or [
        area.facing_degrees,
        (area.facing_degrees + 90) % 360,
    ]
    best_slots: list[PieceSlot] = []
    best_score = 0.0
    for bounds in dict.fromkeys((box, _find_largest_clear_box(area, box))):
        for rotation in rotations:
            candidates = _compute_grid_slots(bounds, step, pieces, count, rotation)
            if len(candidates) > best_score:
                slots = [slot for slot in candidates if area.floor.can_fit(*slot)]
                # A whole block looks better than a larger one with holes in it.
                score = len(slots) - 0.6 * (len(candidates) - len(slots))
                if slots and (score > best_score or not best_slots):
                    best_slots, best_score = slots, score
    if area.is_filling and sum(slot[0].covered_area for slot in best_slots) < MIN_FILL_AREA:
        return 0
    placed_count = 0
    for slot in best_slots:
        # A whole block of tables matters more than a few spare seats.
        placed_count += (placed_count < count or step.n == "seats") and area.try_place(*slot)
    _reserve_clearance(area, best_slots if placed_count else ())
    if (
        not placed_count
        and not area.is_filling
        and area.covered_area < SPARSE_FRACTION * area.square_count
    ):
        return place_in_centre(area, step, pieces, 1)
    return placed_count


def place_at_doors(
    area: PlacementArea, step: KitStep, pieces: Sequence[KitPiece], count: int
) -> int:
    """Place floor markings across the inside of each door that is not secret."""
    piece, placed_count = pieces[0], 0
    for door in area.floor.openings:
        if door.is_door and not door.secret:
            (x, y), (nx, ny) = door.midpoint, area.floor.compute_inward_normal(door)
            offset, copy_count = (
                0.3 + piece.depth / 2,
                max(1, int(math.dist(*door.endpoints) / piece.width)),
            )
            for index in range(copy_count):
                side_offset = (index - (copy_count - 1) / 2) * piece.width
                position = x + nx * offset + ny * side_offset, y + ny * offset - nx * side_offset
                placed_count += area.try_place(piece, *position, compute_facing(nx, ny))
    return placed_count
