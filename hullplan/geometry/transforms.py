"""Affine matrices, and their application to points and boxes.

With the y axis pointing down, a positive rotation is clockwise.
"""

import math

import numpy as np
from numpy.typing import NDArray

from hullplan.geometry.paths import Matrix
from hullplan.geometry.points import Box, Point, compute_bounds

IDENTITY: Matrix = (1, 0, 0, 1, 0, 0)


def compose_matrices(outer: Matrix, inner: Matrix) -> Matrix:
    """Return the matrix that applies `inner`, then `outer`."""
    a, b, c, d, e, f = outer
    g, h, i, j, x, y = inner
    return (
        a * g + c * h,
        b * g + d * h,
        a * i + c * j,
        b * i + d * j,
        a * x + c * y + e,
        b * x + d * y + f,
    )


def create_rotation_matrix(degrees: float) -> Matrix:
    """Return the matrix of a clockwise rotation about the origin."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return (cos, sin, -sin, cos, 0, 0)


def create_placement_matrix(
    position: Point, rotation_degrees: float = 0, scale: float = 1, mirror: bool = False
) -> Matrix:
    """Return the matrix that mirrors left to right, scales, rotates, then moves to `position`."""
    cos, sin, *_ = create_rotation_matrix(rotation_degrees)
    x_scale = -scale if mirror else scale
    return (cos * x_scale, sin * x_scale, -sin * scale, cos * scale, *position)


def transform_points(points: NDArray[np.float64], matrix: Matrix) -> NDArray[np.float64]:
    """Return `points`, whose last axis is (x, y), transformed by `matrix`."""
    rows = np.array(matrix, np.float64).reshape(3, 2)
    transformed: NDArray[np.float64] = points @ rows[:2] + rows[2]
    return transformed


def compute_transformed_box(box: Box, matrix: Matrix) -> Box:
    """Return the bounds of the corners of `box` after `matrix` is applied."""
    corners = np.array([(x, y) for x in box[::2] for y in box[1::2]], np.float64)
    return compute_bounds(transform_points(corners, matrix).tolist())
