"""Conversion of centre lines into corridor spaces of one zone each, with hubs and alcoves."""

import itertools
import math
import random
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

import shapely

from hullplan.geometry.polygons import convert_to_ring
from hullplan.geometry.rects import DIRECTIONS, Cell, GridSegment, Rect, compute_corridor_rect
from hullplan.layout.passes.space_builder import SpaceBuilder
from hullplan.model.errors import NoFitError
from hullplan.model.site import CentreLine

_MAX_ZONE_LENGTH = 14
_MIN_ZONE_AREA = 4.5
_MIN_HUB_SPACING = 17
_HUB_OUTLINE = ((-1, -3), (1, -3), (3, -1), (3, 1), (1, 3), (-1, 3), (-3, 1), (-3, -1))


def merge_collinear_lines(lines: list[GridSegment]) -> list[GridSegment]:
    """Return `lines` with touching or overlapping collinear segments merged."""
    spans: dict[tuple[bool, int], list[list[int]]] = defaultdict(list)
    for (ax, ay), (bx, by) in sorted(sorted(line) for line in lines):
        is_horizontal = ay == by
        start, stop = (ax, bx) if is_horizontal else (ay, by)
        row = spans[is_horizontal, ay if is_horizontal else ax]
        if row and start <= row[-1][1]:
            row[-1][1] = max(row[-1][1], stop)
        else:
            row.append([start, stop])
    return [
        ((start, offset), (stop, offset)) if is_horizontal else ((offset, start), (offset, stop))
        for (is_horizontal, offset), row in spans.items()
        for start, stop in row
    ]


def build_runs(
    lines: list[GridSegment], kind: Literal["corridor", "duct"], offset: float = 0
) -> tuple[CentreLine, ...]:
    """Return polylines from junction to junction, translated by `offset` in x and y."""
    if not lines:
        return ()
    merged = shapely.line_merge(shapely.union_all(shapely.linestrings(lines))).normalize()
    return tuple(
        CentreLine(
            kind=kind, points=tuple((x + offset, y + offset) for x, y in part.simplify(0).coords)
        )
        for part in shapely.get_parts(merged)
    )


def find_junctions(lines: list[GridSegment]) -> list[Cell]:
    """Return the points where a horizontal line meets a vertical one."""
    horizontals = [line for line in lines if line[0][1] == line[1][1]]
    verticals = [line for line in lines if line[0][1] != line[1][1]]
    return [
        (x, y)
        for ((left, y), (right, _)), ((x, top), (_, bottom)) in itertools.product(
            horizontals, verticals
        )
        if left <= x <= right and top <= y <= bottom
    ]


def carve_hubs(
    lines: list[GridSegment],
    inner_lines: list[GridSegment],
    rooms: list[SpaceBuilder],
    rng: random.Random,
    reserved: Sequence[Rect] = (),
) -> list[shapely.Polygon]:
    """Return hubs at some junctions of `inner_lines` outside `reserved`, cut out of `rooms`."""
    corridor_rects = [compute_corridor_rect(line) for line in lines]
    tree = shapely.STRtree([room.polygon for room in rooms])
    junctions = find_junctions(lines)
    candidates = []
    for x, y in find_junctions(inner_lines):
        if sum(max(abs(x - a), abs(y - b)) < 5 for a, b in junctions) > 1:
            continue
        hub_bounds = Rect(x - 3, y - 3, x + 3, y + 3)
        if any(map(hub_bounds.intersects, reserved)):
            continue
        octagon = shapely.Polygon([(x + dx, y + dy) for dx, dy in _HUB_OUTLINE])
        floor = shapely.union_all(
            [rect.to_polygon() for rect in corridor_rects if rect.intersects(hub_bounds)]
        )
        wedges = shapely.get_parts(octagon.difference(floor))
        affected_rooms = [
            [rooms[i] for i in tree.query(w) if rooms[i].polygon.intersection(w).area]
            for w in wedges
        ]
        if all(map(_can_remove_wedge, affected_rooms, wedges)):
            candidates.append((-len(wedges) - rng.random() * 2, (x, y), octagon, affected_rooms))
    centres: list[Cell] = []
    hubs = []
    for _, centre, octagon, affected_rooms in sorted(candidates, key=lambda option: option[0]):
        if all(math.dist(centre, other) >= _MIN_HUB_SPACING for other in centres):
            centres.append(centre)
            hubs.append(octagon)
            for room in itertools.chain.from_iterable(affected_rooms):
                room.polygon = _subtract_polygon(room.polygon, octagon)
    return hubs


