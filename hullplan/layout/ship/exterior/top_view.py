"""A ship's exterior from above: family art, drives, hull plating and docks."""

import itertools
import random

import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.polygons import (
    buffer_mitred,
    compute_even_positions,
    create_bevelled_box,
    create_capsule,
    create_disc,
    create_revolved_outline,
    create_vertical_lines,
)
from hullplan.layout.ship.exterior.canvas import ArtLayer, ShipCanvas
from hullplan.layout.ship.exterior.family_art import FAMILY_PAINTERS
from hullplan.layout.ship.exterior.silhouette import DockClearance, ShipSilhouette
from hullplan.layout.ship.families import HullFamily
from hullplan.model.symbol import PaintRole

_HATCH_RINGS: tuple[tuple[PaintRole, float], ...] = (("body", 1.3), ("dark", 0.8), ("metal", 0.55))
_MAX_FITTING_SCALE = 1.5  # a large ship has more vents and hatches, not larger ones


def _draw_hull_top(canvas: ShipCanvas, ship: ShipSilhouette) -> None:
    """Draw the top of the hull, which is visible wherever a deck is shorter than the ship."""
    rng, scale = canvas.rng, ship.detail_scale
    canvas.draw_plating(ship.outline, scale)
    for fraction in rng.choice(((0.86,), (0.8, 0.86), (0.22, 0.86), (0.08,))):
        band = shapely.box(ship.compute_x(fraction), -99, ship.compute_x(fraction) + scale, 99)
        canvas.add(canvas.livery, band & buffer_mitred(ship.outline, -0.35 * scale))
    spine_radius = rng.uniform(0.7, 1.2) * scale
    spine = create_bevelled_box(
        ship.compute_x(0.06), -spine_radius, ship.compute_x(0.84), spine_radius, 0.6 * scale
    )
    canvas.add("metal", spine & buffer_mitred(ship.outline, -0.5))
    canvas.add(
        "line",
        create_vertical_lines(
            compute_even_positions(ship.compute_x(0.06), ship.compute_x(0.84), 0.8),
            -0.6 * spine_radius,
            0.6 * spine_radius,
        ),
    )
    _draw_side_fittings(canvas, ship, spine_radius + 0.6)
    if ship.is_small:
        canvas.add(
            "glass", create_capsule(ship.nose_start_x - 4.5, ship.nose_start_x - 0.8, 0, 0.9)
        )
        return
    fitting_xs = compute_even_positions(
        ship.compute_x(0), ship.compute_x(0.9), rng.uniform(5, 7.5) * scale
    )
    tower_x = rng.choice(fitting_xs) if scale > 1.3 else None
    for x in fitting_xs:
        if x == tower_x:
            _draw_tower(canvas, x, scale)
        elif ship.is_armed:
            canvas.draw_turret(x, 0, rng.choice((1, 1.3)) * scale, 180 * (x < ship.compute_x(0.3)))
            ship.turret_xs.append(x)
        else:
            for role, radius in _HATCH_RINGS:
                canvas.add(role, create_disc(x, 0, radius * min(scale, _MAX_FITTING_SCALE)))


