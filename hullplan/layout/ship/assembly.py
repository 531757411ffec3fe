"""Lay out a ship: align its areas, add one exterior, and build the overview figure."""

import contextlib
import itertools
import math
from collections import Counter

import shapely
from msgspec.structs import replace
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.polygons import (
    buffer_mitred,
    convert_to_ring,
    create_revolved_outline,
    extract_polygons,
    find_largest_polygon,
)
from hullplan.layout.ship.area import AXIS_Y, AreaLayout, DeckLayout, PlacedArea, format_deck_letter
from hullplan.layout.ship.exterior.canvas import (
    ShipCanvas,
    compute_layer_bounds,
    convert_layers_to_parts,
)
from hullplan.layout.ship.exterior.side_view import (
    build_side_outline,
    compute_deck_box,
    draw_side_view,
)
from hullplan.layout.ship.exterior.silhouette import DockClearance, ShipSilhouette
from hullplan.layout.ship.exterior.top_view import add_nose_and_tail, draw_docks, draw_exterior
from hullplan.layout.ship.families import (
    BreadthCurve,
    HullFamily,
    choose_breadth_curve,
    choose_hull_family,
    is_armed,
    is_moored,
    slice_curve,
)
from hullplan.layout.ship.fitted.area_builder import build_fitted_area, estimate_interior_area
from hullplan.layout.ship.lanes.area_builder import build_lane_area
from hullplan.layout.ship.levels import ShipLevelBuilder
from hullplan.layout.ship.requirements import AreaRequirements, build_area_requirements
from hullplan.model.base import create_rng
from hullplan.model.errors import NoFitError
from hullplan.model.programme import Programme
from hullplan.model.ship import DeckBand, Profile, ProfileArea, ProfileLink, ShipExit
from hullplan.model.site import Level

_COUPLING_LENGTH = 3  # squares of structure between one area and the next
_FITTED_SLENDERNESS_FACTOR = 1.05
_MIN_FITTED_BEAM = 5.4


def _build_overview(
    family: HullFamily,
    placed_areas: list[PlacedArea],
    silhouette: ShipSilhouette,
    canvas: ShipCanvas,
    connections: tuple[ProfileLink, ...],
) -> Profile:
    """Return the figure of the whole ship, with its top view and side view."""
    areas = tuple(
        ProfileArea(
            name=placed_area.name,
            outline=convert_to_ring(find_largest_polygon(placed_area.outline)),
            decks=tuple(
                DeckBand(
                    level=deck.id,
                    letter=placed_area.format_deck_letter(number),
                    boxes=tuple(
                        compute_deck_box(
                            part.bounds[0] + 0.5,
                            part.bounds[2] - 0.5,
                            number,
                            placed_area.requirements.deck_count,
                            silhouette,
                        )
                        for part in extract_polygons(placed_area.convert_to_ship_frame(deck.hull))
                    ),
                    rooms=len(deck.rooms),
                )
                for number, deck in sorted(placed_area.layout.decks.items(), reverse=True)
            ),
        )
        for placed_area in placed_areas
    )
    top_layers = canvas.layers + draw_docks(silhouette.clearances, silhouette, canvas.rng)
    area_boxes = [[box for deck in area.decks for box in deck.boxes] for area in areas]
    outline = build_side_outline(area_boxes, silhouette, compute_layer_bounds(top_layers)[2])
    side_canvas = ShipCanvas(canvas.rng, canvas.livery, is_mirrored=False)
    draw_side_view(
        side_canvas, outline, silhouette, has_fin=family.is_mobile and family.name != "freighter"
    )
    return Profile(
        id="profile",
        name="Overview",
        family=family.name,
        above=convert_layers_to_parts(top_layers),
        above_box=compute_layer_bounds(top_layers),
        side=convert_layers_to_parts(side_canvas.layers),
        side_box=compute_layer_bounds(side_canvas.layers),
        side_outline=convert_to_ring(outline),
        areas=areas,
        links=connections,
    )


