"""Placement of each room's contents as marks on its furnished floor."""

import math
import random
from collections.abc import Mapping, Sequence

import shapely
from msgspec.structs import replace

from hullplan.geometry.points import Point
from hullplan.layout.passes.free_floor import FreeFloorGrid
from hullplan.model.base import create_rng
from hullplan.model.breaches import compute_breach
from hullplan.model.marks import Mark, RolledContent
from hullplan.model.site import Level, Space
from hullplan.model.symbol import Symbol

_MAX_BREACH_CANDIDATES = 12


def place_marks(
    level: Level,
    symbols: Mapping[str, Symbol],
    contents: Mapping[str, Sequence[RolledContent]],
    seed: str,
) -> Level:
    """Return `level` with a mark added for each item of `contents`, which is keyed by space id."""
    target_spaces = [(i, space) for i, space in enumerate(level.spaces) if contents.get(space.id)]
    if not target_spaces:
        return level
    free_floor = FreeFloorGrid(level, symbols)
    marks = list(level.marks)
    used_ids = {mark.id for mark in marks}
    for index, space in target_spaces:
        rng = create_rng(seed, f"marks/{space.id}")
        ids = (
            mark_id
            for n in range(1, len(used_ids) + 999)
            if (mark_id := f"{space.id}-m{n}") not in used_ids
        )
        for content, mark_id in zip(contents[space.id], ids, strict=False):
            position = (
                _find_breach_position(level, space, symbols, rng)
                if content.kind == "breach"
                else _reserve_floor_position(free_floor, index, rng)
            )
            marks.append(
                Mark(
                    id=mark_id,
                    kind=content.kind,
                    text=content.text,
                    position=position,
                    space=space.id,
                )
            )
    return replace(level, marks=tuple(marks))


def _reserve_floor_position(
    free_floor: FreeFloorGrid, space_index: int, rng: random.Random
) -> Point:
    """Reserve the cheapest free square and return its centre, or the space's if none is free."""
    centre = free_floor.level.spaces[space_index].to_polygon().representative_point()
    squares = free_floor.list_free_squares(space_index)
    if not squares:
        return round(centre.x, 2), round(centre.y, 2)

    def compute_cost(square: tuple[int, int]) -> float:
        # The room number is drawn at the centre.
        is_central = math.dist((square[0] + 0.5, square[1] + 0.5), (centre.x, centre.y)) < 1.2
        penalty = 2 if is_central else 0
        return float(free_floor.usage_cost[square[1], square[0]] + penalty + rng.random())

    x, y = min(squares, key=compute_cost)
    free_floor.reserve_square((x, y))
    return x + 0.5, y + 0.5


def _find_breach_position(
    level: Level, space: Space, symbols: Mapping[str, Symbol], rng: random.Random
) -> Point:
    """Return the point on the wall of `space` nearest the outside, away from doors and props."""
    wall = space.to_polygon().exterior
    hull_boundary = shapely.MultiPolygon([shell.to_polygon() for shell in level.hull]).boundary
    points = shapely.line_interpolate_point(wall, [n + 0.5 for n in range(int(wall.length))])
    openings = [opening for opening in level.openings if space.id in opening.spaces]
    solid_footprints = [
        prop.compute_footprint(symbols[prop.symbol])
        for prop in level.props
        if prop.space == space.id and symbols[prop.symbol].bulk in ("solid", "tall")
    ]
    penalties = (  # (geometry to avoid, radius, cost)
        (shapely.MultiLineString([o.endpoints for o in openings if o.kind != "window"]), 1.2, 9),
        (shapely.MultiLineString([o.endpoints for o in openings if o.kind == "window"]), 1, 1.2),
        (shapely.MultiPoint(space.outline), 1, 2),
        (
            shapely.MultiLineString([p.endpoints for p in level.partitions if p.space == space.id]),
            0.95,
            4,
        ),
        (shapely.MultiPoint([p.position for p in level.props if p.space == space.id]), 1.4, 0.5),
        (shapely.GeometryCollection(solid_footprints), 0.45, 2.5),
    )
    costs = 3 * shapely.distance(hull_boundary, points) + [rng.random() / 4 for _ in points]
    for geometry, radius, cost in penalties:
        costs[shapely.dwithin(geometry, points, radius)] += cost
    ranked = points[costs.argsort(kind="stable")[:_MAX_BREACH_CANDIDATES]]
    positions = [(round(point.x, 2), round(point.y, 2)) for point in ranked]
    marks = (
        Mark(id="", kind="breach", text="", position=position, space=space.id)
        for position in positions
    )
    # Next to a corner, the wall has no room for the gap.
    return next((mark.position for mark in marks if compute_breach(level, mark)), positions[0])
