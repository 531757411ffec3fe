"""Division of spaces into zones along grid lines (C1, C17)."""

import math

import numpy as np
import shapely
from msgspec.structs import replace

from hullplan.geometry.points import Ring
from hullplan.geometry.polygons import convert_to_ring, find_single_polygon
from hullplan.model.base import METRES_PER_SQUARE
from hullplan.model.errors import NoFitError
from hullplan.model.site import Space

MAX_ZONE_DIAGONAL = 25 / METRES_PER_SQUARE
MIN_ROOM_ZONE_AREA = 9  # in squares


def compute_zone_count(polygon: shapely.Polygon) -> int:
    """Return the number of zones that `polygon` needs, from its bounding box's diagonal."""
    left, top, right, bottom = polygon.bounds
    diagonal = math.hypot(right - left, bottom - top)
    return 1 if diagonal <= MAX_ZONE_DIAGONAL else math.ceil(diagonal / 12)


def compute_zone_rings(polygon: shapely.Polygon, count: int) -> tuple[Ring, ...]:
    """Return the outlines of `count` zones of `polygon`, as a Space stores them."""
    return tuple(map(convert_to_ring, split_zones(polygon, count)))


def replace_outline(space: Space, polygon: shapely.Polygon) -> Space:
    """Return `space` with the outline `polygon`, and zones of about their previous size.

    Raise NoFitError if `polygon` cannot be split into zones.
    """
    scaled_count = round(len(space.zones) * polygon.area / space.to_polygon().area)
    zones = compute_zone_rings(polygon, max(compute_zone_count(polygon), scaled_count))
    return replace(space, outline=convert_to_ring(polygon), zones=zones, dome=False)


def split_zones(polygon: shapely.Polygon, count: int) -> list[shapely.Polygon]:
    """Split `polygon` into `count` compact zones of similar area, or raise NoFitError (C16)."""
    if count == 1:
        if compute_zone_count(polygon) > 1:
            raise NoFitError
        return [polygon]
    left, top, right, bottom = polygon.bounds
    first_count = count // 2
    target_area = polygon.area * first_count / count
    for is_vertical in (True, False) if right - left >= bottom - top else (False, True):
        low, high = (left, right) if is_vertical else (top, bottom)
        estimate = round(low + (high - low) * first_count / count)
        cuts = np.arange(max(estimate - 3, math.ceil(low) + 2), min(estimate + 4, high - 1))
        boxes = np.asarray(
            shapely.box(left, top, *((cuts, bottom) if is_vertical else (right, cuts)))
        )
        parts = shapely.intersection(polygon, boxes)
        for index in np.argsort(abs(shapely.area(parts) - target_area), kind="stable"):
            head, tail = (
                find_single_polygon(parts[index]),
                find_single_polygon(polygon.difference(boxes[index])),
            )
            if (
                head
                and tail
                and min(head.area / first_count, tail.area / (count - first_count))
                >= MIN_ROOM_ZONE_AREA
            ):
                return split_zones(head, first_count) + split_zones(tail, count - first_count)
    raise NoFitError
