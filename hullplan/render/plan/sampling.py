"""Jittered points, Voronoi cells and irregular outlines for natural textures."""

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.points import Box

PointArray = NDArray[np.float64]


def compute_grid_points(box: Box, pitch: float) -> PointArray:
    """Return the points of a grid with spacing `pitch` that extends slightly beyond `box`."""
    left, top, right, bottom = box
    xs, ys = (np.arange(a - pitch, b + pitch, pitch) for a, b in ((left, right), (top, bottom)))
    return np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)


def sample_jittered_grid(rng: np.random.Generator, box: Box, pitch: float) -> PointArray:
    """Return one random point in each cell of a grid with spacing `pitch`."""
    corners = compute_grid_points(box, pitch)
    points: PointArray = corners + rng.uniform(0.05, 0.95, corners.shape) * pitch
    return points


def compute_voronoi_cells(points: PointArray) -> NDArray[np.object_]:
    """Return the Voronoi polygon of each of `points`, in order."""
    return shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(points), ordered=True))


def roughen_edges(geometry: BaseGeometry, strength: float = 1) -> BaseGeometry:
    """Return `geometry` with ragged edges.

    Offsets depend only on position, so shared edges match.
    """

    def displace_points(points: PointArray) -> PointArray:
        fine_offset = np.sin(points @ [[12.9, 7.3], [5.7, 14.1]]) * 0.05
        return points + (fine_offset + np.sin(points @ [[1.3, 3.1], [2.9, -1.1]]) * 0.1) * strength

    ragged = shapely.transform(shapely.segmentize(geometry, 0.35), displace_points)
    return shapely.make_valid(ragged, method="structure", keep_collapsed=False)