def _can_remove_wedge(rooms: list[SpaceBuilder], wedge: shapely.Polygon) -> bool:
    """Return whether `rooms` cover all or none of `wedge`, and stay valid without it."""
    for builder in rooms:
        remainder = builder.polygon.difference(wedge)
        if builder.is_dome or builder.exit_direction or not isinstance(remainder, shapely.Polygon):
            return False
        zone_count = builder.room.zones if builder.room else 1
        if remainder.area < max(0.86 * builder.polygon.area, 17 * zone_count) or _has_acute_corner(
            remainder
        ):
            return False
    return not rooms or sum(d.polygon.intersection(wedge).area for d in rooms) > wedge.area - 0.01


def _has_acute_corner(polygon: shapely.Polygon) -> bool:
    ring = convert_to_ring(polygon)
    return any(
        (a[0] - b[0]) * (c[0] - b[0]) + (a[1] - b[1]) * (c[1] - b[1]) > 0.01
        for a, b, c in zip(ring, ring[1:] + ring[:1], ring[2:] + ring[:2], strict=True)
    )


def compute_wide_corridor_rect(line: GridSegment) -> Rect:
    """Return the floor of a corridor four squares wide, centred on `line`."""
    left, top, right, bottom = compute_corridor_rect(line)
    if line[0][0] == line[1][0]:
        return Rect(left - 1, top, right + 1, bottom)
    return Rect(left, top - 1, right, bottom + 1)


def build_corridor_spaces(
    lines: list[GridSegment],
    octagons: list[shapely.Polygon],
    purpose: str,
    wide_lines: Sequence[GridSegment] = (),
    prebuilt: Sequence[SpaceBuilder] = (),
) -> list[SpaceBuilder]:
    """Return a space for each hub in `octagons` and each zone-length segment of `lines`.

    At a junction, the longer corridor continues and the shorter one stops at its side. All stop at
    `wide_lines`, which are four squares wide, and at `prebuilt`, which the result includes.
    """
    builders = [
        SpaceBuilder(f"hub{index + 1}", "corridor", "hub", "Hub", octagon)
        for index, octagon in enumerate(octagons)
    ]
    builders += prebuilt
    initial_count = len(builders)
    occupied_rects = [Rect.from_shape(builder.polygon) for builder in builders]
    junctions = find_junctions(lines)
    rects_by_line = [(line, compute_wide_corridor_rect(line)) for line in wide_lines]
    rects_by_line += [
        (line, compute_corridor_rect(line))
        for line in sorted(lines, key=lambda line: -math.dist(*line))
    ]
    for line, corridor_rect in rects_by_line:
        axis = int(line[0][0] == line[1][0])
        junction_offsets = [cell[axis] for cell in junctions if cell[1 - axis] == line[0][1 - axis]]
        overlapping = [rect for rect in occupied_rects if rect.intersects(corridor_rect)]
        blockers = [
            d.polygon
            for d, rect in zip(builders, occupied_rects, strict=True)
            if rect in overlapping
        ]
        for part in shapely.get_parts(
            corridor_rect.to_polygon().difference(shapely.union_all(blockers))
        ):
            if part.is_empty:
                continue
            bounds = Rect.from_shape(part)
            for start, stop in itertools.pairwise(
                _compute_cut_offsets(bounds[axis], bounds[axis + 2], junction_offsets)
            ):
                rect = (
                    bounds._replace(top=start, bottom=stop)
                    if axis
                    else bounds._replace(left=start, right=stop)
                )
                segment = part.intersection(rect.to_polygon())
                for polygon in (p for p in shapely.get_parts(segment) if p.area):
                    number = len(builders) - initial_count + 1
                    builders.append(
                        SpaceBuilder(
                            f"{purpose}{number}", "corridor", purpose, purpose.capitalize(), polygon
                        )
                    )
                    occupied_rects.append(rect)
    return _merge_small_segments(builders)


