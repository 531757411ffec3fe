"""Side view of one spire, in squares.

The origin is on its axis, at the floor of the lowest deck; y runs down.
"""

import itertools
import math
import random
from collections.abc import Iterator

from hullplan.geometry.paths import (
    Path,
    create_circle_path,
    create_polygon_path,
    create_polylines_path,
    create_rect_path,
    create_symmetric_path,
    join_paths,
)
from hullplan.geometry.points import Box, Point
from hullplan.model.station import ElevationSpire, SpireShape, SpireTier
from hullplan.model.symbol import PaintRole
from hullplan.render.drawing import Group
from hullplan.render.figures.elevation import equipment
from hullplan.render.figures.elevation.canvas import FINE_WEIGHT, ElevationCanvas, place_path
from hullplan.render.painter import fill_path

EAST, SOUTH, WEST = 1, 2, 3
SERVICE_WIDTH_RATIO = 0.84  # of the lowest level
_RECESS_FRACTION = 0.13  # of a storey: the recess between two levels
_RADIATOR_LENGTH = 10

# Upright bands across a level from left to right: where each ends, and its depth of shadow.
_FACETS: dict[SpireShape, tuple[tuple[float, float], ...]] = {
    "octagon": ((-0.5, -0.3), (0.5, 0.1), (1, 0.46)),
    "cross": ((-0.66, 0.24), (0.66, 0.04), (0.78, 0.66), (1, 0.42)),
    "square": ((-0.84, -0.35), (0.84, 0.12), (1, 0.5)),
    "round": (
        *((-0.92, 0.1), (-0.72, -0.15), (-0.4, -0.35), (0, 0.03)),
        *((0.4, 0.15), (0.72, 0.3), (0.92, 0.46), (1, 0.6)),
    ),
}


def compute_mast_height(tower: ElevationSpire) -> float:
    if tower.has_flat_roof:
        return 8 if tower.command else 5
    base_height = 15 if tower.command else 7 + (tower.position[0] * 7 + tower.position[1] * 3) % 5
    return base_height * max(1, tower.tiers[-1].radius / 7)


def compute_keel_depth(tower: ElevationSpire) -> float:
    """Return the depth of the keel, below the service deck if there is one."""
    return tower.tiers[0].radius * 0.7 + (
        13 * _compute_reactor_scale(tower) if tower.reactor else 4 + len(tower.tiers) * 0.55
    )


def compute_spire_bounds(tower: ElevationSpire, storey_height: float) -> Box:
    """Return the bounds of `tower` without a reactor's radiators, which pass under neighbours."""
    extents = {EAST: 0.0, WEST: 0.0}
    for tier, side in itertools.product(tower.tiers, extents):
        ports = (equipment.PORT_PROTRUSIONS[port.kind] for port in tier.ports if port.side == side)
        extents[side] = max(extents[side], tier.radius + max(ports, default=0.4))
    top = len(tower.tiers) * storey_height + compute_mast_height(tower)
    return (
        -extents[WEST],
        -top,
        extents[EAST],
        compute_keel_depth(tower) + (storey_height if tower.service else 0),
    )


def compute_radiator_extent(tower: ElevationSpire) -> float:
    """Return how far a reactor's radiators extend from the axis, or 0 without a reactor."""
    return (_RADIATOR_LENGTH + 3.2) * _compute_reactor_scale(tower) if tower.reactor else 0


def _compute_reactor_scale(tower: ElevationSpire) -> float:
    return max(1, tower.tiers[0].radius / 8.5)


def measure_front_ports(tier: SpireTier) -> float:
    """Return the width that front-facing ports occupy at the right of the face of `tier`."""
    return sum(equipment.PORT_WIDTHS[port.kind] for port in tier.ports if port.side == SOUTH)


