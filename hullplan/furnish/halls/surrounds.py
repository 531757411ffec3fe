"""A pit or dais that is fitted round the main furniture of a hall, after it is placed."""

import math
from collections.abc import Iterator

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from hullplan.furnish.halls.designs import SurroundDesign
from hullplan.furnish.halls.shapes import (
    build_railings,
    build_slope,
    create_chamfered_ring,
    extract_ring,
    get_inner_face,
)
from hullplan.furnish.halls.survey import HallSurvey
from hullplan.geometry.polygons import buffer_mitred
from hullplan.geometry.rects import DIRECTIONS, Rect, WallFace
from hullplan.model.floor_features import FloorFeature

MAX_FLOOR_FRACTION = 0.5
MIN_SIDE = 3
LOW_HEIGHT = 0.2  # one step, which needs no railing
_DISC_POINT_COUNT = 17  # in the footprint of a round prop
_MIN_WELL_AREA = 4
_WALL_DISTANCE = 1.2  # furniture nearer a wall than this is not an island
_EDGE_CLEARANCE = 0.04
_MIN_PLINTH_AREA = 3
_GROUP_GAP = 0.5  # between props that share a plinth
_PLINTH_MARGINS = (0.7, 0.45, 0.25, 0.15)


def _find_islands(survey: HallSurvey) -> tuple[BaseGeometry, NDArray[np.object_]]:
    """Return the main floor, and the footprints of the solid props that are clear of its edge."""
    floor: BaseGeometry = survey.space.to_polygon()
    if levels := [f.to_geometry() for f in survey.space.features if f.kind != "railing"]:
        floor -= shapely.union_all(levels)
    inner_floor = buffer_mitred(floor, -_WALL_DISTANCE)
    return floor, survey.footprints[
        survey.is_solid & shapely.covers(inner_floor, survey.footprints)
    ]


def build_focal_plinth(survey: HallSurvey, design: SurroundDesign) -> list[FloorFeature]:
    """Return a plinth round the most central island of furniture that has space for one, or []."""
    floor, islands = _find_islands(survey)
    plinths = (
        _build_plinth(survey, floor, island, design, gap)
        for island in sorted(islands, key=floor.centroid.distance)
        for gap in (_GROUP_GAP, _GROUP_GAP / 4, 2 * _GROUP_GAP)
    )
    return next(filter(None, plinths), [])


def build_surround(survey: HallSurvey, design: SurroundDesign) -> list[FloorFeature]:
    """Return the features round the largest islands of furniture, or [] if there is no space."""
    (floor, islands), features = _find_islands(survey), survey.space.features
    if not len(islands):
        return []
    areas = shapely.area(islands)
    # Equal pieces share one level: a level round one of them would look arbitrary.
    focus = shapely.MultiPolygon(list(islands[np.isclose(areas, areas.max())]))
    is_round = (
        shapely.get_num_coordinates(focus) == _DISC_POINT_COUNT and focus.area > _MIN_WELL_AREA
    )
    if is_round and (well := _build_well(survey, features, floor, focus, design)):
        return well
    for rect in dict.fromkeys(_iter_rects(survey, focus)):
        if (
            rect.area <= MAX_FLOOR_FRACTION * floor.area
            and floor.covers(rect.expand(1).to_polygon())
            and (enclosure := _build_enclosure(survey, features, rect, design))
        ):
            return enclosure
    return _build_plinth(survey, floor, focus, design, _GROUP_GAP)


def _crosses_furniture(survey: HallSurvey, shape: BaseGeometry) -> bool:
    """Return whether the edge of `shape` crosses a prop, or `shape` covers an entrance."""
    entry_mask = survey.door_mask | survey.connector_mask
    return bool(
        shapely.dwithin(shape.boundary, survey.furniture_footprints, _EDGE_CLEARANCE).any()
        or survey.grid.rasterize_shapes([shape]) & entry_mask
    )


def _iter_rects(survey: HallSurvey, seed: BaseGeometry) -> Iterator[Rect]:
    """Yield grid rectangles round `seed` that cut through no prop, those with a margin first."""
    bounds = (
        shapely.bounds(survey.furniture_footprints) + np.array([-1, -1, 1, 1]) * _EDGE_CLEARANCE
    )
    boxes = np.hstack([np.floor(bounds[:, :2]), np.ceil(bounds[:, 2:])]).astype(int)
    left, top, right, bottom = seed.bounds
    seed_rect = Rect.from_points([(left, top), (right, bottom)])
    for x_margin, y_margin in ((1, 1), (1, 0), (0, 1), (0, 0)):
        rect, previous = (
            Rect(*np.add(seed_rect, (-x_margin, -y_margin, x_margin, y_margin)).tolist()),
            None,
        )
        while rect != previous:
            overlaps = (boxes[:, :2] < rect[2:]).all(1) & (boxes[:, 2:] > rect[:2]).all(1)
            previous, rect = rect, Rect.from_union([rect, *boxes[overlaps].tolist()])
        if min(rect.width, rect.height) >= MIN_SIDE:
            yield rect


