"""Drawing of the twelve anomalous connections."""

import math
from collections.abc import Callable

import shapely
from shapely.affinity import rotate, scale
from shapely.geometry.base import BaseGeometry
from shapely.ops import substring

from hullplan.geometry.paths import convert_to_path
from hullplan.geometry.polygons import create_disc
from hullplan.model.facility import LinkRoute, LinkStyle
from hullplan.render.drawing import Group, Item
from hullplan.render.figures.section.connections import draw_road, draw_track
from hullplan.render.figures.section.sprites import draw_sprite
from hullplan.render.figures.section.terrain import draw_rock_cavity
from hullplan.render.figures.section.tunnel import SectionTunnel
from hullplan.render.painter import fill_geometry, stroke_geometry

MAZE_CELL_SIZE = 5


def draw_anomalous_connection(route: LinkRoute, tunnels: list[SectionTunnel]) -> list[Item]:
    if route.style in _ROCK_DRAWERS:
        return _ROCK_DRAWERS[route.style](tunnels[0])
    cavity = shapely.Polygon(route.cavity).buffer(0)
    if route.style == "ravine":
        return _draw_ravine(tunnels, cavity)
    return _CAVITY_DRAWERS[route.style](tunnels[0], cavity)


def _create_hoop(
    tunnel: SectionTunnel, distance: float, radius: float, flattening: float
) -> BaseGeometry:
    """Return an ellipse across `tunnel` at `distance`: a hoop seen from an angle."""
    position, rotation = tunnel.compute_pose(distance)
    return rotate(scale(create_disc(*position, radius), flattening, 1), rotation)


def _draw_glow(tunnel: SectionTunnel) -> list[Item]:
    painter = tunnel.painter
    return [
        item
        for r in (1, 3.5)
        for item in painter.paint_tint(
            tunnel.interior.buffer(r), painter.section_colours.anomaly, 0.13
        )
    ]


def _draw_transporter(tunnel: SectionTunnel) -> list[Item]:
    painter, rng = tunnel.painter, tunnel.rng
    particles = []
    for distance in tunnel.compute_distances(1.3, 9):
        (x, y), size = (
            tunnel.compute_point(distance, rng.triangular(-tunnel.half_width, tunnel.half_width)),
            rng.uniform(0.4, 1),
        )
        particles.append(shapely.box(x - size, y - size, x + size, y + size))
    pads = [
        draw_sprite(painter, "pad", tunnel.compute_point(distance))
        for distance in (5.5, tunnel.length - 5.5)
    ]
    feed = stroke_geometry(tunnel.extended_line, painter.section_colours.anomaly, 0.5)
    return [
        *_draw_glow(tunnel),
        feed,
        fill_geometry(shapely.union_all(particles), painter.section_colours.anomaly),
        *pads,
    ]


def _draw_infested_tunnel(tunnel: SectionTunnel) -> list[Item]:
    painter, rng = tunnel.painter, tunnel.rng
    lumps, tendrils = [], []
    for distance in tunnel.compute_distances(3.2, 7):
        side = rng.choice((-1, 1))
        lumps.append(
            create_disc(
                *tunnel.compute_point(distance, side * rng.uniform(2, tunnel.half_width)),
                rng.uniform(1.5, 3.6),
            )
        )
        offset_factors = (0.6, 1, 1.25, 1.55)
        tendrils.append(
            [
                tunnel.compute_point(distance + rng.uniform(-2, 2), side * tunnel.half_width * r)
                for r in offset_factors
            ]
        )
    eyes = [
        draw_sprite(painter, "eye", tunnel.compute_point(s, rng.uniform(-2, 2)), 0.7)
        for s in tunnel.compute_distances(24, 8)
    ]
    return [
        *tunnel.draw_lining(),
        *draw_track(tunnel),
        stroke_geometry(shapely.MultiLineString(tendrils), painter.section_colours.anomaly, 0.7),
        fill_geometry(
            shapely.union_all(lumps),
            painter.section_colours.anomaly,
            painter.section_colours.edge,
            0.4,
        ),
        *eyes,
    ]


