"""Pixel arrays over a level's frame, for the raster shading of painted themes."""

import math
from collections.abc import Sequence

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.points import Point
from hullplan.render.drawing import Picture

PixelPlane = NDArray[np.float32]
PixelWindow = tuple[slice, slice]

MAX_PIXELS_PER_SQUARE = 12
MAX_CANVAS_PIXELS = 2_000_000


class RasterCanvas:
    """A pixel grid over `frame`, at up to `max_scale` pixels per square."""

    def __init__(self, frame: tuple[int, int], max_scale: int = MAX_PIXELS_PER_SQUARE) -> None:
        self.frame = frame
        self.scale = max(1, min(max_scale, math.isqrt(MAX_CANVAS_PIXELS // (frame[0] * frame[1]))))
        self.shape = (frame[1] * self.scale, frame[0] * self.scale)
        self.y = ((np.arange(self.shape[0], dtype=np.float32) + 0.5) / self.scale)[:, None]
        self.x = ((np.arange(self.shape[1], dtype=np.float32) + 0.5) / self.scale)[None, :]

    def create_plane(self) -> PixelPlane:
        return np.zeros(self.shape, np.float32)

    def rasterize(self, shapes: Sequence[BaseGeometry], values: ArrayLike = 1) -> PixelPlane:
        """Return each pixel's sum of the `values` of the `shapes` that contain its centre."""
        parts, shape_indices = shapely.get_parts(np.array(shapes, object), return_index=True)
        rings, part_indices = shapely.get_rings(shapely.orient_polygons(parts), return_index=True)
        points, ring_indices = shapely.get_coordinates(rings, return_index=True)
        points = points * self.scale - 0.5
        is_edge = ring_indices[:-1] == ring_indices[1:]
        (ax, ay), (bx, by) = points[:-1][is_edge].T, points[1:][is_edge].T
        weights = np.broadcast_to(values, len(shapes))[shape_indices][part_indices][
            ring_indices[:-1][is_edge]
        ]
        rows, columns = self.shape
        first_rows, last_rows = (
            np.ceil([np.minimum(ay, by), np.maximum(ay, by)]).clip(0, rows).astype(int)
        )
        counts = last_rows - first_rows
        edge = np.repeat(np.arange(len(counts)), counts)
        row = np.arange(len(edge)) - (np.cumsum(counts) - counts - first_rows)[edge]
        x = ax[edge] + (row - ay[edge]) * (bx - ax)[edge] / (by - ay)[edge]
        crossings = np.zeros((rows, columns + 1), np.float32)
        column = np.ceil(x).clip(0, columns).astype(int)
        np.add.at(crossings, (row, column), (np.sign(ay - by) * weights)[edge])
        return np.cumsum(crossings[:, :-1], axis=1)

    def blur(self, plane: PixelPlane, radius: float) -> PixelPlane:
        """Return `plane` with a Gaussian blur that reaches about `radius` squares."""
        import pyvips  # slow to load, and unused by line themes

        sigma = (radius * self.scale + 1) / 2
        image = pyvips.Image.new_from_array(np.ascontiguousarray(plane, np.float32))
        # The time of the approximate blur does not grow with `sigma`.
        blurred: PixelPlane = image.gaussblur(sigma, min_ampl=0.1, precision="approximate").numpy()
        return blurred

    def shift(self, plane: PixelPlane, right: float, down: float) -> PixelPlane:
        """Return `plane` shifted `right` and `down`, repeating its edges.

        Both distances are in squares, and must not be negative.
        """
        column_shift, row_shift = round(right * self.scale), round(down * self.scale)
        return np.pad(plane, ((row_shift, 0), (column_shift, 0)), mode="edge")[
            : self.shape[0], : self.shape[1]
        ]

    def generate_noise(self, rng: np.random.Generator, size: float, roughness: float) -> PixelPlane:
        """Return fractal noise with features of about `size` squares.

        Its mean is 0 and its standard deviation about 1.
        """
        octaves = max(1, round(math.log2(size * self.scale)))
        rows, columns = self.shape
        plane = np.zeros(((rows >> octaves) + 3, (columns >> octaves) + 3), np.float32)
        for octave in range(octaves):
            if roughness**octave > 0.004:
                grain = rng.random(plane.shape, np.float32) - 0.5
                plane += grain * roughness**octave
            plane = _upsample_rows(_upsample_rows(plane.T).T)
        plane = plane[:rows, :columns]
        sample = plane[::4, ::4]
        normalized: PixelPlane = (plane - sample.mean()) / (sample.std() + 1e-6)
        return normalized

    def compute_radial_distances(
        self, position: Point, radius: float
    ) -> tuple[PixelWindow, PixelPlane]:
        """Return the window around `position`, and each pixel's (distance / `radius`) squared."""
        left, top = (max(0, int((coordinate - radius) * self.scale)) for coordinate in position)
        right, bottom = (
            max(0, int((coordinate + radius) * self.scale) + 1) for coordinate in position
        )
        dx, dy = (
            (self.x[:, left:right] - position[0]) / radius,
            (self.y[top:bottom] - position[1]) / radius,
        )
        return (slice(top, bottom), slice(left, right)), np.add(dx**2, dy**2, dtype=np.float32)

    def sample(self, plane: PixelPlane, points: NDArray[np.float64]) -> PixelPlane:
        """Return the values of `plane` at `points`, given in squares and clamped to the frame."""
        rows, columns = self.shape
        x, y = (points * self.scale).astype(int).T
        values: PixelPlane = plane[y.clip(0, rows - 1), x.clip(0, columns - 1)]
        return values

    def to_picture(self, channels: Sequence[PixelPlane]) -> Picture:
        """Return an image of the frame from `channels` with values from 0 to 1."""
        pixels = np.empty((*self.shape, len(channels)), np.uint8)
        for i, channel in enumerate(channels):
            pixels[..., i] = (channel * 255 + 0.5).clip(0, 255)
        return Picture(pixels, (0, 0, *self.frame))


def _upsample_rows(plane: PixelPlane) -> PixelPlane:
    """Return 2n - 2 rows from n by corner cutting, which converges to a smooth spline."""
    rows = np.empty((2 * len(plane) - 2, plane.shape[1]), np.float32)
    step = (plane[1:] - plane[:-1]) * np.float32(0.25)
    rows[0::2], rows[1::2] = plane[:-1] + step, plane[1:] - step
    return rows


def compute_ramp(plane: PixelPlane, low: float, high: float) -> PixelPlane:
    """Map `low` to 0 and `high` to 1 linearly, clamping the result to that range."""
    fraction: PixelPlane = ((plane - low) * (1 / (high - low))).clip(0, 1)
    return fraction
