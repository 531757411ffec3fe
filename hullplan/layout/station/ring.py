"""The floor that a level's corridors leave, as a cyclic sequence of slices.

Each side has one slice per square of the hub's wall, then a corner slice, which a radial wall can
halve. Any range of slices that crosses no corridor can be a room.
"""

import itertools
from functools import cache, lru_cache
from typing import Literal, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from hullplan.geometry.rects import DIRECTIONS
from hullplan.layout.station.circulation import CORRIDOR_WIDTH, Circulation, build_corridor_shapes
from hullplan.layout.station.outline import (
    compute_flat_radius,
    compute_side_point,
    compute_side_rect,
    get_side_extents,
)

SliceRangeTable = NDArray[np.float64]  # indexed [start, stop]

# Four samples a square measure areas exactly where walls are axis-aligned or at 45 degrees.
_SAMPLE_OFFSETS = np.array([(0.5, 0.1), (0.9, 0.5), (0.5, 0.9), (0.1, 0.5)])
_MIN_CORNER_WIDTH = 4  # of a corner slice


class _Slice(NamedTuple):
    """A part of the ring, in the coordinates of `side`, that extends outwards to the hull."""

    kind: Literal["column", "corner", "first_half", "second_half"]
    side: int
    offset: int  # of its anticlockwise edge
    distance: int  # of its inner edge


class SliceRing:
    """The slices of `circulation`, clockwise from `first_side`, with measurements of each range."""

    def __init__(self, circulation: Circulation, first_side: int) -> None:
        self.circulation = circulation
        radius = circulation.radius
        self.floor = circulation.outline - build_corridor_shapes(circulation).union
        x, y = _get_sample_points(radius)
        self.slices, labels = _label_slices(circulation, first_side)
        self.slice_count = count = len(self.slices)

        shapely.prepare(self.floor)
        is_floor = shapely.contains_xy(self.floor, x, y)
        is_inside = _get_outline_mask(circulation.outline, radius)
        is_whole_floor = is_floor.all(axis=0) & _get_whole_mask(circulation.outline, radius)
        is_whole_floor &= (labels == labels[0]).all(axis=0)
        is_corridor = np.asarray((is_inside & ~is_floor).all(axis=0))
        is_branch = is_corridor.copy()  # a spoke or a gallery
        is_branch[circulation.hub.translate(radius, radius).slices] = False
        floor_labels = labels[is_floor]
        areas = np.bincount(floor_labels, minlength=count) / 4

        def sum_ranges(weights: NDArray[np.generic] | int) -> SliceRangeTable:
            values = (weights * is_whole_floor).ravel()
            return _compute_range_sums(np.bincount(labels[0].ravel(), values, count))

        kinds = np.array([part.kind for part in self.slices])
        self.area = _compute_range_sums(areas)
        self.length = _compute_range_sums(np.ones(count))
        self.whole_area = sum_ranges(1)
        self.frontage = sum_ranges(_count_neighbours(is_corridor))
        self.branch_frontage = sum_ranges(_count_neighbours(is_branch))
        is_blocked = (areas == 0) & (kinds == "column")
        self.crosses_corridor = _compute_range_sums(is_blocked) > 0
        self.corner_count = _compute_range_sums(
            (areas > 0) * ((kinds == "corner") + (np.char.endswith(kinds, "half")) / 2)
        )
        self.outer_wall_length = [
            sum_ranges(x[0] * dx + y[1] * dy > radius - 1) for dx, dy in DIRECTIONS
        ]
        is_radial_cut = np.append(kinds == "second_half", False).astype(float)
        self.radial_wall_count = is_radial_cut[:, None] + is_radial_cut
        is_closed_cut = np.append(is_blocked | np.roll(is_blocked, 1), is_blocked[[0, -1]].any())
        is_closed_cut |= is_radial_cut > 0
        self.has_no_neighbour_door = is_closed_cut[:, None] & is_closed_cut

        # The bounding box of each range, as (-left, -top, right, bottom).
        extents = np.full((4, count + 1), -99.0)
        columns, rows = np.floor(x[is_floor]), np.floor(y[is_floor])
        for row, values in zip(extents, (-columns, -rows, columns + 1, rows + 1), strict=True):
            np.maximum.at(row, floor_labels + 1, values)
        bounds = np.maximum.accumulate(np.where(self.length > 0, extents[:, None], -99), axis=2)
        self.width, self.height = np.maximum(bounds[:2] + bounds[2:], 0)

    def get_middle_slice(self, side: int) -> int:
        """Return the index of the slice nearest the middle of `side`."""
        return min(
            range(self.slice_count),
            key=lambda index: (self.slices[index].side != side, abs(self.slices[index].offset)),
        )

    def merge_slices(self, start: int, stop: int) -> shapely.Geometry:
        """Return the floor of the slices from `start` to `stop` (exclusive)."""
        limit, parts = 3 * self.circulation.radius, []
        for (kind, side), group in itertools.groupby(self.slices[start:stop], lambda s: s[:2]):
            (_, _, u, v), *others = group
            if kind in ("column", "corner"):
                width = len(others) + 1 if kind == "column" else limit
                parts.append(compute_side_rect(side, (u, u + width), (v, v + limit)).to_polygon())
            else:
                third = (u, v + limit) if kind == "first_half" else (u + limit, v)
                corners = (u, v), (u + limit, v + limit), third
                parts.append(shapely.Polygon([compute_side_point(side, *c) for c in corners]))
        return (shapely.union_all(parts) & self.floor).simplify(0)


