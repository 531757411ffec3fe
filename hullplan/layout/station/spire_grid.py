"""Arrange spires on a grid in their arrangement, and choose which pairs are bridged."""

import itertools
import math
import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hullplan.geometry.graph import KeyedGraph
from hullplan.geometry.rects import DIRECTIONS, Cell
from hullplan.model.errors import NoFitError
from hullplan.model.station import Arrangement

_EXTRA_BRIDGE_PROBABILITY = 0.4  # for neighbours outside the spanning tree


class SpireCellRequest(NamedTuple):
    """The constraints on one spire's grid cell."""

    min_open_sides: int  # sides that must face no other spire, for docking
    east_fraction: float  # preferred position: 0 is west, 1 is east
    modules: frozenset[str]  # it is placed next to a spire that shares one of these


def arrange_spires(requests: Sequence[SpireCellRequest], arrangement: Arrangement) -> list[Cell]:
    """Return a (column, row) for each of `requests`, or raise NoFitError."""
    for cells in _iter_patterns(len(requests), arrangement):
        if assignment := _assign_cells(requests, cells):
            return assignment
    raise NoFitError("no pattern of spires leaves the docks clear")


def find_open_sides(cell: Cell, cells: Sequence[Cell]) -> list[int]:
    """Return the sides of `cell` that face no other of `cells` at any distance."""
    x, y = cell
    blocked = {((a > x) - (a < x), (b > y) - (b < y)) for a, b in cells if (a == x) != (b == y)}
    return [side for side, step in enumerate(DIRECTIONS) if step not in blocked]


def get_side_towards(a: Cell, b: Cell) -> int:
    """Return the side of cell `a` that faces the adjacent cell `b`."""
    return DIRECTIONS.index((b[0] - a[0], b[1] - a[1]))


def _iter_patterns(count: int, arrangement: Arrangement) -> Iterator[list[Cell]]:
    """Yield the preferred pattern of cells, then patterns with fewer rows and more open sides."""
    if arrangement == "row":
        yield [(column, 0) for column in range(count)]
    elif arrangement == "ring":
        # A cycle on a grid has an even length, so an odd spire is a spur.
        for rows in (3, 2) if count >= 8 else (2,):
            columns = count // 2 + 2 - rows
            cells = list(itertools.product(range(columns), range(rows)))
            cycle = [(x, y) for x, y in cells if x in (0, columns - 1) or y in (0, rows - 1)]
            if count % 2:
                cycle.append((columns // 2, 1) if rows == 3 else (columns, 1))
            yield cycle
    else:
        row_counts = range(2, max(2, math.isqrt(count)) + 1)
        for rows in sorted(row_counts, key=lambda rows: (-count % rows - rows, -rows)):
            columns = math.ceil(count / rows)
            cells = sorted(
                itertools.product(range(columns), range(rows)),
                key=lambda c: math.hypot((c[0] + 0.5) / columns - 0.5, (c[1] + 0.51) / rows - 0.5),
            )
            yield cells[:count]


def _assign_cells(requests: Sequence[SpireCellRequest], cells: list[Cell]) -> list[Cell] | None:
    """Return one of `cells` for each request, or None if too few have enough open sides."""
    open_side_counts = {cell: len(find_open_sides(cell, cells)) for cell in cells}
    east, south = (max(axis) for axis in zip(*cells, strict=True))
    assignment: dict[int, Cell] = {}
    for index in sorted(
        range(len(requests)), key=lambda i: (-requests[i].min_open_sides, not requests[i].modules)
    ):
        request = requests[index]
        related_cells = [
            cell for other, cell in assignment.items() if requests[other].modules & request.modules
        ]
        target = (
            related_cells[0] if related_cells else (request.east_fraction * east, south / 2 + 0.1)
        )
        candidates = [
            cell for cell, sides in open_side_counts.items() if sides >= request.min_open_sides
        ]
        if not candidates:
            return None
        assignment[index] = min(candidates, key=lambda cell: math.dist(cell, target))
        del open_side_counts[assignment[index]]
    return [assignment[index] for index in range(len(requests))]


def choose_bridge_pairs(
    requests: Sequence[SpireCellRequest],
    cells: Sequence[Cell],
    arrangement: Arrangement,
    rng: random.Random,
) -> list[tuple[int, int]]:
    """Return the neighbours to bridge: all, a ring, or a spanning tree plus random pairs."""
    indices = {cell: index for index, cell in enumerate(cells)}
    pairs = [
        (index, indices[neighbour])
        for index, (x, y) in enumerate(cells)
        for neighbour in ((x + 1, y), (x, y + 1))
        if neighbour in indices
    ]
    if arrangement == "ring":
        return _select_ring_pairs(pairs, cells)
    if arrangement == "grid":
        return pairs
    graph = KeyedGraph(range(len(cells)))
    graph.add_weighted_edges(
        (a, b, rng.random() - (1 if requests[a].modules & requests[b].modules else 0))
        for a, b in pairs
    )
    tree = set(graph.find_minimum_spanning_edges())
    return [pair for pair in pairs if pair in tree or rng.random() < _EXTRA_BRIDGE_PROBABILITY]


def _select_ring_pairs(
    pairs: list[tuple[int, int]], cells: Sequence[Cell]
) -> list[tuple[int, int]]:
    """Return the `pairs` on the perimeter of a ring of `cells`, and one that joins its spur."""
    bottom = max(y for _, y in cells)
    right = max(x for x, y in cells if y == 0)

    def is_on_perimeter(pair: tuple[int, int]) -> bool:
        (ax, ay), (bx, by) = cells[pair[0]], cells[pair[1]]
        return bx <= right and ((ay == by and ay in (0, bottom)) or (ax == bx and ax in (0, right)))

    perimeter = [pair for pair in pairs if is_on_perimeter(pair)]
    ring_indices = {index for pair in perimeter for index in pair}
    return perimeter + [pair for pair in pairs if not ring_indices.issuperset(pair)][:1]
