"""The corridors of one spire level: a hub round the core, spokes, and an outer gallery."""

import itertools
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Literal, NamedTuple

import shapely
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.polygons import buffer_mitred, find_largest_polygon
from hullplan.geometry.rects import Rect
from hullplan.layout.station.outline import (
    compute_side_rect,
    create_chamfered_square,
    create_level_outline,
    get_side_extents,
)
from hullplan.model.station import SpireShape

PlanStyle = Literal[
    "lobby",  # rooms round a small hub
    "ring",  # rooms round a corridor that encircles a walled lobby
    "concourse",  # rooms on both sides of a hall that reaches the hull
    "gallery",  # rooms between a hub and a corridor along the hull
    "atrium",  # rooms round a hub that is wide enough for an opening in its floor
]

CORRIDOR_WIDTH = 2
_MIN_ROOM_DEPTH = 3
_MIN_GALLERY_RADIUS = 8


class Circulation(NamedTuple):
    """The parameters of a level's corridors, with the origin at the spire's centre."""

    family: SpireShape
    radius: int
    style: PlanStyle
    hub: Rect  # clipped to the outline
    spokes: tuple[int, ...]  # the sides with a corridor from the hub to the hull
    chamfer: int = 0  # of the hub's corners; rooms can then meet at radial walls
    gallery_quadrants: tuple[int, ...] = ()  # quadrant n lies between sides n and n + 1

    @property
    def outline(self) -> shapely.Polygon:
        return create_level_outline(self.family, self.radius)

    @property
    def room_depths(self) -> list[int]:
        """The distance from the hub to the hull or the gallery, for each side."""
        quadrants = self.gallery_quadrants
        return [
            self.radius - extent - CORRIDOR_WIDTH * ({side, (side - 1) % 4} <= {*quadrants})
            for side, extent in enumerate(get_side_extents(self.hub))
        ]

    def estimate_room_area(self) -> float:
        """Return the approximate area that the corridors leave, without building polygons."""
        spoke_length = sum(self.room_depths[side] for side in self.spokes)
        gallery_area = len(self.gallery_quadrants) * 3.3 * self.radius
        hub_area = self.hub.area - 2 * self.chamfer**2
        return float(self.outline.area - hub_area - CORRIDOR_WIDTH * spoke_length - gallery_area)


class CorridorShapes(NamedTuple):
    """The polygons of a `Circulation`."""

    hub: shapely.Polygon
    spokes: tuple[shapely.Polygon, ...]
    galleries: tuple[shapely.Polygon, ...]
    union: BaseGeometry


@lru_cache(maxsize=256)
def build_corridor_shapes(circulation: Circulation) -> CorridorShapes:
    radius, extents = circulation.radius, get_side_extents(circulation.hub)
    hub = (
        create_chamfered_square(extents[0], circulation.chamfer)
        if circulation.chamfer
        else find_largest_polygon(circulation.hub.to_polygon() & circulation.outline)
    )
    spokes = tuple(
        compute_side_rect(side, (-1, 1), (extents[side], radius)).to_polygon()
        for side in circulation.spokes
    )
    galleries = []
    for quadrant in circulation.gallery_quadrants:
        start, stop = (int(side % 4 in circulation.spokes) for side in (quadrant, quadrant + 1))
        box = compute_side_rect(quadrant, (start, radius), (stop, radius)).to_polygon()
        galleries.append(find_largest_polygon(box & _create_gallery(circulation.family, radius)))
    return CorridorShapes(
        hub, spokes, tuple(galleries), shapely.union_all([hub, *spokes, *galleries])
    )


@cache
def _create_gallery(family: SpireShape, radius: int) -> shapely.Geometry:
    """Return the band along the outline, just wide enough for a path of whole squares."""
    outline, inner_radius = create_level_outline(family, radius), radius - CORRIDOR_WIDTH
    if family == "cross":
        return outline - buffer_mitred(outline, -CORRIDOR_WIDTH)
    flat_radius = next(
        flat_radius
        for flat_radius in range(inner_radius - 1, 0, -1)
        if shapely.intersects_xy(outline, radius - 1, flat_radius + 2)
    )
    return outline - create_chamfered_square(inner_radius, inner_radius - flat_radius)


def compute_core_rect(core_offset: int) -> Rect:
    """Return the lift and its landing, `core_offset` squares south of the spire's centre."""
    return Rect(-2, core_offset - 2, 2, core_offset + 2)


def iter_circulations(
    family: SpireShape,
    radius: int,
    core_offset: int,
    corridor_sides: tuple[int, ...],
    berth_sides: frozenset[int],
) -> Iterator[Circulation]:
    """Yield corridors that join the core to `corridor_sides` and keep `berth_sides` free."""
    core = compute_core_rect(core_offset)
    if 1 in corridor_sides or 3 in corridor_sides:
        core = Rect.from_union([core, Rect(-1, -1, 1, 1)])

    def create_circulation(
        style: PlanStyle,
        hub: Rect,
        chamfer: int = 0,
        extra_spokes: tuple[int, ...] = (),
        quadrants: tuple[int, ...] = (),
    ) -> Circulation:
        fitted = Rect.from_union([hub, core])
        north, east, south, west = (
            radius if extent > 2 and radius - extent < _MIN_ROOM_DEPTH else extent
            for extent in get_side_extents(fitted)
        )
        fitted = Rect(-west, -north, east, south)
        spokes = {s for s in corridor_sides + extra_spokes if get_side_extents(fitted)[s] < radius}
        # A chamfer must not cut the landing of an offset core.
        has_chamfer = fitted == hub and (not core_offset or north - chamfer >= 2)
        return Circulation(
            family, radius, style, fitted, tuple(sorted(spokes)), chamfer * has_chamfer, quadrants
        )

    def create_square(hub_radius: int) -> Rect:
        return Rect(-hub_radius, -hub_radius, hub_radius, hub_radius)

    yield create_circulation("lobby", core)
    is_radial = family in ("octagon", "round")
    if radius >= 7:
        yield create_circulation("lobby", create_square(3), int(family != "cross"))
    if not core_offset:
        for hub_radius in range(4, min(8, radius - 4) + 1):
            chamfer = min(2, hub_radius - 3) * is_radial
            yield create_circulation("ring", create_square(hub_radius), chamfer)
        if radius >= 10:
            yield create_circulation("atrium", create_square(6), 3 * (family != "cross"))

    free_sides = [side for side in range(4) if side not in berth_sides]
    for side, half_width in itertools.product(free_sides, range(2, min(4, radius - 4) + 1)):
        style: PlanStyle = "atrium" if half_width > 2 and radius >= 8 else "concourse"
        if side % 2 and half_width < 2 + abs(core_offset):
            continue  # the lift would make it lopsided
        for start in (-half_width, -radius) if side + 2 in free_sides else (-half_width,):
            hub = compute_side_rect(side, (-half_width, half_width), (start, radius))
            yield create_circulation(style, hub)

    if radius >= _MIN_GALLERY_RADIUS:
        hubs = [(core, 0)]
        if radius >= 10:
            hubs.append((create_square(3), int(is_radial)))
        for (hub, chamfer), first in itertools.product(hubs, free_sides):
            opposite = (first + 2) % 4
            if {(first + 1) % 4, opposite} <= {*free_sides}:
                quadrants = first, (first + 1) % 4
                yield create_circulation("gallery", hub, chamfer, (first, opposite), quadrants)
            if not berth_sides and first < 3:
                spokes = (first, opposite) if first < 2 else (0, 1, 2, 3)
                yield create_circulation("gallery", hub, chamfer, spokes, (0, 1, 2, 3))
