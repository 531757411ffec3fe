"""Placement of pieces against walls: runs, corners, alcoves, clutter and the rim of a dome.

Each `place_` function returns the number of pieces that it placed.
"""

import bisect
import itertools
import math
from collections.abc import Sequence

from hullplan.furnish.kit_steps import KitStep
from hullplan.furnish.pieces import KitPiece, compute_cos_sin, compute_half_extents
from hullplan.furnish.placement.areas import (
    BOW_ROTATION,
    PlacementArea,
    PlacementWall,
    compute_facing,
    normalize_outline,
)
from hullplan.furnish.placement.floor import WALL_GAP
from hullplan.geometry.points import Box, Point

FRONT_CLEARANCE = 0.55  # standing room in front of a piece
DEEP_PIECE_DEPTH, DEEP_FRONT_CLEARANCE = 1.8, 0.85  # for the door of a cell or pod
RUN_GAP = 0.03  # between the pieces of an unbroken run

RIM_RETRY_STEP = 0.3  # distance along the rim to the next attempt
RIM_TOLERANCE = 0.04


def find_free_intervals(
    area: PlacementArea, wall: PlacementWall, depth: float, forbidden_boxes: list[Box]
) -> list[tuple[float, float]]:
    """Return the intervals along `wall` that are clear to `depth`, longest first."""
    floor, max_offset = area.floor, WALL_GAP + depth
    (ax, ay), (bx, by) = (
        wall.compute_point(0, 0),
        wall.compute_point(wall.length, max_offset + FRONT_CLEARANCE),
    )
    slant = max_offset + FRONT_CLEARANCE if wall.rotation_degrees % 90 else 0
    left, right = min(ax, bx) - slant, max(ax, bx) + slant
    top, bottom = min(ay, by) - slant, max(ay, by) + slant
    blocked = []
    for boxes, limit in (
        ([box for box, _ in floor.footprints], max_offset + FRONT_CLEARANCE - 0.1),
        (forbidden_boxes, max_offset),
    ):
        for box in boxes:
            if box[0] < right and left < box[2] and box[1] < bottom and top < box[3]:
                start, near_offset, end, far_offset = wall.project_box(box)
                if near_offset < limit and far_offset > WALL_GAP:
                    blocked.append((start - RUN_GAP, end + RUN_GAP))
    intervals, start, last = [], WALL_GAP, wall.length - WALL_GAP
    for begin, end in (*sorted(blocked), (last, last)):
        if min(begin, last) - start > 0.2:
            intervals.append((start, min(begin, last)))
        start = max(start, end)
    return sorted(intervals, key=lambda interval: interval[0] - interval[1])


def list_selected_rotations(area: PlacementArea, selector: str) -> tuple[float, ...]:
    """Return the rotations of the walls that `selector` names; none if it names no direction."""
    left, top, right, bottom = area.box
    long_wall_rotation = (
        area.facing_degrees % 180
        if right - left == bottom - top
        else 90 * (bottom - top > right - left)
    )
    return {
        "far": (area.facing_degrees,),
        "near": ((area.facing_degrees + 180) % 360,),
        "sides": ((area.facing_degrees + 90) % 360, (area.facing_degrees + 270) % 360),
        "long": (long_wall_rotation, long_wall_rotation + 180),
        "fore": (BOW_ROTATION,),
        "aft": (BOW_ROTATION + 180,),
        "beams": (0, 180),
    }.get(selector, ())


def rank_walls(area: PlacementArea, selector: str) -> list[PlacementWall]:
    """Return walls, best first: those that `selector` names, then by unfurnished length."""
    if selector == "edge":
        return [area.divider] if area.divider else []
    rotations = list_selected_rotations(area, selector)

    def score_wall(wall: PlacementWall) -> float:
        return (
            100 * (wall.rotation_degrees in rotations)
            + wall.length
            - wall.furnished_length
            + area.rng.random() * 1.5
        )

    def is_outer(wall: PlacementWall) -> bool:
        return all(
            area.is_outdoors(*wall.compute_point(wall.length * t, -1.3)) for t in (0.25, 0.75)
        )

    walls = filter(is_outer, area.walls) if selector == "outer" else area.walls
    return sorted(walls, key=score_wall, reverse=True)


