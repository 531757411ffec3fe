"""Compute a tabletop scene's walls, doors, obstacles, barricades and lights."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import shapely
from msgspec.structs import replace
from shapely.geometry.base import BaseGeometry

from hullplan.export.splitting import ScenePart
from hullplan.geometry.edges import Edge
from hullplan.geometry.points import Point
from hullplan.geometry.polygons import buffer_mitred, extract_parts
from hullplan.model.breaches import build_gap_polygon
from hullplan.model.floor_features import FloorFeature
from hullplan.model.partitions import Partition
from hullplan.model.site import Level, Opening
from hullplan.model.view import View
from hullplan.model.walls import compute_barrier, compute_wall_lines, is_barricade
from hullplan.render.plan import LightSource, compute_level_lights
from hullplan.render.plan.scene import MAX_REVEAL_DEPTH
from hullplan.render.plan.silhouettes import compute_silhouette, transform_to_plan
from hullplan.themes import Theme

_SPILL_LIGHT_COLOUR = "#fff0d8"

WallPolyline = tuple[Point, ...]

# Importers drop the corners of segments under 0.3 square; the rest allows for rounding.
_MIN_SEGMENT_LENGTH = 0.305
_OBSTACLE_INSET = 0.12  # keeps an obstacle's edge visible to players
_GAP_CLOSING_RADIUS = 0.1  # half the widest gap between two obstacles that is closed
_PARTITION_OVERSHOOT = 0.06
_HULL_INSET = 0.55  # a little more than the hull's thickness
_WALL_CUT_DEPTH = 0.2  # how far a breach's cut extends into its space, for a curved wall
_FURNITURE_CUT_DEPTH = 0.8  # the same for furniture, which the picture shows blasted away


def compute_tabletop_lights(
    view: View, level: Level, theme: Theme, obstacles: Sequence[BaseGeometry]
) -> list[LightSource]:
    """Return the plan's lights, and extra ones at duct entries and outside outer doors."""
    floors = {space.id: space.to_polygon() for space in level.spaces}
    ducts = {space.id for space in level.spaces if space.kind == "duct"}
    lights = compute_level_lights(level, theme)
    dark_space_ids = {
        space.id
        for other in view.levels
        for space in other.spaces
        if space.damage and space.damage.lights == "dead"
    }
    unlit_connector_ids = {
        connector.id
        for other in view.levels
        for connector in other.connectors
        if connector.space in dark_space_ids
    }
    entries = (
        connector
        for connector in level.connectors
        if connector.space in ducts and unlit_connector_ids.isdisjoint(connector.destination_ids)
    )
    lights += [
        LightSource(connector.position, 4, _SPILL_LIGHT_COLOUR, 0.4) for connector in entries
    ]
    for door in level.openings:
        is_outer_door = door.is_door and door.spaces[1] is None and not door.secret
        if is_outer_door and door.spaces[0] not in dark_space_ids:
            edge = Edge(*door.endpoints)
            sides = (edge.compute_point(edge.length / 2, offset) for offset in (-0.9, 0.9))
            outside_points = (
                position
                for position in sides
                if not shapely.contains_xy(floors[door.spaces[0]], *position)
            )
            lights += [
                LightSource(position, 6, _SPILL_LIGHT_COLOUR, 0.6) for position in outside_points
            ]

    # Move a light out of an obstacle, whose walls would block it.
    blocked = shapely.union_all(obstacles).buffer(0.25)
    shapely.prepare(blocked)
    frame = shapely.box(0, 0, *level.frame)
    placed_lights = []
    for light in lights:
        point = shapely.Point(light.at)
        if blocked.contains(point):
            floor = next((shape for shape in floors.values() if shape.contains(point)), frame)
            if free_area := floor.buffer(-0.3).difference(blocked):
                point = shapely.Point(shapely.shortest_line(free_area, point).coords[0])
        if frame.contains(point):
            placed_lights.append(light._replace(at=(round(point.x, 2), round(point.y, 2))))
    return placed_lights


class TabletopGeometry(NamedTuple):
    """The geometry of one scene, in squares. No line crosses a door or a window."""

    frame: tuple[int, int]
    walls: list[WallPolyline]
    openings: list[Opening]  # doors and windows
    obstacles: list[WallPolyline]  # round the props that block sight
    lights: list[LightSource]
    barricades: list[WallPolyline]  # single segments, which block movement until cleared
    railings: list[WallPolyline]  # block movement, but not sight
    columns: list[WallPolyline]  # closed; block movement and sight