def _label_slices(
    circulation: Circulation, first_side: int
) -> tuple[list[_Slice], NDArray[np.intp]]:
    """Return the slices in clockwise order, and the slice index of each sample point."""
    x, y = _get_sample_points(circulation.radius)
    spans = [_compute_column_span(circulation, side) for side in range(4)]
    extents = get_side_extents(circulation.hub)
    slices: list[_Slice] = []
    labels = np.zeros(x.shape, np.intp)
    for side in ((first_side + step) % 4 for step in range(4)):
        dx, dy = DIRECTIONS[side]
        u, v = y * dx - x * dy, x * dx + y * dy
        (low, high), corner_distance = spans[side], -spans[(side + 1) % 4][0]
        is_column = (u > low) & (u < high) & (v > extents[side])
        labels[is_column] = len(slices) + np.floor(u[is_column]) - low
        slices += [_Slice("column", side, offset, extents[side]) for offset in range(low, high)]
        is_corner = (u > high) & (v > corner_distance)
        labels[is_corner] = len(slices)
        if circulation.chamfer:
            labels[is_corner & (u - high > v - corner_distance)] += 1
            slices.append(_Slice("first_half", side, high, corner_distance))
            slices.append(_Slice("second_half", side, high, corner_distance))
        else:
            slices.append(_Slice("corner", side, high, corner_distance))
    # A spoke divides the ring anyway, so the sequence starts there.
    shift = -spans[first_side][0] if first_side in circulation.spokes else 0
    return slices[shift:] + slices[:shift], (labels - shift) % len(slices)


def _compute_column_span(circulation: Circulation, side: int) -> tuple[int, int]:
    """Return the offsets at which the columns of `side` start and stop."""
    radius, extents = circulation.radius, get_side_extents(circulation.hub)
    # Beside the longer walls of an unchamfered hub, the columns continue into the corners.
    long_axis = int(circulation.hub.height > circulation.hub.width)
    is_extended = not circulation.chamfer and side % 2 == long_axis and extents[side] < radius
    max_offset = radius - _MIN_CORNER_WIDTH - CORRIDOR_WIDTH * bool(circulation.gallery_quadrants)
    if circulation.family == "cross":
        max_offset = min(max_offset, compute_flat_radius("cross", radius) - 3)

    def compute_limit(extent: int) -> int:
        if extent == radius:
            return max(1, max_offset)
        return max(extent, max_offset) if is_extended else extent - circulation.chamfer

    return -compute_limit(extents[side - 1]), compute_limit(extents[(side + 1) % 4])


@cache
def _get_sample_points(radius: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the x and y coordinates of the samples, indexed [sample, row, column]."""
    y, x = np.mgrid[-radius:radius, -radius:radius]
    return x + _SAMPLE_OFFSETS[:, 0, None, None], y + _SAMPLE_OFFSETS[:, 1, None, None]


@cache
def _get_outline_mask(outline: shapely.Polygon, radius: int) -> NDArray[np.bool_]:
    return np.asarray(shapely.contains_xy(outline, *_get_sample_points(radius)))


@cache
def _get_whole_mask(outline: shapely.Polygon, radius: int) -> NDArray[np.bool_]:
    """Return, for each square, whether all of it is inside `outline`."""
    y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    corners = np.asarray(shapely.intersects_xy(outline, x, y))
    return np.asarray(corners[1:, 1:] & corners[:-1, 1:] & corners[1:, :-1] & corners[:-1, :-1])


def _count_neighbours(mask: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Return, for each square, how many of its four neighbours are in `mask`."""
    padded = np.zeros((len(mask) + 2,) * 2, np.intp)
    padded[1:-1, 1:-1] = mask
    return padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:]


def _compute_range_sums(values: NDArray[np.generic]) -> SliceRangeTable:
    totals = np.concatenate([[0], np.cumsum(values, dtype=float)])
    return np.asarray(totals[None, :] - totals[:, None])


get_slice_ring = lru_cache(maxsize=256)(SliceRing)
