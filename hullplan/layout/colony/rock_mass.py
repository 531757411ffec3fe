"""The hull of a colony that is dug into rock: one outcrop, with a cutting at each outer door."""

import random
from collections.abc import Sequence

import shapely
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.polygons import buffer_mitred, convert_to_ring, extract_polygons
from hullplan.geometry.rects import Rect, WallFace
from hullplan.layout.passes.hull import HULL_THICKNESS
from hullplan.layout.passes.space_builder import SpaceBuilder
from hullplan.model.site import HullShell

_MIN_ROCK_THICKNESS = 4  # in squares, except beside open ground that something needs
_MAX_FILLED_GAP_RADIUS = 3.5
_CRAG_LENGTH = 1.7  # squares between the vertices of the outcrop's edge
_CRAG_AMPLITUDE = 0.45
_CUTTING_FLARE = 0.35  # squares of extra half width for each square of length
_MAX_CUTTING_FLARE = 3


def build_rock_hull(
    builders: Sequence[SpaceBuilder],
    doors: Sequence[WallFace],
    open_rects: Sequence[Rect],
    limits: Rect,
    rng: random.Random,
) -> tuple[HullShell, ...]:
    """Return rock around the indoor `builders`, inside `limits`.

    The ground stays open over `open_rects`, and from each of `doors` to the edge of the outcrop.
    """
    floor = shapely.union_all([b.polygon for b in builders if b.kind != "outdoor"])
    lining = buffer_mitred(floor, HULL_THICKNESS)
    mass = floor.simplify(0.5).buffer(_MIN_ROCK_THICKNESS + _MAX_FILLED_GAP_RADIUS, quad_segs=3)
    mass = shapely.union_all(
        [shapely.Polygon(part.exterior) for part in extract_polygons(mass)]
    ).buffer(-_MAX_FILLED_GAP_RADIUS, quad_segs=3)
    cuttings = [_build_cutting(door, max(limits.width, limits.height)) for door in doors]
    cuttings += [rect.expand(1).to_polygon() for rect in open_rects]
    open_ground = shapely.union_all(cuttings)
    outcrop = _roughen_outline(mass - open_ground.buffer(_CRAG_AMPLITUDE, quad_segs=1), rng)
    rock = ((outcrop - open_ground) & limits.to_polygon()) | lining
    return tuple(
        HullShell(
            outline=convert_to_ring(part),
            holes=tuple(
                convert_to_ring(hole)
                for hole in part.interiors
                if shapely.Polygon(hole).intersects(open_ground.buffer(-0.3))
            ),
        )
        for part in extract_polygons(shapely.set_precision(rock, 0.01).normalize())
        if part.intersects(floor)
    )


def _build_cutting(door: WallFace, length: int) -> shapely.Polygon:
    """Return a channel that starts at the wall `door`, widens, and is `length` squares long."""
    flare_length = round(_MAX_CUTTING_FLARE / _CUTTING_FLARE)
    profile = ((0, 0), (_MAX_CUTTING_FLARE, flare_length), (_MAX_CUTTING_FLARE, length))
    return shapely.Polygon(
        [door.compute_point(-flare, v) for flare, v in profile]
        + [door.compute_point(door.length + flare, v) for flare, v in reversed(profile)]
    )


def _roughen_outline(shape: BaseGeometry, rng: random.Random) -> BaseGeometry:
    parts = []
    for part in extract_polygons(shapely.segmentize(shapely.simplify(shape, 0.3), _CRAG_LENGTH)):
        points = [
            tuple(value + rng.uniform(-_CRAG_AMPLITUDE, _CRAG_AMPLITUDE) for value in point)
            for point in part.exterior.coords[:-1]
        ]
        parts.append(shapely.Polygon(points).buffer(0))
    return shapely.union_all(parts)
