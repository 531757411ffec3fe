"""Exterior art of warships. The canvas mirrors the starboard side."""

import math

import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.points import Point
from hullplan.geometry.polygons import (
    buffer_mitred,
    compute_even_positions,
    create_bevelled_box,
    create_ellipse,
    create_revolved_outline,
    translate_shape,
    union_with_mirror,
)
from hullplan.layout.ship.exterior.attachments import (
    draw_dock_trenches,
    draw_drive_block,
    draw_podded_drives,
    draw_radiators,
    draw_random_stern,
    draw_sponsons,
)
from hullplan.layout.ship.exterior.canvas import ShipCanvas
from hullplan.layout.ship.exterior.silhouette import ShipSilhouette

# Edges of a wedge's armour, as (length fraction, fraction of the span beyond the hull).
_ARMOUR_PROFILES: tuple[tuple[Point, ...], ...] = (
    ((0.02, 0.1), (0.3, 1), (0.4, 1), (0.8, 0.15)),  # a kite
    ((-0.06, 1), (0.04, 1), (0.42, 0.1), (0.5, 0.1), (0.46, 0.65), (0.54, 0.65)),  # two barbs
    ((0.02, 0.5), (0.1, 1), (0.3, 1), (0.36, 0.55), (0.58, 0.55), (0.64, 0.2), (0.8, 0.2)),  # steps
    ((0.02, 0.25), (0.2, 0.25), (0.3, 0.05), (0.5, 0.05), (0.4, 1), (0.5, 1)),  # a spearhead
    ((0.1, 0.1), (-0.08, 0.85), (0, 1.1), (0.22, 0.9), (0.45, 0.3)),  # a swallow's tail
)


def draw_wedge(canvas: ShipCanvas, ship: ShipSilhouette) -> None:
    rng, scale = canvas.rng, ship.detail_scale
    overhang, edge = (
        rng.uniform(2.5, 4.5) * scale * max(1, scale) ** 0.4,
        rng.choice(_ARMOUR_PROFILES),
    )
    tip, tip_radius = (
        ship.bow + ship.length * rng.uniform(0.08, 0.16),
        rng.choice((0.5, 1.8)) * scale,
    )
    corners = [
        (
            ship.compute_x(t),
            (1 - w) * ship.measure_half_breadth(ship.compute_x(t)) + w * (ship.beam + overhang),
        )
        for t, w in edge
    ]
    corners = [
        (ship.stern + 1, 0),
        (ship.stern + 1, ship.measure_half_breadth(ship.stern + 1)),
        *corners,
    ]
    side = shapely.Polygon([*corners, (tip, tip_radius), (tip, 0)]).buffer(0)
    armour = union_with_mirror(side)
    if rng.random() < 0.5 and tip > ship.bow + 2.5 * scale:
        armour -= create_revolved_outline(
            [(ship.bow + 0.3 * scale, 0.5 * scale), (tip, tip_radius - 0.1 * scale)]
        )
        if ship.is_armed:
            canvas.draw_gun(ship.bow - 1, tip + scale, 0, 0.35 * scale)
    x, span = max(corners, key=lambda corner: corner[1])
    if ship.is_armed:
        canvas.draw_gun(x, x + 7 * scale, span - 0.6 * scale, 0.28 * scale)
    if rng.random() < 0.4:
        draw_podded_drives(canvas, ship)
    canvas.draw_plating(armour, scale)
    if scale > 1.3:
        canvas.draw_plating(buffer_mitred(armour, -1.8 * scale), scale, "metal")
    _draw_chevrons(canvas, armour, ship.compute_x(rng.choice((0.6, 0.9, 1.03))), scale)
    draw_dock_trenches(canvas, ship, armour)
    for x in map(ship.compute_x, (0.1, 0.24, 0.38, 0.52, 0.66)):
        rim = (armour & shapely.LineString([(x, 0), (x, 999)])).bounds[3]
        inner_y = ship.measure_half_breadth(x - scale, x + scale)
        if (
            ship.is_armed
            and rim - inner_y > 1.8 * scale
            and ship.is_clear(x - scale, x + 2 * scale)
        ):
            canvas.draw_turret(x, max(rim - 1.6 * scale, inner_y + scale), 0.9 * scale, 25)