def draw_spire(
    canvas: ElevationCanvas, tower: ElevationSpire, storey_height: float, rng: random.Random
) -> None:
    _draw_keel(canvas, tower, storey_height, rng)
    draw_roof = _draw_flat_roof if tower.has_flat_roof else _draw_mast
    draw_roof(canvas, tower, -len(tower.tiers) * storey_height, rng)
    stripe_role: PaintRole = rng.choice(("paint", "crate", "water"))
    for deck, tier in enumerate(tower.tiers):
        is_top = deck == len(tower.tiers) - 1
        upper_radius = tier.radius - 1 if is_top else tower.tiers[deck + 1].radius
        _draw_level_hull(
            canvas,
            tower.family,
            tier.radius,
            upper_radius,
            -deck * storey_height,
            storey_height,
            "body",
        )
        floor_y = -deck * storey_height
        _draw_level_face(
            canvas, tier, floor_y, storey_height, is_top and tower.command, stripe_role, rng
        )
    _draw_lift_shaft(canvas, len(tower.tiers), storey_height)
    for deck, tier in enumerate(tower.tiers):
        _draw_ports(canvas, tier, -(deck + 0.5) * storey_height, storey_height)


def _iter_facets(family: SpireShape) -> Iterator[tuple[float, float, float]]:
    start = -1.0
    for stop, shadow in _FACETS[family]:
        yield start, stop, shadow
        start = stop


def _draw_faceted_solid(
    canvas: ElevationCanvas,
    family: SpireShape,
    role: PaintRole,
    profile: list[Point],
    extra_shadow: float = 0,
) -> None:
    """Draw a shaded solid with the cross-section of `family`, from its right-hand `profile`."""
    canvas.draw_solid(role, create_symmetric_path(profile), 0)
    seams = []
    for start, stop, shadow in _iter_facets(family):
        left, right = ([(x * fraction, y) for x, y in profile] for fraction in (start, stop))
        if not canvas.painter.paints_space and shadow > 0.4:
            canvas.draw_patch("metal", create_polygon_path((*left, *reversed(right))), 0)
        canvas.draw_shading(create_polygon_path((*left, *reversed(right))), shadow + extra_shadow)
        seams.append(right)
    canvas.draw_line(
        create_polylines_path(*seams[:-1]), FINE_WEIGHT * (0.6 if family == "round" else 1)
    )
    canvas.draw_line(create_symmetric_path(profile), 1)


def _draw_level_hull(
    canvas: ElevationCanvas,
    family: SpireShape,
    radius: float,
    upper_radius: float,
    floor_y: float,
    storey_height: float,
    role: PaintRole,
) -> None:
    recess_height = storey_height * _RECESS_FRACTION
    inner_radius, roof_y = min(radius, upper_radius) - 0.9, floor_y - storey_height + recess_height
    canvas.draw_solid(
        "dark", create_rect_path(-inner_radius, roof_y - recess_height, inner_radius, roof_y)
    )
    ribs = [inner_radius * math.sin(step * math.pi / 14) for step in range(-6, 7)]
    canvas.draw_strut(
        create_polylines_path(*([(x, roof_y - recess_height), (x, roof_y)] for x in ribs)),
        FINE_WEIGHT,
    )
    shoulder = 0.35 + 0.25 * min(2, radius - upper_radius)
    profile = [
        (max(inner_radius + 0.3, radius - 3.5), roof_y),
        (radius, roof_y + shoulder),
        (radius, floor_y - 0.35),
        (radius - 0.45, floor_y),
    ]
    _draw_faceted_solid(canvas, family, role, profile, 0.08)
    canvas.draw_shading(create_symmetric_path(profile[:2]), -0.3)
    canvas.draw_shading(create_symmetric_path(profile[2:]), 0.35)
    canvas.draw_line(create_polylines_path(*([(-x, y), (x, y)] for x, y in profile[1:3])))


