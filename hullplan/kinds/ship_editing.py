"""The edit policy of a ship, which derives its berths, links and figures from its decks."""

import itertools
import math
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from hullplan.editor.policy import EditPolicy, ExteriorAccess
from hullplan.geometry.graph import KeyedGraph
from hullplan.model.base import SecurityLevel
from hullplan.model.ship import (
    LinkDiagram,
    LinkKind,
    Profile,
    ProfileLink,
    Ship,
    ShipBerth,
    ShipLink,
)
from hullplan.model.site import AnyFigure, Connector, Level, Site
from hullplan.model.symbol import Symbol
from hullplan.model.view import find_hidden_spaces
from hullplan.rules.room_types import RoomType, load_room_types
from hullplan.rules.ship import build_link_diagram

_LINK_KIND_BY_CONNECTOR: dict[str, LinkKind] = {
    "stair": "stairwell",
    "ladder": "hatchway",
    "hatch": "hatchway",
    "lift": "elevator",
}
_RoomPair = frozenset[str]
_DeckConnector = tuple[Level, Connector]


class ShipEditPolicy(EditPolicy):
    """Takes room attributes from the ship tables, and lets links between decks be removed."""

    allows_corridor_hatches = False  # a link joins two rooms

    def update_figures(self, site: Site, symbols: Mapping[str, Symbol]) -> Site:
        ship = site.programme.ship
        assert ship
        decks = [level for level in site.levels if level.kind == "floor"]
        shafts = dict(_iter_shafts(decks))
        ship = replace(
            ship, berths=_compute_berths(ship, decks), links=_compute_links(ship, decks, shafts)
        )
        site = replace(site, programme=replace(site.programme, ship=ship))

        def update_figure(figure: AnyFigure) -> AnyFigure:
            if isinstance(figure, LinkDiagram):
                return build_link_diagram(site.programme)
            if isinstance(figure, Profile):
                return _update_profile(figure, site, shafts)
            return figure

        return replace(site, figures=tuple(map(update_figure, site.figures)))

    def list_modules(self, purpose: str, current_module: str) -> list[str]:
        return [room_type.marker for room_type in _find_room_types(purpose)]

    def get_default_security(self, module: str, purpose: str) -> SecurityLevel:
        return next((room_type.security for room_type in _find_room_types(purpose)), 1)

    def get_required_access(self, purpose: str) -> ExteriorAccess:
        return next((room_type.access for room_type in _find_room_types(purpose)), "inner")

    def can_remove_connector(self, level: Level, connector: Connector) -> bool:
        is_hatchway = connector.kind == "ladder" and level.kind == "floor"
        return is_hatchway or super().can_remove_connector(level, connector)

    def can_remove_with_room(self, connector: Connector) -> bool:
        return True


def _find_room_types(purpose: str) -> list[RoomType]:
    return [room_type for room_type in load_room_types().values() if room_type.purpose == purpose]


def _compute_berths(ship: Ship, decks: list[Level]) -> tuple[ShipBerth, ...]:
    deck_by_room = {
        space.id: deck for deck in decks for space in deck.spaces if space.kind == "room"
    }
    berths = {berth.room: berth for berth in ship.berths if berth.room in deck_by_room}
    for room, deck in deck_by_room.items():
        area = ship.areas.index(deck.area) if deck.area in ship.areas else 0
        berths.setdefault(room, ShipBerth(room=room, area=area, deck=round(deck.height)))
    return tuple(berths.values())


def _iter_shafts(
    decks: list[Level],
) -> Iterator[tuple[tuple[str, str], tuple[_DeckConnector, _DeckConnector]]]:
    """Yield each connection between decks, once in each direction, keyed by its room ids."""
    connectors = {
        connector.id: (deck, connector) for deck in decks for connector in deck.connectors
    }
    for near in connectors.values():
        for far in (
            connectors[connector_id]
            for connector_id in near[1].destination_ids
            if connector_id in connectors
        ):
            yield (near[1].space, far[1].space), (near, far)


