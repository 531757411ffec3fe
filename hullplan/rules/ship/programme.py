"""Assembly of a ship's programme and of its link diagram."""

import itertools
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from hullplan.model.brief import Brief
from hullplan.model.errors import InputError
from hullplan.model.marks import RolledContent
from hullplan.model.programme import Programme, RoomCountConstraint, Suite
from hullplan.model.ship import STERN_PURPOSES, LinkDiagram, Ship, ShipBerth, ShipLink
from hullplan.model.text import normalize_token
from hullplan.rules.contents import build_contents
from hullplan.rules.room_types import RoomListEntry, assign_unique_names, create_ship_room
from hullplan.rules.ship import room_list
from hullplan.rules.ship.areas import (
    MAX_DECKS_BY_DIVISION,
    list_area_names,
    list_parts,
    merge_area_graphs,
    select_area,
    shares_one_hull,
)
from hullplan.rules.ship.links import (
    SAME_DECK_KINDS,
    IndexedLink,
    LinkGraph,
    LinkMethod,
    PlayableLimits,
    RequiredLinks,
    parse_link_method,
    roll_link_graph,
)
from hullplan.rules.ship.options import (
    compute_area_count,
    list_suitable_sizes,
    normalize_ship_brief,
    parse_excluded_types,
    parse_requested_types,
    select_type_and_size,
)
from hullplan.rules.ship.rooms import roll_craft_rooms, roll_ship_rooms
from hullplan.rules.ship.service_rooms import add_service_rooms, has_service_rooms
from hullplan.rules.ship.table_files import load_ship_tables
from hullplan.rules.ship.tables import (
    ShipRow,
    ShipTables,
    compute_fixed_quantity,
    generate_ship_name,
    roll_allowed_row,
)
from hullplan.rules.tables import Roller, roll_dice

_MAX_DECKS_BY_SIZE = {4: 2, 6: 3, 10: 4}  # S18; keys are maximum ship sizes
_MAX_SHAFTS = 4  # on one deck (S19)


def build_link_diagram(programme: Programme) -> LinkDiagram:
    """Return the figure of a ship's rooms and links, without the rooms' contents."""
    assert programme.ship
    berths = tuple(replace(berth, contents=()) for berth in programme.ship.berths)
    return LinkDiagram(
        id="diagram",
        name="Rooms and links",
        ship=replace(programme.ship, berths=berths),
        names={room.id: room.name for suite in programme.suites for room in suite.rooms},
    )


def roll_contents(
    room_id: str, name: str, tables: ShipTables, roller: Roller, is_fixed: bool = False
) -> tuple[RolledContent, ...]:
    """Roll and log the contents of the room `name` (S15 to S17).

    `is_fixed` takes the stand-in for a quantity instead of rolling it (G1).
    """
    rng, subject = roller.create_rng(f"contents/{room_id}"), f"Contents of {name}"
    row = roll_allowed_row(roller, "S15", subject, tables["room_contents"], rng)
    kind = row.kind
    while row.table:
        row = roll_allowed_row(roller, "S15", f"{name}: {row.result}", tables[row.table], rng)
        kind = row.kind or kind
    count = roll_dice(row.quantity or "1", rng)
    if is_fixed and "d" in row.quantity:
        count = compute_fixed_quantity(row.quantity)
        roller.log_result("G1", f"{name}: {row.result}", f"{count} {row.unit}".strip(), "chosen")
    elif "d" in row.quantity:
        result = f"{count} {row.unit}".strip()
        roller.log_result("S17", f"{name}: {row.result}", result, "rolled", row.quantity, count)
    return build_contents(row, kind, count)