def _draw_chevrons(canvas: ShipCanvas, armour: BaseGeometry, x: float, scale: float) -> None:
    stripe = shapely.Polygon([(0, 0.01), (1.1 * scale, 0.01), (1.1 * scale - 60, 99), (-60, 99)])
    for stripe_x in (x, x + 1.8 * scale):
        canvas.add(
            canvas.livery,
            affinity.translate(stripe, stripe_x) & buffer_mitred(armour, -0.35 * scale),
        )


def draw_hammerhead(canvas: ShipCanvas, ship: ShipSilhouette) -> None:
    rng, scale = canvas.rng, ship.detail_scale
    draw_random_stern(canvas, ship)
    front, chord = ship.bow + rng.uniform(-1, 1) * scale, rng.uniform(5, 8) * scale
    span = ship.measure_half_breadth(front - chord, front) + rng.uniform(3, 6.5) * scale
    rng.choice((_draw_swept_head, _draw_crescent_head, _draw_podded_head))(
        canvas, ship, front, chord, span
    )
    draw_sponsons(canvas, ship, rng.choice(((0.5, 0.62), (0.56,), (0.44, 0.54, 0.64))))


def _draw_swept_head(
    canvas: ShipCanvas, ship: ShipSilhouette, front: float, chord: float, span: float
) -> None:
    scale = ship.detail_scale
    leading_edge = front - canvas.rng.choice((-3, 1.5, 4)) * scale
    for y in (span - 0.9 * scale, span - 2.2 * scale) if ship.is_armed else ():
        canvas.draw_gun(leading_edge - 3 * scale, leading_edge + 3.5 * scale, y, 0.28 * scale)
    back = leading_edge - chord * 0.6
    canvas.draw_wing(
        [(front, 0.02), (leading_edge, span), (back, span), (front - chord - 2 * scale, 0.02)],
        scale,
    )
    canvas.add(
        "body",
        create_bevelled_box(
            back - scale, span - 0.3 * scale, leading_edge + scale, span + 0.9 * scale, 0.5 * scale
        ),
    )
    canvas.add("screen", shapely.box(back, span + 0.18 * scale, leading_edge, span + 0.42 * scale))


def _draw_crescent_head(
    canvas: ShipCanvas, ship: ShipSilhouette, front: float, chord: float, span: float
) -> None:
    """Draw a curved shield with guns that protrude through it."""
    scale, x = ship.detail_scale, front - chord * 0.9
    shield = create_ellipse(x, chord * 0.9 + 1.5 * scale, span + scale) - create_ellipse(
        x - chord * 0.7, chord, span + 2 * scale
    )
    for y in (0.3 * span, 0.55 * span) if ship.is_armed else ():
        canvas.draw_gun(x, front + (4 - 3 * y / span) * scale, y, 0.3 * scale)
    canvas.draw_plating(shield, scale, "metal")
    canvas.add(
        canvas.livery,
        buffer_mitred(shield, -0.35 * scale)
        - translate_shape(buffer_mitred(shield, -0.35 * scale), -0.9 * scale, 0),
    )
    draw_dock_trenches(canvas, ship, shield)


def _draw_podded_head(
    canvas: ShipCanvas, ship: ShipSilhouette, front: float, chord: float, span: float
) -> None:
    """Draw a crossbeam with launch cells at each end."""
    scale, back = ship.detail_scale, front - chord
    beam = shapely.box(back + chord * 0.25, -span + scale, front - chord * 0.2, span - scale)
    canvas.draw_plating(beam, scale)
    top, bottom = span - 2.2 * scale, span + 0.8 * scale
    for y in compute_even_positions(top, bottom, scale)[:2] if ship.is_armed else ():
        canvas.draw_gun(front - scale, front + 4 * scale, y, 0.22 * scale)
    canvas.add(
        "body", create_bevelled_box(back - scale, top, front + 1.5 * scale, bottom, 0.7 * scale)
    )
    canvas.draw_launch_cells(
        back, top + 0.5 * scale, front - 0.6 * scale, bottom - 0.5 * scale, scale
    )
    canvas.add(canvas.livery, shapely.box(front - 0.2 * scale, top, front + 0.6 * scale, bottom))


