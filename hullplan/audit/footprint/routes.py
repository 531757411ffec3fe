"""Check a building's exits, through routes and loops (C11, C18)."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import shapely

from hullplan.audit import graphs
from hullplan.audit.circulation import count_loops
from hullplan.audit.footprint.modules import COMMAND, HOUSING
from hullplan.audit.shapes import TOLERANCE
from hullplan.audit.site_index import LevelGeometry, SiteIndex, SpaceEdge, Violation, is_airlock
from hullplan.model import labels
from hullplan.model.site import Opening, Space

ZONES_PER_LOOP = 20


def find_missing_exits(site_index: SiteIndex) -> Iterator[Violation]:
    for plan in site_index.floors:
        exits = [door for door in plan.passages if door.is_door and plan.is_exterior_opening(door)]
        served_ids = {side for door in exits for side in door.spaces}
        for room in plan.rooms:
            if (
                is_airlock(room) or room.purpose in ("garage", "hangar")
            ) and room.id not in served_ids:
                yield plan.create_violation(
                    f"{labels.format_entity(room)} has no door to the outside", room.id
                )
        yield from map(plan.prefix_level_id, _find_unconnected_pads(plan, exits))


def _find_unconnected_pads(plan: LevelGeometry, exits: list[Opening]) -> Iterator[Violation]:
    pads = [space for space in plan.level.spaces if space.purpose == "pad"]
    if not pads:
        return
    walkways = plan.get_outlines(s for s in plan.level.spaces if s.purpose == "walkway")
    # Outdoor spaces have no walls, so those that touch are joined.
    tree = shapely.STRtree(walkways)
    component_ids = graphs.label_components(
        range(len(walkways)), tree.query(walkways, "dwithin", TOLERANCE).T.tolist()
    )
    thresholds = np.array([shapely.Point(door.midpoint) for door in exits], object)
    door_components = {
        component_ids[index] for index in tree.query(thresholds, "dwithin", TOLERANCE)[1]
    }
    for pad, outline in zip(pads, plan.get_outlines(pads), strict=True):
        if pad.kind != "outdoor" or outline.intersection(plan.hull).area > TOLERANCE:
            yield Violation(f"{labels.format_entity(pad)} does not lie outside the hull", pad.id)
        if door_components.isdisjoint(
            component_ids[index] for index in tree.query(outline, "dwithin", TOLERANCE)
        ):
            yield Violation(f"{labels.format_entity(pad)} has no walkway to an outer door", pad.id)


def find_private_through_routes(site_index: SiteIndex) -> Iterator[Violation]:
    """Yield a fault for each route that must pass through housing or command.

    With the option `through_command`, command must instead open to two spaces.
    """
    spaces = site_index.floor_spaces
    edges: list[SpaceEdge] = [
        opening.spaces for plan in site_index.floors for opening in plan.passages
    ]
    edges += [(a.space, b.space) for a, b in site_index.list_connector_pairs(site_index.floors)]
    edges += [(None, space.id) for space in spaces.values() if space.kind == "outdoor"]
    neighbours: defaultdict[str | None, dict[str | None, None]] = defaultdict(dict)
    for a, b in edges:
        neighbours[a][b] = neighbours[b][a] = None

    rooms = [space for space in spaces.values() if space.kind == "room"]
    # A user's constraint may route through any room.
    constrained_ids = {
        room.id
        for suite in site_index.programme.suites
        for room in suite.rooms
        if room.adjacent_ids
    }
    housing = {room.id for room in rooms if room.module == HOUSING} - constrained_ids
    command_ids = {room.id for room in rooms if room.purpose == "command"} - constrained_ids
    through_ids = command_ids if site_index.site.brief.through_command else set()
    private = housing | (command_ids - through_ids)

    def find_reachable_ids(closed_ids: set[str]) -> set[str | None]:
        component_ids = graphs.label_components(
            [None, *spaces], (w for w in edges if closed_ids.isdisjoint(w))
        )
        visited_ids = [name for name in component_ids if component_ids[name] == component_ids[None]]
        return {name for visited_id in visited_ids for name in neighbours[visited_id]}

    reachable_ids, ids_avoiding_housing, ids_avoiding_private = map(
        find_reachable_ids, (set(), housing, private)
    )
    suite_of = {room.id: suite for suite in site_index.programme.suites for room in suite.rooms}

    def is_side_room(other: Space, room: Space) -> bool:
        if other.kind != "room" or other.id in private:
            return False
        same_suite = room.id in suite_of and suite_of[room.id] is suite_of.get(other.id)
        return same_suite or (room.purpose == "command" and other.module == COMMAND)

    for room in rooms:
        plan = site_index.level_by_entity[room.id]
        allowed_ids = ids_avoiding_housing if room.module == COMMAND else ids_avoiding_private
        if room.id in reachable_ids and room.id not in allowed_ids:
            yield plan.create_violation(
                f"{labels.format_entity(room)} can be reached only through housing or command",
                room.id,
            )
        if room.id in through_ids:
            exit_count = sum(len(neighbours[name]) > 1 for name in neighbours[room.id])
            if exit_count < 2:
                yield plan.create_violation(
                    f"{labels.format_entity(room)} has exits to {exit_count} spaces, "
                    "but through_command requires 2",
                    room.id,
                )
        if room.id in private:
            adjacent_spaces = [
                None if name is None else spaces[name] for name in neighbours[room.id]
            ]
            adjacent_spaces = [
                other for other in adjacent_spaces if not (other and is_side_room(other, room))
            ]
            if [other and other.kind for other in adjacent_spaces] not in ([], ["corridor"]):
                names = " and ".join(
                    labels.format_space_title(s) if s else "the outside" for s in adjacent_spaces
                )
                yield plan.create_violation(
                    f"{labels.format_entity(room)} opens to {names}, "
                    "but may open only to one corridor and its own side rooms",
                    room.id,
                )


def find_loop_shortage(site_index: SiteIndex) -> Iterator[Violation]:
    programme = site_index.programme
    min_count = 1 if programme.size == "small" else sum(programme.zones.values()) // ZONES_PER_LOOP
    min_count = max(min_count, 1)
    loop_count = sum(map(count_loops, site_index.floors))
    if loop_count < min_count:
        yield Violation(
            f"the site has {loop_count} loops, but its size requires at least {min_count}"
        )
