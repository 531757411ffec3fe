"""Check that each user-defined room satisfies its constraints."""

from collections.abc import Iterator, Mapping

import shapely

from hullplan.audit import graphs
from hullplan.audit.shapes import TOLERANCE
from hullplan.audit.site_index import SiteIndex, Violation
from hullplan.model import labels
from hullplan.model.constraints import RoomConstraint
from hullplan.model.site import Space

MIN_SHARED_WALL_LENGTH = 2  # squares that neighbours share
MAX_SIZE_RATIO = 1.5  # of actual to requested area, or its inverse
SIZE_TOLERANCE = 4  # extra squares allowed above that ratio

RoomEdge = tuple[str | None, str | None]


def find_unmet_room_constraints(site_index: SiteIndex) -> Iterator[Violation]:
    constraints = site_index.programme.constraints
    if not constraints:
        return
    spaces = site_index.floor_spaces
    rooms = {
        constraint.name: spaces[constraint.room]
        for constraint in constraints
        if constraint.room in spaces
    }
    for constraint in constraints:
        if constraint.name not in rooms:
            yield Violation(f"{constraint.name} is not on the map", constraint.room)
            continue
        room = rooms[constraint.name]
        yield from _find_attribute_faults(constraint, room)
        for other in (rooms[name] for name in constraint.next_to if name in rooms):
            if _measure_shared_wall(site_index, room, other) < MIN_SHARED_WALL_LENGTH - TOLERANCE:
                yield Violation(
                    f"{constraint.name} is not next to {labels.format_space_title(other)}",
                    room.id,
                    other.id,
                )
        if constraint.through in rooms:
            yield from _find_bypasses(site_index, constraint, rooms, spaces)
    yield from _find_secrecy_faults(site_index, rooms, spaces)


def _find_attribute_faults(constraint: RoomConstraint, room: Space) -> Iterator[Violation]:
    """Yield a fault if the name, purpose, key or area of `room` differs from `constraint`."""
    if room.name != constraint.name:
        yield Violation(f'{constraint.name} is named "{room.name}"', room.id)
    if room.purpose != constraint.purpose:
        yield Violation(
            f"{constraint.name} has the purpose {room.purpose}, not {constraint.purpose}", room.id
        )
    if constraint.key not in (None, room.key):
        yield Violation(f"{constraint.name} has the key {room.key}, not {constraint.key}", room.id)
    area = room.to_polygon().area
    if constraint.squares and not 1 / MAX_SIZE_RATIO <= area / constraint.squares <= (
        MAX_SIZE_RATIO + SIZE_TOLERANCE / constraint.squares
    ):
        yield Violation(
            f"{constraint.name} has {area:.0f} squares, not about {constraint.squares}", room.id
        )


def _measure_shared_wall(site_index: SiteIndex, a: Space, b: Space) -> float:
    if site_index.level_by_entity[a.id] is not site_index.level_by_entity[b.id]:
        return 0
    return float(shapely.intersection(a.to_polygon().exterior, b.to_polygon().exterior).length)


def _list_floor_edges(site_index: SiteIndex, include_secret_doors: bool) -> list[RoomEdge]:
    """Return the pairs of floor spaces joined by an opening or a public connector."""
    doors = (door for plan in site_index.floors for door in plan.passages)
    edges: list[RoomEdge] = [
        door.spaces for door in doors if include_secret_doors or not door.secret
    ]
    links = site_index.list_connector_pairs(site_index.floors)
    return edges + [(a.space, b.space) for a, b in links if not (a.secret or b.secret)]


def _find_rooms_behind(name: str, constraints: tuple[RoomConstraint, ...]) -> set[str]:
    """Return the names of the rooms that must be reached through the room `name`."""
    names: set[str] = set()
    while (
        new_names := {
            constraint.name for constraint in constraints if constraint.through in (name, *names)
        }
        - names
    ):
        names |= new_names
    return names


def _find_bypasses(
    site_index: SiteIndex,
    constraint: RoomConstraint,
    rooms: Mapping[str, Space],
    spaces: Mapping[str, Space],
) -> Iterator[Violation]:
    """Yield a fault if the room can be reached without passing `constraint.through`.

    An outer door is allowed.
    """
    room, host = rooms[constraint.name], rooms[constraint.through or ""]
    indoors = {name for name, space in spaces.items() if space.kind != "outdoor"}
    edges = [edge for edge in _list_floor_edges(site_index, True) if indoors.issuperset(edge)]
    if not any(set(edge) == {room.id, host.id} for edge in edges):
        yield Violation(
            f"{constraint.name} has no door to {labels.format_space_title(host)}", room.id, host.id
        )
    component_ids = graphs.label_components(
        [None, *spaces], (edge for edge in edges if host.id not in edge)
    )
    constraints = site_index.programme.constraints
    # A secret room may open off any room, so long as it leads nowhere else.
    secret_names = [other.name for other in constraints if other.secret and not other.through]
    downstream_names = {
        *secret_names,
        *(
            name
            for root_name in (constraint.name, *secret_names)
            for name in _find_rooms_behind(root_name, constraints)
        ),
    }
    allowed_ids = {room.id, *(rooms[name].id for name in downstream_names if name in rooms)}
    if bypass_spaces := [
        s
        for s in spaces.values()
        if component_ids[s.id] == component_ids[room.id] and s.id not in allowed_ids
    ]:
        adjacent_ids = {side for edge in edges if not allowed_ids.isdisjoint(edge) for side in edge}
        bypass_label = labels.format_space_title(
            max(bypass_spaces, key=lambda space: space.id in adjacent_ids)
        )
        yield Violation(
            f"{constraint.name} can be reached from {bypass_label}, "
            f"not only through {constraint.through}",
            room.id,
        )


def _find_secrecy_faults(
    site_index: SiteIndex, rooms: Mapping[str, Space], spaces: Mapping[str, Space]
) -> Iterator[Violation]:
    """Yield a fault for each room whose need for a secret door differs from its constraint."""
    constraints = site_index.programme.constraints
    edges = _list_floor_edges(site_index, False) + [
        (None, name) for name in site_index.site.entry_space_ids
    ]
    component_ids = graphs.label_components([None, *spaces], edges)
    hidden_names = {
        name
        for constraint in constraints
        if constraint.secret
        for name in (constraint.name, *_find_rooms_behind(constraint.name, constraints))
    }
    for constraint in (constraint for constraint in constraints if constraint.name in rooms):
        room = rooms[constraint.name]
        if constraint.secret and component_ids[room.id] == component_ids[None]:
            yield Violation(
                f"{constraint.name} is not secret: it can be reached by doors that players see",
                room.id,
            )
        elif constraint.name not in hidden_names and component_ids[room.id] != component_ids[None]:
            yield Violation(
                f"{constraint.name} can be reached only by a secret route, but is not secret",
                room.id,
            )
