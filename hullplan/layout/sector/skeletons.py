"""Corridor skeletons for sectors: loops around core rooms, a concourse, or a footprint."""

import itertools
import math
import random
from collections.abc import Iterator, Sequence

import shapely

from hullplan.geometry.rects import COMPASS_NAMES, Cell, Rect, reverse_direction
from hullplan.layout.passes.placement import PlacementRequest, SuitePlacement
from hullplan.layout.planner.plans import (
    BuildingPlan,
    estimate_division_side,
    generate_ranked_plans,
    place_suites,
)
from hullplan.layout.planner.skeleton import (
    SKELETON_MARGIN,
    CorridorSkeleton,
    build_skeleton,
    compute_outer_faces,
    list_rect_edges,
)
from hullplan.model.errors import NoFitError
from hullplan.rules.sectors import CORE_MODULE

_BATCH_SIZE = 5
_ROOM_DEPTH = 7  # in squares, for the rooms outside the corridors
_HALL_ASPECT_RATIO = 2.7  # length divided by width
_MIN_CONCOURSE_WIDTH = 8
_MAX_CONCOURSE_WIDTH, _MAX_CONCOURSE_LENGTH = 13, 40
_CORE_SHAPES = ("chambers", "halls", "ranks", "concourse")  # any other shape is a footprint
_SOLID_FOOTPRINT = "###/###/###"

_ExitWidths = dict[Cell, list[int]]  # keyed by the direction that the exits face


def _group_exit_widths(requests: Sequence[PlacementRequest]) -> _ExitWidths:
    return {
        normal: [
            request.fixed_size[0]
            for request in requests
            if request.fixed_size and request.suite.side == side.lower()
        ]
        for normal, side in COMPASS_NAMES.items()
    }


def _compute_exit_spans(exit_widths: _ExitWidths) -> list[int]:
    """Return the width and height that the rows of exits need."""
    return [
        max(_compute_row_length(exit_widths[w]) for w in (normal, reverse_direction(normal)))
        for normal in ((0, 1), (1, 0))
    ]


def select_sector_shape(preferred: str, requests: Sequence[PlacementRequest]) -> str:
    """Return `preferred`, or a simpler shape if the exits or core rooms do not suit it."""
    short_side, long_side = sorted(_compute_exit_spans(_group_exit_widths(requests)))
    core_count = sum(request.suite.module == CORE_MODULE for request in requests)
    needs_core = preferred in _CORE_SHAPES
    if needs_core and (not core_count or (preferred == "ranks" and core_count % 4)):
        return "chambers" if core_count else _SOLID_FOOTPRINT  # an edit has removed core rooms
    if preferred == "concourse" and (
        short_side > _MAX_CONCOURSE_WIDTH or long_side > _MAX_CONCOURSE_LENGTH
    ):
        return "halls"
    return _SOLID_FOOTPRINT if not needs_core and (short_side > 12 or long_side > 20) else preferred


def generate_sector_plans(
    shape: str, requests: Sequence[PlacementRequest], seed: str
) -> Iterator[BuildingPlan]:
    """Yield candidate plans for a sector, the best of each batch first.

    `shape` is chambers, halls, ranks, concourse, or three rows of divisions: "#../#../###".
    """
    cores = [request for request in requests if request.suite.module == CORE_MODULE]
    other_requests = [request for request in requests if request not in cores]
    exit_widths = _group_exit_widths(other_requests)
    wall_length = sum(
        w.fixed_size[0] + 1 if w.fixed_size else max(4, w.area / _ROOM_DEPTH)
        for w in other_requests
    )

    def build_candidate(scale: float, rng: random.Random) -> BuildingPlan:
        preplaced: list[SuitePlacement] = []
        if shape == "concourse":
            skeleton, preplaced = _build_concourse_skeleton(
                cores[0], exit_widths, wall_length * scale, rng
            )
        elif cores:
            skeleton, preplaced = _build_core_skeleton(shape, cores, wall_length * scale, rng)
        else:
            divisions = _rotate_randomly(shape.split("/"), rng)
            side = estimate_division_side(
                [request for request in other_requests if not request.fixed_size], divisions
            )
            skeleton = build_skeleton(divisions, side * scale, 0, rng)._replace(notches=[])
        return place_suites(
            _extend_for_exits(skeleton, exit_widths, scale), other_requests, rng, preplaced
        )

    return generate_ranked_plans(build_candidate, 1, _BATCH_SIZE, seed)


def _rotate_randomly(rows: list[str], rng: random.Random) -> tuple[str, ...]:
    for _ in range(rng.randrange(4)):
        rows = ["".join(column) for column in zip(*rows[::-1], strict=True)]
    return tuple(rows)


def _compute_row_length(widths: list[int]) -> int:
    """Return the length of a row of `widths`, one square apart."""
    return sum(widths) + len(widths) - 1


