"""Geometry derived from symbol parts: silhouettes for shadows, and light-emitting areas."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.paths import (
    extract_closed_polygons,
    iter_flattened_subpaths,
)
from hullplan.geometry.points import Point
from hullplan.geometry.transforms import create_placement_matrix, transform_points
from hullplan.model.site import Prop
from hullplan.model.symbol import PaintRole, Symbol, SymbolPart

NON_SOLID_ROLES = ("shine", "shade", "line", "bar", "marking")
EMISSIVE_ROLES: tuple[PaintRole, ...] = ("glow", "screen", "alert")
_MAX_LAMP_AREA = 12  # squares; a larger lit part is a surface, and has no halo


class SymbolGlow(NamedTuple):
    """A light-emitting area, approximated by a disc."""

    role: PaintRole
    at: Point
    radius: float  # of a disc with the same area


def compute_silhouette(symbol: Symbol) -> BaseGeometry:
    solid = (part for part in symbol.parts if part.role not in NON_SOLID_ROLES)
    figures = [
        figure
        for part in solid
        for figure in extract_closed_polygons(part.path)
        if figure.area > 0.01
    ]
    return shapely.simplify(shapely.GeometryCollection(figures).buffer(0.01, quad_segs=1), 0.008)


def compute_parts_outline(parts: Iterable[SymbolPart]) -> BaseGeometry:
    """Return the area that outboard or inboard `parts` cover, including masts and struts."""
    shapes: list[BaseGeometry] = []
    for part in parts:
        if part.role in ("line", "bar"):
            shapes += [
                shapely.LineString(points)
                for points, _ in iter_flattened_subpaths(part.path, 8)
                if len(points) > 1
            ]
        else:
            shapes += extract_closed_polygons(part.path, 8)
    return shapely.union_all(shapely.buffer(np.array(shapes, object), 0.04, quad_segs=1))


def find_largest_glow(symbol: Symbol) -> SymbolGlow | None:
    """Return the largest light of `symbol`, combining the parts of each role, or None."""
    glows = []
    for role in EMISSIVE_ROLES:
        parts = (part for part in symbol.parts if part.role == role)
        lit = shapely.MultiPolygon(
            [figure for part in parts for figure in extract_closed_polygons(part.path)]
        )
        if lit.area > 0.02:
            glows.append(
                SymbolGlow(role, (lit.centroid.x, lit.centroid.y), math.sqrt(lit.area / math.pi))
            )
    return max(glows, key=lambda glow: glow.radius, default=None)


def find_visible_lamps(parts: Iterable[SymbolPart], hull: BaseGeometry) -> list[SymbolGlow]:
    """Return the lights among outboard `parts` that no later part or `hull` hides."""
    solid = (part for part in parts if part.role not in NON_SOLID_ROLES)
    figures = [
        (part.role, figure) for part in solid for figure in extract_closed_polygons(part.path)
    ]
    tree = shapely.STRtree([*(figure for _, figure in figures), hull])
    return [
        SymbolGlow(role, (lamp.centroid.x, lamp.centroid.y), math.sqrt(lamp.area / math.pi))
        for index, (role, lamp) in enumerate(figures)
        if role in EMISSIVE_ROLES
        and 0 < lamp.area < _MAX_LAMP_AREA
        and not any(
            other_index == len(figures)
            or (other_index > index and figures[other_index][0] not in EMISSIVE_ROLES)
            for other_index in tree.query(lamp.centroid, "within")
        )
    ]


def transform_to_plan(points: NDArray[np.float64], prop: Prop) -> NDArray[np.float64]:
    """Transform `points` from the coordinates of the symbol of `prop` to plan coordinates."""
    matrix = create_placement_matrix(prop.position, prop.rotation_degrees, prop.scale, prop.mirror)
    return transform_points(points, matrix)
