"""Straight edges with local axes, and their extraction from shapely geometry."""

import itertools
import math
from typing import NamedTuple

import shapely
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.paths import Path, create_polygon_path, join_paths
from hullplan.geometry.points import Point
from hullplan.geometry.polygons import extract_parts


class Edge(NamedTuple):
    """A segment with local axes: one along it, and one perpendicular, to its right on the page."""

    start: Point
    end: Point

    @property
    def length(self) -> float:
        return math.dist(self.start, self.end)

    @property
    def rotation_degrees(self) -> float:
        return math.degrees(math.atan2(self.end[1] - self.start[1], self.end[0] - self.start[0]))

    def compute_point(self, distance: float, offset: float = 0) -> Point:
        """Return the point `distance` along the edge and `offset` to its right."""
        (x, y), length = self.start, self.length or 1
        dx, dy = (self.end[0] - x) / length, (self.end[1] - y) / length
        return x + dx * distance - dy * offset, y + dy * distance + dx * offset

    def compute_band(
        self, start_distance: float, end_distance: float, min_offset: float, max_offset: float
    ) -> list[Point]:
        """Return the corners of a rectangle given in the edge's local axes."""
        return [
            self.compute_point(start_distance, min_offset),
            self.compute_point(end_distance, min_offset),
            self.compute_point(end_distance, max_offset),
            self.compute_point(start_distance, max_offset),
        ]


def extract_edge_rings(geometry: BaseGeometry) -> list[list[Edge]]:
    """Return the edges of each line or ring. A polygon lies to the right of its edges."""
    rings = []
    for part in extract_parts(shapely.orient_polygons(geometry)):
        for ring in shapely.get_rings(part) if isinstance(part, shapely.Polygon) else (part,):
            points = [(x, y) for x, y in shapely.get_coordinates(ring).tolist()]
            rings.append([Edge(a, b) for a, b in itertools.pairwise(points) if a != b])
    return rings


def extract_edges(geometry: BaseGeometry) -> list[Edge]:
    return [edge for ring in extract_edge_rings(geometry) for edge in ring]


def create_warning_stripes(
    edge: Edge, min_offset: float, max_offset: float, pitch: float = 0.5
) -> Path:
    """Return slanted bars that fill a band along `edge` and stop at its endpoints."""
    slant = abs(max_offset - min_offset)
    count = max(1, round((edge.length - slant) / pitch + 0.5))
    step = max(0, edge.length - slant) / (count - 0.5)
    return join_paths(
        create_polygon_path(
            (
                edge.compute_point(i * step, min_offset),
                edge.compute_point((i + 0.5) * step, min_offset),
                edge.compute_point((i + 0.5) * step + slant, max_offset),
                edge.compute_point(i * step + slant, max_offset),
            )
        )
        for i in range(count)
    )