def _build_concourse_skeleton(
    core: PlacementRequest, exit_widths: _ExitWidths, wall_length: float, rng: random.Random
) -> tuple[CorridorSkeleton, list[SuitePlacement]]:
    """Return a skeleton of one long hall, parallel to the sides with the most exits."""
    size = [max(_MIN_CONCOURSE_WIDTH, span) for span in _compute_exit_spans(exit_widths)]
    long_axis = int(size[0] + rng.uniform(-4, 4) < size[1])
    size[long_axis] = max(size[long_axis], round(wall_length / 2) - size[1 - long_axis] - 2)
    rect = Rect(0, 0, *size).translate(SKELETON_MARGIN, SKELETON_MARGIN)
    return CorridorSkeleton([rect], [], [], compute_outer_faces([rect], rect), [], _ROOM_DEPTH), [
        SuitePlacement(core, rect, (0, 1))
    ]


def _build_core_skeleton(
    shape: str, cores: list[PlacementRequest], wall_length: float, rng: random.Random
) -> tuple[CorridorSkeleton, list[SuitePlacement]]:
    """Return a corridor loop around each core block, with extra blocks to reach `wall_length`."""
    blocks, rects = _arrange_core_blocks(shape, cores)
    if rng.random() < 0.5:
        blocks, rects = ([Rect(b, a, d, c) for a, b, c, d in group] for group in (blocks, rects))
    extra_blocks: list[Rect] = []
    bounds = Rect.from_union(blocks)
    while (
        wall_length
        > 2 * (bounds.width + bounds.height) + 24 + sum(f.area for f in extra_blocks) / _ROOM_DEPTH
    ):
        sign = -1 if len(extra_blocks) % 2 else 1
        face = bounds.get_face((sign, 0) if bounds.width < bounds.height else (0, sign))
        extra_blocks.append(face.compute_rect(0, face.length, 2, 2 + rng.randint(5, 8)))
        bounds = Rect.from_union([bounds, extra_blocks[-1]])
    dx, dy = SKELETON_MARGIN + 2 - bounds.left, SKELETON_MARGIN + 2 - bounds.top
    blocks, rects, extra_blocks = (
        [r.translate(dx, dy) for r in group] for group in (blocks, rects, extra_blocks)
    )
    arm = bounds.translate(dx, dy).expand(2)
    lines = [line for block in blocks + extra_blocks for line in list_rect_edges(block.expand(1))]
    placements = [
        SuitePlacement(core, rect, (0, 1)) for core, rect in zip(cores, rects, strict=True)
    ]
    return CorridorSkeleton(
        [arm], lines, extra_blocks, compute_outer_faces([arm], arm), [], _ROOM_DEPTH
    ), placements


def _arrange_core_blocks(
    shape: str, cores: list[PlacementRequest]
) -> tuple[list[Rect], list[Rect]]:
    """Return the blocks that corridors enclose, and the rectangle of each core room."""
    mean_area = sum(core.area for core in cores) / len(cores)
    if shape == "ranks":
        width, depth, row_count = round(mean_area / 5), 5, len(cores) // 4
        blocks = [
            Rect(0, 0, 2 * depth, row_count * width).translate(x, 0) for x in (0, 2 * depth + 2)
        ]
        return blocks, [
            Rect(0, 0, depth, width).translate(block.left + x, index * width)
            for block, x, index in itertools.product(blocks, (0, depth), range(row_count))
        ]
    if shape == "halls":
        length = round(math.sqrt(mean_area * _HALL_ASPECT_RATIO))
        width, columns = round(mean_area / length), len(cores)
    else:
        length = width = 2 * round(math.sqrt(mean_area * 1.15) / 2)
        columns = 2
    cells = (divmod(index, columns) for index in range(len(cores)))
    rects = [
        Rect(0, 0, width, length).translate(x * (width + 2), y * (length + 2)) for y, x in cells
    ]
    return rects, rects


def _extend_for_exits(
    skeleton: CorridorSkeleton, exit_widths: _ExitWidths, scale: float
) -> CorridorSkeleton:
    """Return `skeleton` with its outer corridor extended on each side too short for its exits."""
    for normal, widths in exit_widths.items():
        fronts = skeleton.list_outermost_faces(normal)
        for front in fronts:
            if not (widths := widths[front.count_fitting(widths) :]):
                break
        if widths:
            face = max(fronts, key=lambda front: front.face.length).face
            face = face if sum(face.tangent) > 0 else face.reverse()  # the margin is finite
            extra_length = (
                round(_compute_row_length(exit_widths[normal]) * min(1.3, max(1, scale - 0.2)))
                - face.length
            )
            before = min(max(2, extra_length // 2), _ROOM_DEPTH + 2)
            extension = face.compute_rect(
                -before, face.length + max(2, extra_length - before), -2, 0
            )
            arms = [*skeleton.arms, extension]
            if shapely.get_num_interior_rings(shapely.union_all([a.to_polygon() for a in arms])):
                raise NoFitError
            lines = skeleton.lines + list_rect_edges(extension.expand(-1))
            skeleton = skeleton._replace(
                arms=arms, lines=lines, outer_faces=compute_outer_faces(arms, Rect.from_union(arms))
            )
    return skeleton
