"""Placement of clutter beside the furniture of a room."""

from collections.abc import Sequence

from msgspec.structs import replace

from hullplan.furnish.pieces import KitPiece, build_piece, compute_half_extents
from hullplan.furnish.placement.areas import PlacementArea
from hullplan.geometry.points import Box

MAX_SIDE_DISTANCE = 0.3  # from the side of an area to furniture that stands against it
MIN_ANCHOR_AREA = 0.45  # of a piece that attracts clutter
MAX_SKEW_DEGREES = 14
ATTEMPT_COUNT = 14


def place_clutter(area: PlacementArea, piece: KitPiece) -> bool:
    """Place `piece` askew beside furniture, and return whether it was placed.

    A group that does not fit is reduced to its first member.
    A piece that is stepped over may use standing room, but no square of a door or a connector.
    """
    anchors = _list_anchors(area)
    if anchors:
        walkable_piece = replace(piece, is_flat=not piece.solid_boxes)
        if any(_try_place_beside(area, walkable_piece, anchors) for _ in range(ATTEMPT_COUNT)):
            return True
    return len(piece.members) > 1 and place_clutter(area, build_piece(piece.members[:1]))


def _list_anchors(area: PlacementArea) -> list[Box]:
    """Return the boxes of the solid furniture of `area`; of that by its sides, if there is any."""
    floor, (left, top, right, bottom) = area.floor, area.box
    boxes = [
        box
        for box, shape in floor.footprints
        if not shape
        and (box[2] - box[0]) * (box[3] - box[1]) >= MIN_ANCHOR_AREA
        and (
            not area.is_part
            or (box[0] < right and left < box[2] and box[1] < bottom and top < box[3])
        )
        and floor.grid.rasterize_box(*box) & floor.interior_mask & ~floor.reachable_mask
    ]
    side_boxes = [
        box
        for box in boxes
        if min(box[0] - left, box[1] - top, right - box[2], bottom - box[3]) < MAX_SIDE_DISTANCE
    ]
    return side_boxes or boxes


def _try_place_beside(area: PlacementArea, piece: KitPiece, anchors: Sequence[Box]) -> bool:
    floor, rng = area.floor, area.rng
    (left, top, right, bottom), side = rng.choice(anchors), rng.randrange(4)
    rotation = (90 * side + rng.randint(-MAX_SKEW_DEGREES, MAX_SKEW_DEGREES)) % 360
    half_x, half_y = compute_half_extents(piece.width, piece.depth, rotation)
    x, y = rng.uniform(left, right), rng.uniform(top, bottom)
    x, y = (
        (x, bottom + half_y + 0.02),
        (left - half_x - 0.02, y),
        (x, top - half_y - 0.02),
        (right + half_x + 0.02, y),
    )[side]
    mask = floor.grid.rasterize_box(x - half_x, y - half_y, x + half_x, y + half_y)
    if mask & floor.reserved_mask or not mask & floor.interior_mask:
        return False
    return area.try_place(piece, x, y, rotation)
