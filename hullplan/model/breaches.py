"""Compute the gap that each breach mark makes in its space's outer wall."""

import math

import shapely
from msgspec.structs import replace

from hullplan.geometry.points import Point
from hullplan.model.marks import Breach, Mark
from hullplan.model.ruin import FLOOR_HOLE_TEXT, WALL_HOLE_TEXT
from hullplan.model.site import Level, Site
from hullplan.model.view import find_hidden_spaces

_MAX_DEPTH = 4  # squares from the mark to the hull's outer face
_MIN_SIDE_LENGTH = 0.35  # tabletop importers drop shorter wall segments
_HALF_WIDTHS = (0.7, 0.45, 0.3)  # tried in order for each side; the first is the width drawn


def update_breaches(site: Site) -> Site:
    """Return `site` with `Mark.breach` computed from the current walls and doors."""
    if not any(mark.kind == "breach" for level in site.levels for mark in level.marks):
        return site
    hidden_ids, world = find_hidden_spaces(site), site.programme.world

    def update_mark(level: Level, mark: Mark) -> Mark:
        if mark.kind != "breach":
            return mark
        if breach := compute_breach(level, mark):
            is_buried = world == "underground" or (level.kind == "basement" and world != "space")
            breach = replace(breach, dead_end=is_buried, concealed=mark.space in hidden_ids)
        if mark.source == "ruin" and mark.text in (WALL_HOLE_TEXT, FLOOR_HOLE_TEXT):
            mark = replace(mark, text=WALL_HOLE_TEXT if breach else FLOOR_HOLE_TEXT)
        return replace(mark, breach=breach)

    levels = (
        replace(level, marks=tuple(update_mark(level, mark) for mark in level.marks))
        for level in site.levels
    )
    return replace(site, levels=tuple(levels))


def build_gap_polygon(breach: Breach, inward_depth: float) -> shapely.Polygon:
    """Return the area between the sides of `breach`, extended `inward_depth` into its space."""
    corners = []
    for jamb, outer_end in breach.sides:
        fraction = -inward_depth / math.dist(jamb, outer_end)
        x, y = (
            start + (end - start) * fraction for start, end in zip(jamb, outer_end, strict=True)
        )
        corners.append([(x, y), jamb, outer_end])
    return shapely.Polygon([*corners[0], *reversed(corners[1])])


def compute_breach(level: Level, mark: Mark) -> Breach | None:
    """Return the gap for `mark`, or None if the outside is too far or a space or door blocks it."""
    indoors = {space.id: space.to_polygon() for space in level.spaces if space.kind != "outdoor"}
    room = indoors.pop(mark.space or "", None)
    if room is None or not level.hull:
        return None
    axis = shapely.shortest_line(shapely.Point(mark.position), level.compute_hull_shape().boundary)
    if not 0.05 < axis.length <= _MAX_DEPTH:
        return None
    x, y = axis.coords[1]
    dx, dy = (x - mark.position[0]) / axis.length, (y - mark.position[1]) / axis.length
    doors = [shapely.LineString(o.endpoints) for o in level.openings if o.kind != "window"]
    obstructions = shapely.STRtree([*indoors.values(), *doors])

    def compute_point(distance: float, offset: float) -> Point:
        """Return the point `distance` outwards from the hull and `offset` from the axis."""
        return round(x + dx * distance - dy * offset, 3), round(y + dy * distance + dx * offset, 3)

    def find_side(sign: int) -> tuple[Point, Point] | None:
        for offset in (sign * half_width for half_width in _HALF_WIDTHS):
            start = compute_point(0.5, offset)
            ray = shapely.LineString([start, compute_point(-axis.length - 0.8, offset)])
            if (interior_line := ray.intersection(room)).length < 0.05:
                continue
            depth = interior_line.distance(shapely.Point(start)) - 0.5
            jamb = compute_point(-depth, offset)
            outer_end = compute_point(max(0, _MIN_SIDE_LENGTH - depth), offset)
            half_gap = shapely.MultiPoint([jamb, outer_end, (x, y), mark.position]).convex_hull
            if not len(obstructions.query(half_gap, "intersects")):
                return jamb, outer_end
        return None

    left, right = find_side(-1), find_side(1)
    return Breach(mouth=compute_point(0, 0), sides=(left, right)) if left and right else None
