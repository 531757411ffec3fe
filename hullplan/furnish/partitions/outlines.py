"""Conversion of slots to outlines that reach the room's walls, and to the partitions between."""

import itertools
import math
from collections.abc import Iterator, Sequence

import shapely
from shapely.geometry.base import BaseGeometry

from hullplan.furnish.partition_schemes import CompartmentKit
from hullplan.furnish.partitions.planner import Slot
from hullplan.furnish.placement.floor import FloorOccupancy
from hullplan.geometry.grid import list_ring_edges
from hullplan.geometry.points import Point, Ring
from hullplan.geometry.polygons import convert_to_ring, extract_polygons, find_largest_polygon
from hullplan.geometry.rects import Rect
from hullplan.model.floor_features import Segment, is_on_grid_line
from hullplan.model.partitions import BarrierKind, DoorwayKind

_MAX_EXTENSION = 3  # squares of partial floor between a slot and a slanted wall
_PRECISION = 0.001  # of stored outlines; overlays snap to it, so that rounding leaves them simple
_BARRIER_PRIORITY = ("screen", "bars", "glass", "wall")  # the last wins a shared edge

PartitionPiece = tuple[BarrierKind | DoorwayKind, Segment]


def compute_outlines(
    floor: FloorOccupancy, slots: Sequence[Slot]
) -> tuple[list[Ring], list[shapely.Polygon]]:
    """Return the outline of each of `slots`, and the polygons of the floor that is left."""
    remainder: BaseGeometry = floor.space.to_polygon()
    is_whole = abs(shapely.area(remainder) - floor.square_count) < 1e-6
    shapes: list[shapely.Polygon] = []
    for slot in slots:
        rects = _list_rects(floor, slot, extend=not (is_whole or slot.is_island))
        boxes = [rect.to_polygon() for rect in rects]
        shape = boxes[0] if len(boxes) == 1 else find_largest_polygon(shapely.union_all(boxes))
        if not is_whole:
            door_centre = convert_to_level_point(floor, slot, slot.door + 0.5, slot.front - 0.5)
            parts = extract_polygons(shapely.intersection(shape, remainder, grid_size=_PRECISION))
            shape = next(part for part in parts if shapely.contains_xy(part, *door_centre))
        remainder = shapely.difference(remainder, shape, grid_size=None if is_whole else _PRECISION)
        shapes.append(shape)
    shared, *slivers = sorted(extract_polygons(remainder), key=lambda part: -part.area)
    for sliver in slivers:
        index = int(shapely.length(shapely.intersection(sliver, shapes)).argmax())
        merged_parts = extract_polygons(shapely.union(shapes[index], sliver, grid_size=_PRECISION))
        shapes[index] = merged_parts[0] if len(merged_parts) == 1 else shapes[index]
    return list(map(convert_to_ring, shapes)), list(_split_at_holes(shared))


def convert_to_level_point(floor: FloorOccupancy, slot: Slot, u: float, v: float) -> Point:
    """Return the point at `u` and `v` of the row of `slot`, in the coordinates of the level."""
    (tx, ty), (nx, ny) = slot.axes.tangent, slot.axes.normal
    return float(floor.grid.left + u * tx + v * nx), float(floor.grid.top + u * ty + v * ny)


def _list_rects(floor: FloorOccupancy, slot: Slot, extend: bool) -> list[Rect]:
    """Return rectangles that cover `slot` and, if `extend`, the partial squares round it."""
    axes = slot.axes._replace(start=(floor.grid.left, floor.grid.top))

    def has_floor(u0: int, u1: int, v0: int, v1: int) -> bool:
        return bool(
            floor.grid.rasterize_box(*axes.compute_rect(u0, u1, v0, v1)) & floor.interior_mask
        )

    backs = dict(enumerate(slot.backs, slot.start))
    if extend:
        for u, back in backs.items():
            while back > slot.backs[u - slot.start] - _MAX_EXTENSION:
                if has_floor(u, u + 1, back - 1, back):
                    break
                back -= 1
            backs[u] = back
        for edge, step in ((slot.start, -1), (slot.end - 1, 1)):
            for u in (edge + step, edge + 2 * step):
                if has_floor(u, u + 1, backs[edge], slot.front):
                    break
                backs[u] = backs[edge]
    rects = []
    for back, group in itertools.groupby(sorted(backs), backs.__getitem__):
        columns = list(group)
        rects.append(axes.compute_rect(columns[0], columns[-1] + 1, back, slot.front))
    return rects


