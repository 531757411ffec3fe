"""The outlines of the symbol language's shapes, centred on the origin.

Angles are degrees clockwise from the back (-y).
"""

import math
import random
from collections.abc import Sequence
from itertools import pairwise

from hullplan.geometry.paths import (
    CIRCLE_HANDLE_RATIO,
    CLOSE,
    END_SUBPATH,
    Path,
    PathStep,
    create_bevelled_rect_path,
    create_circle_path,
    create_ellipse_path,
    create_line_path,
    create_polygon_path,
    create_rect_path,
)
from hullplan.geometry.points import Point, compute_centred_box, mirror_outline


def _compute_bearing_point(radius: float, degrees: float) -> Point:
    return radius * math.sin(math.radians(degrees)), -radius * math.cos(math.radians(degrees))


def create_rect(width: float, depth: float, radius: float = 0) -> Path:
    """Return a rectangle whose corners are rounded by `radius`."""
    x, y = width / 2, depth / 2
    if radius <= 0:
        return create_rect_path(-x, -y, x, y)
    r = min(radius, x, y)
    k = r * (1 - CIRCLE_HANDLE_RATIO)
    return (
        (x - r, -y),
        (x - k, -y, x, k - y, x, r - y),
        (x, y - r),
        (x, y - k, x - k, y, x - r, y),
        (r - x, y),
        (k - x, y, -x, y - k, -x, y - r),
        (-x, r - y),
        (-x, k - y, k - x, -y, r - x, -y),
        CLOSE,
    )


def create_chamfered_rect(width: float, depth: float, bevel: float) -> Path:
    return create_bevelled_rect_path(*compute_centred_box((0, 0), (width, depth)), bevel)


def create_oval(width: float, depth: float) -> Path:
    return create_ellipse_path(0, 0, width / 2, depth / 2)


def create_circle(radius: float) -> Path:
    return create_circle_path(0, 0, radius)


def create_ring(outer_radius: float, inner_radius: float) -> Path:
    return create_circle(outer_radius) + create_circle(inner_radius)


def create_regular_polygon(radius: float, side_count: int) -> Path:
    """Return a regular polygon with a flat side to the back."""
    return (
        *(_compute_bearing_point(radius, (i + 0.5) * 360 / side_count) for i in range(side_count)),
        CLOSE,
    )


def create_star(outer_radius: float, inner_radius: float, point_count: int) -> Path:
    return (
        *(
            _compute_bearing_point((outer_radius, inner_radius)[i % 2], i * 180 / point_count)
            for i in range(2 * point_count)
        ),
        CLOSE,
    )


def _compute_arc_steps(radius: float, start: float, end: float) -> Path:
    """Return the start point and the cubic curves of an arc from `start` to `end` degrees."""
    count = max(1, math.ceil(abs(end - start) / 90))
    segment_degrees = (end - start) / count
    k = 4 / 3 * math.tan(math.radians(segment_degrees) / 4)
    x, y = _compute_bearing_point(radius, start)
    steps: list[PathStep] = [(x, y)]
    for i in range(1, count + 1):
        u, v = _compute_bearing_point(radius, start + i * segment_degrees)
        steps.append((x - k * y, y + k * x, u + k * v, v - k * u, u, v))
        x, y = u, v
    return tuple(steps)


def create_arc(radius: float, start: float, end: float) -> Path:
    return (*_compute_arc_steps(radius, start, end), END_SUBPATH)


def create_sector(outer_radius: float, inner_radius: float, start: float, end: float) -> Path:
    return (
        *_compute_arc_steps(outer_radius, start, end),
        *_compute_arc_steps(inner_radius, end, start),
        CLOSE,
    )


def _sample_jittered_ellipse(
    width: float, depth: float, count: int, min_radius: float
) -> list[Point]:
    """Return `count` points round an ellipse, each at `min_radius` to 1 times its radius.

    Equal arguments give equal points.
    """
    next_random = random.Random(round(width * 7919 + depth * 1009) + count).random
    points = [
        _compute_bearing_point(
            min_radius + (1 - min_radius) * next_random(), (i + 0.55 * next_random()) * 360 / count
        )
        for i in range(count)
    ]
    return [(x * width / 2, y * depth / 2) for x, y in points]


def create_rock(width: float, depth: float, corner_count: int) -> Path:
    return create_polygon_path(_sample_jittered_ellipse(width, depth, corner_count, 0.8))


def create_blob(width: float, depth: float, bend_count: int) -> Path:
    return create_closed_spline(_sample_jittered_ellipse(width, depth, bend_count, 0.72))


