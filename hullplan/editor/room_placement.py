"""Search for placements of a new room, in order of cost."""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from hullplan.editor import programme_sync
from hullplan.editor.site_editor import SiteEditor
from hullplan.geometry.points import Point
from hullplan.geometry.polygons import convert_to_ring, find_single_polygon
from hullplan.geometry.rects import Cell
from hullplan.layout.passes.hull import HULL_THICKNESS
from hullplan.layout.passes.zones import MIN_ROOM_ZONE_AREA
from hullplan.model.programme import ProgrammeRoom
from hullplan.model.site import Level, Space

MAP_EDGE_MARGIN = 2  # squares between a new room and the edge of the map
_MIN_AREA_FRACTION = 0.8  # of a rectangle that a slanted hull clips
_SUFFICIENT_PLACEMENT_COUNT = 200  # above this, no smaller size is tried
_INSET = np.array([0.01, 0.01, -0.01, -0.01])
_PARTITION_COST = 30  # added for taking floor from the host


class NewRoomPlacement(NamedTuple):
    """A candidate outline for a new room, beside or inside the space `host`."""

    cost: float
    shape: shapely.Polygon
    host: Space
    host_remainder: shapely.Polygon | None = None  # the host's new outline, if it is partitioned
    access_space: Space | None = None  # None means that the door leads to the host


def list_room_sizes(room: ProgrammeRoom, requested: Cell | None) -> list[Cell]:
    """Return only `requested` if given, else sizes from about the area of `room` down to 3 by 3."""
    if requested:
        return [requested]
    side = min(12, max(3, round(math.sqrt(room.squares))))
    sides = range(side + 1, 2, -1)
    return [
        (a, b)
        for a, b in itertools.product(sides, repeat=2)
        if abs(a - b) <= 2 and min(a, b) <= side
    ]


def iter_adjacent_placements(
    editor: SiteEditor,
    level: Level,
    hosts: list[Space],
    sizes: list[Cell],
    position: Point | None,
    is_acceptable: Callable[[NewRoomPlacement], bool],
) -> Iterator[NewRoomPlacement]:
    """Yield the acceptable placements beside `hosts`, lowest cost first.

    Partitions of a host are included if nothing else fits, or if `position` is inside a host room.
    """
    occupied_area, hull = _compute_occupied_area(editor, level), level.compute_hull_shape()
    in_space = editor.site.programme.world == "space"
    interior = hull.buffer(0.01 - HULL_THICKNESS, join_style="mitre")
    frame = shapely.box(0, 0, *level.frame).buffer(-MAP_EDGE_MARGIN)
    windows = shapely.MultiLineString([o.endpoints for o in level.openings if o.kind == "window"])
    walls = shapely.union_all(
        [s.to_polygon() for s in level.spaces if s.kind != "outdoor"]
    ).boundary
    shapely.prepare([occupied_area, interior, frame, windows])
    max_area = max(width * depth for width, depth in sizes)

    def iter_host_placements(host: Space, size: Cell) -> Iterator[NewRoomPlacement]:
        outline = host.to_polygon()
        corners = _compute_touching_bounds(outline, size)
        free_mask = ~shapely.intersects(occupied_area, shapely.box(*(corners + _INSET).T))
        for box in shapely.box(*corners[free_mask].T):
            if (box.boundary & outline.boundary).length < 1:
                continue
            shape = (
                _extract_simple_polygon(box & interior)
                if in_space and not interior.covers(box)
                else box
            )
            if shape and shape.area >= max(MIN_ROOM_ZONE_AREA, _MIN_AREA_FRACTION * box.area):
                exposed_fraction = 1 - (shape.boundary & walls).length / shape.length
                is_narrow = (shape.boundary & outline.boundary).length < 2
                cost = 12 * exposed_fraction
                cost += 4 if is_narrow else 0
                cost += 4 if windows.intersects(shape) else 0
                cost += 0 if frame.covers(shape) else 6
                yield NewRoomPlacement(cost, shape, host)

    def compute_total_cost(placement: NewRoomPlacement) -> float:
        distance_cost = (
            3 * math.dist(position, placement.shape.centroid.coords[0]) if position else 0
        )
        size_cost = 24 * (1 - placement.shape.area / max_area)
        return placement.cost + distance_cost + size_cost + _compute_access_cost(editor, placement)

    placements: list[NewRoomPlacement] = []
    for size in sorted(sizes, key=lambda size: -size[0] * size[1]):
        if len(placements) < _SUFFICIENT_PLACEMENT_COUNT or position:
            placements += filter(
                is_acceptable,
                (placement for host in hosts for placement in iter_host_placements(host, size)),
            )
    rooms = [host for host in hosts if host.kind == "room"]
    if not placements or (
        position and any(shapely.contains_xy(room.to_polygon(), *position) for room in rooms)
    ):
        placements += filter(
            is_acceptable,
            (
                placement
                for room in rooms
                for placement in _iter_partitions(level, room, sizes, position)
            ),
        )
    yield from sorted(placements, key=compute_total_cost)


def _compute_access_cost(editor: SiteEditor, placement: NewRoomPlacement) -> float:
    """Return the cost of entering by the host: 0 for a corridor, most for a private room."""
    if placement.host.kind != "room":
        return 0
    programme_entry = programme_sync.find_planned_room(editor, placement.host.id)
    is_private = (
        bool(programme_entry and not programme_entry[1].allows_through_route)
        or placement.host.security == 3
    )
    is_smaller = placement.host.to_polygon().area < placement.shape.area
    return 8 + (10 if is_private else 0) + (10 if is_smaller else 0)


