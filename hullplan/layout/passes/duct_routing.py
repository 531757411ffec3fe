"""Routing of the ducts above one floor (C22).

Ducts use every second row and column, so that two never run side by side and a corridor two squares
wide always contains one such line.
"""

import itertools
import math
import random
from collections import defaultdict

import numpy as np
import shapely
from numpy.typing import NDArray

from hullplan.geometry.rects import DIRECTIONS, Cell, GridSegment
from hullplan.layout.passes.free_floor import FreeFloorGrid
from hullplan.layout.passes.routing import RoutingLattice, find_shortcuts, iter_unit_steps
from hullplan.model.errors import NoFitError
from hullplan.model.site import Space

_ROOM_COST = 4.0  # per square; a corridor square costs 1
_ZONES_PER_ENTRY = 4
_ENTRIES_PER_SHORTCUT = 7


class DuctNetwork:
    """The vent entries, risers and duct squares above one floor."""

    def __init__(self, free_floor: FreeFloorGrid, rng: random.Random) -> None:
        self.free_floor, self.rng = free_floor, rng
        columns, rows = free_floor.level.frame
        self.lattice = RoutingLattice(
            list(range(0, columns, 2)), list(range(0, rows, 2)), _compute_duct_costs(free_floor)
        )
        self.component_ids = self.lattice.compute_component_ids()
        rooms = [
            (space_index, space)
            for space_index, space in enumerate(free_floor.level.spaces)
            if space.kind == "room" and space.purpose != "airlock"
        ]
        entries = [
            (space, square)
            for space_index, space in rooms
            for square in _reserve_entry_squares(free_floor, space_index, self.lattice, rng)
        ]
        # A detached annex has its own air supply, so it gets no entries.
        served_components = {
            self._get_component_id(square) for space, square in entries if space.module != "annex"
        }
        self.entries = [
            entry for entry in entries if self._get_component_id(entry[1]) in served_components
        ]
        self.entries.sort(key=lambda e: (e[0].purpose != "air_plant", e[0].purpose != "power"))
        self.risers: list[Cell] = []
        self.squares: dict[Cell, None] = {}

    def _get_component_id(self, square: Cell) -> int:
        return self.component_ids[_find_lattice_point(square, self.lattice)]

    def route_ducts(self) -> bool:
        """Connect the entries and risers of each component. Return whether a shortcut was added."""
        targets: dict[int, dict[Cell, Cell]] = defaultdict(dict)
        for square in (*(square for _, square in self.entries), *self.risers):
            targets[self._get_component_id(square)][square] = _find_lattice_point(
                square, self.lattice
            )
        steps: dict[GridSegment, None] = {}
        for points in targets.values():
            source = next(iter(points.values()))
            # A single entry still gets a short duct.
            neighbours = [
                p
                for dx, dy in DIRECTIONS
                if (p := (source[0] + 2 * dx, source[1] + 2 * dy)) in self.component_ids
            ]
            endpoints = list(points.values()) if len(points) > 1 else neighbours[:1]
            routes = {route[-1]: route for route in self.lattice.iter_routes(source, endpoints)}
            paths = [*routes.values(), *([point, square] for square, point in points.items())]
            steps |= dict.fromkeys(step for path in paths for step in iter_unit_steps(path))
            self.squares |= dict.fromkeys(points)
        self.squares |= dict.fromkeys(itertools.chain(*steps))
        shortcut_count = 1 + len(self.entries) // _ENTRIES_PER_SHORTCUT
        shortcut_steps = find_shortcuts(
            list(steps), self._list_lattice_squares(), self._is_passable, shortcut_count, self.rng
        )
        self.squares |= dict.fromkeys(itertools.chain(*shortcut_steps))
        self._remove_overruns()
        return bool(shortcut_steps)

    def _remove_overruns(self) -> None:
        """Remove each square by which a duct runs on past its last entry to a lattice point."""
        entry_squares = dict.fromkeys(square for _, square in self.entries)
        for entry in entry_squares:
            neighbours = self._list_adjacent_ducts(entry)
            for square in neighbours if len(neighbours) == 2 else ():
                is_used = square in entry_squares or square in self.risers
                if not is_used and len(self._list_adjacent_ducts(square)) == 1:
                    del self.squares[square]
                    break

    def _list_adjacent_ducts(self, square: Cell) -> list[Cell]:
        return [other for other in _list_neighbourhood(square)[1:] if other in self.squares]

    def add_bypass(self) -> bool:
        """Add a small loop to a network that has no shortcut. Return whether one fitted."""
        for size, (x, y) in itertools.product((4, 2), self._list_lattice_squares()):
            for dx, dy in itertools.product((size, -size), repeat=2):
                corners = [(x, y), (x + dx, y), (x + dx, y + dy), (x, y + dy), (x, y)]
                points = dict.fromkeys(itertools.chain(*iter_unit_steps(corners)))
                if sum(p in self.squares for p in points) > size and all(
                    map(self._is_passable, points)
                ):
                    self.squares |= points
                    return True
        return False

    def _list_lattice_squares(self) -> list[Cell]:
        """Return the duct squares that are lattice points."""
        return [square for square in self.squares if square in self.component_ids]

    def _is_passable(self, square: Cell) -> bool:
        rows, columns = self.lattice.cost.shape
        x, y = square
        return 0 <= x < columns and 0 <= y < rows and math.isfinite(self.lattice.cost[y, x])