def _draw_stub(tunnel: SectionTunnel) -> list[Item]:
    painter, dug_length = tunnel.painter, tunnel.length * 0.42
    undug = substring(tunnel.centre_line, dug_length, tunnel.length - 9).buffer(
        tunnel.half_width + 3, cap_style="flat"
    )
    return [
        *tunnel.draw_lining(undug),
        stroke_geometry(
            tunnel.interior.boundary & undug, painter.section_colours.anomaly, 0.9, (2.5, 2)
        ),
        stroke_geometry(
            shapely.MultiLineString(
                [
                    [
                        tunnel.compute_point(
                            dug_length + 2 * (i % 2), tunnel.half_width * (i / 3 - 1)
                        )
                        for i in range(7)
                    ]
                ]
            ),
            painter.section_colours.edge,
            1.2,
        ),
        tunnel.draw_floor_sprite("rubble", dug_length - 6, 0.9, 0),
        draw_sprite(
            painter,
            "band",
            tunnel.compute_point(tunnel.length - 8),
            tunnel.width / 14,
            tunnel.compute_pose(tunnel.length - 8)[1] + 90,
        ),
    ]


def _draw_peristaltic_tube(tunnel: SectionTunnel) -> list[Item]:
    painter, rng, middle = tunnel.painter, tunnel.rng, tunnel.length / 2
    rings = [
        (
            s,
            tunnel.half_width
            * (0.78 + 0.2 * math.sin(s / 2.4) + 0.6 * math.exp(-(((s - middle) / 7) ** 2))),
        )
        for s in tunnel.compute_distances(2.2)
    ]
    outline = shapely.union_all(
        [
            tunnel.extended_line.buffer(3),
            *(create_disc(*tunnel.compute_point(s), r) for s, r in rings),
        ]
    )
    shoots = []
    for index, distance in enumerate(tunnel.compute_distances(13, 6)):
        side = (-1) ** index
        shoots.append(
            [
                tunnel.compute_point(distance + rng.uniform(0, 1.5) * i, side * (3 + 2.2 * i))
                for i in range(4)
            ]
        )
    folds = shapely.MultiLineString(
        [
            [tunnel.compute_point(s, -r), tunnel.compute_point(s + 1.4), tunnel.compute_point(s, r)]
            for s, r in rings[::2]
        ]
    )
    return [
        fill_geometry(
            outline | shapely.MultiLineString(shoots).buffer(0.8, quad_segs=2),
            painter.section_colours.anomaly,
            painter.section_colours.edge,
            0.7,
        ),
        stroke_geometry(folds, "paper", 0.45, opacity=0.7 if painter.has_tints else 1),
        draw_sprite(
            painter, "capsule", tunnel.compute_point(middle), 1, tunnel.compute_pose(middle)[1] + 90
        ),
    ]


def _draw_gravity_tunnel(tunnel: SectionTunnel) -> list[Item]:
    painter, rng = tunnel.painter, tunnel.rng
    hoops = [
        _create_hoop(tunnel, s, tunnel.half_width + 1.5, 0.3).boundary
        for s in tunnel.compute_distances(7)
    ]
    people = [
        draw_sprite(painter, "person", tunnel.compute_point(s), 0.9, rng.uniform(50, 310))
        for s in tunnel.compute_distances(30, 6)
    ]
    glow = painter.paint_tint(tunnel.interior, painter.section_colours.anomaly, 0.3)
    return [
        *tunnel.draw_lining(),
        *glow,
        stroke_geometry(shapely.GeometryCollection(hoops), painter.section_colours.anomaly, 0.8),
        *people,
    ]


def _draw_antimemetic_tunnel(tunnel: SectionTunnel) -> list[Item]:
    """Draw a tunnel whose middle is dotted and covered by redaction bars."""
    painter = tunnel.painter
    hidden_region = substring(tunnel.centre_line, 8, tunnel.length - 8).buffer(
        tunnel.half_width + 3, cap_style="flat"
    )
    centre_line = shapely.LineString(
        [
            tunnel.compute_point(distance)
            for distance in (11, *tunnel.compute_distances(2, 12), tunnel.length - 11)
        ]
    )
    bars = [
        stroke_geometry(
            centre_line.offset_curve(offset),
            painter.section_colours.edge if painter.paints_rock else "ink",
            2.8,
            dash,
        )
        for offset, dash in ((-2.2, (11, 2, 5, 2, 16, 3)), (2.2, (4, 2, 14, 2, 8, 5)))
    ]
    return [
        *_draw_glow(tunnel),
        *tunnel.draw_lining(hidden_region),
        stroke_geometry(
            tunnel.interior.boundary & hidden_region, painter.section_colours.anomaly, 1, (1, 2)
        ),
        *bars,
    ]


