"""Conversion of a ship's room constraints to links, and rolling of its remaining rooms."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from hullplan.model.brief import Brief
from hullplan.model.constraints import MAX_USER_ROOM_SQUARES
from hullplan.model.errors import InputError
from hullplan.model.programme import Programme
from hullplan.rules.constraints.purpose_inference import infer_purpose
from hullplan.rules.constraints.validation import (
    MIN_ROOM_AREA,
    ProblemAndFix,
    apply_room_constraint,
    find_required_adjacencies,
    is_hidden,
    raise_problems,
    should_roll_other_rooms,
    validate_hidden_rooms,
)
from hullplan.rules.room_types import (
    RoomListEntry,
    RoomType,
    assign_unique_names,
    create_ship_room,
    load_room_types,
)
from hullplan.rules.ship.links import IndexedLink, LinkGraph, LinkMethod, RequiredLinks, UserLink
from hullplan.rules.ship.options import (
    MAX_ROOMS_PER_AREA,
    compute_area_count,
    convert_to_ship_type,
    find_room_type,
    list_essential_types,
    parse_requested_types,
    select_type_and_size,
)
from hullplan.rules.ship.rooms import roll_ship_rooms
from hullplan.rules.ship.service_rooms import is_moored
from hullplan.rules.ship.tables import MAX_SHIP_SIZE, ShipRow, ShipTables
from hullplan.rules.ship.user_specs import (
    build_user_link_graphs,
    log_guesses,
    parse_link_specs,
    parse_ship_rooms,
)
from hullplan.rules.tables import Roller

_EXTERIOR_PURPOSES = ("airlock", "hangar", "escape", "weapons_bay", "ship_bridge", "cockpit")
_DOORWAY, _CORRIDOR = LinkMethod("doorway", 0), LinkMethod("corridor", 0)


def resolve_ship_rooms(
    brief: Brief, tables: ShipTables, roller: Roller
) -> tuple[list[RoomListEntry], tuple[str, ...], ShipRow, int]:
    """Return the room entries, their areas' names, and a ship type and size that suit them."""
    rolls_rest = should_roll_other_rooms(brief, False, {"without": brief.without})
    entries, areas = parse_ship_rooms(brief, _resolve_room_type)
    log_guesses(entries, roller)
    count = brief.rooms or len(entries) + rolls_rest * _compute_extra_room_count(entries)
    ship_type, size = select_type_and_size(
        brief, tables, roller, _list_sizes_for_entries(entries, count, len(areas))
    )
    roller.log_result("S3", "Rooms", len(entries), "chosen")
    entries = [_resolve_entry_area(entry, size, brief.seed) for entry in entries]
    if rolls_rest and size <= 1:
        problem = f'"rolled" adds no rooms to a craft of size {size}'
        raise InputError(problem, "Remove it, or choose a larger type or size.", field="rest")
    if rolls_rest:
        sized_brief = replace(brief, rooms=min(count, MAX_ROOMS_PER_AREA * len(areas)))
        rolled = roll_ship_rooms(
            brief if brief.rooms else sized_brief, ship_type, size, areas, tables, roller
        )
        entries = _merge_rolled_entries(entries, rolled, brief, ship_type)
    return entries, areas, ship_type, size


def _resolve_room_type(name: str, purpose: str | None) -> tuple[RoomType | None, bool]:
    """Return the room type for `purpose` or else for `name`, and whether it is a guess."""
    if purpose is not None:
        return convert_to_ship_type(purpose), False
    if room_type := find_room_type(name):
        return room_type, False
    return convert_to_ship_type(infer_purpose(name).purpose), True


