"""Check the placement of a station's berths, modules and service deck (C11, C16, C23)."""

from collections.abc import Iterator

import numpy as np
import shapely

from hullplan.audit import graphs, shapes
from hullplan.audit.footprint.modules import COMMAND, GREEN, HOUSING, format_security_fault
from hullplan.audit.site_index import LevelGeometry, SiteIndex, Violation
from hullplan.audit.spire.stacks import detect_spires
from hullplan.model import labels
from hullplan.model.site import Space
from hullplan.model.station import DOCK_KIND_BY_PURPOSE, PURPOSES_OVER_SERVICE_DECK

AIRLOCK_CLEARANCE = 3  # squares of vacuum outside an airlock
HULL_THICKNESS = 0.6


def find_blocked_berths(site_index: SiteIndex) -> Iterator[Violation]:
    for plan in site_index.floors:
        for room in (room for room in plan.rooms if room.purpose in DOCK_KIND_BY_PURPOSE):
            kind = DOCK_KIND_BY_PURPOSE[room.purpose]
            if kind == "pods":
                walls = shapes.extract_segments(shapely.segmentize(room.to_polygon().exterior, 2))
            else:
                doors = [o.endpoints for o in plan.passages if o.spaces == (room.id, None)]
                walls = np.array(doors, float).reshape(-1, 4)
            clearance = AIRLOCK_CLEARANCE if kind == "airlock" else max(plan.level.frame)
            if not len(walls):
                yield plan.create_violation(
                    f"{labels.format_entity(room)} has no door to the outside", room.id
                )
            elif not any(_has_clear_approach(plan, room, wall, clearance) for wall in walls):
                yield plan.create_violation(
                    f"{labels.format_entity(room)} has no clear space beyond it", room.id
                )


def _has_clear_approach(
    plan: LevelGeometry, room: Space, wall: np.ndarray, clearance: float
) -> bool:
    a, b = wall[:2], wall[2:]
    normal = (b - a)[::-1] * (1, -1) / np.hypot(*(b - a))
    if shapely.contains_xy(room.to_polygon(), *((a + b) / 2 + normal * 0.1)):
        normal = -normal
    lane = shapely.Polygon(
        [
            a + normal * HULL_THICKNESS,
            b + normal * HULL_THICKNESS,
            b + normal * clearance,
            a + normal * clearance,
        ]
    )
    return not plan.hull.intersects(lane)


def find_misplaced_modules(site_index: SiteIndex) -> Iterator[Violation]:
    spires = (
        [] if site_index.programme.constraints else detect_spires(site_index)
    )  # constraints take priority
    zones = site_index.programme.zones
    other_zone_count = sum(n for marker, n in zones.items() if marker not in (HOUSING, COMMAND))
    for spire in spires:
        modules = [{room.module for room in storey.rooms} for storey in spire]
        for height, (storey, level_modules) in enumerate(zip(spire, modules, strict=True)):
            if "PS" in level_modules and not all(
                "PS" in lower_modules for lower_modules in modules[:height]
            ):
                yield storey.geometry.create_violation(
                    "the power supply is not at the foot of its spire"
                )
            if COMMAND in level_modules and not all(
                COMMAND in upper_modules for upper_modules in modules[height:]
            ):
                yield storey.geometry.create_violation("command is not at the top of its spire")
            # A very small station has nothing else to fill the power plant's level with.
            is_avoidable = other_zone_count - zones.get("MH", 0) >= sum(
                s.zone_count for s in spire[: height + 1]
            )
            if {"PS", HOUSING} <= level_modules and is_avoidable:
                yield storey.geometry.create_violation(
                    "housing shares a level with the power supply"
                )


def find_service_deck_faults(site_index: SiteIndex) -> Iterator[Violation]:
    decks = site_index.filter_levels("basement")
    if len(decks) != site_index.programme.basement:
        yield Violation(
            f"there are {len(decks)} service decks, not {site_index.programme.basement:d}"
        )
    for deck in decks:
        if any(floor.level.height <= deck.level.height for floor in site_index.floors):
            yield deck.create_violation("it is not below the lowest deck")
        spaces = list(deck.level.spaces)
        component_ids = graphs.label_components(
            [None, *deck.space_indices], (o.spaces for o in deck.passages)
        )
        for space in graphs.find_disconnected_nodes(
            spaces, [component_ids[space.id] for space in spaces]
        ):
            yield deck.create_violation(
                f"{labels.format_entity(space)} is cut off from the rest of this level", space.id
            )
        for floor in site_index.floors:
            yield from map(
                floor.prefix_level_id, _find_service_shaft_faults(site_index, floor, deck)
            )


def _find_service_shaft_faults(
    site_index: SiteIndex, floor: LevelGeometry, deck: LevelGeometry
) -> Iterator[Violation]:
    hatches = site_index.find_connectors_to(floor, "hatch", "basement")
    for hatch in hatches:
        if hatch.security != GREEN:
            yield Violation(
                format_security_fault(
                    floor.describe_entity(hatch), hatch.security, GREEN, "all floor hatches"
                ),
                hatch.id,
            )
    for room in (room for room in floor.rooms if room.purpose in PURPOSES_OVER_SERVICE_DECK):
        lower_rooms = [
            deck.get_space(site_index.connectors[name].space)
            for hatch in hatches
            if hatch.space == room.id
            for name in hatch.destination_ids
            if site_index.level_by_entity[name] is deck
        ]
        if not lower_rooms:
            yield Violation(
                f"{labels.format_entity(room)} has no shaft to the service deck", room.id
            )
        elif max(lower_room.security for lower_room in lower_rooms) < room.security:
            yield Violation(
                f"{labels.format_entity(room)} is more secure "
                "than the room at the foot of its shaft",
                room.id,
            )
