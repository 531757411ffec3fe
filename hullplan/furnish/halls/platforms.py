"""Platforms along a wall of a hall: stages, galleries, catwalks, and floor beyond a channel."""

import shapely
from shapely.geometry.base import BaseGeometry

from hullplan.furnish.halls.designs import PlatformDesign
from hullplan.furnish.halls.plan import Annex, HallPlan
from hullplan.furnish.halls.shapes import build_railings, build_slope, extract_ring, get_inner_face
from hullplan.furnish.halls.survey import MIN_HALL_WIDTH, find_largest_square
from hullplan.geometry.polygons import buffer_mitred, extract_parts
from hullplan.geometry.rects import DIRECTIONS, Cell, Rect, WallFace
from hullplan.model.floor_features import FloorFeature

MIN_FRONT_LENGTH = 6
DROP_WIDTH = 2
DROP_HEIGHTS = {"void": -2.0, "basin": -0.4}
_MIN_TWO_SQUARE_RISE = 0.9  # steps that rise this far are two squares long
_MIN_WIDE_ACCESS_LENGTH = 12  # a front this long has steps or bridges two squares wide
_OVERCUT = 3  # squares by which a cut extends past whole squares, to include a curved wall
_WALL_INSET = 0.004  # separates a railing from the wall; within the tolerance of a grid line


def add_platform(plan: HallPlan, design: PlatformDesign) -> bool:
    """Add a platform along the best wall that has no door, and return whether one fits."""
    bounds = Rect.from_points(plan.floor_outline)

    def score_wall(outward: Cell) -> float:
        length = bounds.get_face(outward).length
        distance = outward[0] * plan.door_normal[0] + outward[1] * plan.door_normal[1]
        preference = {"far": 0, "long": length, "short": -length}[design.wall]
        return 3 * preference + distance + plan.rng.random() / 2

    walls = sorted(DIRECTIONS, key=score_wall, reverse=True)
    for outward in walls[:1] if design.floor_furniture else walls:
        for depth in design.depths:
            front = _find_front(plan, get_inner_face(bounds, outward), depth, design)
            if front and _try_build(plan, front, depth, design):
                return True
    return False


def _find_front(
    plan: HallPlan, wall: WallFace, depth: int, design: PlatformDesign
) -> WallFace | None:
    """Return the straight run of floor `depth` squares from `wall`, or None if it is too short."""
    extent = plan.grid.bounds.width + plan.grid.bounds.height
    row_counts = [
        (
            plan.grid.rasterize_box(*wall.compute_rect(0, wall.length, v, v + 1)) & plan.floor_mask
        ).bit_count()
        for v in range(extent)
    ]
    wide_rows = [v for v, count in enumerate(row_counts) if count >= MIN_FRONT_LENGTH - 1]
    if len(wide_rows) < depth + DROP_WIDTH * bool(design.drop) + design.min_floor_depth:
        return None
    v = wide_rows[0] + depth
    columns = [
        u for u in range(wall.length) if plan.is_floor(wall.compute_rect(u, u + 1, v - 1, v + 1))
    ]
    if len(columns) < MIN_FRONT_LENGTH or columns[-1] - columns[0] >= len(columns):
        return None
    return WallFace(wall.compute_point(columns[0], v), wall.tangent, wall.normal, len(columns))


