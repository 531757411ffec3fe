"""Drawing of a section's ordinary connections: roads, halls, stairs, trams and elevators."""

import itertools
import math
from collections.abc import Callable

import shapely
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.paths import convert_to_path
from hullplan.geometry.points import Point
from hullplan.model.facility import LinkPolyline, LinkRoute, LinkStyle
from hullplan.render.drawing import Group, Item
from hullplan.render.figures.section.sprites import draw_sprite
from hullplan.render.figures.section.terrain import draw_cavern
from hullplan.render.figures.section.tunnel import SectionTunnel
from hullplan.render.painter import ThemePainter, fill_geometry, stroke_geometry

ELEVATOR_STYLES: tuple[LinkStyle, ...] = ("elevator", "cargo-elevator", "sector-elevator")
STAIR_RISE = 2.2
FLIGHT_HEIGHT = 7
MAX_ROAD_GRADIENT = 1.15  # a steeper road is drawn as hairpins


def draw_ordinary_connection(route: LinkRoute, tunnels: list[SectionTunnel]) -> list[Item]:
    """Draw `route`. The first of `tunnels` is its main stretch, and the rest are landings."""
    main, *landings = tunnels
    painter = main.painter
    cavity = shapely.Polygon(route.cavity).buffer(0) if route.cavity else None
    if route.style == "cavern":
        return _draw_cavern_route(
            main, main.create_rough_outline() | (cavity or main.create_rough_outline())
        )
    items = (
        [*draw_cavern(cavity, painter, main.rng), _draw_trestles(route, main, cavity)]
        if cavity
        else []
    )
    if landings:
        # A gap beside the shaft tells a tunnel that passes behind it from a landing.
        gap = main.interior.buffer(3.6, join_style="mitre") - (cavity or shapely.Polygon())
        items.append(fill_geometry(gap, "rock_dark" if painter.paints_rock else "corridor"))
    for landing in landings:
        items += [*landing.draw_lining(), *_draw_hall(landing)]
    items += main.draw_lining(cavity)
    if route.style == "tramway":
        return [*items, *draw_track(main), *_draw_tram_and_stations(main, route)]
    if route.style == "sector-elevator":
        return [*items, *_draw_sector_elevator(main, landings)]
    return [*items, *_FITTING_DRAWERS[route.style](main)]


def _draw_cavern_route(tunnel: SectionTunnel, cave: BaseGeometry) -> list[Item]:
    """Draw a roped route over stacks of rock in `cave`."""
    painter, rng, stacks = tunnel.painter, tunnel.rng, []
    for distance in tunnel.compute_distances(13):
        (x, y), rotation = tunnel.compute_pose(distance, tunnel.half_width)
        if abs(rotation) < 50:
            sides = ((-8, 70), (-2.5, 14), (-4, 0), (4, 0), (3, 11), (8, 70))
            stacks.append(shapely.Polygon([(x + u + rng.uniform(-1, 1), y + v) for u, v in sides]))
    stone = "rock_stone" if painter.paints_rock else "mid"
    return [
        *draw_cavern(cave, painter, rng),
        fill_geometry(shapely.union_all(stacks) & cave, stone, painter.section_colours.edge, 0.5),
        stroke_geometry(tunnel.centre_line, painter.section_colours.steel, 0.6, (2, 1)),
        draw_sprite(painter, "worker", tunnel.compute_point(tunnel.length / 2, tunnel.half_width)),
    ]


def _draw_trestles(route: LinkRoute, tunnel: SectionTunnel, cavity: BaseGeometry) -> Item:
    """Draw the frame that supports a connection where it crosses `cavity`."""
    painter, half_width = tunnel.painter, tunnel.half_width
    if route.style in ELEVATOR_STYLES:
        frame = [
            tunnel.compute_offset_line(half_width),
            tunnel.compute_offset_line(-half_width),
            tunnel.create_zigzag(6, -half_width, half_width),
        ]
    else:
        frame = [
            tunnel.compute_offset_line(half_width),
            tunnel.compute_offset_line(half_width + 3),
            tunnel.create_zigzag(3, half_width, half_width + 3),
        ]
        if route.style != "bridge":
            for distance in tunnel.compute_distances(17):
                (x, y), rotation = tunnel.compute_pose(distance, half_width + 3)
                if abs(rotation) < 55:
                    frame.append(shapely.LineString([(x - 3, y + 70), (x, y), (x + 3, y + 70)]))
    return Group(
        (stroke_geometry(shapely.GeometryCollection(frame), painter.section_colours.steel, 0.6),),
        clip=convert_to_path(cavity),
    )


