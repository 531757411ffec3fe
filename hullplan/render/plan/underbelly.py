"""Overlay the vents and basement on a floor's plan, and the floor's outline on theirs."""

import math

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.edges import Edge
from hullplan.geometry.grid import rasterize_polygons
from hullplan.geometry.paths import (
    Path,
    convert_to_path,
    create_bevelled_rect_path,
    create_line_path,
    create_polylines_path,
    join_paths,
)
from hullplan.geometry.points import Point, compute_polar_point
from hullplan.geometry.polygons import buffer_mitred, mark_near_points
from hullplan.geometry.rects import DIRECTIONS, reverse_direction
from hullplan.model.base import SecurityLevel
from hullplan.model.site import Level
from hullplan.model.walls import compute_wall_lines
from hullplan.render.drawing import Item, Stamp, StampInstance
from hullplan.render.painter import ThemePainter, create_stamp
from hullplan.render.plan.marks import compute_tag_position, create_security_stamp
from hullplan.render.plan.scene import PlanScene, merge_run_lines

# Polylines about the centre of a duct square. A bend is open towards +x and +y.
_FLANGE_LINES = [[(x, -0.38), (x, 0.38)] for x in (-0.05, 0.05)]
_VANE_LINES = [
    [compute_polar_point(radius, math.pi * (1 + step / 12), (0.5, 0.5)) for step in range(7)]
    for radius in (0.45, 0.8)
]


def find_vents_above(scene: PlanScene) -> Level | None:
    """Return the vent level over a floor of the referee's view, or else None."""
    is_shown = scene.view.audience == "gm" and scene.level.kind == "floor"
    return scene.find_adjacent_level("vents", upward=True) if is_shown else None


def find_basement_below(scene: PlanScene) -> Level | None:
    """Return the basement under a floor of the referee's view, or else None."""
    is_shown = scene.view.audience == "gm" and scene.level.kind == "floor"
    return scene.find_adjacent_level("basement", upward=False) if is_shown else None


def draw_vents(scene: PlanScene) -> list[Item]:
    painter = scene.painter
    items: list[Item] = []
    if vent_level := find_vents_above(scene):
        items += painter("duct", convert_to_path(merge_run_lines(vent_level.runs)))
        boundaries = [Edge(*o.endpoints) for o in vent_level.openings if o.kind == "open"]
        items += painter("vent_line", join_paths(map(create_tick_path, boundaries)))
        doors = shapely.MultiLineString([o.endpoints for o in scene.level.openings if o.is_door])
        hatches = [hatch for hatch in vent_level.openings if hatch.is_door and hatch.security]
        for hatch, over_door in zip(
            hatches, mark_near_points(doors, [h.midpoint for h in hatches], 0.3), strict=True
        ):
            # A hatch directly above a door would be hidden, so offset it along its duct.
            edge = Edge(*sorted(hatch.endpoints))
            position = edge.compute_point(edge.length / 2, -0.75 if over_door else 0)
            items.append(
                StampInstance(
                    create_duct_hatch_stamp(painter, hatch.security),
                    position,
                    edge.rotation_degrees + 90,
                )
            )
    if scene.level.kind == "vents":
        items += _draw_duct_details(scene)
    entry = create_vent_entry_stamp(painter)
    for connector in scene.level.connectors:
        if connector.kind == "vent":
            items.append(StampInstance(entry, connector.position))
            if connector.security > 1:
                items.append(
                    StampInstance(
                        create_security_stamp(painter, connector.security),
                        compute_tag_position(connector.position, 1),
                    )
                )
    return items


def _draw_duct_details(scene: PlanScene) -> list[Item]:
    """Draw a flange on every second straight square of plain duct, and vanes in each bend."""
    space_indices = rasterize_polygons([s for _, s in scene.space_polygons], scene.level.frame)
    is_open = np.pad(space_indices >= 0, 1)
    is_duct = np.array([*(s.purpose == "duct" for s in scene.level.spaces), False])[space_indices]
    for x, y in (connector.position for connector in scene.level.connectors):
        is_duct[int(y), int(x)] = False
    lines: list[list[Point]] = []
    for y, x in np.argwhere(is_duct).tolist():
        sides = [(dx, dy) for dx, dy in DIRECTIONS if is_open[y + dy + 1, x + dx + 1]]
        if len(sides) != 2:
            continue
        first_axis, second_axis = sides
        template = _VANE_LINES
        if first_axis == reverse_direction(second_axis):
            second_axis, template = first_axis[::-1], _FLANGE_LINES if (x + y) % 2 else []
        (ax, ay), (bx, by) = first_axis, second_axis
        lines += [
            [(x + 0.5 + ax * u + bx * v, y + 0.5 + ay * u + by * v) for u, v in line]
            for line in template
        ]
    return scene.painter("leaf_detail", create_polylines_path(*lines))


def create_duct_hatch_stamp(painter: ThemePainter, security: SecurityLevel) -> Stamp:
    """Return a hatch that is framed in the duct's colour, to distinguish it from a door."""
    half_width = 0.2 + 0.108 * security
    frame = painter("vent", create_bevelled_rect_path(-half_width, -0.27, half_width, 0.27, 0.15))
    return create_stamp(
        f"duct-hatch-{security}",
        [*frame, StampInstance(create_security_stamp(painter, security), (0, 0))],
        0.8,
    )


def create_tick_path(boundary: Edge) -> Path:
    return create_line_path(
        boundary.compute_point(boundary.length / 2 - 0.24),
        boundary.compute_point(boundary.length / 2 + 0.24),
    )


def create_vent_entry_stamp(painter: ThemePainter) -> Stamp:
    slats = join_paths(create_line_path((-0.17, y), (0.17, y)) for y in (-0.13, 0, 0.13))
    frame = create_bevelled_rect_path(-0.29, -0.29, 0.29, 0.29, 0.05)
    return create_stamp("vent", painter("vent", frame) + painter("vent_line", slats), 0.5)


def draw_basement_overlay(scene: PlanScene) -> list[Item]:
    basement = find_basement_below(scene)
    if not basement:
        return []
    # Rooms are drawn a little small, so that the walls above do not hide them.
    rooms = [
        buffer_mitred(space.to_polygon(), -0.4) for space in basement.spaces if space.kind == "room"
    ]
    return [
        *scene.painter("ghost_run", convert_to_path(merge_run_lines(basement.runs))),
        *scene.painter("ghost", convert_to_path(shapely.GeometryCollection(rooms))),
    ]


def draw_floor_outline(scene: PlanScene) -> list[Item]:
    """Draw the hull of the adjacent floor on a vent or basement plan.

    Only the referee's vent plan also shows its walls.
    """
    if scene.level.kind == "floor":
        return []
    floor = scene.find_adjacent_level("floor", upward=scene.level.kind == "basement")
    if not floor:
        return []
    lines: list[BaseGeometry] = [shell.to_polygon().boundary for shell in floor.hull]
    if scene.view.audience == "gm" and scene.level.kind == "vents":
        lines += compute_wall_lines(floor, (o for o in floor.openings if o.kind != "window"))
    return scene.painter("faint", join_paths(map(convert_to_path, lines)))