def _draw_side_fittings(canvas: ShipCanvas, ship: ShipSilhouette, min_y: float) -> None:
    """Draw vents, tanks, pipes and launch cells between the spine and the hull's edge."""
    rng, scale = canvas.rng, min(ship.detail_scale, _MAX_FITTING_SCALE)
    x_range = ship.compute_x(0.06), ship.compute_x(0.8)
    for left, right in itertools.pairwise(
        [x_range[0], *compute_even_positions(*x_range, 5 * scale), x_range[1]]
    ):
        right -= rng.uniform(0.8, 2) * scale
        bottom = min(map(ship.measure_half_breadth, (left, (left + right) / 2, right))) - 1.2
        top = max(min_y, bottom - 2 * scale)
        if bottom - top < 1.1 or right - left < 2:
            continue
        fitting = rng.choice(
            ("vent", "vent", "tank", "pipes", "cells" if ship.is_armed else "", "")
        )
        if fitting == "vent":
            canvas.add("dark", create_bevelled_box(left, top, right, bottom, 0.3))
            xs = compute_even_positions(left, right, 0.5)
            slats = [shapely.box(x - 0.1, top + 0.15, x + 0.1, bottom - 0.15) for x in xs]
            canvas.add("metal", shapely.MultiPolygon(slats))
        elif fitting == "tank":
            canvas.draw_tank(left, right, (top + bottom) / 2, min(bottom - top, right - left) * 0.4)
        elif fitting == "pipes":
            ys = compute_even_positions(top - 0.2, bottom + 0.2, 0.6)
            canvas.add(
                "body", shapely.MultiPolygon([create_capsule(left, right, y, 0.18) for y in ys])
            )
            for x in (left + 0.4, right - 0.8):
                canvas.add("metal", shapely.box(x, top, x + 0.4, bottom))
        elif fitting == "cells":
            canvas.draw_launch_cells(left, top, right, bottom, 1)


def _draw_tower(canvas: ShipCanvas, x: float, scale: float) -> None:
    """Draw a stepped superstructure with windows at the front."""
    steps = [(-2.6, 1.2), (-2, 1.9), (1, 1.9), (2.6, 0.8)]
    base = create_revolved_outline([(x + dx * scale, radius * scale) for dx, radius in steps])
    canvas.draw_plating(base, scale, "body")
    top = buffer_mitred(base, -0.7 * scale)
    canvas.add("metal", top)
    canvas.add(
        "screen",
        (top - buffer_mitred(top, -0.22 * scale)) & shapely.box(x + 0.6 * scale, -99, 9999, 99),
    )
    canvas.add("body", create_disc(x - 0.7 * scale, 0, 0.6 * scale))


def add_nose_and_tail(
    outline: BaseGeometry, family: HullFamily, rng: random.Random
) -> BaseGeometry:
    """Return `outline` with a drive section and a nose, which are longer on a short, wide ship."""
    if not family.is_mobile:
        return outline
    stern, _, bow, beam = outline.bounds
    length_deficit = max(0.0, 2 * beam * family.slenderness - (bow - stern))
    # A craft that is little more than a cockpit is mostly drive and nose.
    max_extension = max(0.3 * (bow - stern), rng.uniform(1.5, 5))
    tail = min(1 + 0.3 * length_deficit, 0.75 * max_extension, 1.5 if bow - stern > 14 else 3)
    nose = min(
        family.nose_factor * (2 + 0.4 * length_deficit + 0.03 * (bow - stern)), max_extension, 3
    )
    stern_breadth = (outline & shapely.box(stern, -99, stern + 2.5, 99)).bounds[3]
    drive_radius = stern_breadth * rng.uniform(0.72, 0.95)
    drive = [
        (stern - tail, drive_radius * 0.85),
        (stern - tail * 0.7, drive_radius),
        (stern + 2.5, drive_radius),
    ]
    bow_section = outline & shapely.box(bow - 5, -99, bow, 99)
    tip = bow_section.bounds[3] * rng.uniform(0.15, 0.4)
    cone = (bow_section | shapely.box(bow - 1, -tip, bow + nose, tip)).convex_hull
    return shapely.union_all([outline, create_revolved_outline(drive), cone])


def draw_exterior(family_name: str, ship: ShipSilhouette, rng: random.Random) -> ShipCanvas:
    """Return a canvas with the top view of `ship`, without its docks."""
    liveries: tuple[PaintRole, ...] = (
        ("paint", "drab") if ship.is_armed else ("paint", "crate", "fabric")
    )
    canvas = ShipCanvas(rng, rng.choice(liveries))
    FAMILY_PAINTERS[family_name](canvas, ship)
    if ship.has_drives:
        _draw_main_drives(canvas, ship)
    _draw_hull_top(canvas, ship)
    return canvas


