"""Check that the map has exactly the programme's links (S7 to S13, S18, S19)."""

from collections import defaultdict
from collections.abc import Iterator

import shapely

from hullplan.audit import graphs
from hullplan.audit.shapes import TOLERANCE
from hullplan.audit.site_index import LevelGeometry, SiteIndex, Violation
from hullplan.model import labels
from hullplan.model.ship import Ship, ShipLink
from hullplan.model.site import Connector

MAX_SHAFTS_PER_DECK = 4

_CONNECTOR_KINDS_BY_LINK = {
    "stairwell": ("stair",),
    "hatchway": ("ladder", "hatch"),
    "elevator": ("lift",),
}


def _get_ship(site_index: SiteIndex) -> Ship:
    return site_index.programme.ship or Ship(type="", size=0, areas=(), berths=(), links=())


def _get_room_level(site_index: SiteIndex, room: str) -> LevelGeometry | None:
    plan = site_index.level_by_entity.get(room)
    return plan if plan and room in plan.space_indices else None


def find_deck_faults(site_index: SiteIndex) -> Iterator[Violation]:
    if not site_index.programme.ship:
        yield Violation("the programme of a hull has no ship")
    areas: dict[int, str] = {}
    for berth in _get_ship(site_index).berths:
        if plan := _get_room_level(site_index, berth.room):
            room, level = labels.format_space_title(plan.get_space(berth.room)), plan.level
            if level.height != berth.deck:
                yield plan.create_violation(
                    f"{room} is at height {level.height:g}, not {berth.deck}", berth.room
                )
            if areas.setdefault(berth.area, level.area) != level.area:
                yield plan.create_violation(
                    f"{room} is separated from the rest of area {berth.area + 1}", berth.room
                )


def find_missing_links(site_index: SiteIndex) -> Iterator[Violation]:
    networks_by_level = {plan: _find_corridor_networks(plan) for plan in site_index.floors}
    is_shared = _get_ship(site_index).has_shared_shafts
    for link in _get_ship(site_index).links:
        (a, b), (source_level, target_level) = (
            link.rooms,
            (_get_room_level(site_index, room) for room in link.rooms),
        )
        if not (
            source_level
            and target_level
            and {source_level, target_level} <= networks_by_level.keys()
        ):
            yield Violation(
                f'the {link.kind} from "{a}" to "{b}" joins a room that is on no deck', a, b
            )
            continue
        if (
            source_level.level.area != target_level.level.area
            or link.kind in _CONNECTOR_KINDS_BY_LINK
        ):
            # A shared shaft is reached by corridors and landings, but through no third room.
            approaches = [
                {room, *networks_by_level[plan][room]} if is_shared else {room}
                for room, plan in ((a, source_level), (b, target_level))
            ]
            is_linked = _has_link_connectors(
                site_index, link, source_level, target_level, approaches
            )
        elif link.kind == "doorway":
            is_linked = any(o.is_door and set(o.spaces) == {a, b} for o in source_level.passages)
        else:
            is_linked = bool(
                networks_by_level[source_level][a] & networks_by_level[source_level][b]
            )
        if not is_linked:
            route_label = (
                f"{labels.format_space_title(source_level.get_space(a))} "
                f"to {labels.format_space_title(target_level.get_space(b))}"
            )
            yield source_level.create_violation(f"no {link.kind} leads from {route_label}", a, b)


def _find_corridor_networks(plan: LevelGeometry) -> defaultdict[str | None, set[str]]:
    """Return, for each room id, the ids of the corridors that it reaches through no other room."""
    corridors = [space.id for space in plan.level.spaces if space.kind == "corridor"]
    pairs = [(a, b) for a, b in (opening.spaces for opening in plan.passages) if b]
    component_ids = graphs.label_components(
        corridors, [(a, b) for a, b in pairs if {a, b} <= set(corridors)]
    )
    networks: defaultdict[str | None, set[str]] = defaultdict(set)
    for a, b in pairs:
        for room, corridor in ((a, b), (b, a)):
            if corridor in component_ids and room not in component_ids:
                networks[room].update(
                    c for c in corridors if component_ids[c] == component_ids[corridor]
                )
    return networks


def _has_link_connectors(
    site_index: SiteIndex,
    link: ShipLink,
    source_level: LevelGeometry,
    target_level: LevelGeometry,
    approaches: list[set[str]],
) -> bool:
    """Return whether a pair of public, labelled connectors implements `link`.

    `approaches` holds the ids of the spaces in which each end may lie. The general rules check
    alignment and the return link.
    """
    kinds = _CONNECTOR_KINDS_BY_LINK.get(link.kind, ("passage",))
    rise = abs(source_level.level.height - target_level.level.height)
    if source_level.level.area == target_level.level.area and rise != 1 and link.kind != "elevator":
        return False
    return any(
        connector.space in approaches[0]
        and partner.space in approaches[1]
        and all(
            member.kind in kinds and member.label and not member.secret
            for member in (connector, partner)
        )
        for connector in source_level.level.connectors
        for partner in (site_index.connectors[name] for name in connector.destination_ids)
    )


