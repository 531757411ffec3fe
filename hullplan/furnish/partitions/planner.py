"""Choice of the squares that a room's compartments occupy: rows along its walls, then islands.

Coordinates are relative to the room's bounds. In a row, u runs along the wall and v away from it.
"""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hullplan.geometry.grid import WalkableGrid
from hullplan.geometry.rects import DIRECTIONS, Cell, Rect, WallFace, reverse_direction

_FIRST_ROW_CANDIDATES = 3
_MAX_ROWS = 8
_MAX_ISLAND_LENGTH = 12  # before a cross aisle


class SlotSize(NamedTuple):
    """What the planner needs to know of one type of compartment."""

    width: tuple[int, int]
    depth: tuple[int, int]
    has_central_door: bool
    has_open_front: bool
    prefers_windows: bool


class RoomMasks(NamedTuple):
    """The squares of a room, as masks of a grid of `size`."""

    size: Cell
    interior: int
    reserved: int  # in front of doors, and under connectors
    windows: tuple[int, ...]  # the squares in front of each
    zones: tuple[int, ...]


class SlotRequest(NamedTuple):
    """Up to `main_count` compartments of `sizes[0]`, and one of each further size."""

    sizes: tuple[SlotSize, ...]
    main_count: int
    max_squares: int
    is_reversed: bool  # rows start from their last column, where both ends are alike


class Slot(NamedTuple):
    """The squares of one compartment. Its door is in the column `door`, at v = `front`."""

    size_index: int
    axes: WallFace
    start: int
    backs: tuple[int, ...]  # the first v of each column, from u = `start`
    front: int
    door: int
    is_island: bool
    mask: int

    @property
    def end(self) -> int:
        return self.start + len(self.backs)


class _Run(NamedTuple):
    """Consecutive columns that have free floor in front of a wall."""

    axes: WallFace
    start: int
    backs: tuple[int, ...]
    is_island: bool = False


def _create_axes(normal: Cell) -> WallFace:
    return WallFace((0, 0), (0, 1) if normal[0] else (1, 0), normal, 0)


class _Room:
    """The grid of a room, and the squares against its walls."""

    def __init__(self, masks: RoomMasks) -> None:
        self.masks, self.grid = masks, WalkableGrid(Rect(0, 0, *masks.size))
        self.rasterize = functools.cache(self._rasterize)
        squares = set(self.grid.list_squares(masks.interior))
        self.wall_squares = {
            (nx, ny): sorted(
                (y, x * nx - (nx < 0)) if nx else (x, y * ny - (ny < 0))
                for x, y in squares
                if (x - nx, y - ny) not in squares
            )
            for nx, ny in DIRECTIONS
        }

    def _rasterize(self, axes: WallFace, u0: int, u1: int, v0: int, v1: int) -> int:
        """Return the mask of a rectangle, or -1 (every square) if it leaves the grid."""
        rect = axes.compute_rect(u0, u1, v0, v1)
        mask = self.grid.rasterize_box(*rect)
        return mask if mask.bit_count() == rect.area else -1


