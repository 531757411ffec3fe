"""Decorative tunnels that lead from a sector's exits to the edge of the map."""

import random
from collections.abc import Iterator

import shapely
from shapely.affinity import affine_transform

from hullplan.geometry.paths import convert_to_path
from hullplan.geometry.points import Point
from hullplan.geometry.rects import Cell
from hullplan.layout.sector.exits import ExitRoom, TunnelKind
from hullplan.model.symbol import PaintRole, SymbolPart

_LINING_THICKNESS = 0.4

_TunnelLayer = tuple[PaintRole, shapely.Geometry]  # x along the back wall, y outwards


def draw_exit_tunnel(exit_room: ExitRoom, frame: Cell, rng: random.Random) -> list[SymbolPart]:
    """Return the parts of the tunnel behind `exit_room`, clipped to `frame`."""
    if not exit_room.template.tunnel:
        return []
    rect, face = exit_room.template.connector_rect, exit_room.back_face
    kind, normal = exit_room.template.tunnel, exit_room.exit_direction
    return draw_tunnel(kind, (rect.left, rect.right), face.start, face.tangent, normal, frame, rng)


def draw_tunnel(
    kind: TunnelKind,
    span: tuple[int, int],
    origin: Point,
    tangent: Cell,
    normal: Cell,
    frame: Cell,
    rng: random.Random,
) -> list[SymbolPart]:
    """Return a tunnel that runs along `normal` to the edge of `frame`.

    `span` is its extent along the wall, which runs from `origin` in the direction `tangent`.
    """
    axis = abs(normal[1])
    length = round(frame[axis] - origin[axis] if sum(normal) > 0 else origin[axis])
    layers = _TUNNEL_PAINTERS[kind](*span, length, rng)
    map_bounds = shapely.box(0, 0, *frame)
    matrix = [tangent[0], normal[0], tangent[1], normal[1], *origin]
    placed = (
        (role, shapely.intersection(affine_transform(shape, matrix), map_bounds))
        for role, shape in layers
    )
    return [
        SymbolPart(role, convert_to_path(shape)) for role, shape in placed if not shape.is_empty
    ]


def _create_crossbars(
    start: float, stop: float, length: int, pitch: float, depth: float
) -> shapely.Geometry:
    """Return bars from x = `start` to `stop`, `depth` thick and `pitch` apart along `length`."""
    ys = [0.7 + index * pitch for index in range(int(length / pitch))]
    return shapely.MultiPolygon([shapely.box(start, y, stop, y + depth) for y in ys])


def _draw_lined_tunnel(
    start: float, stop: float, length: int, floor_role: PaintRole
) -> Iterator[_TunnelLayer]:
    yield "panel", shapely.box(start - _LINING_THICKNESS, 0, stop + _LINING_THICKNESS, length)
    yield (
        "metal",
        _create_crossbars(
            start - _LINING_THICKNESS - 0.12, stop + _LINING_THICKNESS + 0.12, length, 2, 0.3
        ),
    )
    yield floor_role, shapely.box(start, 0, stop, length)


def _draw_passage(start: int, stop: int, length: int, rng: random.Random) -> Iterator[_TunnelLayer]:
    yield from _draw_lined_tunnel(start, stop, length, "dark")
    centre_x = (start + stop) / 2
    yield "panel", _create_crossbars(centre_x - 0.3, centre_x + 0.3, length, 1, 0.9)


def _draw_tramway(start: int, stop: int, length: int, rng: random.Random) -> Iterator[_TunnelLayer]:
    centre_x = (start + stop) / 2
    yield from _draw_lined_tunnel(start - 0.4, stop + 0.4, length, "dark")
    yield "panel", _create_crossbars(centre_x - 0.9, centre_x + 0.9, length, 0.6, 0.2)
    for x in (centre_x - 0.55, centre_x + 0.55):
        yield "metal", shapely.box(x - 0.06, 0, x + 0.06, length)


