"""Construction of floor features from grid rectangles and polygons."""

from collections.abc import Iterable
from typing import Literal

import shapely
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.paths import create_bevelled_rect_path
from hullplan.geometry.points import Ring
from hullplan.geometry.rects import Rect, WallFace, reverse_direction
from hullplan.model.floor_features import RAILING_HEIGHT, FloorFeature

_MIN_RAILING_LENGTH = 0.5


def extract_ring(polygon: BaseGeometry) -> Ring:
    """Return the corners of `polygon`, which has no holes, rounded for storage."""
    return _round_points(shapely.simplify(polygon, 1e-6))[:-1]


def _round_points(geometry: BaseGeometry) -> Ring:
    return tuple((x, y) for x, y in shapely.get_coordinates(geometry).round(3).tolist())


def create_chamfered_ring(rect: Rect, cut: float) -> Ring:
    """Return the outline of `rect` with `cut` squares removed along each side of each corner."""
    corners = create_bevelled_rect_path(*rect, cut)[:-1]
    return tuple(dict.fromkeys((float(x), float(y)) for x, y in corners))


def get_inner_face(rect: Rect, outward: tuple[int, int]) -> WallFace:
    """Return the side of `rect` that faces `outward`, with its normal pointing into `rect`."""
    return rect.get_face(outward)._replace(normal=reverse_direction(outward))


def build_slope(
    kind: Literal["steps", "ramp"], face: WallFace, run: int, start_height: float, end_height: float
) -> FloorFeature:
    """Return a slope from `start_height` at `face` to `end_height`, `run` squares from it."""
    corners = [(0, 0), (face.length, 0), (face.length, run), (0, run)]
    if start_height > end_height:
        corners.reverse()
    return FloorFeature(
        kind=kind,
        points=tuple((float(x), float(y)) for x, y in (face.compute_point(*c) for c in corners)),
        base_height=min(start_height, end_height),
        height=max(start_height, end_height),
    )


def build_railings(
    lines: BaseGeometry, gaps: Iterable[WallFace] = (), base_height: float = 0
) -> list[FloorFeature]:
    """Return railings along `lines`, except across `gaps`."""
    remaining = lines - shapely.MultiLineString([gap.endpoints for gap in gaps])
    return [
        FloorFeature(
            kind="railing",
            points=_round_points(line),
            base_height=base_height,
            height=round(base_height + RAILING_HEIGHT, 3),
        )
        for line in shapely.get_parts(shapely.simplify(shapely.line_merge(remaining), 1e-6))
        if line.length >= _MIN_RAILING_LENGTH
    ]