def draw_lance(canvas: ShipCanvas, ship: ShipSilhouette) -> None:
    """Draw one axial gun, or an instrument boom if the ship is unarmed."""
    rng, scale = canvas.rng, ship.detail_scale
    draw_radiators(
        canvas,
        ship,
        ship.compute_x(0.38),
        ship.compute_x(rng.uniform(0.58, 0.68)),
        rng.uniform(3.5, 6) * scale,
    )
    rng.choice((draw_podded_drives, draw_drive_block, draw_drive_block))(canvas, ship)
    tip, bore = ship.bow + rng.uniform(7, 11) * scale, rng.uniform(0.5, 0.9) * scale
    if not ship.is_armed:
        canvas.draw_truss(ship.bow - 1, tip - 2 * scale, -bore, bore)
        canvas.draw_dish(tip - 2.3 * scale, 0, 2 * scale)
        return
    canvas.add("dark", shapely.box(ship.bow - 1, -bore, tip - 2.5 * scale, bore))
    canvas.add("screen", shapely.box(ship.bow - 1, -bore / 4, tip - 3 * scale, bore / 4))
    root = ship.compute_x(0.8)
    rail = [
        (root, bore),
        (tip, bore),
        (tip - scale, bore + 0.6 * scale),
        (ship.bow + scale, bore + 1.3 * scale),
    ]
    canvas.draw_plating(
        shapely.Polygon([*rail, (root, max(ship.measure_half_breadth(root), bore + scale))]),
        0.7 * scale,
    )
    for x in compute_even_positions(ship.bow, tip - 1.5 * scale, rng.uniform(1.3, 2) * scale):
        coil = create_bevelled_box(
            x - 0.3 * scale, -bore - 1.5 * scale, x + 0.3 * scale, bore + 1.5 * scale, 0.2 * scale
        )
        canvas.add(canvas.livery, coil)
    draw_sponsons(canvas, ship, (0.78,))


def draw_bastion(canvas: ShipCanvas, ship: ShipSilhouette) -> None:
    """Draw armour slabs and guns along each side, and a ram at the bow."""
    rng, scale = canvas.rng, ship.detail_scale
    rng.choice((draw_podded_drives, draw_drive_block))(canvas, ship)
    count = 2 if ship.length < 30 else rng.choice((2, 3)) + (scale > 1.5) * rng.choice((0, 1, 2))
    left, right = ship.compute_x(0.26), ship.compute_x(0.88)
    pitch, thickness = (right - left) / count, rng.uniform(2.2, 3.4) * scale
    max_bevel, has_turrets = rng.choice((0.6, 2.2)) * scale, rng.random() < 0.5
    for start in (left + index * pitch for index in range(count)):
        stop = start + pitch - 0.7 * scale
        y, bevel = ship.measure_half_breadth(start, stop) + thickness, min(max_bevel, pitch / 3)
        face = (start, y - 0.6 * scale), (start + 0.6 * scale, y), (stop - bevel, y)
        slab = shapely.Polygon([(start, 1), *face, (stop, y - thickness * 0.6), (stop, 1)])
        ports = compute_even_positions(
            start, stop - bevel / 2, (3 if has_turrets else 1.3) * scale
        ) or [start + pitch / 2]
        ports = [
            x for x in ports if ship.is_armed and ship.is_clear(x - 0.8 * scale, x + 0.8 * scale)
        ]
        for x in () if has_turrets else ports:
            gun = ShipCanvas(rng, is_mirrored=False)
            gun.draw_gun(x - 0.6 * scale, x + 2 * scale, y, 0.22 * scale)
            canvas.add_rotated(gun, 90, (x, y))
        canvas.draw_plating(slab, scale, "metal")
        canvas.add(
            canvas.livery, slab & shapely.box(start, y - 0.8 * scale, stop, y - 0.35 * scale)
        )
        draw_dock_trenches(canvas, ship, union_with_mirror(slab))
        for x in ports if has_turrets else ():
            canvas.draw_turret(x, y - 0.9 * scale, scale, 65)
    x = ship.compute_x(0.9)
    half_breadth, tip = (
        ship.measure_half_breadth(x) + 1.4 * scale,
        ship.bow + rng.uniform(2, 5) * scale,
    )
    nose = half_breadth * rng.choice((0.08, 0.55))
    ram = create_revolved_outline([(x, half_breadth), (x + 2 * scale, half_breadth), (tip, nose)])
    canvas.draw_plating(ram, scale, "metal")
    _draw_chevrons(canvas, ram, ship.bow - 0.5 * scale, scale)
    draw_dock_trenches(canvas, ship, ram)


