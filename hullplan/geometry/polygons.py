"""Construction, buffering and decomposition of shapely polygons."""

from collections.abc import Iterable, Sequence
from typing import Any, cast

import numpy as np
import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.points import Point, Ring

_BOX_COORDINATE_COUNT = 5  # shapely repeats the first corner


def union_with_mirror(shape: BaseGeometry, axis: float = 0) -> BaseGeometry:
    """Return the union of `shape` and its reflection in the line y = `axis`."""
    return shapely.union(shape, shapely.transform(shape, lambda p: p * (1, -1) + (0, 2 * axis)))


def translate_shape(shape: BaseGeometry, x: float, y: float) -> BaseGeometry:
    return shapely.transform(shape, lambda points: np.add(points, (x, y)))


def buffer_mitred(shape: BaseGeometry, distance: float) -> BaseGeometry:
    """Return `shape` buffered by `distance`, with sharp corners and, on lines, flat ends."""
    return shapely.buffer(shape, distance, cap_style="flat", join_style="mitre", mitre_limit=2.5)


def _flatten_geometry(geometry: BaseGeometry) -> Iterable[Any]:
    """Return the single geometries of `geometry`, which may be a collection of multi-geometries."""
    if isinstance(geometry, (shapely.Polygon, shapely.LineString)):
        return [geometry]
    parts: Iterable[Any] = shapely.get_parts(shapely.get_parts(geometry))
    return parts


def extract_polygons(shape: BaseGeometry) -> list[shapely.Polygon]:
    """Return the parts of `shape` that have an area."""
    return [part for part in _flatten_geometry(shape) if part.area > 1e-6]


def find_largest_polygon(shape: BaseGeometry) -> shapely.Polygon:
    """Return the largest polygon of `shape`, or an empty one."""
    return max(extract_polygons(shape), key=lambda part: part.area, default=shapely.Polygon())


def create_bevelled_box(
    left: float, top: float, right: float, bottom: float, bevel: float
) -> BaseGeometry:
    bevel = min(bevel, (right - left) / 2.2, (bottom - top) / 2.2)
    core = shapely.box(left + bevel, top + bevel, right - bevel, bottom - bevel)
    return core.buffer(bevel, join_style="bevel")


def create_disc(x: float, y: float, radius: float) -> shapely.Polygon:
    quadrant_segments = min(16, 4 + int(radius * 2))
    return cast(shapely.Polygon, shapely.Point(x, y).buffer(radius, quad_segs=quadrant_segments))


def create_ellipse(x: float, x_radius: float, y_radius: float) -> shapely.Polygon:
    """Return an ellipse centred on (`x`, 0)."""
    return affinity.scale(create_disc(x, 0, 9), x_radius / 9, y_radius / 9)


def create_capsule(left: float, right: float, y: float, radius: float) -> shapely.Polygon:
    spine = [(left + radius, y), (max(left + radius + 0.01, right - radius), y)]
    return cast(shapely.Polygon, shapely.LineString(spine).buffer(radius, quad_segs=6))


def compute_even_positions(start: float, stop: float, pitch: float) -> list[float]:
    """Return positions about `pitch` apart, strictly between `start` and `stop`."""
    count = max(1, round(abs(stop - start) / pitch))
    return [start + (stop - start) * index / count for index in range(1, count)]


def create_segments(segments: Sequence[tuple[Point, Point]]) -> BaseGeometry:
    """Return `segments` as one multi-line, which is empty if there are none."""
    lines = np.asarray(shapely.linestrings(np.reshape(segments, (-1, 2, 2))))
    return cast(BaseGeometry, shapely.multilinestrings(lines))


def create_vertical_lines(xs: Iterable[float], top: float, bottom: float) -> BaseGeometry:
    return create_segments([((x, top), (x, bottom)) for x in xs])


def create_revolved_outline(points: Sequence[Point], y: float = 0) -> shapely.Polygon:
    """Return the outline of a solid of revolution about `y`, from (x, radius) `points`."""
    return shapely.Polygon(
        [(x, y + radius) for x, radius in points] + [(x, y - r) for x, r in reversed(points)]
    )


def convert_to_ring(outline: shapely.Polygon | shapely.LinearRing) -> Ring:
    """Return the simplified exterior of `outline`, rounded to 3 decimals as site files store it."""
    exterior = outline.exterior if isinstance(outline, shapely.Polygon) else outline
    simplified = (
        exterior.simplify(1e-6)
        if shapely.get_num_coordinates(exterior) > _BOX_COORDINATE_COUNT
        else exterior
    )
    points = shapely.get_coordinates(simplified).round(3)[:-1].tolist()
    return tuple(dict.fromkeys((x + 0.0, y + 0.0) for x, y in points))


def find_single_polygon(geometry: shapely.Geometry) -> shapely.Polygon | None:
    """Return the only part of `geometry` that has an area, or None if there is not exactly one."""
    pieces = [geometry] if isinstance(geometry, shapely.Polygon) else shapely.get_parts(geometry)
    parts = [part for part in pieces if part.area > 0]
    return parts[0] if len(parts) == 1 else None


def extract_parts(geometry: BaseGeometry) -> list[BaseGeometry]:
    """Return the non-empty single geometries that make up `geometry`."""
    return [part for part in _flatten_geometry(geometry) if not part.is_empty]


def mark_near_points(
    geometry: BaseGeometry, points: Sequence[Point], distance: float
) -> list[bool]:
    """Return, for each of `points`, whether it is within `distance` of `geometry`."""
    shapely.prepare(geometry)
    point_geometries = shapely.points(np.reshape(points, (-1, 2)))
    return [
        bool(is_near) for is_near in np.ravel(shapely.dwithin(geometry, point_geometries, distance))
    ]
