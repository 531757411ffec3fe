"""Fill the unused space of a deck with tanks, machinery and crawlways."""

import random

import numpy as np
import shapely
from numpy.lib.stride_tricks import sliding_window_view
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.polygons import (
    compute_even_positions,
    create_bevelled_box,
    create_disc,
    create_vertical_lines,
)
from hullplan.geometry.rects import Rect
from hullplan.layout.ship.exterior.canvas import ArtLayer, ShipCanvas

_BLOCK_SIZES = ((6, 3), (4, 4), (3, 3), (5, 2), (2, 4), (3, 2), (2, 2), (4, 1), (1, 3), (2, 1))


def draw_inboard_art(unused: BaseGeometry, rng: random.Random) -> list[ArtLayer]:
    """Return the layers of machinery on the whole squares of `unused`."""
    canvas = ShipCanvas(rng, is_mirrored=False)
    _, _, right, bottom = map(int, unused.bounds)
    y, x = np.mgrid[: bottom + 6, : right + 6]
    shapely.prepare(unused)
    free_mask = np.logical_and.reduce(
        [shapely.contains_xy(unused, x + i, y + j) for i in (0.1, 0.9) for j in (0.1, 0.9)]
    )
    for width, depth in _BLOCK_SIZES:
        while len(
            positions := np.argwhere(
                sliding_window_view(free_mask, (depth, width)).all(axis=(2, 3))
            )
        ):
            top, left = positions[0].tolist()
            block = Rect(left, top, left + width, top + depth)
            free_mask[block.slices] = False
            _draw_machinery(canvas, block)
    return canvas.layers


def draw_lift_trunks(lift_shafts: list[Rect]) -> list[ArtLayer]:
    """Return the layers of the lifts that pass a deck without stopping."""
    canvas = ShipCanvas(random.Random(0), is_mirrored=False)
    for left, top, right, bottom in lift_shafts:
        canvas.add("metal", shapely.box(left + 0.1, top + 0.1, right - 0.1, bottom - 0.1))
        canvas.add("dark", shapely.box(left + 0.3, top + 0.3, right - 0.3, bottom - 0.3))
        cross = [
            ((left + 0.3, a), (right - 0.3, b))
            for a, b in ((top + 0.3, bottom - 0.3), (bottom - 0.3, top + 0.3))
        ]
        canvas.add("bar", shapely.MultiLineString(cross))
    return canvas.layers


def _draw_machinery(canvas: ShipCanvas, block: Rect) -> None:
    left, top, right, bottom = (a + b for a, b in zip(block, (0.2, 0.2, -0.2, -0.2), strict=True))
    x, y = block.centre
    if min(block.width, block.height) == 1:
        canvas.add("metal", shapely.box(left, top, right, bottom))
        rungs = [
            ((left, centre_y), (right, centre_y))
            for centre_y in compute_even_positions(top, bottom, 0.22)
        ]
        vertical_rungs = create_vertical_lines(
            compute_even_positions(left, right, 0.22), top, bottom
        )
        canvas.add("line", vertical_rungs if block.width > 1 else shapely.MultiLineString(rungs))
    elif block.width >= block.height and canvas.rng.random() < 0.65:
        canvas.draw_tank(left, right, y, (bottom - top) / 2)
    elif canvas.rng.random() < 0.5:
        _draw_manifold(canvas, left, top, right, bottom)
    else:
        canvas.add("panel", create_bevelled_box(left, top, right, bottom, 0.25))
        radius = min(right - left, bottom - top) * 0.33
        for centre_y in (
            compute_even_positions(top - radius, bottom + radius, 2.3 * radius)
            if block.height > block.width
            else [y]
        ):
            canvas.add("dark", create_disc(x, centre_y, radius))
            canvas.add("metal", create_disc(x, centre_y, radius * 0.4))
        if block.width > block.height:
            xs = [
                *compute_even_positions(left, x - radius, 0.2),
                *compute_even_positions(x + radius, right, 0.2),
            ]
            canvas.add("line", create_vertical_lines(xs, top + 0.3, bottom - 0.3))


def _draw_manifold(
    canvas: ShipCanvas, left: float, top: float, right: float, bottom: float
) -> None:
    """Draw pipes between two headers, each with a valve."""
    for x in compute_even_positions(left - 0.2, right + 0.2, 0.55):
        canvas.add("body", shapely.box(x - 0.15, top, x + 0.15, bottom))
        canvas.add("paint", create_disc(x, canvas.rng.uniform(top + 0.6, bottom - 0.6), 0.21))
    for y in (top, bottom - 0.4):
        canvas.add("metal", create_bevelled_box(left, y, right, y + 0.4, 0.1))