def _try_build(plan: HallPlan, front: WallFace, depth: int, design: PlatformDesign) -> bool:
    """Add the platform behind `front`, whose normal points to the main floor, if it fits."""
    drop_width = DROP_WIDTH if design.drop else 0
    u0, u1 = -_OVERCUT, front.length + _OVERCUT
    cut = front.compute_rect(u0, u1, -depth - _OVERCUT, drop_width)
    entrances = _list_entrances(front, design)
    run = 2 if design.access == "ramp" or abs(design.height) >= _MIN_TWO_SQUARE_RISE else 1
    run = 0 if design.drop or design.stage_width else run
    aisles = [e.compute_rect(0, e.length, drop_width, drop_width + run + 1) for e in entrances]
    flights_mask = sum(
        plan.grid.rasterize_box(*e.compute_rect(0, e.length, 0, run)) for e in entrances
    )
    if design.has_aisle:
        first, last = (front.compute_rect(u, u + 1, 0, 1) for u in (1, front.length - 2))
        row = Rect.from_union((first, last))
        aisles.append(row.translate(front.normal[0] * drop_width, front.normal[1] * drop_width))
    cut_mask = plan.grid.rasterize_box(*cut)
    drop_mask = plan.grid.rasterize_box(*front.compute_rect(u0, u1, 0, drop_width))
    if (
        flights_mask & plan.reserved_mask
        or find_largest_square(plan.grid, plan.floor_mask & ~cut_mask)[0]
        < min(design.min_floor_depth, MIN_HALL_WIDTH)
        or not all(plan.is_floor(e.compute_rect(0, e.length, -1, drop_width)) for e in entrances)
        or not plan.can_remove(cut_mask, aisles)
        or not plan.keeps_zones(drop_mask)
    ):
        return False
    floor = shapely.Polygon(plan.floor_outline)
    remainder = floor - cut.to_polygon()
    platform = floor & front.compute_rect(u0, u1, -depth - _OVERCUT, 0).to_polygon()
    if design.stage_width:
        platform &= _create_stage_polygon(front, depth, design.stage_width)
    if not all(isinstance(p, shapely.Polygon) and not p.interiors for p in (remainder, platform)):
        return False

    outline, interior = extract_ring(platform), buffer_mitred(floor, -_WALL_INSET)
    if design.surface:
        plan.features.append(
            FloorFeature(kind=design.surface, points=outline, height=design.height)
        )
    if design.drop:
        channel = floor & front.compute_rect(u0, u1, 0, drop_width).to_polygon()
        plan.features += _build_channel(channel, interior, entrances, design)
    elif design.stage_width:
        plan.features += [build_slope("steps", e, -1, 0, design.height) for e in entrances]
    else:
        flights = [build_slope(design.access, e, run, design.height, 0) for e in entrances]
        sides = shapely.MultiLineString(
            [
                (e.compute_point(u), e.compute_point(u, run))
                for e in entrances
                for u in (0, e.length)
                if design.height > 0
            ]
        )
        lines = shapely.union(platform.boundary, sides) & interior
        railings = build_railings(lines, entrances, max(design.height, 0))
        plan.features += flights + railings
        plan.floor_features += railings
    walkway = [] if design.stage_width else [front.compute_rect(1, front.length - 1, -1, 0)]
    plan.annexes.append(Annex(outline, entrances, walkway, design.furniture))
    plan.floor_outline = extract_ring(remainder)
    plan.floor_furniture = design.floor_furniture or plan.floor_furniture
    plan.remove_floor(cut_mask, aisles)
    return True


def _list_entrances(front: WallFace, design: PlatformDesign) -> list[WallFace]:
    """Return two symmetric gaps in `front`, so that the platform has two approaches."""
    if design.stage_width:
        width, inset = 1, _compute_wing_width(front, design.stage_width) + 1
    else:
        width = 2 if front.length >= _MIN_WIDE_ACCESS_LENGTH and design.depths[0] > 1 else 1
        inset = max(1, front.length // 6) if design.drop or front.length > 14 else 0
    return [front.compute_segment(u, width) for u in (inset, front.length - inset - width)]


def _compute_wing_width(front: WallFace, stage_width: int) -> int:
    return max(front.length - stage_width + 1, 0) // 2


def _create_stage_polygon(front: WallFace, depth: int, stage_width: int) -> shapely.Polygon:
    """Return a stage that is centred behind `front`, with its front corners cut."""
    start = _compute_wing_width(front, stage_width)
    end, back = front.length - start, -depth - _OVERCUT
    corners = ((start, back), (start, -1), (start + 1, 0), (end - 1, 0), (end, -1), (end, back))
    return shapely.Polygon([front.compute_point(u, v) for u, v in corners])


def _build_channel(
    channel: BaseGeometry, interior: BaseGeometry, bridges: list[WallFace], design: PlatformDesign
) -> list[FloorFeature]:
    """Return the railed parts of `channel`, and a catwalk across it from each of `bridges`."""
    assert design.drop
    decks = [
        bridge.compute_rect(0, bridge.length, 0, DROP_WIDTH).to_polygon() for bridge in bridges
    ]
    parts = extract_parts(channel - shapely.MultiPolygon(decks))
    drops = shapely.MultiPolygon([p for p in parts if isinstance(p, shapely.Polygon)])
    return [
        *(
            FloorFeature(kind=design.drop, points=extract_ring(d), height=DROP_HEIGHTS[design.drop])
            for d in extract_parts(drops)
        ),
        *(FloorFeature(kind="catwalk", points=extract_ring(deck), height=0) for deck in decks),
        *build_railings(drops.boundary & interior),
    ]
