"""Draw pits, drops, daises, catwalks, steps, ramps, railings and columns."""

import itertools
import math
from collections.abc import Iterable, Sequence

import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.edges import Edge, extract_edges
from hullplan.geometry.paths import (
    Path,
    convert_to_path,
    create_circle_path,
    create_line_path,
    create_polygon_path,
    join_paths,
)
from hullplan.geometry.points import Point, compute_polar_point
from hullplan.geometry.polygons import buffer_mitred
from hullplan.geometry.rects import Rect
from hullplan.model.floor_features import (
    DROP_KINDS,
    RAILING_HEIGHT,
    SLOPE_KINDS,
    FloorFeature,
    FloorFeatureKind,
)
from hullplan.model.site import Space
from hullplan.render.drawing import Group, Item
from hullplan.render.painter import ThemePainter

_SHADOW_DIRECTION = (0.55, 0.75)  # as for the shadows of furniture
_HACHURE_PITCH, _HACHURE_LENGTHS = 0.2, (0.24, 0.12)
_TRIM_INSET = 0.14
_MESH_PITCH = 0.25
_TREAD_DEPTH = 0.25
_POST_RADIUS = 0.065
_WALL_DISTANCE = 0.02


def draw_floor_levels(painter: ThemePainter, spaces: Iterable[Space]) -> list[Item]:
    """Draw the pits and daises, which lie under the grid and under dirt."""
    return [
        _clip_to_space(space, items)
        for space in spaces
        if (
            items := [
                item
                for feature in space.features
                if feature.kind in ("pit", "dais")
                for item in _draw_level(painter, feature, space.to_polygon())
            ]
        )
    ]


def draw_drops_and_walkways(painter: ThemePainter, spaces: Iterable[Space]) -> list[Item]:
    """Draw the drops, catwalks, steps and ramps, which hide the floor."""
    groups = []
    for space in spaces:
        items: list[Item] = []
        for kinds, draw_feature in (
            (DROP_KINDS, _draw_drop),
            (("catwalk",), _draw_catwalk),
            (SLOPE_KINDS, _draw_slope),
        ):
            items += [
                i for f in space.features if f.kind in kinds for i in draw_feature(painter, f)
            ]
        if items:
            groups.append(_clip_to_space(space, items))
    return groups


def draw_railings_and_columns(painter: ThemePainter, spaces: Iterable[Space]) -> list[Item]:
    features = [feature for space in spaces for feature in space.features]
    return _draw_railings(painter, [f for f in features if f.kind == "railing"]) + _draw_columns(
        painter, [f for f in features if f.kind == "column"]
    )


def draw_feature_sample(painter: ThemePainter, kind: FloorFeatureKind) -> list[Item]:
    """Draw a legend sample of `kind` in the box (0, 0, 2, 1)."""
    points: tuple[Point, ...] = ((0.3, 0.85), (0.3, 0.15), (1.7, 0.15), (1.7, 0.85))
    if kind == "railing":
        points = ((0.15, 0.5), (1.85, 0.5))
    elif kind == "column":
        points = tuple(compute_polar_point(0.3, i * math.tau / 12, (1, 0.5)) for i in range(12))
    height = -0.3 if kind in ("pit", *DROP_KINDS) else 0.3
    outline = ((0.0, 0.0), (2.0, 0.0), (2.0, 1.0), (0.0, 1.0))
    feature = FloorFeature(kind=kind, points=points, height=height)
    space = Space(
        id="", kind="room", purpose="", name="", outline=outline, zones=(), features=(feature,)
    )
    layers = (draw_floor_levels, draw_drops_and_walkways, draw_railings_and_columns)
    return [item for draw_layer in layers for item in draw_layer(painter, [space])]


def _clip_to_space(space: Space, items: list[Item]) -> Item:
    return Group(tuple(items), clip=create_polygon_path(space.outline))