def _compute_duct_costs(free_floor: FreeFloorGrid) -> NDArray[np.float64]:
    """Return the cost of a duct above each square, infinite outside the hull."""

    def get_space_cost(space: Space) -> float:
        if space.kind == "outdoor":
            return math.inf
        if space.purpose == "airlock":
            return 4 * _ROOM_COST
        return 1.0 if space.kind == "corridor" else _ROOM_COST

    space_costs = np.array([*map(get_space_cost, free_floor.level.spaces), math.inf])
    costs: NDArray[np.float64] = space_costs[free_floor.space_indices]
    # Squares crossed by a diagonal inner wall are still inside the hull.
    y, x = np.nonzero(free_floor.space_indices < 0)
    hull = shapely.MultiPolygon([shell.to_polygon() for shell in free_floor.level.hull])
    interior = shapely.buffer(hull, -0.4, join_style="mitre")
    shapely.prepare(interior)
    covered = shapely.contains_xy(interior, x + 0.5, y + 0.5)
    costs[y[covered], x[covered]] = 2 * _ROOM_COST
    return costs


def _find_lattice_point(square: Cell, lattice: RoutingLattice) -> Cell:
    """Return the cheapest lattice point at or next to `square`, or (-1, -1) if there is none."""
    candidates = [point for point in _list_neighbourhood(square) if point in lattice.points]
    return min(candidates, key=lambda point: lattice.cost[point[1], point[0]], default=(-1, -1))


def _list_neighbourhood(square: Cell) -> tuple[Cell, ...]:
    """Return `square` and its four neighbours."""
    x, y = square
    return square, (x, y - 1), (x + 1, y), (x, y + 1), (x - 1, y)


def _reserve_entry_squares(
    free_floor: FreeFloorGrid, space_index: int, lattice: RoutingLattice, rng: random.Random
) -> list[Cell]:
    """Reserve and return the vent entry squares of a room. Raise NoFitError if none is free."""
    space = free_floor.level.spaces[space_index]
    candidates = [
        s
        for s in free_floor.list_free_squares(space_index)
        if not lattice.points.isdisjoint(_list_neighbourhood(s))
    ]
    if not candidates:
        raise NoFitError
    xs, ys = zip(*candidates, strict=True)
    centroid = (sum(xs) / len(xs), sum(ys) / len(ys))
    selected: list[Cell] = []

    def compute_cost(square: Cell) -> float:
        crowding = sum(12 / math.dist(square, other) for other in selected)
        label_cost = 2 * (math.dist(square, centroid) < 1.2)  # room number position
        usage_cost: float = free_floor.usage_cost.item(square[1], square[0])
        return usage_cost + (square not in lattice.points) + crowding + label_cost + rng.random()

    for _ in range(min(len(candidates), math.ceil(len(space.zones) / _ZONES_PER_ENTRY))):
        selected.append(min(candidates, key=compute_cost))
        candidates.remove(selected[-1])
        free_floor.reserve_square(selected[-1])
    return selected