def roll_ship(brief: Brief, table_files: Sequence[Path] = ()) -> tuple[Brief, Programme]:
    """Return the normalized `brief` and its programme.

    `table_files` override the built-in tables.
    """
    brief, tables, roller = (
        normalize_ship_brief(brief),
        load_ship_tables(table_files),
        Roller(brief.seed),
    )
    if brief.room or brief.link:
        entries, areas, ship_type, size = room_list.resolve_ship_rooms(brief, tables, roller)
    else:
        ship_type, size = select_type_and_size(brief, tables, roller, list_suitable_sizes(brief))
        areas = list_area_names(brief, compute_area_count(size))
        if len(areas) > 1:
            roller.log_result("S4", "Areas", ", ".join(areas))
        entries = assign_unique_names(
            roll_ship_rooms(brief, ship_type, size, areas, tables, roller)
            if size > 1
            else roll_craft_rooms(brief, ship_type, roller)
        )
    if size < 2 and len(entries) > 2:
        problem = f"a craft of size {size} has at most 2 rooms, not {len(entries)}"
        raise InputError(problem, "Choose a larger type or size.", field="room")
    cross_links: list[IndexedLink] = []
    required_links = (
        room_list.derive_required_links(brief, entries, roller) if brief.room else RequiredLinks()
    )
    if brief.link:
        graphs, cross_links = room_list.resolve_ship_links(
            brief, entries, required_links, tables, roller
        )
    elif size > 1:
        graphs = _roll_link_graphs(brief, size, entries, required_links, tables, roller)
    else:
        rooms = required_links.exclude_nested_rooms(range(len(entries)))
        graphs = [LinkGraph(rooms, [entry.name for entry in entries], tables, roller, 1)]
        if len(rooms) > 1:
            graphs[0].add_link(0, 1, LinkMethod("doorway", 0))
    if shares_one_hull(brief):
        cabins = [index for index, entry in enumerate(entries) if entry.type.squares_per_bed]
        graphs = [merge_area_graphs(brief, graphs, cabins)]
    for graph in graphs:
        graph.add_nested_rooms(required_links.nested)
    cross_links += _roll_missing_cross_links(graphs, cross_links, tables, roller, brief.as_written)
    programme = _build_programme(
        brief, ship_type, size, areas, entries, graphs, cross_links, tables, roller
    )
    if has_service_rooms(brief):
        programme = add_service_rooms(programme, ship_type, parse_excluded_types(brief), roller)
    if brief.only:
        programme = select_area(programme, brief.only)
    counts = {**parse_requested_types(brief), **dict.fromkeys(parse_excluded_types(brief), 0)}
    constraints = tuple(
        RoomCountConstraint(name=room.title, min_count=count, purposes=(room.purpose,))
        for room, count in counts.items()
    )
    programme = replace(programme, count_constraints=constraints)
    if brief.room:
        programme = room_list.apply_ship_constraints(programme, entries, required_links)
    return brief, programme


def _roll_link_graphs(
    brief: Brief,
    size: int,
    entries: list[RoomListEntry],
    required_links: RequiredLinks,
    tables: ShipTables,
    roller: Roller,
) -> list[LinkGraph]:
    """Return a rolled link graph for each area."""
    names, graphs = [entry.name for entry in entries], []
    playable_decks = next(
        decks for max_size, decks in _MAX_DECKS_BY_SIZE.items() if size <= max_size
    )
    for area in range(entries[-1].area + 1):
        rooms = required_links.exclude_nested_rooms(
            index for index, entry in enumerate(entries) if entry.area == area
        )
        max_decks = (
            len(rooms)
            if brief.as_written
            else MAX_DECKS_BY_DIVISION.get(brief.division or "", playable_decks)
        )
        end_rooms = frozenset(
            index
            for purposes in (("ship_bridge",), STERN_PURPOSES)
            for index in [i for i in rooms if entries[i].type.purpose in purposes][:1]
        )
        allows_lone_room = has_service_rooms(brief) or bool(brief.room)
        limits = None if brief.as_written else PlayableLimits(end_rooms, allows_lone_room)
        graph = roll_link_graph(
            rooms, names, tables, roller, max_decks, required_links.same_deck, limits
        )
        if not brief.as_written:
            graph.add_corridors([room for room in rooms if entries[room].type.squares_per_bed])
        graphs.append(graph)
    return graphs