def draw_track(tunnel: SectionTunnel) -> list[Item]:
    steel_colour = tunnel.painter.section_colours.steel
    return [
        stroke_geometry(
            tunnel.compute_offset_line(tunnel.half_width - 0.8), steel_colour, 1.4, (1.2, 1.8)
        ),
        stroke_geometry(tunnel.compute_offset_line(tunnel.half_width - 1.6), steel_colour, 0.6),
        stroke_geometry(tunnel.compute_offset_line(1 - tunnel.half_width), steel_colour, 0.3),
    ]


def _draw_tram_and_stations(tunnel: SectionTunnel, route: LinkRoute) -> list[Item]:
    items: list[Item] = []
    for distance in (5.5, tunnel.length - 5.5):
        (x, y), _ = tunnel.compute_pose(distance)
        bay = shapely.box(x - 6, y - tunnel.half_width - 2, x + 6, y + tunnel.half_width)
        items.append(
            fill_geometry(
                bay,
                "concrete" if tunnel.painter.paints_rock else "floor",
                tunnel.painter.section_colours.edge,
                0.7,
            )
        )
        items.append(draw_sprite(tunnel.painter, "station", (x, y + tunnel.half_width - 0.4), 1.05))
    vehicle_distance = tunnel.find_vehicle_distance()
    if route.blocked_by == "obstruction":
        items.append(tunnel.draw_floor_sprite("rubble", vehicle_distance, 2.2, 0))
        if tunnel.length > 110:
            items.append(
                tunnel.draw_floor_sprite(
                    "tram",
                    vehicle_distance + math.copysign(33, tunnel.length / 2 - vehicle_distance),
                )
            )
    else:
        items.append(
            tunnel.draw_floor_sprite(
                "wreck" if route.blocked_by else "tram", vehicle_distance, elevation=1.8
            )
        )
    return items


def draw_road(tunnel: SectionTunnel) -> list[Item]:
    return draw_paving(tunnel.compute_offset_line(tunnel.half_width - 1.3), tunnel.painter)


def draw_paving(centre_line: BaseGeometry, painter: ThemePainter) -> list[Item]:
    return [
        stroke_geometry(centre_line, "iron" if painter.paints_rock else "line", 2.6),
        stroke_geometry(centre_line, "yellow" if painter.paints_rock else "paper", 0.6, (3, 2.5)),
    ]


def _draw_lamps(tunnel: SectionTunnel) -> Item:
    return stroke_geometry(
        tunnel.compute_offset_line(0.8 - tunnel.half_width),
        "lamp" if tunnel.painter.paints_rock else "deep",
        1.1,
        (3, 9),
    )


def _draw_roadway(tunnel: SectionTunnel) -> list[Item]:
    painter, max_length = tunnel.painter, 0.0
    items: list[Item] = []
    for a, b in tunnel.segments:
        segment = SectionTunnel(
            LinkPolyline(points=(a, b), width=tunnel.width), painter, tunnel.rng
        )
        if abs(b[1] - a[1]) <= MAX_ROAD_GRADIENT * (b[0] - a[0]):
            items += [*draw_road(segment), _draw_lamps(segment)]
            max_length = max(max_length, segment.length)
        else:
            # Too steep to drive straight up, so it climbs by hairpins.
            items += draw_paving(
                segment.create_zigzag(9, 2 - tunnel.half_width, tunnel.half_width - 2), painter
            )
    vehicle_distance = tunnel.find_vehicle_distance()
    if max_length > 20 and abs(tunnel.compute_pose(vehicle_distance)[1]) <= math.degrees(
        math.atan(MAX_ROAD_GRADIENT)
    ):
        items.append(tunnel.draw_floor_sprite("lorry", vehicle_distance, elevation=2.6))
    return items


