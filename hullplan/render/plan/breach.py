"""Draw breaches: holes through a wall and the hull, or craters in the floor."""

import math
import random

import shapely
from shapely.affinity import rotate, translate

from hullplan.geometry.edges import Edge
from hullplan.geometry.paths import (
    convert_to_path,
    create_line_path,
    create_polygon_path,
    join_paths,
)
from hullplan.geometry.points import Point, compute_polar_point
from hullplan.model.marks import Mark
from hullplan.model.symbol import PaintRole
from hullplan.render.drawing import Group, Item, Stamp, StampInstance
from hullplan.render.painter import ThemePainter, create_stamp
from hullplan.render.plan.ground.scenery import generate_irregular_polygon
from hullplan.render.plan.ruin.stamps import draw_soot
from hullplan.render.plan.scene import PlanScene

_GAP_HALF_WIDTH = 0.72
_BENT_PLATES: dict[int, tuple[tuple[PaintRole, float, float], ...]] = {  # role, length, bend
    -1: (("dark", 0.7, -0.3), ("panel", 1.1, 0.9)),
    1: (("panel", 0.65, 1.2), ("dark", 0.9, 0.25)),
}


class _BreachGap:
    """The jagged outline of a breach along x, through `length` of wall centred on the origin."""

    def __init__(self, length: float) -> None:
        rng = random.Random(f"gap/{length}")
        inner, self.outer_x = -length / 2 - 0.2, length / 2 + 0.16
        count = 3 + round(length * 3)
        step = (self.outer_x - inner) / count
        self.upper_edge, self.lower_edge = (
            [
                (inner + i * step, side * (_GAP_HALF_WIDTH + i % 2 * rng.uniform(0.1, 0.26)))
                for i in range(count + 1)
            ]
            for side in (-1, 1)
        )
        self.floor_edge = [
            (
                inner - math.sin(i * math.pi / 8) * rng.uniform(0.2, 0.6),
                _GAP_HALF_WIDTH * (1 - i / 4),
            )
            for i in range(1, 8)
        ]
        self.outline = self.upper_edge + self.lower_edge[::-1] + self.floor_edge


def _compute_breach_axis(mark: Mark) -> Edge | None:
    """Return the axis of the gap, or None for a crater in the floor."""
    return Edge(mark.position, mark.breach.mouth) if mark.breach else None


def draw_breach(scene: PlanScene, mark: Mark) -> list[Item]:
    axis = _compute_breach_axis(mark)
    if not axis:
        return [StampInstance(create_breach_stamp(scene.painter, 0), mark.position)]
    breach_art = create_breach_stamp(
        scene.painter, round(axis.length, 1), is_filled=not _is_open_to_outside(scene, mark)
    )
    is_inward = scene.setting == "underground"  # tunnelled from outside
    return [
        StampInstance(
            breach_art, axis.compute_point(axis.length / 2), axis.rotation_degrees + 180 * is_inward
        )
    ]


def _is_open_to_outside(scene: PlanScene, mark: Mark) -> bool:
    return mark.kind == "breach" and not mark.secret and scene.setting != "underground"


def clip_breaches(scene: PlanScene, items: list[Item]) -> list[Item]:
    """Return `items` with non-secret breaches clipped out, so that the outside shows through."""
    gaps = [
        translate(
            rotate(shape, axis.rotation_degrees, (0, 0)), *axis.compute_point(axis.length / 2)
        )
        for mark in scene.level.marks
        if _is_open_to_outside(scene, mark) and (axis := _compute_breach_axis(mark))
        for shape in [shapely.Polygon(_BreachGap(round(axis.length, 1)).outline)]
    ]
    if not gaps or not items:
        return items
    clip_box = shapely.box(0, 0, *scene.level.frame).buffer(50, join_style="mitre")
    return [Group(tuple(items), clip=convert_to_path(clip_box.difference(shapely.union_all(gaps))))]


def create_breach_stamp(painter: ThemePainter, length: float, is_filled: bool = True) -> Stamp:
    """Return a breach through `length` of wall, or a floor crater if `length` is 0."""
    rng = random.Random(f"breach/{length}")
    items = (
        _draw_wall_breach(painter, _BreachGap(length), is_filled, rng)
        if length
        else _draw_crater(painter, rng)
    )
    return create_stamp(f"breach-{length:g}{'' if is_filled else '-open'}", items, length / 2 + 3.4)


def _draw_crater(painter: ThemePainter, rng: random.Random) -> list[Item]:
    return [
        Group(tuple(draw_soot(painter, 0)), scale=0.9),
        *painter.paint_role(
            "metal", create_polygon_path(generate_irregular_polygon(rng, (0, 0), 0.88, 17))
        ),
        *painter("shaft", create_polygon_path(generate_irregular_polygon(rng, (0, 0), 0.62, 15))),
    ]


def _draw_wall_breach(
    painter: ThemePainter, gap: _BreachGap, is_filled: bool, rng: random.Random
) -> list[Item]:
    """Draw two torn edges with plates bent outwards, and a fan of debris."""
    soot_area = shapely.box(-9, -9, 9, 9).difference(shapely.Polygon(gap.outline))
    if not is_filled:  # no soot outside the opening
        soot_area -= shapely.Polygon([gap.upper_edge[-1], (9, -3), (9, 3), gap.lower_edge[-1]])
    soot_group = Group(tuple(draw_soot(painter, 1)), position=(-0.4, 0), scale=1.3)
    items: list[Item] = [Group((soot_group,), clip=convert_to_path(soot_area))]
    items += painter("shaft" if is_filled else "drop_shadow", create_polygon_path(gap.outline))
    items += painter.paint_role(
        "bar", create_line_path(gap.lower_edge[0], *gap.floor_edge, gap.upper_edge[0])
    )
    for side, edge in ((-1, gap.upper_edge), (1, gap.lower_edge)):
        for role, plate_length, bend in _BENT_PLATES[side]:
            items += painter.paint_role(
                role,
                create_polygon_path(_create_bent_plate(edge[-2], plate_length, side * bend, rng)),
            )
        stubs = (
            create_line_path(
                position, compute_polar_point(rng.uniform(0.25, 0.45), -side, position)
            )
            for position in edge[1:-1:2]
        )
        items += painter.paint_role("bar", join_paths(stubs)) + painter(
            "hull", create_line_path(*edge)
        )
    for size in (0.22, 0.18, 0.14, 0.12, *(0.085,) * 7, *(0.055,) * 12):
        position = compute_polar_point(
            rng.uniform(0, 2.9 - size * 6), rng.gauss(0, 0.4), (gap.outer_x - 0.3, 0)
        )
        items += painter.paint_role(
            "dark" if size < 0.1 else "panel",
            create_polygon_path(generate_irregular_polygon(rng, position, size, 4)),
        )
    return items


def _create_bent_plate(root: Point, length: float, bend: float, rng: random.Random) -> list[Point]:
    axis = Edge(root, compute_polar_point(1, bend * 0.5, root))
    outline = (
        (0, -0.1),
        (0.5, -0.12),
        (0.92, -0.13),
        (0.8, -0.03),
        (1, 0.1),
        (0.5, 0.11),
        (0, 0.1),
    )
    return [
        axis.compute_point(t * length, offset * rng.uniform(0.8, 1.2) + bend * 0.4 * t * t)
        for t, offset in outline
    ]
