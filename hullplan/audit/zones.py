"""Check that zones have a playable size and that every rolled one is placed (C1, C9, C17)."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import shapely

from hullplan.audit.shapes import TOLERANCE, GeometryArray
from hullplan.audit.site_index import LevelGeometry, SiteIndex, Violation, apply_per_level
from hullplan.model import labels
from hullplan.model.base import METRES_PER_SQUARE

MIN_ZONE_SQUARES = 9
MAX_ZONE_METRES = 25
TILING_TOLERANCE = 0.05  # an area: a zone's corner on a curved wall is rounded


@apply_per_level
def find_zone_shape_faults(plan: LevelGeometry) -> Iterator[Violation]:
    start = 0
    for space, outline in zip(plan.level.spaces, plan.outlines, strict=True):
        zones = plan.zones[start : start + len(space.zones)]
        start += len(space.zones)
        if space.zones != (space.outline,) and not _is_exact_tiling(zones, outline):
            yield Violation(
                f"the zones of {labels.format_entity(space)} "
                "overlap, leave a gap or reach outside it",
                space.id,
            )

    areas, bounds = shapely.area(plan.zones), shapely.bounds(plan.zones)
    diagonals = np.hypot(*(bounds[:, 2:] - bounds[:, :2]).T) * METRES_PER_SQUARE
    for index, space in enumerate(plan.zone_spaces):
        zone, problem = plan.zones[index], ""
        if space.kind == "room" and areas[index] < MIN_ZONE_SQUARES - TOLERANCE:
            problem = f"has {areas[index]:.3g} squares; the minimum is {MIN_ZONE_SQUARES}"
        elif (
            diagonals[index] > MAX_ZONE_METRES
            and (metres := _measure_diameter(zone)) > MAX_ZONE_METRES + TOLERANCE
        ):
            problem = f"is {metres:.1f} m across; the maximum is {MAX_ZONE_METRES} m"
        if problem:
            yield Violation(
                f"the zone at {labels.format_interior_point(zone)} "
                f"of {labels.format_space_title(space)} {problem}",
                space.id,
            )


def _is_exact_tiling(zones: GeometryArray, outline: shapely.Polygon) -> bool:
    if abs(shapely.area(zones).sum() - outline.area) > TILING_TOLERANCE:
        return False
    return shapely.union_all(zones).symmetric_difference(outline).area <= TILING_TOLERANCE


def _measure_diameter(zone: shapely.Polygon) -> float:
    """Return the greatest distance between two corners of `zone`, in metres."""
    corners = shapely.get_coordinates(zone)
    return float(np.linalg.norm(corners[:, None] - corners, axis=2).max()) * METRES_PER_SQUARE


def find_missing_zones(site_index: SiteIndex) -> Iterator[Violation]:
    for room in (room for suite in site_index.programme.suites for room in suite.rooms):
        plan = site_index.level_by_entity.get(room.id)
        if plan is None or room.id not in plan.space_indices:
            yield Violation(
                f'the programme\'s room "{room.id}" ({room.name}) is not on the map', room.id
            )
            continue
        space = plan.get_space(room.id)
        if (space.purpose, len(space.zones)) != (room.purpose, room.zones):
            yield plan.create_violation(
                f"{labels.format_entity(space)} is a {len(space.zones)}-zone {space.purpose}, "
                f"but the programme has a {room.zones}-zone {room.purpose}",
                space.id,
            )
    placed_counts = Counter(
        space.module for plan in site_index.floors for space in plan.zone_spaces
    )
    for marker, rolled_count in site_index.programme.zones.items():
        if placed_counts[marker] != rolled_count:
            yield Violation(
                f"the zones of module {marker} number {placed_counts[marker]}, "
                f"but {rolled_count} were rolled",
                marker,
            )
