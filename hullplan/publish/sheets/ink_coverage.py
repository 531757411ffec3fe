"""Lighten floors and furniture on a page that a building fills, to keep ink coverage under 10%."""

import math
from collections.abc import Iterable

import shapely
from msgspec.structs import replace

from hullplan.geometry.paths import convert_to_path
from hullplan.geometry.points import Box, Point
from hullplan.model.site import Level
from hullplan.render.drawing import Group
from hullplan.render.painter import ThemePainter
from hullplan.themes import Theme

# Indoor fractions of the page: the maximum without an overlay, and what each overlay offsets.
_MAX_INDOOR_FRACTION, _FRACTION_PER_OVERLAY = 0.3, 0.05
_OVERVIEW_SQUARE_SIZE = 5.5  # points per square, below which furniture is illegible
_ROCK_WEIGHT = 0.33  # the ink of hatched rock relative to a furnished floor
_OVERVIEW_ROCK_OVERLAY_COUNT = 4


def reduce_ink_coverage(
    plan: Iterable[Group], level: Level, theme: Theme, window: Box, square_size: float, paper: Point
) -> list[Group]:
    """Add translucent overlays below the walls, doors and marks of `plan`.

    A crowded overview gets one more, above its walls and doors. A theme with painted terrain gets
    none.
    """
    if theme.grounds:
        return list(plan)
    indoors = shapely.union_all([s.to_polygon() for s in level.spaces if s.kind != "outdoor"])
    shells = [shell.to_polygon() for shell in level.hull if level.is_excavated]
    rock = shapely.union_all(shells).difference(indoors)
    indoor_area, rock_area = (shapely.clip_by_rect(area, *window).area for area in (indoors, rock))
    fraction = (indoor_area + _ROCK_WEIGHT * rock_area) * square_size**2 / math.prod(paper)
    overlay_count = math.ceil((fraction - _MAX_INDOOR_FRACTION) / _FRACTION_PER_OVERLAY)
    is_overview = level.kind == "floor" and square_size < _OVERVIEW_SQUARE_SIZE
    if is_overview:
        overlay_count = max(overlay_count, 2)
    if overlay_count < 1:
        return list(plan)
    painter = ThemePainter(theme)
    indoor_overlay = painter("veil", convert_to_path(indoors))
    rock_overlay = painter("veil", convert_to_path(rock)) if shells else []
    overlays = {"light": (indoor_overlay + rock_overlay) * overlay_count}
    if is_overview:
        # A printer widens the hatching of rock, and partitions, to its smallest dot.
        overlays["light"] += rock_overlay * _OVERVIEW_ROCK_OVERLAY_COUNT
        overlays["doors"] = indoor_overlay if fraction > _MAX_INDOOR_FRACTION else []
    return [replace(layer, items=(*layer.items, *overlays.get(layer.name, ()))) for layer in plan]
