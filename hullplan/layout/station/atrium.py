"""An atrium: railed openings in the floor of one level's hub, over pools in the hub below."""

import shapely

from hullplan.geometry.polygons import buffer_mitred, convert_to_ring, extract_polygons
from hullplan.layout.station.circulation import compute_core_rect
from hullplan.layout.station.floorplan import SpireFloorPlan
from hullplan.model.floor_features import FloorFeature, build_railed_void

_WALKWAY_WIDTH = 2.13  # holds a path of whole squares along a diagonal wall
_NARROW_WALKWAY_WIDTH = 1.5  # in a hub 6 squares wide, whose long walls are on grid lines
_CORNER_RADIUS = 0.65
_MIN_OPENING_AREA = 7
_POOL_INSET = 0.25
_POOL_DEPTH = 0.3


def build_atrium_features(
    upper: SpireFloorPlan, lower: SpireFloorPlan, core_offset: int
) -> tuple[tuple[FloorFeature, ...], tuple[FloorFeature, ...]]:
    """Return the hub features of `upper` and `lower`: both empty if no opening fits."""
    if lower.circulation.style != "atrium":
        return (), ()
    hub = upper.circulation.hub
    width = _NARROW_WALKWAY_WIDTH if min(hub.width, hub.height) < 8 else _WALKWAY_WIDTH
    opening = buffer_mitred(upper.corridors.hub & lower.corridors.hub, -width)
    # A crossing joins the lift's landing to the walkways.
    core = compute_core_rect(core_offset)
    crossing = core._replace(left=hub.left, right=hub.right)
    if hub.width > hub.height:
        crossing = core._replace(top=hub.top, bottom=hub.bottom)
    elif hub.width == hub.height:
        crossing = crossing._replace(top=core.top + 1, bottom=core.bottom - 1)
    opening -= shapely.union(core.to_polygon(), crossing.to_polygon())
    segment_count = 3 if upper.circulation.family == "round" else 1
    rounded = buffer_mitred(opening, -_CORNER_RADIUS).buffer(_CORNER_RADIUS, segment_count)
    parts = [part for part in extract_polygons(rounded) if part.area >= _MIN_OPENING_AREA]
    pools = (pool for part in parts for pool in extract_polygons(buffer_mitred(part, -_POOL_INSET)))
    return (
        tuple(feature for part in parts for feature in build_railed_void(convert_to_ring(part))),
        tuple(
            FloorFeature(
                kind="basin", points=convert_to_ring(pool), height=-_POOL_DEPTH, source="layout"
            )
            for pool in pools
        ),
    )
