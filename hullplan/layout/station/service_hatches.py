"""The hatches of the service shafts. They are added after furnishing, so no floor reveals them."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import shapely
from msgspec.structs import replace

from hullplan.geometry.rects import Cell
from hullplan.layout.passes.free_floor import FreeFloorGrid
from hullplan.layout.station.service_deck import ServiceShaft
from hullplan.model.errors import NoFitError
from hullplan.model.site import Connector, Level
from hullplan.model.symbol import Symbol

_DISTANCE_COST = 0.3  # for each square between a shaft and its planned cell


def add_service_hatches(
    decks: Sequence[Level],
    service_deck: Level,
    shafts: Sequence[ServiceShaft],
    symbols: Mapping[str, Symbol],
) -> tuple[tuple[Level, ...], Level]:
    """Return the furnished `decks` and the unfurnished `service_deck` with the hatches of `shafts`.

    Raise NoFitError if a shaft has no square that is free on all of its decks.
    """
    deck_count = max(shaft.deck for shaft in shafts) + 1
    grids = [FreeFloorGrid(level, symbols) for level in (service_deck, *decks[:deck_count])]
    hatches: list[Connector] = []
    for number, shaft in enumerate(shafts, 1):
        shaft_grids = grids[: shaft.deck + 2]
        square = _choose_square(shaft, shaft_grids)
        hatches += _iter_hatches(number, square, shaft_grids)
        for grid in shaft_grids:
            grid.reserve_square(square)

    def attach_hatches(level: Level) -> Level:
        space_ids = {space.id for space in level.spaces}
        level_hatches = (hatch for hatch in hatches if hatch.space in space_ids)
        return replace(level, connectors=(*level.connectors, *level_hatches))

    return tuple(map(attach_hatches, decks)), attach_hatches(service_deck)


def _choose_square(shaft: ServiceShaft, grids: Sequence[FreeFloorGrid]) -> Cell:
    """Return the cheapest free square for `shaft`. `grids` run from the service deck to its top.

    The shaft keeps its planned top space, and ends in a space at least as secure as planned.
    """
    x, y = (shaft.spire.position[axis] + shaft.cell[axis] for axis in (0, 1))
    bottom, *intermediate_grids, top = grids
    centre = shapely.Point(x + 0.5, y + 0.5)
    top_index, bottom_index = (
        next(i for i, space in enumerate(grid.level.spaces) if space.to_polygon().covers(centre))
        for grid in (top, bottom)
    )
    planned_space = bottom.level.spaces[bottom_index]
    bottom_indices = [
        index
        for index, space in enumerate(bottom.level.spaces)
        if space.kind == planned_space.kind and space.security >= planned_space.security
    ]
    is_free = top.reachable & (top.space_indices == top_index)
    is_free &= bottom.reachable & np.isin(bottom.space_indices, bottom_indices)
    rows, columns = np.nonzero(is_free)
    costs = _DISTANCE_COST * np.hypot(columns - x, rows - y)
    for grid in grids:
        costs += grid.usage_cost[rows, columns]
    boxes = shapely.box(columns + 0.02, rows + 0.02, columns + 0.98, rows + 0.98)
    for grid in intermediate_grids:
        floor = shapely.GeometryCollection([space.to_polygon() for space in grid.level.spaces])
        is_in_void = grid.level.compute_hull_shape().covers(boxes) & floor.disjoint(boxes)
        costs[~(grid.reachable[rows, columns] | is_in_void)] = math.inf
    if not np.isfinite(costs).any():
        raise NoFitError("furniture blocks every square of a shaft to the service deck")
    best_index = costs.argmin()
    return int(columns[best_index]), int(rows[best_index])


def _iter_hatches(number: int, square: Cell, grids: Sequence[FreeFloorGrid]) -> Iterator[Connector]:
    """Yield a hatch on each level of `grids` where shaft `number` passes through a space."""
    x, y = square
    stops = {
        f"shaft{number}-{grid.level.id}": (grid.level, grid.level.spaces[index].id)
        for grid in grids
        if (index := grid.space_indices[y, x]) >= 0
    }
    for hatch_id, (level, space_id) in stops.items():
        yield Connector(
            id=hatch_id,
            kind="hatch",
            space=space_id,
            position=(x + 0.5, y + 0.5),
            destination_ids=tuple(other_id for other_id in stops if other_id != hatch_id),
            secret=level.kind == "floor",
        )
