"""Placement of cover on the bare floor that remains in a large furnished room."""

import math
import random
from collections.abc import Iterator
from functools import partial

from hullplan.furnish.halls.designs import HallDesign
from hullplan.furnish.halls.survey import MAX_BARE_SIDE, HallSurvey, find_largest_square
from hullplan.furnish.placement.floor import SymbolPlacement, expand_piece
from hullplan.furnish.placement.room import RoomFurnisher
from hullplan.geometry.grid import WalkableGrid
from hullplan.geometry.points import compute_bounds, compute_centred_box
from hullplan.geometry.rects import Rect

_STRIP_SIZES = ((5, 3), (3, 5))  # bare floor that is too narrow for a square, but still looks bare


def place_cover(
    furnisher: RoomFurnisher, survey: HallSurvey, design: HallDesign, rng: random.Random
) -> list[SymbolPlacement]:
    """Return a piece for the middle of each bare square of MAX_BARE_SIDE or more, and each strip.

    A ring of bare floor remains round each piece, so no route is blocked. Floor in front of a
    door gets a flat marking, and only if it exceeds MAX_BARE_SIDE.
    """
    grid, kits = survey.grid, furnisher.kits
    placements: list[SymbolPlacement] = []
    for bare_mask in survey.list_bare_masks(survey.space.features):
        while rect := next(_iter_bare_rects(grid, bare_mask), None):
            core = rect.expand(-1)
            short_side, long_side = sorted((core.width, core.height))
            is_approach = bool(grid.rasterize_box(*core) & survey.approach_mask)
            choices = f"{design.marking}>drain" if is_approach else design.cover
            names = kits.expand_choices(choices, furnisher.use, rng)
            if short_side < long_side:
                names = [variant for name in names for variant in (f"{name}&{name}", name)]
            fitting_pieces = (
                piece
                for piece in map(kits.get_piece, names)
                if min(piece.width, piece.depth) <= short_side
                and max(piece.width, piece.depth) <= long_side
            )
            piece = next(fitting_pieces, None)
            if not piece or (is_approach and short_side + 2 <= MAX_BARE_SIDE):
                bare_mask &= ~grid.rasterize_box(*core)
                continue
            frame = core if short_side < long_side else grid.bounds
            rotation = 90 * ((frame.width >= frame.height) == (piece.depth > piece.width))
            placements += expand_piece(piece, core.centre, rotation, False, rng)
            size = (piece.depth, piece.width) if rotation else (piece.width, piece.depth)
            bare_mask &= ~grid.rasterize_box(*compute_centred_box(core.centre, size))
    return placements


def _iter_bare_rects(grid: WalkableGrid, bare_mask: int) -> Iterator[Rect]:
    """Yield the largest square of `bare_mask` if it is large enough for cover, then strips."""
    side = max(find_largest_square(grid, bare_mask)[0], MAX_BARE_SIDE)
    for width, height in ((side, side), *_STRIP_SIZES):
        row_starts = corners = bare_mask
        for column in range(width):
            row_starts &= bare_mask >> column
        for row in range(height):
            corners &= row_starts >> row * grid.stride
        if corners:
            squares = grid.list_squares(corners)
            left, top, right, bottom = compute_bounds(squares)
            middle = (left + right) / 2, (top + bottom) / 2
            x, y = min(squares, key=partial(math.dist, middle))
            yield Rect(x, y, x + width, y + height)
