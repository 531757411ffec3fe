"""A level's ruined spaces, sample points in them, and branching lines for cracks and roots."""

import math
import random
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import shapely
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.edges import extract_edges
from hullplan.geometry.points import Point, compute_polar_point
from hullplan.geometry.polygons import buffer_mitred, mark_near_points
from hullplan.model.ruin import Damage
from hullplan.model.site import Space
from hullplan.render.plan.sampling import sample_jittered_grid
from hullplan.render.plan.scene import PlanScene


class WallPoint(NamedTuple):
    """A point at the base of a wall."""

    position: Point
    heading: float  # into the room, in radians
    noise: float  # -1 to 1; equal on both sides of the wall

    def offset_inwards(self, distance: float) -> Point:
        return compute_polar_point(distance, self.heading, self.position)


class RuinedSpace:
    """A damaged space.

    Its generators are seeded by its bounds, because players' views change ids.
    """

    def __init__(
        self, scene: PlanScene, space: Space, shape: shapely.Polygon, damage: Damage
    ) -> None:
        self.scene, self.space, self.shape, self.damage = scene, space, shape, damage

    def create_rng(self, stream_name: str) -> random.Random:
        return self.scene.create_rng(f"ruin/{stream_name}/{self.shape.bounds}")

    @cached_property
    def clip_area(self) -> BaseGeometry:
        """The area that its damage may cover.

        That of a corridor or duct extends into the next section.
        """
        if self.space.kind == "room":
            return self.shape
        gaps = [
            o.endpoints
            for o in self.scene.level.openings
            if o.kind == "open" and self.space.id in o.spaces
        ]
        extension = buffer_mitred(shapely.MultiLineString(gaps), 2.5)
        neighbours = [
            s for _, s in self.scene.filter_spaces(self.space.kind) if s.intersects(extension)
        ]
        return self.shape.union(extension.intersection(shapely.union_all(neighbours)))

    def sample_wall_points(self, step: float) -> list[WallPoint]:
        """Return points about `step` apart along the walls, skipping openings."""
        wall_points = [
            WallPoint(
                position, math.radians(edge.rotation_degrees + 90), _compute_wall_noise(*position)
            )
            for edge in extract_edges(self.shape)
            for count in [max(1, round(edge.length / step))]
            for position in (
                edge.compute_point((i + 0.5) * edge.length / count) for i in range(count)
            )
        ]
        near_wall = mark_near_points(
            self.scene.walls, [wall_point.position for wall_point in wall_points], 0.05
        )
        return [
            wall_point
            for wall_point, is_on_wall in zip(wall_points, near_wall, strict=True)
            if is_on_wall
        ]

    def sample_floor_points(self, stream_name: str, squares_per_point: float) -> list[Point]:
        rng = self.scene.create_numpy_rng(f"ruin/{stream_name}/{self.shape.bounds}")
        points = sample_jittered_grid(rng, self.shape.bounds, math.sqrt(squares_per_point)).round(2)
        points -= rng.uniform(0, math.sqrt(squares_per_point), 2).round(2)
        return [(x, y) for x, y in points[shapely.contains_xy(self.shape, *points.T)].tolist()]


def list_ruined_spaces(scene: PlanScene) -> list[RuinedSpace]:
    indoors = scene.filter_spaces("room", "corridor", "duct")
    return [RuinedSpace(scene, s, shape, s.damage) for s, shape in indoors if s.damage]


def _compute_wall_noise(x: float, y: float) -> float:
    broad = math.sin(0.71 * x + 0.37 * y) + math.sin(0.83 * y - 0.29 * x + 1.3)
    return 0.38 * broad + 0.24 * math.sin(1.9 * x + 2.3 * y)


def generate_branches(
    rng: random.Random,
    start: Point,
    heading: float,
    step_count: int,
    step_length: float,
    smooth: bool,
) -> Iterator[list[Point]]:
    """Yield a random line, then its branches: curved if `smooth` (roots), or else jagged
    (cracks).
    """
    points, curl = [start], rng.uniform(-0.2, 0.2)
    forks = []
    for step in range(step_count):
        curl = curl * 0.75 + rng.uniform(-0.26, 0.26)
        heading += curl if smooth else curl / 3
        zigzag_angle = 0 if smooth else (-1) ** step * rng.uniform(0.1, 0.75)
        length = step_length if smooth else step_length * rng.uniform(0.5, 1.5)
        points.append(compute_polar_point(length, heading + zigzag_angle, points[-1]))
        if step and step_count - step > 3 and rng.random() < 0.24:
            fork_angle = rng.choice((-1, 1)) * rng.uniform(0.5, 1)
            forks.append((points[-1], heading + fork_angle, round((step_count - step) * 0.7)))
    yield points
    for fork in forks:
        yield from generate_branches(rng, *fork, step_length, smooth)
