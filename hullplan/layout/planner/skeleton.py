"""The corridor skeleton of a building: arms through the divisions of its footprint (C12).

An arm is a rectangle with a corridor along its edge. An arm two squares thick is a single corridor.
A thicker one has cross corridors, which enclose blocks of rooms.
"""

import itertools
import random
from collections.abc import Iterator
from typing import NamedTuple

import shapely

from hullplan.geometry.rects import Cell, GridSegment, Rect, WallFace
from hullplan.model.programme import SINGLE_ROW_DIVISIONS

SKELETON_MARGIN = 48  # free squares around the skeleton, for rooms and outbuildings
_UNBOUNDED_COORDINATE = 2000
_MIN_NOTCH_WIDTH = 8
_MIN_DOUBLE_ARM_THICKNESS = 10
_MAX_BLOCK_DEPTH = 12
_MAX_BLOCK_LENGTH = 27


class SkeletonFace(NamedTuple):
    """An outer face of the skeleton, along which suites are placed."""

    face: WallFace
    is_start_convex: bool  # a room may extend past a convex corner
    is_end_convex: bool
    is_outermost: bool  # it faces away from the building, not into a notch

    @property
    def is_dead_end(self) -> bool:
        return self.face.length == 2 and self.is_start_convex and self.is_end_convex

    def count_fitting(self, widths: list[int]) -> int:
        """Return how many of `widths` fit along the face in order, one square apart."""
        if self.is_dead_end:
            return min(1, len(widths))
        offsets = itertools.accumulate(width + 1 for width in widths)
        return sum(offset - 1 <= self.face.length for offset in offsets)

    def reverse(self) -> "SkeletonFace":
        return SkeletonFace(
            self.face.reverse(), self.is_end_convex, self.is_start_convex, self.is_outermost
        )


class CorridorSkeleton(NamedTuple):
    """A building's arms, corridor centre lines, enclosed blocks and outer faces."""

    arms: list[Rect]
    lines: list[GridSegment]
    blocks: list[Rect]
    outer_faces: list[SkeletonFace]
    notches: list[Rect]  # kept empty, so that the footprint is recognisable
    room_depth: int  # nominal depth of the rooms outside the corridors

    def list_outermost_faces(self, normal: Cell) -> list[SkeletonFace]:
        """Return the outermost faces with the direction `normal`."""
        return [
            front
            for front in self.outer_faces
            if front.is_outermost and front.face.normal == normal
        ]


def build_skeleton(
    divisions: tuple[str, ...], division_side: float, dead_end_count: int, rng: random.Random
) -> CorridorSkeleton:
    """Return a skeleton for divisions of about `division_side` squares.

    Spurs are added to give it up to `dead_end_count` dead ends.
    """
    depth = round(min(8, max(5, division_side / 4.5 + 2.5)))
    stretch = rng.uniform(0.94, 1.14)
    if divisions == SINGLE_ROW_DIVISIONS:
        length = max(6, round((3 * division_side - 2 * depth) * rng.uniform(0.25, 1.1)))
        arms = [Rect(0, 0, *rng.choice(((length, 2), (2, length))))]
        divisions = ("###",) * 3  # it has no notch to keep open
    elif "." in "".join(divisions):
        arms = list(
            _iter_arms(divisions, (division_side * stretch, division_side / stretch), depth, rng)
        )
    else:
        width, height = (
            max(9, round(3 * division_side * s - 2 * depth)) for s in (stretch, 1 / stretch)
        )
        arms = [Rect(0, 0, width, height)]
    bounds = Rect.from_union(arms)
    arms = [
        arm.translate(SKELETON_MARGIN - bounds.left, SKELETON_MARGIN - bounds.top) for arm in arms
    ]
    bounds = Rect.from_union(arms)
    notches = _compute_notches(divisions, arms, bounds, depth + 2)
    fronts = compute_outer_faces(arms, bounds)
    if spurs := _create_spurs(fronts, dead_end_count, depth, rng):
        arms += spurs
        fronts = compute_outer_faces(arms, bounds)

    lines = [line for arm in arms for line in list_rect_edges(arm.expand(-1))]
    blocks = [
        block
        for arm in arms
        if min(arm.width, arm.height) > 4
        for block in _split_into_blocks(arm.expand(-2), lines, rng)
    ]
    return CorridorSkeleton(arms, lines, blocks, fronts, notches, depth)