def create_bush(width: float, depth: float, lobe_count: int) -> Path:
    """Return a scalloped outline, as of foliage."""
    core_scale = 1 / (1 + 2.2 / lobe_count)
    points = _sample_jittered_ellipse(width * core_scale, depth * core_scale, lobe_count, 0.85)
    steps: list[PathStep] = [points[-1]]
    for i, (u, v) in enumerate(points):
        x, y = points[i - 1]
        bulge_x, bulge_y = (v - y) * 0.5, (x - u) * 0.5
        steps.append((x + bulge_x, y + bulge_y, u + bulge_x, v + bulge_y, u, v))
    return (*steps, CLOSE)


def create_leaf(length: float, width: float) -> Path:
    """Return a pointed leaf that extends from the origin towards the back."""
    x, base_y, tip_y = width * 0.8, -length * 0.25, -length * 0.7
    return (
        (0, 0),
        (x, base_y, x * 0.6, tip_y, 0, -length),
        (-x * 0.6, tip_y, -x, base_y, 0, 0),
        CLOSE,
    )


def create_stripes(width: float, depth: float, count: int) -> Path:
    """Return `count` slanted warning bars that fill a box from end to end."""
    bar_width = width / (2 * count)
    slant = min(depth, bar_width)
    y = depth / 2
    steps: list[PathStep] = []
    for i in range(count):
        x = 2 * i * bar_width - width / 2
        steps += [(x, y), (x + slant, -y), (x + slant + bar_width, -y), (x + bar_width, y), CLOSE]
    return tuple(steps)


def create_polyline(points: Sequence[Point]) -> Path:
    return create_line_path(*points)


def create_rounded_polygon(points: Sequence[Point], radius: float = 0) -> Path:
    """Return a polygon whose corners are rounded from `radius` before to `radius` after them."""
    if radius <= 0:
        return create_polygon_path(points)
    steps: list[PathStep] = []
    for i, (x, y) in enumerate(points):
        offsets = []
        for u, v in (points[i - 1], points[(i + 1) % len(points)]):
            fraction = min(0.5, radius / (math.hypot(u - x, v - y) or 1))
            offsets.append(((u - x) * fraction, (v - y) * fraction))
        (s, t), (u, v) = offsets
        k = 1 - CIRCLE_HANDLE_RATIO
        steps += [(x + s, y + t), (x + s * k, y + t * k, x + u * k, y + v * k, x + u, y + v)]
    return (*steps, CLOSE)


def create_symmetric_polygon(points: Sequence[Point], radius: float = 0) -> Path:
    """Return a polygon that is symmetric about x = 0, from the `points` of its right half."""
    return create_rounded_polygon(mirror_outline(points), radius)


def _compute_spline_steps(points: Sequence[Point]) -> Path:
    """Return Catmull-Rom curves through all `points` but the first and the last."""
    steps: list[PathStep] = [points[1]]
    for i in range(len(points) - 3):
        (a, b), (s, t), (x, y), (c, d) = points[i : i + 4]
        steps.append((s + (x - a) / 6, t + (y - b) / 6, x - (c - s) / 6, y - (d - t) / 6, x, y))
    return tuple(steps)


def create_open_spline(points: Sequence[Point]) -> Path:
    return (*_compute_spline_steps([points[0], *points, points[-1]]), END_SUBPATH)


def create_closed_spline(points: Sequence[Point]) -> Path:
    return (*_compute_spline_steps([points[-1], *points, *points[:2]]), CLOSE)


def create_tube(width: float, points: Sequence[Point], radius: float = 0) -> Path:
    """Return the outline of a pipe or beam through `points`."""
    headings = [math.atan2(v - y, u - x) for (x, y), (u, v) in pairwise(points)]
    headings = [headings[0], *headings, headings[-1]]
    left, right = [], []
    for i, (x, y) in enumerate(points):
        half_bend = math.remainder(headings[i + 1] - headings[i], math.tau) / 2
        offset = width / 2 / max(0.5, math.cos(half_bend))
        u, v = (
            -offset * math.sin(headings[i] + half_bend),
            offset * math.cos(headings[i] + half_bend),
        )
        left.append((x + u, y + v))
        right.append((x - u, y - v))
    return create_rounded_polygon(left + right[::-1], radius)


def parse_svg_path(data: str) -> Path:
    # Imported here because it takes longer than compiling a whole map's symbols.
    from fontTools.pens.recordingPen import RecordingPen
    from fontTools.svgLib.path import parse_path

    pen = RecordingPen()
    parse_path(data, pen)
    steps: list[PathStep] = []
    for operator, points in pen.value:
        if operator == "qCurveTo":
            ((u, v), (x, y)), (s, t) = points, steps[-1][-2:]
            points = [
                ((s + 2 * u) / 3, (t + 2 * v) / 3),
                ((x + 2 * u) / 3, (y + 2 * v) / 3),
                (x, y),
            ]
        steps.append(
            END_SUBPATH if operator == "endPath" else tuple(n for point in points for n in point)
        )
    return tuple(steps)