def build_tabletop_geometry(
    view: View, level: Level, theme: Theme, walled_window_ids: Collection[str] = ()
) -> TabletopGeometry:
    """Return the geometry of `level`. Windows and partitions in `walled_window_ids` are walls."""
    breaches = [(mark, mark.breach) for mark in level.marks if mark.breach]
    cuts = shapely.union_all([build_gap_polygon(breach, _WALL_CUT_DEPTH) for _, breach in breaches])
    # What a breach leaves of a window becomes wall.
    gaps = [
        o
        for o in level.openings
        if o.id not in walled_window_ids
        and not (o.kind == "window" and cuts.intersects(shapely.LineString(o.endpoints)))
    ]
    obstacles = _compute_obstacles(view, level)
    openings = [o for o in gaps if o.kind != "open"] + [
        Opening(id=p.id, kind="door", endpoints=p.endpoints, spaces=(p.space, p.space))
        for p in level.partitions
        if p.kind in ("door", "gate")
    ]
    barriers = [partition for partition in level.partitions if not partition.is_doorway]
    # A door across a corridor gets a corner to meet in each side wall.
    jambs = shapely.MultiPoint([endpoint for o in openings for endpoint in o.endpoints])
    walls = shapely.snap(shapely.MultiLineString(compute_wall_lines(level, gaps)), jambs, 1e-6)
    # A shallow face that loses its corner is left lying along the wall.
    faces = (
        line
        for line in _simplify_lines(_compute_structure_walls(level))
        if not (walls & shapely.LineString(line)).length
    )
    if breaches:
        # Cut before simplifying, so that each wall ends exactly at a jamb.
        pieces = [*extract_parts(walls), *map(shapely.LineString, faces)]
        lines = _simplify_lines(shapely.line_merge(piece - cuts) for piece in pieces)
    else:
        lines = [*_simplify_lines([walls]), *faces]
    for mark, breach in breaches:
        (left_jamb, left_end), (right_jamb, right_end) = breach.sides
        left_jamb, right_jamb = _remove_stub(lines, left_jamb), _remove_stub(lines, right_jamb)
        lines += [(left_jamb, left_end), (right_jamb, right_end)]
        if breach.dead_end:
            lines.append((left_end, right_end))
        if view.audience == "gm" and (mark.secret or breach.concealed):
            # The players' picture shows a wall here, so the gap opens as a secret door does.
            endpoints, spaces = (left_jamb, right_jamb), (mark.space or "", None)
            openings.append(
                Opening(id=mark.id, kind="door", endpoints=endpoints, spaces=spaces, secret=True)
            )
        elif not mark.secret:
            blast = build_gap_polygon(breach, _FURNITURE_CUT_DEPTH)
            obstacles = extract_parts(shapely.GeometryCollection([o - blast for o in obstacles]))
    inner_walls = [p for p in barriers if p.kind == "wall" or p.id in walled_window_ids]
    lines += [
        tuple((x, y) for x, y in shapely.snap(_build_partition_line(p), jambs, 1e-6).coords)
        for p in inner_walls
    ]
    features = [feature for space in level.spaces for feature in space.features]
    return TabletopGeometry(
        level.frame,
        lines,
        openings,
        _simplify_lines(shapely.get_exterior_ring(obstacles), min_length=2 * _MIN_SEGMENT_LENGTH),
        compute_tabletop_lights(view, level, theme, obstacles),
        [compute_barrier(prop, view.symbols) for prop in level.props if is_barricade(prop)],
        _simplify_lines(f.to_geometry() for f in features if f.kind == "railing")
        + [p.endpoints for p in barriers if p.kind != "wall" and p.id not in walled_window_ids],
        _simplify_lines(_compute_column_outline(f) for f in features if f.kind == "column"),
    )


def _build_partition_line(partition: Partition) -> shapely.LineString:
    """Return `partition`, extended through any slanted wall at which it ends.

    Such a wall moves a little when it is simplified, which would leave a gap.
    """
    edge = Edge(*partition.endpoints)
    overshoot = max(_PARTITION_OVERSHOOT, _MIN_SEGMENT_LENGTH - edge.length)
    start, end = (overshoot if x % 1 or y % 1 else 0 for x, y in partition.endpoints)
    points = edge.compute_point(-start), edge.compute_point(edge.length + end)
    return shapely.LineString(np.round(points, 3))


def _compute_column_outline(column: FloorFeature) -> BaseGeometry:
    """Return a square inside `column`, so that its edge stays visible to players."""
    return buffer_mitred(column.to_geometry().envelope, -_OBSTACLE_INSET).boundary


def _remove_stub(lines: list[WallPolyline], jamb: Point) -> Point:
    """Remove from `lines` a wall at `jamb` that is too short to import. Return the new jamb."""
    for line in lines:
        near, far = sorted((line[0], line[-1]), key=partial(math.dist, jamb))
        if (
            len(line) == 2
            and math.dist(near, jamb) < 0.01
            and math.dist(near, far) < _MIN_SEGMENT_LENGTH
        ):
            lines.remove(line)
            return far
    return jamb


