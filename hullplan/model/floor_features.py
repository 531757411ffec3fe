"""Changes of floor level inside a space, with their steps, railings and columns."""

import itertools
from collections.abc import Callable, Iterable
from typing import Literal

import shapely
from msgspec.structs import replace
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.points import Point, Ring
from hullplan.model.base import FrozenStruct

FloorFeatureKind = Literal[
    "pit",  # sunken floor; walkable
    "void",  # an open drop; not walkable
    "basin",  # an open drop that holds liquid; not walkable
    "dais",  # solid raised floor; walkable
    "catwalk",  # open grating; walkable, and level with the floor where it crosses a drop
    "ramp",
    "steps",
    "railing",  # blocks movement, but not sight
    "column",  # blocks movement and sight
]
Segment = tuple[Point, Point]

DROP_KINDS = ("void", "basin")
WALKABLE_KINDS = ("pit", "dais", "catwalk")
SLOPE_KINDS = ("ramp", "steps")
RAILING_HEIGHT = 0.7
COLUMN_HEIGHT = 1.7
_EDGE_HALF_WIDTH = 0.02


class FloorFeature(FrozenStruct, frozen=True, kw_only=True):
    """One part of a space's floor. Heights are in squares above the space's main floor.

    `points` is a polygon without holes, or a polyline for a railing. A ramp or steps has four
    points, and rises from `base_height` at the first two to `height` at the last two. A railing
    or column stands from `base_height` to `height`. For other kinds `height` is the surface.
    """

    kind: FloorFeatureKind
    points: Ring
    height: float
    base_height: float = 0
    source: Literal["furnishing", "layout"] = "furnishing"  # refurnishing keeps "layout"

    def to_geometry(self) -> BaseGeometry:
        if self.kind == "railing":
            return shapely.LineString(self.points)
        return shapely.Polygon(self.points)


def build_railed_void(outline: Ring, depth: float = 2) -> tuple[FloorFeature, FloorFeature]:
    """Return a void that is `depth` squares deep and its railing, as parts of the layout."""
    return (
        FloorFeature(kind="void", points=outline, height=-depth, source="layout"),
        FloorFeature(
            kind="railing", points=(*outline, outline[0]), height=RAILING_HEIGHT, source="layout"
        ),
    )


def transform_features(
    features: Iterable[FloorFeature], transform: Callable[[Point], Point]
) -> tuple[FloorFeature, ...]:
    return tuple(replace(f, points=tuple(map(transform, f.points))) for f in features)


def is_on_grid_line(segment: Segment) -> bool:
    (ax, ay), (bx, by) = segment
    return (ax == bx and ax % 1 == 0) or (ay == by and ay % 1 == 0)


def list_railing_segments(features: Iterable[FloorFeature]) -> list[Segment]:
    return [s for f in features if f.kind == "railing" for s in itertools.pairwise(f.points)]


def list_blocked_edges(features: Iterable[FloorFeature]) -> list[Segment]:
    """Return the railing segments on grid lines, which no token steps across."""
    return [segment for segment in list_railing_segments(features) if is_on_grid_line(segment)]


def list_obstacle_shapes(features: tuple[FloorFeature, ...]) -> list[BaseGeometry]:
    """Return the shapes that block each square they overlap: drops, columns, off-grid railings."""
    return [f.to_geometry() for f in features if f.kind in (*DROP_KINDS, "column")] + [
        shapely.LineString(segment)
        for segment in list_railing_segments(features)
        if not is_on_grid_line(segment)
    ]


def subtract_features(floor: BaseGeometry, features: Iterable[FloorFeature]) -> BaseGeometry:
    """Return the parts of `floor` on which a prop lies flat: each level, without its edges."""
    shapes = [
        feature.to_geometry().boundary if feature.kind in WALKABLE_KINDS else feature.to_geometry()
        for feature in features
    ]
    if not shapes:
        return floor
    return floor - shapely.union_all(shapely.buffer(shapes, _EDGE_HALF_WIDTH, quad_segs=1))
