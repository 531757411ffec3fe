"""Exterior attachments that several hull families share."""

import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.polygons import (
    buffer_mitred,
    compute_even_positions,
    create_bevelled_box,
    create_disc,
    create_revolved_outline,
)
from hullplan.layout.ship.exterior.canvas import ShipCanvas
from hullplan.layout.ship.exterior.silhouette import ShipSilhouette


def draw_dock_trenches(canvas: ShipCanvas, ship: ShipSilhouette, armour: BaseGeometry) -> None:
    """Draw lit channels through `armour` to the outer doors that it would hide."""
    canvas.is_mirrored = False
    for _, _, left, right, y in (b for b in ship.clearances if b.purpose == "door"):
        lane = shapely.LineString([((left + right) / 2, y), ((left + right) / 2, 99 * y)])
        if (lane & armour).length > 4:
            half_width = (right - left) / 2
            canvas.add("body", lane.buffer(half_width + 1.1, cap_style="flat") & armour)
            canvas.add("dark", lane.buffer(half_width + 0.8, cap_style="flat") & armour)
            _, top, _, bottom = (lane & armour).bounds
            ys, floor = compute_even_positions(top, bottom, 1.6), buffer_mitred(armour, -0.4)
            frames = [
                shapely.box(left - 0.8, frame_y - 0.14, right + 0.8, frame_y + 0.14)
                for frame_y in ys
            ]
            lamps = [
                create_disc(x, frame_y, 0.1) for frame_y in ys for x in (left - 0.5, right + 0.5)
            ]
            canvas.add("panel", shapely.MultiPolygon(frames) & floor)
            canvas.add(
                "alert", shapely.MultiPolygon([lamp for lamp in lamps if floor.covers(lamp)])
            )
    canvas.is_mirrored = True


def draw_pylon(
    canvas: ShipCanvas, ship: ShipSilhouette, left: float, right: float, y: float, rake: float
) -> None:
    root, taper = ship.measure_half_breadth(left) * 0.5, (right - left) * 0.2
    tips = (right - taper - rake, y), (left + taper - rake, y)
    canvas.draw_wing([(right, root), *tips, (left, root)], 0.8 * ship.detail_scale)


def add_nacelle(
    canvas: ShipCanvas,
    ship: ShipSilhouette,
    left: float,
    right: float,
    y: float,
    radius: float,
    is_pointed: bool,
) -> None:
    """Draw a nacelle and record it in `ship` for the side view."""
    right = max(right, left + 4 * radius)
    canvas.draw_nacelle(left, right, y, radius, is_pointed)
    ship.nacelles.append((left, right, radius))


def draw_sponsons(canvas: ShipCanvas, ship: ShipSilhouette, fractions: tuple[float, ...]) -> None:
    """Draw a side turret or tank at each of the length `fractions` that is clear of docks."""
    scale = ship.detail_scale
    for x in map(ship.compute_x, fractions):
        if ship.is_clear(x - 1.5 * scale, x + 1.5 * scale) and not ship.is_small:
            y = ship.measure_half_breadth(x - scale, x + scale) + 1.1 * scale
            canvas.add(
                "metal",
                create_bevelled_box(
                    x - 1.5 * scale, 1, x + 1.5 * scale, y + 1.3 * scale, 0.8 * scale
                ),
            )
            if ship.is_armed:
                canvas.draw_turret(x, y, 0.9 * scale, 40)
            else:
                canvas.draw_tank(x - 1.2 * scale, x + 1.2 * scale, y, 1.1 * scale)


def draw_radiators(
    canvas: ShipCanvas, ship: ShipSilhouette, left: float, right: float, max_length: float
) -> None:
    """Draw a row of radiator vanes between `left` and `right`, avoiding docks."""
    scale, rake = ship.detail_scale, canvas.rng.choice((0, 0.35, 0.7))
    width, taper = canvas.rng.uniform(1.8, 2.8) * scale, canvas.rng.choice((0, 0.2))
    for start, stop in ship.find_clear_spans(left, right):
        for index in range(int((stop - start) / (width + 0.4 * scale))):
            x = start + index * (width + 0.4 * scale)
            root, length = (
                ship.measure_half_breadth(x, x + width) + 0.4 * scale,
                max_length * max(0.4, 1 - taper * index),
            )
            canvas.draw_strut((x + width / 2, 1), (x + width / 2, root + 0.2), 0.7 * scale)
            vane = ShipCanvas(canvas.rng, is_mirrored=False)
            vane.draw_panel_array(x, root, x + width, root + length, "dark")
            vane.add(
                canvas.livery, shapely.box(x, root + length, x + width, root + length + 0.3 * scale)
            )
            for role, shape in vane.layers:
                canvas.add(role, affinity.affine_transform(shape, (1, -rake, 0, 1, rake * root, 0)))


def draw_podded_drives(canvas: ShipCanvas, ship: ShipSilhouette) -> None:
    """Draw short, wide drives on pylons."""
    scale, fraction = ship.detail_scale, canvas.rng.uniform(0.16, 0.3)
    radius = canvas.rng.uniform(1.3, 1.9) * scale
    y = (
        ship.compute_standoff(ship.stern, ship.compute_x(fraction + 0.05))
        + radius
        + canvas.rng.uniform(0, 1.5) * scale
    )
    draw_pylon(canvas, ship, ship.compute_x(0.02), ship.compute_x(fraction * 0.8), y, 0)
    add_nacelle(
        canvas,
        ship,
        ship.stern - scale,
        ship.compute_x(fraction),
        y,
        radius,
        is_pointed=canvas.rng.random() < 0.4,
    )


def draw_drive_block(canvas: ShipCanvas, ship: ShipSilhouette) -> None:
    """Draw an armoured stern, wider than the hull, with a row of nozzles."""
    scale, count = ship.detail_scale, canvas.rng.choice((1, 2, 2, 3))
    inner_y, pitch = ship.measure_half_breadth(ship.stern + 0.8), (3.2 - 0.5 * count) * scale
    outer_y = inner_y + count * pitch + 0.3 * scale
    front = ship.compute_x(canvas.rng.uniform(0.1, 0.2))
    slope = canvas.rng.uniform(0.3, 1.3) * (outer_y - inner_y)
    for index in range(count):
        canvas.draw_nozzle(ship.stern + 0.5 * scale, inner_y + (index + 0.55) * pitch, 0.46 * pitch)
    block = create_revolved_outline(
        [(ship.stern + 0.5 * scale, outer_y), (front, outer_y), (front + slope, inner_y)]
    )
    canvas.draw_plating(block, scale, "metal")
    canvas.add(
        canvas.livery,
        shapely.box(front - 1.4 * scale, inner_y, front - 0.6 * scale, outer_y - 0.35 * scale),
    )
    draw_dock_trenches(canvas, ship, block)


def draw_stern_radiators(canvas: ShipCanvas, ship: ShipSilhouette) -> None:
    draw_radiators(
        canvas,
        ship,
        ship.compute_x(0.03),
        ship.compute_x(0.36),
        canvas.rng.uniform(4, 6.5) * ship.detail_scale,
    )


def draw_random_stern(canvas: ShipCanvas, ship: ShipSilhouette) -> None:
    canvas.rng.choice((draw_podded_drives, draw_drive_block, draw_stern_radiators))(canvas, ship)