def _draw_ritual_connection(tunnel: SectionTunnel) -> list[Item]:
    painter, rng = tunnel.painter, tunnel.rng
    runes = []
    for distance in tunnel.compute_distances(5.5, 15):
        corners = [tunnel.compute_point(distance + u, v) for u in (-1.5, 1.5) for v in (-3, 0, 3)]
        runes.append(rng.sample(corners, 4))
    items = [
        *_draw_glow(tunnel),
        stroke_geometry(tunnel.interior, painter.section_colours.anomaly, 0.35),
        stroke_geometry(shapely.MultiLineString(runes), painter.section_colours.anomaly, 0.6),
    ]
    for distance in (7.5, tunnel.length - 7.5):
        x, y = tunnel.compute_point(distance)
        star = [
            (x + 5.6 * math.sin(t * math.tau * 3 / 7), y - 5.6 * math.cos(t * math.tau * 3 / 7))
            for t in range(8)
        ]
        items += [
            fill_geometry(create_disc(x, y, 7.2), "paper", painter.section_colours.anomaly, 1)
        ]
        items += [
            stroke_geometry(
                shapely.GeometryCollection(
                    [create_disc(x, y, 5.6).boundary, shapely.MultiLineString([star])]
                ),
                painter.section_colours.anomaly,
                0.4,
            )
        ]
    return items


def _draw_zipline(tunnel: SectionTunnel) -> list[Item]:
    painter, direction = tunnel.painter, -1 if tunnel.is_reversed else 1
    arrows = [
        [
            tunnel.compute_point(s - 2 * direction, -4.6),
            tunnel.compute_point(s + direction, -2.5),
            tunnel.compute_point(s - 2 * direction, -0.4),
        ]
        for s in tunnel.compute_distances(16, 2)
        if abs(s - tunnel.length / 2) > 5
    ]
    x, y = tunnel.compute_point(tunnel.length / 2, -2.5)
    return [
        *draw_rock_cavity(tunnel.create_rough_outline(), painter, tunnel.rng),
        stroke_geometry(
            shapely.GeometryCollection(
                [tunnel.compute_offset_line(-2.5), shapely.MultiLineString(arrows)]
            ),
            painter.section_colours.anomaly,
            0.9,
        ),
        draw_sprite(painter, "worker", (x - 2 * direction, y + 8), 0.95, 14 * direction),
    ]


def _draw_portal(tunnel: SectionTunnel, cavity: BaseGeometry) -> list[Item]:
    painter, rng = tunnel.painter, tunnel.rng
    left, top, right, bottom = cavity.bounds
    positions = [
        (rng.uniform(left, right), rng.uniform(top, bottom)) for _ in range(int(cavity.area / 30))
    ]
    stars = shapely.union_all(
        [create_disc(*position, rng.uniform(0.2, 0.6)).envelope for position in positions]
    )
    swirls = [cavity.buffer(-depth).buffer(2).boundary for depth in (6, 12, 18)]
    eyes = [
        draw_sprite(painter, "eye", tunnel.compute_point(tunnel.length / 2 + u, v), 0.9)
        for u, v in ((-9, -14), (10, 15))
    ]
    contents = (
        stroke_geometry(
            shapely.GeometryCollection(swirls), painter.section_colours.anomaly, 0.6, (9, 3)
        ),
        fill_geometry(stars, "lamp" if painter.paints_rock else painter.section_colours.anomaly),
        *eyes,
    )
    crossing = tunnel.centre_line & cavity
    distances = [
        tunnel.centre_line.project(shapely.Point(position))
        for position in shapely.get_coordinates(crossing)
    ]
    gates = [
        min(max(s, 4), tunnel.length - 4)
        for s in (min(distances, default=0), max(distances, default=0))
    ]
    return [
        fill_geometry(
            cavity,
            "shadow" if painter.paints_rock else "paper",
            painter.section_colours.anomaly,
            1.6,
        ),
        *painter.paint_tint(cavity, painter.section_colours.anomaly, 0.16),
        Group(contents, clip=convert_to_path(cavity)),
        *tunnel.draw_lining(cavity),
        stroke_geometry(
            tunnel.compute_offset_line(tunnel.half_width - 1.3),
            painter.section_colours.anomaly,
            3.8,
        ),
        *draw_road(tunnel),
        tunnel.draw_floor_sprite("car", tunnel.find_vehicle_distance(), 1.2, 2.6),
        *(
            fill_geometry(
                _create_hoop(tunnel, s, 9, 0.36) - _create_hoop(tunnel, s, 6.5, 0.25),
                painter.section_colours.anomaly,
                painter.section_colours.edge,
                0.5,
            )
            for s in gates
        ),
    ]