def _build_enclosure(
    survey: HallSurvey, features: tuple[FloorFeature, ...], rect: Rect, design: SurroundDesign
) -> list[FloorFeature]:
    """Return a railed level over `rect` with steps on two or more sides, or [] if it blocks."""
    reachable_mask = survey.find_reachable_squares(features)
    entrances = [
        entrance
        for outward in DIRECTIONS
        if (entrance := _find_entrance(survey, get_inner_face(rect, outward), reachable_mask))
    ]
    opposite = [e for e in entrances if sum(e.tangent == other.tangent for other in entrances) == 2]
    if len(entrances) < 2:
        return []
    for cut in (1, 0) if min(rect.width, rect.height) > 4 else (0,):
        outline = create_chamfered_ring(rect, cut)
        if _crosses_furniture(survey, shapely.Polygon(outline)):
            continue
        for gaps in ([e for e in opposite if e.tangent == opposite[0].tangent], entrances):
            ring = shapely.LinearRing(outline)
            railings = build_railings(ring, gaps, max(design.height, 0)) * design.has_railing
            if len(gaps) > 1 and _keeps_routes(survey, features, railings):
                return [
                    FloorFeature(kind=design.surface, points=outline, height=design.height),
                    *(build_slope("steps", gap, 1, 0, design.height) for gap in gaps),
                    *railings,
                ]
    return []


def _find_entrance(survey: HallSurvey, face: WallFace, reachable_mask: int) -> WallFace | None:
    """Return the part of `face` nearest its middle with clear floor on both sides, or None."""
    clear_mask = reachable_mask & ~survey.prop_mask
    width = 2 - face.length % 2
    spans = [((face.length - width) // 2, width)]
    spans += sorted(
        ((u, 1) for u in range(1, face.length - 1)), key=lambda s: abs(2 * s[0] + 1 - face.length)
    )
    for u, length in spans:
        inside, outside = (
            survey.grid.rasterize_box(*face.compute_rect(u, u + length, v, v + 1)) for v in (0, -1)
        )
        if not inside & ~clear_mask and not outside & ~reachable_mask:
            return face.compute_segment(u, length)
    return None


def _keeps_routes(
    survey: HallSurvey, features: tuple[FloorFeature, ...], added: list[FloorFeature]
) -> bool:
    """Return whether all squares that `added` does not cover stay reachable, one in each zone."""
    before = survey.find_reachable_squares(features)
    after = survey.find_reachable_squares((*features, *added))
    blocked_mask = survey.rasterize_obstacles(tuple(added))
    zones = map(survey.grid.rasterize_interior, survey.space.zones)
    return (
        after == before & ~blocked_mask
        and not blocked_mask & (survey.door_mask | survey.connector_mask)
        and all(zone & after or not zone & before for zone in zones)
    )


def _build_well(
    survey: HallSurvey,
    features: tuple[FloorFeature, ...],
    floor: BaseGeometry,
    focus: BaseGeometry,
    design: SurroundDesign,
) -> list[FloorFeature]:
    """Return a round, railed pit for the machine `focus`, or [] if there is no space for one."""
    radius = math.sqrt(focus.area / math.pi)
    for margin in (1.1, 0.8, 0.55) if design.surface == "pit" and design.has_railing else ():
        disc = shapely.Polygon(extract_ring(focus.centroid.buffer(radius + margin, quad_segs=8)))
        well = [
            FloorFeature(kind="pit", points=extract_ring(disc), height=2 * design.height),
            *build_railings(disc.boundary),
        ]
        if (
            floor.covers(disc)
            and shapely.intersects(disc.buffer(_EDGE_CLEARANCE), survey.furniture_footprints).sum()
            == 1
            and _keeps_routes(survey, features, well)
        ):
            return well
    return []


def _build_plinth(
    survey: HallSurvey, floor: BaseGeometry, seed: BaseGeometry, design: SurroundDesign, gap: float
) -> list[FloorFeature]:
    """Return a level of one step that follows `seed` and the props within `gap` of it, or []."""
    shapes = survey.furniture_footprints
    group = shapely.MultiPolygon(list(shapes[shapely.dwithin(seed, shapes, gap)]))
    is_round = shapely.get_num_coordinates(group) == _DISC_POINT_COUNT
    core = group.convex_hull if is_round else group.envelope
    for margin in _PLINTH_MARGINS:
        shape = core.buffer(margin, quad_segs=2 if is_round else 1)
        if (
            _MIN_PLINTH_AREA <= shape.area <= MAX_FLOOR_FRACTION * floor.area
            and floor.covers(shape)
            and not _crosses_furniture(survey, shape)
        ):
            height = math.copysign(LOW_HEIGHT, design.height)
            return [FloorFeature(kind=design.surface, points=extract_ring(shape), height=height)]
    return []