def _draw_main_drives(canvas: ShipCanvas, ship: ShipSilhouette) -> None:
    half_breadth = ship.measure_half_breadth(ship.stern + 0.8) * 0.92
    count = canvas.rng.choice(
        (1, 2) if half_breadth < 3 else (2, 3, 3) if half_breadth < 7 else (3, 4, 5)
    )
    pitch = 2 * half_breadth / count
    radius = min(pitch * 0.47, 1.7 * ship.detail_scale + 0.2, 2.3)
    for index in range(count // 2, count):
        canvas.draw_nozzle(ship.stern - 0.3, (index - (count - 1) / 2) * pitch, radius)


def draw_docks(
    clearances: list[DockClearance], ship: ShipSilhouette, rng: random.Random
) -> list[ArtLayer]:
    """Return the layers of airlock collars, bay aprons, escape pods and weapon mounts."""
    layers: list[ArtLayer] = []
    for purpose, _, left, right, wall_y in clearances:
        canvas, y = ShipCanvas(rng, is_mirrored=False), abs(wall_y) + 0.7
        if purpose != "door":
            y = max(y, min(y + 1.3, ship.measure_half_breadth(left, right)))  # clear of the plating
        if purpose == "escape":
            for x in compute_even_positions(left - 0.75, right + 0.75, 1.6):
                canvas.add("dark", shapely.box(x - 0.4, y - 1, x + 0.4, y + 0.4))
                canvas.add("body", create_bevelled_box(x - 0.62, y + 0.15, x + 0.62, y + 1.9, 0.4))
                canvas.add("paint", shapely.box(x - 0.62, y + 0.6, x + 0.62, y + 0.85))
                canvas.add("glass", create_disc(x, y + 1.35, 0.26))
        elif purpose == "weapons_bay":
            canvas.add("metal", create_bevelled_box(left, y - 1, right, y + 1.7, 0.7))
            canvas.draw_turret((left + right) / 2, y + 1, 1.1, 35)
        elif right - left > 2:
            outer_y = max(y + 1.6, ship.measure_half_breadth(left, right) + 0.6)
            canvas.add("panel", create_bevelled_box(left - 0.5, y - 1, right + 0.5, outer_y, 0.3))
            canvas.add("metal", shapely.box(left, y - 1, right, outer_y))
            canvas.add(
                "marking",
                create_vertical_lines(
                    compute_even_positions(left, right, 2), y + 0.15, outer_y - 0.65
                ),
            )
            canvas.draw_hazard_stripes(left, outer_y - 0.5, right, outer_y)
            canvas.add(
                "glow",
                create_disc(left - 0.25, outer_y - 0.5, 0.13)
                | create_disc(right + 0.25, outer_y - 0.5, 0.13),
            )
        elif ship.is_small:
            canvas.add("metal", shapely.box(left, y - 1, right, y + 0.7))
            canvas.draw_hazard_stripes(left, y + 0.4, right, y + 0.7)
        else:
            outer_y = max(y + 1.4, ship.measure_half_breadth(left, right) + 1)
            canvas.add("metal", shapely.box(left - 0.15, y - 1, right + 0.15, outer_y))
            folds = [
                ((left - 0.15, fold_y), (right + 0.15, fold_y))
                for fold_y in compute_even_positions(y, outer_y, 0.25)
            ]
            canvas.add("line", shapely.MultiLineString(folds))
            canvas.add(
                "body",
                create_bevelled_box(left - 0.6, outer_y - 0.65, right + 0.6, outer_y + 0.1, 0.15),
            )
            canvas.draw_hazard_stripes(left - 0.2, outer_y - 0.45, right + 0.2, outer_y + 0.1)
            canvas.add(
                "alert",
                create_disc(left - 0.4, outer_y - 0.3, 0.1)
                | create_disc(right + 0.4, outer_y - 0.3, 0.1),
            )
        side = 1 if wall_y > 0 else -1
        layers += [
            (role, affinity.scale(shape, 1, side, origin=(0, 0))) for role, shape in canvas.layers
        ]
    return layers
