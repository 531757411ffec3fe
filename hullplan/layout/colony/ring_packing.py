"""Division of the ring around a module's core into suites, by a beam search.

The ring is a clockwise sequence of slices: strips one square wide along each side of the core, and
one slice in each corner. A suite takes consecutive slices. Spokes to other modules break the ring.
"""

import heapq
import itertools
import math
from collections.abc import Iterator
from functools import cache, lru_cache, partial
from typing import NamedTuple

import shapely

from hullplan.geometry.rects import DIRECTIONS, Cell, Rect
from hullplan.layout.colony.module_shapes import (
    ModuleShape,
    OutlineStyle,
    build_module_outline,
    list_ring_shapes,
)
from hullplan.layout.passes.zones import MAX_ZONE_DIAGONAL

_BEAM_WIDTH = 6
_THROUGH_NEIGHBOUR_BONUS = 1.2  # two such rooms with a common wall give a loop and second exits
_SHAPES_PER_RING_AREA = 4
_RING_AREA_FACTORS = (1, 1.22, 1.5)
_MAX_PACKINGS_COMPARED = 2
_TARGET_AREA_RATIO = 1.12  # floor area divided by requested area; curved walls waste some
_AREA_RATIO_RANGE = (0.93, 2.1)
_VOID_AREA_RANGE = (9.0, 50.0)
_VOID_COST = 1.1


class RingItem(NamedTuple):
    """What packing needs to know about a suite."""

    area: int
    min_width: int
    door_width: int  # of straight outer wall, for an exterior door; 0 if it has none
    is_single_zone: bool
    allows_through_route: bool


class RingSector(NamedTuple):
    """The part of a ring that `item` takes. A sector with no item is a service void."""

    item: RingItem | None
    rects: tuple[Rect, ...]  # their union, clipped to the module's outline, is its floor
    exit_direction: Cell | None


class RingPacking(NamedTuple):
    cost: float
    shape: ModuleShape
    sectors: tuple[RingSector, ...]


class _Slice(NamedTuple):
    rect: Rect
    area: float
    bounds: tuple[float, ...]  # of its floor
    side: Cell | None  # None for a corner
    has_flat_end: bool


class _Span(NamedTuple):
    """Consecutive slices that end before the index `stop`."""

    stop: int
    area: float
    width: float
    diagonal: float
    shape_cost: float
    has_frontage: bool
    exit_width: int
    exit_direction: Cell | None


class _Step(NamedTuple):
    """The last sector of a partial packing, with the total cost up to its end."""

    cost: float
    previous: "_Step | None"
    item: RingItem | None
    start: int  # an index into the slices of all arcs
    span: _Span


@lru_cache(maxsize=512)
def pack_ring(
    style: OutlineStyle,
    items: tuple[RingItem, ...],
    spokes: tuple[Cell, ...],
    free_sides: tuple[Cell, ...],
    aspect: float,
) -> RingPacking | None:
    """Return the cheapest packing of `items` that was found, or None.

    An exterior door faces one of `free_sides`. `aspect` is the preferred width over height.
    """
    x_spoke_count = sum(1 for dx, _ in spokes if dx)
    y_spoke_count = len(spokes) - x_spoke_count
    target_area = _TARGET_AREA_RATIO * sum(item.area for item in items)
    ideal_depth = max(4.6, 0.98 * math.sqrt(sum(item.area for item in items) / len(items)))

    def estimate_cost(option: tuple[ModuleShape, float], ring_area: float) -> float:
        (_, x, y, core_x, core_y), area = option
        area -= 2 * (x_spoke_count * (x - core_x) + y_spoke_count * (y - core_y))
        return (
            9 * abs(math.log(max(area, 1) / ring_area))
            + 2.2 * abs(math.log(max(x - core_x, y - core_y) / ideal_depth))
            + 0.9 * abs(math.log(x / y / aspect))
            + 4 * core_x * core_y / target_area
        )

    # If no tight ring fits, larger ones are tried, in which rooms grow and voids fill the rest.
    shapes = (
        shape
        for ring_area in (target_area * factor for factor in _RING_AREA_FACTORS)
        for shape, _ in heapq.nsmallest(
            _SHAPES_PER_RING_AREA,
            (option for option in list_ring_shapes(style) if 0.9 < option[1] / ring_area < 1.5),
            key=partial(estimate_cost, ring_area=ring_area),
        )
    )
    packings = (_pack_shape(shape, items, spokes, free_sides) for shape in shapes)
    feasible = itertools.islice(filter(None, packings), _MAX_PACKINGS_COMPARED)
    return min(feasible, key=lambda packing: packing.cost, default=None)