def lay_out_ship(
    programme: Programme, family_name: str | None, seed: str, as_written: bool = False
) -> tuple[Programme, list[Level], Profile]:
    """Return `programme` with final zone counts, the unfurnished decks, and the overview.

    If `family_name` is None, the hull family is chosen from the ship's type. Vertical links share
    shafts unless `as_written` is true or the fitted layout cannot build the doorways.
    """
    ship = programme.ship
    assert ship
    family = choose_hull_family(ship.type, family_name, create_rng(seed, "hull/family"))
    areas, layouts = build_area_requirements(programme), None
    curve = choose_breadth_curve(family, create_rng(seed, "hull/lines"))
    if ship.exits:
        counts = {ship_exit.direction: ship_exit.area_count for ship_exit in ship.exits}
        fore_count, aft_count = counts.get(1, 0), counts.get(-1, 0)
        curve = _divide_curve(curve, [1] * (fore_count + 1 + aft_count))[fore_count]
    if not as_written:
        with contextlib.suppress(NoFitError):
            layouts = _build_fitted_areas(areas, family, curve, seed)
    programme = replace(programme, ship=replace(ship, has_shared_shafts=layouts is not None))
    layouts = layouts or _build_lane_areas(areas, family, curve, seed)
    placed_areas = _place_areas(list(map(PlacedArea, ship.areas, areas, layouts)))
    programme = _apply_zone_counts(
        programme,
        {k: n for placed_area in placed_areas for k, n in placed_area.layout.zone_counts.items()},
    )
    outline = _add_unmapped_areas(_merge_area_outlines(placed_areas), ship.exits)
    has_engine_room = any(s.rooms[0].purpose == "engine_room" for s in programme.suites)
    silhouette = ShipSilhouette(
        add_nose_and_tail(outline, family, create_rng(seed, "hull/ends")),
        outline.bounds[2],
        [
            b
            for placed_area in placed_areas
            for deck in placed_area.layout.decks.values()
            for b in _find_dock_clearances(placed_area, deck)
        ],
        is_armed=is_armed(ship.type),
        has_drives=(family.is_mobile and has_engine_room) or not is_moored(ship.type),
        is_small=ship.size < 2,
    )
    canvas = draw_exterior(family.name, silhouette, create_rng(seed, "hull/exterior"))
    levels = ShipLevelBuilder(programme, placed_areas, silhouette, canvas.layers, seed)
    return (
        programme,
        levels.levels,
        _build_overview(family, placed_areas, silhouette, canvas, levels.connections),
    )


def _build_fitted_areas(
    areas: list[AreaRequirements], family: HullFamily, curve: BreadthCurve, seed: str
) -> list[AreaLayout]:
    interior_areas = [estimate_interior_area(area) for area in areas]
    slenderness = _choose_slenderness(family, len(areas), seed) * _FITTED_SLENDERNESS_FACTOR
    beam = max(_MIN_FITTED_BEAM, math.sqrt(sum(interior_areas) / slenderness) / 2)
    return [
        build_fitted_area(
            area,
            family,
            area_curve,
            beam,
            _list_level_ids(areas, index),
            f"{seed}/{index}",
        )
        for index, (area, area_curve) in enumerate(
            zip(areas, _divide_curve(curve, interior_areas), strict=True)
        )
    ]


def _build_lane_areas(
    areas: list[AreaRequirements], family: HullFamily, curve: BreadthCurve, seed: str
) -> list[AreaLayout]:
    floor_areas = [area.max_deck_area for area in areas]
    max_deck_rooms = max(max(Counter(d.deck for d in area.rooms).values()) for area in areas)
    min_beam = 3.6 if max_deck_rooms < 4 else 5 if max_deck_rooms < 5 else 5.9
    beam = math.sqrt(sum(floor_areas) / _choose_slenderness(family, len(areas), seed)) / 2
    beam = min(9, max(2.2 if len(areas[0].rooms) < 3 else min_beam, beam))
    return [
        build_lane_area(
            area, area_curve, beam, area.has_bow, _list_level_ids(areas, index), f"{seed}/{index}"
        )
        for index, (area, area_curve) in enumerate(
            zip(areas, _divide_curve(curve, floor_areas), strict=True)
        )
    ]


def _choose_slenderness(family: HullFamily, area_count: int, seed: str) -> float:
    variation = create_rng(seed, "hull/slenderness").uniform(0.85, 1.15)
    return family.slenderness * variation * math.pow(area_count, 0.6)


