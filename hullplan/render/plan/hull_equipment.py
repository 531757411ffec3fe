"""Draw fittings on the outside of the hull, and tanks and machinery in its voids.

A void's art depends only on the view's geometry. A secret room is a void in the players' view, so
it is drawn exactly like a service void of the same outline.
"""

import random
from collections.abc import Sequence
from typing import NamedTuple

import shapely
from shapely.geometry.base import BaseGeometry

from hullplan.furnish.symbols import load_symbols
from hullplan.geometry.edges import Edge
from hullplan.geometry.paths import (
    create_bevelled_rect_path,
    create_circle_path,
    create_line_path,
    create_rect_path,
    join_paths,
)
from hullplan.geometry.points import compute_polar_point
from hullplan.geometry.polygons import buffer_mitred, mark_near_points
from hullplan.layout.ship.exterior.canvas import convert_layers_to_parts
from hullplan.layout.ship.inboard_art import draw_inboard_art
from hullplan.layout.ship.tankage import draw_tankage
from hullplan.layout.station.fittings import FittingPainter
from hullplan.model.ship import Profile
from hullplan.model.station import Elevation
from hullplan.model.symbol import SymbolPart
from hullplan.model.view import has_voids
from hullplan.render.drawing import Item, Stamp, StampInstance
from hullplan.render.painter import ThemePainter, create_stamp
from hullplan.render.plan.scene import PlanScene
from hullplan.render.plan.silhouettes import compute_parts_outline

FITTING_PROBABILITY = 0.55

_MIN_VOID_RADIUS = 0.9  # squares; narrower structure is hatched


def draw_hull_fittings(scene: PlanScene, bays: list[Edge]) -> list[Item]:
    """Draw a random fitting on some of the unobstructed hull `bays`."""
    rng = scene.create_rng("fittings")
    stamps = _create_fitting_stamps(scene.painter)
    bays = [bay for bay in bays if bay.length > 2.2]
    fronts = [bay.compute_point(bay.length / 2, -0.9) for bay in bays]
    obstacles = shapely.GeometryCollection([scene.reveals, scene.outdoor_area, scene.outboard_area])
    blocked = zip(
        mark_near_points(obstacles, fronts, 1.28),
        mark_near_points(scene.hull, fronts, 0.85),
        strict=True,
    )
    items: list[Item] = []
    for bay, conflicts in zip(bays, blocked, strict=True):
        fitting, roll, mirror = rng.choice(stamps), rng.random(), rng.random() < 0.5
        if roll < FITTING_PROBABILITY and not any(conflicts):
            items.append(
                StampInstance(
                    fitting, bay.compute_point(bay.length / 2), bay.rotation_degrees, mirror=mirror
                )
            )
    return items


def _create_fitting_stamps(painter: ThemePainter) -> list[Stamp]:
    """Return a stamp for each kind of fitting. The hull is below it, along y = 0."""
    paint = painter.paint_role
    fins = join_paths(create_line_path((x / 10, -0.4), (x / 10, -0.12)) for x in range(-7, 8))
    blades = join_paths(
        create_line_path((x, -0.3), compute_polar_point(0.17, blade_index * 1.047, (x, -0.3)))
        for x in (-0.26, 0.26)
        for blade_index in range(6)
    )
    bottles = (-0.36, 0, 0.36)
    art = {
        "radiator": paint("metal", create_rect_path(-0.85, -0.46, 0.85, 0)) + paint("line", fins),
        "fans": paint("panel", create_bevelled_rect_path(-0.58, -0.58, 0.58, 0.1, 0.08))
        + paint("dark", create_circle_path(-0.26, -0.3, 0.2) + create_circle_path(0.26, -0.3, 0.2))
        + paint("line", blades),
        "bottles": paint("dark", create_rect_path(-0.58, -0.3, 0.58, 0))
        + paint("paint", join_paths(create_circle_path(x, -0.28, 0.17) for x in bottles))
        + paint("metal", join_paths(create_circle_path(x, -0.28, 0.06) for x in bottles)),
        "conduit": paint(
            "bar", create_line_path((-0.9, 0), (-0.9, -0.18), (-0.78, -0.3), (0.5, -0.3))
        )
        + paint(
            "metal", create_rect_path(-0.5, -0.37, -0.4, 0) + create_rect_path(0, -0.37, 0.1, 0)
        )
        + paint("panel", create_bevelled_rect_path(0.4, -0.46, 0.92, 0.1, 0.06))
        + paint("crate", create_rect_path(0.54, -0.34, 0.78, -0.2)),
        "floodlight": paint("metal", create_bevelled_rect_path(-0.26, -0.3, 0.26, 0.1, 0.06))
        + paint("glow", create_rect_path(-0.17, -0.37, 0.17, -0.26)),
        "louvre": paint("panel", create_bevelled_rect_path(-0.5, -0.33, 0.5, 0.1, 0.1))
        + paint(
            "dark",
            join_paths(
                create_rect_path(x / 5 - 0.06, -0.26, x / 5 + 0.06, -0.13) for x in (-1, 0, 1)
            ),
        ),
    }
    return [create_stamp(name, items, 1.1) for name, items in art.items()]


class MachineryGroup(NamedTuple):
    """Machinery art and the blocks of structure that show it."""

    blocks: list[BaseGeometry]  # the art is clipped to these
    parts: Sequence[SymbolPart]


def build_machinery(scene: PlanScene, blocks: Sequence[BaseGeometry]) -> list[MachineryGroup]:
    """Return the art for those `blocks` that contain a void or the level's stored art."""
    stored_parts = scene.level.inboard
    stored_outline = compute_parts_outline(stored_parts)
    is_ship = any(isinstance(figure, Profile) for figure in scene.view.figures)
    is_station = any(isinstance(figure, Elevation) for figure in scene.view.figures)
    if is_ship and not stored_parts and has_voids(scene.level):
        return [group for block in blocks if (group := _build_tankage(scene, block)).parts]
    stored_group = MachineryGroup([], stored_parts)
    groups = [stored_group]
    for block in blocks:
        # A ship's stored art includes its trunks, so keep it and fill only the gaps.
        free_area = block & scene.hull_core
        free_area = free_area - stored_outline.buffer(0.15) if is_ship else free_area
        void = (
            buffer_mitred(buffer_mitred(free_area, -_MIN_VOID_RADIUS), _MIN_VOID_RADIUS) & free_area
        )
        if void.area and has_voids(scene.level):
            rng = scene.create_rng(f"plant/{[round(edge) for edge in void.bounds]}")
            if is_station:
                parts = _build_station_machinery(block, rng)
            else:
                parts = _build_grid_machinery(void, rng)
            groups.append(MachineryGroup([block], (*stored_parts, *parts) if is_ship else parts))
        elif block.intersection(stored_outline).area > 0.1:
            stored_group.blocks.append(block)
    return groups


def _build_tankage(scene: PlanScene, block: BaseGeometry) -> MachineryGroup:
    _, top, _, bottom = scene.hull.bounds
    layers = draw_tankage(block & scene.hull_core, (top + bottom) / 2, scene.view.texture)
    return MachineryGroup([block], convert_layers_to_parts(layers))


def _build_grid_machinery(void: BaseGeometry, rng: random.Random) -> Sequence[SymbolPart]:
    return convert_layers_to_parts(draw_inboard_art(void, rng))


def _build_station_machinery(block: BaseGeometry, rng: random.Random) -> Sequence[SymbolPart]:
    fitter = FittingPainter(load_symbols(), rng)
    fitter.fill_voids([block], (0, 0))
    return fitter.inboard