def _draw_level_face(
    canvas: ElevationCanvas,
    tier: SpireTier,
    floor_y: float,
    storey_height: float,
    is_bridge: bool,
    stripe_role: PaintRole,
    rng: random.Random,
) -> None:
    """Draw the windows or vents of `tier`, and random plates."""
    radius = tier.radius
    top, bottom = floor_y - storey_height * (1 - _RECESS_FRACTION) + 0.75, floor_y - 0.35
    window_role: PaintRole = "glow" if canvas.painter.paints_space else "glass"
    if is_bridge:
        sill = top + (bottom - top) * 0.55
        canvas.draw_solid(
            "screen", create_symmetric_path([(radius + 0.5, top - 0.2), (radius, sill)])
        )
        mullions = [math.sin(step * math.pi / 12) for step in range(-5, 6)]
        canvas.draw_line(
            create_polylines_path(
                *([((radius + 0.5) * u, top - 0.2), (radius * u, sill)] for u in mullions)
            ),
            0.8,
        )
        canvas.draw_shading(
            create_polygon_path(
                (
                    (radius * 0.5, top - 0.2),
                    (radius + 0.5, top - 0.2),
                    (radius, sill),
                    (radius * 0.5, sill),
                )
            ),
            0.3,
        )
    elif tier.windows:
        rows = [top + 0.1] if bottom - top < 3 else [top + 0.1, top + 1.2]
        count = round(radius * 1.7)
        lit_windows: list[Path] = []
        dark_windows: list[Path] = []
        for y, index in itertools.product(rows, range(count)):
            x = (radius - 0.35) * (2 * (index + 0.5) / count - 1)
            (lit_windows if rng.random() < 0.68 else dark_windows).append(
                create_rect_path(x - 0.3, y, x + 0.3, y + 0.55)
            )
        if canvas.painter.paints_space:
            canvas.draw_patch(
                "dark", create_rect_path(0.2 - radius, top - 0.08, radius - 0.2, rows[-1] + 0.73), 0
            )
        canvas.draw_patch(
            window_role, join_paths(lit_windows), 0 if canvas.painter.paints_space else FINE_WEIGHT
        )
        canvas.draw_patch(
            "panel" if canvas.painter.paints_space else "dark",
            join_paths(dark_windows),
            0 if canvas.painter.paints_space else FINE_WEIGHT,
        )
    else:
        if canvas.painter.paints_space:
            band = create_rect_path(-radius, top + 0.1, radius, top + 0.55)
            canvas.items.append(fill_path(canvas.painter.get_role_colour(stripe_role), band, 0.85))
        for x_sign in (-1, 1):
            x, y = x_sign * radius * rng.uniform(0.3, 0.75), (top + bottom) / 2 + 0.3
            canvas.draw_patch("panel", create_rect_path(x - 0.9, y - 0.45, x + 0.9, y + 0.45))
            canvas.draw_line(
                create_polylines_path(
                    *([(x + u / 4, y - 0.3), (x + u / 4, y + 0.3)] for u in range(-2, 3))
                )
            )
    # Plates and small fittings, so that no two levels are alike.
    for _ in range(radius // 2):
        x, width = rng.uniform(0.4 - radius, radius - 2.2), rng.uniform(0.7, 1.8)
        plate = create_rect_path(x, bottom - rng.uniform(0.4, 0.75), x + width, bottom)
        canvas.draw_shading(plate, rng.choice((-0.25, 0.12, 0.2)))
        canvas.draw_line(plate, 0.25)


def _draw_lift_shaft(canvas: ElevationCanvas, level_count: int, storey_height: float) -> None:
    if level_count > 1:
        canvas.draw_patch(
            "metal", create_rect_path(-0.5, -(level_count - 0.75) * storey_height, 0.5, -0.35)
        )
        joints = [
            -deck * storey_height + storey_height * _RECESS_FRACTION / 2
            for deck in range(1, level_count)
        ]
        cars = join_paths(create_rect_path(-0.36, y - 0.62, 0.36, y + 0.62) for y in joints)
        canvas.draw_lift_cars(cars)


def _draw_ports(
    canvas: ElevationCanvas, tier: SpireTier, centre_y: float, storey_height: float
) -> None:
    centre_y += storey_height * _RECESS_FRACTION / 2
    edge = tier.radius - 0.4
    for port in tier.ports:
        if port.side == SOUTH:
            edge -= equipment.PORT_WIDTHS[port.kind]
            x = edge + equipment.PORT_WIDTHS[port.kind] / 2
            equipment.draw_front_port(canvas, port.kind, (x, centre_y + 0.2), storey_height)
        elif port.side in (EAST, WEST):
            x_sign = 1 if port.side == EAST else -1
            equipment.draw_side_port(
                canvas, port.kind, (x_sign * tier.radius, centre_y), x_sign, storey_height
            )
    if "D" in tier.modules:
        for x_sign, side in ((1, EAST), (-1, WEST)):
            if all(port.side != side for port in tier.ports):
                equipment.draw_gun(canvas, (x_sign * tier.radius, centre_y), x_sign)


def _draw_mast(
    canvas: ElevationCanvas, tower: ElevationSpire, roof_y: float, rng: random.Random
) -> None:
    radius, tip = tower.tiers[-1].radius - 1.2, roof_y - compute_mast_height(tower)
    rise = compute_mast_height(tower) * 0.3
    x_sign = rng.choice((-1, 1))
    antennas = [(-x_sign * radius * fraction, rng.uniform(0.35, 0.75)) for fraction in (0.5, 0.72)]
    canvas.draw_strut(
        create_polylines_path(
            *(
                [(x, roof_y), (x, roof_y + (tip - roof_y) * height_fraction)]
                for x, height_fraction in antennas
            )
        ),
        0.6,
    )
    bars = [
        (tip + 1.4 + index * 1.1, 0.6 + 0.45 * index) for index in range(4 if tower.command else 2)
    ]
    canvas.draw_strut(
        create_polylines_path([(0, roof_y), (0, tip + 0.4)], *([(-x, y), (x, y)] for y, x in bars)),
        0.9,
    )
    if tower.command or rng.random() < 0.45:
        dish_base = x_sign * radius * 0.72, roof_y - rise * 0.6 - 0.6
        canvas.draw_strut(create_polylines_path([(dish_base[0] * 0.8, roof_y), dish_base]), 1.5)
        equipment.draw_dish(canvas, dish_base, x_sign, 2.7 if tower.command else 1.7)
    _draw_faceted_solid(
        canvas, "square", "metal", [(0.15, roof_y - rise * 1.9), (0.55, roof_y - rise * 0.9)]
    )
    if tower.family == "round":
        angles = [step * math.pi / 14 for step in range(1, 8)]
        cap = [(radius * math.sin(a), roof_y - rise * math.cos(a)) for a in angles]
    else:
        waist = roof_y - rise * 0.45
        cap = [
            (radius * 0.22, roof_y - rise),
            (radius * 0.4, waist),
            (radius * 0.68, waist),
            (radius, roof_y),
        ]
    _draw_faceted_solid(canvas, tower.family, "metal", cap)
    canvas.draw_lamp("alert", 0, tip + 0.4, 0.22)


def _draw_flat_roof(
    canvas: ElevationCanvas, tower: ElevationSpire, roof_y: float, rng: random.Random
) -> None:
    """Draw a railed slab with a lift house, ventilators and an antenna."""
    radius, slab_y = tower.tiers[-1].radius, roof_y - 0.5
    x_sign, tip = rng.choice((-1, 1)), roof_y - compute_mast_height(tower)
    post_xs = [(radius - 0.2) * step / radius for step in range(-radius, radius + 1)]
    rail = [(post_xs[0], slab_y - 0.7), (post_xs[-1], slab_y - 0.7)]
    posts = ([(x, slab_y), (x, slab_y - 0.7)] for x in post_xs)
    canvas.draw_strut(create_polylines_path(rail, *posts), FINE_WEIGHT)
    antenna_x = x_sign * radius * 0.8
    crossbar = [(antenna_x - 0.6, tip + 1.4), (antenna_x + 0.6, tip + 1.4)]
    canvas.draw_strut(create_polylines_path([(antenna_x, slab_y), (antenna_x, tip)], crossbar), 0.7)
    canvas.draw_lamp("alert", antenna_x, tip + 0.2, 0.2)
    for index in range(radius // 3):
        x, top = x_sign * (2.2 + 1.3 * index), slab_y - rng.uniform(0.9, 1.4)
        canvas.draw_solid("panel", create_rect_path(x - 0.5, top, x + 0.5, slab_y))
    if tower.command:
        dish_base = -x_sign * radius * 0.65, slab_y - 2.2
        canvas.draw_strut(create_polylines_path([(dish_base[0], slab_y), dish_base]), 1.5)
        equipment.draw_dish(canvas, dish_base, -x_sign, 2.2)
    else:
        _draw_tank(canvas, -x_sign * radius * 0.62, slab_y - 0.9, 0.9)
    _draw_faceted_solid(canvas, "square", "metal", [(1.4, slab_y - 2), (1.4, slab_y)])
    _draw_faceted_solid(canvas, tower.family, "panel", [(radius, slab_y), (radius, roof_y)])


def _draw_keel(
    canvas: ElevationCanvas, tower: ElevationSpire, storey_height: float, rng: random.Random
) -> None:
    radius = tower.tiers[0].radius * (SERVICE_WIDTH_RATIO if tower.service else 1) - 0.8
    top = storey_height if tower.service else 0
    tip, waist = top + compute_keel_depth(tower), top + tower.tiers[0].radius * 0.7
    canvas.draw_strut(
        create_polylines_path([(0, waist), (0, tip - 0.4)], [(-0.7, tip - 1.6), (0.7, tip - 1.6)]),
        0.9,
    )
    if tower.reactor:
        scale = _compute_reactor_scale(tower)
        reactor_canvas = ElevationCanvas(canvas.painter, canvas.line_width / scale)
        _draw_reactor(reactor_canvas)
        canvas.items.append(Group(tuple(reactor_canvas.items), position=(0, waist), scale=scale))
        canvas.occluders += [
            place_path(path, (0, waist), scale=scale) for path in reactor_canvas.occluders
        ]
    else:
        _draw_faceted_solid(
            canvas,
            tower.family,
            "metal",
            [(1.5, waist), (1.1, waist + 1.5), (0.25, tip - 2.4)],
            0.1,
        )
        if rng.random() < 0.4:
            for x_sign in (-1, 1):
                equipment.draw_panel_array(
                    canvas, "water", (x_sign * 1.2, waist + 2.4), x_sign, radius, 0
                )
        else:
            for x_sign in (-1, 1):
                _draw_tank(canvas, x_sign * (radius * 0.42 + 0.7), waist - 0.6, 0.7 + radius / 9)
    knee = top + (waist - top) * 0.5
    bowl = [
        (radius, top),
        (radius, top + 0.5),
        (radius * 0.62, knee),
        (radius * 0.5, knee),
        (1.7, waist),
    ]
    _draw_faceted_solid(canvas, tower.family, "panel", bowl, 0.1)
    canvas.draw_line(create_polylines_path(*([(-x, y), (x, y)] for x, y in bowl[1:3])))
    canvas.draw_solid("metal", create_rect_path(-2, waist - 0.2, 2, waist + 0.4))
    canvas.draw_lamp("alert", 0, tip - 0.4, 0.18)
    if tower.service:
        _draw_level_hull(
            canvas, tower.family, radius + 0.8, radius + 0.8, storey_height, storey_height, "panel"
        )


def _draw_tank(
    canvas: ElevationCanvas, x: float, y: float, radius: float, role: PaintRole = "body"
) -> None:
    canvas.draw_solid(role, create_circle_path(x, y, radius))
    for thickness in (0.25, 0.6, 1):
        angles = [math.radians(a) for a in range(-90, 91, 15)]
        limb = [(radius * math.cos(a), radius * math.sin(a)) for a in angles]
        shadow = [*limb, *((u * (1 - thickness), v) for u, v in reversed(limb))]
        canvas.draw_shading(
            create_polygon_path(
                ((x + 0.87 * u - 0.5 * v, y + 0.5 * u + 0.87 * v) for u, v in shadow)
            ),
            0.2,
        )


def _draw_reactor(canvas: ElevationCanvas) -> None:
    """Draw a reactor that hangs from the origin."""
    y = 4.8
    for x_sign in (-1, 1):
        equipment.draw_panel_array(
            canvas, "paint", (x_sign * 2.6, y + 0.6), x_sign, _RADIATOR_LENGTH, 14
        )
    _draw_faceted_solid(
        canvas, "round", "metal", [(1.1, 0), (1.1, y + 3.6), (1.6, y + 4.2), (0.4, y + 6)]
    )
    _draw_tank(canvas, 0, y, 3.3, "metal")
    canvas.draw_line(create_polylines_path(*([(-2.6, y + v), (2.6, y + v)] for v in (-2, 2))))
    canvas.draw_solid("dark", create_rect_path(-3.6, y - 0.6, 3.6, y + 0.6))
    for glow_radius in (2.2, 3.4, 5) if canvas.painter.paints_space else ():
        glow = create_circle_path(0, y, glow_radius)
        canvas.items.append(fill_path(canvas.painter.get_role_colour("screen"), glow, 0.07))
    window_xs = (-2.8 + 1.12 * i for i in range(6))
    windows = join_paths(create_rect_path(x - 0.4, y - 0.3, x + 0.4, y + 0.3) for x in window_xs)
    canvas.draw_patch("screen", windows)
