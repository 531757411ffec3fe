"""Widening of one corridor of a single building into a concourse four squares wide."""

import math

from hullplan.geometry.rects import Cell, GridSegment, Rect
from hullplan.layout.passes.corridors import merge_collinear_lines
from hullplan.layout.passes.placement import SuitePlacement
from hullplan.layout.planner.plans import BuildingPlan

_MIN_CONCOURSE_LENGTH = 12
_MAX_ROOM_GROWTH = 1.5  # a room's area after widening, divided by its requested area


def widen_main_corridor(plan: BuildingPlan) -> BuildingPlan:
    """Return `plan` stretched by two squares along the corridor that distorts the fewest rooms.

    A plan with constrained rooms or no suitable corridor is returned unchanged.
    """
    if any(placement.request.suite.rooms[0].is_constrained for placement in plan.placements):
        return plan
    lines = merge_collinear_lines(plan.lines)
    offsets = {(int(a[1] == b[1]), a[a[1] == b[1]]) for a, b in lines}
    candidates = []
    for axis, offset in sorted(offsets):
        wide_lines = [(a, b) for a, b in lines if a[axis] == b[axis] == offset]
        length = max(math.dist(*line) for line in wide_lines)
        crossed = [p for p in plan.placements if p.rect[axis] <= offset <= p.rect[axis + 2]]
        if (
            length >= _MIN_CONCOURSE_LENGTH
            and offsets.isdisjoint(((axis, offset - 1), (axis, offset + 1)))
            and all(_can_cross(placement, axis, offset) for placement in crossed)
        ):
            # A corridor with rooms on both sides reads as the main street.
            frontage = sum(
                offset in (p.rect[axis] - 1, p.rect[axis + 2] + 1) for p in plan.placements
            )
            candidates.append((frontage - 1.5 * len(crossed), axis, offset, wide_lines))
    if not candidates:
        return plan
    _, axis, offset, wide_lines = max(candidates)

    def stretch_line(line: GridSegment) -> GridSegment:
        return _stretch_point(line[0], axis, offset), _stretch_point(line[1], axis, offset)

    return plan._replace(
        lines=list(map(stretch_line, lines)),
        placements=[_stretch_placement(p, axis, offset) for p in plan.placements],
        aprons=[_stretch_rect(apron, axis, offset) for apron in plan.aprons],
        wide_lines=tuple(map(stretch_line, wide_lines)),
    )


def _stretch_point(point: Cell, axis: int, offset: int) -> Cell:
    shift = (point[axis] >= offset) + (point[axis] > offset)
    return (point[0], point[1] + shift) if axis else (point[0] + shift, point[1])


def _stretch_rect(rect: Rect, axis: int, offset: int) -> Rect:
    return Rect(*_stretch_point(rect[:2], axis, offset), *_stretch_point(rect[2:], axis, offset))


def _keeps_size(placement: SuitePlacement) -> bool:
    return placement.request.is_dome or placement.request.suite.access == "airlock"


def _stretch_placement(placement: SuitePlacement, axis: int, offset: int) -> SuitePlacement:
    if _keeps_size(placement) and placement.rect[axis] < offset < placement.rect[axis + 2]:
        return placement.translate(1 - axis, axis)
    return placement._replace(rect=_stretch_rect(placement.rect, axis, offset))


def _can_cross(placement: SuitePlacement, axis: int, offset: int) -> bool:
    """Return whether `placement`, which the line at `offset` touches, survives the stretch."""
    if _keeps_size(placement):
        return placement.rect[axis] + placement.rect[axis + 2] == 2 * offset
    rect = _stretch_rect(placement.rect, axis, offset)
    return rect.area <= _MAX_ROOM_GROWTH * placement.request.area and max(
        rect.width, rect.height
    ) <= 3 * min(rect.width, rect.height)
