"""The lattice of a linked colony: modules on the footprint, their links and their suites."""

import itertools
import math
import random
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from hullplan.geometry.graph import KeyedGraph
from hullplan.geometry.rects import DIRECTIONS, Cell
from hullplan.layout.passes.placement import PlacementRequest
from hullplan.model.errors import NoFitError

_MAX_RING_AREA = 290  # squares of rooms around one core
_MAX_RING_SUITE_COUNT = 8
_MIN_HALL_AREA = 45  # for a suite that takes a whole module
_LARGE_HALL_AREA = 135  # such a suite takes a whole module wherever one is free
_LINK_REMOVAL_PROBABILITY = 0.6


class LatticeNode(NamedTuple):
    """The position of one module, and what it holds."""

    cell: Cell
    links: list[Cell]  # directions
    free_sides: list[Cell]  # directions with no module between it and the map's edge
    notch_sides: list[Cell]  # the free sides that face a notch of the footprint
    requests: list[PlacementRequest]


def estimate_module_count(requests: Sequence[PlacementRequest]) -> float:
    """Return how many modules `requests` fill."""
    ring_area = min(190, 150 + len(requests))
    return sum(
        1
        if request.area >= _LARGE_HALL_AREA
        else max(request.area / ring_area, 1 / (_MAX_RING_SUITE_COUNT - 1))
        for request in requests
    )


def select_lattice_cells(divisions: tuple[str, ...], module_count: float) -> list[Cell]:
    """Return about `module_count` cells, by repeating the rows and columns of `divisions`."""

    def compute_cost(candidate: tuple[list[Cell], int, int]) -> float:
        cells, width, height = candidate
        return (
            abs(math.log(len(cells) / module_count))
            + 0.45 * abs(math.log(width / height / 1.1))
            - 2.2 * len(cells) / (width * height)  # large notches waste the map
        )

    cells, _, _ = min(_list_lattices(divisions), key=compute_cost)
    return cells.copy()


@cache
def _list_lattices(divisions: tuple[str, ...]) -> list[tuple[list[Cell], int, int]]:
    """Return the cells, the width and the height of each enlargement of `divisions`."""
    columns = ["".join(column) for column in zip(*divisions, strict=True)]

    def list_repetitions(lines: Sequence[str]) -> list[list[int]]:
        """Return lists of indices into `lines`. The middle is dropped only if it is redundant."""
        return [
            [0] * outer + [1] * middle + [2] * outer
            for outer in range(1, 6)
            for middle in (outer - 1, outer, outer + 1)
            if middle or lines[1] in (lines[0], lines[2])
        ]

    candidates = (
        [
            (x, y)
            for (x, column), (y, row) in itertools.product(enumerate(xs), enumerate(ys))
            if divisions[row][column] == "#"
        ]
        for xs, ys in itertools.product(list_repetitions(columns), list_repetitions(divisions))
        if abs(len(xs) - len(ys)) <= 2
    )
    return [
        (cells, max(x for x, _ in cells) + 1, max(y for _, y in cells) + 1) for cells in candidates
    ]


def build_lattice(
    cells: list[Cell], requests: Sequence[PlacementRequest], loop_count: int, rng: random.Random
) -> list[LatticeNode]:
    """Return linked nodes for `cells` that hold `requests` and allow `loop_count` loops.

    Raise NoFitError if an outer door has no free side.
    """
    links = _select_links(cells, loop_count, rng)
    nodes = [_create_node(cell, cells, links) for cell in cells]
    graph = KeyedGraph(cells, links)
    random_cell = rng.choice(cells)
    housing_cell = max(cells, key=lambda cell: math.dist(cell, random_cell))
    distances = graph.compute_distances(housing_cell)
    nodes.sort(key=lambda node: distances.get(node.cell, 0) + rng.random())
    pending = sorted(requests, key=lambda request: request.district_rank + 0.12 * rng.random())
    # A loop that the links lack runs through two adjacent rooms of one module.
    pair_count = max(0, loop_count - (len(links) - len(cells) + 1))
    through_requests = [r for r in pending if r.suite.rooms[0].allows_through_route]
    paired = sorted(through_requests, key=lambda r: r.area * rng.uniform(1, 1.6))[: 2 * pair_count]
    half = len(paired) // 2
    pairs = [[a, b] for a, b in zip(paired[:half], reversed(paired[half:]), strict=False)]
    _assign_halls(nodes, pending, paired, graph.find_articulation_points(), rng)
    _assign_rings([node for node in nodes if not node.requests], pending, pairs)
    return _remove_empty_leaves(nodes)


def can_be_hall(node: LatticeNode, request: PlacementRequest) -> bool:
    """Return whether `request` may take all of `node`, so that its links run through the hall."""
    room = request.suite.rooms[0]
    if request.has_exterior_door and not node.free_sides:
        return False
    if len(node.links) > 1:
        return room.allows_through_route and not room.secret
    return not (room.secret or (room.purpose == "command" and room.allows_through_route))


def _create_node(cell: Cell, cells: list[Cell], links: list[tuple[Cell, Cell]]) -> LatticeNode:
    (x, y), (max_x, max_y) = cell, (max(axis) for axis in zip(*cells, strict=True))
    free_sides = [
        (dx, dy)
        for dx, dy in DIRECTIONS
        if not any((x + n * dx, y + n * dy) in cells for n in range(1, max(max_x, max_y) + 1))
    ]
    return LatticeNode(
        cell,
        [(dx, dy) for dx, dy in DIRECTIONS if _sort_link(cell, (x + dx, y + dy)) in links],
        free_sides,
        [(dx, dy) for dx, dy in free_sides if 0 <= x + dx <= max_x and 0 <= y + dy <= max_y],
        [],
    )


