"""Exterior art of boats, scouts and fighters. The canvas mirrors the starboard side."""

import math

import shapely
from shapely import affinity

from hullplan.geometry.polygons import create_bevelled_box, create_disc, create_revolved_outline
from hullplan.layout.ship.exterior.attachments import add_nacelle, draw_pylon
from hullplan.layout.ship.exterior.canvas import ShipCanvas
from hullplan.layout.ship.exterior.silhouette import ShipSilhouette


def draw_twin_boom(canvas: ShipCanvas, ship: ShipSilhouette) -> None:
    rng, scale = canvas.rng, ship.detail_scale
    radius = rng.uniform(0.9, 1.5) * scale
    y = ship.compute_standoff(ship.stern, ship.bow) + radius + rng.uniform(-0.1, 1) * scale
    rng.choice((_draw_tail_booms, _draw_forward_booms, _draw_winged_booms, _draw_splayed_booms))(
        canvas, ship, y, radius
    )


def _draw_tail_booms(canvas: ShipCanvas, ship: ShipSilhouette, y: float, radius: float) -> None:
    """Draw thin spars that run aft from fuel pods to a tail plane."""
    rng, scale = canvas.rng, ship.detail_scale
    tail, front = ship.stern - rng.uniform(6, 9) * scale, ship.compute_x(rng.uniform(0.55, 0.8))
    canvas.draw_plating(
        create_bevelled_box(tail + 0.6 * scale, -y, tail + 2.2 * scale, y, 0.1),
        0.7 * scale,
        "metal",
    )
    fin = [
        (tail + 4 * scale, y),
        (tail + 1.5 * scale, y + 2.5 * scale),
        (tail, y + 2.5 * scale),
        (tail + scale, y),
    ]
    canvas.draw_wing(fin, 0.8 * scale)
    draw_pylon(
        canvas, ship, ship.compute_x(0.14), ship.compute_x(0.5), y, rng.uniform(-2, 2) * scale
    )
    canvas.draw_truss(tail, ship.compute_x(0.15), y - 0.4 * scale, y + 0.4 * scale)
    canvas.add(
        "body",
        create_revolved_outline(
            [(tail - scale, 0.1), (tail, 0.55 * scale), (tail + 3 * scale, 0.55 * scale)], y
        ),
    )
    canvas.draw_plating(
        create_bevelled_box(ship.compute_x(0.05), y - radius, front, y + radius, 0.7 * radius),
        0.7 * scale,
        "body",
    )
    canvas.add(
        canvas.livery, shapely.box(front - 1.5 * radius, y - radius, front - radius, y + radius)
    )
    if ship.is_armed:
        canvas.draw_gun(front - scale, front + 3 * scale, y, 0.25 * scale)


def _draw_forward_booms(canvas: ShipCanvas, ship: ShipSilhouette, y: float, radius: float) -> None:
    """Draw booms that extend ahead of the bow."""
    rng, scale = canvas.rng, ship.detail_scale
    back, front = ship.compute_x(rng.uniform(0.2, 0.35)), ship.bow + rng.uniform(2, 5) * scale
    root = ship.measure_half_breadth(ship.compute_x(0.1)) * 0.5
    canvas.draw_wing(
        [
            (ship.compute_x(0.45), root),
            (ship.compute_x(0.85), y),
            (back + 2 * scale, y),
            (ship.compute_x(0.02), root),
        ],
        scale,
    )
    canvas.draw_wing(
        [
            (front - 3 * scale, y),
            (front - 5 * scale, y + 2.4 * scale),
            (front - 6 * scale, y + 2.4 * scale),
            (front - 6 * scale, y),
        ],
        0.6 * scale,
    )
    _draw_boom(canvas, ship, back, front, y, radius)


