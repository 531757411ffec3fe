"""The table of drawing functions by hull family, and the art of round hulls and cargo ships.

Each function draws the starboard side of what lies outside the pressure hull; the canvas mirrors
it.
"""

import itertools
import math
from collections.abc import Callable

import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.polygons import (
    buffer_mitred,
    compute_even_positions,
    create_bevelled_box,
    create_disc,
    create_ellipse,
    find_largest_polygon,
    translate_shape,
    union_with_mirror,
)
from hullplan.layout.ship.exterior.attachments import (
    draw_dock_trenches,
    draw_drive_block,
    draw_podded_drives,
)
from hullplan.layout.ship.exterior.canvas import ShipCanvas
from hullplan.layout.ship.exterior.silhouette import ShipSilhouette
from hullplan.layout.ship.exterior.small_craft import draw_dart, draw_lander, draw_twin_boom
from hullplan.layout.ship.exterior.warships import (
    draw_bastion,
    draw_carrier,
    draw_hammerhead,
    draw_lance,
    draw_wedge,
)

_CONTAINER_GAP = 0.2  # between containers

_CargoPainter = Callable[[float, float, float, float], None]


def _draw_freighter(canvas: ShipCanvas, ship: ShipSilhouette) -> None:
    rng, scale = canvas.rng, ship.detail_scale
    width, depth = 1.9 * min(1, scale), 3.6 * min(1, scale)
    draw_cargo = canvas.draw_silo if rng.random() < 0.3 else canvas.draw_container
    max_tiers, has_spine = (
        rng.choice((1, 1, 2)) + (scale > 1.1),
        not ship.is_small and rng.random() < 0.65,
    )
    rng.choice((draw_podded_drives, draw_podded_drives, draw_drive_block))(canvas, ship)
    for start, stop in ship.find_clear_spans(ship.compute_x(0.3), ship.compute_x(0.9)):
        if column_count := int((stop - start) // (width + _CONTAINER_GAP)):
            start += (stop - start - column_count * (width + _CONTAINER_GAP)) / 2
            stop = start + column_count * (width + _CONTAINER_GAP)
            y = ship.measure_half_breadth(start, stop) + 0.9
            canvas.add("dark", shapely.box(start, 1, stop, y))
            canvas.draw_truss(start, stop, y - 0.9, y)
            tier_count = 1 if has_spine and scale < 1.5 else min(max_tiers, (column_count + 1) // 2)
            _draw_cargo_rack(canvas, draw_cargo, start, y, (width, depth), column_count, tier_count)
    if has_spine:
        _draw_cargo_spine(
            canvas, ship, draw_cargo, (width, depth), max(max_tiers, round(ship.beam / depth - 0.3))
        )
    elif rng.random() < 0.5:
        canvas.draw_dish(
            ship.compute_x(0.9) + 0.5,
            ship.measure_half_breadth(ship.compute_x(0.9) - 1) + 0.4,
            1.2 * scale,
        )
    else:
        _draw_grapples(canvas, ship)


def _draw_cargo_rack(
    canvas: ShipCanvas,
    draw_cargo: _CargoPainter,
    x: float,
    y: float,
    size: tuple[float, float],
    column_count: int,
    tier_count: int,
) -> None:
    """Draw columns of cargo outwards from a rail, loading each side independently."""
    width, depth = size
    for strut_x in (x + 0.2, x + column_count * (width + _CONTAINER_GAP) - 0.2):
        canvas.draw_strut((strut_x, 0.3), (strut_x, y + depth * 0.85), 0.5)
    canvas.is_mirrored = False
    for side, column in itertools.product((-1, 1), range(column_count)):
        for tier in range(tier_count - (canvas.rng.random() < 0.2 and tier_count > 1)):
            left, inner_y = (
                x + column * (width + _CONTAINER_GAP) + 0.1,
                y + 0.15 + tier * (depth + _CONTAINER_GAP),
            )
            top, bottom = sorted((side * inner_y, side * (inner_y + depth)))
            draw_cargo(left, top, left + width, bottom)
    canvas.is_mirrored = True


def _draw_cargo_spine(
    canvas: ShipCanvas,
    ship: ShipSilhouette,
    draw_cargo: _CargoPainter,
    size: tuple[float, float],
    tier_count: int,
) -> None:
    """Draw a truss ahead of the bow, with cargo bays and a dust shield."""
    rng, scale = canvas.rng, ship.detail_scale
    column_count, half_width = rng.choice((2, 3, 4)), 0.8 * scale
    bay_length = column_count * (size[0] + _CONTAINER_GAP) + 0.9 * scale
    bay_count = max(1, round(min(ship.length * rng.uniform(0.4, 0.65), 22 * scale) / bay_length))
    start = ship.bow + 0.8 * scale
    tip = start + bay_count * bay_length
    canvas.draw_truss(ship.bow - 2, tip, -half_width, half_width)
    for index in range(bay_count):
        left = start + index * bay_length
        _draw_cargo_rack(canvas, draw_cargo, left, half_width, size, column_count, tier_count)
        ship.cargo_bays.append((left, left + bay_length - 0.9 * scale))
    shield_radius = half_width + size[1] * tier_count * rng.choice((0.35, 1))
    canvas.add(
        "metal",
        create_ellipse(tip - 0.3 * scale, 1.6 * scale, shield_radius)
        & shapely.box(tip - 0.3 * scale, -99, 999, 99),
    )
    canvas.add(
        canvas.livery,
        create_bevelled_box(tip - 0.6 * scale, -shield_radius, tip, shield_radius, 0.15),
    )


def _draw_grapples(canvas: ShipCanvas, ship: ShipSilhouette) -> None:
    """Draw the bow arms that push a barge."""
    scale, x = ship.detail_scale, ship.compute_x(0.9)
    y, elbow = ship.measure_half_breadth(x) + 0.3, ship.bow + 2 * scale
    claw = [
        (x - 1, y - 1),
        (x + scale, y + scale),
        (elbow, y + scale),
        (elbow + 1.5 * scale, y - 0.6 * scale),
    ]
    arm = shapely.LineString(claw).buffer(0.45 * scale, cap_style="flat", join_style="mitre")
    canvas.add("crate", arm)
    canvas.draw_pipe(claw[1:], 0.12 * scale)
    canvas.add("metal", create_disc(*claw[1], 0.6 * scale))
    canvas.add("metal", create_disc(elbow, y + scale, 0.6 * scale))
    for joint in claw[1:3]:
        canvas.add("dark", create_disc(*joint, 0.25 * scale))


def _draw_tanker(canvas: ShipCanvas, ship: ShipSilhouette) -> None:
    rng, scale = canvas.rng, ship.detail_scale
    radius, aspect_ratio = rng.uniform(1.7, 2.1) * min(scale, 1.3), rng.choice((2.05, 2.05, 4))
    for start, stop in ship.find_clear_spans(ship.compute_x(0.1), ship.compute_x(0.92)):
        if stop - start < 2 * scale:
            continue
        r = min(radius, (stop - start) / 2)
        tank_count = max(1, int((stop - start) / (aspect_ratio * r)))
        y, step = (
            ship.measure_half_breadth(start, stop) + r + 0.5 * scale,
            (stop - start) / tank_count,
        )
        canvas.draw_truss(start + r / 2, stop - r / 2, y - r - 0.6 * scale, y - r + 0.4 * scale)
        for index in range(tank_count):
            x = start + index * step
            canvas.draw_strut((x + step / 2, 1), (x + step / 2, y), 0.9 * scale)
            canvas.draw_tank(x + 0.1, x + step - 0.1, y, min(r, step / 2 - 0.1))
    half_breadth = ship.measure_half_breadth(ship.stern + 1)
    fin = [
        (ship.compute_x(0.1), half_breadth - 1),
        (ship.stern - scale, half_breadth + 3.5 * scale),
        (ship.stern - 3 * scale, half_breadth + 3.5 * scale),
    ]
    canvas.draw_wing([*fin, (ship.stern + 0.5, half_breadth - 1)], scale)
    canvas.draw_dish(ship.bow - 0.5, 0, 1.6 * scale)


def _draw_saucer(canvas: ShipCanvas, ship: ShipSilhouette) -> None:
    """Draw one shell that encloses the drives, in a faceted, lapped or horned style."""
    rng, scale = canvas.rng, ship.detail_scale
    x, style = ship.compute_x(0.5), rng.choice(("faceted", "lapped", "horned"))
    x_radius = ship.length / 2 + rng.uniform(0, 0.8) * scale
    y_radius = max(
        ship.beam + 2.2 * scale, x_radius * rng.uniform(0.6, 0.85) / max(1, scale) ** 0.3
    )
    count = rng.choice((8, 10, 12)) if style == "faceted" else rng.choice((12, 16))
    angles = [math.tau * (index + 0.5) / count for index in range(count)]
    rim = [(x + x_radius * math.cos(a), y_radius * math.sin(a)) for a in angles]
    shell: BaseGeometry = shapely.Polygon(rim)
    if style == "lapped":
        # Each rim plate overlaps the next plate aft.
        plates = [
            shapely.Polygon([(x, 0), fore, (aft[0] - scale, aft[1] * 1.14)])
            for fore, aft in itertools.pairwise(rim[1 : count // 2 - 1])
        ]
        shell = union_with_mirror(
            shapely.union_all([shell, *(plate.buffer(0.01) for plate in plates)])
        )
        shell = shell.simplify(0.05)
    elif style == "horned":
        cutout = create_ellipse(
            x - x_radius * 1.15, x_radius * rng.uniform(0.6, 1.1), y_radius * rng.uniform(0.85, 1.1)
        )
        shell = create_ellipse(x - x_radius * 0.2, x_radius * 1.2, y_radius * 1.1) - cutout
    drive_half_width = ship.measure_half_breadth(ship.stern + 1) + 0.2
    shell = find_largest_polygon(
        shell - shapely.box(ship.stern - 99, -drive_half_width, ship.stern + 1, drive_half_width)
    )
    canvas.draw_plating(shell, scale)
    interior = buffer_mitred(shell, -0.35 * scale)
    # The ribs fan out from the drives.
    hub = (ship.compute_x(0.1), 0.01)
    rays = [(hub, (2 * a - hub[0], 2 * b)) for a, b in rim[: count // 2]]
    for (_, a), (_, b) in list(itertools.pairwise(rays))[::2]:
        canvas.draw_plating(
            find_largest_polygon(shapely.Polygon([hub, a, b]) & interior), scale, "metal"
        )
    leading_edge = interior - translate_shape(interior, -1.1 * scale, 0)
    canvas.add(canvas.livery, leading_edge & shapely.box(ship.compute_x(0.55), -999, 9999, 999))
    draw_dock_trenches(canvas, ship, shell)
    for turret_x in (ship.compute_x(0.35), ship.compute_x(0.6)) if ship.is_armed else ():
        edge_y = (shell & shapely.LineString([(turret_x, 0), (turret_x, 999)])).bounds[3]
        canvas.draw_turret(turret_x, edge_y - 0.8 * scale, 0.9 * scale, 30)


def _draw_ring(canvas: ShipCanvas, ship: ShipSilhouette) -> None:
    rng, scale = canvas.rng, ship.detail_scale
    x, thickness = ship.compute_x(0.5), rng.uniform(2.2, 3) * scale
    # A long ship extends beyond its ring at both ends.
    enclosed_radius = ship.length * (0.5 if ship.length < 50 else 0.26)
    inner_radius = max(enclosed_radius, ship.beam + 2.5 * scale) + rng.uniform(1.5, 2.5) * scale
    spoke_count = rng.choice((4, 6, 8))

    def compute_point(radius: float, angle: float) -> tuple[float, float]:
        return x + radius * math.cos(angle), radius * math.sin(angle)

    def create_annulus(inner_fraction: float, outer_fraction: float) -> BaseGeometry:
        return create_disc(x, 0, inner_radius + outer_fraction * thickness) - create_disc(
            x, 0, inner_radius + inner_fraction * thickness
        )

    spoke_angles = [math.tau * (index + 0.5) / spoke_count for index in range(spoke_count // 2)]
    for angle in spoke_angles:
        canvas.draw_strut(
            compute_point(2.5 * scale, angle), compute_point(inner_radius + 0.5, angle), 1.3 * scale
        )
    canvas.add("panel", create_annulus(0, 1))
    canvas.add("body", create_annulus(0.18, 0.82))
    joint_angles = [math.tau * index / (spoke_count * 6) for index in range(spoke_count * 6)]
    canvas.add(
        "line",
        shapely.MultiLineString(
            [
                (compute_point(inner_radius, a), compute_point(inner_radius + thickness, a))
                for a in joint_angles
            ]
        ),
    )
    pane_centres = [
        compute_point(inner_radius + thickness / 2, a + math.pi / spoke_count / 6)
        for a in joint_angles
    ]
    panes = shapely.buffer(shapely.points(pane_centres), thickness * 0.16, quad_segs=2)
    canvas.add("screen", shapely.MultiPolygon(list(panes)))
    for angle in spoke_angles:
        block = create_bevelled_box(
            x + inner_radius - 0.5 * scale,
            -1.5 * scale,
            x + inner_radius + thickness + 0.8 * scale,
            1.5 * scale,
            0.5 * scale,
        )
        block = affinity.rotate(block, angle, (x, 0), use_radians=True)
        canvas.add("metal", block)
        canvas.add(canvas.livery, buffer_mitred(block, -0.5 * scale))
        if ship.is_armed:
            canvas.draw_turret(
                *compute_point(inner_radius + thickness / 2, angle),
                0.9 * scale,
                math.degrees(angle),
            )
    ship.nacelles.append((x - inner_radius - thickness, x + inner_radius + thickness, 0.0))


def _draw_drum(canvas: ShipCanvas, ship: ShipSilhouette) -> None:
    rng, scale = canvas.rng, ship.detail_scale
    panel_width, panel_length = rng.uniform(3, 4) * scale, rng.uniform(5.5, 8) * scale
    for x in compute_even_positions(ship.stern, ship.bow, 3 * scale):
        canvas.add(
            "metal",
            create_bevelled_box(
                x - 0.3 * scale, 1, x + 0.3 * scale, ship.measure_half_breadth(x) + 0.6 * scale, 0.2
            ),
        )
    panel_xs = [
        start + (stop - start) * (index + 0.5) / count
        for start, stop in ship.find_clear_spans(ship.compute_x(0.1), ship.compute_x(0.9))
        for count in [round((stop - start) / (panel_width + 1.5 * scale))]
        for index in range(count)
    ]
    for x in panel_xs or [ship.stern - panel_width / 2]:
        y = ship.measure_half_breadth(x - panel_width / 2, x + panel_width / 2) + 2 * scale
        canvas.draw_strut((x, 0.01), (x, y + 0.2), 0.6 * scale)
        canvas.draw_panel_array(
            x - panel_width / 2, y, x + panel_width / 2, y + panel_length, "water"
        )
    canvas.draw_dish(ship.bow + 0.3, 0, 2.6 * scale)
    if not ship.has_drives:
        canvas.draw_truss(ship.stern - 4.5 * scale, ship.stern + 1, -0.6 * scale, 0.6 * scale)
        canvas.draw_tank(ship.stern - 8 * scale, ship.stern - 4 * scale, 0, 2 * scale)


FAMILY_PAINTERS: dict[str, Callable[[ShipCanvas, ShipSilhouette], None]] = {
    "wedge": draw_wedge,
    "hammerhead": draw_hammerhead,
    "lance": draw_lance,
    "bastion": draw_bastion,
    "freighter": _draw_freighter,
    "tanker": _draw_tanker,
    "saucer": _draw_saucer,
    "twin-boom": draw_twin_boom,
    "dart": draw_dart,
    "lander": draw_lander,
    "carrier": draw_carrier,
    "ring": _draw_ring,
    "drum": _draw_drum,
}
