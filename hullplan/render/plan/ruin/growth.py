"""Generate and draw the growth of an infested site: a mat along the walls, roots and pods."""

import itertools
import math
import random
from collections.abc import Iterator
from typing import NamedTuple

import shapely
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.paths import (
    Path,
    convert_to_path,
    create_circle_path,
    create_line_path,
    join_paths,
)
from hullplan.geometry.points import Point, compute_polar_point
from hullplan.model.ruin import MAX_DAMAGE_GRADE
from hullplan.render.drawing import Item, StampInstance
from hullplan.render.painter import ThemePainter, create_stamp
from hullplan.render.plan.ground.scenery import generate_irregular_polygon
from hullplan.render.plan.ruin.spaces import RuinedSpace, WallPoint, generate_branches

_LOBE_SPACING = 0.36  # squares
_MAT_DEPTH_OFFSETS = (-0.55, -0.05, 0.45, 1.15)  # by grade; added to wall noise
_CENTRAL_ROOTS_MIN_AREA = 64  # larger rooms can also have roots in the centre
_MAX_MAT_DEPTHS = {"corridor": 0.6, "duct": 0.28}


class InfestationGrowth(NamedTuple):
    """The geometry of the growth in one space."""

    mat: BaseGeometry  # under the furniture
    creepers: BaseGeometry  # over the furniture
    veins: list[list[Point]]
    pods: list[tuple[Point, float]]


def generate_growth(ruined_space: RuinedSpace, rng: random.Random) -> InfestationGrowth:
    max_depth = _MAX_MAT_DEPTHS.get(
        ruined_space.space.kind, 0.25 * math.sqrt(ruined_space.shape.area)
    )
    lobes: list[BaseGeometry] = []
    creepers: list[BaseGeometry] = []
    veins, pods = [], []
    for wall_point in ruined_space.sample_wall_points(_LOBE_SPACING):
        depth = min(
            wall_point.noise + _MAT_DEPTH_OFFSETS[ruined_space.damage.grade],
            max_depth * (1 + wall_point.noise / 3),
        )
        if depth < 0.12:
            continue
        radius = depth * rng.uniform(0.35, 0.6)
        lobes.append(shapely.Point(wall_point.offset_inwards(depth * 0.3)).buffer(radius + 0.1, 4))
        if rng.random() < 0.45:
            roots = list(_iter_roots(wall_point, depth, rng))
            covers_furniture = ruined_space.damage.grade > 1 and rng.random() < 0.25
            (creepers if covers_furniture else lobes).extend(
                _create_tapered_polygon(*root) for root in roots
            )
            veins += [
                points[:-2] for points, _ in roots[:2] if len(points) > 4 and not covers_furniture
            ]
        if rng.random() < depth * 0.17:
            position = wall_point.offset_inwards(0.25 + depth * rng.uniform(0, 0.5))
            pods.append((position, rng.uniform(0.6, 1) * min(0.2, 0.08 + depth / 9)))
    if (
        ruined_space.damage.grade == MAX_DAMAGE_GRADE
        and ruined_space.shape.area > _CENTRAL_ROOTS_MIN_AREA
    ):
        centre = ruined_space.shape.point_on_surface().coords[0]
        for root_index in range(7):
            roots = list(
                _iter_roots(
                    WallPoint((centre[0], centre[1]), root_index * 0.9, 0), max_depth * 1.1, rng
                )
            )
            lobes += [_create_tapered_polygon(*root) for root in roots]
            veins += [points[:-2] for points, _ in roots if len(points) > 4]
    inside = shapely.contains_xy(
        ruined_space.shape, [x for (x, _), _ in pods], [y for (_, y), _ in pods]
    )
    pods = [pod for pod, is_inside in zip(pods, inside, strict=True) if is_inside]
    return InfestationGrowth(_merge_smoothly(lobes), _merge_smoothly(creepers), veins, pods)


def _iter_roots(
    wall_point: WallPoint, depth: float, rng: random.Random
) -> Iterator[tuple[list[Point], float]]:
    """Yield the centre line and starting width of a root and of each of its branches."""
    step_count = round((0.5 + depth * rng.uniform(0.8, 2.1)) / 0.17)
    heading = wall_point.heading + rng.uniform(-1, 1)
    for points in generate_branches(
        rng, wall_point.position, heading, step_count, 0.17, smooth=True
    ):
        yield points, min(0.24, 0.03 + len(points) * 0.011)


def _create_tapered_polygon(points: list[Point], width: float) -> BaseGeometry:
    left, right = [], []
    for index, (point, next_point) in enumerate(itertools.pairwise(points)):
        normal_angle = math.atan2(next_point[1] - point[1], next_point[0] - point[0]) + math.pi / 2
        half_width = width / 2 * (1 - index / len(points))
        left.append(compute_polar_point(half_width, normal_angle, point))
        right.append(compute_polar_point(-half_width, normal_angle, point))
    return shapely.Polygon([*left, points[-1], *right[::-1]]).buffer(0)


def _merge_smoothly(shapes: list[BaseGeometry]) -> BaseGeometry:
    """Return the union of `shapes`, with rounded fillets where they meet."""
    return shapely.union_all(shapes).buffer(0.07, 2).buffer(-0.06, 2).simplify(0.008)


def draw_growth_mat(painter: ThemePainter, growth: InfestationGrowth) -> list[Item]:
    veins: Path = join_paths(create_line_path(*points) for points in growth.veins)
    return [
        *painter("growth", convert_to_path(growth.mat)),
        *painter("growth_core", convert_to_path(growth.mat.buffer(-0.2, 2).simplify(0.015))),
        *painter("growth_vein", veins),
    ]


def draw_growth_sample(painter: ThemePainter) -> list[Item]:
    """Draw the legend sample, in the box (0, 0, 2, 1)."""
    rng = random.Random("growth")
    wall_points = [WallPoint((0.4, 0.5), heading, 0) for heading in (-0.2, 0, 0.2)]
    roots = [
        _create_tapered_polygon(*root)
        for wall_point in wall_points
        for root in _iter_roots(wall_point, 0.8, rng)
    ]
    mat = _merge_smoothly([shapely.Point(0.45, 0.5).buffer(0.36), *roots]) & shapely.box(0, 0, 2, 1)
    return draw_growth_mat(painter, InfestationGrowth(mat, shapely.Polygon(), [], []))


def draw_pods(
    painter: ThemePainter, pods: list[tuple[Point, float]]
) -> tuple[list[Item], list[Item]]:
    """Return the sacs and, separately, their blisters, which are drawn over the darkness."""
    skin = shapely.Polygon(generate_irregular_polygon(random.Random("pod"), (0.04, 0.04), 0.36, 9))
    sac = create_stamp(
        "sac", painter("growth", convert_to_path(skin.buffer(-0.1).buffer(0.1, 3))), 0.7
    )
    circles = ((-0.05, -0.04, 0.11), (0.16, 0.06, 0.065), (0.01, 0.18, 0.05))
    art = painter("growth_pod", join_paths(create_circle_path(*blister) for blister in circles))
    blisters = create_stamp(
        "blisters", art + painter.paint_role("shine", create_circle_path(-0.08, -0.07, 0.05)), 0.7
    )
    poses = [
        (position, round(sum(position) * 997) % 360, round(size / 0.16, 2))
        for position, size in pods
    ]
    return [StampInstance(sac, *pose) for pose in poses], [
        StampInstance(blisters, *pose) for pose in poses
    ]