def has_through_neighbours(packing: RingPacking) -> bool:
    """Return whether two suites of `packing` that allow through traffic share a wall."""
    return any(
        all(sector.item and sector.item.allows_through_route for sector in (first, second))
        and first.rects[-1].measure_shared_wall(second.rects[0]) > 1
        for first, second in itertools.pairwise(packing.sectors)
    )


def compute_spoke_rect(shape: ModuleShape, direction: Cell) -> Rect:
    """Return the corridor from the core of `shape` to its outer wall. It may have no length."""
    face = shape.core.get_face(direction)
    depth = _measure_ring_depth(shape, direction)
    return face.compute_rect(face.length // 2 - 1, face.length // 2 + 1, 0, depth)


def _measure_ring_depth(shape: ModuleShape, direction: Cell) -> int:
    if direction[0]:
        return shape.half_width - shape.core_half_width
    return shape.half_height - shape.core_half_height


@lru_cache(maxsize=512)
def _list_slices(shape: ModuleShape) -> list[_Slice]:
    """Return the slices of `shape`, clockwise from the north side. Some may have no area."""
    rects: list[tuple[Rect, Cell | None]] = []
    for side, next_side in zip(DIRECTIONS, DIRECTIONS[1:] + DIRECTIONS[:1], strict=True):
        face, depth = shape.core.get_face(side), _measure_ring_depth(shape, side)
        face = face if face.tangent == next_side else face.reverse()
        rects += [(face.compute_rect(u, u + 1, 0, depth), side) for u in range(face.length)]
        corner_end = face.length + _measure_ring_depth(shape, next_side)
        rects.append((face.compute_rect(face.length, corner_end, 0, depth), None))
    outline = build_module_outline(shape)
    floors = [
        shapely.clip_by_rect(outline, *rect) if rect.area else shapely.Polygon()
        for rect, _ in rects
    ]
    measurements = zip(shapely.area(floors).tolist(), shapely.bounds(floors).tolist(), strict=True)
    return [
        _Slice(rect, area, tuple(bounds), side, area > rect.area - 1e-6)
        for (rect, side), (area, bounds) in zip(rects, measurements, strict=True)
    ]


def _list_arcs(shape: ModuleShape, spokes: tuple[Cell, ...]) -> list[list[_Slice]]:
    """Return the runs of slices between `spokes`, and between sides that have no depth."""
    spoke_rects = [compute_spoke_rect(shape, direction) for direction in spokes]
    slices = [
        piece if piece.area and not any(map(piece.rect.intersects, spoke_rects)) else None
        for piece in _list_slices(shape)
    ]
    start = slices.index(None)
    runs = itertools.groupby(slices[start:] + slices[:start], bool)
    return [list(filter(None, run)) for is_floor, run in runs if is_floor]


def _iter_spans(
    arc: list[_Slice], start: int, core: Rect, free_sides: tuple[Cell, ...], max_area: float
) -> Iterator[_Span]:
    """Yield the spans of `arc` from the index `start`, smallest first, up to `max_area`."""
    area, (left, top, right, bottom) = 0.0, arc[start].bounds
    strip_count = flat_count = exit_width = 0
    has_frontage, exit_direction = start == 0, None
    for stop, piece in enumerate(arc[start:], start + 1):
        area += piece.area
        if area > max_area:
            return
        x0, y0, x1, y1 = piece.bounds
        left, top, right, bottom = min(left, x0), min(top, y0), max(right, x1), max(bottom, y1)
        strip_count = strip_count + 1 if piece.side else 0
        flat_count = flat_count + 1 if piece.has_flat_end and piece.side in free_sides else 0
        if flat_count > exit_width:
            exit_width, exit_direction = flat_count, piece.side
        has_frontage = has_frontage or strip_count > 1 or stop == len(arc)
        width, length = sorted((right - left, bottom - top))
        fill_fraction = area / (width * length)
        if length <= 3 * width and fill_fraction > 0.55:
            notch_area = max(0, min(right, core.right) - max(left, core.left)) * max(
                0, min(bottom, core.bottom) - max(top, core.top)
            )
            cost = 0.5 * max(0, length / width - 1.5) ** 2 + 3 * notch_area / area
            cost += 3 * max(0, 0.8 - fill_fraction)
            yield _Span(
                stop,
                area,
                width,
                math.hypot(width, length),
                cost,
                has_frontage,
                exit_width,
                exit_direction,
            )


def _rank_spans(item: RingItem | None, spans: list[_Span]) -> list[tuple[float, _Span]]:
    """Return the `spans` that suit `item`, or a void if it is None, with their costs."""
    if item is None:
        min_area, max_area = _VOID_AREA_RANGE
        return [
            (_VOID_COST + span.area / 60, span)
            for span in spans
            if min_area <= span.area <= max_area and span.width >= 3
        ]
    min_area, max_area = (ratio * item.area for ratio in _AREA_RATIO_RANGE)
    return [
        (span.shape_cost + 4 * math.log(span.area / item.area / _TARGET_AREA_RATIO) ** 2, span)
        for span in spans
        if min_area <= span.area <= max_area
        and span.has_frontage
        and (span.diagonal <= MAX_ZONE_DIAGONAL or not item.is_single_zone)
        and span.width >= item.min_width
        and span.exit_width >= item.door_width
    ]


@lru_cache(maxsize=512)
def _pack_shape(
    shape: ModuleShape,
    items: tuple[RingItem, ...],
    spokes: tuple[Cell, ...],
    free_sides: tuple[Cell, ...],
) -> RingPacking | None:
    """Return the cheapest packing of `items` into `shape` that the beam search finds, or None."""
    arcs = _list_arcs(shape, spokes)
    positions = [(arc, start) for arc in arcs for start in range(len(arc))]
    # States name items by their index in `distinct_items`, which is much cheaper to hash.
    distinct_items = sorted(set(items))
    # By position, then by the items that remain: the last step of the cheapest partial packing.
    states: list[dict[tuple[int, ...], _Step | None]] = [{} for _ in range(len(positions) + 1)]
    states[0][tuple(map(distinct_items.index, items))] = None
    sum_areas = cache(lambda remaining: sum(distinct_items[i].area for i in remaining))
    free_area = sum(piece.area for arc in arcs for piece in arc)
    for index, (arc, start) in enumerate(positions):
        ranked = []
        for remaining, step in states[index].items():
            area, cost = sum_areas(remaining), step.cost if step else 0
            if _AREA_RATIO_RANGE[0] * area <= free_area:
                mismatch = abs(free_area - _TARGET_AREA_RATIO * area) / 25
                ranked.append((cost + mismatch, remaining, cost, step))
        free_area -= arc[start].area
        if not (beam := sorted(ranked)[:_BEAM_WIDTH]):
            continue
        beam_items = {i: distinct_items[i] for _, remaining, _, _ in beam for i in remaining}
        max_areas = (_AREA_RATIO_RANGE[1] * item.area for item in beam_items.values())
        max_area = max((_VOID_AREA_RANGE[1], *max_areas))
        spans = list(_iter_spans(arc, start, shape.core, free_sides, max_area))
        options = {i: _rank_spans(item, spans) for i, item in beam_items.items()}
        void_options = _rank_spans(None, spans)
        for _, remaining, cost, step in beam:
            follows_through_route = start and step and step.item and step.item.allows_through_route
            for taken, item_index in enumerate((*remaining, None)):
                item = None if item_index is None else distinct_items[item_index]
                rest = remaining[:taken] + remaining[taken + 1 :]
                has_bonus = follows_through_route and item and item.allows_through_route
                bonus = _THROUGH_NEIGHBOUR_BONUS if has_bonus else 0
                for span_cost, span in void_options if item_index is None else options[item_index]:
                    total_cost = cost + (span_cost - bonus)
                    successors = states[index + span.stop - start]
                    if not (best := successors.get(rest)) or total_cost < best.cost:
                        successors[rest] = _Step(total_cost, step, item, index, span)
    if not (last_step := states[-1].get(())):
        return None
    return RingPacking(last_step.cost, shape, _collect_sectors(last_step, positions))


def _collect_sectors(
    step: _Step | None, positions: list[tuple[list[_Slice], int]]
) -> tuple[RingSector, ...]:
    """Return the sectors of the packing that ends with `step`, in clockwise order."""
    sectors = []
    while step:
        arc, start = positions[step.start]
        rects = tuple(piece.rect for piece in arc[start : step.span.stop])
        direction = step.span.exit_direction if step.item and step.item.door_width else None
        sectors.append(RingSector(step.item, rects, direction))
        step = step.previous
    return tuple(reversed(sectors))