def _split_at_holes(shape: shapely.Polygon) -> Iterator[shapely.Polygon]:
    """Yield `shape` cut along grid lines into polygons that have no holes."""
    if not shape.interiors:
        yield shape
        return
    left, top, right, bottom = shape.bounds
    x0, y0, x1, y1 = shape.interiors[0].bounds
    if x1 - x0 >= y1 - y0:
        cut = (x0 + x1) // 2
        halves = (left, top, cut, bottom), (cut, top, right, bottom)
    else:
        cut = (y0 + y1) // 2
        halves = (left, top, right, cut), (left, cut, right, bottom)
    for half in halves:
        for part in extract_polygons(shape & shapely.box(*half)):
            yield from _split_at_holes(part)


def compute_doorway(floor: FloorOccupancy, slot: Slot, is_full_width: bool = False) -> Segment:
    """Return the doorway of `slot`, with the compartment on its right."""
    span = (slot.start, slot.end) if is_full_width else (slot.door, slot.door + 1)
    first, second = (convert_to_level_point(floor, slot, u, slot.front) for u in span)
    (tx, ty), (nx, ny) = slot.axes.tangent, slot.axes.normal
    return (second, first) if tx * ny - ty * nx > 0 else (first, second)


def split_into_units(segment: Segment) -> list[Segment]:
    """Return `segment`, which lies on a grid line, cut at each grid point and in sorted order."""
    (ax, ay), (bx, by) = sorted(segment)
    low, high = (ay, by) if ax == bx else (ax, bx)
    stops = [low, *map(float, range(math.floor(low) + 1, math.ceil(high))), high]
    return list(itertools.pairwise((ax, stop) if ax == bx else (stop, ay) for stop in stops))


def list_inner_edges(floor: FloorOccupancy, outline: Ring) -> list[Segment]:
    """Return the unit segments of `outline` that have the room of `floor` on both sides."""
    inner_edges = []
    for edge in filter(is_on_grid_line, list_ring_edges(outline)):
        for (ax, ay), (bx, by) in split_into_units(edge):
            x, y, (dx, dy) = (ax + bx) / 2, (ay + by) / 2, (0.002, 0) if ax == bx else (0, 0.002)
            if floor.contains_point(x - dx, y - dy) and floor.contains_point(x + dx, y + dy):
                inner_edges.append(((ax, ay), (bx, by)))
    return inner_edges


def build_partition_pieces(
    floor: FloorOccupancy,
    slots: Sequence[Slot],
    outlines: Sequence[Ring],
    kits: Sequence[CompartmentKit],
) -> list[PartitionPiece]:
    """Return the doorways of `slots`, and their barriers merged into straight runs."""
    kinds: dict[Segment, BarrierKind] = {}
    pieces: list[PartitionPiece] = []
    for slot, outline, kit in zip(slots, outlines, kits, strict=True):
        doorway = compute_doorway(floor, slot, kit.door == "curtain")
        axis, gaps = int(slot.axes.normal[1] != 0), split_into_units(doorway)
        if kit.door != "gap":
            pieces.append((kit.door, doorway))
        for edge in list_inner_edges(floor, outline):
            if edge not in gaps:
                kind = (
                    kit.front if edge[0][axis] == edge[1][axis] == doorway[0][axis] else kit.sides
                )
                kinds[edge] = max(kind, kinds.get(edge, kind), key=_BARRIER_PRIORITY.index)
    runs: dict[tuple[BarrierKind, bool, Point], Point] = {}  # the start of each, by its end
    for (start, end), kind in sorted(kinds.items()):
        is_vertical = start[0] == end[0]
        runs[kind, is_vertical, end] = runs.pop((kind, is_vertical, start), start)
    return pieces + [
        (kind, (start, end))
        for (kind, _, end), start in runs.items()
        if math.dist(start, end) > 0.11  # the walls' own thickness closes a shorter gap
    ]
