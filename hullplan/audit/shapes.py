"""Vectorized geometry, which keeps the audit fast enough to run on every roll."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from hullplan.geometry.points import Point
from hullplan.model.site import Connector

GeometryArray = NDArray[Any]  # of shapely geometries
FloatArray = NDArray[np.float64]
IndexArray = NDArray[np.intp]

TOLERANCE = 0.01  # rounding in a saved file, as a length or an area


def flatten_points(paths: Sequence[Sequence[Point]]) -> tuple[FloatArray, IndexArray]:
    """Return all the points of `paths`, and the path index of each."""
    numbers = np.fromiter(chain.from_iterable(chain.from_iterable(paths)), float)
    sizes = np.fromiter(map(len, paths), np.intp)
    return numbers.reshape(-1, 2), np.repeat(np.arange(len(paths)), sizes)


def build_polygons(rings: Sequence[Sequence[Point]]) -> GeometryArray:
    points, ring_indices = flatten_points(rings)
    return np.asarray(shapely.polygons(shapely.linearrings(points, indices=ring_indices)), object)


def build_lines(paths: Sequence[Sequence[Point]]) -> GeometryArray:
    points, path_indices = flatten_points(paths)
    return np.asarray(shapely.linestrings(points, indices=path_indices), object)


def build_connector_boxes(connectors: Sequence[Connector]) -> GeometryArray:
    return np.array([connector.to_polygon() for connector in connectors], object)


def find_uncovered(
    geometries: GeometryArray, containers: Any, tolerance: float = TOLERANCE
) -> IndexArray:
    """Return the indices of the `geometries` more than `tolerance` outside their containers.

    `containers` is a parallel array, or one geometry for all.
    """
    shapely.prepare(containers)
    candidates = np.flatnonzero(~shapely.covers(containers, geometries))
    if not len(candidates):
        return candidates
    # Buffering is slow, so only the few that fail the exact test pay for it.
    candidate_containers = (
        containers[candidates] if isinstance(containers, np.ndarray) else containers
    )
    return candidates[
        ~shapely.covers(shapely.buffer(candidate_containers, tolerance), geometries[candidates])
    ]


def _find_candidate_pairs(shapes: GeometryArray) -> tuple[IndexArray, IndexArray]:
    """Return each index pair whose bounding boxes intersect, once."""
    first, second = shapely.STRtree(shapes).query(shapes)
    return first[first < second], second[first < second]


def find_intersecting_pairs(shapes: GeometryArray) -> tuple[IndexArray, IndexArray]:
    """Return each index pair of intersecting `shapes`, once and sorted."""
    first, second = _find_candidate_pairs(shapes)
    order = np.lexsort((second, first))
    first, second = first[order], second[order]
    is_intersecting = shapely.intersects(shapes[first], shapes[second])
    return first[is_intersecting], second[is_intersecting]


def compute_overlap_areas(
    first_shapes: GeometryArray, second_shapes: GeometryArray
) -> list[tuple[int, int, float]]:
    """Return (first index, second index, area) for each overlap between the two arrays."""
    return _compute_pair_areas(
        first_shapes, second_shapes, *shapely.STRtree(second_shapes).query(first_shapes)
    )


def compute_self_overlap_areas(shapes: GeometryArray) -> list[tuple[int, int, float]]:
    """Return (index, index, area) for each overlapping pair within `shapes`, once."""
    return _compute_pair_areas(shapes, shapes, *_find_candidate_pairs(shapes))


def _compute_pair_areas(
    first_shapes: GeometryArray, second_shapes: GeometryArray, first: IndexArray, second: IndexArray
) -> list[tuple[int, int, float]]:
    is_candidate = mark_overlapping_bounds(first_shapes[first], second_shapes[second])
    first, second = first[is_candidate], second[is_candidate]
    areas = shapely.area(shapely.intersection(first_shapes[first], second_shapes[second]))
    overlaps = zip(first.tolist(), second.tolist(), areas.tolist(), strict=True)
    return sorted(entry for entry in overlaps if entry[2] > TOLERANCE)


def mark_overlapping_bounds(
    first_shapes: GeometryArray, second_shapes: GeometryArray
) -> NDArray[np.bool_]:
    """Return, for each pair, whether its bounding boxes share an area and not only an edge."""
    a, b = shapely.bounds(first_shapes), shapely.bounds(second_shapes)
    sides = np.minimum(a[:, 2:], b[:, 2:]) - np.maximum(a[:, :2], b[:, :2])
    return np.asarray((sides > 1e-9).all(axis=1))


def extract_segments(shapes: Any) -> FloatArray:
    """Return the segments of lines or rings, as rows of x1, y1, x2, y2."""
    points, part_indices = shapely.get_coordinates(shapely.get_parts(shapes), return_index=True)
    rows: FloatArray = np.hstack([points[:-1], points[1:]])[part_indices[:-1] == part_indices[1:]]
    return rows


def find_squares_in_bounds(
    bounds: FloatArray, margin: float = 0
) -> tuple[IndexArray, IndexArray, IndexArray]:
    """Return box index, column and row of each square that a box enters by over `margin`."""
    min_corners = np.floor(bounds[:, :2] + margin).astype(np.intp)
    extent = np.maximum(np.ceil(bounds[:, 2:] - margin).astype(np.intp) - min_corners, 0)
    counts = extent[:, 0] * extent[:, 1]
    box = np.repeat(np.arange(len(bounds)), counts)
    offsets = np.arange(len(box)) - np.repeat(np.cumsum(counts) - counts, counts)
    row, column = np.divmod(offsets, extent[box, 0])
    return box, min_corners[box, 0] + column, min_corners[box, 1] + row


def find_squares_by_centre(shapes: GeometryArray) -> tuple[IndexArray, IndexArray, IndexArray]:
    """Return shape index, column and row of each square whose centre lies in a shape."""
    shape, column, row = find_squares_in_bounds(shapely.bounds(shapes))
    shapely.prepare(shapes)
    is_inside = shapely.intersects_xy(shapes[shape], column + 0.5, row + 0.5)
    return shape[is_inside], column[is_inside], row[is_inside]


def find_overlapped_squares(shapes: GeometryArray, margin: float) -> tuple[IndexArray, IndexArray]:
    """Return the columns and rows of the squares that any shape enters by over `margin`."""
    bounds = shapely.bounds(shapes)
    shape, column, row = find_squares_in_bounds(bounds, margin)
    is_box = np.isclose(shapely.area(shapes), (bounds[:, 2:] - bounds[:, :2]).prod(axis=1))
    is_overlapped = is_box[shape]  # such a shape is its own bounding box
    x, y = column[~is_overlapped], row[~is_overlapped]
    inset_squares = shapely.box(x + margin, y + margin, x + 1 - margin, y + 1 - margin)
    is_overlapped[~is_overlapped] = shapely.intersects(shapes[shape[~is_overlapped]], inset_squares)
    return column[is_overlapped], row[is_overlapped]
