"""Division of a suite whose outline is not a rectangle into its hall and side rooms."""

import itertools
import math
import random
from collections.abc import Iterator, Sequence

import numpy as np
import shapely

from hullplan.geometry.polygons import buffer_mitred, convert_to_ring, find_single_polygon
from hullplan.geometry.rects import Rect

_MIN_HALF_WIDTH = 1.45  # in squares, of every part of a room
_MIN_DOOR_WIDTH = 2
_MAX_CUTS_TESTED = 14


def cut_side_room(
    hall: shapely.Polygon,
    area: int,
    entrances: Sequence[Sequence[shapely.Polygon]],
    rng: random.Random,
) -> tuple[shapely.Polygon, shapely.Polygon] | None:
    """Return what remains of `hall` and a side room of about `area`, or None if none fits.

    The hall keeps a wall wide enough for a door on one shape of each group in `entrances`.
    """
    cuts = sorted(_iter_corner_cuts(hall, area, rng))
    entrance_cuts = (
        (remainder, rect)
        for _, rect in cuts
        if (remainder := find_single_polygon(hall.difference(rect.to_polygon())))
        and all(_has_door_wall(remainder, group) for group in entrances)
    )
    for remainder, rect in itertools.islice(entrance_cuts, _MAX_CUTS_TESTED):
        side_room = find_single_polygon(hall.intersection(rect.to_polygon()))
        if side_room and _is_compact(side_room, 0.75) and _is_compact(remainder, 0.9):
            return remainder, side_room
    return None


def _iter_corner_cuts(
    hall: shapely.Polygon, area: int, rng: random.Random
) -> Iterator[tuple[float, Rect]]:
    """Yield (cost, rectangle) for cuts of about `area` from the corners of the hall's bounds."""
    bounds = Rect.from_points(convert_to_ring(hall))
    y, x = np.ogrid[bounds.slices]
    floor = np.asarray(shapely.contains_xy(hall, x + 0.5, y + 0.5))
    for x_sign, y_sign in itertools.product((1, -1), repeat=2):
        areas = floor[::y_sign, ::x_sign].cumsum(axis=0).cumsum(axis=1)
        corner_x, corner_y = bounds[1 - x_sign], bounds[2 - y_sign]
        for row, column in np.argwhere((areas >= 0.85 * area) & (areas <= 1.4 * area)).tolist():
            width, height = column + 1, row + 1
            leftovers = (bounds.width - width, bounds.height - height)
            if min(width, height) < 3 or any(0 < leftover < 3 for leftover in leftovers):
                continue
            cost = (
                2 * abs(math.log(areas[row, column] / area))
                + abs(math.log(width / height))
                + 0.7 * (1 - areas[row, column] / (width * height))
                + 0.4 * (min(width, height) == 3)
                - 0.4 * (0 in leftovers)
                + 0.3 * rng.random()
            )
            far_corner = (corner_x + x_sign * width, corner_y + y_sign * height)
            yield cost, Rect.from_corners((corner_x, corner_y), far_corner)


def _has_door_wall(room: shapely.Polygon, neighbours: Sequence[shapely.Polygon]) -> bool:
    walls = shapely.intersection(room.exterior, neighbours)
    return bool((shapely.length(walls) >= _MIN_DOOR_WIDTH - 1e-6).any())


def _is_compact(room: shapely.Polygon, min_fraction: float) -> bool:
    """Return whether `min_fraction` of `room` is one region that is three squares wide."""
    left, top, right, bottom = room.bounds
    width, length = sorted((right - left, bottom - top))
    interior = find_single_polygon(buffer_mitred(room, -_MIN_HALF_WIDTH))
    return (
        3 <= width >= length / 3.2
        and interior is not None
        and buffer_mitred(interior, _MIN_HALF_WIDTH).area >= min_fraction * room.area
    )
