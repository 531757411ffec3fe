"""Detection of the furniture that blocks the routes through a space."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import shapely

from hullplan.editor.site_editor import is_user_defined
from hullplan.geometry.graph import KeyedGraph
from hullplan.geometry.grid import WalkableGrid, list_facing_squares
from hullplan.geometry.rects import Cell, Rect
from hullplan.model.site import Level, Prop, Space
from hullplan.model.symbol import Symbol
from hullplan.model.walls import list_floor_obstacles, list_inner_barriers

_FURNITURE_COST = 1000  # a free square costs 1
_USER_PROP_WEIGHT = 100  # a generated prop weighs 1


def is_solid(symbol: Symbol) -> bool:
    return symbol.bulk in ("solid", "tall")


class SpaceRouteGrid:
    """The squares of one space, and those that must be reachable.

    Vent entries are excluded, since they can move.
    """

    def __init__(self, level: Level, space: Space, symbols: Mapping[str, Symbol]) -> None:
        self.symbols = symbols
        self.grid = WalkableGrid(
            Rect.from_points(space.outline), list_inner_barriers(level, space.id)
        )
        obstacle_mask = self.grid.rasterize_shapes(list_floor_obstacles(level, space.id))
        self.floor_mask = self.grid.rasterize_interior(space.outline) & ~obstacle_mask
        self.squares = self.grid.list_squares(self.floor_mask)
        floor_squares = set(self.squares)
        self.required_squares: list[Cell] = []  # all must be free
        self.goal_groups: list[list[Cell]] = []  # one square of each must be free
        for opening in level.openings:
            if space.id in opening.spaces and opening.kind != "window":
                opening_squares = [
                    s
                    for pair in list_facing_squares(opening.endpoints)
                    for s in pair
                    if s in floor_squares
                ]
                if opening.is_door:
                    self.required_squares += opening_squares
                elif opening_squares:
                    self.goal_groups.append(opening_squares)
        for partition in level.partitions:
            if partition.space == space.id and partition.is_doorway:
                pairs = list_facing_squares(partition.endpoints)
                if partition.kind == "curtain":
                    self.goal_groups += [[pair[side] for pair in pairs] for side in (0, 1)]
                else:
                    self.required_squares += [square for pair in pairs for square in pair]
        for connector in level.connectors:
            if connector.space == space.id and connector.kind != "vent":
                connector_squares = Rect.from_shape(connector.to_polygon()).list_squares()
                self.required_squares += sorted(floor_squares.intersection(connector_squares))
        centres = np.reshape(self.squares, (-1, 2)) + 0.5
        for zone in space.zones:
            is_inside = shapely.contains_xy(shapely.Polygon(zone), centres)
            if zone_squares := [self.squares[index] for index in np.flatnonzero(is_inside)]:
                self.goal_groups.append(zone_squares)

    def find_covered_squares(self, prop: Prop) -> list[Cell]:
        footprint = prop.compute_footprint(self.symbols[prop.symbol])
        return self.grid.list_squares(self.grid.rasterize_shapes([footprint]) & self.floor_mask)

    def find_blocking_props(self, props: Sequence[Prop]) -> list[Prop]:
        """Return a small set of solid `props` whose removal makes every goal reachable."""
        props_by_square: defaultdict[Cell, list[Prop]] = defaultdict(list)
        for prop in (prop for prop in props if is_solid(self.symbols[prop.symbol])):
            for square in self.find_covered_squares(prop):
                props_by_square[square].append(prop)
        blocking_props = {
            prop: None for square in self.required_squares for prop in props_by_square[square]
        }
        goals = [[square] for square in self.required_squares] + self.goal_groups
        if not goals:
            return []

        def compute_cost(square: Cell) -> float:
            weights = (
                _USER_PROP_WEIGHT if is_user_defined(prop) else 1
                for prop in props_by_square[square]
                if prop not in blocking_props
            )
            return 1.0 + _FURNITURE_COST * sum(weights)

        start = min(goals[0], key=compute_cost)
        blocking_props |= dict.fromkeys(props_by_square[start])
        graph = KeyedGraph(self.squares, directed=True)
        graph.add_weighted_edges((a, b, compute_cost(b)) for a, b in self._steps)
        paths = graph.find_shortest_paths(start, self.squares)
        for goal in (goal for goal in goals if start not in goal):
            routes = [paths[square] for square in goal if square in paths]
            if routes:
                route = min(routes, key=lambda route: sum(map(compute_cost, route)))
                blocking_props |= {p: None for square in route for p in props_by_square[square]}
        return list(blocking_props)

    @cached_property
    def _steps(self) -> list[tuple[Cell, Cell]]:
        """Every step between two squares of the space, in both directions."""
        return [
            (square, neighbour)
            for square in self.squares
            for neighbour in self.grid.list_neighbours(square, self.floor_mask)
        ]