def iter_neighbour_partitions(
    level: Level, hosts: list[Space], sizes: list[Cell]
) -> Iterator[NewRoomPlacement]:
    """Yield partitions of neighbouring rooms that adjoin one of `hosts`.

    This is the last fallback.
    """
    for host in hosts:
        wall = host.to_polygon().boundary
        rooms = (s for s in level.spaces if s.kind == "room" and s != host)
        placements = [
            placement._replace(access_space=host)
            for room in rooms
            if wall.intersects(room.to_polygon())
            for placement in _iter_partitions(level, room, sizes, None)
            if (placement.shape.boundary & wall).length >= 1
        ]
        yield from sorted(placements, key=lambda placement: placement.cost)


def _compute_touching_bounds(outline: shapely.Polygon, size: Cell) -> np.ndarray:
    """Return the bounds of every rectangle of `size` that touches the boundary of `outline`."""
    (left, top, right, bottom), (width, depth) = map(round, outline.bounds), size
    y, x = np.mgrid[top - depth : bottom + 1, left - width : right + 1]
    corners = np.stack([x, y, x + width, y + depth], axis=-1).reshape(-1, 4)
    wall = outline.exterior
    shapely.prepare(wall)
    return np.asarray(corners[shapely.intersects(wall, shapely.box(*corners.T))])


def _extract_simple_polygon(geometry: BaseGeometry) -> shapely.Polygon | None:
    """Return `geometry` as one polygon, or None if it has several parts, a hole or a sliver."""
    part = find_single_polygon(geometry)
    if not part or part.interiors:
        return None
    body = part.buffer(-0.9, join_style="mitre").buffer(0.9, join_style="mitre")
    has_no_sliver = body.geom_type == "Polygon" and part.area - body.area < 0.5
    return shapely.Polygon(convert_to_ring(part)) if has_no_sliver else None


def _compute_occupied_area(editor: SiteEditor, level: Level) -> BaseGeometry:
    """Return the union of the spaces of `level`, its exit lanes and the shafts through it."""
    shapes: list[BaseGeometry] = [
        s.to_polygon().buffer(1.5) if s.kind == "outdoor" else s.to_polygon() for s in level.spaces
    ]
    shapes += [shapely.LineString(r.points).buffer(3) for r in level.runs if r.kind == "track"]
    in_space = editor.site.programme.world == "space"
    for door in (o for o in level.openings if o.is_door and o.spaces[1] is None):
        line, (x, y) = shapely.LineString(door.endpoints), door.midpoint
        space_polygon = next(
            space.to_polygon() for space in level.spaces if space.id == door.spaces[0]
        )
        lane = line.buffer(2 if in_space else 8, cap_style="flat") - space_polygon
        exit_lanes = (
            part for part in shapely.get_parts(lane) if part.dwithin(shapely.Point(x, y), 0.1)
        )
        shapes += [part.buffer(0 if in_space else 1, join_style="mitre") for part in exit_lanes]
    heights = {connector.id: lv.height for lv in editor.site.levels for connector in lv.connectors}
    for other in (lv for lv in editor.site.levels if lv.area == level.area):
        for connector in other.connectors:
            if any(
                other.height < level.height < heights[connector_id]
                for connector_id in connector.destination_ids
            ):
                shapes.append(connector.to_polygon())
    shapes += editor.policy.list_reserved_areas(editor.site.programme, level)
    return shapely.union_all(shapes)


def _iter_partitions(
    level: Level, host: Space, sizes: list[Cell], position: Point | None
) -> Iterator[NewRoomPlacement]:
    """Yield parts of `host` that cover at most half of it and none of its doors or stairs."""
    outline = host.to_polygon()
    door_segments = [
        o.endpoints for o in level.openings if host.id in o.spaces and o.kind != "window"
    ]
    reserved_area = shapely.union_all(
        [
            shapely.MultiLineString(door_segments).buffer(0.9, cap_style="flat"),
            *(
                e.to_polygon().buffer(-0.1)
                for e in level.connectors
                if e.space == host.id and e.kind != "vent"
            ),
        ]
    )
    small_sizes = [
        size for size in sizes if _MIN_AREA_FRACTION * size[0] * size[1] <= outline.area / 2
    ]
    boxes = np.array(
        [
            box
            for size in small_sizes
            for box in shapely.box(*_compute_touching_bounds(outline, size).T)
        ]
    )
    if not boxes.size:
        return
    shapely.prepare([outline, reserved_area])
    boxes = boxes[shapely.contains(outline, shapely.centroid(boxes))]
    boxes = boxes[~shapely.intersects(reserved_area, boxes)]
    areas = shapely.area(shapely.intersection(boxes, outline))
    size_mask = (
        areas >= np.maximum(MIN_ROOM_ZONE_AREA, _MIN_AREA_FRACTION * shapely.area(boxes))
    ) & (areas <= outline.area / 2)
    is_requested = position is not None and outline.contains(shapely.Point(position))
    for box in boxes[size_mask]:
        if (shape := _extract_simple_polygon(box & outline)) and (
            remainder := _extract_simple_polygon(outline - box)
        ):
            new_wall_fraction = (shape.boundary & remainder.boundary).length / shape.length
            fraction = shape.area / outline.area
            yield NewRoomPlacement(
                (0 if is_requested else _PARTITION_COST) + 30 * new_wall_fraction + 30 * fraction,
                shape,
                host,
                remainder,
            )
