"""A second line of attack for a furnished hall in which a token can pass round nothing."""

import math
import random

import numpy as np
import shapely

from hullplan.furnish.halls.designs import HallDesign
from hullplan.furnish.halls.survey import HallSurvey
from hullplan.furnish.placement.floor import SymbolPlacement, expand_piece
from hullplan.furnish.placement.room import RoomFurnisher
from hullplan.model.site import Prop

MAX_REMOVED_FRACTION = 0.1  # of the floor, under the props that are removed
_MAX_RING_DISTANCE = 3
_FALLBACK_PIECE = "crate"


def place_island(
    furnisher: RoomFurnisher, survey: HallSurvey, design: HallDesign, rng: random.Random
) -> list[SymbolPlacement]:
    """Return one solid piece on the most central square with free floor all round it, or []."""
    grid, features, stride = survey.grid, survey.space.features, survey.grid.stride
    free_mask = survey.find_reachable_squares(features)
    free_mask &= ~grid.rasterize_shapes([feature.to_geometry() for feature in features])
    rows_mask = free_mask & free_mask << 1 & free_mask >> 1
    centres_mask = rows_mask & rows_mask << stride & rows_mask >> stride
    centres_mask &= ~(survey.prop_mask | survey.connector_mask | survey.approach_mask)
    names = furnisher.kits.expand_choices(f"{design.cover}>{_FALLBACK_PIECE}", furnisher.use, rng)
    pieces = map(furnisher.kits.get_piece, names)
    piece = next((p for p in pieces if p.solid_boxes and max(p.width, p.depth) <= 1), None)
    if not (centres_mask and piece):
        return []
    x, y = min(grid.list_squares(centres_mask), key=lambda s: math.dist(s, grid.bounds.centre))
    return expand_piece(piece, (x + 0.5, y + 0.5), 0, False, rng)


def find_loop_blockers(survey: HallSurvey) -> list[Prop]:
    """Return the least furniture whose removal opens a ring of floor round another prop, or []."""
    grid, stride = survey.grid, survey.grid.stride
    floor_mask = survey.interior_mask & ~survey.rasterize_obstacles(survey.space.features)
    indices = np.flatnonzero(survey.is_solid).tolist()
    masks = {index: grid.rasterize_shapes(survey.footprints[[index]]) for index in indices}
    areas = shapely.area(survey.footprints)
    candidates = []
    for index, mask in masks.items():
        for _ in range(_MAX_RING_DISTANCE):
            rows_mask = mask | mask << 1 | mask >> 1
            ring_mask = (rows_mask | rows_mask << stride | rows_mask >> stride) & ~mask
            blockers = [other for other in indices if masks[other] & ring_mask]
            is_essential = any(
                survey.symbols[survey.props[other].symbol].beds
                or areas[other] > max(areas[index], 2)
                for other in blockers
            )
            if blockers and not is_essential and not ring_mask & ~floor_mask:
                candidates.append((areas[blockers].sum(), blockers))
            mask |= ring_mask
    max_area = MAX_REMOVED_FRACTION * floor_mask.bit_count()
    for area, blockers in sorted(candidates):
        removed_props = [survey.props[index] for index in blockers]
        remaining_props = [prop for prop in survey.props if prop not in removed_props]
        is_minor = area <= max_area and 2 * len(blockers) <= len(indices)
        if is_minor and survey.copy_with(remaining_props).count_loops():
            return removed_props
    return []