class _Plan:
    """The slots chosen so far. The remaining floor always connects every door."""

    def __init__(self, room: _Room, request: SlotRequest, depth: int) -> None:
        self.room, self.request, self.depth = room, request, depth
        self.slots: list[Slot] = []
        self.shared_mask, self.reserved_mask = room.masks.interior, room.masks.reserved
        self.start_mask = self.reserved_mask & -self.reserved_mask
        self.pending_count, self.spare_squares = request.main_count, request.max_squares
        self.pending_extras = list(range(1, len(request.sizes)))
        self.row_count = 0

    def list_runs(self) -> list[_Run]:
        """Return the runs along the walls, best first."""
        room, runs = self.room, []
        blocked_mask = ~self.shared_mask | self.reserved_mask
        depth = self._get_row_depth()
        for normal, wall_squares in room.wall_squares.items():
            axes, chains = _create_axes(normal), list[tuple[int, list[int]]]()
            for u, v in wall_squares:
                if room.rasterize(axes, u, u + 1, v, v + depth) & blocked_mask:
                    continue
                for start, backs in chains:
                    if start + len(backs) == u and abs(backs[-1] - v) <= 1:
                        backs.append(v)
                        break
                else:
                    chains.append((u, [v]))
            runs += [_Run(axes, start, tuple(backs)) for start, backs in chains]
        return sorted(runs, key=self._score_run, reverse=True)

    def _get_row_depth(self) -> int:
        if self.pending_count or not self.pending_extras:
            return self.depth
        return min(self.request.sizes[index].depth[0] for index in self.pending_extras)

    def _score_run(self, run: _Run) -> float:
        length = len(run.backs)
        is_parallel = bool(self.slots) and self.slots[0].axes.tangent == run.axes.tangent
        if not self.pending_count:
            # An extra compartment continues a row, or else takes the shortest wall.
            is_in_row = any(slot.axes == run.axes for slot in self.slots)
            return 20 * is_in_row + 2 * is_parallel - length
        slot_count = min(length // self.request.sizes[0].width[0], self.pending_count)
        first, last = min(run.backs), max(run.backs)
        mask = self.room.rasterize(run.axes, run.start, run.start + length, first, last + 1)
        bonus = 1.1 * is_parallel + 1.2 * self._has_preferred_window(mask)
        return slot_count + bonus * bool(slot_count) + length / 100

    def _has_preferred_window(self, mask: int) -> bool:
        windows = self.room.masks.windows if self.request.sizes[0].prefers_windows else ()
        return any(window & mask for window in windows)

    def _allocate_widths(self, length: int) -> list[tuple[int, int]]:
        """Return the size index and width of each slot of a run that is `length` long."""
        sizes = self.request.sizes
        available = min(length, self.spare_squares // self._get_row_depth())
        main_count = min(self.pending_count, available // sizes[0].width[0])
        indices, widths = [0] * main_count, [sizes[0].width[0]] * main_count
        # Extras take the floor that the remaining main compartments do not need.
        needed = (self.pending_count - main_count) * sizes[0].width[0] * self.depth
        is_bounded = needed < self.request.max_squares
        if is_bounded:
            available = min(
                available, max(sum(widths), (self.spare_squares - needed) // self.depth)
            )
        for index in self.pending_extras:
            if sum(widths) + sizes[index].width[0] <= available:
                indices.append(index)
                widths.append(sizes[index].width[0])
        order = sorted(range(len(widths)), key=lambda i: (min(i, len(widths) - 1 - i), i))
        # A row that stops one square short of a corner looks unfinished.
        target = length if length - available <= 1 else available
        can_fill = sum(sizes[index].width[1] for index in indices) >= target
        for i in order * (3 if can_fill else 1):
            may_widen = can_fill or indices[i] or len(order) == 1
            if sum(widths) < target and widths[i] < sizes[indices[i]].width[1] and may_widen:
                widths[i] += 1
        return list(zip(indices, widths, strict=True))

    def add_row(self, run: _Run) -> bool:
        """Add the slots that fit along `run`, and return whether there are any."""
        allocation, length = self._allocate_widths(len(run.backs)), len(run.backs)
        if not allocation:
            return False
        # The row starts from the end that is in a corner, or else the one further from a door.
        first_cost, last_cost = (self._compute_end_cost(run, is_last) for is_last in (False, True))
        is_reversed, offset, slot_count = (
            last_cost < first_cost + self.request.is_reversed,
            0,
            len(self.slots),
        )
        for number, (size_index, width) in enumerate(allocation):
            index = length - offset - width if is_reversed else offset
            offset += width
            # Neighbours are mirror images, and the door of an end slot is away from the end.
            is_door_onwards = number % 2 == 0 and (number == 0 or offset < length)
            self._try_add_slot(run, size_index, index, width, is_door_onwards != is_reversed)
        self.row_count += len(self.slots) > slot_count
        return len(self.slots) > slot_count

    def _compute_end_cost(self, run: _Run, is_last: bool) -> int:
        u, v = (
            (run.start + len(run.backs), run.backs[-1])
            if is_last
            else (run.start - 1, run.backs[0])
        )
        mask = self.room.rasterize(run.axes, u, u + 1, v, v + 1)
        return (
            0 if mask < 0 else 2 * bool(mask & self.shared_mask) + bool(mask & self.reserved_mask)
        )

    def _try_add_slot(
        self, run: _Run, size_index: int, index: int, width: int, is_door_last: bool
    ) -> None:
        room, size, axes = self.room, self.request.sizes[size_index], run.axes
        start, backs = run.start + index, run.backs[index : index + width]
        depth = min(max(self.depth, size.depth[0]), size.depth[1])
        front = sorted(backs)[size.width[0] - 1] + depth
        if front <= max(backs) or front - min(backs) > depth + 2:
            return
        mask = 0
        for u, back in enumerate(backs, start):
            mask |= room.rasterize(axes, u, u + 1, back, front)
        if mask & (~self.shared_mask | self.reserved_mask):
            return
        shared_mask = self.shared_mask & ~mask
        if backs[0] != backs[-1]:
            is_door_last = backs[-1] > backs[0]  # the deeper side is for the furniture
        columns = list(range(start, start + width))[:: -1 if is_door_last else 1]
        for door in (
            [columns[(width - 1) // 2]] if size.has_central_door else (columns[0], columns[-1])
        ):
            span = (start, start + width) if size.has_open_front else (door, door + 1)
            approach_mask = room.rasterize(axes, *span, front, front + 1)
            if not approach_mask & ~shared_mask:
                break
        else:
            return
        if room.grid.flood_fill(self.start_mask, shared_mask) != shared_mask:
            return
        self.slots.append(Slot(size_index, axes, start, backs, front, door, run.is_island, mask))
        self.shared_mask, self.reserved_mask = shared_mask, self.reserved_mask | approach_mask
        self.spare_squares -= mask.bit_count()
        if size_index:
            self.pending_extras.remove(size_index)
        else:
            self.pending_count -= 1

    def add_wall_rows(self) -> None:
        for _ in range(_MAX_ROWS):
            if not (self.pending_count or self.pending_extras):
                return
            if not any(map(self.add_row, self.list_runs())):
                return

    def add_islands(self) -> None:
        """Add free-standing rows, back to back where there is room, with an aisle all round."""
        for _ in range(_MAX_ROWS):
            runs = list(self._iter_island_runs()) if self.pending_count > 1 else []
            if not sum(map(self.add_row, runs)):
                return

    def _iter_island_runs(self) -> Iterator[_Run]:
        grid, shared_mask, depth = self.room.grid, self.shared_mask, self.depth
        mask = shared_mask & shared_mask << 1 & shared_mask >> 1
        mask &= mask << grid.stride & mask >> grid.stride & ~self.reserved_mask
        min_width = self.request.sizes[0].width[0]
        candidates = []
        for thickness, (along, across) in itertools.product(
            (2 * depth, depth), ((1, grid.stride), (grid.stride, 1))
        ):
            starts = functools.reduce(int.__and__, (mask >> i * across for i in range(thickness)))
            length = 1
            while length < _MAX_ISLAND_LENGTH and (longer_starts := starts & starts >> along):
                starts, length = longer_starts, length + 1
            if starts and length >= 2 * min_width:
                candidates.append((length * thickness, thickness, along == 1, length, starts))
        if not candidates:
            return
        _, thickness, is_horizontal, length, starts = max(candidates)
        y, x = divmod((starts & -starts).bit_length() - 1, grid.stride)
        u, v, normal = (x, y, (0, 1)) if is_horizontal else (y, x, (1, 0))
        spine = v + thickness - depth
        yield _Run(_create_axes(normal), u, (spine,) * length, True)
        if thickness > depth:
            yield _Run(_create_axes(reverse_direction(normal)), u, (-spine,) * length, True)

    def compute_score(self) -> float:
        """Return a score that prefers many compartments, few rows and a broad shared floor."""
        masks, stride, shared_mask = self.room.masks, self.room.grid.stride, self.shared_mask
        blocks = shared_mask & shared_mask >> 1
        blocks &= blocks >> stride
        blocks |= blocks << 1
        narrow_count = (shared_mask & ~(blocks | blocks << stride)).bit_count()
        split_windows = sum(
            any(0 != window & slot.mask != window for slot in self.slots)
            for window in masks.windows
        )
        return (
            -10 * self.pending_count
            - 3 * len(self.pending_extras)
            - self.row_count
            - 0.5 * narrow_count
            - 0.7 * split_windows
            + 2.5 * self.depth
            + sum(self._has_preferred_window(s.mask) for s in self.slots if not s.size_index)
        )

    def has_access_to_every_zone(self) -> bool:
        free_mask = self.shared_mask
        for slot in self.slots:
            free_mask |= self.room.rasterize(
                slot.axes, slot.door, slot.door + 1, slot.front - 1, slot.front
            )
        return all(zone & free_mask for zone in self.room.masks.zones)


@functools.lru_cache(maxsize=512)
def plan_slots(masks: RoomMasks, request: SlotRequest) -> Sequence[Slot]:
    """Return the best slots for `request` in the room of `masks`. There may be too few, or none."""
    room, plans = _create_room(masks), []
    size = request.sizes[0]
    for depth in range(size.depth[0], size.depth[1] + 1):
        first_runs = _Plan(room, request, depth).list_runs()
        for run in first_runs[:_FIRST_ROW_CANDIDATES]:
            plan = _Plan(room, request, depth)
            if plan.add_row(run):
                plan.add_wall_rows()
                plan.add_islands()
                plans.append(plan)
                if plan.row_count <= 2 and not (plan.pending_count or plan.pending_extras):
                    break
        if all(plan.pending_count for plan in plans):
            break  # deeper compartments would be no more numerous
    valid_plans = filter(_Plan.has_access_to_every_zone, plans)
    best_plan = max(valid_plans, key=_Plan.compute_score, default=None)
    return tuple(best_plan.slots) if best_plan else ()


_create_room = functools.lru_cache(maxsize=4)(_Room)
