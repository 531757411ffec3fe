"""The geometry of one stretch of a connection, with helpers that draw along it."""

import itertools
import math
import random
from functools import cached_property

import shapely
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.points import Point
from hullplan.model.facility import LinkPolyline
from hullplan.render.drawing import Item
from hullplan.render.figures.section.sprites import draw_sprite
from hullplan.render.painter import ThemePainter, fill_geometry, stroke_geometry

SHAFT_EXTENSION = 18  # behind a sector, so that a shaft meets a roof of any shape
LINING_WIDTH = 1.3


class SectionTunnel:
    """A stretch whose centre line runs left to right, so that positive offsets are floorwards."""

    def __init__(self, stretch: LinkPolyline, painter: ThemePainter, rng: random.Random) -> None:
        self.painter, self.rng = painter, rng
        self.width, self.half_width = stretch.width, stretch.width / 2
        points = list(stretch.points)
        self.is_reversed = points[0][0] > points[-1][0]
        self.points = points[::-1] if self.is_reversed else points
        self.centre_line = shapely.LineString(self.points)
        self.length: float = self.centre_line.length
        for end, inner in ((0, 1), (-1, -2))[: len(stretch.sectors)]:
            (x, y), (_, y2) = stretch.points[end], stretch.points[inner]
            if y - y2 > 0.5:
                points[end] = x, y + SHAFT_EXTENSION
        self.extended_line = shapely.LineString(points)

    @cached_property
    def interior(self) -> BaseGeometry:
        return self.extended_line.buffer(
            self.half_width, cap_style="flat", join_style="mitre", mitre_limit=1.5
        )

    @property
    def segments(self) -> list[tuple[Point, Point]]:
        return list(itertools.pairwise(self.points))

    def draw_lining(self, excluded: BaseGeometry | None = None) -> list[Item]:
        """Draw the tunnel and its lining, except within `excluded`."""
        painter = self.painter
        outer = self.interior.buffer(LINING_WIDTH, join_style="mitre")
        if excluded is None:
            return [
                fill_geometry(
                    outer, painter.section_colours.lining, painter.section_colours.edge, 0.7
                ),
                fill_geometry(
                    self.interior,
                    painter.section_colours.tunnel,
                    painter.section_colours.edge,
                    0.45,
                ),
            ]
        return [
            fill_geometry(
                outer - excluded, painter.section_colours.lining, painter.section_colours.edge, 0.7
            ),
            fill_geometry(self.interior - excluded, painter.section_colours.tunnel),
        ]

    def create_rough_outline(self) -> BaseGeometry:
        """Return `interior` with a jittered edge, as of bare rock."""
        rim = shapely.get_coordinates(shapely.segmentize(shapely.get_rings(self.interior)[0], 5))[
            :-1
        ].tolist()
        jittered = [
            (x + self.rng.uniform(-1.7, 1.7), y + self.rng.uniform(-1.7, 1.7)) for x, y in rim
        ]
        return shapely.Polygon(jittered).buffer(0)

    def compute_offset_line(self, distance: float) -> BaseGeometry:
        return self.centre_line.offset_curve(distance, join_style="mitre")

    def compute_pose(self, distance: float, offset: float = 0) -> tuple[Point, float]:
        """Return the point `distance` along the line and `offset` beside it, and the heading there.

        The heading is in degrees.
        """
        for (x, y), (x2, y2) in self.segments:
            length = math.hypot(x2 - x, y2 - y)
            if distance <= length or (x2, y2) == self.points[-1]:
                break
            distance -= length
        cos, sin = (x2 - x) / length, (y2 - y) / length
        position = x + cos * distance - sin * offset, y + sin * distance + cos * offset
        return position, math.degrees(math.atan2(sin, cos))

    def compute_point(self, distance: float, offset: float = 0) -> Point:
        return self.compute_pose(distance, offset)[0]

    def compute_distances(self, spacing: float, margin: float = 0) -> list[float]:
        """Return distances along the line, about `spacing` apart and `margin` from its ends."""
        count = max(1, round((self.length - 2 * margin) / spacing))
        return [margin + (self.length - 2 * margin) * (step + 0.5) / count for step in range(count)]

    def draw_ribs(self, spacing: float, colour: str, width: float = 0.4) -> Item:
        polylines = [
            [self.compute_point(s, -self.half_width), self.compute_point(s, self.half_width)]
            for s in self.compute_distances(spacing)
        ]
        return stroke_geometry(shapely.MultiLineString(polylines), colour, width)

    def create_zigzag(
        self, spacing: float, first_offset: float, second_offset: float
    ) -> BaseGeometry:
        zigzag = [
            self.compute_point(s, second_offset if i % 2 else first_offset)
            for i, s in enumerate([0, *self.compute_distances(spacing)])
        ]
        return shapely.LineString(zigzag)

    def find_vehicle_distance(self, is_vertical: bool = False) -> float:
        """Return the distance to the middle of the best long segment, level or `is_vertical`."""
        best_distance, start, best_score = 0.0, 0.0, -1.0
        for (x, y), (x2, y2) in self.segments:
            length = math.hypot(x2 - x, y2 - y)
            if (score := abs(y2 - y if is_vertical else x2 - x) + 0.4 * length) > best_score:
                best_distance, best_score = start + length / 2, score
            start += length
        return best_distance

    def draw_floor_sprite(
        self, name: str, distance: float, scale: float = 1, elevation: float = 1.2
    ) -> Item:
        """Draw the sprite `name`, `elevation` above the floor and mirrored at random."""
        position, rotation = self.compute_pose(distance, self.half_width - elevation)
        return draw_sprite(self.painter, name, position, scale, rotation, self.rng.random() < 0.5)