def _compute_extra_room_count(user_entries: list[RoomListEntry]) -> int:
    """Return how many rooms are rolled in addition to `user_entries` by default."""
    return max(3, len(user_entries) // 3)


def _list_sizes_for_entries(
    entries: list[RoomListEntry], room_count: int, required_areas: int
) -> list[int]:
    if required_areas > 1:
        return [
            size for size in range(MAX_SHIP_SIZE + 1) if compute_area_count(size) == required_areas
        ]
    if room_count <= 2 and entries[0].type.purpose == "cockpit":
        return [0, 1]
    return [2, 3, 4] if room_count <= 10 else [5, 6]


def _resolve_entry_area(entry: RoomListEntry, size: int, seed: str) -> RoomListEntry:
    """Return `entry` with its scale converted to squares for a ship of `size`."""
    if not entry.scale:
        return entry
    default_area = create_ship_room(entry, entry.name, size, 0, seed).squares
    return replace(
        entry,
        squares=min(MAX_USER_ROOM_SQUARES, max(MIN_ROOM_AREA, round(default_area * entry.scale))),
    )


def _merge_rolled_entries(
    user_entries: list[RoomListEntry], rolled: list[RoomListEntry], brief: Brief, ship_type: ShipRow
) -> list[RoomListEntry]:
    """Return `user_entries` plus the `rolled` ones that they do not replace, sorted by area.

    A listed room replaces a rolled room of its type first.
    """
    if brief.rooms is not None and brief.rooms < len(user_entries):
        problem = f"{brief.rooms} is fewer than the {len(user_entries)} that you list"
        raise InputError(problem, "Ask for more, or leave it out.", field="rooms")
    candidates = list(rolled)
    for entry in user_entries:
        if matches := [other for other in candidates if other.type == entry.type]:
            candidates.remove(matches[0])
    listed_types = [entry.type for entry in user_entries]
    essential_types = list(list_essential_types())
    if is_moored(ship_type):  # its rolled engine room became a power plant (S20)
        essential_types.append(load_room_types()["Power Plant"])
    required_types = [k for k in essential_types if k not in listed_types] + [
        *parse_requested_types(brief).elements()
    ]
    retained = []
    for room_type in required_types:
        if matches := [other for other in candidates if other.type == room_type]:
            candidates.remove(matches[0])
            retained.append(matches[0])
    entries = list(user_entries)
    for entry in [*retained, *candidates][: max(len(retained), len(rolled) - len(user_entries))]:
        if sum(other.area == entry.area for other in entries) < MAX_ROOMS_PER_AREA:
            entries.append(entry)
    # Numbering the rolled duplicates must not rename the listed rooms.
    named_entries = [*user_entries, *assign_unique_names(entries)[len(user_entries) :]]
    return sorted(named_entries, key=lambda entry: entry.area)


def resolve_ship_links(
    brief: Brief,
    entries: list[RoomListEntry],
    required_links: RequiredLinks,
    tables: ShipTables,
    roller: Roller,
) -> tuple[list[LinkGraph], list[IndexedLink]]:
    """Return the link graph of each area and the links between areas, for `brief.link`."""
    links = parse_link_specs(brief.link, [entry.name for entry in entries])
    return build_user_link_graphs(links, entries, required_links, tables, roller)


def derive_required_links(
    brief: Brief, entries: list[RoomListEntry], roller: Roller
) -> RequiredLinks:
    """Return the links that the room constraints imply, in addition to `brief.link`."""
    links = parse_link_specs(brief.link, [entry.name for entry in entries])
    rooms = [index for index, entry in enumerate(entries) if entry.constraint]
    constraints = [entry.constraint for entry in entries if entry.constraint]
    index = {constraint.name: room for constraint, room in zip(constraints, rooms, strict=True)}
    adjacencies = {
        (rooms[a], rooms[b]): description
        for (a, b), description in find_required_adjacencies(constraints).items()
    }
    validate_hidden_rooms(constraints, _EXTERIOR_PURPOSES)
    raise_problems([*_find_separated_neighbours(adjacencies, entries, links)], "room")
    parents = {
        index[constraint.name]: index[constraint.through]
        for constraint in constraints
        if constraint.through
    }
    for constraint in (
        constraint for constraint in constraints if constraint.secret and not constraint.through
    ):
        room = index[constraint.name]
        parents[room] = _choose_secret_room_parent(
            room, entries, parents, [*adjacencies], links, roller
        )
    raise_problems([*_find_bypassing_links(parents, entries, links)], "link")

    def find_outermost_room(room: int) -> int:
        return find_outermost_room(parents[room]) if room in parents else room

    linked_pairs = {frozenset((link.a, link.b)) for link in links}
    same_deck: list[tuple[int, int, LinkMethod]] = []
    for a, b in adjacencies:
        endpoints = frozenset((find_outermost_room(a), find_outermost_room(b)))
        if len(endpoints) == 2 and endpoints not in linked_pairs:
            linked_pairs.add(endpoints)
            through = all(
                r not in parents and entries[r].type.purpose_definition.through for r in (a, b)
            )
            same_deck.append(
                (find_outermost_room(a), find_outermost_room(b), _DOORWAY if through else _CORRIDOR)
            )
    # A door is secret when the first room of its link is.
    return RequiredLinks(
        same_deck, [IndexedLink(room, parent, "doorway") for room, parent in parents.items()]
    )


def _find_separated_neighbours(
    adjacencies: dict[tuple[int, int], str], entries: list[RoomListEntry], links: Sequence[UserLink]
) -> Iterator[ProblemAndFix]:
    """Yield a problem for each required adjacency whose rooms are in different areas or decks."""
    for (a, b), description in adjacencies.items():
        if entries[a].area != entries[b].area:
            yield f"{description}: they are in different areas", "Put both in one."
        for link in links:
            if {link.a, link.b} == {a, b} and link.method.rise != 0:
                yield (
                    f"{description}, but {link.description} leads to another deck",
                    "Remove one of the two.",
                )


def _choose_secret_room_parent(
    room: int,
    entries: list[RoomListEntry],
    parents: dict[int, int],
    adjacencies: list[tuple[int, int]],
    links: Sequence[UserLink],
    roller: Roller,
) -> int:
    """Return the room that the secret `room` opens off; a corridor would be a dead end."""
    constraints = [entry.constraint for entry in entries if entry.constraint]

    def is_visible(other: int) -> bool:
        constraint = entries[other].constraint
        return not (constraint and is_hidden(constraint, constraints))

    def compute_cost(other: int) -> tuple[bool, bool, float]:
        entry, pair = entries[other], {room, other}
        neighbour_count = sum(other in adjacency for adjacency in adjacencies) + [
            *parents.values()
        ].count(other)
        return (
            all({link.a, link.b} != pair for link in links),
            all({a, b} != pair for a, b in adjacencies),
            neighbour_count + (3 if entry.type.purpose in _EXTERIOR_PURPOSES else 0) + rng.random(),
        )

    rng = roller.create_rng(f"plot/host/{room}")
    candidates = [
        n for n, e in enumerate(entries) if e.area == entries[room].area and is_visible(n)
    ]
    if not candidates:
        problem = f"{entries[room].name} secret: no visible room could lead to it"
        raise InputError(problem, "Add a room that is not secret.", field="room")
    return min(candidates, key=compute_cost)


def _find_bypassing_links(
    parents: dict[int, int], entries: list[RoomListEntry], links: Sequence[UserLink]
) -> Iterator[ProblemAndFix]:
    """Yield a problem for each link that gives a room in `parents` a second entrance."""
    for link in links:
        nested_rooms = [endpoint for endpoint in (link.a, link.b) if endpoint in parents]
        is_parent_link = any(
            {endpoint, parents[endpoint]} == {link.a, link.b} for endpoint in nested_rooms
        )
        if nested_rooms and not (is_parent_link and link.method.kind == "doorway"):
            constraint = entries[nested_rooms[0]].constraint
            assert constraint
            description = f"only through {constraint.through}" if constraint.through else "secret"
            problem = (
                f"{constraint.name} {description}, but {link.description} is not its one doorway"
            )
            yield problem, "Remove the link."


def apply_ship_constraints(
    programme: Programme, entries: list[RoomListEntry], required_links: RequiredLinks
) -> Programme:
    """Return `programme` with the constraints of `entries` recorded and applied to its rooms."""
    rooms = [suite.rooms[0] for suite in programme.suites]
    constraints = {
        index: replace(entry.constraint, room=rooms[index].id, squares=entry.squares)
        for index, entry in enumerate(entries)
        if entry.constraint
    }
    for index, constraint in constraints.items():
        rooms[index] = apply_room_constraint(rooms[index], constraint, [*constraints.values()])
    for room, parent, _, _ in required_links.nested:
        rooms[room] = replace(rooms[room], parent_id=rooms[parent].id)
    suites = zip(programme.suites, rooms, strict=True)
    return replace(
        programme,
        suites=tuple(replace(suite, rooms=(room,)) for suite, room in suites),
        constraints=tuple(constraints.values()),
    )