def _merge_small_segments(builders: list[SpaceBuilder]) -> list[SpaceBuilder]:
    """Merge each segment under `_MIN_ZONE_AREA` into the neighbour with the longest shared edge."""
    segments = [builder for builder in builders if builder.polygon.area >= _MIN_ZONE_AREA]
    for fragment in (builder for builder in builders if builder.polygon.area < _MIN_ZONE_AREA):
        shared_lengths = shapely.length(
            shapely.intersection([d.polygon for d in segments], fragment.polygon)
        )
        neighbour = segments[int(shared_lengths.argmax())]
        merged = neighbour.polygon.union(fragment.polygon)
        if not isinstance(merged, shapely.Polygon) or merged.interiors:
            raise NoFitError
        neighbour.polygon = merged
    return segments


def _compute_cut_offsets(start: int, stop: int, junction_offsets: list[int]) -> list[int]:
    """Return offsets that divide `start` to `stop` into zones, avoiding `junction_offsets`."""
    count = math.ceil((stop - start) / (_MAX_ZONE_LENGTH - 2))
    even_cuts = (round(start + (stop - start) * index / count) for index in range(1, count))
    adjusted_cuts = (
        min(
            range(cut - 2, cut + 3),
            key=lambda c: (sum(max(0, 2 - abs(c - m)) for m in junction_offsets), abs(c - cut)),
        )
        for cut in even_cuts
    )
    return [start, *adjusted_cuts, stop]


def add_alcoves(
    corridors: list[SpaceBuilder],
    rooms: list[SpaceBuilder],
    reserved: list[Rect],
    rng: random.Random,
) -> None:
    """Add alcoves to `corridors`, cut from a large room or empty ground, outside `reserved`."""
    spaces = corridors + rooms
    tree = shapely.STRtree([space.polygon for space in spaces])
    for corridor in corridors:
        rect = Rect.from_shape(corridor.polygon)
        sides = [side for side in map(rect.get_face, DIRECTIONS) if side.length >= 8]
        if not sides or corridor.polygon.area != rect.area or rng.random() < 0.3:
            continue
        side, width = rng.choice(sides), rng.choice((2, 2, 3))
        u = rng.randint(2, side.length - width - 2)
        alcove, clearance = (
            side.compute_rect(u, u + width, 0, 1),
            side.compute_rect(u - 2, u + width + 2, 0, 4),
        )
        clearance_polygon = clearance.to_polygon()
        if any(map(clearance.intersects, reserved)):
            continue
        overlapping = [
            spaces[i]
            for i in tree.query(clearance_polygon)
            if spaces[i].polygon.intersection(clearance_polygon).area
        ]
        if overlapping:
            neighbour = overlapping[0]
            is_large_room = (
                neighbour.kind == "room"
                and neighbour.polygon.area >= 80
                and not neighbour.exit_direction
            )
            if not is_large_room or not neighbour.polygon.covers(clearance_polygon):
                continue
            neighbour.polygon = _subtract_polygon(neighbour.polygon, alcove.to_polygon())
        reserved = [*reserved, clearance]
        merged = corridor.polygon.union(alcove.to_polygon())
        assert isinstance(merged, shapely.Polygon)
        corridor.polygon = merged


def _subtract_polygon(polygon: shapely.Polygon, cutout: shapely.Polygon) -> shapely.Polygon:
    remainder = polygon.difference(cutout)
    assert isinstance(remainder, shapely.Polygon)
    return remainder