def _compute_links(
    ship: Ship,
    decks: list[Level],
    shafts: dict[tuple[str, str], tuple[_DeckConnector, _DeckConnector]],
) -> tuple[ShipLink, ...]:
    """Return the existing links that `decks` still have, followed by the new ones."""
    room_positions = {s.id: s.outline[0] for deck in decks for s in deck.spaces if s.kind == "room"}
    corridors = {s.id: None for deck in decks for s in deck.spaces if s.kind == "corridor"}
    connections = [
        (a, b)
        for deck in decks
        for o in deck.openings
        for a, b in [o.spaces]
        if b and o.kind != "window"
    ]
    graph = KeyedGraph(corridors, [pair for pair in connections if corridors.keys() >= set(pair)])
    network = {node: index for index, nodes in enumerate(graph.find_components()) for node in nodes}
    networks_by_room: dict[str, set[int]] = {room: set() for room in room_positions}
    for room, corridor in connections + [connection[::-1] for connection in connections]:
        if room in room_positions and corridor in network:
            networks_by_room[room].add(network[corridor])

    old_links = {frozenset(link.rooms): link for link in ship.links}
    new_links: dict[_RoomPair, ShipLink] = {}

    def add_link(a: str, b: str, kind: LinkKind | None) -> None:
        old_link = old_links.get(pair := frozenset((a, b)))
        is_unchanged = old_link and kind in (None, old_link.kind)
        new_links.setdefault(
            pair,
            old_link
            if old_link and is_unchanged
            else ShipLink(rooms=(a, b), kind=kind or "doorway"),
        )

    shared_routes = set()
    for (a, b), ((_, connector), _) in shafts.items():
        kind = _LINK_KIND_BY_CONNECTOR.get(connector.kind)
        if a in room_positions and b in room_positions:
            add_link(a, b, kind)
        elif a in network and b in network:
            shared_routes.add((network[a], network[b], kind))
    # A link through a shared shaft holds while both of its rooms open on that shaft's corridors.
    shaft_room_ids: set[str] = set()
    for link in ship.links:
        a, b = link.rooms
        kind = None if link.kind in ("doorway", "corridor") else link.kind
        routes = itertools.product(networks_by_room.get(a, ()), networks_by_room.get(b, ()), [kind])
        if not shared_routes.isdisjoint(routes):
            add_link(a, b, link.kind)
            shaft_room_ids.update(link.rooms)
    for a, b in connections:
        if a in room_positions and b in room_positions:
            add_link(a, b, "doorway")
    for a, b in (link.rooms for link in ship.links if link.kind == "corridor"):
        if networks_by_room.get(a, set()) & networks_by_room.get(b, set()):
            add_link(a, b, "corridor")
    for room, networks in networks_by_room.items():
        corridor_links = (link for link in new_links.values() if link.kind == "corridor")
        if room not in shaft_room_ids and not any(room in link.rooms for link in corridor_links):
            candidates = [
                other
                for other in networks_by_room
                if other != room
                and networks & networks_by_room[other]
                and frozenset((room, other)) not in new_links
            ]
            if candidates:
                add_link(
                    min(
                        candidates, key=lambda m: math.dist(room_positions[m], room_positions[room])
                    ),
                    room,
                    "corridor",
                )
    order = {pair: index for index, pair in enumerate(old_links)}
    return tuple(
        new_links[pair] for pair in sorted(new_links, key=lambda p: order.get(p, len(order)))
    )


def _update_profile(
    profile: Profile,
    site: Site,
    shafts: dict[tuple[str, str], tuple[_DeckConnector, _DeckConnector]],
) -> Profile:
    levels, hidden_ids = {level.id: level for level in site.levels}, find_hidden_spaces(site)
    x_offsets: dict[str, int] = {}
    areas = []
    for area in profile.areas:
        decks = [levels[band.level] for band in area.decks]
        stern = min(x for deck in decks for shell in deck.hull for x, _ in shell.outline)
        x_offsets |= {deck.id: round(min(x for x, _ in area.outline) - stern) for deck in decks}
        # Players see the overview too, so it does not count secret rooms.
        bands = (
            replace(
                band, rooms=sum(s.kind == "room" and s.id not in hidden_ids for s in deck.spaces)
            )
            for band, deck in zip(area.decks, decks, strict=True)
        )
        areas.append(replace(area, decks=tuple(bands)))
    connections = [
        ProfileLink(
            kind=_LINK_KIND_BY_CONNECTOR.get(start.kind, "corridor"),
            levels=(near.id, far.id),
            xs=(start.position[0] + x_offsets[near.id], stop.position[0] + x_offsets[far.id]),
        )
        for (near, start), (far, stop) in shafts.values()
        # A lift with several stops is drawn from each to the next.
        if len(start.destination_ids) == 1 or abs(near.height - far.height) == 1
    ]
    endpoints = {(link.levels, link.xs) for link in connections}
    links = [link for link in profile.links if (link.levels, link.xs) in endpoints]
    for link in connections:
        directions = ((link.levels, link.xs), (link.levels[::-1], link.xs[::-1]))
        if all((other.levels, other.xs) not in directions for other in links):
            links.append(link)
    return replace(profile, areas=tuple(areas), links=tuple(links))
