"""Placement of suites: requests, their rectangles, occupied squares and division into rooms."""

import itertools
import math
import random
from typing import NamedTuple

import numpy as np
import shapely
from msgspec import Struct

from hullplan.geometry.rects import DIRECTIONS, Cell, Rect, WallFace, reverse_direction
from hullplan.model.errors import NoFitError
from hullplan.model.programme import Suite

MAX_ASPECT_RATIO = 2.5  # a placement's long side divided by its short side
APRON_LENGTH = 400  # in squares; reaches from an exterior door past the map's edge


class PlacementRequest(Struct, frozen=True, eq=False):
    """A suite that is waiting for a position. Sizes are in squares."""

    suite: Suite
    area: int
    min_side: int
    district_rank: float  # fraction of all floor area that is nearer the housing
    fixed_size: Cell | None = None  # width and depth, if its fittings dictate them

    @property
    def has_exterior_door(self) -> bool:
        return self.suite.access in ("airlock", "bay")

    @property
    def is_dome(self) -> bool:
        return self.suite.rooms[0].dome

    def compute_width(self, depth: int) -> int | None:
        """Return the width needed at `depth`, or None if the room would be too narrow or large."""
        width = max(self.min_side, round(self.area / depth))
        if self.suite.access == "airlock":
            width += width % 2  # its doors are two squares wide and centred
        is_valid = depth >= self.min_side and max(width, depth) <= MAX_ASPECT_RATIO * min(
            width, depth
        )
        return width if is_valid and width * depth <= 1.6 * self.area + 4 else None

    def compute_size(self, aspect: float, max_depth: int) -> Cell | None:
        """Return (width, depth) with depth / width near `aspect`, or None if none fits."""
        if self.is_dome and (diameter := 2 * round(math.sqrt(self.area * 1.16) / 2)) <= max_depth:
            return diameter, diameter
        depth = min(max_depth, max(self.min_side, round(math.sqrt(self.area * aspect))))
        width = self.compute_width(depth) if depth else None
        return (width, depth) if width else None


class SuitePlacement(NamedTuple):
    """The rectangle assigned to a suite."""

    request: PlacementRequest
    rect: Rect
    back_direction: Cell  # the direction from its corridor to its back wall

    def translate(self, x: int, y: int) -> "SuitePlacement":
        return self._replace(rect=self.rect.translate(x, y))


def create_placement_requests(suites: list[Suite]) -> list[PlacementRequest]:
    """Return a request for each of `suites`, ordered by district."""
    ordered = sorted(suites, key=lambda suite: suite.district)
    areas = [sum(room.squares for room in suite.rooms) for suite in ordered]
    cumulative_fractions = np.cumsum(areas) / sum(areas)
    requests = []
    for suite, area, fraction in zip(ordered, areas, cumulative_fractions.tolist(), strict=True):
        needs_square = suite.access == "bay" or len(suite.rooms) > 2
        min_side = max(4, int(math.sqrt(area) * (0.85 if needs_square else 0.7)))
        if suite.rooms[0].zones == 1 and area > 45:
            min_side = 7  # fits one large central prop and a path around it
        requests.append(PlacementRequest(suite, area, min_side, fraction - area / sum(areas) / 2))
    return requests


class OccupancyGrid:
    """A boolean grid of occupied squares."""

    def __init__(self, width: int, height: int) -> None:
        self.occupied = np.zeros((height, width), bool)

    def mark_occupied(self, rect: Rect) -> None:
        self.occupied[max(rect.top, 0) : rect.bottom, max(rect.left, 0) : rect.right] = True

    def is_free(self, rect: Rect) -> bool:
        left, top, right, bottom = rect
        return not np.count_nonzero(self.occupied[max(top, 0) : bottom, max(left, 0) : right])

    def measure_free_depths(self, face: WallFace, u0: int, u1: int, max_depth: int) -> list[int]:
        """Return the free depth, up to `max_depth`, in front of `face` from `u0` to `u1`."""
        strip = self.occupied[face.compute_rect(u0, u1, 0, max_depth).slices]
        strip = strip if face.normal[0] else strip.T
        strip = strip[:: sum(face.tangent), :: sum(face.normal)]
        first_hits = zip(strip.argmax(axis=1).tolist(), strip[:, 0].tolist(), strict=True)
        return [depth if depth or is_blocked else max_depth for depth, is_blocked in first_hits]


def divide_suite(
    placement: SuitePlacement, access_rects: list[Rect], rng: random.Random
) -> list[shapely.Polygon]:
    """Return the outline of each room of a suite, in order: the main room, then side rooms.

    The main room still touches one of `access_rects`. Raise NoFitError if no division fits.
    """
    _, *side_rooms = placement.request.suite.rooms
    if not side_rooms:
        return [placement.rect.to_polygon()]
    touching = [rect for rect in access_rects if rect.measure_shared_wall(placement.rect)]
    candidates = []
    for normal, flip, depth in itertools.product(DIRECTIONS, (False, True), (3, 4, 5, 6)):
        wall = placement.rect.get_face(normal)._replace(normal=reverse_direction(normal))
        wall = wall.reverse() if flip else wall
        total_depth = placement.rect.area // wall.length
        widths = [max(3, round(room.squares / depth)) for room in side_rooms]
        slack = wall.length - sum(widths)
        if slack < 3:
            widths[0] += slack
        if (
            total_depth - depth < 3
            or min(widths) < 3
            or widths[0] * depth < max(12, 0.7 * side_rooms[0].squares)
        ):
            continue
        if placement.request.suite.access == "bay" and normal == placement.back_direction:
            continue
        offsets = list(itertools.accumulate(widths, initial=0))
        rects = [wall.compute_rect(a, b, 0, depth) for a, b in itertools.pairwise(offsets)]
        row = Rect.from_union(rects)
        doorway = max(
            (r.measure_shared_wall(placement.rect) - r.measure_shared_wall(row) for r in touching),
            default=0,
        )
        if (
            doorway < 2
            or placement.rect.area - row.area < 13 * placement.request.suite.rooms[0].zones
        ):
            continue
        cost = sum(
            abs(rect.area - room.squares) / room.squares + abs(rect.width - rect.height) / 6
            for rect, room in zip(rects, side_rooms, strict=True)
        )
        main_sides = sorted((wall.length, total_depth - depth))
        if main_sides[1] > 3.2 * main_sides[0]:
            continue
        cost += 5 * (min(depth, total_depth - depth) == 3)  # last resort
        candidates.append((cost + main_sides[1] / main_sides[0] + rng.uniform(0, 0.6), row, rects))
    if not candidates:
        raise NoFitError
    _, row, rects = min(candidates)
    main_outline = placement.rect.to_polygon().difference(row.to_polygon()).normalize().simplify(0)
    assert isinstance(main_outline, shapely.Polygon)
    return [main_outline, *(rect.to_polygon() for rect in rects)]
