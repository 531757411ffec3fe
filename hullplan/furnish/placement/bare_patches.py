"""Placement of islands on the patches of bare floor that other steps have left."""

from collections.abc import Sequence

from hullplan.furnish.kit_steps import KitStep
from hullplan.furnish.pieces import KitPiece, scale_piece
from hullplan.furnish.placement.areas import PlacementArea
from hullplan.geometry.grid import WalkableGrid
from hullplan.geometry.points import Box

MIN_PATCH_SIDE = 3  # one square for an island, and a walkway on each side
MAX_PATCH_COUNT = 8
SOLID_OVERHANG = 0.08  # by which an island may exceed the squares inside its walkway
SEAT_OVERHANG = 0.9  # the same for one with seats, which are stepped over


def place_on_bare_patches(area: PlacementArea, step: KitStep, choices: Sequence[KitPiece]) -> None:
    """Put the first of `choices` that fits on each bare patch of `area`, largest patch first."""
    floor, grid = area.floor, area.floor.grid
    search_mask = grid.rasterize_box(*area.box) if area.is_part else floor.interior_mask
    for _ in range(MAX_PATCH_COUNT):
        patch = _find_largest_patch(grid, search_mask & floor.reachable_mask & ~floor.occupied_mask)
        if not patch or area.covered_area >= step.upto * area.square_count:
            return
        if not any(_try_place_on_patch(area, step, piece, patch) for piece in choices):
            left, top, right, bottom = patch
            search_mask &= ~grid.rasterize_box(left + 1, top + 1, right - 1, bottom - 1)


def _find_largest_patch(grid: WalkableGrid, mask: int) -> Box | None:
    """Return the largest rectangle in `mask` with sides of at least MIN_PATCH_SIDE, or None."""
    best_box, best_area, height = None, 0, 1
    while mask := mask & mask >> grid.stride:
        # `mask` holds the squares that start a column of `height` squares.
        starts, width, height = mask, 1, height + 1
        while longer_starts := starts & starts >> 1:
            starts, width = longer_starts, width + 1
        if min(width, height) >= MIN_PATCH_SIDE and width * height > best_area:
            row, column = divmod(starts.bit_length() - 1, grid.stride)
            left, top = grid.left + column, grid.top + row
            best_box, best_area = (left, top, left + width, top + height), width * height
    return best_box


def _try_place_on_patch(area: PlacementArea, step: KitStep, piece: KitPiece, patch: Box) -> bool:
    """Place `piece` along `patch`, inside a walkway and enlarged by up to `step.grow`."""
    left, top, right, bottom = patch
    overhang = SEAT_OVERHANG if piece.seats else SOLID_OVERHANG
    short_side, long_side = sorted((right - left - 2 + overhang, bottom - top - 2 + overhang))
    max_scale = min(
        short_side / min(piece.width, piece.depth), long_side / max(piece.width, piece.depth)
    )
    if max_scale < 1:
        return False
    if (scale := int(min(step.grow, max_scale) * 20) / 20) > 1:
        piece = scale_piece(piece, scale)
    rotation = 0 if (piece.width >= piece.depth) == (right - left >= bottom - top) else 90
    x, y = (left + right) / 2, (top + bottom) / 2
    return any(
        area.try_place(piece, x + dx, y + dy, rotation)
        for dx, dy in ((0, 0), (0.5, 0), (-0.5, 0), (0, 0.5), (0, -0.5))
    )
