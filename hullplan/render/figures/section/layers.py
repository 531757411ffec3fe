"""The layers of a section, in section units."""

import shapely
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.points import Point
from hullplan.model.base import create_rng
from hullplan.model.facility import (
    CAPTION_FONT_SIZE,
    CAPTION_LINE_HEIGHT,
    STATION_SIGN_RADIUS,
    LinkCaption,
    LinkRoute,
    Section,
)
from hullplan.render.drawing import Group, Item, Text
from hullplan.render.figures.section.anomalies import draw_anomalous_connection
from hullplan.render.figures.section.chambers import draw_chamber, draw_name_plate
from hullplan.render.figures.section.connections import ELEVATOR_STYLES, draw_ordinary_connection
from hullplan.render.figures.section.sprites import draw_sprite
from hullplan.render.figures.section.terrain import draw_terrain
from hullplan.render.figures.section.tunnel import SectionTunnel
from hullplan.render.painter import ThemePainter, fill_geometry, stroke_geometry
from hullplan.render.text_layout import draw_clearance_sign

CLEARANCE_SIGN_SIZE = 6.8


def draw_scenery_layers(section: Section, painter: ThemePainter, size: Point) -> list[Group]:
    """Return every layer but the labels. The rock is extended to fill `size`."""
    doors: dict[str, list[Point]] = {chamber.sector: [] for chamber in section.chambers}
    structures: list[BaseGeometry] = [shapely.box(*chamber.box) for chamber in section.chambers]
    for route in section.routes:
        structures += [shapely.LineString(stretch.points) for stretch in route.polylines]
        structures += [shapely.MultiPoint(route.cavity)] if route.cavity else []
        structures += [shapely.box(*route.caption.box)] if route.caption else []
        for stretch in route.polylines:
            for sector, end in zip(stretch.sectors, (0, -1), strict=False):
                doors[sector].append(stretch.points[end])
    # Cavities lie behind whatever crosses them, and shafts pass in front of tunnels.
    draw_order = sorted(section.routes, key=lambda c: (not c.cavity, c.style in ELEVATOR_STYLES))
    connections = [
        item for route in draw_order for item in _draw_connection(route, section, painter)
    ]
    sectors = [item for c in section.chambers for item in draw_chamber(c, doors[c.sector], painter)]
    return [
        Group(
            tuple(draw_terrain(section, painter, size, shapely.GeometryCollection(structures))),
            "rock",
        ),
        Group(tuple(connections), "connections"),
        Group((*sectors, *_draw_entrance_buildings(section, painter)), "sectors"),
    ]


def _draw_connection(route: LinkRoute, section: Section, painter: ThemePainter) -> list[Item]:
    rng = create_rng(str(section.texture), route.link)
    tunnels = [SectionTunnel(stretch, painter, rng) for stretch in route.polylines]
    return (
        draw_anomalous_connection(route, tunnels)
        if route.is_anomalous
        else draw_ordinary_connection(route, tunnels)
    )


def _draw_entrance_buildings(section: Section, painter: ThemePainter) -> list[Item]:
    public_sectors = {c.sector for c in section.chambers if c.shape.interior == "public_front"}
    shafts = [route.polylines[0] for route in section.routes if route.style == "entrance"]
    return [
        draw_sprite(
            painter,
            "front" if public_sectors.intersection(shaft.sectors) else "headframe",
            shaft.points[-1],
            mirror=shaft.points[-1][0] > section.size[0] / 2,
        )
        for shaft in shafts
    ]


def draw_label_layers(section: Section, painter: ThemePainter) -> list[Group]:
    plates = [
        item for chamber in section.chambers for item in draw_name_plate(chamber, section, painter)
    ]
    captions = [
        item
        for route in section.routes
        if route.caption
        for item in _draw_caption(route.caption, route, painter)
    ]
    checkpoints = [
        item
        for route in section.routes
        for checkpoint in route.checkpoints
        for item in draw_clearance_sign(
            painter.fonts, str(checkpoint.level), checkpoint.position, CLEARANCE_SIGN_SIZE
        )
    ]
    stations = [item for route in section.routes for item in _draw_station_signs(route)]
    return [
        Group((*plates, *stations, *captions), "labels"),
        Group(tuple(checkpoints), "checkpoints"),
    ]


def _draw_station_signs(route: LinkRoute) -> list[Item]:
    """Draw a roundel with the letter of the tram line at both ends of `route`, if it has one."""
    items: list[Item] = []
    centre_line = shapely.LineString(route.polylines[0].points)
    for distance in (STATION_SIGN_RADIUS + 1, -STATION_SIGN_RADIUS - 1) if route.line else ():
        centre = centre_line.interpolate(distance)
        items += draw_station_sign(route.line, (centre.x, centre.y))
    return items


def draw_station_sign(letter: str, position: Point) -> list[Item]:
    x, y = position
    return [
        fill_geometry(shapely.Point(x, y).buffer(STATION_SIGN_RADIUS), "paper", "accent", 1.2),
        Text(
            text=letter,
            position=(x, y + 2.1),
            size=CAPTION_FONT_SIZE,
            colour="ink",
            font="bold",
            anchor="middle",
        ),
    ]


def _draw_caption(caption: LinkCaption, route: LinkRoute, painter: ThemePainter) -> list[Item]:
    """Draw `caption` with a leader line. Its box shrinks to the text, which players get less of."""
    left, top, right, bottom = caption.box
    text_width = max(
        painter.fonts.measure_width(text, "body", CAPTION_FONT_SIZE) for text in caption.lines
    )
    size = CAPTION_FONT_SIZE * min(1, (right - left - 2) / text_width)  # a user's font may be wider
    width, height = min(right - left, text_width + 5), len(caption.lines) * CAPTION_LINE_HEIGHT + 3
    x = min(max(caption.target[0], left + width / 2), right - width / 2)
    y = min(max(caption.target[1], top + height / 2), bottom - height / 2)
    tag = shapely.box(x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    target = shapely.Point(caption.target)
    leader = shapely.shortest_line(tag, target) - target.buffer(route.polylines[0].width / 2 + 1)
    accent_colour = (
        painter.section_colours.anomaly
        if route.is_anomalous
        else "accent"
        if route.style == "entrance"
        else None
    )
    colour = accent_colour or "ink"
    first_baseline = y - (len(caption.lines) - 1) * CAPTION_LINE_HEIGHT / 2 + 2.1
    return [
        stroke_geometry(leader, colour, 0.5),
        fill_geometry(tag, "paper", accent_colour or "muted", 1 if accent_colour else 0.3),
        *(
            Text(
                text=text,
                position=(x, first_baseline + i * CAPTION_LINE_HEIGHT),
                size=size,
                colour=colour,
                anchor="middle",
            )
            for i, text in enumerate(caption.lines)
        ),
    ]