def _roll_missing_cross_links(
    graphs: list[LinkGraph],
    existing_links: list[IndexedLink],
    tables: ShipTables,
    roller: Roller,
    as_written: bool,
) -> list[IndexedLink]:
    """Link each area's last room to the next area's first, unless they are already linked (S4)."""
    cross_links: list[IndexedLink] = []
    for fore, aft in itertools.pairwise(graphs):
        if any(min(a, b) in fore.rooms for a, b, _, _ in existing_links):
            continue
        a, b = fore.rooms[-1], aft.rooms[0]
        rng = roller.create_rng(f"join/{b}")
        table = tables["connection_method"]
        rows = list(table.rows)
        if (
            not as_written
            and _count_shafts(fore, a, [*existing_links, *cross_links]) >= _MAX_SHAFTS
        ):
            rows = [row for row in rows if not parse_link_method(row.result).rise] or rows
        subject = fore.format_subject(a, b)
        row = roll_allowed_row(roller, "S4", subject, table, rng, rows.__contains__, "S19")
        cross_links.append(IndexedLink(a, b, parse_link_method(row.result).kind))
    return cross_links


def _count_shafts(graph: LinkGraph, room: int, cross_links: list[IndexedLink]) -> int:
    """Return the most shafts that the deck of `room` can have, if links of a kind share one."""
    kinds = {link.kind for link in graph.links if link.kind not in SAME_DECK_KINDS}
    return len(kinds) + sum(
        link.kind not in SAME_DECK_KINDS and graph.heights.get(end) == graph.heights[room]
        for link in cross_links
        for end in (link.a, link.b)
    )


def _build_programme(
    brief: Brief,
    ship_type: ShipRow,
    size: int,
    areas: tuple[str, ...],
    entries: list[RoomListEntry],
    graphs: list[LinkGraph],
    cross_links: list[IndexedLink],
    tables: ShipTables,
    roller: Roller,
) -> Programme:
    links = [link for graph in graphs for link in graph.links] + cross_links
    shaft_counts = Counter(
        endpoint
        for a, b, link_kind, _ in links
        if link_kind not in SAME_DECK_KINDS
        for endpoint in (a, b)
    )
    ids = [f"room-{index + 1}" for index in range(len(entries))]
    suites, berths, zones = [], [], Counter[str]()
    for index, entry in enumerate(entries):
        room, room_type = (
            create_ship_room(entry, ids[index], size, shaft_counts[index], brief.seed),
            entry.type,
        )
        if part := list_parts(brief, len(areas))[entry.area]:
            room = replace(room, name=f"{room.name} ({part.name.lower()})")
        suites.append(
            Suite(
                module=room_type.marker,
                rooms=(room,),
                district=room_type.district,
                access=room_type.access,
            )
        )
        zones[room_type.marker] += room.zones
        if entry.contents is None and not brief.empty:
            contents = roll_contents(room.id, room.name, tables, roller, brief.fixed_quantities)
        else:
            contents = (RolledContent(kind="clue", text=entry.contents),) if entry.contents else ()
        area = 0 if shares_one_hull(brief) else entry.area
        deck = graphs[area].compute_deck(index)
        berths.append(ShipBerth(room=room.id, area=area, deck=deck, contents=contents, part=part))
    name = brief.name or generate_ship_name(ship_type.names, roller.create_rng("name"))
    roller.log_result("S1", "Name", name, "chosen" if brief.name else "rolled")
    return Programme(
        kind="ship",
        name=name,
        form="hull",
        facts=(ship_type.result, f"Size {size}"),
        public_facts=(ship_type.result,),
        use=normalize_token(ship_type.result),
        world="space",
        vents=brief.underbelly != "none",
        basement=False,
        zones=dict(zones),
        suites=tuple(suites),
        size=str(size),
        ship=Ship(
            type=ship_type.result,
            size=size,
            areas=list_area_names(Brief(), 1) if shares_one_hull(brief) else areas,
            berths=tuple(berths),
            links=tuple(
                ShipLink(rooms=(ids[a], ids[b]), kind=k, added=is_added)
                for a, b, k, is_added in links
            ),
        ),
        log=tuple(roller.log),
    )