def place_along_walls(
    area: PlacementArea, step: KitStep, pieces: Sequence[KitPiece], count: int
) -> int:
    """Place up to `count` of `pieces` in runs along the walls that `step.at` selects."""
    gap = RUN_GAP if step.gap is None else max(step.gap, RUN_GAP)
    is_paired = step.at in ("sides", "long", "beams")
    is_fill = step.n == "fill"
    max_walls = step.walls or (
        len(area.walls) if step.at == "all" or not is_fill else 1 + is_paired
    )
    depth, min_width = max(p.depth for p in pieces), min(p.width for p in pieces)
    limiting_piece = max(pieces, key=lambda piece: (piece.hides_windows, -piece.covered_area))
    walls = [
        wall
        for wall in rank_walls(area, step.at)
        if wall.length > min_width + 2 * WALL_GAP
        # A helm or a drive that faced another way would be wrong.
        and (
            step.at not in ("fore", "aft")
            or wall.rotation_degrees in list_selected_rotations(area, step.at)
        )
        # A deep piece on a short slant would jut across the room.
        and (not wall.rotation_degrees % 90 or depth < 1.1 or wall.length > 2 * depth + 1)
    ]
    centred = step.align == "centre" or (
        step.align is None and (is_fill or gap > RUN_GAP or step.at != "any")
    )
    placed_count = used_walls = 0
    for wall in walls:
        wall_quota = count - placed_count
        if is_paired and not used_walls:
            wall_quota = math.ceil(wall_quota / 2)
        previous_count = placed_count
        for start, end in find_free_intervals(
            area, wall, depth, area.floor.list_forbidden_boxes(limiting_piece)
        ):
            run: list[KitPiece] = []
            length = -gap
            while len(run) < wall_quota - (placed_count - previous_count):
                piece = pieces[(placed_count + len(run)) % len(pieces)]
                if length + gap + piece.width > end - start + 1e-6:
                    break
                run.append(piece)
                length += gap + piece.width
            if run:
                distance = _choose_run_start(area, wall, (start, end), length, centred)
                placed_count += _place_run(area, wall, run, distance, gap)
        used_walls += placed_count > previous_count
        if placed_count >= count or used_walls >= max_walls:
            break
    return placed_count


def _choose_run_start(
    area: PlacementArea,
    wall: PlacementWall,
    interval: tuple[float, float],
    length: float,
    centred: bool,
) -> float:
    """Return where a run of `length` starts in `interval`: centred, or at the end nearer a
    corner.
    """
    start, end = interval
    if centred:
        middle = (wall.length - length) / 2
        return middle if start <= middle <= end - length else (start + end - length) / 2
    to_start, to_end = start, wall.length - end
    use_start = area.rng.random() < 0.5 if abs(to_start - to_end) < 0.01 else to_start < to_end
    return start if use_start else end - length


def _place_run(
    area: PlacementArea, wall: PlacementWall, run: Sequence[KitPiece], distance: float, gap: float
) -> int:
    """Place the pieces of `run` side by side against `wall`, from `distance` along it."""
    placed_count = 0
    for piece in run:
        x, y = wall.compute_point(distance + piece.width / 2, WALL_GAP + piece.depth / 2)
        # A piece with a seat in it has its standing room already.
        clearance = (
            0.2
            if piece.seats
            else FRONT_CLEARANCE
            if piece.depth < DEEP_PIECE_DEPTH
            else DEEP_FRONT_CLEARANCE
        )
        front_point = wall.compute_point(
            distance + piece.width / 2, WALL_GAP + piece.depth + clearance
        )
        if (
            piece.depth < DEEP_PIECE_DEPTH or area.floor.contains_point(*front_point)
        ) and area.try_place(piece, x, y, wall.rotation_degrees, clearance):
            placed_count += 1
            wall.furnished_length += piece.width + gap
        distance += piece.width + gap
    return placed_count


def place_in_corners(
    area: PlacementArea, step: KitStep, pieces: Sequence[KitPiece], count: int
) -> int:
    """Place up to `count` of `pieces` in square corners and at the middle of bevelled ones."""
    corners = [
        (wall, end)
        for wall in area.walls
        for end in ((0.5,) if wall.rotation_degrees % 90 else (0, 1))
        if wall.rotation_degrees % 90 or _is_corner(area, wall, end)
    ]
    area.rng.shuffle(corners)
    placed_count = 0
    for wall, end in corners:
        piece = pieces[placed_count % len(pieces)]
        inset = WALL_GAP + 0.02 + piece.width / 2
        distance = inset + end * (wall.length - 2 * inset)
        placed_count += area.try_place(
            piece,
            *wall.compute_point(distance, WALL_GAP + 0.02 + piece.depth / 2),
            wall.rotation_degrees,
        )
        if placed_count == count:
            break
    return placed_count


def _is_corner(area: PlacementArea, wall: PlacementWall, end: float) -> bool:
    """Return whether the start (`end` = 0) or the end (1) of `wall` is a convex corner."""
    return not area.floor.contains_point(*wall.compute_point(end * (wall.length + 0.2) - 0.1, 0.5))


def place_in_alcoves(
    area: PlacementArea, step: KitStep, pieces: Sequence[KitPiece], count: int
) -> int:
    placed_count = 0
    for wall in area.walls:
        run: list[KitPiece] = []
        length = -RUN_GAP
        for piece in pieces if wall.is_alcove and placed_count < count else ():
            if length + RUN_GAP + piece.width <= wall.length - 2 * WALL_GAP:
                run.append(piece)
                length += RUN_GAP + piece.width
        placed_count += _place_run(area, wall, run, (wall.length - length) / 2, RUN_GAP)
    return placed_count


