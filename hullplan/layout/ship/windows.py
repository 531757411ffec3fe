"""The windows of a ship's deck."""

import itertools
import math

import shapely

from hullplan.geometry.points import Point
from hullplan.geometry.polygons import convert_to_ring
from hullplan.layout.ship.area import DeckLayout
from hullplan.layout.ship.requirements import HELM_PURPOSES
from hullplan.model.site import Opening

_MAX_WINDOW_DEPTH = 1.5


def build_windows(deck: DeckLayout) -> list[Opening]:
    """Return windows along the front of a bridge, and portholes in rooms that request them."""
    floor = shapely.union_all([builder.polygon for builder in deck.builders])
    doors = shapely.MultiLineString([opening.endpoints for opening in deck.openings.placed])
    windows: list[Opening] = []
    for builder in deck.rooms.values():
        is_helm = builder.purpose in HELM_PURPOSES
        if not (is_helm or (builder.room and builder.room.windows)):
            continue
        ring = convert_to_ring(shapely.orient_polygons(builder.polygon))
        panes = []
        for a, b in itertools.pairwise((*ring, ring[0])):
            length = math.dist(a, b)
            normal = (b[1] - a[1]) / length, (a[0] - b[0]) / length
            if is_helm and normal[0] > 0.2 and length >= 0.9:
                spans = [(0.15, length - 0.15)]
            elif abs(normal[1]) > 0.8 and length >= 2:
                count = max(1, int(length // 3.5))
                centres = (length * (index + 0.5) / count for index in range(count))
                spans = [(centre - 0.7, centre + 0.7) for centre in centres]
            else:
                continue
            for start, stop in spans:
                endpoints = (
                    _interpolate_point(a, b, start / length),
                    _interpolate_point(a, b, stop / length),
                )
                inner_probe, outer_probe = (
                    shapely.LineString(
                        [(x + normal[0] * offset, y + normal[1] * offset) for x, y in endpoints]
                    )
                    for offset in (0.1, _MAX_WINDOW_DEPTH)
                )
                if not (
                    floor.intersects(inner_probe)
                    or deck.hull.intersects(outer_probe)
                    or doors.dwithin(inner_probe, 0.6)
                ):
                    panes.append(endpoints)
        windows += [
            Opening(
                id=f"{builder.id}-w{number}",
                kind="window",
                endpoints=endpoints,
                spaces=(builder.id, None),
            )
            for number, endpoints in enumerate(panes, 1)
        ]
    return windows


def _interpolate_point(a: Point, b: Point, fraction: float) -> Point:
    return round(a[0] + (b[0] - a[0]) * fraction, 3), round(a[1] + (b[1] - a[1]) * fraction, 3)
