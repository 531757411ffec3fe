"""Plans of a colony that is a lattice of modules: domes, capsules or caverns joined by tubes."""

import contextlib
import itertools
import math
import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hullplan.geometry.rects import Cell, Rect
from hullplan.layout.colony.lattice import (
    LatticeNode,
    build_lattice,
    can_be_hall,
    estimate_module_count,
    select_lattice_cells,
)
from hullplan.layout.colony.module_shapes import (
    ModuleShape,
    OutlineStyle,
    build_module_outline,
    list_hall_shapes,
)
from hullplan.layout.colony.module_spaces import PlacedModule, build_module_plan, create_ring_item
from hullplan.layout.colony.ring_packing import (
    RingPacking,
    RingSector,
    has_through_neighbours,
    pack_ring,
)
from hullplan.layout.passes.placement import PlacementRequest, create_placement_requests
from hullplan.layout.planner.plans import BuildingPlan
from hullplan.layout.planner.voids import add_void_side_rooms
from hullplan.model.base import create_rng
from hullplan.model.errors import NoFitError
from hullplan.model.programme import Programme

OUTLINE_STYLES: dict[str, OutlineStyle] = {"modules": "capsule", "domes": "dome", "rock": "cavern"}

_TUBE_LENGTH = 3  # the least distance between two modules, in squares
_MAX_BATCHES = 40
_FOOTPRINT_BATCHES = 16  # then a colony with too few rooms for its footprint becomes a cluster
_SQUARE_DIVISIONS = ("###",) * 3
_HALL_AREA_RATIO = 1.08
_JUNCTION_SHAPE = ModuleShape("capsule", 3, 3)


class _Candidate(NamedTuple):
    score: float
    modules: list[PlacedModule]


def generate_linked_plans(
    programme: Programme, loop_count: int, seed: str
) -> Iterator[BuildingPlan]:
    """Yield plans for `programme`, the best of each batch first."""
    suites = [suite for suite in programme.suites if suite.access != "outdoor"]
    requests = create_placement_requests(add_void_side_rooms(suites, create_rng(seed, "voids")))
    module_count = estimate_module_count(requests)
    for batch_index in range(_MAX_BATCHES):
        rng = create_rng(seed, f"lattice/{batch_index}")
        divisions = programme.divisions if batch_index < _FOOTPRINT_BATCHES else _SQUARE_DIVISIONS
        # A cycle of links is no loop unless it encloses a room, so later batches plan spare ones.
        planned_loop_count = loop_count + min(2, batch_index)
        candidates = []
        for _ in range(3 if module_count < 12 else 1):
            spread = min(0.5, 0.12 + 0.03 * batch_index)
            cells = select_lattice_cells(
                divisions, module_count * rng.uniform(1 - spread, 1 + spread)
            )
            if batch_index >= _FOOTPRINT_BATCHES and module_count < 4:
                cells = cells[: rng.randint(2, 4)]
            with contextlib.suppress(NoFitError):
                candidates.append(
                    _build_candidate(
                        programme, build_lattice(cells, requests, planned_loop_count, rng), rng
                    )
                )
        for candidate in sorted(candidates, key=lambda candidate: -candidate.score):
            with contextlib.suppress(NoFitError):
                yield build_module_plan(candidate.modules, rng)


def _build_candidate(
    programme: Programme, nodes: list[LatticeNode], rng: random.Random
) -> _Candidate:
    requests = [request for node in nodes for request in node.requests]
    stubs = _select_annex_stub(nodes, rng) if programme.annex_connection == "corridor" else {}
    style = OUTLINE_STYLES[programme.construction]
    packings = [_pack_module(style, node, stubs.get(node.cell), rng) for node in nodes]
    has_cycle = sum(len(node.links) for node in nodes) >= 2 * len(nodes)
    if not (has_cycle or programme.sparse or any(map(has_through_neighbours, packings))):
        raise NoFitError
    shapes = {node.cell: packing.shape for node, packing in zip(nodes, packings, strict=True)}
    centres = _compute_centres(shapes)
    modules = [
        PlacedModule(node, packing, centres[node.cell], stubs.get(node.cell))
        for node, packing in zip(nodes, packings, strict=True)
    ]
    bounds = Rect.from_union(module.bounds for module in modules)
    coverage = sum(build_module_outline(shape).area for shape in shapes.values()) / bounds.area
    packing_cost = sum(packing.cost for packing in packings) / len(requests)
    elongation = abs(math.log(bounds.width / bounds.height))
    return _Candidate(coverage - 0.06 * packing_cost - 0.05 * elongation, modules)