def place_scattered(
    area: PlacementArea, step: KitStep, pieces: Sequence[KitPiece], count: int
) -> int:
    """Place up to `count` of `pieces` at random angles, in small clusters near the walls."""
    rng, placed_count = area.rng, 0
    previous: tuple[PlacementWall, float, float] | None = None
    for _ in range(min(count, 30) * 4 + 2 if area.walls else 0):
        piece = pieces[placed_count % len(pieces)]
        skew = rng.choice((-1, 1)) * rng.randint(6, 28)
        half_width, half_depth = compute_half_extents(
            piece.width, piece.depth, 0 if piece.is_round else skew
        )
        if previous and rng.random() < 0.7:
            wall, distance = (
                previous[0],
                previous[1] + rng.choice((-1, 1)) * (previous[2] + half_width + 0.02),
            )
        else:
            wall = rng.choice(area.walls)
            distance = rng.uniform(half_width, wall.length - half_width)
        x, y = wall.compute_point(distance, WALL_GAP + half_depth + rng.random() * 0.2)
        previous = None
        if area.try_place(piece, x, y, wall.rotation_degrees + skew):
            placed_count += 1
            previous = wall, distance, half_width
            if placed_count == count:
                break
    return placed_count


class DomeRim:
    """The outline of a dome. Distances run clockwise from the point opposite its door."""

    def __init__(self, area: PlacementArea) -> None:
        self.area = area
        ring = normalize_outline(area.floor)
        self.points = [*ring, ring[0]]
        self.vertex_distances = [
            0,
            *itertools.accumulate(map(math.dist, self.points, self.points[1:])),
        ]
        self.length = self.vertex_distances[-1]
        (left, top, right, bottom), (cos, sin) = area.box, compute_cos_sin(area.facing_degrees)
        x, y = (left + right) / 2, (top + bottom) / 2
        self.radius = min(right - left, bottom - top) / 2
        self.origin = 0.0
        for vertex_distance, (a, b) in zip(
            self.vertex_distances, itertools.pairwise(self.points), strict=False
        ):
            start_offset, end_offset = ((u - x) * cos + (v - y) * sin for u, v in (a, b))
            if start_offset < 0 <= end_offset:
                self.origin = vertex_distance + math.dist(a, b) * start_offset / (
                    start_offset - end_offset
                )

    def compute_point(self, distance: float) -> Point:
        distance = (distance + self.origin) % self.length
        index = min(bisect.bisect(self.vertex_distances, distance), len(self.vertex_distances) - 1)
        (ax, ay), (bx, by) = self.points[index - 1 : index + 1]
        fraction = (distance - self.vertex_distances[index - 1]) / (
            self.vertex_distances[index] - self.vertex_distances[index - 1]
        )
        return ax + (bx - ax) * fraction, ay + (by - ay) * fraction

    def measure_frontage(self, piece: KitPiece) -> float:
        """Return the wall length that `piece` needs: over its width, since fronts converge."""
        return (
            piece.width * self.radius / max(self.radius - piece.depth - WALL_GAP, 1) + RIM_TOLERANCE
        )

    def try_place(self, piece: KitPiece, distance: float) -> bool:
        """Place `piece` against the rim, centred at `distance`, and return whether it fits."""
        (ax, ay), (bx, by) = (
            self.compute_point(distance + side * piece.width / 2) for side in (-1, 1)
        )
        rotation = compute_facing(ay - by, bx - ax)
        (cos, sin), offset = compute_cos_sin(rotation), WALL_GAP + RIM_TOLERANCE + piece.depth / 2
        return self.area.try_place(
            piece, (ax + bx) / 2 - sin * offset, (ay + by) / 2 + cos * offset, rotation
        )


def place_along_rim(
    area: PlacementArea, step: KitStep, pieces: Sequence[KitPiece], count: int
) -> int:
    """Place `pieces` along the wall of a dome, evenly on both sides of the point opposite its
    door.
    """
    rim, gap = DomeRim(area), step.gap or 0
    if step.verb == "corner":
        eighths = (1, -1, 3, -3)[:count]
        cycle = zip(itertools.cycle(pieces), eighths)
        return sum(rim.try_place(piece, eighth * rim.length / 8) for piece, eighth in cycle)
    start = rim.length * {"sides": 0.17, "near": 0.33}.get(step.at, 0)
    # One run takes a third of the wall, as it would take one wall of a square room.
    end = start + rim.length / 6 if step.n == "fill" and step.at == "far" else rim.length / 2
    placed_count = 0
    if not start and (count % 2 or step.n == "fill") and rim.try_place(pieces[0], 0):
        placed_count, start = 1, rim.measure_frontage(pieces[0]) / 2
    start += gap / (1 if placed_count else 2)
    is_mirrored = count > len(pieces)  # the two sides then mirror each other
    piece_index = placed_count
    while placed_count < count and start < end:
        piece = pieces[piece_index % len(pieces)]
        distance, previous_count = start + rim.measure_frontage(piece) / 2, placed_count
        placed_count += rim.try_place(piece, distance)
        if placed_count < count and (is_mirrored or placed_count == previous_count):
            placed_count += rim.try_place(piece, -distance)
        piece_index += placed_count > previous_count
        start += (
            rim.measure_frontage(piece) + gap if placed_count > previous_count else RIM_RETRY_STEP
        )
    return placed_count