def _compute_notches(
    divisions: tuple[str, ...], arms: list[Rect], bounds: Rect, depth: int
) -> list[Rect]:
    """Return a rectangle for each empty division, inset by `depth` from the adjacent arms."""
    notches = []
    for x, y in itertools.product(range(3), repeat=2):
        if divisions[y][x] == "#":
            continue
        centre = (
            bounds.left + (bounds.width - 1) * x // 2,
            bounds.top + (bounds.height - 1) * y // 2,
        )
        spans = []
        for axis in (0, 1):
            crossing_arms = [a for a in arms if a[1 - axis] <= centre[1 - axis] < a[3 - axis]]
            low = max(
                (a[axis + 2] for a in crossing_arms if a[axis + 2] <= centre[axis]),
                default=-_UNBOUNDED_COORDINATE,
            )
            high = min(
                (a[axis] for a in crossing_arms if a[axis] > centre[axis]),
                default=_UNBOUNDED_COORDINATE,
            )
            inset = min(depth, (high - low - _MIN_NOTCH_WIDTH) // 2)
            spans.append((low + inset, high - inset))
        (left, right), (top, bottom) = spans
        notches.append(Rect(left, top, right, bottom))
    return [notch for notch in notches if not any(map(notch.intersects, arms))]


def _iter_arms(
    divisions: tuple[str, ...], sides: tuple[float, float], depth: int, rng: random.Random
) -> Iterator[Rect]:
    """Yield a rectangle for each joint of the footprint, then for each arm that leaves one."""
    filled = {(x, y) for y in range(3) for x in range(3) if divisions[y][x] == "#"}
    directions = ((1, 0), (0, 1), (-1, 0), (0, -1))
    thicknesses = [
        [_roll_arm_thickness(min(sides) - 2 * depth, rng) for _ in range(3)] for _ in range(2)
    ]
    centres = [
        [round(index * max(side, 9.5) * rng.uniform(0.96, 1.06)) for index in (-1, 0, 1)]
        for side in sides
    ]

    def create_centred_rect(cell: Cell, width: int, height: int) -> Rect:
        left, top = centres[0][cell[0]] - width // 2, centres[1][cell[1]] - height // 2
        return Rect(left, top, left + width, top + height)

    joints = {}
    for x, y in sorted(filled):
        if {(x - 1, y), (x + 1, y)} & filled and {(x, y - 1), (x, y + 1)} & filled:
            width, height = thicknesses[0][x], thicknesses[1][y]
            if width == height == 2 and min(sides) >= 13 and rng.random() < 0.3:
                width, height = rng.randint(9, 12), rng.randint(9, 12)  # a loop around one room
            joints[x, y] = create_centred_rect((x, y), width, height)
    yield from joints.values()

    for ((x, y), joint), (dx, dy) in itertools.product(joints.items(), directions):
        beyond = [cell for n in (1, 2) if (cell := (x + n * dx, y + n * dy)) in filled]
        if (x + dx, y + dy) not in filled or (beyond[-1] in joints and dx + dy < 0):
            continue
        axis, sign = (0, dx) if dx else (1, dy)
        start = joint[axis + 2] - 2 if sign > 0 else joint[axis] + 2
        if beyond[-1] in joints:
            stop = max(joints[beyond[-1]][axis] + 2, start + 3)
        else:
            extension = sides[axis] * rng.uniform(0.42, 0.62) - depth
            end = centres[axis][beyond[-1][axis]] + sign * round(extension)
            stop = start + sign * max(12, sign * (end - start))
        cross_section = create_centred_rect((x, y), thicknesses[0][x], thicknesses[1][y])
        if dx:
            yield Rect.from_corners((start, cross_section.top), (stop, cross_section.bottom))
        else:
            yield Rect.from_corners((cross_section.left, start), (cross_section.right, stop))


def _roll_arm_thickness(available: float, rng: random.Random) -> int:
    """Return the thickness of a double-corridor arm if `available` allows one, otherwise 2."""
    thickness = available * rng.uniform(0.85, 1.1)
    if thickness < rng.uniform(4, 8):
        return 2
    return max(
        rng.randint(_MIN_DOUBLE_ARM_THICKNESS, _MIN_DOUBLE_ARM_THICKNESS + 3), round(thickness)
    )


def list_rect_edges(rect: Rect) -> list[GridSegment]:
    """Return the edges of `rect` that have a length."""
    left, top, right, bottom = rect
    corners = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
    return [(a, b) for a, b in itertools.pairwise(corners) if a != b]


def _split_into_blocks(rect: Rect, lines: list[GridSegment], rng: random.Random) -> Iterator[Rect]:
    """Yield the blocks of `rect`, and append the corridors between them to `lines`."""
    short_side, long_side = sorted((rect.width, rect.height))
    if short_side <= _MAX_BLOCK_DEPTH + 1 and long_side <= _MAX_BLOCK_LENGTH:
        yield rect
        return
    if long_side > _MAX_BLOCK_LENGTH:
        is_vertical, span = rect.width >= rect.height, long_side
        cut = round((span - 2) * rng.uniform(0.38, 0.62))
    else:
        # Either side may be the one that gets cut into strips two rooms deep.
        is_vertical = (
            rng.random() < 0.5 if short_side >= 18 or long_side < 18 else rect.width > rect.height
        )
        span = rect.width if is_vertical else rect.height
        cut = (span - 2) // 2 + (rng.randint(-1, 1) if span > 16 else 0)
    left, top, right, bottom = rect
    if is_vertical:
        lines.append(((left + cut + 1, top - 1), (left + cut + 1, bottom + 1)))
        parts = Rect(left, top, left + cut, bottom), Rect(left + cut + 2, top, right, bottom)
    else:
        lines.append(((left - 1, top + cut + 1), (right + 1, top + cut + 1)))
        parts = Rect(left, top, right, top + cut), Rect(left, top + cut + 2, right, bottom)
    for part in parts:
        yield from _split_into_blocks(part, lines, rng)


def compute_outer_faces(arms: list[Rect], bounds: Rect) -> list[SkeletonFace]:
    """Return the faces of the union of `arms`. Those that face out of `bounds` are outermost."""
    union = shapely.union_all([arm.to_polygon() for arm in arms]).normalize().simplify(0)
    corners = shapely.get_coordinates(union).astype(int).tolist()
    faces = []
    for (x, y), (next_x, next_y) in itertools.pairwise(corners):
        length = abs(next_x - x) + abs(next_y - y)
        dx, dy = (next_x - x) // length, (next_y - y) // length
        faces.append(WallFace((x, y), (dx, dy), (-dy, dx), length))
    return [
        SkeletonFace(
            face,
            is_start_convex=faces[index - 1].tangent == face.normal,
            is_end_convex=faces[(index + 1) % len(faces)].tangent != face.normal,
            is_outermost=not face.compute_rect(0, face.length, 0, 1).intersects(bounds),
        )
        for index, face in enumerate(faces)
    ]


def _create_spurs(
    fronts: list[SkeletonFace], dead_end_count: int, depth: int, rng: random.Random
) -> list[Rect]:
    """Return short dead ends that separate airlocks and command from the other rooms."""
    faces = [front.face for front in fronts if front.is_outermost and front.face.length >= 9]
    spur_count = dead_end_count - sum(front.is_dead_end for front in fronts)
    spurs: list[Rect] = []
    for _ in range(4 * spur_count if faces else 0):
        face = rng.choice(faces)
        u = rng.choice((0, face.length - 2, *[rng.randint(3, face.length - 5)] * 3))
        spur = face.compute_rect(u, u + 2, -2, rng.randint(depth - 1, depth + 1))
        if len(spurs) < spur_count and not any(
            spur.expand(12).intersects(other) for other in spurs
        ):
            spurs.append(spur)
    return spurs
