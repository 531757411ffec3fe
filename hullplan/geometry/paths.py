"""Vector paths: their encoding, basic shapes, transformation and conversion from shapely."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import shapely
from numpy.typing import NDArray

from hullplan.geometry.points import Box, Point, compute_bounds, mirror_outline

# A path is a tuple of steps, distinguished by length: () closes the subpath, (x, y) draws a line,
# and six numbers draw a cubic curve. The first step, and each one after CLOSE or END_SUBPATH,
# starts a subpath without drawing.
PathStep = tuple[float, ...]
Path = tuple[PathStep, ...]
CLOSE: PathStep = ()
END_SUBPATH: PathStep = (0.0,)
Matrix = tuple[float, float, float, float, float, float]  # as in SVG

CIRCLE_HANDLE_RATIO = 0.5523  # control point distance of a cubic quarter circle of radius 1


def transform_path(path: Path, matrix: Matrix) -> Path:
    """Return `path` transformed by `matrix` and rounded to 3 decimals."""
    a, b, c, d, e, f = matrix
    a, b, c, d, e, f = a * 1e3, b * 1e3, c * 1e3, d * 1e3, e * 1e3 + 0.5, f * 1e3 + 0.5
    floor = math.floor
    steps: list[PathStep] = []
    for step in path:
        if len(step) == 2:
            x, y = step
            step = (floor(a * x + c * y + e) / 1e3, floor(b * x + d * y + f) / 1e3)
        elif len(step) == 6:
            s, t, u, v, x, y = step
            step = (
                floor(a * s + c * t + e) / 1e3,
                floor(b * s + d * t + f) / 1e3,
                floor(a * u + c * v + e) / 1e3,
                floor(b * u + d * v + f) / 1e3,
                floor(a * x + c * y + e) / 1e3,
                floor(b * x + d * y + f) / 1e3,
            )
        steps.append(step)
    return tuple(steps)


def _extract_lines(geometry: shapely.Geometry) -> NDArray[np.object_]:
    """Return the rings of `geometry`, then its open lines."""
    if isinstance(geometry, shapely.LineString):
        return np.array([geometry])
    if isinstance(geometry, shapely.Polygon):
        return shapely.get_rings(geometry)
    parts = shapely.get_parts(shapely.get_parts(geometry))
    dimensions = shapely.get_dimensions(parts)
    return np.concatenate([shapely.get_rings(parts[dimensions == 2]), parts[dimensions == 1]])


def convert_to_path(geometry: shapely.Geometry) -> Path:
    """Return the lines and rings of any shapely `geometry` as one path."""
    # Holes wind the other way, since some SVG readers clip only by the non-zero rule.
    lines = _extract_lines(shapely.orient_polygons(geometry))
    xs, ys = shapely.get_coordinates(lines).T.tolist()
    points = list(zip(xs, ys, strict=True))
    steps: list[PathStep] = []
    start = 0
    for count in filter(None, shapely.get_num_coordinates(lines).tolist()):
        line = points[start : start + count]
        steps += [*line[:-1], CLOSE] if line[0] == line[-1] else [*line, END_SUBPATH]
        start += count
    return tuple(steps)


def create_polygon_path(points: Iterable[Point]) -> Path:
    return (*points, CLOSE)


def create_symmetric_path(right_half: Sequence[Point]) -> Path:
    """Return the polygon that is symmetric about x = 0 and has the points of `right_half`."""
    return create_polygon_path(mirror_outline(right_half))


def create_line_path(*points: Point) -> Path:
    return (*points, END_SUBPATH)


def create_polylines_path(*polylines: Sequence[Point]) -> Path:
    """Return one path with an open subpath for each of `polylines`."""
    return join_paths(create_line_path(*points) for points in polylines)


def join_paths(paths: Iterable[Path]) -> Path:
    return tuple(itertools.chain.from_iterable(paths))


def create_rect_path(left: float, top: float, right: float, bottom: float) -> Path:
    return ((left, top), (right, top), (right, bottom), (left, bottom), CLOSE)


def create_bevelled_rect_path(
    left: float, top: float, right: float, bottom: float, bevel: float
) -> Path:
    """Return a rectangle whose corners are cut `bevel` units along each side."""
    return (
        (right - bevel, top),
        (right, top + bevel),
        (right, bottom - bevel),
        (right - bevel, bottom),
        (left + bevel, bottom),
        (left, bottom - bevel),
        (left, top + bevel),
        (left + bevel, top),
        CLOSE,
    )


def create_ellipse_path(x: float, y: float, x_radius: float, y_radius: float) -> Path:
    """Return an ellipse centred on (`x`, `y`): four cubic curves, clockwise from the top."""
    left, top, right, bottom = x - x_radius, y - y_radius, x + x_radius, y + y_radius
    u, v = x_radius * CIRCLE_HANDLE_RATIO, y_radius * CIRCLE_HANDLE_RATIO
    return (
        (x, top),
        (x + u, top, right, y - v, right, y),
        (right, y + v, x + u, bottom, x, bottom),
        (x - u, bottom, left, y + v, left, y),
        (left, y - v, x - u, top, x, top),
        CLOSE,
    )


def create_circle_path(x: float, y: float, radius: float) -> Path:
    return create_ellipse_path(x, y, radius, radius)


def compute_path_box(path: Path) -> Box:
    """Return the bounds of the points and control points of `path`, which contain its curves."""
    return compute_bounds(
        [point for step in path for point in zip(step[::2], step[1::2], strict=False)]
    )


def iter_flattened_subpaths(
    path: Path, segments_per_curve: int = 2
) -> Iterator[tuple[list[Point], bool]]:
    """Yield (points, is_closed) for each subpath, with curves replaced by straight segments."""
    points: list[Point] = []
    for step in (*path, END_SUBPATH):
        if len(step) == 6 and points:
            (x, y), (ax, ay, bx, by, cx, cy) = points[-1], step
            for t in (i / segments_per_curve for i in range(1, segments_per_curve)):
                p, a, b, c = (1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3
                points.append((p * x + a * ax + b * bx + c * cx, p * y + a * ay + b * by + c * cy))
        if len(step) > 1:
            points.append((step[-2], step[-1]))
        elif points:
            yield points, step == CLOSE
            points = []


def sample_path_points(path: Path) -> list[Point]:
    """Return the endpoint of every step of `path` and the midpoint of every curve."""
    return [point for points, _ in iter_flattened_subpaths(path) for point in points]


def extract_closed_polygons(path: Path, segments_per_curve: int = 2) -> list[shapely.Polygon]:
    """Return the closed subpaths of `path` as polygons."""
    return [
        shapely.Polygon(points)
        for points, is_closed in iter_flattened_subpaths(path, segments_per_curve)
        if is_closed and len(points) > 2
    ]