def _draw_labyrinth(tunnel: SectionTunnel, cavity: BaseGeometry) -> list[Item]:
    painter, rng, size = tunnel.painter, tunnel.rng, MAZE_CELL_SIZE
    left, top, right, bottom = (int(edge // size) * size for edge in cavity.bounds)
    cells = [
        (x, y)
        for x in range(left, right + size, size)
        for y in range(top, bottom + size, size)
        if shapely.contains_xy(cavity, x + size / 2, y + size / 2)
    ]
    rooms = shapely.union_all([shapely.box(x, y, x + size, y + size) for x, y in cells])
    # One wall to a cell, on its top or its left, always makes a maze that can be solved.
    walls = [[(x, y), (x + size, y) if rng.random() < 0.5 else (x, y + size)] for x, y in cells]
    return [
        *tunnel.draw_lining(),
        fill_geometry(
            rooms,
            "canteen" if painter.paints_rock else "lamp",
            painter.section_colours.anomaly,
            1.6,
        ),
        stroke_geometry(
            shapely.MultiLineString(walls),
            "iron" if painter.paints_rock else painter.section_colours.anomaly,
            0.8,
        ),
    ]


def _draw_submarine_route(tunnel: SectionTunnel, cavity: BaseGeometry) -> list[Item]:
    painter, rng, middle = tunnel.painter, tunnel.rng, tunnel.length / 2
    left, top, right, bottom = cavity.bounds
    bubbles = [
        create_disc(rng.uniform(left, right), rng.uniform(top, bottom), rng.uniform(0.5, 1.2))
        for _ in range(24)
    ]
    water = cavity | tunnel.interior
    open_water = (cavity - tunnel.interior.buffer(2)).buffer(0)
    predator_position = (
        shapely.maximum_inscribed_circle(open_water).coords[0]
        if not open_water.is_empty
        else tunnel.compute_point(middle)
    )
    contents = (
        *painter.paint_tint(
            cavity.buffer(-7),
            "navy" if painter.paints_rock else painter.section_colours.water,
            0.5 if painter.paints_rock else 0.14,
        ),
        stroke_geometry(
            shapely.union_all(bubbles),
            "glass" if painter.paints_rock else painter.section_colours.water,
            0.3,
        ),
        draw_sprite(
            painter,
            "predator",
            (predator_position[0], predator_position[1]),
            1.05,
            rng.uniform(-15, 15),
            rng.random() < 0.5,
        ),
    )
    position, rotation = tunnel.compute_pose(tunnel.find_vehicle_distance())
    return [
        *draw_rock_cavity(water, painter, rng, "water" if painter.paints_rock else "glass"),
        Group(contents, clip=convert_to_path(cavity)),
        stroke_geometry(tunnel.centre_line, painter.section_colours.anomaly, 1.3),
        draw_sprite(painter, "submarine", position, 1, rotation),
    ]


def _draw_ravine(tunnels: list[SectionTunnel], cavity: BaseGeometry) -> list[Item]:
    painter = tunnels[0].painter
    rift = shapely.union_all([cavity, *(tunnel.create_rough_outline() for tunnel in tunnels)])
    items = draw_rock_cavity(rift, painter, tunnels[0].rng)
    for depth in (2.5, 5.5, 9):
        far_wall = rift.buffer(-depth, join_style="mitre").simplify(1)
        items += painter.paint_tint(far_wall, painter.section_colours.anomaly, 0.2) or [
            stroke_geometry(far_wall, "ink", 0.3)
        ]
    return items + [
        stroke_geometry(tunnel.centre_line, painter.section_colours.steel, 0.7, (1.2, 1.8))
        for tunnel in tunnels
    ]


_ROCK_DRAWERS: dict[LinkStyle, Callable[[SectionTunnel], list[Item]]] = {
    "transporter": _draw_transporter,
    "infested": _draw_infested_tunnel,
    "stub": _draw_stub,
    "peristaltic": _draw_peristaltic_tube,
    "gravity": _draw_gravity_tunnel,
    "antimemetic": _draw_antimemetic_tunnel,
    "ritual": _draw_ritual_connection,
    "zipline": _draw_zipline,
}
_CAVITY_DRAWERS: dict[LinkStyle, Callable[[SectionTunnel, BaseGeometry], list[Item]]] = {
    "portal": _draw_portal,
    "labyrinth": _draw_labyrinth,
    "submarine": _draw_submarine_route,
}
