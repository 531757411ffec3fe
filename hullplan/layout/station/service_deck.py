"""The service deck under the lowest deck, and the shafts that drop to it (C23)."""

import itertools
import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from msgspec.structs import replace

from hullplan.geometry.graph import KeyedGraph
from hullplan.geometry.rects import DIRECTIONS, Cell
from hullplan.layout.station.floorplan import (
    SpireFloorPlan,
    SpireLevelRequest,
    SpireRoomRequest,
    plan_level,
)
from hullplan.layout.station.outline import create_level_outline
from hullplan.layout.station.spire_grid import get_side_towards
from hullplan.layout.station.spires import Spire, SpireLevel
from hullplan.model.errors import NoFitError
from hullplan.model.programme import Programme, ProgrammeRoom, Suite
from hullplan.model.station import PURPOSES_OVER_SERVICE_DECK, ElevationBridge

_MAX_ATTEMPTS = 8
_MAX_FULLY_SERVED_SPIRES = 6  # up to this count, the deck runs under every spire


class ServiceShaft(NamedTuple):
    """A vertical shaft from a room or lobby down to the service deck."""

    spire: Spire
    deck: int  # of the room at its top
    room: ProgrammeRoom | None  # None is the lobby
    cell: Cell  # from the spire's centre


def plan_service_deck(
    programme: Programme,
    spires: Sequence[Spire],
    bridges: Sequence[ElevationBridge],
    rng: random.Random,
) -> tuple[list[ElevationBridge], list[ServiceShaft]]:
    """Add a service level to each spire that needs one, and to the spires between them.

    Return the tunnels between those levels, and the shafts.
    """
    graph = KeyedGraph(range(len(spires)), sorted({bridge.towers for bridge in bridges}))
    serves_all = len(spires) <= _MAX_FULLY_SERVED_SPIRES
    first, *others = (
        index
        for index, spire in enumerate(spires)
        if spire.has_purpose(*PURPOSES_OVER_SERVICE_DECK) or (serves_all and not spire.is_annex)
    )
    paths = graph.find_shortest_paths(first, others)
    pairs = sorted({pair for other in others for pair in itertools.pairwise(paths[other])})
    spokes: dict[int, list[int]] = {first: []}
    for a, b in (*pairs, *(pair[::-1] for pair in pairs)):
        spokes.setdefault(a, []).append(get_side_towards(spires[a].cell, spires[b].cell))
    shafts = [
        shaft
        for index, sides in spokes.items()
        for shaft in _plan_service_level(programme, spires[index], index + 1, sorted(sides), rng)
    ]
    return [ElevationBridge(pair, -1) for pair in pairs], shafts


def _plan_service_level(
    programme: Programme, spire: Spire, number: int, spokes: list[int], rng: random.Random
) -> list[ServiceShaft]:
    """Set `spire.service_level` and return its shafts, or raise NoFitError."""
    served_rooms = [
        (deck, room, shape)
        for deck, spire_level in enumerate(spire.levels)
        for room, shape in zip(spire_level.rooms, spire_level.plan.rooms, strict=True)
        if room.purpose in PURPOSES_OVER_SERVICE_DECK
    ]
    distances = (shape.distance(shapely.Point(0, 0)) for _, _, shape in served_rooms)
    min_radius = max([spire.levels[0].plan.radius - 3, 6, *(int(d) + 3 for d in distances)])
    min_radius = min(min_radius, spire.levels[0].plan.radius)
    for attempt in range(_MAX_ATTEMPTS):
        radius = min_radius + attempt // 3
        floor_area = 0.72 * (
            create_level_outline(spire.family, radius).area - 16 - 2 * (radius - 2) * len(spokes)
        )
        room_count = max(2, min(4, round(floor_area / 26)))
        groups = ((SpireRoomRequest(int(floor_area / max(3, room_count)), 1, 3),),) * room_count
        plan = plan_level(
            SpireLevelRequest(
                spire.family, groups, tuple(spokes), radius, attempt, spire.core_offset, True
            )
        )
        shafts: list[ServiceShaft] = []
        for deck, room, shape in served_rooms:
            used_cells = [shaft.cell for shaft in shafts]
            spire_levels = spire.levels[: deck + 1]
            if cell := _find_shaft_cell(shape, spire_levels, plan, used_cells, rng):
                shafts.append(ServiceShaft(spire, deck, room, cell))
        if len(shafts) == len(served_rooms):
            spire.service_level = SpireLevel(
                _choose_service_rooms(programme, spire, number, plan, shafts, rng), spokes
            )
            spire.service_level.plan = plan
            return [*shafts, ServiceShaft(spire, 0, None, (-2, spire.ladder_row))]
    raise NoFitError("no shaft reaches the service deck")