def _draw_stairs(tunnel: SectionTunnel) -> list[Item]:
    """Draw steps in every sloping segment, and switchback flights in near-vertical ones."""
    polylines: list[list[Point]] = []
    for (x, y), (x2, y2) in tunnel.segments:
        dy, dx = y2 - y, x2 - x
        if abs(dy) < 1:
            continue
        if abs(dx) < 0.45 * abs(dy):
            count = max(2, round(abs(dy) / FLIGHT_HEIGHT))
            landings = [
                (x + dx * i / count + (tunnel.half_width - 1.6) * (-1) ** i, y + dy * i / count)
                for i in range(count + 1)
            ]
            polylines += [
                _compute_stair_points(a, b, 1.75) for a, b in itertools.pairwise(landings)
            ]
        else:
            floor_offset = tunnel.half_width - 1.2
            polylines.append(
                _compute_stair_points((x, y + floor_offset), (x2, y2 + floor_offset), STAIR_RISE)
            )
    return (
        [
            Group(
                (
                    stroke_geometry(
                        shapely.MultiLineString(polylines),
                        tunnel.painter.section_colours.steel,
                        0.55,
                    ),
                ),
                clip=convert_to_path(tunnel.interior),
            )
        ]
        if polylines
        else []
    )


def _compute_stair_points(start: Point, end: Point, rise: float) -> list[Point]:
    (x, y), (x2, y2) = sorted((start, end), key=lambda point: point[1])
    count = max(1, round((y2 - y) / rise))
    return [
        (x + (x2 - x) * ((i + 1) // 2) / count, y + (y2 - y) * (i // 2) / count)
        for i in range(2 * count + 1)
    ]


def _draw_pedestrians(tunnel: SectionTunnel, name: str = "person") -> list[Item]:
    level_segments = [(a, b) for a, b in tunnel.segments if a[1] == b[1] and b[0] - a[0] > 30]
    return [
        draw_sprite(tunnel.painter, name, (a[0] * 0.45 + b[0] * 0.55, a[1] + tunnel.half_width))
        for a, b in level_segments
    ]


def _draw_hall(tunnel: SectionTunnel) -> list[Item]:
    return [
        tunnel.draw_ribs(12, tunnel.painter.section_colours.faint, 0.3),
        _draw_lamps(tunnel),
        *_draw_stairs(tunnel),
        *_draw_pedestrians(tunnel),
    ]


def _draw_stairwell(tunnel: SectionTunnel) -> list[Item]:
    return [*_draw_stairs(tunnel), *_draw_pedestrians(tunnel, "worker")]


def _draw_cargo_hall(tunnel: SectionTunnel) -> list[Item]:
    painter, vehicle_distance = tunnel.painter, tunnel.find_vehicle_distance()
    crates = [
        tunnel.draw_floor_sprite("box", s)
        for s in tunnel.compute_distances(38, 8)
        if abs(s - vehicle_distance) > 16
    ]
    return [
        tunnel.draw_ribs(10, painter.section_colours.faint, 0.7),
        stroke_geometry(
            tunnel.compute_offset_line(tunnel.half_width - 0.7),
            "yellow" if painter.paints_rock else "line",
            1.3,
            (1.6, 1.6),
        ),
        *crates,
        tunnel.draw_floor_sprite("forklift", vehicle_distance),
    ]


def _draw_access_tunnel(tunnel: SectionTunnel) -> list[Item]:
    painter = tunnel.painter
    return [
        tunnel.draw_ribs(
            2.6,
            painter.section_colours.faint if painter.has_tints else painter.section_colours.steel,
            0.35,
        ),
        stroke_geometry(
            tunnel.compute_offset_line(1.4 - tunnel.half_width),
            "copper" if painter.paints_rock else "line",
            1.1,
        ),
        stroke_geometry(
            tunnel.compute_offset_line(tunnel.half_width - 1.2),
            "blue" if painter.paints_rock else "line",
            0.5,
        ),
    ]


def _draw_bridge(tunnel: SectionTunnel) -> list[Item]:
    steel_colour, half_width = tunnel.painter.section_colours.steel, tunnel.half_width
    start, span = tunnel.length * 0.2, tunnel.length * 0.6
    hangers = []
    for step in range(13):
        x, y = tunnel.compute_point(start + span * step / 12, half_width)
        hangers.append([(x, y), (x, y - 4 - 11 * (step / 6 - 1) ** 2)])
    return [
        stroke_geometry(shapely.MultiLineString(hangers), steel_colour, 0.3),
        stroke_geometry(
            shapely.MultiLineString([[top for _, top in hangers], hangers[0], hangers[-1]]),
            steel_colour,
            0.9,
        ),
        stroke_geometry(tunnel.compute_offset_line(half_width - 0.5), steel_colour, 1.2),
        draw_sprite(
            tunnel.painter, "person", tunnel.compute_point(tunnel.length * 0.45, half_width - 1)
        ),
    ]


def _draw_elevator(
    tunnel: SectionTunnel, car_sprite: str, distance: float | None = None
) -> list[Item]:
    """Draw rails and a cable in every segment that is not level, and the car at `distance`.

    If `distance` is None, the car is in the longest such segment.
    """
    painter, position = (
        tunnel.painter,
        tunnel.compute_point(
            tunnel.find_vehicle_distance(is_vertical=True) if distance is None else distance
        ),
    )
    shaft = shapely.line_merge(
        shapely.MultiLineString([[a, b] for a, b in tunnel.segments if a[1] != b[1]])
    )
    guides = [
        part.offset_curve(side * (tunnel.half_width - 1.1))
        for part in shapely.get_parts(shaft)
        for side in (-1, 1)
    ]
    left, top, right, _ = tunnel.interior.bounds
    return [
        stroke_geometry(
            shapely.GeometryCollection(guides), painter.section_colours.steel, 1, (0.5, 1.5)
        ),
        stroke_geometry(
            shaft & shapely.box(left, top, right, position[1]), painter.section_colours.steel, 0.6
        ),
        *_draw_pedestrians(tunnel),
        draw_sprite(painter, car_sprite, position),
    ]


def _draw_cage_elevator(tunnel: SectionTunnel) -> list[Item]:
    bracing = stroke_geometry(
        tunnel.create_zigzag(5, -tunnel.half_width, tunnel.half_width),
        tunnel.painter.section_colours.faint,
        0.4,
    )
    return [bracing, *_draw_elevator(tunnel, "lift_cage")]


def _draw_sector_elevator(tunnel: SectionTunnel, landings: list[SectionTunnel]) -> list[Item]:
    painter, (x, top), (_, bottom) = tunnel.painter, tunnel.points[0], tunnel.points[-1]
    stops = sorted(b.points[0 if b.is_reversed else -1][1] for b in landings)
    gap = max(itertools.pairwise(stops), key=lambda pair: pair[1] - pair[0])
    winch_house = shapely.box(
        x - tunnel.half_width - 1.5, top - 1, x + tunnel.half_width + 1.5, top + 11
    )
    gates = []
    for landing in landings:
        y = landing.points[0 if landing.is_reversed else -1][1]
        edge = x + (tunnel.half_width + 0.6) * (1 if landing.is_reversed else -1)
        gates.append(
            shapely.box(edge - 1.2, y - landing.half_width, edge + 1.2, y + landing.half_width)
        )
    return [
        tunnel.draw_ribs(14, painter.section_colours.faint, 0.3),
        *_draw_elevator(tunnel, "lift_large", sum(gap) / 2 - top),
        fill_geometry(
            shapely.union_all(gates),
            "door" if painter.paints_rock else "floor",
            painter.section_colours.edge,
            0.5,
        ),
        fill_geometry(
            winch_house,
            "iron" if painter.paints_rock else "pale",
            painter.section_colours.edge,
            0.9,
        ),
        draw_sprite(painter, "winch", (x, top + 5)),
        draw_sprite(painter, "band", (x, bottom - 1.5), tunnel.width / 14),
    ]


_FITTING_DRAWERS: dict[LinkStyle, Callable[[SectionTunnel], list[Item]]] = {
    "roadway": _draw_roadway,
    "hall": _draw_hall,
    "cargo-hall": _draw_cargo_hall,
    "elevator": lambda tunnel: _draw_elevator(tunnel, "lift_car"),
    "entrance": lambda tunnel: _draw_elevator(tunnel, "lift_car"),
    "cargo-elevator": lambda tunnel: _draw_elevator(tunnel, "lift_platform"),
    "cage": _draw_cage_elevator,
    "stairwell": _draw_stairwell,
    "access": _draw_access_tunnel,
    "bridge": _draw_bridge,
}
