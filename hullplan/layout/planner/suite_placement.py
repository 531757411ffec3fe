"""Placement of suites along the outside of a corridor skeleton, and in its enclosed blocks."""

import heapq
import random
from collections.abc import Callable, Sequence

from hullplan.geometry.rects import DIRECTIONS, Cell, Rect, WallFace, reverse_direction
from hullplan.layout.passes.placement import (
    APRON_LENGTH,
    OccupancyGrid,
    PlacementRequest,
    SuitePlacement,
)
from hullplan.layout.planner.skeleton import SKELETON_MARGIN, CorridorSkeleton, SkeletonFace
from hullplan.model.errors import NoFitError

DistrictRanker = Callable[[tuple[float, float]], float]

_MAX_SUITE_DEPTH = 22
_MIN_CORRIDOR_CONTACT = 2  # squares of corridor that every suite must touch
_MAX_SUITE_WIDTH = 36

_MAX_BLOCK_CANDIDATES = 24
_MIN_COURTYARD_WIDTH = 4

_RequestRow = list[tuple[PlacementRequest, int]]  # each request with its width


class PerimeterPlacer:
    """Places suites along the outer faces of a skeleton.

    Its methods raise NoFitError on failure.
    """

    def __init__(
        self, skeleton: CorridorSkeleton, compute_rank: DistrictRanker, rng: random.Random
    ) -> None:
        self.skeleton, self.compute_rank, self.rng = skeleton, compute_rank, rng
        bounds = Rect.from_union(skeleton.arms)
        self.occupancy = OccupancyGrid(
            bounds.right + SKELETON_MARGIN, bounds.bottom + SKELETON_MARGIN
        )
        for rect in skeleton.arms + skeleton.notches:
            self.occupancy.mark_occupied(rect)
        self.fronts = [front for front in skeleton.outer_faces if not front.is_dead_end]
        self.dead_ends = [front.face for front in skeleton.outer_faces if front.is_dead_end]
        self.placements: list[SuitePlacement] = []
        self.aprons: list[Rect] = []

    def place_on_side(self, normal: Cell, requests: Sequence[PlacementRequest]) -> None:
        """Place the fixed-size `requests` on the outermost faces with the direction `normal`."""
        pending = [(request, *request.fixed_size) for request in requests if request.fixed_size]
        for front in self.skeleton.list_outermost_faces(normal):
            face, count = front.face, front.count_fitting([width for _, width, _ in pending])
            batch, pending = pending[:count], pending[count:]
            slack = face.length - sum(width + 1 for _, width, _ in batch) + 1
            u = 0
            for request, width, depth in batch:
                # Leave either no extra gap, or one wide enough for a room.
                gap = (
                    slack // 2 if front.is_dead_end else self.rng.choice((0, *range(5, slack + 1)))
                )
                if not self._try_place(request, face, u + gap, u + gap + width, depth):
                    raise NoFitError
                u, slack = u + gap + width + 1, slack - gap
            if batch and front.is_dead_end:
                self.dead_ends.remove(face)
        if pending:
            raise NoFitError

    def place_at_dead_ends(
        self, pending: list[PlacementRequest], low_priority: Sequence[PlacementRequest]
    ) -> None:
        """Move a suite from `pending` to every dead end, so that each corridor leads to a room."""
        dead_ends = self.dead_ends

        def compute_priority(request: PlacementRequest) -> float:
            access_scores = {"private": 1.6, "airlock": 1.4, "bay": 0.7, "view": 0.5}
            size_score = min(1.2, request.area / (5 * self.skeleton.room_depth**2))
            score = (
                access_scores.get(request.suite.access, 0)
                + request.is_dome
                + size_score
                - 3 * (request in low_priority)
            )
            return score + self.rng.random()

        for request in sorted(pending, key=compute_priority, reverse=True):
            dead_ends.sort(
                key=lambda face: abs(self.compute_rank(face.start) - request.district_rank)
            )
            if not dead_ends:
                return
            if size := request.compute_size(self.rng.uniform(0.75, 1.25), _MAX_SUITE_DEPTH):
                half_width = (size[0] + 1) // 2
                if self._try_place(request, dead_ends[0], 1 - half_width, 1 + half_width, size[1]):
                    pending.remove(request)
                    dead_ends.pop(0)
        if dead_ends:
            raise NoFitError

    def place_at_best_position(
        self, request: PlacementRequest, neighbours: Sequence[Rect] = ()
    ) -> None:
        """Place `request` at the cheapest free position, preferably touching `neighbours`."""
        aspect = self.rng.uniform(0.6, 1.1) * (1.3 if request.has_exterior_door else 1)
        candidates = []
        for front in self.fronts:
            face = front.face
            depths = range(self._compute_max_depth(front), _MAX_SUITE_DEPTH + 1)
            size = next(
                filter(None, (request.compute_size(aspect, depth) for depth in depths)), None
            )
            if not size:
                continue
            width, depth = size
            depth_cost = 0.6 * (depth > depths.start and not front.is_outermost)
            overhang = self._compute_max_overhang(width)
            first = -overhang if front.is_start_convex else 0
            last = face.length - width + (overhang if front.is_end_convex else 0)
            adjacent_offsets = [
                u
                for u in (range(first, last + 1) if neighbours else ())
                if any(
                    face.compute_rect(u, u + width, 0, depth).measure_shared_wall(r) > 2
                    for r in neighbours
                )
            ]
            offsets = [*range(first, last - 3, 4), *adjacent_offsets]
            if last >= first:
                offsets.append(last)
            for u in dict.fromkeys(offsets):
                cost = (
                    abs(
                        self.compute_rank(face.compute_point(u + width // 2))
                        - request.district_rank
                    )
                    + depth_cost
                )
                cost += 0.5 * (request.has_exterior_door and not front.is_outermost)
                cost += 0.08 * (u not in (first, last)) + self.rng.uniform(0, 0.1)
                cost -= 2 * (u in adjacent_offsets)
                candidates.append((cost, face, u, u + width, depth))
        if not any(self._try_place(request, *candidate[1:]) for candidate in sorted(candidates)):
            raise NoFitError

    def place_remaining(self, pending: list[PlacementRequest]) -> None:
        """Place all of `pending` along every face at once, in order of district rank."""
        fronts = [
            front.reverse()
            if self.compute_rank(front.face.start)
            > self.compute_rank(front.face.compute_point(front.face.length))
            else front
            for front in self.fronts
        ]
        aspects = [self.rng.uniform(0.75, 1.6) for _ in fronts]
        cursors = sorted(
            (self.compute_rank(f.face.start), index, 0) for index, f in enumerate(fronts)
        )
        while pending and cursors:
            _, index, u = heapq.heappop(cursors)
            if self.rng.random() < 0.22:
                aspects[index] = self.rng.uniform(0.7, 1.7)
            front = fronts[index]
            u = self._place_next(front, u, aspects[index], pending)
            if u <= front.face.length - _MIN_CORRIDOR_CONTACT:
                heapq.heappush(cursors, (self.compute_rank(front.face.compute_point(u)), index, u))
        if pending:
            raise NoFitError

    def close_gaps(self) -> None:
        """Widen placements to fill adjacent gaps that are too narrow for another room."""
        for index, placement in enumerate(self.placements):
            if placement.request.is_dome or placement.request.suite.access == "airlock":
                continue
            rect, max_growth = (
                placement.rect,
                1.25 if placement.request.suite.rooms[0].has_fixed_size else 1.6,
            )
            for normal in DIRECTIONS:
                side = rect.get_face(normal)
                gap = min(self.occupancy.measure_free_depths(side, 0, side.length, 5))
                strip = side.compute_rect(0, side.length, 0, gap)
                beyond = side.compute_rect(0, side.length, gap, gap + 1)
                is_narrow = gap < 3 or (gap < 5 and self._is_gap_enclosed(side, gap))
                if (
                    gap
                    and is_narrow
                    and rect.area + strip.area <= max_growth * placement.request.area
                ):
                    if placement.request.has_exterior_door or any(
                        map(beyond.intersects, self.aprons + self.skeleton.notches)
                    ):
                        continue
                    self.occupancy.mark_occupied(strip)
                    rect = Rect.from_union([rect, strip])
            self.placements[index] = placement._replace(rect=rect)

    def _is_gap_enclosed(self, side: WallFace, gap: int) -> bool:
        end_rects = (
            side.compute_rect(-1, 0, 0, gap),
            side.compute_rect(side.length, side.length + 1, 0, gap),
        )
        return not any(map(self.occupancy.is_free, end_rects))

    def _place_next(
        self, front: SkeletonFace, u: int, aspect: float, pending: list[PlacementRequest]
    ) -> int:
        """Place the first of `pending` that fits at offset `u`, and return the next offset."""
        face = front.face
        if not self.occupancy.is_free(face.compute_rect(u, u + _MIN_CORRIDOR_CONTACT, 0, 4)):
            return u + 1
        overhang = self.skeleton.room_depth if u == 0 and front.is_start_convex else 0
        end = face.length + (self.skeleton.room_depth if front.is_end_convex else 0)
        free_depths = self.occupancy.measure_free_depths(
            face, u - overhang, min(end, u + _MAX_SUITE_WIDTH), self._compute_max_depth(front)
        )
        free_stop = next(
            (i for i in range(overhang, len(free_depths)) if free_depths[i] < 4), len(free_depths)
        )
        free_start = next((i + 1 for i in range(overhang - 1, -1, -1) if free_depths[i] < 4), 0)
        for request in pending if free_stop - free_start >= 4 else ():
            size = request.compute_size(aspect, free_depths[overhang])
            if not size:
                continue
            start = max(free_start, overhang - self._compute_max_overhang(size[0]))
            size = request.compute_size(
                aspect, min(free_depths[start : min(free_stop, start + size[0])])
            )
            if not size:
                continue
            width, depth = size
            stop = min(free_stop, start + width)
            if (
                stop - start < max(request.min_side, 0.8 * width)
                or stop < overhang + _MIN_CORRIDOR_CONTACT
            ):
                continue
            if stop - start < width:
                depth = round(request.area / (stop - start))
            depth = min(depth, *free_depths[start:stop])
            if depth >= request.min_side and depth * (stop - start) >= 0.8 * request.area:
                pending.remove(request)
                self._try_place(request, face, u - overhang + start, u - overhang + stop, depth)
                return u - overhang + stop
        return u + 1

    def _compute_max_depth(self, front: SkeletonFace) -> int:
        """Return the depth limit on `front`. Similar depths keep the footprint recognisable."""
        return self.skeleton.room_depth + (4 if front.is_outermost else 2)

    def _compute_max_overhang(self, width: int) -> int:
        """Return how far a suite of `width` may extend past the end of a face."""
        return min(self.skeleton.room_depth, width - _MIN_CORRIDOR_CONTACT)

    def _try_place(
        self, request: PlacementRequest, face: WallFace, u0: int, u1: int, depth: int
    ) -> bool:
        """Place `request` from `u0` to `u1` on `face` if it fits, and return whether it did."""
        rect, apron = (
            face.compute_rect(u0, u1, 0, depth),
            face.compute_rect(u0 - 1, u1 + 1, depth, APRON_LENGTH),
        )
        if (
            not self.occupancy.is_free(rect)
            or min(u1, face.length) - max(u0, 0) < _MIN_CORRIDOR_CONTACT
        ):
            return False
        if request.has_exterior_door:
            if any(
                map(
                    apron.intersects,
                    self.skeleton.arms + [placement.rect for placement in self.placements],
                )
            ):
                return False
            self.occupancy.mark_occupied(apron)
            self.aprons.append(apron)
        self.occupancy.mark_occupied(rect)
        self.placements.append(SuitePlacement(request, rect, face.normal))
        return True


def fill_block(
    block: Rect, pending: list[PlacementRequest], rank: float, rng: random.Random
) -> list[SuitePlacement]:
    """Place suites of a similar `rank` in `block`, and remove them from `pending`.

    Large rooms span the block, small ones form two rows, and unused length is a courtyard.
    """
    normal = (0, 1) if block.width >= block.height else (1, 0)
    face = block.get_face(reverse_direction(normal))._replace(normal=normal)
    face = face.reverse() if rng.random() < 0.5 else face
    depth = min(block.width, block.height)
    row_depths = (depth // 2, depth - depth // 2)

    halls: _RequestRow = []
    rows: tuple[_RequestRow, _RequestRow] = ([], [])
    candidates = (
        request for request in pending if request.suite.access == "inner" and not request.is_dome
    )
    # Large rooms are harder to place, so they get a bonus on their rank distance.
    for request in sorted(candidates, key=lambda w: abs(w.district_rank - rank) - w.area / 3000)[
        :_MAX_BLOCK_CANDIDATES
    ]:
        row_index = int(_sum_row_widths(rows[1]) < _sum_row_widths(rows[0]))
        slack = face.length - _sum_row_widths(halls)
        if (
            width := request.compute_width(row_depths[row_index])
        ) and request.area < 8 * row_depths[row_index]:
            if _sum_row_widths(rows[row_index]) + width <= slack:
                rows[row_index].append((request, width))
        elif width := request.compute_width(depth):
            slack -= max(map(_sum_row_widths, rows))
            if slack >= max(request.min_side, 0.85 * width):
                halls.append((request, min(width, slack)))
    while rows[0] and not 0.62 <= _sum_row_widths(rows[1]) / _sum_row_widths(rows[0]) <= 1.6:
        max(rows, key=_sum_row_widths).pop()
    if not rows[0]:
        rows[1].clear()

    widths = [width for _, width in halls]
    if rows[0]:
        widths.append(max(map(_sum_row_widths, rows)))
    slack = face.length - sum(widths)
    if slack < max(_MIN_COURTYARD_WIDTH, face.length / 5):
        widths = _scale_widths(widths, face.length)
    placements, u = [], 0
    for (request, _), width in zip(halls, widths, strict=False):
        placements.append(
            SuitePlacement(request, face.compute_rect(u, u + width, 0, depth), normal)
        )
        u += width
    if rows[0]:
        far_face = WallFace(
            face.compute_point(0, depth), face.tangent, reverse_direction(normal), face.length
        )
        for row, front, row_depth in zip(rows, (face, far_face), row_depths, strict=True):
            start = u
            for (request, _), width in zip(
                row, _scale_widths([w for _, w in row], widths[-1]), strict=True
            ):
                placements.append(
                    SuitePlacement(
                        request,
                        front.compute_rect(start, start + width, 0, row_depth),
                        front.normal,
                    )
                )
                start += width
    for placement in placements:
        pending.remove(placement.request)
    return placements


def _sum_row_widths(row: _RequestRow) -> int:
    return sum(width for _, width in row)


def _scale_widths(widths: list[int], total: int) -> list[int]:
    """Return `widths` scaled to integers whose sum is `total`."""
    offsets = [
        round(sum(widths[:count]) * total / sum(widths)) for count in range(1, len(widths) + 1)
    ]
    return [end - start for start, end in zip([0, *offsets], offsets, strict=False)]