def _find_shaft_cell(
    room: shapely.Polygon,
    spire_levels: Sequence[SpireLevel],  # from the lowest up to the room's own
    service_plan: SpireFloorPlan,
    used_cells: list[Cell],
    rng: random.Random,
) -> Cell | None:
    """Return a cell near the wall of `room` and above a service room, or None.

    Cells that obstruct the levels in between cost more.
    """
    left, top, right, bottom = map(int, room.bounds)
    cells = [
        c for c in itertools.product(range(left, right), range(top, bottom)) if c not in used_cells
    ]
    x, y = np.array(cells).T
    boxes = shapely.box(x + 0.02, y + 0.02, x + 0.98, y + 0.98)

    def compute_costs(shapes: Sequence[tuple[shapely.Polygon, float]]) -> np.ndarray:
        cost = np.full(len(cells), np.inf)
        for shape, base_cost in shapes:
            inside = shapely.covers(shape, boxes)
            cost[inside] = base_cost + shapely.distance(shape.exterior, boxes[inside])
        return cost

    costs = compute_costs([(room, 0)]) + compute_costs(
        [(cellar, 0) for cellar in service_plan.rooms]
    )
    for spire_level in spire_levels:
        for dx, dy in (DIRECTIONS[side] for side in spire_level.door_sides.values()):
            costs[(x + 0.5) * dx + (y + 0.5) * dy > spire_level.plan.radius - 1] = np.inf
        for feature in spire_level.hub_features:
            costs[shapely.dwithin(feature.to_geometry(), boxes, 1)] = np.inf
    for spire_level in spire_levels[:-1]:
        base_costs = [20 if room.purpose == "airlock" else 1 for room in spire_level.rooms]
        costs += compute_costs(
            [
                (spire_level.plan.outline, 5),
                *zip(spire_level.plan.rooms, base_costs, strict=True),
                *((void, -1) for void in spire_level.plan.compute_voids()),
            ]
        )
    costs += [rng.random() / 2 for _ in cells]
    return cells[int(costs.argmin())] if np.isfinite(costs.min()) else None


def _choose_service_rooms(
    programme: Programme,
    spire: Spire,
    number: int,
    plan: SpireFloorPlan,
    shafts: list[ServiceShaft],
    rng: random.Random,
) -> list[Suite]:
    """Return a suite for each room of `plan`, matching a parent room's purpose and security.

    The parent is the room whose shaft ends there, or else the room directly above.
    """
    lowest_level = spire.levels[0]
    fallback_rooms = rng.sample(programme.cellars[""], len(programme.cellars[""]))
    suites: list[Suite] = []
    for index, shape in enumerate(plan.rooms):
        rooms_above = [
            s.room
            for s in shafts
            if s.room and shape.contains(shapely.Point(s.cell[0] + 0.5, s.cell[1] + 0.5))
        ]
        overlap_areas = shapely.area(shapely.intersection(lowest_level.plan.rooms, shape))
        if not rooms_above and overlap_areas.any():
            rooms_above = [lowest_level.rooms[int(overlap_areas.argmax())]]
        parent = max(rooms_above, key=lambda room: room.security, default=None)
        used_purposes = [suite.rooms[0].purpose for suite in suites]
        matching_rooms = programme.cellars.get(parent.purpose, ()) if parent else ()
        cellar = next(
            (
                room
                for room in (*matching_rooms, *fallback_rooms)
                if room.purpose not in used_purposes
            ),
            None,
        )
        if cellar is None:
            raise NoFitError("the programme has too few kinds of cellar")
        security = parent.security if parent else 1
        cellar = replace(cellar, id=f"cellar{number}-{index + 1}", security=security)
        suites.append(Suite(module="service", rooms=(cellar,), district=0.5))
    return suites
