"""The edit policy of a station."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import shapely
from msgspec.structs import replace

from hullplan.editor.policy import EditPolicy
from hullplan.geometry.points import Point
from hullplan.model.programme import Programme
from hullplan.model.site import Level, Site, Space
from hullplan.model.station import DOCK_KIND_BY_PURPOSE, DockPort, Elevation, RoomIds, SpireTier
from hullplan.model.symbol import Symbol
from hullplan.rules.settlement.station import get_module_names

_BRIDGE_HALF_WIDTH = 1.6  # squares, with its hull


class _Storey(NamedTuple):
    """The part of one deck that belongs to one spire."""

    level: Level
    rooms: list[Space]
    shape: shapely.Polygon


class StationEditPolicy(EditPolicy):
    """Keeps the spire stacks and the elevation in step with the decks."""

    def update_figures(self, site: Site, symbols: Mapping[str, Symbol]) -> Site:
        figures = (
            _update_elevation(figure, site) if isinstance(figure, Elevation) else figure
            for figure in site.figures
        )
        return replace(site, figures=tuple(figures))

    def can_have_no_rooms(self, level: Level) -> bool:
        """Return whether `level` is a deck, which remains a landing of its spire."""
        return level.kind == "floor" and not level.area

    def register_room(self, programme: Programme, room_id: str, neighbour_id: str) -> Programme:
        return _update_stacks(
            programme, lambda ids: (*ids, room_id) if neighbour_id in ids else ids
        )

    def unregister_room(self, programme: Programme, room_id: str) -> Programme:
        return _update_stacks(
            programme, lambda ids: tuple(other_id for other_id in ids if other_id != room_id)
        )


def _update_stacks(programme: Programme, transform: Callable[[RoomIds], RoomIds]) -> Programme:
    """Apply `transform` to the room ids of each storey, and remove empty storeys and stacks."""
    spires = programme.spires
    assert spires
    new_stacks = (
        replace(stack, levels=tuple(filter(None, map(transform, stack.levels))))
        for stack in spires.stacks
    )
    stacks = tuple(stack for stack in new_stacks if stack.levels)
    # The decks keep a spire that has lost all its rooms, but a new layout does not.
    arrangement = spires.arrangement if len(stacks) == len(spires.stacks) else None
    orbital = transform(spires.orbital)
    return replace(
        programme, spires=replace(spires, stacks=stacks, orbital=orbital, arrangement=arrangement)
    )


def _list_storeys(site: Site, centre: Point) -> list[_Storey]:
    """Return the storeys of the spire at `centre`, lowest first, without their bridges."""
    storeys = []
    decks = (level for level in site.levels if level.kind == "floor" and not level.area)
    for deck in sorted(decks, key=lambda level: level.height):
        cores = deck.compute_hull_shape().buffer(-_BRIDGE_HALF_WIDTH, join_style="mitre")
        for core in shapely.get_parts(cores):
            shape = core.buffer(_BRIDGE_HALF_WIDTH, join_style="mitre")
            if shapely.contains_xy(shape, *centre):
                rooms = [
                    space
                    for space in deck.spaces
                    if space.kind == "room"
                    and shape.contains(space.to_polygon().point_on_surface())
                ]
                storeys.append(_Storey(deck, rooms, shape))
    return storeys


def _update_elevation(figure: Elevation, site: Site) -> Elevation:
    orbital = next((lv for lv in site.levels if lv.area and lv.kind == "floor"), None)
    towers = []
    for tower in figure.towers:
        storeys = _list_storeys(site, tower.position)
        purposes = {room.purpose for storey in storeys for room in storey.rooms}
        pairs = zip(tower.tiers, storeys, strict=False)
        tiers = tuple(_update_tier(tier, s.level, s.rooms, s.shape) for tier, s in pairs)
        has_reactor, has_command = "power" in purposes, "command" in purposes
        towers.append(
            replace(tower, tiers=tiers, reactor=has_reactor, command=has_command)
            if tiers
            else tower
        )
    outpost = figure.orbital
    if outpost and orbital:
        rooms = [space for space in orbital.spaces if space.kind == "room"]
        outpost = _update_tier(outpost, orbital, rooms, orbital.hull[0].to_polygon())
    names = get_module_names(site.programme)
    return replace(figure, towers=tuple(towers), orbital=outpost, names=names)


def _update_tier(
    tier: SpireTier, level: Level, rooms: list[Space], shape: shapely.Polygon
) -> SpireTier:
    """Return `tier` with the modules of `rooms` and a port on each side with an outer door."""
    room_modules = [room.module for room in rooms if room.module != "service"]
    modules = dict.fromkeys([*(m for m in tier.modules if m in room_modules), *room_modules])
    ids, centre = {room.id for room in rooms}, shape.centroid
    port_by_side = {}
    for door in level.openings:
        if door.is_door and door.spaces[1] is None and door.spaces[0] in ids:
            (x, y), is_vertical = door.midpoint, door.endpoints[0][0] == door.endpoints[1][0]
            side = (1 if x > centre.x else 3) if is_vertical else (2 if y > centre.y else 0)
            port_by_side[side] = DockPort("bay" if door.kind == "bay" else "airlock", side)  # type: ignore[arg-type]
    has_pods = any(DOCK_KIND_BY_PURPOSE.get(room.purpose) == "pods" for room in rooms)
    retained_ports = [
        port
        for port in tier.ports
        if (has_pods if port.kind == "pods" else port.side in port_by_side)
    ]
    new_ports = [
        port
        for side, port in port_by_side.items()
        if all(old_port.side != side for old_port in retained_ports)
    ]
    return replace(tier, modules=tuple(modules), ports=(*retained_ports, *new_ports))