def _sort_link(a: Cell, b: Cell) -> tuple[Cell, Cell]:
    return min(a, b), max(a, b)


def _select_links(
    cells: list[Cell], loop_count: int, rng: random.Random
) -> list[tuple[Cell, Cell]]:
    """Return links between adjacent `cells`, less some beyond `loop_count` cycles."""
    links = [((x, y), b) for x, y in cells for b in ((x + 1, y), (x, y + 1)) if b in cells]
    for link in rng.sample(links, len(links)):
        others = [other for other in links if other != link]
        if (
            rng.random() < _LINK_REMOVAL_PROBABILITY
            and len(links) - len(cells) >= loop_count
            and all(sum(cell in other for other in others) > 1 for cell in link)
            and KeyedGraph(cells, others).is_connected()
        ):
            links = others
    return links


def _assign_halls(
    nodes: list[LatticeNode],
    pending: list[PlacementRequest],
    paired: list[PlacementRequest],
    articulation_cells: list[Cell],
    rng: random.Random,
) -> None:
    """Move the largest of `pending` to nodes of their own. Locked halls avoid the only routes."""
    for request in sorted(pending, key=lambda request: -request.area):
        empty = [(rank, node) for rank, node in enumerate(nodes) if not node.requests]
        total_area = sum(other.area for other in pending)
        threshold = min(_LARGE_HALL_AREA, rng.uniform(0.45, 0.8) * total_area / len(empty))
        if request.area < max(_MIN_HALL_AREA, threshold):
            return
        if request in paired and request.area < _LARGE_HALL_AREA:
            continue
        ring_count = len(empty) - 1
        if not ring_count or total_area - request.area > _MAX_RING_AREA * ring_count:
            continue
        if request.area < _LARGE_HALL_AREA and len(pending) > _MAX_RING_SUITE_COUNT * ring_count:
            continue
        room = request.suite.rooms[0]
        avoided_cells = articulation_cells if room.security == 3 else []
        prefers_links = room.allows_through_route and not request.has_exterior_door
        candidates = [
            (
                abs(rank / len(nodes) - request.district_rank)
                - 0.45 * min(3, len(node.links)) * (1 if prefers_links else -1)
                + 9 * (node.cell in avoided_cells),
                rank,
            )
            for rank, node in empty
            if can_be_hall(node, request)
            and (request.area >= _LARGE_HALL_AREA or node.cell not in avoided_cells)
        ]
        if candidates:
            nodes[min(candidates)[1]].requests.append(request)
            pending.remove(request)


def _assign_rings(
    nodes: list[LatticeNode], pending: list[PlacementRequest], pairs: list[list[PlacementRequest]]
) -> None:
    """Distribute `pending` over `nodes` by district, in parts of similar area.

    Suites that are hard to place go first: `pairs`, those with outer doors, and large ones,
    which go to nodes with few links.
    """
    total_area = sum(request.area for request in pending)
    groups = [pair for pair in pairs if all(request in pending for request in pair)]
    groups += [
        [request]
        for request in sorted(pending, key=lambda request: -request.area)
        if not any(request in group for group in groups)
        and (request.has_exterior_door or request.area >= _MIN_HALL_AREA)
    ]
    for group in groups:
        area = sum(request.area for request in group)
        candidates = [
            (
                abs((rank + 0.5) / len(nodes) - group[0].district_rank)
                + ((area + sum(r.area for r in node.requests)) * len(nodes) / total_area) ** 2
                + len(node.links) * area / 200
                + group[0].has_exterior_door * _compute_door_cost(node),
                rank,
            )
            for rank, node in enumerate(nodes)
            if len(node.free_sides) >= sum(r.has_exterior_door for r in node.requests + group)
        ]
        if not candidates:
            raise NoFitError
        nodes[min(candidates)[1]].requests.extend(group)
    queue = [request for request in pending if not any(request in group for group in groups)]
    # Each small suite goes to the least loaded node; then they are dealt out in district order.
    loads = [sum(request.area for request in node.requests) for node in nodes]
    counts = [0] * len(nodes)

    def compute_priority(index: int) -> tuple[bool, bool, int]:
        count = len(nodes[index].requests) + counts[index]
        return count >= _MAX_RING_SUITE_COUNT, count >= len(nodes[index].links), loads[index]

    for request in queue:
        index = min(range(len(nodes)), key=compute_priority)
        loads[index] += request.area
        counts[index] += 1
    remaining = iter(queue)
    for node, count in zip(nodes, counts, strict=True):
        node.requests.extend(itertools.islice(remaining, count))


def _compute_door_cost(node: LatticeNode) -> float:
    """Return the cost of an outer door in `node`. Doors prefer notches, and separate modules."""
    door_count = sum(request.has_exterior_door for request in node.requests)
    return 1.5 * door_count - 0.6 * bool(node.notch_sides)


def _remove_empty_leaves(nodes: list[LatticeNode]) -> list[LatticeNode]:
    nodes_by_cell = {node.cell: node for node in nodes}
    while leaf := next(
        (n for n in nodes_by_cell.values() if not n.requests and len(n.links) == 1), None
    ):
        (x, y), (dx, dy) = leaf.cell, leaf.links[0]
        del nodes_by_cell[leaf.cell]
        nodes_by_cell[x + dx, y + dy].links.remove((-dx, -dy))
    return list(nodes_by_cell.values())