def _divide_curve(curve: BreadthCurve, weights: list[float]) -> list[BreadthCurve]:
    """Divide `curve` in proportion to `weights`, from the bow."""
    fractions = [1 - total / sum(weights) for total in itertools.accumulate([0.0, *weights])]
    return [slice_curve(curve, start, stop) for stop, start in itertools.pairwise(fractions)]


def _list_level_ids(areas: list[AreaRequirements], index: int) -> list[str]:
    """Return the level id of each deck of `areas[index]`, from the bottom."""
    area, prefix = areas[index], f"area-{index + 1}-" if len(areas) > 1 else ""
    return [f"{prefix}deck-{format_deck_letter(area, n).lower()}" for n in range(area.deck_count)]


def _place_areas(placed_areas: list[PlacedArea]) -> list[PlacedArea]:
    """Set the position of each of `placed_areas` along the ship. The first is at the bow."""
    next_x = 0
    for placed_area in reversed(placed_areas):
        left, _, right, _ = placed_area.outline.bounds
        placed_area.x_offset = next_x - round(left)
        next_x = round(right) + placed_area.x_offset + _COUPLING_LENGTH
    return placed_areas


def _apply_zone_counts(programme: Programme, zone_counts: dict[str, int]) -> Programme:
    """Return `programme` with the per-room `zone_counts` and updated module totals."""
    suites = tuple(
        replace(
            suite, rooms=tuple(replace(room, zones=zone_counts[room.id]) for room in suite.rooms)
        )
        for suite in programme.suites
    )
    module_counts = Counter[str]()
    for suite in suites:
        module_counts[suite.module] += sum(room.zones for room in suite.rooms)
    return replace(
        programme, suites=suites, zones={key: module_counts[key] for key in programme.zones}
    )


def _merge_area_outlines(placed_areas: list[PlacedArea]) -> BaseGeometry:
    """Return one top-view outline of all areas and the couplings between them."""
    outlines = [placed_area.outline for placed_area in placed_areas]
    couplings = []
    for fore, aft in itertools.pairwise(outlines):
        clip_box = shapely.box(aft.bounds[2] - 5, -99, fore.bounds[0] + 5, 99)
        couplings.append(buffer_mitred(((fore | aft) & clip_box).convex_hull, -0.8))
    return shapely.Polygon(
        find_largest_polygon(shapely.union_all(outlines + couplings)).exterior
    ).simplify(0.02)


def _add_unmapped_areas(outline: BaseGeometry, exits: tuple[ShipExit, ...]) -> BaseGeometry:
    """Return `outline` extended by the length of the areas beyond `exits`."""
    left, _, right, beam = outline.bounds
    for ship_exit in exits:
        x = right if ship_exit.direction > 0 else left
        length = ship_exit.direction * ship_exit.area_count * (right - left)
        half_breadth = (outline & shapely.box(x - 3, 0, x + 3, beam)).bounds[3]
        profile = [(-2 / abs(length), half_breadth - 1), (0.3, beam), (0.7, beam), (1, 0.6 * beam)]
        outline |= create_revolved_outline([(x + t * length, y) for t, y in profile])
    return outline


def _find_dock_clearances(placed_area: PlacedArea, deck: DeckLayout) -> list[DockClearance]:
    """Return the hull spans that the outer doors, escape pods and weapons of `deck` need clear."""
    clearances, hull = [], placed_area.convert_to_ship_frame(deck.hull)
    for builder in deck.rooms.values():
        left, top, right, bottom = placed_area.convert_to_ship_frame(builder.polygon).bounds
        if builder.purpose in ("escape", "weapons_bay") and not builder.exit_direction:
            wall_y = top if -top > bottom else bottom
            if not hull.intersects(shapely.Point((left + right) / 2, abs(wall_y) + 2)):
                clearances.append(
                    DockClearance(builder.purpose, deck.id, left + 0.5, right - 0.5, wall_y)
                )
        for gap, other in deck.openings.doors[builder]:
            if other is None:
                x, y = gap.start[0] + placed_area.x_offset, gap.start[1] - AXIS_Y
                clearances.append(DockClearance("door", deck.id, x, x + gap.length, y))
    return clearances
