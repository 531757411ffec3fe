"""Outlines, zones and drops along a link's centre line.

x runs along the link. Every outline meets each vertical line once, so its strips are polygons.
"""

import itertools
import math
import random
from collections.abc import Callable, Sequence
from typing import NamedTuple

import shapely
from shapely.affinity import translate
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.points import Point, Ring
from hullplan.geometry.polygons import convert_to_ring, extract_parts
from hullplan.layout.passes.zones import compute_zone_count

_LEDGE_WIDTH = 3.2


class CentreCurve(NamedTuple):
    """A line at `y` that shifts by `shift` between x = `left` and `right`, level at both ends."""

    left: int
    right: int
    y: int
    shift: int

    def compute_y(self, x: float) -> float:
        fraction = min(1, max(0, (x - self.left - 1) / (self.right - self.left - 2)))
        return self.y + self.shift * (1 - math.cos(math.pi * fraction)) / 2

    def create_line(self, left: int, right: int) -> shapely.LineString:
        return shapely.LineString([(x, self.compute_y(x)) for x in range(left, right + 1)])


Profile = Callable[[float], float]  # distance from the centre line, by fraction of the length


def build_outline(
    curve: CentreCurve, left: int, right: int, profiles: Sequence[Profile]
) -> shapely.Polygon:
    """Return the polygon between the north and south `profiles`, with a vertex at each x."""
    north, south = (
        [
            (x, round(curve.compute_y(x) + sign * profile((x - left) / (right - left)), 2))
            for x in range(left, right + 1)
        ]
        for sign, profile in zip((-1, 1), profiles, strict=True)
    )
    return shapely.Polygon(north + south[::-1])


def create_rock_profile(half_width: float, bulge: float, rng: random.Random) -> Profile:
    """Return a rough profile that is `half_width` at both ends and swells by up to `bulge`."""
    phase, bay_count = rng.uniform(0, math.tau), rng.uniform(2.2, 3.8)

    def compute_distance(fraction: float) -> float:
        if fraction in (0, 1):
            return half_width
        # Round bays meet in pointed buttresses.
        bays = 0.24 * abs(math.sin(math.pi * bay_count * fraction + phase))
        swell = 0.64 + bays + 0.12 * math.sin(7 * fraction + 3 * phase)
        taper = math.pow(min(1, 1.7 * math.sin(math.pi * fraction)), 0.8)
        return half_width + bulge * swell * taper + rng.uniform(0.05, 0.8)

    return compute_distance


def split_into_zones(
    outline: shapely.Polygon, curve: CentreCurve, strip_width: int
) -> tuple[Ring, ...]:
    """Return strips of `outline`, each halved at the centre line if it is too large for a zone.

    Every zone therefore has a part of the route.
    """
    left, top, right, bottom = outline.bounds
    count = math.ceil((right - left) / strip_width) if compute_zone_count(outline) > 1 else 1
    cuts = [round(left + (right - left) * index / count) for index in range(count + 1)]
    zones: list[BaseGeometry] = []
    for start, stop in itertools.pairwise(cuts):
        strip = outline & shapely.box(start, top, stop, bottom)
        y = round(curve.compute_y((start + stop) / 2))
        halves = shapely.box(start, top, stop, y), shapely.box(start, y, stop, bottom)
        is_too_large = compute_zone_count(shapely.box(*strip.bounds)) > 1
        zones += [strip & half for half in halves] if is_too_large else [strip]
    return tuple(convert_to_ring(extract_main_polygon(zone)) for zone in zones)


def extract_main_polygon(geometry: BaseGeometry) -> shapely.Polygon:
    """Return the largest part of `geometry`, without its holes."""
    return shapely.Polygon(
        shapely.get_exterior_ring(max(extract_parts(geometry), key=shapely.area))
    )


def build_cavern_drops(
    cavern: shapely.Polygon, route: BaseGeometry, ledge_side: int, rng: random.Random
) -> list[shapely.Polygon]:
    """Return the parts of `cavern` beside `route`, less its end ledges and one along a wall.

    `ledge_side` is -1 for the north wall, 1 for the south wall, or 0 for neither.
    """
    left, top, right, bottom = cavern.bounds
    ys = [top - 1 + 1.3 * index for index in range(int((bottom - top) / 1.3) + 3)]
    edges = []
    for x, inward in ((left, 1), (right, -1)):
        # Each end ledge is narrowest at the route, and juts out on both sides of it.
        mouth_y, frequency = (
            (cavern & shapely.LineString([(x, top), (x, bottom)])).centroid.y,
            rng.uniform(0.25, 0.45),
        )
        depths = (3.4 + 2.6 * math.sin((y - mouth_y) * frequency) ** 2 + rng.random() for y in ys)
        edges.append([(x + inward * depth, y) for depth, y in zip(depths, ys, strict=True)])
    west, east = edges
    area = cavern & shapely.Polygon(west + east[::-1])
    area &= translate(cavern, 0, -ledge_side * _LEDGE_WIDTH)
    return list_drop_parts(area - route)


def list_drop_parts(area: BaseGeometry, min_area: float = 6) -> list[shapely.Polygon]:
    parts = extract_parts(shapely.set_precision(area, 0.01))
    return [p for p in parts if isinstance(p, shapely.Polygon) and p.area >= min_area]


def list_poses(line: BaseGeometry, pitch: float) -> list[tuple[Point, float]]:
    """Return the centre and direction in degrees of equal parts of `line`, at most `pitch` long."""
    count = math.ceil(line.length / pitch - 1e-6)
    fractions = [index / count for index in range(count + 1)]
    points = shapely.get_coordinates(line.interpolate(fractions, normalized=True)).tolist()
    return [
        (((ax + bx) / 2, (ay + by) / 2), math.degrees(math.atan2(by - ay, bx - ax)))
        for (ax, ay), (bx, by) in itertools.pairwise(points)
    ]
