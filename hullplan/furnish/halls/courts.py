"""Features away from the walls of a hall: pits, raised islands, bridged drops and columns."""

import itertools
import math

import shapely
from msgspec.structs import replace

from hullplan.furnish.halls.designs import ColumnDesign, CourtDesign
from hullplan.furnish.halls.plan import Annex, HallPlan
from hullplan.furnish.halls.shapes import (
    build_railings,
    build_slope,
    create_chamfered_ring,
    extract_ring,
    get_inner_face,
)
from hullplan.furnish.placement.floor import find_largest_rect
from hullplan.geometry.points import compute_polar_point
from hullplan.geometry.polygons import extract_parts
from hullplan.geometry.rects import DIRECTIONS, Rect, WallFace
from hullplan.model.floor_features import COLUMN_HEIGHT, DROP_KINDS, FloorFeature

MIN_COLONNADE_WIDTH, MIN_COLUMN_COUNT = 9, 4
COLUMN_RADIUS = 0.36
_COLUMN_PITCH = 4
_MIN_CROSS_SIDE = 7  # a drop this wide and long is crossed both ways


def add_court(plan: HallPlan, design: CourtDesign) -> bool:
    """Add a court with a walkway round it, and return whether it fits.

    It lies in the middle of a compact hall, and towards one end of a long one.
    """
    core = find_largest_rect(plan.grid, plan.floor_mask)
    short_side, long_side = sorted((core.width, core.height))
    width = short_side - 2 * max(design.margin, math.ceil((short_side - design.max_side) / 2))
    length = long_side - 2 * max(design.margin, math.ceil((long_side - design.max_side) / 2))
    if width < design.min_side:
        return False
    side = get_inner_face(core, (0, -1) if core.width >= core.height else (-1, 0))
    u, v = (long_side - length) // 2, (short_side - width) // 2
    end_starts = [design.margin, long_side - design.margin - length]
    plan.rng.shuffle(end_starts)
    for start in [*end_starts, u] if u > design.margin + 1 else [u]:
        rect = side.compute_rect(start, start + length, v, v + width)
        walkways = [
            face.compute_rect(-1, face.length + 1, 0, 1) for face in map(rect.get_face, DIRECTIONS)
        ]
        mask = plan.grid.rasterize_box(*rect)
        if plan.can_remove(mask, walkways) and plan.keeps_zones(mask):
            _build_court(plan, rect, design)
            plan.remove_floor(mask, walkways)
            return True
    return False


def _build_court(plan: HallPlan, rect: Rect, design: CourtDesign) -> None:
    short_side = min(rect.width, rect.height)
    outline = create_chamfered_ring(rect, 2 if short_side >= 7 else 1)
    court = FloorFeature(kind=design.surface, points=outline, height=design.height)
    # The main floor's kit sees only an obstacle, so that no route depends on the court.
    plan.floor_features.append(replace(court, kind="void"))
    faces = sorted((get_inner_face(rect, d) for d in DIRECTIONS), key=lambda face: face.length)
    faces = [faces[0], *(face for face in faces[1:] if face.tangent == faces[0].tangent)] + [
        face for face in faces if face.tangent != faces[0].tangent
    ]
    entrances = [get_middle_segment(face) for face in faces]
    if design.surface in DROP_KINDS:
        ends = entrances if short_side >= _MIN_CROSS_SIDE else entrances[2:]
        bridge = shapely.union_all(
            [
                Rect.from_union(e.compute_rect(0, e.length, 0, 1) for e in pair).to_polygon()
                for pair in zip(ends[::2], ends[1::2], strict=True)
            ]
        )
        drops = court.to_geometry() - bridge
        plan.features += [replace(court, points=extract_ring(d)) for d in extract_parts(drops)]
        plan.features.append(FloorFeature(kind="catwalk", points=extract_ring(bridge), height=0))
        plan.features += build_railings(drops.boundary)
        return
    entrances = entrances[:2]
    plan.features.append(court)
    plan.features += [build_slope("steps", e, 1, 0, design.height) for e in entrances]
    plan.features += build_railings(shapely.LinearRing(outline), entrances, max(design.height, 0))
    plan.annexes.append(Annex(outline, entrances, (), design.furniture))


def get_middle_segment(face: WallFace) -> WallFace:
    """Return the one or two squares in the middle of `face`."""
    width = 2 - face.length % 2
    return face.compute_segment((face.length - width) // 2, width)


def add_columns(plan: HallPlan, design: ColumnDesign) -> bool:
    """Add two symmetric rows of columns, without those at doors, and return whether they fit."""
    core = find_largest_rect(plan.grid, plan.grid.rasterize_interior(plan.floor_outline))
    short_side, long_side = sorted((core.width, core.height))
    if short_side < MIN_COLONNADE_WIDTH:
        return False
    side = get_inner_face(core, (0, -1) if core.width >= core.height else (-1, 0))
    inset = 2 if short_side < 15 else 3
    span = long_side - 2 * inset - 1
    bay_count = max(1, round(span / _COLUMN_PITCH))
    bay_count += span % 2 and bay_count % 2 == 0  # a column cannot stand on the middle grid line
    offsets = [round(span * index / bay_count) for index in range(bay_count // 2 + 1)]
    squares: list[Rect] = []
    for offset in sorted({*offsets, *(span - offset for offset in offsets)}):
        pair = [
            side.compute_rect(inset + offset, inset + offset + 1, v, v + 1)
            for v in (inset, short_side - inset - 1)
        ]
        mask = sum(plan.grid.rasterize_box(*square) for square in pair)
        if all(plan.is_floor(s.expand(1)) for s in pair) and not mask & plan.reserved_mask:
            squares += pair
    if len(squares) < MIN_COLUMN_COUNT:
        return False
    columns = [_build_column(square, design) for square in squares]
    plan.features += columns
    plan.floor_features += columns
    plan.remove_floor(sum(itertools.starmap(plan.grid.rasterize_box, squares)), ())
    return True


def _build_column(square: Rect, design: ColumnDesign) -> FloorFeature:
    count, radius = (12, COLUMN_RADIUS) if design.shape == "round" else (4, COLUMN_RADIUS * 1.25)
    corners = (
        compute_polar_point(radius, (index + 0.5) * math.tau / count, square.centre)
        for index in range(count)
    )
    points = tuple((round(x, 3), round(y, 3)) for x, y in corners)
    return FloorFeature(kind="column", points=points, height=COLUMN_HEIGHT)