def find_extra_links(site_index: SiteIndex) -> Iterator[Violation]:
    kinds = {frozenset(link.rooms): link.kind for link in _get_ship(site_index).links}
    is_shared = _get_ship(site_index).has_shared_shafts
    area_by_room = {berth.room: berth.area for berth in _get_ship(site_index).berths}
    corridor_room_ids = {
        room
        for pair, kind in kinds.items()
        if kind == "corridor"
        or (is_shared and (kind != "doorway" or len(set(map(area_by_room.get, pair))) > 1))
        for room in pair
    }
    for plan in site_index.floors:
        for opening in plan.passages:
            rooms = [side.id for side in plan.get_adjacent_spaces(opening) if side.kind == "room"]
            is_corridor_door = len(rooms) == 1 and opening.spaces[1] is not None
            if (len(rooms) == 2 and kinds.get(frozenset(rooms)) != "doorway") or (
                is_corridor_door and rooms[0] not in corridor_room_ids
            ):
                yield plan.create_violation(
                    f"{plan.describe_entity(opening)} matches no link", opening.id
                )
    for connector, partner in site_index.list_connector_pairs(site_index.floors):
        spaces = frozenset((connector.space, partner.space))
        is_shared_shaft = is_shared and spaces.isdisjoint(area_by_room)
        if connector.id < partner.id and spaces not in kinds and not is_shared_shaft:
            yield site_index.level_by_entity[connector.id].create_violation(
                f"{labels.format_entity(connector)} matches no link", connector.id
            )


def find_landing_faults(site_index: SiteIndex) -> Iterator[Violation]:
    """Where links share shafts, yield a fault for one that ends in a room, or for too many."""
    if not _get_ship(site_index).has_shared_shafts:
        return
    ends = {connector.id for connector, _ in site_index.list_connector_pairs(site_index.floors)}
    for plan in site_index.floors:
        shafts = [
            connector
            for connector in plan.level.connectors
            if connector.id in ends
            and connector.kind != "passage"
            and connector.origin == "generated"
        ]
        for shaft in shafts:
            if plan.get_space(shaft.space).kind == "room":
                yield plan.create_violation(
                    f"{plan.describe_entity(shaft)} has no landing", shaft.id
                )
        if len(shafts) > MAX_SHAFTS_PER_DECK:
            yield plan.create_violation(
                f"the deck has {len(shafts)} shafts; the maximum is {MAX_SHAFTS_PER_DECK}"
            )


def find_blocked_shafts(site_index: SiteIndex) -> Iterator[Violation]:
    """Yield a fault for each connector in front of a door, and each obstructed lift shaft."""
    for connector, partner in site_index.list_connector_pairs(site_index.floors):
        plan, other = (
            site_index.level_by_entity[connector.id],
            site_index.level_by_entity[partner.id],
        )
        for door in (door for door in plan.passages if connector.space in door.spaces):
            door_clearance = shapely.LineString(door.endpoints).buffer(1, cap_style="flat")
            if door_clearance.intersection(connector.to_polygon()).area > TOLERANCE:
                yield plan.create_violation(
                    f"{plan.describe_entity(connector)} stands "
                    f"in front of {labels.format_entity(door)}",
                    connector.id,
                    door.id,
                )
        for middle_level in site_index.floors:
            level = middle_level.level
            same_area = plan.level.area == level.area == other.level.area
            if same_area and plan.level.height < level.height < other.level.height:
                yield from map(
                    middle_level.prefix_level_id, _find_shaft_obstructions(middle_level, connector)
                )


def _find_shaft_obstructions(plan: LevelGeometry, lift: Connector) -> Iterator[Violation]:
    overlap_areas = shapely.area(shapely.intersection(plan.outlines, lift.to_polygon()))
    landing_ids = {stop.space for stop in plan.level.connectors if stop.id in lift.destination_ids}
    for space, area in zip(plan.level.spaces, overlap_areas, strict=True):
        if area > TOLERANCE and space.id not in landing_ids:
            yield Violation(
                f"{labels.format_entity(lift)} passes through {labels.format_space_title(space)}",
                lift.id,
                space.id,
            )
    if not plan.hull.covers(lift.to_polygon()):
        yield Violation(f"{labels.format_entity(lift)} passes outside the hull", lift.id)