def _translate_to_shadow(shape: BaseGeometry, height: float) -> BaseGeometry:
    """Return `shape` moved by the length of the shadow of an edge `height` squares high."""
    length = min(0.12 + 0.3 * abs(height), 0.7)
    return affinity.translate(shape, *(length * axis for axis in _SHADOW_DIRECTION))


def _draw_shadow(painter: ThemePainter, shape: BaseGeometry, height: float) -> list[Item]:
    """Draw the shadow beside a raised `shape`, or inside one whose `height` is negative."""
    moved = _translate_to_shadow(shape, height)
    if height < 0:
        return painter("level_shadow", convert_to_path(shape - moved))
    swept = shapely.union(shape, moved)
    if shape.convex_hull.area < shape.area * 1.001:
        swept = swept.convex_hull
    return painter("level_shadow", convert_to_path(swept - shape))


def _draw_level(painter: ThemePainter, feature: FloorFeature, room: shapely.Polygon) -> list[Item]:
    """Draw a pit or dais, with hachures on the lower side of each edge that is not a wall."""
    shape, is_pit = feature.to_geometry(), feature.kind == "pit"
    edges = [
        edge
        for edge in extract_edges(shape)
        if room.exterior.distance(shapely.Point(edge.compute_point(edge.length / 2)))
        > _WALL_DISTANCE
    ]
    hachures = []
    for edge in edges:
        count = max(1, round(edge.length / _HACHURE_PITCH))
        for index in range(count):
            distance, length = edge.length * (index + 0.5) / count, _HACHURE_LENGTHS[index % 2]
            end = edge.compute_point(distance, length if is_pit else -length)
            hachures.append(create_line_path(edge.compute_point(distance), end))
    path = convert_to_path(shape)
    trim_path = () if is_pit else convert_to_path(buffer_mitred(shape, -_TRIM_INSET))
    return [
        *painter("pit" if is_pit else "dais", path),
        *_draw_shadow(painter, shape, feature.height),
        *painter("level_trim", trim_path),
        *painter("hachure", join_paths(hachures)),
        *painter("level_edge", path),
    ]


def _draw_drop(painter: ThemePainter, feature: FloorFeature) -> list[Item]:
    """Draw a basin with ripples, or a void with the lines of its walls receding."""
    shape = feature.to_geometry()
    path = convert_to_path(shape)
    if feature.kind == "basin":
        left, top, right, bottom = map(round, shape.bounds)
        ripples = join_paths(
            _create_ripple_path(x + 0.25 + 0.5 * (y % 2), y / 2 + 0.25)
            for x, y in itertools.product(range(left, right), range(2 * top, 2 * bottom))
            if (x * 3 + y * 5) % 4
        )
        inner = convert_to_path(buffer_mitred(shape, -0.14))
        details = [Group(tuple(painter("ripple", ripples)), clip=inner)] if inner else []
        items = [*painter("basin", path), *details]
    else:
        rings = [buffer_mitred(shape, -inset) for inset in (0.16, 0.3, 0.42)]
        items = painter("void", path)
        for ring in rings:
            items += painter("void_depth", convert_to_path(ring))
    return items + _draw_shadow(painter, shape, feature.height) + painter("level_edge", path)


def _create_ripple_path(x: float, y: float) -> Path:
    return create_line_path(
        *((x + step * 0.06, y + 0.03 * math.sin(step * math.pi / 2)) for step in range(-4, 5))
    )


def _draw_catwalk(painter: ThemePainter, feature: FloorFeature) -> list[Item]:
    shape = feature.to_geometry()
    left, top, right, bottom = Rect.from_points(feature.points)
    depth = bottom - top
    starts = (
        left - depth + i * _MESH_PITCH for i in range(round((right - left + depth) / _MESH_PITCH))
    )
    mesh = join_paths(
        create_line_path((x, top), (x + depth, bottom))
        + create_line_path((x, bottom), (x + depth, top))
        for x in starts
    )
    joints = join_paths(
        [create_line_path((x, top), (x, bottom)) for x in range(left + 1, right)]
        + [create_line_path((left, y), (right, y)) for y in range(top + 1, bottom)]
    )
    path = convert_to_path(shape)
    return [
        *(_draw_shadow(painter, shape, feature.height) if feature.height > 0 else ()),
        *painter("catwalk", path),
        Group((*painter("mesh", mesh), *painter("stair_tread", joints)), clip=path),
        *painter("level_edge", path),
    ]


