"""The battle map of a link: its spaces, hull, and the connectors to its sectors."""

import math
from collections.abc import Mapping

import shapely
from msgspec.structs import replace

from hullplan.geometry.points import Point
from hullplan.geometry.polygons import convert_to_ring
from hullplan.geometry.rects import Cell
from hullplan.layout.connection.builder import MAP_MARGIN, ConnectionBuilder
from hullplan.layout.connection.outlines import list_poses
from hullplan.layout.passes.hull import build_hull
from hullplan.layout.passes.space_builder import SpaceBuilder
from hullplan.layout.sector.exits import TunnelKind
from hullplan.layout.sector.level import SectorLayout
from hullplan.layout.sector.tunnel_art import draw_tunnel
from hullplan.model.base import create_rng
from hullplan.model.facility import BLOCKAGE_SYMBOLS, SectorLink, format_link_connector_id
from hullplan.model.level_transform import transform_level
from hullplan.model.programme import Programme, Suite
from hullplan.model.site import Connector, HullShell, Level, Prop, Space
from hullplan.model.symbol import Symbol
from hullplan.rules.connections import (
    CONNECTION_MODULE,
    find_connection_plan,
    list_connection_rooms,
)

_ROCK_SKIN_THICKNESS = 0.04  # too thin for plating, so that a cave is drawn as bare rock
_TUNNELS_BY_SURFACE: dict[str, TunnelKind] = {"track": "tramway", "road": "roadway"}


def lay_out_connection(
    link: SectorLink,
    programme: Programme,
    symbols: Mapping[str, Symbol],
    first_number: int,
    seed: str,
) -> tuple[SectorLayout, list[Suite]]:
    """Return the unfurnished layout of `link`, numbered from `first_number`, and its suites.

    The sector whose die lies further left is at its west end.
    """
    plan, rng = find_connection_plan(link), create_rng(seed, f"connection/{link.level_id}")
    assert plan and programme.facility
    rooms = list_connection_rooms(link, programme, rng)
    builder = ConnectionBuilder(link.level_id, plan, rooms, symbols, rng)
    west, east = builder.build(has_branch=len(link.exits) > 2)
    curve = builder.curve
    middle = next(space for space in builder.spaces if space.id in builder.middle_ids)
    if link.blocked_by:
        poses = list_poses(curve.create_line(curve.left, curve.right), 1)
        position, degrees = poses[len(poses) // 2]
        scale = 1.3 if link.blocked_by == "obstruction" else 1
        builder.add_fitting(
            BLOCKAGE_SYMBOLS[link.blocked_by], middle, position, degrees + 90, scale
        )

    sectors = {e.id: sector for sector in programme.facility.sectors for e in sector.exits}
    exit_ids = [*sorted(link.exits[:2], key=lambda name: sectors[name].die.x), *link.exits[2:]]
    mouths: list[tuple[Space, Point, Cell]] = [
        (west, (MAP_MARGIN, curve.y), (-1, 0)),
        (east, (builder.east_x, curve.y + curve.shift), (1, 0)),
    ]
    if builder.branch_mouth:
        mouths.append((middle, builder.branch_mouth, (0, -1)))
    width = 4 if plan.surface == "road" else 2
    connectors = tuple(
        Connector(
            id=format_link_connector_id(exit_id),
            kind="passage",
            space=space.id,
            position=(x - dx / 2, y - dy / 2),
            destination_ids=(exit_id,),
            size=(1, width) if dx else (width, 1),
            label=f"To Sector {sectors[exit_id].number:02}",
        )
        for exit_id, (space, (x, y), (dx, dy)) in zip(exit_ids, mouths, strict=True)
    )
    hull = _build_connection_hull(builder)
    _, top, _, bottom = shapely.union_all([shell.to_polygon() for shell in hull]).bounds
    y_offset = MAP_MARGIN - math.floor(top + 0.5)
    frame = builder.east_x + MAP_MARGIN, math.ceil(bottom - 0.5) + y_offset + MAP_MARGIN
    title = "\N{EN DASH}".join(f"{sectors[name].number:02}" for name in link.exits[:2])
    level = Level(
        id=link.level_id,
        name=f"{link.name.partition(',')[0]} {title}",
        kind="floor",
        height=0,
        frame=frame,
        hull=hull,
        spaces=tuple(replace(s, key=key) for key, s in enumerate(builder.spaces, first_number)),
        openings=tuple(builder.openings),
        connectors=connectors,
        props=tuple(builder.fittings),
        area=link.level_id,
        public_name=f"Connection {title}" if link.kind == "anomaly" else None,
        secret=True,
    )
    level = transform_level(level, frame, lambda p: (p[0], round(p[1] + y_offset, 3)))
    tunnel_kind = (
        "cave" if builder.has_rock_ends else _TUNNELS_BY_SURFACE.get(plan.surface, "passage")
    )
    outboard = tuple(
        part
        for _, (x, y), (dx, dy) in mouths
        for part in draw_tunnel(
            tunnel_kind,
            (-width // 2, width // 2),
            (x, y + y_offset),
            (-dy, dx),
            (dx, dy),
            frame,
            rng,
        )
    )
    placeholders = tuple(_create_placeholder(prop, symbols[prop.symbol]) for prop in level.props)
    unfurnished = replace(
        level, outboard=outboard, props=(), connectors=level.connectors + placeholders
    )
    suites = [
        Suite(module=CONNECTION_MODULE, rooms=(room,), district=0.5, sector_id=link.level_id)
        for room in builder.rooms
    ]
    return SectorLayout(unfurnished, level.connectors, level.props), suites


def _build_connection_hull(builder: ConnectionBuilder) -> tuple[HullShell, ...]:
    lined = [SpaceBuilder.from_space(s) for s in builder.spaces if s.id not in builder.rock_ids]
    shapes: list[shapely.Geometry] = (
        [shell.to_polygon() for shell in build_hull(lined)] if lined else []
    )
    shapes += [
        space.to_polygon().buffer(_ROCK_SKIN_THICKNESS, join_style="mitre")
        for space in builder.spaces
        if space.id in builder.rock_ids
    ]
    parts = shapely.get_parts(shapely.union_all(shapes))
    return tuple(HullShell(outline=convert_to_ring(part)) for part in parts)


def _create_placeholder(fitting: Prop, symbol: Symbol) -> Connector:
    """Return a connector over the squares of `fitting`, which keeps furniture off them."""
    min_x, min_y, max_x, max_y = fitting.compute_footprint(symbol).bounds
    left, top = math.floor(min_x + 0.01), math.floor(min_y + 0.01)
    right, bottom = math.ceil(max_x - 0.01), math.ceil(max_y - 0.01)
    return Connector(
        id=fitting.id,
        kind="passage",
        space=fitting.space or "",
        position=((left + right) / 2, (top + bottom) / 2),
        destination_ids=(),
        size=(right - left, bottom - top),
    )