def draw_carrier(canvas: ShipCanvas, ship: ShipSilhouette) -> None:
    rng, scale = canvas.rng, ship.detail_scale
    inner_y = max(ship.beam + 0.8 * scale, ship.compute_standoff(ship.stern, ship.bow))
    width = rng.uniform(3.6, 5.5) * scale
    deck_layouts = (((0.1, 0.9),), ((0.4, 1.15),), ((-0.05, 0.6),), ((0.02, 0.42), (0.56, 1.0)))
    decks = rng.choice(deck_layouts if ship.length > 60 else deck_layouts[:3])
    if decks[0][0] > 0.3:
        draw_random_stern(canvas, ship)
    splay = rng.choice((0, 0, 7, -6))
    for start, stop in decks:
        left, right = ship.compute_x(start), ship.compute_x(stop + rng.uniform(-0.04, 0.04))
        splay_offset = math.sin(math.radians(abs(splay))) * (right - left) / 2
        for x in compute_even_positions(
            max(left, ship.stern), min(right, ship.compute_x(0.9)), 7 * scale
        ):
            arm = shapely.box(x - 1.2 * scale, 1, x + 1.2 * scale, inner_y + 2 * splay_offset + 1)
            canvas.draw_plating(arm, 0.8 * scale, "metal")
        deck = ShipCanvas(rng, canvas.livery, is_mirrored=False)
        _draw_flight_deck(deck, ship, left, right, inner_y + splay_offset, width)
        canvas.add_rotated(deck, splay, ((left + right) / 2, inner_y + splay_offset))
    ship.nacelles.append((left, right, 1.1 * scale))


def _draw_flight_deck(
    canvas: ShipCanvas,
    ship: ShipSilhouette,
    left: float,
    right: float,
    inner_y: float,
    width: float,
) -> None:
    scale, centre_y = ship.detail_scale, inner_y + width / 2
    for y in (centre_y - width / 4, centre_y + width / 4) if left < ship.compute_x(0.3) else ():
        canvas.draw_nozzle(left, y, width / 5)
    ring = [
        (left, inner_y),
        (right, inner_y),
        (right, centre_y + width / 5),
        (right - 4 * scale, inner_y + width),
    ]
    canvas.add(
        "panel",
        shapely.Polygon([*ring, (left + scale, inner_y + width), (left, inner_y + width - scale)]),
    )
    canvas.add(
        "metal",
        shapely.box(left + 1.5 * scale, inner_y + 0.4 * scale, right, centre_y + 0.1 * scale),
    )
    lane = (inner_y + centre_y + 0.5 * scale) / 2
    dashes = [
        ((x, lane), (x + scale, lane))
        for x in compute_even_positions(left + scale, right - 2 * scale, 2 * scale)
    ]
    canvas.add("marking", shapely.MultiLineString(dashes))
    canvas.draw_hazard_stripes(right - 0.7, inner_y + 0.4 * scale, right, centre_y + 0.1 * scale)
    y, r = centre_y + width / 4, width / 6
    for x in compute_even_positions(left, right - 4 * scale, 2.8 * scale):
        if canvas.rng.random() < 0.75:
            craft = ((-1, 0.3), (-1.2, 1), (-0.6, 1), (0.2, 0.3), (1.4, 0.05))
            canvas.add("body", create_revolved_outline([(x + a * r, b * r) for a, b in craft], y))
            canvas.add(
                "glass", create_revolved_outline([(x, 0.14 * r), (x + 0.7 * r, 0.08 * r)], y)
            )
    for x in (
        compute_even_positions(left - 3 * scale, right - 2 * scale, 7 * scale)
        if ship.is_armed
        else ()
    ):
        canvas.draw_turret(x, inner_y + width + 0.4 * scale, 0.7 * scale, 50)