def _draw_slope(painter: ThemePainter, feature: FloorFeature) -> list[Item]:
    """Draw steps or a ramp, darker towards the foot, with an arrow that points upwards."""
    first, second, _, fourth = feature.points
    foot = Edge(first, second)
    run = math.dist(first, fourth)
    if math.dist(foot.compute_point(0, run), fourth) > run:
        foot = Edge(second, first)
    width, path = foot.length, create_polygon_path(feature.points)
    items = painter("stair", path)
    count = round(run / _TREAD_DEPTH)
    for index in range(1, count, max(1, count // 4)):
        band = foot.compute_band(0, width, 0, run * index / count)
        items += painter("stair_shade", create_polygon_path(band))
    if feature.kind == "steps":
        offsets = [run * index / count for index in range(1, count)]
        lines = [
            create_line_path(foot.compute_point(0, v), foot.compute_point(width, v))
            for v in offsets
        ]
        arrow_offsets = [run - 0.42]
    else:
        lines = [
            create_line_path(foot.compute_point(u), foot.compute_point(u, run))
            for u in (0.14, width - 0.14)
        ]
        arrow_offsets = [run * fraction - 0.12 for fraction in (0.25, 0.5, 0.75)]
    half_span = 0.2 if feature.kind == "steps" else min(0.5, width * 0.26)
    arrows = (
        create_line_path(
            foot.compute_point(width / 2 - half_span, v),
            foot.compute_point(width / 2, v + 0.24),
            foot.compute_point(width / 2 + half_span, v),
        )
        for v in arrow_offsets
    )
    return [
        *items,
        *painter("stair_tread", join_paths(lines)),
        *painter("stair_arrow", join_paths(arrows)),
        *painter("stair_tread", path),
    ]


def _draw_railings(painter: ThemePainter, railings: Sequence[FloorFeature]) -> list[Item]:
    """Draw the rails, with a post at each end and about one to a square."""
    lines = shapely.MultiLineString([railing.points for railing in railings])
    posts: list[list[float]] = []
    for railing, line in zip(railings, lines.geoms, strict=True):
        is_curved = len(railing.points) > 1.5 * line.length + 2
        for part in (
            [line] if is_curved else map(shapely.LineString, itertools.pairwise(railing.points))
        ):
            count = max(1, round(part.length))
            fractions = [index / count for index in range(count + 1)]
            points = shapely.line_interpolate_point(part, fractions, normalized=True)
            posts += shapely.get_coordinates(points).round(2).tolist()
    corners = dict.fromkeys(map(tuple, posts))  # the even-odd rule would cancel a repeated post
    shadow = _translate_to_shadow(lines, RAILING_HEIGHT / 4)
    return [
        *painter("railing_shadow", convert_to_path(shadow)),
        *painter("railing", convert_to_path(lines)),
        *painter(
            "railing_post", join_paths(create_circle_path(x, y, _POST_RADIUS) for x, y in corners)
        ),
    ]


def _draw_columns(painter: ThemePainter, columns: Sequence[FloorFeature]) -> list[Item]:
    items: list[Item] = []
    for column in columns:
        shape = column.to_geometry()
        items += _draw_shadow(painter, shape, column.height / 2)
        items += painter("column_base", convert_to_path(buffer_mitred(shape, 0.08)))
        items += painter("column", convert_to_path(buffer_mitred(shape, -0.04)))
        items += painter("column_core", convert_to_path(buffer_mitred(shape, -0.2)))
    return items