def _select_annex_stub(nodes: list[LatticeNode], rng: random.Random) -> dict[Cell, Cell]:
    """Return the cell and the direction of the corridor that will lead to the annex."""
    candidates = [
        (direction in node.notch_sides, rng.random(), node.cell, direction)
        for node in nodes
        for direction in node.free_sides
        if len(node.free_sides) > sum(request.has_exterior_door for request in node.requests)
        and (len(node.requests) != 1 or node.requests[0].suite.rooms[0].allows_through_route)
        and all(request.suite.rooms[0].security < 3 for request in node.requests[:1])
    ]
    if not candidates:
        raise NoFitError
    *_, cell, direction = max(candidates)
    return {cell: direction}


def _pack_module(
    style: OutlineStyle, node: LatticeNode, stub: Cell | None, rng: random.Random
) -> RingPacking:
    """Return the shape and sectors of `node`: a junction, one hall, or a ring of suites."""
    if not node.requests:
        return RingPacking(1, _JUNCTION_SHAPE._replace(style=style), ())
    spokes = (*node.links, *([stub] if stub else []))
    free_sides = tuple(side for side in node.free_sides if side != stub)
    door_count = sum(request.has_exterior_door for request in node.requests)
    # A door that faces a notch lets the pad or the annex stand in it.
    if not stub and len(node.notch_sides) >= door_count and rng.random() < 0.75:
        free_sides = tuple(node.notch_sides)
    # The end of an arm is wide and shallow, so that it does not enlarge the map.
    is_vertical = sum(abs(dy) - abs(dx) for dx, dy in node.links)
    aspect = 1.0 if len(spokes) > 2 or not is_vertical else 1.4 if is_vertical > 0 else 1 / 1.4
    if len(node.requests) == 1 and can_be_hall(node, node.requests[0]):
        return _pack_hall(style, node.requests[0], free_sides, aspect, rng)
    items = tuple(sorted(map(create_ring_item, node.requests)))
    if packing := pack_ring(style, items, spokes, free_sides if door_count else (), aspect):
        return packing
    raise NoFitError


def _pack_hall(
    style: OutlineStyle,
    request: PlacementRequest,
    free_sides: Sequence[Cell],
    aspect: float,
    rng: random.Random,
) -> RingPacking:
    if request.has_exterior_door:
        style = "capsule"  # a bay door needs a long straight wall
    elif request.is_dome and style == "capsule":
        style = "dome"

    def compute_cost(option: tuple[ModuleShape, float]) -> float:
        shape, area = option
        ratio = area / request.area
        return (
            4 * abs(math.log(ratio / _HALL_AREA_RATIO))
            + 2 * (ratio < 0.95)
            + 0.6 * abs(math.log(shape.half_width / shape.half_height / aspect))
        )

    shape, _ = min(list_hall_shapes(style), key=compute_cost)
    exit_direction = rng.choice(free_sides) if request.has_exterior_door else None
    sector = RingSector(create_ring_item(request), (shape.bounds,), exit_direction)
    return RingPacking(0, shape, (sector,))


def _compute_centres(shapes: dict[Cell, ModuleShape]) -> dict[Cell, Cell]:
    """Return each module's centre. Rows and columns stay aligned, and are as close as possible."""
    width, height = (max(axis) + 1 for axis in zip(*shapes, strict=True))
    xs, ys = [0] * width, [0] * height
    pairs = list(itertools.permutations(shapes.items(), 2))
    for ((x, y), shape), ((other_x, other_y), other) in sorted(pairs, key=lambda p: p[0][0][1]):
        if other_x == x and other_y < y:
            ys[y] = max(ys[y], ys[other_y] + other.half_height + shape.half_height + _TUBE_LENGTH)
    for ((x, y), shape), ((other_x, other_y), other) in sorted(pairs, key=lambda p: p[0][0][0]):
        offset = abs(ys[y] - ys[other_y])
        distance = other.half_width + shape.half_width + _TUBE_LENGTH
        if other_x < x and offset < other.half_height + shape.half_height + _TUBE_LENGTH:
            if shape.style == other.style == "dome":
                distance = math.ceil(math.sqrt(distance**2 - offset**2))
            xs[x] = max(xs[x], xs[other_x] + distance)
    return {(x, y): (xs[x], ys[y]) for x, y in shapes}