def clip_to_part(geometry: TabletopGeometry, part: ScenePart) -> TabletopGeometry:
    """Return `geometry` in the coordinates of `part`, with a wall along each cut edge."""
    if part.size == geometry.frame:
        return geometry
    left, top, right, bottom = part.box
    clip_box = shapely.box(*part.box)

    def translate_point(point: Iterable[float]) -> Point:
        x, y = point
        return round(x - left, 3), round(y - top, 3)

    def clip_lines(
        lines: Iterable[WallPolyline], box: BaseGeometry = clip_box
    ) -> list[BaseGeometry]:
        pieces = (extract_parts(box.intersection(shapely.LineString(line))) for line in lines)
        return [shapely.line_merge(shapely.GeometryCollection(piece)) for piece in pieces]

    spans = clip_lines(o.endpoints for o in geometry.openings)
    walls = clip_lines(geometry.walls)
    # Obstacles stop just short of the seam, or the stub of one could lie along it.
    obstacles = clip_lines(geometry.obstacles, buffer_mitred(clip_box, -0.005))
    edges = shapely.difference(clip_box.boundary, shapely.box(0, 0, *geometry.frame).boundary)
    seams = shapely.line_merge(shapely.difference(edges, shapely.union_all([*walls, *spans])))
    return TabletopGeometry(
        part.size,
        [
            tuple(map(translate_point, line))
            for line in _simplify_lines([*walls, shapely.simplify(seams, 1e-6)])
        ],
        [
            replace(
                opening,
                endpoints=(translate_point(span.coords[0]), translate_point(span.coords[-1])),
            )
            for opening, span in zip(geometry.openings, spans, strict=True)
            if span.length
        ],
        [
            tuple(map(translate_point, line))
            for line in _simplify_lines(obstacles, min_length=_MIN_SEGMENT_LENGTH)
        ],
        [
            light._replace(at=translate_point(light.at))
            for light in geometry.lights
            if left < light.at[0] < right and top < light.at[1] < bottom
        ],
        *(
            [tuple(map(translate_point, line)) for line in _simplify_lines(clip_lines(lines))]
            for lines in (geometry.barricades, geometry.railings, geometry.columns)
        ),
    )


def merge_polylines(lines: Iterable[WallPolyline]) -> list[WallPolyline]:
    """Join `lines` until none ends where another starts, where importers add an empty wall."""
    lines_by_start: dict[Point, list[WallPolyline]] = defaultdict(list)
    for line in lines:
        lines_by_start[line[0]].append(line)
    for start in list(lines_by_start):
        pending, merged_lines = lines_by_start[start], list[WallPolyline]()
        while pending:
            line = pending.pop()
            while successors := lines_by_start[line[-1]] or (
                merged_lines if line[-1] == start else []
            ):
                line += successors.pop()[1:]
            merged_lines.append(line)
        lines_by_start[start] = merged_lines
    return [line for lines in lines_by_start.values() for line in lines]


def _simplify_lines(
    geometries: Iterable[BaseGeometry], min_length: float = 0
) -> list[WallPolyline]:
    """Return the polylines longer than `min_length`, without corners that make short segments."""
    lines = []
    for piece in extract_parts(shapely.GeometryCollection(list(geometries))):
        first, *corners, last = ((round(x, 3), round(y, 3)) for x, y in piece.coords)
        vertices = [first]
        for corner in corners:
            if math.dist(vertices[-1], corner) >= _MIN_SEGMENT_LENGTH:
                vertices.append(corner)
        while len(vertices) > 1 and math.dist(vertices[-1], last) < _MIN_SEGMENT_LENGTH:
            vertices.pop()
        if piece.length > min_length and (first != last or len(vertices) > 2):
            lines.append((*vertices, last))
    return lines


def _compute_structure_walls(level: Level) -> list[BaseGeometry]:
    """Return walls around the solid parts of the hull, so that tokens cannot enter them."""
    if level.kind != "floor":
        return []
    core = buffer_mitred(level.compute_hull_shape(), -_HULL_INSET)
    if core.is_empty:
        return []
    rooms = shapely.union_all([space.to_polygon() for space in level.spaces])
    faces = extract_parts(shapely.line_merge(shapely.difference(core.boundary, rooms)))
    outer_endpoints = [o.endpoints for o in level.openings if o.spaces[1] is None]
    approaches = buffer_mitred(shapely.MultiLineString(outer_endpoints), MAX_REVEAL_DEPTH).buffer(
        -0.1
    )
    return [face for face in faces if face.length > 0.5 and not face.intersects(approaches)]


def _compute_obstacles(view: View, level: Level) -> list[BaseGeometry]:
    """Return the outlines of tall props, with adjacent ones merged."""
    tall_props = [prop for prop in level.props if view.symbols[prop.symbol].bulk == "tall"]
    names = {prop.symbol for prop in tall_props}
    shapes = {name: compute_silhouette(view.symbols[name]).convex_hull for name in names}
    by_space: dict[str | None, list[BaseGeometry]] = defaultdict(list)
    for prop in tall_props:
        shape = shapely.transform(shapes[prop.symbol], partial(transform_to_plan, prop=prop))
        by_space[prop.space].append(buffer_mitred(shape, _GAP_CLOSING_RADIUS))
    rows = np.array([shapely.union_all(shapes) for shapes in by_space.values()], object)
    inset = shapely.buffer(
        rows, -_GAP_CLOSING_RADIUS - _OBSTACLE_INSET, join_style="mitre", mitre_limit=2
    )
    # Rounding removes the sliver between two props that overlap by exactly the inset.
    separated = shapely.set_precision(inset, 0.001)
    return extract_parts(shapely.GeometryCollection(list(shapely.simplify(separated, 0.08))))
