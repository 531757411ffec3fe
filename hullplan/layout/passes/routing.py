"""Shortest-path routing for ducts and tunnels, and the connectors that lead into them."""

import itertools
import math
import random
from collections.abc import Callable, Iterator, Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from hullplan.geometry.graph import KeyedGraph
from hullplan.geometry.rects import DIRECTIONS, Cell, GridSegment
from hullplan.model.base import SecurityLevel
from hullplan.model.site import Connector

_AXES = (0, 1)  # x, y
_TURN_COST = 2.5  # in squares
_MAX_SHORTCUT_LENGTH = 16


class RoutingLattice:
    """A graph of the intersections of lines `xs` and `ys`. `cost` is infinite where blocked."""

    def __init__(self, xs: list[int], ys: list[int], cost: NDArray[np.float64]) -> None:
        self.cost = cost
        columns, rows = np.nonzero(np.isfinite(cost[np.ix_(ys, xs)]).T)
        points = [(xs[i], ys[j]) for i, j in zip(columns.tolist(), rows.tolist(), strict=True)]
        self.points = frozenset(points)
        # Each point has two nodes, for travel along x and along y, so that turns have a cost.
        self.graph: KeyedGraph[tuple[Cell, int]] = KeyedGraph(itertools.product(points, _AXES))
        self.graph.add_weighted_edges(((point, 0), (point, 1), _TURN_COST) for point in points)
        is_point = np.isfinite(cost[np.ix_(ys, xs)])
        x_costs = np.add.reduceat(cost[ys], xs, axis=1)[:, :-1]
        self.graph.add_weighted_edges(
            (((xs[i], ys[j]), 0), ((xs[i + 1], ys[j]), 0), x_costs.item(j, i))
            for j, i in np.argwhere(np.isfinite(x_costs) & is_point[:, 1:]).tolist()
        )
        y_costs = np.add.reduceat(cost.T[xs], ys, axis=1)[:, :-1]
        self.graph.add_weighted_edges(
            (((xs[i], ys[j]), 1), ((xs[i], ys[j + 1]), 1), y_costs.item(i, j))
            for i, j in np.argwhere(np.isfinite(y_costs) & is_point.T[:, 1:]).tolist()
        )

    def compute_component_ids(self) -> dict[Cell, int]:
        """Return the id of each point's connected component."""
        ids = self.graph.label_components()
        return {point: ids[point, 0] for point in sorted(self.points)}

    def iter_routes(self, start: Cell, targets: Sequence[Cell]) -> Iterator[list[Cell]]:
        """Yield the cheapest route to each reachable target. Together the routes form a tree."""
        paths = self.graph.find_shortest_paths((start, 0), itertools.product(targets, _AXES))
        for target in targets:
            if candidates := [paths[target, axis] for axis in _AXES if (target, axis) in paths]:
                yield [point for point, _ in min(candidates, key=len)]

    def reserve_route(self, start: Cell, goal: Cell) -> list[Cell]:
        """Return the cheapest route, or [], and make its edges almost free for later routes."""
        path = self.graph.find_shortest_paths((start, 0), [(goal, 0)]).get((goal, 0), [])
        for a, b in itertools.pairwise(path):
            self.graph.set_edge_weight(a, b, 0.01)
        return [point for point, _ in path]


def iter_unit_steps(route: list[Cell]) -> Iterator[GridSegment]:
    """Yield `route` as segments one square long, each with its smaller endpoint first."""
    for a, b in itertools.pairwise(route):
        (x, y), (last_x, last_y) = sorted((a, b))
        yield from (((i, y), (i + 1, y)) for i in range(x, last_x))
        yield from (((x, j), (x, j + 1)) for j in range(y, last_y))


def find_shortcuts(
    network: list[GridSegment],
    starts: list[Cell],
    is_passable: Callable[[Cell], bool],
    max_count: int,
    rng: random.Random,
) -> list[GridSegment]:
    """Return the unit steps of up to `max_count` straight links that each avoid a long detour."""
    graph = KeyedGraph(edges=network)
    candidates = []
    for (x, y), (dx, dy) in itertools.product((s for s in starts if s in graph), DIRECTIONS):
        for length in range(1, _MAX_SHORTCUT_LENGTH + 1):
            point = (x + dx * length, y + dy * length)
            left, right = (point[0] + dy, point[1] + dx), (point[0] - dy, point[1] - dx)
            if point in graph and length > 1:
                candidates.append((length * rng.uniform(0.6, 1.6), (x, y), point))
            if point in graph or left in graph or right in graph or not is_passable(point):
                break
    added: list[GridSegment] = []
    for min_detour_ratio in (4.0, 1.5):
        for _, start, end in sorted(candidates):
            steps = list(iter_unit_steps([start, end]))
            if max_count == 0 or any(a in graph for a, _ in steps[1:]):
                continue
            detour = graph.compute_distances(start, end).get(end, 0)
            if detour >= min_detour_ratio * (math.dist(start, end) + 3):
                graph.add_edges(steps)
                added += steps
                max_count -= 1
        if added:
            break
    return added


def create_concealed_connectors(
    kind: Literal["vent", "hatch"],
    id_prefix: str,
    square: Cell,
    space_ids: tuple[str, str],
    security: SecurityLevel,
) -> tuple[Connector, Connector]:
    """Return two linked connectors: a secret one on the floor, and one in the underbelly."""
    ids = (f"{id_prefix}-near", f"{id_prefix}-far")
    floor_connector, underbelly_connector = (
        Connector(
            id=ids[index],
            kind=kind,
            space=space_ids[index],
            position=(square[0] + 0.5, square[1] + 0.5),
            destination_ids=(ids[1 - index],),
            security=security,
            secret=index == 0,
        )
        for index in (0, 1)
    )
    return floor_connector, underbelly_connector