def _draw_winged_booms(canvas: ShipCanvas, ship: ShipSilhouette, y: float, radius: float) -> None:
    """Draw one wing that passes through both booms."""
    rng, scale = canvas.rng, ship.detail_scale
    span, sweep = y + rng.uniform(3.5, 6) * scale, rng.choice((-3, 0.5, 4)) * scale
    leading_edge = ship.compute_x(0.36) - sweep
    canvas.draw_wing(
        [
            (ship.compute_x(0.62), 1),
            (leading_edge, span),
            (leading_edge - 2.2 * scale, span),
            (ship.compute_x(0.1), 1),
        ],
        scale,
    )
    _draw_boom(
        canvas, ship, ship.stern - 2 * scale, ship.compute_x(rng.uniform(0.55, 0.75)), y, radius
    )


def _draw_splayed_booms(canvas: ShipCanvas, ship: ShipSilhouette, y: float, radius: float) -> None:
    """Draw booms that converge towards the bow."""
    rng, scale = canvas.rng, ship.detail_scale
    tail, front = ship.stern - rng.uniform(1, 4) * scale, ship.compute_x(rng.uniform(0.7, 0.9))
    degrees = rng.uniform(9, 16) / max(1, scale)
    for x in (ship.compute_x(0.15), ship.compute_x(0.55)):
        boom_y = y + (front - x) * math.tan(math.radians(degrees))
        canvas.draw_plating(
            shapely.box(x - 0.9 * scale, 1, x + 0.9 * scale, boom_y), 0.7 * scale, "metal"
        )
    boom = ShipCanvas(rng, canvas.livery, is_mirrored=False)
    _draw_boom(boom, ship, tail, front, y, radius)
    canvas.add_rotated(boom, -degrees, (front, y))


def _draw_boom(
    canvas: ShipCanvas, ship: ShipSilhouette, tail: float, front: float, y: float, radius: float
) -> None:
    if ship.is_armed:
        canvas.draw_gun(
            front - 2 * ship.detail_scale,
            front + 3 * ship.detail_scale,
            y,
            0.25 * ship.detail_scale,
        )
    add_nacelle(canvas, ship, tail, front, y, radius, is_pointed=canvas.rng.random() < 0.6)


def draw_lander(canvas: ShipCanvas, ship: ShipSilhouette) -> None:
    """Draw landing legs, and either lift fans or swivelling jets."""
    rng, scale = canvas.rng, ship.detail_scale
    has_fans, radius = rng.random() < 0.6, rng.uniform(1.7, 2.4) * scale
    mounts = rng.choice((((0.14, 1), (0.76, 1)), ((0.16, 1.25), (0.8, 0.75)), ((0.42, 1.6),)))
    for fraction, direction in ((0.04, -1), (0.88, 1)) if len(mounts) == 1 else ((0.47, 0),):
        x = ship.compute_x(fraction)
        if ship.is_clear(x - scale, x + scale):
            foot = x + 2 * direction * scale, ship.measure_half_breadth(x) + 2.6 * scale
            canvas.draw_strut((x, 1), foot, 0.7 * scale)
            canvas.add("crate", create_disc(*foot, 0.85 * scale))
            canvas.add("dark", create_disc(*foot, 0.35 * scale))
    if ship.is_armed:
        canvas.draw_gun(
            ship.compute_x(0.8),
            ship.bow + 2 * scale,
            ship.measure_half_breadth(ship.compute_x(0.95)),
            0.28 * scale,
        )
    elongation, is_pointed = rng.uniform(0.7, 1.7 if len(mounts) == 1 else 1), rng.random() < 0.4
    if len(mounts) > 1 and rng.random() < 0.5:  # tail fins, where no leg is
        x, span = (
            ship.compute_x(0.1),
            ship.measure_half_breadth(ship.compute_x(0.1)) + rng.uniform(2, 4) * scale,
        )
        tip = ship.stern - rng.uniform(2, 5) * scale
        canvas.draw_wing(
            [(x, 1), (tip + 1.4 * scale, span), (tip, span), (ship.stern, 1)], 0.6 * scale
        )
    for fraction, size in mounts:
        x, r = ship.compute_x(fraction), radius * size
        y = ship.compute_standoff(x - r, x + r) + (r if has_fans else 0.6 * r + 0.5 * scale)
        canvas.draw_wing(
            [(x + 1.1 * r, 1), (x + 0.5 * r, y), (x - 0.5 * r, y), (x - 1.1 * r, 1)], 0.7 * scale
        )
        if has_fans:
            _draw_lift_fan(canvas, x, y, r)
        else:
            add_nacelle(
                canvas, ship, x - elongation * r, x + 1.2 * elongation * r, y, 0.6 * r, is_pointed
            )