def _draw_roadway(start: int, stop: int, length: int, rng: random.Random) -> Iterator[_TunnelLayer]:
    centre_x = (start + stop) / 2
    yield from _draw_lined_tunnel(start, stop, length, "dark")
    yield "crate", _create_crossbars(centre_x - 0.06, centre_x + 0.06, length, 1.4, 0.8)
    for x in (start + 0.25, stop - 0.25):
        yield "linen", shapely.box(x - 0.04, 0, x + 0.04, length)


def _create_jagged_strip(
    centre_x: float, half_width: float, start_y: float, stop_y: float, rng: random.Random
) -> shapely.Polygon:
    step_count = max(2, round((stop_y - start_y) / 0.8))
    ys = [start_y + (stop_y - start_y) * step / step_count for step in range(step_count + 1)]
    left, right = (
        [(centre_x + s * half_width * rng.uniform(0.75, 1.1), y) for y in ys] for s in (-1, 1)
    )
    return shapely.Polygon(left + right[::-1])


def _draw_cave(start: int, stop: int, length: int, rng: random.Random) -> Iterator[_TunnelLayer]:
    centre_x = (start + stop) / 2
    yield "soil", _create_jagged_strip(centre_x, 2.2, 0, length, rng)
    yield "dark", _create_jagged_strip(centre_x, 1.2, 0, length, rng)


def _draw_chasm(start: int, stop: int, length: int, rng: random.Random) -> Iterator[_TunnelLayer]:
    centre_x = (start + stop) / 2
    yield "soil", _create_jagged_strip(centre_x, 4, 0, length, rng)
    yield "dark", _create_jagged_strip(centre_x, 3.2, 0.7, length, rng)
    yield "hazard", _create_jagged_strip(centre_x, 2.2, 1.2, length, rng)


def _draw_zipline(start: int, stop: int, length: int, rng: random.Random) -> Iterator[_TunnelLayer]:
    centre_x = (start + stop) / 2
    yield from _draw_chasm(start, stop, length, rng)
    yield "body", shapely.box(centre_x - 0.05, 0, centre_x + 0.05, length)
    yield "crate", shapely.box(centre_x - 0.35, 1.2, centre_x + 0.35, 1.45)


def _draw_canal(start: int, stop: int, length: int, rng: random.Random) -> Iterator[_TunnelLayer]:
    yield from _draw_lined_tunnel(start - 0.4, stop + 0.4, length, "water")
    yield "shine", _create_crossbars(start + 0.3, stop - 0.3, length, 0.9, 0.08)


def _draw_maze(start: int, stop: int, length: int, rng: random.Random) -> Iterator[_TunnelLayer]:
    yield from _draw_lined_tunnel(start - 1, stop + 1, length, "crate")
    walls = [
        [(x, y), (x + 1, y) if rng.random() < 0.5 else (x, y + 1)]
        for x in range(start - 1, stop + 1)
        for y in range(1, length)
    ]
    yield "bar", shapely.MultiLineString(walls)


def _draw_bridge(start: int, stop: int, length: int, rng: random.Random) -> Iterator[_TunnelLayer]:
    yield from _draw_chasm(start, stop, length, rng)
    yield "metal", shapely.box(start, 0, stop, length)
    yield "shade", _create_crossbars(start, stop, length, 0.5, 0.2)
    for x in (start, stop):
        yield "paint", shapely.box(x - 0.1, 0, x + 0.1, length)
        yield "crate", _create_crossbars(x - 0.17, x + 0.17, length, 1.5, 0.3)


_TUNNEL_PAINTERS = {
    "passage": _draw_passage,
    "tramway": _draw_tramway,
    "roadway": _draw_roadway,
    "cave": _draw_cave,
    "bridge": _draw_bridge,
    "canal": _draw_canal,
    "maze": _draw_maze,
    "chasm": _draw_chasm,
    "zipline": _draw_zipline,
}