def _draw_lift_fan(canvas: ShipCanvas, x: float, y: float, radius: float) -> None:
    canvas.add("body", create_disc(x, y, radius))
    canvas.add(canvas.livery, create_disc(x, y, 0.88 * radius))
    canvas.add("dark", create_disc(x, y, 0.76 * radius))
    blade = create_revolved_outline(
        [(x + 0.2 * radius, 0.03 * radius), (x + 0.72 * radius, 0.13 * radius)], y
    )
    blades = [affinity.rotate(blade, 40 * index, (x, y)) for index in range(9)]
    canvas.add("metal", shapely.MultiPolygon(blades))
    canvas.add("body", create_disc(x, y, 0.24 * radius))


def draw_dart(canvas: ShipCanvas, ship: ShipSilhouette) -> None:
    rng, scale = canvas.rng, ship.detail_scale
    span = ship.beam + max(3.2, ship.length * rng.uniform(0.2, 0.32))
    leading_edge, tip_back, chord = rng.choice(
        ((0.8, -0.06, 0.12), (0.62, -0.16, 0.16), (0.42, 0.4, 0.14), (0.66, 0.08, 0.24))
    )
    root = ship.measure_half_breadth(ship.compute_x(leading_edge)) * 0.6
    back, front = ship.compute_x(tip_back), ship.compute_x(tip_back + chord)
    if ship.is_armed:
        canvas.draw_gun(back, front + 5 * scale, span, 0.26 * scale)
    canvas.draw_wing(
        [
            (ship.compute_x(leading_edge), root),
            (front, span),
            (back, span),
            (ship.compute_x(0.04), root),
        ],
        scale,
    )
    pod = [
        (back - scale, 0.15 * scale),
        (back, 0.42 * scale),
        (front, 0.42 * scale),
        (front + 1.6 * scale, 0.08),
    ]
    canvas.add("body", create_revolved_outline(pod, span))
    canvas.add("alert", create_disc(back, span, 0.16))
    x, half_breadth = ship.compute_x(0.88), ship.measure_half_breadth(ship.compute_x(0.84))
    if leading_edge < 0.7:
        canard = [
            (x + 1.5 * scale, half_breadth - 1),
            (x - 1.4 * scale, half_breadth + 2 * scale),
            (x - 2.4 * scale, half_breadth + 2 * scale),
        ]
        canvas.draw_wing([*canard, (x - 2.2 * scale, half_breadth - 1)], 0.6 * scale)
    if rng.random() < 0.8 and ship.is_clear(ship.stern, ship.compute_x(0.36)):
        y = ship.measure_half_breadth(ship.stern, ship.compute_x(0.3)) + 0.8 * scale
        add_nacelle(
            canvas,
            ship,
            ship.stern - 0.5 * scale,
            ship.compute_x(0.36),
            y,
            0.95 * scale,
            is_pointed=False,
        )
    nose = ship.measure_half_breadth(ship.bow - 0.6)
    canvas.add(
        "body",
        create_revolved_outline(
            [
                (ship.bow - 2, nose + 0.6),
                (ship.bow + 1.8 * scale, nose * 0.45),
                (ship.bow + 3.2 * scale, 0.1),
            ]
        ),
    )
